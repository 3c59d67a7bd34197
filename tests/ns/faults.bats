#!/usr/bin/env bats
# Whatever fails during a transaction, and when: the full change, the earlier state, or exit 5
# with an exact list.

load ../lib/common
load ../lib/devices
load ../lib/faults

setup() {
	need_fault_library
	veth v0 v1
	# Two pairs: both ends of one in a bridge would be a loop, and flood the machine.
	veth w0 x0
	veth w1 x1
	ip link add br0 up type bridge
	ip link set w0 master br0
	ip link set w1 master br0
	ip link add follower0 up link v0 type macvlan
	# A pending wish, which a rollback has to keep.
	ethtool -K v1 sg off >/dev/null
	POLICY=$BATS_TEST_TMPDIR/policy
	printf '%s\n' '[v0]' 'gro = on' '[v1]' 'uso = off' '[br0]' 'stack = yes' 'gro-list = on' >"$POLICY"
}

# each_run FAULTS STATUSES: a plain, a pattern, a --stack and an apply run.
each_run() {
	sweep "$1" --expect="$2" -- set v0 gro on uso off
	sweep "$1" --expect="$2" -- set 'v*' gro on
	sweep "$1" --expect="$2" -- set br0,follower0 gro on --stack
	sweep "$1" --expect="$2" -- apply "$POLICY"
}

need_own_allocator() {
	! grep -q __asan_init "$BUILD/gsoctl" || skip "the sanitizer's allocator cannot be replaced"
}

@test "each netlink request fails in turn" {
	each_run send:N 7
}

@test "each reply is lost in turn" {
	each_run reply:N 7
}

@test "netlink fails for good from each request on" {
	sweep send:N- --expect=5,7 -- set v0 gro on uso off
	sweep send:N- --expect=5,7 -- apply "$POLICY"
}

@test "a driver acknowledges each write in turn, and does nothing" {
	each_run deaf:N 4
}

@test "SIGTERM arrives before each request in turn" {
	each_run term:N -15,4
}

@test "each allocation fails in turn" {
	need_own_allocator
	each_run alloc:N 7
}

@test "memory runs out for good from each allocation on" {
	need_own_allocator
	sweep 'alloc:N- deaf:2-' --expect=5,7 -- set v0,v1 gro on
}

@test "a rollback survives one more fault, wherever it strikes" {
	local fault
	for fault in send reply term; do
		sweep "$fault:N deaf:2" --expect=4 -- set v0,v1 gro on
	done
	sweep 'refuse:N deaf:2' --expect=4 -- set v0,v1 gro on
	sweep 'deaf:N refuse:2' --expect=7 -- set v0,v1 gro on
}

@test "when the rollback fails too, exit 5 lists exactly what differs" {
	sweep 'reply:N deaf:2-' --expect=5 -- set v0 gro on sg off
	sweep 'term:N refuse:2-' --expect=5 -- set v0 gro on sg off
	local fault
	for fault in deaf refuse; do
		sweep $fault:N- --expect=5 -- set 'v*' gro on
		sweep $fault:N- --expect=5 -- set br0,follower0 gro on --stack
		sweep $fault:N- --expect=5 -- apply "$POLICY"
	done
}

@test "a wish that --skip-unsupported cannot take back is no success" {
	local before
	need_tap
	ip tuntap add tap0 mode tap
	ethtool -K tap0 tx-tcp6-segmentation off
	before=$(all_flags)
	run -4 with_faults deaf:2 gsoctl set tap0 tx-tcp6-segmentation on --skip-unsupported
	assert_output --partial 'tap0: the request for tx-tcp6-segmentation'
	assert_equal "$(all_flags)" "$before"
}

