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
# Its assertions take gsoctl's word. Where gsoctl itself is on trial, use assert_flag or a capture.
BATS_LIB_PATH=$TESTS/../contrib/bats:$BATS_LIB_PATH
bats_load_library gsoctl

# Tests delete every device that they can see, so they run nowhere but in a throwaway namespace.
if [ "${GSOCTL_SANDBOX:-}" != "$(readlink /proc/self/ns/net)" ]; then
	echo "run this through tests/run or tests/sandbox" >&2
	exit 1
fi

# Ends the test's background jobs and removes the devices, namespaces and rules that it made.
clean_up() {
	local pids index doomed=77 nics=()
	mapfile -t pids < <(jobs -p)
	if [ ${#pids[@]} -gt 0 ]; then
		kill -KILL "${pids[@]}" 2>/dev/null || :
		wait "${pids[@]}" 2>/dev/null || :
	fi
	# Linux 5.10 waits for ever if a vlan goes in one batch with its lower device, and after it.
	if [ -d /proc/net/vlan ]; then
		ip -br link show type vlan | sed 's/@.*//; s/^/link delete /' | ip -force -batch - || :
	fi
	# 5.10 does not tell ip of a device's bus.
	[ -z "${GSOCTL_VM:-}" ] || nics=(/sys/class/net/*/device)
	# One group goes in one grace period. Devices with a bus behind them, and the
	# fallback devices of the tunnel drivers, stay.
	ip -d -o link show | LC_ALL=C awk -v group=$doomed -v nics="${nics[*]}" '
		{ sub(/(@[^@]*)?:$/, "", $2) }
		$2 != "lo" && !/ parentbus / && ($2 == "*" || !index(nics, "/net/" $2 "/")) {
			print "link set dev", $2, "group", group
		}' |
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

# The need_* probes skip on one missing capability. They change nothing that the test can see.
# A reason that starts with "this kernel" or "this user" has tests/run try the test in a guest.

# skip_if_refused REASON ERROR COMMAND...: skip if COMMAND fails with a message that matches the
# regular expression ERROR, and fail if it fails otherwise. It runs in namespaces of its own.
skip_if_refused() {
	local said
	if said=$(LC_ALL=C unshare --net --mount "${@:3}" 2>&1); then return; fi
	[[ ! $said =~ $2 ]] || skip "$1"
	fail "the probe '${*:3}' failed: $said"
}

# need_program NAME
need_program() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# need_kind KIND [OPTION...]: the kernel refuses an unknown kind before it misses a lower device or
# an option, so only the options that ip itself insists on are needed.
need_kind() {
	local options=("${@:2}")
	[ $# -gt 1 ] || case $1 in
	vxlan | geneve) options=(id 1 remote 192.0.2.1) ;;
	bareudp) options=(dstport 6635 ethertype ipv4) ;;
	esac
	[[ $(LC_ALL=C unshare --net ip link add probe0 type "$1" "${options[@]}" 2>&1) != *"Unknown device type"* ]] ||
		skip "this kernel has no $1 devices"
}

# need_qdisc KIND [OPTION...]
need_qdisc() {
	local qdisc=(root "$@")
	case $* in
	clsact | ingress) qdisc=("$1") ;;
	tbf) qdisc+=(rate 1mbit burst 2000 limit 2000) ;;
	esac
	skip_if_refused "this kernel has no $1" 'qdisc kind is unknown' tc qdisc add dev lo "${qdisc[@]}"
}

need_policy_rules() {
	skip_if_refused "this kernel has no policy rules" '(Operation|family) not supported' \
		ip rule add priority 100 table 7
}

need_multipath() {
	skip_if_refused "this kernel has no multipath" 'Multipath support not enabled' sh -ec '
		ip link set lo up
		ip route add 192.0.2.0/24 nexthop dev lo weight 1 nexthop dev lo weight 2'
}

need_ipsec() {
	skip_if_refused "this kernel has no IPsec" 'netlink socket: Protocol not supported' \
		ip xfrm policy add dst 192.0.2.1/32 dir out tmpl proto esp mode transport
}

need_tap() {
	skip_if_refused "this user cannot open /dev/net/tun" \
		'open: (No such (file|device)|Permission denied|Operation not permitted)' \
		ip tuntap add probe0 mode tap
}

# need_overlay DIR: an overlay can have DIR as a lower layer.
need_overlay() {
	local error="unknown filesystem type|permission denied"
	# A user namespace may not uncover what the mounts that it inherited hide, and gets EINVAL.
	if ! is_real_root && grep -qF " ${1%/}/" /proc/self/mounts; then error+="|wrong fs type"; fi
	# shellcheck disable=SC2016  # expanded by the inner shell
	skip_if_refused "this user cannot lay an overlay over $1" "$error" sh -ec '
		mount -t tmpfs probe "$2"
		mount -t overlay -o "lowerdir=$2:$1" overlay "$1"' - "$1" "$(mktemp -d -p /run)"
}

is_real_root() {
	grep -q ' 4294967295$' /proc/self/uid_map
}

need_real_root() {
	is_real_root || skip "this user is root only in a user namespace"
}

# has_feature FEATURE: this kernel knows the name.
has_feature() {
	[ -n "$(flag lo "$1")" ]
}

# need_feature FEATURE
need_feature() {
	assert [ -n "$(flag lo rx-gro)" ] || return
	has_feature "$1" || skip "this kernel has no $1"
}

# veth_has FEATURE: a new veth has it on, says the real ethtool.
veth_has() {
	local flags
	# Callers ask in a condition, where a failure would pass for "no".
	flags=$(unshare --net sh -c 'ip link add type veth && ethtool -k veth0') || exit
	[[ $flags == *"$1: on"* ]]
}

# kernel_is_before MAJOR.MINOR: for a behaviour that no flag shows.
kernel_is_before() {
	local major minor
	IFS=.- read -r major minor _ </proc/sys/kernel/osrelease
	((major < ${1%.*} || (major == ${1%.*} && minor < ${1#*.})))
}

veth_merges() {
	! kernel_is_before 5.13
}

need_veth_gro() {
	veth_merges || skip "this kernel's veth does GRO only under XDP"
}

# need_changeable DEV FEATURE
need_changeable() {
	need_feature "$2" || return
	[[ $(flag "$1" "$2") != *fixed* ]] || skip "this kernel has $2 fixed on $1"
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
