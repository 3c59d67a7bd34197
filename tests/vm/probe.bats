#!/usr/bin/env bats
load ../lib/common
load ../lib/trace
load ../lib/probe

@test "probe: bond, whole and then split at the master" {
	ip link add bond0 type bond mode active-backup
	probes_master bond0
}

@test "probe: team, whole and then split at the master" {
	teamd --daemonize --team-dev team0 --config '{"runner": {"name": "roundrobin"}}'
	probes_master team0
	teamd --kill --team-dev team0
}
