#!/usr/bin/env bats
# "path" through veths, bridges, routes and vxlans. Captures on every device are the judge.
load ../lib/common
load ../lib/follow

BRIDGE_HOOK=/proc/sys/net/bridge/bridge-nf-call-iptables

teardown() {
	request forget
	while ip rule delete priority 100 2>/dev/null; do :; done
	ip xfrm policy flush 2>/dev/null || :
	nft flush ruleset 2>/dev/null || :
	clean_up
}

# This namespace routes between pod (10.0.1.2) and far (10.0.2.2).
router() {
	routed pod 1
	routed far 2
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2
}

# Both left and right own 10.9.0.1, and only the way to right splits.
two_ways() {
	routed pod 1
	routed left 2
	routed right 3
	ip -n left address add 10.9.0.1/32 dev eth0
	ip -n right address add 10.9.0.1/32 dev eth0
	turn off to-right tx-udp-segmentation
}
LEFT="pod/eth0 to-left => left"
RIGHT="pod/eth0 to-right:split => right"

# Three pods on br0: a, b and c are 10.0.1.2 to 10.0.1.4.
three_pods() {
	ip link add br0 up address 02:00:00:00:01:01 type bridge
	ip address add 10.0.1.1/24 dev br0
	bridged a br0 2
	bridged b br0 3
	bridged c br0 4
}

# Crossing

@test "a pod's packet is followed through the host to a socket, and back" {
	router
	follow pod 10.0.2.2
	expect hops=seen verdict=whole cause=null "end=local far/eth0" "notes!~^continues"

	turn off to-far tx-udp-segmentation
	turn off far/eth0 tx-udp-segmentation
	sees "pod/eth0 to-far:split => far"
	follow pod 10.0.2.2
	expect hops=seen verdict=split split_at=to-far split_netns=null cause=feature-off
	fix_gives "pod/eth0 to-far => far"

	sees "far/eth0:split to-pod:split => pod" udp far 10.0.1.2
	follow far 10.0.1.2
	expect hops=seen verdict=split split_at=eth0 split_netns=far "end=local pod/eth0"
	fix_gives "far/eth0 to-pod => pod"
}

@test "IPv6 is followed too, if IPv6 forwarding is on" {
	router
	local side name
	for side in pod:1 far:2; do
		name=${side%:*}
		ip address add "fd00:${side#*:}::1/64" dev "to-$name" nodad
		ip -n "$name" address add "fd00:${side#*:}::2/64" dev eth0 nodad
		ip -n "$name" route add default via "fd00:${side#*:}::1"
	done
	turn off to-far tx-tcp6-segmentation
	echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
	sees "pod/eth0 to-far:split" tcp pod fd00:2::2
	follow pod fd00:2::2 --proto tcp
	expect hops=seen verdict=split "types=TCPV6 TCPV6"
	fix_gives "pod/eth0 to-far"

	echo 0 >/proc/sys/net/ipv6/conf/all/forwarding
	sees pod/eth0
	follow pod fd00:2::2 --proto tcp
	expect hops=seen verdict=fails "end~^dropped" reason~forward
}

@test "nested namespaces are crossed one after another" {
	routed node 1
	routed far 2
	ip netns add pod
	ip route add 10.0.3.0/24 via 10.0.1.2
	ip -n node -batch - <<-EOF
		link add inner up type veth peer name eth0 netns pod
		address add 10.0.3.1/24 dev inner
	EOF
	ip -n pod -batch - <<-EOF
		link set lo up
		link set eth0 up
		address add 10.0.3.2/24 dev eth0
		route add default via 10.0.3.1
	EOF
	ip netns exec node sysctl -qw net.ipv4.ip_forward=1
	ip -n node link set eth0 gso_max_segs 3

	sees "pod/eth0 node/eth0:split to-far:split => far" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen split_at=eth0 split_netns=node cause=segs-limit "end=local far/eth0"
	fix_gives "pod/eth0 node/eth0 to-far => far"
}

@test "a macvlan pod goes straight to its sibling, and through the lower device to others" {
	routed far 2
	local pod
	for pod in 7 8; do
		ip netns add pod$pod
		ip link add net1 netns pod$pod link to-far type macvlan mode bridge
		ip -n pod$pod -batch - <<<"link set lo up
			link set net1 up
			address add 10.0.2.$pod/24 dev net1"
	done
	turn off to-far tx-udp-segmentation

	sees "pod7/net1 => pod8" udp pod7 10.0.2.8
	follow pod7 10.0.2.8
	expect hops=seen verdict=whole "end=local pod8/net1"
	sees "pod7/net1 to-far:split => far" udp pod7 10.0.2.2
	follow pod7 10.0.2.2
	expect hops=seen split_at=to-far
	fix_gives "pod7/net1 to-far => far"
}

@test "the way ends at a tap's owner" {
	need_tap
	routed pod 1
	own vnet0 tso
	ip link set vnet0 up arp off
	ip address add 10.0.2.1/24 dev vnet0
	sees "pod/eth0 vnet0" tcp pod 10.0.2.2
	follow pod 10.0.2.2 --proto tcp
	expect hops=seen verdict=whole "end=owner vnet0"
	sees "pod/eth0 vnet0:split" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen verdict=split split_at=vnet0 "end=owner vnet0"
}

@test "GRO on the way merges again what the pod split" {
	need_veth_gro
	router
	turn off pod/eth0 tx-udp-segmentation
	merges to-pod
	turn on to-pod rx-udp-gro-forwarding
	sees "pod/eth0:split to-far => far"
	follow pod 10.0.2.2
	expect hops=seen verdict=split split_at=eth0 split_netns=pod "notes~^gro: to-pod"
}

# The pod a and the guest on vnet0 are bridged to a router whose eth0 merges, and far is behind it.
bridge_into_gro() {
	need_tap
	need_veth_gro
	[ ! -e $BRIDGE_HOOK ] || echo 0 >$BRIDGE_HOOK
	three_pods
	attach far 2 2 "link set to-far netns b"
	own vnet0
	ip link set vnet0 up master br0
	bridge fdb replace 02:00:00:00:01:03 dev to-b master static
	ip route add 10.0.2.0/24 via 10.0.1.3
	ip -n a route add 10.0.2.0/24 via 10.0.1.3
	ip -n b -batch - <<<$'link set to-far up\naddress add 10.0.2.1/24 dev to-far'
	ip netns exec b sh -c "echo 1 >$FORWARDING"
	turn on b/eth0 gro rx-udp-gro-forwarding
	sees "a/eth0 to-b b/to-far => far" udp a 10.0.2.2
}

# guest_sends WAY MAC: a large TCP packet for far goes that way, and gsoctl is asked about it.
guest_sends() {
	sees "$1" write vnet0 10.0.2.2 source=10.0.1.8 "mac=$2"
	ask path --ingress vnet0 --type TCPV4 --to 10.0.2.2 --size 1000 --segs 4 --to-mac "$2"
}

