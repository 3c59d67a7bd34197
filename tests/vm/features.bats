#!/usr/bin/env bats
# get and set on the device classes that need a guest. Nothing here may skip.
# guests: 5.10 7.3
load ../lib/common
load ../lib/devices

setup_file() {
	gsoctl save >"$BATS_FILE_TMPDIR/before.conf"
}

teardown() {
	clean_up
	gsoctl -q apply "$BATS_FILE_TMPDIR/before.conf"
}

USO=tx-udp-segmentation

# Loopback has every software type. Where USO is not among them, no veth, vlan or tunnel has it.
uso_is_software() {
	[ "$(flag lo $USO)" != "off [fixed]" ]
}

# toggles_if_offered DEV FEATURE: ethtool tells which of the two to expect.
toggles_if_offered() {
	case $(flag "$1" "$2") in
	"on [fixed]") is_refused "$1" "$2" off fixed ;;
	"off [fixed]") is_refused "$1" "$2" on fixed ;;
	*) toggles "$1" "$2" ;;
	esac
}

@test "igb moves all three headline features" {
	assert_equal "$(gsoctl -j show driver:igb uso | grep -o '"name":"[^"]*"')" '"name":"eth0"'
	toggles eth0 $USO
	toggles eth0 rx-gro-list
	toggles eth0 tx-gso-partial
}

@test "igb: tx-gso-partial off reports the tunnel features that go with it" {
	run -0 gsoctl -j set eth0 tx-gso-partial off
	assert_json '[.devices[0].changes[] | select(.side_effect and (.to | not)).feature] | sort | join(" ")' \
		"$(printf 'tx-%s-segmentation\n' gre-csum gre ipxip4 ipxip6 udp_tnl-csum udp_tnl | paste -sd' ')"
	assert_flag eth0 tx-gre-segmentation "off [requested on]"
	ethtool -K eth0 tx-gre-segmentation off
	is_refused eth0 tx-gre-segmentation on needs-feature
	assert_said "Try: gsoctl set eth0 tx-gre-segmentation on tx-gso-partial on"
	run -0 gsoctl set eth0 tx-gso-partial on --dry-run
	assert_output --partial "its driver has rules of its own, and may differ"
}

@test "e1000e and virtio-net move what they have, and refuse the rest as fixed" {
	is_refused eth1 $USO on fixed
	toggles_if_offered eth2 $USO
	for nic in eth1 eth2; do
		toggles $nic rx-gro-list
		is_refused $nic tx-gso-partial on fixed
	done
}

@test "bond and team move USO and list GRO, and follow their ports" {
	basic_devices
	guest_devices
	local follows=$USO
	uso_is_software || follows=tx-scatter-gather-fraglist
	for master in bond0 team0; do
		toggles $master $USO
		toggles $master rx-gro-list
		toggles_if_offered $master tx-gso-partial
		gsoctl -q set $master $follows off --stack
		is_refused $master $follows on ports
		assert_said "Try: gsoctl set $master $follows on --stack"
	done
	assert_flag p0 $follows off
	assert_flag p1 $follows off
	assert_flag p2 $follows off
	run -0 gsoctl set bond0 rx-gro-list on
	assert_output --partial "a bond does no GRO itself; p0, p2 do"
}

@test "get --stack and explain go to the ports of a bond and a team" {
	ip -batch - <<-EOF
		link add bond0 type bond
		link add team0 type team
		link add p0 master bond0 type veth peer name p1
		link add p2 master bond0 type veth peer name p3
		link set p1 master team0
	EOF
	gsoctl -q set bond0,team0 gro on gro-list on --stack
	assert_flag bond0 rx-gro-list off
	gsoctl get bond0,team0 gro-list on --stack
	run -0 gsoctl get team0 gro-list
	assert_output --partial "a team does no GRO itself; p1 does, and it is on there; --stack"
	ethtool -K p2 rx-gro-list off
	run -1 gsoctl get bond0,team0 gro-list on --stack
	assert_output "p2: rx-gro-list is off, not on"
	run -0 gsoctl explain bond0,team0 gro-list
	assert_line '  to change it: gsoctl set p2 rx-gro-list on'
	assert_line '  to change it: gsoctl set p1 rx-gro-list off'
	refute_output --regexp 'set (bond|team)0'
}

@test "vlan, ipvlan and the tunnels move each headline feature, or say why not" {
	basic_devices
	guest_devices
	local software=$USO
	uso_is_software || software=tx-tcp6-segmentation
	for dev in gnv0 gre1 ipip1 sit1 fou1; do
		uso_is_software || is_refused $dev $USO on fixed
		toggles $dev $software
		toggles $dev rx-gro-list
		[ $dev = gnv0 ] || is_refused $dev tx-gso-partial on fixed
	done
	toggles_if_offered gnv0 tx-gso-partial
	toggles vlan0 $software
	is_refused vlan0 rx-gro-list on lower
	is_refused vlan0 tx-gso-partial on fixed
	is_refused ipvl0 $software off fixed
	is_refused ipvl0 rx-gro-list on lower
	is_refused ipvl0 tx-gso-partial on fixed
	gsoctl -q set kind:tunnel,\!kind:vxlan $software off --stack
	assert_flag a0 $software off
	assert_flag fou1 $software off
}

@test "a dry run predicts what set does, on every virtual kind" {
	basic_devices
	guest_devices
	python3 "$TESTS/harness/toggles.py" predict "${SEED:-1}" "${ROUNDS:-40}"
}

@test "save and apply restore every kind, the NICs too" {
	basic_devices
	guest_devices
	python3 "$TESTS/harness/toggles.py" restore "${SEED:-1}" 2
}
