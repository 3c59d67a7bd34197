#!/usr/bin/env bats
# --exact: hidden masks through BPF, and quirks by trial.
load ../lib/common
load ../lib/devices

setup() {
	need_real_root
	[ -e /sys/kernel/btf/vmlinux ] || skip "this kernel has no BTF"
	veth v0 p0
	ip address add 10.0.0.1/24 dev v0
}

as_old() {
	setarch --uname-2.6 gsoctl "$@"
}

@test "--exact is right where the release misleads" {
	local sent=whole
	ip neigh replace 10.0.0.2 dev v0 lladdr 2:0:0:0:0:2
	python3 -c 'import socket
s = socket.socket(type=socket.SOCK_DGRAM)
s.setsockopt(socket.SOL_UDP, 103, 100)
s.sendto(bytes(10000), ("10.0.0.2", 9))' 2>/dev/null || sent=fails
	run as_old -j path v0 --size 100 --segs 100 --exact
	assert_json '[.verdict, any(.notes[]; .code == "guessed-from-release")]' "[\"$sent\",false]"
	run as_old -j path v0 --size 100 --segs 100
	assert_json '[.verdict, any(.notes[]; .code == "guessed-from-release")]' '["fails",true]'
}

@test "show has the masks of each device, in other namespaces too, and only with --exact" {
	ip netns add far
	veths 150 many
	ip link add vx0 netns far type vxlan id 1 dstport 4789
	run -0 gsoctl -A -j show --exact
	assert_json '[.devices[].masks | keys] | unique' '[["encapsulated","gso_partial","mpls","vlan"]]'
	assert_json '[.devices[] | select(.kind == "veth") | .masks.vlan | index("tx-tcp-segmentation") != null] | unique' '[true]'
	assert_json '.devices[] | select(.name == "lo" and .netns == "far") | .masks.encapsulated | index("tx-tcp-segmentation")' null
	run -0 gsoctl show v0 --all --exact
	assert_line --regexp 'tx-tcp-segmentation +on +vlan,encapsulated'
	run -0 gsoctl -j show v0
	assert_json '.devices[0] | has("masks")' false
}

@test "a snapshot keeps what --exact found" {
	as_old snapshot --exact >"$BATS_TEST_TMPDIR/exact"
	local words
	for words in "show v0" "gso v0" "explain v0" "path v0 --size 100 --segs 100"; do
		# shellcheck disable=SC2086  # several words
		assert_equal "$(gsoctl -j --from "$BATS_TEST_TMPDIR/exact" $words --exact)" "$(as_old -j $words --exact)"
	done
	run -2 gsoctl --from <(gsoctl snapshot) path v0 --exact
}

@test "a card's partial types need only tx-gso-partial in its mask, as on mlx5" {
	# with VLAN PARTIAL: the verdict for tagged UDP on an igb whose masks have those bits flipped.
	with() {
		python3 -c 'import json, sys
host = json.load(sys.stdin)
devices = {device["name"]: device for device in host["namespaces"][0]["devices"]}
card = devices["eth0"]
devices["vl0"]["lower"] = card["ifindex"]
del card["qdiscs"], card["qdisc"]
for mask, names in zip(("vlan", "gso_partial"), sys.argv[1:]):
    flips = sum(1 << host["features"].index(name) for name in names.split())
    card["masks"][mask] = format(int(card["masks"][mask], 16) ^ flips, "x")
json.dump(host, sys.stdout)' "$@" <"$TESTS/compat/0.2.0/host.json" |
			gsoctl -j --from - path vl0 | jq -r '"\(.verdict) \(.cause)"'
	}
	local uso=tx-udp-segmentation
	assert_equal "$(with '' '')" "whole null"
	assert_equal "$(with $uso '')" "split hidden-mask"
	assert_equal "$(with $uso $uso)" "whole null"
	assert_equal "$(with "$uso tx-gso-partial" $uso)" "split hidden-mask"
}

@test "--exact is exit 6 without privilege, and leaves no namespace behind" {
	run -6 unprivileged gsoctl path v0 --exact
	run -0 unprivileged gsoctl path v0
	run -0 gsoctl -j path v0 --exact
	assert_json '[.hops[].name]' '["v0"]'
	assert_equal "$(ip -o link | wc -l) $(ip netns list)" "3 "
}
