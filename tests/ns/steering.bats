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

@test "behind masquerading, only what goes by the source is in doubt" {
	chain ip filter prerouting
	nft 'add chain t out { type nat hook postrouting priority 100; }; add rule t out masquerade'
	ip route add 10.0.8.0/24 via 10.0.2.2
	ip rule add priority 100 from 10.0.2.1 table 7
	ip netns exec far sh -c "echo 1 >$FORWARDING"
	ip -n far -batch - <<-EOF
		link add up0 up type veth peer name down0 netns other
		link add up1 up type veth peer name down1 netns other
		route add 10.0.8.0/24 dev up0
		route add 10.0.8.0/24 dev up1 table 7
		rule add from 10.0.2.2 table 7
		rule add from 10.0.2.1 table 8
	EOF
	ip -n other -batch - <<-EOF
		link set down0 up
		link set down1 up
		address add 10.0.8.8/32 dev lo
	EOF
	turn off far/up1 tx-udp-segmentation
	follow pod 10.0.8.8
	expect verdict=whole
	ip -n far rule add from 10.0.2.1 table 7
	sees "pod/eth0 to-far far/up1:split => other" udp pod 10.0.8.8
	follow pod 10.0.8.8
	expect verdict=unknown "reason~may change the source"
	follow pod 10.0.2.2
	expect verdict=whole

	skip_if_refused "this kernel has no IPsec" . \
		ip -n far xfrm policy add src 10.0.2.1 dst 10.0.2.2 dir in action block
	follow pod 10.0.2.2
	expect verdict=unknown "reason~may change the source"
	ip -n far xfrm policy flush
	ip xfrm policy add src 10.0.2.1 dst 10.0.2.2 dir out action block
	follow pod 10.0.2.2
	ip xfrm policy flush
	expect verdict=unknown "reason~may change the source"
}

@test "a rewritten field counts only if a routing rule reads it" {
	local each
	for each in "ip saddr set 10.0.1.9:from 10.0.1.9" "ip dscp set 4:tos 0x10" \
		"udp sport set 7:sport 7" "DSCP --set-dscp 4:tos 0x10" "TOS --set-tos 0x10:tos 0x10"; do
		if [[ $each == [A-Z][A-Z]*--* ]]; then
			nft flush ruleset
			# shellcheck disable=SC2086  # several words
			iptables-nft -t mangle -A PREROUTING -j ${each%:*}
		else
			chain ip filter prerouting "${each%:*}"
		fi
		follow pod 10.0.2.2
		expect verdict=whole
		# shellcheck disable=SC2086
		ip rule add priority 100 ${each#*:} iif to-pod table 7
		sees "pod/eth0 to-other:split" udp pod 10.0.2.2
		follow pod 10.0.2.2
		expect verdict=unknown "reason~may rewrite a field"
		ip rule delete priority 100
	done
}

@test "rules for other addresses, and a proxy in the pod at the end, steer nothing" {
	chain ip nat prerouting "fib daddr . iif type local dnat to 10.0.3.2"
	iptables-nft -t nat -A PREROUTING -m iprange --dst-range 10.0.2.3-10.0.2.9 -j DNAT --to 10.0.3.2
	ip netns exec far iptables-nft -t nat -A PREROUTING -p tcp -j REDIRECT --to-ports 15006
	follow pod 10.0.2.2
	expect verdict=whole
	follow pod 10.0.2.3
	expect verdict=unknown "reason~chain PREROUTING .* may translate"
	follow pod 10.0.1.1
	expect verdict=unknown "reason~chain c .* may translate"
}

@test "the check names a port that the rule takes" {
	local each
	for each in ":" "ip protocol tcp: --proto tcp --dport 80" \
		"tcp dport != 80: --proto tcp --dport 443" "tcp dport 0-23: --proto tcp --dport 23"; do
		chain ip nat prerouting "${each%:*} dnat to 10.0.3.2"
		run -1 gsoctl -n pod path --to 10.0.2.2
		assert_line "check: gsoctl -n pod probe --to 10.0.2.2${each#*:}"
	done
}

@test "a snapshot names nobody for a mark that no routing rule reads" {
	ip rule add priority 100 fwmark 0x80000/0xff0000 table 7
	chain ip filter prerouting "ip saddr 198.51.100.66 accept" "meta mark set 5"
	follow pod 10.0.2.2
	expect verdict=whole
	run -1 grep c6:33:64:42 "$SNAPSHOT"
	nft 'add chain t d { type filter hook prerouting priority 0; }
		add rule t d meta mark 5 meta mark set 0x80000'
	follow pod 10.0.2.2
	expect verdict=unknown "reason~may set a mark"
	grep -q c6:33:64:42 "$SNAPSHOT"
}

# Few kernels have flowtables built in, so a snapshot is given one.
@test "a split at a bridge that a flowtable can skip has a note" {
	local edited=$BATS_TEST_TMPDIR/flowtable.json
	ip link add br0 up type bridge
	ip address add 10.0.4.1/24 dev br0
	attach lan 4 2 "link set to-lan master br0"
	turn off br0 tx
	follow pod 10.0.4.2
	expect split_at=br0 "notes!~flowtable"
	jq '.namespaces[0].ruleset.flowtable = true' "$SNAPSHOT" >"$edited"
	run gsoctl --from "$edited" -n pod path --to 10.0.4.2
	assert_line --regexp "^note: br0.*: a flowtable may send"
	run gsoctl --from "$edited" -n pod path --to 10.0.3.2
	assert_line --partial "verdict: split at to-other"
	refute_output --partial flowtable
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
