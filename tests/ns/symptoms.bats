#!/usr/bin/env bats
# What doctor makes of a kernel's log and of its counters.
load ../lib/common
load ../lib/doctor

HANG='e1000e 0000:00:1f.6 eno1: Detected Hardware Unit Hang:'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# logged LINE...: writes kern.log.
logged() {
	printf '[  100.000001] %s\n' "$@" >kern.log
}

# stored FILTER: "SEVERITY DEVICE" for each symptom of a host whose one card is eno1, an e1000e.
stored() {
	[ -e host.json ] || { uplink eno1 0 && gsoctl snapshot >host.json; }
	jq 'def card: .namespaces[0].devices[] | select(.name == "eno1");
		def hang: {symptom: 0, device: "eno1", driver: "e1000e", bus: "0000:00:1f.6", count: 1, line: "x"};
		card += {kind: "physical", driver: "e1000e", bus: "0000:00:1f.6"} |
		.log_source = 1 | .namespaces[0].initial = true | '"$1" host.json >sick.json
	ANSWER=$(gsoctl -j doctor --from sick.json) || :
	run -0 jq -r '.findings[] | select(.code == "symptom") | "\(.severity) \(.name)"' <<<"$ANSWER"
}

@test "a hang gets the workaround of the driver that its line names, and nothing undoes that" {
	uplink eno1 0
	logged "$HANG" "$HANG" 'NETDEV WATCHDOG: eno1 (e1000e): transmit queue 0 timed out'
	findings --log kern.log
	assert_output "warning symptom eno1 null 0"
	output=$ANSWER assert_json '.findings[0] | [.direction, .fix, (.references | length > 1)]' \
		'["out",["gsoctl set eno1 tx-tcp-segmentation off tx-tcp6-segmentation off"],true]'
	assert_regex "$ANSWER" 'Unit Hang.* 2 times'
	cure
	findings --log kern.log
	assert_output $'info symptom eno1 null 0\ninfo split eno1 feature-off 1'
	output=$ANSWER assert_json '[.findings[].fix[]]' '[]'
	# The hangs may be going on, so they stay in sight.
	run -0 gsoctl doctor --log kern.log
	assert_line --regexp '^info +eno1: .* 2 times.*help then: gsoctl set eno1 .*tx-generic-segmentation off'
}

@test "a symptom in a given log is not dropped without a word" {
	uplink eth0 0
	logged "$HANG"
	run --separate-stderr -0 gsoctl -j doctor --log kern.log
	assert_json '[.warnings[] | [.code, (.text | test("eno1: Detected"))]]' '[["log-stray",true]]'
}

@test "without a known fault, the fix is bisect" {
	uplink eth0 0
	logged 'acme 0000:03:00.0 eth0: NETDEV WATCHDOG: CPU: 1: transmit queue 0 timed out 5000 ms' "$HANG"
	run -1 gsoctl doctor --log kern.log
	assert_line --regexp "^warning  eth0: .*try 'tso off', then 'tx off'"
	assert_line --regexp '^ +fix: gsoctl bisect eth0 -- COMMAND$'
	findings --log kern.log
	assert_output "warning symptom eth0 null 0"
	cure
	ethtool -K eth0 tso off
	findings --log kern.log
	assert_output $'info symptom eth0 null 0\ninfo split eth0 feature-off 1'
	assert_regex "$ANSWER" "; try 'tx off'\""
}

@test "a crash is an error, and the log's text stays text" {
	uplink eth0 0
	ethtool -K eth0 gro on
	logged 'kernel BUG at net/core/skbuff.c:4360!' 'RIP: 0010:skb_segment+0xc4f/0xe20' \
		$'TCP: eth0: Driver has suspect GRO implementation, "$(x)" \a\xff'
	findings --log kern.log
	assert_output $'error symptom  null 0\nwarning symptom eth0 null 0'
	output=$ANSWER assert_json '.findings[0].fix' '[]'
	run -1 gsoctl doctor --log - <kern.log
	assert_line --regexp "^error .*; try 'gro off' on the receiving device$"
	refute_output --partial $'\a'
	run -0 gsoctl doctor --log kern.log --format prometheus
	assert_line 'gsoctl_doctor_finding_senders{code="symptom",severity="warning",device="eth0"} 0'
	run -2 gsoctl doctor --log missing.log
	assert_output --partial "cannot read missing.log"
	gsoctl set '*' gro off
	run -0 gsoctl doctor --log kern.log
}

