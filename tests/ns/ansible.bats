# The role, under the real Ansible. Each host is a namespace, where its modules run.
load ../lib/common

setup() {
	need_program ansible-playbook
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$PWD/bin:$PATH
	export HOME=$PWD LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 ANSIBLE_NOCOLOR=1 \
		ANSIBLE_REMOTE_TMP=$PWD/tmp ANSIBLE_ROLES_PATH=$TESTS/../contrib/ansible/roles
	cat >play.yml <<-'EOF'
		- hosts: all
		  connection: local
		  gather_facts: false
		  vars:
		    ansible_python_interpreter: "{{ playbook_dir }}/{{ inventory_hostname }}.python"
		    gsoctl_policy_dir: "{{ playbook_dir }}/{{ inventory_hostname }}"
		  roles: [gsoctl]
	EOF
}

# host NAME DEV
host() {
	mkdir "$1"
	printf '#!/bin/sh\nexec nsenter --net=/run/netns/%s /usr/bin/python3 "$@"\n' "$1" >"$1.python"
	chmod +x "$1.python"
	ip netns add "$1"
	ip -n "$1" link add "$2" type veth
	echo "$1" >>inventory
}

# play POLICY UNITS [OPTION...]: prints each host's numbers of changed and of failed tasks.
play() {
	ansible-playbook -i inventory play.yml "${@:3}" -e "$(jq -n --arg policy "$1" \
		'{gsoctl_policy: $policy, gsoctl_units: $ARGS.positional}' --args ${2:+"$2"})" \
		>log 2>&1 </dev/null || :
	cat log >&2
	sed -nE 's/^(\w+) +: ok=.*(changed=[0-9]+).*(failed=[0-9]+).*/\1 \2 \3/p' log | paste -sd ';'
}

list_gro() {
	nsenter --net="/run/netns/$1" ethtool -k wan0 | sed -n 's/^rx-gro-list: //p'
}

@test "a limit is predicted, set, and put back after it drifts" {
	policy=$'[wan0]\ngso_max_segs = 9\n'
	host plain wan0
	assert_equal "$(play "$policy" "" --check)" "plain changed=2 failed=0"
	assert_equal "$(play "$policy" "")" "plain changed=2 failed=0"
	ip -n plain link set wan0 gso_max_segs 10
	assert_equal "$(play "$policy" "")" "plain changed=1 failed=0"
	assert_equal "$(ip -n plain -j -d link show wan0 | jq '.[0].gso_max_segs')" 9
}

@test "check mode predicts what a run then changes, and a second run changes only drift" {
	policy=$'[wan0]\nrx-gro-list = on\n'
	host plain wan0
	host overruled wan0
	host lacking other0
	printf '[wan0]\nrx-gro-list = off\n' | tee plain/10-earlier.conf >overruled/90-later.conf
	expected='lacking changed=0 failed=1;overruled changed=1 failed=0;plain changed=2 failed=0'

	assert_equal "$(play "$policy" "" --check)" "$expected"
	assert_equal "$(list_gro plain)" off
	assert_equal "$(echo ./*/*.conf)" "./overruled/90-later.conf ./plain/10-earlier.conf"

	assert_equal "$(play "$policy" "")" "$expected"
	assert_equal "$(list_gro plain) $(list_gro overruled)" "on off"
	assert_equal "$(cat plain/50-ansible.conf)"$'\n' "$policy"
	assert [ ! -e lacking/50-ansible.conf ]

	nsenter --net=/run/netns/overruled ethtool -K wan0 rx-gro-list on
	assert_equal "$(play "$policy" "" --limit '!lacking')" \
		'overruled changed=1 failed=0;plain changed=0 failed=0'
	assert_equal "$(list_gro overruled)" off
}

@test "a unit restarts for a new policy, runs on for the same, and stops when none is left" {
	mkdir bin
	cat >bin/systemctl <<-EOF
		#!/bin/sh
		case \$1 in
		show) printf 'LoadState=loaded\nActiveState=active\n' ;;
		is-enabled) echo disabled; grep -q ^enable "$PWD/calls" ;;
		*) echo "\$*" >>"$PWD/calls" ;;
		esac
	EOF
	chmod +x bin/systemctl
	host one wan0
	policy=$'[wan0]\nrx-gro-list = on\n' unit=gsoctl-enforce.service

	assert_equal "$(play "$policy" $unit)" 'one changed=3 failed=0'
	assert_equal "$(play "$policy" $unit)" 'one changed=0 failed=0'
	assert_equal "$(play "" $unit)" 'one changed=2 failed=0'
	assert [ ! -e one/50-ansible.conf ]
	assert_equal "$(cat calls)" "$(printf "%s $unit\n" enable restart stop)"
}

@test "a unit that is dropped from the list is stopped and disabled, once" {
	mkdir -p bin /run/systemd/system
	touch gsoctl{,-enforce}.service.{active,enabled}
	cat >bin/systemctl <<-EOF
		#!/bin/bash
		unit=$PWD/\$(printf '%s\n' "\$@" | grep ^gsoctl)
		case \$1 in
		show) echo LoadState=loaded; [ -e "\$unit.active" ] || prefix=in; echo "ActiveState=\${prefix}active" ;;
		is-enabled) [ -e "\$unit.enabled" ] && echo enabled ;;
		stop) rm "\$unit.active" ;;
		disable) rm "\$unit.enabled" ;;
		esac
	EOF
	chmod +x bin/systemctl
	host one wan0
	echo '[wan0]' >one/10-other.conf

	assert_equal "$(play "" gsoctl.service --check)" 'one changed=1 failed=0'
	assert [ -e gsoctl-enforce.service.active ]
	assert_equal "$(play "" gsoctl.service)" 'one changed=1 failed=0'
	assert_equal "$(echo gsoctl*)" 'gsoctl.service.active gsoctl.service.enabled'
	assert_equal "$(play "" gsoctl.service)" 'one changed=0 failed=0'
	rm -r /run/systemd
}

# shellcheck disable=SC2016  # nothing may expand these
@test "names are data: no variable, tilde or pattern in them is expanded" {
	policy=$'[wan0]\nrx-gro-list = on\n' dir=$PWD/'$HOME [a]' file='5*-$HOME ~.conf'
	host one wan0
	mkdir "$dir"
	ln -s "$BUILD/gsoctl" '$HOME'
	printf '[wan0]\nrx-gro-list = off\n' >"$dir"/'10-${HOME}.conf'
	printf '[wan0]\nrx-udp-gro-forwarding = on\n' >"$dir/55-matched.conf"
	names=(-e "$(jq -n --arg dir "$dir" --arg file "$file" --arg program "$PWD"/'$HOME' \
		'{gsoctl_policy_dir: $dir, gsoctl_policy_file: $file, gsoctl_program: $program}')")

	assert_equal "$(play "$policy" "" "${names[@]}")" 'one changed=2 failed=0'
	assert_equal "$(cat "$dir/$file")"$'\n' "$policy"
	assert_equal "$(list_gro one)" on
	assert_offload -n one wan0 rx-udp-gro-forwarding on
	assert_equal "$(play "" "" "${names[@]}")" 'one changed=2 failed=0'
	assert [ ! -e "$dir/$file" ]
	assert_equal "$(play "$policy" '$HOME')" 'one changed=0 failed=1'
}
