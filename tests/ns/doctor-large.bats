#!/usr/bin/env bats
# Hosts on which doctor does not follow every sender along every way; see advice/crowd.h. Each
# finding and each count here is what following every pair gives.
load ../lib/common
load ../lib/doctor
load ../lib/limits

setup() {
	need_kind ifb
	need_kind bridge
	need_kind vxlan
	echo 1 >/proc/sys/net/ipv4/ip_forward
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	local pref
	for pref in $(ip -j rule | jq '.[].priority | select(. > 0 and . < 32766)'); do
		echo "rule delete pref $pref"
	done | ip -batch -
	echo 0 >/proc/sys/net/ipv4/ip_forward
	clean_up
}

# subnets FIRST LAST: lanN is 10.9.N.1. A vxlan merges what it receives, as a card does.
subnets() {
	local n
	if [ "$1" = 1 ]; then
		uplink under 200
		ip link set under mtu 9000
	fi
	for ((n = $1; n <= $2; n++)); do
		echo "link add lan$n up mtu 1500 type vxlan id $n dstport 4789 remote 10.9.200.2"
		echo "address add 10.9.$n.1/24 dev lan$n"
	done | ip -batch -
}

# The devices that doctor's walks record.
hops() {
	GSOCTL_DEBUG=model gsoctl doctor 2>&1 | grep -c ', given '
}

@test "doctor: twice the subnets take about twice the walks" {
	subnets 1 20
	local few
	few=$(hops)
	subnets 21 40
	assert [ "$(hops)" -le $((few * 22 / 10)) ]
}

@test "doctor: a way that one sender follows for all counts each but its own" {
	subnets 1 20
	ethtool -K lan1 tso off
	ethtool -K lan2 tso off
	ethtool -K lan13 tso off
	ethtool -K lan5 gro off
	echo 0 >/proc/sys/net/ipv4/conf/lan6/forwarding
	findings
	assert_output - <<-EOF
		warning split lan1 feature-off 18
		warning split lan2 feature-off 18
		warning split lan13 feature-off 18
		warning unmerged lan5 null 0
	EOF
	cure
	is_healthy
}

@test "doctor: a harm that takes one sender and one way out of many is found" {
	subnets 1 20
	ip link set lan11 mtu 3000
	ip link set lan17 mtu 3000 gso_max_size 40000
	ip link set lan14 gso_max_size 40000
	findings
	# Only lan11 merges long segments, and only lan17 lets them through.
	assert_line "warning split lan17 size-limit 2"
	assert_line "warning split lan14 size-limit 1"
	run -0 jq -r '.findings[] | select(.name == "lan17").text' <<<"$ANSWER"
	assert_output --partial "forwarded from lan11"
}

@test "doctor: a sender that a rule singles out is followed along its own table" {
	subnets 1 20
	ip link add spare up type ifb
	ethtool -K spare tso off
	ip route add 172.16.0.0/16 dev spare table 7
	ip rule add iif lan12 table 7
	ip rule add iif lan15 table 7
	findings
	assert_output "warning split spare feature-off 2"
}

@test "doctor: pods share what they meet beyond their host, and not what they meet before" {
	node 4
	subnets 1 20
	ip netns exec pod1 ethtool -K eth0 tx-udp-segmentation off
	ip netns exec pod2 ethtool -K eth0 tx-udp-segmentation off
	ethtool -K lan9 tso off
	findings
	assert_line "warning split lan9 feature-off 24"
	assert_line "warning split pod1/eth0 feature-off 1"
	assert_line "warning split pod2/eth0 feature-off 1"
	cure
	is_healthy
}

@test "doctor: among many pods on a bridge, the one that answers for the gateway is found" {
	node 20
	ip netns exec pod19 sh -ec 'echo 1 >/proc/sys/net/ipv4/ip_forward
		ip link add wan up type ifb
		ip route replace default dev wan
		ethtool -K wan tso off'
	ip -n pod5 route replace default via 10.8.1.20
	findings
	assert_line "warning split pod19/wan feature-off 2"
	# It may answer for an address that it does not have.
	ip -n pod5 route replace default via 172.16.0.1 dev eth0 onlink
	findings
	assert_line "warning split pod19/wan feature-off 1"
	ip netns exec pod19 sh -c 'echo 1 >/proc/sys/net/ipv4/conf/eth0/proxy_arp'
	findings
	assert_line "warning split pod19/wan feature-off 2"
}

@test "doctor: among many rules, each pod takes the table that the kernel gives it" {
	node 3
	ip link add nic1 up type ifb
	ethtool -K nic1 tso off
	ip route add default dev nic1 table 2
	for n in {1..40}; do echo "rule add from 10.7.$n.0/24 pref $((100 + n)) table main"; done |
		ip -batch -
	ip rule add from 10.8.1.3 pref 50 goto 140
	ip rule add from 10.8.1.2/31 pref 60 table 2
	ip rule add from 10.8.1.4 to 192.0.2.0/24 pref 70 table 2
	run -0 ip route get 203.0.113.77 from 10.8.1.2 iif cni0
	assert_output --partial "dev nic1"
	findings
	run -0 jq -r '.findings[] | select(.name == "nic1").text' <<<"$ANSWER"
	assert_output --partial "TCP from netns pod1 is split"
}

@test "doctor: where one way of many cannot take big packets, each pod is to build smaller ones" {
	need_limit gso_ipv4_max_size
	node 3
	ip route delete default
	for n in {1..20}; do
		echo "link add lan$n up type veth peer name far$n"
		echo "link set far$n up"
		echo "route add 172.16.$n.0/24 via 10.10.0.1 dev lan$n onlink"
	done | ip -batch -
	uplink narrow 1
	gsoctl -q set 'lan*,to-pod*,cni0' gso_ipv4_max_size 192k
	for n in 1 2 3; do ip netns exec pod$n gsoctl -q set eth0 gso_ipv4_max_size 192k; done
	findings
	assert_line "warning split narrow size-limit 3"
	cure
	is_healthy
}
