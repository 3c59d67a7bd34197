// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/hooks.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>

#define HOOKS_VARIABLE "GSOCTL_TRACE_HOOKS"
#define GSO_PREFIX "SKB_GSO_"
#define DROP_PREFIX "SKB_DROP_REASON_"
#define DROP_SUBSYSTEM_SHIFT 16
#define KALLSYMS "/proc/kallsyms"
/* Further than this from any symbol lies code that the list leaves out, such as BPF's. */
#define FUNCTION_SIZE_MAX 65536
#define LINE_SIZE 1024

/* libbpf's commentary, the verifier's log included, is for whoever asks for it. */
static PRINTF(2, 0) int print_libbpf(enum libbpf_print_level level, const char *format,
				     va_list args)
{
	return level != LIBBPF_DEBUG && getenv("GSOCTL_BPF_LOG") ? vfprintf(stderr, format, args)
								 : 0;
}

__attribute__((constructor)) static void quieten_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}

int hooks_refusal(const char *who, int errnum, struct error *err)
{
	if (errnum == EPERM)
		return fail(err, STATUS_DENIED,
			    "%s needs root, or CAP_BPF and CAP_PERFMON, outside any user namespace",
			    who);
	return fail(err, STATUS_SYSTEM,
		    "the kernel refused the BPF programs: %s; GSOCTL_BPF_LOG=1 shows why",
		    strerror(errnum));
}

/* Returns the name of the next function, within @line, or NULL at the end. */
static const char *next_function(FILE *list, char line[LINE_SIZE], uint64_t *start)
{
	while (fgets(line, LINE_SIZE, list)) {
		char *rest;

		*start = strtoull(line, &rest, 16);
		if (skip_prefix(rest, " t ") || skip_prefix(rest, " T ")) {
			rest += strlen(" t ");
			rest[strcspn(rest, "\t\n")] = '\0';
			return rest;
		}
	}
	return NULL;
}

/* Whether we may see the addresses there. */
static bool symbols_are_listed(void)
{
	FILE *list = fopen(KALLSYMS, "re");
	char line[LINE_SIZE];
	uint64_t start = 0;

	if (!list)
		return false;
	next_function(list, line, &start);
	fclose(list);
	return start;
}

static const struct named_address *find(const struct symbols *symbols, uint64_t address)
{
	vec_for_each(known, symbols)
		if (known->address == address)
			return known;
	return NULL;
}

void symbols_ask(struct symbols *symbols, uint64_t address)
{
	if (address && !find(symbols, address))
		vec_push(symbols, (struct named_address){ .address = address });
}

static void offer(struct named_address *asked, const char *name, uint64_t start)
{
	if (start >= asked->address || start <= asked->start ||
	    asked->address - start > FUNCTION_SIZE_MAX)
		return;
	asked->start = start;
	snprintf(asked->symbol.name, sizeof(asked->symbol.name), "%.*s", TRACE_SYMBOL_SIZE - 1,
		 name);
}

void symbols_resolve(struct symbols *symbols)
{
	size_t first = symbols->len;
	char line[LINE_SIZE];
	const char *name;
	uint64_t start;
	FILE *list;

	while (first && !symbols->at[first - 1].resolved)
		symbols->at[--first].resolved = true;
	list = first < symbols->len ? fopen(KALLSYMS, "re") : NULL;
	if (!list)
		return;
	while ((name = next_function(list, line, &start)))
		for (size_t i = first; i < symbols->len; i++)
			offer(&symbols->at[i], name, start);
	fclose(list);
}

struct symbol symbols_find(const struct symbols *symbols, uint64_t address)
{
	const struct named_address *known = find(symbols, address);

	return known ? known->symbol : (struct symbol){ 0 };
}

/* A tracepoint's type is a pointer to a function, which takes a context before the arguments. */
static int count_arguments(const struct btf *btf, const char *tracepoint_type)
{
	const int id = btf__find_by_name_kind(btf, tracepoint_type, BTF_KIND_TYPEDEF);
	const struct btf_type *type;

	if (id < 0)
		return 0;
	type = btf__type_by_id(btf, (uint32_t)id);
	while (btf_is_typedef(type) || btf_is_ptr(type))
		type = btf__type_by_id(btf, type->type);
	return btf_vlen(type) - 1;
}

