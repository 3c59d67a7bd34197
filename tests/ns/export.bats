# export, judged by Debian's udev and netplan. Real cards are in tests/vm/fleets.bats.
# shellcheck disable=SC2154  # bats sets $stderr
load ../lib/common
load ../lib/provisioning
load ../lib/managers

LINKS=/etc/systemd/network

setup() {
	need_program udevadm
	cd "$BATS_TEST_TMPDIR" || return
	shadow $LINKS
	shadow /usr/lib/systemd/network
	write_lines /usr/lib/systemd/network/99-default.link '[Match]' 'OriginalName=*' '[Link]' \
		'NamePolicy=keep path' MACAddressPolicy=persistent
}

teardown() {
	clean_up
	unshadow
	rm -rf /run/udev /run/systemd/network
}

# plug DEV...: udev applies its file to each, and tells which that is and what name it gives.
plug() {
	for dev; do udevadm test-builtin net_setup_link "/sys/class/net/$dev" 2>/dev/null; done
}

# udev leaves the loopback device alone.
state() {
	ip -d -j link | jq -c 'map(select(.ifname != "lo") | [.ifname, .gso_max_segs]) | sort'
	ethtool -k '*' | awk '/^Features/ { name = $3 } /^generic-/ && name != "lo:" { print name, $0 }'
}

# image: a tree with this machine's udev and its default file.
image() {
	mkdir -p root/{etc/netplan,etc/systemd/network,usr/bin,usr/lib/systemd/network}
	cp "$(command -v udevadm)" root/usr/bin
	cp /usr/lib/systemd/network/99-default.link root/usr/lib/systemd/network
}

# "netplan generate" runs this, and may then tell this machine's udev to reload.
generate() {
	unpacked usr/libexec/netplan/generate --root-dir "$PWD/root"
}

# site YAML: what netplan has been told, and has generated.
site() {
	echo "network: {version: 2, $1}" | install -m 600 /dev/stdin root/etc/netplan/01-site.yaml
	generate
}

generated() {
	grep -r '' root/run | sort
}

@test "a device is named and set up as it was without the export" {
	policy '[a0]' gro=on
	outcome() {
		ip link add a0 address 02:00:00:00:00:01 type veth peer name b0
		plug a0 | grep ID_NET_NAME= || :
		ip -j link show a0 | jq -c '.[] | [.mtu, .txqlen, .ifalias]'
	}
	compare() {
		rm -f $LINKS/98-gsoctl-*
		before=$(outcome | grep -vx ID_NET_NAME=a0)
		ip link delete a0
		gsoctl export -q link policy.conf --directory $LINKS
		assert_equal "$(outcome | grep -vx ID_NET_NAME=a0)" "$before"
		assert_flag a0 rx-gro on
		ip link delete a0
	}
	mkdir $LINKS/99-default.link.d
	write_lines $LINKS/99-default.link.d/site.conf $'\xef\xbb\xbf[Link]\r' "Alias=one \\" '# no' two MTUBytes=1400
	compare
	assert_equal "$before" '[1400,1000,"one  two"]'

	write_lines $LINKS/99-default.link '[Match]' 'OriginalName=*' '[Link]' Name=lan0 TransmitQueueLength=7
	compare
	assert_regex "$before" 'lan0.*1400,7'

	ln -sf /dev/null $LINKS/99-default.link
	compare
	assert_equal "$before" '[1500,1000,null]'
	run ! grep Policy $LINKS/98-gsoctl-1.link
}

@test "an export into an image goes by that image" {
	image
	policy '[eth0]' gro=off
	gsoctl export -q link policy.conf --directory root$LINKS
	grep -qx 'NamePolicy=keep path' root$LINKS/98-gsoctl-1.link
	: >root$LINKS/99-default.link
	gsoctl export -q link policy.conf --directory root$LINKS
	run ! grep Policy root$LINKS/98-gsoctl-1.link

	mkdir -p root/run/systemd/network
	run -2 gsoctl export link policy.conf --directory root/run/systemd/network
	assert_output --partial "root$LINKS has an export already"
}

