#!/usr/bin/env bats
# What the random stacks do not reach: output, options, routes, doubts and awkward names.
load ../lib/common

setup() {
	veth v0 p0
	ip address add 10.0.0.1/24 dev v0
}

teardown() {
	ip xfrm policy flush 2>/dev/null || :
	ip rule delete priority 100 2>/dev/null || :
	clean_up
}

vxlan() {
	vni=$((${vni:-0} + 1))
	ip link add "$1" up type vxlan id "$vni" dstport 4789 "${@:2}"
}

# ask STATUS ARGUMENT...: path's JSON, which a snapshot must give too.
ask() {
	gsoctl snapshot >"$BATS_TEST_TMPDIR/snapshot"
	run "-$1" --separate-stderr gsoctl -j path "${@:2}"
	assert_equal "$(gsoctl -j --from "$BATS_TEST_TMPDIR/snapshot" path "${@:2}")" "$output"
}

run_fix() {
	assert_json '.fix | length > 0' true
	sh -ec "$(jq -r '.fix[]' <<<"$output")"
}

two_port_bridge() {
	veth v1 p1
	veth v2 p2
	ip link add br0 up type bridge
	ip link set v1 master br0
	ip link set v2 master br0
	eventually ports_forwarding 2
}

ports_forwarding() {
	[ "$(bridge link show | grep -c 'state forwarding')" = "$1" ]
}

@test "the text shows the tree, the verdict and the fix" {
	two_port_bridge
	ip link add mv0 up link br0 type macvlan
	ethtool -K v2 tx-udp-segmentation off
	LC_ALL=C run -1 gsoctl path mv0
	assert_output - <<-'EOF'
		DEVICE  KIND     GSO_TYPE  PACKET
		mv0     macvlan  UDP_L4    whole
		`-br0   bridge   UDP_L4    whole
		  |-v1  veth     UDP_L4    whole
		  `-v2  veth     UDP_L4    split: tx-udp-segmentation is off
		verdict: mixed (UDP, 44 segments of 1472 bytes), as far as v1 and 1 more
		fix: gsoctl set v2 tx-udp-segmentation on
		note: tx-udp-segmentation may be off as a workaround; if so, leave it off, and put 'tx-udp-segmentation = off' under [v2] in a policy
	EOF
}

@test "the JSON names each hop's types and what it lacks" {
	vxlan vx0 remote 10.0.0.2 udpcsum
	ethtool -K v0 tx-udp_tnl-csum-segmentation off
	ask 1 vx0
	assert_json '[.schema, .verdict, .split_at, .gro]' '[1,"split","v0",null]'
	assert_json '.hops | map([.name, .kind, .gso_type, .verdict, .missing])' \
		'[["vx0","vxlan",["UDP_L4"],"whole",[]],["v0","veth",["UDP_L4","UDP_TUNNEL_CSUM"],"split",["tx-udp_tnl-csum-segmentation"]]]'
	assert_json .fix '["gsoctl set v0 tx-udp_tnl-csum-segmentation on"]'
}

@test "each split or refusal has its cause, and nothing else has one" {
	vxlan vx0 remote 10.0.0.2
	ask 0 vx0
	assert_json '[.cause, .hops[].cause]' '[null,null,null]'
	ask 1 v0 --size 1473
	assert_json '[.verdict, .cause]' '["fails","mtu"]'
	ask 1 v0 --size 100 --segs 200
	assert_json '[.verdict, .cause]' '["fails","other"]'
	ip link set v0 gso_max_segs 3
	ask 1 vx0 --segs 4
	assert_json '[.cause, .hops[].cause]' '["segs-limit",null,"segs-limit"]'
	ip link set v0 gso_max_size 2000
	ask 1 vx0 --segs 2
	assert_json .cause size-limit
	ethtool -K vx0 tx-udp-segmentation off
	ask 1 vx0 --size 100 --segs 2
	assert_json '[.cause, .hops[].cause]' '["feature-off","feature-off",null]'
	run -0 gsoctl -j gso vx0
	assert_json '.devices[0].types[] | select(.type == "UDP_L4") | .cause' feature-off
}

