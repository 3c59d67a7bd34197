# Sets of devices that several suites use.

# What every kernel has: a0/b0 (veth), mv0 on a0, br0 over b0, vx0 routed over a0, and tap0.
basic_devices() {
	ip -batch - <<-EOF
		link add a0 up type veth peer name b0
		address add 192.0.2.1/24 dev a0
		link add mv0 up link a0 type macvlan
		link add br0 up type bridge
		link set b0 up master br0
		link add vx0 up type vxlan id 1 dstport 4789 remote 192.0.2.2
		tuntap add tap0 mode tap
	EOF
}

# Those, and stacks of them: two ports, a macvlan as a port, a macvlan on a bridge, an empty bridge.
stacked_devices() {
	basic_devices
	ip -batch - <<-EOF
		link add a1 type veth peer name b1
		link set b1 master br0
		link add mv1 link a1 type macvlan
		link add vx1 type vxlan id 2 dstport 4789 dev mv0
		link add br1 type bridge
		link set mv1 master br1
		link set vx1 master br1
		link add mv2 link br1 type macvlan
		link add br2 type bridge
	EOF
}

# The kinds that only the guests have, on top of basic_devices.
guest_devices() {
	modprobe fou
	ip -batch - <<-EOF
		link add p0 type veth peer name p1
		link add p2 type veth peer name p3
		link add bond0 type bond
		link set p0 master bond0
		link set p2 master bond0
		link add team0 type team
		link set p1 master team0
		link add vlan0 link p3 type vlan id 5
		link add vlan1 link bond0 type vlan id 5
		link add vlan2 link br0 type vlan id 5
		link add ipvl0 link team0 type ipvlan
		link add gnv0 type geneve id 1 remote 192.0.2.2
		link add gre1 type gre remote 192.0.2.2
		link add ipip1 type ipip remote 192.0.2.2
		link add sit1 type sit remote 192.0.2.3
		link add fou1 type gre remote 192.0.2.4 encap fou encap-sport auto encap-dport 5555
	EOF
}

# shellcheck disable=SC2016,SC2034  # not meant to expand; used by the suites
AWKWARD_NAMES=("it's" 'q"uo\te' $'esc\e[31m' $'bad\xff\xc0' '$(id)`x`' 'a,b' 'x*' '!bang' '[br]#;' 'lit\x41' $'rtl\u202e')

awkward_devices() {
	local name
	for name in "${AWKWARD_NAMES[@]}"; do
		ip link add name "$name" type veth
	done
}

# veths COUNT PREFIX: pairs of PREFIX0/PREFIX1 and so on, COUNT devices in all.
veths() {
	awk -v count="$1" -v prefix="$2" 'BEGIN { for (i = 0; i < count; i += 2)
		print "link add", prefix i, "type veth peer name", prefix (i + 1) }' | ip -batch -
}

# refused STATUS ARGUMENT...: gsoctl exits with STATUS, and no device changes.
refused() {
	all_flags >"$BATS_TEST_TMPDIR/flags"
	run --separate-stderr "-$1" gsoctl "${@:2}"
	all_flags | diff "$BATS_TEST_TMPDIR/flags" -
}

# assert_said TEXT: the last run's stderr contains it.
assert_said() {
	# shellcheck disable=SC2154  # set by bats
	[[ $stderr == *"$1"* ]] || fail "stderr lacks '$1': $stderr"
}

# toggles DEV FEATURE: it goes to the other state and back, and ethtool agrees each time.
toggles() {
	local value values=(on off)
	[ "$(flag "$1" "$2")" = off ] || values=(off on)
	for value in "${values[@]}"; do
		gsoctl -q set "$1" "$2" "$value"
		assert_flag "$1" "$2" "$value"
	done
}

# is_refused DEV FEATURE VALUE REASON
is_refused() {
	refused 4 -j set "$1" "$2" "$3"
	assert_output --partial "\"unmet\":[{\"feature\":\"$2\","
	assert_output --partial "\"reason\":\"$4\""
}

# As root without any capability.
unprivileged() {
	setpriv --bounding-set=-all --inh-caps=-all "$@"
}
