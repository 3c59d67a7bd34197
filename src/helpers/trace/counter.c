// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/counter.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "model/advice/way_order.h"
#include "src/helpers/trace/count.skel.h"

enum {
	SPARE_KEYS = 16384,
	SPARE_DEVICES = 1024,
	SPARE_COUNTS = 32768,
	COUNTS_PER_DEVICE_AND_CPU = 4,
	/* The kernel allocates every row at once, and so many take about 64 MiB. */
	COUNTS_AFFORDED = 1 << 19,
	COUNTS_PER_DEVICE_LEAST = 16,
	SPARE_SPLITS = 8192,
	SPLITS_PER_DEVICE = 4,
	/* Packets that are in the segmenter at once, and those that qdiscs hold. */
	SUSPECTS_SEGMENTING = 2048,
	SUSPECTS_QUEUED = 32768,
	/* These three maps are used only with a filter. */
	ALIASES = 65536,
	ARRIVALS = 16384,
	JOURNEYS = 4096,
	READ_BATCH = 256,
};

bool counter_keys_have(const struct device_keys *keys, struct device_key key)
{
	return keys->len && bsearch(&key, keys->at, keys->len, sizeof(key), tally_compare_devices);
}

static uint32_t only_netns(struct counter_setup setup)
{
	const uint32_t first = setup.keys->at[0].netns;

	return !setup.keys_change && vec_last(setup.keys)->netns == first ? first : 0;
}

static void set_constants(struct count_bpf *bpf, const struct hooks *hooks,
			  struct counter_setup setup)
{
	bpf->rodata->every_device = !setup.keys->at[0].ifindex;
	bpf->rodata->only_netns = only_netns(setup);
	bpf->rodata->gso_tcp = hooks_gso_mask(hooks, "TCPV4") | hooks_gso_mask(hooks, "TCPV6");
	bpf->rodata->gso_partial = hooks_gso_mask(hooks, "PARTIAL");
	bpf->rodata->gso_fraglist = hooks_gso_mask(hooks, "FRAGLIST");
	bpf->rodata->on_tracepoints = !hooks->fexit;
	bpf->rodata->consume_has_location = hooks->consume_has_location;
	bpf->rodata->drop_has_reason = hooks->drop_has_reason;
	bpf->rodata->filter = setup.filter;
	bpf->rodata->has_snprintf = hooks->has_snprintf;
}

static uint32_t counts_for(uint32_t devices)
{
	const uint64_t ample =
		(uint64_t)COUNTS_PER_DEVICE_AND_CPU * (uint32_t)get_nprocs() * devices;
	const uint32_t most = MAX(COUNTS_AFFORDED, COUNTS_PER_DEVICE_LEAST * devices);

	return (uint32_t)MIN(ample, most);
}

static void size_maps(struct count_bpf *bpf, bool fexit, struct counter_setup setup)
{
	const bool more_may_come = setup.keys_change || bpf->rodata->every_device;
	const uint32_t devices = (uint32_t)setup.device_count + (more_may_come ? SPARE_DEVICES : 0);

	bpf_map__set_max_entries(bpf->maps.watched,
				 (uint32_t)setup.keys->len + (setup.keys_change ? SPARE_KEYS : 0));
	bpf_map__set_max_entries(bpf->maps.counts, SPARE_COUNTS + counts_for(devices));
	bpf_map__set_max_entries(bpf->maps.splits, SPARE_SPLITS + SPLITS_PER_DEVICE * devices);
	bpf_map__set_max_entries(bpf->maps.suspects, fexit ? SUSPECTS_SEGMENTING : SUSPECTS_QUEUED);
}

static void choose_programs(struct count_bpf *bpf, bool fexit)
{
	bpf_program__set_autoload(bpf->progs.on_segment, fexit);
	bpf_program__set_autoload(bpf->progs.on_segmented, fexit);
	bpf_program__set_autoload(bpf->progs.on_transmit, !fexit);
	bpf_program__set_autoload(bpf->progs.on_consume, !fexit);
}

static void provide_for_filter(struct count_bpf *bpf, bool filtered)
{
	bpf_map__set_max_entries(bpf->maps.aliases, filtered ? ALIASES : 1);
	bpf_map__set_max_entries(bpf->maps.arrivals, filtered ? ARRIVALS : 1);
	bpf_map__set_max_entries(bpf->maps.journeys, filtered ? JOURNEYS : 1);
	bpf_program__set_autoload(bpf->progs.on_gro, filtered);
	bpf_program__set_autoload(bpf->progs.on_gro_frags, filtered);
}