@test "notes have codes, and a verdict that rests on the kernel's release says so" {
	ask 0 v0 --size 100 --segs 65
	assert_json '[.notes[].code] | sort' '["continues","guessed-from-release"]'
	ask 0 v0 --size 100 --segs 64
	assert_json '[[.notes[].code], .caveats]' '[["continues"],[]]'
	gsoctl snapshot | jq '.kernel = "5.14.0-427.el9"' >"$BATS_TEST_TMPDIR/other"
	run -1 gsoctl --from "$BATS_TEST_TMPDIR/other" path v0 --size 100 --segs 65
	assert_line "note: v0: whether one send holds over 64 segments is a guess from the kernel's release"
	ethtool -K v0 tx off
	gsoctl snapshot | jq '.kernel = "9.0.0"' >"$BATS_TEST_TMPDIR/other"
	run -0 gsoctl -j --from "$BATS_TEST_TMPDIR/other" gso v0
	assert_json '[.devices[0].types[] | select(.guessed) | .type]' '["UDP_L4"]'
}

@test "-q answers by status alone" {
	run -0 gsoctl -q path v0
	assert_output ""
	ethtool -K v0 tx-udp-segmentation off
	run -1 gsoctl -q path v0
	assert_output ""
}

@test "the default packet is the largest that fits every MTU and 64 KiB" {
	vxlan vx0 remote 10.0.0.2
	ip link set v0 mtu 1400
	ask 0 vx0
	assert_json '[.size, .segs]' '[1322,49]'
	ask 0 vx0 -6
	assert_json .size 1302
	ask 1 vx0 --size 1323
	assert_json .verdict fails
	ask 0 v0 --segs 64
	assert_json .size 1023
	ask 0 lo
	assert_json .size 32746
	ask 0 lo --type TCPV4
}

@test "sends that UDP refuses fail with their errno" {
	ask 1 v0 --size 100 --segs 129
	assert_json '.reason | test("EINVAL")' true
	ask 1 lo --size 32754 --segs 2
	assert_json '.reason | test("EMSGSIZE")' true
}

@test "a modifier or tunnel type gets a base type to ride on" {
	ask 0 v0 --type fraglist
	assert_json .packet '["UDP_L4","FRAGLIST"]'
	ask 0 v0 --type GRE -6
	assert_json .packet '["TCPV6","GRE"]'
	ask 0 v0 --type DODGY,PARTIAL
	ask 1 v0 --type UDP
}

@test "bad usage is exit 2, and a missing device or route exit 3" {
	local arguments
	for arguments in "" "v0 --type UDP_L5" "v0 --type TCPV4,UDP_L4" "v0 --type TCPV4 -6" \
		"v0 --size 0" "v0 --segs 0" "v0 --size big" "--to nowhere" "--to 10.0.0.2 -6" \
		"v0 --proto tcp --type TCPV4" "--ingress p0" "--to 10.0.0.2 --follow --no-follow" \
		"v0,p0" "v0 p0" --inbound "--inbound --ingress p0 --to 10.0.0.1"; do
		# shellcheck disable=SC2086  # several words
		run -2 gsoctl path $arguments
	done
	run -3 gsoctl path v9
	run -3 gsoctl path v0 --ingress v9
	ask 3 --to 192.0.2.1
	assert_json .error.message "there is no route to 192.0.2.1"
}

@test "--to takes the route's device and MTU" {
	ip route add 192.0.2.0/24 via 10.0.0.2 mtu 1200
	ask 0 --to 192.0.2.1
	assert_json '[.hops[0].name, .size]' '["v0",1172]'
	ask 1 --to 192.0.2.1 --size 1173
	assert_json '[.verdict, (.reason | test("EMSGSIZE.*route.s MTU is 1200"))]' '["fails",true]'
}

