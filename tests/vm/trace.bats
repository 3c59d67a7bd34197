#!/usr/bin/env bats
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
