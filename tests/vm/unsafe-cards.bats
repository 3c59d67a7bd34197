#!/usr/bin/env bats
# The faults that take a card, a vlan or an older kernel. No list is sent: it could crash the guest.
# shellcheck disable=SC2154  # $advice
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/limits
load ../lib/unsafe

teardown() {
	clean_up
	ip address flush dev eth1
	ip link set eth1 nomaster down
	ethtool -K eth1 gro on rx-gro-list off tx on tso on gso on >/dev/null
	sysctl -qw net.ipv4.ip_forward=0 net.ipv6.conf.all.forwarding=0
}

# A flannel node whose uplink is the e1000e, in a bond.
flannel_node() {
	ip -batch - <<-EOF
		link add bond0 up type bond mode active-backup
		link set eth1 down master bond0
		address add 192.0.2.1/24 dev bond0
		link add flannel.1 up type vxlan id 1 dstport 8472 remote 192.0.2.2 dev bond0
		address add 10.244.0.1/16 dev flannel.1
	EOF
}

@test "cards: the usual workarounds are accepted, even beside list GRO" {
	flannel_node
	sysctl -qw net.ipv4.ip_forward=1
	ethtool -K eth1 rx-gro-list on
	for feature in tso gso; do gsoctl -q set eth1 $feature off; done
	run -0 gsoctl set eth1 tx off
	if kernel_is_before 6.11; then assert_line --partial EIO; else refute_output --partial EIO; fi
	gsoctl -q set flannel.1 tx-checksum-ip-generic off
	gsoctl -q set eth1 gro off
}

@test "cards: list GRO is refused only where a list would be split after a tunnel or a tag" {
	flannel_node
	gsoctl -q set bond0 gro on gro-list on --stack --dry-run
	sysctl -qw net.ipv4.ip_forward=1
	if ! kernel_is 6.1 6.12; then
		gsoctl -q set bond0 gro on gro-list on --stack
		has_no_defect
		return
	fi
	is_unsafe set bond0 gro on gro-list on --stack
	assert_equal "$advice" "gsoctl set bond0 gro on rx-udp-gro-forwarding on --stack"
	# That splits only the long ones in time.
	gsoctl -q set flannel.1 gso_max_size 32k
	is_unsafe set bond0 gro on gro-list on --stack
	# Without the checksum, the tunnel splits a list before it adds anything.
	gsoctl -q set flannel.1 tx off
	gsoctl -q set bond0 gro on gro-list on --stack
	is_unsafe set flannel.1 tx on

	ip -batch - <<-EOF
		link delete flannel.1
		link add link bond0 name vlan5 up type vlan id 5
		address add 10.5.0.1/24 dev vlan5
	EOF
	run gsoctl -j path vlan5 --ingress bond0
	local predicted
	predicted=$(jq '[.notes[].code] | any(. == "kernel-defect")' <<<"$output")
	defects
	assert_equal "$predicted" "$([ -n "$output" ] && echo true || echo false)"
}

@test "cards: doctor finds a port whose lists are bridged into a vxlan over a card" {
	flannel_node
	ip -batch - <<-EOF
		link add br0 up type bridge
		link add port0 up master br0 type veth peer name wire0
		link set wire0 up
		link set flannel.1 master br0
		link set eth0 up master br0
	EOF
	ethtool -K eth0 rx-gro-list on
	defects
	ethtool -K eth0 rx-gro-list off
	ip link set eth0 down
	if kernel_is 6.1 6.12; then assert_output --regexp '^warning (bond0|eth1)$'; else assert_output ''; fi
}

@test "cards: a bridged tunnel may do without GRO only if its card does too" {
	flannel_node
	ip link add br0 up type bridge
	ip link set flannel.1 master br0
	[ ! -d /proc/sys/net/bridge ] || sysctl -qw net.bridge.bridge-nf-call-iptables=0
	if ! kernel_is 6.12 7.3; then
		gsoctl -q set flannel.1 gro off
		return
	fi
	is_unsafe set flannel.1 gro off
	assert_equal "$advice" "gsoctl set eth1 rx-gro off && gsoctl set flannel.1 gro off"
	gsoctl -q set all gro off
	is_unsafe set eth1 gro on
	gsoctl -q set eth0,eth1,eth2,flannel.1 gro on
}

@test "cards: GRO on a card below gre in FOU is refused where that loses packets" {
	modprobe fou
	ip -batch - <<-EOF
		link set eth1 up
		address add 192.0.2.1/24 dev eth1
		link add fou1 up type gre remote 192.0.2.2 dev eth1 encap fou encap-sport auto encap-dport 5555
	EOF
	if ! kernel_is 5.10 6.18; then
		has_no_defect
		return
	fi
	defects
	assert_output "error fou1"
	cure
	assert_flag eth1 rx-gro off
	is_unsafe set eth1 gro on
}