@test "a virtual device gets its settings whatever its name looks like" {
	veth enp3s0.100 eni1a2b3c
	veth eno1 ens3-br
	veth enp9s0 other
	for selector in 'enp3s0.100,eni*,eno1,ens3-br,enp9*' driver:VETH; do
		policy "[$selector]" "gso_max_segs=${#selector}"
		gsoctl export -q link policy.conf --directory $LINKS
		plug enp3s0.100 eni1a2b3c eno1 ens3-br enp9s0 other
		gsoctl check policy.conf
	done
}

@test "a name that udev gives is also matched by the property that holds it" {
	matches() {
		policy "[$1]" gro=off
		gsoctl -j export link policy.conf | jq -r '.files[].text' |
			grep -oE 'OriginalName|ONBOARD|SLOT|PATH' | xargs
	}
	for name in eth0 wlan0 ib0 encap0 enxyz ens enp3s0.100 'veth*' '*' all; do
		assert_equal "$name $(matches "$name")" "$name OriginalName"
	done
	assert_equal "$(matches enp3s0f1)" 'OriginalName PATH'
	assert_equal "$(matches 'wlp*')" 'OriginalName PATH'
	assert_equal "$(matches eno1)" 'OriginalName ONBOARD'
	assert_equal "$(matches ens192)" 'OriginalName SLOT'
	assert_equal "$(matches 'en*')" 'OriginalName ONBOARD SLOT PATH'

	policy '[enx0200c0000201,lo]' gro=off
	run -1 --separate-stderr gsoctl -j export link policy.conf
	assert_json '[.files, .omissions[].code]' '[[],"named-by-file","selector"]'
}

@test "udev gives random policies the effect that apply does" {
	local devices=(xa xb ya yb xbr ym) selectors settings=(gro={on,off} gso={on,off} gso_max_segs={7,8,9})
	selectors=(all 'x*' 'xb*' 'y*' xa ya xbr kind:{veth,bridge,vxlan} driver:{veth,bridge} mac:02:00:00:00:00:01)
	ip link add xa address 02:00:00:00:00:01 type veth peer name ya
	veth xb yb
	ip link add xbr type bridge
	ip link add ym type vxlan id 1 dstport 4789
	write_lines /usr/lib/systemd/network/99-default.link '[Match]' 'OriginalName=*'
	reset() {
		gsoctl set -q 'x*,y*' gro off gso on gso_max_segs 100
	}
	RANDOM=${SEED:-1}
	for ((round = 0; round < ${ROUNDS:-12}; round++)); do
		for _ in 1 2 3 4 5; do
			echo "[${selectors[RANDOM % ${#selectors[@]}]}]"
			echo "${settings[RANDOM % ${#settings[@]}]}"
		done >policy.conf
		cat policy.conf
		reset
		gsoctl apply -q policy.conf
		applied=$(state)
		reset
		gsoctl export -q link policy.conf --directory $LINKS
		plug "${devices[@]}" >/dev/null
		assert_equal "$(state)" "$applied"
	done
}

@test "two globs that a device can both match are reported, and too many mixes are refused" {
	policy '[e*]' gro=off '[*0]' gso=off
	run -1 --separate-stderr gsoctl -j export link policy.conf
	assert_json '[.omissions[].code]' '["overlap"]'
	policy "[$(echo a{1..40} driver:d{1..40} | tr ' ' ,)]" gro=off
	run -2 gsoctl export link policy.conf
	assert_output --partial 'more than 1000'
}

