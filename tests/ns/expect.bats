#!/usr/bin/env bats
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/follow
load ../lib/trace

# both STATUS EXPECTED ARGUMENT...: path and probe alike. The last stderr is left in $stderr.
both() {
	run "-$1" --separate-stderr gsoctl path --expect "$2" "${@:3}"
	local predicted=$stderr
	run "-$1" --separate-stderr gsoctl probe --expect "$2" "${@:3}"
	assert_equal "$stderr" "$predicted"
}

@test "only the verdict that is expected, at its device, exits 0" {
	veth a0 a1
	ip link add mv0 link a0 up type macvlan
	ip link property add dev a0 altname uplink
	leads_to mv0 10.1.0
	for expected in whole whole:mv0 whole:./a0; do both 0 $expected --to 10.1.0.2; done
	both 1 split:a0 --to 10.1.0.2
	assert_equal "$stderr" "gsoctl: expected split at a0, found whole"
	# The way is cut short at a0.
	both 1 whole:a1 --to 10.1.0.2
	assert_equal "$stderr" "gsoctl: expected whole at a1, found whole; a1 is not on the way"
	run -1 gsoctl path --to 10.1.0.2 --follow --expect whole

	turn off a0 tx-udp-segmentation
	for expected in split split:a0 split:uplink; do both 0 $expected --to 10.1.0.2; done
	assert_equal "$stderr" ""
	for expected in whole whole:mv0 fails mixed:a0 unknown split:mv0; do
		both 1 $expected --to 10.1.0.2
	done
	assert_equal "$stderr" "gsoctl: expected split at mv0, found split at a0"
	both 1 whole --to 10.1.0.2 -q
	assert_equal "$output$stderr" ""
	both 1 whole --to 10.1.0.2 -j
	assert_json .split_at a0

	# a0 is handed pieces now, and splits nothing.
	ip link set mv0 gso_max_segs 2
	both 0 split:mv0 --to 10.1.0.2
	both 1 split:a0 --to 10.1.0.2
	both 0 fails:mv0 --to 10.1.0.2 --size 2000
	both 1 fails:a0 --to 10.1.0.2 --size 2000
	for expected in split fails unknown; do both 3 $expected --to 10.9.0.2; done
}

@test "a name that two devices on the way have needs its namespace" {
	routed one 1
	routed two 2
	both 0 whole:two/eth0 -n one --to 10.0.2.2
	turn off one/eth0 tx-udp-segmentation
	both 2 split:eth0 -n one --to 10.0.2.2
	assert_equal "$stderr" "gsoctl: eth0 occurs twice on the way; say one/eth0 or two/eth0"
	for netns in one /run/netns/one ip:10.0.1.2; do
		both 0 "split:$netns/eth0" -n one --to 10.0.2.2
	done
	both 1 split:./eth0 -n one --to 10.0.2.2
	both 1 split:two/eth0 -n one --to 10.0.2.2
	assert_equal "$stderr" "gsoctl: expected split at two/eth0, found split at eth0 (netns one)"
	both 3 split:three/eth0 -n one --to 10.0.2.2
	gsoctl snapshot >"$SNAPSHOT"
	run -0 gsoctl --from "$SNAPSHOT" -n one path --to 10.0.2.2 --expect split:one/eth0
	run -1 gsoctl --from "$SNAPSHOT" -n one path --to 10.0.2.2 --expect split:two/eth0
}

@test "a verdict is at a device only if no branch has its trouble elsewhere" {
	ip link add br0 up type bridge
	for port in a b; do
		veth ${port}0 ${port}1
		ip link set ${port}0 master br0
	done
	leads_to br0 10.1.0
	eventually gsoctl -q path br0 --expect whole:b0
	ip link set a0 gso_max_segs 2
	ip link set br0 gso_max_segs 1000
	run -0 gsoctl path br0 --expect mixed:a0
	for expected in whole whole:b0 split split:a0 mixed:b0; do
		run -1 gsoctl path br0 --expect $expected
	done
	ip link set b0 gso_max_segs 2
	ip link set br0 gso_max_segs 1000
	both 0 split --to 10.1.0.2
	for port in a0 b0; do
		run -1 gsoctl path br0 --expect split:$port
		assert_line --regexp "^gsoctl: expected split at $port, found split at [ab]0 and, on another branch, elsewhere$"
		run -1 gsoctl probe --to 10.1.0.2 --expect split:$port
	done
	ip link set br0 gso_max_segs 2
	both 0 split:br0 --to 10.1.0.2
}

@test "an inbound packet is unmerged at the device that receives it" {
	need_veth_gro
	veth wan0 wire0
	leads_to wan0 10.1.0
	routed pod 2
	turn off wire0 tso
	inbound=(--inbound --source 10.1.0.2 --to 10.0.2.2 --proto tcp)
	run -0 gsoctl path "${inbound[@]}" --expect unmerged:wan0
	run -1 gsoctl path "${inbound[@]}" --expect split:wan0
	assert_line "gsoctl: expected split at wan0, found unmerged at wan0"
	turn on wan0 gro
	run -0 gsoctl path "${inbound[@]}" --expect whole:wan0
	run -1 gsoctl path "${inbound[@]}" --expect unmerged
}

@test "a way that a rule may steer is unknown, whatever its routes say" {
	need_program nft
	routed far 1
	turn off to-far tx-udp-segmentation
	nft 'add table ip t; add chain ip t c { type nat hook output priority 0; }'
	nft 'add rule ip t c ip daddr 10.0.1.2 dnat to 10.0.1.3'
	run -0 gsoctl path --to 10.0.1.2 --expect unknown
	for expected in whole split split:to-far unknown:to-far; do
		run -1 gsoctl path --to 10.0.1.2 --expect $expected
	done
	nft 'delete table ip t'
}

@test "a bad expectation is refused before anything is sent" {
	veth a0 a1
	leads_to a0 10.1.0
	before=$(grep ^Udp: /proc/net/snmp)
	for expected in '' split: :a0 split:/a0 split:pod/ a0 splits; do
		both 2 "$expected" --to 10.1.0.2
	done
	assert_equal "$stderr" \
		"gsoctl: --expect takes whole, split, mixed, fails, unmerged or unknown, not 'splits'"
	both 2 split --expect whole --to 10.1.0.2
	assert_equal "$(grep ^Udp: /proc/net/snmp)" "$before"
	both 0 whole --to 10.1.0.2
	refute [ "$(grep ^Udp: /proc/net/snmp)" = "$before" ]
	assert_equal "$(gsoctl __complete probe --expect un | xargs)" "unmerged unknown"
	assert_equal "$(gsoctl __complete path --expect=s)" --expect=split
}

@test "an address in place of a device gets a hint at --to" {
	for command in path probe bisect bench; do
		for address in 192.0.2.2 2001:db8::2; do
			run ! gsoctl $command $address
			assert_output --partial "as in 'gsoctl $command --to $address'"
		done
	done
	run -3 gsoctl path absent0
	refute_output --partial destination
	veth 192.0.2.2 peer0
	run -0 gsoctl path 192.0.2.2
}
