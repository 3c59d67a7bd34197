#!/usr/bin/env bats
# probe where prediction ends, against a capture of the very packet that it sends.
# guests: 7.3
load ../lib/common
load ../lib/follow
load ../lib/probe

teardown() {
	eval "${undo:-}"
	clean_up
}

@test "probe: tc redirects, and cake splits behind an ifb and on a device" {
	routed pod 1
	nic nic0 2
	nic nic1 3
	tc qdisc add dev nic0 clsact
	tc filter add dev nic0 egress protocol ip u32 match ip dst 10.0.2.2 \
		action mirred egress redirect dev nic1
	tc qdisc add dev nic1 root cake interplanetary bandwidth 200kbit
	trails pod 10.0.2.2 "pod/eth0=1 nic1=4" "split nic1 qdisc false nic"
	departs eth0 nic0 nic1
	run -1 gsoctl -j probe --to 10.0.3.2 --size 1000 --segs 4
	assert_json '[.hops[].packets]' '[4]'

	tc qdisc delete dev nic0 clsact
	ip link add shaper up type ifb
	tc qdisc add dev shaper root cake interplanetary
	tc qdisc add dev to-pod clsact
	tc filter add dev to-pod ingress protocol ip matchall action mirred egress redirect dev shaper
	trails pod 10.0.2.2 "pod/eth0=1 shaper=4 nic0=4" "split shaper qdisc true nic"
	assert_json '[.ends[].name]' '["nic0"]'
}

@test "probe: the trail ends where WireGuard encrypts" {
	need_program wg
	routed pod 1
	ip link add wg0 up type wireguard
	ip route add 10.244.1.0/24 dev wg0
	wg set wg0 private-key <(echo "$KEY_BASE64") peer "${KEY_BASE64/aEh1/AAAA}" \
		endpoint 10.0.1.2:51820 allowed-ips 10.244.1.0/24
	trails pod 10.244.1.5 "pod/eth0=1 wg0=1" "unknown null null null unknown"
	assert_json '[.fix, .notes[].code, (.reason | test("wg0.*trail ends"))]' '[[],"encrypted",true]'
	run -1 gsoctl probe --to 10.244.1.5
	assert_output --partial "the trail ends there"
}

# protect PREFIX [if_id N]: ESP carries what goes to PREFIX, through nic0.
protect() {
	undo="ip xfrm policy flush; ip xfrm state flush"
	ip xfrm state add src 10.0.2.1 dst 10.0.2.2 proto esp spi 1 mode tunnel "${@:2}" \
		aead 'rfc4106(gcm(aes))' "0x${KEY_HEX:0:40}" 128
	ip xfrm policy add dst "$1" dir out "${@:2}" tmpl src 10.0.2.1 dst 10.0.2.2 proto esp mode tunnel
}

@test "probe: TCP is followed through IPVS and ipip, and not beyond IPsec" {
	need_program ipvsadm
	routed pod 1
	routed far 2
	ip link add tun0 up type ipip local 10.0.2.1 remote 10.0.2.2
	ip route add 10.244.1.0/24 dev tun0
	ip -n far -batch - <<-EOF
		link add tun0 up type ipip local 10.0.2.2 remote 10.0.2.1
		address add 10.244.1.5/32 dev tun0
		route add 10.0.1.0/24 dev tun0
	EOF
	ip address add 10.96.0.1/32 dev to-pod
	undo="ipvsadm -C"
	ipvsadm -R <<<$'-A -t 10.96.0.1:80 -s rr\n-a -t 10.96.0.1:80 -r 10.244.1.5:8080 -m'
	turn off to-far tx-ipxip4-segmentation
	carries pod 10.96.0.1 80 far 8080 "pod/eth0 tun0 to-far; split at to-far"
	ipvsadm -C

	protect 10.9.0.0/24
	ip route add 10.9.0.0/24 via 10.0.2.2
	run -1 gsoctl -j -n pod probe --proto tcp --to 10.9.0.1 --dport 80 --seconds 0.2
	assert_json '[.verdict, .cause, .end.kind]' '["split","encryption","unknown"]'
}

