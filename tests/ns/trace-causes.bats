#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr, and common_causes the rest
# shellcheck disable=SC2016  # jq and inner shells expand their own variables
load ../lib/common
load ../lib/limits
load ../lib/trace

setup() {
	need_trace
	sysctl -qw net.ipv6.conf.default.disable_ipv6=1
}

# Not every machine allows fexit, so vm/trace-causes.bats tests that.
@test "tracepoints count each cause exactly, and the fixes end the splits" {
	need_tap
	need_qdisc tbf
	need_kind macvtap
	with_hooks tracepoints
	common_causes
	traced -- "${senders[@]}"
	assert_json '[.hooks, .missed]' '["tracepoints",0]'
	assert_causes <<<"$mendable"$'\n'"$lasting"
	assert_json '[.devices[] | select(.name == ("checked", "narrow", "reader")).counts[] |
		select(.gso_type != []) | [.packets, .segments, .bytes, .split]]' \
		'[[5,20,20330,5],[5,20,20330,0],[5,20,20210,5]]'
	run_fixes
	traced -- "${senders[@]}"
	assert_causes <<<"$lasting"
	assert_json '[.devices[].counts[].causes[].fix[]]' '[]'
}

@test "IPv6 has the same causes, and each family's fix is for its own size limit" {
	need_limit gso_ipv4_max_size
	sysctl -qw net.ipv6.conf.default.disable_ipv6=0
	local name number=0
	for name in off size6 size4; do
		way_out $name $((++number))
		echo "address add fd0$number::1/64 dev $name nodad"
		echo "neighbour replace fd0$number::2 lladdr 02:00:00:00:00:02 dev $name"
	done | ip -batch -
	ethtool -K off tx-udp-segmentation off
	gsoctl -q set size6 gso_max_size 4000
	gsoctl -q set size6 gso_ipv4_max_size 65536
	gsoctl -q set size4 gso_ipv4_max_size 4000
	senders=(listen ::1 plain + udp "::1,fd01::2,fd02::2,fd03::2" 5 4 + udp "10.2.0.2,10.3.0.2" 3 4)
	traced -- "${senders[@]}"
	assert_causes <<-END
		lo rx socket 5
		off tx feature-off 5 tx-udp-segmentation
		size6 tx size-limit 5
		size4 tx size-limit 3
	END
	assert_json '[.devices[].counts[].causes[] | select(.cause == "size-limit").detail]' \
		'["up to 4062 bytes reach gso_max_size 4000","up to 4042 bytes reach gso_ipv4_max_size 4000"]'
	run_fixes
	traced -- "${senders[@]}"
	assert_causes <<<"lo rx socket 5"
}

@test "tracepoints say what they cannot show" {
	with_hooks tracepoints
	run -0 gsoctl -j trace lo -- true
	assert_json '[(.sees | index("driver")), .notes[].code]' '[null,"tracepoints"]'
	run -0 --separate-stderr gsoctl trace lo --splits -- true
	assert_regex "$stderr" '^gsoctl: without fexit, trace cannot see splits by drivers'
	GSOCTL_TRACE_HOOKS=kprobes run -2 gsoctl trace -- echo ran
	assert_output "gsoctl: GSOCTL_TRACE_HOOKS takes 'tracepoints', not 'kprobes'"
}

@test "tracepoints count a fraglist's split, and not a drop or GSO partial" {
	with_hooks tracepoints
	counts_fraglist
	way_out b0 4 | ip -batch -
	need_qdisc pfifo
	tc qdisc add dev b0 root pfifo limit 0
	ip link add vx0 up type vxlan id 1 remote 10.1.0.2 dstport 4789 udpcsum
	leads_to vx0 10.5.0
	ip link add vx1 up type vxlan id 2 remote 10.5.0.2 dstport 4790 udpcsum
	leads_to vx1 10.6.0
	need_changeable vx0 tx-gso-partial
	ethtool -K vx0 tx-gso-partial on tx-udp_tnl-csum-segmentation on
	traced b0,vx0 -- udp 10.4.0.2,10.6.0.2 5 4
	assert_counts <<-END
		b0 tx UDP_L4 5 20 20210 0
		vx0 tx UDP_L4|UDP_TUNNEL_CSUM 5 20 20460 0
	END
	ethtool -K vx0 tx-gso-partial off
	traced vx0 -- udp 10.6.0.2 5 4
	assert_causes <<<"vx0 tx feature-off 5 tx-udp_tnl-csum-segmentation tx-gso-partial"
}

