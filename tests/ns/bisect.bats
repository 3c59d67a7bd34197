#!/usr/bin/env bats
# bisect. Most commands here only look at a setting; bisect-cards.bats has real faults.
# shellcheck disable=SC2016,SC2154  # expanded by the inner shells; $stderr and $advice
load ../lib/common
load ../lib/devices
load ../lib/doctor
load ../lib/limits
load ../lib/processes
load ../lib/provisioning
load ../lib/stacks
load ../lib/unsafe

CURE='[.cure[] | "\([.netns, .name | values] | join("/")) \(.setting) \(.value)"] | sort | join(", ")'
TOUCHED='[.runs[].off[] | [.netns, .name | values] | join("/")] | unique | join(" ")'
# A command that works while the device $1 has all the other words off.
WITHOUT=(sh -c 'flags=$(ethtool -k "$1"); shift
	for word; do case $flags in *"$word: off"*) ;; *) exit 1 ;; esac; done' -)
# It works without TSO on wan0, and runs the script $1 in the states that have checksums off too.
MIDWAY=(sh -c 'case $(ethtool -k wan0) in
	*"tx-checksum-ip-generic: off"*) eval "$1" ;;
	*"tx-tcp-segmentation: on"*) exit 1 ;;
	esac' -)

setup() {
	need_kind bridge
	cd "$BATS_TEST_TMPDIR" || return
	pod_node
	eventually is_up veth1 wan0 cni0
}

is_up() {
	local name
	for name; do [[ $(ip -br link show dev "$name") == *" UP "* ]] || return; done
}

# Those of every namespace, according to ethtool and ip.
settings() {
	local show='ethtool -k "*"; ip -d link | grep -o "g[sr]o_[a-z0-9_]* [0-9]*"'
	sh -c "$show"
	ip -all netns exec sh -c "$show"
}

is_restored() {
	settings | cmp -s before -
}

# bisect STATUS ARGUMENT...: it exits with STATUS, and leaves every setting as it was.
bisect() {
	settings >before
	run --separate-stderr "-$1" gsoctl bisect "${@:2}"
	settings | diff before -
}

@test "bisect: a reader with a packet socket needs tx off on the peer of its veth" {
	reader=(python3 -IS "$TESTS/harness/cards/packet_reader.py" "/proc/$$/ns/net" eth0 10.244.0.2)
	ip netns exec pod ethtool -K eth0 tx off rx off >/dev/null
	run -1 ip netns exec pod "${reader[@]}"
	ip netns exec pod ethtool -K eth0 tx on rx on >/dev/null

	for suspects in "" "--to 10.244.0.1"; do
		# shellcheck disable=SC2086  # no word, or two
		bisect 0 -j -n pod $suspects -- "${reader[@]}"
		assert_json "$CURE" "veth1 tx-checksum-ip-generic off"
	done
	jq -r '.fix[]' <<<"$output" | sh -e
	ip netns exec pod "${reader[@]}"
}

@test "bisect: a healthy host takes one run, and is not changed at all" {
	# It is refused every change.
	run --separate-stderr -1 unprivileged gsoctl -j bisect wan0 -- sh -c 'echo >>runs'
	assert_json '[.outcome, .cure, .fix, .policy, [.runs[] | .off, .status]]' '["works",[],[],null,[[],0]]'
	assert_equal "$(wc -l <runs)" 1
	bisect 1 --save cure.conf -- true
	assert_output --regexp -- '--repeat.*--seconds'
	assert [ ! -e cure.conf ]
}

@test "bisect: a fault that no offload causes takes at most four runs" {
	bisect 1 -j --repeat 5 -- sh -c 'echo >>runs; exit 7'
	assert_json '[.outcome, .cure, .policy, (.runs | length), .runs[0].status]' \
		"[\"no-cure\",[],null,$(wc -l <runs),7]"
	assert [ "$(wc -l <runs)" -le 4 ]
	bisect 1 -- false
	assert_output --regexp 'far end.*MTU.*firewall'
}

