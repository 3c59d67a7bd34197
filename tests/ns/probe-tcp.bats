#!/usr/bin/env bats
# probe --proto tcp, against a capture of a real transfer to the same address and port.
load ../lib/common
load ../lib/cni
load ../lib/probe

teardown() {
	forget_rules
	clean_up
}

finds_services() {
	local way="pod2/eth0 flannel.1 eth0 outside/to-remote"
	need_cni
	cni_node
	cni_pod 2 bridge masq
	services "$1" 10.96.0.10:80=10.244.1.2:8080
	carries pod2 10.96.0.10 80 remote 8080 "$way; whole"
	ethtool -K flannel.1 tx off
	carries pod2 10.96.0.10 80 remote 8080 "$way; split at flannel.1"
	assert_json '[.cause, .connection.to, .connection.size, .end.netns]' \
		'["feature-off","10.244.1.2",1398,"remote"]'
	apply_fix
	carries . 10.96.0.10 80 remote 8080 "${way#* }; whole"
}

@test "a Service in nftables is followed through the tunnel, where it is split and can be fixed" {
	finds_services nftables
	ethtool -K eth0 tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off
	carries pod2 10.96.0.10 80 remote 8080 "pod2/eth0 flannel.1 eth0 outside/to-remote; split at eth0"
}

@test "so is a Service in iptables-nft, and a UDP probe says that it misses the rule" {
	finds_services iptables
	ip -n outside address add 10.96.0.10/32 dev lo
	run -0 gsoctl -n pod2 probe --to 10.96.0.10
	assert_line --regexp '^verdict: whole .*, for UDP only$'
	assert_line --partial 'gsoctl -n pod2 probe --to 10.96.0.10 --proto tcp --dport 80'
	run -0 gsoctl -n pod2 probe --to 10.96.0.10 --dport 80
	assert_line --regexp '^verdict: whole .*, for UDP only$'
	run -0 gsoctl -n pod2 probe --to 10.244.1.2
	assert_line --regexp '^verdict: whole .*, as predicted$'
	run -1 gsoctl -n pod2 probe --to 10.244.1.2 --proto tcp --dport 80 --size 9000
	assert_line --regexp '^verdict: fails .*, as predicted$'

	skip_if_refused "this kernel has no legacy iptables" . \
		ip netns exec pod2 iptables-legacy -t nat -A OUTPUT -j ACCEPT
	run -0 gsoctl -n pod2 probe --to 10.244.1.2
	assert_line --regexp '^verdict: whole .*, for UDP only$'
}

@test "a published port is followed to its pod, through the bandwidth plugin's ifb, and back in" {
	need_cni
	cni_node
	cni_pod 2 bridge port=8000:80
	local end=$HOST_END ifb
	cni_pod 3 bridge shaped
	ifb=$(ip -j link show type ifb | jq -r '.[0].ifname')
	ethtool -K "$end" tso off
	ip netns exec outside ethtool -K eth0 tso on
	carries outside 192.168.0.1 8000 pod2 80 "outside/eth0 cni0 $end; split at $end"
	apply_fix
	carries pod3 10.244.0.2 80 pod2 80 "pod3/eth0 $ifb $end; whole"
}

@test "a Service on the sender's own bridge is judged without the detour that only the SYN takes" {
	need_cni
	[ -e /proc/sys/net/bridge ] || skip "br_netfilter is not loaded"
	echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
	echo 1 >/proc/sys/net/ipv4/ip_forward
	cni_pod 2 bridge
	cni_pod 3 bridge
	services nftables 10.96.0.10:80=10.244.0.3:8080
	ethtool -K cni0 tso off
	carries pod2 10.96.0.10 80 pod3 8080 "pod2/eth0 $HOST_END; whole"
	assert_json '.notes[0].text | split(" ")[-1]' "$HOST_END"
}

@test "the way ends at a tap, even if the SYN comes back to this machine beyond it" {
	need_cni
	need_tap
	cni_node tap
	cni_pod 2 bridge masq
	local summary='[.hops[].name, .end.kind, .connection.outcome] | join(" ")'
	run gsoctl -j -n pod2 probe --proto tcp --to 10.244.1.2 --dport 80
	assert_json "$summary" "eth0 flannel.1 eth0 owner refused"
	run gsoctl -j -n pod2 probe --proto tcp --to 203.0.113.9 --dport 80
	assert_json "$summary" "eth0 eth0 owner refused"
}

@test "a mark steers IPv6 onto a way that splits, while other connections are being opened" {
	need_program nft
	need_policy_rules
	ip netns add far
	for n in 1 2; do
		ip link add a$n up type veth peer name b$n netns far
		ip -n far link set b$n up
		ip address add fd00:$n::1/64 dev a$n nodad
		ip -n far address add fd00:$n::2/64 dev b$n nodad
	done
	ip -6 route add default via fd00:2::2 table 7
	ip -6 rule add priority 5 fwmark 7 table 7
	nft 'add table ip6 t; add chain ip6 t c { type route hook output priority 0; }; add rule ip6 t c tcp dport 80 meta mark set 7'
	ethtool -K a2 tso off
	python3 -c 'import socket, time
for _ in range(5000): socket.socket(socket.AF_INET6).connect_ex(("fd00:1::2", 81)); time.sleep(0.002)' 3>&- &
	carries . fd00:1::2 80 far 80 "a2; split at a2"
	carries . fd00:1::2 82 far 82 "a1; whole"
	ip -6 rule delete priority 5
}

@test "a connection that is refused, rejected or unanswered shows the way so far" {
	need_cni
	cni_node
	cni_pod 2 bridge
	services nftables 10.96.0.10:80=10.244.1.2:8080
	run -0 at_once gsoctl -n pod2 probe --proto tcp --to 10.96.0.10 --dport 80
	assert_line "seen: the SYN took this way, translated to 10.244.1.2 port 8080; the connection was refused"
	assert_line "judged: a full-size packet along that way; no data was sent"
	assert_line "end: it is delivered locally, having come in by eth0 (netns remote)"

	# The ICMP error quotes the whole SYN.
	ip netns exec outside nft 'add table ip t; add chain ip t c { type filter hook forward priority 0; }
		add rule ip t c tcp dport 81 reject; add rule ip t c tcp dport 82 drop'
	local summary='[.verdict, .connection.outcome, .hops[].name] | join(" ")'
	run -1 at_once gsoctl -j -n pod2 probe --proto tcp --to 10.244.1.2 --dport 81
	assert_json "$summary" "unknown refused eth0 flannel.1 eth0"
	ethtool -K flannel.1 tso off
	run -1 gsoctl -j -n pod2 probe --proto tcp --to 10.244.1.2 --dport 82 --seconds 0.1
	assert_json "$summary" "split unanswered eth0 flannel.1 eth0"
	assert_json '.fix | length' 1
}

@test "--proto takes tcp, with a port, or udp" {
	run -2 gsoctl probe --to 127.0.0.1 --proto tcp
	assert_output --partial "name the port to connect to with --dport"
	run -2 gsoctl probe --to 127.0.0.1 --proto sctp
	assert_output --partial "--proto takes tcp or udp, not 'sctp'"
}
