#!/usr/bin/env bats
# A card's hidden masks are read when an answer rests on them, with no option.
# guests: 6.12
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/devices
load ../lib/probe

# virtio-net offers USO, but keeps it out of its vlan_features.
setup() {
	card=$(gsoctl -j show driver:virtio_net | jq -er '.devices[0].name')
	ip -batch - <<-EOF
		link set $card up
		link add vl0 up link $card type vlan id 5
		address add 10.1.0.1/24 dev vl0
		neighbour replace 10.1.0.2 lladdr 02:00:00:00:00:02 dev vl0
	EOF
	eventually has_carrier vl0
}

teardown() {
	ethtool -K "$card" tx-udp-segmentation off tso on >/dev/null
	ip link set "$card" down
	clean_up
}

# reads N ARGUMENT...: gsoctl starts the reader that many times.
reads() {
	GSOCTL_DEBUG=model gsoctl "${@:2}" 2>"$BATS_TEST_TMPDIR/log" >/dev/null || :
	assert_equal "$(grep -c 'read the hidden masks' "$BATS_TEST_TMPDIR/log")" "$1"
}

@test "masks: a vlan on virtio gets no fix that does not help, and its split is still told" {
	local state found='[.findings[] | [.code, .name, .fix]]'
	for state in off on; do
		ethtool -K "$card" tx-udp-segmentation $state
		run gsoctl -j doctor
		assert_json "$found" "[[\"split\",\"$card\",[]]]"
		run -1 gsoctl -j probe --to 10.1.0.2
		assert_json '[.verdict, .split_at, .agrees, .fix, .prediction.fix]' \
			"[\"split\",\"$card\",true,[],[]]"
	done
	assert_json .cause hidden-mask
	run -0 gsoctl -j gso vl0
	assert_json '.devices[0].types[] | select(.type == "UDP_L4").cause' hidden-mask

	gsoctl snapshot >"$BATS_TEST_TMPDIR/host"
	for words in doctor "path --to 10.1.0.2" "gso vl0" "show $card"; do
		# shellcheck disable=SC2086  # several words
		assert_equal "$(gsoctl -j --from "$BATS_TEST_TMPDIR/host" $words)" "$(gsoctl -j $words)"
	done

	# The policy on stdin is read once, and whole.
	ethtool -K "$card" tso off >/dev/null
	run gsoctl -j doctor - <<<"[$card]"$'\ntso = off'
	assert_json '[.findings[].fix[] | select(test("tcp|tso"))]' '[]'
}

@test "masks: they are read once, only where they matter, and in other namespaces too" {
	ethtool -K "$card" tx-udp-segmentation on
	reads 1 doctor
	reads 1 gso
	reads 0 path "$card"
	reads 0 gso lo
	reads 0 show
	ip netns add far
	ip link set vl0 netns far
	run -1 ip netns exec far gsoctl -j path vl0
	assert_json .cause hidden-mask
	ip -n far link delete vl0
}

@test "masks: without the helper or the privilege, the card is taken at its word in silence" {
	ethtool -K "$card" tx-udp-segmentation on
	cp "$(command -v gsoctl)" "$BATS_TEST_TMPDIR"
	run -0 --separate-stderr "$BATS_TEST_TMPDIR/gsoctl" gso vl0
	assert_line --regexp '^UDP_L4 .* whole, as advertised$'
	assert_equal "$stderr" ""
	run -0 --separate-stderr unprivileged gsoctl path vl0
	assert_line --regexp "$card .* whole.*as advertised"
	assert_equal "$stderr" ""
	run -6 unprivileged gsoctl path vl0 --exact
}
