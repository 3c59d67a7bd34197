# The units' text, and their commands under their capabilities. tests/vm has the real systemd.
load ../lib/common
load ../lib/provisioning

setup() {
	pretend_installed
	veth a0 a1
}

@test "systemd-analyze has nothing to say about the units" {
	need_program systemd-analyze
	run -0 systemd-analyze verify --man=no "$UNITS"/gsoctl*.{service,timer}
	assert_output ""
}

@test "the units that change devices hold CAP_NET_ADMIN alone" {
	run -0 setting CapabilityBoundingSet "$UNITS"/gsoctl{,-enforce}.service
	assert_output $'CAP_NET_ADMIN\nCAP_NET_ADMIN'
}

@test "without a policy, the boot unit's command changes nothing" {
	before=$(all_flags)
	run -0 exec_unit gsoctl.service
	assert_equal "$(all_flags)" "$before"
}

@test "without a policy, the timer's check is quiet and does not say that all is well" {
	cd "$BATS_TEST_TMPDIR"
	run -0 exec_unit gsoctl-metrics.service
	assert_output ''
	run -1 grep check_ok gsoctl-check.prom
}

@test "the boot unit retries a missing route, but not a refusal or a typo" {
	final=" $(setting RestartPreventExitStatus "$UNITS/gsoctl.service") "
	policy '[route:default]' 'rx-udp-gro-forwarding = on'
	run ! exec_unit gsoctl.service
	[[ $final != *" $status "* ]]
	ip route add default dev a0
	run -0 exec_unit gsoctl.service
	assert_flag a0 rx-udp-gro-forwarding on

	for line in 'lro = on' 'lor = on'; do
		policy '[a0]' "$line"
		run ! exec_unit gsoctl.service
		[[ $final == *" $status "* ]]
	done
}

@test "the boot unit's retries last five minutes" {
	retries=$(setting Environment=RETRIES "$UNITS/gsoctl.service")
	pause=$(setting RestartSec "$UNITS/gsoctl.service")
	assert_equal $((retries * ${pause%s})) 300
}

@test "the host's end of a container's veth takes no further capability" {
	ip netns add box
	ip link set a1 netns box
	policy '[kind:veth]' 'stack = yes' 'uso = off'
	run -0 exec_unit gsoctl.service
	assert_flag a0 tx-udp-segmentation off

	exec_unit gsoctl-enforce.service &
	ip link add b0 type veth peer name b1 netns box
	eventually has_flag b0 tx-udp-segmentation off
}

@test "a section for another namespace is refused without the drop-in" {
	ip netns add box
	policy '[lo]' 'netns = box' 'gro = off'
	run -6 exec_unit gsoctl.service
	run -6 exec_unit gsoctl-enforce.service
}

@test "with the manual's drop-in, the enforcer reaches named and unnamed namespaces" {
	# shellcheck disable=SC2317  # called by the recipe
	systemctl() { :; }
	# shellcheck disable=SC2317
	gro_is_off() { nsenter "$@" ethtool -k lo | grep -q '^generic-receive-offload: off'; }
	shadow /etc/systemd/system
	follow "New pods"
	ip netns add box
	unshare --net sleep 60 3>&- &
	holder=$!
	eventually grep -qx sleep "/proc/$holder/comm"
	policy '[lo]' 'gro = off'

	exec_unit gsoctl-enforce.service /etc/systemd/system/gsoctl-enforce.service.d/*.conf &
	eventually gro_is_off --net=/run/netns/box
	eventually gro_is_off --net --target "$holder"
}

@test "the timer's commands reach other namespaces, and write into another user's directory" {
	local command
	need_real_root
	cd "$BATS_TEST_TMPDIR"
	mkdir -m 755 files
	chown nobody files
	policy '[a0]' 'uso = on'
	ip netns add box
	ip link set a1 netns box
	while read -r command; do
		echo "ExecStart=$command" >one.conf
		(cd files && exec_unit gsoctl-metrics.service ../one.conf)
	done < <(setting ExecStart "$UNITS/gsoctl-metrics.service")
	run -0 cat files/gsoctl-{doctor,check}.prom
	assert_line "gsoctl_doctor_namespaces_left_out 0"
	assert_line "gsoctl_check_ok 1"
}
