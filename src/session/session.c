// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/session.h"

#include <time.h>

#include "base/text.h"
#include "formats/snapshot.h"
#include "kernel/alias.h"
#include "model/features/connect.h"
#include "model/net/alias.h"
#include "model/net/facts.h"

static bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool are_same(const struct warning *a, const struct warning *b)
{
	return a->code == b->code && a->dev == b->dev && a->number == b->number &&
	       same_text(a->subject, b->subject) && same_text(a->detail, b->detail);
}

void warnings_add(struct warnings *warnings, struct warning warning)
{
	const size_t earlier = warnings->list.len;

	if (earlier && are_same(vec_last(&warnings->list), &warning))
		return;
	if (warnings->listener && !warning_is_about_fix(warning.code))
		warnings->listener(&warning, earlier);
	warning.subject = warning.subject ? xstrdup(warning.subject) : NULL;
	warning.detail = warning.detail ? xstrdup(warning.detail) : NULL;
	vec_push(&warnings->list, warning);
}

void warnings_add_partly_off(struct warnings *warnings, const struct device *dev,
			     struct featset leftovers)
{
	featset_for_each(bit, leftovers)
		warnings_add(warnings,
			     (struct warning){ WARNING_PARTLY_OFF, .dev = dev, .number = bit });
}

/* They own no strings. */
void warnings_drop_about_fixes(struct warnings *warnings)
{
	vec_keep_if(warning, &warnings->list, !warning_is_about_fix(warning->code));
}

void warnings_free(struct warnings *warnings)
{
	vec_for_each(warning, &warnings->list) {
		free((char *)warning->subject);
		free((char *)warning->detail);
	}
	vec_free(&warnings->list);
}

const char *warnings_barrier_text(enum barrier barrier)
{
	static const char *const texts[] = {
		[BARRIER_HIDDEN] =
			"we may not inspect it, which for a process takes CAP_SYS_PTRACE",
		[BARRIER_CLOSED] = "entering it takes CAP_SYS_ADMIN",
		[BARRIER_UNFOUND] =
			"no name, process, mount or descriptor that we can see leads to it",
		[BARRIER_UNRECORDED] = "the snapshot has no record of it",
	};

	return texts[barrier];
}

/* Beyond this many names, one dump is likely to be cheaper than a request for each. */
#define LOOKUPS_MAX 256
#define NAMES_LISTED 5

struct netns *session_netns(struct session *session, const char *name, struct error *err)
{
	AUTO_FREE char *meant = NULL;

	if (name && session->live)
		return alias_resolve(name, &meant, err) ? NULL
							: host_netns(&session->host, meant, err);
	vec_for_each(ns, &session->world.namespaces)
		if (name ? (*ns)->name && (*ns)->complete && streq((*ns)->name, name)
			 : (*ns)->selected)
			return *ns;
	if (name && skip_prefix(name, ADDRESS_PREFIX)) {
		struct netns *ns =
			world_find_address(&session->world, name + strlen(ADDRESS_PREFIX), err);

		if (!ns || ns->complete)
			return ns;
	}
	error_set(err, STATUS_NOT_FOUND, "the snapshot has no network namespace called '%s'",
		  name ? name : "");
	return NULL;
}

static int select_only(struct session *session, const char *name, struct error *err)
{
	struct netns *chosen = session_netns(session, name, err);

	if (!chosen)
		return -1;
	vec_for_each(ns, &session->world.namespaces)
		(*ns)->selected = *ns == chosen;
	return 0;
}

static void warn_if_pasted(struct session *session, const char *path)
{
	const struct world *world = &session->world;
	const char *file = streq(path, "-") ? "stdin" : path;

	if (world->catalog.pasted)
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_PASTED, .subject = file });
	if (world->pasted.excerpt)
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_EXCERPT, .subject = file });
	featset_for_each(bit, featset_and(world->pasted.guessed, world->catalog.named))
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_GUESSED, file,
					       .detail = world->catalog.name[bit] });
}

static int answer(void *context, struct netns *ns, const struct question *question,
		  struct fact *fact, struct error *err)
{
	struct session *session = context;
	const struct devices *all = &session->world.devices;
	const size_t known = all->len;

	if (fetch_answer(&session->host, ns, question, fact, err))
		return -1;
	if (!session->exact || all->len == known)
		return 0;
	if (session->exact(session, err))
		return -1;
	connect_devices(&(struct devices){ &all->at[known], .len = all->len - known });
	return 0;
}

