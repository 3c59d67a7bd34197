#!/usr/bin/env bats
# "trace --interval" while devices and namespaces come and go, as JSON and as metrics.
# shellcheck disable=SC2154  # bats sets $stderr
# shellcheck disable=SC2016  # jq and inner shells expand their own variables
load ../lib/common
load ../lib/doctor
load ../lib/trace

setup() {
	need_trace
	sysctl -qw net.ipv6.conf.default.disable_ipv6=1
	cd "$BATS_TEST_TMPDIR" || return
}

# serve ARGUMENT...: start a trace that reports into $REPORTS, and wait for its first.
serve() {
	REPORTS=$BATS_TEST_TMPDIR/reports
	gsoctl -j trace --interval 0.05 "$@" >"$REPORTS" 3>&- &
	SERVICE=$!
	eventually test -s "$REPORTS"
}

# reports FILTER VALUE: the last whole report has that.
reports() {
	[ "$(tail -n 2 "$REPORTS" | head -n 1 | jq -c "$1")" = "$2" ]
}

stop_serving() {
	kill -TERM "$SERVICE"
	wait "$SERVICE"
}

# Whatever is reported under one name in two reports running has not shrunk.
assert_never_backwards() {
	run -0 jq -s '[.[] | [.devices[] | "\(.netns) \(.name)" as $name | .counts[] |
			{ key: "\($name) \(.direction) \(.gso_type)", packets, split }] | group_by(.key) |
			map({ key: .[0].key, value: [(map(.packets) | add), (map(.split) | add)] }) |
			from_entries] |
		[range(1; length) as $i | .[$i - 1] as $before | .[$i] | to_entries[] |
			select($before[.key] as $old | $old and (.value[0] < $old[0] or .value[1] < $old[1]))] |
		length' "$REPORTS"
	assert_output 0
}

