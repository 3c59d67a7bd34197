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

# The e1000e appears anew, as at boot. udev would keep a name that the guest's init has given.
replug() {
	local driver=/sys/bus/pci/drivers/e1000e slot
	slot=$(basename $driver/0000:*)
	echo "$slot" >$driver/unbind
	echo "$slot" >$driver/bind
	udevadm settle
	card=$(ls "$driver/$slot/net")
}

@test "a NIC gets its settings, and the name that it would have had" {
	cd "$BATS_TEST_TMPDIR"
	links=/run/systemd/network
	name=$(udevadm test-builtin net_id /sys/class/net/eth1 2>/dev/null | sed -n 's/^ID_NET_NAME_PATH=//p')
	mkdir -p $links
	printf '%s\n' '[kind:physical]' gro=on gso=off "[$name,$name.5]" gro=off '[driver:e1000e]' gso=on rx=off >nic.conf
	gsoctl export link nic.conf --directory $links
	start_udev
	replug
	assert_equal "$card" "$name"
	ip link add "$name.5" link "$name" type vlan id 5
	udevadm settle
	assert_flag "$name" rx-gro off
	assert_flag "$name" tx-generic-segmentation on
	assert_flag "$name" rx-checksum off
	assert_flag "$name.5" rx-gro off

	# netplan writes such a file for a card that is defined by its name alone.
	rm $links/*
	printf '%s\n' '[Match]' "OriginalName=$name" '[Link]' GenericReceiveOffload=false >$links/10-netplan-card.link
	udevadm control --reload
	replug
	assert_equal "$card" "$name"
	assert_flag "$name" rx-gro off

	ln -s /dev/null $links/99-default.link
	printf '%s\n' '[eth1]' gro=off >nic.conf
	gsoctl export link nic.conf --directory $links
	udevadm control --reload
	replug
	assert_equal "$card" eth1
	assert_flag eth1 rx-gro off
	ethtool -K eth1 gro on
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
