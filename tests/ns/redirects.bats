#!/usr/bin/env bats
# "path" behind tc filters, BPF programs and conntrack. Captures on every device are the judge.
load ../lib/common
load ../lib/follow

teardown() {
	request forget
	nft flush ruleset 2>/dev/null || :
	clean_up
}

# This namespace routes between pod, far and other. Only the way to other splits.
router() {
	routed pod 1
	routed far 2
	routed other 3
	turn off to-other tx-udp-segmentation
	sees "pod/eth0 to-far => far" udp pod 10.0.2.2
}

# redirect DEV ingress|egress TARGET [MATCH]
redirect() {
	# shellcheck disable=SC2086  # the words of a match
	tc filter add dev "$1" "$2" protocol ip u32 match ${4:-u32 0 0} \
		action mirred egress redirect dev "$3"
}

# shaper BURST: an ifb with a tbf, as the CNI bandwidth plugin makes it.
shaper() {
	need_kind ifb
	need_qdisc clsact
	ip link add shaper up type ifb
	tc qdisc add dev shaper root tbf rate 1gbit burst "$1" limit 1000000
}

@test "what comes in is shaped on an ifb, and goes on where it was taken" {
	router
	shaper 100000
	tc qdisc add dev to-pod ingress
	redirect to-pod ingress shaper
	sees "pod/eth0 shaper to-far => far"
	follow pod 10.0.2.2
	expect verdict=whole hops=seen "notes!~^tc:"

	tc qdisc change dev shaper root tbf rate 1gbit burst 2000 limit 1000000
	sees "pod/eth0 shaper:split to-far:split => far"
	follow pod 10.0.2.2
	expect verdict=split split_at=shaper cause=qdisc hops=seen
	ask path --ingress to-pod to-far --type tcpv4
	expect verdict=split split_at=shaper cause=qdisc
	run -1 gsoctl -A doctor
	assert_output --regexp 'shaper.*tbf'
	follow pod 10.0.2.2
	fix_gives "pod/eth0 shaper to-far => far"

	turn off shaper tx-udp-segmentation
	sees "pod/eth0 shaper:split to-far:split => far"
	follow pod 10.0.2.2
	expect verdict=split split_at=shaper cause=feature-off hops=seen
}

@test "what goes out is shaped on an ifb, which may serve two devices" {
	router
	shaper 2000
	tc qdisc add dev to-far clsact
	redirect to-far egress shaper
	sees "pod/eth0 shaper:split to-far:split => far"
	follow pod 10.0.2.2
	expect verdict=split split_at=shaper cause=qdisc hops=seen
	fix_gives "pod/eth0 shaper to-far => far"

	tc qdisc add dev to-pod ingress
	redirect to-pod ingress shaper
	follow pod 10.0.2.2
	expect verdict=whole "hops=pod/eth0 shaper shaper to-far"
}

@test "a redirect leads from a veth to a tap, and past a device that would split" {
	need_qdisc clsact
	router
	own guest
	ip link set guest up
	tc qdisc add dev to-pod clsact
	redirect to-pod ingress guest
	sees "pod/eth0 guest:split"
	follow pod 10.0.2.2
	expect verdict=split split_at=guest hops=seen

	tc qdisc delete dev to-pod clsact
	sees "pod/eth0 to-other:split => other" udp pod 10.0.3.2
	tc qdisc add dev to-other clsact
	redirect to-other egress to-far
	ip -n far link set eth0 address 02:00:00:00:03:02
	ip -n far address add 10.0.3.2/32 dev eth0
	sees "pod/eth0 to-far => far"
	follow pod 10.0.3.2
	expect verdict=whole hops=seen
}

