#!/usr/bin/env bats
# guests: 5.10 6.12
load ../lib/common
load ../lib/trace

setup() {
	need_trace
}

@test "trace: TCP is counted exactly, whole and split" {
	counts_tcp
}

@test "trace: UDP_L4 and VXLAN are counted exactly, whole and split" {
	counts_udp_and_vxlan
}

@test "trace: fraglist packets are counted exactly, whole and split" {
	counts_fraglist
}

@test "trace: tracepoints tell a qdisc's split from IP output's, and from a check" {
	{ way_out tbf 1 && way_out narrow 2 mtu 900 && way_out checked 3 && guest_on_tap; } | ip -batch -
	tc qdisc add dev tbf root tbf rate 1gbit burst 3000 limit 1000000
	with_hooks tracepoints
	traced -- tap tap0 5 4 10.1.0.2,10.2.0.2,10.3.0.2
	assert_causes <<-END
		narrow tx mtu 5
		tbf tx qdisc 5
	END
}

@test "trace: one flow is counted exactly through NAT and VXLAN" {
	services_over_vxlan
	counts_one_flow
}

@test "trace: dropped super-packets count under their reasons" {
	counts_drops
}
