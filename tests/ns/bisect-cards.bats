#!/usr/bin/env bats
# bisect against cards that really lose and spoil packets.
load ../lib/common
load ../lib/stacks

@test "bisect finds the narrowest cure on 36 random nodes with a faulty card, and its policy works" {
	need_tap
	need_kind bridge
	need_kind vxlan
	need_program nft
	skip_if_refused "this kernel has no ingress hook for nftables" 'not supported|No such file' \
		nft 'table netdev probe { chain probe { type filter hook ingress device lo priority 0; }; }'
	! kernel_is_before 6.2 || skip "this kernel has no USO on a tap"
	# The nodes mostly wait.
	run_trials bisect 36 --jobs 8 --seed "${SEED:-0}"
	assert_covered tso4 tso6 uso checksum inner-checksum gro crawl flaky sink parts1 parts2 \
		routed bridge switched vxlan bridged-vxlan ipv4 ipv6 underlay4 underlay6 towards anywhere
}

@test "bisect finds broken TSO against a sink, although a firewall stops all UDP" {
	need_program nft
	cd "$BATS_TEST_TMPDIR"
	python3 "$TESTS/harness/uplink.py" tso4 up 3>&- &
	eventually test -e up
	ip netns exec far gsoctl sink --listen 192.0.2.7 >/dev/null 3>&- &
	ip netns exec far nft 'table ip wall { chain in { type filter hook input priority 0
		udp dport 7471 drop; }; }'
	eventually ip netns exec far sh -c 'ss -Htln | grep -q 7471'
	run -0 gsoctl bisect --to 192.0.2.7 --seconds 2
	assert_line --regexp '^cure: turn tx-tcp-segmentation off on nic0 '
	assert_output --regexp 'firewall:[[:space:]]+small UDP'
}