@test "bisect: a fault that goes away, or a cure that stops working, is unsteady" {
	bisect 1 -j --save cure.conf -- sh -c '[ -e failed ] || ! touch failed'
	assert_json '[.outcome, .cure, .fix, .policy]' '["unsteady",[],[],null]'
	assert [ ! -e cure.conf ]
	bisect 1 -- sh -c 'echo >>runs; [ "$(wc -l <runs)" = 2 ]'
	assert_output --regexp 'different results.*--repeat'
}

@test "bisect: one run that fails by chance puts nothing innocent into the cure" {
	for unlucky in {3..10}; do
		rm -f runs
		run --separate-stderr gsoctl -j bisect wan0 -- sh -c 'echo >>runs
			[ "$(wc -l <runs)" != "$0" ] && exec "$@"' "$unlucky" "${WITHOUT[@]}" wan0 tx-udp-segmentation
		assert_regex "$(jq -r ".outcome + \":\" + ($CURE)" <<<"$output")" \
			'^(unsteady:|cured:wan0 tx-udp-segmentation off)$'
	done
}

@test "bisect: statuses 126 and 127 end the search" {
	bisect 2 -- no-such-program
	assert_said no-such-program
	bisect 2 -- /dev/null
	for code in 126 127; do
		rm -f runs
		bisect 4 -- "${MIDWAY[@]}" "echo >>runs; exit $code"
		assert_said "status $code"
		assert_equal "$(wc -l <runs)" 1
	done
}

@test "bisect: one guilty feature among 100 suspects takes at most 12 runs, and two take 20" {
	veths 4 more
	devices=wan0,more0,more1,more2,more3
	bisect 0 -j $devices --dry-run
	assert_json '.suspects | length | . > 64 and . <= 128' true
	for feature in tx-udp-segmentation tx-checksum-ip-generic rx-checksumming tx-scatter-gather-fraglist; do
		bisect 0 -j $devices -- "${WITHOUT[@]}" more2 $feature
		assert_json "$CURE" "more2 ${feature%ming} off"
		assert_json '(.runs | length) <= ([12, .most_runs] | min)' true
	done
	bisect 0 -j $devices -- "${WITHOUT[@]}" more3 tx-tcp6-segmentation rx-checksumming
	assert_json "$CURE" "more3 rx-checksum off, more3 tx-tcp6-segmentation off"
	assert_json '.runs | length <= 20' true
}

@test "bisect: it shows each step and how many are left, and reports the cure in full" {
	bisect 0 --to 192.0.2.2 -- sh -c 'echo out; echo err >&2; exec "$@"' - \
		"${WITHOUT[@]}" wan0 tx-checksum-ip-generic
	assert_equal "$stderr" $'out\nerr'
	assert_line --index 0 --regexp '^1 +as it is: fails.* [0-9]+ steps left$'
	assert_line --index 1 --regexp '^2 +with [0-9]+ offloads off on .*: works'
	assert_line "cure: turn tx-checksum-ip-generic off on wan0 (veth, Linux $(uname -r))"
	assert_line --regexp 'also turns off .*tx-tcp-segmentation'
	assert_line --regexp '^fix: +gsoctl set wan0 tx-checksum-ip-generic off$'
	assert_line --regexp '^ +tx-checksum-ip-generic = off$'
}

@test "bisect: the JSON has the cure, its fix, its policy and each run" {
	bisect 0 -j -n pod --to 192.0.2.2 -- "${WITHOUT[@]}" eth0 tx-tcp6-segmentation
	assert_json '[.outcome, (.cure[] | .name, .netns, .setting, .value)]' \
		'["cured","eth0","pod","tx-tcp6-segmentation","off"]'
	assert_json '[.runs[] | [.off, .status, .seconds | type]] | unique' '[["array","number","number"]]'
	# Both the fault and the cure are confirmed at the end.
	assert_json '[.runs[0, -2, -1] | [[.off[].setting], .status]]' \
		'[[[],1],[[],1],[["tx-tcp6-segmentation"],0]]'
	jq -r '.fix[]' <<<"$output" | sh -e
	assert_equal "$(flag_in pod eth0 tx-tcp6-segmentation)" off
	jq -r .policy <<<"$output" | gsoctl -n pod check -
}

