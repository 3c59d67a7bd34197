#!/usr/bin/env bats
# The test that bisect runs against a sink, and the sink's TCP side.
# shellcheck disable=SC2154,SC2016  # set by bats and by start_sink; jq's variables
load ../lib/common
load ../lib/bench

TCP_OUT=2 TCP_IN=4 UDP_OUT=16 UDP_IN=32

setup() {
	far_host
}

# assert_fails BITS SECONDS [ADDRESS]: exactly those checks fail.
assert_fails() {
	run "$BUILD/gsoctl-traffic" __sink-test --to "${3:-192.0.2.2}" --seconds "$2"
	assert_equal "$status" $(($1 ? 8 + $1 : 0))
	assert_output ''
}

# lose_super_packets DEV [PREFIX...]: a queue that is too short for them drops them whole. It must
# be shorter than the device's MTU, or packets bypass it, so the route gets a still smaller MTU.
lose_super_packets() {
	"${@:2}" ip route replace 192.0.2.0/24 dev "$1" mtu 1000
	"${@:2}" tc qdisc add dev "$1" root bfifo limit 1400
}

@test "a healthy way passes in both families, and the sink counts the TCP" {
	start_sink -n far --listen ::
	for address in 192.0.2.2 2001:db8::2 ::ffff:192.0.2.2; do
		assert_fails 0 20 $address
	done
	stop_sink
	# A chance retransmission adds short transfers of 12 KiB.
	assert_json '.tcp | (.connections - 9) as $more | [.received_bytes + .sent_bytes - $more * 12288, .damaged]' \
		"[$((6 * (4 * 1024 * 1024 + 201))),0]"
}

@test "it passes with every offload off, with jumbo frames, and over loopback" {
	start_sink -n far --listen ::
	ethtool -K near0 tx off sg off rx off >/dev/null
	ip netns exec far ethtool -K far0 tx off sg off rx off >/dev/null
	assert_fails 0 20
	ip link set near0 mtu 9000
	ip -n far link set far0 mtu 9000
	assert_fails 0 20
	ip link set lo up
	start_sink
	assert_fails 0 20 ::1
}

@test "it learns a smaller MTU from a router" {
	ip netns add beyond
	ip -n far link add out0 mtu 1300 up type veth peer name in0 mtu 1300 netns beyond
	ip -n far address add 198.51.100.1/24 dev out0
	ip netns exec far sysctl -qw net.ipv4.ip_forward=1
	ip -n beyond -batch - <<-END
		link set in0 up
		address add 198.51.100.2/24 dev in0
		route add default via 198.51.100.1
	END
	ip route add default via 192.0.2.2
	start_sink -n beyond --listen ::
	assert_fails 0 20 198.51.100.2
}

@test "lost super-packets fail the large checks of that direction alone" {
	start_sink -n far --listen ::
	lose_super_packets near0
	assert_fails $((TCP_OUT | UDP_OUT)) 1
	tc qdisc del dev near0 root
	lose_super_packets far0 ip netns exec far
	assert_fails $((TCP_IN | UDP_IN)) 1
	tc -n far qdisc del dev far0 root
	assert_fails 0 20
}

@test "a shaper with a short queue, which makes TCP retransmit, is no fault" {
	need_qdisc tbf
	tc qdisc add dev near0 root tbf rate 200mbit burst 20k limit 20k
	tc -n far qdisc add dev far0 root tbf rate 200mbit burst 20k limit 20k
	start_sink -n far --listen ::
	assert_fails 0 20
}

@test "one damaged byte fails a check" {
	start_sink -n far --listen ::
	run with_fault corrupt "$BUILD/gsoctl-traffic" __sink-test --to 192.0.2.2
	assert_failure $((8 + (TCP_OUT | UDP_OUT)))
}

@test "silence and a missing route fail every check, and only a refusal is an error" {
	ip neighbour replace 192.0.2.3 dev near0 lladdr 02:00:00:00:00:03
	assert_fails 63 0.1 192.0.2.3
	assert_fails 63 0.1 198.51.100.1
	run -4 timeout 10 "$BUILD/gsoctl-traffic" __sink-test --to 192.0.2.2 --seconds 100
	assert_output "gsoctl: no sink answers TCP at 192.0.2.2 port 7471: Connection refused; run 'gsoctl sink --listen ADDR' there"
}

@test "stalled clients, more than the sink keeps, hold up no other" {
	start_sink -n far --listen ::
	python3 "$TESTS/harness/wire.py" 192.0.2.2 7471 stall >"$BATS_TEST_TMPDIR/stall" 3>&- &
	stalled=$!
	eventually grep -q stalled "$BATS_TEST_TMPDIR/stall"
	assert_fails 0 20
	assert [ "$(find "/proc/$sink/fd" -type l | wc -l)" -lt 80 ]
	kill $stalled
}

@test "the sink reports a damaged stream, and echoes no more than it got" {
	start_sink -n far --listen ::
	run -0 python3 "$TESTS/harness/wire.py" 192.0.2.2 7471 stream
	assert_output $'1000 0\n1000 1'
	run -0 python3 "$TESTS/harness/wire.py" 192.0.2.2 7471 echo
	assert_output $'0\n3000\n0'
}
