#!/usr/bin/env bats
# Limits as settings, judged by rtnetlink.
# shellcheck disable=SC2154  # $stderr, $longest and $resent
load ../lib/common
load ../lib/devices
load ../lib/faults
load ../lib/limits

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "limits: random requests with features do exactly what was asked, or nothing" {
	stacked_devices
	python3 "$TESTS/harness/limit_toggles.py" random "${SEED:-1}" "${ROUNDS:-200}"
}

@test "limits: each is set and taken back without moving the others" {
	veth a0 b0
	python3 "$TESTS/harness/limit_toggles.py" alone a0
}

@test "limits: a rollback after a failed write leaves all five as they were" {
	need_fault_library
	need_limit gso_ipv4_max_size
	veth a0 b0
	limits a0 gso_max_size 30000 gso_ipv4_max_size 100000 gro_max_size 31000 gro_ipv4_max_size 101000
	before=$(limits && all_flags)
	for kind in send reply term; do
		for ((n = 1; ; n++)); do
			rm -f struck
			FAULT_LOG=struck run with_faults "$kind:$n" \
				gsoctl set a0,b0 gso_max_size 2000 gro_max_size 3000 gro on
			if [ "$status" -eq 0 ]; then
				assert_equal "$(limits a0)" "2000 100000 65535 3000 101000"
				limits a0 gso_max_size 30000 gso_ipv4_max_size 100000 gro_max_size 31000 gro_ipv4_max_size 101000
				limits b0 gso_max_size 65536 gro_max_size 65536
				gsoctl -q set a0,b0 gro off
			fi
			assert_equal "$(limits && all_flags)" "$before"
			grep -q "$kind" struck || break
		done
		assert [ "$n" -gt 15 ]
	done
}

@test "limits: a device that inherits a name or an index is neither changed nor renamed" {
	need_fault_library
	for swap in 'link set a0 name old\nlink add a0 index 90 type bridge' \
		'link delete a0\nlink add heir index 70 type bridge'; do
		missed=0
		for ((n = 1; ; n++)); do
			rm -f struck
			ip link add a0 index 70 type bridge
			pristine=$(limits a0)
			FAULT_LOG=struck FAULT_COMMAND="printf '$swap\n' | ip -batch -" \
				run with_faults "run:$n" gsoctl set a0 gso_max_size 2000 gso_max_segs 9
			grep -qs run struck || break
			case $swap in
			*heir*) heir=heir ;;
			*) heir=a0 ;;
			esac
			if [ "$heir" = a0 ] && has_limit a0 gso_max_segs 9; then
				# It had the name before gsoctl looked for that.
				assert_equal "$status $missed $(limits old gso_max_segs)" "0 0 65535"
			else
				assert_equal "$(limits $heir)" "$pristine"
				missed=$((missed + 1))
			fi
			[ "$heir" = heir ] || [ "$status" -eq 0 ] || assert_limit old gso_max_segs 65535
			clean_up
		done
		clean_up
		assert [ "$missed" -gt 4 ]
	done
}

@test "limits: nor do features reach a device that inherits an index" {
	need_fault_library
	for ((n = 1; ; n++)); do
		rm -f struck
		ip link add a0 index 70 type bridge
		FAULT_LOG=struck FAULT_COMMAND="ip link delete a0 && ip link add heir index 70 type bridge" \
			run with_faults "run:$n" gsoctl set a0 gro off
		grep -qs run struck || break
		assert_flag heir rx-gro on
		ip link delete heir
	done
	assert [ "$n" -gt 5 ]
}

@test "limits: nor does the heir pass for the kind or the port that it replaced" {
	need_fault_library
	ip link add br0 type bridge
	for words in "kind:veth gro on" "br0 gro on --stack"; do
		for ((n = 1; ; n++)); do
			rm -f struck
			ip link add a0 index 7000 master br0 type veth peer name b0
			# shellcheck disable=SC2086
			FAULT_LOG=struck FAULT_COMMAND="ip link delete a0 && ip link add heir index 7000 type bridge && ethtool -K heir gro off" \
				run with_faults "run:$n" gsoctl set $words
			grep -qs run struck || break
			assert_flag heir rx-gro off
			ip link delete heir
		done
		ip link delete a0
		assert [ "$n" -gt 5 ]
	done
}

@test "limits: 192k, 192K and 196608 are the same, under any spelling of the name" {
	need_limit tso_max_size
	veth a0 b0
	for words in "gso_max_size 192k" "GSO-MAX-SIZE 192K" "gso-max_size=196608" "gso_max_size 0x30000"; do
		limits a0 gso_max_size 65536
		# shellcheck disable=SC2086
		run -0 --separate-stderr gsoctl set a0 $words
		assert_output "a0: gso_max_size: 65536 -> 196608"
		assert_limit a0 gso_max_size 196608
	done
	gsoctl -q set a0 gso_max_size MAX
	assert_limit a0 gso_max_size "$(limits a0 tso_max_size)"
}

