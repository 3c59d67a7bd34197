#!/usr/bin/env bats
# Devices come, go, move and swap names while a command runs.
# shellcheck disable=SC2030,SC2031  # the checks run inside the test that sets $status

load ../lib/common
load ../lib/faults

setup() {
	need_fault_library
	ip netns add away
}

# at_each_request SETUP INTERFERENCE CHECK ARGUMENT...
# For each netlink request of the gsoctl command in turn: run SETUP, have the ip commands of
# INTERFERENCE happen just before that request, and run CHECK. Leaves the statuses in $seen.
at_each_request() {
	local n
	export FAULT_LOG=$BATS_TEST_TMPDIR/log FAULT_COMMAND="printf '$2\n' | ip -batch -"
	seen=
	for ((n = 1; ; n++)); do
		rm -f "$FAULT_LOG"
		$1
		run with_faults "run:$n ${ALSO:-}" gsoctl "${@:4}"
		grep -qs run "$FAULT_LOG" || break
		echo "before request $n: exit $status: $output"
		$3
		seen+=$status
	done
}

# Deleting a device takes the kernel a while, so each round only moves the last one's aside.
fresh_devices() {
	local name
	round=$((${round:-0} + 1))
	for name in a b c old; do
		echo "link set dev $name name x$round$name"
	done | ip -force -batch - 2>/dev/null || :
	printf 'link add %s type veth\n' 'name a' 'name b' 'name c' | ip -batch -
}

gro_of() {
	local name
	for name; do
		ethtool -k "$name" | sed -n 's/^generic-receive-offload: //p'
	done | paste -sd ' '
}

all_or_none() {
	case $status in
	0) assert_equal "$(gro_of a c)" 'on on' ;;
	3 | 4) assert_equal "$(gro_of a c)" 'off off' ;;
	*) fail "exit $status" ;;
	esac
}

@test "a named device that vanishes at any moment leaves the others as they were" {
	at_each_request fresh_devices 'link delete dev b' all_or_none set a,b,c gro on
	assert_regex "$seen" '^3+4+0*$'
}

@test "a device that a pattern matched and that vanishes is left out" {
	at_each_request fresh_devices 'link delete dev b' all_or_none set '[abc]' gro on
	assert_regex "$seen" '^0+$'
}

# Either the heir had the name by the time of request $LOOKUP, which reads it, or it is left alone.
heir_is_spared() {
	case $status/$(gro_of old b) in
	'0/off on') [ "$n" -le "$LOOKUP" ] ;;
	'0/on off' | '4/off off') ;;
	'0/off off') [ -n "${PATTERN:-}" ] && [ "$n" -le "$LOOKUP" ] ;;
	*) fail "the renamed device and the heir: $(gro_of old b)" ;;
	esac
}

@test "a device that inherits a name at any moment is not changed" {
	local swap='link set dev b name old\nlink set dev c name b'
	LOOKUP=3 at_each_request fresh_devices "$swap" heir_is_spared set b gro on
	assert_regex "$seen" 4
	LOOKUP=5 PATTERN=1 at_each_request fresh_devices "$swap" heir_is_spared set 'b*' gro on
}

with_gro_on_c() {
	fresh_devices
	ethtool -K c gro on
}

rolled_back_by_identity() {
	# If the heir is the one that was looked up, there is nothing to change in it.
	assert_regex "$status" '[04]'
	assert_equal "$(gro_of old b)" 'off on'
}

@test "a rollback follows a renamed device, and spares the heir of its name" {
	ALSO=deaf:1 at_each_request with_gro_on_c 'link set dev b name old\nlink set dev c name b' \
		rolled_back_by_identity set b,lo gro on gro-list on
	assert_regex "$seen" 4
}

@test "the restore after a command follows a renamed device, and spares the heir" {
	with_gro_on_c
	gsoctl set b gro on -- sh -c 'ip link set dev b name old && ip link set dev c name b'
	assert_equal "$(gro_of old b)" 'off on'
}

@test "a restore spares a device that has moved in under the same ifindex" {
	ip link add name b index 500 type veth
	ip -n away link add stranger index 500 type veth
	ip netns exec away ethtool -K stranger gro on
	run gsoctl set b gro on -- sh -c "ip link delete dev b && ip -n away link set stranger netns $$"
	assert_flag stranger rx-gro on
	assert_failure 5
}

with_policy() {
	fresh_devices
	ip -n away link set dev b name "x${round}b" 2>/dev/null || :
	printf '[%s]\ngro = on\ngso_max_segs = 9\n' "$SELECTOR" >"$BATS_TEST_TMPDIR/policy"
}

# state_of DEV [NETNS]
state_of() {
	local in=(${2:+ip netns exec "$2"})
	echo "$("${in[@]}" ethtool -k "$1" | sed -n 's/^generic-receive-offload: //p')" \
		"$("${in[@]}" ip -d link show dev "$1" | grep -o 'gso_max_segs [0-9]*' | cut -d' ' -f2)"
}

CHANGED='on 9' UNCHANGED='off 65535'

all_three_or_none() {
	local expected=$UNCHANGED
	[ "$status" -ne 0 ] || expected=$CHANGED
	assert_regex "$status" '[034]'
	assert_equal "$(state_of a), $(state_of old), $(state_of c)" "$expected, $expected, $expected"
}

