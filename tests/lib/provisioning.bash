# For the tests of the units, the udev rule and the recipes, which name the configured directories.
UNITS=$BUILD/contrib/systemd

# setting KEY FILE...: the values that a unit's files give it.
setting() {
	sed -n "s/^$1=//p" "${@:2}"
}

PROGRAM=$(setting ExecStart "$UNITS/gsoctl.service")
PROGRAM=${PROGRAM%% *}
POLICIES=$(setting ConditionPathExistsGlob "$UNITS/gsoctl.service")
POLICIES=${POLICIES%/*}
shadows=()

# shadow DIR: make it an empty directory, for this mount namespace alone, until the test ends.
shadow() {
	local parent=$1 layers
	until [ -d "$parent" ]; do parent=$(dirname "$parent"); done
	if [ "$parent" != "$1" ]; then
		need_overlay "$parent"
		layers=$(mktemp -d -p /run)
		mkdir -p "$layers/work" "$layers/upper/${1#"$parent"}"
		mount -t overlay -o "lowerdir=$parent,upperdir=$layers/upper,workdir=$layers/work" \
			overlay "$parent"
		shadows=("$parent" "${shadows[@]}")
	fi
	mount -t tmpfs -o mode=755 shadow "$1"
	shadows=("$1" "${shadows[@]}")
}

# Puts this build's program where the units expect it, beside an empty policy directory.
pretend_installed() {
	local bin=${PROGRAM%/*} layer
	[ -d "$bin" ] || shadow "$bin"
	need_overlay "$bin"
	layer=$(mktemp -d -p /run)
	cp "$BUILD/gsoctl" "$layer"
	mount -t overlay -o "lowerdir=$layer:$bin" overlay "$bin"
	shadows=("$bin" "${shadows[@]}")
	shadow "$POLICIES"
}

unshadow() {
	[ ${#shadows[@]} -eq 0 ] || umount --lazy "${shadows[@]}"
	shadows=()
}

teardown() {
	clean_up
	unshadow
}

# policy LINE...
policy() {
	printf '%s\n' "$@" >"$POLICIES/test.conf"
}

# has_flag DEV FEATURE STATE
has_flag() {
	[ "$(flag "$1" "$2")" = "$3" ]
}

# exec_unit UNIT [DROP-IN]: become its command, with its capabilities and no others.
exec_unit() {
	local files=("$UNITS/$1" "${@:2}") command capabilities
	read -ra command <<<"$(setting ExecStart "${files[@]}" | tail -n 1)"
	capabilities=$(setting CapabilityBoundingSet "${files[@]}" | xargs printf ',%s')
	capabilities=${capabilities//CAP_/+}
	exec setpriv --no-new-privs --inh-caps=-all --bounding-set="-all${capabilities,,}" \
		"${command[@]}" 3>&-
}

# recipe TITLE [N]: the manual's commands under the heading that holds TITLE, or their Nth block.
recipe() {
	awk -v title="$1" -v only="${2:-0}" '
		/^\.S[HS] / { inside = index($0, title); block = 0 }
		/^\.EE/ { example = 0 }
		inside && example && (!only || block == only) { print; found = 1 }
		/^\.EX/ { example = 1; block++ }
		END { exit !found }' "$TESTS/../man/gsoctl-recipes.7" >"$BATS_TEST_TMPDIR/roff" || return
	sed -e 's/\\-/-/g' -e "s/\\\\(aq/'/g" -e 's/\\(dq/"/g' -e 's/\\e/\\/g' \
		-e "s|/etc/gsoctl\.d|$POLICIES|g" "$BATS_TEST_TMPDIR/roff"
}

# follow TITLE [N]: run them in this shell, where a function can stand in for another program.
follow() {
	local commands
	commands=$(recipe "$@") || return
	eval "$commands"
}