@test "what GRO makes of a bridged packet depends on its socket, and so is unknown" {
	bridge_into_gro
	turn off to-b tx-udp-segmentation
	for promiscuous in off on; do
		ip link set br0 promisc $promiscuous
		follow a 10.0.2.2
		expect "hops=a/eth0 to-b:split b/to-far:unknown" verdict=split \
			"notes~^gro: eth0.*may merge some"
	done
	sees "a/eth0 to-b:split b/to-far:split => far"
	ip link set br0 promisc off
	sees "a/eth0 to-b:split b/to-far => far"

	# A routed packet has none.
	turn off to-b tso
	guest_sends "br0 to-b:split b/to-far" 02:00:00:00:01:01
	expect hops=seen verdict=split
}

@test "a narrow veth's drop is certain only if GRO cannot have merged the segments" {
	bridge_into_gro
	ip -n far link set eth0 mtu 900
	turn off to-b tx-udp-segmentation
	local unsure=(path --ingress to-a --type UDP_L4 --to 10.0.2.2 --size 1000 --segs 4
		--to-mac 02:00:00:00:01:03)
	sees "a/eth0 to-b:split b/to-far => far"
	ask "${unsure[@]}"
	expect verdict=split split_at=to-b "end=unknown far/eth0"
	run -1 gsoctl "${unsure[@]}"
	assert_output --partial "depends on what GRO has merged again"

	turn off b/to-far tx-udp-segmentation
	sees "a/eth0 to-b:split b/to-far:split"
	ask "${unsure[@]}"
	expect verdict=fails cause=mtu "end=dropped far/eth0"
}

@test "a port that may keep a sender from its unresolved neighbour makes the end unknown" {
	three_pods
	local unsure=(verdict=unknown "reason~the neighbour is not resolved")
	ip link set to-b type bridge_slave bcast_flood off
	follow a 10.0.1.3
	expect "${unsure[@]}"
	sees "" udp a 10.0.1.3
	# The bridge's own requests pass that flag.
	follow . 10.0.1.3
	expect verdict=whole
	sees "br0 to-b => b" udp . 10.0.1.3

	bridge link set dev to-c learning off flood off
	bridge fdb replace 02:00:00:00:01:04 dev to-c master static
	follow a 10.0.1.4
	expect "${unsure[@]}"
	turn off to-c tx-udp-segmentation
	follow a 10.0.1.4
	expect verdict=split split_at=to-c "end~^unknown"
	sees "a/eth0 to-c:split => c" udp a 10.0.1.4
	fix_gives "a/eth0 to-c => c"
}

@test "so does a macvlan in source mode" {
	need_kind macvlan
	routed far 2
	ip netns add pod
	ip link add link to-far name eth0 netns pod up type macvlan mode source
	ip -n pod address add 10.0.2.3/24 dev eth0
	follow pod 10.0.2.2
	expect verdict=unknown "reason~the neighbour is not resolved"
	sees "" udp pod 10.0.2.2

	ip -n pod link set eth0 type macvlan macaddr add 02:00:00:00:02:02
	ip -n pod neighbour flush all
	sees "pod/eth0 to-far => far"
	follow pod 10.0.2.2
	expect verdict=whole hops=seen
}

@test "routes that meet again behind such a port are followed once" {
	need_multipath
	three_pods
	ip -n a route replace default via 10.0.1.3
	local n earlier=b
	for n in 1 2 3; do
		ip netns add r$n
		nsenter --net=/run/netns/$earlier sh -c "echo 1 >$FORWARDING"
		ip -n $earlier -batch - <<-EOF
			link add out1 up type veth peer name in1 netns r$n
			link add out2 up type veth peer name in2 netns r$n
			address add 10.$n.1.1/24 dev out1
			address add 10.$n.2.1/24 dev out2
			route replace default nexthop via 10.$n.1.2 nexthop via 10.$n.2.2
		EOF
		ip -n r$n -batch - <<-EOF
			link set in1 up
			link set in2 up
			address add 10.$n.1.2/24 dev in1
			address add 10.$n.2.2/24 dev in2
		EOF
		earlier=r$n
	done
	ip -n r3 address add 192.0.2.1/32 dev in1
	eventually gsoctl -n a path --to 192.0.2.1
	follow a 192.0.2.1
	fact hops
	local without=$output
	ip link set to-b type bridge_slave bcast_flood off
	follow a 192.0.2.1
	expect verdict=unknown "hops=$without"
}

@test "GRO may merge a tunnel's outer datagrams, which then need no tunnel offload" {
	need_kind vxlan
	bridge_into_gro
	ip -n a -batch - <<-EOF
		link add vx0 up type vxlan id 1 remote 10.0.2.2 dstport 4789 udpcsum
		address add 10.0.5.1/24 dev vx0
		neighbour replace 10.0.5.2 lladdr 02:00:00:00:05:02 dev vx0
	EOF
	ip -n far -batch - <<-EOF
		link add vx0 up address 02:00:00:00:05:02 type vxlan id 1 remote 10.0.1.2 dstport 4789 udpcsum
		address add 10.0.5.2/24 dev vx0
		link set eth0 mtu 900
	EOF
	turn off to-b tx
	turn off b/to-far tx-udp_tnl-segmentation tx-udp_tnl-csum-segmentation
	sees "a/vx0 a/eth0 to-b:split b/to-far => far" udp a 10.0.5.2
	follow a 10.0.5.2
	expect verdict=split split_at=to-b "end=unknown far/eth0"
}

@test "a guest's packet loses its socket when it is routed to a named device" {
	bridge_into_gro
	turn off to-b tx-udp-segmentation
	ip link set vnet0 nomaster
	ask path br0 --follow --ingress vnet0 --type UDP_L4 --to 10.0.2.2 --size 1000 --segs 4
	expect "hops=br0 to-b:split b/to-far:split" "notes!~^gro:"
}

@test "a peer's smaller MTU lets the whole packet in, and drops its pieces" {
	router
	ip -n far link set eth0 mtu 900
	sees "pod/eth0 to-far => far"
	follow pod 10.0.2.2
	expect hops=seen verdict=whole "caveats~^eth0 .netns far.: .*drops a single packet of 1028 bytes"
	sees "pod/eth0 to-far" udp pod 10.0.2.2 segs=1
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2

	# What a veth drops has passed the capture.
	turn off to-far tx-udp-segmentation
	sees "pod/eth0 to-far:split"
	follow pod 10.0.2.2
	expect verdict=fails cause=mtu "end~^dropped"
}

