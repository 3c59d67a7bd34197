#!/usr/bin/env bats
# save, apply and check.
load ../lib/common
load ../lib/devices

setup() {
	basic_devices
	cd "$BATS_TEST_TMPDIR" || return
}

@test "a policy applies once, check agrees, and later sections and files win" {
	ip route add default via 192.0.2.9
	cat >one.conf <<-'EOF'
		[route:default]
		rx-udp-gro-forwarding = on
		gro = off
		[kind:vxlan,!vx-test*]
		uso = off
		[mv0]
		stack = yes
		tso = off
		[eth9]
		optional = yes
		gro = off
		[b0]
		skip-unsupported = yes
		lro = on
		rx-gro-list = on
	EOF
	printf '[a0]\ngro = on\n' >two.conf
	refused 1 -j check one.conf two.conf
	assert_json '[.devices[] | select(.drift != []).name]' '["b0","a0","vx0"]'
	refused 0 apply one.conf two.conf --dry-run
	gsoctl apply one.conf two.conf
	assert_flag a0 rx-udp-gro-forwarding on
	assert_flag a0 rx-gro on
	assert_flag a0 tx-tcp-segmentation off
	assert_flag vx0 tx-udp-segmentation off
	assert_flag b0 rx-gro-list on
	refused 0 check one.conf two.conf
	refused 0 -j apply one.conf two.conf
	assert_json .changed false
}

@test "when the last section fails, every device in every namespace is as it was" {
	ip netns add blue
	ip -n blue link add c0 type veth peer name d0
	printf '[a0]\ngro=on\n[c0]\nnetns=blue\ntx=off\n[mv0]\nrx-gro-list=on\n' >policy.conf
	before=$(ip netns exec blue ethtool -k '*')
	refused 4 apply policy.conf
	assert_equal "$(ip netns exec blue ethtool -k '*')" "$before"
	printf '[a0]\ngro=on\n[eth9]\ngro=on\n' >policy.conf
	refused 3 apply policy.conf
	assert_said "policy.conf:3: no device is called 'eth9'"
}

@test "save -A restores each namespace's own devices" {
	ip netns add "it's blue"
	ip -n "it's blue" link add a0 type bridge
	gsoctl -A save >all.conf
	before=$(all_flags && ip netns exec "it's blue" ethtool -k '*')
	gsoctl -q -A set a0 tx off
	gsoctl -A apply all.conf
	assert_equal "$(all_flags && ip netns exec "it's blue" ethtool -k '*')" "$before"
}

@test "--device applies only the sections that match, and ignores what is missing" {
	printf '[eth9]\ngro=on\n[driver:veth]\ngro=on\n[route:default]\nuso=off\n' >policy.conf
	gsoctl apply --device a0 policy.conf
	assert_flag a0 rx-gro on
	assert_flag a0 tx-udp-segmentation on
	assert_flag b0 rx-gro off
	refused 0 apply --device vx0 policy.conf
	refused 3 apply --device eth9 policy.conf
}

@test "with no file, the configuration directory is read in name order" {
	directory=$(gsoctl apply --help | grep -o '/[^ ]*/gsoctl.d')
	# A private overlay on the nearest directory that exists.
	base=$directory
	until [ -d "$base" ]; do base=$(dirname "$base"); done
	need_overlay "$base"
	mkdir -p /run/overlay/{upper,work}
	# shellcheck disable=SC2016  # expanded by the inner shell
	run unshare --mount bash -ec '
		mount -t overlay -o "lowerdir=$1,upperdir=/run/overlay/upper,workdir=/run/overlay/work" overlay "$1"
		mkdir -p "$2" && mount -t tmpfs policy "$2"
		printf "[a0]\ngro=off\nuso=off" >"$2/10-first.conf"
		printf "[a0]\ngro=on" >"$2/20-second.conf"
		echo junk >"$2/30-third.conf.dpkg-old"
		gsoctl -q apply' - "$base" "$directory"
	assert_success
	assert_flag a0 rx-gro on
	assert_flag a0 tx-udp-segmentation off
}

