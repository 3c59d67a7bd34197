# Running the differential test of tests/lib/stacks from bats.

# compare_stacks COUNT [OPTION...]: no stack may go wrong.  The tally is left in $output.
compare_stacks() {
	run python3 "$TESTS/lib/stacks/differential.py" --count "$@"
	assert_success
	assert_output --regexp "(^| )stacks=$1 .* wrong=0$"
}

# assert_covered NAME...: at least one stack had each of these kinds, verdicts or traits.
assert_covered() {
	local name
	for name; do
		assert_output --regexp "(^| )$name=[1-9]"
	done
}