@test "with no options the packet is followed to its end, and with --no-follow to the veth" {
	router
	turn off to-far tx-udp-segmentation
	sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2 size=1472 segs=44
	ask -n pod path --to 10.0.2.2
	expect hops=seen verdict=split size=1472 segs=44 "end=local far/eth0"
	ask -n pod path --to 10.0.2.2 --no-follow
	expect hops=pod/eth0 verdict=whole "end=unknown pod/eth0" "notes~^continues"
	run -0 gsoctl -n pod path --to 10.0.2.2 --no-follow
	assert_line "verdict: whole (UDP, 44 segments of 1472 bytes), as far as eth0 (netns pod)"
}

@test "--no-follow stops at a macvlan whose lower device is elsewhere" {
	routed far 2
	ip netns add pod
	ip link add net1 netns pod up link to-far type macvlan
	ip -n pod address add 10.0.2.7/24 dev net1
	turn off to-far tx-udp-segmentation
	follow pod 10.0.2.2
	expect split_at=to-far
	follow pod 10.0.2.2 --no-follow
	expect hops=pod/net1 verdict=whole "end=unknown pod/net1"
}

@test "a routed pod is followed although the host's end of its veth has no address" {
	routed far 2
	attach pod 1 2 "route add 10.0.1.2 dev to-pod" "link set to-pod address 02:00:00:00:01:01"
	ip -n pod neighbour replace 10.0.1.1 lladdr 02:00:00:00:01:01 dev eth0
	turn off to-far tx-udp-segmentation
	sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen verdict=split
}

@test "a guest's frame is followed through a pair that joins two bridges" {
	need_tap
	own vnet0
	own uplink
	ip -batch - <<-EOF
		link add fwbr up type bridge
		link add vmbr up type bridge
		link add fwln up master fwbr type veth peer name fwpr
		link set fwpr up master vmbr
		link set vnet0 up master fwbr
		link set uplink up master vmbr
	EOF
	sees "fwln uplink:split" write vnet0 10.0.1.9 source=10.0.1.8 mac=02:00:00:00:01:09
	ask path --ingress vnet0 --type TCPV4
	expect hops=seen verdict=split split_at=uplink
}

in_container() {
	nsenter --net=/run/netns/pod unshare --mount --pid --fork --mount-proc \
		sh -ec 'mount -t tmpfs run /run; exec "$@"' - "$@"
}

@test "a container that cannot see the host is whole as far as its veth, unless it insists" {
	router
	run -0 in_container setpriv --bounding-set -all --inh-caps -all gsoctl path --to 10.0.2.2
	assert_line "verdict: whole (UDP, 44 segments of 1472 bytes), as far as eth0, by the routes alone"
	assert_line --regexp "^note: .*host.*gsoctl -n PID path --to 10.0.2.2"
	run -1 --separate-stderr in_container gsoctl -j path --follow --to 10.0.2.2
	assert_json '[.verdict, .end.kind, [.hops[].name]]' '["unknown","unknown",["eth0"]]'
}

# Bridges

@test "an unresolved neighbour is found behind a port that is too narrow for the packet" {
	three_pods
	need_tap
	ip tuntap add guest mode tap vnet_hdr
	ip link set guest up master br0
	own guest
	ip link set to-b mtu 900
	ip -n a neighbour flush all nud all
	follow a 10.0.1.3 --segs 1
	expect verdict=fails cause=mtu hops=a/eth0
	sees a/eth0 udp a 10.0.1.3 segs=1
}

@test "br_netfilter takes away a port's room for a tag, and fragments what lacks DF" {
	[ -e $BRIDGE_HOOK ] || skip "this kernel has no br_netfilter"
	three_pods
	ip link set to-b mtu 1024
	echo 0 >$BRIDGE_HOOK
	sees "a/eth0 to-b => b" udp a 10.0.1.3 segs=1
	follow a 10.0.1.3 --segs 1
	expect hops=seen verdict=whole

	ip link set br0 type bridge nf_call_iptables 1
	sees a/eth0 udp a 10.0.1.3 segs=1
	follow a 10.0.1.3 --segs 1
	expect verdict=fails cause=mtu
	ip link set br0 type bridge nf_call_iptables 0
	echo 1 >$BRIDGE_HOOK
	sees a/eth0
	follow a 10.0.1.3 --segs 1
	expect verdict=fails cause=mtu

	# By default, a UDP super-packet lacks DF.
	turn off a/eth0 tx-udp-segmentation
	ip link set to-b mtu 900
	sees "a/eth0:split to-b:split => b" udp a 10.0.1.3
	follow a 10.0.1.3
	expect hops=seen verdict=split "end=local b/eth0"
}

@test "from port to port, the bridge's own flags and the other ports do not count" {
	three_pods
	turn off br0 tx-udp-segmentation
	turn off to-c tx-udp-segmentation
	sees "a/eth0 to-b => b" udp a 10.0.1.3
	follow a 10.0.1.3
	expect hops=seen verdict=whole "end=local b/eth0"

	sees "br0:split to-b:split => b" udp . 10.0.1.3
	follow . 10.0.1.3
	expect hops=seen split_at=br0
	fix_gives "br0 to-b => b"

	sees "a/eth0 => ." udp a 10.0.1.1
	follow a 10.0.1.1
	expect hops=seen verdict=whole "end=local br0"
}

@test "path --to POD names that pod's port alone" {
	three_pods
	turn off to-c tx-udp-segmentation
	sees "br0 to-b => b" udp . 10.0.1.3
	ask path --to 10.0.1.3
	expect hops=seen verdict=whole
	sees "br0 to-c:split => c" udp . 10.0.1.4
	ask path --to 10.0.1.4
	expect hops=seen verdict=split split_at=to-c
}

@test "--to-mac picks a guest's port, and an unknown address floods the ports that allow it" {
	need_tap
	local question=(path --ingress vnet0 --type TCPV4 --size 1000 --segs 4)
	three_pods
	own vnet0
	ip link set vnet0 up master br0
	bridge fdb replace 02:00:00:00:01:04 dev to-c master static
	bridge link set dev to-a flood off
	turn off to-c tx-tcp-segmentation

	sees "in any order: to-b to-c:split" write vnet0 10.0.1.9 source=10.0.1.8 mac=02:00:00:00:01:09
	ask "${question[@]}" --to-mac 02:00:00:00:01:09
	expect hops=seen verdict=mixed
	sees to-c:split write vnet0 10.0.1.4 source=10.0.1.8 mac=02:00:00:00:01:04
	ask "${question[@]}" --to-mac 02:00:00:00:01:04
	expect hops=seen verdict=split cause=feature-off
	fix_gives to-c
}

@test "isolated ports do not reach each other" {
	three_pods
	sees "a/eth0 to-b => b" udp a 10.0.1.3
	bridge link set dev to-a isolated on
	bridge link set dev to-b isolated on
	sees a/eth0
	follow a 10.0.1.3
	expect hops=seen verdict=fails "end~^dropped"
}

