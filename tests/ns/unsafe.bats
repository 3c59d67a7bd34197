#!/usr/bin/env bats
# The table of faults. Real traffic shows that each refused change would have lost packets.
# guests: 6.12
# shellcheck disable=SC2016,SC2154  # awk and jq have variables too; $advice and $stderr
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/limits
load ../lib/provisioning
load ../lib/stacks
load ../lib/unsafe

BIG=(gso_max_size 192k)

setup() {
	need_kind vxlan
	need_limit tso_max_size
	cd "$BATS_TEST_TMPDIR" || return
	[ "$(limits lo gso_ipv4_max_size)" = - ] || BIG+=(gso_ipv4_max_size 192k)
	# The one that counts for a tunnel over IPv4.
	OUTER=${BIG[-2]}
	pod_node
}

# The pod's bridge reaches 10.244.0.9, in "far", through vx0.
bridged_overlay() {
	overlay
	[ ! -d /proc/sys/net/bridge ] || sysctl -qw net.bridge.bridge-nf-call-iptables=0
	ip link set vx0 master cni0
	ip -n pod link set eth0 mtu 1450
	ip -n far address add 10.244.0.9/24 dev vx0
}

@test "unsafe: whatever set accepts on random clusters loses no TCP or UDP" {
	local count=20
	[ -z "${GSOCTL_VM:-}" ] || count=3
	run_trials set $count --changes 25
	assert_covered accepted unsafe overlay-routed overlay-bridged
}

@test "unsafe: BIG TCP below a tunnel is refused, and the advice loses nothing" {
	overlay
	is_unsafe set wan0 "${BIG[@]}" --stack
	arrives . far 10.9.0.2 udp
	has_no_defect

	gsoctl -q set wan0 "${BIG[@]}" --force
	run -1 arrives . far 10.9.0.2 udp
	defects
	assert_output "error vx0"
	run -0 gsoctl explain wan0
	assert_line --partial "the longest UDP sends through vx0"
	cure
	arrives . far 10.9.0.2 udp
	has_no_defect

	is_unsafe set vx0 "${BIG[@]/192k/64k}"
	ip link set wan0 gso_max_size 65536
	ip link set vx0 gso_max_size 65536
	is_unsafe set wan0 "${BIG[@]}"
	sh -ec "$advice"
	assert_limit wan0 gso_max_size 196608
	arrives . far 10.9.0.2 udp
}

@test "unsafe: so is a feature that ends the split which has spared those packets" {
	overlay
	gsoctl -q set vx0 uso off
	gsoctl -q set wan0 "${BIG[@]}"
	arrives . far 10.9.0.2 udp
	is_unsafe set vx0 uso on
	# No command offers it bare.
	run -1 gsoctl -j path vx0
	assert_json '[.warnings[].code, (.fix[] | test("gso_max_size 65486.* tx-udp-segmentation on"))]' \
		'["guarded-fix","may-be-workaround",true]'
	assert_equal "$(gsoctl -j explain vx0 uso | jq -c '.devices[0].findings[0].fix')" \
		"$(jq -c .fix <<<"$output")"
	ANSWER=$(gsoctl -j doctor || :) cure
	assert_flag vx0 tx-udp-segmentation on
	arrives . far 10.9.0.2 udp
}

@test "unsafe: a fix for a shaper does not end that split either" {
	need_qdisc tbf
	overlay
	tc qdisc add dev wan0 root handle 1: tbf rate 10gbit burst 30k limit 4m
	is_unsafe set wan0 "${BIG[@]}"
	gsoctl -q set wan0 "${BIG[@]}" --force
	arrives . far 10.9.0.2 udp
	defects
	assert_output "warning vx0"
	run -1 gsoctl -j path vx0
	jq -r '.fix[]' <<<"$output" | sh -e
	gsoctl -q path vx0
	arrives . far 10.9.0.2 udp
}

@test "unsafe: a tunnel counts wherever it has been moved, and one that BPF steers too" {
	ip netns add swarm
	ip link add vx0 netns swarm type vxlan id 5 dstport 4789 remote 192.0.2.2 dev wan0
	is_unsafe set wan0 "${BIG[@]}"
	assert_regex "$advice" '^gsoctl -n swarm set vx0 '
	ip -n swarm link delete vx0
	ip link add vx1 up type vxlan external dstport 8472
	is_unsafe set wan0 "${BIG[@]}"
	gsoctl -q set cni0 "${BIG[@]}"
}

@test "unsafe: BIG TCP through a tunnel takes --force, on any kernel" {
	overlay
	is_unsafe set vx0 "${BIG[@]}" --stack
	gsoctl -q set vx0 "${BIG[@]}" --stack --force
	assert_limit vx0 gso_max_size 196608
	defects
	assert_line "error vx0"
	cure
	has_no_defect
	arrives . far 10.9.0.2 udp
	arrives . far 10.9.0.2 tcp
}

@test "unsafe: a bridged tunnel keeps its GRO, where the kernel needs that" {
	bridged_overlay
	if ! kernel_is 6.12 7.3; then
		gsoctl -q set vx0 gro off
		arrives far pod 10.244.0.2 tcp
		return
	fi
	is_unsafe set vx0 gro off
	is_unsafe set all gro off
	refused 4 set vx0 gro off -- true
	arrives far pod 10.244.0.2 tcp
	gsoctl -K vx0 gro off
	run -1 arrives far pod 10.244.0.2 tcp
	defects
	assert_output "error vx0"
	cure
	arrives far pod 10.244.0.2 tcp

	ip link set vx0 nomaster
	gsoctl -q set vx0 gro off
}

