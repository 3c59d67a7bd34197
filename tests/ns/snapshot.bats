#!/usr/bin/env bats
# snapshot, --from and decode.
load ../lib/common
load ../lib/devices

setup() {
	stacked_devices
	cd "$BATS_TEST_TMPDIR" || return
}

# same ARGUMENT...: the snapshot in ./host.json answers as the kernel does.
same() {
	local format
	for format in --json --color=never; do
		run gsoctl $format "$@"
		assert [ "$status" -le 4 ]
		# decode says where it learnt the kernel's release.
		live="$status ${output/\"kernel_source\":\"running/\"kernel_source\":\"snapshot}"
		run gsoctl --from host.json $format "$@"
		assert_equal "$status $output" "$live"
	done
}

# quirk NAME: whether it holds in the snapshot that the last run printed, and how that is known.
quirk() {
	jq -r --arg name "$1" '.quirks[] | select(.name == $name) | "\(.holds) \(.source)"' <<<"$output"
}

@test "each read-only command answers from a snapshot as it does live" {
	awkward_devices
	ip route add default via 192.0.2.9
	ip netns add blue
	ip link add far up link a0 netns blue type macvlan
	ethtool -K b0 tx off rx-gro-list on
	ethtool -K a0 tx-udp_tnl-csum-segmentation off
	printf '[kind:veth]\ngro = on\n' >policy.conf
	gsoctl -A snapshot >host.json
	same show
	same show driver:veth --all
	same -A show
	same -n blue gso
	same get route:default gro
	same get $'bad\xff\xc0' gro
	same gso
	same path vx0
	same path --to 198.51.100.1
	same path --ingress b0 --to 192.0.2.7
	same explain all
	same explain br1 uso gro
	same decode 393216 --features 0x10009
	same save
	same check policy.conf
	same apply policy.conf --dry-run
	same set br1 uso off --stack --dry-run
	same set br0 tx-udp-segmentation on lro on --dry-run
	assert_equal "$(gsoctl -A --from host.json snapshot)" "$(cat host.json)"
}

# broken TEXT: the snapshot on stdin is exit 2, with that cause.
broken() {
	run -2 gsoctl --from - show
	assert_output --partial "$1"
}

@test "a snapshot has the path MTUs that the kernel has learned, beside the routes" {
	ip netns add router
	ip netns exec router sh -c 'cd /proc/sys/net && echo 1 | tee ipv4/ip_forward ipv6/conf/all/forwarding'
	ip -batch - <<-EOF
		link add wide0 up type veth peer name wide1 netns router
		address add 10.71.0.1/24 dev wide0
		address add fd71::1/64 dev wide0 nodad
		route add 10.72.0.0/24 via 10.71.0.2
		route add fd72::/64 via fd71::2
	EOF
	ip -n router -batch - <<-EOF
		link set wide1 up
		link add narrow0 up mtu 1300 type veth peer name narrow1
		link set narrow1 up
		address add 10.71.0.2/24 dev wide1
		address add fd71::2/64 dev wide1 nodad
		address add 10.72.0.1/24 dev narrow0
		address add fd72::1/64 dev narrow0 nodad
	EOF
	learns() {
		printf '%1400s' '' >long
		cat long >"/dev/udp/$1/9"
		ip route get "$1" | grep -q 'mtu 1300'
	}
	eventually learns 10.72.0.2
	eventually learns fd72::2
	gsoctl snapshot >host.json
	run -0 jq '[.namespaces[0] | .. | objects | select(.learned)] | length' host.json
	assert_output 2
	for to in 10.72.0.2 fd72::2 10.72.0.3; do
		same path --to $to
	done
}

@test "a bad snapshot is exit 2 with the cause" {
	gsoctl snapshot >host.json
	head -c 3000 host.json | broken "is truncated"
	broken "is truncated" </dev/null
	broken "malformed snapshot" <<<'{"version": 1,, }'
	head -c 100000 /dev/zero | tr '\0' '[' >nested
	broken "not a snapshot" <nested
	{ printf '{"x":' && cat nested; } | broken "nested deeper than the limit of 2048 levels"
	gsoctl -j show | broken "not a snapshot"
	jq '.version = 2' host.json | broken "version 2 is newer"
	jq '.namespaces[0].devices[1].mtu = "big"' host.json | broken 'devices[1]: "mtu" must be a number'
	jq '.namespaces[0].devices[1].ifindex = 1' host.json | broken "no other device has"
	jq 'del(.namespaces[0].devices[0].active)' host.json | broken '"active" is missing'
	jq '.features[0] = "a; b"' host.json | broken "plain names"
	truncate -s 257M huge.json
	run -2 gsoctl --from huge.json show
	assert_output --partial "larger than the limit of 256 MiB"
	run -2 gsoctl --from absent.json show
}

