#!/usr/bin/env bats
load ../lib/common
load ../lib/stacks

@test "path agrees with the kernel and with a snapshot on 300 random stacks, and its fixes work" {
	run_trials stacks 300
	assert_covered veth macvlan bridge vxlan udp tcp ipv4 ipv6 apart forwarded \
		whole split mixed fails unmerged fixed unfixable snapshots
}

@test "around 64 KiB, path says what the far end of a vxlan receives, and its fixes lose nothing" {
	need_kind vxlan
	compare_oversize 5
}
