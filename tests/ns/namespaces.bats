#!/usr/bin/env bats
# -A where some namespaces are out of reach, saved containers, and namespaces that end.
# shellcheck disable=SC2154  # processes.bash sets $container and $second
load ../lib/common
load ../lib/devices
load ../lib/faults
load ../lib/processes

setup() {
	veth eth0 peer0
	cd "$BATS_TEST_TMPDIR" || return
}

# pod NAME: a container with its own eth0, whose other end is NAME.
pod() {
	container
	ip link add name "$1" type veth peer name eth0 netns "$container"
}

@test "a change or a check under -A is exit 6 if a process's namespace is out of reach" {
	container
	printf '[eth0]\ngro = off\n' >policy.conf
	for command in 'set eth0 gro on' 'set eth0 gro on --dry-run' 'apply policy.conf' \
		'apply --device eth0 policy.conf' 'check policy.conf' '-q get eth0 uso'; do
		# shellcheck disable=SC2086  # several words
		run -6 only_net_admin gsoctl -A $command
		assert_output --partial "cannot reach the network namespace of '$container'"
	done
	assert_flag eth0 rx-gro off
}

@test "processes that may not be inspected, but are in our own namespace, leave nothing out" {
	sleep 120 3>&- &
	run -0 --separate-stderr only_net_admin gsoctl -j -A set eth0 gro on
	assert_json '[.left_out, .warnings]' '[null,null]'
	assert_flag eth0 rx-gro on
}

@test "--skip-unsupported goes on without them, and lists each namespace once" {
	container
	second_process
	ip netns add blue
	printf '[eth0]\ngro = on\n' >policy.conf
	printf '[eth0]\ngro = on\nskip-unsupported = yes\n' >skipping.conf
	for command in 'set eth0 gro on --skip-unsupported' 'apply policy.conf --skip-unsupported' \
		'check policy.conf --skip-unsupported' 'apply skipping.conf' 'check skipping.conf'; do
		# shellcheck disable=SC2086  # several words
		run -0 --separate-stderr only_net_admin gsoctl -j -A $command
		assert_json '[.left_out[] | [.netns, .reason]]' "[[\"blue\",\"closed\"],[\"$container\",\"hidden\"]]"
		assert_said "the network namespace of '$container' is left out"
	done
	assert_flag eth0 rx-gro on
}

@test "a policy that names its own namespaces does not mind the others" {
	container
	printf '[eth0]\nnetns = .\ngro = on\n' >policy.conf
	only_net_admin gsoctl -A apply policy.conf
	assert_flag eth0 rx-gro on
}

@test "the other commands warn, and say so in JSON; so do a snapshot and monitor" {
	container
	for command in show 'get eth0 uso' gso 'explain all' 'path lo' save; do
		# shellcheck disable=SC2086  # several words
		run -0 --separate-stderr only_net_admin gsoctl -j -A $command
		assert_json '[.left_out[].netns, .warnings[].code]' "[\"$container\",\"left-out\"]"
		assert_said "warning: the network namespace of '$container' is left out"
	done
	only_net_admin gsoctl -A snapshot >host.json 2>said
	grep 'is left out' said
	run -0 --separate-stderr gsoctl -j -A --from host.json show
	assert_json '[.left_out[].netns]' "[\"$container\"]"

	setpriv --bounding-set=-all,+net_admin --inh-caps=-all gsoctl -j -A monitor >log 2>said 3>&- &
	eventually grep -q left-out log
	sleep 1.2
	assert_equal "$(jq -cs 'map([.event, .netns])' log)" "[[\"ready\",null],[\"left-out\",\"$container\"]]"
}

@test "a saved container is restored, also once its first process has gone" {
	pod host0
	second_process
	gsoctl -A save >all.conf
	gsoctl -q -A set eth0 gro on
	end_process "$container"
	run -1 gsoctl check all.conf
	gsoctl apply all.conf
	assert_equal "$(flag_in "$second" eth0 rx-gro)" off
}

