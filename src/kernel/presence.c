// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/presence.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

#define STEP_US 20000

static void on_link(const struct link_report *report, void *copy)
{
	*(struct link_report *)copy = *report;
}

/* udev and container runtimes give a device its name and its address together. */
static bool is_recognisable(const struct device *dev, const struct link *now)
{
	const struct link *then = &dev->link;

	if (hw_address_equal(&then->address, &now->address))
		return true;
	if (then->permanent_address.len)
		return hw_address_equal(&then->permanent_address, &now->permanent_address);
	return dev->kind->ops->has_peer && then->lower == now->lower &&
	       then->foreign == now->foreign && then->nsid == now->nsid;
}

/* A device keeps its ifindex when it moves between namespaces, so one can be inherited. */
int presence_identify(struct host *host, const struct device *dev, const char *name,
		      struct link_report *now, struct error *err)
{
	struct nl *nl = host_socket(host, dev->netns, SOCKET_ROUTE, err);

	*now = (struct link_report){ 0 };
	if (!nl || link_get(nl, dev->ifindex, on_link, now, err))
		return -1;
	if (!streq(now->link.kind, dev->link.kind))
		return fail_errno(err, ENODEV, "another device has taken its place");
	if ((name && streq(now->name, name)) || is_recognisable(dev, &now->link))
		return 0;
	error_set(err, STATUS_REFUSED, "its ifindex now belongs to %s, which may be another device",
		  now->name);
	err->errnum = ESTALE;
	return -1;
}

int presence_await(const char *name, int64_t *deadline, struct error *err)
{
	if (!*deadline)
		*deadline = now_ms() + PRESENCE_PATIENCE_MS;
	if (now_ms() < *deadline) {
		usleep(STEP_US);
		return 0;
	}
	error_set(err, STATUS_SYSTEM,
		  "%s has been detached for %d s, as a card is while it resets or sleeps", name,
		  PRESENCE_PATIENCE_MS / 1000);
	err->errnum = PRESENCE_DETACHED;
	return -1;
}
