# Topologies and assertions for trace, on the host's kernel and in the VM.

need_trace() {
	[ -x "$BUILD/gsoctl-trace" ] || skip "built without trace"
	[ -r /sys/kernel/btf/vmlinux ] || skip "this kernel has no BTF"
	need_real_root
}

packets() {
	"$TESTS/harness/packets.py" "$@"
}

# leads_to DEV NET: DEV is NET.1, and NET.2 is a neighbour that never answers.
leads_to() {
	ip -batch - <<-END
		address add $2.1/24 dev $1
		neighbour replace $2.2 lladdr 02:00:00:00:00:02 dev $1
	END
}

# traced ARGUMENT... -- SENDER-ARGUMENT...: trace packets.py, leaving the JSON in $output.
traced() {
	local words=()
	while [ "$1" != -- ]; do
		words+=("$1")
		shift
	done
	run -0 --separate-stderr gsoctl -j trace "${words[@]}" -- "$TESTS/harness/packets.py" "${@:2}"
}

# assert_counts: the last trace's super-packets are those on stdin, one row a line:
# DEVICE DIRECTION TYPE PACKETS SEGMENTS BYTES SPLIT
assert_counts() {
	# shellcheck disable=SC2016  # jq's variable
	assert_json '.devices[] | .name as $name | .counts[] | select(.gso_type != []) |
		[$name, .direction, (.gso_type | join("|")), .packets, .segments, .bytes, .split] |
		join(" ")' "$(cat)"
}

# assert_causes: the last trace's splits are those on stdin, in any order, and each row's add up:
# DEVICE DIRECTION CAUSE PACKETS [MISSING...]
assert_causes() {
	# shellcheck disable=SC2016  # jq's variable
	assert_json '(.devices[].counts[] | select(.split != ([.causes[].packets] | add // 0))),
		([.devices[] | .name as $name | .counts[] | [$name, .direction] +
			(.causes[] | [.cause, .packets] + .missing) | join(" ")] | sort[])' \
		"$(LC_ALL=C sort)"
}

