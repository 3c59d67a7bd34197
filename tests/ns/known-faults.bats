#!/usr/bin/env bats
# The rows of faults/drivers.c, on a stored host whose card is given each driver in turn.
load ../lib/common

setup_file() {
	FEATURES=$(jq -c .features "$TESTS/fixtures/machines/flannel.json")
	export FEATURES
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# host DRIVER RELEASE STACK [[-|~]FEATURE]...: writes host.json.  Its nic0 has those on, off, or
# off though requested.
host() {
	local hw=$((0xa000206401d4869)) wanted=$((0x6401d4869)) active=$((0x6401d4869))
	local feature before bit kind=physical port='' above=''
	for feature in rx-checksum "${@:4}"; do
		before=${FEATURES%%\""${feature#[-~]}"\"*}
		before=${before//[^,]/}
		((bit = 1 << ${#before}, hw |= bit, wanted |= bit, active |= bit))
		[[ $feature != [-~]* ]] || ((active ^= bit))
		[[ $feature != -* ]] || ((wanted ^= bit))
	done
	local device='{"ifindex": %d, "name": "%s", "kind": "%s", "driver": "%s", "hw": "%x",
		"wanted": "%x", "active": "%x", "type": 1, "flags": 69699, "mtu": 1500,
		"gso_max_segs": 65535, "gso_max_size": 65536, "qdisc": "noqueue" %s}'
	[ "$1" != vxlan ] || kind=vxlan
	case $3 in
	router) port=', "ip": {"forwards_ipv4": true}' ;;
	bridge | bond) port=', "master": 3' above=' ' ;;
	vlan | vxlan) above=', "lower": 2' ;;
	esac
	# shellcheck disable=SC2059 # the format serves both devices
	{
		printf '{"schema": 1, "version": 1, "kernel": "%s", "features": %s,' "$2" "$FEATURES"
		printf '"namespaces": [{"name": null, "selected": true, "complete": true, "has_tables": true,'
		printf "\"devices\": [$device" 2 nic0 $kind "$1" $hw $wanted $active "$port"
		[ -z "$above" ] || printf ",$device" 3 top0 "$3" "$3" $hw $wanted $active "$above"
		echo ']}]}'
	} >host.json
}

# is_quiet DRIVER RELEASE STACK [FEATURE]...: doctor does not have the $WORDS of a row.
is_quiet() {
	host "$@"
	output=$(gsoctl -j doctor --from host.json) || (($? == 1))
	[[ $output == *findings* && ${output#*findings} != *"$WORDS"* ]] || fail "$*: $output"
}

# fires DRIVER RELEASE STACK FEATURE...: while those are on, and its workaround turns them off.
fires() {
	local features=("${@:4}")
	host "$@"
	run gsoctl -j doctor --from host.json
	assert_json "[.findings[] | select(.text | contains(\"$WORDS\"))
		| [.code, .name, .severity, .fix, (.references | length > 0)]]" \
		'[["known-fault","nic0","info",[],true]]'
	assert_output --partial "gsoctl set nic0$(printf ' %s off' "${features[@]}")"
	is_quiet "${@:1:3}" "${features[@]/#/-}"
}

# is_withheld FEATURE, is_offered FEATURE: the fix that turns it on in host.json.
is_withheld() {
	run gsoctl explain nic0 "$1" --from host.json
	assert_output --partial "no fix undoes the workaround that is in place for this: nic0 may have a known fault"
	refute_output --partial "gsoctl set"
}

is_offered() {
	run gsoctl explain nic0 "$1" --from host.json
	assert_output --partial "gsoctl set nic0"
}

TSO=(tx-tcp-segmentation tx-tcp6-segmentation)
TX=tx-checksum-ip-generic

@test "stock cards have no known fault on a current kernel, whatever stands on them" {
	WORDS=known-fault
	for driver in virtio_net igb e1000 ena mlx5_core bnxt_en; do
		for stack in vxlan bridge; do
			is_quiet $driver 6.12.122 $stack rx-gro-hw tx-gso-partial tx-udp-segmentation
		done
	done
	host igb 6.12.122 none "${TSO[@]/#/-}"
	is_offered tx-tcp-segmentation
}

@test "e1000e hangs with TSO" {
	WORDS='Unit Hang'
	fires e1000e 7.3.4 none "${TSO[@]}"
	is_withheld tx-tcp-segmentation
}

@test "no fix undoes a wider workaround, or one that only has the same effect" {
	host e1000e 7.3.4 none "${TSO[@]/#/-}" -rx-gro
	is_withheld rx-gro
	host e1000e 7.3.4 none -rx-gro
	is_offered rx-gro
	host e1000e 7.3.4 none -$TX "${TSO[@]/#/\~}"
	is_withheld $TX
}

@test "vmxnet3 spoils a tunnel's packets" {
	WORDS='ping works'
	fires vmxnet3 7.3.4 vxlan tx-udp_tnl-segmentation tx-udp_tnl-csum-segmentation
	is_withheld tx-udp_tnl-segmentation
	is_quiet vmxnet3 7.3.4 vlan tx-udp_tnl-segmentation
	is_quiet vmxnet3 7.3.4 vxlan tx-udp_tnl-segmentation -$TX "${TSO[@]/#/-}"
	is_withheld $TX
}

@test "vmxnet3 without tunnel offloads has only its checksum to turn off" {
	WORDS='checksums in a tunnel'
	fires vmxnet3 7.3.4 vxlan $TX
	is_withheld $TX
	is_quiet vmxnet3 7.3.4 none
	is_quiet vmxnet3 7.3.4 vxlan tx-udp_tnl-segmentation
}

@test "checksum offload that is off on the tunnel is vmxnet3's workaround too" {
	local offload
	cure() {
		jq '.namespaces[0].devices[1] |= (.wanted = "6401d4861" | .active = "640004861")' \
			host.json >cured.json
	}
	for offload in rx-gro tx-udp_tnl-segmentation; do
		host vmxnet3 7.3.4 vxlan $offload
		cure
		run gsoctl -j doctor --from cured.json
		assert_json '[.findings[] | select(.code == "known-fault" or .fix != [])]' '[]'
		run gsoctl explain top0 $TX --from cured.json
		assert_output --partial "in place for this: nic0 may have a known fault"
		refute_output --partial "gsoctl set"
	done
	jq '.namespaces[0].devices |= . + [.[1] + (.[0] | {wanted, active, ifindex: 4, name: "top1"})]' \
		cured.json >half.json
	run gsoctl -j doctor --from half.json
	assert_json '[.findings[] | select(.code == "known-fault") | .name]' '["nic0"]'
	host igb 7.3.4 vxlan
	cure
	run gsoctl explain top0 $TX --from cured.json
	assert_output --partial "gsoctl set top0"
}

@test "vmxnet3's LRO under a tunnel" {
	WORDS="vmxnet3's LRO"
	fires vmxnet3 6.12.33 vxlan rx-lro
	is_quiet vmxnet3 6.12.34 vxlan rx-lro
	is_quiet vmxnet3 6.12.33 none rx-lro
}

@test "Realtek cards under a vlan" {
	WORDS=reorder_hdr
	fires r8169 6.18.52-haos vlan $TX
	is_withheld $TX
	fires r8152 6.12.116 vlan $TX
	is_quiet r8169 6.18.39 vlan
	is_quiet r8169 6.18.61 vlan
	is_quiet r8169 6.18.52 bridge
}

@test "r8169 with TSO is suspected only after a timeout" {
	WORDS=known-fault
	is_quiet r8169 6.12.122 none "${TSO[@]}"
	echo 'r8169 0000:03:00.0 nic0: NETDEV WATCHDOG: CPU: 1: transmit queue 0 timed out 5000 ms' >log
	run -1 gsoctl -j doctor --from host.json --log log
	assert_json '.findings[] | select(.code == "symptom") | .references | map(test("95099c569a9f"))' '[true]'
	host r8169 6.12.122 none -tx-scatter-gather "${TSO[@]/#/-}"
	is_offered tx-tcp-segmentation
}

@test "virtio_net's bad gso, in a few releases of each series" {
	WORDS='bad gso'
	fires virtio_net 6.6.44 none rx-gro-hw
	fires virtio_net 6.10.4 none rx-gro-hw
	for release in 5.10.230 6.1.0-37-amd64 6.6.43 6.6.46 6.8.0-40-generic 6.11.0 ''; do
		is_quiet virtio_net "$release" none rx-gro-hw
	done
}

@test "a release that hides its update fits once the symptom is seen" {
	echo 'nic0: bad gso: type: 1, size: 1448' >log
	host virtio_net 6.1.0-25-amd64 none rx-gro-hw
	run -1 gsoctl -j doctor --from host.json --log log
	assert_json '[.findings[].references[]? | select(test("89add40066f9"))] | length' 1
	host virtio_net 6.1.102 none rx-gro-hw
	run -1 gsoctl -j doctor --from host.json --log log
	refute_output --partial 89add40066f9
}

@test "bnxt_en's merged packets have the wrong type" {
	WORDS='wrong type'
	fires bnxt_en 6.8.12-9-pve bridge rx-gro-hw
	is_quiet bnxt_en 6.12.6 bridge rx-gro-hw
	is_quiet bnxt_en 6.8.12-9-pve bond rx-gro-hw
}

@test "bnxt_en corrupts what it merges" {
	WORDS='TPA end'
	fires bnxt_en 6.14.11 none rx-gro-hw
	host bnxt_en 6.14.11 none rx-gro-hw
	printf '%s\n' 'bnxt_en 0000:83:00.0 nic0: TPA end agg_buf 2 != expected agg_bufs 1' \
		'UDP: bad checksum. From 192.0.2.1:1 to 192.0.2.2:8472 ulen 90' >log
	run -1 gsoctl -j doctor --from host.json --log log
	assert_json '[.findings[] | select(.code == "symptom") | .references | map(test("ffeafa65b2b2"))]' '[[true]]'
	is_quiet bnxt_en 6.12.66 none rx-gro-hw
	is_quiet bnxt_en 6.19.0 none rx-gro-hw
}

@test "mlx5's LRO fails checksums" {
	WORDS="mlx5's LRO"
	fires mlx5_core 6.12.41 none rx-lro
	is_quiet mlx5_core 6.12.42 none rx-lro
}

@test "Linux 7.0 mangles partly segmented UDP" {
	WORDS=Tailscale
	host igc 7.0.2-6-pve none tx-gso-partial tx-udp-segmentation
	run gsoctl -j doctor --from host.json
	assert_output --partial "gsoctl set nic0 tx-udp-segmentation off"
	is_quiet igc 7.0.2-6-pve none tx-gso-partial -tx-udp-segmentation
	is_withheld tx-udp-segmentation
	is_quiet igc 7.0.11 none tx-gso-partial tx-udp-segmentation
	is_quiet virtio_net 7.0.2 none tx-udp-segmentation
}

@test "NAT spoils GRO lists, and their being off says nothing of GRO" {
	WORDS=NAT66
	fires mtk_soc_eth 6.6.73 router rx-gro-list
	is_quiet mtk_soc_eth 6.6.130 router rx-gro-list
	is_quiet mtk_soc_eth 6.6.73 none rx-gro-list
	is_quiet mtk_soc_eth 6.6.73 router rx-gro-list -rx-gro
	is_withheld rx-gro
	host mtk_soc_eth 6.6.73 router -rx-gro-list -rx-gro
	is_offered rx-gro
}

@test "NAT spoils a vxlan's checksum" {
	WORDS='63 seconds'
	fires vxlan 5.4.40 none $TX
	is_quiet vxlan 5.4.41 none
	is_quiet vxlan 5.10.0 none
}

@test "Rockchip's checksums" {
	WORDS=Rockchip
	fires st_gmac 4.4.194 none $TX
	is_quiet st_gmac 5.7.0 none
}

@test "Thunderbolt's TCP over IPv6" {
	WORDS=Thunderbolt
	fires thunderbolt-net 6.1.55 none tx-tcp6-segmentation
	is_quiet thunderbolt-net 6.1.56 none
}

@test "ibmveth's short segments" {
	WORDS='224 bytes'
	fires ibmveth 6.12.87 none "${TSO[@]}"
	is_quiet ibmveth 6.12.88 none
}
