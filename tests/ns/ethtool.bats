#!/usr/bin/env bats
# -k and -K, against the real ethtool.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/ethtool

stack() {
	ip -n "$1" -batch - <<-END
		link add a0 type veth peer name a1
		link add mv0 link a0 type macvlan
		link add br0 type bridge
		link set a1 master br0
		link add vx0 type vxlan id 1 dev a0 dstport 4789
	END
}

@test "600 random command lines: the same output, status and state as ethtool" {
	twins stack
	agree "${SEED:-1}" 600 lo a0 a1 mv0 br0 vx0
	assert_output --partial "exit statuses: 0 1 92"
}

@test "without privilege, the same refusal" {
	local words expected
	veth a0 a1
	for words in "a0 gro on" "a0" "missing0 gro on" "a0 typo on"; do
		# shellcheck disable=SC2086  # several words
		run -92 setpriv --bounding-set -net_admin --inh-caps -all --ambient-caps -all ethtool -K $words
		expected=$output
		# shellcheck disable=SC2086
		run -92 setpriv --bounding-set -net_admin --inh-caps -all --ambient-caps -all gsoctl -K $words
		assert_output "$expected"
	done
}

@test "under 2>&1, the lines come in ethtool's order" {
	assert_equal "$(gsoctl -K lo lro on 2>&1)" "$(ethtool -K lo lro on 2>&1)"
	assert_equal "$(script -qc 'gsoctl -K lo lro on' /dev/null)" \
		"$(script -qc 'ethtool -K lo lro on' /dev/null)"
}

@test "a device is needed, and -K has no JSON" {
	veth a0 a1
	run -1 gsoctl -k
	run -1 gsoctl -K
	run -1 --separate-stderr gsoctl --json -K a0 gro on
	assert_output ""
	assert_flag a0 rx-gro off
}

@test "ethtool's other verbs are refused, with a pointer to it" {
	local verb
	for verb in -i -S -G --show-ring; do
		run -2 gsoctl $verb lo
		assert_output --partial "use ethtool"
	done
}

@test "an alternative name works, and a refusal through it is still reported" {
	veth a0 a1
	ip link property add dev a0 altname a-rather-long-alternative-name
	assert_equal "$(gsoctl -k a-rather-long-alternative-name)" "$(ethtool -k a0)"
	run -0 gsoctl -K a-rather-long-alternative-name gro on
	assert_output ""
	assert_flag a0 rx-gro on
	run -1 gsoctl -K a-rather-long-alternative-name lro on
	assert_line "Could not change any device features"
}

@test "a full stdout is an error, and a bad value names its feature" {
	run -7 sh -c 'gsoctl -k lo >/dev/full'
	run -1 gsoctl -K lo gro OFF
	assert_output "gsoctl (-K): flag 'gro' is not followed by 'on' or 'off'"
}

@test "an odd name is raw in a pipe, escaped on a terminal, and valid in JSON" {
	local name=$'a\e\'\xff'
	ip link add name "$name" type bridge
	cmp <(gsoctl -k "$name") <(ethtool -k "$name")
	run -0 script -qec "gsoctl -k '*'" /dev/null
	assert_output --partial "Features for a\\x1b'\\xff:"
	run -0 gsoctl --json -k "$name"
	assert_json '.[0].ifname' $'a\e\'\\xff'
	ip link set dev "$name" name plain0
}

@test "-n works in another namespace" {
	twins stack
	run -0 gsoctl -n ours -K a0 tx off
	assert_output "$(ip netns exec theirs ethtool -K a0 tx off)"
	assert_equal "$(gsoctl -n ours -k '*')" "$(ip netns exec theirs ethtool -k '*')"
}

@test "'*' lists many devices as ethtool does, alike or not" {
	seq 200 | sed 's/.*/link add a& type veth peer name b&/' | ip -batch -
	ethtool -K a7 gro on
	ethtool -K b150 tx off
	cmp <(gsoctl -k '*') <(ethtool -k '*')
	cmp <(gsoctl --json -k '*') <(ethtool --json -k '*')
}
