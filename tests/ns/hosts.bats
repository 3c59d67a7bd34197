#!/usr/bin/env bats
load ../lib/common
load ../lib/stacks

setup() {
	need_tap
	need_kind macvlan
	need_kind bridge
	need_kind vxlan
	need_qdisc tbf
	need_qdisc htb
	need_policy_rules
	need_multipath
}

@test "path with no options agrees with real senders on 300 random hosts, and its fixes work" {
	run_trials hosts 300 --snapshot-every 3
	assert_covered pod guest namespaces4 veth macvlan sibling routed switched known flooded \
		unresolved vxlan-remote vxlan-fdb tunnel-ends decoy rule-iif open-key multipath-open \
		forwarding-off no-route mtu-mismatch tbf htb mq gro udp tcp built-by-tcp ipv4 ipv6 \
		owner local dropped whole split mixed fails cause-feature-off cause-size-limit \
		cause-segs-limit cause-mtu cause-qdisc fixed unfixable snapshots
}

@test "path agrees with the kernel and a snapshot on a named packet and flow, on 150 random hosts" {
	run_trials hosts 150 --options
	assert_covered pod guest namespaces4 veth macvlan sibling routed switched known flooded \
		unresolved vxlan-remote vxlan-fdb remote-copies decoy rule-iif rule-source rule-mark \
		rule-sport rule-dport open-key multipath-open multipath-settled forwarding-off no-route \
		mtu-mismatch tbf htb mq gro udp tcp ipv4 ipv6 segs-1 segs-max owner local dropped \
		whole split mixed fails cause-feature-off cause-size-limit cause-segs-limit cause-mtu \
		cause-qdisc fixed unfixable snapshots
	! veth_merges || assert_covered merged
}

@test "path follows what comes out of a tunnel's far end, on 60 random hosts" {
	run_trials hosts 60 --options --beyond-tunnels
	assert_covered beyond-tunnel vxlan-remote vxlan-fdb whole split fixed snapshots
}