@test "a saved policy reaches neither the host nor a new container through a reused process id" {
	pod host0
	gsoctl -q -n "$container" set eth0 uso off
	gsoctl -A save >all.conf
	end_process "$container"
	eventually is_missing host0

	reuse_pid "$container" env
	ethtool -K eth0 gro on
	run -0 --separate-stderr gsoctl -j apply all.conf
	assert_json '[.warnings[].code]' '["netns-gone","device-missing"]'
	assert_flag eth0 rx-gro off
	assert_flag eth0 tx-udp-segmentation on
	end_process "$container"

	reuse_pid "$container" unshare --net
	ip link add name host1 type veth peer name eth0 netns "$container"
	gsoctl apply all.conf
	gsoctl check all.conf
	assert_equal "$(flag_in "$container" eth0 tx-udp-segmentation)" on
}

@test "a named namespace that has gone does not block the rest, and one that is back is restored" {
	ip netns add blue
	ip link add host0 type veth peer name eth0 netns blue
	gsoctl -q -n blue set lo uso off
	gsoctl -A save >all.conf
	ip netns delete blue
	eventually is_missing host0
	ethtool -K eth0 gro on
	run -0 gsoctl apply all.conf
	assert_line --partial "no network namespace is called 'blue', so its sections are left out"
	assert_flag eth0 rx-gro off
	ip netns add blue
	gsoctl apply all.conf
	assert_equal "$(flag_in blue lo tx-udp-segmentation)" off
}

@test "a namespace that is called like a process is not mistaken for it" {
	pod host0
	ip netns add "$container"
	gsoctl -q -n "/proc/$container/ns/net" set lo uso off
	gsoctl -A save >all.conf
	gsoctl -q -A set lo uso on
	gsoctl apply all.conf
	run -0 gsoctl -j -A get lo uso
	assert_json '[.devices[] | select(.active | not).netns]' "[\"/proc/$container/ns/net\"]"
}

@test "a saved container that we may not look for is exit 6, not gone" {
	pod host0
	gsoctl -A save >all.conf
	run -6 only_net_admin gsoctl apply all.conf
}

@test "a container that lives on out of sight is not taken for gone, nor the other way round" {
	pod host0
	second_process
	gsoctl -A save >all.conf
	end_process "$container"
	run -6 only_net_admin gsoctl check all.conf
	run -0 --separate-stderr only_net_admin gsoctl -j check all.conf --skip-unsupported
	assert_json '[.warnings[].code]' '["left-out"]'

	end_process "$second"
	eventually is_missing host0
	reuse_pid "$container" env
	run -0 only_net_admin gsoctl apply all.conf
	assert_line --partial "the network namespace that was '$container' has ended"
}

@test "a name that links to a process's file is saved like a process id" {
	pod host0
	mkdir -p /run/netns
	ln -s "/proc/$container/ns/net" /run/netns/web
	gsoctl -q -n web set eth0 uso off
	gsoctl -A save eth0 >all.conf
	grep -v ^netns-id all.conf >old.conf
	end_process "$container"
	reuse_pid "$container" env
	gsoctl apply all.conf
	gsoctl apply old.conf
	rm /run/netns/web
	assert_flag eth0 tx-udp-segmentation on
}

@test "the enforcer keeps watching a saved container whose first process has gone" {
	pod host0
	second_process
	gsoctl -A save eth0 >all.conf
	gsoctl -j monitor --enforce all.conf >log 3>&- &
	eventually grep -q ready log
	end_process "$container"
	sleep 1.2
	nsenter --net --target "$second" ethtool -K eth0 gro on
	eventually grep -q '"enforced","name":"eth0"' log
	run ! grep removed log
}

@test "the enforcer does not wait for a process that has gone to come back" {
	# An id far ahead, which none of the enforcer's own threads will take.
	reuse_pid 20000 unshare --net
	local pid=20000
	printf '[eth0]\nnetns = %s\nuso = off\n' "$pid" "/proc/$pid/ns/net" >policy.conf
	printf '[peer0]\ngro = on\n' >>policy.conf
	end_process "$pid"
	gsoctl monitor --enforce policy.conf >log 2>said 3>&- &
	eventually assert_offload peer0 gro on
	grep 'so its sections are left out' said
	reuse_pid "$pid" env
	ethtool -K peer0 gro off
	eventually assert_offload peer0 gro on
	assert_flag eth0 tx-udp-segmentation on
}

