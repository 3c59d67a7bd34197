# The installed policy: where there is none, and where "make install" would strand it.
load ../lib/common
load ../lib/devices
load ../lib/provisioning

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	shadow "$POLICIES"
	veth a0 a1
}

@test "with no policy, the commands that need one exit 2 and name the directory" {
	mkdir links
	printf '[eth0]\ngro = off\n' | gsoctl -q export link --directory links -
	earlier=$(ls links)
	for content in none '' $'[a0]\n# gro = on'; do
		[ "$content" = none ] || policy "$content"
		for words in check apply 'apply --dry-run' 'export link --directory links' \
			'check --format prometheus'; do
			# shellcheck disable=SC2086  # several words
			refused 2 $words
			assert_said "no *.conf file in $POLICIES"
			assert_output ''
		done
	done
	assert [ -n "$earlier" ]
	assert_equal "$(ls links)" "$earlier"
}

@test "udev's command and doctor need no policy, and an empty one that is named is one" {
	run -0 gsoctl apply --quiet --device a0
	assert_output ''
	run -0 gsoctl doctor
	run -0 gsoctl check /dev/null
	run -0 gsoctl apply - </dev/null
}

@test "once the policy has gone, no metric says that it is met" {
	for case in 2: 0:--if-policy; do
		policy '[a0]' 'uso = on'
		gsoctl check --format prometheus --output check.prom
		grep -x 'gsoctl_check_ok 1' check.prom
		rm "$POLICIES/test.conf"
		# shellcheck disable=SC2086  # perhaps no word
		run "-${case%:*}" gsoctl check ${case#*:} --format prometheus --output check.prom
		run -0 grep -v '^#' check.prom
		assert_line 'gsoctl_check_devices 0'
		refute_output --partial check_ok
	done
}

@test "make install stops before it strands a policy below the prefix" {
	[ -f "$BUILD/Makefile" ] || skip "the build's Makefile is not at hand"
	need_program make
	# Nothing is remade, whatever its age.
	guard() {
		make -s -C "$BUILD" -o Makefile -o all-am "$1" DESTDIR="$PWD" prefix=/usr/local "${@:2}"
	}
	mkdir -p usr/local/etc/gsoctl.d
	printf '[a0]\ngro = on\n' >usr/local/etc/gsoctl.d/site.conf
	run -2 guard install-am sysconfdir=/etc
	assert [ ! -e usr/local/bin ]
	guard refuse-stranded-policy sysconfdir=/usr/local/etc
	sh -c "$(grep ' mv ' <<<"$output")"
	assert [ -s etc/gsoctl.d/site.conf ]
	guard refuse-stranded-policy sysconfdir=/etc
}
