#!/usr/bin/env bats
# tests/vm/doctor.bats has bonds and NICs, and tests/vm/nodes.bats the healthy machines.
load ../lib/common
load ../lib/doctor
load ../lib/limits

setup() {
	need_kind ifb
	need_kind bridge
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	echo 0 >/proc/sys/net/ipv4/ip_forward
	clean_up
}

# guest TAP BRIDGE [PREFIX...]: a process holds the tap open, in the namespace that PREFIX enters.
# It asks for the TUN_F_* flags in $OFFLOADS, if that is set.
guest() {
	local tap=$1 bridge=$2
	shift 2
	"$@" ip tuntap add "$tap" mode tap vnet_hdr
	"$@" ip link set "$tap" up master "$bridge"
	"$@" python3 -c 'import fcntl, os, signal, struct, sys
TUNSETIFF, TUNSETOFFLOAD, TAP_WITH_VNET_HDR = 0x400454ca, 0x400454d0, 0x5002
tap = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", sys.argv[1].encode(), TAP_WITH_VNET_HDR))
if sys.argv[2]:
    fcntl.ioctl(tap, TUNSETOFFLOAD, int(sys.argv[2]))
signal.pause()' "$tap" "${OFFLOADS:-}" 3>&- &
	eventually "$@" sh -c "bridge link show dev $tap | grep -q forwarding"
}

# without_gro DEVICE...: the snapshot of the node, with GRO off on those.
without_gro() {
	python3 - "$TESTS/fixtures/machines/node.json" "$@" <<-'EOF'
		import json, sys
		node = json.load(open(sys.argv[1]))
		gro = 1 << node["features"].index("rx-gro")
		for device in node["namespaces"][0]["devices"]:
		    if device["name"] in sys.argv[2:]:
		        device.update({k: "%x" % (int(device[k], 16) & ~gro) for k in ("wanted", "active")})
		print(json.dumps(node))
	EOF
}

@test "doctor finds the splits that captures show on 25 random nodes, and its fixes clear them" {
	need_kind vxlan
	need_qdisc tbf
	run -0 python3 "$TESTS/harness/trials.py" doctor --count 25
	for trait in healthy bridge vxlan cause-{feature-off,size-limit,segs-limit,qdisc} \
		split-{in,out} unmerged-in; do
		assert_output --regexp "(^| )$trait=[1-9]"
	done
}

@test "doctor finds where single packets are lost on 40 nodes with random MTUs, and only there" {
	need_kind vxlan
	run -0 python3 "$TESTS/harness/trials.py" doctor --mtu --count 40
	for trait in healthy discovered lost-at-{veth,ifb}; do
		assert_output --regexp "(^| )$trait=[1-9]"
	done
}

@test "a machine without routes has nothing to check, and says so" {
	run -0 gsoctl doctor
	assert_output "no warnings; 0 senders checked, since no route leads out"
}

@test "one bad uplink is one finding, from the host, from a pod, and with all pods" {
	node 3
	is_healthy
	ethtool -K nic0 tso off
	before=$(all_flags)
	findings
	assert_output "warning split nic0 feature-off 4"
	run -1 gsoctl doctor
	assert_line --partial "TCP from this namespace and 3 other namespaces is split at nic0: "
	assert_line "         fix: gsoctl set nic0 tx-tcp-segmentation on"
	assert_line "1 warning; 4 senders checked"
	run -1 gsoctl -n pod2 doctor
	assert_line --partial "TCP from netns pod2 is split at nic0: tx-tcp-segmentation is off"
	assert_line "1 warning; 1 sender checked"
	assert_equal "$(all_flags)" "$before"
	cure
	is_healthy
}

@test "what a policy asks for is only info, and has no fix" {
	node 1
	printf '[nic0]\ntso = off\n[absent0]\ngro = off\n' >policy.conf
	ethtool -K nic0 tso off
	findings policy.conf
	assert_output "info split nic0 feature-off 2"
	output=$ANSWER assert_json '.findings[0] | [.fix, (.text | endswith("a policy asks for that"))]' '[[],true]'
	echo 'nonsense' >policy.conf
	run -2 gsoctl doctor policy.conf
}

@test "a pod whose size limit is above the uplink's is found" {
	node 2
	ip link set nic0 gso_max_size 32000
	findings
	assert_output "warning split nic0 size-limit 3"
	cure
	is_healthy
}

