#!/usr/bin/env bats
# guests: 6.12
load ../lib/common
load ../lib/doctor

teardown() {
	echo 0 >/proc/sys/net/ipv4/ip_forward
	ip link set "$nic" down nomaster
	ip address flush dev "$nic"
	ethtool -K "$nic" rx-gro-list off
	[ -z "${had_uso_off:-}" ] || ethtool -K "$nic" tx-udp-segmentation off
	clean_up
}

@test "a standby that cannot segment tunnels is found, before and after the failover" {
	nic=$(gsoctl -j show driver:e1000e | jq -er '.devices[0].name')
	ip -batch - <<-EOF
		link set $nic down
		link add nic0 type dummy
		link add bond0 up type bond mode active-backup
		link set nic0 master bond0
		link set $nic master bond0
		address add 192.0.2.10/24 dev bond0
		link add vx0 up type vxlan id 1 dstport 4789 remote 192.0.2.12 dev bond0
		address add 10.244.0.1/24 dev vx0
	EOF
	findings
	assert_output "info known-fault $nic null 0"$'\n'"info standby-differs $nic feature-off 1"
	assert_regex "$ANSWER" "after a failover of bond0, .* $nic cannot offload this"
	assert_equal "$(gsoctl -j doctor --exact | jq -c '[.findings[] | [.code, .name]]')" \
		"[[\"known-fault\",\"$nic\"],[\"standby-differs\",\"$nic\"]]"

	eventually ip link set bond0 type bond active_slave "$nic"
	findings
	assert_output "info known-fault $nic null 0"$'\n'"info split $nic feature-off 1"
	assert_regex "$ANSWER" "$nic cannot offload this, but nic0, another port of bond0, can"
}

@test "each card with its defaults passes, and so does a default cake" {
	for nic in $(gsoctl -j show kind:physical | jq -r '.devices[].name'); do
		ip link set "$nic" up
		ip address add 192.0.2.1/24 dev "$nic"
		eventually grep -q 1 "/sys/class/net/$nic/carrier"
		is_stock
		tc qdisc add dev "$nic" root cake
		is_stock
		tc qdisc delete dev "$nic" root
		ip address flush dev "$nic"
		ip link set "$nic" down
	done
}

@test "the kernel's defects are found where a router is set up to hit them" {
	nic=$(gsoctl -j show driver:virtio_net | jq -er '.devices[0].name')
	echo 1 >/proc/sys/net/ipv4/ip_forward
	uplink nic0 0
	ip -batch - <<-EOF
		link set $nic up
		address add 192.0.2.1/24 dev $nic
		link add vx0 up type vxlan id 1 dstport 4789 remote 10.9.0.2 dev nic0
		address add 10.244.0.1/24 dev vx0
	EOF
	# This driver has the offload, and leaves it off.
	findings
	assert_output "info split $nic feature-off 1"
	assert_regex "$ANSWER" "that is the default"
	had_uso_off=1
	cure
	is_healthy

	ethtool -K "$nic" rx-gro-list on
	ethtool -K nic0 tx-gso-list off
	findings
	# The lists that leave without the tunnel's header are split too, but safely.
	assert_output $'warning kernel-defect nic0 null 1\nwarning split nic0 feature-off 1'
	cure
	assert_flag "$nic" rx-gro-list off
	is_healthy

	# Since 7.3 a vxlan carries BIG TCP.
	kernel_is_before 7.3 || return 0
	veth a0 a1
	ip link add vx1 type vxlan id 2 dstport 4789 dev a0
	ip link set vx1 gso_max_size 196608
	findings
	assert_output "warning kernel-defect vx1 null 0"
	cure
	is_healthy
}

@test "doctor covers a namespace whose only device is a vlan, an ipvlan or a tunnel from here" {
	uplink nic0 0
	ip link add vlan link nic0 type vlan id 7
	ip link add ipvlan link nic0 type ipvlan
	ip link add ipip type ipip remote 10.9.0.2
	ip link add wireguard type wireguard
	for kind in vlan ipvlan ipip wireguard; do
		ip netns add "of-$kind"
		ip link set $kind netns "of-$kind"
		ip -n "of-$kind" link set $kind up
		ip -n "of-$kind" address add 10.7.0.2/24 dev $kind
	done
	ip netns add apart
	ip -n apart -batch - <<<$'link add nic1 up type ifb\naddress add 10.9.1.1/24 dev nic1'
	findings
	output=$ANSWER assert_json .senders 5
	run -0 gsoctl snapshot
	assert_json '[.namespaces[1:][].name]' '["of-ipip","of-ipvlan","of-vlan","of-wireguard"]'
}
