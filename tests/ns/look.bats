#!/usr/bin/env bats
# show, get, explain and the selectors.
# shellcheck disable=SC2016  # jq has variables of its own
load ../lib/common
load ../lib/devices

setup() {
	basic_devices
}

# picks SELECTOR NAMES
picks() {
	run --separate-stderr -0 gsoctl -j get "$1" gro
	assert_json '[.devices[].name] | sort | join(" ")' "$2"
}

@test "show's JSON agrees with ethtool on every feature of every device" {
	ethtool -K a0 tx off
	run -0 gsoctl -j
	assert_json '[.schema, ([.devices[].ifindex] | . == sort)]' '[1,true]'
	assert_json '[.devices[].kind] | sort | join(" ")' "bridge loopback macvlan tun veth veth vxlan"
	shown=$output
	for dev in lo a0 mv0 br0 vx0 tap0; do
		theirs=$(ethtool --json -k $dev)
		run -0 jq -n --argjson ours "$shown" --argjson theirs "$theirs" --arg dev $dev '
			($ours.devices[] | select(.name == $dev).features) as $features
			| [$features | to_entries[] | $theirs[0][.key] as $t | select($t) | .value
				| .active == $t.active and .fixed == $t.fixed and (.fixed or .requested == $t.requested)]
			| length > 40 and all'
		assert_output true
	done
}

@test "show draws uppers over lowers, and marks fixed and pending features" {
	LC_ALL=C run -0 gsoctl show mv0 uso gro
	assert_line --index 1 --regexp '^mv0 +macvlan +on \(fixed\) +off \(requested on\)$'
	assert_line --index 2 --regexp '^`-a0 +veth +on +off$'
	run -0 gsoctl show a0 --all
	assert_line --regexp '^a0 +highdma +on$'
}

@test "colour is off in a pipe and under NO_COLOR, and on when asked for" {
	run -0 gsoctl show a0
	refute_output --partial $'\e['
	run -0 gsoctl show a0 --color=always
	assert_output --partial $'\e[32m'
	TERM=xterm run -0 script -qec "gsoctl show a0" /dev/null </dev/null
	assert_output --partial $'\e[32m'
	TERM=xterm NO_COLOR=1 run -0 script -qec "gsoctl show a0" /dev/null </dev/null
	refute_output --partial $'\e['
}

@test "get prints on, off or mixed, and with -q answers by status" {
	ethtool -K a0 gro on
	assert_equal "$(gsoctl get a0 gro) $(gsoctl get b0 gro) $(gsoctl get a0,b0 gro)" "on off mixed"
	run -0 gsoctl get -q a0 gro
	run -1 gsoctl -jq get a0,b0 gro
	assert_output ""
	run -0 unprivileged gsoctl get a0 gro -j
	assert_json .value on
}

@test "a group is on only by its main members" {
	ethtool -K a0 tx-checksum-ip-generic off
	assert_flag a0 tx-checksum-sctp on
	assert_equal "$(gsoctl get a0 tx) $(gsoctl get a0 tso) $(gsoctl get a0 sg)" "off off on"
}

@test "selectors: names, alternative names, globs, lists, kinds and exclusions" {
	ip link property add dev a0 altname a-name-of-more-than-fifteen-bytes
	picks a-name-of-more-than-fifteen-bytes a0
	picks 'a-name*' a0
	picks '?0' "a0 b0"
	picks 'b0,a0,b0' "a0 b0"
	picks kind:veth,kind:loopback "a0 b0 lo"
	picks kind:tunnel vx0
	picks 'all,!kind:veth,!*0' lo
	picks '!*0' lo
	picks 'a0,nothing*,!absent*' a0
	run -3 gsoctl get '!a00' gro
	run -3 gsoctl get a0,absent gro
	run -3 gsoctl get kind:physical gro
}

@test "selectors: driver, address and default route" {
	ip link set mv0 address 02:00:00:00:0a:01
	picks driver:veth "a0 b0"
	picks mac:02:00:00:00:0A:01 mv0
	run -3 gsoctl get route:default gro
	ip route add default dev vx0 table 7
	ip route add default via 192.0.2.9
	picks route:default a0
	ip -6 route add default dev mv0
	picks route:default "a0 mv0"
	ip route replace default nexthop dev br0 nexthop dev vx0
	picks route:default "br0 mv0 vx0"
}

@test "an exact name wins over its reading as a pattern" {
	ip link add name 'a*' type bridge
	ip link add name 'a0,b0' type bridge
	picks 'a*' 'a*'
	picks 'a0,b0' 'a0,b0'
}

@test "-n takes a name, a process id or a path, and -A visits each namespace once" {
	ip netns add blue
	ip link set tap0 netns blue
	ip netns exec blue sleep 60 3>&- &
	named=$!
	unshare --net sleep 60 3>&- &
	eventually grep -q sleep /proc/$named/comm
	eventually grep -q sleep /proc/$!/comm
	for netns in blue $named /run/netns/blue; do
		run -0 gsoctl -j -n "$netns" get tap0 gro
		assert_json '.devices[0].netns' "$netns"
	done
	run -0 gsoctl -j -A set lo uso off
	assert_json '[.devices[].netns]' "[null,\"blue\",\"$!\"]"
	run -0 nsenter --net=/proc/$!/ns/net ethtool -k lo
	assert_line "tx-udp-segmentation: off"
	run -0 gsoctl -A get tap0 gro
}

# finding DEV FEATURE REASON FIX
finding() {
	run -0 gsoctl -j explain "$1" "$2"
	assert_json '.devices[0].findings[0] | "\(.reason): \(.fix | join("; "))"' "$3: $4"
}

@test "explain gives each state its reason, and what would change it" {
	finding a0 uso as-requested "gsoctl set a0 tx-udp-segmentation off"
	finding a0 lro fixed ""
	finding mv0 uso fixed "gsoctl set a0 tx-udp-segmentation off"
	finding mv0 gro lower "gsoctl set a0 rx-gro on"
	finding tap0 tx-tcp-segmentation owner ""
	ethtool -K tap0 tx-tcp-mangleid-segmentation on || :
	finding tap0 tx-tcp-mangleid-segmentation needs-feature ""
	ethtool -K b0 tx-udp-segmentation off rx-gro-list on
	finding br0 uso ports "gsoctl set b0 tx-udp-segmentation on"
	finding b0 gro-list ineffective "gsoctl set b0 rx-gro on"
	ethtool -K br0 rx-udp-gro-forwarding on
	finding br0 rx-udp-gro-forwarding ineffective "gsoctl set b0 rx-gro on rx-udp-gro-forwarding on"
	ethtool -K vx0 sg off
	finding vx0 tx-tcp-segmentation needs-feature "gsoctl set vx0 tx-scatter-gather on"
}

@test "without features, explain lists only surprises" {
	run -0 gsoctl explain a0
	assert_output "no surprises"
	ethtool -K a0 rx-gro-list on tx-tcp-segmentation off
	run -0 gsoctl -j explain a0
	assert_json '[.devices[0].findings[] | [.feature, .active, .also[]?.feature]]' \
		'[["tx-tcp-segmentation",false,"tx-tcp-mangleid-segmentation"],["rx-gro-list",true]]'
}
