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
# pieces at DEVICE, and after the fix whole everywhere.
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
	refute_output --partial split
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
	spoilt "split flannel.1 out" flannel.1 pod3 10.96.0.10 80 remote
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
