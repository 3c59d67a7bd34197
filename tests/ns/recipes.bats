# The commands come from gsoctl-recipes(7). Those that need a NIC or a bond are in tests/vm.
# shellcheck disable=SC2317,SC2030,SC2031  # the recipes call the stand-ins, in the test's shell
load ../lib/common
load ../lib/doctor
load ../lib/limits
load ../lib/provisioning
load ../lib/unsafe
load ../lib/trace

setup() {
	pretend_installed
}

systemctl() {
	assert [ -f "$UNITS/$2" ]
	case $1 in
	enable) enabled=$2 ;;
	restart) exec_unit "$2" & ;;
	*) fail "no stand-in for: systemctl $*" ;;
	esac
}

# The commands that end the provisioning script, which each recipe with a policy refers to.
start_enforcer() {
	eval "$(recipe "survive a reboot" | tail -n 2)"
}

@test "a test follows each recipe of the manual" {
	sed -n 's/^\.SS //p' "$TESTS/../man/gsoctl-recipes.7" >"$BATS_TEST_TMPDIR/titles"
	assert_equal "$(wc -l <"$BATS_TEST_TMPDIR/titles")" 17
	followed=$(grep -ohP '(follow|recipe) "\K\w[^"]+' "$TESTS"/{ns,vm}/recipes.bats)
	run -1 grep -vF "$followed" "$BATS_TEST_TMPDIR/titles"
}

@test "a transfer that hangs is cured, now and after a reboot" {
	need_tap
	need_program busybox
	need_program curl
	ping() { busybox ping "$@"; }
	export no_proxy='*'
	boot() {
		rm -f "$BATS_TEST_TMPDIR/up"
		python3 "$TESTS/harness/uplink.py" tso4 "$BATS_TEST_TMPDIR/up" 3>&- &
		eventually test -e "$BATS_TEST_TMPDIR/up"
	}
	boot
	run -28 follow "TCP hangs" 1
	assert_output --partial "1 packets received"
	run -0 follow "TCP hangs" 2
	assert_line --partial "cure: turn tx-tcp-segmentation off on nic0"
	assert_flag nic0 tx-tcp-segmentation off
	follow "TCP hangs" 1
	start_enforcer

	clean_up
	exec_unit "$enabled" >/dev/null &
	boot
	eventually has_flag nic0 tx-tcp-segmentation off
	follow "TCP hangs" 1
	assert_flag nic0 tx-tcp6-segmentation on
}

@test "a node is checked, and its fixes leave it healthy" {
	cd "$BATS_TEST_TMPDIR"
	pod_node
	ethtool -K wan0 tso off
	ip netns exec pod ethtool -K eth0 tx-udp-segmentation off
	run -0 follow "too much CPU" 1
	assert_output --partial "split at wan0"
	assert_flag wan0 tcp-segmentation-offload off

	run -0 follow "too much CPU" 2
	assert_line --regexp '^no warnings; [1-9][0-9]* senders checked$'
	assert_flag wan0 tx-tcp-segmentation on
	run -0 ip netns exec pod ethtool -k eth0
	assert_line "tx-udp-segmentation: on"
}

@test "two hosts are compared, also if one has only ethtool" {
	ssh() { ip netns exec "$@"; }
	cd "$BATS_TEST_TMPDIR"
	for host in good bad; do
		ip netns add $host
		ip -n $host link add eth0 type veth peer name switch0
	done
	run -0 follow "One host works" 1
	assert_output ""

	ssh bad ethtool -K eth0 tx-udp-segmentation off
	ip -n bad link set eth0 mtu 1400
	run -1 follow "One host works" 1
	assert_output $'eth0: mtu: 1500 -> 1400\neth0: tx-udp-segmentation: on -> off'
	run -1 --separate-stderr follow "One host works" 2
	assert_output "eth0: tx-udp-segmentation: on -> off"
}

