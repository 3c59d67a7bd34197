#!/usr/bin/env bats
# What a namespace is called in text and in metrics if its name is a pid or a UUID, and -n ip:ADDR.
load ../lib/common

# pod N PROGRAM: a namespace that has only a process, $pid, and the address 10.0.N.2 on eth0.
pod() {
	ln -sf "$(command -v bash)" "$BATS_TEST_TMPDIR/$2"
	mkfifo "$BATS_TEST_TMPDIR/idle$1"
	# shellcheck disable=SC2016  # expanded in the pod
	unshare --net "$BATS_TEST_TMPDIR/$2" -c 'read -r <>"$0"' "$BATS_TEST_TMPDIR/idle$1" 3>&- &
	pid=$!
	eventually grep -qx "$2" /proc/$pid/comm
	ip link add "to$1" up type veth peer name eth0 netns $pid
	ip address add "10.0.$1.1/24" dev "to$1"
	nsenter --net --target $pid sh -c "ip address add 10.0.$1.2/24 dev eth0; ip link set eth0 up"
}

@test "text has the process and the address beside a pid or a UUID, also from a snapshot" {
	local uuid=cni-1b4e28ba-2fa1-11d2-883f-0016d3cca427 snapshot=$BATS_TEST_TMPDIR/snapshot pause
	pod 1 pause
	pause=$pid
	pod 2 other
	ip netns attach $uuid $pid
	pod 3 nginx
	gsoctl snapshot >"$snapshot"
	for from in "" "--from=$snapshot"; do
		run -0 gsoctl ${from:+"$from"} path --proto tcp --to 10.0.1.2
		assert_line --partial "eth0 (netns $pause [10.0.1.2])"
		run -0 gsoctl ${from:+"$from"} path --proto tcp --to 10.0.2.2
		assert_line --partial "eth0 (netns $uuid [10.0.2.2])"
		run -0 gsoctl ${from:+"$from"} -n ip:10.0.3.2 path --proto tcp --to 10.0.3.1
		assert_line --regexp "^$pid \[nginx 10.0.3.2\] +eth0 "
		run -0 gsoctl ${from:+"$from"} -j -n ip:10.0.3.2 show eth0
		assert_json '.devices[0].netns' $pid
	done
	run gsoctl -n $uuid check --format prometheus - <<<$'[eth0]\nrx-checksum = off'
	assert_line --partial 'drift{netns="ip:10.0.2.2",'
}

@test "-n ip:ADDR wants just one namespace to have the address" {
	pod 1 nginx
	run -0 gsoctl -j -n ip:10.0.1.1 show to1
	assert_json '.devices[0].netns' null
	run -3 gsoctl -n ip:10.0.1.3 show
	assert_output "gsoctl: no network namespace has the address 10.0.1.3"
	run -2 gsoctl -n ip:nginx show
	ip address add 10.0.1.2/32 dev to1
	run -2 gsoctl -n ip:10.0.1.2 show
	assert_line "gsoctl: 2 network namespaces have the address 10.0.1.2: '.', '$pid'"
}

@test "a metric has the address in place of a pid, and no series twice" {
	pod 1 nginx
	for n in 2 3; do
		pod $n nginx
		nsenter --net --target $pid ip address flush dev eth0
	done
	run gsoctl -A check --format prometheus - <<<$'[eth0]\nrx-checksum = off'
	run -0 grep ^gsoctl_check_drift <<<"$output"
	assert_output 'gsoctl_check_drift{netns="ip:10.0.1.2",device="eth0",setting="rx-checksum"} 1
gsoctl_check_drift{netns="unnamed",device="eth0",setting="rx-checksum"} 2'
}
