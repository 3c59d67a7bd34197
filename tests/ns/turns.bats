#!/usr/bin/env bats
# Who may hold up a change: another gsoctl that is at work, and nobody else.
# shellcheck disable=SC2016  # expanded by the inner shells
load ../lib/common
load ../lib/devices
load ../lib/faults
load ../lib/processes

setup() {
	need_fault_library
	veth a0 b0
	ethtool -K lo tx-udp-segmentation on tso on
	cd "$BATS_TEST_TMPDIR" || return
}

# hold_turn [OPTION...]: a set of lo stops just before its write, until the file "go" appears.
hold_turn() {
	FAULTS=pause:1 FAULT_COMMAND='touch holding; until [ -e go ]; do sleep 0.05; done' \
		LD_PRELOAD=$FAULT_LIBRARY gsoctl -q "$@" set lo uso off 3>&- &
	holder=$!
	eventually test -e holding
}

# waits_its_turn COMMAND...: COMMAND, a gsoctl, changes nothing until the holder has finished.
waits_its_turn() {
	"$@" -q set a0 gro on 3>&- &
	sleep 0.5
	assert_flag a0 rx-gro off
	touch go
	assert_exits $! 0
	assert_exits "$holder" 0
	assert_flag a0 rx-gro on
}

is() {
	[ "$(flag "$1" "$2")" = "$3" ]
}

@test "a process without privilege holds up neither set nor the enforcer" {
	squat
	timeout 10 gsoctl set a0 gro on
	assert_flag a0 rx-gro on
	timeout 10 gsoctl set a0 gro off -- gsoctl get a0 gro
	printf '[b0]\ngro = on\n' >policy.conf
	gsoctl -q monitor --enforce policy.conf 3>&- &
	eventually is b0 rx-gro on
}

@test "nor can it widen a real lease, or bend what is saved" {
	squat
	gsoctl set a0 gro on -- gsoctl set a0,b0 uso off
	assert_flag a0 tx-udp-segmentation off
	run -4 gsoctl set a0 gro on -- gsoctl set a0 gro off
	assert_equal "$(gsoctl -q set a0 gro on -- gsoctl save 2>/dev/null)" "$(gsoctl save)"
}

@test "runs still take turns beside such a process" {
	squat
	hold_turn
	waits_its_turn gsoctl
}

@test "they take turns with every file system read-only" {
	hold_turn
	waits_its_turn unshare --mount sh -ec '
		for point in / /run /tmp /dev/shm /proc; do mount -o remount,bind,ro $point 2>/dev/null || :; done
		if touch /run/writable 2>/dev/null; then exit 1; fi
		exec gsoctl "$@"' -
}

@test "root outside and root inside a user namespace take turns" {
	unshare --user --map-root-user --net sleep 120 3>&- &
	local inner=$!
	eventually grep -q sleep /proc/$inner/comm
	hold_turn -n $inner
	nsenter --user --net --preserve-credentials --target $inner gsoctl -q set lo uso on 3>&- &
	sleep 0.5
	run ! has_ended $!
	touch go
	assert_exits $! 0
	assert_exits "$holder" 0
	assert_equal "$(flag_in $inner lo tx-udp-segmentation)" on
}

@test "a run that is killed gives up its turn, and one that waits can be interrupted" {
	hold_turn
	gsoctl set a0 gro on 2>said 3>&- &
	sleep 0.3
	kill -TERM $!
	assert_exits $! 4
	grep 'interrupted while waiting for another gsoctl' said
	end_process "$holder"
	touch go
	timeout 10 gsoctl set a0 gro on
}

@test "a run that reads its device only once before the write has had its turn since before that" {
	GSOCTL_DEBUG=netlink gsoctl set a0 gro on 2>requests
	assert_equal "$(grep -c FEATURES_GET requests)" 2
	FAULT_COMMAND='timeout --foreground 0.5 gsoctl set a0 gro off 2>said || :' \
		with_faults run:3 gsoctl set a0 uso off
	assert_flag a0 rx-gro on
	run ! grep -v 'interrupted while waiting' said
}

@test "a turn that is kept in one namespace does not keep the enforcer from the others" {
	ip netns add blue
	hold_turn -n blue
	printf '[lo]\ntso = off\n' >policy.conf
	gsoctl -q -A monitor --enforce policy.conf 3>&- &
	eventually is lo tx-tcp-segmentation off
	assert_equal "$(flag_in blue lo tx-tcp-segmentation)" on
	touch go
	eventually ip netns exec blue gsoctl -q check policy.conf
}

@test "a lease whose guardian does not answer is taken to cover everything" {
	run -4 gsoctl -q set a0 gro on -- sh -c 'pkill -STOP -P $PPID offload-guard; gsoctl set b0 gro on'
	assert_output --partial "b0: rx-gro may be under another gsoctl's temporary change"
	assert_flag a0 rx-gro off
}

@test "without privilege, a change during another's lease is still not permitted" {
	run -6 gsoctl -q set a0 gro on -- setpriv --bounding-set=-all --inh-caps=-all gsoctl set b0 gro on
}
