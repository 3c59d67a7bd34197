#!/usr/bin/env bats
# tests/run and the need_* probes, on a tree of made-up tests whose guests are only a script, and the
# judge of harness/trials.py, on a gsoctl that lies.
# shellcheck disable=SC2016  # the shell's syntax is the data here
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p tests/{lib,ns,unit,vm} build/tests/unit bin
	cp "$TESTS"/{run,sandbox} tests
	cp "$TESTS/lib/common.bash" tests/lib
	ln -s "$TESTS/../contrib" .
	: >tests/expected-skips
	program tests/vm/fetch :
	program tests/vm/vmrun 'echo "$1 $VM_SMP" >>boots; GUEST=$1 exec bash -c "$2"'
}

# program FILE SCRIPT
program() {
	printf '#!/bin/bash\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# add_test FILE NAME BODY
add_test() {
	printf '@%s "%s" {\n%s\n}\n' test "$2" "$3" >>"tests/$1.bats"
}

# unit_program SCRIPT
unit_program() {
	: >tests/unit/a.c
	program build/tests/unit/a "$1"
}

# harness STATUS SUMMARY [VARIABLE=VALUE...] COMMAND...
harness() {
	run "-$1" env -i PATH="$PWD/bin:/usr/bin:/bin" "${@:3}" 3>&-
	assert_equal "${lines[-1]}" "$2"
}

@test "a unit program that is not built fails the run" {
	unit_program 'echo 1..1; echo ok 1 - a'
	harness 0 "1 passed, 0 failed, 0 skipped" tests/run unit
	: >tests/unit/b.c
	harness 1 "1 passed, 1 failed, 0 skipped" tests/run unit
	assert_line --partial "FAILED: unit/b: not built"
}

@test "a run that executes nothing fails" {
	add_test ns/a one 'skip no'
	harness 1 "0 passed, 1 failed, 1 skipped" tests/run ns
	assert_line "FAILED: no test was executed"
	harness 1 "0 passed, 1 failed, 0 skipped" tests/run -f two ns
	harness 1 "0 passed, 1 failed, 0 skipped" tests/run tests/ns/absent.bats
	run -2 tests/run
}

@test "a plan that is cut short, empty or missing fails, and so does a bad status" {
	unit_program 'echo 1..2; echo ok 1 - a'
	harness 1 "1 passed, 1 failed, 0 skipped" tests/run unit
	assert_line "FAILED: unit/a: reported 1 of 2 tests (status 0)"
	unit_program 'echo ok 1 - a'
	harness 1 "1 passed, 1 failed, 0 skipped" tests/run unit
	unit_program 'echo 1..0'
	harness 1 "0 passed, 1 failed, 0 skipped" tests/run unit
	unit_program 'echo 1..1; echo ok 1 - a; exit 23'
	harness 1 "1 passed, 1 failed, 0 skipped" tests/run unit
	assert_line "FAILED: unit/a: ended abnormally (status 23)"
}

@test "without bats the run fails" {
	unit_program 'echo 1..1; echo ok 1 - a'
	add_test ns/a one true
	ln -s /usr/bin/{basename,cat,dirname,env,flock,grep,mktemp,nproc,rm,wc} bin
	harness 1 "1 passed, 1 failed, 0 skipped" PATH="$PWD/bin" tests/run unit ns
	assert_line "FAILED: bats is not installed"
}

@test "CI accepts a skip only for the listed place, reason and test" {
	add_test ns/a one true
	add_test ns/a two 'skip "no luck"'
	harness 0 "1 passed, 0 failed, 1 skipped" tests/run ns
	printf '[5.10]\nno luck\n\ttwo\n[host]\nno time\n\ttwo\nno luck\n\ttw\n' >tests/expected-skips
	harness 1 "1 passed, 1 failed, 0 skipped" CI=true tests/run ns
	assert_line "FAILED: ns/a.bats: two: skipped unexpectedly: no luck"
	harness 0 "1 passed, 0 failed, 1 skipped" CI=true tests/run -k 5.10 ns
	harness 1 "1 passed, 1 failed, 0 skipped" CI=true tests/run -k 6.1 ns
	printf '\ttw*\n' >>tests/expected-skips
	harness 0 "1 passed, 0 failed, 1 skipped" CI=true tests/run ns
}

@test "what the host's kernel lacks runs in a guest, and must pass there" {
	local lacking='[ -n "$GUEST" ] || skip "this kernel has no luck"'
	add_test ns/a one true
	add_test ns/a 'o.e (a|b) [c]* \"d\" \$e' "$lacking"
	harness 0 "1 passed, 0 failed, 1 skipped" tests/run ns
	assert [ ! -e boots ]
	harness 0 "2 passed, 0 failed, 0 skipped" CI=true tests/run ns
	assert_equal "$(cat boots)" "7.3 2"

	add_test ns/b fails "$lacking; false"
	add_test ns/b skips 'skip "this kernel has no luck"'
	add_test vm/c three true
	harness 1 "3 passed, 2 failed, 0 skipped" VM_KERNELS=6.1 tests/run vm ns
	assert_line --partial "FAILED: vm 7.3, for the host: fails"
	assert_line "FAILED: vm 7.3, for the host: skips: skipped unexpectedly: this kernel has no luck"
}

@test "the guests are those asked for, or the usual ones that a file names" {
	add_test vm/a one true
	add_test vm/b two true
	echo '# guests: 5.10 7.3' >>tests/vm/b.bats
	harness 0 "6 passed, 0 failed, 0 skipped" tests/run vm
	assert_equal "$(sort -V boots | xargs)" "5.10 1 6.1 1 6.12 1 7.3 2"
	harness 0 "2 passed, 0 failed, 0 skipped" VM_KERNELS=6.18 tests/run vm
	harness 0 "1 passed, 0 failed, 0 skipped" tests/run -k 6.1 -f two vm
	program tests/vm/vmrun 'exit 125'
	harness 1 "0 passed, 1 failed, 0 skipped" tests/run -k 6.1 vm
}

@test "a guest that cannot be had is left out and named, unless it was asked for or this is CI" {
	add_test vm/a one :
	program tests/vm/fetch '[ "$1" != 5.10 ]'
	harness 0 "3 passed, 0 failed, 0 skipped" tests/run vm
	assert_line "LEFT OUT: the guest 5.10, which cannot be had"
	harness 1 "3 passed, 1 failed, 0 skipped" CI=true tests/run vm
	harness 1 "1 passed, 1 failed, 0 skipped" tests/run -k 5.10 -k 6.1 vm
}

@test "a probe skips on the kernel's refusal, and fails on any other error" {
	echo 'load ../lib/common' >tests/ns/a.bats
	add_test ns/a present 'need_kind veth'
	add_test ns/a kind 'need_kind nosuch'
	add_test ns/a qdisc 'need_qdisc nosuch'
	add_test ns/a feature 'need_feature rx-nosuch'
	add_test ns/a broken 'need_qdisc tbf rate nonsense'
	harness 1 "1 passed, 1 failed, 3 skipped" tests/run ns
	assert_line "FAILED: ns/a.bats: broken"
}

# lying FILTER STATUS SUBJECT [OPTION...]: the trials, while jq's FILTER rewrites each answer of path.
# $stored tells FILTER whether the answer is from a snapshot.
lying() {
	program bin/gsoctl '[[ " $* " == *" path "* ]] || exec "$BUILD/gsoctl" "$@"
		[[ $* == *--from* ]] && stored=true || stored=false
		answer=$("$BUILD/gsoctl" "$@" | jq -c --argjson stored $stored "$LIE")
		echo "$answer"
		jq -e ".verdict == \"whole\"" <<<"$answer" >/dev/null'
	LIE=$1 PATH=$PWD/bin:$PATH run "-$2" python3 "$TESTS/harness/trials.py" "${@:3}"
}

# caught COMPLAINT FILTER SUBJECT [OPTION...]
caught() {
	lying "$2" 1 "${@:3}"
	assert_line --regexp "^seed [0-9]+: $1"
}

@test "the judge catches a false verdict, split, hop or fix" {
	need_kind macvlan
	need_feature rx-udp-gro-forwarding
	# A macvlan passes the packet on whole, and its lower device splits it.
	local case=(cases --seed 7)
	lying . 0 "${case[@]}"
	caught "wrong verdict" '.verdict = "whole"' "${case[@]}"
	caught "wrong split_at" '.split_at = .hops[0].name' "${case[@]}"
	caught "wrong hops" '.hops[0].verdict = "split"' "${case[@]}"
	caught "wrong hops" 'del(.hops[-1])' "${case[@]}"
	caught "wrong order" '.hops |= reverse' "${case[@]}"
	caught "the fix did not help" '.fix = ["true"]' "${case[@]}"
	caught "a needless fix" '.fix = ["true"]' cases --seed 1
	caught "the snapshot answers otherwise" 'if $stored then .cause = "lie" else . end' stacks
}

@test "the judge catches a false end, cause or size, and a fix that is kept back" {
	need_tap
	local hosts=(hosts --seed 12 --count 4 --snapshot-every 9)
	caught "wrong end" '.end = {kind: "nic", reason: null}' "${hosts[@]}"
	caught "wrong cause" '.cause = (.cause | if . then "lie" else . end)' "${hosts[@]}"
	caught "a sender's segments have" '.size -= 1' "${hosts[@]}"
	caught "a fix was missed" '.fix = []' "${hosts[@]}"
}

@test "the judge catches a false verdict or merging device on the way in" {
	need_tap
	need_kind vxlan
	need_qdisc tbf
	need_veth_gro
	# The card merges TCP for a vxlan.
	caught "wrong verdict" '.verdict = "unmerged"' inbound --seed 19 --snapshot-every 9
	caught "wrong merging device" '.gro.device = "tun0"' inbound --seed 19 --snapshot-every 9
}

@test "unknown is accepted on 3 of 100 hosts or stacks and no more, and excuses no false hop" {
	need_tap
	local subject doubt='.verdict = "unknown" | .end.reason = "lie" | .hops = [] | .fix = [] |
		(.split_at, .split_netns, .cause) = null'
	for subject in stacks hosts; do
		lying "$doubt" 1 $subject --seed 1 --count 4 --snapshot-every 9
		assert_line "gsoctl answers unknown on 4 hosts, and may on only 3"
		assert_output --regexp " unknown=4 .*wrong=0$"
	done
	lying "$doubt" 0 stacks --count 3
	caught "wrong hops" "[.hops[0] | .verdict = \"fails\"] as \$false | $doubt | .hops = \$false" stacks
}
