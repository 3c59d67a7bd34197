#!/usr/bin/env bats
# decode, on logs from other kernels. tests/vm/decode.bats has the table against real kernels.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common

setup() {
	cd "$TESTS/fixtures/decode" || return
}

# one_line SIZE TYPE IP_SUMMED [FEATURES]: the warning, as kernels before 5.3 print it.
one_line() {
	echo "igb: caps=(${4:-0x0000000000114b89}, 0x0000000000000000) len=2962 data_len=0" \
		"gso_size=$1 gso_type=$2 ip_summed=$3"
}

# reads_as FILE: stdin gives what that log does.
reads_as() {
	assert_equal "$(gsoctl -j decode)" "$(gsoctl -j decode "$1")"
}

# named RELEASE BIT...: the features at those bits.
named() {
	local bit mask=0
	for bit in "${@:2}"; do mask=$((mask | 1 << bit)); done
	gsoctl decode --kernel "$1" --features "$(printf 0x%x $mask)" 2>/dev/null | cut -d' ' -f2-
}

@test "3.13: the type and the features have that kernel's names" {
	run -0 gsoctl -j decode 3.13-dodgy.log
	assert_json '.reports[] | [.device, .gso_type, .missing, .cause, .kernel, .kernel_source]' \
		'[null,["TCPV4","DODGY"],[],"checksum-state","3.13.0-24-generic","log"]'
	assert_json '[.reports[].features[] | select(test("ecn|udp-"))]' \
		'["tx-udp-fragmentation","tx-tcp-ecn-segmentation"]'
}

@test "4.4: a checksum was asked of a GSO packet, and the trace says by what" {
	run -0 gsoctl -j decode 4.4-xt-checksum.log
	assert_json '.reports[] | [.gso_type, .cause, .caller, .notes]' \
		'[["TCPV4"],"checksum-asked","checksum_tg",[]]'
	assert_json '[.reports[].features[] | select(test("ecn|udp-|ipip|sit|ipxip"))]' \
		'["tx-udp-fragmentation","tx-tcp-ecn-segmentation","tx-ipip-segmentation","tx-sit-segmentation"]'
	run -0 gsoctl decode 4.4-xt-checksum.log
	assert_line --partial "by checksum_tg; the device's features play no part"
	assert_line "kernel:   4.4.0-138-generic, as the log says"
}

@test "6.6: ip_summed=2 forces segmentation, though no feature is missing" {
	run -0 gsoctl -j decode 6.6-fraglist-complete.log
	assert_json '.reports[] | [.device, .gso_type, .missing, .cause]' \
		'["6in4-wan6",["UDP_L4","FRAGLIST"],[],"checksum-state"]'
	assert_output --partial ip_summed=2
	# A later kernel has no such feature, and so cannot have written the log.
	assert_output --partial tx-lockless
}

@test "7.3: the caller is the first sure function outside the warning" {
	run -0 gsoctl -j decode 7.3-whole.log
	assert_json '.reports[0] | [.device, .gso_type, .missing, .cause, .caller, .features[-2:]]' \
		'["eth1",["TCPV4","TCP_ACCECN"],["tx-tcp-accecn-segmentation"],"checksum-asked","ip_do_fragment",["tx-checksum-fcoe-crc","rx-checksum"]]'
	assert_json '.reports[1:][] | [.kind, .virtio_type]' '["virtio-bad-gso",["TCPV4","ECN"]]'
}

@test "a wrapped and quoted warning is whole, and its form rules out the running kernel" {
	run -0 gsoctl -j decode wrapped.log
	assert_json '.reports[] | [.gso_type, .cause, .kernel, .kernel_source, .notes[].code]' \
		'[["TCPV4","DODGY"],"checksum-state","4.4","guess","release-guessed"]'
	# In 4.4 this would be both TCP and UDP.
	run -0 gsoctl -j decode < <(one_line 1448 3 0)
	assert_json '.reports[] | [.gso_type, .kernel]' '[["TCPV4","DODGY"],"4.19"]'
}

