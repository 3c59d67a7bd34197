#!/usr/bin/env bats
# set, confirmed by the real ethtool.
# shellcheck disable=SC2016  # jq has variables of its own
load ../lib/common
load ../lib/devices

setup() {
	basic_devices
}

USO=tx-udp-segmentation

@test "the headline features toggle on veth, bridge, vxlan and tap" {
	for dev in a0 br0 vx0; do
		toggles $dev $USO
		toggles $dev rx-gro-list
	done
	toggles br0 tx-gso-partial
	toggles tap0 rx-gro-list
	is_refused a0 tx-gso-partial on fixed
}

@test "a macvlan's own bits cannot move, and --stack moves its lower's" {
	is_refused mv0 $USO off fixed
	is_refused mv0 rx-gro-list on lower
	run -0 gsoctl set mv0 $USO off rx-gro-list on --stack
	assert_flag a0 $USO off
	assert_flag a0 rx-gro-list on
	assert_flag mv0 rx-gro-list off
	assert_line "gsoctl: warning: a0: rx-gro-list is on, but it does nothing while rx-gro is off"
	assert_line "gsoctl: fix: gsoctl set a0 rx-gro on"
}

@test "--stack: transmit features descend through a tunnel, receive features do not" {
	gsoctl set vx0 $USO off rx-gro-list on tx-udp_tnl-csum-segmentation off --stack
	assert_flag vx0 $USO off
	assert_flag a0 $USO off
	assert_flag vx0 rx-gro-list on
	assert_flag a0 rx-gro-list off
	gsoctl set vx0 tx-udp_tnl-csum-segmentation on --stack
	assert_flag a0 tx-udp_tnl-csum-segmentation on
}

@test "--stack follows a lower device into another namespace" {
	ip netns add blue
	ip link set mv0 netns blue
	run -0 gsoctl -j -n blue set mv0 $USO off --stack
	assert_json '[.devices[] | select(.changes != []) | [.name, .netns]]' '[["a0",null]]'
	assert_flag a0 $USO off
}

@test "a tap refuses what its owner has not enabled, and can store the wish" {
	ethtool -K tap0 tso off
	is_refused tap0 tx-tcp-segmentation on owner
	assert_said "Try: gsoctl set tap0 tx-tcp-segmentation request-on"
	gsoctl set tap0 tx-tcp-segmentation request-on
	assert_flag tap0 tx-tcp-segmentation "off [requested on]"
	run -0 gsoctl set tap0 tso off --dry-run
	assert_output --partial "the program that owns it has a say, and may differ"
	is_refused a0 rx-lro request-off fixed
}

@test "unlike ethtool: a fixed feature among others is exit 4" {
	refused 4 set a0 lro on rx-gro-list on
	assert_said "a0: rx-lro cannot turn on: it is fixed off"
}

@test "unlike ethtool: a request that never activates is exit 4, pointing to --stack" {
	refused 4 set mv0 rx-udp-gro-forwarding on rx-gro-list off
	assert_said "Try: gsoctl set mv0 rx-udp-gro-forwarding on rx-gro-list off --stack"
}

@test "unlike ethtool: a group that cannot move is exit 4" {
	refused 4 set lo tx off
}

@test "unlike ethtool: a blocked request names the checksum, and is not left to fire later" {
	ethtool -K a0 tso off tx off
	refused 4 set a0 tso on
	assert_said "it needs tx-checksum-ip-generic"
	ethtool -K a0 tx on
	assert_flag a0 tx-tcp-segmentation off
}

@test "unlike ethtool: ufo off is exit 0" {
	refused 0 set a0 ufo off
	refused 4 set a0 ufo on
}

@test "unlike ethtool: the later word wins, also over a group" {
	gsoctl set a0 gro on gro off
	assert_flag a0 rx-gro off
	gsoctl set a0 tso on tx-tcp6-segmentation off
	assert_flag a0 tx-tcp-segmentation on
	assert_flag a0 tx-tcp6-segmentation off
	gsoctl set a0 tx on tx-checksum-ip-generic off
	assert_flag a0 tx-checksum-ip-generic off
}

@test "unlike ethtool: every spelling of a name and a value is accepted" {
	for words in "gro OFF" gro=off "GENERIC_RECEIVE_OFFLOAD no" "Rx-Gro 0" "gro false"; do
		gsoctl set a0 gro true
		assert_flag a0 rx-gro on
		# shellcheck disable=SC2086  # two words
		gsoctl set a0 $words
		assert_flag a0 rx-gro off
	done
	gsoctl set br0 GSO_PARTIAL off gro-list yes uso 0
	assert_flag br0 tx-gso-partial off
	assert_flag br0 rx-gro-list on
	assert_flag br0 $USO off
}

