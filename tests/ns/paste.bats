# The output of the real ethtool -k as a source of facts.
# shellcheck disable=SC2016,SC2154  # prompts and Markdown are the data here; bats sets $stderr
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	veth a0 b0
	ethtool -K a0 sg off gro on >changes.txt
	ethtool -k a0 >clean.txt
}

# features [OPTION...]: all that show says of a0's.
features() {
	gsoctl "$@" -j show a0 --all 2>/dev/null |
		jq -eS '.devices[0].features | map_values(if .fixed then del(.requested) else . end)'
}

# reads_clean: stdin says what clean.txt does.
reads_clean() {
	assert_equal "$(gsoctl --from - snapshot 2>&1)" "$(gsoctl --from - snapshot <clean.txt 2>&1)"
}

@test "text and JSON give the kernel's own answers, for one device or many" {
	live=$(features)
	assert_equal "$(features --from clean.txt)" "$live"
	assert_equal "$(ethtool --json -k a0 | features --from -)" "$live"
	assert_equal "$(ethtool --json -k a0 | jq -Sc . | features --from -)" "$live"
	for form in '' --json; do
		ethtool $form -k '*' >all.txt
		run -0 --separate-stderr gsoctl diff all.txt
		assert_output ''
		run -0 --separate-stderr gsoctl --from all.txt -j show
		assert_json '[.devices[] | .name + ":" + .kind] | sort' '["a0:unknown","b0:unknown","lo:unknown"]'
		assert_json '[.warnings[].code]' '["pasted"]'
	done
	ethtool -K b0 tx-tcp6-segmentation off
	run -1 --separate-stderr gsoctl diff all.txt
	assert_output 'b0: tx-tcp6-segmentation: on -> off'
}

@test "what mailers, browsers and terminals add makes no difference" {
	sed 's/$/\r/' clean.txt | reads_clean
	tr '\n' '\r' <clean.txt | reads_clean
	tr '\n' ' ' <clean.txt | reads_clean
	sed 's/^/> > /; G' clean.txt | reads_clean
	fold -s -w 34 clean.txt | sed 's/^/> /' | reads_clean
	sed 's/[ \t]/\xc2\xa0/g; 1s/^/\xef\xbb\xbf/' clean.txt | reads_clean
	grep --color=always -E 'offload|$' clean.txt | reads_clean
	sed 's/\t/#011/; s/$/#012/' clean.txt | tr -d '\n' | reads_clean
	{ echo 'Content-Transfer-Encoding: quoted-printable' && sed 's/\t/=C2=A0/; s/-/=\n-/' clean.txt; } |
		reads_clean
	sed '/^generic-rec/s/.*/**&**/; /^large-rec/s/o[nf]*/**&**/' clean.txt | reads_clean
	printf '{code}\n%s{code}\n' "$(<clean.txt)" | reads_clean
	printf '{{{\n%s\n}}}\n' "$(<clean.txt)" | reads_clean
	sed '/^generic-rec/s/$/   <-- this one/' clean.txt | reads_clean
	{ sed 's/^/> /' clean.txt && echo 'I see the same:' && cat clean.txt; } | reads_clean
	{ echo '[root@h ~]# /sbin/ethtool -k a0 | tail -n +2' && tail -n +2 clean.txt; } | reads_clean
	{
		printf '%s\n' 'Subject: slow' '```' '$ sudo ethtool -k a0'
		cat clean.txt
		printf '%s\n' '$ ethtool -K a0 sg on' 'Actual changes:' 'tx-scatter-gather: on' '$ ethtool -i b0'
		ethtool -i b0
		ip -j link
		echo '```'
	} | reads_clean
	{ echo '$ ethtool --json -k a0' && ethtool --json -k a0 && echo '$'; } | sed 's/^/> /; s/$/\r/' |
		reads_clean
}

@test "TSO that is off for one family is read as that" {
	half=$TESTS/fixtures/half-tso.ethtool.txt
	run -0 --separate-stderr gsoctl --from "$half" -j show eth0 --all
	assert_json '.devices[0].features | [."tx-tcp-segmentation", ."tx-tcp6-segmentation"] | map(.active)' \
		'[false,true]'
	assert_regex "$stderr" 'lists only some features'
	run -2 gsoctl --from "$half" get eth0 gro
	assert_output --partial "does not list 'rx-gro'"
	run -2 gsoctl --from "$half" get eth0 sg
	assert_output --partial "does not list 'scatter-gather'"
}

