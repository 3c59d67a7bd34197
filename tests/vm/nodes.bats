#!/usr/bin/env bats
# Machines as they are really set up, each with one thing broken. Captures judge "path".
# While nothing is broken, doctor has no warning.
# guests: 6.1 7.3
load ../lib/common
load ../lib/doctor
load ../lib/follow

# undo COMMAND: for what clean_up leaves, run before it.
undo() {
	undone="$1; ${undone:-}"
}

teardown() {
	request forget
	eval "${undone:-}"
	clean_up
}

# keep NAME: with VM_OUT=tests/fixtures/machines, this machine becomes one of the golden tests'.
keep() {
	! mountpoint -q /out || gsoctl -A snapshot >"/out/$1.json"
}

# The virtio NIC, because a dummy offloads nothing under a tag.
borrow_eth2() {
	undo "ip -batch - <<<$'link set eth2 down nomaster\naddress flush dev eth2'"
}

@test "a flannel node: pod, bridge, route, vxlan with remotes in its table, bond" {
	ip -batch - <<-EOF
		link add nic0 type dummy
		link add nic1 type dummy
		link add bond0 up type bond mode active-backup
		link set nic0 master bond0
		link set nic1 master bond0
		address add 192.0.2.10/24 dev bond0
		link add cni0 up type bridge
		address add 10.0.1.1/24 dev cni0
		link add flannel.1 up type vxlan id 1 dstport 8472 local 192.0.2.10 dev bond0 nolearning udpcsum
		address add 10.244.0.0/32 dev flannel.1
		route add 10.244.1.0/24 via 10.244.1.0 dev flannel.1 onlink
		neighbour replace 10.244.1.0 lladdr 02:00:00:00:09:01 dev flannel.1
		neighbour replace 192.0.2.12 lladdr 02:00:00:00:09:02 dev bond0
	EOF
	bridge fdb add 02:00:00:00:09:01 dev flannel.1 dst 192.0.2.12
	bridged pod cni0 2
	is_stock
	turn off nic0 tx-udp_tnl-csum-segmentation
	keep flannel

	sees "pod/eth0 flannel.1 bond0 nic0:split" udp pod 10.244.1.5
	follow pod 10.244.1.5
	expect hops=seen verdict=split split_at=nic0 split_netns=null cause=feature-off "end=nic nic0" \
		"types=UDP_L4 UDP_L4 UDP_L4|UDP_TUNNEL_CSUM UDP_L4|UDP_TUNNEL_CSUM"
	fix_gives "pod/eth0 flannel.1 bond0 nic0"
}

@test "a Calico node: proxy ARP for 169.254.1.1, and tunl0 with the gateway as its remote" {
	modprobe ipip
	undo "ip -batch - <<<$'link set tunl0 down\naddress flush dev tunl0'"
	ip -batch - <<-EOF
		netns add pod
		link add cali0 up address ee:ee:ee:ee:ee:ee type veth peer name eth0 netns pod
		route add 10.244.0.2 dev cali0
		link add nic0 up type dummy
		address add 192.0.2.10/24 dev nic0
		link add nic1 up type dummy
		address add 198.51.100.10/24 dev nic1
		route add default via 198.51.100.1
		link set tunl0 up
		address add 10.244.0.1/32 dev tunl0
		route add 10.244.1.0/26 via 192.0.2.12 dev tunl0 onlink
	EOF
	ip -n pod -batch - <<-EOF
		link set eth0 up
		address add 10.244.0.2/32 dev eth0
		route add 169.254.1.1 dev eth0
		route add default via 169.254.1.1
	EOF
	echo 1 >/proc/sys/net/ipv4/conf/cali0/proxy_arp
	echo 0 >/proc/sys/net/ipv4/neigh/cali0/proxy_delay
	is_stock
	turn off nic0 tx-ipxip4-segmentation
	keep calico

	# The pod has not resolved its gateway yet.
	follow pod 10.244.1.5 --proto tcp
	sees "pod/eth0 tunl0 nic0:split" tcp pod 10.244.1.5
	expect hops=seen verdict=split split_at=nic0 split_netns=null cause=feature-off "end=nic nic0"
	fix_gives "pod/eth0 tunl0 nic0"
}

