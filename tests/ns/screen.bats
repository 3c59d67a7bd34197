#!/usr/bin/env bats
# On a terminal, only a command to copy is wider than the screen, and nothing is lost.
load ../lib/common
load ../lib/devices
load ../lib/trace

setup() {
	cd "$TESTS/fixtures/machines" || return
}

on_screen() {
	python3 "$TESTS/harness/on_screen.py" "$@"
}

# too_wide COLUMNS: those lines of stdin, other than commands.
too_wide() {
	grep -Ev '^(gsoctl: | *)(fix|to change it): |Try: gsoctl |^  gsoctl ' |
		LC_ALL=C.UTF-8 grep -E "^.{$1}." || :
}

words() {
	tr -s ' ' '\n' | sort -u
}

# fits COLUMNS SCRIPT: it is too wide in a pipe, and fits a terminal with every word still there.
fits() {
	local piped
	piped=$(LC_ALL=C.UTF-8 bash -c "$2" 2>&1) || :
	assert [ -n "$(too_wide "$1" <<<"$piped")" ]
	run on_screen "$1" bash -c "$2"
	assert_equal "$(too_wide "$1" <<<"$output")" ''
	assert_equal "$(comm -23 <(words <<<"$piped") <(words <<<"$output"))" ''
}

@test "tables and sentences fit 80 columns, and 60" {
	for width in 80 60; do
		# shellcheck disable=SC2016  # expanded by the inner shell
		fits $width 'for machine in node hypervisor router legacy; do
			for words in show gso "gso --brief" "explain all" "explain all uso lro gro" doctor \
				"show -o +driver,peer,active,gso_max_size,tx-udp_tnl-csum-segmentation" \
				"set all sg off uso on --dry-run"; do
				gsoctl --from $machine.json -A $words
			done
		done
		gsoctl diff node.json router.json
		gsoctl --from node.json path flannel.1
		gsoctl --from node.json -n web path --follow --to 10.244.1.5
		gsoctl --from router.json path vx0 --type TCPV6 --size 1300 --segs 100
		gsoctl --from node.json decode <../bad-offload.log
		gsoctl --from node.json get eth0 no-feature-is-called-anything-like-this'
	done
}

# A pod with a name such as CNI gives, whose traffic goes into a tunnel and is split below it.
pod_over_tunnel() {
	pod=cni-0a1b2c3d-0a1b-2c3d-4e5f-0a1b2c3d4e5f
	ip netns add $pod
	veth uplink-number-1 switch
	leads_to uplink-number-1 192.0.2
	ip link add overlay-network up type vxlan id 1 dstport 4789 remote 192.0.2.2
	leads_to overlay-network 10.9.0
	ip link add veth0a1b2c3d4e5 up type veth peer name eth0 netns $pod
	ip address add 10.0.0.1/24 dev veth0a1b2c3d4e5
	ip -n $pod -batch - <<-EOF
		link set eth0 up mtu 1400
		address add 10.0.0.2/24 dev eth0
		route add default via 10.0.0.1
	EOF
	sysctl -qw net.ipv4.ip_forward=1
	ethtool -K uplink-number-1 tx-udp-segmentation off
}

@test "probe, doctor and check fit" {
	pod_over_tunnel
	echo -e '[all]\ntx-udp_tnl-csum-segmentation = off' >"$BATS_TEST_TMPDIR/policy"
	fits 80 "gsoctl probe --to 10.9.0.2; gsoctl -n $pod probe --to 10.9.0.2
		gsoctl -A doctor; gsoctl -A check $BATS_TEST_TMPDIR/policy"
}

@test "trace fits, and its counts stand beside their device" {
	need_trace
	pod_over_tunnel
	run -0 on_screen 80 gsoctl -A trace -- gsoctl -q -n $pod probe --no-follow --segs 2 --to 10.9.0.2
	assert_equal "$(too_wide 80 <<<"$output")" ''
	assert_line --regexp '^\. +uplink.* tx +UDP_L4.* 1 +2 +[0-9]+ +1$'
	assert_line --regexp "^\[[0-9]\] $pod \[10.0.0.2\]$"
}

@test "other cells are cut before the names of the rows" {
	run -0 on_screen 80 gsoctl --from node.json -A show
	assert_line --regexp '^eth0 \(netns web\) +veth .* off \(fixed\)$'
}

@test "the help fits" {
	# shellcheck disable=SC2016  # expanded by the inner shell
	fits 80 'gsoctl --help; for command in $(gsoctl __complete ""); do gsoctl --help $command; done'
}

@test "a long reason stands below the table, and a command stays on one line" {
	words=(gsoctl --from router.json path vx0 --type TCPV6 --size 1300 --segs 100)
	run -1 on_screen 60 "${words[@]}"
	assert_line --regexp 'lan0 .* split \[[0-9]\]$'
	assert_line --regexp '^\[[0-9]\] split: '
	assert_line "$("${words[@]}" | grep -E '^fix: .{60}')"
}

@test "a terminal that is wide enough shows what a pipe gets" {
	for name in wide-$'\xe6\x97\xa5' $'esc\e[31m' plain; do
		ip link add name "$name" type bridge
	done
	for words in gso "gso --brief" "gso plain" "show --all" "--from router.json gso vx0"; do
		# shellcheck disable=SC2086  # several words
		diff <(on_screen 300 gsoctl $words) <(LC_ALL=C.UTF-8 gsoctl $words)
	done
	run -0 gsoctl gso --brief
	assert_line --regexp '^wide-.* bridge '
}

@test "a name is escaped where a line is broken within it" {
	run -3 on_screen 20 gsoctl get $'a\e[31m\xff\xff\xff\xff\xff\xffz' gro
	assert_equal "$(too_wide 20 <<<"$output")" ''
	assert_regex "$(tr -d ' \n' <<<"$output")" 'a\\x1b\[31m(\\xff){6}z'
}
