# Where IPv6 has a jumbo header, a router counts it in each segment. Real flows are the judge.
# guests: 6.1
# shellcheck disable=SC2154  # $longest and $wasted
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/limits
load ../lib/unsafe

FAR=2001:db8:2::2

setup() {
	need_limit tso_max_size
	pod_node
	ip route add ::/0 via $FAR
	pod_hurries add $FAR
	gsoctl -q set cni0,veth1,wan0 gso_max_size 192k
	gsoctl -q -n pod set eth0 gso_max_size 192k --force
}

teardown() {
	clean_up
	gsoctl -q set eth0 gro_max_size 64k
}

# ask ARGUMENT...: path's JSON about TCP to the far end.
ask() {
	run gsoctl -j "$@" --follow --to $FAR --proto tcp
}

# Whether the flow's packets over 64 KiB get through. The other answers are held to that.
stays_big() {
	pod_flow $FAR 2 || exit 2
	((longest > 66000))
}

# Whether this router drops some of the flow's packets for their size.
drops() {
	local before
	before=$(grep Ip6FragFails /proc/net/snmp6) && pod_flow $FAR 2 || exit 2
	[ "$(grep Ip6FragFails /proc/net/snmp6)" != "$before" ]
}

# doctor's JSON from a snapshot that has only the pod's end of the veth, as those of 0.2.0 do.
doctor_without_pod() {
	gsoctl snapshot | jq 'del(.has_connected_netns, .namespaces[1:][].complete)' |
		gsoctl -j --from - doctor 2>/dev/null
}

run_fix() {
	jq -er '.fix[]' <<<"$output" | sh -e >/dev/null
}

@test "jumbo: path and doctor tell when a router drops a pod's BIG TCP, and their fixes end the loss" {
	if ! drops; then
		stays_big
		ask -n pod path --segs max
		assert_json .verdict whole
		is_healthy
		return
	fi
	ask -n pod path --segs 2
	assert_json '[.verdict, (.notes[] | select(.code == "kernel-defect") | .text | test("^wan0.*1492"))]' \
		'["whole",true]'
	ask -n pod path
	assert_json '[.verdict, .cause, .end.kind, .end.name]' '["fails","mtu","dropped","wan0"]'
	run_fix
	run -1 drops

	gsoctl -q -n pod set eth0 gso_max_size 192k --force
	findings
	assert_output "error kernel-defect wan0 mtu 1"
	cure
	run -1 drops
	is_healthy

	gsoctl -q -n pod set eth0 gso_max_size 192k --force
	ip -n pod link set eth0 mtu 1493
	drops
	ask -n pod path --segs max
	assert_json .verdict fails
	ip -n pod link set eth0 mtu 1492
	stays_big
	ask -n pod path --segs max
	assert_json .verdict whole
	is_healthy
}

@test "jumbo: no fix turns a split into that loss" {
	local limit=65536 segs
	if stays_big; then limit=196608; fi
	for segs in max 2; do
		nsenter --net=/run/netns/pod ethtool -K eth0 tx-tcp6-segmentation off
		gsoctl -q -n pod set eth0 gso_max_size 192k
		((limit > 65536)) || is_unsafe -n pod set eth0 tso on
		ask -n pod path --segs $segs
		assert_json .verdict split
		run_fix
		run -1 drops
		gsoctl -q -n pod path --to $FAR --proto tcp
		assert_offload -n pod eth0 gso_max_size $limit
	done

	# This splits IPv4 and UDP too, which have fixes of their own.
	gsoctl -q -n pod set eth0 gso_max_size 192k --force
	nsenter --net=/run/netns/pod ethtool -K eth0 tx off
	findings
	refute_output --partial kernel-defect
	cure
	run -1 drops
	is_healthy
}

@test "jumbo: nor does a fix that raises the sender's own limits" {
	local passes=false
	if stays_big; then passes=true; fi
	gsoctl -q -n pod set eth0 gso_max_size 64k
	ask -n pod path --size 1400 --segs 100
	assert_json '[.verdict, .fix != []]' "[\"split\",$passes]"

	gsoctl -q -n pod set eth0 gso_max_size 192k gso_max_segs 16
	findings
	cure
	run -1 drops
	is_healthy
}

