#!/usr/bin/env bats
# guests: 6.1 7.3
load ../lib/common
load ../lib/stacks

@test "path with no options agrees with the kernel on 40 random hosts of every kind, and its fixes work" {
	run_trials hosts 40 --snapshot-every 3
	assert_covered pod guest veth macvlan routed switched vlan-filtering tagged known flooded \
		unresolved vxlan-fdb vxlan-metadata geneve-metadata tunl0 wireguard decoy multipath \
		tbf cake netem udp tcp ipv4 ipv6 owner local whole split mixed fixed snapshots
	kernel_is_before 6.12 || assert_covered netkit
}