@test "bisect: --save writes a policy that says how it was found, and makes the cure intended" {
	pretend_installed
	bisect 0 --to 192.0.2.2 --save "$POLICIES/cure.conf" -- "${WITHOUT[@]}" wan0 tx-tcp-segmentation
	grep -q '^#.*bisect' "$POLICIES/cure.conf"
	run -1 gsoctl check
	gsoctl -q apply
	assert_flag wan0 tx-tcp-segmentation off
	assert_flag wan0 tx-tcp6-segmentation on
	run -0 gsoctl -j doctor
	assert_json '[.findings[].fix[]]' '[]'

	bisect 2 --save missing/cure.conf -- touch ran
	assert [ ! -e ran ]
}

@test "bisect: a second cure that is saved to the same file does not lose the first" {
	bisect 0 wan0 --save cure.conf -- "${WITHOUT[@]}" wan0 tx-tcp-segmentation
	gsoctl -q apply cure.conf
	bisect 0 wan0 --save cure.conf -- "${WITHOUT[@]}" wan0 tx-udp-segmentation
	grep -qx 'tx-tcp-segmentation = off' cure.conf
	grep -qx 'tx-udp-segmentation = off' cure.conf
}

@test "bisect: --save adds to a policy that somebody typed, and leaves any other file alone" {
	printf '  [wan0]\n  tso = on\n  rx-gro-list = on' >typed.conf
	bisect 0 wan0 --save typed.conf -- "${WITHOUT[@]}" wan0 tx-tcp-segmentation
	gsoctl -q apply typed.conf
	assert_flag wan0 rx-gro-list on
	assert_flag wan0 tx-tcp-segmentation off

	echo 'dear diary' >notes
	mkdir folder
	for file in notes folder; do bisect 2 --save $file -- touch ran; done
	assert [ ! -e ran ]
	assert_equal "$(<notes)" 'dear diary'
}

@test "bisect: without a cure, it names the devices that it tried, and what else to try" {
	bisect 1 wan0 --seconds 0.1 -- sleep 5
	assert_line --partial 'every offload off on wan0.'
	assert_line --partial 'a larger --seconds'
	assert_line --partial 'the other devices'
	bisect 1 -- false
	refute_output --regexp 'larger --seconds|other devices'
}

@test "bisect: behind NAT, --to also suspects an uplink that has no default route" {
	need_program nft
	ip tuntap add nic0 mode tap
	ip link set nic0 up
	python3 -c 'import fcntl, os, struct, time
fcntl.ioctl(os.open("/dev/net/tun", os.O_RDWR), 0x400454ca, struct.pack("16sH", b"nic0", 2))
time.sleep(60)' 3>&- &
	eventually is_up nic0
	bisect 0 -j -n pod --to 192.0.2.2 --dry-run
	assert_json 'any(.suspects[]; .name == "nic0")' false
	nft 'table ip nat { chain in { type nat hook prerouting priority -100
		ip daddr 192.0.2.2 dnat to 198.51.100.7; }; }'
	bisect 0 -j -n pod --to 192.0.2.2 --dry-run
	nft delete table ip nat
	kill $!
	assert_json '[.suspects[] | select(.setting == "tx-scatter-gather") | .name]
		| index("nic0") < index("eth0") and index("nic0") != null' true
}

@test "bisect: --to suspects the device that has the sender's address, where answers come in" {
	veth back0 back1
	ip address add 198.51.100.1/24 dev back0
	ip route add 203.0.113.7 via 192.0.2.2 src 198.51.100.1
	bisect 0 -j --to 203.0.113.7 -- "${WITHOUT[@]}" back0 rx-checksumming
	assert_json "$CURE" "back0 rx-checksum off"
}

@test "bisect: it ends what a run leaves behind, but not what its own shell has started" {
	run -1 bash -c 'sleep 92 >/dev/null 2>&1 3>&- & echo $! >ours
		exec gsoctl bisect wan0 -- sh -c "sleep 93 & exit 1"'
	run -1 pgrep -fx 'sleep 93'
	kill "$(<ours)"
}