@test "a snapshot opens whole in any key order and layout, and with keys that are unknown" {
	for fixture in "$TESTS"/fixtures/linux-*.json; do
		expected=$(gsoctl -A --from "$fixture" snapshot)
		assert_equal "$(jq .namespaces <<<"$expected")" "$(jq .namespaces "$fixture")"
		for filter in . 'walk(objects |= (to_entries | reverse | from_entries))' \
			'walk(objects |= {later: {name: [1.5, {version: 9}], devices: null}} + .)'; do
			assert_equal "$(jq "$filter" "$fixture" | gsoctl -A --from - snapshot)" "$expected"
		done
		jq -a '.note = "\ud83d\ude00\\ud83d!" * 9000' "$fixture" >noted.json
		assert_equal "$(gsoctl -A --from noted.json snapshot)" "$expected"
		{ printf '\xef\xbb\xbf' && jq -S --tab . "$fixture" | sed 's/$/\r/'; } >edited.json
		assert_equal "$(gsoctl -A --from edited.json snapshot)" "$expected"
	done
}

@test "a fault is named wherever the keys that reveal it come" {
	gsoctl snapshot >host.json
	jq -S '.version = 2 | .namespaces[0].devices[0].mtu = {}' host.json | broken "version 2 is newer"
	jq '.version = "1"' host.json | broken '"version" is no positive integer'
	jq '{namespaces} + . | .features |= .[:8]' host.json | broken "more bits than there are features"
	jq '.namespaces[0].peers = [{nsid: 0, namespace: 1}]' host.json | broken '"peers" must be about'
	jq '.namespaces[0].devices[0].mtu = ""' host.json | head -c -9 | broken "is truncated"
	for key in kernel features namespaces 'namespaces[0].name' 'namespaces[0].devices'; do
		jq "del(.$key)" host.json | broken "\"${key##*.}\" must"
	done
	for key in version features namespaces devices ifindex name; do
		sed -E "s/\"$key\":/&[],&/" host.json | broken "duplicate object key \"$key\""
	done
	sed 's/^{/{"x":[{"y":1,"z":2,"\\u0079":3}],/' host.json | broken 'duplicate object key "y"'
	sed 's/"lo"/"l\\u0000o"/' host.json | broken 'holds \u0000'
	sed 's/"mtu":/&99999999999999999999/' host.json | broken "integer overflow"
	for tail in '{}' '"open' tr; do
		{ cat host.json && printf %s "$tail"; } | broken "trailing garbage"
	done
	{ yes '' | head -n 100000 && echo '{,'; } | broken "stdin:100001: malformed snapshot"
}

@test "a snapshot that is not UTF-8 text gets that as its cause" {
	gsoctl snapshot >host.json
	for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32; do
		iconv -t $encoding host.json | broken "not UTF-8 text"
	done
	gzip <host.json | broken "not UTF-8 text"
	LC_ALL=C sed 's/"lo"/"b\xfcro"/' host.json | broken "must be saved as UTF-8 text"
	{ echo '$ gsoctl snapshot' && cat host.json; } | broken "must start with '{'"
}

@test "devices that share a card are each given the fix that they would get alone" {
	"$TESTS/harness/snapshots.py" lro 6 >waiting.json
	# Those that have withdrawn their request stand in the way of the others, and of each other.
	jq '.namespaces[0].devices |= (.[1].wanted as $off | .[3, 5].wanted = $off)' waiting.json >host.json
	run -0 gsoctl -j --from host.json explain 'up*' lro
	assert_json '[.devices[1:4][].findings[0].fix | map(split(" ")[2]) | join(" ")]' \
		'["up3 low up1","up1 up3 low","up1 low up3"]'
	together=$(jq -c '.devices[]' <<<"$output")
	alone=$(for dev in up{0..5}; do gsoctl -j --from host.json explain "$dev" lro; done | jq -c '.devices[]')
	assert_equal "$together" "$alone"
}

# within MIB SHAPE COUNT: read a generated snapshot with that much address space.
within() {
	"$TESTS/harness/snapshots.py" "$2" "$3" 2>/dev/null |
		prlimit --as=$(($1 << 20)) gsoctl --from - get lo gro
}

# The bounds are those of docs/formats.md.
need_plain_allocator() {
	if grep -q __asan_init "$BUILD/gsoctl"; then
		skip "the sanitizer's allocator cannot be replaced"
	fi
}

@test "what is not kept of a snapshot takes no memory" {
	need_plain_allocator
	run -0 within 24 objects 10000000
	run -0 within 24 spaces 50000000
	run -0 within 24 string 250000
	run -0 within 24 keys 100000
	for shape in string number keys; do
		run -2 within 24 $shape 50000000
		assert_output --partial "the limit of"
	done
	run -2 within 24 nesting 50000000
	assert_output --partial "nested deeper than the limit of 2048 levels"
	run -2 within 24 spaces 270000000
	assert_output --partial "larger than the limit of 256 MiB"
}

