#!/usr/bin/env bats
# Cards that lead to other cards, or that do more than they are asked: see standin/changes.c.
# guests: 6.12
# shellcheck disable=SC2154  # $stderr
load ../lib/common
load ../lib/standin

setup() {
	load_standins changes
	cd "$BATS_TEST_TMPDIR" || return
	printf 'link set %s up\n' hv0 vf0 bnxt0 | ip -batch -
}

teardown() {
	echo 0 >/proc/sys/net/ipv4/ip_forward
	unload_standins changes
	clean_up
}

# follow DEV CARD HANDED ANSWER: what CARD gets of a packet to DEV, and "VERDICT SPLIT-AT HOPS...".
follow() {
	python3 -IS "$TESTS/harness/tcp_super_packet.py" "$1"
	assert_equal "$2: $(handed "$2")" "$2: $3"
	run gsoctl -j path "$1" --proto tcp --segs 4 --size 1000
	assert_json '[.verdict, .split_at // "-", .hops[].name] | join(" ")' "$4"
}

both_flags() {
	ethtool -k hv0
	ethtool -k vf0
}

@test "hv_netvsc and its VF both decide whether a packet is split, while the VF works" {
	follow hv0 vf0 "1 1 4" "whole - hv0 vf0"
	ethtool -K vf0 tso off
	follow hv0 vf0 "4 0 4" "split vf0 hv0 vf0"
	live=$output
	gsoctl snapshot >host.json
	run -1 gsoctl -j path hv0 --proto tcp --segs 4 --size 1000 --from host.json
	assert_output "$live"
	ip address add 192.0.2.1/24 dev hv0
	ip route add default via 192.0.2.2
	run -1 gsoctl doctor
	assert_output --partial "gsoctl set vf0 tx-tcp-segmentation on"
	run -0 gsoctl show hv0
	assert_output --partial vf0
	run gsoctl -j path --ingress hv0 bnxt0
	assert_json '[.gro.devices[].name]' '["vf0"]'

	ip link add vx0 up type vxlan id 1 remote 10.0.0.2 dstport 4789
	ip address add 10.0.0.1/24 dev bnxt0
	ip address add 10.9.0.1/24 dev vx0
	echo 1 >/proc/sys/net/ipv4/ip_forward
	run -4 gsoctl set hv0 rx-gro-list on
	assert_output --partial unsafe

	ip link set vf0 down
	handed hv0
	follow hv0 hv0 "1 1 4" "whole - hv0"
	run gsoctl -j path --ingress hv0 bnxt0
	assert_json '[.gro.devices[].name]' '["hv0"]'
	unload_standins changes
	load_standins changes vf=0
	ip link set hv0 up
	follow hv0 hv0 "1 1 4" "whole - hv0"
}

@test "net_failover sends through its VF, and otherwise through its virtio-net" {
	master=$(basename "$(readlink /sys/class/net/primary0/master)")
	ip link set "$master" up
	ethtool -K standby0 tso off
	follow "$master" primary0 "1 1 4" "whole - $master primary0"
	ip link set primary0 down
	follow "$master" standby0 "4 0 4" "split standby0 $master standby0"
}

@test "a change of hv_netvsc reports what it does to the VF, and takes that back too" {
	ethtool -K vf0 gro off
	before=$(both_flags)
	gsoctl save hv0,vf0 >saved.conf

	gsoctl -q set hv0 tso off -- ethtool -k vf0 >during
	assert grep -q 'generic-receive-offload: on' during
	assert_equal "$(both_flags)" "$before"
	# Only the driver refuses this, so hv0 has been written by then.
	printf '%s\n' '[hv0]' 'tso = off' '[bnxt0]' 'rxvlan = off' 'rx-vlan-stag-hw-parse = on' >refused.conf
	run -4 gsoctl apply refused.conf
	assert_equal "$(both_flags)" "$before"

	changes='[.devices[] | [.name, .changes]]'
	predicted=$(gsoctl -j set hv0 tso off --dry-run | jq -c "$changes")
	run -0 gsoctl -j set hv0 tso off
	assert_json "$changes" "$predicted"
	assert_json '.devices[1] | [.name, any(.changes[]; .feature == "rx-gro")]' '["vf0",true]'

	run -0 gsoctl apply saved.conf
	assert_equal "$(both_flags)" "$before"
	run -0 gsoctl check saved.conf

	gsoctl monitor --enforce saved.conf >/dev/null 3>&- &
	ethtool -K hv0 tso off
	eventually gsoctl -q check saved.conf
	kill $!
	assert_equal "$(both_flags)" "$before"

	ethtool -K vf0 gro on
	gsoctl -q set hv0 gro off --stack
	assert_flag hv0 rx-gro off
	assert_flag vf0 rx-gro off
	run -0 gsoctl set hv0 tx off
	refute_output --partial fixed
}

@test "bisect finds an offload of the VF, and leaves the VF's own requests alone" {
	ethtool -K vf0 rxhash off
	before=$(both_flags)
	run -0 --separate-stderr gsoctl -j bisect hv0 -- sh -c 'ethtool -k vf0 >flags &&
		grep -q "^receive-hashing: off" flags && grep -q "^rx-checksumming: off" flags'
	assert_json '[.cure[] | .name, .setting]' '["vf0","rx-checksum"]'
	assert_equal "$(both_flags)" "$before"
}

@test "bnxt's two vlan offloads change together, and stay so" {
	run -0 gsoctl set bnxt0 rxvlan off
	assert_output --partial rx-vlan-stag-hw-parse
	ethtool -K bnxt0 tso off
	assert_flag bnxt0 rx-vlan-offload off
	assert_flag bnxt0 rx-vlan-stag-hw-parse off
	run -4 gsoctl set bnxt0 rxvlan on rx-vlan-stag-hw-parse request-off
	assert_flag bnxt0 rx-vlan-offload off
	assert_flag bnxt0 rx-vlan-stag-hw-parse off
}

@test "a detached card can be read, and a change waits for it" {
	echo 1 >/sys/module/changes/parameters/detached
	run -0 gsoctl get bnxt0 tso
	(sleep 1 && echo 0 >/sys/module/changes/parameters/detached) 3>&- &
	gsoctl -q set bnxt0 tso off rxvlan off
	assert_flag bnxt0 rx-vlan-stag-hw-parse off
	follow bnxt0 bnxt0 "4 0 4" "split bnxt0 bnxt0"
}

@test "a change that resets an e1000e, or that deletes filters, says so first" {
	run -0 --separate-stderr gsoctl -j set bnxt0 ntuple off --dry-run
	assert_json '[.warnings[].code]' '["deletes-filters"]'

	ip link set eth1 up
	eventually grep -q 1 /sys/class/net/eth1/carrier
	drops=$(</sys/class/net/eth1/carrier_down_count)
	run -0 --separate-stderr gsoctl set eth1 tso off -- true
	refute_regex "$stderr" resets
	assert_equal "$(</sys/class/net/eth1/carrier_down_count)" "$drops"
	run -0 --separate-stderr gsoctl set eth1 rx off -- true
	assert_regex "$stderr" "eth1: e1000e resets the link when rx-checksum changes"
	assert [ "$(</sys/class/net/eth1/carrier_down_count)" -gt "$drops" ]
	ip link set eth1 down
}