@test "policy rules are followed, and unknown in a snapshot that lacks them" {
	veth v1 p1
	ip route add default dev v1 table 7
	need_policy_rules
	ip rule add priority 100 to 10.0.0.9 table 7
	ask 0 --to 10.0.0.9
	assert_json '.hops[0].name' v1
	run -1 gsoctl -j --from <(gsoctl snapshot | jq 'del(.namespaces[] | .rules, .has_tables)') path --to 10.0.0.9
	assert_json '[.verdict, (.reason | test("policy rules"))]' '["unknown",true]'
}

# rule SELECTOR...: what it matches leaves through v1.
rule() {
	if ! ip link show v1 &>/dev/null; then
		veth v1 p1
		ip route add default dev v1 table 7
	fi
	ip rule delete priority 100 2>/dev/null || :
	need_policy_rules
	ip rule add priority 100 "$@" table 7
}

@test "rules see the packet's protocol, and a tunnel's port" {
	rule ipproto tcp
	run -0 gsoctl -j path --to 10.0.0.2 --type TCPV4
	assert_json '[.hops[0].name, .caveats]' '["v1",[]]'
	run -0 gsoctl -j path --to 10.0.0.2
	assert_json '[.hops[0].name, .caveats]' '["v0",[]]'
	vxlan vx0 remote 10.0.0.2
	ip link set vx0 mtu 1450
	rule ipproto udp dport 4789
	ask 0 vx0
	assert_json '[.hops[1].name, .caveats]' '["v1",[]]'
	rule ipproto udp dport 4790 fwmark 1
	ask 0 vx0
	assert_json '[.hops[1].name, .caveats]' '["v0",[]]'
}

@test "rules on what the lookup lacks give branches or a caveat, if they could apply" {
	local each
	for each in "fwmark 1:mark" "sport 5:source port" "dport 5:destination port" \
		"from 10.0.0.1:source address" "tos 0x10:TOS" "not to 10.0.0.2 fwmark 1:mark"; do
		# shellcheck disable=SC2086  # several words
		rule ${each%:*}
		run -0 gsoctl path --to 10.0.0.2
		assert_line --regexp "^note: .*policy rules .*: ${each#*:}$"
	done
	rule to 10.0.0.9 fwmark 1
	run -0 gsoctl -j path --to 10.0.0.2
	assert_json .caveats '[]'
	vxlan vx0 remote 10.0.0.9
	ask 0 vx0
	assert_json '.caveats[0] | test("underlay.*mark")' true
	rule iif p0
	echo 1 >/proc/sys/net/ipv4/conf/p0/forwarding
	ethtool -K p0 gro on rx-udp-gro-forwarding on
	ask 0 --to 10.0.0.2 --ingress p0
	assert_json '[.hops[0].name, any(.caveats[]; test("policy rules"))]' '["v1",false]'
}

@test "a mapped address is IPv4, and a link-local one needs its device" {
	ask 0 --to ::ffff:10.0.0.2
	assert_json '[.hops[0].name, .size]' '["v0",1472]'
	local name
	ip address flush dev v0 scope global
	for name in v0 p0; do
		ip address add fe80::1/64 dev $name nodad
		ask 0 --to fe80::2%$name
		assert_json '[.hops[0].name, .size]' "[\"$name\",1452]"
		ask 0 --to "fe80::2%$(jq '.hops[0].ifindex' <<<"$output")"
		assert_json '.hops[0].name' $name
		ask 0 $name --to fe80::2
		assert_json .caveats '[]'
	done
	ask 2 --to fe80::2
	ask 2 --to fe80::2%
	ask 2 --to 10.0.0.2%v0
	ask 2 --to ::ffff:10.0.0.2 -6
	ask 3 --to fe80::2%v9
}