@test "what the kernel's rules refuse is never written" {
	local words
	export FAULT_LOG=$BATS_TEST_TMPDIR/log
	for words in 'v0 rx off sg off tso on' 'v0,follower0 rx off gro-list on' 'v0,v1 rx off gso on'; do
		# shellcheck disable=SC2086  # several words
		run -4 with_faults '' gsoctl set $words
		assert_output --partial 'nothing changed'
		assert [ ! -e "$FAULT_LOG" ]
	done
	with_faults '' gsoctl set v0 sg off tso on --skip-unsupported
	assert_equal "$(cat "$FAULT_LOG")" write
}

@test "a card that is detached for a while is waited for" {
	with_faults detach:1-5 gsoctl set 'v*' gro on
	assert_flag v0 rx-gro on
	assert_flag v1 rx-gro on
	printf '[driver:veth]\ngro = on\n' >"$POLICY"
	run -1 with_faults detach:2-9 gsoctl -j check "$POLICY"
	assert_json '.devices | length' 6
	# The restore waits too.
	with_faults detach:2-6 gsoctl set w0 gro on -- true
	assert_flag w0 rx-gro off
}

@test "a card that stays detached is not taken for gone" {
	local before pids=() status
	before=$(all_flags)
	cd "$BATS_TEST_TMPDIR"
	printf '[driver:veth]\ngro = off\n' >"$POLICY"
	# Each waits for some seconds.
	with_faults detach:1- gsoctl check "$POLICY" 2>said 3>&- &
	pids+=($!)
	with_faults detach:1- gsoctl get driver:veth gro 2>/dev/null 3>&- &
	pids+=($!)
	run -4 with_faults detach:1- gsoctl set 'v*' gro on --skip-unsupported
	assert_output --partial 'rx-gro cannot turn on: the card stays detached'
	assert_equal "$(all_flags)" "$before"
	for pid in "${pids[@]}"; do
		wait "$pid" && status=0 || status=$?
		assert_equal $status 7
	done
	grep 'lo has been detached for 5 s' said
	# Where the driver is only shown, it does not hold up the rest.
	with_faults detach:1- gsoctl snapshot >/dev/null
}

@test "many devices are written in bursts, and a fault in any leaves all or nothing" {
	local before
	veths 130 many
	sweep reply:N --expect=0,7 -- set 'many*' gro on
	sweep term:N --expect=4 -- set 'many*' gro on
	before=$(all_flags)
	run -4 with_faults deaf:70 gsoctl set 'many*' gro on
	run -7 with_faults refuse:40-41 gsoctl set 'many*' gro on
	assert_equal "$(all_flags)" "$before"
}

@test "a burst follows a renamed device, spares the heir of its name, and leaves out a deleted one" {
	veths 130 many
	FAULT_COMMAND='ip link set many40 name old && ip link set v0 name many40 && ip link delete many50' \
		run -0 with_faults pause:1 gsoctl -j set 'many*' gro on
	assert_json '[.devices[] | select(.changes != [])] | length' 128
	assert_flag old rx-gro on
	assert_flag many40 rx-gro off
	assert_equal "$(all_flags | grep -A40 '^Features for many' | grep -c 'generic-receive-offload: on')" 127
}

@test "a dump that the kernel cuts short loses no device" {
	local expected faults
	expected=$(gsoctl -j show)
	for faults in cut:1 cut:1-; do
		run -0 with_faults $faults gsoctl -j show
		assert_output "$expected"
	done
	sweep cut:N --expect=0 -- set 'v*,w*' gro on
}

@test "a kernel without ethtool netlink gets exit 7 and one sentence" {
	local before faults command
	before=$(all_flags)
	for faults in absent:1- old:1-; do
		for command in show 'get v0 gro' 'set v0 gro on' 'gso v0' snapshot monitor "apply $POLICY"; do
			# shellcheck disable=SC2086  # several words
			run -7 with_faults $faults gsoctl $command
			assert_output --regexp '^gsoctl: this kernel has no ethtool netlink; [^:]*Linux 5\.7[^:]*$'
		done
		run -7 --separate-stderr with_faults $faults gsoctl -j set v0 gro on
		assert_json '[.ok, .error.code]' '[false,7]'
	done
	assert_equal "$(all_flags)" "$before"
}
