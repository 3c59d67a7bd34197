# For the tests of doctor and of the metrics.

# The tests in a guest share its log, and use the same names for their devices.
[ -z "${GSOCTL_VM:-}" ] || dmesg --clear

# findings [ARGUMENT...]: "SEVERITY CODE [NETNS/]DEVICE CAUSE SENDERS" for each, in $output. The
# whole answer is left in $ANSWER. A snapshot must give the same.
findings() {
	local status=0 grave
	ANSWER=$(gsoctl -j doctor "$@") || status=$?
	grave=$(jq '[.findings[] | select(.severity != "info")] | length > 0' <<<"$ANSWER")
	assert_equal "$status $grave" "$([ "$grave" = true ] && echo 1 || echo 0) $grave"
	assert_equal "$(gsoctl snapshot | gsoctl -j --from /dev/stdin doctor "$@")" "$ANSWER"
	run -0 jq -r '.findings[] |
		"\(.severity) \(.code) \([.netns, .name | values] | join("/")) \(.cause) \(.senders)"' \
		<<<"$ANSWER"
}

# Runs the fixes of the last answer.
cure() {
	jq -er '.findings[].fix[]' <<<"$ANSWER" | sh -e >/dev/null
}

# is_healthy: some senders are checked, and there is no warning.
is_healthy() {
	local said
	said=$(gsoctl doctor) || fail "$said" || return
	assert_regex "$said" "no warnings; [1-9][0-9]* senders? checked$"
}

# uplink NAME N: it is 10.9.N.1. An ifb offers every offload and drops what it is given, as a dummy
# does, and more kernels have it.
uplink() {
	ip link add "$1" up type ifb
	ip address add "10.9.$2.1/24" dev "$1"
}

# node PODS: they reach nic0 through a bridge and this namespace's routes.
node() {
	local n
	echo 1 >/proc/sys/net/ipv4/ip_forward
	uplink nic0 0
	ip route add default via 10.9.0.2
	ip link add cni0 up type bridge
	ip address add 10.8.0.1/16 dev cni0
	for ((n = 1; n <= $1; n++)); do
		echo "netns add pod$n"
		echo "link add to-pod$n up master cni0 type veth peer name eth0 netns pod$n"
	done | ip -batch -
	for ((n = 1; n <= $1; n++)); do
		ip -n pod$n -batch - <<-EOF
			link set eth0 up
			address add 10.8.$((1 + n / 250)).$((1 + n % 250))/16 dev eth0
			route add default via 10.8.0.1
		EOF
	done
	while ip -br link show master cni0 | grep -qv ' UP ' && ((n++ < $1 + 400)); do sleep 0.05; done
}

# Debian's packages would start daemons, so "./dev test" only unpacks them.
need_prometheus() {
	PATH+=:${VM_LAB:-${XDG_CACHE_HOME:-$HOME/.cache}/gsoctl-lab}/prometheus/usr/bin
	need_program promtool
	need_program prometheus-node-exporter
}

# is_stock: doctor exits 0, with at most one line of info beside the known faults.
is_stock() {
	local known said
	is_healthy
	known=$(gsoctl -j doctor | jq '[.findings[] | select(.code == "known-fault")] | length')
	said=$(gsoctl doctor)
	[ "$(grep -c ^info <<<"$said")" -le $((known + 1)) ] || fail "$said"
}

# spoil COUNT PROTOCOL ADDRESS [GOOD]: sends packets with a wrong checksum, and sound datagrams.
spoil() {
	python3 - "$@" <<-'EOF'
		import socket, struct, sys
		count, protocol, address, good = (sys.argv[1:] + ["0"])[:4]
		family = socket.AF_INET6 if ":" in address else socket.AF_INET
		header = (struct.pack("!HHHH", 9, 9, 8, 1) if protocol == "udp"
		          else struct.pack("!HHIIBBHHH", 9, 9, 0, 0, 0x50, 2, 0, 1, 0))
		raw = socket.socket(family, socket.SOCK_RAW, 17 if protocol == "udp" else 6)
		for _ in range(int(count)):
		    raw.sendto(header, (address, 0))
		sound = socket.socket(family, socket.SOCK_DGRAM)
		for _ in range(int(good)):
		    sound.sendto(b"", (address, 9))
	EOF
}
