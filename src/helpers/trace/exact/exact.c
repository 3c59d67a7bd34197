// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/exact/exact.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "helpers/trace/exact/masks.h"
#include "helpers/trace/hooks.h"
#include "kernel/masks.h"
#include "model/features/connect.h"
#include "src/helpers/trace/exact/masks.skel.h"

/* A device that is deleted meanwhile can break the list, or bend it into a ring. */
#define BATCHES_MAX (1 << 16)

/* Loaded once, and closed with the process. */
static struct masks_bpf *program;

typedef void mask_taker(void *context, uint32_t ifindex, struct masks masks);

/* Of each device in the calling thread's namespace.  Sets errno if it fails. */
static int read_masks(mask_taker *take, void *context)
{
	program->bss->resume = 0;
	for (int batch = 0; batch < BATCHES_MAX && (!batch || program->bss->resume); batch++) {
		LIBBPF_OPTS(bpf_test_run_opts, options);

		if (bpf_prog_test_run_opts(bpf_program__fd(program->progs.read_masks), &options))
			return -1;
		for (uint32_t i = 0; i < program->bss->row_count; i++) {
			const struct mask_row *row = &program->bss->rows[i];

			take(context, row->ifindex,
			     (struct masks){ true, featset_from_word(row->vlan),
					     featset_from_word(row->encapsulated),
					     featset_from_word(row->gso_partial),
					     featset_from_word(row->mpls) });
		}
	}
	return 0;
}

static void store(void *ns, uint32_t ifindex, struct masks masks)
{
	struct device *dev = netns_find_ifindex(ns, ifindex);

	if (dev)
		dev->masks = masks;
}

static int read_here(void *ns, struct error *err)
{
	return read_masks(store, ns) ? hooks_refusal("--exact", errno, err) : 0;
}

static bool lacks_masks(const struct netns *ns)
{
	vec_for_each(dev, &ns->devices)
		if (!(*dev)->gone && !(*dev)->masks.known)
			return true;
	return false;
}

int exact_read(struct session *session, struct error *err)
{
	struct world *world = &session->world;

	if (!world->exact) {
		program = program ?: masks_bpf__open_and_load();
		if (!program)
			return hooks_refusal("--exact", errno, err);
		if (trials_run(&session->host, err))
			return -1;
		world->exact = true;
	}
	vec_for_each(ns, &world->namespaces)
		if (lacks_masks(*ns) && host_visit(&session->host, *ns, read_here, *ns, err))
			return -1;
	connect_world(world);
	return 0;
}

static void write_record(void *place, uint32_t ifindex, struct masks masks)
{
	const struct masks_record record = { *(const uint32_t *)place, ifindex, masks };

	fwrite(&record, sizeof(record), 1, stdout);
}

int exact_write_masks(char **fds)
{
	program = masks_bpf__open_and_load();
	for (uint32_t place = 0; program && fds[place]; place++) {
		const int fd = (int)strtol(fds[place], NULL, 10);

		if (fd < 0 || !setns(fd, CLONE_NEWNET))
			read_masks(write_record, &place);
	}
	return program ? EXIT_SUCCESS : EXIT_FAILURE;
}
