#!/usr/bin/env bats
# What only a real bond or NIC shows: a failover, merging in hardware, and LRO.
# guests: 6.12
load ../lib/common

@test "monitor reports each failover of a bond once" {
	cd "$BATS_TEST_TMPDIR"
	ip -batch - <<-EOF
		link add bond0 up type bond mode active-backup miimon 50
		link add p0 type veth peer name q0
		link add p1 type veth peer name q1
		link set q0 up
		link set q1 up
		link set p0 master bond0
		link set p1 master bond0
	EOF
	gsoctl monitor bond0 >text 3>&- &
	gsoctl -j monitor bond0 >log 3>&- &
	eventually grep -q ready text
	eventually grep -q ready log
	ip link set bond0 type bond active_slave p1
	eventually grep -q '"to":\["p1"' log
	eventually grep -q '> p1' text
	ip link set q1 down
	eventually grep -q '"to":\["p0"' log
	eventually grep -q '> p0' text
	assert_regex "$(ip -d link show bond0)" 'active_slave p0 '
	run -0 gsoctl show bond0 -o active
	assert_line --regexp '^bond0 +p0$'
	ip link delete p0
	eventually grep -q 'no port' text
	run -0 grep failover text
	assert_output - <<-EOF
		failover bond0: p0 -> p1
		failover bond0: p1 -> p0
		failover bond0: p0 -> no port
	EOF
}

@test "monitor reports the failover of a team, which no link event tells of" {
	cd "$BATS_TEST_TMPDIR"
	ip link add team0 up type team
	teamnl team0 setoption mode activebackup
	for port in t0 t1; do
		ip link add $port type dummy
		ip link set $port master team0
	done
	teamnl team0 setoption activeport "$(</sys/class/net/t0/ifindex)"
	gsoctl monitor team0 >text 3>&- &
	eventually grep -q ready text
	teamnl team0 setoption activeport "$(</sys/class/net/t1/ifindex)"
	eventually grep -qx 'failover team0: t0 -> t1' text
}

@test "gro off says that rx-gro-hw goes on merging" {
	nic=$(gsoctl show driver:virtio_net -o kind | awk 'NR == 2 { print $1 }')
	run -0 --separate-stderr gsoctl -j set "$nic" gro off
	state=$(flag "$nic" rx-gro-hw)
	explained=$(gsoctl explain "$nic")
	ethtool -K "$nic" gro on
	assert_regex "$state" '^on'
	assert_output --partial '"warnings":[{"feature":"rx-gro","active":false,"reason":"ineffective"'
	assert_regex "$explained" 'rx-gro is off, but rx-gro-hw is on'
}

@test "explain on one named port finds the other ports" {
	nic=$(gsoctl -j show driver:e1000e | jq -er '.devices[0].name')
	ip -batch - <<-EOF
		link add bond1 type bond
		link add nic0 type dummy
		link set nic0 master bond1
		link set $nic down
		link set $nic master bond1
	EOF
	run -0 gsoctl -j explain "$nic" uso
	ip link delete bond1
	assert_output --partial '"able_port":"nic0"'
}

@test "explain on one named device finds the device above that keeps LRO off" {
	ip -batch - <<-EOF
		link add bond2 type bond
		link add mv2 link bond2 type macvlan
	EOF
	ethtool -K mv2 lro off
	ethtool -K bond2 lro off
	run -0 gsoctl explain bond2 lro
	assert_output --partial 'gsoctl set mv2 '
	run ethtool -K bond2 lro on
	assert_flag bond2 rx-lro 'off [requested on]'
	run -0 gsoctl explain bond2
	assert_line 'bond2: rx-lro is off: mv2, above it, does not request it'
}

@test "a temporary change to a bond that has just gained a tunnel is put back with status 0" {
	ip -batch - <<-EOF
		link add bond3 up type bond
		link add p3 master bond3 type veth peer name q3
		link add vx3 up type vxlan id 5 dev bond3 remote 192.0.2.2 dstport 4789
	EOF
	assert_flag bond3 rx-lro on
	run -0 gsoctl set bond3 tso off -- true
	assert_flag bond3 tx-tcp-segmentation on
	assert_flag bond3 rx-lro 'off [requested on]'
	run -0 gsoctl explain bond3
	assert_line 'bond3: rx-lro is off: vx3, above it, does not request it'
}

@test "a temporary change to a vxlan puts back the request for LRO that it takes from below" {
	ip -batch - <<-EOF
		link add bond4 up type bond
		link add vx4 up type vxlan id 6 dev bond4 remote 192.0.2.2 dstport 4789
	EOF
	run -0 gsoctl set vx4 tso off -- sh -c 'ethtool -k bond4 | grep -x "large-receive-offload: off"'
	assert_flag bond4 rx-lro 'off [requested on]'
}
