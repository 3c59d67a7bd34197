#!/usr/bin/env bats
# get and set on the device classes that need a guest. Nothing here may skip.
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
	if [ "$(flag eth2 $USO)" = "off [fixed]" ]; then is_refused eth2 $USO on fixed; else toggles eth2 $USO; fi
	for nic in eth1 eth2; do
		toggles $nic rx-gro-list
		is_refused $nic tx-gso-partial on fixed
	done
}

@test "bond and team move USO and list GRO, and follow their ports" {
	basic_devices
	guest_devices
	for master in bond0 team0; do
		toggles $master $USO
		toggles $master rx-gro-list
		case $(flag $master tx-gso-partial) in
		"on [fixed]") is_refused $master tx-gso-partial off fixed ;;
		"off [fixed]") is_refused $master tx-gso-partial on fixed ;;
		*) toggles $master tx-gso-partial ;;
		esac
		gsoctl -q set $master $USO off --stack
		is_refused $master $USO on ports
		assert_said "Try: gsoctl set $master $USO on --stack"
	done
	assert_flag p0 $USO off
	assert_flag p1 $USO off
	assert_flag p2 $USO off
	run -0 gsoctl set bond0 rx-gro-list on
	assert_output --partial "a bond does no GRO itself; p0, p2 do"
}

@test "vlan, ipvlan and the tunnels move each headline feature, or say why not" {
	basic_devices
	guest_devices
	for dev in gnv0 gre1 ipip1 sit1 fou1; do
		toggles $dev $USO
		toggles $dev rx-gro-list
		is_refused $dev tx-gso-partial on fixed
	done
	toggles vlan0 $USO
	is_refused vlan0 rx-gro-list on lower
	is_refused vlan0 tx-gso-partial on fixed
	is_refused ipvl0 $USO off fixed
	is_refused ipvl0 rx-gro-list on lower
	is_refused ipvl0 tx-gso-partial on fixed
	gsoctl -q set kind:tunnel,\!kind:vxlan $USO off --stack
	assert_flag a0 $USO off
	assert_flag fou1 $USO off
}

@test "a dry run predicts what set does, on every virtual kind" {
	basic_devices
	guest_devices
	python3 "$TESTS/lib/toggles.py" predict "${SEED:-1}" "${ROUNDS:-40}"
}

@test "save and apply restore every kind, the NICs too" {
	basic_devices
	guest_devices
	python3 "$TESTS/lib/toggles.py" restore "${SEED:-1}" 2
}
