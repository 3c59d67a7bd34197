#!/usr/bin/env bats
# What needs a guest: bonds, NIC drivers, and kinds that gsoctl does not know.
# guests: 5.10 6.12
load ../lib/common

teardown() {
	ethtool -K eth0 tx-gso-partial on >/dev/null
	clean_up
}

bond() {
	ip -batch - <<-EOF
		link add bond0 up type bond mode $1
		link add v0 master bond0 type veth peer name p0
		link add v1 master bond0 type veth peer name p1
		link set p0 up
		link set p1 up
	EOF
}

# TCP, because not every kernel's veth has USO.
tcp_row='.devices[0].types[] | select(.type == "TCPV6") | [.here, .verdict]'

@test "gso: a bond with one capable port out of two is mixed" {
	bond balance-xor
	ethtool -K v1 tx-tcp6-segmentation off
	run -0 gsoctl -j gso bond0
	assert_json "$tcp_row" '[true,"mixed"]'
}

@test "path: in active-backup only the active port counts" {
	bond active-backup
	ethtool -K v1 tx-tcp6-segmentation off
	run -0 gsoctl path bond0 --type TCPV6
	ip link set bond0 type bond active_slave v1
	run -1 gsoctl -j path bond0 --type TCPV6
	assert_json '[.verdict, .split_at, (.hops | length)]' '["split","v1",2]'
}

@test "path: a NIC is whole as advertised, and has no fix for a fixed feature" {
	run -0 gsoctl -j path eth0
	assert_json '.hops[0].reason' "as advertised"
	run -1 gsoctl -j path eth1
	assert_json '[.split_at, .hops[0].missing, .fix]' '["eth1",["tx-udp-segmentation"],[]]'
}

@test "path: the fix for igb's tunnel features is tx-gso-partial" {
	ip link add vx0 type vxlan id 1 dstport 4789 remote 10.0.0.2 dev eth0
	ethtool -K eth0 tx-gso-partial off
	run -1 gsoctl -j path vx0 --type TCPV4
	assert_json '[.split_at, .fix]' '["eth0",["gsoctl set eth0 tx-gso-partial on"]]'
	gsoctl set eth0 tx-gso-partial on
	run -0 gsoctl path vx0 --type TCPV4
	# As root, gsoctl reads the mask for encapsulated packets instead of trusting the flags.
	refute_line --partial "does not tell which offloads it keeps"
}

@test "path: a kind that gsoctl does not know is unknown" {
	ip link add vti1 type vti remote 10.0.0.2 key 1
	# Its own flags are known all the same, and it has no TSO.
	run -1 gsoctl -j path vti1 --type TCPV4
	assert_json '[.verdict, .split_at, .cause]' '["split","vti1","feature-off"]'
	run -1 gsoctl -j path vti1 --type TCPV4 --segs 1
	assert_json '[.verdict, (.reason | test("vti"))]' '["unknown",true]'
}
