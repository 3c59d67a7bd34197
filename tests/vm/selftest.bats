#!/usr/bin/env bats
load ../lib/common

@test "selftest: every case passes" {
	run -0 gsoctl selftest
	assert_line '224 passed, 0 failed, 0 skipped'
}
