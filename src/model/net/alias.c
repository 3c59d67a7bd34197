// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/alias.h"

#include <fnmatch.h>
#include <linux/rtnetlink.h>

#include "base/text.h"
#include "model/net/facts.h"

#define OWNERS_LISTED 5
#define UUID_LEN 36

bool netns_goes_by_pid(const struct netns *ns)
{
	return ns->name &&
	       (!ns->name[strspn(ns->name, "0123456789")] || !fnmatch("/proc/[0-9]*", ns->name, 0));
}

/* containerd calls a pod's cni-UUID, Podman netns-UUID, and CRI-O just UUID. */
static bool is_generated(const char *name)
{
	return strchr(name, '/') || (strlen(name) >= UUID_LEN && !fnmatch("*-*-*-*-*", name, 0));
}

bool netns_needs_alias(const struct netns *ns)
{
	const struct provider *provider = ns->world->provider;
	struct netns *own = ns->world->namespaces.at[ns->id];

	if (!ns->name || (!netns_goes_by_pid(ns) && !is_generated(ns->name)))
		return false;
	if (provider->read_alias && !ns->has_alias)
		provider->read_alias(provider->host, own);
	own->has_alias = true;
	return true;
}

const struct address *netns_main_address(const struct netns *ns)
{
	const struct address *ipv6 = NULL;

	vec_for_each(own, &ns->routing.addresses) {
		if (own->scope != RT_SCOPE_UNIVERSE || own->ifindex == LOOPBACK_IFINDEX)
			continue;
		if (own->address.family == AF_INET)
			return &own->address;
		ipv6 = ipv6 ?: &own->address;
	}
	return ipv6;
}

struct netns *world_find_address(const struct world *world, const char *text, struct error *err)
{
	struct netns *found = NULL;
	struct address address;
	size_t count = 0;
	AUTO_BUF(owners);

	if (address_parse(text, &address, err))
		return NULL;
	address = address_unmapped(&address);
	vec_for_each(ns, &world->namespaces) {
		if (!netns_has_address(*ns, &address, 0))
			continue;
		if (count++ < OWNERS_LISTED)
			buf_printf(&owners, "%s'%.60s'", found ? ", " : "", (*ns)->name ?: ".");
		found = *ns;
	}
	if (count == 1)
		return found;
	if (count)
		error_set(err, STATUS_USAGE, "%zu network namespaces have the address %s: %s%s",
			  count, text, buf_str(&owners), count > OWNERS_LISTED ? " and more" : "");
	else if (world->live && world->left_out.len)
		error_set(err, STATUS_DENIED,
			  "no network namespace that may be entered has the address %s", text);
	else
		error_set(err, STATUS_NOT_FOUND, "no network namespace has the address %s", text);
	return NULL;
}
