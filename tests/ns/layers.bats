#!/usr/bin/env bats
# The check of the layers in src/.
load ../lib/common

setup() {
	mkdir -p "$BATS_TEST_TMPDIR"/src/{base,model/{net,kinds,walk},output}
	cd "$BATS_TEST_TMPDIR" || return
	echo '#include "base/a.h"' >src/model/net/b.h
}

layers() {
	python3 "$TESTS/../.ci/layers.py" "$@"
}

@test "the source keeps to its layers" {
	layers "$TESTS/../src"
}

@test "an include that points up, a loop and a sight of the command line are each found" {
	layers src
	echo '#include "output/c.h"' >src/model/net/b.c
	run -1 layers src
	assert_output "model/net/b.c includes output/c.h, which is above it"

	echo '#include "model/net/d.h"' >src/model/net/b.c
	echo '#include "model/net/b.h"' >src/model/net/d.c
	run -1 layers src
	assert_output --regexp '^these include each other in a loop: model/net/[bd], model/net/[bd]'

	echo 'struct invocation;' >src/model/net/d.c
	run -1 layers src
	assert_output "model/net/d.c sees the command line"
}

@test "the folders inside model/ are layers too, and a file in none is found" {
	echo '#include "model/net/b.h"' >src/model/kinds/c.h
	echo '#include "model/kinds/c.h"' >src/model/walk/d.h
	layers src
	echo '#include "model/walk/d.h"' >src/model/kinds/e.c
	run -1 layers src
	assert_output "model/kinds/e.c includes model/walk/d.h, which is above it"

	mv src/model/kinds/e.c src/model/e.c
	run -1 layers src
	assert_output "model/e.c is in no layer"
}
