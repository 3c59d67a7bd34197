#!/usr/bin/env bats
# Linux 5.10 overwrites the limits of upper devices when a lower device's features change.
# guests: 5.10
load ../lib/common
load ../lib/faults

setup() {
	ip -batch - <<-EOF
		link add bond0 type bond
		link add p0 master bond0 type veth peer name p1
		link add vlan0 link bond0 type vlan id 5
		link add mv0 link p1 type macvlan
		link add q0 type veth peer name q1
	EOF
	ip -batch - <<-EOF
		link set bond0 gso_max_segs 50
		link set vlan0 gso_max_size 3000 gso_max_segs 9
		link set mv0 gso_max_size 4000
	EOF
	before=$(sizes)
}

sizes() {
	ip -d -j link show | jq -c 'map([.ifname, .gso_max_size, .gso_max_segs])'
}

@test "limits above: a rollback, a temporary change and the guardian all put them back" {
	need_fault_library
	run -4 with_faults deaf:3 gsoctl set p0,p1,q0 tso off
	assert_equal "$(sizes)" "$before"
	gsoctl -q set p0,p1 tso off -- true
	assert_equal "$(sizes)" "$before"
	# shellcheck disable=SC2016  # expanded by the inner shell
	run -137 gsoctl set p0,p1 tso off -- sh -c 'kill -KILL $PPID'
	assert_flag p0 tx-tcp-segmentation on
	assert_equal "$(sizes)" "$before"
}

@test "limits above: one that somebody sets during a temporary change is kept" {
	gsoctl -q set p1 tso off -- ip link set mv0 gso_max_size 5000
	assert_equal "$(sizes)" "${before/4000/5000}"
}

@test "limits above: those of a container's device come back too" {
	ip netns add pod
	ip link set mv0 netns pod
	gsoctl -q set p1 tso off -- true
	assert_equal "$(ip -n pod -d -j link show mv0 | jq '.[0].gso_max_size')" 4000
}

@test "limits above: a lasting change reports them, as its dry run does" {
	# shellcheck disable=SC2016  # for jq
	local filter='[.devices[] | .name as $name | .limit_changes[]? | [$name, .limit, .from, .to]]'
	local expected='[]'
	kernel_is_before 5.19 &&
		expected='[["bond0","gso_max_segs",50,65535],["vlan0","gso_max_size",3000,65536],["vlan0","gso_max_segs",9,65535]]'
	run -0 gsoctl -j set p0 tso off --dry-run
	assert_json "$filter" "$expected"
	run -0 gsoctl -j set p0 tso off
	assert_json "$filter" "$expected"
}