@test "a destination that the packet would not reach this way ends elsewhere, or is noted" {
	ask 0 --to 10.0.0.1
	assert_json '.hops[0].name' lo
	ask 0 --to 10.0.0.1 --ingress p0 --type TCPV4
	assert_json '[.hops, .end.kind]' '[[],"local"]'
	veth v1 p1
	ask 0 v1 --to 10.0.0.2
	assert_json .caveats '["v1: the route to the destination leads through v0 instead"]'
	ask 0 v1 --to 192.0.2.1
	assert_json .caveats '["v1: there is no route to the destination"]'
	ask 1 v1 --to 2001:db8::1
	assert_json '[.verdict, (.reason | test("no route"))]' '["fails",true]'
}

@test "--ingress builds no packet that GRO could not" {
	ethtool -K p0 gro on rx-udp-gro-forwarding on
	ask 1 v0 --ingress p0 --size 1473
	assert_json '[.verdict, .fix, (.reason | test("MTU"))]' '["unmerged",[],true]'
	ask 0 v0 --ingress p0 --size 100 --segs 200
	assert_json '[.segs, any(.caveats[]; test("at most 64 .* not 200"))]' '[64,true]'
	ip link set p0 mtu 65000
	run -1 gsoctl path v0 --ingress p0 --size 60000
	assert_line "verdict: unmerged (UDP datagrams of 60000 bytes)"
}

@test "each next hop of a multipath route is judged, for a packet and for a tunnel" {
	veth v1 p1
	need_multipath
	ip route add 192.0.2.0/24 nexthop dev v0 nexthop dev v1
	vxlan vx0 remote 192.0.2.1
	ask 0 --to 192.0.2.1
	assert_json '.hops | map(.name)' '["v0","v1"]'
	ethtool -K v1 tx-udp-segmentation off
	ask 1 vx0
	assert_json '[.verdict, (.hops | map(.name))]' '["mixed",["vx0","v0","v1"]]'
}

@test "a destination that IPsec covers is unknown, and its neighbours are not" {
	need_ipsec
	ip xfrm policy add dst 10.0.0.2/32 dir out tmpl proto esp mode transport
	vxlan vx0 remote 10.0.0.2 dev v0
	ask 1 --to 10.0.0.2
	assert_json '[.verdict, (.reason | test("IPsec"))]' '["unknown",true]'
	ask 1 vx0
	assert_json .verdict unknown
	ask 0 --to 10.0.0.3
}

@test "a tunnel whose underlay cannot be known is unknown, unless it splits first" {
	ip link add meta up type vxlan external dstport 4790
	vxlan lost remote 192.0.2.1
	vxlan open
	local name
	for name in meta lost open; do
		ask 1 $name
		assert_json '[.verdict, .split_at, .fix]' '["unknown",null,[]]'
	done
	ethtool -K meta tx-udp-segmentation off
	ask 1 meta
	assert_json '[.verdict, .split_at]' '["split","meta"]'
}

@test "a bound tunnel without a remote is judged on its device, with a caveat" {
	vxlan vx0 dev v0
	ask 0 vx0
	assert_json '[.hops[1].name, (.caveats[0] | test("bound"))]' '["v0",true]'
}

@test "tunnels routed through each other are unknown" {
	vxlan vxa remote 192.0.2.1
	vxlan vxb remote 192.0.2.2
	# Without ARP and addresses they stay silent.
	ip link set vxa arp off
	ip link set vxb arp off
	ip route add 192.0.2.1 dev vxb
	ip route add 192.0.2.2 dev vxa
	ask 1 vxa
	assert_json '[.verdict, (.reason | test("loop"))]' '["unknown",true]'
}

@test "a lower device in a namespace that cannot be found is unknown" {
	ip netns add away
	ip netns add here
	ip link set v0 netns away
	ip -n away link set v0 up
	ip -n away link add mv0 link v0 netns here type macvlan
	run -0 gsoctl -j -n here path mv0
	assert_json '.hops | map(.netns)' '["here","away"]'
	# Only this descriptor keeps it alive now.
	exec {held}</run/netns/away
	ip netns delete away
	run -1 gsoctl -j -n here path mv0 {held}<&-
	assert_json '[.verdict, (.reason | test("namespace"))]' '["unknown",true]'
}

