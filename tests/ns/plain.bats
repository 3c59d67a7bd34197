#!/usr/bin/env bats
# No false comfort and no noise: half-done settings, root causes, show -o and gso --brief.
load ../lib/common
load ../lib/devices

NODE=$TESTS/fixtures/machines/node.json

run_fixes() {
	jq -r '.. | .fix? // empty | .[]' <<<"$output" | sh -e
}

@test "TSO for one family is told by show and explain, and get keeps its answer" {
	veth a0 b0
	run -0 gsoctl -j show a0
	assert_json .warnings null
	ethtool -K a0 tx-tcp-segmentation off
	run -0 --separate-stderr gsoctl show a0 tso
	assert_line --regexp '^a0 +veth +IPv6 only$'
	assert_said 'a0: tx-tcp-segmentation is off, but tx-tcp6-segmentation is on, so TSO works for IPv6 only'
	run -0 python3 "$TESTS/harness/on_screen.py" 80 gsoctl show a0 tso
	assert_line --regexp '^a0 +veth +IPv6 only$'
	run -0 --separate-stderr gsoctl -j show a0
	assert_json '[.warnings[].code]' '["partly-off"]'
	run -0 gsoctl get a0 tso
	assert_output on
	run -0 gsoctl -j explain a0
	assert_json '[.devices[0].findings[] | [.feature, .reason]]' '[["tx-tcp-segmentation","ineffective"]]'
	run_fixes
	assert_flag a0 tx-tcp-segmentation on
}

@test "set warns of the family that it leaves on, unless that was asked for" {
	veth a0 b0
	run -0 --separate-stderr gsoctl -j set a0 tx-tcp6-segmentation off
	assert_said 'so TSO works for IPv4 only'
	run_fixes
	assert_flag a0 tx-tcp-segmentation off
	run -0 gsoctl -j set a0 tx-tcp6-segmentation off tx-tcp-segmentation on
	assert_json '.devices[0].warnings' '[]'
}

@test "a checksum that is off for one family is covered by the generic one" {
	veth a0 b0
	run -0 --separate-stderr gsoctl -j set a0 tx-checksum-ipv6 off
	assert_said 'tx-checksum-ipv6 is off, but tx-checksum-ip-generic is on'
	assert_json '[.devices[0].warnings[].feature]' '["tx-checksum-ipv6"]'
	assert_flag a0 tx-checksum-ip-generic on
	for command in show explain; do
		run -0 --separate-stderr gsoctl -j $command a0 tx-checksum-ipv6
		assert_json '[.warnings[].code]' '["partly-off"]'
		run -0 gsoctl -j $command a0 tx
		assert_json .warnings null
	done
	run -0 gsoctl -j set a0 tx off
	assert_json '.devices[0].warnings' '[]'
}

@test "explain tells of one cause once, also across devices" {
	veth a0 b0
	ethtool -K a0 tx off
	run -0 gsoctl explain a0
	assert_equal "$(grep fix: <<<"$output")" '  fix: gsoctl set a0 tx-checksum-ip-generic on'
	assert_line --regexp '^  same cause: .*tx-tcp6-segmentation'
	run -0 gsoctl -j explain a0
	assert_json '[.devices[].findings[]] | length' 1
	assert_equal "$(jq -r '.devices[].findings[] | .feature, .also[].feature' <<<"$output")" \
		"$(ethtool -k a0 | sed -n 's/^[[:space:]]*\(.*\): off \[requested on\]$/\1/p')"
	run_fixes
	run -0 gsoctl explain a0
	assert_output 'no surprises'

	ethtool -K a0 gro off
	for i in 0 1 2 3 4 5; do ip link add mv$i link a0 type macvlan; done
	run -0 gsoctl explain kind:macvlan
	assert_output - <<-EOF
		mv0: rx-gro is off: it follows a0, where it is off
		  same cause: features of mv1, mv2, mv3, mv4 and 1 more
		  fix: gsoctl set a0 rx-gro on
	EOF
}