@test "bisect: --dry-run lists the suspects and the most runs, and runs nothing" {
	bisect 0 --dry-run --to 192.0.2.2 -- touch ran
	assert_line --regexp '^wan0: .*tx-tcp-segmentation'
	assert_line --regexp 'at most [0-9]+ runs'
	refute_output --partial veth1
	assert [ ! -e ran ]
}

@test "bisect: a SELECTOR makes suspects of its devices and their stacks, and no others" {
	need_kind vxlan
	overlay
	bisect 0 -j vx0 -- "${WITHOUT[@]}" wan0 tx-tcp-segmentation
	assert_json "$CURE" "wan0 tx-tcp-segmentation off"
	assert_json "$TOUCHED" "vx0 wan0"
	bisect 1 -j vx0 -- "${WITHOUT[@]}" veth1 tx-tcp-segmentation
	assert_json .outcome no-cure
	bisect 3 eth9 -- touch ran
	assert [ ! -e ran ]
}

@test "bisect: among many pods, --to touches only the devices on the way" {
	for n in {1..30}; do
		echo "netns add other$n"
		echo "link add to-other$n up master cni0 type veth peer name eth0 netns other$n"
	done | ip -batch -
	bisect 1 -j -n pod --to 192.0.2.2 -- sh -c 'nsenter --net=/proc/$1/ns/net ethtool -k "*" |
		sed -n "/^Features for to-other/,/^\$/p" | cksum >>others; exit 1' - $$
	assert_json "$TOUCHED" "cni0 far/isp0 pod/eth0 veth1 wan0"
	assert_equal "$(wc -l <others) $(sort -u others | wc -l)" "2 1"
}

@test "bisect: a raised limit can be the cure" {
	need_limit gso_ipv4_max_size
	limits wan0 gso_max_size 196608 gso_ipv4_max_size 196608 gro_max_size 196608
	for limit in gso_ipv4_max_size gro_max_size; do
		bisect 0 -j --to 192.0.2.2 -- sh -c '[ "$(python3 -IS "$1" wan0 "$2")" -le 65536 ]' - \
			"$TESTS/harness/rtlimits.py" $limit
		assert_json "$CURE" "wan0 $limit 65536"
		assert_limit wan0 gso_ipv4_max_size 196608
	done
	jq -r .policy <<<"$output" | gsoctl -q apply -
	assert_limit wan0 gro_max_size 65536
	assert_limit wan0 gso_max_size 196608
}

@test "bisect: no state that it tries is unsafe" {
	need_kind vxlan
	need_limit gso_ipv4_max_size
	overlay
	[ ! -d /proc/sys/net/bridge ] || sysctl -qw net.bridge.bridge-nf-call-iptables=0
	ip link set vx0 master cni0
	! kernel_is 6.12 7.3 || is_unsafe set vx0 gro off
	gsoctl -q set vx0 gso_max_size 65486 gso_ipv4_max_size 65486
	gsoctl -q set wan0 gso_max_size 192k gso_ipv4_max_size 192k
	for feature in tx-udp-segmentation generic-receive-offload rx-checksumming; do
		run gsoctl -j bisect -- sh -c 'gsoctl -j doctor | grep -c kernel-defect >>defects; exec "$@"' - \
			"${WITHOUT[@]}" vx0 $feature
		assert [ "$status" -le 1 ]
	done
	assert_equal "$(sort -u defects)" 0
	assert [ "$(wc -l <defects)" -gt 12 ]
}

@test "bisect: what is off already is no suspect, and stays off" {
	ethtool -K wan0 tx-tcp6-segmentation off
	bisect 0 -j wan0 -- sh -c 'ethtool -k wan0 | grep -E "tcp6|generic-receive" >>seen; exec "$@"' - \
		"${WITHOUT[@]}" wan0 tx-udp-segmentation
	assert_json '[.suspects[].setting | select(. == "tx-tcp6-segmentation" or . == "rx-gro")]' '[]'
	assert_equal "$(LC_ALL=C sort -u seen | xargs)" "tx-tcp6-segmentation: off generic-receive-offload: off"
}

