#!/usr/bin/env bats
# Every read-only command prints, byte for byte, what tests/golden/ expects.
load ../lib/common

golden() {
	python3 "$TESTS/golden/golden.py" "$@"
}

@test "golden: show, get, gso, snapshot and save" {
	golden look
}

@test "golden: explain and decode" {
	golden explain
}

@test "golden: path" {
	golden path path-rare
}

@test "golden: path and doctor on ordinary machines" {
	golden machines inbound
}

@test "golden: dry runs and check" {
	golden change
}

@test "golden: help, usage errors and completion" {
	golden usage
}

@test "golden: one changed word is a failure" {
	printf '#!/bin/bash\nset -o pipefail\n%q "$@" | /bin/sed "s/is off/is out/"\n' \
		"$BUILD/gsoctl" >"$BATS_TEST_TMPDIR/gsoctl"
	chmod +x "$BATS_TEST_TMPDIR/gsoctl"
	BUILD=$BATS_TEST_TMPDIR run -1 golden explain
	assert_line --regexp '^\+.*which is out'
}
