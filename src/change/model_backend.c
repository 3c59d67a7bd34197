// SPDX-License-Identifier: GPL-2.0-or-later
/* A dry run's stand-in for the kernel: writes go to a simulation. */
#include "change/backend.h"

static int model_read(UNUSED struct backend *backend, UNUSED const struct devices *devices,
		      UNUSED struct error *err)
{
	return 0;
}

/* What NETDEV_FEAT_CHANGE does to limits.  A bond passes it on even if its own features stay. */
static void pass_limits_up(struct simulation *simulation, const struct device *dev)
{
	vec_for_each(upper, &dev->uppers) {
		struct limits values;
		const limit_set inherited = limit_rules_inherit(*upper, &values);

		if (!inherited)
			continue;
		simulation_set_limits(simulation, *upper, &values, inherited);
		/* A master that closes a loop in a snapshot has lost its rules; see connect.c. */
		if ((*upper)->kind->ops->has_ports && (*upper)->kind->ops->settle)
			pass_limits_up(simulation, *upper);
	}
}

static int model_write(struct backend *backend, struct device *dev, UNUSED const char *name,
		       struct featset value, struct featset mask, UNUSED struct error *err)
{
	struct simulation *simulation = &((struct model_backend *)backend)->simulation;
	size_t next = simulation->len;

	simulation_request(simulation, dev, value, mask);
	for (const size_t end = simulation->len; next < end; next++) {
		const struct simulation_step *step = &simulation->at[next];

		if (!featset_equal(step->before.active, step->dev->features.active))
			pass_limits_up(simulation, step->dev);
	}
	return 0;
}

static int model_write_limits(struct backend *backend, struct device *dev, UNUSED const char *name,
			      const struct limits *values, limit_set mask, UNUSED struct error *err)
{
	simulation_set_limits(&((struct model_backend *)backend)->simulation, dev, values, mask);
	return 0;
}

struct model_backend model_backend_new(void)
{
	static const struct backend_ops ops = {
		.read = model_read,
		.write = model_write,
		.read_limits = model_read,
		.write_limits = model_write_limits,
	};

	return (struct model_backend){ .backend = { &ops, .predicts = true } };
}

void model_backend_free(struct model_backend *model)
{
	simulation_undo(&model->simulation);
}
