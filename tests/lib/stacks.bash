# Running tests/harness/trials.py from bats.

# run_trials SUBJECT COUNT [OPTION...]: no host may go wrong, and gsoctl may answer "unknown" on few.
# The tally is left in $output.
run_trials() {
	run python3 "$TESTS/harness/trials.py" "$1" --count "${@:2}"
	assert_success
	assert_output --regexp "(^| )hosts=$2 .*unknown=[0-9]+ .*wrong=0$"
}

# assert_covered NAME...: at least one host had each of these kinds, verdicts or traits.
assert_covered() {
	local name
	for name; do
		assert_output --regexp "(^|[[:space:]])$name=[1-9]"
	done
}

# compare_oversize COUNT: the first of the tunnels in harness/stacks/oversize.py.
compare_oversize() {
	run_trials oversize "$1"
	assert_covered split refused
	# A kernel without tso_max_size has no BIG TCP, and no limit to raise.
	[[ $(ip -d link show lo) != *tso_max_size* ]] || assert_covered whole fixed lost loss-fixed
}