@test "a loop of bridges fails at once" {
	# A frame would circle for ever, so none is sent, and the ring floods no chatter.
	local port start
	ip -batch - <<-EOF
		link add br0 up type bridge mcast_snooping 0
		link add br1 up type bridge mcast_snooping 0
		link add a0 master br0 type veth peer name a1
		link add b0 master br0 type veth peer name b1
		link set a1 master br1
		link set b1 master br1
	EOF
	for port in a0 a1 b0 b1; do
		ip link set $port type bridge_slave mcast_flood off bcast_flood off learning off
		ip link set $port up
	done
	bridged pod br0 2
	ip -n pod neighbour replace 10.0.1.9 lladdr 02:00:00:00:01:09 dev eth0
	# shellcheck disable=SC2016  # expanded at each try
	eventually eval '[ "$(bridge link show | grep -c "state forwarding")" = 5 ]'

	start=$SECONDS
	follow pod 10.0.1.9
	expect verdict=fails reason~loop "end~^dropped"
	bridge fdb add 02:00:00:00:01:09 dev a0 master static
	bridge fdb add 02:00:00:00:01:09 dev b1 master static
	follow pod 10.0.1.9
	expect verdict=fails reason~loop "end~^dropped"
	assert [ $((SECONDS - start)) -lt 10 ]
}

# Routing

@test "a loop of routes fails at once" {
	router
	ip route add 10.9.0.0/24 via 10.0.2.2
	ip netns exec far sysctl -qw net.ipv4.ip_forward=1
	sees "pod/eth0 to-far:again far/eth0:again" udp pod 10.9.0.1
	follow pod 10.9.0.1
	expect verdict=fails reason~loop "end~^dropped" "hops~^pod/eth0 to-far far/eth0( \S+){0,2}$"
}

@test "a router drops with forwarding off, without a route, and into a blackhole" {
	router
	echo 0 >/proc/sys/net/ipv4/conf/to-pod/forwarding
	sees pod/eth0
	follow pod 10.0.2.2
	expect hops=seen verdict=fails "end~^dropped" reason~forward fix!~segmentation

	echo 1 >/proc/sys/net/ipv4/conf/to-pod/forwarding
	ip route add blackhole 10.8.0.0/24
	local address
	for address in 10.8.0.1 10.9.0.1; do
		sees pod/eth0 udp pod $address
		follow pod $address
		expect hops=seen verdict=fails "end~^dropped" reason~route
	done
}

@test "over its MTU a router fragments UDP and drops TCP, and a sender is refused" {
	need_policy_rules
	router
	ip link set to-far mtu 900
	# Or TCP would learn from its first loss.
	ip rule add priority 100 ipproto icmp blackhole
	# By default, a UDP super-packet lacks DF.
	sees "pod/eth0 to-far:split => far"
	follow pod 10.0.2.2
	expect hops=seen verdict=split cause=mtu reason~fragment
	sees pod/eth0 tcp pod 10.0.2.2
	follow pod 10.0.2.2 --proto tcp
	expect verdict=fails cause=mtu "end~^dropped" reason!~EMSGSIZE
	sees "EMSGSIZE or EINVAL" udp . 10.0.2.2
	local error=$output
	follow . 10.0.2.2
	expect verdict=fails cause=mtu "reason~$error"
}

@test "policy rules see the real incoming device and source" {
	need_policy_rules
	two_ways
	ip route add 10.9.0.0/24 via 10.0.2.2
	ip route add 10.9.0.0/24 via 10.0.3.2 table 7
	ip -n pod address add 10.0.1.3/24 dev eth0
	ip rule add priority 100 iif to-pod from 10.0.1.2 table 7

	sees "$RIGHT" udp pod 10.9.0.1
	follow pod 10.9.0.1
	expect hops=seen verdict=split "end=local right/eth0"
	sees "$LEFT" udp pod 10.9.0.1 source=10.0.1.3
	follow pod 10.9.0.1 --source 10.0.1.3
	expect hops=seen verdict=whole "end=local left/eth0"
}

@test "a rule on ports gives each branch, until --dport or --sport decides" {
	need_policy_rules
	two_ways
	ip route add 10.9.0.0/24 via 10.0.2.2
	ip route add 10.9.0.0/24 via 10.0.3.2 table 7
	ip rule add priority 100 ipproto udp sport 5000 dport 443 table 7

	follow pod 10.9.0.1
	expect verdict=mixed "hops=in any order: pod/eth0 to-left to-right:split"
	sees "$RIGHT" udp pod 10.9.0.1 sport=5000 dport=443
	follow pod 10.9.0.1 --sport 5000 --dport 443
	expect hops=seen verdict=split
	sees "$LEFT" udp pod 10.9.0.1 sport=5000 dport=53
	follow pod 10.9.0.1 --dport 53
	expect hops=seen verdict=whole
}

@test "--mark steers the sender's lookup, and does not cross into another namespace" {
	need_policy_rules
	two_ways
	ip route add 10.9.0.0/24 via 10.0.2.2
	ip route add 10.9.0.0/24 via 10.0.3.2 table 7
	ip rule add priority 100 fwmark 5 table 7

	sees "to-right:split => right" udp . 10.9.0.1 mark=5
	follow . 10.9.0.1 --mark 5
	expect hops=seen verdict=split
	sees "$LEFT" udp pod 10.9.0.1 mark=5
	follow pod 10.9.0.1 --mark 5
	expect hops=seen verdict=whole
}

@test "a multipath route gives every next hop, and with the flow the one that is taken" {
	need_multipath
	two_ways
	ip route add 10.9.0.0/24 nexthop via 10.0.2.2 nexthop via 10.0.3.2
	echo 0 >/proc/sys/net/ipv4/fib_multipath_hash_policy
	local host taken='' flow=(--source 10.0.1.2 --sport 5000 --dport 9)
	for host in {2..33}; do
		sees "${LEFT% =>*} or ${RIGHT% =>*}" udp pod "10.9.0.$host" sport=5000
		taken+=$output
		# The hash has a secret seed, which no snapshot holds.
		ask_once -n pod path --to "10.9.0.$host" "${flow[@]}"
		expect hops=seen
		[[ $taken != *left* || $taken != *right* ]] || break
	done
	assert [ "$host" -lt 33 ]

	# Where ports count, so does the hash that a connected socket has drawn.
	echo 1 >/proc/sys/net/ipv4/fib_multipath_hash_policy
	ask_once -n pod path --to 10.9.0.1 "${flow[@]}"
	expect verdict=mixed "hops=in any order: pod/eth0 to-left to-right:split"

	follow pod 10.9.0.1
	expect verdict=mixed "hops=in any order: pod/eth0 to-left to-right:split"
	request run_fix
	expect verdict=whole
	assert_flag to-right tx-udp-segmentation on
}

