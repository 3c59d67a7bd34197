# For the tests of export, which run the unpacked NetworkManager and netplan.
MANAGERS=${VM_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/gsoctl-lab}/managers
MANAGER_LIBRARIES=$(printf %s: "$MANAGERS"{,/usr}/lib/*-linux-*)/usr/lib

need_managers() {
	[ -d "$MANAGERS" ] || skip "./dev install test has not unpacked NetworkManager and netplan"
}

unpacked() {
	LD_LIBRARY_PATH=$MANAGER_LIBRARIES "$MANAGERS/$1" "${@:2}"
}

# write_lines FILE LINE...
write_lines() {
	printf '%s\n' "${@:2}" >"$1"
}

policy() {
	write_lines policy.conf "$@"
}