@test "bisect: the enforcer does not fight it" {
	printf '[wan0]\ntso = on\ntx = on\n' >policy.conf
	gsoctl monitor --enforce policy.conf >log 2>&1 3>&- &
	ethtool -K wan0 tso off
	eventually has_flag wan0 tx-tcp-segmentation on
	# The pause is the enforcer's chance.
	bisect 0 -j wan0 -- sh -c 'sleep 0.1; exec "$@"' - "${WITHOUT[@]}" wan0 tx-tcp-segmentation
	assert_json "$CURE" "wan0 tx-tcp-segmentation off"
	ethtool -K wan0 tso off
	eventually has_flag wan0 tx-tcp-segmentation on
}

@test "bisect: another run cannot change a suspect under it" {
	bisect 0 wan0 -- "${MIDWAY[@]}" 'gsoctl set wan0 uso off 2>said; echo $? >>statuses'
	assert_equal "$(sort -u statuses)" 4
	grep -q "temporary change" said
}

# Children in the group, in a session of their own, orphaned, and deaf to SIGTERM.
BROOD='trap "" TERM; sleep 91 & setsid sleep 91 & (setsid sleep 91 &); touch started; sleep 91'

has_no_brood() {
	! pgrep -fx 'sleep 91' >/dev/null
}

@test "bisect: a command that overruns is ended with all its children" {
	bisect 1 -j wan0 --seconds 0.5 -- sh -c "pgrep -fx 'sleep 91' >>survivors; $BROOD"
	assert_json '[.outcome, (.runs[] | .status != 0 and .seconds >= 0.5 and .seconds < 20)]' \
		'["no-cure",true,true]'
	assert [ -e started ]
	assert [ ! -s survivors ]
	has_no_brood
}

@test "bisect: without --seconds, a run that hangs gets 3 s once good runs are known to be quick" {
	bisect 0 -j wan0 -- sh -c 'echo >>runs; [ "$(wc -l <runs)" -le 2 ] ||
		"$@" || [ -e hung ] || { touch hung; sleep 91; }; exec "$@"' - \
		"${WITHOUT[@]}" wan0 tx-tcp-segmentation
	assert_json '[.runs[] | select(.timed_out) | .seconds >= 3 and .seconds < 9]' '[true]'
}

@test "bisect: a signal ends the command with all its children, and restores" {
	settings >before
	for signal in TERM HUP; do
		rm -f started
		gsoctl bisect wan0 -- "${MIDWAY[@]}" "$BROOD" >/dev/null 2>&1 3>&- &
		eventually test -e started
		kill -$signal $!
		assert_exits $! 4
		is_restored
		has_no_brood
	done
}

@test "bisect: SIGKILL restores while the command still hangs" {
	settings >before
	gsoctl bisect wan0 -- "${MIDWAY[@]}" 'touch started; exec sleep 25' >/dev/null 2>&1 3>&- &
	eventually test -e started
	run ! is_restored
	kill -KILL $!
	eventually is_restored
}

@test "bisect: a closed terminal or a reader that has gone ends the search, and restores" {
	settings >before
	run -4 python3 "$TESTS/harness/on_terminal.py" close -- sh -c 'exec "$@" 9>&1' - \
		gsoctl bisect wan0 --seconds 100 -- "${MIDWAY[@]}" 'echo "[y/n]" >&9; sleep 91'
	is_restored
	has_no_brood

	gsoctl bisect wan0 -- "${MIDWAY[@]}" 'echo >>runs; until [ -e gone ]; do sleep 0.05; done' |
		{ read -r _; exec <&-; touch gone; }
	assert [ "${PIPESTATUS[0]}" -ne 0 ]
	eventually is_restored
	assert_equal "$(wc -l <runs)" 1
}

@test "bisect: a signal at a random moment leaves every setting as it was, 100 times in 100" {
	need_limit tso_max_size
	ip link set wan0 gso_max_size 100000
	ethtool -K veth1 gro on tx-tcp6-segmentation off
	ethtool -K wan0 sg off
	run python3 "$TESTS/harness/interrupt.py" 100 \
		gsoctl -n pod bisect --to 192.0.2.2 -- "${WITHOUT[@]}" eth0 tx-checksum-ip-generic
	assert_success
	assert_output --regexp " signalled=100 wrong=0$"
	assert_covered KILL TERM INT HUP
}