@test "a nexthop group gives every member" {
	need_multipath
	two_ways
	ip -batch - <<-EOF
		nexthop add id 1 via 10.0.2.2 dev to-left
		nexthop add id 2 via 10.0.3.2 dev to-right
		nexthop add id 3 group 1/2
		route add 10.9.0.0/24 nhid 3
	EOF
	echo 1 >/proc/sys/net/ipv4/fib_multipath_hash_policy
	# Each send has a source port of its own.
	sees "in any order: pod/eth0 to-left to-right:split" udp pod 10.9.0.2 times=24
	follow pod 10.9.0.1
	expect hops=seen verdict=mixed
}

@test "an IPsec policy that blocks drops what is forwarded, and refuses what is sent" {
	need_ipsec
	router
	ip xfrm policy add dst 10.0.2.2/32 dir fwd action block
	sees pod/eth0
	follow pod 10.0.2.2
	expect hops=seen verdict=fails "end~^dropped" reason~IPsec
	sees "to-far => far" udp . 10.0.2.2
	follow . 10.0.2.2
	expect hops=seen verdict=whole

	ip xfrm policy add dst 10.0.2.2/32 dir out action block
	sees EPERM
	follow . 10.0.2.2
	expect verdict=fails reason~IPsec
}

@test "an IPsec policy that transforms is unknown while it has no state" {
	need_ipsec
	router
	ip xfrm policy add dst 10.0.2.2/32 dir out tmpl src 10.0.2.1 dst 10.0.2.2 proto esp mode tunnel
	sees pod/eth0
	follow pod 10.0.2.2
	expect verdict=unknown reason~IPsec fix=
}

# Tunnels

# A vxlan's outer packet is delivered in left or right, and only the way to right splits it.
two_underlays() {
	routed pod 1
	routed left 2
	routed right 3
	turn off to-right tx-udp_tnl-segmentation tx-udp_tnl-csum-segmentation
}

# vx0 has no remote of its own. 10.9.0.N has the address 02:00:00:00:09:0N.
vxlan_with_table() {
	ip -batch - <<-EOF
		link add vx0 up type vxlan id 1 dstport 4789 nolearning
		address add 10.9.0.1/24 dev vx0
		neighbour replace 10.9.0.2 lladdr 02:00:00:00:09:02 dev vx0
		neighbour replace 10.9.0.3 lladdr 02:00:00:00:09:03 dev vx0
	EOF
}

@test "a vxlan's table names the remote; the default entry copies to each; without one it drops" {
	two_underlays
	vxlan_with_table
	bridge fdb add 02:00:00:00:09:02 dev vx0 dst 10.0.2.2
	sees "pod/eth0 vx0 to-left" udp pod 10.9.0.2
	follow pod 10.9.0.2
	expect hops=seen verdict=unknown "end=unknown left/eth0" "reason~tunnel ends"

	sees "pod/eth0 vx0" udp pod 10.9.0.3
	follow pod 10.9.0.3
	expect hops=seen verdict=fails "end=dropped vx0"

	bridge fdb append 00:00:00:00:00:00 dev vx0 dst 10.0.2.2
	bridge fdb append 00:00:00:00:00:00 dev vx0 dst 10.0.3.2
	sees "in any order: pod/eth0 vx0 to-left to-right:split"
	follow pod 10.9.0.3
	expect hops=seen verdict=unknown
	fix_gives "in any order: pod/eth0 vx0 to-left to-right"
}

@test "a vxlan in metadata mode goes where the route says, and drops without metadata" {
	two_underlays
	ip -batch - <<-EOF
		link add vx0 up arp off type vxlan dstport 4789 external
		route add 10.9.2.0/24 encap ip id 7 dst 10.0.2.2 dev vx0
		route add 10.9.3.0/24 encap ip id 7 dst 10.0.3.2 dev vx0
		route add 10.9.4.0/24 dev vx0
	EOF
	sees "pod/eth0 vx0 to-left" udp pod 10.9.2.1
	follow pod 10.9.2.1
	expect hops=seen verdict=unknown "reason~tunnel ends"
	sees "pod/eth0 vx0 to-right:split" udp pod 10.9.3.1
	follow pod 10.9.3.1
	expect hops=seen split_at=to-right "types=UDP_L4 UDP_L4 UDP_L4|UDP_TUNNEL"
	fix_gives "pod/eth0 vx0 to-right"

	# tc or BPF could supply the metadata.
	sees "pod/eth0 vx0" udp pod 10.9.4.1
	follow pod 10.9.4.1
	expect "verdict~fails|unknown" reason~metadata
}

# A vxlan leads to node, which routes on to far and splits the packet there.
tunnel_to_node() {
	routed node 2
	attach far 3 2 "link set to-far netns node"
	ip -batch - <<-EOF
		link add vx0 up mtu 1450 type vxlan id 1 dstport 4789 remote 10.0.2.2
		address add 10.9.0.1/24 dev vx0
		route add 10.0.3.0/24 via 10.9.0.2
	EOF
	ip -n node -batch - <<-EOF
		link add vx0 up mtu 1450 type vxlan id 1 dstport 4789 remote 10.0.2.1
		address add 10.9.0.2/24 dev vx0
		link set to-far up
		address add 10.0.3.1/24 dev to-far
	EOF
	ip netns exec node sh -c "echo 1 >$FORWARDING"
	turn off node/to-far tx-udp-segmentation
	sees "vx0 to-node node/to-far:split => far" udp . 10.0.3.2
}

@test "where a tunnel ends on this machine, the packet inside it is followed" {
	tunnel_to_node
	follow . 10.0.3.2
	expect hops=seen verdict=split split_at=to-far "end=local far/eth0" \
		"types=UDP_L4 UDP_L4|UDP_TUNNEL_CSUM UDP_L4"
	fix_gives "vx0 to-node node/to-far => far"

	# The tunnel's GRO cells may merge what the underlay has split.
	turn off to-node tx-udp_tnl-segmentation tx-udp_tnl-csum-segmentation
	sees "vx0 to-node:split node/to-far:split => far"
	follow . 10.0.3.2
	expect hops=seen verdict=split split_at=to-node
	turn on node/vx0 rx-udp-gro-forwarding
	follow . 10.0.3.2
	expect "hops=vx0 to-node:split node/to-far:unknown" "notes~^gro: vx0.*may merge"
}

@test "it is not followed unless a device there is sure to take it" {
	tunnel_to_node
	for options in "id 2 dstport 4789" "id 1 dstport 4790" "id 1 dstport 4789 gbp"; do
		ip -n node link delete vx0
		# shellcheck disable=SC2086 # several words
		ip -n node link add vx0 up type vxlan $options remote 10.0.2.1
		follow . 10.0.3.2
		expect verdict=unknown "hops=vx0 to-node" "end=unknown node/eth0" "reason~tunnel ends" fix=
	done
}

