#!/usr/bin/env bats
# "path" behind rules of netfilter. Each answer comes from a snapshot too.
load ../lib/common
load ../lib/follow

RULES=$BATS_TEST_DIRNAME/../fixtures/rules

# The route to far (10.0.2.2) keeps a packet whole, and that to other (10.0.3.2) splits it.
setup() {
	need_program nft
	need_program iptables-nft
	skip_if_refused "this kernel has no NAT for iptables-nft" . \
		iptables-nft -t nat -A OUTPUT -j DNAT --to 192.0.2.1
	nft flush ruleset
	echo 1 >"$FORWARDING"
	routed pod 1
	routed far 2
	routed other 3
	turn off to-other tx-udp-segmentation
	ip route add default via 10.0.3.2 table 7
}

teardown() {
	request forget
	while ip rule delete priority 100 2>/dev/null; do :; done
	nft flush ruleset 2>/dev/null || :
	clean_up
}

# chain FAMILY TYPE HOOK RULE...: the only rules.
chain() {
	nft "flush ruleset; table $1 t { chain c { type $2 hook $3 priority -100
		$(printf '%s\n' "${@:4}")
	}; }"
}

@test "behind random rules, a definite answer is where the packet goes" {
	run -0 python3 -B "$BATS_TEST_DIRNAME/../harness/steering.py" 1 30
	assert_json '.steered >= 20 and .definite >= 3 * .doubted' true
}

@test "the rules of common firewalls steer a published port, and nothing else" {
	local file
	ip rule add priority 100 fwmark 0x80000/0xff0000 table 7
	for file in "$RULES"/*; do
		nft flush ruleset
		if [[ $file == *.nft ]]; then nft -f "$file"; else iptables-nft-restore "$file"; fi
		sees "pod/eth0 to-far => far" udp pod 10.0.2.2
		follow pod 10.0.2.2
		expect hops=seen verdict=whole "notes!~^(netfilter|policy-rules)"
		follow pod 10.0.1.1 --proto udp
		expect verdict=whole
		follow pod 10.0.1.1
		expect verdict=unknown "reason~may translate the destination"
		run -1 gsoctl -n pod path --to 10.0.1.1
		assert_line "check: gsoctl -n pod probe --to 10.0.1.1 --proto tcp --dport 8080"
		assert_line "end: by its route, it is delivered locally, having come in by to-pod, unless a firewall drops it"
		# 198.51.100.66, which only a filter names.
		run -0 gsoctl snapshot
		refute_output --partial c6:33:64:42
	done
}

@test "a split before a rule stays definite, and one after it does not" {
	chain ip nat prerouting "ip daddr 10.0.3.2 dnat to 10.0.2.2"
	sees "pod/eth0 to-far" udp pod 10.0.3.2
	follow pod 10.0.3.2
	expect verdict=unknown split_at=null "hops=pod/eth0 to-other:split" \
		"reason=a rule in chain c of table t may translate the destination"
	turn off pod/eth0 tx-udp-segmentation
	follow pod 10.0.3.2
	expect verdict=split split_at=eth0 "notes~^netfilter: .*may translate"
}

@test "a mark counts only if a routing rule reads it, be it by way of the connection" {
	chain ip filter prerouting "meta mark set ct mark" "iifname to-far ct mark set 5"
	follow pod 10.0.2.2
	expect verdict=whole
	ip rule add priority 100 fwmark 8/8 table 7
	follow pod 10.0.2.2
	expect verdict=whole
	ip rule add priority 100 fwmark 5 table 7
	follow pod 10.0.2.2
	expect verdict=unknown "reason~may set a mark"
}

@test "a tunnel's packet meets the output hook, with the mark of its payload" {
	ip -batch - <<-EOF
		link add vx0 up type vxlan id 1 dstport 4789 remote 10.0.2.2
		address add 10.0.9.1/24 dev vx0
		neighbour add 10.0.9.2 lladdr 02:00:00:00:09:02 dev vx0
		rule add priority 100 fwmark 5 table 7
	EOF
	chain ip nat output "udp dport 4790 dnat to 10.0.3.2" "tcp dport 4789 dnat to 10.0.3.2"
	follow pod 10.0.9.2
	expect "reason!~a rule"
	chain ip nat output "udp dport 4789 dnat to 10.0.3.2"
	follow pod 10.0.9.2
	expect verdict=unknown "reason~may translate"
	chain ip filter forward "oifname vx0 meta mark set 5"
	sees "pod/eth0 vx0 to-other:split" udp pod 10.0.9.2
	follow pod 10.0.9.2
	expect verdict=unknown "reason~may set a mark"
}

@test "a device's own chain may forward what it receives" {
	chain netdev filter "ingress device to-far" "fwd to to-other"
	follow pod 10.0.2.2
	expect verdict=whole
	chain netdev filter "ingress device to-pod" "ip daddr 10.0.2.2 fwd to to-other"
	sees "pod/eth0 to-other:split" udp pod 10.0.2.2
	follow pod 10.0.2.2
	expect verdict=unknown "reason~may forward"
}

@test "a bridged frame meets the rules of IP only under br_netfilter" {
	local setting=/proc/sys/net/bridge/bridge-nf-call-iptables
	[ -e $setting ] || skip "this kernel has no br_netfilter"
	ip link add br0 up type bridge
	bridged a br0 3
	bridged b br0 4
	chain ip nat prerouting "iifname br0 ip daddr 10.0.1.4 dnat to 10.0.3.2"
	echo 0 >$setting
	sees "a/eth0 to-b => b" udp a 10.0.1.4
	follow a 10.0.1.4
	expect hops=seen verdict=whole
	echo 1 >$setting
	follow a 10.0.1.4
	expect verdict=unknown "reason~may translate"
}

@test "where rules cannot be read, the verdict is by the routes alone" {
	local old=$BATS_TEST_TMPDIR/old.json
	chain ip nat output "ip daddr 10.0.2.2 dnat to 10.0.3.2"
	run -0 setpriv --bounding-set -net_admin gsoctl path --to 10.0.2.2
	assert_line --regexp "^verdict: whole .*, by the routes alone$"
	assert_line --partial "CAP_NET_ADMIN to read the rules"
	gsoctl snapshot | jq 'del(.namespaces[].ruleset)' >"$old"
	run -0 gsoctl -j path --to 10.0.2.2 --from "$old"
	assert_json .by_routes_alone true

	nft flush ruleset
	skip_if_refused "this kernel has no legacy iptables" . \
		ip netns exec pod iptables-legacy -t nat -A OUTPUT -j ACCEPT
	run -0 gsoctl -n pod path --to 10.0.2.2
	assert_line --regexp "^verdict: whole .*, by the routes alone$"
	assert_line --partial "legacy iptables"
}
