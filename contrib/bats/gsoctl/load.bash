# SPDX-License-Identifier: GPL-2.0-or-later
# Assertions about network offloads, and a throwaway namespace, for bats tests. See scripts.md.
# Loading this only defines functions. None of them touches bats's $output or $status.

# assert_offload [-n NETNS] [--stack] SELECTOR SETTING VALUE: every selected device has that value.
assert_offload() {
	local where=() stack=() words=() said code=0
	while [ $# -gt 0 ]; do
		case $1 in
		--stack) stack=("$1") ;;
		-A | --all-netns | --netns=* | --from=*) where+=("$1") ;;
		-n | --netns | --from)
			where+=("$1" "${2-}")
			[ $# -lt 2 ] || shift
			;;
		*) words+=("$1") ;;
		esac
		shift
	done
	# Without a value, get would only print the state, and succeed.
	if [[ ${#words[@]} -ne 3 || ! ${words[0]} || ! ${words[2]} ]]; then
		_gsoctl_fail 'wrong arguments' \
			'usage: assert_offload [-n NETNS] [--stack] SELECTOR SETTING VALUE'
		return
	fi
	said=$(gsoctl get "${where[@]}" "${stack[@]}" -- "${words[@]}" 2>&1) || code=$?
	if [ $code -eq 0 ]; then
		# A warning means that the assertion says less than it seems to, so bats is to show it.
		[ -z "$said" ] || echo "# ${said//$'\n'/$'\n# '}" >&3 || :
		return 0
	fi
	[ $code -ne 1 ] || said+=$'\n'$(gsoctl explain "${where[@]}" -- "${words[@]:0:2}" 2>&1) || :
	_gsoctl_fail "expected ${words[0]} to have ${words[1]} ${words[2]}" "$said"
}

# assert_whole PROBE-ARGUMENT...: a real super-packet stays whole.
assert_whole() {
	_gsoctl_probe 'expected the packet to stay whole' whole "$@"
}

# assert_split_at [NETNS/]DEVICE PROBE-ARGUMENT...: a real super-packet is split there.
assert_split_at() {
	_gsoctl_probe "expected the packet to be split at ${1-}" "split:${1-}" "${@:2}"
}

# gsoctl_netns: give the test network, mount and PID namespaces of its own. Call it first in setup.
#
# A shell cannot move itself into a namespace, so this one replaces itself with a new run of the same
# test, in which the call returns at once. The test's end is that of the PID namespace, so the kernel
# removes whatever it has left, however it ends.
gsoctl_netns() {
	[[ $PPID != 1 || ${_GSOCTL_NETNS-} != "$(readlink /proc/self/ns/net)" ]] || return 0

	# They would clean up among the host's devices. The new run defines them again.
	# shellcheck disable=SC2317  # bats calls them
	{
		teardown() { :; }
		teardown_file() { :; }
	}
	if [ "$BASHPID" != $$ ]; then
		# No status that a subshell returns is sure to stop the test, or its teardown.
		echo '# gsoctl_netns: it cannot be called by run, in a pipeline or in a subshell' >&3
		kill -KILL $$
		exit 1
	fi
	[ "${0##*/}" = bats-exec-test ] || _gsoctl_abort 'call gsoctl_netns in setup, or in a test'

	local word said command user
	while IFS= read -r -d '' word; do
		[[ $word != PWD=* ]] || cd -- "${word#PWD=}" || exit
	done <"/proc/$$/environ"
	mapfile -d '' command <"/proc/$$/cmdline" || exit
	PATH=$PATH:/usr/sbin:/sbin
	for user in '' --map-root-user; do
		said=$( (_gsoctl_exec_isolated "$user" test -d "$BATS_RUN_TMPDIR") 2>&1) || continue
		# bats insists on making the test's directory, and names its other files after the pid.
		rm -rf -- "${BATS_TEST_TMPDIR:?}" || exit
		BATS_RUN_TMPDIR=$(mktemp -d "$BATS_RUN_TMPDIR/netns.XXXXXX") || exit
		# The new run has its own countdown for BATS_TEST_TIMEOUT.
		[ -z "${BATS_killer_pid-}" ] || bats_abort_timeout_countdown "$BATS_killer_pid"
		_gsoctl_exec_isolated "$user" "${command[@]}" >&3 2>&3
	done
	_gsoctl_abort "${said:-TMPDIR must not be below /run, which the test gets empty}"
}

# _gsoctl_exec_isolated UNSHARE-OPTION COMMAND...
# The host's /run has the names of its namespaces and the sockets of its network managers, and its
# /sys has its devices. The shell stays, as process 1, to reap orphans.
_gsoctl_exec_isolated() {
	# shellcheck disable=SC2016  # expanded by the inner shell
	exec unshare ${1:+"$1"} --net --mount --pid --fork --kill-child --mount-proc "$BASH" -ec '
		mount -n -t tmpfs -o mode=755 run /run
		mount -n -t sysfs sys /sys 2>/dev/null || mount -n -t tmpfs sys /sys
		ip link set lo up
		_GSOCTL_NETNS=$(readlink /proc/self/ns/net) "$@"
		exit' gsoctl_netns "${@:2}"
}

# _gsoctl_abort REASON: ends the test even where a failure would be ignored.
_gsoctl_abort() {
	_gsoctl_fail 'cannot make a network namespace' "$1" || :
	exit 1
}

# _gsoctl_probe TITLE EXPECTED PROBE-ARGUMENT...
_gsoctl_probe() {
	local said
	said=$(gsoctl probe --expect="$2" "${@:3}" 2>&1) || _gsoctl_fail "$1" "$said"
}

# _gsoctl_fail TITLE TEXT: in the layout of bats-assert.
_gsoctl_fail() {
	printf '\n-- %s --\n%s\n--\n\n' "$1" "$2" >&2
	return 1
}
