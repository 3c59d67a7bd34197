#!/usr/bin/env bats
# Which namespaces doctor and snapshot cover.
# shellcheck disable=SC2154  # processes.bash sets $container
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/processes

setup() {
	need_kind ifb
	need_kind bridge
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	echo 0 >/proc/sys/net/ipv4/ip_forward
	clean_up
}

# spoilt NETNS DEV ADDRESS: the namespace sends everything by DEV, to .1 there, through a shaper.
spoilt() {
	ip -n "$1" -batch - <<-EOF
		link set $2 up
		address add $3/24 dev $2
		route add default via ${3%.*}.1
	EOF
	tc -n "$1" qdisc add dev "$2" root handle 1: tbf rate 1gbit burst 15000 limit 1000000
}

# island: a namespace with an uplink of its own, and no link to any other.
island() {
	need_qdisc tbf
	ip netns add island
	ip -n island link add nic7 type ifb
	spoilt island nic7 10.7.0.2
}

# held [OPTION...]: the names of the namespaces whose devices a snapshot holds.
held() {
	gsoctl "$@" snapshot | jq -r '[.namespaces[] | select(.complete) | .name // "."] | sort | join(" ")'
}

@test "doctor covers whatever links join to this namespace, and -A adds the rest" {
	need_kind vxlan
	island
	node 1
	for name in stacked tunnel nested; do ip netns add $name; done
	ip link add mv0 link nic0 netns stacked type macvlan
	spoilt stacked mv0 10.9.0.7
	ip link add vx0 type vxlan id 1 dstport 4789 remote 10.9.0.2
	ip link set vx0 netns tunnel
	spoilt tunnel vx0 10.6.0.2
	ip -n pod1 link add inner0 up type veth peer name eth0 netns nested
	ip -n pod1 address add 10.5.0.1/24 dev inner0
	spoilt nested eth0 10.5.0.2
	findings
	assert_output "$(printf 'warning split %s qdisc 1\n' nested/eth0 stacked/mv0 tunnel/vx0)"
	assert_equal "$(gsoctl -A snapshot | gsoctl -j --from - doctor)" "$ANSWER"
	cure
	is_healthy
	run -1 gsoctl -j -A doctor
	assert_json '[.findings[].netns]' '["island"]'
	assert_equal "$(held)" ". nested pod1 stacked tunnel"
	assert_equal "$(held -A)" ". island nested pod1 stacked tunnel"
	assert_equal "$(held -n island)" island
}

@test "a pod's doctor covers neither its host nor other pods, though its snapshot has them" {
	node 2
	ip netns exec pod2 ethtool -K eth0 tso off
	ethtool -K cni0 gro off rx-gro-list on
	run -0 gsoctl -n pod1 doctor
	assert_output "no warnings; 1 sender checked"
	ethtool -K nic0 tso off
	gsoctl -n pod1 snapshot >pod.json
	for words in doctor show "path --to 203.0.113.1" "path --to 10.8.1.3"; do
		# shellcheck disable=SC2086  # several words
		assert_equal "$(gsoctl -j --from pod.json $words)" "$(gsoctl -j -n pod1 $words)"
	done
}

@test "other commands take a snapshot for its own namespace, unless they are told otherwise" {
	island
	node 2
	gsoctl snapshot >host.json
	run ! grep -q 'island\|nic7' host.json
	for words in show "-n pod2 show" "-n pod2 path --to 203.0.113.1" "-A get eth0 tso"; do
		# shellcheck disable=SC2086  # several words
		assert_equal "$(gsoctl -j --from host.json $words)" "$(gsoctl -j $words)"
	done
	assert_equal "$(gsoctl --from host.json snapshot)" "$(cat host.json)"
	ip netns exec pod2 ethtool -K eth0 tso off
	gsoctl snapshot >later.json
	gsoctl diff host.json
	gsoctl diff host.json later.json
	run -1 gsoctl -A diff host.json later.json
	assert_output --partial pod2
}

@test "a section without a namespace counts where apply would apply it" {
	node 1
	printf '[eth0]\ntso = off\noptional = yes\n' >policy.conf
	ip netns exec pod1 ethtool -K eth0 tso off
	findings policy.conf
	assert_output "warning split pod1/eth0 feature-off 1"
	gsoctl -A doctor policy.conf
	gsoctl -n pod1 doctor policy.conf
	echo 'netns = pod1' >>policy.conf
	findings policy.conf
	assert_output "info split pod1/eth0 feature-off 1"
}

