#!/usr/bin/env bats
# Limits on every kind and every kernel.
# shellcheck disable=SC2154  # $stderr
load ../lib/common
load ../lib/devices
load ../lib/limits

setup_file() {
	gsoctl save >"$BATS_FILE_TMPDIR/before.conf"
}

teardown() {
	clean_up
	gsoctl -q apply "$BATS_FILE_TMPDIR/before.conf"
}

@test "limits: a random request to each kind does exactly what was asked, or nothing" {
	basic_devices
	guest_devices
	python3 "$TESTS/harness/limit_toggles.py" random "${SEED:-1}" "${ROUNDS:-0}"
}

@test "limits: the ceiling is named through a vlan and a bond, and a tunnel's loss is refused" {
	ip -batch - <<-EOF
		link add bond0 type bond
		link add p0 master bond0 type veth peer name p1
		link set eth1 down master bond0
		link add vlan0 link bond0 type vlan id 5
		link add vx0 type vxlan id 1 dstport 4789 dev p1
		link add vx1 type vxlan id 2 dstport 4789
	EOF
	limits_refused 4 set vlan0 gso_max_size 192k
	case $(limits vx1 tso_max_size) in
	-)
		assert_said "it can go up to 65536 on this kernel"
		# Here a vlan copies its lower device's limits at each change of features.
		gsoctl -q set vlan0 gso_max_segs 9
		gsoctl -q set bond0 sg off gso_max_size 4000
		assert_equal "$(limits vlan0)" "65536 - 9 - -"
		;;
	65536)
		assert_said "the tso_max_size of eth1, below it"
		limits_refused 4 set vx0 gso_max_size 192k
		# With a jumbo header, IPv6 is lost already. Without, it takes a higher limit on p1 too.
		lost="can be lost"
		! gsoctl snapshot | grep -q '"name":"jumbo-header","holds":true' || lost="are lost"
		assert_said "it is unsafe to change gso_max_size: TCP packets over 64 KiB $lost in vx0"
		;;
	*)
		assert_said "the tso_max_size of eth1, below it"
		gsoctl -q set vx0 gso_max_size 192k --stack
		assert_equal "$(limits vx0 gso_max_size) $(limits p1 gso_max_size)" "196608 196608"
		;;
	esac
}