@test "a driver's refusal names the features that stayed as they were" {
	run -0 gsoctl -j decode set-features-failed.log
	assert_json '.reports[] | [.kind, .device, .missing, .unwanted, .note]' \
		'["set-features-failed","eth0",[],["rx-gro-hw"],"the driver could not turn rx-gro-hw off: Invalid argument"]'
	run -0 gsoctl decode --kernel 6.1 <<<'igb 0000:01:00.0 (unnamed net_device) (uninitialized): set_features() failed (-95); wanted 0x0000000000010001, left 0x0000000000008001'
	assert_line "note:     the driver could not turn tx-tcp-segmentation on, or turn rx-lro off: error -95"
	refute_line --partial device:
}

@test "virtio's type is that of its header, and no gso_type" {
	run -0 gsoctl -j decode virtio-bad-gso.log
	assert_json '.reports[] | [.kind, .device, .virtio_type, .gso_type]' \
		'["virtio-bad-gso","ens3",["TCPV4"],[]]'
	run -0 gsoctl decode <<<"ens3: bad gso: type: 132, size: 0"
	assert_line "virtio:   TCPV6|ECN"
	assert_line --partial "no valid type and size"
}

@test "virtio's older messages are read too, but not the same words in prose" {
	run -0 gsoctl -j decode <<<$'eth0: bad gso type 197.\neth1: zero gso size.\nI get bad gso type 1.'
	assert_json '[.reports[] | [.device, .kind, .cause, .virtio_type[0], .driver, .notes[].code]]' \
		'[["eth0","virtio-bad-gso","virtio-header","UDP_L4","virtio_net","some-kernels"],["eth1","virtio-bad-gso","virtio-header",null,"virtio_net","some-kernels"]]'
}

@test "a device's name does not take in the quotation mark before it" {
	run -0 gsoctl -j decode <<<$'I see `ens3: bad gso: type: 1, size: 1432` and \'eth0: hw csum failure\''
	assert_json '[.reports[].device]' '["ens3","eth0"]'
}

@test "a call trace counts without its heading, and even alone" {
	trace=$(printf ' %s+0x1/0x20\n' panic do_error_trap invalid_op skb_warn_bad_offload skb_checksum_help checksum_tg)
	run -0 gsoctl -j decode <<<"$trace"
	assert_json '.reports[] | [.cause, .caller, .notes[].code]' '["checksum-asked","checksum_tg","no-packet"]'
	run -0 gsoctl -j decode --kernel 4.4 < <(one_line 1448 1 1 && echo "$trace")
	assert_json '.reports[] | [.cause, .caller, .notes]' '["checksum-asked","checksum_tg",[]]'
	run -0 gsoctl decode <<<' skb_warn_bad_offload+0x1/0x20'
	assert_output --partial "the log has a bad-offload warning"
	run -0 gsoctl decode <<<' ? skb_warn_bad_offload+0x1/0x20'
	assert_line --index 0 --partial "the log has none of these"
}

@test "without the task's line, the directory of the build names the release" {
	heading='WARNING: CPU: 0 PID: 0 at /build/linux-x1/linux-lts-3.13.0/net/core/dev.c:2 skb_warn_bad_offload+0x1/0x2()'
	run -0 gsoctl -j decode < <(echo "$heading" && one_line 1448 16 0)
	assert_json '.reports[] | [.gso_type, .kernel, .kernel_source]' '[["TCPV6"],"3.13.0","log"]'
	run -0 gsoctl -j decode < <(echo "$heading" && tail -n 2 3.13-dodgy.log)
	assert_json '.reports[].kernel' 3.13.0-24-generic
	run -0 gsoctl -j decode < <(echo "${heading/3.13.0/3.1}" && one_line 1448 16 0)
	assert_json '.reports[].kernel_source' guess
}

