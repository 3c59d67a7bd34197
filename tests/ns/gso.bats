#!/usr/bin/env bats
load ../lib/common

setup() {
	veth v0 p0
}

# assert_row DEVICE TYPE '[here, verdict, split_at]'
assert_row() {
	run -0 gsoctl -j gso "$1"
	assert_json ".devices[0].types[] | select(.type == \"$2\") | [.here, .verdict, .split_at]" "$3"
}

@test "with USO off on a veth, a macvlan and a vxlan name the veth" {
	ip link add mv0 up link v0 type macvlan
	ip link add vx0 up type vxlan id 1 dstport 4789 remote 10.0.0.2 dev v0
	ethtool -K v0 tx-udp-segmentation off
	assert_row mv0 UDP_L4 '[true,"split","v0"]'
	assert_row mv0 FRAGLIST '[true,"split","v0"]'
	assert_row mv0 TCPV4 '[true,"whole",null]'
	assert_row vx0 UDP_L4 '[true,"split","v0"]'
	run -0 gsoctl gso mv0
	assert_line --index 0 --regexp '^GSO_TYPE +FEATURE +HERE +THROUGH THE STACK$'
	assert_line --regexp '^UDP_L4 +tx-udp-segmentation +on \(fixed\) +split at v0: tx-udp-segmentation is off$'
}

@test "with USO off on its only port, a bridge names itself; with a second port, it is mixed" {
	ip link add br0 up type bridge
	ip link set v0 master br0
	ethtool -K v0 tx-udp-segmentation off
	assert_row br0 UDP_L4 '[false,"split","br0"]'
	veth v1 p1
	ip link set v1 master br0
	eventually assert_row br0 UDP_L4 '[true,"mixed",null]'
}

@test "the rows are the kernel's segmentation features, and HERE is ethtool's reading" {
	ethtool -K v0 tx-gre-segmentation off tx-tcp6-segmentation off
	run -0 gsoctl -j gso v0
	assert_equal "$(jq -r '.devices[0].types[] | "\(.feature): \(if .here then "on" else "off" end)"' <<<"$output" | sort)" \
		"$(ethtool -k v0 | grep -oE 'tx-([a-z0-9_-]+-segmentation|gso-[a-z]+): (on|off)' | sort)"
}

@test "each verdict is what path says of the row's packet" {
	ip link add br0 up type bridge
	ip link set v0 master br0
	ip link add vx0 up type vxlan id 1 dstport 4789 remote 10.0.0.2 dev br0
	ethtool -K v0 tx-tcp-ecn-segmentation off tx-gso-list off
	local device packet answer
	for device in v0 br0 vx0; do
		while read -r packet answer; do
			run gsoctl -j path $device --type "$packet"
			assert_json '[.verdict, .split_at]' "$answer"
		done < <(gsoctl -j gso $device |
			jq -r '.devices[0].types[] | "\(.packet | join(",")) \([.verdict, .split_at])"')
	done
}

@test "modifiers ride on a base type, and markers never split" {
	run -0 gsoctl -j gso v0
	assert_json '[.devices[0].types[] | select(.type | IN("FRAGLIST", "GRE", "TCPV6")) | .packet]' \
		'[["TCPV6"],["TCPV4","GRE"],["UDP_L4","FRAGLIST"]]'
	assert_row v0 DODGY '[false,"whole",null]'
	assert_row v0 PARTIAL '[false,"whole",null]'
}

@test "without a selector it covers every device, the same from a snapshot" {
	run -0 gsoctl -j gso
	assert_json '.devices | map(.name) | sort' '["lo","p0","v0"]'
	assert_equal "$(gsoctl -j --from <(gsoctl snapshot) gso)" "$output"
	run -0 gsoctl gso
	assert_line "v0: veth"
	run -3 gsoctl gso v9
}

@test "named types are shown alone" {
	run -0 gsoctl -j gso v0 udp_l4,PARTIAL SKB_GSO_GRE
	assert_json '[.devices[0].types[].type]' '["GRE","PARTIAL","UDP_L4"]'
	run -0 gsoctl gso --brief v0 FRAGLIST
	assert_line --index 0 --regexp '^DEVICE +KIND +FRAGLIST$'
	run -2 gsoctl gso v0 UDP_L5
	assert_output --partial "did you mean 'UDP_L4'?"
	run -2 gsoctl gso v0 uso
	assert_output --partial "its gso type is UDP_L4"
	run -2 gsoctl gso v0 UDP
	assert_output --partial "the gso type UDP has no feature"
}

@test "a type stands for its feature wherever one is named" {
	local type feature
	while read -r type feature; do
		run -0 gsoctl -j explain v0 "$type"
		assert_json '.devices[0].findings[0].feature' "$feature"
	done < <(gsoctl -j gso v0 | jq -r '.devices[0].types[] | "\(.type) \(.feature)"')
	gsoctl -q set v0 TCPV6 off
	assert_flag v0 tx-tcp6-segmentation off
	assert_flag v0 tx-tcp-segmentation on
	gsoctl get v0 SKB_GSO_TCPV6 off
	gsoctl -q apply - <<<$'[v0]\ntcpv6 = on'
	assert_flag v0 tx-tcp6-segmentation on
	run -2 gsoctl set v0 UDP off
	assert_output --partial "the gso type UDP has no feature"
	assert_equal "$(gsoctl __complete set v0 UDP_L) $(gsoctl __complete gso v0 GRE,PAR)" "UDP_L4 GRE,PARTIAL"
	assert_equal "$(gsoctl __complete get v0 PARTIAL of) $(gsoctl __complete -K v0 UDP_L)" "off "
	run -0 gsoctl __complete -o UDP_L
	assert_output UDP_L4
}

@test "--brief passes no verdict on a tunnel inside a tunnel" {
	ip link add vx0 up type vxlan id 1 dstport 4789 remote 10.0.0.2 dev v0
	ip link add mv0 up link vx0 type macvlan
	run -0 gsoctl gso --brief v0,vx0,mv0
	assert_line --regexp '^v0 +veth( +whole){5}$'
	assert_line --regexp '^vx0 +vxlan +whole +whole +- +- +whole$'
	assert_line --regexp '^mv0 +macvlan +whole +whole +- +- +whole$'
	run -0 gsoctl -j gso --brief vx0
	assert_json '[.devices[0].types[] | select(.nested).type]' '["UDP_TUNNEL","UDP_TUNNEL_CSUM"]'
	run -0 gsoctl gso --brief vx0 UDP_TUNNEL
	assert_line --regexp '^vx0 +vxlan +split$'
	# What splits the vxlan's own traffic still shows.
	ethtool -K v0 tx-udp_tnl-csum-segmentation off tx-udp_tnl-segmentation off
	run -0 gsoctl gso --brief vx0
	assert_line --regexp '^vx0 +vxlan +split +split '
}
