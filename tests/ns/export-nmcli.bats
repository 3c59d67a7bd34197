# export nmcli, judged by Debian's NetworkManager, which runs on a bus of its own.
# shellcheck disable=SC2016,SC2154  # an odd name; bats sets $stderr
load ../lib/common
load ../lib/provisioning
load ../lib/managers

setup() {
	need_managers
	cd "$BATS_TEST_TMPDIR" || return
	mkdir bin profiles
	write_lines bin/nmcli '#!/bin/sh' "LD_LIBRARY_PATH='$MANAGER_LIBRARIES' exec '$MANAGERS/usr/bin/nmcli' \"\$@\""
	chmod +x bin/nmcli
	PATH=$PWD/bin:$PATH
	export DBUS_SYSTEM_BUS_ADDRESS=unix:path=/run/bus
}

teardown() {
	clean_up
	rm -rf /run/NetworkManager /run/bus
}

# It gets a host name, /var/lib and /etc/NetworkManager of its own. With a read-only /sys, it does
# not wait for udev.
start_daemon() {
	write_lines bus.conf "<busconfig><listen>$DBUS_SYSTEM_BUS_ADDRESS</listen><policy context='default'>" \
		"<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>"
	PATH=$PATH:$MANAGERS/usr/bin LD_LIBRARY_PATH=$MANAGER_LIBRARIES \
		dbus-daemon --nofork --config-file=bus.conf &>bus.log 3>&- &
	eventually test -S /run/bus
	write_lines nm.conf '[main]' plugins=keyfile dns=none rc-manager=unmanaged systemd-resolved=false \
		hostname-mode=none auth-polkit=false 'no-auto-default=*' '[keyfile]' "path=$PWD/profiles" \
		'[device]' 'match-device=interface-name:*,except:interface-name:peer*,except:type:bridge' managed=1
	LD_LIBRARY_PATH=$MANAGER_LIBRARIES unshare --uts --mount sh -ec '
		mount -t tmpfs state /var/lib
		[ ! -d /etc/NetworkManager ] || mount -t tmpfs config /etc/NetworkManager
		mount -o remount,bind,ro /sys
		exec "$0" --debug --config="$PWD/nm.conf" --system-config-dir="$PWD/none"' \
		"$MANAGERS/usr/sbin/NetworkManager" &>nm.log 3>&- &
	eventually nmcli general status &>/dev/null
}

# profile NAME DEVICE [PROPERTY VALUE...]: prints its UUID.
profile() {
	nmcli connection add type ethernet con-name "$1" ifname "$2" autoconnect no ipv4.method disabled \
		ipv6.method disabled "${@:3}" | grep -oE '[0-9a-f-]{36}'
}

# connect DEVICE UUID
connect() {
	eventually nmcli connection up uuid "$2" ifname "$1" >/dev/null
}

saved() {
	grep -r '' profiles | grep -v :timestamp= | sort
}

is_external() {
	nmcli -g GENERAL.STATE device show "$1" | grep -q externally
}

@test "the script changes the offloads of the active profile, and nothing else" {
	odd='a"$(>hit)'\'
	veth eth0 peer0
	veth "$odd" peer1
	start_daemon
	profile uplink eth0
	uuid=$(profile uplink eth0)
	profile uplink eth0
	connect eth0 "$uuid"
	connect "$odd" "$(profile odd "$odd")"
	# The first change also writes out what a profile implies.
	nmcli connection modify uuid "$uuid" autoconnect no
	before=$(saved)

	policy '[eth0,a"$(>hit)\x27]' 'tso = off' 'gro = off' '[eth0]' 'gro = on'
	gsoctl export nmcli policy.conf >script
	run -0 sh script
	assert_equal "$(saved | grep -vE ':(feature-.*|\[ethtool\])?$')" "$(grep -v ':$' <<<"$before")"
	assert_equal "$(grep -l feature- profiles/* | wc -l)" 2
	connect eth0 "$uuid"
	nmcli connection up odd
	assert_flag eth0 rx-gro on
	assert_flag eth0 tx-tcp6-segmentation off
	assert_flag "$odd" tx-tcp-segmentation off
	assert [ ! -e hit ]
}

@test "the script leaves out a device without a saved profile of its own, and fails" {
	for number in 0 1 2 3 4; do veth eth$number peer$number; done
	ip link add docker0 up type bridge
	ip address add 172.17.0.1/16 dev docker0
	ip link set peer4 master docker0
	start_daemon
	eventually is_external docker0
	connect eth0 "$(profile good eth0)"
	connect eth1 "$(profile passing eth1 save no)"
	uuid=$(profile shared '*' connection.multi-connect multiple)
	connect eth2 "$uuid"
	connect eth3 "$uuid"

	policy '[docker0,eth1,eth2,eth4,absent,eth0]' gro=on
	gsoctl export nmcli policy.conf >script
	run -1 sh script
	assert_line --regexp '^docker0: left out: its profile is not a saved one'
	assert_line --regexp '^eth1: left out: its profile is not a saved one'
	assert_line --regexp '^eth2: left out: .* on other devices too'
	assert_line --regexp '^eth4: left out: it has no active profile'
	assert_line --partial "'absent' not found"
	assert_equal "$(echo profiles/*)" 'profiles/good.nmconnection profiles/shared.nmconnection'
	assert_equal "$(grep -l feature-gro=true profiles/*)" profiles/good.nmconnection
	is_external docker0
}

@test "nmcli takes every feature that is exported for it" {
	mapfile -t names < <(gsoctl snapshot | jq -r '.features[] | select(. != "")')
	# With one member on, no group stands for the others.
	policy '[eth0]' "${names[@]/%/ = off}" tx-checksum-ipv4=on tx-scatter-gather=on tx-tcp-segmentation=on
	run -1 --separate-stderr gsoctl export nmcli policy.conf
	assert_regex "$stderr" 'eth0: vlan-challenged is left out'
	read -ra settings < <(sed -n 's/^offloads eth0 \(.*\) || .*/\1/p' <<<"$output")
	nmcli --offline connection add type ethernet "${settings[@]}" >eth0.profile
	assert_equal $(($(grep -c ^feature- eth0.profile) + ${#stderr_lines[@]})) ${#names[@]}

	# Its own names, read as a policy, mean the same.
	{ echo '[eth0]' && grep ^feature- eth0.profile; } >back.conf
	assert_equal "$(gsoctl export nmcli back.conf)" "$output"
}

@test "a name with control bytes is left out, and never printed raw" {
	policy '[a\x1b]0\x07,b\xff,eth0]' gro=off
	run -1 gsoctl export nmcli policy.conf
	assert_output --partial 'a\x1b]0\x07: left out'
	assert_equal "$(LC_ALL=C tr -d '\t\n -~' <<<"$output")" ''
}
