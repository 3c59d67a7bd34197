#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/trace

setup() {
	need_trace
	# Neighbour discovery would add packets of its own.
	sysctl -qw net.ipv6.conf.default.disable_ipv6=1
}

@test "TCP is counted exactly, whole and split" {
	counts_tcp
}

@test "UDP_L4 and VXLAN are counted exactly, whole and split" {
	counts_udp_and_vxlan
}

@test "fraglist packets are counted exactly, whole and split" {
	counts_fraglist
}

@test "the pieces of a split packet arrive as ordinary ones" {
	veth a0 a1
	leads_to a0 10.1.0
	ethtool -K a0 tx-udp-segmentation off
	traced -- udp 10.1.0.2 25 4
	assert_counts <<<"a0 tx UDP_L4 25 100 101050 25"
	assert_json '.devices[] | select(.name == "a1") | .counts' \
		'[{"direction":"rx","gso_type":[],"packets":100,"segments":100,"bytes":104200,"split":0,"causes":[],"dropped":0,"drop_reasons":[]}]'
	assert_json '[.schema, .missed, [.devices[] | .name, .netns]]' '[1,0,["lo",null,"a1",null,"a0",null]]'
}

@test "a device whose received packets count below it gets a note" {
	veth a0 a1
	ip link add mv0 link a0 type macvlan
	run -0 --separate-stderr gsoctl trace a0,mv0 -- true
	assert_equal "$(grep -v fexit <<<"$stderr")" "gsoctl: what mv0 receives is counted on the device below it"
}

@test "behind a qdisc, a split counts and a drop does not" {
	veth a0 a1
	leads_to a0 10.1.0
	ethtool -K a0 tx-udp-segmentation off
	need_qdisc pfifo
	tc qdisc add dev a0 root pfifo limit 100
	traced a0 -- udp 10.1.0.2 25 4
	assert_counts <<<"a0 tx UDP_L4 25 100 101050 25"
	tc qdisc change dev a0 root pfifo limit 0
	traced a0 -- udp 10.1.0.2 25 4
	assert_counts <<<"a0 tx UDP_L4 25 100 101050 0"
}

@test "a packet that GSO partial only prepares is not split" {
	veth a0 a1
	leads_to a0 10.1.0
	ip link add vx0 up type vxlan id 1 remote 10.1.0.2 dstport 4789 udpcsum
	leads_to vx0 10.2.0
	ip link add vx1 up type vxlan id 2 remote 10.2.0.2 dstport 4790 udpcsum
	leads_to vx1 10.3.0
	need_changeable vx0 tx-gso-partial
	ethtool -K vx0 tx-gso-partial on tx-udp_tnl-csum-segmentation on
	traced vx0,a0 -- udp 10.3.0.2 25 4
	assert_counts <<-END
		a0 tx UDP_L4|UDP_TUNNEL_CSUM 25 100 103550 0
		vx0 tx UDP_L4|UDP_TUNNEL_CSUM 25 100 102300 0
	END
	ethtool -K vx0 tx-gso-partial off
	traced vx0 -- udp 10.3.0.2 25 4
	assert_counts <<<"vx0 tx UDP_L4|UDP_TUNNEL_CSUM 25 100 102300 25"
}

@test "a guest's packet does not state its segments, and they are counted all the same" {
	need_tap
	ip tuntap add tap0 mode tap vnet_hdr
	ip link set tap0 up
	traced tap0 -- tap tap0 10 4
	assert_counts <<<"tap0 rx TCPV4|DODGY 10 40 40660 0"
}

@test "an equal ifindex in another namespace is not counted, except under -A" {
	ip netns add other
	ip link add a0 index 70 up type veth peer name a1
	ip link set a1 up
	leads_to a0 10.1.0
	export -f leads_to veth
	ip netns exec other bash -ec '
		ip link add b0 index 70 up type veth peer name b1
		ip link set b1 up
		leads_to b0 10.1.0'
	local send="$TESTS/harness/packets.py udp 10.1.0.2" selector
	local both=(-- sh -c "$send 3 4 && ip netns exec other $send 5 4")
	run -0 gsoctl -j trace a0 "${both[@]}"
	assert_counts <<<"a0 tx UDP_L4 3 12 12126 0"
	run -0 gsoctl -j trace "${both[@]}"
	assert_json '[.devices[].counts[].packets]' '[3,3]'
	for selector in "" "?0"; do
		run -0 gsoctl -j -A trace ${selector:+"$selector"} "${both[@]}"
		assert_json '[.devices[] | select(.ifindex == 70) | .name, .netns,
			(.counts[] | select(.gso_type != []) | .packets)]' '["a0",null,3,"b0","other",5]'
	done
}

