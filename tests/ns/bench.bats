#!/usr/bin/env bats
# shellcheck disable=SC2154  # set by bats and by find_lab
# shellcheck disable=SC2016  # jq has variables too
load ../lib/common
load ../lib/bench

need_pasta() {
	need_program pasta
	need_tap
}

# start_bench DEV rx|tx ARGUMENT...: return once traffic crosses DEV, in the namespace $lab.
start_bench() {
	gsoctl bench --seconds 100 --rounds 1 "${@:3}" >"$BATS_TEST_TMPDIR/out" 2>&1 3>&- &
	bench=$!
	eventually find_lab $bench "$1"
	eventually has_carried 100 "$1" "$2" nsenter --net="$lab"
}

# The mean length of the next packets that the router sends on.
forwarded_length() {
	local packets bytes later_packets later_bytes
	read -r packets bytes < <(counters out0 tx nsenter --net="$lab")
	eventually has_carried $((packets + 500)) out0 tx nsenter --net="$lab"
	read -r later_packets later_bytes < <(counters out0 tx nsenter --net="$lab")
	echo $(((later_bytes - bytes) / (later_packets - packets)))
}

no_process_named() {
	! pgrep "$1" >/dev/null
}

@test "udp-gso: each variant delivers, by the path it names" {
	for options in "" -6 --cmsg "-6 --cmsg"; do
		# shellcheck disable=SC2086
		run -0 gsoctl bench udp-gso -j "${BRIEFLY[@]}" $options
		assert_all_delivered
		udp_gso_paths | assert_paths
		assert_json '[.scenarios[0].variants[] | select(.size) | .datagrams / .sends | round]
			| [.[0], .[1] > 1] + .[2:]' '[1,true,42,42,42,42]'
		assert_json '.scenarios[0].variants[] | select(.zerocopy) | [.name, .zerocopy.completed == .sends]' \
			'["gso-zerocopy",true]'
		assert_json '.scenarios[0].variants[-1] | [.name, .received_bytes / .hops[0].packets > 1500]' '["tcp",true]'
	done
}

@test "virtual/macvlan: each variant delivers, by the path it names" {
	for family in "" -6; do
		run -0 gsoctl bench virtual/macvlan -j "${BRIEFLY[@]}" $family
		assert_all_delivered
		virtual_paths macvlan | assert_paths
	done
}

@test "tunnel/vxlan: each variant delivers, by the path it names" {
	for family in "" -6; do
		run -0 gsoctl bench tunnel/vxlan -j "${BRIEFLY[@]}" $family
		assert_all_delivered
		tunnel_paths vxlan | assert_paths
	done
}

@test "forward: the router gets single datagrams, and merges them when it may" {
	for family in "" -6; do
		run -0 gsoctl bench forward -j "${BRIEFLY[@]}" $family
		forward_paths | assert_paths
	done
}

@test "forward: only gro-list makes packets that need tx-gso-list" {
	start_bench out0 tx forward --variant gro-list
	assert [ "$(forwarded_length)" -gt 3000 ]
	nsenter --net="$lab" ethtool -K out0 tx-gso-list off
	assert [ "$(forwarded_length)" -lt 1600 ]
	kill $bench
	start_bench out0 tx forward --variant udp-gro-forwarding
	nsenter --net="$lab" ethtool -K out0 tx-gso-list off
	assert [ "$(forwarded_length)" -gt 3000 ]
}

@test "pasta: tap traffic crosses the tap, and spliced traffic does not" {
	need_pasta
	run -0 gsoctl bench pasta -j --seconds 0.1 --rounds 1
	assert_json '[.scenarios[0].variants[] | .size]' '[1472,1472,65492,65492]'
	# The tap also carries a few packets of neighbour discovery.
	crossed='[.scenarios[0].variants[] | (.received_bytes / .size) as $datagrams | .hops[-1].packets
		| if . >= $datagrams then "tap" elif . < 5 then "splice" else . end]'
	assert_json "$crossed" '["tap","splice","tap","splice"]'
	run -0 gsoctl bench pasta -j --seconds 0.1 --rounds 1 -6
	assert_json "$crossed" '["tap","splice","tap","splice"]'
	no_process_named 'pas(st|ta)'
}

@test "pasta: explain accounts for every inactive offload of its tap" {
	need_pasta
	start_bench tap0 rx pasta --variant tap-1500
	run -0 nsenter --net="$lab" ethtool -k tap0
	inactive=$(sed -n 's/^[[:space:]]*\(.*\): off \[requested on\]$/\1/p' <<<"$output" | sort | xargs)
	[ -n "$inactive" ] || skip "this pasta negotiates its tap's offloads"
	run -0 gsoctl explain -j -n "$lab" tap0
	assert_json '[.devices[0].findings[] | select(.active | not) | .feature] | sort | join(" ")' "$inactive"
	assert_json '[.devices[0].findings[].reason] | unique' '["owner"]'
}

@test "pasta: if it is missing or will not start, it is skipped with the reason" {
	need_pasta
	run -0 env PATH=/nonexistent "$BUILD/gsoctl" bench pasta
	assert_output 'pasta: skipped: pasta is not installed'
	printf '#!/bin/sh\necho no luck today >&2\n' >"$BATS_TEST_TMPDIR/pasta"
	chmod +x "$BATS_TEST_TMPDIR/pasta"
	run -0 env PATH="$BATS_TEST_TMPDIR" "$BUILD/gsoctl" bench pasta
	assert_output 'pasta: skipped: pasta ended: no luck today'
}

