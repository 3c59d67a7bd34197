#!/usr/bin/env bats
load ../lib/common
load ../lib/trace

setup() {
	need_trace
	sysctl -qw net.ipv6.conf.default.disable_ipv6=1
}

@test "one flow is counted exactly through NAT and VXLAN, while another saturates its devices" {
	services_over_vxlan
	ip netns exec client timeout 60 "$TESTS/harness/packets.py" udp 10.96.0.2 100000000 4 3>&- &
	eventually grep -q .... /sys/class/net/vx0/statistics/tx_packets
	counts_one_flow
	# Packets of this one are under way when the trace starts.
	run -0 gsoctl -j -A trace --to 10.96.0.2 --seconds 0.3
	kill $!
	assert_json '[.devices[] | select(.counts != []) | .name]' '["c0","in0","vx0","up0","down0","vx1"]'
}

@test "each dropped super-packet counts under its reason, and one that is split does not" {
	need_tap
	need_qdisc pfifo
	counts_drops
}

@test "a flow shows where it is split, merged and dropped, in the order of its way" {
	need_veth_gro
	services_over_vxlan
	ip netns exec client ethtool -K c0 tso off tx-udp-segmentation off
	ethtool -K in0 gro on rx-udp-gro-forwarding on
	ip netns exec far nft 'table ip large { chain in { type filter hook input priority 0; udp dport 9 meta length > 1500 drop; }; }'
	# This settles the neighbours, which would hold packets back.
	ip netns exec client "$TESTS/harness/packets.py" tcp far 10.3.0.2 1 1
	run -0 --separate-stderr gsoctl -A trace --to 10.96.0.1 --dport 9 -- \
		ip netns exec client "$TESTS/harness/packets.py" udp 10.96.0.2,10.96.0.1,10.3.0.2 5 4
	assert_line --regexp '^vx1 \(netns far\) rx UDP_L4: 5 dropped \(NETFILTER_DROP\) in nf[a-z_]+\(\)$'
	output=$(head -7 <<<"$output")
	assert_output - <<-END
		NETNS   DEVICE  DIR  GSO_TYPE                PACKETS  SEGMENTS  BYTES  MERGED  SPLIT  DROPPED
		client  c0      tx   UDP_L4                        5        20  20210       -      5        0
		.       in0     rx   UDP_L4                        5        20  20210       5      -        0
		.       vx0     tx   UDP_L4                        5        20  20210       -      0        0
		.       up0     tx   UDP_L4|UDP_TUNNEL_CSUM        5        20  20460       -      0        0
		far     down0   rx   UDP_L4|UDP_TUNNEL_CSUM        5        20  20460       0      -        0
		far     vx1     rx   UDP_L4                        5        20  20210       0      -        5
	END
}

@test "the address and the port that NAT gives select a flow too, once a packet has shown them" {
	services_over_vxlan
	nft insert rule ip services in ip daddr 10.96.0.1 udp dport 9 dnat to 10.3.0.2:99
	ip netns exec client "$TESTS/harness/packets.py" tcp far 10.3.0.2 1 1
	traced_from_client --to 10.3.0.2 --dport 99 -- udp 10.96.0.2,10.96.0.1 5 4
	assert_way <<-END
		c0 tx 4 16 0 0 0
		in0 rx 4 16 0 0 0
		vx0 tx 5 20 0 0 0
		up0 tx 5 20 0 0 0
		down0 rx 5 20 0 0 0
		vx1 rx 5 20 0 0 5
	END
	assert_drops <<<"vx1 rx NO_SOCKET 5"
	# The packets have lost their conntrack entry by the time that they reach this device.
	traced_from_client up0 --to 10.96.0.1 -- udp 10.96.0.2,10.96.0.1 5 4
	assert_way <<<"up0 tx 5 20 0 0 0"
}