# with_hooks fexit|tracepoints: the traces from here on use those.
with_hooks() {
	export GSOCTL_TRACE_HOOKS=${1#fexit}
}

# run_fixes: run the fixes of the last trace.
run_fixes() {
	# shellcheck disable=SC2154  # set by bats
	jq -r '.devices[].counts[].causes[].fix[]' <<<"$output" | sh -e >/dev/null
}

# way_out NAME NUMBER [OPTION...]: the commands for ip -batch that make a veth to 10.NUMBER.0.2.
way_out() {
	cat <<-END
		link add $1 up ${*:3} type veth peer name $1-peer
		link set $1-peer up
		address add 10.$2.0.1/24 dev $1
		neighbour replace 10.$2.0.2 lladdr 02:00:00:00:00:02 dev $1
	END
}

# Leaves a0, which splits UDP to 10.1.0.2, and b0, which does not split that to 10.2.0.2.
one_that_splits() {
	{ way_out a0 1 && way_out b0 2; } | ip -batch -
	ethtool -K a0 tx-udp-segmentation off
}

# A guest on tap0, whose packets are forwarded.
guest_on_tap() {
	sysctl -qw net.ipv4.ip_forward=1
	cat <<-END
		tuntap add tap0 mode tap vnet_hdr
		link set tap0 up address 02:00:00:00:00:02
		address add 10.99.0.1/24 dev tap0
	END
}

# A device for each cause that needs no more than veth, tbf, tap and macvtap, and for each packet
# that only looks split. It sets $senders for packets.py, and $mendable and $lasting for
# assert_causes.
# shellcheck disable=SC2034  # used by the suites
common_causes() {
	{
		way_out whole 1
		way_out off 2
		way_out segs 3 gso_max_segs 3
		way_out size 4 gso_max_size 4042
		way_out fits 5 gso_max_size 4043 gso_max_segs 4
		way_out tbf 6
		way_out narrow 7 mtu 900
		way_out checked 8
		way_out vm 9
		guest_on_tap
		echo link add reader up link vm-peer address 02:00:00:00:00:02 type macvtap
	} | ip -batch -
	ethtool -K off tx-udp-segmentation off
	tc qdisc add dev tbf root handle 1: tbf rate 1gbit burst 3000 limit 1000000
	senders=(listen 127.0.0.1 plain + listen 127.0.0.2 gro + read reader +
		udp "$(printf '10.%s.0.2,' 1 2 3 4 5 6 9)127.0.0.1,127.0.0.2" 5 4 +
		tap tap0 5 4 "10.7.0.2,10.8.0.2")
	mendable="off tx feature-off 5 tx-udp-segmentation
segs tx segs-limit 5
size tx size-limit 5
tbf tx qdisc 5"
	lasting="narrow tx mtu 5
lo rx socket 5
reader rx socket 5"
}

# The cases that every kernel must count exactly. A frame of four segments takes 4042 bytes as
# UDP, 4066 as TCP with timestamps, and 50 more inside VXLAN.

counts_tcp() {
	ip netns add far
	ip link add a0 up type veth peer name a1 netns far
	ip address add 10.1.0.1/24 dev a0
	ip -n far address add 10.1.0.2/24 dev a1
	ip -n far link set a1 up
	# Otherwise the size of a packet would follow the measured round trip.
	sysctl -qw net.ipv4.tcp_min_tso_segs=10
	traced a0 -- tcp far 10.1.0.2 20 4
	assert_counts <<<"a0 tx TCPV4 20 80 81320 0"
	ethtool -K a0 tso off
	traced a0 -- tcp far 10.1.0.2 20 4
	assert_counts <<<"a0 tx TCPV4 20 80 81320 20"
	assert_causes <<<"a0 tx feature-off 20 tx-tcp-segmentation"
}

counts_udp_and_vxlan() {
	veth a0 a1
	leads_to a0 10.1.0
	ip link add vx0 up type vxlan id 1 remote 10.1.0.2 dstport 4789 udpcsum
	leads_to vx0 10.2.0
	traced a0,a1,vx0 -- udp 10.1.0.2,10.2.0.2 25 4
	if ! veth_has tx-udp-segmentation; then
		assert_flag vx0 tx-udp-segmentation "off [fixed]"
		assert_counts <<-END
			a0 tx UDP_L4 25 100 101050 25
			vx0 tx UDP_L4 25 100 101050 25
		END
		return
	fi
	assert_counts <<-END
		a1 rx UDP_L4 25 100 101050 0
		a1 rx UDP_L4|UDP_TUNNEL_CSUM 25 100 102300 0
		a0 tx UDP_L4 25 100 101050 0
		a0 tx UDP_L4|UDP_TUNNEL_CSUM 25 100 102300 0
		vx0 tx UDP_L4 25 100 101050 0
	END
	ethtool -K a0 tx-udp_tnl-csum-segmentation off
	traced a0,a1,vx0 -- udp 10.1.0.2,10.2.0.2 25 4
	assert_counts <<-END
		a1 rx UDP_L4 25 100 101050 0
		a0 tx UDP_L4 25 100 101050 0
		a0 tx UDP_L4|UDP_TUNNEL_CSUM 25 100 102300 25
		vx0 tx UDP_L4 25 100 101050 0
	END
}

# a0 splits each send, and the router's in0 merges the pieces again in one poll.
counts_fraglist() {
	need_veth_gro
	ip netns add router
	ip link add a0 up type veth peer name in0 address 02:00:00:00:00:02 netns router
	leads_to a0 10.1.0
	ip route add 10.2.0.0/24 via 10.1.0.2
	ethtool -K a0 tso off tx-udp-segmentation off
	ip netns exec router sh -ec '
		ip link add out0 up type veth peer name out1
		ip link set out1 up
		ip link set in0 up
		ip address add 10.1.0.2/24 dev in0
		ip address add 10.2.0.1/24 dev out0
		ip neighbour replace 10.2.0.2 lladdr 02:00:00:00:00:03 dev out0
		sysctl -qw net.ipv4.ip_forward=1
		ethtool -K in0 gro on rx-gro-list on'
	local split
	for split in 0 25; do
		run -0 --separate-stderr gsoctl -j -n router trace in0,out0 -- \
			nsenter --net="/proc/$$/ns/net" "$TESTS/harness/packets.py" udp 10.2.0.2 25 4
		assert_counts <<-END
			in0 rx UDP_L4|FRAGLIST 25 100 101050 0
			out0 tx UDP_L4|FRAGLIST 25 100 101050 $split
		END
		ip netns exec router ethtool -K out0 tx-gso-list off
	done
	assert_causes <<<"out0 tx feature-off 25 tx-gso-list"
	assert_json '[.devices[].counts[].causes[].fix[]]' '["gsoctl -n router set out0 tx-gso-list on"]'
}

# Flows and drops

# From the namespace client, the Services 10.96.0.1 and 10.96.0.2 both lead to 10.3.0.2 in far:
# c0, in0, DNAT and masquerading, vx0, up0, down0, vx1.
services_over_vxlan() {
	ip -batch - <<-END
		netns add client
		netns add far
		link add in0 up type veth peer name c0 netns client
		link add up0 up type veth peer name down0 netns far
		link add vx0 up type vxlan id 1 remote 10.2.0.2 dstport 8472 udpcsum
		address add 10.1.0.1/24 dev in0
		address add 10.2.0.1/24 dev up0
		address add 10.3.0.1/24 dev vx0
	END
	ip -n client -batch - <<-END
		link set c0 up
		address add 10.1.0.2/24 dev c0
		route add default via 10.1.0.1
	END
	ip -n far -batch - <<-END
		link set down0 up
		link add vx1 up type vxlan id 1 remote 10.2.0.1 dstport 8472 udpcsum
		address add 10.2.0.2/24 dev down0
		address add 10.3.0.2/24 dev vx1
	END
	sysctl -qw net.ipv4.ip_forward=1
	ip netns exec client sysctl -qw net.ipv4.tcp_min_tso_segs=10
	nft -f - <<-END
		table ip services {
			chain in { type nat hook prerouting priority -100; ip daddr 10.96.0.0/24 dnat to 10.3.0.2; }
			chain out { type nat hook postrouting priority 100; oifname vx0 masquerade; }
		}
	END
}

# traced_from_client ARGUMENT... -- SENDER-ARGUMENT...: as traced, in every namespace.
traced_from_client() {
	local words=()
	while [ "$1" != -- ]; do
		words+=("$1")
		shift
	done
	run -0 --separate-stderr gsoctl -j -A trace "${words[@]}" -- \
		ip netns exec client "$TESTS/harness/packets.py" "${@:2}"
}

# assert_way: the last trace's super-packets are those on stdin, in this order:
# DEVICE DIRECTION PACKETS SEGMENTS MERGED SPLIT DROPPED
assert_way() {
	# shellcheck disable=SC2016  # jq's variable
	assert_json '[.devices[] | .name as $name | .counts[] | select(.gso_type != []) |
		[.step, $name, .direction, .packets, .segments, .merged, .split, .dropped]] |
		sort[] | .[1:] | join(" ")' "$(cat)"
}

