#!/usr/bin/env bats
# Known outcomes, each checked against a real packet and against gsoctl: see harness/stacks/cases.py.
# The guests run this file too.
load ../lib/common

# One process runs them all, because each start of Python takes seconds in a guest.
setup_file() {
	python3 "$TESTS/harness/trials.py" cases --seed 1 --count 24 &>"$BATS_FILE_TMPDIR/results" || :
}

teardown() {
	:
}

case_holds() {
	local results
	results=$(<"$BATS_FILE_TMPDIR/results")
	case " ${results##*$'\n'}" in
	*" case-$1="*) ;;
	*" no-kind-$1="*) skip "this kernel lacks the kind of device" ;;
	*" no-uso="*) skip "this kernel has no USO on a veth" ;;
	*) fail "$results" ;;
	esac
}

@test "case 1: a veth takes the packet whole" {
	case_holds 1
}

@test "case 2: a veth with USO off splits" {
	case_holds 2
}

@test "case 3: generic segmentation, TSO and SG have no say in USO" {
	case_holds 3
}

@test "case 4: a veth without checksum offload splits, or on 6.1 refuses the send" {
	case_holds 4
}

@test "case 5: gso_max_segs splits only what exceeds it" {
	case_holds 5
}

@test "case 6: gso_max_size splits what reaches it" {
	case_holds 6
}

@test "case 7: a macvlan or ipvlan splits at a lower device without USO or checksum" {
	case_holds 7
}

@test "case 8: a macvlan or ipvlan cannot turn its own USO off" {
	case_holds 8
}

@test "case 9: a bridge or bond whose sole port lacks USO splits at the master" {
	case_holds 9
}

@test "case 10: a bridge or bond with USO off splits" {
	case_holds 10
}

@test "case 11: a port without checksum offload splits at the master, or on 6.1 at the port" {
	case_holds 11
}

@test "case 12: a vlan splits at a lower device without USO" {
	case_holds 12
}

@test "case 13: a vlan over a device without checksum splits, or on 6.1 refuses the send" {
	case_holds 13
}

@test "case 14: a vxlan is whole, with or without SG below" {
	case_holds 14
}

@test "case 15: a vxlan with USO off splits before encapsulation" {
	case_holds 15
}

@test "case 16: a vxlan splits at an underlay without USO or checksum" {
	case_holds 16
}

@test "case 17: a checksummed vxlan needs udp_tnl-csum, not udp_tnl" {
	case_holds 17
}

@test "case 18: a vxlan without checksums needs udp_tnl, not udp_tnl-csum" {
	case_holds 18
}

@test "case 19: a vxlan with remote checksum offload splits at the underlay" {
	case_holds 19
}

@test "case 20: segments over an underlay's MTU fail with EMSGSIZE" {
	case_holds 20
}

@test "case 21: GRE with sequence numbers splits at the tunnel" {
	case_holds 21
}

@test "case 22: a router forwards a fraglist whole" {
	case_holds 22
}

@test "case 23: a fraglist needs USO, gso-list and SG-list at the egress" {
	case_holds 23
}

@test "case 24: forwarding GRO needs only USO at the egress" {
	case_holds 24
}