static bool has_helper(const struct btf *btf, enum bpf_func_id helper)
{
	const int id = btf__find_by_name_kind(btf, "bpf_func_id", BTF_KIND_ENUM);

	/* They are numbered from 0, and one more member ends the list. */
	return id >= 0 && (int)helper < btf_vlen(btf__type_by_id(btf, (uint32_t)id)) - 1;
}

/* The enum has no name of its own, so it is known by its first member. */
static const struct btf_type *find_gso_enum(const struct btf *btf)
{
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_enum(type) && btf_vlen(type) &&
		    streq(btf__name_by_offset(btf, btf_enum(type)->name_off), GSO_PREFIX "TCPV4"))
			return type;
	}
	return NULL;
}

static int name_gso_bits(struct hooks *hooks, const struct btf *btf, struct error *err)
{
	const struct btf_type *type = find_gso_enum(btf);

	if (!type)
		return fail(err, STATUS_SYSTEM, "the kernel's BTF names no " GSO_PREFIX " types");
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		snprintf(hooks->bit_names[bit], sizeof(hooks->bit_names[bit]), "BIT_%d", bit);
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_enum *member = &btf_enum(type)[i];
		const char *name =
			skip_prefix(btf__name_by_offset(btf, member->name_off), GSO_PREFIX);
		uint32_t mask = (uint32_t)member->val;

		if (name && __builtin_popcount(mask) == 1)
			snprintf(hooks->bit_names[__builtin_ctz(mask)], sizeof(hooks->bit_names[0]),
				 "%s", name);
	}
	return 0;
}

/* The reasons of a subsystem have its number in their upper half. */
static void name_drop_reasons(struct hooks *hooks, const struct btf *btf, const char *enum_name,
			      bool of_subsystem)
{
	const int id = btf__find_by_name_kind(btf, enum_name, BTF_KIND_ENUM);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(btf, (uint32_t)id);

	for (int i = 0; type && i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);
		struct drop_reason reason = { .value = (uint32_t)btf_enum(type)[i].val };

		snprintf(reason.name, sizeof(reason.name), "%s",
			 skip_prefix(name, DROP_PREFIX) ?: name);
		if (!of_subsystem || reason.value >> DROP_SUBSYSTEM_SHIFT)
			vec_push(&hooks->drop_reasons, reason);
	}
}

int hooks_probe(struct hooks *hooks, struct error *err)
{
	const char *choice = getenv(HOOKS_VARIABLE) ?: "";
	struct btf *btf;
	int result;

	if (*choice && !streq(choice, "tracepoints"))
		return fail(err, STATUS_USAGE, HOOKS_VARIABLE " takes 'tracepoints', not '%s'",
			    choice);
	btf = btf__load_vmlinux_btf();
	if (!btf)
		return fail(
			err, STATUS_SYSTEM,
			"trace needs the kernel's BTF, and cannot read /sys/kernel/btf/vmlinux; is sysfs mounted, and CONFIG_DEBUG_INFO_BTF set?");
	hooks->consume_has_location = count_arguments(btf, "btf_trace_consume_skb") > 1;
	hooks->drop_has_reason = count_arguments(btf, "btf_trace_kfree_skb") > 2;
	name_drop_reasons(hooks, btf, "skb_drop_reason", false);
	name_drop_reasons(hooks, btf, "qdisc_drop_reason", true);
	hooks->has_snprintf = has_helper(btf, BPF_FUNC_snprintf);
	hooks->names_functions = hooks->has_snprintf || symbols_are_listed();
	/* Only its caller's name tells a device's split from any other. */
	hooks->fexit = !*choice && hooks->names_functions;
	result = name_gso_bits(hooks, btf, err);
	btf__free(btf);
	return result;
}