@test "a fix reaches a namespace that only a process holds" {
	unshare --net sleep 60 &
	local pid=$!
	eventually test ! /proc/self/ns/net -ef /proc/$pid/ns/net
	ip link add mv0 link v0 type macvlan
	ethtool -K v0 tx-udp-segmentation off
	ip link set v0 gso_max_segs 1 netns $pid
	ask 1 mv0
	run_fix
	ask 0 mv0
}

@test "a fix is safe and works for any device name" {
	local name
	for name in "\$(a)';\"" $'\e[1m\xff' '-x' 'a,b' '*'; do
		ip link add name "$name" gso_max_segs 1 type veth peer name other
		ip link add mv0 link "$name" type macvlan
		gsoctl -q set mv0 uso off --stack
		ask 1 mv0
		assert_json '.fix | map(test("tx-udp-segmentation on gso_max_segs 65535$"))' '[true]'
		run_fix
		ask 0 mv0
		ip link delete other
	done
}

@test "ports that cannot transmit do not count, unless none can" {
	two_port_bridge
	ethtool -K v2 tx-udp-segmentation off
	ip link set p2 down
	ask 0 br0
	assert_json '.hops | map(.name)' '["br0","v1"]'
	ip link set p1 down
	run -1 gsoctl -j path br0
	assert_json '[.verdict, any(.caveats[]; test("none of its ports"))]' '["mixed",true]'
}

@test "a tap whose owner grants nothing has no fix" {
	need_tap
	ip tuntap add tap0 mode tap
	ask 1 tap0 --type TCPV4
	assert_json '[.split_at, .fix, (.reason | test("owner"))]' '["tap0",[],true]'
}

@test "--ingress names the device that merges, and the mode" {
	veth v1 p1
	ip link add mv0 up link v1 type macvlan
	ask 1 v0 --ingress mv0
	assert_json '[.verdict, .gro.device, .gro.mode]' '["unmerged","v1","none"]'
	run_fix
	ask 0 v0 --ingress mv0
	assert_json '[.gro.mode, .hops[0].gso_type]' '["l4",["UDP_L4"]]'
	ethtool -K v1 rx-gro-list on
	echo 1 >/proc/sys/net/ipv4/conf/mv0/forwarding
	ask 0 --to 10.0.0.2 --ingress mv0
	assert_json '[.gro.mode, .hops[0].gso_type]' '["fraglist",["UDP_L4","FRAGLIST"]]'
}

@test "--ingress on ports that merge differently is mixed" {
	two_port_bridge
	ethtool -K v2 gro on rx-udp-gro-forwarding on
	ask 1 v0 --ingress br0
	assert_json '[.verdict, (.gro.devices | map([.name, .mode]))]' \
		'["mixed",[["v2","l4"],["v1","none"]]]'
	run_fix
	ask 0 v0 --ingress br0
}

@test "--ingress on a tunnel names the first that merges: the card, or else the tunnel" {
	local points='[.verdict, .gro.device, (.gro.devices | map([.name, .mode]))]'
	vxlan vx0 remote 10.0.0.2
	gsoctl -q set p0 tso off
	ask 1 p0 --ingress vx0
	assert_json "$points" '["unmerged","v0",[["v0","none"],["vx0","none"]]]'
	veth v1 p1
	ask 1 v1 --ingress vx0
	run_fix
	assert_flag vx0 rx-udp-gro-forwarding on
	ask 0 v1 --ingress vx0
	assert_json "$points" '["whole","v0",[["v0","l4"],["vx0","none"]]]'
	ip link set v0 gro_max_size 1500
	ask 0 v1 --ingress vx0
	assert_json "$points" '["whole","vx0",[["v0","none"],["vx0","l4"]]]'
	# One place is enough, so the fix of a later split leaves the other as it is.
	ethtool -K v1 tx-udp-segmentation off
	ask 1 v1 --ingress vx0
	assert_json .fix '["gsoctl set v1 tx-udp-segmentation on"]'
}