@test "what is kept of a snapshot takes memory in proportion, up to a limit" {
	need_plain_allocator
	for case in "veths 40000 3" "devices 200000 32" "namespaces 300000 32" "routes 600000 32" \
		"peers 600000 32" "names 1100000 32"; do
		read -r shape count factor <<<"$case"
		bytes=$("$TESTS/harness/snapshots.py" "$shape" "$count" | wc -c)
		run -0 within $((24 + (factor * bytes >> 20))) "$shape" "$count"
	done
	run -2 within 1304 names 20000000
	assert_output --partial "needs more than the limit of 1280 MiB of memory"
	run -7 within 24 devices 200000
	assert_output "gsoctl: out of memory"
}

@test "a snapshot of more than 256 MiB opens, as that of a router with full tables is" {
	need_plain_allocator
	"$TESTS/harness/snapshots.py" table 1350000 >large.json
	assert [ "$(stat -c %s large.json)" -gt $((256 << 20)) ]
	run gsoctl --from large.json get lo gro
	rm large.json
	assert_success
}

@test "devices that form a cycle neither hang nor crash any command" {
	gsoctl snapshot | jq '.namespaces[0].devices |= (INDEX(.name) as $by | map(
		if .name == "br0" then .master = $by.br1.ifindex
		elif .name == "br1" then .master = $by.br0.ifindex
		elif .name == "br2" then .master = .ifindex
		elif .name == "mv0" then .lower = $by.mv1.ifindex
		elif .name == "mv1" then .lower = $by.mv0.ifindex
		else . end))' >cycle.json
	for words in show gso "path mv0" "path br0" "explain all" "explain all uso gro gro-list lro" \
		"get all gro" "get all gro on --stack" \
		"set all uso off gro on --stack --dry-run" "set all lro on --skip-unsupported --dry-run"; do
		# shellcheck disable=SC2086  # several words
		run timeout 20 gsoctl --from cycle.json $words
		assert [ "$status" -le 4 ]
	done
	run -1 gsoctl -j --from cycle.json path mv0
	assert_json .verdict unknown
}

@test "decode names a gso_type, and a mask as ethtool names those features" {
	run -0 gsoctl decode 393216
	assert_output "UDP_L4|FRAGLIST"
	ethtool -K a0 tx-udp-segmentation off
	mask=$(gsoctl snapshot | jq -r '.namespaces[0].devices[] | select(.name == "a0").active')
	run -0 gsoctl -j decode 0x60000 --features "0x$mask"
	assert_json '.reports[0].missing' '["tx-udp-segmentation"]'
	assert_json '.reports[0].features | length' "$(ethtool -k a0 | grep -Ev '^(tx-checksumming|scatter-gather|tcp-seg)' | grep -c ': on')"
	run -2 gsoctl decode 4294967296
	run -2 gsoctl decode --features 0xzz
}

@test "decode reads both forms of the warning, as dmesg, journalctl and syslog print them" {
	for prefix in '[  812.304417] ' 'Mar 03 10:15:01 gw kernel: ' '<4>[812.304417] ' \
		'2024-03-03T10:15:01.123456+00:00 gw kernel: [  812.304417] '; do
		run -0 gsoctl -j --from "$TESTS/fixtures/linux-6.1.json" decode < <(sed "s/^/$prefix/" "$TESTS/fixtures/bad-offload.log")
		assert_json '[.reports[] | [.device, .gso_type, .missing]]' \
			'[["e1000e",["TCPV4","GRE"],["tx-gre-segmentation"]],["eth0",[],[]],["eth1",["UDP_L4","FRAGLIST"],["tx-scatter-gather-fraglist","tx-udp-segmentation","tx-gso-list"]]]'
	done
	# rsyslog folds the lines of one message together.
	run -0 gsoctl -j decode < <(awk '{ printf "%s#012", $0 }' "$TESTS/fixtures/bad-offload.log")
	assert_json '[.reports[].gso_type[0]]' '["TCPV4",null,"UDP_L4"]'
	run -0 gsoctl decode <<<"nothing of interest"
	assert_line --index 0 --partial "the log has none of these"
}

@test "a snapshot keeps each quirk with its source, and only a guess is made again" {
	run -0 gsoctl --from "$TESTS/fixtures/linux-6.1.json" snapshot
	assert_equal "$(quirk bridge-takes-tunnels)" "false release"
	assert_equal "$(quirk uso-is-software-type)" "true observed"
	jq '.quirks = [{name: "bridge-takes-tunnels", holds: true, source: "probed"},
		{name: "masters-gate-esp", holds: true, source: "release"},
		{name: "of-a-later-release", holds: true, source: "dreamt"}]' <<<"$output" >probed.json
	run -0 gsoctl --from probed.json snapshot
	assert_equal "$(quirk bridge-takes-tunnels)" "true probed"
	assert_equal "$(quirk masters-gate-esp)" "false release"
}
