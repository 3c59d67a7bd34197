#!/usr/bin/env bats
load ../lib/common
load ../lib/trace
load ../lib/probe

@test "macvlan: whole, then split at the lower device" {
	veth a0 a1
	ip link add mv0 link a0 up type macvlan
	leads_to mv0 10.1.0
	probes 10.1.0.2 whole null mv0=1 a0=1
	ethtool -K a0 tx-udp-segmentation off
	probes 10.1.0.2 split a0 mv0=1 a0=4
	run -1 gsoctl probe --to 10.1.0.2 --size 1000 --segs 4
	assert_line --regexp 'mv0 +macvlan +whole +1  whole$'
	assert_line --regexp 'a0 +veth +split +4  split: .*tx-udp-segmentation'
	assert_line "verdict: split at a0 (UDP, 4 segments of 1000 bytes), as far as a0, as predicted"
}

@test "on a bare veth pair, the way ends at once, unless --follow insists" {
	veth a0 a1
	leads_to a0 10.1.0
	run -0 at_once gsoctl probe --to 10.1.0.2
	assert_line "verdict: whole (UDP, 44 segments of 1472 bytes), as far as a0, as predicted"
	run -1 gsoctl -j probe --follow --to 10.1.0.2 --seconds 0.1
	assert_json '[.verdict, .end.kind, .agrees]' '["fails","dropped",true]'
}

@test "a user in a container gets an answer at once, as far as its own device" {
	skip_if_refused "this user cannot make a user namespace" 'not permitted' unshare --user true
	mkfifo "$BATS_TEST_TMPDIR"/{made,wired}
	export -f leads_to at_once
	# shellcheck disable=SC2016  # expanded in the container
	unshare --user --map-root-user --net --mount --pid --fork --mount-proc bash -ec '
		echo >"$1/made"
		read -r <"$1/wired"
		ip link set eth0 up
		ip link set mv0 up
		leads_to eth0 10.1.0
		leads_to mv0 10.2.0
		at_once gsoctl probe --to 10.1.0.2
		at_once gsoctl probe --to 10.2.0.2 || echo "status $?"
		gsoctl probe --follow --to 10.1.0.2 --seconds 0.1 || echo "status $?"
	' - "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/said" 3>&- &
	read -r <"$BATS_TEST_TMPDIR/made"
	ip link add a0 up type veth peer name eth0 netns $!
	ip address add 10.1.0.2/24 dev a0
	veth b0 b1
	ip link add mv0 link b0 netns $! type macvlan
	echo >"$BATS_TEST_TMPDIR/wired"
	wait $!
	run -0 grep -E '^(verdict|status)' "$BATS_TEST_TMPDIR/said"
	assert_output "verdict: whole (UDP, 44 segments of 1472 bytes), as far as eth0, as predicted
verdict: unknown (UDP, 44 segments of 1472 bytes)
status 1
verdict: unknown (UDP, 44 segments of 1472 bytes)
status 1"
}

@test "bridge: whole, then split at the master" {
	ip link add br0 type bridge
	probes_master br0
}

@test "bridge: a flooded packet is whole on one port and split on another" {
	ip link add br0 up type bridge
	veth a0 a1
	veth b0 b1
	ip link set a0 master br0
	ip link set b0 master br0
	leads_to br0 10.1.0
	eventually has_carrier br0
	ethtool -K b0 tx-udp-segmentation off
	probes 10.1.0.2 mixed null br0=1 b0=4 a0=1
	bridge fdb add 02:00:00:00:00:02 dev a0 master static
	run -0 --separate-stderr "$TESTS/harness/witness.py" br0,a0,b0 gsoctl -j probe --to 10.1.0.2
	# shellcheck disable=SC2154  # bats sets it
	assert_equal "$stderr" "br0=1 a0=1 b0=0"
	assert_json '[.predicted, .agrees, .hops[].packets]' '["whole",true,1,1]'
}

@test "vxlan: whole, split after encapsulation, split before it" {
	veth a0 a1
	leads_to a0 10.1.0
	ip link add vx0 up type vxlan id 1 remote 10.1.0.2 dstport 4789 udpcsum
	leads_to vx0 10.2.0
	probes 10.2.0.2 whole null vx0=1 a0=1
	ethtool -K a0 tx-udp_tnl-csum-segmentation off
	probes 10.2.0.2 split a0 vx0=1 a0=4
	ethtool -K vx0 tx-udp-segmentation off
	probes 10.2.0.2 split vx0 vx0=4 a0=4
}

@test "IPv6, to a neighbour that must be found first" {
	ip netns add far
	ip link add a0 up type veth peer name a1 netns far
	ip -n far link set a1 up
	ip address add 2001:db8::1/64 dev a0 nodad
	ip -n far address add 2001:db8::2/64 dev a1 nodad
	run -0 gsoctl -j probe --to 2001:db8::2
	assert_json '[.verdict, .agrees, .hops[].packets]' '["whole",true,1]'
}

