#!/usr/bin/env bats
# The two promises to the users of a release: a program that follows its manual keeps working, and
# the files that it has stored open whole. Neither fixes an answer or a text.
load ../lib/common
load ../lib/devices
load ../lib/trace

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$TESTS"/compat/0.2.0/*.{json,conf} "$TESTS"/fixtures/{machines/node.json,bad-offload.log,decode/*.log} .
}

# a0 leads to the namespace "far", and splits UDP.
make_devices() {
	ip netns add far
	ip link add a0 up type veth peer name a1 netns far
	ip address add 192.0.2.1/24 dev a0
	ip -n far -batch - <<<$'link set a1 up\naddress add 192.0.2.2/24 dev a1'
	ethtool -K a0 tx-udp-segmentation off
}

interface() {
	python3 "$TESTS/compat/interface.py" "$@"
}

stored() {
	python3 "$TESTS/compat/stored.py" "$@"
}

@test "0.2.0: its commands, options, exit statuses and JSON keys are all there" {
	make_devices
	interface "$TESTS/compat/0.2.0/interface"
}

@test "0.2.0: so are those of trace" {
	need_trace
	make_devices
	interface "$TESTS/compat/0.2.0/interface-trace"
}

@test "0.1.0 and 0.2.0: their snapshots and saved policies open whole" {
	stored "$TESTS"/fixtures/{linux-*.json,machines/*.{json,conf}} "$TESTS"/compat/0.2.0/*.{json,conf}
}

@test "0.2.0: so do the keys of a snapshot that take hardware or luck to get" {
	jq '.namespaces[0] |= (.routes[0].learned = true | .rules[0].opaque = true
			| .ipsec_states[0].offloaded = true
			| .devices |= map(if .kind == "netkit" then .drops_by_default = true
				elif .name == "eth0" then .qdiscs[0].max_sdu = 1400 | .nic_encrypts = true else . end))' \
		host.json >rare.json
	jq '.pasted_in_part = "1"' pasted.json >partly.json
	stored rare.json partly.json
}

@test "0.2.0: a saved section is still tied to its namespace" {
	sed '/^netns-id/s|/[0-9]*$|/1|; s/^gso_max_segs = .*/gso_max_segs = 2/' host.conf >other.conf
	run -1 --separate-stderr gsoctl -j --from host.json check other.conf
	assert_json '[[.devices[] | select(.limit_drift != []).netns], .warnings[].code]' \
		'[[null,null,"pod"],"netns-gone"]'
}

@test "the loss of a key, an option, a status or a stored value is noticed" {
	mkdir bin
	cat >bin/gsoctl <<-EOF
		#!/bin/bash
		$(command -v gsoctl) "\$@" | sed 's/"hostname"/"host"/; s/--brief/--short/; s/"limit_drift":.{[^]]*/"limit_drift":[/'
	EOF
	chmod +x bin/gsoctl
	PATH=$PWD/bin:$PATH
	run -1 interface <(printf '%s\n' 'gsoctl gso: --brief -j' '1$ gsoctl snapshot' '	.: kernel hostname')
	assert_output --regexp '^gsoctl gso: no --brief.gsoctl snapshot: status 0, not 1: .gsoctl snapshot: no hostname in \.$'
	run -1 stored host.json host.conf
	assert_line --regexp '^host.json: \.hostname: .* has become None$'
	assert_line --regexp '^host.conf: [0-9]+ of its [0-9]+ settings count$'
}