@test "where the uplink's limit cannot be raised, each pod is to build smaller packets" {
	need_limit gso_ipv4_max_size
	node 2
	for n in 1 2; do ip netns exec pod$n gsoctl -q set eth0 gso_ipv4_max_size 192k; done
	findings
	assert_output "warning split nic0 size-limit 2$(printf '\nwarning split to-pod%s size-limit 1' 1 2)"
	gsoctl -q set to-pod1,to-pod2 gso_ipv4_max_size 192k
	findings
	assert_output "warning split nic0 size-limit 2"
	# No virtual uplink is so limited, so the snapshot of one is made to be.
	gsoctl snapshot | jq '(.. | objects | select(.name == "nic0") | .. | .tso_max_size? | numbers) = 65536' >old-nic
	run -1 gsoctl -j doctor --from old-nic
	assert_json '.findings[].fix[]' "$(printf 'gsoctl -n pod%s set eth0 gso_ipv4_max_size 65536\n' 1 2)"
	ANSWER=$output cure
	is_healthy
}

@test "a qdisc that drops full-size packets is an error" {
	need_qdisc tbf
	node 1
	tc qdisc add dev nic0 root handle 1: tbf rate 1gbit burst 1000 limit 100000
	findings
	assert_output "error fails nic0 qdisc 2"
	cure
	is_healthy
}

@test "a shaper that drops some segments is a warning, and a burst of one frame is no doubt" {
	need_qdisc tbf
	node 1
	for case in "fails 10k 20k" "fails 1516 20k" "split 1516 1m"; do
		read -r code burst limit <<<"$case"
		tc qdisc replace dev nic0 root handle 1: tbf rate 1mbit burst "$burst" limit "$limit"
		findings
		assert_output "warning $code nic0 qdisc 2"
		cure
		is_healthy
	done
}

@test "a veth that is too narrow for a pod's segments is an error, and a router is not" {
	node 1
	ip link set nic0 mtu 1400
	is_healthy
	ip link set to-pod1 mtu 1300
	for tso in on off; do
		ip netns exec pod1 ethtool -K eth0 tso $tso
		findings
		assert_line "error fails to-pod1 mtu 1"
	done
}

# request BYTES: whether so long a message from pod1 arrives here, over a new TCP connection.
request() {
	python3 - "$1" <<-'EOF'
		import socket, subprocess, sys
		listener = socket.create_server(("10.8.0.1", 0))
		send = f"printf %{sys.argv[1]}s '' | cat >/dev/tcp/10.8.0.1/{listener.getsockname()[1]}"
		subprocess.run(["ip", "netns", "exec", "pod1", "bash", "-c", send], check=True)
		connection = listener.accept()[0]
		connection.settimeout(1)
		try:
		    connection.recv(1)
		except TimeoutError:
		    sys.exit(3)
	EOF
}

@test "TSO hides a narrow veth from a long request, but not from one of a single segment" {
	node 1
	ip link set cni0 mtu 1499
	ip link set cni0 mtu 1500
	ip link set to-pod1 mtu 1400
	request 2896
	run -3 request 1448
	run -1 gsoctl doctor
	assert_line --partial "from netns pod1 are lost at to-pod1: dropped: a segment takes 1500 bytes, and the MTU is 1400"
	ip -n pod1 route replace default via 10.8.0.1 mtu 1400
	is_healthy
	ip -n pod1 link set eth0 mtu 1400
	request 1448
}

@test "a fault that each pod has is told three times, and JSON has every fix" {
	node 6
	for n in 1 2 3 4 5 6; do ip netns exec pod$n ethtool -K eth0 tso off; done
	run -1 gsoctl doctor
	assert_line --index 6 "         and the same at 3 more devices, which -j lists"
	assert_line --index 7 "6 warnings; 7 senders checked"
	findings
	cure
	is_healthy
	ethtool -K nic0 tso off
	run -1 setpriv --bounding-set=-all --inh-caps=-all gsoctl doctor
	assert_line --partial "forwarded from to-pod1, to-pod2 and 4 more devices is split"
}

