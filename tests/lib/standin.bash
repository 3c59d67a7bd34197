# The stand-in cards of tests/vm/standin, which only the 6.12 guest has.

# load_standins NAME [PARAMETER=VALUE...]: the cards of NAME.c appear, and are down.
load_standins() {
	[ -d /opt/standin ] || skip "the stand-in cards are not built for this guest"
	modinfo -F depends "/opt/standin/$1.ko" | tr , ' ' | xargs -r modprobe -a
	insmod "/opt/standin/$1.ko" "${@:2}"
}

# unload_standins NAME: for teardown, before clean_up, which cannot delete a card.
unload_standins() {
	[ ! -d "/sys/module/$1" ] || rmmod "$1"
}

# handed CARD: "PACKETS SUPER-PACKETS SEGMENTS" that its transmit function has got since the last
# call. Packets of less than 400 bytes do not count.
handed() {
	ethtool -S "$1" | awk 'NR > 1 { printf "%s%s", (NR > 2 ? " " : ""), $2 }'
}
