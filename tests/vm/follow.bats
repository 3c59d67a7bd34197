#!/usr/bin/env bats
# "path" through the kinds and qdiscs that only the guests have. Captures are the judge.
# guests: 6.1 7.3
load ../lib/common
load ../lib/follow

MODPROBE=/proc/sys/kernel/modprobe

teardown() {
	request forget
	[ -z "${real_modprobe:-}" ] || echo "$real_modprobe" >$MODPROBE
	[ -z "${has_ipsec:-}" ] || ip -batch - <<<$'xfrm policy flush\nxfrm state flush'
	[ -z "${has_ipvs:-}" ] || ipvsadm -C
	[ -z "${has_rule:-}" ] || ip rule delete priority 100
	if [ -n "${has_tunl0:-}" ]; then
		ip link set tunl0 down
		turn on tunl0 tx-tcp-segmentation
	fi
	clean_up
}

# add_state [OPTION...]: ESP from nic0 to 10.0.2.2.
add_state() {
	has_ipsec=yes
	ip xfrm state add src 10.0.2.1 dst 10.0.2.2 proto esp spi 1 mode tunnel "$@" \
		aead 'rfc4106(gcm(aes))' "0x${KEY_HEX:0:40}" 128
}

@test "follow: path and snapshot ask for no kernel module" {
	local log=$BATS_TEST_TMPDIR/asked spy=$BATS_TEST_TMPDIR/modprobe
	routed pod 1
	nic nic0 2
	modprobe -r -a xfrm_user nft_{masq,chain_nat} nf_tables wireguard openvswitch macsec
	printf '#!/bin/sh\necho "$*" >>%s\nexit 1\n' "$log" >"$spy"
	chmod +x "$spy"
	read -r real_modprobe <$MODPROBE
	echo "$spy" >$MODPROBE

	follow pod 10.0.2.2
	expect verdict=whole
	ask_once path --to 10.0.2.2
	# This one does ask, which shows that the log works.
	run ! ip link add type no-such-kind
	assert_equal "$(<"$log")" "-q -- rtnl-link-no-such-kind"
}

@test "follow: netkit is crossed in both directions" {
	need_kind netkit
	routed far 2
	ip -batch - <<-EOF
		netns add pod
		link add type netkit
		link set nk0 netns pod
		link set nk1 up
		address add 10.0.1.1/24 dev nk1
	EOF
	ip -n pod -batch - <<-EOF
		link set nk0 up
		address add 10.0.1.2/24 dev nk0
		route add default dev nk0
	EOF
	turn off nk1 tx-udp-segmentation

	sees "pod/nk0 to-far => far" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen verdict=whole "end=local far/eth0"
	sees "far/eth0 nk1:split => pod" udp far 10.0.1.2
	follow far 10.0.1.2
	expect hops=seen split_at=nk1 "end=local pod/nk0"
}

@test "follow: --vlan chooses the ports, and a tag that stays brings the hidden mask in" {
	local frame=(192.0.2.2 source=192.0.2.1 mac=02:00:00:00:09:01)
	local question=(path --ingress vnet0 --type TCPV4 --to 192.0.2.2 --size 1000 --segs 4
		--to-mac 02:00:00:00:09:01)
	own vnet0
	ip -batch - <<-EOF
		link add br0 up type bridge vlan_filtering 1 vlan_default_pvid 0
		link set vnet0 up master br0
		link add access up master br0 type dummy
		link add trunk up master br0 type dummy
	EOF
	bridge -batch - <<-EOF
		vlan add dev vnet0 vid 10
		vlan add dev vnet0 vid 20
		vlan add dev access vid 10 pvid untagged
		vlan add dev trunk vid 20
		vlan add dev trunk vid 30
	EOF

	sees access write vnet0 "${frame[@]}" vlan=10
	ask "${question[@]}" --vlan 10
	expect hops=seen verdict=whole "end=nic access"
	sees trunk:split write vnet0 "${frame[@]}" vlan=20
	ask_once "${question[@]}" --vlan 20
	expect hops=seen verdict=split cause=hidden-mask fix=
	sees "" write vnet0 "${frame[@]}" vlan=30
	ask_once "${question[@]}" --vlan 30
	expect hops=seen verdict=fails "end~^dropped"
}

@test "follow: a vrf's table routes the packet, and its flags count only with a qdisc" {
	local question=(path red --to 10.0.2.2 --size 1000 --segs 4)
	nic decoy 2
	attach pod 1 2 "link add red up type vrf table 10" "link set to-pod master red" \
		"address add 10.0.1.1/24 dev to-pod" "link add nic0 up master red type dummy" \
		"address add 10.0.2.1/24 dev nic0"
	turn off red tx-udp-segmentation

	sees "pod/eth0 nic0" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen verdict=whole "end=nic nic0"
	# The packet skips the transmit path of red, and with it the capture.
	sees nic0 udp . 10.0.2.2 device=red
	ask_once "${question[@]}"
	expect "hops=red nic0" verdict=whole

	tc qdisc add dev red root pfifo
	sees "red:split nic0:split"
	ask "${question[@]}"
	expect hops=seen verdict=split split_at=red cause=feature-off
	fix_gives "red nic0"
}