@test "--inbound comes in by the route to the source, or by the default route" {
	vxlan vx0 remote 10.0.0.2
	ip address add 10.9.0.1/24 dev vx0
	ask 3 --inbound --to 10.0.0.1
	assert_json '.error.message | test("no default route")' true
	ask 3 --inbound --to 10.0.0.1 --source 10.9.0.1
	ip route add default via 10.0.0.2
	# A peer with TSO hands its packets over as they are.
	ask 0 --inbound --to 10.0.0.1 --proto tcp
	assert_json '[.gro, .end.name]' '[null,"v0"]'
	ethtool -K p0 tso off
	ask 1 --inbound --to 10.0.0.1 --proto tcp
	assert_json '[.verdict, .fix]' '["unmerged",["gsoctl set v0 rx-gro on"]]'
	ask 0 --inbound --to 10.9.0.1 --proto tcp --source 10.9.0.2
	assert_json '[.gro.devices[].name, .gro.device, .end.name]' '["v0","vx0","vx0","vx0"]'
}

@test "--inbound by a bridge starts at the sender's port, and is switched to a neighbour" {
	two_port_bridge
	ip address add 10.1.0.1/24 dev br0
	ip route add default via 10.1.0.254
	ethtool -K p1 tso off
	ethtool -K v1 gro on
	ask 3 --inbound --to 10.1.0.2 --proto tcp
	assert_json '.error.message | test("br0 has not learned")' true
	ip neighbour add 10.1.0.254 lladdr 02:00:00:00:00:fe dev br0
	bridge fdb add 02:00:00:00:00:fe dev v1 master static
	ask 0 --inbound --to 10.1.0.2 --proto tcp
	assert_json '[.gro.devices[].name, .hops[].name]' '["v1","v2"]'
}

@test "no flag is offered for UDP to a socket of this host" {
	ethtool -K p0 tso off
	local question=(--inbound --source 10.0.0.2 --to 10.0.0.1)
	ask 1 "${question[@]}"
	assert_json '[.fix, any(.caveats[]; test("UDP_GRO"))]' '[["gsoctl set v0 rx-gro on"],true]'
	run_fix
	ask 1 "${question[@]}"
	assert_json '[.verdict, .fix, (.reason | test("UDP_GRO"))]' '["unmerged",[],true]'
}

@test "a qdisc is judged by its options, at the root or below it" {
	need_qdisc tbf
	tc qdisc add dev v0 root tbf rate 1mbit burst 2000 latency 1s
	ask 1 v0
	assert_json '[.verdict, .cause, (.reason | test("tbf.*burst"))]' '["split","qdisc",true]'
	ask 0 v0 --size 900 --segs 2
	ip link add v1 up numtxqueues 2 type veth peer name p1
	tc qdisc add dev v1 root handle 1: mq
	ask 0 v1
	tc qdisc add dev v1 parent 1:1 tbf rate 1mbit burst 2000 latency 1s
	ask 1 v1
	assert_json '[.verdict, .cause]' '["mixed","qdisc"]'
	run_fix
	ask 0 v1
}

@test "a bare veth pair is whole at once, as far as its first end" {
	local protocol
	for protocol in UDP TCP; do
		run -0 gsoctl path --to 10.0.0.2 --proto $protocol
		assert_line --regexp "^verdict: whole \\($protocol, 4. segments of 14.. bytes\\), as far as v0$"
		refute_line --partial note:
	done
	ask 1 --to 10.0.0.2 --follow
	assert_json '[.verdict, .end.kind]' '["fails","dropped"]'
	ip netns add far
	ip link set p0 up netns far
	eventually gsoctl -q path --to 10.0.0.2
	ask 0 --to 10.0.0.2
	assert_json '[.end.kind, .end.name, [.notes[].code]]' '["unknown","v0",["continues"]]'
	ethtool -K v0 tx-udp-segmentation off
	run -1 gsoctl path --to 10.0.0.2
	assert_line "verdict: split at v0 (UDP, 44 segments of 1472 bytes), as far as v0"
}