@test "that directory overrules another warning's release only if it is of another series" {
	built_in() {
		echo "WARNING: CPU: 0 PID: 0 at /build/linux-$1/net/core/dev.c:2 skb_warn_bad_offload+0x1/0x2()"
	}
	run -0 gsoctl -j decode < <(cat 3.13-dodgy.log && built_in 4.4.0 && one_line 1448 1 1)
	assert_json '[.reports[].kernel]' '["3.13.0-24-generic","4.4.0"]'
	run -0 gsoctl -j decode < <(built_in 4.4.0 && one_line 1448 1 1 && cat 3.13-dodgy.log)
	assert_json '[.reports[].kernel]' '["4.4.0","3.13.0-24-generic"]'
	run -0 gsoctl -j decode < <(cat 3.13-dodgy.log && one_line 1448 1 1 && built_in 4.4.0)
	assert_json '[.reports[].kernel]' '["3.13.0-24-generic","4.4.0"]'
	run -0 gsoctl -j decode < <(cat 3.13-dodgy.log && built_in 3.13.0 && one_line 1448 1 1)
	assert_json '[.reports[].kernel]' '["3.13.0-24-generic","3.13.0-24-generic"]'
}

@test "a raw mail reads as its text does" {
	sed 's/=/=3D/g; s/gso_size=3D14/&=\r\n/' 4.4-xt-checksum.log | reads_as 4.4-xt-checksum.log
}

@test "a checksum failure is no bad-offload warning, even with a GRO packet" {
	run -0 gsoctl -j decode hw-csum-failure.log
	assert_json '.reports[] | [.kind, .device, .cause]' '["hw-csum-failure","eth0","receive-checksum"]'
	run -0 gsoctl -j decode < <(sed 's/size=0 type=0/size=1448 type=16/' hw-csum-failure.log)
	assert_json '.reports[] | [.kind, .gso_type, .missing]' '["hw-csum-failure",["TCPV6"],[]]'
	run -0 gsoctl decode <<<"I keep seeing hw csum failure, and caps=(...) lines."
	assert_line --index 0 --partial "the log has none of these"
}

@test "each state of the packet has its own cause" {
	while read -r kernel size type state cause; do
		run -0 gsoctl -j decode --kernel "$kernel" < <(one_line "$size" "$type" "$state")
		assert_json '.reports[].cause' "$cause"
	done <<-END
		4.4 1448 1 0 checksum-state
		4.4 1448 1 1 checksum-state
		4.19 1448 1 1 checksum-asked
		4.4 1448 1 2 checksum-state
		4.4 1448 1 3 checksum-asked
		4.4 1448 0 1 size-without-type
		4.4 0 1 0 corrupt
		4.4 1448 17 0 corrupt
		4.4 1448 32769 3 corrupt
		4.4 1448 1 7 corrupt
		3.10.0-1160.el7.x86_64 1448 4097 0 checksum-state
	END
	run -0 gsoctl -j decode --kernel 4.4 < <(one_line 1448 1 3 | sed s/data_len=0/data_len=70000/)
	assert_json '.reports[].cause' corrupt
	run -0 gsoctl decode < <(sed 's/checksum_tg/validate_xmit_skb/' 4.4-xt-checksum.log)
	assert_line --partial "offers to segment it, but not to checksum it"
}