@test "unsafe: save forces what is unsafe already, and a rollback is never refused" {
	overlay
	gsoctl -q set wan0 "${BIG[@]}" --force
	gsoctl save >all.conf
	gsoctl save wan0 >one.conf
	run -0 awk '/^\[/ { name = $0 } /^force = yes$/ { print name }' all.conf
	assert_output $'[wan0]\n[vx0]'
	gsoctl -q set wan0 "${BIG[@]/192k/64k}" -- true
	assert_limit wan0 gso_max_size 196608
	for file in all.conf one.conf; do
		ip link set wan0 gso_max_size 65536
		gsoctl -q apply $file
		assert_limit wan0 gso_max_size 196608
	done
	ip link set wan0 gso_max_size 65536
	run -1 grep force <(gsoctl save)
}

@test "unsafe: a named policy is refused whole, and the installed one loses only that line" {
	overlay
	shadow "$POLICIES"
	policy '[wan0]' "$OUTER = 192k" 'tso = off' '[vx0]' 'rx = off'
	is_unsafe apply "$POLICIES/test.conf"
	run -1 gsoctl -j apply
	assert_json '[.devices[] | .name as $name | .skipped[] | [$name, .feature, .reason]]' \
		"[[\"wan0\",\"$OUTER\",\"unsafe\"]]"
	assert_limit wan0 "$OUTER" 65536
	assert_flag wan0 tx-tcp-segmentation off
	assert_flag vx0 rx-checksum off
	run -1 gsoctl apply --device wan0
	assert_line --regexp "^wan0: $OUTER: skipped: that is unsafe: "

	ethtool -K wan0 tso on
	gsoctl -j monitor --enforce >log 2>errors 3>&- &
	eventually has_flag wan0 tx-tcp-segmentation off
	ethtool -K wan0 tso on
	eventually has_flag wan0 tx-tcp-segmentation off
	kill $! && wait $!
	assert_equal "$(jq -c 'select(.event == "refused") | [.name, .unmet[].reason]' log)" '["wan0","unsafe"]'
	assert_limit wan0 "$OUTER" 65536

	# Another section's force does not reach this one.
	policy '[wan0]' "$OUTER = 192k" '[wan0]' 'force = yes' 'tso = on'
	run -1 gsoctl apply
	policy '[wan0]' 'force = yes' "$OUTER = 192k" '[vx0]' 'rx = on'
	run -0 gsoctl apply
	assert_limit wan0 "$OUTER" 196608
}

@test "unsafe: the enforcer takes back a setting that a later tunnel makes unsafe" {
	shadow "$POLICIES"
	policy '[wan0]' "$OUTER = 192k"
	gsoctl -j monitor --enforce >log 2>errors 3>&- &
	eventually has_limit wan0 "$OUTER" 196608
	overlay
	eventually has_limit wan0 "$OUTER" 65536
	arrives . far 10.9.0.2 udp
	assert_equal "$(jq -c 'select(.event == "refused") | .unmet[].reason' log)" '"unsafe"'
	run -1 gsoctl check
	ip link delete vx0
	ip link add other0 type veth
	eventually has_limit wan0 "$OUTER" 196608
}

@test "unsafe: it is not exported, and no advice goes against the installed policy" {
	overlay
	shadow "$POLICIES"
	policy '[wan0]' "$OUTER = 192k"
	refused 4 export nmcli
	assert_said "the policy sets $OUTER on wan0, and that is unsafe"
	policy '[wan0]' "$OUTER = 192k" 'force = yes'
	run gsoctl export nmcli
	assert [ "$status" -le 1 ]

	policy '[vx0]' 'gso_max_size = 65536'
	refused 4 set wan0 "${BIG[@]}"
	[[ $stderr != *"set vx0"* ]]
}

@test "unsafe: one policy may hold a change together with what makes it safe" {
	overlay
	printf '%s\n' '[wan0]' "$OUTER = 192k" >both.conf
	is_unsafe apply both.conf
	printf '%s\n' '[vx0]' 'gso_max_size = 65486' "$OUTER = 65486" >>both.conf
	gsoctl -q apply both.conf
	has_no_defect
}

@test "unsafe: a change that no fault names looks at no other device" {
	need_program strace
	local words changes=('cni0 tso off' 'wan0 rx off' 'wan0 gro on' 'wan0 gso_max_segs 65535')
	overlay
	# Without TSO a veth lets its peer merge, and so perhaps build a packet with a jumbo header.
	gsoctl snapshot | grep -q '"name":"jumbo-header","holds":true' || changes+=('wan0 tso off')
	for words in "${changes[@]}"; do
		# shellcheck disable=SC2086  # several words
		ASAN_OPTIONS=detect_leaks=0 strace -o calls -e openat,setns gsoctl -q set $words
		run -1 grep -E 'setns|/run/netns' calls
	done
}

@test "unsafe: a fault counts only on the series where it was seen" {
	overlay
	ethtool -K wan0 gro on
	local limit=gro_ipv4_max_size
	[ "$(limits lo $limit)" != - ] || limit=gro_max_size
	as_kernel 6.18.15
	is_unsafe --from host.json set wan0 $limit 192k --dry-run
	gsoctl -q --from host.json set cni0 $limit 192k --dry-run
	as_kernel 6.19.1
	gsoctl -q --from host.json set wan0 $limit 192k --dry-run
}