@test "old layouts and old names are read" {
	printf '%s\n' 'Offload parameters for eth0:' 'rx-checksumming: on' 'tcp-segmentation-offload: on' \
		'scatter-gather: off' 'udp-fragmentation-offload: on' 'tx-ipip-segmentation: off [fixed]' >old.txt
	for pair in rx:on tso:on sg:off ufo:on tx-ipip-segmentation:off; do
		run --separate-stderr gsoctl --from old.txt get eth0 "${pair%:*}"
		assert_output "${pair#*:}"
	done
	assert_regex "$stderr" 'tx-tcp-segmentation stands in'
}

@test "text that is ambiguous or broken is refused, with the cause" {
	refused() {
		run -2 gsoctl --from - show
		assert_output --partial "$1"
	}
	ethtool -k b0 | sed s/b0/a0/ >other.txt
	cat clean.txt other.txt | refused 'list a0 with different features'
	diff -u clean.txt other.txt | refused 'a diff of two listings'
	{ cat clean.txt && ethtool -k b0 | head -n 20; } | refused 'b0 lacks the line for'
	tail -n +2 clean.txt | refused "stdin:1: these features are of no device"
	sed '2s/on$/maybe/' clean.txt | refused 'stdin:2: rx-checksumming must be on or off'
	iconv -t UTF-16 clean.txt | refused UTF-16
	ethtool --json -k a0 | head -n 30 | refused stdin:
	echo hello | refused 'nor the output of ethtool -k'
	yes | refused 'larger than the limit of 64 MiB'
	refused 'a NUL byte' </dev/zero
	seq -f 'Features for a%g:' 100001 | refused 'stdin:100001: more than the limit of 100000 devices'
	{ head -n 1 clean.txt && seq -f 'rx-new-%g: on' 999; } | refused 'more than the limit of 128 features'
	{ printf '[{"active":' && printf '[%.0s' {1..3000}; } | refused 'deeper than the limit of 2048 levels'
}

@test "questions that the text cannot answer are refused" {
	run -2 gsoctl --from clean.txt path a0
	assert_output --partial "does not tell a device's kind"
	for words in 'get a0 gso_max_size' 'explain a0 gso_max_segs' 'set -j --dry-run a0 gso_max_segs 9'; do
		# shellcheck disable=SC2086  # several words
		run -2 gsoctl --from clean.txt $words
		assert_output --partial "does not tell"
	done
	printf '%s\n' '[a0]' 'gso_max_segs = 9' >limit.conf
	run -2 gsoctl --from clean.txt check limit.conf
	assert_output --partial "does not list limits"
	gsoctl --from clean.txt snapshot >stored.json
	run -2 gsoctl --from stored.json decode <"$TESTS/fixtures/bad-offload.log"
	assert_output --partial 'how its kernel numbers the features'
}

@test "no limit is made up, and a verdict goes as far as the features do" {
	ethtool -K b0 tx-tcp-segmentation off
	ethtool -k b0 >b0.txt
	gsoctl --from b0.txt snapshot >stored.json
	for file in b0.txt stored.json; do
		run -0 --separate-stderr gsoctl --from $file -j show
		assert_json '.devices[0] | [.mtu, .gso_max_size, .gso_max_segs, .limits[]] | unique' '[null]'
		run -0 --separate-stderr gsoctl --from $file save
		refute_output --partial _max_
		run -0 --separate-stderr gsoctl --from $file gso
		assert_line --regexp '^TCPV4 .* split at b0: tx-tcp-segmentation is off$'
		assert_line --regexp '^TCPV6 .* unknown at b0: its features allow it'
	done
}

