// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/sections.h"

#include "formats/policy.h"
#include "kernel/identity.h"

/* In @file or, if that is NULL, in any. */
static bool asks_anything(const struct policy *policy, const char *file)
{
	vec_for_each(section, &policy->sections)
		if ((!file || section->file == file) && !goal_is_empty(&section->goal))
			return true;
	return false;
}

int sections_load(struct session *session, const char *const *paths, size_t count,
		  struct policy *policy, struct error *err)
{
	if (policy_load(paths, count, &session->world.catalog, policy, err))
		return -1;
	/* In the directory, an empty file is the usual way to disable one. */
	for (size_t i = 0; i < count; i++)
		if (!asks_anything(policy, policy->files.at[i]))
			warnings_add(&session->warnings,
				     (struct warning){ WARNING_EMPTY_POLICY,
						       .subject = policy->files.at[i] });
	return 0;
}

int sections_require(const struct policy *policy, size_t named, struct error *err)
{
	if (named || asks_anything(policy, NULL))
		return 0;
	return fail(err, STATUS_USAGE,
		    "there is no policy: no *.conf file in " POLICY_DIRECTORY
		    " sets anything; put one there, or name a file");
}

/* Release 0.1.0 saved a container as its process id alone. */
static bool is_bare_saved_pid(const struct section *section)
{
	return section->saved && !section->netns_id && netns_name_is_fleeting(section->netns);
}

bool section_is_of_container(const struct section *section)
{
	return section->netns_id || is_bare_saved_pid(section);
}

static struct netns *find_identity(struct session *session, const struct section *section,
				   struct error *err)
{
	if (session->live)
		return identity_find(&session->host, section->netns_id, section->netns, err);
	vec_for_each(ns, &session->world.namespaces)
		if ((*ns)->complete && streq((*ns)->identity, section->netns_id))
			return *ns;
	error_set(err, STATUS_NOT_FOUND, "the snapshot lacks the network namespace that was '%s'",
		  section->netns);
	return NULL;
}

struct netns *section_netns(struct session *session, const struct section *section,
			    struct error *err)
{
	struct netns *own = session->world.namespaces.at[0], *ns;

	if (streq(section->netns, OWN_NETNS))
		return own;
	if (section->netns_id)
		return find_identity(session, section, err);
	ns = session_netns(session, section->netns, err);
	if (!ns || !is_bare_saved_pid(section))
		return ns;
	/* That one would have been saved as OWN_NETNS. */
	if (ns == own) {
		error_set(err, STATUS_NOT_FOUND, "process %s is no longer the one that was saved",
			  section->netns);
		return NULL;
	}
	warnings_add(&session->warnings, (struct warning){ WARNING_NETNS_UNVERIFIED, section->netns,
							   .detail = section->file });
	return ns;
}

void section_warn_missing(struct session *session, const struct section *section,
			  const struct error *err)
{
	if (err->code == STATUS_DENIED)
		warnings_add(&session->warnings, (struct warning){ WARNING_LEFT_OUT, section->netns,
								   .number = BARRIER_HIDDEN });
	else
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_NETNS_GONE, .detail = err->message });
}

/* Sets @renamed to the device with that @id, if @ns has it. */
static int find_renamed(struct session *session, struct netns *ns, const struct device_id *id,
			struct device **renamed, struct error *err)
{
	CLEANUP(selector_free) struct selector all = selector_parse(NULL, false);
	struct device *dev;

	if (!id->ifindex)
		return 0;
	if (!ns->complete && session_prepare(session, &(struct scope){ &all, ns }, 1, err))
		return -1;
	dev = netns_find_ifindex(ns, id->ifindex);
	if (dev && hw_address_equal(&dev->link.address, &id->address))
		*renamed = dev;
	return 0;
}

int section_pick(struct session *session, const struct section *section, struct netns *only,
		 bool optional, bool quiet, struct selection *selection, struct error *err)
{
	const struct selector *selector = &section->selector;
	const bool saved =
		section->saved && selector->terms.len == 1 && selector_is_plain(selector);
	struct device *renamed = NULL;
	struct netns *ns;
	AUTO_BUF(name);

	if (selector_pick(selector, &session->world, only, optional || saved, selection, err))
		return -1;
	/* Two cards may have swapped their names. */
	if (!saved || (selection->devices.len &&
		       (selection->devices.len > 1 || !selector->saved_from.ifindex ||
			selection->devices.at[0]->ifindex == selector->saved_from.ifindex)))
		return 0;
	ns = only ?: session_netns(session, NULL, err);
	if (!ns || find_renamed(session, ns, &selector->saved_from, &renamed, err))
		return -1;
	if (!renamed && selection->devices.len)
		return 0;
	if (renamed) {
		selection->devices.len = selection->named.len = 0;
		vec_push(&selection->devices, renamed);
		vec_push(&selection->named, renamed);
	}
	if (quiet)
		return 0;
	buf_puts(&name, selector->terms.at[0].value);
	if (only && only->name)
		buf_printf(&name, " (netns %s)", only->name);
	warnings_add(&session->warnings,
		     (struct warning){ renamed ? WARNING_DEVICE_RENAMED : WARNING_DEVICE_MISSING,
				       buf_str(&name), .dev = renamed, .number = !optional });
	return 0;
}

bool sections_lack_device(const struct session *session)
{
	vec_for_each(warning, &session->warnings.list)
		if (warning->code == WARNING_DEVICE_MISSING && warning->number)
			return true;
	return false;
}

/* A name in /run/netns is there to be given to the next container, even if it links to a process.
 */
static bool names_process(const char *netns)
{
	return (netns_name_is_pid(netns) || strchr(netns, '/')) && netns_name_is_fleeting(netns);
}

static int pin(struct session *session, struct section *section, struct error *err)
{
	struct netns *ns = section_netns(session, section, err);

	if (!ns && (err->code == STATUS_NOT_FOUND ||
		    (err->code == STATUS_DENIED && section->skip_unsupported &&
		     section_is_of_container(section)))) {
		section_warn_missing(session, section, err);
		section->goal = (struct goal){ 0 };
		return 0;
	}
	if (!ns || identity_collect(&session->host, ns, err))
		return fail_prefix(err, "%s:%u", section->file, section->line);
	free(section->netns_id);
	section->netns_id = xstrdup(ns->identity);
	return 0;
}

int sections_pin(struct session *session, struct policy *policy, struct error *err)
{
	vec_for_each(section, &policy->sections)
		if (section->netns && (section->netns_id || names_process(section->netns)) &&
		    pin(session, section, err))
			return -1;
	return 0;
}