@test "follow: an IPsec policy with a state splits, and the snapshot has no key" {
	routed pod 1
	nic nic0 2
	add_state
	ip -batch - <<-EOF
		route add 10.9.0.0/24 via 10.0.2.2
		xfrm policy add dst 10.9.0.0/24 dir out tmpl src 10.0.2.1 dst 10.0.2.2 proto esp mode tunnel
	EOF

	sees "pod/eth0 nic0:split" udp pod 10.9.0.5
	follow pod 10.9.0.5
	expect hops=seen verdict=split split_at=nic0 cause=encryption "end=nic nic0" fix=
	refute_key_in_snapshot
	sees EIO udp . 10.9.0.5
	ask_once path --to 10.9.0.5
	expect verdict=fails reason~EIO
}

@test "follow: an xfrm device and MACsec split, and the snapshot has no key" {
	nic nic0 2
	add_state if_id 7
	ip -batch - <<-EOF
		link add xfrm0 up type xfrm dev nic0 if_id 7
		route add 10.9.0.0/24 dev xfrm0
		xfrm policy add dst 10.9.0.0/24 dir out if_id 7 tmpl src 10.0.2.1 dst 10.0.2.2 proto esp mode tunnel
		link add macsec0 up arp off link nic0 type macsec encrypt on
		macsec add macsec0 tx sa 0 pn 1 on key 01 ${KEY_HEX:0:32}
		address add 10.0.3.1/24 dev macsec0
	EOF

	# A capture on xfrm0 comes before the transform.
	sees "xfrm0 nic0:split" udp . 10.9.0.5
	follow . 10.9.0.5
	expect "hops=xfrm0:split nic0:split" split_at=xfrm0 cause=encryption "end=nic nic0" fix=
	sees "macsec0:split nic0:split" tcp . 10.0.3.2
	follow . 10.0.3.2 --proto tcp
	expect hops=seen split_at=macsec0 cause=encryption "end=nic nic0" fix=
	refute_key_in_snapshot
}

@test "follow: netem splits what it corrupts, and cake everything, at any level" {
	nic nic0 2
	tc qdisc add dev nic0 root netem delay 1ms corrupt 50%
	sees nic0:mixed udp . 10.0.2.2 times=16
	follow . 10.0.2.2
	expect verdict=mixed cause=qdisc fix~corrupt
	fix_gives nic0
	run -0 tc qdisc show dev nic0
	assert_output --partial "delay 1ms"

	tc -batch - <<-EOF
		qdisc replace dev nic0 root handle 1: prio
		qdisc add dev nic0 parent 1:2 cake interplanetary
	EOF
	sees nic0:split udp . 10.0.2.2
	follow . 10.0.2.2
	expect hops=seen verdict=split cause=qdisc fix~no-split-gso
	fix_gives nic0
}

# gates MICROSECONDS: each of two classes may send for that long in turn, at an assumed 10 Mbit/s.
gates() {
	tc qdisc add dev bond0 root taprio num_tc 2 map 0 1 queues 1@0 1@1 base-time 0 \
		sched-entry S 01 "${1}000" sched-entry S 02 "${1}000" clockid CLOCK_TAI
}

@test "follow: taprio splits what no gate is open long enough for" {
	# On a dummy, whose greatest MTU is 0, taprio derives no limit from the gates.
	ip -batch - <<-EOF
		link add bond0 up arp off numtxqueues 2 type bond
		link add nic0 master bond0 type dummy
		address add 10.0.2.1/24 dev bond0
	EOF
	gates 3000
	sees "bond0:split nic0:split" udp . 10.0.2.2
	follow . 10.0.2.2
	expect hops=seen verdict=split split_at=bond0 cause=qdisc fix=
	kernel_is_before 6.3 || expect reason~max-sdu

	tc qdisc delete dev bond0 root
	gates 10000
	# Older kernels split every packet.
	if kernel_is_before 6.3; then sees "bond0:split nic0:split"; else sees "bond0 nic0"; fi
	follow . 10.0.2.2
	expect hops=seen
}

@test "follow: a macvtap's reader may take only single packets" {
	attach far 1 2 "link add mvt0 up link to-far address 02:00:00:00:01:07 type macvtap mode bridge"
	ip -n far neighbour replace 10.0.1.7 lladdr 02:00:00:00:01:07 dev eth0
	own mvt0 macvtap tso
	sees "far/eth0 mvt0(reader)" tcp far 10.0.1.7
	own mvt0 macvtap
	sees "far/eth0 mvt0(reader):split"

	# No flag tells the two apart.
	follow far 10.0.1.7 --proto tcp
	expect hops=far/eth0 "end=owner mvt0" "notes~mvt0: .*(reader|program)"
}

