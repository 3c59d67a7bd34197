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
	run python3 "$TESTS/harness/cards/cures.py" --count 36 --seed "${SEED:-0}"
	assert_success
	assert_output --regexp "(^| )nodes=36 .* wrong=0$"
	assert_covered tso4 tso6 uso checksum inner-checksum gro crawl flaky sink parts1 parts2 \
		routed bridge switched vxlan bridged-vxlan ipv4 ipv6 underlay4 underlay6 towards anywhere
}
