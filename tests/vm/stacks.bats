#!/usr/bin/env bats
# guests: 5.10 6.12
load ../lib/common
load ../lib/stacks

@test "path agrees with the kernel on 60 random stacks of every kind, and its fixes work" {
	modprobe -a fou fou6
	run_trials stacks 60 --snapshot-every 3
	assert_covered veth tap macvlan macvtap ipvlan vlan bridge bond team vxlan geneve \
		gre gretap erspan ip6gre ip6gretap ip6erspan ipip sit ip6tnl fou gue \
		udp tcp ipv4 ipv6 apart forwarded whole split mixed fixed unfixable snapshots
}