# is_reached PATTERN: pod1 loses its name, and doctor finds its fault under one like that.
is_reached() {
	ip netns exec pod1 ethtool -K eth0 tso off
	ip netns delete pod1
	findings
	assert_output --regexp "^warning split $1/eth0 feature-off 1$"
	assert_equal "$(gsoctl -j -A doctor)" "$ANSWER"
	gsoctl -A snapshot >all.json
	gsoctl -A diff all.json
	cure
	is_healthy
}

@test "a namespace that only a descriptor holds is reached" {
	node 1
	sleep 120 3>&- 7</run/netns/pod1 &
	eventually test -e /proc/$!/fd/7
	is_reached /proc/$!/fd/7
}

@test "a namespace that only a mount holds is reached" {
	node 1
	touch held
	mount --bind /run/netns/pod1 held
	is_reached "$PWD/held"
	run -0 gsoctl -j path --to 10.8.1.2
	assert_json '[.end.kind, .end.netns]' "[\"local\",\"$PWD/held\"]"
	umount held
}

@test "a namespace that only a mount in another mount namespace holds is reached" {
	node 1
	touch 'held here'
	unshare --mount sh -c 'mount --bind /run/netns/pod1 "held here" && exec sleep 120' 3>&- &
	eventually grep -q sleep /proc/$!/comm
	is_reached "/proc/$!/root$PWD/held here"
}

# hold_from_thread WHAT: a process keeps pod1 alive by a "thread" that stays there, or a "socket".
hold_from_thread() {
	python3 -c 'import ctypes, os, signal, socket, sys, threading
kept = []
def enter():
    with open("/run/netns/pod1") as netns:
        assert ctypes.CDLL(None).setns(netns.fileno(), 0) == 0
    kept.append(socket.socket())
    if sys.argv[1] == "thread":
        os.mkdir("holding")
        threading.Event().wait()
thread = threading.Thread(target=enter)
thread.start()
thread.join()
while len(os.listdir("/proc/self/task")) > 1:
    os.sched_yield()
os.mkdir("holding")
signal.pause()' "$1" 3>&- &
	eventually test -d holding
}

@test "a namespace that only a thread is in is reached" {
	node 1
	hold_from_thread thread
	is_reached "/proc/$!/task/[0-9]+/ns/net"
}

@test "a namespace that only a socket holds is reported, by the device that leads to it" {
	node 1
	hold_from_thread socket
	ip netns delete pod1
	for scope in "" -A; do
		run -0 --separate-stderr gsoctl -j $scope doctor
		assert_json '[.left_out[] | [.netns, .reason]]' '[["to-pod1","unfound"]]'
		assert_said "the network namespace behind 'to-pod1' is left out"
		assert_equal "$(gsoctl $scope snapshot | gsoctl -j $scope --from - doctor)" "$output"
	done
	run -0 gsoctl doctor --format prometheus
	assert_line "gsoctl_doctor_namespaces_left_out 1"
}

@test "without privileges, doctor and snapshot name what they could not enter, unless it has no device" {
	node 1
	container
	for command in doctor snapshot; do
		run -0 --separate-stderr only_net_admin gsoctl -j $command
		assert_json '[.left_out[] | .netns // .name]' '["pod1"]'
		assert_said "the network namespace of 'pod1' is left out"
	done
	ip link add mv0 link nic0 netns "$container" type macvlan
	run -0 --separate-stderr only_net_admin gsoctl -j doctor
	assert_json '[.left_out[].netns]' "[\"pod1\",\"$container\"]"
}

@test "in a container, the host is not missed, and a snapshot answers alike" {
	node 1
	run -0 --separate-stderr ip netns exec pod1 unshare --pid --fork --mount-proc sh -ec '
		gsoctl snapshot >pod.json
		gsoctl -j doctor'
	assert_json '[.left_out, .warnings]' '[null,null]'
	assert_equal "$(gsoctl -j --from pod.json doctor)" "$output"
}

@test "a snapshot that was taken without the pods says that it lacks them" {
	node 1
	gsoctl snapshot | jq 'del(.has_connected_netns, .namespaces[1].complete)' >old.json
	run -0 --separate-stderr gsoctl -j --from old.json doctor
	assert_json '[.left_out[] | [.netns, .reason]]' '[["to-pod1","unrecorded"]]'
}
