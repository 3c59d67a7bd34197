#!/usr/bin/env bats
# guests: 6.1 7.3
load ../lib/common
load ../lib/stacks

@test "around 64 KiB, path says what the far end of each tunnel receives, and its fixes lose nothing" {
	modprobe -a fou fou6
	compare_oversize 14
}
