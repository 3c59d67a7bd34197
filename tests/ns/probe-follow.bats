#!/usr/bin/env bats
# probe across namespaces, and where no table predicts the way, against a capture of the very
# packet that it sends.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/follow
load ../lib/stacks
load ../lib/probe

@test "probe agrees with a capture on 40 random hosts, and its fixes work" {
	need_tap
	need_kind macvlan
	need_kind bridge
	need_kind vxlan
	need_qdisc tbf
	need_qdisc htb
	need_policy_rules
	need_multipath
	compare_probes 40
	assert_covered veth macvlan routed switched flooded tunnel ipv4 ipv6 owner local dropped whole \
		split fails fixed
}

@test "nftables marks the packet onto another way, where it is split and can be fixed" {
	need_program nft
	need_policy_rules
	two_ways
	trails pod 10.0.2.2 "pod/eth0=1 to-far=1" "whole null null true local"
	assert_json '[.departure, .fix, .end.netns]' '[null,[],"far"]'
	ip route add default via 10.0.3.2 table 7
	ip rule add priority 5 fwmark 7 table 7
	nft 'add table ip t; add chain ip t c { type filter hook prerouting priority 0; }; add rule ip t c udp dport 9 meta mark set 7'
	trails pod 10.0.2.2 "pod/eth0=1 to-other=4" "split to-other feature-off false local" --mark 1
	departs eth0 to-far to-other
	apply_fix
	run -0 gsoctl -n pod probe --to 10.0.2.2 --mark 1
	nft delete table ip t
	ip rule delete priority 5
	assert_line --regexp '^\. +to-other +veth +- +1  whole$'
	assert_line "note: the packet left the predicted way after eth0 (netns pod): it went to to-other, where to-far was expected"
	assert_line "end: it is delivered locally, having come in by eth0 (netns other)"
}

@test "nftables translates the destination, or drops: a split that was not seen gets no fix" {
	need_program nft
	two_ways
	nft 'add table ip t; add chain ip t c { type nat hook prerouting priority 0; }'
	nft 'add rule ip t c udp dport 9 dnat to 10.0.2.2; add rule ip t c udp dport 10 dnat to 10.0.1.1'
	nft 'add chain ip t f { type filter hook forward priority 0; }; add rule ip t f udp dport 11 drop'
	trails pod 10.0.3.2 "pod/eth0=1 to-far=1" "whole null null false local"
	departs eth0 to-other to-far
	assert_json '[.fix, (.prediction.fix | length)]' '[[],1]'
	trails pod 10.0.3.2 "pod/eth0=1" "whole null null false local" --dport 10
	departs eth0 to-other to-pod
	trails pod 10.0.3.2 "pod/eth0=1" "unknown null null null unknown" --dport 11 --seconds 0.1
	nft delete table ip t
	assert_json '[.fix, (.reason | test("not seen again"))]' '[[],true]'
}

@test "under DNAT, no option is needed for the real way, or for its end at a bare veth" {
	need_program nft
	two_ways
	nft 'add table ip t; add chain ip t c { type nat hook prerouting priority 0; }'
	nft 'add rule ip t c ip daddr 10.0.2.2 dnat to 10.0.3.2; add rule ip t c ip daddr 10.0.2.3 dnat to 10.0.4.2'
	run -1 gsoctl -j -n pod probe --to 10.0.2.2
	assert_json "[($COUNTS), .verdict, .split_at, .predicted, .end.netns]" \
		'["pod/eth0=1 to-other=44","split","to-other","unknown","other"]'
	apply_fix
	assert_whole -n pod --to 10.0.2.2

	ip -batch - <<-EOF
		link add a0 up type veth peer name a1
		link set a1 up
		address add 10.0.4.1/24 dev a0
		neighbour replace 10.0.4.2 lladdr 02:00:00:00:04:02 dev a0
	EOF
	run -0 at_once gsoctl -n pod probe --to 10.0.2.3
	nft delete table ip t
	assert_line --regexp '^verdict: whole .*, as far as a0, against the prediction$'
}

@test "the packet is followed to its end, and is the largest, unless --no-follow stops it" {
	routed pod 1
	routed far 2
	run -0 gsoctl -n pod probe --to 10.0.2.2
	assert_line "verdict: whole (UDP, 44 segments of 1472 bytes), as predicted"
	ip link set to-far gso_max_segs 43
	run -1 gsoctl -j -n pod probe --to 10.0.2.2
	assert_json "[($COUNTS), .cause, .agrees, .end.netns]" '["pod/eth0=1 to-far=44","segs-limit",true,"far"]'
	run -0 at_once gsoctl -n pod probe --no-follow --to 10.0.2.2
	assert_line "verdict: whole (UDP, 44 segments of 1472 bytes), as far as eth0 (netns pod), as predicted"
	refute_output --partial to-far
}

