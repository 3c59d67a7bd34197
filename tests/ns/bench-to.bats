#!/usr/bin/env bats
# shellcheck disable=SC2154  # set by bats and by start_sink
load ../lib/common
load ../lib/bench
load ../lib/limits

USO=tx-udp-segmentation

setup() {
	far_host
}

flag_is() {
	[ "$(flag near0 $USO)" = "$1" ]
}

# Returns while the feature is off and traffic flows.
start_comparison() {
	local before
	before=$(counters near0 tx)
	gsoctl bench --to 192.0.2.2 --compare near0 uso --seconds 100 --rounds 1 >"$BATS_TEST_TMPDIR/out" 2>&1 3>&- &
	bench=$!
	eventually flag_is off
	eventually has_carried $((${before% *} + 100)) near0 tx
}

# assert_ends STATUS TEXT
assert_ends() {
	wait "$bench" && status=0 || status=$?
	output=$(cat "$BATS_TEST_TMPDIR/out")
	assert_failure "$1"
	assert_output --partial "$2"
}

@test "--to reports the bytes that the sink counted, for each way of sending" {
	start_sink -n far --listen :: --port 9000
	total=0 tcp=0
	for address in 192.0.2.2 2001:db8::2 ::ffff:192.0.2.2; do
		run -0 gsoctl bench --to $address --port 9000 -j "${BRIEFLY[@]}"
		assert_all_delivered
		assert_json '[.scenarios[0].variants[].name]' '["sendto","sendmmsg","gso","gso-zerocopy","tcp-out","tcp-in"]'
		total=$((total + $(jq '[.scenarios[0].variants[] | select(.size).received_bytes] | add' <<<"$output")))
		tcp=$((tcp + $(jq '.scenarios[0].variants[4].received_bytes' <<<"$output")))
	done
	stop_sink
	assert_json '[.network.bytes, .local.bytes, .dropped, .tcp.received_bytes]' "[$total,0,0,$tcp]"
}

@test "--to works over loopback, and from the namespace of -n" {
	start_sink -n far
	run -0 gsoctl bench -n far --to ::1 --variant gso -j "${BRIEFLY[@]}"
	assert_all_delivered
	assert_json '.scenarios[0].variants[0].size' 1452
}

@test "lost datagrams do not count" {
	need_qdisc tbf
	tc qdisc add dev near0 root tbf rate 50mbit burst 20k limit 20k
	start_sink -n far --listen ::
	run -0 gsoctl bench --to 192.0.2.2 --variant sendmmsg -j "${BRIEFLY[@]}"
	assert_json '.scenarios[0].variants[0] | .received_bytes < .sent_bytes' true
	received=$(jq '.scenarios[0].variants[0].received_bytes' <<<"$output")
	stop_sink
	assert_json .network.bytes "$received"
}

@test "--compare sends single datagrams when off and super-packets when on, then restores" {
	start_sink -n far --listen ::
	for state in on off; do
		ethtool -K near0 $USO $state
		before=$(all_flags)
		run -0 gsoctl bench --to 192.0.2.2 --compare near0 uso -j "${BRIEFLY[@]}"
		assert_all_delivered
		assert_paths <<-END
			compare off read=single
			compare on read=super
		END
		assert_equal "$(all_flags)" "$before"
	done
}

@test "--compare refuses a device that is not on the path, unless it could receive the answers" {
	start_sink -n far --listen ::
	veth a0 a1
	run -4 gsoctl bench --to 192.0.2.2 --compare a0 uso
	assert_output 'gsoctl: a0 is not on the path to 192.0.2.2'
	run -0 --separate-stderr gsoctl bench --to 192.0.2.2 --compare a0 gro "${BRIEFLY[@]}"
	assert_regex "$stderr" 'a0 is not on the path to 192.0.2.2'
	run -0 --separate-stderr gsoctl bench --to 192.0.2.2 --compare near0 uso "${BRIEFLY[@]}"
	assert_equal "$stderr" ""
}

@test "--compare restores each member of a group as it was" {
	start_sink -n far --listen ::
	ethtool -K near0 tx-tcp6-segmentation off
	before=$(all_flags)
	run -0 gsoctl bench --to 192.0.2.2 --compare near0 tso "${BRIEFLY[@]}"
	assert_equal "$(all_flags)" "$before"
}

@test "--compare restores when interrupted" {
	start_sink -n far --listen ::
	before=$(all_flags)
	for signal in INT TERM HUP QUIT; do
		start_comparison
		kill -$signal $bench
		assert_ends 4 interrupted
		assert_equal "$(all_flags)" "$before"
	done
}

@test "--compare restores even after SIGKILL" {
	start_sink -n far --listen ::
	start_comparison
	kill -KILL $bench
	wait $bench 2>/dev/null || :
	eventually flag_is on
}