@test "a peer with an address, a master or an upper device is entered" {
	local use
	ip netns add far
	ip link set p0 up netns far
	ip -n far link add br0 up type bridge
	eventually gsoctl -q path --to 10.0.0.2
	for use in "address add 10.0.0.9/24 dev p0" "address add fd00::9/64 dev p0" \
		"link set p0 master br0" "link add mv0 up link p0 type macvlan"; do
		ip -n far -batch - <<<"$use"
		run -1 gsoctl -j path --to 10.0.0.2
		assert_json '[.verdict, .end.kind, .end.netns]' '["fails","dropped","far"]'
		ip -n far -batch - <<<$'address flush dev p0\nlink set p0 nomaster'
	done
}

@test "a stack is judged as if it were up, and a destination as things are" {
	two_port_bridge
	ip link add mv0 link v0 type macvlan
	ip link set p0 down
	ip link set br0 down
	ask 0 mv0
	ask 0 br0 --proto tcp
	ask 0 v2 --ingress v1 --type TCPV4
	run -0 gsoctl -j gso mv0 --brief
	assert_json '[.devices[0].types[].verdict] | unique' '["whole"]'
	ask 1 --to 10.0.0.2
	assert_json '[.verdict, .reason]' '["fails","v0: dropped: it is down, or has no carrier"]'
	ask 1 mv0 --to 10.0.0.2
	assert_json .verdict fails
}

@test "a router that does not forward drops, however it is asked" {
	local way
	veth v1 p1
	ethtool -K v1 gro on rx-udp-gro-forwarding on
	for way in "" "--proto udp" v0; do
		echo 0 >/proc/sys/net/ipv4/conf/v1/forwarding
		# shellcheck disable=SC2086  # several words
		ask 1 $way --ingress v1 --to 10.0.0.2
		assert_json '[.verdict, (.reason | test("forwarding is off"))]' '["fails",true]'
		echo 1 >/proc/sys/net/ipv4/conf/v1/forwarding
		# shellcheck disable=SC2086  # several words
		ask 0 $way --ingress v1 --to 10.0.0.2
	done
}

@test "path and gso judge the largest packet that a sender builds" {
	local limit
	for limit in "gso_max_segs 16" "gso_max_size 16384"; do
		# shellcheck disable=SC2086  # several words
		ip link set v0 gso_max_segs 65535 gso_max_size 65536 $limit
		ask 1 v0
		assert_json '[.split_at, .segs]' '["v0",44]'
		# TCP keeps to the limits of the device that it is routed to.
		ask 0 v0 --proto tcp
		assert_json '.segs > 2 and .segs <= 16' true
		run -0 gsoctl -j gso v0 --brief
		assert_json '.devices[0].types | map({(.type): .verdict}) | add | [.TCPV4, .TCPV6, .UDP_L4]' \
			'["whole","whole","split"]'
	done
}

@test "a way out that takes no chain of buffers still gets the fix for GRO's shorter packets" {
	local stored=(gsoctl -j --from "$TESTS/fixtures/machines/router.json" path eth0 --ingress eth1)
	run -1 "${stored[@]}"
	assert_json '[.verdict, .fix, any(.caveats[]; test("up to 17 segments"))]' \
		'["unmerged",["gsoctl set eth1 rx-udp-gro-forwarding on"],true]'
}

@test "the hops behind a qdisc that splits only some packets are mixed too" {
	need_qdisc tbf
	ip link add mv0 up numtxqueues 2 link v0 type macvlan
	tc qdisc add dev mv0 root handle 1: mq
	tc qdisc add dev mv0 parent 1:1 tbf rate 1mbit burst 2000 latency 1s
	ask 1 mv0
	assert_json '[.verdict, .hops[].verdict]' '["mixed","mixed","mixed"]'
}
