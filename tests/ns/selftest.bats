#!/usr/bin/env bats
load ../lib/common
load ../lib/bench

failed() {
	jq -r "[.cases[] | select(.result == \"fail\") | $1] | unique | join(\" \")" <<<"$output"
}

assert_case() {
	assert_json ".cases[] | select(.name == \"$1\") | .detail" "$2"
}

@test "every case passes, in each of sixteen ways" {
	run -0 gsoctl selftest -j
	assert_json '[.ok, ([.cases[].name] | unique | length), ([.cases[].result] | unique)]' '[true,224,["pass"]]'
	assert_case 2000-by-1472/ipv6/cmsg/connected/corked '2000 by 1472: 1 x 1472 and 1 x 528'
	assert_case mss+1/ipv4/option/unconnected '1573 by 1572: 1 x 1572 and 1 x 1'
	assert_case mss+1/ipv4/option/connected '1493 by 1492: 1 x 1492 and 1 x 1'
	assert_case largest-payload/ipv6/option/connected '65527 by 1472: 44 x 1472 and 1 x 759'
	assert_case largest-payload+1/ipv4/cmsg/unconnected '65508 by 1572: refused with EMSGSIZE'
}

@test "it needs no privilege, and sends nothing in the caller's namespace" {
	before=$(ip -s link)
	run -0 without_privilege gsoctl selftest
	assert_line --regexp '^2-mss\+1 +pass +16 '
	assert_line '224 passed, 0 failed, 0 skipped'
	assert_equal "$(ip -s link)" "$before"
}

@test "it fails where the socket option is ignored, and only there" {
	run -1 with_fault ignore-option gsoctl selftest -j
	assert_json .ok false
	assert_equal "$(failed '.name | split("/")[2]')" option
	assert_case 2-mss/ipv4/option/unconnected '3144 by 1572: refused with EMSGSIZE; expected 2 x 1572'
}

@test "it fails where a byte is changed or lost" {
	run -1 with_fault corrupt gsoctl selftest -j
	assert_case 2-mss/ipv4/cmsg/unconnected '3144 by 1572: 2 x 1572, with the wrong content; expected 2 x 1572'
	run -1 with_fault truncate gsoctl selftest
	assert_line --regexp '^2-mss\+1/ipv4/cmsg/unconnected +fail +1 +3145 by 1572: 2 x 1572; expected 2 x 1572 and 1 x 1$'
}

@test "it fails where a send that must be refused is accepted" {
	run -1 with_fault swallow gsoctl selftest -j
	assert_equal "$(failed '.name | split("/")[0]')" 'largest-payload+1 plain-mss+1 segment-limit+1 segment-over-mss'
	run -1 with_fault swallow gsoctl selftest -q
	assert_output ''
}

@test "where namespaces are forbidden, it says so" {
	run -6 unshare --user --map-root-user sh -c '
		echo 0 >/proc/sys/user/max_net_namespaces && exec gsoctl selftest'
	assert_output --partial 'cannot create a network namespace'
}