int session_open(struct session *session, struct session_options options, struct error *err)
{
	const char *snapshot = options.snapshot;
	struct world *world = &session->world;

	session->live = !snapshot;
	session->everywhere = options.everywhere;
	session->exact = snapshot ? NULL : options.exact;
	session->warnings.listener = options.listener;
	if (snapshot) {
		if (snapshot_load(snapshot, world, err))
			return -1;
		warn_if_pasted(session, snapshot);
	} else {
		if (host_open(&session->host, world, err))
			return -1;
		world->namespaces.at[0]->selected = true;
		alias_provide(&session->host);
		world->provider->answer = answer;
		world->provider->context = session;
		world->provider->failure = options.failure ?: &session->failure;
	}
	if (!session->everywhere)
		return select_only(session, options.netns, err);
	if (session->live)
		return host_select_all(&session->host, err);
	vec_for_each(ns, &world->namespaces)
		(*ns)->selected |= (*ns)->complete && !(*ns)->unlisted;
	return 0;
}

void session_close(struct session *session)
{
	host_close(&session->host);
	world_free(&session->world);
	warnings_free(&session->warnings);
}

int session_refuse_pasted(const struct session *session, const char *lacking, struct error *err)
{
	if (!session->world.catalog.pasted)
		return 0;
	return fail(err, STATUS_USAGE,
		    "the output of ethtool -k does not tell %s; that takes 'gsoctl snapshot'",
		    lacking);
}

int session_refuse_excerpt(const struct session *session, struct error *err)
{
	if (!session->world.pasted.excerpt)
		return 0;
	return fail(
		err, STATUS_USAGE,
		"the answer depends on features that are not listed; give the whole output of ethtool -k");
}

int session_collect_all(struct session *session, struct error *err)
{
	const topic_set everything = TOPIC_UNDERLAYS | TOPIC_PEER | TOPIC_ALL_DEVICES |
				     TOPIC_DRIVER | TOPIC_TABLES | TOPIC_RECEIVING |
				     TOPIC_IDENTITY | TOPIC_PORT_TABLE;
	const time_t now = time(NULL);
	struct world *world = &session->world;
	AUTO_DEVICES(devices);
	struct tm utc;

	if (!session->live)
		return 0;
	if (!gmtime_r(&now, &utc) || !strftime(world->time, sizeof(world->time), "%FT%TZ", &utc))
		*world->time = '\0';
	vec_for_each(ns, &world->namespaces)
		if ((*ns)->selected && collect_all(&session->host, *ns, err))
			return -1;
	/* A stack can lead into another namespace, whose devices then need the same. */
	for (size_t fetched = SIZE_MAX; fetched != devices.len;) {
		fetched = devices.len;
		devices.len = 0;
		vec_for_each(dev, &world->devices)
			if ((*dev)->netns->complete && !(*dev)->netns->unrelated)
				vec_push(&devices, *dev);
		if (fetched != devices.len && session_fetch(session, &devices, everything, err))
			return -1;
	}
	vec_for_each(ns, &world->namespaces)
		if (!(*ns)->unrelated)
			netns_needs_alias(*ns);
	return 0;
}

bool session_is_partial(const struct session *session)
{
	return (session->everywhere || session->is_about_host) && session->world.left_out.len;
}

int session_require_all(const struct session *session, struct error *err)
{
	const struct left_out *left_out = session->world.left_out.at;
	const size_t count = session->world.left_out.len;
	AUTO_BUF(names);

	if (!session_is_partial(session))
		return 0;
	for (size_t i = 0; i < count && i < NAMES_LISTED; i++)
		buf_printf(&names, "%s'%.100s'", i ? ", " : "", left_out[i].name);
	if (count > NAMES_LISTED)
		buf_printf(&names, " and %zu more", count - NAMES_LISTED);
	return fail(err, STATUS_DENIED,
		    "not permitted: -A cannot reach the network namespace %s %s: %s",
		    barrier_names_device(left_out->barrier) ? "behind" : "of", buf_str(&names),
		    warnings_barrier_text(left_out->barrier));
}

void session_warn_left_out(struct session *session)
{
	if (!session_is_partial(session) || session->warned_left_out)
		return;
	session->warned_left_out = true;
	vec_for_each(left_out, &session->world.left_out)
		warnings_add(&session->warnings, (struct warning){ WARNING_LEFT_OUT, left_out->name,
								   .number = left_out->barrier });
}

