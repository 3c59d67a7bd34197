# What save wrote, once the devices have changed or the file has been cut.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/devices

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	veth a0 b0
	veth c0 d0
	ip link add br0 type bridge
	gsoctl save >saved.conf
	# As release 0.2.0 wrote it.
	sed '2d; /^device-id/d; /^optional/d' saved.conf | head -n -2 >old.conf
	gsoctl -q set kind:veth uso off
}

@test "a renamed device is restored under its new name" {
	ip link set a0 down
	ip link set a0 name uplink
	run -1 --separate-stderr gsoctl check saved.conf
	assert_line --partial 'uplink: tx-udp-segmentation is off'
	run -0 --separate-stderr gsoctl -j apply saved.conf
	assert_json '[.warnings[].code]' '["device-renamed"]'
	assert_said 'saved as a0 is now called uplink'
	for dev in uplink b0 c0 d0; do assert_flag $dev tx-udp-segmentation on; done
	gsoctl -q check saved.conf
}

@test "two devices that have swapped their names each get their own settings" {
	ethtool -K a0 tso off
	gsoctl save >saved.conf
	ethtool -K a0 tso on
	printf 'link set %s\n' 'a0 down name x' 'c0 down name a0' 'x name c0' | ip -batch -
	run -0 --separate-stderr gsoctl apply saved.conf
	assert_said 'saved as a0 is now called c0'
	assert_flag c0 tx-tcp-segmentation off
	assert_flag a0 tx-tcp-segmentation on
}

@test "a veth may have gone, and another at its index is left alone" {
	index=$(ip -j link show a0 | jq '.[0].ifindex')
	ip link delete a0
	ip link add e0 index "$index" type veth peer name f0
	ethtool -K e0 tx-udp-segmentation off
	run -0 --separate-stderr gsoctl -j apply saved.conf
	assert_json '[.warnings[].code]' '["device-missing","device-missing"]'
	assert_said 'no device is called a0 any more'
	assert_flag c0 tx-udp-segmentation on
	assert_flag e0 tx-udp-segmentation off
}

@test "without any other device the rest is restored, but the answer is no" {
	ip link delete br0
	run -1 --separate-stderr gsoctl apply saved.conf
	assert_said 'no device is called br0 any more'
	assert_flag a0 tx-udp-segmentation on
	refused 1 -j check saved.conf
	assert_json .ok false
}

@test "a file of an earlier release restores the devices that it finds" {
	ip link set a0 down
	ip link set a0 name uplink
	run -1 --separate-stderr gsoctl apply old.conf
	assert_said 'no device is called a0 any more'
	assert_flag b0 tx-udp-segmentation on
	assert_flag uplink tx-udp-segmentation off
}

@test "a section that somebody adds below the end is as strict as any" {
	printf '[eth9]\ngro = on' >>saved.conf
	refused 3 apply saved.conf
}

@test "a saved file that is cut off anywhere changes nothing" {
	before=$(all_flags && ip -d link)
	size=$(wc -c <saved.conf)
	RANDOM=18
	for len in 9 77 100 140 $((size - 2)) $((size - 30)) $((size - 34)) \
		$(for _ in {1..40}; do echo $((9 + RANDOM % (size - 10))); done); do
		run -2 gsoctl apply - < <(head -c "$len" saved.conf)
		assert_output --partial 'the file is cut off'
	done
	run -2 gsoctl apply - < <(head -n 20 saved.conf && cat saved.conf)
	assert_equal "$(all_flags && ip -d link)" "$before"
}

@test "a file of an earlier release that is cut off in a number changes nothing" {
	text=$(<old.conf)
	for number in 6 655 6553; do
		printf %s "${text%gso_max_size = *}gso_max_size = $number" >cut.conf
		refused 2 apply cut.conf
		assert_said "seems to be cut off in 'gso_max_size = $number'"
	done
}

@test "a whole file needs no final newline" {
	for file in saved.conf old.conf; do
		gsoctl -q set a0 uso off
		printf %s "$(<$file)" | gsoctl -q apply -
		assert_flag a0 tx-udp-segmentation on
	done
	printf '[a0]\ngso_max_segs = 655' | gsoctl -q apply -
	assert_equal "$(ip -d -j link show a0 | jq '.[0].gso_max_segs')" 655
}

@test "a file of this format still opens, and finds its device in a snapshot too" {
	run -0 --separate-stderr gsoctl -j --from "$TESTS/fixtures/linux-6.12.json" apply --dry-run \
		"$TESTS/fixtures/policy-3.conf"
	assert_json '[.warnings[].code, .devices[0].name]' '["device-renamed","device-missing","eth0"]'
}