@test "no command is offered twice, and one for a hidden split is accounted for" {
	node 2
	ip netns exec pod1 ethtool -K eth0 tso off
	ethtool -K nic0 tso off tx-udp-segmentation off
	findings
	output=$ANSWER assert_json '[.findings[].fix]' \
		'[["gsoctl set nic0 tx-tcp-segmentation on tx-udp-segmentation on"],["gsoctl -n pod1 set eth0 tx-tcp-segmentation on"]]'
	ethtool -K nic0 tx-udp-segmentation on
	run -1 gsoctl -n pod1 doctor
	assert_line --regexp "split at eth0 .*; the fix also clears an obstacle at nic0$"
	ANSWER=$(gsoctl -j -n pod1 doctor || :) cure
	is_healthy
}

@test "a shaper gets one burst, which is enough for the largest packet" {
	need_qdisc tbf
	need_limit gso_ipv4_max_size
	node 1
	gsoctl -q set nic0 gso_ipv4_max_size 192k
	tc qdisc add dev nic0 root handle 1: tbf rate 1gbit burst 15000 limit 1000000
	findings
	output=$ANSWER assert_json '[.findings[].fix[]] | length' 1
	cure
	is_healthy
}

@test "a pod behind two narrow uplinks is to build packets that fit both" {
	need_limit gso_ipv4_max_size
	node 1
	uplink nic1 1
	ip link set nic0 gso_max_size 30000
	ip link set nic1 gso_max_size 50000
	gsoctl snapshot | jq '(.. | objects | select(.name == "nic0") | .. | .tso_max_size? | numbers) = 30000 |
		(.. | objects | select(.name == "nic1") | .. | .tso_max_size? | numbers) = 50000' >old-nics
	run -1 gsoctl -j doctor --from old-nics
	assert_json '[.findings[].fix[] | select(test("pod1"))] | unique' '["gsoctl -n pod1 set eth0 gso_ipv4_max_size 30000"]'
}

@test "a guest is checked behind a firewall bridge, and inside a pod" {
	need_tap
	ip netns add vm
	ip -batch - <<-EOF
		link add br0 up type bridge
		link add nic0 up master br0 type ifb
		link add fwbr0 up type bridge
		link add fwpr0 up master br0 type veth peer name fwln0
		link set fwln0 up master fwbr0
		link add to-vm up master br0 type veth peer name eth0 netns vm
	EOF
	ip -n vm link add br1 up type bridge
	ip -n vm link set eth0 up master br1
	guest vnet0 fwbr0
	guest vnet1 br1 ip netns exec vm
	eventually sh -c "[ \$(bridge link | grep -c forwarding) = 5 ]"
	is_healthy
	ethtool -K nic0 tso off
	ethtool -K fwln0 tso off
	ip netns exec vm ethtool -K eth0 tso off
	findings
	assert_output $'warning split nic0 feature-off 2\nwarning split fwln0 feature-off 1\nwarning split vm/eth0 feature-off 1'
	cure
	is_healthy
	ip link set fwpr0 mtu 1400
	findings
	assert_output "error fails fwpr0 mtu 1"
}

@test "a guest's packets are followed from its tap, through a bridge without addresses" {
	need_tap
	ip -batch - <<-EOF
		link add br0 up type bridge
		link add vx0 up master br0 type vxlan id 1 dstport 4789 remote 10.9.1.2
	EOF
	uplink nic1 1
	guest vnet0 br0
	is_healthy
	ethtool -K nic1 tx-udp_tnl-segmentation off tx-udp_tnl-csum-segmentation off
	findings
	assert_output "warning split nic1 feature-off 1"
	assert_regex "$ANSWER" "tunnelled TCP( and UDP)? from the guest on vnet0 (is|are) split at nic1"
	cure
	is_healthy
}

@test "a way out that only a policy rule or one next hop takes is checked too" {
	need_policy_rules
	need_multipath
	node 1
	uplink nic1 1
	uplink nic2 2
	ip rule add from 10.8.0.0/16 table 7 priority 7
	ip route add default via 10.9.1.2 table 7
	ip route add 172.16.0.0/16 nexthop via 10.9.0.2 nexthop via 10.9.2.2
	is_healthy
	ethtool -K nic1 tso off
	ethtool -K nic2 tso off
	findings
	ip rule delete priority 7
	assert_output $'warning split nic1 feature-off 2\nwarning split nic2 feature-off 1'
}