# held map|prog: the ids of those that the service has open. Its other descriptors come and go.
held() {
	grep -hs "^$1_id:" /proc/"$SERVICE"/fdinfo/* | cut -f 2 | sort -u
}

map_named() {
	held map | xargs -n 1 bpftool -j map show id | jq --arg name "$1" 'select(.name == $name)'
}

rows_in_maps() {
	{ map_named counts && map_named splits; } | jq .id | xargs -n 1 bpftool -j map dump id |
		jq -s 'map(length) | add'
}

holds_at_most() {
	local descriptors=(/proc/"$SERVICE"/fd/*)
	[ ${#descriptors[@]} -le "$1" ] && [ "$(rows_in_maps)" -eq "$2" ]
}

@test "--interval follows pods as they come and go, and keeps nothing of them" {
	need_program bpftool
	serve -A
	local pod descriptors=(/proc/"$SERVICE"/fd/*)
	for pod in pod{1..5}; do
		ip netns add "$pod"
		way_out eth0 1 | ip -n "$pod" -batch -
		ip netns exec "$pod" ethtool -K eth0 tx-udp-segmentation off
		eventually reports "any(.devices[]; .netns == \"$pod\")" true
		ip netns exec "$pod" "$TESTS/harness/packets.py" udp 10.1.0.2 5 4
		eventually reports "[.devices[] | select(.netns == \"$pod\").counts[].causes[] | .packets, .fix[]]" \
			"[5,\"gsoctl -n $pod set eth0 tx-udp-segmentation on\"]"
		ip netns delete "$pod"
	done
	eventually reports '[.devices[].name]' '["lo"]'
	eventually holds_at_most ${#descriptors[@]} 0
	stop_serving
	assert_never_backwards
}

@test "--interval matches its selector anew, and a name keeps its totals" {
	need_program bpftool
	one_that_splits
	serve 'a?,b0'
	packets udp 10.1.0.2,10.2.0.2 5 4
	eventually reports '[.devices[] | .name, .counts[].split]' '["a0",5,"b0",0]'
	kill -STOP "$SERVICE"
	{ echo link delete a0 && echo link delete b0 && way_out a0 1 && way_out a1 3; } | ip -batch -
	kill -CONT "$SERVICE"
	eventually reports '[.devices[] | .name, .counts[].split]' '["a0",5,"a1"]'
	assert_equal "$(rows_in_maps)" 0
	packets udp 10.1.0.2,10.3.0.2 2 4
	eventually reports '[.devices[] | .name, (.counts[] | .packets, .split)]' '["a0",7,5,"a1",2,0]'
	stop_serving
	assert_never_backwards
}

@test "--interval waits for a namespace that has gone to come back" {
	ip netns add pod
	serve -n pod
	ip netns delete pod
	eventually reports .devices '[]'
	ip netns add pod
	ip -n pod link set lo up
	eventually reports '[.devices[].name]' '["lo"]'
	ip netns exec pod "$TESTS/harness/packets.py" udp 127.0.0.1 3 4
	eventually reports '[.devices[].counts[] | select(.gso_type != []).packets]' '[3,3]'
	stop_serving
}

@test "--interval prints tables, ends with --seconds or with its reader, and checks its value" {
	run -0 --separate-stderr gsoctl trace lo --interval 0.1 --seconds 1
	assert_output --regexp $'^(no packets in [0-9.]+ s\n\n)+no packets in [0-9.]+ s$'
	run -0 bash -c 'timeout 20 gsoctl -j trace lo --interval 0.05 | head -n 1; [ "${PIPESTATUS[0]}" != 124 ]'
	run -2 gsoctl trace --interval 0
	run -2 gsoctl trace --interval soon
	run -3 gsoctl trace missing0 --interval 1
}

@test "--interval says at the start what it cannot show" {
	with_hooks tracepoints
	run -0 --separate-stderr gsoctl trace lo --interval 1000 -- sh -c 'echo started >&2'
	assert_regex "$stderr" $'^gsoctl: without fexit[^\n]*\nstarted$'
}

@test "--interval has room for the pods to come, on every processor" {
	need_program bpftool
	echo 0-63 >online
	mount --bind online /sys/devices/system/cpu/online
	serve -A
	umount /sys/devices/system/cpu/online
	# Both ends of 250 pods' veths, each with two types in two directions.
	assert [ "$(map_named counts | jq .max_entries)" -ge $((500 * 4 * 64)) ]
}

@test "the counts do not grow without bound with the processors" {
	echo 0-511 >online
	mount --bind online /sys/devices/system/cpu/online
	run -0 gsoctl -q trace -- sh -c 'sed -n "s/^max_entries:.//p" /proc/$PPID/fdinfo/* 2>/dev/null | sort -n | tail -n 1'
	umount /sys/devices/system/cpu/online
	assert [ "$output" -gt 500000 ]
	assert [ "$output" -lt 600000 ]
}

has_more_reports_than() {
	[ "$(wc -l <"$REPORTS")" -gt "$1" ]
}

@test "--interval carries totals over a report that finds the name unused" {
	local count
	one_that_splits
	serve --interval 0.5
	packets udp 10.1.0.2 5 4
	eventually reports '[.devices[].counts[].causes[].packets]' '[5]'
	kill -STOP "$SERVICE"
	ip link delete a0
	count=$(wc -l <"$REPORTS")
	kill -CONT "$SERVICE"
	eventually has_more_reports_than "$count"
	kill -STOP "$SERVICE"
	way_out a0 1 | ip -batch -
	packets udp 10.1.0.2 2 4
	kill -CONT "$SERVICE"
	eventually has_more_reports_than $((count + 2))
	stop_serving
	assert_never_backwards
}

@test "--interval counts a renamed device under its new name" {
	one_that_splits
	serve
	local splitting='[.devices[] | .name as $name | .counts[].causes[] | $name, .packets]'
	packets udp 10.1.0.2 5 4
	eventually reports "$splitting" '["a0",5]'
	ip -batch - <<-END
		link set a0 down
		link set a0 name c0 up
		neighbour replace 10.1.0.2 lladdr 02:00:00:00:00:02 dev c0
	END
	eventually reports "$splitting" '[]'
	packets udp 10.1.0.2 2 4
	eventually reports "$splitting" '["c0",2]'
	stop_serving
}

# serve_metrics ARGUMENT...: as serve, into trace.prom.
serve_metrics() {
	gsoctl trace --interval 0.05 --format prometheus --output trace.prom "$@" 3>&- &
	SERVICE=$!
	eventually test -s trace.prom
}

has_sample() {
	grep -qxF "gsoctl_trace_$*" trace.prom
}

series() {
	sed '/^#/d; s/ [0-9]*$//' trace.prom
}

@test "metrics: promtool accepts them, with odd names, and the status is 0 despite splits" {
	need_prometheus
	one_that_splits
	ip link set a0 down
	ip link set a0 name $'a"b\\c\xff' up
	ip neighbour replace 10.1.0.2 lladdr 02:00:00:00:00:02 dev $'a"b\\c\xff'
	gsoctl trace --splits --format prometheus -- \
		sh -c "echo noise; $TESTS/harness/packets.py udp 10.1.0.2,10.2.0.2 5 4" >trace.prom
	promtool check metrics <trace.prom
	run cat trace.prom
	assert_line 'gsoctl_trace_split_packets_total{device="a\"b\\c\\xff",direction="tx",cause="feature-off"} 5'
	assert_line 'gsoctl_trace_splits_total{cause="feature-off"} 5'
	assert_line 'gsoctl_trace_splits_total{cause="qdisc"} 0'
	assert_line 'gsoctl_trace_super_packets_total{direction="tx"} 10'
	assert_line 'gsoctl_trace_super_packets_total{direction="rx"} 5'
	assert_line 'gsoctl_trace_packets_total{direction="rx"} 25'
	assert_line 'gsoctl_trace_segments_total{direction="rx"} 40'
	assert_line 'gsoctl_trace_drops_total{direction="rx"} 5'
	assert_line --regexp '^gsoctl_trace_dropped_packets_total.device="b0-peer",direction="rx"(,reason="OTHERHOST",routine="true")?. 5$'
	assert_line 'gsoctl_trace_missed_events_total 0'
	assert_line 'gsoctl_trace_devices 5'
	assert_line --regexp '^gsoctl_trace_timestamp_seconds [0-9]{10}$'
}

@test "metrics: healthy pods add no series, and the sums outlive the pods" {
	serve_metrics -A
	local pod before
	before=$(series)
	for pod in pod{1..3}; do
		ip netns add "$pod"
		{ echo link set lo up && way_out eth0 1; } | ip -n "$pod" -batch -
	done
	eventually has_sample devices 10
	for pod in pod{1..3}; do
		ip netns exec "$pod" "$TESTS/harness/packets.py" listen 127.0.0.1 plain + listen 127.0.0.2 gro + \
			udp 127.0.0.1,127.0.0.2 5 4
	done
	eventually has_sample 'splits_total{cause="socket"} 15'
	assert_equal "$(series)" "$before"

	ip netns exec pod1 ethtool -K eth0 tx-udp-segmentation off
	ip netns exec pod1 "$TESTS/harness/packets.py" udp 10.1.0.2 2 4
	eventually has_sample 'split_packets_total{netns="pod1",device="eth0",direction="tx",cause="feature-off"} 2'
	ip -all netns delete
	is_as_before() { [ "$(series)" = "$before" ]; }
	eventually is_as_before
	eventually has_sample devices 1
	stop_serving
	has_sample 'splits_total{cause="socket"} 15'
	has_sample 'splits_total{cause="feature-off"} 2'
	has_sample 'super_packets_total{direction="tx"} 32'
}

@test "metrics: a device that takes over a name is summed once" {
	one_that_splits
	serve_metrics
	local sample='split_packets_total{device="a0",direction="tx",cause="feature-off"}' total
	packets udp 10.1.0.2 5 4
	eventually has_sample "$sample" 5
	for total in 7 9; do
		kill -STOP "$SERVICE"
		{ echo link delete a0 && way_out a0 1; } | ip -batch -
		ethtool -K a0 tx-udp-segmentation off
		packets udp 10.1.0.2 2 4
		kill -CONT "$SERVICE"
		eventually has_sample "$sample" $total
	done
	stop_serving
	has_sample "$sample" 9
	has_sample 'splits_total{cause="feature-off"} 9'
}

@test "metrics: a service writes its file at once, or ends if it cannot" {
	run -0 gsoctl trace lo --interval 1000 --format prometheus --output trace.prom -- test -s trace.prom
	assert_output ""
	run -7 gsoctl trace --interval 1000 --format prometheus --output absent/trace.prom -- echo ran
	assert_output "gsoctl: cannot write absent/trace.prom: No such file or directory"
	run -9 gsoctl trace lo --format prometheus --output trace.prom -- sh -c 'exit 9'
	run -2 gsoctl trace --output trace.prom
}

are_unloaded() {
	local id
	for id; do
		! bpftool prog show id "$id" &>/dev/null || return
	done
}

@test "SIGKILL leaves no program, child or namespace behind" {
	need_program bpftool
	local hooks programs
	for hooks in fexit tracepoints; do
		with_hooks $hooks
		ip netns add pod
		ip link add host0 type veth peer name eth0 netns pod
		serve -A
		mapfile -t programs < <(held prog)
		assert [ ${#programs[@]} -ge 4 ]
		run ! pgrep -P "$SERVICE"
		kill -STOP "$SERVICE"
		ip netns delete pod
		ip link show host0
		kill -KILL "$SERVICE"
		eventually are_unloaded "${programs[@]}"
		eventually test ! -e /sys/class/net/host0
		rm "$REPORTS"
	done
}