@test "a file that udev would apply instead is named" {
	write_lines $LINKS/10-lan.link '[Match]' MACAddress=02:00:00:00:00:01 '[Link]' Name=lan0
	policy '[lan0,eth0]' gro=off
	run -1 --separate-stderr gsoctl export link policy.conf
	assert_regex "$stderr" "lan0: left out where $LINKS/10-lan.link matches"
	assert_equal "$(grep OriginalName <<<"$output")" OriginalName=eth0
	policy '[driver:veth]' gro=off
	run -1 gsoctl export link policy.conf

	# Where udev runs, its record tells whether a file has taken a device.
	mv $LINKS/10-lan.link /usr/lib/systemd/network
	mkdir -p /run/udev/data
	veth a0 b0
	udevadm test /sys/class/net/a0 &>/dev/null
	run -0 gsoctl export link policy.conf
	ip link set a0 address 02:00:00:00:00:01
	echo Name= >>/usr/lib/systemd/network/10-lan.link
	udevadm test /sys/class/net/a0 &>/dev/null
	run -1 gsoctl export link policy.conf
	assert_output --partial '10-lan.link matches'
}

@test "no device is taken from a file that udev tries later" {
	veth a0 b0
	write_lines $LINKS/99-custom.link '[Match]' OriginalName=a0 '[Link]' Name=lan0
	policy '[a0,b0,kind:veth]' gro=on
	run -1 --separate-stderr gsoctl -j export link policy.conf --directory $LINKS
	assert_json '[.omissions[].code]' '["later-file","later-file"]'
	run plug a0 b0
	assert_line ID_NET_NAME=lan0
	assert_flag b0 rx-gro on
}

@test "a key is written if the machine's udev has it" {
	image
	policy '[eth0]' gro-list=on gro=on
	printf '%s\0' Link.GenericReceiveOffload >root/usr/bin/udevadm
	run -1 gsoctl export link policy.conf --directory root$LINKS
	assert_output --partial 'it takes GenericReceiveOffloadList=, which only a newer systemd has'
	printf '%s\0' Link.GenericReceiveOffloadList >>root/usr/bin/udevadm
	run -0 gsoctl export link policy.conf --directory root$LINKS
	grep -qx GenericReceiveOffloadList=yes root$LINKS/98-gsoctl-1.link
	policy '[kind:veth]' gro=on
	run -1 gsoctl export link policy.conf --directory root$LINKS
	assert_output --partial 'it takes Kind='

	# The real udev knows every key that is written for it.
	mapfile -t names < <(gsoctl snapshot | jq -r '.features[] | select(. != "")')
	policy '[kind:veth]' "${names[@]/%/ = off}" gso_max_segs=9 gso_max_size=32k
	run -1 gsoctl export link policy.conf --directory $LINKS
	assert [ "$(grep -c '=no$' $LINKS/98-gsoctl-1.link)" -ge 13 ]
	run -0 udevadm test-builtin net_setup_link /sys/class/net/lo
	assert_output --partial 98-gsoctl-1.link
	refute_output --partial 'Unknown key'
}

@test "a checksum that has no key points to the group that has" {
	policy '[eth0]' 'tx-checksum-ip-generic = off'
	run -1 gsoctl export link policy.conf
	assert_output --partial "no such setting; 'tx = off' can be exported, and covers it"
	veth eth0 b0
	write_lines group.conf '[eth0]' 'tx = off'
	gsoctl export -q link group.conf --directory $LINKS
	plug eth0
	gsoctl check policy.conf
}

@test "netplan generates nothing new but the offloads" {
	need_managers
	image
	site 'ethernets: {uplink: {match: {macaddress: "02:00:00:00:00:01"}, set-name: eth0, dhcp4: true},
		"on": {mtu: 9000}, eth2: {wakeonlan: true, renderer: NetworkManager}}'
	before=$(generated)
	policy '[eth0,on,eth2]' rx=off tx=on tso=off gso=on gro=off lro=off '[on]' tso=on
	for _ in once again; do
		run -0 gsoctl export netplan policy.conf --directory root/etc/netplan
		run -0 generate
		assert_output ''
		assert_equal "$(generated | grep -v Offload=)" "$before"
	done
	assert_equal "$(generated | grep -c Offload=)" 21
	assert_equal "$(generated | grep -E 'TCP6.*=(true|1)' | cut -d: -f1)" root/run/systemd/network/10-netplan-on.link

	run -1 gsoctl export link policy.conf --directory root$LINKS
	assert_output --partial "10-netplan-uplink.link matches, since udev applies only that file; 'export netplan'"
}

