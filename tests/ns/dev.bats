#!/usr/bin/env bats
# ./dev, in a tree that has only a made-up build, and with an apt that only takes notes.
# shellcheck disable=SC2016,SC2154  # the programs expand their own text; bats sets $stderr
load ../lib/common

# program FILE SCRIPT
program() {
	printf '#!/bin/bash\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin tests lab lab/{managers,prometheus}
	cp "$TESTS/../dev" .
	program bin/dpkg-query 'exit 1'
	program bin/apt-cache 'printf "%s | 1 | Packages\n" "${@:2}"'
	program bin/apt-get '[ $2 = update ] || echo noise; printf "%s\n" "$@" >>asked'
	program tests/run 'echo "ran $*"'
	program configure 'echo noise; touch config.h config.status; cp ../rules Makefile'
	program product 'echo "gsoctl $*"'
	printf '%s\n' 'test-programs gsoctl: a.o b.o' $'\tcp ../product gsoctl' \
		'%.o:' $'\techo "  CC      " $@;test ! -e ../broken || cat $@.missing' >rules
	export PATH=$PWD/bin:$PATH VM_LAB=$PWD/lab CI=''
}

asked_for() {
	grep -cxE "$1" asked || :
}

@test "run says what it does in a few lines, and installs clang only for a trace" {
	run -0 --separate-stderr ./dev run show
	assert_output "gsoctl show"
	assert_equal "$(sed 1d <<<"$stderr")" $'dev: configuring\ndev: compiling 2 files'
	assert_equal "$(asked_for libmnl-dev) $(asked_for 'clang|llvm|libcmocka-dev')" "1 0"
	./dev run trace
	assert_equal "$(asked_for clang)" 1
}

@test "a build that fails is shown, and nothing is run" {
	touch broken
	run ! ./dev run show
	assert_output --partial ".o.missing"
	refute_output --partial "gsoctl show"
}

@test "the unit tests install only their libraries, and a bats file installs the rest" {
	run -0 ./dev test unit
	assert_line "ran unit"
	assert_equal "$(asked_for libcmocka-dev) $(asked_for 'systemd|ansible-core|zsh|fish|clang')" "1 0"
	./dev test tests/ns/set.bats
	assert_equal "$(asked_for 'systemd|bats|clang')" 3
}
