#!/usr/bin/env bats
# bisect and doctor on sick cards with real drivers. The first two kinds are each wired to a twin, in
# the namespace "far".
# guests: 6.12
# cards: igb@1 igb@1 e1000e@2 e1000e@2 vmxnet3 e1000
load ../lib/common
load ../lib/doctor

setup_file() {
	ip netns add far
	ip -batch - <<-EOF
		link set eth1 netns far
		link set eth3 netns far
	EOF
	# QEMU's igb spoils the inner checksum of a vxlan that has an outer one.
	ends() {
		cat <<-EOF
			link set $1 up
			link set $2 up
			address add 192.0.2.$3/24 dev $1
			address add 198.51.100.$3/24 dev $2
			link add vx0 up type vxlan id 1 dstport 4789 udpcsum remote 192.0.2.$4 dev $1
			address add 10.9.0.$3/24 dev vx0
		EOF
	}
	ends eth0 eth2 1 2 | ip -batch -
	ends eth1 eth3 2 1 | ip -n far -batch -
	# Only the near card is to be at fault.
	ip netns exec far ethtool -K eth1 tx off >/dev/null
	eventually answers 10.9.0.2
	eventually answers 198.51.100.2
}

setup() {
	before=$(all_flags)
}

# The devices stay for the next test.
teardown() {
	jobs -p | xargs -r kill
	assert_equal "$(all_flags)" "$before"
}

answers() {
	busybox ping -qc 1 -W 1 "$1" >/dev/null
}

is_listening() {
	[ -n "$(ip netns exec far ss -Hltn)" ]
}

CURE='[.cure[] | "\(.name) \(.setting) \(.value) \(.driver)"] | join(", ")'

@test "bisect: a command finds the checksums that the igb spoils in a vxlan" {
	ip netns exec far busybox httpd -f -p 80 -h /etc 3>&- &
	eventually is_listening
	fetch=(busybox wget -qO /dev/null http://10.9.0.2/passwd)
	run -124 timeout 2 "${fetch[@]}"

	run --separate-stderr -0 gsoctl -j bisect --to 10.9.0.2 --seconds 2 -- "${fetch[@]}"
	assert_json "$CURE" "eth0 tx-checksum-ip-generic off igb"
	assert_json '[(.runs | length) <= 12, .cure[0].firmware != null, .kernel]' "[true,true,\"$(uname -r)\"]"
	assert_equal "$(all_flags)" "$before"

	jq -r .policy <<<"$output" | gsoctl -q apply -
	timeout 20 "${fetch[@]}"
	ethtool -K eth0 tx on >/dev/null
}

@test "bisect: a sink finds them too, although they keep it from being reached" {
	ip netns exec far gsoctl -q sink --listen 10.9.0.2 3>&- &
	eventually is_listening
	run --separate-stderr -0 gsoctl -j bisect --to 10.9.0.2 --seconds 3
	assert_json "$CURE" "eth0 tx-checksum-ip-generic off igb"
	assert_json '.runs[0].failed | any(. == "tcp-small")' true
}

@test "bisect: it waits for the carrier of an e1000e, which resets when rx changes" {
	resets=$(</sys/class/net/eth2/carrier_down_count)
	# shellcheck disable=SC2016  # expanded by the inner shell
	run --separate-stderr -0 gsoctl -j bisect eth2 -- sh -c '
		grep -q 1 /sys/class/net/eth2/carrier && busybox ping -qc 1 198.51.100.2 || exit 9
		case $(ethtool -k eth2) in *"rx-checksumming: on"*) exit 1 ;; esac'
	assert_json "$CURE" "eth2 rx-checksum off e1000e"
	assert_json '[.runs[].status] | unique' '[0,1]'
	assert_equal "$(</sys/class/net/eth2/carrier)" 1
	assert [ "$(</sys/class/net/eth2/carrier_down_count)" -gt "$resets" ]
}

@test "bisect: the known workaround of the e1000e comes before the igb's segmentation" {
	run -0 gsoctl -j bisect eth0,eth2 --dry-run -- true
	assert_json '[.suspects[:3][].name]' '["eth2","eth2","eth0"]'
}