@test "--compare leases its feature from first to last, and respects the leases of others" {
	start_sink -n far --listen ::
	run -4 gsoctl -q set near0 uso off -- gsoctl bench --to 192.0.2.2 --compare near0 uso "${BRIEFLY[@]}"
	assert_output --partial "near0: $USO is under another gsoctl's temporary change"

	# Here the first round alters nothing, and must hold the feature all the same.
	ethtool -K near0 $USO off
	start_comparison
	run -4 gsoctl set near0 uso on
	assert_output --partial "near0: $USO is under another gsoctl's temporary change"
	printf '[near0]\nuso = on\n' >"$BATS_TEST_TMPDIR/policy.conf"
	# Without --foreground a SIGCONT follows, which can hang the sanitizer's leak check at exit.
	run -124 timeout --foreground 0.5 gsoctl monitor --enforce "$BATS_TEST_TMPDIR/policy.conf"
	assert_flag near0 $USO off
	gsoctl set near0 gro-list on
}

@test "--compare restores when the sink goes away" {
	start_sink -n far --listen ::
	start_comparison
	stop_sink
	assert_ends 4 'the sink stopped answering at 192.0.2.2 port 7471'
	assert_flag near0 $USO on
}

@test "without a sink it says so, before it tries to change anything" {
	# Without privilege, an attempt to change the feature would be status 6.
	for user in env without_privilege; do
		run -4 $user gsoctl bench --to 192.0.2.2 --compare near0 uso
		assert_output "gsoctl: no sink answers at 192.0.2.2 port 7471 (Connection refused); run 'gsoctl sink --listen ADDR' there"
	done
	assert_flag near0 $USO on
}

@test "a silent address and a missing route are told apart" {
	ip neighbour replace 192.0.2.3 dev near0 lladdr 02:00:00:00:00:03
	run -4 --separate-stderr gsoctl bench --to 192.0.2.3 -j
	assert_json '.error.message | split(";")[0]' 'no sink answers at 192.0.2.3 port 7471 (no reply)'
	run -3 gsoctl bench --to 198.51.100.1
	assert_output 'gsoctl: cannot reach 198.51.100.1: Network is unreachable'
}

@test "--compare refuses what it cannot turn off and on, and changes nothing" {
	start_sink -n far --listen ::
	ip link add mv0 link near0 type macvlan
	before=$(all_flags)
	run -2 gsoctl bench --to 192.0.2.2 --compare near0 usoo
	run -3 gsoctl bench --to 192.0.2.2 --compare nosuch0 uso
	run -4 gsoctl bench --compare mv0 uso -- true
	assert_output --partial $USO
	run -4 gsoctl bench --to 192.0.2.2 --compare near0 rx-lro "${BRIEFLY[@]}"
	assert_output --partial 'compare on: near0: rx-lro cannot turn on'
	run -6 without_privilege gsoctl bench --to 192.0.2.2 --compare near0 uso "${BRIEFLY[@]}"
	assert_equal "$(all_flags)" "$before"
}

# packet_size DEV rx|tx COMMAND...: the mean size of the packets that DEV counts meanwhile.
packet_size() {
	local start end
	read -ra start < <(counters "$1" "$2")
	"${@:3}" >/dev/null || return
	read -ra end < <(counters "$1" "$2")
	echo $(((end[1] - start[1]) / (end[0] - start[0])))
}

@test "--compare sends TCP for TSO, in super-packets only when it is on" {
	start_sink -n far --listen ::
	for address in 192.0.2.2 2001:db8::2; do
		compare=(gsoctl bench --to "$address" --compare near0 tso "${BRIEFLY[@]}")
		size=$(packet_size near0 tx "${compare[@]}" --variant off)
		assert [ $((size > 1000 && size <= 1514)) = 1 ]
		assert [ "$(packet_size near0 tx "${compare[@]}" --variant on)" -gt 5000 ]
	done
}

@test "--compare picks the traffic and the direction that the feature acts on" {
	start_sink -n far --listen ::
	for pair in tso:tcp-out tx:tcp-out sg:tcp-out uso:udp-out gro:tcp-in rx:tcp-in; do
		run -0 gsoctl bench --to 192.0.2.2 --compare near0 "${pair%:*}" -j "${BRIEFLY[@]}"
		assert_json '.scenarios[0].traffic' "${pair#*:}"
		assert_all_delivered
	done
	assert [ "$(packet_size near0 rx gsoctl bench --to 192.0.2.2 --compare near0 gro "${BRIEFLY[@]}")" -gt 1000 ]
}

