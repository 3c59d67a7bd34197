# probe against an independent capture.
# shellcheck disable=SC2154  # bats sets $stderr

# probes ADDR VERDICT SPLIT_AT DEVICE=PACKETS...: four segments to ADDR meet that fate, as
# predicted, and both probe and the witness count those packets on those devices, top down.
probes() {
	local counts="${*:4}" devices status=1
	devices=$(sed 's/=[0-9]*//g; s/ /,/g' <<<"$counts")
	[ "$2" != whole ] || status=0
	run "-$status" --separate-stderr "$TESTS/harness/witness.py" "$devices" \
		gsoctl -j probe --to "$1" --size 1000 --segs 4
	assert_equal "$stderr" "$counts"
	assert_json '"\(.verdict) \(.split_at) \(.agrees) " + ([.hops[] | "\(.name)=\(.packets)"] | join(" "))' \
		"$2 $3 true $counts"
}

# probes_master DEV: DEV is a master whose one port will be a0.
probes_master() {
	veth a0 a1
	ip link set a0 down
	ip link set a0 master "$1"
	ip link set a0 up
	ip link set "$1" up
	leads_to "$1" 10.1.0
	eventually has_carrier "$1"
	if veth_has tx-udp-segmentation; then
		probes 10.1.0.2 whole null "$1=1" a0=1
		ethtool -K a0 tx-udp-segmentation off
	else
		# On such a kernel a master's USO does not follow its ports either.
		probes 10.1.0.2 split a0 "$1=1" a0=4
		ethtool -K "$1" tx-udp-segmentation off
	fi
	probes 10.1.0.2 split "$1" "$1=4" a0=4
}

# at_once COMMAND...: a probe that has a minute to wait does not use it.
at_once() {
	timeout 30 "$@" --seconds 60
}

has_carrier() {
	[[ $(ip link show dev "$1") == *"state UP"* ]]
}

COUNTS='[.hops[] | "\(if .netns then .netns + "/" else "" end)\(.name)=\(.packets)"] | join(" ")'

# trails NETNS ADDR COUNTS SUMMARY [OPTION...]: both probe and a capture find four
# segments to ADDR on those devices, in that order. SUMMARY is "VERDICT SPLIT_AT CAUSE AGREES END".
# The capture goes by length alone, so it also counts the encrypted frames, as in $CIPHERTEXT.
trails() {
	local expected=1
	[[ $4 != whole* ]] || expected=0
	run --separate-stderr python3 "$TESTS/harness/overhear.py" \
		gsoctl -j -n "$1" probe --to "$2" --size 1000 --segs 4 "${@:5}"
	assert_equal "$stderr" "$3${CIPHERTEXT:+ $CIPHERTEXT}"
	assert_json "($COUNTS)"' + "; \(.verdict) \(.split_at) \(.cause) \(.agrees) \(.end.kind)"' "$3; $4"
	assert_equal "$status" "$expected"
}

NAMED='def named(ns; name): if ns then ns + "/" + name else name end;'

# carries NETNS ADDR PORT SERVER_NETNS SERVER_PORT WAY: both probe and the transfer find WAY.
carries() {
	local expected=1
	[[ $6 != *whole ]] || expected=0
	run --separate-stderr python3 "$TESTS/harness/follow_up.py" "${@:1:5}" \
		gsoctl -j -n "${1/#.//proc/self/ns/net}" probe --proto tcp --to "$2" --dport "$3"
	assert_equal "$stderr" "$6; 0 bytes"
	assert_json "$NAMED"'([.hops[] | named(.netns; .name)] | join(" ")) + "; " + .verdict +
		if .split_at then " at " + named(.split_netns; .split_at) else "" end' "$6"
	assert_json '.connection | [.outcome, .dport]' "[\"accepted\",$5]"
	assert_equal "$status" "$expected"
}

# departs AFTER EXPECTED SEEN: where the last answer says that the packet left the predicted way.
departs() {
	assert_json '.departure | "\(.after.name) \(.expected.name) \(.seen.name)"' "$*"
}

apply_fix() {
	local fix
	fix=$(jq -r '.fix[]' <<<"$output")
	assert [ -n "$fix" ] || return
	sh -ec "$fix"
}

# two_ways: a pod behind this router, whose routes say that 10.0.2.2 is in "far". The same address is
# also in "other", behind a device that splits.
two_ways() {
	routed pod 1
	routed far 2
	routed other 3
	ip -n other address add 10.0.2.2/32 dev eth0
	turn off to-other tx-udp-segmentation
}

# compare_probes COUNT: no random host may go wrong. The tally is left in $output.
compare_probes() {
	run python3 "$TESTS/harness/trials.py" probe --count "$1"
	assert_success
	assert_output --regexp "(^| )hosts=$1 .* wrong=0$"
}