@test "the cause is that of the moment, and the fix is for the device as it is now" {
	one_that_splits
	local send="$TESTS/harness/packets.py udp 10.1.0.2"
	run -0 --separate-stderr gsoctl -j trace a0 -- sh -ec "$send 2 4
		ethtool -K a0 tx-udp-segmentation on
		ip link set a0 gso_max_segs 3
		$send 3 4; $send 7 3"
	assert_causes <<-END
		a0 tx feature-off 2 tx-udp-segmentation
		a0 tx segs-limit 3
	END
	assert_json '.devices[0].counts[0] | [.packets, (.causes[].fix[] | test("tx-udp"))]' \
		'[12,false,false]'
}

@test "a fix removes every obstacle at its device" {
	one_that_splits
	need_qdisc tbf
	ip link set a0 gso_max_segs 3
	tc qdisc add dev a0 root handle 1: tbf rate 1gbit burst 3000 limit 1000000
	traced a0 -- udp 10.1.0.2 5 4
	assert_causes <<<"a0 tx qdisc 5"
	run_fixes
	traced a0 -- udp 10.1.0.2 5 4
	assert_counts <<<"a0 tx UDP_L4 5 20 20210 0"
}

@test "each socket splits its own copy of a packet that arrived once" {
	veth a0 a1
	ip address add 10.1.0.1/24 dev a0
	sysctl -qw net.ipv4.conf.a1.accept_local=1 net.ipv4.conf.{all,a1}.rp_filter=0
	ip address add 10.2.0.1/24 dev a1
	ip route add 224.0.0.1 dev a0
	traced a1 -- listen 224.0.0.1 plain + listen 224.0.0.1 plain + udp 224.0.0.1 5 4
	assert_counts <<<"a1 rx UDP_L4 5 20 20210 10"
}

@test "CAP_BPF and CAP_PERFMON are enough for the causes" {
	one_that_splits
	kernel_is_before 5.13 && skip "this kernel names functions only in kallsyms"
	run -0 --separate-stderr setpriv --bounding-set -all,+bpf,+perfmon,+net_bind_service \
		gsoctl -j trace -- "$TESTS/harness/packets.py" listen 127.0.0.1 plain + udp 10.1.0.2,127.0.0.1 5 4
	assert_causes <<-END
		a0 tx feature-off 5 tx-udp-segmentation
		lo rx socket 5
	END
}

@test "a pipe gets the causes and the fix after the table, as a terminal does" {
	one_that_splits
	run -0 --separate-stderr gsoctl trace a0 -- "$TESTS/harness/packets.py" udp 10.1.0.2 5 4
	assert_output - <<-END
		DEVICE  DIR  GSO_TYPE  PACKETS  SEGMENTS  BYTES  SPLIT
		a0      tx   UDP_L4          5        20  20210      5
		a0 tx UDP_L4: 5 split (feature-off): tx-udp-segmentation is off
		fix: gsoctl set a0 tx-udp-segmentation on
		note: tx-udp-segmentation may be off as a workaround; if so, leave it off, and put 'tx-udp-segmentation = off' under [a0] in a policy
	END
}

@test "a fix that serves several rows is printed once, and no terminal breaks it" {
	one_that_splits
	ip link set a0 gso_max_segs 3
	local send="$TESTS/harness/packets.py udp 10.1.0.2 5"
	run -0 python3 "$TESTS/harness/on_screen.py" 40 gsoctl trace a0 -- sh -ec "$send 4
		ethtool -K a0 tx-udp-segmentation on; $send 4; ethtool -K a0 tx-udp-segmentation off"
	assert_equal "$(grep -c ' 5 split' <<<"$output")" 2
	assert_equal "$(grep fix: <<<"$output")" "fix: gsoctl set a0 tx-udp-segmentation on gso_max_segs 65535"
}

@test "--splits lists only splits, and exits 1 for them unless the command failed" {
	one_that_splits
	local send="$TESTS/harness/packets.py listen 127.0.0.1 gro + udp"
	run -1 --separate-stderr gsoctl trace --splits -- sh -c "$send 10.1.0.2,127.0.0.1 5 4"
	assert_output - <<-END
		DEVICE  DIR  GSO_TYPE  PACKETS  SEGMENTS  BYTES  SPLIT
		a0      tx   UDP_L4          5        20  20210      5
		a0 tx UDP_L4: 5 split (feature-off): tx-udp-segmentation is off
		fix: gsoctl set a0 tx-udp-segmentation on
		note: tx-udp-segmentation may be off as a workaround; if so, leave it off, and put 'tx-udp-segmentation = off' under [a0] in a policy
	END
	run -9 gsoctl -j trace --splits -- sh -c "$send 10.1.0.2,127.0.0.1 5 4; exit 9"
	assert_json '[.devices[].name]' '["a0"]'
	run -1 gsoctl -q trace --splits -- sh -c "$send 10.1.0.2 5 4"
	assert_output ""
	run -0 --separate-stderr gsoctl trace --splits -- sh -c "$send 127.0.0.1 5 4"
	assert_output --regexp '^no splits or drops in [0-9.]+ s$'
}