@test "a node with a metadata tunnel: the route names the remote and asks for the checksum" {
	routed pod 1
	nic nic0 2
	nic nic1 3
	ip -batch - <<-EOF
		route add default via 10.0.3.2
		link add gnv0 up arp off type geneve external
		route add 10.244.1.0/24 encap ip id 7 dst 10.0.2.12 csum dev gnv0
		route add 10.244.2.0/24 encap ip id 7 dst 10.0.2.13 dev gnv0
	EOF
	is_stock
	turn off nic0 tx-udp_tnl-csum-segmentation
	keep metadata

	sees "pod/eth0 gnv0 nic0" udp pod 10.244.2.5
	follow pod 10.244.2.5
	expect hops=seen verdict=whole "end=nic nic0"

	sees "pod/eth0 gnv0 nic0:split" udp pod 10.244.1.5
	follow pod 10.244.1.5
	expect hops=seen verdict=split split_at=nic0 split_netns=null cause=feature-off "end=nic nic0"
	fix_gives "pod/eth0 gnv0 nic0"
}

@test "a node with WireGuard: it splits, nothing helps, and the snapshot has no key" {
	need_program wg
	local public far_public far_key=$BATS_TEST_TMPDIR/far key=$BATS_TEST_TMPDIR/key
	echo "$KEY_BASE64" >"$key"
	echo "${KEY_BASE64/aEh1/AAAA}" >"$far_key"
	public=$(wg pubkey <"$key")
	far_public=$(wg pubkey <"$far_key")
	routed pod 1
	routed far 2
	ip -batch - <<-EOF
		link add wg0 up type wireguard
		route add 10.244.1.0/24 dev wg0
	EOF
	ip -n far -batch - <<-EOF
		link add wg0 up type wireguard
		address add 10.244.1.5/24 dev wg0
		route add 10.0.1.0/24 dev wg0
	EOF
	wg set wg0 private-key "$key" peer "$far_public" preshared-key "$key" \
		endpoint 10.0.2.2:51820 allowed-ips 10.244.1.0/24
	nsenter --net=/run/netns/far wg set wg0 private-key "$far_key" listen-port 51820 \
		peer "$public" preshared-key "$key" allowed-ips 10.0.1.0/24
	is_stock
	keep wireguard

	# A capture on wg0 comes before its driver, which splits.
	sees "pod/eth0 wg0 to-far:split => far" udp pod 10.244.1.5
	follow pod 10.244.1.5
	expect "hops=pod/eth0 wg0:split to-far:split" verdict=split split_at=wg0 split_netns=null \
		cause=encryption "end=unknown far/eth0" fix=
	refute_key_in_snapshot

	# Segments that fill the pod's MTU are fragmented, and so fit the veth once they are encrypted.
	sees "pod/eth0 wg0:split to-far:split => far" udp pod 10.244.1.5 size=1472
	ask_once -n pod path --to 10.244.1.5 --size 1472 --segs 4
	expect verdict=split split_at=wg0 "end=unknown far/eth0"
}

@test "a guest on a bridge that filters vlans, over a bond" {
	borrow_eth2
	undo "turn on eth2 tx-tcp-segmentation"
	own vnet0 tso
	own vnet1
	ip -batch - <<-EOF
		link set eth2 down
		link add nic1 type veth
		link add bond0 up type bond mode active-backup primary eth2
		link set eth2 master bond0
		link set nic1 master bond0
		link add br0 up type bridge vlan_filtering 1 vlan_default_pvid 0
		link set bond0 master br0
		link set vnet0 up master br0
		link set vnet1 up master br0
	EOF
	bridge -batch - <<-EOF
		vlan add dev vnet0 vid 10 pvid untagged
		vlan add dev vnet1 vid 20 pvid untagged
		vlan add dev bond0 vid 10
		vlan add dev bond0 vid 20
	EOF
	is_stock
	# The bridge's own flags have no say, and nor has the guest in the other vlan.
	turn off br0 tso
	turn off eth2 tx-tcp-segmentation
	keep guests

	sees "bond0 eth2:split" write vnet0 192.0.2.2 source=192.0.2.1 mac=02:00:00:00:09:01
	ask path --ingress vnet0 --type TCPV4 --to 192.0.2.2 --to-mac 02:00:00:00:09:01 \
		--size 1000 --segs 4
	expect hops=seen verdict=split split_at=eth2 split_netns=null cause=feature-off "end=nic eth2"
	fix_gives "bond0 eth2"
}