@test "without privileges the host is still checked, and --exact is refused" {
	node 1
	ethtool -K nic0 tso off
	run -1 setpriv --bounding-set=-all --inh-caps=-all gsoctl doctor
	assert_line --partial "TCP from this namespace or forwarded from to-pod1 is split at nic0"
	assert_line --regexp "^gsoctl: warning: .*pod1"
	run -0 setpriv --bounding-set=-all --inh-caps=-all gsoctl doctor --format prometheus
	assert_line --regexp "^gsoctl_doctor_namespaces_left_out [1-9]"
	[ ! -x "$BUILD/gsoctl-trace" ] ||
		run -6 setpriv --bounding-set=-all --inh-caps=-all gsoctl doctor --exact
}

@test "a source that lacks the routes never passes for a healthy machine" {
	run -2 gsoctl doctor --from "$TESTS/fixtures/half-tso.ethtool.txt"
	assert_output --partial "give the whole output of ethtool -k"
	run -1 gsoctl -j -A doctor --from "$TESTS/fixtures/machines/node.json"
	assert_json '[.findings[] | select(.code == "unknown") | [.name, .senders]]' '[[null,8]]'
}

@test "a device is not taken for a file" {
	node 1
	run -2 gsoctl doctor nic0
	assert_output --partial "'nic0' is a device"
	printf '[nic0]\ntso = on\n' >nic0
	run -0 gsoctl doctor nic0
}

@test "a GRO mode without GRO does nothing" {
	veth a0 a1
	ethtool -K a0 gro off rx-gro-list on
	findings
	assert_output "warning ineffective a0 null 0"
	printf '[a0]\nrx-gro-list = on\n' >policy.conf
	findings policy.conf
	assert_output "info ineffective a0 null 0"
}

@test "a policy that sets GRO on a device that leaves it to its ports is a warning" {
	need_veth_gro
	veth a0 b0
	veth a1 b1
	ip link add br0 up type bridge
	ip link set a0 master br0
	ip link set a1 master br0
	gsoctl -q set a0,a1 gro on
	local setting
	for setting in "rx-gro-list = on" "rx-udp-gro-forwarding = on" "rx-gro = off"; do
		gsoctl save >before.conf
		printf '[br0]\n%s\n' "$setting" >policy.conf
		gsoctl -q apply policy.conf
		findings policy.conf
		assert_output "warning ineffective br0 null 0"
		assert_regex "$ANSWER" "the policy turns ${setting/ =/}, but a bridge does no GRO itself; a0, a1 do.*stack = yes"
		cure
		assert_flag a1 "${setting% = *}" "${setting#* = }"
		findings policy.conf
		assert_output ""
		gsoctl -q apply before.conf
	done
	# These ask the same of the ports, or mean them to differ, or only record the requests.
	printf '[br0]\ngro = off\nstack = yes\n' >stack.conf
	printf '[br0]\ngro = off\n[a*]\ngro = on\n' >ports.conf
	ethtool -K br0 gro off
	gsoctl save br0 >saved.conf
	for setting in stack ports saved; do
		findings $setting.conf
		assert_output ""
	done
}

@test "GRO that a policy turns off on a bond is meant to be off on its ports" {
	printf '[bond0]\ngro = off\n' >policy.conf
	run -1 gsoctl -j --from "$TESTS/fixtures/machines/node.json" doctor policy.conf
	assert_json '[.findings[] | select(.name == "bond0" and .code == "ineffective").fix[]]' \
		'["gsoctl set eth1 rx-gro off","gsoctl set eth0 rx-gro off"]'
	without_gro eth0 eth1 >node.json
	run gsoctl -j --from node.json doctor policy.conf
	assert_json '[.findings[] | select(.code == "unmerged" or (.text | contains("the policy turns"))) |
		[.code, .severity, .intended]] | unique' '[["unmerged","info",true]]'
}

@test "on a terminal of 80 columns, only commands are wider" {
	node 2
	ethtool -K nic0 tx off
	run -1 script -qec 'stty cols 80; gsoctl doctor' /dev/null </dev/null
	assert_line --regexp '^ {9}[^f ]'
	run -1 grep -E '^.{82}' <(grep -v 'fix: ' <<<"$output")
}

@test "a guest's tap with TSO turned off is a warning that one set cures, and a guest without offloads is none" {
	need_tap
	uplink nic0 0
	ip link add br0 up type bridge
	OFFLOADS=15 guest vnet0 br0
	OFFLOADS=0 guest vnet1 br0
	guest vnet2 br0
	eventually assert_offload vnet0 tso on
	findings
	assert_output ""
	ethtool -K vnet0 tso off >/dev/null
	findings
	assert_output "warning split vnet0 feature-off 0"
	assert_equal "$(jq -c '.findings[] | [.direction, .intended]' <<<"$ANSWER")" '["in",false]'
	printf '[vnet0]\ntso = off\n' >"$BATS_TEST_TMPDIR/tap.conf"
	findings "$BATS_TEST_TMPDIR/tap.conf"
	assert_equal "$(jq -c '.findings[] | [.severity, .intended, .fix]' <<<"$ANSWER")" '["info",true,[]]'
	findings
	cure
	findings
	assert_output ""
}