@test "the path is followed from one namespace into another" {
	veth a0 a1
	ip netns add guest
	ip link add mv0 link a0 netns guest up type macvlan
	export -f leads_to
	ip netns exec guest bash -c 'leads_to mv0 10.1.0'
	ethtool -K a0 tx-udp-segmentation off
	run -1 gsoctl -j -n guest probe --to 10.1.0.2
	assert_json '[.split_at, .agrees, (.hops[] | .netns, .packets)]' '["a0",true,"guest",1,null,44]'
}

@test "the error that quotes a small packet is not taken for a piece of it" {
	run -0 gsoctl -j probe --to 127.0.0.1 --size 16
	assert_json '[.hops[].packets]' '[1]'
}

@test "a qdisc splits the packet" {
	veth a0 a1
	leads_to a0 10.1.0
	need_qdisc tbf
	tc qdisc add dev a0 root tbf rate 1gbit burst 2000 limit 100000
	run -1 gsoctl -j probe --to 10.1.0.2 --size 1000 --segs 4
	assert_json '[.verdict, .split_at, .predicted, .agrees]' '["split","a0","split",true]'
}

@test "a refusal that was predicted, and does not come, is a disagreement" {
	! kernel_is_before 6.1 || skip "this kernel sends at most 64 segments"
	veth a0 a1
	leads_to a0 10.1.0
	run -0 setarch --uname-2.6 gsoctl -j probe --to 10.1.0.2 --size 100 --segs 100
	assert_json '[.verdict, .predicted, .agrees, .fix]' '["whole","fails",false,[]]'
}

@test "a refusal of the destination says nothing about the path" {
	veth a0 a1
	leads_to a0 10.1.0
	run -1 gsoctl -j probe --to 10.1.0.255
	assert_json '[.verdict, .agrees, (.reason | test("EACCES"))]' '["unknown",null,true]'
}

@test "over an underlay's MTU, the first send is fragmented and the next fails" {
	veth a0 a1
	leads_to a0 10.1.0
	ip link add vx0 up mtu 1500 type vxlan id 1 remote 10.1.0.2 dstport 4789
	leads_to vx0 10.2.0
	run -1 gsoctl -j probe --to 10.2.0.2 --size 1472
	assert_json '[.predicted, .agrees, (.reason | test("fragmented.*later sends fail"))]' \
		'["fails",null,true]'
	run -1 gsoctl -j probe --to 10.2.0.2 --size 1472
	assert_json '[.verdict, .agrees]' '["fails",true]'
}

@test "mapped and link-local addresses are sent to as they are routed" {
	veth a0 a1
	leads_to a0 10.1.0
	probes ::ffff:10.1.0.2 whole null a0=1
	ip address add fe80::1/64 dev a0 nodad
	ip neighbour replace fe80::2 lladdr 02:00:00:00:00:02 dev a0
	probes fe80::2%a0 whole null a0=1
	run -2 gsoctl probe --to fe80::2
	run -2 gsoctl probe --to 10.1.0.2 --size 0
	assert_output --partial 16
}

@test "a refused send fails, and a packet that never leaves is unknown" {
	veth a0 a1
	leads_to a0 10.1.0
	run -1 gsoctl -j probe --to 10.1.0.2 --size 2000
	assert_json '[.verdict, .agrees]' '["fails",true]'
	run -1 gsoctl -j probe --to 10.1.0.2 --segs 65535
	assert_json '[.verdict, .agrees]' '["fails",true]'
	run -1 gsoctl -j probe --to 10.1.0.3 --seconds 0.1
	assert_json '[.verdict, .agrees, .hops]' '["unknown",null,[]]'
}

@test "bad usage, no route and no privilege have their statuses" {
	run -2 gsoctl probe
	run -2 gsoctl probe --to nowhere
	run -2 gsoctl probe --to 127.0.0.1 --size 15
	run -3 gsoctl probe --to 10.9.9.9
	run -6 setpriv --bounding-set -net_raw --inh-caps -all --ambient-caps -all gsoctl probe --to 127.0.0.1
	assert_output "gsoctl: cannot watch lo: that needs root, or CAP_NET_RAW"
}

@test "a packet that leaves whole, but too long for its tunnel's header, is not called whole" {
	veth a0 a1
	ip link set a0 gso_max_size 185000
	ip address add fd00::1/64 dev a0 nodad
	ip neighbour replace fd00::2 dev a0 lladdr 02:00:00:00:00:02
	ip link add vx0 up type vxlan id 1 dstport 4789 dev a0 remote fd00::2
	leads_to vx0 10.1.0
	run -1 gsoctl -j probe --to 10.1.0.2 --size 1284 --segs 51
	assert_json '[.verdict, .agrees, .hops[1].packets, (.fix | length)]' '["unknown",null,1,1]'
	assert_output --partial "packets are lost"
}