# Two pods.  The second loses its first process when gsoctl has listed both, and enters the first.
pods_that_change() {
	need_fault_library
	pod host0
	pod host1
	export FAULT_COMMAND="kill -KILL $container
		while [ -e /proc/$container/ns/net ]; do sleep 0.01; done"
}

@test "-A reaches a container whose first process ends between the listing and the visit" {
	pods_that_change
	second_process
	run -0 with_faults enter:1 gsoctl -A set eth0 gro on
	assert has_ended "$container"
	assert_line --partial "$second"
	assert_equal "$(flag_in "$second" eth0 rx-gro)" on
}

@test "check finds a saved container by its mount if its process ends after the listing" {
	pods_that_change
	gsoctl -A save eth0 >saved.conf
	gsoctl -q -n "$container" set eth0 gro on
	touch held
	mount --bind "/proc/$container/ns/net" held
	run with_faults enter:1 gsoctl check saved.conf
	umount held
	assert has_ended "$container"
	assert_failure 1
}

@test "check is exit 6 if that mount is out of reach" {
	need_real_root
	pods_that_change
	gsoctl -A save eth0 >saved.conf
	mkdir -m 700 closed
	touch closed/held
	mount --bind "/proc/$container/ns/net" closed/held
	chown 1000 closed
	run setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all \
		env FAULTS=enter:1 LD_PRELOAD="$FAULT_LIBRARY" gsoctl check saved.conf
	umount closed/held
	assert has_ended "$container"
	assert_failure 6
}

@test "a container that is reached by a later process is saved with its id" {
	pods_that_change
	second_process
	run -0 with_faults enter:1 gsoctl -A save eth0
	assert_output --regexp "netns = $second.netns-id = "
}

@test "a stale name, or a mounted namespace of another type, stops nothing" {
	pod host0
	mkdir -p /run/netns
	touch /run/netns/stale /run/netns/uts
	unshare --uts=/run/netns/uts true
	run gsoctl -A set eth0 gro on
	umount /run/netns/uts
	rm /run/netns/stale /run/netns/uts
	assert_success
	assert_equal "$(flag_in "$container" eth0 rx-gro)" on
}

@test "a saved container lives on while its namespace is mounted anywhere" {
	pod host0
	gsoctl -q -n "$container" set eth0 uso off
	gsoctl -A save eth0 >saved.conf
	touch held
	mount --bind "/proc/$container/ns/net" held
	end_process "$container"
	gsoctl -q -n ./held set eth0 uso on
	run -1 gsoctl check saved.conf
	gsoctl monitor --enforce saved.conf >log 3>&- &
	local enforcer=$!
	eventually gsoctl -q check saved.conf
	end_process $enforcer
	run -0 gsoctl -n ./held get eth0 uso
	umount held
	assert_output off
}

@test "a saved container whose mount is out of reach has not ended" {
	need_real_root
	pod host0
	gsoctl -A save eth0 >saved.conf
	mkdir -m 700 closed
	touch closed/held
	mount --bind "/proc/$container/ns/net" closed/held
	chown 1000 closed
	end_process "$container"
	run only_net_admin gsoctl check saved.conf
	umount closed/held
	assert_failure 6
}

@test "the enforcer waits for a namespace whose name is a number, given its path" {
	printf '[eth0]\nnetns = /run/netns/4100\noptional = yes\nuso = off\n' >policy.conf
	gsoctl -j monitor --enforce policy.conf >log 3>&- &
	eventually grep -q '"ready"' log
	ip netns add 4100
	ip link add host0 type veth peer name eth0 netns 4100
	eventually gsoctl -q check policy.conf
}

@test "a namespace whose name is a number is no process" {
	ip netns add 4100
	ip link add host0 type veth peer name eth0 netns 4100
	gsoctl -A save eth0 >saved.conf
	run ! grep netns-id saved.conf
	grep -x 'netns = /run/netns/4100' saved.conf
	printf '[eth0]\nnetns = 4100\nuso = off\n' >policy.conf
	gsoctl monitor --enforce policy.conf >log 3>&- &
	eventually gsoctl -q check policy.conf
	ip netns delete 4100
	eventually is_missing host0
	ip netns add 4100
	ip link add host0 type veth peer name eth0 netns 4100
	eventually gsoctl -q check policy.conf
}

