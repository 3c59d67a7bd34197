#!/usr/bin/env bats
# guests: 6.1 7.3
# shellcheck disable=SC2154  # common_causes sets them
load ../lib/common
load ../lib/trace

teardown() {
	ip -batch - <<<$'xfrm policy flush\nxfrm state flush\naddress flush dev eth0\nlink set eth0 down'
	nft flush ruleset
	clean_up
}

# tunnel NAME NUMBER OPTION...: as way_out, for another kind.
tunnel() {
	cat <<-END
		link add $1 up ${*:3}
		address add 10.$2.0.1/24 dev $1
		neighbour replace 10.$2.0.2 lladdr 02:00:00:00:00:02 dev $1
	END
}

# Adds to common_causes. igb takes TCP in a tunnel only if it may mangle the IP IDs, and
# UDP by GSO partial.
guest_causes() {
	local key=SHVzaEh1c2hIdXNoSHVzaEh1c2hIdXNoSHVzaEh1c2g=
	ip -batch - <<-END
		$(way_out cake 11 && way_out netem 12 && way_out esp 13 && way_out plain 14)
		$(tunnel masked 15 type gretap remote 10.1.0.2)
		$(tunnel macsec0 16 link plain type macsec)
		link add wg0 up type wireguard
		address add 10.17.0.1/24 dev wg0
		xfrm state add src 10.13.0.1 dst 10.13.0.2 proto esp spi 1 mode tunnel aead rfc4106(gcm(aes)) 0x$(printf %040d 1) 128
		xfrm policy add dst 10.13.0.2 dir out tmpl src 10.13.0.1 dst 10.13.0.2 proto esp mode tunnel
		link set eth0 up
		address add 10.18.0.1/24 dev eth0
		neighbour replace 10.18.0.2 lladdr 02:00:00:00:00:02 dev eth0
		$(tunnel vx0 19 type vxlan id 1 remote 10.18.0.2 dstport 4789 udpcsum)
	END
	tc -batch - <<-END
		qdisc add dev cake root handle 1: cake interplanetary
		qdisc add dev netem root handle 1: netem corrupt 100%
		qdisc add dev masked clsact
		filter add dev masked egress matchall action vlan push id 5
	END
	wg set wg0 private-key <(echo $key) peer $key allowed-ips 10.17.0.2 endpoint 10.1.0.2:9
	eventually grep -q up /sys/class/net/eth0/operstate
	senders+=(+ udp "10.11.0.2,10.12.0.2,10.15.0.2,10.17.0.2,10.19.0.2" 5 4)
	senders=("${senders[@]/10.8.0.2/10.8.0.2,10.13.0.2,10.16.0.2,10.19.0.2}")
	mendable+="
cake tx qdisc 5
netem tx qdisc 5"
	lasting+="
masked tx hidden-mask 5 tx-checksum-ip-generic tx-udp-segmentation
macsec0 tx encryption 5
wg0 tx encryption 5
esp tx encryption 5"
}

# The rarer masks, and a split that only fexit sees and that has no code of its own.
rare_causes() {
	modprobe -a mpls_iptunnel mpls_gso
	ip -batch - <<-END
		$(tunnel labelled 22 type gretap remote 10.1.0.2 key 1)
		route add 10.22.0.3 encap mpls 20 via 10.22.0.2
		$(tunnel tagged 23 type ifb)
		$(way_out queued 24)
	END
	tc -batch - <<-END
		qdisc add dev tagged clsact
		filter add dev tagged egress matchall action vlan push id 5 pipe action vlan push id 6
	END
	nft 'add table ip t; add chain ip t c { type filter hook output priority 0; }; add rule ip t c ip daddr 10.24.0.2 queue num 1'
	senders+=(+ queue 1 + udp "10.22.0.3,10.23.0.2,10.24.0.2" 5 4)
	lasting+="
labelled tx hidden-mask 5 tx-checksum-ip-generic tx-udp-segmentation
tagged tx hidden-mask 5"
}

# Until Linux 6.18, at least, a bridge offloads nothing for a tunnel, whatever its flags say.
tunnel_over_bridge() {
	ip -batch - <<-END
		$(tunnel br0 20 address 02:00:00:00:00:20 type bridge)
		link add port up master br0 type veth peer name port-peer
		link set port-peer up
		$(tunnel vx1 21 type vxlan id 2 remote 10.20.0.2 dstport 4789 udpcsum)
	END
	senders+=(+ udp 10.21.0.2 5 4)
	lasting+="
br0 tx hidden-mask 5 tx-checksum-ip-generic tx-udp_tnl-csum-segmentation tx-udp-segmentation"
}

# The packets that stay whole are addressed to nobody. No splitter and no card drops any.
assert_only_peers_drop() {
	assert_json '[.devices[] | select(.name | endswith("-peer") | not) |
		{(.name): .counts[].drop_reasons[]}]' '[]'
}

@test "trace: both ways of hooking count each cause exactly, and the fixes end the splits" {
	need_trace
	need_program nft
	need_program wg
	common_causes
	guest_causes
	rare_causes
	if kernel_is_before 6.19; then tunnel_over_bridge; fi
	with_hooks tracepoints
	traced -- "${senders[@]}"
	assert_causes <<<"$mendable"$'\n'"$lasting"
	assert_only_peers_drop
	with_hooks fexit
	lasting+=$'\neth0 tx driver 5 tx-tcp-segmentation\nqueued tx other 5'
	traced -- "${senders[@]}"
	assert_json '[.hooks, .missed, .notes, (.sees | join(" "))]' \
		'["fexit",0,[],"feature-off hidden-mask size-limit segs-limit mtu qdisc encryption socket driver other"]'
	assert_json '[.devices[] | select(.name == ("checked", "eth0")).counts[] |
		select(.gso_type != []) | [.gso_type[0], .packets, .split]]' \
		'[["TCPV4",5,5],["UDP_L4",5,0],["TCPV4",5,0]]'
	assert_causes <<<"$mendable"$'\n'"$lasting"
	assert_only_peers_drop
	run_fixes
	traced -- "${senders[@]}"
	assert_causes <<<"$lasting"
}
