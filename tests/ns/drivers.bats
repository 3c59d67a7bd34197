#!/usr/bin/env bats
# Which tunnel ports a driver offloads, on a stored flannel node. tests/vm/cards.bats has the judge.
load ../lib/common

# ports DRIVER PORT [JQ-FILTER]: what path says of flannel.1 on PORT, over an uplink with DRIVER.
ports() {
	jq --arg driver "$1" --argjson port "$2" '.namespaces[].devices[] |=
		if .name | startswith("nic") then
			. + {kind: "physical", driver: $driver, wanted: .hw, active: .hw}
		elif .name == "flannel.1" then .tunnel.port = $port else . end | '"${3:-.}" \
		"$TESTS/fixtures/machines/flannel.json" |
		gsoctl -j --from - path flannel.1 --type tcpv4 |
		jq -r '[.verdict, (.. | strings | select(test("certain UDP ports")) | "unchecked")] | unique | join(" ")'
}

@test "a driver without a table offloads only its own ports, and one without a rule offloads any" {
	assert_equal "$(ports vmxnet3 8472)" whole
	assert_equal "$(ports vmxnet3 4790)" split
	assert_equal "$(ports mlx5_core 8472)" split
	assert_equal "$(ports ice 4790)" whole
}

@test "a port is not judged on a kernel that may lack the driver's rule, or if it is not known" {
	assert_equal "$(ports vmxnet3 4790 '.kernel = "5.10.0"')" 'unchecked whole'
	assert_equal "$(ports vmxnet3 0)" unknown
}
