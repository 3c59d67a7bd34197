#!/usr/bin/env bats
# Nodes that the real CNI plugins have built, judged by captures of real transfers.
load ../lib/common
load ../lib/cni
load ../lib/doctor

setup() {
	need_tap
	need_kind bridge
	need_kind vxlan
	need_kind ifb
	need_cni
}

teardown() {
	echo 0 >/proc/sys/net/ipv4/ip_forward
	forget_rules
	clean_up
}

# cluster PLUGIN RULES: pod2 publishes a port, and pod3 is shaped. $END2 and $END3 are their veths.
# The Service 10.96.0.10 is served by "remote", and 10.96.0.11 by pod3.
cluster() {
	cni_node tap
	cni_pod 2 "$1" masq port=8080:80
	END2=$HOST_END
	cni_pod 3 "$1" masq shaped
	END3=$HOST_END
	services "$2" 10.96.0.10:80=10.244.1.2:80 10.96.0.11:80=10.244.0.3:80
	eventually sh -c "! ip -br link | grep '^\(veth\|cni\)' | grep -qv ' UP '"
}

# transfer SENDER ADDRESS PORT RECEIVER [OWN-PORT]: see harness/transfer.py.
transfer() {
	run -0 python3 "$TESTS/harness/transfer.py" "$@"
}

# spoilt FINDING DEVICE TRANSFER...: "CODE DEVICE DIRECTION" is the only warning. The transfer is in
# pieces at DEVICE, and after the fix whole everywhere but at the last hop $STILL, if that is set.
spoilt() {
	findings
	assert_equal "$(jq -r '.findings[] | select(.severity != "info") |
		"\(.code) \([.netns, .name | values] | join("/")) \(.direction)"' <<<"$ANSWER")" "$1"
	transfer "${@:3}"
	assert_regex " $output" " $2=split"
	cure
	is_stock
	transfer "${@:3}"
	assert_regex " $output" " $2=whole"
	assert_regex "$output" "^([^ ]+=whole ?)+${STILL:+$STILL=split}\$"
}

# The devices of this node and its pods among the hops of an answer, as "transfer" prints them.
HOPS='[.hops[] | "\([.netns, .name | values] | join("/"))=\(.verdict)"] | join(" ")'

# ask COMMAND SENDER ADDRESS PORT: its answer about TCP is left in $output.
ask() {
	run gsoctl -j -n "$2" "$1" --proto tcp --to "$3" --dport "$4"
}

# is_definite TRANSFER...: path tells the way of that transfer, before the kernel has seen it.
is_definite() {
	local said
	ask path "${@:1:3}"
	assert_json '.verdict | IN("whole", "split")' true
	said=$(jq -r "$HOPS" <<<"$output")
	transfer "$@"
	assert_equal "$said" "$output"
}

# is_probed TRANSFER...: path does not guess, and probe finds the way of that transfer.
is_probed() {
	local said
	ask path "${@:1:3}"
	assert_json '[.verdict, (.check | test("probe"))]' '["unknown",true]'
	ip netns exec "$4" python3 -c 'import signal, socket
listener = socket.create_server(("", 80))
signal.pause()' 3>&- &
	eventually ip netns exec "$4" sh -c 'ss -ltn | grep -q :80'
	ask probe "${@:1:3}"
	kill $!
	wait $! || :
	said=$(jq -r "$HOPS" <<<"$output")
	transfer "$@"
	assert_equal "$said" "$output"
}

