# The recipes of gsoctl-recipes(7) that need a NIC or a bond.
# guests: 6.1 6.12
load ../lib/common
load ../lib/limits
load ../lib/provisioning

setup() {
	gsoctl save eth0,eth1 >"$BATS_TEST_TMPDIR/before"
}

teardown() {
	clean_up
	ip -batch - <<<$'link set eth0 down\nlink set eth1 down\naddress flush dev eth0'
	gsoctl -q apply "$BATS_TEST_TMPDIR/before"
}

@test "the reason for a QUIC sender's EIO is found and mended" {
	# 103 is UDP_SEGMENT.
	send() {
		python3 -ISc 'import _socket as s
udp = s.socket(s.AF_INET, s.SOCK_DGRAM)
udp.setsockopt(s.SOL_UDP, 103, 1200)
udp.sendto(bytes(2400), ("192.0.2.7", 443))'
	}
	ip address add 192.0.2.1/24 dev eth0
	ip link set eth0 up
	ethtool -K eth0 tx off
	eventually grep -qx 1 /sys/class/net/eth0/carrier
	run -1 follow "QUIC" 1
	assert_output --partial tx-checksum
	said=$output
	run send
	if [ "$status" -eq 0 ]; then
		[[ $said == *split* ]]
	else
		assert_output --partial "Errno 5"
		[[ $said == *EIO* ]]
	fi
	follow "QUIC" 2
	assert_flag eth0 tx-checksum-ip-generic on
	send
}

@test "three offloads are toggled through a vxlan, a macvlan and a bond or a team" {
	for kind in bond team; do
		ip -batch - <<-EOF
			link add master0 type $kind
			link set eth0 down master master0
			link add mv0 link master0 type macvlan
			link add vx0 type vxlan id 1 remote 192.0.2.2 dstport 4789 dev mv0
		EOF
		follow "toggle an offload" 1
		assert_flag vx0 tx-udp-segmentation off
		assert_flag eth0 tx-udp-segmentation off
		assert_flag eth0 tx-gso-partial off
		assert_flag eth0 rx-gro-list on
		assert_flag master0 rx-gro-list off

		run -0 bash -ec "$(recipe "toggle an offload" 2)"
		assert_line --regexp '^UDP_L4 .* split at '
		assert_flag eth0 tx-udp-segmentation on
		assert_flag eth0 tx-gso-partial on
		assert_flag eth0 rx-gro-list off
		ip -batch - <<<$'link delete vx0\nlink delete master0'
	done
}

@test "TSO on an e1000e comes back if the terminal goes, and stays off if confirmed" {
	command=$(recipe "SSH session")
	mkfifo "$BATS_TEST_TMPDIR/keys"
	exec {keys}<>"$BATS_TEST_TMPDIR/keys"
	script -qec "$command" /dev/null <&"$keys" 3>&- &
	eventually has_flag eth1 tx-tcp-segmentation off
	kill -KILL $!
	eventually has_flag eth1 tx-tcp-segmentation on

	script -qec "$command" /dev/null <&"$keys" >"$BATS_TEST_TMPDIR/screen" 3>&- &
	eventually grep -qF '[y/n]' "$BATS_TEST_TMPDIR/screen"
	echo y >&"$keys"
	wait $!
	assert_flag eth1 tx-tcp-segmentation off
	assert_flag eth0 tx-tcp-segmentation on
}

# shellcheck disable=SC2154  # $longest and $resent
@test "BIG TCP carries a pod's packets to the uplink, in each family that the kernel has it for" {
	pod_node
	policy=$(recipe "BIG TCP" 1 | sed -n '/^EOF/q; /^\[/,$p')
	if has_limit lo tso_max_size -; then
		limits_refused 4 -A apply - <<<"$policy"
		assert_regex "$stderr" "gso_max_size cannot be 196608: it can go up to 65536 on this kernel"
		return
	fi
	if gsoctl snapshot | grep -q '"name":"jumbo-header","holds":true'; then
		limits_refused 4 -A apply - <<<"$policy"
		assert_regex "$stderr" "eth0 .netns pod.: it is unsafe to change gso_max_size"
		follow "BIG TCP" 2
		ip -n far link set isp0 mtu 1492
	fi
	if has_limit lo gso_ipv4_max_size -; then
		limits_refused 4 -A apply - <<<"$policy"
		assert_regex "$stderr" "gso_ipv4_max_size cannot be set: this kernel does not have it"
		gsoctl -q -A apply - <<<"$(grep -v ipv4 <<<"$policy")"
	else
		gsoctl -q -A apply - <<<"$policy"
		pod_flow 192.0.2.2
		assert [ "$longest" -gt 100000 ]
		assert_equal "$resent" 0
	fi
	pod_flow 2001:db8:2::2
	assert [ "$longest" -gt 100000 ]
	assert_equal "$resent" 0
}
