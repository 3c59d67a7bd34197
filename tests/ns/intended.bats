#!/usr/bin/env bats
# What the installed policy asks for is intended, and no command offers to undo it.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/devices
load ../lib/limits
load ../lib/provisioning
load ../lib/trace

TO=10.9.0.2

# A flannel node, with the usual workaround.
setup() {
	need_kind vxlan
	cd "$BATS_TEST_TMPDIR" || return
	shadow "$POLICIES"
	pod_node
	ip link add flannel.1 up type vxlan id 1 dstport 8472 remote 192.0.2.2 dev wan0
	leads_to flannel.1 10.9.0
	ip -n pod link set eth0 mtu 1450
	ethtool -K flannel.1 tx-checksum-ip-generic off >/dev/null
}

record_workaround() {
	policy '[flannel.1]' 'tx-checksum-ip-generic = off'
}

COMMANDS=('explain flannel.1' 'explain flannel.1 tx-checksum-ip-generic' 'explain all' 'path flannel.1'
	"-n pod path --to $TO" "-n pod probe --to $TO --seconds 1" 'doctor --all' '-n pod doctor --all')

@test "a fix that turns on what is off says once that this may be a workaround" {
	for words in "${COMMANDS[@]}"; do
		# shellcheck disable=SC2086  # several words
		run --separate-stderr gsoctl $words
		assert_line --regexp ': gsoctl set flannel.1 tx-checksum-ip-generic on'
		assert_equal "$words: $(grep -c "put 'tx-checksum-ip-generic = off' under \[flannel.1\]" <<<"$output")" "$words: 1"
	done
}

@test "with the workaround in the policy, no command offers to undo it" {
	record_workaround
	for words in "${COMMANDS[@]}"; do
		# shellcheck disable=SC2086  # several words
		run gsoctl $words
		assert_output --partial 'a policy'
		refute_output --regexp 'gsoctl set|workaround'
		# shellcheck disable=SC2086
		run gsoctl -j $words
		refute_output --partial 'gsoctl set'
	done
	run -0 gsoctl doctor
	run -1 ip netns exec pod gsoctl path --to $TO
	refute_output --partial ' set flannel.1'
	refused 4 set flannel.1 tso on
	[[ $stderr != *"tx-checksum-ip-generic on"* ]]
}

@test "the policy of this machine says nothing about a snapshot, or about another split" {
	record_workaround
	run -1 gsoctl --from <(gsoctl snapshot) path flannel.1
	assert_line --partial 'fix: gsoctl set flannel.1'
	ethtool -K wan0 tx-udp-segmentation off
	run -1 gsoctl path wan0
	assert_line 'fix: gsoctl set wan0 tx-udp-segmentation on'
}

@test "nor does a note offer to turn on what the policy turns off for a tap" {
	need_tap
	ip tuntap add tap0 mode tap vnet_hdr
	gsoctl -q set tap0 tso request-off
	run -1 gsoctl path tap0 --proto tcp
	assert_line --partial 'gsoctl set tap0'
	policy '[kind:tap]' 'tso = off'
	run -1 gsoctl path tap0 --proto tcp
	refute_output --partial 'gsoctl set'
}

@test "trace offers no such fix either, and labels the splits for the alert to pass over" {
	need_trace
	local send=(python3 -c "import socket
udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
udp.setsockopt(socket.SOL_UDP, 103, 1000)
udp.sendto(bytes(4000), ('$TO', 9))")
	local label=
	for intended in false true; do
		run -0 --separate-stderr gsoctl -j trace flannel.1 -- ip netns exec pod "${send[@]}"
		assert_json '[.devices[].counts[].causes[] | [.intended, .fix == []]]' "[[$intended,$intended]]"
		run -0 --separate-stderr gsoctl trace flannel.1 --format prometheus -- ip netns exec pod "${send[@]}"
		assert_line "gsoctl_trace_split_packets_total{device=\"flannel.1\",direction=\"tx\",cause=\"feature-off\"$label} 1"
		record_workaround
		label=',intended="true"'
	done
}

@test "set warns when it departs from the policy, and goes on past one that it cannot read" {
	record_workaround
	run -0 --separate-stderr gsoctl set flannel.1 rx off
	assert_equal "$stderr" ''
	run -0 --separate-stderr gsoctl -j set flannel.1 tx on
	assert_json '[.warnings[].code]' '["against-policy"]'
	assert_said 'flannel.1: the installed policy asks for another value of tx-checksum-ip-generic'
	run -0 --separate-stderr gsoctl set flannel.1 tx off
	assert_equal "$stderr" ''

	policy '[flannel.1]' 'nonsense'
	run -0 --separate-stderr gsoctl set flannel.1 tx on
	assert_said 'the installed policy cannot be read'
	assert_flag flannel.1 tx-checksum-ip-generic on
	ethtool -K flannel.1 tx off
	run -1 gsoctl path flannel.1
	refute_output --partial 'gsoctl set'
}

@test "set looks a device up in the policy without listing the others" {
	policy '[kind:veth]' 'rx = on' '[driver:e1000e]' 'optional = yes' 'rx = off' \
		'[route:default]' 'stack = yes' 'gro = on'
	GSOCTL_DEBUG=netlink run -0 gsoctl set wan0 rx off
	assert_line --partial 'the installed policy asks for another value'
	assert_line --partial 'ETHTOOL_MSG_FEATURES_GET'
	refute_line --partial 'ETHTOOL_MSG_FEATURES_GET dump'
}
