#!/usr/bin/env bats
# The bats library, as its users run it. The sandbox stands for their host.
# shellcheck disable=SC2016  # the inner tests are data here
load ../lib/common
load ../lib/trace

setup() {
	veth host0 host1
	ip netns add blue
	# Another user may be unable to enter the checkout, or bats's directories.
	PUBLIC=$(mktemp -d -p /tmp)
	chmod 777 "$PUBLIC"
	cd "$PUBLIC" || return
	cp -r "$TESTS/../contrib/bats" lib
	HOST=$(host_state)
}

teardown() {
	clean_up
	rm -rf "$PUBLIC"
}

host_state() {
	ip -br link show | cut -d ' ' -f 1
	ip netns list
	all_flags
	cat /proc/self/mounts /sys/class/net/*/mtu
}

assert_nothing_left() {
	assert_equal "$(host_state)" "$HOST"
	run -1 grep -las '^sleep.98[7]' /proc/[0-9]*/cmdline
}

# inner_tests: stdin becomes inner.bats, with TEST for the word that bats would replace here too.
inner_tests() {
	{
		echo 'bats_load_library gsoctl'
		sed 's/^TEST /@test /'
	} >inner.bats
}

# inner_bats [OPTION...]: behind the words of $AS, and with none of this run's variables.
inner_bats() {
	# shellcheck disable=SC2046,SC2086  # words
	$AS env $(compgen -e -P '-u ' BATS_) BATS_LIB_PATH="$PUBLIC/lib" TMPDIR="$PUBLIC" \
		PATH="$PUBLIC:${PATH//"$BATS_LIBEXEC:"/}" "$BATS_ROOT/bin/bats" --tap "$@" inner.bats 3>&-
}

take_example() {
	sed -n '/^```bash$/,/^```$/ { /^```/!p }' "$TESTS/../docs/scripts.md" >inner.bats
}

@test "the manual's example passes, and leaves the host as it was" {
	take_example
	run -0 inner_bats
	assert_output $'1..1\nok 1 a macvlan\'s UDP is split while the offload is off'
	assert_nothing_left
}

@test "the manual's example passes without root" {
	need_real_root
	AS='setpriv --reuid 65534 --regid 65534 --clear-groups'
	# shellcheck disable=SC2086  # words
	skip_if_refused "this kernel lets no ordinary user make a user namespace" \
		'not permitted|denied|No space' $AS unshare --map-root-user --net true
	cp "$BUILD"/gsoctl{,-traffic} .
	take_example
	chmod -R a+rX .
	run -0 inner_bats
	assert_output $'1..1\nok 1 a macvlan\'s UDP is split while the offload is off'
	assert_nothing_left
}

@test "tests that run at once are apart, and leave nothing even if they fail" {
	inner_tests <<-'E'
		setup() { gsoctl_netns; }
		teardown() { ip link delete host0; echo torn down; }
		mess() {
			gsoctl_netns
			[ "$(ls /sys/class/net | grep -c host)$(ip netns list)" = 0 ]
			[ "$(gsoctl -A show all | grep -c host)" = 0 ]
			ip link add host0 type veth peer name host1
			ip netns add blue
			mount -t tmpfs mess lib
			ip netns exec blue setsid sleep 987 &
			touch "$1"
			timeout 20 sh -c "until [ -e $2 ]; do sleep 0.05; done"
			echo "this is $1"
		}
		TEST "one" { mess one two; }
		TEST "two" { mess two one; false; }
		BATS_TEST_TIMEOUT=987
	E
	run -1 inner_bats --jobs 2 --no-parallelize-across-files
	assert_line "ok 1 one"
	assert_line "not ok 2 two"
	assert_output --partial $'# this is two\n# torn down'
	refute_line "# this is one"
	assert_nothing_left
}