# assert_drops: the last trace's drops are those on stdin, in any order, and each row's add up:
# DEVICE DIRECTION REASON PACKETS
assert_drops() {
	# shellcheck disable=SC2016  # jq's variable
	assert_json '(.devices[].counts[] | select(.dropped != ([.drop_reasons[].packets] | add // 0))),
		([.devices[] | .name as $name | .counts[] | [$name, .direction] +
			(.drop_reasons[] | [.reason // "-", .packets]) | join(" ")] | sort[])' \
		"$(LC_ALL=C sort)"
}

# After services_over_vxlan. Other packets go to the same backend.
counts_one_flow() {
	ethtool -K up0 tx-udp_tnl-csum-segmentation off
	ip netns exec far ethtool -K vx1 gro off
	traced_from_client --to 10.96.0.1 -- udp 10.96.0.2 5 4 + tcp far 10.3.0.2 20 4 10.96.0.1
	assert_way <<-END
		c0 tx 20 80 0 0 0
		in0 rx 20 80 0 0 0
		vx0 tx 20 80 0 0 0
		up0 tx 20 80 0 20 0
	END
	assert_causes <<<"up0 tx feature-off 20 tx-udp_tnl-csum-segmentation"
	# Each device has as many segments as the first, with the handshake and the acknowledgements.
	assert_json '[.devices[] | select(.counts != []) | .name]' '["c0","in0","vx0","up0","down0","vx1"]'
	assert_json '[.missed, ([.devices[] | [.counts[].segments] | add // empty] | unique | length)]' '[0,1]'
}

# A guest's packets meet a rule that drops only large ones, a full queue, and no obstacle but a split.
counts_drops() {
	{ way_out ruled 1 && way_out full 2 && way_out off 3 && guest_on_tap; } | ip -batch -
	tc qdisc add dev full root pfifo limit 0
	ethtool -K off tso off
	nft 'table ip large { chain forward { type filter hook forward priority 0; oifname ruled meta length > 1500 drop; }; }'
	local send=("$TESTS/harness/packets.py" tap tap0 3 4 10.1.0.2 + udp 10.2.0.2 9 1)
	local rule=NETFILTER_DROP queue='QDISC_DROP(_GENERIC)?'
	kernel_is_before 5.17 && rule=- queue=-
	run -1 --separate-stderr gsoctl -j trace --splits -- "${send[@]}"
	assert_drops <<<"tap0 rx $rule 3"
	assert_json '.devices[].counts[].drop_reasons[].function | IN("nf_hook_slow", "nft_do_chain")' true
	traced -- tap tap0 5 4 10.2.0.2,10.3.0.2
	assert_causes <<<"off tx feature-off 5 tx-tcp-segmentation"
	queue=$(jq -r '.devices[].counts[].drop_reasons[].reason // "-"' <<<"$output" | grep -xE -e "$queue")
	assert_drops <<<"full tx $queue 5"
	# Without a reason, nothing shows that the queue was full.
	assert_json '[.devices[].counts[].drop_reasons[].routine]' "[$([ "$queue" = - ] && echo false || echo true)]"
	run -0 --separate-stderr gsoctl -j trace --splits -- "$TESTS/harness/packets.py" tap tap0 3 4 10.99.0.1
	assert_json '[.devices[].counts[].drop_reasons[] | [.packets, .routine]]' '[[3,true]]'
}