@test "code that segments a packet itself is named, and the device is not blamed" {
	run -0 gsoctl -j decode 4.11-openvswitch.log
	assert_json '.reports[] | [.gso_type, .cause, .caller]' '[["UDP"],"checksum-state","queue_gso_packets"]'
	assert_output --partial "queue_gso_packets segmented the packet in software"
	run -0 gsoctl decode < <(sed 's/queue_gso_packets/validate_xmit_skb/' 4.11-openvswitch.log)
	assert_line --partial "no feature takes such a super-packet whole"
	run -0 gsoctl -j decode < <(sed 's/queue_gso_packets/validate_xmit_skb/
		s/2 ip_summed=0/1 ip_summed=1/; s/4\.11\.12/4.19.1/' 4.11-openvswitch.log)
	assert_json '.reports[].cause' checksum-state
}

@test "neither a panic nor a taint that was cut out changes a report" {
	sed '/ __warn+/i panic+0x1fb/0x412' 4.11-openvswitch.log | reads_as 4.11-openvswitch.log
	sed 's/Not tainted //' 4.11-openvswitch.log | reads_as 4.11-openvswitch.log
}

@test "bits stand where the headers of each release have them" {
	while read -r kernel bit name; do
		assert_equal "$kernel $(named "$kernel" "$bit")" "$kernel $name"
	done <<-END
		3.10 29 rx-checksum
		3.12 30 rx-checksum
		3.18 34 rx-checksum
		3.19 28 tx-tunnel-remcsum-segmentation
		4.0 44 hw-switch-offload
		4.2 44 bit44
		4.4 43 busy-poll
		4.8 37 rx-checksum
		4.8 47 hw-tc-offload
		4.12 38 rx-checksum
		4.12 47 hw-tc-offload
		4.14.3 38 tx-nocache-copy
		4.14.200 38 rx-checksum
		4.14.0-3-amd64 38 rx-checksum
		4.14 38 rx-checksum
		4.18 53 rx-gro-hw
		4.19 39 rx-checksum
		5.0 55 tls-hw-record
		6.12 36 tx-checksum-sctp
		7.2 37 tx-checksum-sctp
		3.10.0-327.el7.x86_64 32 rx-checksum
		3.10.0-327.el7.x86_64 41 bit41
	END
	while read -r kernel type names; do
		assert_equal "$kernel $(gsoctl decode --kernel "$kernel" "$type" 2>/dev/null)" "$kernel $names"
	done <<-END
		3.10 129 TCPV4|UDP_TUNNEL
		3.12 257 TCPV4|MPLS
		3.13 272 TCPV6|SIT
		v4.4 258 UDP|IPIP
		4.8 32 TCPV6
		4.12 65537 TCPV4|ESP
		4.19 65536 UDP
		4.19 262144 bit18
	END
	run -0 gsoctl -j decode 258 --features 9 --kernel 4.4
	assert_json '.reports[].missing' '["tx-udp-fragmentation","tx-ipip-segmentation"]'
}

@test "what is assumed of a release is said" {
	while read -r kernel codes; do
		run -0 gsoctl -j decode 1 --kernel "$kernel"
		assert_json '[.reports[].notes[].code]' "$codes"
	done <<-END
		4.19.0-21-amd64 []
		5.15.0-1-generic ["headers-not-read"]
		2.6.32 ["release-too-old"]
		99.0 ["release-too-new"]
		4.18.0-553.el8_10.x86_64 ["vendor-kernel"]
		4.19.157-perf-g0000000 ["vendor-kernel"]
		5.4.210-qgki ["vendor-kernel"]
		6.1.1-1.el8.elrepo.x86_64 []
	END
	run -0 --separate-stderr gsoctl decode 1 --kernel 5.15
	assert_output TCPV4
	[[ $stderr == *"were not read"* ]]
	run -0 gsoctl -j decode hw-csum-failure.log
	assert_json '.reports[] | [.kernel, .notes[].code]' "[\"$(uname -r)\",\"release-unknown\"]"
	run -0 gsoctl -j decode --kernel 6.1 wrapped.log
	assert_json '[.reports[].notes[].code]' '["release-contradicted"]'
	run -2 gsoctl decode 1 --kernel jessie
}

@test "the log's release comes first, then --kernel, then --from; each boot has its own" {
	which='[.reports[] | .kernel[:4], .kernel_source]'
	run -0 gsoctl -j --from ../linux-6.1.json decode --kernel 5.4.0 3.13-dodgy.log
	assert_json "$which" '["3.13","log"]'
	run -0 gsoctl -j --from ../linux-6.1.json decode --kernel 5.4.0 set-features-failed.log
	assert_json "$which" '["5.4.","option"]'
	run -0 gsoctl -j --from ../linux-6.1.json decode set-features-failed.log
	assert_json "$which" '["6.1.","snapshot"]'
	run -0 gsoctl -j decode < <(cat set-features-failed.log 3.13-dodgy.log 4.4-xt-checksum.log 7.3-whole.log)
	assert_json '[.reports[].kernel[:4]]' '["3.13","3.13","4.4.","7.3.","7.3."]'
	run -0 gsoctl -j decode < <(one_line 1448 1 0 &&
		echo 'CPU: 0 PID: 1 Comm: a b Kdump: loaded Tainted: G  W ------------ T 3.10.0-957.el7.x86_64 #1')
	assert_json '.reports[].kernel' 3.10.0-957.el7.x86_64
}

@test "a pipe is told which kernel was assumed, as a terminal is" {
	run -0 gsoctl decode < <(echo "Linux version $(uname -r) (a@b)" &&
		sed 's/401d5869/401d4869/' 6.6-fraglist-complete.log)
	assert_equal "$(cut -d: -f1 <<<"$output" | xargs)" "device gso_type features missing note kernel"
}

@test "a log reads the same however it was saved or pasted" {
	for log in *.log; do
		[ "$log" != wrapped.log ] || continue
		sed 's/^/> > /; s/$/\r/' "$log" | reads_as "$log"
		sed -E 's/^(\[[ 0-9.]*\] )?/<4>/' "$log" | reads_as "$log"
		sed -E 's/^(\[[ 0-9.]*\] )?/Mar 03 10:15:01 gw kernel: /' "$log" | reads_as "$log"
		sed -E 's/^(\[[ 0-9.]*\] )([^ ]*: )?/\x1b[32m\1\x1b[0m\x1b[33m\2\x1b[0m\x1b[1m/' "$log" | reads_as "$log"
		awk '{ printf "%s#012", $0 }' "$log" | reads_as "$log"
		tac "$log" | reads_as "$log"
		{ printf '\xef\xbb\xbf' && head -c -1 "$log"; } | reads_as "$log"
		for width in 50 72; do
			fold -s -w $width "$log" | sed 's/ *$//; s/^/> /' | reads_as "$log"
		done
		fold -w 80 "$log" | reads_as "$log"
		{ echo 'Content-Transfer-Encoding: quoted-printable' &&
			fold -w 31 < <(tr '\n' '\0' <"$log") | sed 's/=/=3D/g; s/$/=/; s/\x00/=20\n/g'; } | reads_as "$log"
	done
	# journalctl -r keeps the lines of one message in order.
	tac -b -s $'\n[' 7.3-whole.log | sed 's/#1 SMP/&\n/; s/^\[[ 0-9.]*\]//' | reads_as 7.3-whole.log
}

@test "a long log loses nothing where it is read in pieces, nor after a crash's zeroes" {
	run -0 gsoctl -j decode < <(awk '{ all = all $0 "\n" } END { while (i++ < 999) printf "%s", all }' 7.3-whole.log)
	assert_json '.reports | [length, (unique | length)]' '[1998,2]'
	{ head -c 200000 /dev/zero && cat 7.3-whole.log; } | reads_as 7.3-whole.log
}

@test "a line that is cut says so, and gives no number that may have lost digits" {
	line=$(one_line 1448 1025 0)
	for ((len = 13; len < ${#line}; len += 3)); do
		echo "${line:0:len}"$'\n2024-03-03T10:15:01 gw kernel: other text'
	done >"$BATS_TEST_TMPDIR/cut.log"
	run -0 gsoctl -j decode --kernel 4.4 "$BATS_TEST_TMPDIR/cut.log"
	assert_json '.reports | length' "$(grep -c caps "$BATS_TEST_TMPDIR/cut.log")"
	assert_json '[.reports[].notes[0].code] - ["cut", "no-packet"]' '[]'
	assert_json '[.reports[].gso_type] | unique' '[[],["TCPV4","UDP_TUNNEL"]]'
	assert_json '[.reports[].features | length] | unique' '[0,9]'

	run -0 gsoctl decode --kernel 6.6 < <(sed 's/type=393216.*/type=39/' 6.6-fraglist-complete.log)
	assert_line --partial "is cut off"
	refute_line --partial gso_type
	run -0 gsoctl -j decode < <(head -n 1 3.13-dodgy.log)
	assert_json '[.reports[].notes[].code]' '["no-packet"]'
	run -0 gsoctl -j decode --kernel 6.1 < <(head -n 5 6.6-fraglist-complete.log)
	assert_json '[.reports[].notes[].code]' '["dump-only"]'
}

@test "input that is not text is refused" {
	run -2 gsoctl decode < <(gzip <7.3-whole.log)
	assert_output --partial "stdin: not text"
	run -2 gsoctl decode < <(iconv -t UTF-16 3.13-dodgy.log)
	run -2 gsoctl decode < <(head -c 100 /dev/zero)
	run -2 gsoctl decode "$BUILD/gsoctl"
	run -2 gsoctl decode absent.log
	assert_output --partial "cannot read absent.log"
	run -2 gsoctl decode .
	run -2 gsoctl decode wrapped.log --features 9
	run -0 gsoctl decode - <<<$'caf\xe9 is text'
}

@test "a live log is answered as its lines come, just as the whole of it would be" {
	local logs=(7.3-whole.log 4.4-xt-checksum.log) said=$BATS_TEST_TMPDIR/said feed
	mkfifo "$BATS_TEST_TMPDIR/live"
	gsoctl decode <"$BATS_TEST_TMPDIR/live" >"$said" 3>&- &
	local decoder=$!
	exec {feed}>"$BATS_TEST_TMPDIR/live"
	cat "${logs[0]}" >&"$feed"
	gsoctl decode "${logs[0]}" >"$said.first"
	eventually cmp -s "$said" "$said.first"

	# The warning pauses within a line, and other messages never do.
	cat "${logs[@]}" >"$said.log"
	gsoctl decode "$said.log" >"$said.both"
	head -c 300 "${logs[1]}" >&"$feed"
	sleep 0.3
	tail -c +301 "${logs[1]}" >&"$feed"
	chatter() { echo 'IN=eth0 OUT=' >&"$feed" && cmp -s "$said" "$said.both"; }
	eventually chatter
	exec {feed}>&-
	wait "$decoder"
	cmp "$said" "$said.both"
}

@test "a pipe gets every warning, and a document counts those beyond its limit" {
	flood() { yes 'ens3: bad gso: type: 132, size: 0' | head -n 120000; }
	assert_equal "$(flood | gsoctl decode | grep -c ^device)" 120000
	assert_equal "$(flood | gsoctl -j decode | jq -c '.reports | [length, last.count]')" '[10001,110000]'
	run -2 gsoctl -j decode < <(seq -f 'eth%g: Detected Tx Unit Hang' 101000)
}

@test "an endless log is refused unless it is answered as it comes" {
	run -2 gsoctl decode </dev/zero
	assert_output --partial "stdin: more than the limit of 256 MiB of zero bytes"
	run -2 gsoctl -j decode < <(yes "$(printf '%1000s' '')" | tr ' ' .)
	assert_output --partial "stdin: larger than the limit of 256 MiB"
}

@test "a hang is reported once, with its count, its driver's known fault and what to try" {
	run -0 gsoctl -j decode hangs.log
	assert_json '[.reports[] | [.kind, .device, .driver, .count]]' \
		'[["tx-hang","enp0s25","e1000e",2],["watchdog","enp0s25","e1000e",1],["tx-hang",null,"igb",1]]'
	assert_json '.reports[0] | [.workarounds[0], .workarounds[-1], .known_fault != null, .references != []]' \
		'["tso off","tx off",true,true]'
	run -0 gsoctl decode hangs.log
	assert_line "count:    2"
	assert_line --partial "see:      https://"
	run -0 gsoctl decode <<<'nosuch 0000:01:00.0 eth0: NETDEV WATCHDOG: CPU: 1: transmit queue 0 timed out 5 ms'
	assert_line "try:      tso off, then tx off, on that device"
	assert_line --regexp '^or else: .*power saving'
	refute_line --regexp '^(known|see):'
}

@test "each form of a message gives its symptom, its device and its driver" {
	local prefixes=('' '<3>[    5.000001] ' '[Mon Mar  3 10:15:01 2025] ' '3,801,5000001,-;'
		'Mar  3 10:15:01 pve-1 kernel: ' '2025-03-03T10:15:01+01:00 gw kernel: [ 5.000001] ')
	while IFS='|' read -r answer line; do
		run -0 gsoctl -j decode < <(printf '%s\n' "${prefixes[@]/%/$line}")
		assert_json '.reports | [(map("\(.kind) \(.device) \(.driver)") | unique[]), (map(.count) | add)] | join(" ")' \
			"${answer:+$answer ${#prefixes[@]}}"
	done <<-'END'
		tx-hang eth0 e1000|e1000 0000:00:03.0 eth0: Detected Tx Unit Hang
		tx-hang eth0 e1000e|e1000e 0000:00:19.0: eth0: Detected Hardware Unit Hang:
		tx-hang null null|Detected Hardware Unit Hang:
		tx-hang eth2 ixgbe|ixgbe 0000:04:00.1 eth2: Detected Tx Unit Hang (XDP)
		tx-hang null ixgbevf|ixgbevf: Detected Tx Unit Hang
		tx-hang ens1f0 i40e|i40e 0000:03:00.0 ens1f0: tx_timeout: VSI_seid: 390, Q 1, NTC: 0x1
		tx-hang ens2 ice|ice 0000:b1:00.0 ens2: tx_timeout: VSI_num: 6, Q 14, NTC: 0x0
		tx-hang eno2 bnxt_en|bnxt_en 0000:19:00.1 eno2: TX timeout detected, starting reset task!
		tx-hang eno3 tg3|tg3 0000:02:00.0 eno3: transmit timed out, resetting
		tx-hang ens192 vmxnet3|vmxnet3 0000:0b:00.0 ens192: tx hang
		tx-hang ens192 null|ens192: tx hang
		tx-hang ens3 virtio_net|virtio_net virtio1 ens3: TX timeout on queue: 0, sq: output.0, vq: 0x1
		tx-hang eth1 r8152|r8152 2-1:1.0 eth1: Tx timeout
		tx-hang eno1 e1000e|e1000e 0000:00:1f.6 eno1: Reset adapter unexpectedly
		bad-merge eno2 bnxt_en|bnxt_en 0000:83:00.0 eno2: TPA end agg_buf 2 != expected agg_bufs 1
		tunnel-checksum null null|UDP: bad checksum. From 10.0.0.1:41234 to 10.0.0.2:8472 ulen 90
		|UDP: bad checksum. From 10.0.0.1:8472 to 10.0.0.2:47890 ulen 90
		|Bluetooth: hci0: Tx timeout
		|eth0: tx hang check is off
		watchdog eth0 r8169|NETDEV WATCHDOG: eth0 (r8169): transmit queue 0 timed out
		watchdog ens3 virtio_net|virtio_net virtio1 ens3: NETDEV WATCHDOG: CPU: 0: transmit queue 0 timed out 5 ms
		watchdog end0 macb|macb ff0e0000.ethernet end0: NETDEV WATCHDOG: CPU: 0: transmit queue 0 timed out 5 ms
		suspect-gro bond1 null|TCP: bond1: Driver has suspect GRO implementation, TCP performance may be compromised.
		lro-forwarded eth0.5 null|skbuff: eth0.5: received packets cannot be forwarded while LRO is enabled
		lro-stuck eth1 null|netdevice: eth1: failed to disable LRO!
		lro-stuck eth1 null|netdevice: bond0: failed to disable 0x0000000000008000 on eth1!
		hw-csum-failure eth0 mlx5_core|mlx5_core 0000:3b:00.0 eth0: hw csum failure
		|I see NETDEV WATCHDOG: lines, and Detected Hardware Unit Hang too
		|ice 0000:b1:00.0 ens2: Fake Tx hang detected on queue 1, timeout caused by PFC storm
	END
}

@test "a reset is not counted beside the hang that led to it" {
	run -0 gsoctl -j decode < <(printf 'e1000e 0000:00:1f.6 eno1: %s\n' \
		'Reset adapter unexpectedly'{,} 'Detected Hardware Unit Hang:' 'Reset adapter unexpectedly')
	assert_json '[.reports[].count]' '[1]'
}

@test "no step repeats an earlier one, and a fault of only some kernels says so" {
	local advice='.reports[] | [.workarounds, .known_fault != null, [.notes[].code]]' release
	local gso='eth0: bad gso: type: 1, size: 1448'
	run -0 gsoctl -j decode <<<'NETDEV WATCHDOG: eth0 (r8169): transmit queue 0 timed out'
	assert_json "$advice" '[["sg off tso off","tx off"],true,[]]'
	run -0 gsoctl -j decode <<<'NETDEV WATCHDOG: eth0 (r8152): transmit queue 0 timed out'
	assert_json "$advice" '[["tx off"],true,["some-kernels"]]'
	for release in 6.1.0-25-amd64 5.15.0-119-generic; do
		run -0 gsoctl -j decode --kernel $release <<<"$gso"
		assert_json "$advice" '[["rx-gro-hw off"],true,["some-kernels"]]'
	done
	run -0 gsoctl -j decode --kernel 6.1.106 <<<"$gso"
	assert_json "$advice" '[["rx-gro-hw off"],true,[]]'
	run -0 gsoctl -j decode --kernel 6.8.0-40-generic <<<"$gso"
	assert_json "$advice" '[["rx-gro-hw off"],false,[]]'
}

@test "a crash counts if the kernel was splitting a packet, and a warning or a lockup does not" {
	crashes() { gsoctl -j decode | jq -c '[.reports[] | [.kind, .caller, .count]]'; }
	run -0 gsoctl -j decode split-crash.log
	assert_json '.reports[] | [.kind, .caller, .count, .workarounds[0], .workarounds_at]' \
		'["split-crash","skb_segment",1,"rx-gro-list off","receiver"]'
	assert_equal "$(cat split-crash.log hangs.log split-crash.log | crashes | jq -c '.[0]')" \
		'["split-crash","skb_segment",2]'
	assert_equal "$(printf '%s\n' 'Unable to handle kernel NULL pointer dereference at virtual address 0' \
		'Internal error: Oops: 96000005 [#1] SMP' 'pc : __memcpy+0x10/0x20' 'lr : skb_segment_list+0x1/0x2' |
		crashes)" '[["split-crash","__memcpy",1]]'
	assert_equal "$(sed -E 's/ [a-z_]*_segment/ ?&/; s/:skb_segment/:ext4_map_blocks/' split-crash.log | crashes)" '[]'
	for start in 'WARNING: CPU: 2 PID: 0 at net/core/skbuff.c:1 skb_segment+0x1/0x2' \
		'watchdog: BUG: soft lockup - CPU#2 stuck for 22s!'; do
		assert_equal "$({ echo "$start" && tail -n +3 split-crash.log; } | crashes)" '[]'
	done
}

@test "a warning's function counts behind a question mark if its caller follows" {
	run -0 gsoctl -j decode < <(printf ' %s+0x1/0x20\n' '? __warn' '? skb_warn_bad_offload' __skb_gso_segment)
	assert_json '.reports[] | [.kind, .notes[].code]' '["bad-offload","no-packet"]'
}

@test "hangs have no limit, whichever way the log runs, and a live log gets their whole count" {
	local said=$BATS_TEST_TMPDIR/said
	flood() { seq "$@" | sed 's/.*/[&.0] igb 0000:02:00.1: Detected Tx Unit Hang/'; }
	assert_equal "$(flood 120000 | gsoctl -j decode | jq -c '[.reports[].count]')" '[120000]'
	assert_equal "$(flood 120000 -1 1 | gsoctl -j decode | jq -c '[.reports[].count]')" '[120000]'
	# shellcheck disable=SC2094  # the writer waits for the first answer
	{ flood 2 && eventually grep -qs ^count "$said" && flood 3 9; } | gsoctl decode >"$said"
	assert_equal "$(grep ^count "$said" | xargs)" "count: 2 count: 9"
}
