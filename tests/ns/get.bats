#!/usr/bin/env bats
# get as an assertion, and with --stack.
load ../lib/common
load ../lib/devices

# holds ARGUMENT...: get exits 0, and says nothing.
holds() {
	run -0 gsoctl get "$@"
	assert_output ""
}

# differs TEXT ARGUMENT...: get exits 1 and says TEXT.
differs() {
	run -1 gsoctl get "${@:2}"
	assert_output "$1"
}

@test "a value holds only if every device has it, and mixed is neither on nor off" {
	veth a0 b0
	ethtool -K a0 gro on rx-gro-list on
	holds a0 gro-list on
	holds b0 gro-list=off
	differs "b0: rx-gro-list is off, not on" a0,b0 gro-list on
	differs "a0: rx-gro-list is on, not off" a0,b0 gro-list off
	differs "" -q a0,b0 gro-list off
	run -1 gsoctl -j get a0,b0 gro-list off
	assert_json '[.ok, .expected, .value, (.devices[] | [.name, .active, .ok])]' \
		'[false,"off","mixed",["b0",false,true],["a0",true,false]]'
	assert_equal "$(gsoctl snapshot | gsoctl -j --from - get a0,b0 gro-list off)" "$output"
	run -0 gsoctl -j get a0 gro-list on
	assert_json .ok true
	run -3 gsoctl get 'c*' gro-list off
}

@test "on and off are about the state, and request-on about the request" {
	veth a0 b0
	ethtool -K a0 sg off
	assert_flag a0 tx-tcp-segmentation "off [requested on]"
	holds a0 tx-tcp-segmentation off
	holds a0 tso off
	holds a0 tso request-on
	differs "a0: tx-tcp-segmentation is off (requested on), not on" a0 tso on
	differs "a0: tx-tcp-segmentation is off (requested on), not requested off" a0 tso request-off
	differs "a0: rx-lro is off (fixed), not requested off" a0 lro request-off
}

@test "a group that works for one family is neither on nor off" {
	veth a0 b0
	ethtool -K a0 tx-tcp6-segmentation off
	differs "a0: tx-tcp6-segmentation is off, not on" a0 tso on
	differs "a0: tx-tcp-segmentation is on, not off" a0 tso off
	# The members that mean nothing alone do not count.
	ethtool -K b0 tx-tcp-ecn-segmentation off
	holds b0 tso on
	holds a0 ufo off
	run -1 gsoctl get a0 ufo on
	assert_output --partial "tx-udp-fragmentation is off"
}

@test "a limit is compared with a value as set spells it" {
	veth a0 b0
	gsoctl -q set a0 gso_max_size 32k
	holds a0 gso_max_size 32k
	holds a0 gso_max_size 32768
	differs "b0: gso_max_size is 65536, not 32768" a0,b0 gso_max_size 32k
	differs "" -q b0 gso_max_size 32k
	gsoctl -q set a0 gso_max_segs 64
	differs "a0: gso_max_segs is 64, not 65535" a0 gso_max_segs max
	if ! kernel_is_before 5.19; then
		holds a0 tso_max_segs 65535
		differs "a0: tso_max_segs is 65535, not 7" a0 tso_max_segs 7
	fi
}

@test "a bad value is exit 2" {
	veth a0 b0
	local words
	for words in "gro mixed" "gro 64k" gro= "gso_max_size on" "gso_max_size -1" "tso_max_size max" \
		"gro=on tso=on" "nothing on"; do
		# shellcheck disable=SC2086  # several words
		run -2 gsoctl get a0 $words
	done
	run -2 gsoctl get a0 gro ""
	run -2 gsoctl --from - get a0 gro on --stack < <(ethtool -k a0)
	run -2 gsoctl --from - get a0 tso off < <(ethtool -k a0 | grep -E '^Features|tx-tcp6' | sed 's/: on/: off/')
}