@test "--compare turns the direction round at the far end of a veth" {
	ip address flush dev near0
	ip link add br0 up type bridge
	ip link add up0 up type veth peer name port0
	ip link set port0 up master br0
	ip link set near0 master br0
	ip address add 192.0.2.1/24 dev up0
	sysctl -qw net.ipv4.conf.all.arp_ignore=1
	start_sink -n far --listen ::
	for pair in tso:tcp-in gro:tcp-out; do
		run -0 gsoctl bench --to 192.0.2.2 --compare port0 "${pair%:*}" -j "${BRIEFLY[@]}"
		assert_json '.scenarios[0].traffic' "${pair#*:}"
	done
}

@test "--compare refuses a feature that its traffic would not meet" {
	run -4 gsoctl bench --to 192.0.2.2 --compare near0 tx-tcp6-segmentation
	assert_output 'gsoctl: tx-tcp6-segmentation acts only on IPv6, so not on what near0 sends to 192.0.2.2'
	run -4 gsoctl bench --to 2001:db8::2 --compare near0 tx-tcp-segmentation
	assert_output --partial 'acts only on IPv4'
	run -4 gsoctl bench --to 192.0.2.2 --compare near0 tx-udp_tnl-segmentation
	assert_output --partial 'acts only on packets in a tunnel'
	for feature in tx-sctp-segmentation rx-udp-gro-forwarding; do
		run -4 gsoctl bench --to 192.0.2.2 --compare near0 $feature
		assert_output --partial "bench sends nothing that $feature acts on; give a command"
	done
}

@test "--compare measures a tunnel's segmentation on the device below it" {
	ip link add vx0 up type vxlan id 1 remote 192.0.2.2 dstport 4789 udpcsum
	ip -n far link add vx0 up type vxlan id 1 remote 192.0.2.1 dstport 4789 udpcsum
	ip address add 198.51.100.1/24 dev vx0
	ip -n far address add 198.51.100.2/24 dev vx0
	start_sink -n far --listen ::
	compare=(gsoctl bench --to 198.51.100.2 --compare near0 tx-udp_tnl-csum-segmentation "${BRIEFLY[@]}")
	assert [ "$(packet_size near0 tx "${compare[@]}" --variant off)" -le 1600 ]
	assert [ "$(packet_size near0 tx "${compare[@]}" --variant on)" -gt 5000 ]
}

@test "where only UDP gets through, the TCP variants are skipped" {
	start_sink -n far --listen ::
	ip rule add ipproto tcp prohibit
	run -0 gsoctl bench --to 192.0.2.2 -j "${BRIEFLY[@]}"
	assert_json '[.scenarios[0] | (.variants | length), .skipped_variants[].name]' '[4,"tcp-out","tcp-in"]'
	run -4 gsoctl bench --to 192.0.2.2 --variant tcp-in
	assert_output --partial 'no sink answers TCP at 192.0.2.2 port 7471'
}

@test "--compare runs a command in each state in turn, in the namespace of -n" {
	log=$BATS_TEST_TMPDIR/log
	run -0 --separate-stderr gsoctl bench -n far --compare far0 tso --rounds 2 -j -- \
		sh -c "ethtool -k far0 | sed -n 's/^tcp-segmentation-offload: //p' | tee -a $log; sleep 0.05"
	assert_equal "$(xargs <"$log")" 'off on off on'
	assert_equal "$stderr" $'off\non'
	assert_json '.scenarios[0] | [.traffic, (.variants[] | .name, .runs, .seconds >= 0.1, .cpu_seconds > 0)]' \
		'["command","off",2,true,true,"on",2,true,true]'
}

@test "a command that fails ends the comparison, and the feature is restored" {
	before=$(all_flags)
	run -4 gsoctl bench --compare near0 tso -- false
	assert_output 'gsoctl: compare off: false failed with status 1'
	assert_equal "$(all_flags)" "$before"
	run -2 gsoctl bench -- true
	run -2 gsoctl bench --compare near0 tso --
	run -2 gsoctl bench --compare near0 -- true
	run -2 gsoctl bench --compare near0 tso --to 192.0.2.2 -- true
}

@test "--compare refuses a state that set refuses as unsafe, before it tries either" {
	need_limit gso_ipv4_max_size
	ip link add vx0 up type vxlan id 1 remote 192.0.2.2 dstport 4789 dev near0
	ip address add 198.51.100.1/24 dev vx0
	gsoctl -q set vx0 uso off
	gsoctl -q set near0 gso_max_size 192k gso_ipv4_max_size 192k
	run gsoctl set vx0 uso on --dry-run
	[[ $output == *unsafe* ]] || skip "that change is safe on this kernel"
	run -4 gsoctl bench --compare vx0 uso -- touch "$BATS_TEST_TMPDIR/ran"
	assert_output --partial "vx0: it is unsafe to change $USO"
	assert [ ! -e "$BATS_TEST_TMPDIR/ran" ]
	assert_flag vx0 $USO off
}
