#!/usr/bin/env bats
# The faults of drivers, on a stored flannel node whose uplink is given each driver in turn.
load ../lib/common

# card DRIVER [JQ-FILTER]: writes node.json.
card() {
	cd "$BATS_TEST_TMPDIR" || return
	jq --arg driver "$1" '(.namespaces[].devices[] | select(.name == "nic0")) +=
		{kind: "physical", driver: $driver} | '"${2:-.}" \
		"$TESTS/fixtures/machines/flannel.json" >node.json
}

# turn STATE FEATURE...: on the uplink in node.json.
turn() {
	python3 - "$@" <<-'EOF'
		import json, sys
		node = json.load(open("node.json"))
		mask = sum(1 << node["features"].index(name) for name in sys.argv[2:])
		nic, = (dev for dev in node["namespaces"][0]["devices"] if dev["name"] == "nic0")
		for key in "wanted", "active":
		    nic[key] = "%x" % (int(nic[key], 16) & ~mask | mask * (sys.argv[1] == "on"))
		json.dump(node, open("node.json", "w"))
	EOF
}

KNOWN='[.findings[] | select(.code == "known-fault")]'

# is_known DRIVER FEATURE...: doctor names that workaround, and nothing offers to undo it.
is_known() {
	local features=("${@:2}") feature
	card "$1"
	turn on "${features[@]}"
	run gsoctl -j doctor --from node.json
	assert_json "$KNOWN | map([.name, .severity, .fix, (.references | length > 1)])" \
		'[["nic0","info",[],true]]'
	assert_json "${KNOWN}[0].text | split(\": \")[-1]" "gsoctl set nic0$(printf ' %s off' "${features[@]}")"

	turn off "${features[@]}"
	run gsoctl -j doctor --from node.json
	assert_json "$KNOWN" '[]'
	for feature in "${features[@]}"; do
		refute_output --partial "nic0 $feature on"
	done
	run -1 gsoctl -n pod path --to 10.244.1.5 --proto tcp --from node.json
	assert_output --partial "no fix is offered, because it would be unsafe: nic0 may have"
}

@test "a driver without a row has no known fault, and its fix is offered" {
	card igb
	run gsoctl -j doctor --from node.json
	assert_json "$KNOWN" '[]'
	assert_output --partial "gsoctl set nic0 tx-udp_tnl"
}

@test "vmxnet3 has one under a tunnel, and none without" {
	is_known vmxnet3 tx-udp_tnl-segmentation tx-udp_tnl-csum-segmentation
	card vmxnet3 'del(.namespaces[].devices[] | select(.kind == "vxlan"))'
	run gsoctl -j doctor --from node.json
	assert_json "$KNOWN" '[]'
}

@test "e1000e has one while TSO is on" {
	is_known e1000e tx-tcp-segmentation tx-tcp6-segmentation
}