@test "IPv6 is selected inside an IPv4 tunnel, and by its port alone" {
	sysctl -qw net.ipv6.conf.default.disable_ipv6=0
	way_out a0 1 | ip -batch -
	ip -batch - <<-END
		link add vx0 up type vxlan id 1 remote 10.1.0.2 dstport 4789
		address add fd01::1/64 dev vx0 nodad
		neighbour replace fd01::2 lladdr 02:00:00:00:00:02 dev vx0
		neighbour replace fd01::3 lladdr 02:00:00:00:00:02 dev vx0
	END
	traced a0,vx0 --to fd01::2 -- udp fd01::2,fd01::3,10.1.0.2 5 4
	assert_way <<<$'vx0 tx 5 20 0 0 0\na0 tx 5 20 0 0 0'
	traced a0 --dport 9 -- udp fd01::2,10.1.0.2 5 4
	assert_json '[.devices[].counts[].packets]' '[5,5]'
	traced a0 --dport 10 -- udp fd01::2,10.1.0.2 5 4
	assert_json '.devices[].counts' '[]'
}

# An ifb shapes what a0 sends, by a filter before its queue or in it, and another what its peer gets.
@test "a packet that an ifb hands back counts once, in the order of its way" {
	need_tap
	need_kind ifb
	need_qdisc htb
	local redirect=(u32 match u32 0 0 action mirred egress redirect dev)
	# shellcheck disable=SC2016  # jq's variable
	local rows='[.devices[] | .name as $name | .counts[] | select(.gso_type != []) |
		"\($name) \(.direction) \(.packets)"]'
	{ way_out a0 1 && guest_on_tap && printf 'link add %s up type ifb\n' out in; } | ip -batch -
	tc qdisc add dev a0-peer ingress
	tc filter add dev a0-peer ingress "${redirect[@]}" in
	tc qdisc add dev a0 clsact
	tc filter add dev a0 egress "${redirect[@]}" out
	traced --to 10.1.0.2 -- tap tap0 5 4 10.1.0.2
	assert_json "$rows" '["tap0 rx 5","out tx 5","a0 tx 5","a0-peer rx 5","in tx 5"]'
	traced a0-peer -- tap tap0 5 4 10.1.0.2
	assert_json "$rows" '["a0-peer rx 5"]'
	tc qdisc del dev a0 clsact
	tc qdisc add dev a0 root handle 1: htb
	tc filter add dev a0 parent 1: "${redirect[@]}" out
	traced --to 10.1.0.2 -- tap tap0 5 4 10.1.0.2
	assert_json "$rows" '["tap0 rx 5","a0 tx 5","out tx 5","a0-peer rx 5","in tx 5"]'
}

@test "a note says that a flow's way does not show a macvlan" {
	way_out a0 1 | ip -batch -
	ip link add mv0 link a0 type macvlan
	ip link add mv1 link a0 type macvlan
	run -0 gsoctl trace --to 10.1.0.9 -- true
	assert_equal "$(grep -c 'such as the macvlan mv0 receives is counted on the device below' <<<"$output")" 1
	refute_output --partial mv1
}

@test "a bad address or port is refused before the command runs" {
	run -2 gsoctl trace --to nowhere -- echo ran
	refute_line ran
	run -2 gsoctl trace --dport 0 -- echo ran
	refute_line ran
}

@test "-A names the only namespace with traffic, and no metric does so by a pid" {
	unshare --net sleep 60 3>&- &
	local pod=$! send=("$TESTS/harness/packets.py" udp 10.1.0.2 5 4)
	eventually grep -qx sleep /proc/$pod/comm
	way_out eth0 1 | nsenter -t $pod -n ip -batch -
	run -0 --separate-stderr gsoctl -A trace -- nsenter -t $pod -n "${send[@]}"
	assert_line --regexp "^$pod \[sleep 10.1.0.1\] +eth0 +tx "
	run -0 --separate-stderr gsoctl -A trace --format prometheus -- nsenter -t $pod -n "${send[@]}"
	assert_line --regexp '^gsoctl_trace_dropped_packets_total.netns="ip:10.1.0.1",device="eth0-peer",.* 5$'
}

@test "a flow is found inside each kind of tunnel" {
	need_kind geneve
	need_kind gre remote 192.0.2.1
	local kind number=1
	way_out a0 1 | ip -batch -
	for kind in "geneve id 1" "gre key 1 csum" gretap ipip "sit mode any"; do
		number=$((number + 1))
		echo "link add t$number up type $kind remote 10.1.0.2"
		echo "address add 10.$number.0.1/24 dev t$number"
		echo "link set t$number arp off"
	done | ip -batch -
	traced a0 --dport 9 -- udp "$(echo 10.{2..6}.0.2 | tr ' ' ,)" 3 1
	assert_json '[.devices[].counts[].packets]' '[15]'
}
