#!/usr/bin/env bats
# Bad input, awkward names, and output that cannot be written.
load ../lib/common
load ../lib/devices

# rejected STATUS TEXT ARGUMENT...: one sentence, a document under -j, and no change.
rejected() {
	refused "$1" "${@:3}"
	assert_output ""
	assert_said "$2"
	# shellcheck disable=SC2154  # set by bats
	assert_equal "${#stderr_lines[@]}" 1
	run --separate-stderr "-$1" gsoctl -j "${@:3}"
	assert_json '[.schema, .ok, .error.code]' "[1,false,$1]"
}

@test "bad usage is exit 2" {
	veth a0 b0
	rejected 2 "unknown feature 'rx-gro-lsit'; did you mean 'rx-gro-list'?" set a0 gro on rx-gro-lsit on
	rejected 2 "uso needs a value" set a0 gro on uso
	rejected 2 "gro cannot be 'maybe'" set a0 gro maybe
	rejected 2 "too few arguments" get a0
	rejected 2 "get takes one setting" get a0 gro on tso
	rejected 2 "unknown command 'sho'; did you mean 'show'?" sho
	rejected 2 "unknown option '--dry'" set a0 gro on --dry
	rejected 2 "--stack does not go with show" show a0 gro --stack
	rejected 2 "use ethtool" -i a0
	rejected 2 "use ethtool" -a a0
	rejected 2 "a selector must come before" set gro on
	rejected 2 "files go after --enforce" monitor policy.conf --enforce
	rejected 2 "is not a feature mask" decode --features 0400
	rejected 2 "--features goes with a number or alone" decode kern.log --features 0x1
	rejected 2 "--features goes with a number or alone" decode - --features 0x1
	rejected 2 "has an empty term" set a0,,b0 gro on
	rejected 2 "'mac:zz' is malformed" set mac:zz gro on
	rejected 2 "--color cannot be 'red'" --color=red
	rejected 2 "--revert-after takes seconds" set a0 gro on --revert-after soon
	rejected 2 "a command must follow" set a0 gro on --
	rejected 2 "exclude each other" -A -n blue show
	rejected 2 "a snapshot cannot be changed" --from /dev/null set a0 gro on
}

@test "several devices as several words get a hint at the selector" {
	veth a0 b0
	veth "it's" gro
	rejected 2 "'b0' belongs in the selector, which joins devices with commas: a0,b0,lo" show a0 b0 lo
	rejected 2 "with commas: a0,b0" get a0 b0 gro
	rejected 2 "with commas: a0,b0" set a0 b0 gro on
	rejected 2 "with commas: 'a0,b*'" explain a0 'b*' uso
	rejected 2 "with commas: 'a0,it'\\''s'" show a0 "it's"
	rejected 2 "joins devices with commas" get a0 b0 gro on
	rejected 2 "with commas: a0,b0" gso a0 b0
	rejected 2 "joins devices with commas" save a0 b0
	rejected 2 "joins devices with commas" monitor a0 b0
	rejected 2 "unknown feature 'b9'" show a0 b9
	# A device's name does not hide the feature of that name.
	rejected 2 "gro cannot be 'maybe'" get a0 gro maybe
}

@test "a missing device or namespace is exit 3" {
	veth a0 b0
	rejected 3 "no device is called 'eth9'" set a0,eth9 gro on
	rejected 3 "no device matches 'eth*'" set 'eth*' gro on
	rejected 3 "no device is called" get "$(printf 'x%.0s' {1..300})" gro
	rejected 3 "no network namespace is called 'blue'" -n blue set a0 gro on
	rejected 3 "no network namespace is called '999999'" -n 999999 show
	rejected 3 "is not a network namespace" -n /proc/self/ns/mnt show
}

@test "no permission is exit 6" {
	veth a0 b0
	ip netns add blue
	run -6 unprivileged gsoctl set a0 gro on
	assert_output "gsoctl: a0: not permitted: changing features needs CAP_NET_ADMIN"
	assert_flag a0 rx-gro off
	run -6 unprivileged gsoctl -n blue show
}

@test "options stand anywhere, and -- ends them" {
	ip link add name -x type bridge
	run -0 gsoctl get -j -- -x gro
	assert_json .value on
	gsoctl -q set -- -x gro off
	assert_equal "$(gsoctl get '\x2dx' gro)" off
}

@test "a closed or full stdout is never exit 0" {
	veth a0 b0
	for words in show "-j show" "get a0 gro" gso "path a0" "explain a0" "decode 1" snapshot save \
		"set a0 gro on" monitor --help --version; do
		run -7 sh -c "gsoctl $words >/dev/full"
		assert_output --partial "cannot write to stdout"
		run -7 sh -c "gsoctl $words >&-"
	done
}

# unread WORD...: gsoctl, with a stdout that nobody reads any more.
unread() {
	python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
status = subprocess.call(["gsoctl"] + sys.argv[1:], stdout=writer)
sys.exit(128 - status if status < 0 else status)' "$@"
}

@test "a lost reader ends a command that only reads quietly, and cuts no change short" {
	veth a0 b0
	for words in "show --all" "-j show" gso "path a0" "explain a0" "decode 1" snapshot save doctor \
		monitor --help "-k a0" "bench --list"; do
		# shellcheck disable=SC2086  # several words
		run -141 unread $words
		assert_output ''
	done
	run -7 unread set a0,b0 uso off
	assert_output --partial 'cannot write to stdout'
	assert_flag b0 tx-udp-segmentation off
	run ! unread set a0,b0 uso on --revert-after 0.1
	assert_flag a0 tx-udp-segmentation off
	assert_flag b0 tx-udp-segmentation off
}

@test "awkward names leave JSON valid and the terminal safe" {
	awkward_devices
	for words in show "show all --all" gso "explain all gro" save snapshot "set kind:veth uso off" \
		"set kind:veth lro on"; do
		# shellcheck disable=SC2086  # several words
		gsoctl -j $words 2>/dev/null | python3 -c 'import json, sys; json.loads(sys.stdin.buffer.read().decode())'
		# shellcheck disable=SC2086
		gsoctl $words 2>&1 | python3 -c 'import sys; assert sys.stdin.buffer.read().decode().replace("\n", "").isprintable()'
	done
	run -3 gsoctl get $'no\ec' gro
	assert_output "gsoctl: no device is called 'no\x1bc'"
}

@test "an awkward name survives JSON, a selector and a suggested command" {
	awkward_devices
	for name in "${AWKWARD_NAMES[@]}"; do
		run -0 gsoctl -j explain "$name" gro
		assert_json '.devices | length' 1
		sh -c "$(jq -r '.devices[0].findings[0].fix[0]' <<<"$output")"
		assert_flag "$name" rx-gro on
		assert_equal "$(gsoctl get "$(jq -r '.devices[0].name' <<<"$output")" gro)" on
	done
}
