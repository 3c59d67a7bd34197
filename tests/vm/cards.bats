#!/usr/bin/env bats
# What mlx5 and bnxt do with a packet. The judge is what the stand-in's transmit function is handed.
# guests: 6.12
load ../lib/common
load ../lib/standin

setup() {
	modprobe udp_tunnel
	load_standins cards
}

teardown() {
	unload_standins cards
	clean_up
}

# leads DEV NET: the commands for ip that bring DEV up, with a neighbour at NET.2.
leads() {
	echo "link set $1 up"
	echo "address add $2.1/24 dev $1"
	echo "neighbour add $2.2 lladdr 02:00:00:00:00:02 dev $1"
}

# tunnel KIND PORT N: the same for a tunnel tN to 10.0.0.2, which leads to 10.N.0.2.
tunnel() {
	echo "link add t$3 type $1 id $3 dstport $2 remote 10.0.0.2"
	leads "t$3" "10.$3.0"
}

# fares CARD N VERDICT CAUSE [OPTION...]: four segments to 10.N.0.2 reach CARD as path says.
fares() {
	local counts='4 0 4'
	[ "$3" != whole ] || counts='1 1 4'
	gsoctl -j probe --to "10.$2.0.2" --size 1000 --segs 4 >/dev/null || [ $? = 1 ]
	assert_equal "$(handed "$1")" "$counts"
	run gsoctl -j path --to "10.$2.0.2" --size 1000 --segs 4 "${@:5}"
	assert_json '"\(.verdict) \(.cause)"' "$3 $4"
}

@test "cards: mlx5 takes USO through GSO partial, under a tag and in a tunnel on a port that it knows" {
	ip -batch - <<-EOF
		$(leads mlx0 10.0.0)
		$(tunnel vxlan 8472 1; tunnel vxlan 4789 2; tunnel geneve 6081 3; tunnel geneve 6082 4)
		link add vl5 link mlx0 type vlan id 5
		$(leads vl5 10.5.0)
	EOF
	fares mlx0 5 whole null --exact
	fares mlx0 1 whole null
	fares mlx0 4 split driver
	assert_json .fix '[]'

	ethtool -K mlx0 rx-udp_tunnel-port-offload off
	fares mlx0 2 whole null
	fares mlx0 3 whole null
	fares mlx0 1 split feature-off
	assert_json .fix '["gsoctl set mlx0 rx-udp_tunnel-port-offload on"]'
	run -1 gsoctl -j doctor
	assert_json '[.findings[] | select(.severity == "warning") | .fix[]]' \
		'["gsoctl set mlx0 rx-udp_tunnel-port-offload on"]'
	gsoctl -q set mlx0 rx-udp_tunnel-port-offload on
	fares mlx0 1 whole null
}

@test "cards: bnxt has room for one vxlan port, and a snapshot keeps its table" {
	local host=$BATS_TEST_TMPDIR/host
	local causes='[.devices[].types[] | select(.type == "TCPV4") | .cause]'
	ip -batch - <<-EOF
		$(leads bnxt0 10.0.0)
		$(tunnel vxlan 4789 1; tunnel vxlan 8472 2)
		link add t3 type geneve id 3 remote 10.0.0.2
	EOF
	fares bnxt0 1 whole null
	fares bnxt0 2 split driver
	assert_json .fix '[]'
	assert_output --partial 'and 8472 is not one'

	# The port of t3 is not in the table until that comes up.
	gsoctl snapshot >"$host"
	run -0 gsoctl -j gso t1,t2,t3
	assert_json "$causes" '[null,"driver",null]'
	assert_equal "$(gsoctl -j --from "$host" gso t1,t2,t3)" "$output"
	run -0 gsoctl --from - path t2 < <(jq 'del(.. | .port_table?)' "$host")
	assert_output --partial 'only on certain UDP ports'

	# Either port could get the one slot, so turning the offload on is no sure fix.
	ethtool -K bnxt0 rx-udp_tunnel-port-offload off
	fares bnxt0 1 split driver
	assert_json .fix '[]'
}

@test "cards: an mlx5 virtual function splits every vxlan, and two tags are split or in doubt" {
	ip -batch - <<-EOF
		$(leads mlxvf0 10.0.0; tunnel vxlan 4789 1)
		link set bnxt0 up
		link add s2 up link bnxt0 type vlan proto 802.1ad id 2
		link add c2 link s2 type vlan id 2
		link set other0 up
		link add s3 up link other0 type vlan proto 802.1ad id 3
		link add c3 link s3 type vlan id 3
		$(leads c2 10.2.0; leads c3 10.3.0)
	EOF
	fares mlxvf0 1 split driver
	fares bnxt0 2 split hidden-mask
	assert_json .split_at bnxt0
	fares other0 3 unknown null
}