void session_doubt_kinds(struct session *session, const struct selector *selector)
{
	vec_for_each(term, &selector->terms) {
		const char *meant;

		if (selector_has_strange_kind(term, &session->world, &meant))
			warnings_add(&session->warnings,
				     (struct warning){ WARNING_UNKNOWN_KIND, term->value,
						       .detail = meant });
	}
}

int session_fetch(struct session *session, const struct devices *devices, topic_set needed,
		  struct error *err)
{
	if (session->live && needed && fetch_related(&session->host, devices, needed, err))
		return -1;
	if (!session->exact)
		return 0;
	if (session->exact(session, err))
		return -1;
	connect_world(&session->world);
	return 0;
}

/* Looks up the names of @selector.  Sets @enough unless it takes a list of all devices too. */
static int look_up(struct host *host, struct netns *ns, const struct selector *selector,
		   bool *enough, struct error *err)
{
	struct device *dev = NULL;

	if (selector->try_whole && collect_name(host, ns, selector->text, &dev, err))
		return -1;
	*enough = dev || selector_is_plain(selector);
	if (dev || !*enough)
		return 0;
	vec_for_each(term, &selector->terms)
		if (!(selector->try_whole && streq(term->value, selector->text)) &&
		    collect_name(host, ns, term->value, &dev, err))
			return -1;
	return 0;
}

static int prepare_netns(struct host *host, struct netns *ns, const struct scope *scopes,
			 size_t count, struct error *err)
{
	size_t lookups = 0;
	topic_set needed = 0;

	for (const struct scope *scope = scopes; scope < scopes + count; scope++) {
		const struct selector *selector = scope->selector;
		bool enough = false;

		if (scope->netns ? scope->netns != ns : !ns->selected)
			continue;
		if (!ns->complete && lookups++ < LOOKUPS_MAX &&
		    look_up(host, ns, selector, &enough, err))
			return -1;
		if (!enough && collect_all(host, ns, err))
			return -1;
		needed |= fetch_topics_of(selector);
	}
	if (fetch_netns(host, ns, needed, err))
		return -1;
	if (needed & TOPIC_DRIVER)
		vec_for_each(dev, &ns->devices)
			if (collect_driver(host, *dev, true, err))
				return -1;
	return 0;
}

int session_prepare(struct session *session, const struct scope *scopes, size_t count,
		    struct error *err)
{
	if (!session->live)
		return 0;
	vec_for_each(ns, &session->world.namespaces)
		if (prepare_netns(&session->host, *ns, scopes, count, err))
			return -1;
	connect_world(&session->world);
	return 0;
}

int session_prepare_match(struct session *session, struct netns *ns,
			  const struct selector *selector, struct error *err)
{
	struct device *namesake = NULL;

	if (!session->live || ns->complete || !selector->try_whole || selector_is_plain(selector))
		return 0;
	if (collect_name(&session->host, ns, selector->text, &namesake, err))
		return -1;
	if (namesake)
		connect_world(&session->world);
	return 0;
}

int session_select(struct session *session, const char *text, topic_set needed,
		   struct devices *devices, struct error *err)
{
	CLEANUP(selector_free) struct selector selector = selector_parse(text, true);
	CLEANUP(selection_free) struct selection selection = { 0 };

	session_warn_left_out(session);
	if (session_prepare(session, &(struct scope){ .selector = &selector }, 1, err))
		return -1;
	session_doubt_kinds(session, &selector);
	if (selector_pick(&selector, &session->world, NULL, false, &selection, err))
		return -1;
	if (session_fetch(session, &selection.devices, needed, err))
		return -1;
	vec_for_each(dev, &selection.named)
		if ((*dev)->gone)
			return fail(err, STATUS_NOT_FOUND, "%s has vanished", (*dev)->name);
	vec_for_each(dev, &selection.devices)
		if (!(*dev)->gone)
			vec_push(devices, *dev);
	if (!devices->len)
		return fail(err, STATUS_NOT_FOUND, "no device matches '%s'", selector.text);
	return 0;
}

struct device *session_device(struct session *session, const char *text, topic_set needed,
			      struct error *err)
{
	AUTO_DEVICES(devices);

	if (session_select(session, text, needed, &devices, err))
		return NULL;
	if (devices.len == 1)
		return devices.at[0];
	error_set(err, STATUS_USAGE, "'%s' matches %zu devices, and one is needed", text,
		  devices.len);
	return NULL;
}