@test "limits: a value that is no whole number of 32 bits is a usage error" {
	veth a0 b0
	for value in -1 -64k +1 4294967296 4194304k 99999999999999999999999 1.5 1.5k 1e5 64kk 64kB k \
		"" " 64" on request-on big; do
		limits_refused 2 set a0 gso_max_segs 5 "gso_max_size=$value"
		assert_said gso_max_size
		printf '[a0]\ngso_max_segs = 5\ngso_max_size = "%s"\n' "$value" >bad.conf
		limits_refused 2 apply bad.conf
		assert_said bad.conf:3
	done
	for value in -1 -6 -64k; do
		limits_refused 2 set a0 gso_max_size "$value"
		assert_said "gso_max_size cannot be '$value'"
	done
	limits_refused 2 set gso_max_size 192k
	assert_said "a selector must come before"
	limits_refused 2 set a0 tso_max_size 1000
	assert_said read-only
	limits_refused 2 set a0 gso_max_sise 1000
	assert_said "did you mean 'gso_max_size'"
}

@test "limits: get and show say what rtnetlink does, live and from a snapshot" {
	veth a0 b0
	limits a0 gso_max_segs 9 gso_max_size 4000
	gsoctl snapshot >snapshot.json
	for from in "" --from=snapshot.json; do
		assert_equal "$(gsoctl $from get a0 gso_max_segs) $(gsoctl $from get a0,b0 gso_max_segs)" "9 mixed"
		run -1 gsoctl $from -q get a0,b0 gso_max_segs
		run -0 gsoctl $from -j show a0
		assert_json '.devices[0].limits | map(. // "-") | join(" ")' \
			"$(limits a0) $(limits a0 tso_max_size) $(limits a0 tso_max_segs)"
		run -0 gsoctl $from show a0 gso_max_size gro
		assert_line --regexp '^a0 +veth +4000 +o'
		run -0 gsoctl $from show a0 gso_max_segs --all
		assert_line --regexp '^a0 +gso_max_segs +9$'
	done
}

@test "limits: a refusal names the device that is the ceiling" {
	need_tap
	need_limit tso_max_size
	ip -batch - <<-EOF
		tuntap add tap0 mode tap
		link add br0 type bridge
		link add a0 master br0 type veth peer name b0
		link set tap0 master br0
		link add mv0 link br0 type macvlan
		link add vx0 type vxlan id 1 dstport 4789 dev mv0
	EOF
	for top in br0 mv0 vx0; do
		limits_refused 4 set $top gso_max_size 192k
		assert_said "$top: gso_max_size cannot be 196608: it can go up to 65536, the tso_max_size of tap0"
	done
	run -0 gsoctl -j set mv0 gso_max_size 192k --stack --skip-unsupported
	assert_json '[.devices[] | select(.skipped != []).name] | sort | join(" ")' "br0 mv0 tap0"
	assert_limit a0 gso_max_size 196608
	assert_limit b0 gso_max_size 65536
}

@test "limits: explain and set point out one that is higher than one below, and the fix works" {
	need_limit tso_max_size
	veth a0 b0
	ip link add mv0 link a0 type macvlan
	run -0 --separate-stderr gsoctl set mv0 gso_max_size 128k
	assert_said "warning: mv0: gso_max_size is 131072, but a0, below it, has 65536"
	run -0 gsoctl -j explain mv0
	assert_json '.devices[0].findings[] | select(.value) | [.feature, .value, .reason, .fix]' \
		'["gso_max_size",131072,"ineffective",["gsoctl set a0 gso_max_size 131072"]]'
	jq -r '.devices[0].findings[] | select(.value).fix[]' <<<"$output" | sh -e
	assert_limit a0 gso_max_size 131072
	run -0 gsoctl explain mv0
	refute_output --partial gso_max_size
}

@test "limits: below a tunnel, the size that counts is that of the outer family" {
	need_limit gso_ipv4_max_size
	veth a0 b0
	ip link add vx4 up type vxlan id 4 dev a0 remote 192.0.2.2 dstport 4789
	ip link add vx6 up type vxlan id 6 dev a0 remote 2001:db8::2 dstport 4789
	run -0 --separate-stderr gsoctl -j set a0 gso_ipv4_max_size 30000
	assert_json '[.devices[].warnings[].fix[]]' \
		'["gsoctl set vx4 gso_max_size 30000 gso_ipv4_max_size 30000"]'
	run -0 gsoctl explain vx4 gso_max_size
	assert_output --partial "a0, below it, has gso_ipv4_max_size 30000 and splits"
	assert_line --partial "fix: gsoctl set a0 gso_ipv4_max_size 65536"
	gsoctl path vx4 -6 --proto tcp --expect split:a0
	run -0 gsoctl explain vx6
	refute_output --partial "below it"
	gsoctl path vx6 --proto tcp --expect whole
}