/* Returns 0 or an errno. */
static int attach(struct counter *counter, struct counter_setup setup)
{
	struct count_bpf *bpf = count_bpf__open();
	int errnum;

	if (!bpf)
		return errno;
	set_constants(bpf, &counter->hooks, setup);
	size_maps(bpf, counter->hooks.fexit, setup);
	choose_programs(bpf, counter->hooks.fexit);
	provide_for_filter(bpf, counter->filtered);
	errnum = -(count_bpf__load(bpf) ?: count_bpf__attach(bpf));
	if (errnum)
		count_bpf__destroy(bpf);
	else
		counter->bpf = bpf;
	return errnum;
}

int counter_start(struct counter *counter, struct counter_setup setup, struct error *err)
{
	int errnum;

	if (hooks_probe(&counter->hooks, err))
		return -1;
	counter->filtered = setup.filter.has_address || setup.filter.port;
	errnum = attach(counter, setup);
	if (errnum && counter->hooks.fexit) {
		counter->hooks.fexit = false;
		errnum = attach(counter, setup);
	}
	if (errnum)
		return hooks_refusal("trace", errnum, err);
	if (counter_watch(counter, &(struct device_keys){ 0 }, setup.keys, err))
		return -1;
	counter->bpf->bss->started = true;
	return 0;
}

static void unwatch(struct counter *counter, const struct device_key *key)
{
	bpf_map_delete_elem(bpf_map__fd(counter->bpf->maps.watched), key);
	counter->bpf->bss->epoch++;
}

int counter_watch(struct counter *counter, const struct device_keys *before,
		  const struct device_keys *after, struct error *err)
{
	const int watched = bpf_map__fd(counter->bpf->maps.watched);
	const bool yes = true;

	vec_for_each(key, before)
		if (!counter_keys_have(after, *key))
			unwatch(counter, key);
	vec_for_each(key, after)
		if (bpf_map_update_elem(watched, key, &yes, BPF_ANY))
			return fail_errno(err, errno, "cannot watch %zu devices or namespaces",
					  after->len);
	return 0;
}

void counter_forget_netns(struct counter *counter, const struct device_keys *keys, uint32_t netns)
{
	/* With a single namespace, the programs may not consult the map. */
	if (counter->bpf->rodata->only_netns == netns)
		counter_stop(counter);
	vec_for_each(key, keys)
		if (key->netns == netns)
			unwatch(counter, key);
}

void counter_stop(struct counter *counter)
{
	/* New packets stop first, so that those on their way can still be settled. */
	counter->bpf->bss->started = false;
	count_bpf__detach(counter->bpf);
}

void counter_free(struct counter *counter)
{
	count_bpf__destroy(counter->bpf);
	vec_free(&counter->symbols);
	vec_free(&counter->hooks.drop_reasons);
}

/* A copy of a whole map. */
struct dump {
	void *keys, *values;
	size_t len;
};

static void dump_free(struct dump *dump)
{
	free(dump->keys);
	free(dump->values);
}

static int dump_map(const struct bpf_map *map, struct dump *dump, struct error *err)
{
	const size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
	uint32_t position, *from = NULL;
	int result;

	do {
		uint32_t len = READ_BATCH + (uint32_t)dump->len;

		dump->keys = xreallocarray(dump->keys, dump->len + len, key_size);
		dump->values = xreallocarray(dump->values, dump->len + len, value_size);
		result = bpf_map_lookup_batch(bpf_map__fd(map), from, &position,
					      (char *)dump->keys + dump->len * key_size,
					      (char *)dump->values + dump->len * value_size, &len,
					      NULL);
		if (result && result != -ENOENT)
			return fail_errno(err, -result, "cannot read the counts");
		dump->len += len;
		from = &position;
	} while (!result);
	return 0;
}

/* The keys of @map start with a device. */
static int discard_from(const struct bpf_map *map, const struct device_keys *devices,
			struct error *err)
{
	CLEANUP(dump_free) struct dump dump = { 0 };