@test "nor if it takes the frame for its own, or its answer to ARP has no way back" {
	tunnel_to_node
	ip link set vx0 address 02:00:00:00:09:09
	ip -n node link set vx0 address 02:00:00:00:09:09
	ip neighbour replace 10.9.0.2 lladdr 02:00:00:00:09:09 dev vx0
	sees "vx0 to-node" udp . 10.0.3.2
	follow . 10.0.3.2
	expect verdict=unknown "reason~tunnel ends"

	ip neighbour delete 10.9.0.2 dev vx0
	ip -n node -batch - <<-EOF
		link delete vx0
		link add vx0 up type vxlan id 1 dstport 4789 nolearning
		address add 10.9.0.2/24 dev vx0
	EOF
	follow . 10.0.3.2
	expect verdict=unknown "reason~tunnel ends"
	sees "" udp . 10.0.3.2
}

@test "doctor says so where its made-up destination is nobody's beyond a tunnel" {
	tunnel_to_node
	run gsoctl -j -A doctor
	assert_json '[.findings[] | select(.code == "unknown" and .netns == "far").text |
		test("comes out of a tunnel")] | any' true
}

@test "--stack reaches the underlay that a vxlan's table names" {
	two_underlays
	vxlan_with_table
	bridge fdb add 02:00:00:00:09:02 dev vx0 dst 10.0.2.2
	sees "vx0 to-left" udp . 10.9.0.2
	stack_reaches vx0 to-left to-right
}

@test "--stack reaches the underlay that an encap route names" {
	two_underlays
	ip link add vx0 up arp off type vxlan dstport 4789 external
	ip route add 10.9.2.0/24 encap ip id 7 dst 10.0.2.2 dev vx0
	sees "vx0 to-left" udp . 10.9.2.1
	stack_reaches vx0 to-left to-right
}

# Qdiscs

@test "tbf splits what exceeds its burst, and the fix keeps its rate" {
	need_qdisc tbf
	router
	tc qdisc add dev to-far root tbf rate 100mbit burst 3000 limit 100000
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 segs=2
	follow pod 10.0.2.2 --segs 2
	expect hops=seen verdict=whole

	sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen split_at=to-far cause=qdisc fix~burst
	fix_gives "pod/eth0 to-far => far"
	run -0 tc qdisc show dev to-far
	assert_output --partial "rate 100Mbit"
}

@test "htb splits nothing, but a tbf below it does, in any namespace" {
	need_qdisc htb
	need_qdisc tbf
	router
	tc -n pod -batch - <<-EOF
		qdisc add dev eth0 root handle 1: htb default 1
		class add dev eth0 parent 1: classid 1:1 htb rate 100mbit quantum 1500
	EOF
	sees "pod/eth0 to-far => far"
	follow pod 10.0.2.2
	expect hops=seen verdict=whole

	tc -n pod qdisc add dev eth0 parent 1:1 tbf rate 100mbit burst 3000 limit 100000
	sees "pod/eth0:split to-far:split => far"
	follow pod 10.0.2.2
	expect hops=seen split_netns=pod cause=qdisc
	fix_gives "pod/eth0 to-far => far"
}

@test "tbf drops segments that exceed its burst" {
	need_qdisc tbf
	router
	tc qdisc add dev to-far root tbf rate 100mbit burst 800 limit 100000
	sees pod/eth0
	follow pod 10.0.2.2
	expect verdict=fails cause=qdisc "end=dropped to-far"
}

# dropped_by DEV: how many packets its root qdisc has dropped.
dropped_by() {
	tc -j -s qdisc show dev "$1" root | jq '.[0].drops'
}

# send_once SEGMENTS: of 1,472 bytes, in one packet from pod to far.
send_once() {
	ip netns exec pod python3 -c 'import socket, sys
udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.setsockopt(socket.SOL_UDP, 103, 1472)
udp.sendto(bytes(1472 * int(sys.argv[1])), ("10.0.2.2", 9))' "$1"
}

@test "tbf drops those of its own segments that overflow its limit, and the fix raises that" {
	need_qdisc tbf
	router
	tc qdisc add dev to-far root tbf rate 100mbit burst 10k limit 20k
	send_once 13
	assert_equal "$(dropped_by to-far)" 0
	ask -n pod path --to 10.0.2.2 --segs 13
	expect verdict=split cause=qdisc
	ask -n pod path --to 10.0.2.2 --segs 14
	expect verdict=fails cause=qdisc "reason~drops 1 of the 14 segments"

	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 segs=1
	send_once 44
	assert_equal "$(dropped_by to-far)" 31
	ask -n pod path --to 10.0.2.2
	expect verdict=fails cause=qdisc "end=dropped to-far" "reason~drops 31 of the 44 segments"
	request run_fix
	expect verdict=whole
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 size=1472 segs=44
	assert_equal "$(dropped_by to-far)" 31
}

@test "a tbf with a burst of one frame splits, at any rate" {
	need_qdisc tbf
	router
	local rate
	for rate in 100mbit 1gbit; do
		tc qdisc replace dev to-far root tbf rate $rate burst 1514 limit 1000000
		sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2 size=1472 segs=44
		ask -n pod path --to 10.0.2.2
		expect hops=seen verdict=split cause=qdisc
	done
}

# Arrivals

# The pod sends single TCP segments, as a wire would, and to-pod merges them.
merging_router() {
	need_veth_gro
	router
	turn off pod/eth0 tso
	merges to-pod
	FORWARDED=(path --ingress to-pod --proto tcp --to 10.0.2.2 --size 1000 --segs 4)
}

@test "TCP segments that are too long to merge are called segments" {
	merging_router
	ask "${FORWARDED[@]}" --size 2000
	expect verdict=unmerged "reason~: segments of this size exceed its MTU"
	ip link set to-pod mtu 65535
	ask "${FORWARDED[@]}" --size 40000
	expect verdict=unmerged "reason~: two segments of this size"
}

@test "forwarded TCP is merged under rx-gro alone" {
	merging_router
	sees "pod/eth0:split to-far" tcp pod 10.0.2.2
	ask "${FORWARDED[@]}"
	expect hops=to-far verdict=whole types=TCPV4

	turn off to-pod gro
	sees "pod/eth0:split to-far:split"
	ask "${FORWARDED[@]}"
	expect verdict=unmerged
	run -1 gsoctl "${FORWARDED[@]}"
	assert_line "verdict: unmerged (TCP segments of 1000 bytes)"
	fix_gives "pod/eth0:split to-far" to-far
}