@test "--no-follow leaves out what another namespace sends back" {
	routed far 2
	ip netns exec far sh -c "echo 1 >$FORWARDING"
	ip route add 10.0.7.7 via 10.0.2.2
	ip -n far route add 10.0.7.7 via 10.0.2.1
	sysctl -qw net.ipv4.conf.to-far.accept_local=1
	run -0 gsoctl -j probe --no-follow --to 10.0.7.7 --segs 2
	assert_json '[.hops[].name, .verdict]' '["to-far","whole"]'
}

@test "a shaper that has no room for all the segments fails the packet" {
	need_qdisc tbf
	routed far 2
	tc qdisc add dev to-far root tbf rate 100mbit burst 10k limit 20k
	run -1 gsoctl -j probe --to 10.0.2.2 --seconds 0.2
	assert_json '[.verdict, .cause, .agrees, .hops[0].segments, .end.kind, .notes[-1].code]' \
		'["fails","qdisc",true,13,"dropped","segments-missing"]'
	apply_fix
	assert_whole --to 10.0.2.2
}

@test "nftables sends a tunnel's packet another way, where it is split and can be fixed" {
	need_program nft
	two_ways
	turn on to-other tx-udp-segmentation
	turn off to-other tx-udp_tnl-csum-segmentation
	ip -n pod -batch - <<-EOF
		link add vx0 up type vxlan id 1 remote 10.0.2.2 dstport 4789 udpcsum
		address add 10.0.5.1/24 dev vx0
		neighbour replace 10.0.5.2 lladdr 02:00:00:00:05:02 dev vx0
	EOF
	nft 'add table ip t; add chain ip t c { type nat hook prerouting priority 0; }'
	nft 'add rule ip t c udp dport 4789 dnat to 10.0.3.2'
	ip -n other -batch - <<-EOF
		link add vx0 up address 02:00:00:00:05:02 type vxlan id 1 dstport 4789
		address add 10.0.5.2/24 dev vx0
	EOF
	trails pod 10.0.5.2 "pod/vx0=1 pod/eth0=1 to-other=4" "split to-other feature-off false local"
	apply_fix
	trails pod 10.0.5.2 "pod/vx0=1 pod/eth0=1 to-other=1" "whole null null false local"

	# Where nothing unwraps it, the tunnel's packet has not arrived.
	ip -n other link set vx0 down
	trails pod 10.0.5.2 "pod/vx0=1 pod/eth0=1 to-other=1" "unknown null null false unknown" --seconds 0.1
	assert_json '.reason | test("what it holds was not seen")' true
	ip -n other link set vx0 up

	# The walk resumes at the top of the stack in which the packet was seen.
	turn off to-other tx-udp_tnl-csum-segmentation
	ip link add mv0 up link to-other type macvlan
	ip route add 10.0.3.2 dev mv0
	ip neighbour replace 10.0.3.2 lladdr "$(ip -n other -j link show eth0 | jq -r '.[0].address')" dev mv0
	run -1 gsoctl -j -n pod probe --to 10.0.5.2
	assert_json '[.split_at, .cause, .fix, .notes[].code]' \
		'["to-other","feature-off",["gsoctl set to-other tx-udp_tnl-csum-segmentation on"],"departure"]'

	# A tunnel's packet that was never predicted gets no cause.
	ip netns exec pod nft 'add table ip t; add chain ip t c { type nat hook output priority 0; }
		add rule ip t c udp dport 9 dnat to 10.0.5.2'
	run -1 gsoctl -j -n pod probe --to 10.0.2.2 --size 1000 --segs 4
	nft delete table ip t
	assert_json '[.split_at, .cause, .fix, .notes[].code]' '["to-other",null,[],"departure","unexplained"]'
}

@test "a BPF program redirects the packet past the routes" {
	need_real_root
	! kernel_is_before 6.6 || skip "this kernel has no tcx"
	two_ways
	ip -n other link set eth0 address "$(ip -j link show to-pod | jq -r '.[0].address')"
	python3 "$TESTS/harness/bpf_redirect.py" to-pod to-other
	trails pod 10.0.2.2 "pod/eth0=1 to-other=4" "split to-other feature-off false local"
	departs eth0 to-far to-other
}

@test "it goes on beyond a tunnel's far end, and ignores the error that comes back through it" {
	routed pod 1
	routed far 2
	ip -batch - <<-EOF
		link add vx0 up type vxlan id 1 remote 10.0.2.2 dstport 4789
		address add 10.0.5.1/24 dev vx0
		route add 10.0.6.0/24 via 10.0.5.2
		netns add end
	EOF
	ip -n far -batch - <<-EOF
		link add vx0 up type vxlan id 1 remote 10.0.2.1 dstport 4789
		address add 10.0.5.2/24 dev vx0
		route add 10.0.1.0/24 via 10.0.5.1
		link add out up type veth peer name eth0 netns end
		address add 10.0.6.1/24 dev out
	EOF
	ip -n end -batch - <<<$'link set eth0 up\naddress add 10.0.6.2/24 dev eth0\nroute add default via 10.0.6.1'
	ip netns exec far sh -c "echo 1 >$FORWARDING"
	run -0 gsoctl -j -n pod probe --to 10.0.6.2 --size 16 --segs 4
	assert_json "[($COUNTS), .departure, .notes, .agrees, .end.netns]" \
		'["pod/eth0=1 vx0=1 to-far=1 far/out=1",null,[],true,"end"]'
}