@test "a policy means the same however it was typed or saved" {
	expected=$(printf '[a0,b0]\nrx-gro = on\nstack = yes\ntso = off\n' | gsoctl -j apply - --dry-run)
	for text in \
		'[a0,b0]\r\nrx-gro = on\r\nstack = yes\r\ntso = off\r\n' \
		'[a0,b0]\rrx-gro = on\rstack = yes\rtso = off' \
		'\xef\xbb\xbf[a0,b0]\nRX_GRO=ON\nStack=True\nTSO=No' \
		'; top\n  [ a0 , b0 ]  # [note]\n\n\trx-gro:\t"on" ; why\n  stack yes\n  tso = '"'off'"'# end' \
		'[a0,b0]\ngro\xc2\xa0=\xc2\xa0on\nstack=1\ntso=0' \
		'["a0", "b0"]\ngro-offload on\nstack yes\noffload-tso off' \
		'[a0,b0]\nethtool-offload-gro on\nstack yes\ntso-offload off' \
		'["a0,b0"]\ngro 1\nstack: on\ntso\toff  \n'; do
		assert_equal "$(printf '%b' "$text" | gsoctl -j apply - --dry-run)" "$expected"
	done
}

# malformed TEXT CAUSE
malformed() {
	printf '%b' "$1" >bad.conf
	refused 2 apply bad.conf
	assert_said "bad.conf:$2"
}

@test "what is ambiguous gets file, line and cause" {
	malformed 'gro = on\n' "1: 'gro = on' stands before any section"
	malformed '[a0]\r\ngro = on\r\nuso = perhaps\r\n' "3: uso cannot be 'perhaps'"
	malformed '[a0]\ngro\n' "2: gro needs a value"
	malformed '[a0]\ngro on uso off\n' "2: unexpected 'uso off' after the value"
	malformed '[a0]\ngro = "on\n' "2: the quote is not closed"
	malformed '[a0]\ngor = on\n' "2: unknown feature 'gor'; did you mean 'gro'?"
	malformed '[a0]\nstack = deep\n' "2: stack takes yes or no"
	malformed '[a0\n' "1: a section heading must end with ']'"
	malformed '[]\n' "1: the selector '' has an empty term"
	malformed '\xff\xfe[\0a\0' "1: a NUL byte"
}

@test "a selector that could never match is refused, even if it is optional" {
	for case in 'a* b*:commas' 'a* !b0:commas' 'kind:veth kind:bond:commas' 'driver:igb ixgbe:commas' \
		'driver:mlx*:glob' 'kind:v*:glob' 'type:veth:forms' '52:54:00:00:00:01:forms' \
		'/sys/class/net/a0:forms' 'a[0,1]:brackets' 'a{0,1}:brackets'; do
		malformed "[${case%:*}]\noptional = yes\ngro = on\n" "1: "
		assert_said "${case##*:}"
	done
	for selector in 'a[[:digit:]]' 'a0,driver:802.1Q VLAN Support' 'a0 , b\x3a0' '"a*", "z*"'; do
		printf '[%s]\noptional = yes\ngro = on\n' "$selector" >good.conf
		refused 1 -j check good.conf
		assert_json '[.devices[].name]' '["a0"]'
	done
}

@test "a file of another kind is named as that" {
	malformed '[Match]\nOriginalName=a0\n[Link]\nGenericReceiveOffload=no\n' "2: this is a .link or"
	assert_said 'below a heading such as [eth0]'
	malformed '[connection]\nid=uplink\n' "2: this is a profile of NetworkManager's"
	malformed '# site\nnetwork:\n  version: 2\n' "2: this is a file of netplan's"
	malformed 'auto a0\niface a0 inet dhcp\n' "1: this is an interfaces file"
	malformed '#!/bin/sh\nethtool -K a0 tso off\n' "2: this is a command of ethtool's"
	malformed "$(ethtool -k a0)" "1: this is the output of ethtool -k"
	run -2 gsoctl check <(gsoctl snapshot)
	assert_output --partial 'this is a snapshot'
}