@test "what set has accepted holds, and its opposite does not" {
	basic_devices
	local dev setting values value stack accepted=0
	for dev in mv0 br0 vx0; do
		for setting in tso tx uso gro-list tx-udp_tnl-segmentation gso_max_segs; do
			values=(off on)
			[ $setting != gso_max_segs ] || values=(64 max)
			for stack in -q --stack; do
				for value in 0 1; do
					gsoctl -q set $dev $setting "${values[value]}" $stack --force 2>/dev/null || continue
					gsoctl get $dev $setting "${values[value]}" $stack
					run -1 gsoctl get $dev $setting "${values[!value]}" $stack
					accepted=$((accepted + 1))
				done
			done
		done
	done
	assert [ $accepted -ge 55 ]
}

@test "--stack asks the devices that set --stack changes" {
	basic_devices
	ethtool -K a0 gro on
	gsoctl -q set mv0 gro-list on --stack
	assert_flag a0 rx-gro-list on
	holds mv0 gro-list on --stack
	run -0 gsoctl -j get mv0,vx0,br0 gro-list --stack
	assert_json '[.value, .devices[].name]' '["mixed","b0","a0","vx0"]'
	assert_equal "$(gsoctl snapshot | gsoctl -j --from - get mv0,vx0,br0 gro-list --stack)" "$output"
	ethtool -K a0 tx-tcp-segmentation off
	holds vx0 tx-tcp-segmentation on
	differs "a0: tx-tcp-segmentation is off, not on" vx0 tx-tcp-segmentation on --stack
	ip link add vx1 type vxlan id 2 dstport 4789 remote 198.51.100.1
	run -0 gsoctl get vx1 tso on --stack
	assert_output --partial "vx1: its underlay is not known"
}

@test "without --stack, a flag that does nothing gets a hint if the devices below differ" {
	basic_devices
	run -0 gsoctl get mv0,br0 gro-list
	assert_output off
	gsoctl -q set br0 gro-list on --stack
	run --separate-stderr -0 gsoctl get br0 gro-list
	assert_output off
	assert_said "br0: rx-gro-list is off, but a bridge does no GRO itself; b0 does"
	assert_said "; --stack asks"
	run -0 gsoctl -q get br0 gro-list off
	assert_output ""
	need_changeable a0 tx-udp-segmentation
	ethtool -K a0 tx-udp-segmentation off
	run --separate-stderr -0 gsoctl -j get mv0 uso
	assert_json '[.value, .warnings[].code]' '["on","ineffective"]'
}

@test "get warns of a mode of GRO that is on to no effect" {
	basic_devices
	ethtool -K a0 rx-gro-list on
	run -0 gsoctl get mv0 gro-list on --stack
	assert_output "gsoctl: warning: a0: rx-gro-list is on, but it does nothing while rx-gro is off"
}

@test "set warns if a flag is as asked only because it is fixed, and the fix changes what decides" {
	basic_devices
	ethtool -K a0 tx-tcp6-segmentation off
	local setting
	for setting in tso TCPV6; do
		run -0 --separate-stderr gsoctl set mv0 $setting on
		assert_said "mv0: tx-tcp6-segmentation is on, but its own flag does nothing; a0, below it, has it off"
	done
	gsoctl -j set mv0 tso on | jq -r '.devices[].warnings[].fix[]' | sh -e
	assert_flag a0 tx-tcp6-segmentation on
	run -0 gsoctl set mv0 tso on
	assert_output "nothing to change"
}

@test "explain changes GRO where it is done" {
	basic_devices
	gsoctl -q set br0 gro on gro-list on --stack
	run -0 gsoctl explain br0 gro-list
	assert_output - <<-EOF
		br0: rx-gro-list is off: that is what was requested, but a bridge does no GRO itself; b0 does, and it is on there
		  to change it: gsoctl set b0 rx-gro-list off
	EOF
	run -0 gsoctl -j explain br0,mv0,vx0 gro
	assert_json '[.devices[].findings[].fix[]]' \
		'["gsoctl set a0 rx-gro on","gsoctl set b0 rx-gro off","gsoctl set vx0 rx-gro off"]'
	run -0 gsoctl -j explain mv0 gro-list
	jq -er '.devices[].findings[].fix[]' <<<"$output" | sh -e
	assert_flag a0 rx-gro-list on
	assert_flag a0 rx-gro on
}