@test "nothing is left behind, even after SIGKILL" {
	need_pasta
	before=$(ip link; ip netns; cat /proc/mounts)
	start_bench tap0 rx pasta --variant tap-1500
	pgrep 'pas(st|ta)'
	kill -KILL $bench
	wait $bench 2>/dev/null || :
	eventually no_process_named 'pas(st|ta)|gsoctl'
	assert_equal "$(ip link; ip netns; cat /proc/mounts)" "$before"
}

@test "a signal ends it with status 4" {
	for variant in gso-offload tcp; do
		start_bench tx0 tx udp-gso --variant $variant
		kill -INT $bench
		wait $bench || status=$?
		assert_equal "$status $(cat "$BATS_TEST_TMPDIR/out")" "4 gsoctl: udp-gso $variant: interrupted"
	done
}

@test "without privilege, every listed scenario runs or is skipped with a reason" {
	run -0 gsoctl bench --list -j
	listed=$(jq -c '[.scenarios[].name]' <<<"$output")
	run -0 without_privilege gsoctl bench -j --seconds 0.01 --rounds 1
	assert_json '[.scenarios[].name]' "$listed"
	assert_json '[.scenarios[] | if .skipped then .reason != null and .variants == []
		else all(.variants[]; .received_bytes > 0) end] | unique' '[true]'
	assert_json '["udp-gso", "virtual/macvlan", "forward", "tunnel/vxlan"] - [.scenarios[] | select(.skipped | not).name]' '[]'
}

@test "gain is bytes per CPU second against the first variant, within its spread" {
	run -0 gsoctl bench udp-gso -j --seconds 0.03 --rounds 3 --variant sendmmsg,gso-software
	assert_json '.scenarios[0].variants | (.[0].received_bytes / .[0].cpu_seconds) as $base
		| map((.received_bytes / .cpu_seconds / $base / .gain - 1 | fabs) < 0.001 and .gain_min <= .gain_max)' '[true,true]'
	assert_json '.scenarios[0].variants | map(.published | [.figure, (.gain * 100 | round)])' \
		'[["976 MB/s",100],["2139 MB/s",219]]'
}

@test "the table has gains, spreads, bars and the published figures" {
	run -0 env LC_ALL=C gsoctl bench virtual/macvlan "${BRIEFLY[@]}"
	assert_line --index 0 'virtual/macvlan: UDP GSO through a macvlan (Baron, Hunt)'
	assert_line --regexp '^off +[0-9]+ +0% +1\.00 +#+ +1\.00 \(2068 MB/s\)$'
	assert_line --regexp '^on +[0-9]+ +0% +[0-9.]+ +[0-9.]+-[0-9.]+ +#+ +1\.66 \(3438 MB/s\)$'
	refute_output --partial $'\r'
	run -0 gsoctl bench virtual/macvlan "${BRIEFLY[@]}" -q
	assert_output ''
}

@test "a terminal shows progress" {
	run -0 env TERM=xterm LC_ALL=C.UTF-8 script -qec "gsoctl bench virtual/macvlan ${BRIEFLY[*]}" /dev/null
	assert_output --partial '[==========          ] virtual/macvlan off'
	assert_output --partial '████████████████'
}

@test "--size and --segs shape the messages, down to the smallest" {
	for shape in "16 64" "1000 7" "1472 1"; do
		read -r size segs <<<"$shape"
		run -0 gsoctl bench udp-gso -j "${BRIEFLY[@]}" --variant gso-software,gso-gro --size "$size" --segs "$segs"
		assert_all_delivered
		assert_json '[.scenarios[0].variants[] | .sent_bytes / .sends] | unique' "[$((size * segs))]"
	done
}

@test "--cmsg does without the socket option" {
	run -7 with_fault ignore-option gsoctl bench udp-gso --variant gso-offload "${BRIEFLY[@]}"
	assert_output --partial 'Message too long'
	run -0 with_fault ignore-option gsoctl bench udp-gso --variant gso-offload "${BRIEFLY[@]}" --cmsg
}

@test "one wrong or missing byte fails the run" {
	for fault in corrupt truncate; do
		run -7 with_fault $fault gsoctl bench udp-gso --variant gso-gro "${BRIEFLY[@]}"
		assert_output --regexp '^gsoctl: udp-gso gso-gro: [0-9]+ of [0-9]+ datagrams arrived damaged$'
	done
	run -7 with_fault corrupt gsoctl bench udp-gso --variant tcp "${BRIEFLY[@]}"
	assert_output 'gsoctl: udp-gso tcp: the TCP stream arrived damaged'
}

@test "completion offers the scenarios that there are" {
	run -0 gsoctl bench --list -j
	assert_json '[.scenarios[].name | ., split("/")[0]] | unique | join(" ")' \
		"$(sed -n '/operand_choices/,/)/p' "$TESTS/../src/commands/measure.c" | grep -o '"[^"]*"' | LC_ALL=C sort | xargs)"
}

@test "bad usage is status 2" {
	run -2 gsoctl bench forwrad
	assert_output "gsoctl: unknown scenario 'forwrad'; did you mean 'forward'?"
	run -2 gsoctl bench udp-gso --size 1473
	assert_output --partial 'over the 1472 bytes that an MTU of 1500 allows'
	for arguments in virt "forward --variant tcp" "--variant on," "--seconds 0" "--rounds 0" "--size 15" \
		"--segs 129" "udp-gso --segs 45" "--port 9" "--compare lo uso" "-n 1" "--to ::1 forward" \
		"--to ::1 --compare lo" "--to ::1 --compare lo uso gro" "--to localhost" "--to 127.0.0.1 -6"; do
		# shellcheck disable=SC2086
		run -2 gsoctl bench $arguments
	done
}