# way_in OPTION...: "VERDICT SPLIT-AT GRO-DEVICE... END" for TCP from outside, in $output.
way_in() {
	run gsoctl -j path --inbound --proto tcp "$@"
	ANSWER=$output
	output=$(jq -r '[.verdict, .split_at, .gro.devices[]?.name, .end.netns, .end.name | values] |
		join(" ")' <<<"$ANSWER")
}

follows_rules() {
	cluster "$@"
	ethtool -K flannel.1 tso off
	is_definite pod2 10.244.0.3 80 pod3
	is_definite pod3 10.244.1.2 80 remote
	is_definite pod2 203.0.113.9 80 outside
	# While the neighbour is unconfirmed, br_netfilter sends translated packets through cni0 itself.
	[ "$1" != bridge ] || for n in 2 3; do
		ip neighbour replace "10.244.0.$n" dev cni0 \
			lladdr "$(ip -n "pod$n" -j link show eth0 | jq -r '.[0].address')"
	done
	is_probed pod2 10.96.0.10 80 remote
	is_probed pod2 10.96.0.11 80 pod3
	is_probed pod3 192.168.0.1 8080 pod2 80
}

@test "doctor names what is spoilt on a bridge node's way in or out, and its fix clears it" {
	cluster bridge nftables
	is_stock
	ethtool -K eth0 gro off
	spoilt "unmerged eth0 in" "$END2" outside 192.168.0.1 8080 pod2 80
	ethtool -K cni0 tx off
	spoilt "split cni0 in" cni0 remote 10.244.0.2 80 pod2
	ethtool -K "$END3" tx off
	spoilt "split $END3 in" "$END3" pod2 10.244.0.3 80 pod3
	ethtool -K flannel.1 tso off
	# The tap has no tunnel offloads.
	STILL=eth0 spoilt "split flannel.1 out" flannel.1 pod3 10.96.0.10 80 remote
}

@test "and on a ptp node's" {
	cluster ptp iptables
	is_stock
	ethtool -K "$END2" tx off
	spoilt "split $END2 in" "$END2" remote 10.244.0.2 80 pod2
	ip link set "$END3" gso_max_segs 1
	spoilt "split $END3 in" "$END3" pod2 10.96.0.11 80 pod3
	ip netns exec pod2 ethtool -K eth0 tso off
	spoilt "split pod2/eth0 out" pod2/eth0 pod2 203.0.113.9 80 outside
	ip link set eth0 gro_max_size 2000
	spoilt "unmerged eth0 in" "$END2" outside 192.168.0.1 8080 pod2 80
}

@test "path and probe agree with transfers on a bridge node, with Services in iptables" {
	follows_rules bridge iptables
}

@test "and on a ptp node, with Services in nftables" {
	follows_rules ptp nftables
}

@test "a pod's way in starts at its host's card, and a macvlan's ends at the macvlan" {
	need_kind macvlan
	cni_node tap
	cni_pod 2 bridge
	eventually sh -c "bridge link | grep -q forwarding && ip -br link show cni0 | grep -q ' UP '"
	local pod=(-n pod2 --to 10.244.0.2 --source 10.244.1.2)
	way_in "${pod[@]}"
	assert_output "whole eth0 flannel.1 pod2 eth0"
	ip link set eth0 gro_max_size 8000
	way_in "${pod[@]}"
	assert_regex "$ANSWER" "it joins the packets that the card has merged"
	ip link set eth0 gro_max_size 65536
	ethtool -K cni0 tx off
	way_in "${pod[@]}"
	assert_output "split cni0 eth0 flannel.1 pod2 eth0"
	run -0 ip netns exec pod2 gsoctl path --inbound --proto tcp --to 10.244.0.2
	assert_output --partial "only this last hop is judged"

	ip netns add mv
	ip link add mv0 link eth0 netns mv type macvlan mode bridge
	ip -n mv link set mv0 up
	ip -n mv address add 192.168.0.50/24 dev mv0
	transfer outside 192.168.0.50 80 mv
	for forwards in 1 0; do
		echo $forwards >/proc/sys/net/ipv4/ip_forward
		way_in --to 192.168.0.50
		assert_output "whole eth0 mv mv0"
	done
	ip link add mvt0 link eth0 up type macvtap
	way_in --to 192.168.0.51
	assert_output "unknown eth0 eth0"
}

@test "doctor and path both take a tap with NAPI for a card" {
	cni_node tap
	ethtool -K eth0 gro off
	findings
	assert_line "warning unmerged eth0 null 0"
	way_in --to 192.168.0.1
	assert_output "unmerged eth0 eth0"
}
