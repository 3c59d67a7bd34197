#!/usr/bin/env bats
# The help, the manual and the completions, against the command table.
load ../lib/common

setup() {
	mapfile -t commands < <(gsoctl --help | sed -n '/^Options:/q; s/^  \([^ ]*\) .*/\1/p')
	manual=$(rendered | sed 's/.\x08//g')
}

rendered() {
	mandoc -Tascii -Owidth=999 "$TESTS/../man/gsoctl.8"
}

# A command is a bold word at the margin.
manual_commands() {
	rendered | sed -E 's/^ {5}((.\x08[a-zA-Z-])+).*/command \1/; s/.\x08//g' |
		sed -n '/^SEE THE STATE/,/^OPTIONS/s/^command //p'
}

options_of() {
	gsoctl --help "$1" | sed -n '/^Options:/,/^$/p' | cut -c1-30 | grep -o -- '--[a-z0-9-]*'
}

@test "the completions have the commands of the help, and no others" {
	assert [ "${#commands[@]}" -ge 19 ]
	assert_equal "$(gsoctl __complete '' | sort)" "$(printf '%s\n' "${commands[@]}" | sort)"
}

@test "the manual has the commands of the help, in the same groups" {
	assert_equal "$(manual_commands)" "$(printf '%s\n' "${commands[@]}")"
	assert_equal "$(sed -n '/^OPTIONS/q; /^SEE THE STATE/,$ { /^[A-Z]/p }' <<<"$manual")" \
		"$(gsoctl --help | sed -n '/^Options:/q; s/^\(.*\):$/\U\1/p')"
}

@test "each option of each command is completed, and is in the manual" {
	for command in "${commands[@]}"; do
		assert_equal "$(gsoctl __complete "$command" -- | sort)" "$(options_of "$command" | sort)"
		for option in $(options_of "$command"); do
			[[ $manual =~ ${option}[^a-z-] ]] || fail "the manual lacks $option of $command"
		done
	done
}

@test "the manual has no option that the program lacks" {
	while read -r option; do
		run gsoctl --help "$option"
		refute_output --partial "unknown option"
	done < <(grep -o -- '--[a-z][a-z0-9-]*' <<<"$manual" | sort -u)
}

@test "each command's help has examples, and the parser takes them" {
	for command in "${commands[@]}"; do
		run -0 gsoctl --help "$command"
		examples=$(sed -n '/^Examples:/,$s/^  gsoctl //p' <<<"$output" | sed 's/ [<>|&].*//')
		assert [ -n "$examples" ]
		xargs -L1 gsoctl --help <<<"$examples" >/dev/null
	done
}

@test "each page that the documentation names or links to exists, with that heading" {
	cd "$TESTS/.."
	named=$(grep -ohP '^\.(Pa|I) \K[a-z]+\.md' man/*.[1-9])
	while read -r page; do
		assert [ -f "docs/$page" ]
	done <<<"$named"
	for page in docs/*.md; do
		grep -qF "]($page)" README.md || fail "the README does not list $page"
	done
	links=$(grep -oP '\]\(\K[^)]+' README.md docs/*.md)
	while IFS=':#' read -r page file anchor; do
		target=$(dirname "$page")/${file:-${page##*/}}
		[ -f "$target" ] || fail "$page links to $file"
		[ -z "$anchor" ] ||
			sed -n '/^#\+ /{s///; s/[^-_ [:alnum:]]//g; s/ /-/g; p}' "$target" | grep -ix -- "$anchor" ||
			fail "$page links to $file#$anchor"
	done <<<"$links"
}
