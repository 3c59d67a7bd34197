# Exported files under the real udev, and diff on a bond and real drivers.
# guests: 6.1
load ../lib/common
load ../lib/provisioning

teardown() {
	[ ! -e /run/udev/control ] || udevadm control --exit || :
	clean_up
	unshadow
	rm -rf /run/udev /run/systemd/network
}

start_udev() {
	cp /usr/lib/udev/rules.d/{75-net-description,80-net-setup-link}.rules .
	shadow /usr/lib/udev/rules.d
	cp ./*.rules /usr/lib/udev/rules.d
	/usr/lib/systemd/systemd-udevd --resolve-names=never 3>&- &
	eventually udevadm control --ping --timeout=2
}

@test "udev brings devices to the state that apply does" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '[x*]' gro=on rxvlan=off gso_max_segs=20 '[xa]' rx=off tx-tcp-segmentation=off gro=off \
		txvlan=off tx-vlan-stag-hw-insert=off '[xb]' tx=off gso=off gso_max_size=32k >names.conf
	printf '%s\n' '[kind:dummy]' tx-tcp6-segmentation=off >kinds.conf
	make_devices() {
		ip link add xa type veth peer name xb
		ip link add xc type veth peer name plain
		ip link add d0 type dummy
	}
	state() {
		ethtool -k '*' | awk '/^Features/ { name = $3 } NF { print name, $0 }' | sort
		ip -d -j link | jq -c 'map([.ifname, .gso_max_size, .gso_max_segs]) | sort'
	}
	make_devices
	untouched=$(state)
	gsoctl apply -q names.conf kinds.conf
	applied=$(state)
	assert [ "$applied" != "$untouched" ]
	clean_up

	mkdir -p /run/systemd/network
	gsoctl export link names.conf --directory /run/systemd/network
	gsoctl export link kinds.conf >/run/systemd/network/71-kinds.link
	start_udev
	make_devices
	udevadm settle
	assert_equal "$(state)" "$applied"
}

@test "a NIC gets its settings under the name that udev is about to give it" {
	cd "$BATS_TEST_TMPDIR"
	name=$(udevadm test-builtin net_id /sys/class/net/eth1 2>/dev/null | sed -n 's/^ID_NET_NAME_PATH=//p')
	printf '%s\n' '[kind:physical]' gro=on gso=off "[$name,$name.5]" gro=off '[driver:e1000e]' gso=on rx=off >nic.conf
	mkdir -p /run/systemd/network
	gsoctl export link nic.conf --directory /run/systemd/network
	ip link set eth1 down
	assert_flag eth1 rx-gro on
	start_udev
	udevadm trigger --action=add --settle /sys/class/net/eth1
	ip link add "$name.5" link "$name" type vlan id 5
	udevadm settle
	assert_flag "$name" rx-gro off
	assert_flag "$name" tx-generic-segmentation on
	assert_flag "$name" rx-checksum off
	assert_flag "$name.5" rx-gro off
	udevadm control --exit
	ethtool -K "$name" gro on rx on
	ip link set "$name" name eth1
}

@test "a NIC keeps its name where the default file is masked" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '[eth2]' gro=off >nic.conf
	mkdir -p /run/systemd/network
	ln -s /dev/null /run/systemd/network/99-default.link
	gsoctl export link nic.conf --directory /run/systemd/network
	ip link set eth2 down
	start_udev
	udevadm trigger --action=add --settle /sys/class/net/eth2
	assert_flag eth2 rx-gro off
	ethtool -K eth2 gro on
}

# netplan writes such a file for a card that is defined by its name alone.
@test "udev applies a file for a card's new name once it has renamed the card" {
	name=$(udevadm test-builtin net_id /sys/class/net/eth0 2>/dev/null | sed -n 's/^ID_NET_NAME_PATH=//p')
	cd "$BATS_TEST_TMPDIR"
	mkdir -p /run/systemd/network
	printf '%s\n' '[Match]' "OriginalName=$name" '[Link]' GenericReceiveOffload=false \
		>/run/systemd/network/10-netplan-card.link
	ip link set eth0 down
	start_udev
	udevadm trigger --action=add --settle /sys/class/net/eth0
	eventually has_flag "$name" rx-gro off
	udevadm control --exit
	ethtool -K "$name" gro on
	ip link set "$name" name eth0
}

@test "a failover is one line of diff, and a snapshot has the firmware's version" {
	cd "$BATS_TEST_TMPDIR"
	ip link add bond0 up type bond mode active-backup
	for port in p0 p1; do ip link add $port master bond0 type dummy; done
	ip link set bond0 type bond active_slave p0
	eventually sh -c 'ip link show bond0 | grep -q "state UP"'
	gsoctl snapshot >before.json
	ip link set bond0 type bond active_slave p1
	run -1 gsoctl diff before.json
	assert_output 'bond0: active: p0 -> p1'

	firmware=$(ethtool -i eth0 | sed -n 's/^firmware-version: //p')
	jq '(.namespaces[0].devices[] | select(.name == "eth0").firmware_version) = "0.1"' before.json >old.json
	run -1 gsoctl diff old.json before.json
	assert_output "eth0: firmware_version: 0.1 -> $firmware"
}