@test "a member that is off does not speak for its group" {
	printf 'Features for eth0:\n%s\n' 'tx-tcp6-segmentation: off' >member.txt
	gsoctl --from member.txt snapshot >stored.json
	for file in member.txt stored.json; do
		run -2 gsoctl --from $file get eth0 tso
		assert_output --partial "does not list 'tcp-segmentation-offload'"
		run -2 gsoctl --from $file check <(printf '[eth0]\ntso = off\n')
		run -0 --separate-stderr gsoctl --from $file show
		refute_output --partial ' off'
		run -0 --separate-stderr gsoctl --from $file get eth0 tx-tcp6-segmentation
		assert_output off
	done
	run -0 --separate-stderr gsoctl --from <(sed s/off/on/ member.txt) get eth0 tso
	assert_output on
	echo 'tcp-segmentation-offload: off' >>member.txt
	run -0 --separate-stderr gsoctl --from member.txt get eth0 tso
	assert_output off
}

@test "what goes with the checksums is explained as it is live" {
	ethtool -K b0 tx off >changes.txt
	ethtool -k b0 >b0.txt
	gsoctl --from b0.txt snapshot >stored.json
	grep -v accecn b0.txt >older.txt
	for file in b0.txt stored.json older.txt; do
		run -0 --separate-stderr gsoctl --from $file explain b0 uso
		assert_output "$(gsoctl explain b0 uso)"
	done
}

@test "what an excerpt leaves out is not taken for off" {
	grep -e Features -e tcp clean.txt >excerpt.txt
	run -0 --separate-stderr gsoctl --from excerpt.txt show
	assert_line --regexp '^a0 +unknown +not listed +off \(requested on\) +not listed '
	for words in gso 'explain a0' 'set --dry-run a0 tso on'; do
		# shellcheck disable=SC2086  # several words
		run -2 gsoctl --from excerpt.txt $words
		assert_output --partial 'give the whole output'
	done
	for name in gro sg; do
		printf '%s\n' '[a0]' "$name = off" >policy.conf
		run -2 gsoctl --from excerpt.txt check policy.conf
		assert_output --partial 'policy.conf:1: the output of ethtool does not list'
	done
	run -0 --separate-stderr gsoctl --from "$TESTS/fixtures/half-tso.ethtool.txt" explain eth0
	assert_output --partial 'IPv6 only'
}

@test "what a log puts before each line makes no difference" {
	awk '{ printf "2031-05-06 07:08:%02d,%d INFO| [out] %s\n", NR, NR * 37, $0 }' clean.txt | reads_clean
	sed 's/\t/#011/; s/^/May  6 07:08:09 gw sh[77]: /; 9i May  6 07:08:09 gw cron[5]: started' clean.txt | reads_clean
	awk '{ printf "[%9.3f] cloud-init[4]: %s\n", NR * 3.7, $0 }' clean.txt | reads_clean
	cat -n clean.txt | reads_clean
	grep -Hn '' clean.txt | reads_clean
	sed 's/^/node1 | /' clean.txt | reads_clean
	{ echo '+ ethtool -k a0 | tail -n +2' && tail -n +2 clean.txt; } | sed 's/^/#8 0.41 /' | reads_clean
	{ echo 'ok: [gw] =>' && jq -Rn '{stdout_lines: [inputs]}' clean.txt; } | reads_clean
	{ cat clean.txt && echo 'I had hoped for generic-receive-offload: off'; } | reads_clean
}

@test "the output of ethtool -i gives the driver" {
	{ echo '# ethtool -i a0' && ethtool -i a0 && cat clean.txt && ethtool -k b0; } >two.txt
	{ cat clean.txt && ethtool -i a0; } >one.txt
	for file in one.txt two.txt; do
		run -0 --separate-stderr gsoctl -j --from $file show driver:veth
		assert_json '[.devices[].name]' '["a0"]'
	done
	run -0 --separate-stderr gsoctl diff one.txt
	run -1 --separate-stderr gsoctl diff one.txt <(sed 's/^version: .*/version: 9.9/' one.txt)
	assert_output --regexp '^a0: driver_version: .* -> 9.9$'
	# With two devices and no command line, it could be of either.
	run -3 gsoctl --from <(tail -n +2 two.txt) show driver:veth
	run -2 gsoctl --from one.txt show kind:veth
}

