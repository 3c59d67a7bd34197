#!/usr/bin/env bats
# The way in: random nodes, and the faults that lose what GRO has built.
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/limits
load ../lib/provisioning
load ../lib/stacks
load ../lib/unsafe

setup() {
	need_kind bridge
	need_kind vxlan
	need_veth_gro
	cd "$BATS_TEST_TMPDIR" || return
}

# inbound_loss OPTION...: what path says of the way in to 10.9.0.1 in "host.json", in $output.
inbound_loss() {
	run gsoctl -j --from host.json path --inbound --source 10.9.0.2 --to 10.9.0.1 "$@"
	output=$(jq -r '[.verdict, .end.kind, .end.name, .fix[]] | join(" ")' <<<"$output")
}

# merging_card: wan0 gets single packets, as a card does.
merging_card() {
	ip netns exec far ethtool -K isp0 tso off
	ethtool -K wan0 gro on
}

@test "path on the way in agrees with ring captures on 200 random nodes, and its fixes work" {
	need_tap
	need_qdisc tbf
	run_trials inbound 200 --snapshot-every 5
	assert_covered plain vxlan routed bridged pod guest socket tcp udp ipv4 ipv6 inbound ingress \
		at-card in-cells whole split unmerged cause-feature-off cause-size-limit cause-segs-limit \
		fixed fixed-by-socket unfixable snapshots
}

@test "path knows that 6.18 loses what a card merges beyond 64 KiB for a vxlan" {
	need_limit gro_ipv4_max_size
	pod_node
	overlay
	merging_card
	gsoctl -q set --force wan0 gro_ipv4_max_size 192k
	as_kernel 6.18.15
	inbound_loss --proto tcp
	assert_output "fails dropped wan0 gsoctl set wan0 gro_ipv4_max_size 65536"
	inbound_loss --proto tcp --segs 40
	assert_output "whole local vx0"
	as_kernel 7.3.8
	inbound_loss --proto tcp
	assert_output "whole local vx0"
}

@test "path knows that 6.18 loses merged gre at a FOU socket" {
	pod_node
	overlay
	merging_card
	local release
	for release in 6.18.15 6.12.122; do
		as_kernel $release
		jq '(.. | objects | select(.name == "vx0" and .kind)) |= . + {kind: "gre", driver: "gre",
			type: 778, tunnel: (.tunnel | {remote, route, fou: true})}' host.json >gre.json
		mv gre.json host.json
		inbound_loss --proto tcp
		if [ $release = 6.12.122 ]; then
			assert_output "whole local vx0"
		else
			assert_output "fails dropped wan0 gsoctl set wan0 rx-gro off"
		fi
	done
}

@test "a tunnel with checksums builds no lists above a card without GRO" {
	pod_node
	overlay udpcsum
	# A veth's peer leaves the checksums unfinished, so nothing checks them.
	ip netns exec far ethtool -K vx0 tx-udp-segmentation off
	gsoctl -q set vx0 rx-gro-list on
	arrives far . 10.9.0.1 udp
	gsoctl -q set vx0 rx-gro-list off

	ip netns exec far ethtool -K isp0 tx off
	as_kernel 7.3.8
	is_unsafe --from host.json set vx0 rx-gro-list on --dry-run
	merging_card
	gsoctl -q set vx0 rx-gro-list on
	gsoctl -q set wan0 gro off
	as_kernel 7.3.8
	inbound_loss
	assert_output "fails dropped vx0 gsoctl set wan0 rx-gro on"
	run -1 gsoctl -j --from host.json doctor
	assert_json '[.findings[] | select(.code == "kernel-defect") | .fix[]]' \
		'["gsoctl set vx0 rx-gro-list off"]'
}