	if (dump_map(map, &dump, err))
		return -1;
	for (size_t i = 0; i < dump.len; i++) {
		const void *key = (char *)dump.keys + i * bpf_map__key_size(map);

		if (counter_keys_have(devices, *(const struct device_key *)key))
			bpf_map_delete_elem(bpf_map__fd(map), key);
	}
	return 0;
}

int counter_discard(struct counter *counter, const struct device_keys *devices, struct error *err)
{
	if (!devices->len)
		return 0;
	if (discard_from(counter->bpf->maps.counts, devices, err))
		return -1;
	return discard_from(counter->bpf->maps.splits, devices, err);
}

static int read_counts(const struct counter *counter, struct tally *tally, struct error *err)
{
	CLEANUP(dump_free) struct dump dump = { 0 };

	if (dump_map(counter->bpf->maps.counts, &dump, err))
		return -1;
	for (size_t i = 0; i < dump.len; i++) {
		const struct count_key *key = (struct count_key *)dump.keys + i;
		const struct count_value *value = (struct count_value *)dump.values + i;
		struct count count = { key->device,
				       key->direction,
				       key->gso_type,
				       .entered = value->volume,
				       .merged = value->merged,
				       .first_seen = value->first_seen };

		memcpy(count.name, value->name, sizeof(count.name) - 1);
		vec_push(&tally->counts, count);
	}
	return 0;
}

static int read_journeys(const struct counter *counter, struct tally *tally, struct error *err)
{
	CLEANUP(dump_free) struct dump dump = { 0 };

	if (dump_map(counter->bpf->maps.journeys, &dump, err))
		return -1;
	for (size_t i = 0; i < dump.len; i++)
		way_offer(tally, (struct journey *)dump.values + i);
	return 0;
}

static void resolve_frames(struct counter *counter, const struct split_key *keys, size_t len)
{
	for (size_t i = 0; i < len; i++)
		for (size_t frame = 0; frame < TRACE_FRAMES; frame++)
			symbols_ask(&counter->symbols, keys[i].frames[frame]);
	symbols_resolve(&counter->symbols);
}

static struct call_site find_site(const struct counter *counter, const struct split_key *key)
{
	struct symbol stack[TRACE_FRAMES] = { 0 };

	for (size_t i = 0; i < TRACE_FRAMES && key->frames[i]; i++) {
		if (counter->hooks.has_snprintf)
			bpf_map_lookup_elem(bpf_map__fd(counter->bpf->maps.symbols),
					    &key->frames[i], &stack[i]);
		else
			stack[i] = symbols_find(&counter->symbols, key->frames[i]);
	}
	return site_of_stack(stack);
}

static int read_splits(struct counter *counter, struct netns *ns, struct tally *tally,
		       struct error *err)
{
	CLEANUP(dump_free) struct dump dump = { 0 };

	if (dump_map(counter->bpf->maps.splits, &dump, err))
		return -1;
	if (counter->hooks.names_functions && !counter->hooks.has_snprintf)
		resolve_frames(counter, dump.keys, dump.len);
	for (size_t i = 0; i < dump.len; i++) {
		const struct split_key *key = (struct split_key *)dump.keys + i;
		const struct split_value *value = (struct split_value *)dump.values + i;

		tally_add_record(tally, key, value, find_site(counter, key), &counter->hooks, ns);
	}
	return 0;
}

/*
 * The kernel skips a program that would interrupt itself, and keeps count.  Those that see every
 * buffer being freed are left out, since hardly any of their misses is of a packet of ours.
 */
static uint64_t recursion_misses(const struct count_bpf *bpf)
{
	const struct bpf_program *programs[] = {
		bpf->progs.on_queue,   bpf->progs.on_transmit,	bpf->progs.on_receive,
		bpf->progs.on_segment, bpf->progs.on_segmented,
	};
	uint64_t misses = 0;

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(programs[i]) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(programs[i]), &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}

int counter_read(struct counter *counter, struct netns *ns, struct tally *tally, struct error *err)
{
	/* A packet is counted before it is split, so in this order no split lacks its packet. */
	if (read_splits(counter, ns, tally, err) || read_counts(counter, tally, err))
		return -1;
	if (counter->filtered && read_journeys(counter, tally, err))
		return -1;
	tally->missed = counter->bpf->bss->overflows + recursion_misses(counter->bpf);
	return 0;
}