@test "jumbo: packets are lost though a shaper splits the very longest" {
	local has_defect=false
	if drops; then has_defect=true; fi
	tc -n pod qdisc add dev eth0 root tbf rate 10gbit burst 150k limit 4m
	findings
	if $has_defect; then
		# It is up to chance whether a flow has a packet between 64 and 150 KiB.
		drops || drops || drops || drops || drops
		assert_line "error kernel-defect wan0 mtu 1"
		# One that splits them all spares them, but nothing checks a change to it.
		tc -n pod qdisc replace dev eth0 root tbf rate 10gbit burst 30k limit 4m
		run -1 drops
		findings
		assert_line "warning kernel-defect wan0 mtu 1"
	else
		refute_output --partial kernel-defect
		run -1 drops
	fi
}

@test "jumbo: a sender whose limits leave no room for such a packet loses nothing" {
	gsoctl -q -n pod set eth0 gso_max_size 66000
	run -1 drops
	is_healthy
	ask -n pod path --segs max
	assert_json '[.verdict, .notes[].code] - ["whole", "guessed-from-release"]' '[]'
	run doctor_without_pod
	assert_json '[.findings[] | select(.code == "kernel-defect")]' '[]'
}

@test "jumbo: a sender that only gso_max_segs holds back loses nothing, and set keeps it so" {
	local passes=false
	if stays_big; then passes=true; fi
	gsoctl -q -n pod set eth0 gso_max_segs 45
	run -1 drops
	has_no_defect
	if $passes; then
		gsoctl -q -n pod set eth0 gso_max_segs 65535
		stays_big
	else
		is_unsafe -n pod set eth0 gso_max_segs 65535
		gsoctl -q -n pod set eth0 gso_max_segs 65535 --force
		drops
	fi
}

@test "jumbo: a narrower route spares the sender, and doctor says when it cannot see the routes" {
	pod_hurries delete $FAR
	ip -n pod route replace ::/0 via 2001:db8:1::1 mtu 1450
	run -1 drops
	is_healthy
	run doctor_without_pod
	assert_json '[.findings, [.left_out[] | [.netns, .reason]]]' \
		'[[],[["veth1","unrecorded"],["wan0","unrecorded"]]]'
}

@test "jumbo: what GRO merges beyond 64 KiB is dropped too" {
	local passes=false
	if stays_big; then passes=true; fi
	nsenter --net=/run/netns/pod ethtool -K eth0 tso off
	ethtool -K veth1 gro on
	ask -n pod path --segs max
	assert_json .end.kind local
	gsoctl -q set veth1 gro_max_size 192k --force
	if $passes; then
		ask path --ingress veth1 --segs max
		assert_json .verdict whole
		stays_big
		return
	fi
	drops
	ask -n pod path --segs max
	assert_json '[.end.kind, (.end.reason | test("merged beyond 64 KiB"))]' '["unknown",true]'
	ask path --ingress veth1 --segs max
	assert_json '[.verdict, .cause]' '["fails","mtu"]'
	run_fix
	run -1 drops
}

@test "jumbo: doctor finds a router whose uplink merges beyond 64 KiB, and stands by its fix" {
	local expected="error kernel-defect cni0 mtu 1"
	if stays_big; then expected=; fi
	gsoctl -q -n pod set eth0 gso_max_size 64k
	ip -batch - <<-EOF
		link add bond0 up type bond mode active-backup
		link set eth0 down master bond0
		address add 2001:db8:3::1/64 dev bond0 nodad
		link add link bond0 name idle0 up type vlan id 20
	EOF
	eventually grep -qx 1 /sys/class/net/bond0/carrier
	gsoctl -q set idle0,bond0,eth0 gro_max_size 192k --force
	findings
	assert_equal "$(grep kernel-defect <<<"$output")" "$expected"
	# The second round is for the vlan, whose limit is then above the bond's.
	[ -z "$expected" ] || { cure && findings && cure; }
	findings
	refute_output --regexp 'kernel-defect|ineffective'
}

@test "jumbo: an ipvlan that routes loses such packets too" {
	ip link delete veth1
	ip link add link wan0 name ipvl0 netns pod type ipvlan mode l3
	ip -n pod -batch - <<-EOF
		link set ipvl0 name eth0 up
		address add 2001:db8:1::2/128 dev eth0 nodad
	EOF
	pod_hurries add $FAR
	gsoctl -q -n pod set eth0 gso_max_size 192k --force
	if ! stays_big; then
		assert [ "$wasted" -gt 65536 ]
		ask -n pod path --segs max
		assert_json '[.verdict, .end.name, .cause]' '["fails","wan0","mtu"]'
		ip -n pod link set eth0 mtu 1492
		stays_big
	fi
	ask -n pod path --segs max
	assert_json .verdict whole
}
