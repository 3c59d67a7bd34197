/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the running kernel offers to BPF programs, by its BTF and /proc/kallsyms, and why it refuses
 * them.  Include this before a generated skeleton.
 */
#pragma once

#include <bpf/libbpf.h>

#include "model/advice/splits.h"

#ifdef __clang_analyzer__
/* The analyser assumes that a system header's functions free nothing, and this one does. */
#define bpf_object__destroy_skeleton(skeleton) release_skeleton(skeleton)
void release_skeleton(struct bpf_object_skeleton *skeleton);
#endif

/* Says why @who could not load or run its programs, and returns -1. */
int hooks_refusal(const char *who, int errnum, struct error *err);
/* Sets @hooks->fexit if that is to be tried. */
int hooks_probe(struct hooks *hooks, struct error *err);

/* The names of kernel functions, for kernels whose BPF cannot tell them. */
struct named_address {
	uint64_t address;
	uint64_t start; /* of its function; 0 if there is none */
	struct symbol symbol;
	bool resolved;
};

struct symbols VEC(struct named_address);

/* Reading the list takes long, so all addresses are asked for first, and resolved together. */
void symbols_ask(struct symbols *symbols, uint64_t address);
void symbols_resolve(struct symbols *symbols);
/* Its name is empty if it is unknown. */
struct symbol symbols_find(const struct symbols *symbols, uint64_t address);
