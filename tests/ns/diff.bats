# diff, and what a snapshot stores for it. Bonds and real drivers are in tests/vm/fleets.bats.
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	veth a0 b0
	eventually is_live a0
	eventually is_live b0
	gsoctl snapshot >before.json
}

is_live() {
	[[ $(ip link show "$1") == *"state UP"* ]]
}

@test "a snapshot has the host's name, the time and the driver's version" {
	run -0 cat before.json
	assert_json .hostname "$(uname -n)"
	assert_json "now - (.time | fromdate) | . >= 0 and . < 60" true
	assert_json '.namespaces[0].devices[] | select(.name == "a0").driver_version' \
		"$(ethtool -i a0 | sed -n 's/^version: //p')"
}

@test "a machine does not differ from its snapshot" {
	run -0 gsoctl diff before.json
	assert_output ''
	run -0 gsoctl diff -j before.json - < <(cat before.json)
	assert_json .differences '[]'
}

@test "a changed feature, limit and qdisc are one line each" {
	need_qdisc tbf
	ethtool -K a0 tx-tcp6-segmentation off
	ip link set a0 gso_max_segs 10
	tc qdisc add dev b0 root tbf rate 8mbit burst 2000 limit 9000
	run -1 gsoctl diff before.json
	assert_output "b0: qdisc: noqueue -> tbf rate 8000000bit burst 2000
a0: tx-tcp6-segmentation: on -> off
a0: gso_max_segs: 65535 -> 10"
	gsoctl snapshot >after.json
	run -1 gsoctl diff -j before.json after.json
	assert_json '.differences[1:]' '[{"name":"a0","netns":null,"what":"tx-tcp6-segmentation","a":"on","b":"off"},{"name":"a0","netns":null,"what":"gso_max_segs","a":65535,"b":10}]'

	tc qdisc change dev b0 root tbf rate 8mbit burst 4000 limit 9000
	run -1 gsoctl diff after.json
	assert_output "b0: qdisc: tbf rate 8000000bit burst 2000 -> tbf rate 8000000bit burst 4000"
}

@test "devices go by name, and stacking is compared" {
	ip link delete a0
	ip link add $'br"\e' type bridge
	veth b0 a0
	ip link set a0 master $'br"\e'
	eventually is_live a0
	eventually is_live b0
	run -1 gsoctl diff before.json
	assert_output 'a0: master: none -> br"\x1b
br"\x1b: device: absent -> present'
}

@test "features go by name, where kernels number them differently" {
	# Every bit moves up by four, which is one digit of a mask.
	jq '.features = ["", "", "", ""] + .features | .kernel = "9.9" |
		(.namespaces[].devices[] | .hw, .wanted, .active) += "0"' before.json >moved.json
	ethtool -K b0 tx-tcp6-segmentation off
	run -1 gsoctl diff moved.json
	assert_output "kernel: 9.9 -> $(uname -r)
b0: tx-tcp6-segmentation: on -> off"
}

@test "between two real kernels, the features that differ are those that show lists differently" {
	machines=("$TESTS"/fixtures/machines/{node,router}.json)
	assert [ "$(jq '.features | index("tx-checksum-sctp")' "${machines[@]}" | uniq | wc -l)" = 2 ]
	expected=$(for file in "${machines[@]}"; do gsoctl -j --from "$file" show eth0 --all; done |
		jq -sc 'map(.devices[0].features) as [$a, $b] |
			[$a | keys[] | select($b[.] and $a[.].active != $b[.].active)]')
	run -1 --separate-stderr gsoctl diff -j "${machines[@]}"
	assert_json '[.differences[] | select(.name == "eth0" and ([.a, .b] | sort) == ["off", "on"]).what] | sort' \
		"$expected"
	assert [ "$expected" != '[]' ]
}

@test "a time that another program has rewritten does no harm" {
	jq '.time = "2026-01-02T03:04:05.678+05:30"' before.json >zoned.json
	run -0 gsoctl diff -j zoned.json
	assert_json .a.time 2026-01-02T03:04:05.678+05:30
}

@test "what release 0.1.0 did not store is no difference" {
	jq 'del(.time, .hostname, (.namespaces[] | .has_tables, (.devices[] |
		.driver_version, .limits_gro, .gro_max_size, .gro_ipv4_max_size)))' before.json >old.json
	run -0 gsoctl diff old.json
	run -1 gsoctl diff -j "$TESTS"/fixtures/linux-6.{1,12}.json
	assert_json '.differences[0].what' kernel
	assert_json '[.differences[].what | select(test("netns-local|lockless|version"))]' '[]'
}

@test "it looks in the namespaces that the snapshot has" {
	ip netns add pod
	ip -n pod link add c0 type veth peer name d0
	gsoctl -A snapshot >all.json
	gsoctl -n pod snapshot >pod.json
	ip netns exec pod ethtool -K c0 tx-tcp6-segmentation off
	run -0 gsoctl diff before.json
	run -0 gsoctl diff all.json
	for sides in '-A diff all.json' 'diff pod.json'; do
		# shellcheck disable=SC2086  # several words
		run -1 gsoctl $sides
		assert_output 'c0 (netns pod): tx-tcp6-segmentation: on -> off'
	done
	ip netns add late
	run -1 gsoctl -A diff all.json
	assert_line 'netns late: absent -> present'
	run -3 gsoctl -n late diff all.json
	run -1 gsoctl -n pod diff all.json
	assert_output 'c0 (netns pod): tx-tcp6-segmentation: on -> off'
}

@test "namespaces that only one side covers are not passed over in silence" {
	ip netns add pod1
	ip netns add pod2
	gsoctl -A snapshot >all.json
	for sides in '-A diff before.json' '-A diff before.json all.json' '-A diff all.json before.json'; do
		# shellcheck disable=SC2086  # several words
		run -0 gsoctl $sides
		assert_output --regexp '^gsoctl: warning: netns pod. and 1 more cannot be compared: before.json '
	done
	run -0 --separate-stderr gsoctl -j -A diff before.json
	assert_json '[.warnings[].code]' '["not-compared"]'
	for sides in 'diff before.json' 'diff all.json' 'diff all.json before.json' '-n pod1 diff all.json all.json'; do
		# shellcheck disable=SC2086  # several words
		run -0 gsoctl $sides
		assert_output ''
	done
}

@test "-n chooses among the namespaces of a plain snapshot, and a typo is not the host" {
	ip netns add pod
	ip link set b0 netns pod up
	gsoctl snapshot >host.json
	ip netns exec pod ethtool -K b0 tx-tcp6-segmentation off
	gsoctl snapshot >later.json
	run -1 gsoctl -n pod diff host.json later.json
	assert_line 'b0 (netns pod): tx-tcp6-segmentation: on -> off'
	run -3 gsoctl -n pdo diff host.json later.json
}

@test "two machines with one device each have those compared" {
	ip link delete a0
	ip link add old type bridge
	gsoctl snapshot >one.json
	ip link set old name new mtu 1400
	run -1 gsoctl diff one.json
	assert_output $'old: name: old -> new\nold: mtu: 1500 -> 1400'
}

@test "a second --from is a usage error" {
	run -2 gsoctl --from before.json show --from before.json
	assert_output --partial "gsoctl diff"
	run -2 gsoctl --from before.json diff before.json before.json
}