@test "follow: an ipvlan pod sends through its lower device, and is reached through it" {
	routed far 2
	ip -batch - <<-EOF
		netns add pod
		link add net1 netns pod link to-far type ipvlan mode l2
	EOF
	ip -n pod -batch - <<-EOF
		link set net1 up
		address add 10.0.2.7/24 dev net1
	EOF
	turn off to-far tx-udp-segmentation

	sees "far/eth0 => pod" udp far 10.0.2.7
	follow far 10.0.2.7
	expect hops=seen verdict=whole "end=local pod/net1"
	sees "pod/net1 to-far:split => far" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect hops=seen split_at=to-far split_netns=null "end=local far/eth0"
	fix_gives "pod/net1 to-far => far"
}

@test "follow: --stack reaches the underlay that tunl0's gateways name" {
	modprobe ipip
	has_tunl0=yes
	nic nic0 2
	nic decoy 3
	ip -batch - <<-EOF
		route add default via 10.0.3.2
		link set tunl0 up
		route add 10.244.1.0/26 via 10.0.2.12 dev tunl0 onlink
	EOF
	sees "tunl0 nic0" udp . 10.244.1.5
	stack_reaches tunl0 nic0 decoy
}

@test "follow: IPVS sends a Service's packets to each of its real servers" {
	need_program ipvsadm
	routed pod 1
	routed far 2
	routed other 3
	turn off to-other tx-udp-segmentation
	ip link add kube-ipvs0 type dummy
	ip address add 10.96.0.1/32 dev kube-ipvs0
	nft add table ip unused
	ask -n pod path --to 10.96.0.1 --source 10.0.1.2 --sport 4000 --dport 53
	nft delete table ip unused
	expect verdict=whole hops=pod/eth0
	run -1 grep -E '^(ip_vs|nf_conntrack_netlink) ' /proc/modules

	modprobe ip_vs_rr
	has_ipvs=yes
	ipvsadm -R <<-EOF
		-A -u 10.96.0.1:53 -s rr
		-a -u 10.96.0.1:53 -r 10.0.2.2:5353 -m
		-A -u 10.96.0.1:54 -s rr
		-a -u 10.96.0.1:54 -r 10.0.3.2:5353 -m
		-A -u 10.96.0.1:55 -s rr
		-a -u 10.96.0.1:55 -r 10.0.3.2 -g
	EOF
	sees "pod/eth0 to-far" udp pod 10.96.0.1 dport=53
	ask_once -n pod path --to 10.96.0.1 --dport 53
	expect verdict=whole hops=seen "notes~^nat: IPVS.* 10.0.2.2, port 5353"
	sees "to-far" udp . 10.96.0.1 dport=53
	ask_once path --to 10.96.0.1 --dport 53
	expect verdict=whole hops=seen
	sees "pod/eth0 to-other:split" udp pod 10.96.0.1 dport=54
	ipvsadm -a -u 10.96.0.1:54 -r 10.0.2.2:5353 -m
	follow pod 10.96.0.1 --dport 54
	expect verdict=mixed "hops=pod/eth0 to-far to-other:split" \
		"notes~server 10.0.2.2" "notes~server 10.0.3.2"
	ask_once -n pod path --to 10.96.0.1 --dport 55
	expect verdict=unknown reason~IPVS
	follow pod 10.96.0.1
	expect verdict=unknown reason~IPVS
	ask_once -n pod path --to 10.96.0.1 --dport 56
	expect verdict=whole hops=pod/eth0
}

@test "follow: SQM's ifb is followed, and a filter's mark counts only if a rule reads it" {
	routed pod 1
	nic nic0 2
	nic nic1 3
	ip link add shaper up type ifb
	tc -batch - <<-EOF
		qdisc add dev shaper root cake interplanetary
		qdisc add dev to-pod clsact
		filter add dev to-pod ingress matchall action skbedit mark 7 action mirred egress redirect dev shaper
		qdisc add dev nic0 clsact
		filter add dev nic0 egress matchall action police rate 1gbit burst 1m drop
	EOF
	sees "pod/eth0 shaper:split nic0:split" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect verdict=split split_at=shaper cause=qdisc hops=seen "notes!~^tc:"

	ip route add default dev nic1 table 7
	ip rule add priority 100 fwmark 7 table 7
	has_rule=yes
	tc qdisc delete dev shaper root
	sees "pod/eth0 shaper nic1"
	ask_once -n pod path --to 10.0.2.2
	expect verdict=unknown "reason~to-pod: a tc filter may set a mark"
}