@test "a hidden container that may be skipped is left out, by the enforcer too" {
	pod host0
	gsoctl -A save eth0 | sed 's/^netns-id.*/&\nskip-unsupported = yes/' >saved.conf
	run -0 --separate-stderr only_net_admin gsoctl -j apply saved.conf
	assert_json '[.warnings[].code]' '["left-out"]'
	gsoctl -q set eth0 uso off
	only_net_admin gsoctl monitor --enforce saved.conf >log 2>said 3>&- &
	eventually assert_offload eth0 uso on
	grep "the network namespace of '$container' is left out" said
}

@test "what 0.1.0 saved of a container still applies, but never to the host" {
	pod host0
	gsoctl -q -n "$container" set eth0 uso off
	gsoctl -A save | grep -v -e ^netns-id -e ^optional >old.conf
	gsoctl -q -n "$container" set eth0 uso on
	run -0 --separate-stderr gsoctl -j apply old.conf
	assert_json '[.warnings[].code]' '["netns-unverified"]'
	assert_equal "$(flag_in "$container" eth0 tx-udp-segmentation)" off

	end_process "$container"
	eventually is_missing host0
	reuse_pid "$container" env
	ethtool -K eth0 gro on
	gsoctl apply old.conf
	assert_flag eth0 rx-gro off
	assert_flag eth0 tx-udp-segmentation on
}

@test "the enforcer does not follow a process id to its next owner" {
	pod host0
	printf '[eth0]\nnetns = %s\nuso = off\n' "$container" "/proc/$container/ns/net" >policy.conf
	printf '[peer0]\ngro = on\n' >>policy.conf
	gsoctl -j monitor --enforce policy.conf >log 3>&- &
	eventually grep -q "enforced.*\"netns\":\"$container\"" log
	end_process "$container"
	reuse_pid "$container" env
	ethtool -K peer0 gro off
	eventually assert_offload peer0 gro on
	assert_flag eth0 tx-udp-segmentation on
}

@test "a namespace that is deleted during COMMAND ends, and takes its veth with it" {
	ip netns add blue
	ip link add host0 type veth peer name eth0 netns blue
	pod host1
	gsoctl -q -A set eth0 gro on -- sh -c 'touch started; until [ -e go ]; do sleep 0.05; done' 3>&- &
	local set=$!
	eventually test -e started
	ip netns delete blue
	end_process "$container"
	eventually is_missing host0
	eventually is_missing host1
	touch go
	assert_exits $set 0
	assert_flag eth0 rx-gro off
}

@test "one that only loses its name is restored before it is let go" {
	ip netns add blue
	exec 7</run/netns/blue
	gsoctl -q -A set lo uso off -- sh -c 'ip netns delete blue; sleep 0.6' 7<&-
	run -0 nsenter --net=/proc/self/fd/7 ethtool -k lo
	assert_line "tx-udp-segmentation: on"
}

@test "200 namespaces fit the default descriptor limit, which COMMAND gets back" {
	seq -f 'netns add n%g' 200 | ip -batch -
	seq -f $'[lo]\nnetns = n%g\nuso = off' 200 >policy.conf
	ulimit -Sn 1024
	gsoctl -q monitor --enforce policy.conf 3>&- &
	eventually gsoctl -q check policy.conf
	kill $!
	assert_exits $! 0
	run -0 gsoctl -q -A set lo uso on -- sh -c 'ulimit -Sn'
	assert_output 1024
}

@test "links between namespaces are found, whichever way they run" {
	local k
	for k in {1..9}; do ip netns add "n$k"; done
	# A chain, a hub at the far end of the list, and a link to the host from each.
	for k in {1..8}; do
		ip -n "n$k" link add lower type veth peer name "hub$k" netns n9
		ip -n "n$k" link add "mv$k" link lower netns "n$((k % 8 + 1))" type macvlan
		ip link add "from$k" link eth0 netns "n$k" type macvlan
	done
	gsoctl -A snapshot >host.json
	for source in '' --from=host.json; do
		for k in {1..8}; do
			run -0 gsoctl -j $source -n "n$((k % 8 + 1))" path "mv$k"
			assert_json '[.hops[].netns]' "[\"n$((k % 8 + 1))\",\"n$k\"]"
		done
	done
	assert_equal "$(jq -c '[.namespaces[1:][].peers | length >= 3] | unique' host.json)" '[true]'
}