@test "forwarded TCP under list GRO needs the list features at the egress" {
	merging_router
	turn on to-pod rx-gro-list
	turn off to-far tx-gso-list
	if kernel_is_before 6.10; then
		sees "pod/eth0:split to-far" tcp pod 10.0.2.2
		ask "${FORWARDED[@]}"
		expect hops=to-far types=TCPV4
		return
	fi
	# The last segment has PSH, and so joins no list.
	sees "pod/eth0:split to-far:split" tcp pod 10.0.2.2 segs=5
	ask "${FORWARDED[@]}"
	expect hops=to-far:split gro=fraglist types~FRAGLIST cause=feature-off
	fix_gives "pod/eth0:split to-far:4" to-far
}

@test "gro_max_size bounds what is merged" {
	merging_router
	ip link set to-pod gro_max_size 2500
	sees "pod/eth0:split to-far:2" tcp pod 10.0.2.2
	ask "${FORWARDED[@]}"
	expect hops=to-far segs=2 "notes~^gro:"

	ip link set to-pod gro_max_size 1500
	sees "pod/eth0:split to-far:split"
	ask "${FORWARDED[@]}"
	expect verdict=unmerged reason~gro_.*max_size
	fix_gives "pod/eth0:split to-far" to-far
}

# tap_router [OPTION...]: the owner of vnet0 sends to far through this namespace.
tap_router() {
	own vnet0 "$@"
	ip link set vnet0 up address 02:00:00:00:01:01
	ip address add 10.0.1.1/24 dev vnet0
	FRAME=(vnet0 10.0.2.2 source=10.0.1.2 mac=02:00:00:00:01:01)
}

@test "what a tap's owner writes large arrives large, whatever the tap's flags" {
	need_tap
	routed far 2
	tap_router
	turn off vnet0 gro
	turn off to-far tx-tcp-segmentation
	sees to-far:split write "${FRAME[@]}"
	ask path --ingress vnet0 --type TCPV4 --to 10.0.2.2 --size 1000 --segs 4
	expect hops=seen verdict=split cause=feature-off fix!~vnet0
	ask path --ingress vnet0 --proto tcp --to 10.0.2.2 --size 1000 --segs 4
	expect hops=seen verdict=split types~DODGY
	fix_gives to-far
}

@test "a tap's checksum offload has a fix, if its owner has granted what rests on it" {
	need_tap
	routed pod 2
	tap_router tso
	ip neighbour add 10.0.1.2 lladdr 02:00:00:00:01:02 dev vnet0
	turn off vnet0 tx
	ask path --inbound --source 10.0.2.2 --to 10.0.1.2 --proto tcp
	expect verdict=split split_at=vnet0 "fix~set vnet0 tx-checksum-ip-generic on"
	request run_fix
	ask path --inbound --source 10.0.2.2 --to 10.0.1.2 --proto tcp
	expect verdict=whole
}

@test "a tap merges only in NAPI mode" {
	need_tap
	need_real_root
	local question=(path --ingress vnet0 --proto tcp --to 10.0.2.2 --size 1000 --segs 4)
	routed far 2
	tap_router single
	merges vnet0
	sees to-far:split burst "${FRAME[@]}"
	ask "${question[@]}"
	expect verdict=unmerged reason~NAPI fix=

	tap_router single napi
	merges vnet0
	sees to-far
	ask "${question[@]}"
	expect hops=seen verdict=whole
}

# Sizes

@test "--segs max is the most that the kernel takes in one send" {
	router
	local size most
	for size in 500 1000 1472; do
		follow pod 10.0.2.2 --size $size --segs max
		fact segs
		most=$output
		sees "pod/eth0 to-far => far or pod/eth0:split to-far:split => far" \
			udp pod 10.0.2.2 size=$size segs="$most"
		expect hops=seen
		sees "EMSGSIZE or EINVAL" udp pod 10.0.2.2 size=$size segs=$((most + 1))
	done
}

@test "a lower limit on the way splits the packet that a sender builds" {
	router
	ip link set to-far gso_max_size 16384
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 segs=2
	follow pod 10.0.2.2 --segs 2
	expect hops=seen verdict=whole

	sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2 size=1472 segs=44
	ask -n pod path --to 10.0.2.2
	expect hops=seen segs=44 split_at=to-far cause=size-limit
	fix_gives "pod/eth0 to-far => far"
}

@test "segments are not shrunk for a bridge's port, of whose MTU no sender learns" {
	three_pods
	[ ! -e $BRIDGE_HOOK ] || echo 0 >$BRIDGE_HOOK
	ip link set to-b mtu 1400
	turn off a/eth0 tx-udp-segmentation
	sees a/eth0:split udp a 10.0.1.3 size=1472 segs=44
	ask -n a path --to 10.0.1.3
	expect hops=seen size=1472 verdict=fails cause=mtu
}

@test "--segs 1 needs no offload" {
	router
	turn off to-far tx-udp-segmentation tx
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 segs=1
	follow pod 10.0.2.2 --segs 1
	expect hops=seen verdict=whole segs=1 fix=
}

@test "segments that are shrunk to fit get a note" {
	router
	ip link set to-far mtu 1300
	ask -n pod path --to 10.0.2.2
	expect verdict=whole size=1272 "notes~^shrunk: .*1272" caveats~1272
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2 size=1272 segs=2
	sees "pod/eth0 to-far:split => far" udp pod 10.0.2.2 size=1273 segs=2
}

@test "a pipe gets every note that is not routine" {
	routed far 2
	ip link add vx0 up type vxlan id 1 dstport 4789 remote 10.0.2.2
	ask path vx0
	expect size=1422 "notes~^shrunk: .*1422" caveats~1422
	run -0 gsoctl path vx0
	assert_line --regexp '^note: .*1422'
}

# Input

@test "a snapshot of release 0.1.0 gives unknown where it lacks a fact" {
	local stored=(--from "$TESTS/fixtures/machines/node.json" -n web path --to 10.244.1.5)
	ask_once "${stored[@]}"
	expect verdict=whole hops=web/eth0
	ask_once "${stored[@]}" --follow
	expect verdict=unknown "end~^unknown" reason~snapshot fix=
}