@test "a line of the host's own log finds its card by address, and a namesake only on the host" {
	stored '.log = [hang]'
	assert_output "warning eno1"
	output=$ANSWER assert_json '[.findings[].code]' '["symptom"]'
	stored '.log = [hang | .device = "eth0"] | .namespaces[0].initial = false'
	assert_output "warning eno1"
	stored '.log = [hang | .bus = ""]'
	assert_output "warning eno1"
	stored '.log = [hang | .bus = "0000:01:00.0"] | .namespaces[0].initial = false'
	assert_output ""
	stored '.log = [hang | .bus = "0000:01:00.0" | .driver = "igb"]'
	assert_output ""
	stored '.log = [hang | .bus = "0000:01:00.0" | .device = ""]'
	assert_output ""
}

@test "transmit timeouts are a symptom, and one with the hang that goes with them" {
	stored 'card.tx_timeouts = 3'
	assert_output "warning eno1"
	assert_regex "$ANSWER" "3 transmit timeouts.*known fault"
	stored 'card.tx_timeouts = 3 | .log = [hang]'
	assert_output "warning eno1"
}

@test "a log that could not be read is a warning, and changes no status" {
	stored '.log_source = 2'
	run --separate-stderr -0 gsoctl -j doctor --from sick.json
	assert_json '[.warnings[].code]' '["log-unread"]'
	run -0 gsoctl -j doctor --from sick.json --log /dev/null
	assert_json .warnings null
}

@test "a pasted report gets its known faults, and with a log its symptoms" {
	uplink eno1 0
	{
		printf '$ uname -r\n6.8.12-4-pve\n$ ethtool -i eno1\ndriver: e1000e\nbus-info: 0000:00:1f.6\n'
		ethtool -k eno1
	} >report.txt
	run --separate-stderr -0 gsoctl doctor --from report.txt
	assert_line --regexp '^info +eno1 may have a known fault'
	assert_line --partial "no warnings; traffic is not judged"
	logged "$HANG"
	run --separate-stderr -1 gsoctl -j doctor --from report.txt --log kern.log
	assert_json '[.findings[] | [.code, .severity, .fix[]]]' \
		'[["symptom","warning","gsoctl set eno1 tx-tcp-segmentation off tx-tcp6-segmentation off"]]'
}

@test "some lines of ethtool -k are judged by what they list" {
	logged "$HANG"
	for row in 'tx-tcp-segmentation: on/1/set eno1 tx-tcp-segmentation off' \
		'tx-tcp-segmentation: off/0/should stay so' 'rx-checksumming: on/1/bisect eno1'; do
		IFS=/ read -r line expected words <<<"$row"
		printf 'Features for eno1:\n%s\n' "$line" >report.txt
		run -"$expected" gsoctl doctor --all --from report.txt --log kern.log
		assert_output --partial "$words"
	done
}

@test "LRO under forwarding has a certain fix" {
	uplink eth0 0
	ethtool -k eth0 | sed 's/^large-receive-offload: .*/large-receive-offload: on/' >report.txt
	logged 'skbuff: eth0: received packets cannot be forwarded while LRO is enabled'
	run --separate-stderr -1 gsoctl -j doctor --from report.txt --log kern.log
	assert_json '[.findings[] | [.direction, .fix[]]]' '[["in","gsoctl set eth0 rx-lro off"]]'
}

@test "a pod's checksum errors are found, and its pid is no label" {
	node 1
	nsenter --net=/run/netns/pod1 sleep 60 3>&- &
	export -f spoil
	ip netns exec pod1 bash -c 'ip link set lo up && spoil 10 udp 127.0.0.1'
	findings
	assert_output "warning symptom pod1 null 0"
	output=$ANSWER assert_json '.findings[0].fix' '["gsoctl -n pod1 bisect --dry-run"]'
	ip netns delete pod1
	run -0 gsoctl doctor --format prometheus
	assert_line 'gsoctl_doctor_finding_senders{code="symptom",severity="warning",netns="ip:10.8.1.2"} 0'
}

# This comes last, since the counters stay.
@test "checksum errors count only if they are both many and a large share" {
	uplink nic0 0
	spoil 9 tcp 127.0.0.1
	spoil 5 udp 127.0.0.1
	findings
	assert_output ""
	spoil 5 udp ::1
	findings
	assert_output "warning symptom  null 0"
	assert_regex "$ANSWER" '\(10 of 10 UDP datagrams\)'
	spoil 0 udp ::1 1100
	findings
	assert_output ""
	spoil 1 tcp ::1
	findings
	assert_regex "$ANSWER" '\(10 of 10 TCP segments\)'
	output=$ANSWER assert_json '.findings[0] | [.direction, .fix]' '["in",["gsoctl bisect --dry-run"]]'
}