@test "an interrupted or killed test leaves nothing" {
	inner_tests <<-'E'
		setup() { gsoctl_netns; }
		TEST "waits" {
			ip netns add red
			setsid sleep 987 &
			sh -c 'touch started; exec sleep 987'
		}
	E
	has_ended() { ! grep -qas '^sleep.98[7]' /proc/[0-9]*/cmdline; }
	for signal in INT KILL; do
		rm -f started
		set -m
		AS='env --default-signal=INT' inner_bats --timing &>/dev/null &
		set +m
		eventually test -e started
		kill -$signal -- -$!
		wait $! || :
		eventually has_ended
		assert_nothing_left
	done
}

@test "without a namespace, neither the test nor its teardown runs" {
	for call in 'setup() { gsoctl_netns || :; }' 'setup() { run gsoctl_netns; }' \
		'setup_file() { gsoctl_netns; }; teardown_file() { teardown; }'; do
		inner_tests <<-E
			$call
			teardown() { ip link delete host0; }
			TEST "deletes" { ip link delete host0; }
		E
		# What is left suffices to delete a device, but not to make or map a namespace.
		AS='setpriv --inh-caps=-all --bounding-set=-all,+net_admin,+dac_override'
		[[ $call == *'|| :'* ]] || AS=
		[[ ! $AS ]] || ! kernel_is_before 5.12 || continue
		run -1 inner_bats
		refute_line --regexp '^ok'
		assert_output --regexp 'cannot make a network namespace|cannot be called by run'
		assert_nothing_left
	done
}

@test "loading the library only defines its functions" {
	state='{ set +o; shopt; trap; declare -p | grep -v " _=\| BASH_\| PIPESTATUS"; declare -F; }'
	run -1 bash -c "$state >before; . lib/gsoctl/load.bash; $state >after; diff before after"
	assert_equal "$(grep '^[<>]' <<<"$output" | grep -v ' -f _gsoctl_' | cut -d ' ' -f 4 | xargs)" \
		"assert_offload assert_split_at assert_whole gsoctl_netns"
}

@test "an assertion that holds only for a flag that does nothing shows its warning" {
	leads_to host0 10.1.0
	ethtool -K host0 gro off rx-gro-list on >/dev/null
	assert_offload host0 gro-list on 3>shown
	assert_regex "$(<shown)" '^# .*does nothing while rx-gro is off$'
}

@test "a failed assertion tells the cause, and one that cannot be judged fails too" {
	leads_to host0 10.1.0
	ethtool -K host0 sg off >/dev/null
	run -1 assert_offload host0 tso on
	assert_line "-- expected host0 to have tso on --"
	assert_output --partial scatter-gather
	assert_line --partial "host0: tx-tcp-segmentation is off"
	run -1 assert_offload 'host*' sg off
	ethtool -K host0 sg on tx-udp-segmentation off >/dev/null
	run -1 assert_whole --to 10.1.0.2
	assert_line --regexp 'host0 +veth +split .*tx-udp-segmentation'
	assert_line --regexp '^fix: gsoctl set host0 tx-udp-segmentation on'
	run -1 assert_split_at host1 --to 10.1.0.2
	assert_line --partial "found split at host0"

	for words in 'assert_offload host0 tso' 'assert_offload host0 tso ""' 'assert_offload "" gso on' \
		'assert_offload absent0 tso off' 'assert_offload host0 tso --help' 'assert_offload -n' \
		'assert_offload -n blue host0 sg on' 'assert_whole' 'assert_whole --to 10.9.0.2' \
		'assert_whole --to 10.1.0.2 --expect split' 'assert_split_at "" --to 10.1.0.2' \
		'assert_split_at --to 10.1.0.2' 'assert_split_at host0 --to 10.9.0.2'; do
		eval "run -1 $words"
	done

	run -7 sh -c 'echo mine; exit 7'
	assert_offload host0 tx-udp-segmentation off
	assert_split_at host0 --to 10.1.0.2
	assert_equal "$status $output" "7 mine"
}
