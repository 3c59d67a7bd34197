#!/usr/bin/env bats
# A card that sleeps is detached, as one that resets is.  Linux 5.10 does not wake it for ethtool.
# guests: 5.10
load ../lib/common

POWER=/sys/class/net/eth0/device/power

teardown() {
	echo on >$POWER/control
	ethtool -K eth0 tso on
}

is_asleep() {
	[ "$(<$POWER/runtime_status)" = suspended ]
}

@test "a card that is detached can be read, and a change waits for it" {
	# igb goes to sleep only without a link.
	ip link set eth0 up
	ethtool -r eth0
	ip link set eth0 down
	echo auto >$POWER/control
	eventually is_asleep
	run -0 gsoctl get eth0 tso
	assert_output on
	(sleep 2 && echo on >$POWER/control) 3>&- &
	gsoctl -q set 'eth0*' tso off
	assert_flag eth0 tx-tcp-segmentation off
}