@test "only a filter that may redirect this packet makes the verdict unknown" {
	need_qdisc clsact
	router
	tc qdisc add dev to-pod clsact
	follow pod 10.0.2.2
	expect verdict=whole "notes!~^tc:"
	tc filter add dev to-pod ingress protocol ip priority 1 u32 match ip dst 10.7.0.1 classid 1:1
	tc filter add dev to-pod ingress protocol ip priority 2 u32 match ip dst 10.7.0.2 \
		action mirred egress mirror dev to-other
	tc filter add dev to-pod ingress protocol ipv6 priority 3 u32 match u32 0 0 \
		action mirred egress redirect dev to-other
	redirect to-pod egress to-other "ip dst 10.7.0.3"
	sees "pod/eth0 to-far => far"
	follow pod 10.0.2.2
	expect verdict=whole hops=seen "notes!~^tc:"

	tc filter add dev to-pod ingress protocol ip priority 4 u32 match ip dst 10.0.2.2 \
		action mirred egress redirect dev to-other
	sees "pod/eth0 to-other:split"
	follow pod 10.0.2.2
	expect verdict=unknown "reason~to-pod.*tc filter" "hops=pod/eth0 to-far"

	# A split before the filter stands.
	turn off pod/eth0 tx-udp-segmentation
	sees "pod/eth0:split to-other:split"
	follow pod 10.0.2.2
	expect verdict=split split_at=eth0
}

@test "a BPF program makes the verdict unknown in its own direction, and doctor judges past it" {
	need_real_root
	! kernel_is_before 6.6 || skip "this kernel has no tcx"
	router
	sees "far/eth0 to-pod => pod" udp far 10.0.1.2
	python3 "$TESTS/harness/bpf_redirect.py" to-pod to-other
	sees "pod/eth0 to-other:split" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect verdict=unknown "reason~to-pod.*BPF program" "hops=pod/eth0 to-far"
	sees "far/eth0 to-pod => pod" udp far 10.0.1.2
	follow far 10.0.1.2
	expect verdict=whole hops=seen

	shaper 2000
	tc qdisc add dev to-pod ingress
	redirect to-pod ingress shaper
	run -1 gsoctl -A doctor
	assert_output --regexp 'shaper.*tbf'
}

# live NETNS SOURCE SPORT ADDRESS DPORT: asks about that whole flow, which no snapshot holds.
live() {
	ask_once -n "$1" path --source "$2" --sport "$3" --to "$4" --dport "$5" --size 1000 --segs 4
}

@test "conntrack's translation of a live flow is followed, in either direction" {
	router
	nft 'add table ip nat; add chain ip nat in { type nat hook prerouting priority dstnat; }
		add rule ip nat in ip daddr 10.0.2.2 dnat to 10.0.3.2
		add chain ip nat out { type nat hook postrouting priority srcnat; }
		add rule ip nat out oif to-other masquerade'
	live pod 10.0.1.2 4000 10.0.2.2 5000
	expect verdict=unknown "notes!~^nat:"
	sees "pod/eth0 to-other:split" udp pod 10.0.2.2 sport=4000 dport=5000
	live pod 10.0.1.2 4000 10.0.2.2 5000
	expect verdict=split split_at=to-other hops=seen \
		"notes~destination to 10.0.3.2, port 5000" "notes~source to 10.0.3.1, port 4000"

	sees "other/eth0 to-pod" udp other 10.0.3.1 sport=5000 dport=4000
	live other 10.0.3.2 5000 10.0.3.1 4000
	expect verdict=whole hops=seen "notes~destination to 10.0.1.2, port 4000"

	# GRO comes before the translation, and so the address is not known to be a socket's.
	turn on to-other gro rx-udp-gro-forwarding
	ask_once path --ingress to-other --source 10.0.3.2 --sport 5000 --to 10.0.3.1 --dport 4000
	expect verdict=unknown "reason~conntrack may translate"
}

@test "br_netfilter keeps a translated flow inside its bridge" {
	local hook=/proc/sys/net/bridge/bridge-nf-call-iptables
	[ -e $hook ] || skip "this kernel has no br_netfilter"
	ip link add br0 up type bridge nf_call_iptables 1
	ip address add 10.0.1.1/24 dev br0
	bridged pod br0 2
	bridged far br0 3
	turn off br0 tx-udp-segmentation
	nft 'add table ip nat; add chain ip nat in { type nat hook prerouting priority dstnat; }
		add rule ip nat in ip daddr 10.96.0.1 dnat to 10.0.1.3'
	ip neighbour add 10.0.1.3 lladdr 02:00:00:00:01:03 dev br0
	sees "br0:split to-far:split => far" udp . 10.0.1.3
	sees "pod/eth0 to-far" udp pod 10.96.0.1 sport=4000 dport=5000
	live pod 10.0.1.2 4000 10.96.0.1 5000
	expect verdict=whole hops=seen
}