@test "the output of uname gives the release, and no other version does" {
	while IFS='|' read -r release text; do
		assert_equal "$({ printf '%b\n' "$text" && cat clean.txt; } |
			gsoctl --from - snapshot 2>/dev/null | jq -r .kernel)" "$release"
	done <<-'END'
		6.1.20|$ uname -r\n6.1.20
		6.8.12-4-pve|6.8.12-4-pve
		6.8.12-4-pve|> Linux pve 6.8.12-4-pve #1 SMP PREEMPT_DYNAMIC x86_64 GNU/Linux
		5.15.0|root@gw:~# uname -sr\r\nLinux 5.15.0\r
		|6.1.20
		|1.29.3-eks
		|Linux Mint 6.1.2 is what I use
		|6.1.0-9-amd64\n6.1.0-10-amd64
	END
}

@test "a card's address and the log's symptoms are kept, and nothing else of the log" {
	{
		printf '%s\n' 'driver: igb' 'version: 1' 'firmware-version:' 'expansion-rom-version:' 'bus-info: 0000:02:00.1'
		cat clean.txt
		sed 's/^/Mar  3 10:15:01 gw kernel: /' "$TESTS/fixtures/decode/hangs.log"
	} >report.txt
	run -0 --separate-stderr gsoctl --from report.txt snapshot
	assert_json '[.namespaces[0].devices[0].bus, [.log[].count], .log[-1].line]' \
		'["0000:02:00.1",[2,1,1],"igb 0000:02:00.1: Detected Tx Unit Hang"]'
}

@test "no driver is blamed for what a paste cannot tell" {
	ip link add br0 type bridge
	ip link set a0 master br0
	ethtool -k br0 >br0.txt
	run --separate-stderr gsoctl --from br0.txt explain br0
	assert_output --partial 'does not tell why; a bridge or a bond follows its ports'
	refute_output --partial 'the driver does not follow'
	run --separate-stderr gsoctl -j --from br0.txt explain br0
	assert_json '[.devices[].findings[].reason] | [index("driver"), index("unknown") != null]' '[null,true]'
}

@test "Ansible's facts are named as that" {
	for start in '' 'gw | SUCCESS => '; do
		run -2 gsoctl --from - show <<<"$start"'{"ansible_facts": {"ansible_a0": {"mtu": 1500}}}'
		assert_output --partial "these are Ansible's facts, not a snapshot; give what 'gsoctl snapshot'"
	done
}

# listing DEV LINE...
listing() {
	printf '%s\n' "Features for $1:" "${@:2}"
}

@test "diff compares a group's own line" {
	for label in tcp-segmentation-offload tx-checksumming scatter-gather; do
		listing b0 "$label: on" >on.txt
		listing b0 "$label: off" >off.txt
		run -1 --separate-stderr gsoctl diff on.txt off.txt
		assert_output "b0: $label: on -> off"
		run -0 gsoctl diff on.txt on.txt
		run -0 gsoctl diff on.txt
		run -1 --separate-stderr gsoctl diff off.txt
		assert_output --regexp '^b0: [a-z-]+: off -> on$'
	done
	ethtool -K b0 tx-tcp-segmentation off
	run -0 gsoctl diff <(listing b0 'tcp-segmentation-offload: on')
	run -1 gsoctl diff <(listing b0 'tcp-segmentation-offload: off')
	run -0 --separate-stderr gsoctl --from <(listing b0 'tx-checksumming: on' 'tx-checksum-ipv4: off') get b0 tx
	assert_output on
	run -2 gsoctl diff on.txt <(listing b0 'generic-receive-offload: on')
	assert_output --partial 'no feature in common'
}

@test "diff compares two devices that are each alone, whatever their names" {
	sed 's/for a0/for eno1/' clean.txt >same.txt
	run -0 gsoctl diff clean.txt same.txt
	assert_output --partial 'a0 is compared with eno1'
	run -1 --separate-stderr gsoctl diff clean.txt <(sed '/^generic-rec/s/: on/: off/' same.txt)
	assert_output 'a0: rx-gro: on -> off'
	run -1 --separate-stderr gsoctl diff same.txt
	assert_output 'eno1: device: present -> absent'
}
