#!/usr/bin/env bats
# Signals at the worst moments, and readers that stop reading.
# shellcheck disable=SC2016  # expanded by the inner shells
load ../lib/common
load ../lib/devices
load ../lib/faults
load ../lib/processes

setup() {
	need_fault_library
	cd "$BATS_TEST_TMPDIR" || return
}

# signalled_at FAULT SIGNAL ARGUMENT...: gsoctl's whole process group gets SIGNAL at that moment.
# Its output is read to the end, which waits for the guardian too.
signalled_at() {
	rm -f log
	run env FAULTS="$1" FAULT_LOG=log FAULT_COMMAND="kill -$2 -\$VICTIM 2>/dev/null || :" \
		setsid -w sh -c 'VICTIM=$$ LD_PRELOAD=$FAULT_LIBRARY exec gsoctl "$@"' - "${@:3}"
}

# never_half_done SIGNAL ARGUMENT...: before whichever request the signal comes, nothing moves.
never_half_done() {
	local n before
	before=$(all_flags)
	for ((n = 1; ; n++)); do
		signalled_at run:$n "$@"
		grep -qs run log || break
		assert_failure
		assert_equal "$n: $(all_flags)" "$n: $before"
	done
	assert [ $n -gt 6 ]
}

is() {
	[ "$(flag "$1" "$2")" = "$3" ]
}

@test "SIGKILL to the process group, before any request, leaves a set on several devices undone" {
	veths 4 v
	never_half_done KILL set 'v*' gro on uso off
	assert_flag v3 rx-gro on
}

@test "so does any other fatal signal, and so it is for apply" {
	veths 2 v
	printf '[v0]\ngro = on\n[v1]\ntx = off\n' >policy.conf
	never_half_done USR1 apply policy.conf
}

@test "a write that has to be withdrawn counts as two" {
	need_tap
	ip tuntap add tap0 mode tap
	ethtool -K tap0 tso off
	never_half_done KILL set tap0 gro off tso on
	assert_failure 4
}

@test "a temporary change is restored after SIGKILL before any request" {
	veth a0 b0
	never_half_done KILL set a0 gro on -- true
}

@test "the guardian has left the process group by the first write" {
	veths 2 v
	FAULTS=pause:1 FAULT_COMMAND='ps -o pgid=,comm= --pid $PPID --ppid $PPID >seen' \
		LD_PRELOAD=$FAULT_LIBRARY gsoctl set 'v*' gro on
	run -0 awk '$2 == "gsoctl" || $2 == "offload-guard" { print $1 }' seen
	assert_equal "${#lines[@]}" 2
	assert_not_equal "${lines[0]}" "${lines[1]}"
}

@test "the enforcer's pass is all or nothing under SIGKILL too" {
	veths 4 v
	before=$(all_flags)
	printf '[v*]\ngro = on\n' >policy.conf
	signalled_at pause:3 KILL monitor --enforce policy.conf
	grep -q pause log
	assert_equal "$(all_flags)" "$before"
}

@test "Ctrl-Z waits for the end of the transaction" {
	veths 4 v
	set -m
	FAULTS=pause:2 FAULT_COMMAND='kill -TSTP $PPID' LD_PRELOAD=$FAULT_LIBRARY \
		gsoctl -q set 'v*' gro on 3>&- &
	set +m
	eventually grep -q '^State:.T' /proc/$!/status
	assert_flag v3 rx-gro on
	timeout 10 gsoctl set v0 gro off
}

@test "SIGTERM ends a set that is blocked on its report, and the change stands" {
	veth a0 b0
	stalled_pipe stalled
	gsoctl set a0 gro on >stalled 2>said 3>&- &
	eventually is_blocked_writing $!
	kill -TERM $!
	assert_exits $! 7
	grep 'cannot write to stdout: interrupted' said
	assert_flag a0 rx-gro on

	gsoctl set a0 lro on 2>stalled 3>&- &
	eventually is_blocked_writing $!
	kill -TERM $!
	assert_exits $! 4
}

@test "a temporary change that is blocked on its report is restored, and COMMAND is not run" {
	veth a0 b0
	stalled_pipe stalled
	for ending in '-- touch ran' '--revert-after 60'; do
		# shellcheck disable=SC2086  # several words
		setsid gsoctl set a0 gro on $ending &>stalled 3>&- &
		eventually is_blocked_writing $!
		kill -TERM $!
		assert_exits $! 4
		assert_flag a0 rx-gro off
	done
	assert [ ! -e ran ]
}

@test "the enforcer goes on while nobody reads it, and SIGTERM ends it" {
	veth a0 b0
	ip link add mv0 link a0 type macvlan
	printf '[a0]\ngro = on\n[mv0]\ngro-list = on\n' >policy.conf
	stalled_pipe stalled
	gsoctl monitor --enforce policy.conf &>stalled 3>&- &
	for _ in 1 2 3; do
		eventually is a0 rx-gro on
		ethtool -K a0 gro off
	done
	is_blocked_writing $!
	kill -TERM $!
	assert_exits $! 0
}

@test "it does so even if its pipe is set not to block" {
	veth a0 b0
	printf '[a0]\ngro = on\n' >policy.conf
	stalled_pipe stalled
	python3 -c 'import os, sys; os.set_blocking(1, False); os.execvp(sys.argv[1], sys.argv[1:])' \
		gsoctl monitor --enforce policy.conf >stalled 3>&- &
	for _ in 1 2; do
		eventually is a0 rx-gro on
		ethtool -K a0 gro off
	done
	eventually is a0 rx-gro on
}

@test "an enforcer that falls far behind its reader says how many lines it dropped" {
	ip netns add big
	ip netns exec big bash -c "$(declare -f veths); veths 1000 v"
	printf '[lo]\nuso = off\n' >policy.conf
	stalled_pipe stalled
	gsoctl -j -n big monitor --enforce policy.conf >stalled 3>&- &
	local enforcer=$! value
	eventually is_blocked_writing $enforcer
	# Each of these lines is over a kilobyte, and the queue holds 16 MiB.
	for value in off on off on off on off on off on off on off on off on off on; do
		gsoctl -q -n big set 'v*' tx $value sg $value rx $value rxvlan $value txvlan $value
	done
	ip netns exec big ethtool -K lo tx-udp-segmentation on
	eventually gsoctl -q -n big check policy.conf
	tr -d '\0' <stalled >log 3>&- &
	ip -n big link add late type bridge
	eventually sh -c "gsoctl -q -n big set 'v*' gro-list on && gsoctl -q -n big set 'v*' gro-list off &&
		grep -q '\"event\":\"dropped\",\"lines\":[1-9]' log"
	head -n -1 log | jq -e .event >/dev/null
}

@test "an enforcer whose reader has gone exits 7" {
	printf '[lo]\nuso = on\n' >policy.conf
	run -7 sh -c 'gsoctl monitor --enforce policy.conf >/dev/full'
	assert_output --partial 'cannot write to stdout: No space left on device'
}