@test "limits: set points out an upper device that still sends more, and the fix works" {
	veth a0 b0
	ip link add mv0 link a0 type macvlan
	for dry_run in --dry-run ""; do
		run -0 gsoctl -j set a0,b0 gso_max_segs 9 $dry_run
		assert_json '[.devices[].warnings[] | .detail, .fix[]]' \
			'["mv0, above it, has 65535, so larger packets come and are split here","gsoctl set mv0 gso_max_segs 9"]'
	done
	jq -r '.devices[].warnings[].fix[]' <<<"$output" | sh -e
	assert_limit mv0 gso_max_segs 9

	run -0 gsoctl -j set mv0 gso_max_segs 8 --stack
	assert_json '[.devices[].warnings[]]' '[]'
	ip link add mv1 link a0 type macvlan
	limits mv0 gso_max_segs 7
	limits mv1 gso_max_segs 8
	run -0 --separate-stderr gsoctl set mv0 gso_max_segs 7 --stack
	assert_said "warning: a0: gso_max_segs is 7, but mv1, above it, has 8"
}

@test "limits: set says that a size is for IPv6 alone, unless its twin is asked about too" {
	need_limit gso_ipv4_max_size
	veth a0 b0
	for kind in gso gro; do
		run -0 --separate-stderr gsoctl set a0 ${kind}_max_size 16k
		assert_said "a0: ${kind}_max_size is 16384, but that is for IPv6 alone; IPv4 goes by ${kind}_ipv4_max_size, which is 65536"
		sed -n 's/^gsoctl: fix: //p' <<<"$stderr" | sh -e
		assert_limit a0 ${kind}_ipv4_max_size 16384
		run -0 --separate-stderr gsoctl set b0 ${kind}_max_size 16k ${kind}_ipv4_max_size 64k
		assert_equal "$stderr" ""
	done
}

@test "limits: save, check and apply carry them" {
	veth a0 b0
	limits a0 gso_max_size 30000 gso_max_segs 9
	before=$(limits)
	gsoctl save >saved.conf
	gsoctl check saved.conf
	limits a0 gso_max_segs 10
	limits b0 gso_max_size 4000
	run -1 gsoctl check saved.conf
	assert_line "a0: gso_max_segs is 10; the policy says 9"
	run -1 gsoctl -j check saved.conf
	assert_json '.devices[] | select(.name == "a0").limit_drift' '[{"limit":"gso_max_segs","policy":9,"value":10}]'
	run -0 gsoctl -j apply saved.conf
	assert_json .changed true
	assert_equal "$(limits)" "$before"
	run -0 gsoctl -j apply saved.conf
	assert_json .changed false
}

@test "limits: a temporary change leases its own, and takes back no other" {
	need_limit gso_ipv4_max_size
	veth a0 b0
	gsoctl set a0 gso_max_size 2000 -- sh -ec '
		gsoctl save a0 >saved.conf
		gsoctl set a0 gso_ipv4_max_size 3000
		gsoctl set a0 gso_max_size 4000 2>said || echo $? >status'
	assert_equal "$(<status) $(limits a0)" "4 65536 3000 65535 65536 65536"
	grep -q 'gso_max_size is under another' said
	grep -qx 'gso_max_size = 65536' saved.conf

	run -4 setsid gsoctl set a0 gso_max_size 2000 --revert-after 0.1 </dev/null
	assert_line "a0: gso_max_size: 65536 -> 2000"
	# shellcheck disable=SC2016
	run -137 gsoctl set a0 gso_max_size 2000 -- sh -c 'kill -KILL $PPID'
	assert_equal "$(limits a0)" "65536 3000 65535 65536 65536"
}

@test "limits: a temporary change ends at a ceiling that has dropped meanwhile" {
	need_tap
	need_limit tso_max_size
	ip link add br0 type bridge
	ip link add a0 master br0 type veth peer name b0
	ip tuntap add tap0 mode tap
	limits br0 gso_max_size 196608
	gsoctl set br0 gso_max_size 4000 -- sh -c 'ip link set tap0 master br0; gsoctl save br0 >saved.conf'
	assert_limit br0 gso_max_size 65536
	grep -x 'gso_max_size = 65536' saved.conf

	ip link set tap0 nomaster
	limits br0 gso_max_size 196608
	# shellcheck disable=SC2016
	run -137 gsoctl set br0 gso_max_size 4000 -- sh -c 'ip link set tap0 master br0; kill -KILL $PPID'
	assert_limit br0 gso_max_size 65536
}

