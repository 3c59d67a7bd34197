// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/alias.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/text.h"
#include "kernel/ip.h"
#include "model/net/alias.h"

static void read_process(const struct host_netns *side, struct netns *ns)
{
	const char *rest = side->path ? skip_prefix(side->path, "/proc/") : NULL;
	const int digits = rest ? (int)strspn(rest, "0123456789") : 0;
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = -1;

	if (!digits || !streq(rest + digits, "/ns/net"))
		return;
	path = xasprintf("/proc/%.*s/comm", digits, rest);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && read(fd, ns->process, sizeof(ns->process) - 1) > 0)
		ns->process[strcspn(ns->process, "\n")] = '\0';
}

static int read_addresses(struct host *host, struct netns *ns, uint8_t family, struct error *err)
{
	const topic_set topic = family == AF_INET ? TOPIC_IPV4_ADDRESSES : TOPIC_IPV6_ADDRESSES;

	if (!(ns->topics & topic) && ip_collect_addresses(host, ns, family, err))
		return -1;
	ns->topics |= topic;
	return 0;
}

/* A name is only an aid, so no command fails for want of one. */
static void read_alias(void *host, struct netns *ns)
{
	struct error ignored;

	read_process(host_side(host, ns), ns);
	if (!read_addresses(host, ns, AF_INET, &ignored) && !netns_main_address(ns))
		read_addresses(host, ns, AF_INET6, &ignored);
}

void alias_provide(struct host *host)
{
	host->world->provider->read_alias = read_alias;
	host->world->provider->host = host;
}

static struct netns *search(struct host *host, const char *text, struct error *err)
{
	struct address address;

	if (address_parse(text, &address, err) || host_select_all(host, err))
		return NULL;
	address = address_unmapped(&address);
	vec_for_each(ns, &host->world->namespaces)
		if (read_addresses(host, *ns, address.family, err))
			return NULL;
	return world_find_address(host->world, text, err);
}

/* The search has a world of its own, so that the command's gains no namespaces by it. */
int alias_resolve(const char *given, char **name, struct error *err)
{
	const char *address = given ? skip_prefix(given, ADDRESS_PREFIX) : NULL;
	AUTO_FREE char *path = address ? netns_path(given) : NULL;
	CLEANUP(world_free) struct world world = { 0 };
	CLEANUP(host_close) struct host host = { 0 };

	if (address && access(path, F_OK)) {
		const struct netns *ns =
			host_open(&host, &world, err) ? NULL : search(&host, address, err);

		if (!ns)
			return -1;
		given = ns->name;
	}
	*name = given ? xstrdup(given) : NULL;
	return 0;
}