@test "bisect: it leaves alone a vlan filter, and what else is no offload" {
	ip link add bond0 up type bond
	ethtool -K eth0 rx-all on
	assert_flag bond0 rx-vlan-filter on
	run --separate-stderr -1 gsoctl -j bisect bond0,eth0 -- sh -c \
		"ethtool -k bond0 | grep 'rx-vlan-filter: on' && ethtool -k eth0 | grep 'rx-all: on' && exit 7"
	assert_json '[.outcome, .runs[].status]' '["no-cure",7,7]'
	assert_json '[.suspects[].setting | select(test("filter|ntuple|rx-all|tc-offload"))]' '[]'
	ethtool -K eth0 rx-all off
	ip link delete bond0
}

# nothing_undoes CARD ADDRESS: no command offers to turn anything back on.
nothing_undoes() {
	local said
	said=$(gsoctl doctor --all || :; gsoctl path --to "$2" --proto tcp || :; gsoctl explain "$1" || :)
	! grep "gsoctl set $1 .* on" <<<"$said" || fail "$said"
}

@test "doctor: the far side of the igb reports its bad checksums, and names bisect" {
	seq 10 | xargs -P 10 -I{} timeout 2 busybox nc 10.9.0.2 81 || :
	run -1 ip netns exec far gsoctl doctor
	assert_line --regexp '^warning +packets arrive with wrong checksums.* TCP segments'
	assert_line --regexp '^ +fix: gsoctl bisect -- COMMAND$'
}

@test "doctor: a hang of an e1000e gets the workaround, which nothing offers to undo" {
	is_stock
	bus=$(basename "$(readlink /sys/class/net/eth2/device)")
	echo "<3>e1000e $bus former0: Detected Hardware Unit Hang:" >/dev/kmsg
	echo "<3>e1000e 0000:7f:00.0 eth9: Detected Hardware Unit Hang:" >/dev/kmsg
	findings
	assert_line --index 0 "warning symptom eth2 null 0"
	refute_line --regexp '^(warning .*eth[^2]|info known-fault eth2)'
	assert_equal "$(gsoctl snapshot | jq -c '[.log[].device]')" '["former0"]'
	run --separate-stderr -0 setpriv --bounding-set -syslog,-sys_admin gsoctl -j doctor
	assert_json 'any(.warnings[]; .code == "log-unread")' true
	# A container's eth2 is another device.
	run -0 unshare --net sh -c 'ip link add eth2 up type dummy && gsoctl doctor'

	jq -er '.findings[0].fix[]' <<<"$ANSWER" | sh -e
	assert_flag eth2 tx-tcp-segmentation off
	nothing_undoes eth2 198.51.100.2
	run -0 gsoctl doctor
	assert_line --regexp '^info +eth2: .* ago\); .* should stay so'
	ethtool -K eth2 tx-tcp-segmentation on tx-tcp6-segmentation on
}

@test "doctor: stock cards pass, and bad checksums beside an overlay on vmxnet3 get its workaround" {
	ip -batch - <<-EOF
		link set eth4 up
		link set eth5 up
		address add 10.4.0.1/24 dev eth4
		address add 10.5.0.1/24 dev eth5
		link add vx1 up type vxlan id 2 dstport 4789 remote 10.4.0.2 dev eth4
		address add 10.244.0.1/24 dev vx1
	EOF
	is_stock
	spoil 500 udp 127.0.0.1
	run -1 gsoctl -j doctor
	assert_json '.findings[0] | [.code, .name, .fix[]]' \
		'["symptom","eth4","gsoctl set eth4 tx-checksum-ip-generic off","gsoctl bisect --dry-run"]'
	jq -er '.findings[0].fix[]' <<<"$output" | sh -e
	nothing_undoes eth4 10.244.0.2
	# It is the senders that spoil them, so nothing that is done here ends the warning.
	run -1 gsoctl doctor
	assert_equal "$(grep -c ^warning <<<"$output")" 1
	# In this order, so that the kernel gives back the LRO that the vxlan has kept off.
	ip link delete vx1
	ethtool -K eth4 tx on >/dev/null
}
