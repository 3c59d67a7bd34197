#!/usr/bin/env bats
# guests: 5.10 7.3
load ../lib/common
load ../lib/stacks

@test "path on the way in agrees with ring captures on 20 random nodes of every kind, and its fixes work" {
	run_trials inbound 20 --snapshot-every 10
	assert_covered plain vxlan geneve gre gretap ipip wireguard vlan bond routed bridged pod guest \
		socket tcp udp ipv4 ipv6 at-card in-cells whole unmerged fixed merged-twice snapshots
}