@test "bad values of the options are usage errors" {
	three_pods
	local line wrong='' to="--to 10.0.1.3" port="--ingress to-a --type TCPV4"
	for line in "br0 --follow" "$to --proto sctp" "$to --proto=" "$to --proto tcp --type UDP_L4" \
		"$to --segs 0" "$to --segs most" "$to --segs -1" \
		"$to --source nowhere" "$to --source fd00::1" "$to --source 10.0.1.1/24" \
		"$to --sport 65536" "$to --sport -1" "$to --dport 65536" "$to --dport 9x" \
		"$to --mark 4294967296" "$to --mark red" \
		"$port --to-mac 02:00:00:00:01" "$port --to-mac 02:00:00:00:01:0g" \
		"$port --to-mac 02:00:00:00:01:03:04" "$port --vlan 4096" "$port --vlan ten" \
		"$to --to-mac 02:00:00:00:01:03" "$to --vlan 10"; do
		# shellcheck disable=SC2086  # several words
		run --separate-stderr gsoctl path $line
		# shellcheck disable=SC2154  # set by bats
		[[ $status == 2 && ! $output && $stderr == gsoctl:* && $stderr != *"unknown option"* ]] ||
			wrong+="$line: exit $status: $stderr"$'\n'
	done
	assert_equal "$wrong" ""
}

# Settings that are easily overlooked

# with_ipv6: pod and far are fd00:1::2 and fd00:2::2 too.
with_ipv6() {
	local side name
	for side in pod:1 far:2; do
		name=${side%:*}
		ip address add "fd00:${side#*:}::1/64" dev "to-$name" nodad
		ip -n "$name" address add "fd00:${side#*:}::2/64" dev eth0 nodad
		ip -n "$name" route add default via "fd00:${side#*:}::1"
	done
	echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
}

@test "a device's IPv6 MTU and a route for some sources count" {
	router
	with_ipv6
	ip -n far address add fd00:9::2/128 dev eth0 nodad
	ip route add fd00:9::/64 from fd00:1::/64 via fd00:2::2
	sees "pod/eth0 to-far => far" udp pod fd00:9::2
	follow pod fd00:9::2
	expect hops=seen verdict=whole
	ask path --ingress to-pod --type UDP_L4 --to fd00:9::2
	expect verdict=unknown "reason~--source"
	echo 1280 >/proc/sys/net/ipv6/conf/to-far/mtu
	follow pod fd00:2::2 --size 1400
	sees EMSGSIZE udp pod fd00:2::2 size=1400
	echo 0 >/proc/sys/net/ipv6/conf/all/forwarding
	expect verdict=fails cause=mtu "reason~IPv6 MTU is 1280"
}

@test "pieces pass a tbf whose queue could not hold the whole" {
	need_qdisc tbf
	router
	turn off pod/eth0 tx-udp-segmentation
	tc qdisc add dev to-far root tbf rate 1gbit burst 100k limit 10000
	sees "pod/eth0:split to-far:split => far" udp pod 10.0.2.2 segs=20
	follow pod 10.0.2.2 --segs 20
	expect hops=seen verdict=split split_netns=pod
}

@test "broadcasts are delivered, and flooded only where a port allows it" {
	three_pods
	bridge link set dev to-c bcast_flood off
	local to
	for to in 10.0.1.255 255.255.255.255; do
		follow a $to
		expect verdict=whole "hops=a/eth0 to-b"
	done
}

@test "a proxy entry answers for a neighbour, and arp_ignore keeps a host silent" {
	router
	ip -n pod route add 10.0.2.2 dev eth0
	follow pod 10.0.2.2
	expect verdict=fails "reason~nobody"
	ip neigh add proxy 10.0.2.2 dev to-pod
	echo 0 >/proc/sys/net/ipv4/neigh/to-pod/proxy_delay
	follow pod 10.0.2.2
	expect verdict=whole "end=local far/eth0"
	sees "pod/eth0 to-far => far"

	ip -n pod route add 10.0.2.1 dev eth0
	follow pod 10.0.2.1
	expect verdict=whole
	echo 1 >/proc/sys/net/ipv4/conf/to-pod/arp_ignore
	follow pod 10.0.2.1
	expect verdict=fails "reason~nobody"
}

@test "an address that nobody on a bridge has is blamed on the bridge" {
	three_pods
	follow a 10.0.1.9
	expect verdict=fails hops=a/eth0 "end=dropped br0"
}

@test "a default of IPsec can block, unless the device is exempt" {
	need_ipsec
	router
	ip xfrm policy setdefault fwd block
	sees "pod/eth0"
	follow pod 10.0.2.2
	expect hops=seen verdict=fails "reason~IPsec"
	echo 1 >/proc/sys/net/ipv4/conf/to-pod/disable_policy
	follow pod 10.0.2.2
	ip xfrm policy setdefault fwd accept
	expect verdict=whole
}

@test "a packet without a route is unknown where netfilter may translate it" {
	router
	follow pod 10.96.0.1
	expect verdict=fails
	nft 'table ip service { chain in { type nat hook prerouting priority dstnat
		ip daddr 10.96.0.1 dnat to 10.0.2.2; }; }'
	follow pod 10.96.0.1
	expect verdict=unknown "reason~may translate" "end=unknown to-pod"
	follow pod 10.96.0.2
	expect verdict=fails
	ip route add default via 10.0.2.2
	ip netns exec far sh -c "echo 0 >$FORWARDING"
	follow pod 10.96.0.1
	expect verdict=unknown "reason~may translate" "end=unknown far/eth0"
}

@test "a locked port is unknown" {
	three_pods
	bridge link set dev to-a locked on
	follow a 10.0.1.3
	expect verdict=unknown "reason~source address"
}

@test "next hops that loop do not hide one that works" {
	need_multipath
	two_ways
	local host hops=''
	ip -n right address delete 10.9.0.1/32 dev eth0
	ip netns exec right sh -c "echo 1 >$FORWARDING"
	for host in 3 4 5 6; do
		ip -n right address add "10.0.3.$host/24" dev eth0
		hops+=" nexthop via 10.0.3.$host"
	done
	turn on to-right tx-udp-segmentation
	# shellcheck disable=SC2086  # several words
	ip route add 10.9.0.1 nexthop via 10.0.2.2 $hops
	follow pod 10.9.0.1
	expect verdict=mixed "reason~loop"
}

@test "routes that meet again are followed once" {
	need_multipath
	local level link hops
	for level in {0..7}; do ip netns add "r$level"; done
	for level in {0..6}; do
		hops=''
		for link in {1..4}; do
			ip -n "r$level" link add "out$link" up type veth peer name "in$link" netns "r$((level + 1))"
			ip -n "r$level" address add "10.$level.$link.1/24" dev "out$link"
			ip -n "r$((level + 1))" -batch - <<<"link set in$link up"$'\n'"address add 10.$level.$link.2/24 dev in$link"
			hops+=" nexthop via 10.$level.$link.2"
		done
		# shellcheck disable=SC2086  # several words
		ip -n "r$level" route add 10.6.1.2 $hops
		ip netns exec "r$level" sh -c "echo 1 >$FORWARDING"
	done
	run -0 gsoctl -j -n r0 path --to 10.6.1.2 --source 10.0.1.1
	assert_json '[(.hops | length <= 4 * 4 * 7), (.hops | unique_by([.netns, .name]) | length)]' '[true,28]'
}