@test "without a selector, a device that comes and goes is counted under its name" {
	export -f leads_to veth
	run -0 --separate-stderr gsoctl trace -- bash -ec "veth a0 a1; leads_to a0 10.1.0
		$TESTS/harness/packets.py udp 10.1.0.2 2 4; ip link delete a0"
	assert_line --index 3 --regexp '^a1 rx UDP_L4: 2 dropped '
	output=$(head -3 <<<"$output")
	assert_output - <<-END
		DEVICE  DIR  GSO_TYPE  PACKETS  SEGMENTS  BYTES  SPLIT  DROPPED
		a1      rx   UDP_L4          2         8   8084      -        2
		a0      tx   UDP_L4          2         8   8084      0        0
	END
}

@test "the command's status is passed on, and under -j its stdout goes to stderr" {
	run -9 --separate-stderr gsoctl -j trace lo -- sh -c 'echo hello; exit 9'
	assert_json '.devices[0].counts' '[]'
	assert_equal "$stderr" hello
	run -127 gsoctl trace -- /no/such/program
}

@test "--seconds ends the trace, and a command that is still running" {
	run -0 gsoctl -j trace --seconds 0.2 -- sleep 1000
	assert_json '.seconds >= 0.2' true
}

@test "an interrupt ends the trace with its report" {
	veth a0 a1
	leads_to a0 10.1.0
	gsoctl -j trace a0 >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" &
	eventually grep -q "tracing until interrupted" "$BATS_TEST_TMPDIR/err"
	packets udp 10.1.0.2 7 4
	kill -INT $!
	wait $!
	run cat "$BATS_TEST_TMPDIR/out"
	assert_counts <<<"a0 tx UDP_L4 7 28 28294 0"
}

@test "on a terminal it redraws, then leaves the totals on the normal screen" {
	TERM=xterm run -0 script -qec "gsoctl trace lo --seconds 0.1" /dev/null
	assert_output --regexp $'^\e\\[\\?1049h\e\\[H\e\\[JTracing.*\e\\[\\?1049lno packets in '
}

@test "it says what is missing, and does not run the command" {
	run -6 setpriv --bounding-set -all --inh-caps -all --ambient-caps -all gsoctl trace -- echo ran
	assert_output "gsoctl: trace needs root, or CAP_BPF and CAP_PERFMON, outside any user namespace"
	run -7 unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && gsoctl trace -- echo ran'
	assert_output --regexp "^gsoctl: trace needs the kernel's BTF.*set\?$"
	run -3 gsoctl -j trace missing0 -- echo ran
	refute_output --partial ran
	run -2 gsoctl trace --seconds never
}

@test "-A lets a deleted namespace end, and does not count its successor for it" {
	ip netns add blue
	ip link add host0 type veth peer name eth0 netns blue
	# shellcheck disable=SC2016  # expanded by the inner shell
	run -0 --separate-stderr gsoctl -j -A trace -- bash -ec '
		ip netns delete blue
		for _ in {1..200}; do ip link show host0 >/dev/null || break; sleep 0.1; done
		! ip link show host0 || exit 1
		ip netns add red
		ip -n red link set lo up
		ip netns exec red bash -c "echo >/dev/udp/127.0.0.1/9"'
	assert_json '[.devices[] | select(.netns == "blue").counts[]]' '[]'
}

@test "SIGKILL ends the command too, which would keep its namespace alive" {
	ip netns add pod
	ip link add host0 type veth peer name eth0 netns pod
	gsoctl -n pod trace -- sleep 60 3>&- &
	eventually pgrep -P $! -x sleep
	ip netns delete pod
	ip link show host0
	kill -KILL $!
	eventually test ! -e /sys/class/net/host0
}
