# For tests that hold "path" to captures on every device of every namespace.
# harness/follow.py does the work, and harness/sightings.py says how a WAY is written.

FORWARDING=/proc/sys/net/ipv4/ip_forward
# What "ask" last stored of the machine.
SNAPSHOT=$BATS_FILE_TMPDIR/snapshot

setup_file() {
	mkfifo "$BATS_FILE_TMPDIR"/{requests,replies}
	python3 "$TESTS/harness/follow.py" "$BATS_FILE_TMPDIR" 3>&- &
	export WAS_FORWARDING
	read -r WAS_FORWARDING <$FORWARDING
}

teardown_file() {
	request quit
	echo "$WAS_FORWARDING" >$FORWARDING
}

setup() {
	echo 1 >$FORWARDING
}

teardown() {
	request forget
	clean_up
}

# request VERB WORD...: the value is left in $output.
request() {
	local IFS=$'\t'
	{
		echo "$*" >&"$requests"
		read -r -d '' -t 120 output
	} {requests}<>"$BATS_FILE_TMPDIR/requests" <>"$BATS_FILE_TMPDIR/replies"
	exec {requests}>&-
	[[ $output == +* ]] || fail "${output:1}" || return
	output=${output:1}
}

# sees WAY [HOW ORIGIN ADDRESS [KEY=VALUE...]]: a real packet, by default the last one, goes that way.
# HOW is "udp" or "tcp" from a namespace ("." is this one), or from a tap's owner "write" for a large
# TCP packet and "burst" for its segments. The keys are those of Packet in harness/senders.py.
# WAY may start with "in any order: ", or be several, joined by " or ".
sees() {
	request sees "$@"
}

# own TAP [napi] [tso] [macvtap] [single]: be the program behind it until the test ends.
# With "single" it has no header for describing a super-packet.
own() {
	request own "$@"
}

# ask ARGUMENT...: gsoctl's JSON, which a snapshot of all namespaces must give too.
ask() {
	request ask "$@"
}

# ask_once ARGUMENT...: without the snapshot.
ask_once() {
	request ask_once "$@"
}

# follow NETNS ADDRESS [OPTION...]: ask about the packet that "sees" sends by default.
follow() {
	local netns=(-n "$1")
	[ "$1" != . ] || netns=()
	ask "${netns[@]}" path --to "$2" --size 1000 --segs 4 "${@:3}"
}

# expect KEY=TEXT | KEY~REGEX | KEY!~REGEX...: about the last answer. The keys are its own, as
# summarize() in harness/follow.py flattens them. "hops=seen" compares with the last capture.
expect() {
	request expect "$@"
}

# fact KEY: leaves it in $output.
fact() {
	request fact "$1"
}

# fix_gives WAY [HOPS]: after the last answer's fix, the last packet goes that way, and gsoctl agrees.
fix_gives() {
	request run_fix
	sees "$1"
	expect cause=null split_at=null fix= "hops=${2:-seen}"
	# Some of these tunnels have no device at their far end.
	expect verdict=whole 2>/dev/null || expect verdict=unknown "reason~tunnel ends"
}

# turn STATE [NETNS/]DEV FEATURE...: with the real ethtool.
turn() {
	local inside=() features=("${@:3}")
	[[ $2 != */* ]] || inside=(nsenter "--net=/run/netns/${2%/*}")
	# shellcheck disable=SC2048,SC2086  # a name and a state each
	"${inside[@]}" ethtool -K "${2#*/}" ${features[*]/%/ $1} >/dev/null
}

# attach NETNS N HOST COMMAND...: a new namespace whose eth0 is 10.0.N.HOST and 02:00:00:00:0N:0HOST,
# with 10.0.N.1 as its gateway. The peer is to-NETNS, and the COMMANDs are for ip on this side.
attach() {
	local commands
	printf -v commands '%s\n' "${@:4}"
	ip -batch - <<-EOF
		netns add $1
		link add to-$1 up type veth peer name eth0 address 02:00:00:00:0$2:0$3 netns $1
		$commands
	EOF
	ip -n "$1" -batch - <<-EOF
		link set lo up
		link set eth0 up
		address add 10.0.$2.$3/24 dev eth0
		route add default via 10.0.$2.1
	EOF
}

# routed NETNS N: it is 10.0.N.2, and this namespace is its gateway.
routed() {
	attach "$1" "$2" 2 "address add 10.0.$2.1/24 dev to-$1"
}

# bridged NETNS BRIDGE HOST: it is 10.0.1.HOST.
bridged() {
	attach "$1" 1 "$3" "link set to-$1 master $2"
}

# nic NAME N: a dummy that is 10.0.N.1.
nic() {
	ip -batch - <<-EOF
		link add $1 up type dummy
		address add 10.0.$2.1/24 dev $1
	EOF
}

# merges DEV: GRO is on, and waits long enough for a sender's next segment.
merges() {
	turn on "$1" gro
	echo 10000000 >"/sys/class/net/$1/gro_flush_timeout"
}

# stack_reaches DEV UNDERLAY DECOY: --stack changes DEV and the one, and leaves the other.
stack_reaches() {
	gsoctl -q set "$1" tx-tcp-segmentation off --stack
	assert_flag "$1" tx-tcp-segmentation off
	assert_flag "$2" tx-tcp-segmentation off
	assert_flag "$3" tx-tcp-segmentation on
}

# A key of 32 bytes for every kind of encryption, as text, in hexadecimal and in base64.
KEY=HushHushHushHushHushHushHushHush
KEY_HEX=4875736848757368487573684875736848757368487573684875736848757368
KEY_BASE64=SHVzaEh1c2hIdXNoSHVzaEh1c2hIdXNoSHVzaEh1c2g=

# Parts from the middle are sought, because WireGuard changes a key's first and last bits.
refute_key_in_snapshot() {
	local stored part
	stored=$(<"$SNAPSHOT")
	[[ $stored == *'"namespaces"'* ]] || fail "there is no snapshot" || return
	for part in "${KEY:4:8}" "${KEY_HEX:8:16}" "${KEY_BASE64:4:12}"; do
		[[ $stored != *"$part"* ]] || fail "the snapshot holds $part, of a key" || return
	done
}