@test "netplan is given no device whose set-up that would change" {
	need_managers
	image
	site 'ethernets: {lan: {match: {name: "eth*"}, dhcp4: true, mtu: 1400}, ens3: {dhcp4: true}, p0: {mtu: 1400}},
		bonds: {uplink: {interfaces: [p0], mtu: 1400}}, vlans: {mgmt: {id: 5, link: uplink}},
		wifis: {radio: {mtu: 1400, access-points: {home: {}}}}'
	before=$(generated)
	policy '[eth0,ens3,uplink,mgmt,radio,absent,p0]' gro=off
	run -1 --separate-stderr gsoctl -j export netplan policy.conf --directory root/etc/netplan
	assert_json '[.omissions[].code] | [length, unique]' '[6,["no-definition"]]'
	run -0 generate
	assert_equal "$(generated | grep -v 'p0.link:GenericReceiveOffload=')" "$before"

	# The definition may be gone.
	policy '[p0]' gro=on
	touch -d '1 hour ago' root/run/systemd/network/*
	run -1 gsoctl export netplan policy.conf --directory root/etc/netplan
	assert_output --partial "run 'netplan generate' first"
}

@test "what a manager cannot express is listed, and the rest is exported" {
	policy '[eth0]' stack=yes gro=off uso=on gso_max_size=192k '[route:default]' gro=on \
		'[eth1]' netns=pod gro=on '[v*,!v1]' gro=on '[driver:igb]' lro=off force=yes
	run -1 --separate-stderr gsoctl export link policy.conf
	assert_line GenericReceiveOffload=no
	assert_line Driver=igb
	assert_regex "$stderr" 'eth0: tx-udp-segmentation is left out.*these are 3 files'
	run -1 --separate-stderr gsoctl -j export link policy.conf
	assert_json '[.omissions[].code]' '["stack","selector","netns","exclusion","setting","value"]'
	run -1 --separate-stderr gsoctl export nmcli policy.conf
	assert_regex "$stderr" 'policy.conf:13: driver:igb: left out'
	run -2 gsoctl export wicked policy.conf
}

@test "several files are not written into one" {
	policy '[a0]' gro=off '[b0]' gso=off
	run -2 sh -c 'gsoctl export link policy.conf >joined.link'
	assert_output --partial 'do not work as one'
	assert [ ! -s joined.link ]
	gsoctl -j export link policy.conf >files.json
	policy '[enp3s0]' gro=off
	gsoctl export link policy.conf >joined.link
}

@test "--directory replaces an earlier export, and nothing else" {
	mkdir links
	touch links/10-mine.link links/98-gsoctl-mine.link
	policy '[a0,b0,c0]' gro=off
	run -0 gsoctl export link policy.conf --directory links
	policy '[c0]' gro=maybe
	run -2 gsoctl export link policy.conf --directory links
	policy '[route:default]' gro=off
	run -1 gsoctl export link policy.conf --directory links
	assert_output --partial 'links is as it was'
	assert [ -e links/98-gsoctl-3.link ]
	policy '[c0]' gro=on
	run -0 gsoctl -j export link policy.conf --directory links
	assert_json '.removed | sort' '["98-gsoctl-2.link","98-gsoctl-3.link"]'
	assert_equal "$(cd links && echo *)" '10-mine.link 98-gsoctl-1.link 98-gsoctl-mine.link'
	run -0 cat links/98-gsoctl-1.link
	assert_line OriginalName=c0
	run ! gsoctl export link policy.conf --directory missing
	assert_output --partial 'cannot write to missing'
}

@test "a full disk leaves the earlier export" {
	policy '[a0,b0]' gro=off
	gsoctl export -q link policy.conf --directory $LINKS
	before=$(grep -r '' $LINKS)
	mount -o remount,nr_blocks=4 $LINKS
	policy '[c0,d0,e0,f0,g0]' gro=on
	run -7 gsoctl export link policy.conf --directory $LINKS
	assert_output --partial 'No space left on device'
	assert_equal "$(grep -r '' $LINKS)" "$before"
}

@test "an error or a signal at any step leaves all or nothing, and the status tells which" {
	need_program strace
	contents() {
		find $LINKS -type f | sort | xargs tail -v
	}
	traced() {
		ASAN_OPTIONS=detect_leaks=0 strace -o calls "$@" gsoctl export -q link policy.conf --directory $LINKS
	}
	earlier() {
		rm -f $LINKS/*
		for number in 1 3; do echo old >$LINKS/98-gsoctl-$number.link; done
	}
	# One file is replaced, one is added and one is removed.
	policy '[a0,b0]' gro=off
	earlier
	old=$(contents)
	traced -e trace=/^fsync,/^rename
	new=$(contents)
	assert_equal "$(grep -oE '^(fsync|rename)' calls | xargs)" 'fsync fsync rename rename fsync'

	for step in write:{1,2} fsync:{1,2,3} /^link:{1,2} /^rename:{1,2} /^unlink:1; do
		earlier
		run -7 traced -e "inject=${step%:*}:error=ENOSPC:when=${step#*:}"
		assert_equal "$step $(contents)" "$step $old"
		run -0 traced -e "inject=${step%:*}:signal=TERM:when=${step#*:}"
		assert_equal "$step $(contents)" "$step $new"
	done
}

@test "a policy takes the three managers' names" {
	veth a0 b0
	policy '[a0]' 'receive-checksum-offload: false' 'ethtool.feature-gro on' 'TCPSegmentationOffload=no' \
		'feature-txvlan=false' 'GenericSegmentOffloadMaxSegments=9' '[b0]' 'tcp-segmentation-offload: false' \
		GenericReceiveOffloadList=yes
	gsoctl apply -q policy.conf
	assert_flag a0 rx-checksum off
	assert_flag a0 rx-gro on
	assert_flag a0 tx-vlan-offload off
	assert_flag a0 tx-tcp-segmentation off
	assert_flag a0 tx-tcp6-segmentation on
	assert_flag b0 tx-tcp6-segmentation off
	assert_flag b0 rx-gro-list on
	assert_equal "$(ip -d -j link show a0 | jq '.[0].gso_max_segs')" 9
}

@test "each of thousands of sections gets its own settings, and those of the patterns around it" {
	{
		printf '%s\n' '[up*]' rx=on
		seq 2000 | sed 's/.*/[up&]\ngso_max_segs=&/'
		printf '%s\n' '[up19*]' gro=on '[up1999]' gro=off
	} >policy.conf
	gsoctl -j export link policy.conf | jq -r '.files[].text | [scan("(?:OriginalName|ReceiveChecksum\\w+|Generic\\w+)=(.*)")[]] | join(" ")' >got
	seq 2000 | sed -E 's/^1999$/up& yes no &/; s/^19.*/up& yes yes &/; s/^[0-9]+$/up& yes &/' >wanted
	printf '%s\n' 'up19* yes yes' 'up* yes' >>wanted
	diff <(sort got) <(sort wanted)
	assert_equal "$(grep -A 999 -F 'up19*' got | grep -c '^up19[0-9 ]')" 0
	assert_equal "$(tail -n 1 got)" 'up* yes'
}

@test "an endless .link file is refused" {
	policy '[a0]' gro=on
	ln -s /dev/zero $LINKS/10-endless.link
	run -2 gsoctl export link policy.conf
	assert_output --partial "10-endless.link: larger than the limit of 1 MiB"
}