@test "a device that is renamed and readdressed at any moment gets the whole change, or none does" {
	local rename='link set dev b name old address 02:00:00:00:00:77'
	SELECTOR='a,b*,c,old*' at_each_request with_policy "$rename" \
		all_three_or_none apply "$BATS_TEST_TMPDIR/policy"
	assert_regex "$seen" '^0+$'
	SELECTOR=a,b,c at_each_request with_policy "$rename" all_three_or_none \
		apply "$BATS_TEST_TMPDIR/policy"
	assert_regex "$seen" '^3+4+0{9,}$'
}

@test "a driver: selector finds a device that is renamed before its driver is asked" {
	ip link add name b type bridge
	FAULT_COMMAND='ip link set dev b name old' with_faults ask:1 gsoctl set driver:bridge gro off
	assert_flag old rx-gro off
}

moved_one_is_whole() {
	local expected=$UNCHANGED
	[ "$status" -ne 0 ] || expected=$CHANGED
	assert_regex "$status" '[034]'
	assert_equal "$(state_of a), $(state_of c)" "$expected, $expected"
	assert_regex "$(state_of b away)" "^($expected|$UNCHANGED)$"
}

@test "a device that is moved at any moment takes no part of a change along" {
	SELECTOR=a,b,c at_each_request with_policy 'link set dev b netns away' moved_one_is_whole \
		apply "$BATS_TEST_TMPDIR/policy"
	assert_regex "$seen" '^3+4+0*$'
	SELECTOR='[abc]' at_each_request with_policy 'link set dev b netns away' moved_one_is_whole \
		apply "$BATS_TEST_TMPDIR/policy"
	assert_regex "$seen" '^0+$'
}

@test "a rollback follows a device that is moved at any moment" {
	SELECTOR='[abc]' ALSO=deaf:1 at_each_request with_policy 'link set dev b netns away' \
		moved_one_is_whole apply "$BATS_TEST_TMPDIR/policy"
	assert_regex "$seen" '^4+$'
}

not_said_to_be_as_it_was() {
	[ "$(state_of b away)" = "$UNCHANGED" ] || assert_regex "$status" '[05]'
}

@test "nor does a change of one write deny what a device has taken along" {
	SELECTOR=b at_each_request with_policy 'link set dev b netns away' not_said_to_be_as_it_was \
		set b gro on
	assert_regex "$seen" '^3+4+5$'
}

with_macvlan() {
	fresh_devices
	ip link delete mv0 2>/dev/null || :
	ip link add name mv0 link b type macvlan
}

lower_has_changed() {
	assert_equal "$status $(gro_of mv0 old b)" '0 on on off'
}

@test "--stack follows a lower device that is renamed at any moment" {
	at_each_request with_macvlan 'link set dev b name old\nlink set dev c name b' lower_has_changed \
		set mv0 gro on --stack
}

# churn PREFIX: until $BATS_TEST_TMPDIR/stop appears, or for two minutes.
churn() {
	local deadline=$((SECONDS + 120)) i
	while [ ! -e "$BATS_TEST_TMPDIR/stop" ] && [ $SECONDS -lt $deadline ]; do
		for i in 1 2 3 4 5 6 7 8; do
			printf 'link %s\n' "add name $1a$i group $2 type veth peer name $1b$i" \
				"add name $1m$i link $1a$i type macvlan" "set dev $1b$i master br0" \
				"set dev $1a$i name $1r$i" "add name $1a$i group $2 type vxlan id $2$i dstport 4789 dev $1r$i"
		done | ip -batch -
		ip link set dev "$1b1" netns away
		ip link delete group "$2"
		echo >>"$BATS_TEST_TMPDIR/rounds"
	done
}

@test "under continuous churn, every command ends, and with a true answer" {
	local round value command pids=() policy=$BATS_TEST_TMPDIR/policy
	ip link add br0 type bridge
	printf 'link add s%s type veth\n' {1..60} | ip -batch -
	printf '[kind:veth]\ngro-list = on\n' >"$policy"
	churn p 1 3>&- &
	pids+=($!)
	churn q 2 3>&- &
	pids+=($!)
	gsoctl -j monitor >"$BATS_TEST_TMPDIR/events" 3>&- &
	local monitor=$!
	eventually test -s "$BATS_TEST_TMPDIR/rounds"

	for ((round = 0; round < ${CHURN_ROUNDS:-3}; round++)); do
		for command in show '-A show' gso 'explain all' snapshot '-A snapshot' save 'get all gro' \
			'show driver:veth' 'set kind:veth uso off --dry-run' "apply $policy" 'set br0 tso on'; do
			# shellcheck disable=SC2086  # several words
			timeout 30 gsoctl $command >/dev/null || fail "$command: exit $?"
		done
		for command in 'path br0' "check $policy" 'get pa1 gro' 'set qa1 uso off'; do
			# shellcheck disable=SC2086
			run timeout 30 gsoctl $command
			assert_regex "$command: $status: $output" '^[^:]*: [0134]:'
		done
		for value in on off; do
			timeout 30 gsoctl -q set kind:veth gro $value
			assert_equal "$(gro_of s1 s30 s60)" "$value $value $value"
		done
		assert_equal "$(gsoctl -j show 's*' gro | jq '.devices | length')" 60
	done

	kill -0 "${pids[@]}" $monitor
	touch "$BATS_TEST_TMPDIR/stop"
	wait "${pids[@]}"
	kill $monitor
	wait $monitor || [ $? = 143 ]
	jq -se 'map(.event) | contains(["added", "removed", "renamed"])' "$BATS_TEST_TMPDIR/events"
}