@test "limits: one that a temporary change has skipped is neither leased nor taken back" {
	veth a0 b0
	gsoctl set a0 gso_max_size 600k gso_max_segs 9 --skip-unsupported -- gsoctl set a0 gso_max_size 4000
	assert_equal "$(limits a0 gso_max_size) $(limits a0 gso_max_segs)" "4000 65535"
}

@test "limits: they are read before and after each kind of write, and not at all for features alone" {
	veth a0 b0
	link_reads() {
		GSOCTL_DEBUG=all gsoctl -q set a0 "$@" 2>&1 | sed -n '/begin, on the kernel/,$p' | grep -c GETLINK || :
	}
	assert_equal "$(link_reads gro on)" 0
	assert_equal "$(link_reads gro off gso_max_segs 65535)" 2
	# The write looks at the device first.
	assert_equal "$(link_reads gso_max_segs 9)" 3
}

@test "limits: changing one takes CAP_NET_ADMIN, and a dry run does not" {
	veth a0 b0
	run -6 unprivileged gsoctl set a0 gso_max_segs 9
	assert_output --partial CAP_NET_ADMIN
	unprivileged gsoctl set a0 gso_max_segs 9 --dry-run
	assert_limit a0 gso_max_segs 65535
}

@test "limits: monitor reports a change that the kernel does not announce" {
	ip link add br0 type bridge
	gsoctl -j monitor >log 3>&- &
	eventually grep -q ready log
	limits br0 gso_max_segs 9
	eventually grep -q changed log
	run -0 grep changed log
	assert_json '[.name, .changes, .limit_changes]' \
		'["br0",[],[{"limit":"gso_max_segs","from":65535,"to":9,"side_effect":false}]]'
}

@test "limits: under --enforce, a bridge gets its own back after a tap has joined and left" {
	need_tap
	need_limit tso_max_size
	ip link add br0 type bridge
	ip link add a0 master br0 type veth peer name b0
	printf '[br0]\ngso_max_size = 192k\n' >big.conf
	gsoctl -j monitor --enforce big.conf >log 2>log.err 3>&- &
	eventually has_limit br0 gso_max_size 196608

	ip tuntap add tap0 mode tap
	ip link set tap0 master br0
	assert_limit br0 gso_max_size 65536
	eventually grep -q '"retry_seconds":2' log
	grep -q '"from":196608,"to":65536,"side_effect":true' log
	grep -q 'tso_max_size of tap0' log.err
	ip link set tap0 nomaster
	eventually has_limit br0 gso_max_size 196608

	# The new ceiling has wiped out the refusals, so the next one has the shortest wait again.
	seen=$(wc -l <log)
	refused_afresh() {
		tail -n "+$((seen + 1))" log | grep -q '"retry_seconds":1[,}]'
	}
	ip link set tap0 master br0
	eventually refused_afresh
	ip link delete tap0
	eventually has_limit br0 gso_max_size 196608

	limits br0 gso_max_size 4000
	eventually has_limit br0 gso_max_size 196608
}

@test "limits: path mends a gro_max_size under which nothing merges" {
	need_veth_gro
	need_limit gro_max_size
	veth in0 in1
	veth out0 out1
	ethtool -K in1 tso off tx-udp-segmentation off
	limits in0 gro_max_size 1500
	run -1 gsoctl -j path out0 --ingress in0
	assert_json '.fix | join(";") | test("^gsoctl set in0 .*gro(_ipv4)?_max_size 65536")' true
	jq -r '.fix[]' <<<"$output" | sh -e
	gsoctl path out0 --ingress in0
}

@test "limits: the completions offer their names, and max as a value" {
	assert_equal "$(gsoctl __complete set lo gso_max_s | xargs)" "gso_max_size gso_max_segs"
	assert_equal "$(gsoctl __complete get lo tso_max_si)" tso_max_size
	assert_equal "$(gsoctl __complete set lo gso_max_size '')" max
	assert_equal "$(gsoctl __complete set lo gro on gso_max_segs=)" gso_max_segs=max
	assert_equal "$(gsoctl __complete -K lo gso_max)" ""
}

@test "limits: bench big-tcp sends packets that are as large as each variant allows" {
	need_limit gso_ipv4_max_size
	for family in "" --ipv6; do
		run -0 gsoctl -j bench big-tcp --seconds 0.1 --rounds 1 $family
		assert_json '[.scenarios[0].variants[] | .received_bytes / (.hops | map(.packets) | max) / 65536 | ceil]' \
			'[1,2,3]'
	done
}