@test "the units of the alert recipe report the device that splits, and no other" {
	need_trace
	textfiles=$(setting WorkingDirectory "$UNITS/gsoctl-trace.service")
	shadow "$textfiles"
	# Every command of each unit runs, from the build tree, where trace finds its helper.
	systemctl() {
		local unit arguments drop_in
		assert_equal "$1 $2" "enable --now"
		for unit in "${@:3}"; do
			assert [ -f "$UNITS/$unit" ]
			unit=${unit%.*}.service
			while read -r _ arguments; do
				drop_in=$(mktemp -p "$BATS_TEST_TMPDIR")
				echo "ExecStart=$BUILD/gsoctl $arguments" >"$drop_in"
				(cd "$textfiles" && exec_unit "$unit" "$drop_in") &
			done < <(setting ExecStart "$UNITS/$unit")
		done
	}
	one_that_splits
	follow "an alert" 1
	tracer=$!
	for command in doctor check trace; do eventually test -s "$textfiles/gsoctl-$command.prom"; done
	packets listen 127.0.0.1 gro + udp 10.1.0.2,127.0.0.1 25 4
	kill $tracer
	wait $tracer
	run -0 grep -h 'device=' "$textfiles"/*.prom
	assert_output - <<-EOF
		gsoctl_doctor_finding_senders{code="split",severity="warning",device="a0",cause="feature-off"} 1
		gsoctl_trace_split_packets_total{device="a0",direction="tx",cause="feature-off"} 25
	EOF
}

@test "the rules of the alert recipe fire for the device that splits, and no other" {
	need_prometheus
	shadow /etc/prometheus
	shadow /usr/share/gsoctl
	cp "$TESTS/../contrib/prometheus/gsoctl.rules.yml" /usr/share/gsoctl
	follow "an alert" 2

	one_that_splits
	series=$(gsoctl doctor --format prometheus |
		sed -E "/^#/d; s/(.*) (.*)/  - {series: '\1', values: \2x20}/")
	cat >"$BATS_TEST_TMPDIR/alerts.yml" <<-EOF
		rule_files: [/etc/prometheus/gsoctl.rules.yml]
		tests:
		- interval: 1m
		  input_series:
		$series
		  promql_expr_test:
		  - expr: count by (alertname, device) (ALERTS{alertstate="firing"})
		    eval_time: 20m
		    exp_samples:
		    - {labels: '{alertname="GsoctlOffloadProblem", device="a0"}', value: 1}
	EOF
	run -0 promtool test rules "$BATS_TEST_TMPDIR/alerts.yml"
}

@test "a VPN router's uplink merges for forwarding, now and after a reboot" {
	uplink() {
		veth wan0 isp0
		ethtool -K wan0 gro on rx-gro-list on
		ip link add mv0 link wan0 up type macvlan
	}
	uplink
	ip route add default dev mv0
	follow "VPN router"
	start_enforcer
	assert_flag wan0 rx-udp-gro-forwarding on
	assert_flag wan0 rx-gro-list off
	assert_flag isp0 rx-udp-gro-forwarding off

	# The next boot: the service, then the devices, and last the route.
	clean_up
	exec_unit "$enabled" >"$BATS_TEST_TMPDIR/log" &
	eventually test -s "$BATS_TEST_TMPDIR/log"
	uplink
	eventually grep -q mv0 "$BATS_TEST_TMPDIR/log"
	assert_flag wan0 rx-udp-gro-forwarding off
	ip route add default dev mv0
	eventually has_flag wan0 rx-udp-gro-forwarding on
	assert_flag wan0 rx-gro-list off
}

@test "a bad-offload warning is decoded, and list GRO goes off" {
	dmesg() {
		echo '[   71.204518] skb len=2828 headroom=78 headlen=1428 tailroom=0'
		echo '               shinfo(txflags=0 nr_frags=0 gso(size=1400 type=393216 segs=2))'
		echo '[   71.204901] veth: caps=(0x0000000000000009, 0x0000000000000000)'
	}
	run -0 follow "bad-offload" 1
	assert_equal "$(grep -c 'UDP_L4|FRAGLIST' <<<"$output")" 2
	assert_output --partial tx-udp-segmentation

	veth a0 a1
	ethtool -K a1 rx-gro-list on
	follow "bad-offload" 2
	assert_flag a1 rx-gro-list off
}

@test "a VXLAN device has no checksum offload, however often it is made" {
	need_kind vxlan
	follow "VXLAN"
	start_enforcer
	assert_equal "$enabled" gsoctl-enforce.service
	for name in flannel.1 flannel.1 vxlan.calico; do
		ip link add "$name" type vxlan id 1 dstport 8472
		eventually has_flag "$name" tx-checksum-ip-generic off
		ip link delete "$name"
	done
}

@test "a capture interface merges nothing, and a fixed feature fails nothing" {
	veth a0 a1
	ip link add mon0 link a0 type macvlan
	run -0 follow "A capture"
	assert_output --partial tx-udp-segmentation
	ip link delete mon0

	veth mon0 tap0
	ethtool -K mon0 gro on
	follow "A capture"
	for feature in rx-gro rx-vlan-offload tcp-segmentation-offload tx-udp-segmentation \
		tx-generic-segmentation; do
		assert_flag mon0 "$feature" off
	done
}

@test "the provisioning script stores only a policy that is met, which outlives a reboot" {
	veth a0 a1
	run -0 recipe "survive a reboot"
	script=$output
	provision() { sh -c "systemctl() { echo \"\$*\"; }; $script"; }
	run -3 provision
	refute_output --partial .service
	assert_equal "$(ls "$POLICIES")" ""

	ip link set a1 address 52:54:00:12:34:56
	run -0 provision
	assert_line "enable gsoctl-enforce.service"
	assert_flag a1 tx-udp-segmentation off
	assert_flag a0 tx-udp-segmentation on

	clean_up
	exec_unit gsoctl-enforce.service >/dev/null &
	ip link add renamed0 address 52:54:00:12:34:56 type veth
	eventually has_flag renamed0 tx-udp-segmentation off
}

@test "the bats test passes with the provisioning script's policy, and fails without it" {
	cd "$BATS_TEST_TMPDIR"
	recipe "with bats" >policy.bats
	inner_bats() {
		env -i BATS_LIB_PATH="$BATS_LIB_PATH" PATH="${PATH//"$BATS_LIBEXEC:"/}" TMPDIR="$PWD" \
			"$BATS_ROOT/bin/bats" --tap policy.bats 3>&-
	}
	recipe "survive a reboot" | sed -n "/^policy=/,/'\$/{s/^policy=//; s/'//; p}" >uplink.conf
	run -0 inner_bats
	assert_line --regexp '^ok 1 [^#]*$'

	sed -i 's/= off/= on/' uplink.conf
	run -1 inner_bats
	assert_output --partial "expected wan0 to have tx-udp-segmentation off"
}

@test "a container's veth changes, and the host's namesake does not" {
	docker() { echo "$container"; }
	unshare --net sleep 60 3>&- &
	container=$!
	eventually grep -qx sleep "/proc/$container/comm"
	ip link add eth0 type veth peer name eth0 netns "$container"
	follow "container"
	run -0 nsenter --net --target "$container" ethtool -k eth0
	assert_line "tx-checksumming: off"
	assert_flag eth0 tx-checksumming on
}

@test "large TCP packets go through a tunnel, by force" {
	need_limit gso_ipv4_max_size
	! kernel_is_before 7.3 || skip "this kernel's tunnels do not carry BIG TCP"
	pod_node
	overlay
	follow "through a tunnel"
	gsoctl -q path vx0 --proto tcp --size 1398 --segs 100
	arrives . far 10.9.0.2 tcp
}

# shellcheck disable=SC2154  # $longest and $resent
@test "BIG TCP goes from a pod to the uplink without loss, and later pods get it too" {
	need_limit gso_ipv4_max_size
	pod_node
	pod_flow 192.0.2.2
	assert [ "$longest" -le $((65536 + 14)) ]

	shadow /etc/systemd/system
	# shellcheck disable=SC2317
	systemctl() {
		[ "$1" != restart ] || exec_unit "$2" "/etc/systemd/system/$2.d/netns.conf" >/dev/null &
	}
	follow "BIG TCP" 2
	follow "BIG TCP" 1
	follow "New pods"
	for address in 192.0.2.2 2001:db8:2::2; do
		pod_flow $address
		assert [ "$longest" -gt 100000 ]
		assert_equal "$resent" 0
	done

	ip netns add later
	ip link add veth2 master cni0 type veth peer name eth0 netns later
	later_pod_has_it() {
		[ "$(ip netns exec later python3 "$TESTS/harness/rtlimits.py" eth0 gso_max_size)" = 196608 ]
	}
	eventually later_pod_has_it
	eventually has_limit veth2 gso_max_size 196608
}