@test "each pod's door is checked, and the bridge before them is one finding" {
	node 4
	ethtool -K to-pod3 tx off
	findings
	assert_output "warning split to-pod3 feature-off 2"
	assert_regex "$ANSWER" '"direction":"in".*TCP and UDP to netns pod3 are split at to-pod3'
	cure
	ethtool -K cni0 tx off
	findings
	assert_output "warning split cni0 feature-off 1"
	cure
	# The bridge then loses an offload too, which is no cause of its own.
	ip netns delete pod3
	ip netns delete pod4
	eventually sh -c "[ \$(bridge link | wc -l) = 2 ]"
	for n in 1 2; do ethtool -K to-pod$n tx off; done
	findings
	assert_output "$(printf 'warning split to-pod%s feature-off 2\n' 1 2)"
	cure
	is_healthy
}

@test "GRO that is off or held down is unmerged, unless it is a default or a policy asks for it" {
	need_kind vxlan
	need_limit gro_max_size
	node 2
	ip link add vx0 up type vxlan id 1 dstport 4789 remote 10.9.0.2
	ip address add 10.244.0.1/24 dev vx0
	# These do no GRO of their own.
	ethtool -K nic0 gro off
	ethtool -K cni0 gro off
	findings
	assert_output ""

	ethtool -K vx0 gro off
	ethtool -K vx0 rx-gro-list on
	findings
	assert_output "warning unmerged vx0 null 0"
	run -1 gsoctl -n pod2 doctor
	assert_line "warning  incoming TCP is not merged at vx0: rx-gro is off"
	ethtool -K vx0 rx-gro-list off
	printf '[vx0]\ngro = off\n' >policy.conf
	findings policy.conf
	output=$ANSWER assert_json '[.findings[] | [.code, .severity, .intended, .fix]]' \
		'[["unmerged","info",true,[]]]'

	ip link set vx0 gro_max_size 8000
	findings
	cure
	is_healthy
	ip link set vx0 gro_max_size 8000
	run -1 gsoctl doctor
	assert_line --regexp "not fully merged at vx0: gro_(ipv4_)?max_size is 8000, and the default is 65536$"
}

@test "a limit on one guest's tap is found, from the wire and from the other guests" {
	need_tap
	ip link add br0 up type bridge
	ip link add vx0 up master br0 type vxlan id 1 dstport 4789 remote 10.9.1.2
	uplink nic1 1
	for n in 0 1 2; do OFFLOADS=15 guest vnet$n br0; done
	eventually assert_offload vnet2 tso on
	is_healthy
	ip link set vnet2 gso_max_size 30000
	findings
	assert_output "warning split vnet2 size-limit 2"
	cure
	is_healthy
}

@test "a firewall bridge leads out to a bridge without a wire too" {
	need_tap
	ip -batch - <<-EOF
		link add br0 up type bridge
		address add 10.8.0.1/24 dev br0
		link add fwbr0 up type bridge
		link add fwpr0 up master br0 type veth peer name fwln0
		link set fwln0 up master fwbr0
	EOF
	OFFLOADS=15 guest vnet0 fwbr0
	OFFLOADS=15 guest vnet1 br0
	eventually sh -c "[ \$(bridge link | grep -c forwarding) = 4 ]"
	ethtool -K fwln0 tso off
	findings
	assert_output "warning split fwln0 feature-off 1"
	assert_regex "$ANSWER" '"direction":"out".*TCP from the guest on vnet0 is split at fwln0'
}

@test "GRO that is off is one finding for both modes, and is found in a snapshot without tables" {
	veth a0 a1
	ethtool -K a0 gro off rx-gro-list on rx-udp-gro-forwarding on
	findings
	assert_output "warning ineffective a0 null 0"
	without_gro eth1 >node.json
	run -1 gsoctl -j doctor --from node.json
	assert_json '[.findings[] | select(.code == "unmerged") | .name]' '["eth1"]'
}
