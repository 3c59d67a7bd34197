#!/usr/bin/env bats
# Changes that real drivers refuse, or that reset their card.
# guests: 6.12
load ../lib/common

HW=rx-gro-hw
TSO=tx-tcp-segmentation

setup_file() {
	gsoctl save >"$BATS_FILE_TMPDIR/before.conf"
}

teardown() {
	ip link set eth2 xdpdrv off
	ip link set eth1 down
	gsoctl -q apply "$BATS_FILE_TMPDIR/before.conf"
}

# Under XDP, virtio-net takes no change that would move rx-gro-hw.
attach_xdp() {
	python3 -IS "$TESTS/harness/xdp_pass.py" eth2
}

has_carrier() {
	[ "$(</sys/class/net/eth1/carrier)" = 1 ]
}

@test "e1000e keeps its link through a change that the kernel's rules refuse" {
	ip link set eth1 up
	eventually has_carrier
	local changes
	changes=$(</sys/class/net/eth1/carrier_changes)
	run -4 gsoctl set eth1 rx off sg off tso on
	assert_output --partial 'nothing changed'
	assert_equal "$(</sys/class/net/eth1/carrier_changes)" "$changes"
	# This is the part that would have dropped it.
	gsoctl -q set eth1 rx off
	refute [ "$(</sys/class/net/eth1/carrier_changes)" = "$changes" ]
}

@test "virtio-net under XDP: only the feature that it refuses is skipped" {
	attach_xdp
	run -4 gsoctl set eth2 tso off $HW off
	assert_output --partial 'may object to another feature only'
	assert_flag eth2 $TSO on
	run -0 gsoctl -j set eth2 tso off $HW off --skip-unsupported
	assert_json '[.devices[0].skipped[].feature]' "[\"$HW\"]"
	assert_flag eth2 $TSO off
	assert_flag eth2 $HW on
}

@test "a request that has failed is explained, holds up no other, and is tried again" {
	attach_xdp
	ethtool -K eth2 $HW off || :
	assert_flag eth2 $HW 'on [requested off]'
	run gsoctl -j explain eth2
	assert_json "[.devices[0].findings[] | select(.feature == \"$HW\").reason]" '["driver"]'

	run -0 gsoctl -q set eth2 tso off -- ethtool -k eth2
	assert_output --partial "$TSO: off"
	assert_flag eth2 $TSO on
	run -4 gsoctl set eth2 $HW off
	assert_flag eth2 $HW 'on [requested off]'

	ip link set eth2 xdpdrv off
	gsoctl -q set eth2 $HW off
	assert_flag eth2 $HW off
}

@test "a feature that was only held up is drift, although it may be skipped" {
	local policy=$BATS_TEST_TMPDIR/policy
	printf '[eth2]\nskip-unsupported = yes\ntso = off\n' >"$policy"
	attach_xdp
	ethtool -K eth2 tso off $HW off || :
	run -1 gsoctl check "$policy"
	gsoctl -q apply "$policy"
	assert_flag eth2 $TSO off
	gsoctl check "$policy"
}

@test "the guardian gets past a request that has failed" {
	attach_xdp
	ethtool -K eth2 $HW off || :
	# shellcheck disable=SC2016  # expanded by the inner shell
	run -137 gsoctl set eth2 tso off -- sh -c 'kill -KILL $PPID'
	assert_output --partial "$TSO: on -> off"
	assert_flag eth2 $TSO on
	assert_flag eth2 $HW 'on [requested off]'
}
