# For the tests of the table of faults. They load devices, doctor and limits too.
# shellcheck disable=SC2154  # bats sets $output, $stderr and $status

# kernel_is SERIES...
kernel_is() {
	local series release
	read -r release </proc/sys/kernel/osrelease
	for series; do
		[[ $release != "$series"[.-]* ]] || return 0
	done
	return 1
}

# is_unsafe ARGUMENT...: gsoctl refuses that as unsafe, and so does its dry run, with nothing
# written. The advice is left in $advice.
is_unsafe() {
	local limits_before
	limits_before=$(limits)
	refused 4 -j "$@" --dry-run
	assert_json '[.devices[].unmet[].reason] | unique' '["unsafe"]'
	refused 4 -j "$@"
	assert_json '[.changed, ([.devices[].unmet[].reason] | unique)]' '[false,["unsafe"]]'
	# shellcheck disable=SC2034  # for the caller
	advice=$(jq -r '.try // ""' <<<"$output")
	assert_equal "$(limits)" "$limits_before"
}

# defects: "SEVERITY [NETNS/]DEVICE" for each kernel-defect of doctor's, in $output. explain must
# know of the same, and a snapshot too. cure runs their fixes.
defects() {
	local explained
	explained=$(gsoctl -j -A explain all | jq '[.devices[].findings[].reason] | any(. == "unsafe")')
	ANSWER=$(gsoctl -j doctor | jq '.findings |= map(select(.code == "kernel-defect"))')
	assert_equal "$(gsoctl snapshot | gsoctl -j --from - doctor |
		jq '.findings | map(select(.code == "kernel-defect"))')" "$(jq .findings <<<"$ANSWER")"
	assert_equal "$explained" "$(jq '.findings != []' <<<"$ANSWER")"
	run -0 jq -r '.findings[] | "\(.severity) \([.netns, .name | values] | join("/"))"' <<<"$ANSWER"
}

has_no_defect() {
	defects
	assert_output ''
}

# overlay [OPTION...]: on top of pod_node, vx0 leads to 10.9.0.2 in "far".
overlay() {
	ip -batch - <<-EOF
		link add vx0 up type vxlan id 5 dstport 4789 remote 192.0.2.2 dev wan0 $*
		address add 10.9.0.1/24 dev vx0
	EOF
	ip -n far -batch - <<-EOF
		link add vx0 up type vxlan id 5 dstport 4789 remote 192.0.2.1 dev isp0
		address add 10.9.0.2/24 dev vx0
	EOF
}

# arrives SENDER RECEIVER ADDRESS udp|tcp: none of the longest sends is lost; "." is this namespace.
arrives() {
	run python3 "$TESTS/harness/delivery.py" "$@"
	[ "$status" -le 1 ] || { echo "$output" && exit 2; }
	return "$status"
}

# as_kernel RELEASE: a snapshot of this host in "host.json", as though it ran that.
as_kernel() {
	gsoctl snapshot | sed "s/\"$(uname -r)\"/\"$1\"/" >host.json
}
