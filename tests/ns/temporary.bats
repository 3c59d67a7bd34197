#!/usr/bin/env bats
# set --revert-after, and set ... -- COMMAND.
load ../lib/common
load ../lib/devices

setup() {
	veth a0 b0
	ethtool -K a0 tx off
	before=$(all_flags)
	cd "$BATS_TEST_TMPDIR" || return
}

changed() {
	[ "$(flag a0 rx-gro)" = on ]
}

restored() {
	[ "$(all_flags)" = "$before" ]
}

# on_terminal ACTION: run set on a terminal, and at the prompt type ACTION, or close it.
on_terminal() {
	python3 - "$1" <<-'EOF'
		import os, pty, sys
		pid, terminal = pty.fork()
		if not pid:
		    os.execvp("gsoctl", "gsoctl set a0 gro on tx on --revert-after 60".split())
		seen = b""
		while b"[y/n]" not in seen:
		    seen += os.read(terminal, 4096)
		if sys.argv[1] == "close":
		    os.close(terminal)
		else:
		    os.write(terminal, sys.argv[1].encode())
		sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	EOF
}

@test "--revert-after keeps the change when it is confirmed" {
	run -0 on_terminal $'\ny\n'
	changed
}

@test "--revert-after restores on no, on Ctrl-C, and when the terminal closes" {
	for action in $'n\n' $'\x03' close; do
		run -4 on_terminal "$action"
		restored
	done
}

@test "--revert-after restores when the time is up, and a pipe cannot confirm" {
	run --separate-stderr -4 setsid -w gsoctl -j set a0 gro on tx on --revert-after 0.2 <<<y
	assert_json '[.ok, .changed, .error.code]' '[false,false,4]'
	restored
}

@test "--revert-after restores after SIGKILL" {
	setsid gsoctl -q set a0 gro on tx on --revert-after 60 3>&- &
	eventually changed
	kill -KILL -- -$!
	eventually restored
}

@test "--revert-after restores while gsoctl itself is stuck on its output" {
	mkfifo stalled
	exec 7<>stalled
	run ! dd if=/dev/zero of=stalled bs=4k count=1000 oflag=nonblock
	setsid gsoctl set a0 gro on --revert-after 0.2 >stalled 3>&- &
	eventually grep -q pipe_write /proc/$!/wchan
	eventually restored
	grep -q pipe_write /proc/$!/wchan
}

@test "COMMAND sees the change, owns stdout, and gives the exit status" {
	run --separate-stderr -0 gsoctl -j set a0 gro on -- gsoctl get a0 gro
	assert_output on
	assert_said '"changed":true'
	run -42 gsoctl set a0 gro on tx on -- sh -c 'exit 42'
	run -127 gsoctl set a0 gro on -- no-such-program
	run -126 gsoctl set a0 gro on -- /dev/null
	# shellcheck disable=SC2016  # expanded by the inner shell
	run -137 gsoctl set a0 gro on -- sh -c 'kill -KILL $$'
	restored
}

@test "COMMAND does not run after a refusal" {
	run -4 gsoctl set a0 lro on -- touch ran
	assert [ ! -e ran ]
}

@test "COMMAND runs in the namespace of -n" {
	ip netns add blue
	run -0 gsoctl -q -n blue set lo uso off -- ethtool -k lo
	assert_line "tx-udp-segmentation: off"
}

@test "a signal reaches COMMAND, and the change is restored" {
	gsoctl -q set a0 gro on -- sh -c 'touch started; exec sleep 60' 3>&- &
	eventually test -e started
	kill -TERM $!
	wait $! || status=$?
	assert_equal "$status" 143
	restored
}

@test "restoring leaves alone what another run changed meanwhile" {
	gsoctl set a0 gro on -- gsoctl set a0 rx-gro-list on
	assert_flag a0 rx-gro off
	assert_flag a0 rx-gro-list on
}

@test "another run cannot succeed at a change that the restore would undo" {
	for value in on off; do
		run -4 gsoctl -q set a0 gro on -- gsoctl set a0 gro $value
		assert_output --partial "a0: rx-gro is under another gsoctl's temporary change"
		restored
	done
	gsoctl set a0 gro on
}

@test "a device that leaves during COMMAND is named, and errors keep off COMMAND's stdout" {
	run --separate-stderr -3 gsoctl -j set eth9 gro on -- true
	assert_output ""
	ip netns add blue
	run -0 gsoctl set a0 gro on -- ip link set a0 netns blue
	assert_line --partial "a0 was deleted or has left the namespace"
}