@test "it counts every segment that a slow shaper lets out" {
	need_qdisc tbf
	routed pod 1
	routed far 2
	tc qdisc add dev to-far root tbf rate 200kbit burst 1500 limit 100000
	trails pod 10.0.2.2 "pod/eth0=1 to-far=4" "split to-far qdisc true local"
}

@test "it says when segments are held back, and when a namespace cannot be watched" {
	need_qdisc tbf
	routed far 2
	run -1 setpriv --bounding-set -sys_admin --inh-caps -all --ambient-caps -all \
		gsoctl -j probe --follow --to 10.0.2.2 --seconds 0.1
	assert_json '[.verdict, .hops[].name, .notes[].code]' '["unknown","to-far","left-out"]'
	tc qdisc add dev to-far root tbf rate 80bit burst 2500 limit 100000
	run -1 gsoctl -j probe --to 10.0.2.2 --size 1000 --segs 4 --seconds 0.1
	assert_json '[.verdict, .hops[].segments, .notes[].code]' '["split",2,"segments-missing"]'
}

@test "no terminal breaks the fix" {
	routed far 2
	turn off to-far tx-udp-segmentation
	run -1 python3 "$TESTS/harness/on_screen.py" 40 gsoctl probe --to 10.0.2.2
	assert_line "fix: gsoctl set to-far tx-udp-segmentation on"
}

@test "it is right while another flow saturates the same devices" {
	routed pod 1
	routed far 2
	turn off to-far tx-udp-segmentation
	trails pod 10.0.2.2 "pod/eth0=1 to-far=4" "split to-far feature-off true local"
	# The same addresses, port and sizes, for a minute at most.
	ip netns exec pod python3 -c 'if True:
		import os, socket, time
		flow, data = socket.socket(type=socket.SOCK_DGRAM), os.urandom(4000)
		flow.setsockopt(socket.SOL_UDP, 103, 1000)
		end = time.monotonic() + 60
		while time.monotonic() < end:
			flow.sendto(data, ("10.0.2.2", 9))' 3>&- &
	sent() { ip -j -s link show to-far | jq '.[0].stats64.tx.packets'; }
	is_busy() { [ "$(sent)" -gt 20000 ]; }
	eventually is_busy
	local before
	before=$(sent)
	for _ in {1..8}; do
		run -1 gsoctl -j -n pod probe --to 10.0.2.2 --size 1000 --segs 4
		assert_json "[($COUNTS), .verdict, .agrees, .end.kind, .notes]" \
			'["pod/eth0=1 to-far=4","split",true,"local",[]]'
	done
	assert [ $(($(sent) - before)) -gt 10000 ]
}

@test "the source, the ports and the mark choose the way, and bad ones are refused" {
	need_policy_rules
	two_ways
	ip -batch - <<-EOF
		route add default via 10.0.3.2 table 7
		rule add priority 5 from 10.0.1.1 fwmark 7 sport 4000 dport 4001 table 7
	EOF
	local flow=(--source 10.0.1.1 --sport 4000 --dport 4001 --mark 7) at
	run -1 gsoctl -j probe --to 10.0.2.2 "${flow[@]}"
	assert_json "[($COUNTS), .agrees]" '["to-other=44",true]'
	for at in 0 2 4 6; do
		run -0 gsoctl -j probe --to 10.0.2.2 "${flow[@]:0:at}" "${flow[@]:at+2}"
		assert_json "[($COUNTS), .fix]" '["to-far=1",[]]'
	done
	ip rule delete priority 5
	run -3 gsoctl probe --to 10.0.2.2 --source 10.0.9.9
	run -2 gsoctl probe --to 10.0.2.2 --source ::1
	run -2 gsoctl probe --to 10.0.2.2 --dport 0
	run -6 setpriv --bounding-set -net_raw --inh-caps -all --ambient-caps -all \
		gsoctl probe --to 10.0.2.2
}

@test "SIGKILL leaves no socket, child or namespace behind" {
	routed pod 1
	watching() { [ "$(ip netns exec pod cat /proc/net/{packet,raw,raw6} | wc -l)" -ge 6 ]; }
	is_clean() { [ "$(cat /proc/net/{packet,raw,raw6} | wc -l)" = 3 ]; }
	is_gone() { ! ip link show to-pod &>/dev/null; }
	gsoctl -n pod probe --to 10.0.1.9 --seconds 60 3>&- &
	local pid=$!
	eventually watching
	refute is_clean
	run -1 pgrep -P "$pid"
	ip netns delete pod
	refute is_gone
	kill -KILL "$pid"
	eventually is_clean
	eventually is_gone
}
