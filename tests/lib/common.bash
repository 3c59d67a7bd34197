# What every bats file loads. Tests start with no devices but lo (and, in the VM, the NICs).
bats_require_minimum_version 1.5.0
if [ -d /usr/lib/bats/bats-assert/src ]; then
	# Their own loaders start a process for each file, which adds up under emulation.
	for library in /usr/lib/bats/bats-{support,assert}/src/*.bash; do
		# shellcheck disable=SC1090
		. "$library"
	done
else
	bats_load_library bats-support
	bats_load_library bats-assert
fi

TESTS=${BATS_TEST_DIRNAME%/*}
BUILD=${BUILD:-$TESTS/../build}
PATH=$BUILD:$PATH:/usr/sbin:/sbin

# Tests delete every device that they can see, so they run nowhere but in a throwaway namespace.
if [ "${GSOCTL_SANDBOX:-}" != "$(readlink /proc/self/ns/net)" ]; then
	echo "run this through tests/run or tests/sandbox" >&2
	exit 1
fi

# Ends the test's background jobs and removes the devices, namespaces and rules that it made.
clean_up() {
	local pids index doomed=77
	mapfile -t pids < <(jobs -p)
	if [ ${#pids[@]} -gt 0 ]; then
		kill -KILL "${pids[@]}" 2>/dev/null || :
		wait "${pids[@]}" 2>/dev/null || :
	fi
	# One group goes in one grace period. Devices with a bus behind them, and the
	# fallback devices of the tunnel drivers, stay.
	ip -d -o link show | LC_ALL=C awk -v group=$doomed '
		$2 != "lo:" && !/ parentbus / { sub(/(@[^@]*)?:$/, "", $2); print "link set dev", $2, "group", group }' |
		LC_ALL=C grep -av "[\"'#]" | ip -force -batch - 2>/dev/null || :
	ip link delete group $doomed 2>/dev/null || :
	for index in $(ip -d -o link show | LC_ALL=C awk -F: '$1 != 1 && !/ parentbus / && /^[0-9]+: [^ ]*["'"'"'#]/ { print $1 }'); do
		ip link delete "if$index" 2>/dev/null || :
	done
	[ ! -d /run/netns ] || ip -all netns delete
}

teardown() {
	clean_up
}

# veth NAME PEER: a pair, both up.
veth() {
	ip link add name "$1" up type veth peer name "$2"
	ip link set dev "$2" up
}

# need_kind KIND: skip unless this kernel can make such a device.
need_kind() {
	[[ $(unshare --net ip link add probe0 type "$1" 2>&1) != *"Unknown device type"* ]] ||
		skip "this kernel has no $1 devices"
}

# flag DEV FEATURE: the real ethtool's line for it, such as "off [requested on]".
flag() {
	local label=$2
	case $2 in
	rx-gro) label=generic-receive-offload ;;
	rx-lro) label=large-receive-offload ;;
	rx-checksum) label=rx-checksumming ;;
	tx-generic-segmentation) label=generic-segmentation-offload ;;
	esac
	ethtool -k "$1" | sed -n "s/^[[:space:]]*$label: //p"
}

# assert_flag DEV FEATURE STATE
assert_flag() {
	assert_equal "$1 $2: $(flag "$1" "$2")" "$1 $2: $3"
}

# Every device's active and requested features, according to the real ethtool.
all_flags() {
	ethtool -k '*'
}

# assert_json FILTER VALUE: what jq -cr makes of the last run's stdout.
assert_json() {
	# shellcheck disable=SC2154  # set by bats
	assert_equal "$(jq -cr "$1" <<<"$output")" "$2"
}

# eventually COMMAND...: wait, for 20 s at most, until it succeeds.
eventually() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}