# ends_sealed DEVICE: the last answer offers no fix, and says that the trail ends at DEVICE.
ends_sealed() {
	assert_json '[.fix, [.notes[] | select(.code == "encrypted").text | test("'"$1"'.*trail ends")]]' \
		'[[],[true]]'
}

@test "probe: the trail ends at an xfrm device" {
	routed pod 1
	nic nic0 2
	ip link add xfrm0 up type xfrm dev nic0 if_id 7
	ip route add 10.9.0.0/24 dev xfrm0
	protect 10.9.0.0/24 if_id 7
	CIPHERTEXT=nic0=4 trails pod 10.9.0.5 "pod/eth0=1 xfrm0=1" "unknown null null null unknown"
	ends_sealed xfrm0
}

@test "probe: the trail ends where an IPsec policy applies" {
	routed pod 1
	nic nic0 2
	protect 10.0.2.2/32
	CIPHERTEXT=nic0=4 trails pod 10.0.2.2 "pod/eth0=1" "unknown null null null unknown"
	ends_sealed nic0
}

@test "probe: the trail ends at MACsec, which is given pieces" {
	routed pod 1
	nic nic0 2
	ip -batch - <<-EOF
		link add macsec0 up arp off link nic0 type macsec encrypt on
		macsec add macsec0 tx sa 0 pn 1 on key 01 ${KEY_HEX:0:32}
		address add 10.0.3.1/24 dev macsec0
	EOF
	CIPHERTEXT=nic0=4 trails pod 10.0.3.2 "pod/eth0=1 macsec0=4" "split macsec0 encryption true unknown"
	ends_sealed macsec0
}

@test "probe: the rules of Open vSwitch choose the port" {
	local root=/opt/switch
	[ -d $root ] || root=''
	PATH+=:$root/usr/bin:$root/usr/lib/openvswitch-switch
	need_program ovs-dpctl
	modprobe openvswitch
	attach pod 1 2 "link add nic0 up type dummy" "link add nic1 up type dummy"
	ip -n pod neighbour replace 10.0.1.9 lladdr 02:00:00:00:01:09 dev eth0
	turn off nic1 tx-udp-segmentation
	undo="ovs-dpctl del-dp dp0"
	ovs-dpctl add-dp dp0 to-pod nic0 nic1
	ovs-dpctl add-flow dp0 'in_port(1),eth(),eth_type(0x0800),ipv4(proto=17),udp(dst=9)' 2
	ovs-dpctl add-flow dp0 'in_port(1),eth(),eth_type(0x0800),ipv4(proto=17),udp(dst=10)' 3
	trails pod 10.0.1.9 "pod/eth0=1 nic0=1" "whole null null true nic"
	assert_json '[.predicted, .fix]' '["mixed",[]]'
	trails pod 10.0.1.9 "pod/eth0=1 nic1=4" "split nic1 feature-off true nic" --dport 10
	assert_json .fix '["gsoctl set nic1 tx-udp-segmentation on"]'
}

@test "probe sends where the route encapsulates, and finds the device" {
	nic nic0 2
	ip -batch - <<-EOF
		address add fd00::1/64 dev nic0 nodad
		route add fd01::/64 encap seg6 mode encap segs fd00::2 dev nic0
	EOF
	run --separate-stderr python3 "$TESTS/harness/overhear.py" gsoctl -j probe --to fd01::2
	# shellcheck disable=SC2154  # bats sets it
	assert_regex "$stderr" '^nic0=[0-9]+$'
	assert_json "$COUNTS" "$stderr"
	assert_json '[.predicted, .agrees, .prediction.segs > 40, .notes[0].code]' \
		'["unknown",null,true,"beyond-prediction"]'
}

@test "probe agrees with a capture on random hosts of every kind" {
	compare_probes 6
}