@test "explain leaves out a default that nothing can fix, until it is asked about" {
	veth a0 b0
	ip link add br0 type bridge
	ip link set b0 master br0
	assert_flag br0 tx-gso-robust 'off [requested on]'
	run -0 gsoctl explain br0
	assert_output 'no surprises'
	run -0 gsoctl explain br0 tx-gso-robust
	assert_output --partial 'no port of the bridge has it on'
}

@test "where a port can never offload something, explain and gso name the port that can" {
	able='eth1 cannot offload this, but eth0, another port of bond0, can'
	run -0 python3 "$TESTS/harness/on_screen.py" 200 gsoctl --from "$NODE" explain eth1 uso
	assert_line --index 1 "  $able"
	run -0 python3 "$TESTS/harness/on_screen.py" 300 gsoctl --from "$NODE" gso bond0
	assert_line --regexp "^UDP_L4 .*; $able$"
	refute_line --regexp '^FCOE .*another port'
	run -0 gsoctl --from "$NODE" -j explain eth1,eth2 uso tx-fcoe-segmentation
	assert_json '[.devices[].findings[] | select(.able_port) | [.feature, .able_port]]' \
		'[["tx-udp-segmentation","eth0"]]'
}

@test "show -o chooses the columns" {
	ip netns add blue
	ip link add a0 mtu 1400 type veth peer name b0 netns blue
	ip link add mv0 link a0 type macvlan
	run -0 gsoctl show mv0 -o mtu,Driver,peer,active,tso,gso_max_segs
	assert_line --index 0 --regexp '^DEVICE +MTU +DRIVER +PEER +ACTIVE +tso +gso_max_segs$'
	assert_line --index 2 --regexp 'a0 +1400 +veth +b0 \(netns blue\) +- +on +65535$'
	run -0 gsoctl -j show a0 -o driver,peer,gro
	assert_json '.devices[0] | [.driver, .peer.name, .peer.netns, has("active"), (.features | keys)]' \
		'["veth","b0","blue",false,["rx-gro"]]'
	run -0 gsoctl show a0 -o +driver
	assert_line --index 0 --regexp '^DEVICE +KIND +USO .* GSO-PARTIAL +DRIVER$'
	for list in '' + 'tso,,gro' colour; do
		refused 2 show -o "$list"
	done
	refused 2 show -o tso --all
}

@test "gso --brief has one row a device, with the verdicts of gso" {
	expected=$(gsoctl --from "$NODE" -j gso | jq -r '.devices[] | [.name, .kind,
		(.types[] | select(.type | test("^(TCPV[46]|UDP_.*)$")) | if .nested then "-" else .verdict end)] | join(" ")')
	run -0 gsoctl --from "$NODE" gso --brief
	assert_line --index 0 --regexp '^DEVICE +KIND +TCPV4 +TCPV6 +UDP_TUNNEL +UDP_TUNNEL_CSUM +UDP_L4$'
	assert_equal "$(sed 1d <<<"$output" | tr -s ' ')" "$expected"
	assert_output --partial split
}

@test "show, path, gso and explain on a named device dump nothing" {
	veth a0 b0
	ip link add mv0 link a0 up type macvlan
	for command in show "path --proto tcp" gso explain; do
		# shellcheck disable=SC2086  # several words
		run -0 env GSOCTL_DEBUG=netlink gsoctl $command mv0
		assert_output --partial RTM_GETLINK
		refute_output --regexp '(GETLINK|GETQDISC|GETTFILTER|FEATURES_GET) dump'
	done
	need_qdisc clsact
	tc qdisc add dev a0 clsact
	run -0 env GSOCTL_DEBUG=netlink gsoctl path a0 --proto tcp
	assert_output --partial GETTFILTER
	run -0 env GSOCTL_DEBUG=netlink gsoctl show a0
	refute_output --partial GETQDISC
}