@test "wg-quick's full tunnel has no branch that gets past wg0" {
	need_program wg-quick
	need_program nft
	local config=$BATS_TEST_TMPDIR/wg0.conf sender
	routed pod 1
	routed far 2
	ip route add default via 10.0.2.2
	cat >"$config" <<-EOF
		[Interface]
		PrivateKey = $KEY_BASE64
		Address = 10.66.0.2/32
		[Peer]
		PublicKey = $(wg pubkey <<<"${KEY_BASE64/aEh1/AAAA}")
		Endpoint = 10.0.2.2:51820
		AllowedIPs = 0.0.0.0/0
	EOF
	undo "wg-quick down $config; sysctl -qw net.ipv4.conf.all.src_valid_mark=0"
	wg-quick up "$config"
	run -0 nft list ruleset
	assert_output --partial "meta mark set ct mark"

	for sender in . pod; do
		follow $sender 198.51.100.7
		expect "hops~^(pod/eth0 )?wg0:split to-far:split$" verdict=split split_at=wg0 \
			"notes!~^(netfilter|policy-rules):"
	done
	follow . 198.51.100.7 --mark 51820 --no-follow
	expect hops=to-far verdict=whole
}

@test "a NAT router with cake" {
	need_program nft
	borrow_eth2
	undo "nft delete table ip nat; tc qdisc delete dev eth2 root"
	routed lan 1
	ip -batch - <<-EOF
		link set eth2 up
		address add 192.0.2.10/24 dev eth2
		neighbour replace 192.0.2.1 lladdr 02:00:00:00:09:01 dev eth2
		route add default via 192.0.2.1
	EOF
	# Its driver leaves that off, and only the cake is to split.
	gsoctl -q set eth2 tx-udp-segmentation on --skip-unsupported
	tc qdisc add dev eth2 root cake interplanetary bandwidth 100mbit nat
	nft -f - <<-EOF
		table ip nat {
			chain out {
				type nat hook postrouting priority srcnat
				oifname eth2 masquerade
			}
		}
	EOF
	keep nat

	sees "lan/eth0 eth2:split" tcp lan 198.51.100.7
	follow lan 198.51.100.7 --proto tcp
	expect hops=seen verdict=split split_at=eth2 split_netns=null cause=qdisc "end=nic eth2" \
		"notes!~^netfilter:" "fix~no-split-gso"
	fix_gives "lan/eth0 eth2"
	is_stock
	run -0 tc qdisc show dev eth2
	assert_output --regexp "bandwidth 100Mbit .* nat "
}

# start_switch PORT...: the bridge ovs0, which learns and floods.
start_switch() {
	local root=/opt/switch port ports=()
	[ -d $root ] || root=''
	PATH+=:$root/usr/bin:$root/usr/lib/openvswitch-switch
	need_program ovs-vswitchd
	export OVS_RUNDIR=$BATS_TEST_TMPDIR OVS_DBDIR=$BATS_TEST_TMPDIR
	modprobe openvswitch
	ovsdb-tool create "$OVS_DBDIR/conf.db" "$root/usr/share/openvswitch/vswitch.ovsschema"
	ovsdb-server -vconsole:err --remote="punix:$OVS_RUNDIR/db.sock" 3>&- &
	eventually test -S "$OVS_RUNDIR/db.sock"
	ovs-vswitchd -vconsole:err 3>&- &
	undo "kill $!; wait $! || :; ovs-dpctl del-dp ovs-system"
	for port; do ports+=(-- add-port ovs0 "$port"); done
	ovs-vsctl --timeout=60 init -- add-br ovs0 "${ports[@]}"
}

# all_or_nothing ARGUMENT...: gsoctl turns GRO off on the NICs, or refuses.
all_or_nothing() {
	local dev said state=off
	for dev in nic0 nic1; do turn on $dev gro; done
	if ! said=$(gsoctl "$@" 2>&1); then
		assert_regex "$said" "Open vSwitch"
		state=on
	fi
	for dev in nic0 nic1; do assert_flag $dev rx-gro $state; done
}

@test "Open vSwitch: every way out is judged, and --stack reaches the NICs or refuses" {
	attach pod 1 2 "link add nic0 up type dummy" "link add nic1 up type dummy"
	start_switch nic0 nic1 to-pod
	ip link set ovs0 up
	ip -n pod neighbour replace 10.0.1.9 lladdr 02:00:00:00:01:09 dev eth0
	is_stock
	turn off nic1 tx-udp-segmentation
	keep switch

	sees "in any order: pod/eth0 nic0 nic1:split" udp pod 10.0.1.9
	follow pod 10.0.1.9
	expect hops=seen verdict=mixed cause=feature-off "notes~^openvswitch: "
	fix_gives "in any order: pod/eth0 nic0 nic1"

	all_or_nothing set ovs0 gro off --stack
	printf '[ovs0]\ngro = off\nstack = yes\n' >"$BATS_TEST_TMPDIR/policy.conf"
	all_or_nothing apply "$BATS_TEST_TMPDIR/policy.conf"
}