@test "asking for what holds is success without a change" {
	run -0 gsoctl -j set a0 uso on
	assert_json '[.ok, .changed, .devices[0].changes]' '[true,false,[]]'
}

@test "off also withdraws a pending wish" {
	ethtool -K a0 tx off
	run -0 gsoctl -j set a0 tx-tcp-segmentation off
	assert_json '.devices[0].changes[0] | [.from, .to, .requested_from, .requested_to]' '[false,false,true,false]'
}

@test "side effects on other devices are reported" {
	run -0 gsoctl -j set a0,b0 gro on uso off
	assert_json '[.devices[] | .name as $n | .changes[] | select(.side_effect) | [$n, .feature, .to]] | sort' \
		'[["br0","tx-udp-segmentation",false],["mv0","rx-gro",true]]'
}

@test "when the last of 50 devices refuses, the other 49 are put back" {
	veths 48 v
	ip link add v48 type vxlan id 9 dstport 4789
	ip link add v49 link a0 type macvlan
	ethtool -K v7 tx off
	refused 4 -j set 'v[0-9]*' rx-gro-list on
	assert_json '[.changed, (.devices | length), [.devices[] | select(.unmet != []).name]]' '[false,50,["v49"]]'
}

@test "--skip-unsupported lists what it left out, and stores no wish for it" {
	run -0 gsoctl -j set a0,mv0 lro on rx-gro-list on --skip-unsupported
	assert_json '[.devices[] | .name as $n | .skipped[] | [$n, .feature, .reason]] | sort' \
		'[["a0","rx-lro","fixed"],["mv0","rx-gro-list","lower"],["mv0","rx-lro","lower"]]'
	assert_flag a0 rx-gro-list on
	assert_flag mv0 rx-gro-list off
	assert_flag mv0 rx-lro off
}

@test "a dry run writes nothing and needs no privilege" {
	before=$(all_flags)
	run -0 unprivileged gsoctl set b0 uso off --dry-run
	assert_line "br0: tx-udp-segmentation: on -> off (requested on), a side effect"
	assert_equal "$(all_flags)" "$before"
}

@test "get and set on a named device dump nothing" {
	for words in "get a0 uso" "set a0 gro on" "set b0,vx0 uso off" "set mv0 gro-list on"; do
		# shellcheck disable=SC2086  # several words
		ASAN_OPTIONS=detect_leaks=0 strace -o "$BATS_TEST_TMPDIR/calls" -X raw -e trace=sendto gsoctl -q $words || [ $? = 4 ]
		run -0 grep -o '^sendto([0-9]*, \[{nlmsg_len=[0-9]*, nlmsg_type=[^,]*, nlmsg_flags=[^,]*' "$BATS_TEST_TMPDIR/calls"
		assert [ "${#lines[@]}" -gt 2 ]
		refute_line --regexp 'nlmsg_flags=0x3[0-9a-f][0-9a-f]'
	done
}

@test "two runs at once cannot undo each other's successful changes" {
	veths 200 v
	ip link add v999 link a0 type macvlan
	for _ in $(seq 15); do
		gsoctl -q set 'v*,!v999' gro off
		# This one writes to every veth, is refused by the macvlan, and rolls back.
		gsoctl -q set 'v*' rx-gro-list on gro on 2>/dev/null &
		gsoctl -q set 'v*,!v999' gro on
		wait $! || [ $? = 4 ]
		assert_equal "$(all_flags | grep -A40 '^Features for v[0-9]' | grep -c 'generic-receive-offload: on')" 200
	done
}

@test "turning GRO off above the device that does it gets a warning and the fix" {
	ethtool -K b0 gro on
	run -0 gsoctl set br0 gro off
	assert_line "gsoctl: warning: br0: rx-gro is off, but a bridge does no GRO itself; b0 does, and it is on there"
	assert_line "gsoctl: fix: gsoctl set b0 rx-gro off"
}

@test "a refused request is not tried where the kernel would keep a trace of it" {
	ethtool -K a0 tx-scatter-gather-fraglist off
	ip link add mv1 link a0 type macvlan
	refused 4 set a0 tx-scatter-gather-fraglist on tx off tso on
}

@test "warnings about many devices are cut short on the terminal, and whole in JSON" {
	veths 50 v
	run --separate-stderr -0 gsoctl -j set 'v[0-9]*' rx-gro-list on
	assert_json '[.devices[].warnings[]] | length' 50
	# shellcheck disable=SC2154  # set by bats
	assert_equal "$(grep -c warning: <<<"$stderr")" 20
	assert_said "more devices have warnings"
}
