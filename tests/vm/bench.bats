#!/usr/bin/env bats
load ../lib/common
load ../lib/bench

# Emulation is slow: a round may be no more than one message.
ONCE=(--seconds 0.05 --rounds 1)

@test "bench: udp-gso and forward take the paths they name" {
	run -0 gsoctl bench udp-gso forward -j "${ONCE[@]}"
	{ udp_gso_paths && forward_paths; } | assert_paths
	assert_json '[.scenarios[].variants[].received_bytes > 0] | unique' '[true]'
}

@test "bench: macvlan, bond and team deliver, by the paths they name" {
	run -0 gsoctl bench virtual -j "${ONCE[@]}"
	assert_all_delivered
	virtual_paths macvlan bond team | assert_paths
}

@test "bench: VXLAN, and GRE, IPIP and SIT over FOU, deliver by the paths they name" {
	modprobe fou
	run -0 gsoctl bench tunnel -j "${ONCE[@]}"
	assert_all_delivered
	tunnel_paths vxlan gre-fou ipip-fou sit-fou | assert_paths
}

@test "bench: IPv6 crosses a bond and GRE" {
	modprobe fou
	run -0 gsoctl bench virtual/bond tunnel/gre-fou --variant on -6 -j "${ONCE[@]}"
	assert_all_delivered
	{ virtual_paths bond && tunnel_paths gre-fou; } | grep ' on ' | assert_paths
}

@test "bench: without privilege, a bond runs, and team and FOU are skipped with the reason" {
	modprobe -a fou team
	run -0 without_privilege gsoctl bench virtual/bond virtual/team tunnel/ipip-fou --variant on -j "${ONCE[@]}"
	assert_paths <<-END
		virtual/bond on upper0=super tx0=super read=single
		setting up team takes real root
		setting up fou takes real root
	END
}