@test "input over the limits is refused, even if it never ends" {
	truncate -s 257M huge.conf
	refused 2 apply huge.conf
	assert_said "larger than the limit of 256 MiB"
	run -2 sh -c 'yes x | tr -d "\n" | gsoctl apply -'
	assert_output --partial "stdin:1: the line is longer than the limit of 64 KiB"
	run -2 sh -c 'yes "[a0]" | gsoctl check -'
	assert_output --partial "larger than the limit of 256 MiB"
	run -2 gsoctl check <(yes '[a0]' | head -n 500001)
	assert_output --partial ":500001: more than the limit of 500000 sections"
	yes "[$(seq -s , 1000)]" | head -n 600 >wide.conf
	run -2 gsoctl check wide.conf wide.conf
	assert_output --partial "wide.conf:401: more than the limit of 1000000 terms"
	run -2 gsoctl check /dev/zero
	assert_output --partial "/dev/zero:1: a NUL byte"
}

@test "a policy stored with the first release still opens" {
	run -0 gsoctl -j --from "$TESTS/fixtures/linux-6.12.json" apply --dry-run "$TESTS/fixtures/policy-1.conf"
	assert_json '[.devices[] | select(.changes != []).name] | sort' '["eth0","p0","p2","vx0"]'
}

# shellcheck disable=SC2154  # bats sets $stderr
@test "a file that sets nothing gets a warning, and exit 0" {
	for text in '' '# soon\n' '[a0]\nstack = yes\n'; do
		printf '%b' "$text" >empty.conf
		for command in apply check; do
			refused 0 -j $command empty.conf
			assert_said "warning: empty.conf is empty"
			assert_json '[.warnings[].code]' '["empty-policy"]'
		done
	done
	refused 0 -q check empty.conf
	assert_equal "$stderr" ""
}

# shellcheck disable=SC2154  # bats sets $stderr
@test "a kind that is neither known nor present gets a warning" {
	printf '[all,!kind:veht]\nuso = off\nskip-unsupported = yes\n' >policy.conf
	for command in 'check policy.conf' 'show all,!kind:veht' 'apply policy.conf'; do
		# shellcheck disable=SC2086  # several words
		run --separate-stderr gsoctl -j $command
		assert_said "'veht' is not a known kind, and no device has it; did you mean 'veth'?"
		assert_json '[.warnings[].code]' '["unknown-kind"]'
	done
	assert_success
	refused 0 show 'all,!kind:wireguard,!kind:bond,!kind:tunnel'
	assert_equal "$stderr" ""
}

# lacking: a feature that other kernels have, and this one does not.
lacking() {
	if has_feature tx-lockless; then echo tx-tcp-accecn-segmentation; else echo tx-lockless; fi
}

@test "a feature that this kernel lacks is off for good, and a typo is still a typo" {
	printf '[a0]\n%s = on\ngro = on\n' "$(lacking)" >policy.conf
	refused 4 apply policy.conf
	assert_said "a0: $(lacking) cannot turn on: this kernel does not have it"
	refused 1 check policy.conf
	refused 2 get a0 "$(lacking)"
	assert_said "this kernel has no feature '$(lacking)'"

	echo 'skip-unsupported = yes' >>policy.conf
	run -0 gsoctl -j apply policy.conf
	assert_json '[.devices[].skipped[] | [.feature, .reason]]' "[[\"$(lacking)\",\"fixed\"]]"
	assert_flag a0 rx-gro on
	refused 0 check policy.conf
	refused 0 set mv0 "$(lacking)" on --stack --skip-unsupported
	for value in off request-off; do refused 0 set a0 "$(lacking)" $value; done

	echo "$(lacking)s = on" >>policy.conf
	refused 2 apply policy.conf
}

@test "a malformed netns-id is refused" {
	malformed '[a0]\nnetns-id = a/1/2/3\n' "2: netns-id must follow the netns that it is about"
	malformed '[a0]\nnetns = 7\nnetns-id = 4026532000\n' "3: '4026532000' is not a netns-id"
}

@test "a policy with a netns-id from another boot still opens" {
	ethtool -K lo tx-udp-segmentation on
	run -0 --separate-stderr gsoctl -j apply --dry-run "$TESTS/fixtures/policy-2.conf"
	assert_json '[.warnings[].code, (.devices[] | select(.changes != []).name)]' '["netns-gone","device-missing","lo"]'
}

@test "--device lets an exact name win over its reading as a pattern, as apply does" {
	ip link add name 'a*' type bridge
	printf '[a*]\nuso = off\n' >policy.conf
	refused 0 apply --device a0 policy.conf
	gsoctl apply --device 'a*' policy.conf
	assert_flag 'a*' tx-udp-segmentation off
}
