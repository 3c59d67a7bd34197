// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The model, on snapshots of real guests (tests/fixtures/capture).  Each case runs on both
 * kernels, and again with every feature moved to another bit, beyond the first 64.
 */
#include "change/transaction.h"
#include "formats/snapshot.h"
#include "model/advice/path.h"
#include "model/features/connect.h"
#include "model/features/fix.h"
#include "model/net/facts.h"
#include "output/fix.h"
#include "output/shell_words.h"
#include "unit.h"

struct variant {
	const char *path;
	bool renumbered;
	bool old; /* 6.1 */
	struct world world;
};

static int moved(int bit)
{
	return 150 - bit;
}

static struct featset renumber_set(struct featset set)
{
	struct featset result = { 0 };

	featset_for_each(bit, set)
		featset_put(&result, moved(bit), true);
	return result;
}

static void renumber(struct world *world)
{
	const struct catalog old = world->catalog;

	world->catalog = (struct catalog){ .count = moved(0) + 1 };
	for (int bit = 0; bit < old.count; bit++)
		memcpy(world->catalog.name[moved(bit)], old.name[bit], FEATURE_NAME_SIZE);
	catalog_index(&world->catalog);
	vec_for_each(dev, &world->devices) {
		struct feature_state *state = &(*dev)->features;

		*state = (struct feature_state){ renumber_set(state->hw),
						 renumber_set(state->wanted),
						 renumber_set(state->active) };
		(*dev)->withheld = (struct featset){ 0 };
	}
	connect_world(world);
}

static int load(void **state)
{
	struct variant *variant = *state;
	struct error err;

	variant->world = (struct world){ 0 };
	if (snapshot_load(variant->path, &variant->world, &err))
		return -1;
	if (variant->renumbered)
		renumber(&variant->world);
	return 0;
}

static int unload(void **state)
{
	world_free(&((struct variant *)*state)->world);
	return 0;
}

static struct device *device(void **state, const char *name)
{
	struct device *dev =
		netns_find_name(((struct variant *)*state)->world.namespaces.at[0], name);

	assert_non_null(dev);
	return dev;
}

static void assert_path(void **state, const char *name, enum verdict verdict, const char *split_at,
			const char *fix)
{
	CLEANUP(strings_free) struct strings commands = { 0 };
	AUTO_PATH(path);

	path = path_follow(&(struct path_query){ .dev = device(state, name) });
	assert_string_equal(verdict_name(path.verdict), verdict_name(verdict));
	assert_string_equal(path.split_at ? path.split_at->name : "", split_at);
	commands = path_fix_commands(&path.fix);
	assert_string_equal(commands.len ? commands.at[0] : "", fix);
}

static void paths(void **state)
{
	assert_path(state, "vx0", VERDICT_WHOLE, "", "");
	assert_path(state, "eth1", VERDICT_SPLIT, "eth1", "");
	assert_path(state, "gre1", VERDICT_SPLIT, "a0", "gsoctl set a0 tx-gre-segmentation on");
	assert_path(state, "vlan1", VERDICT_MIXED, "", "gsoctl set p2 tx-udp-segmentation on");
}

/* As if a walk had come across a twin of vlan1 while a fix is tried on their lower device. */
static void a_late_device_joins_the_simulation(void **state)
{
	const struct device *vlan = device(state, "vlan1");
	const struct feature_state real = vlan->features;
	struct device *late;
	AUTO_SIMULATION(fix);

	simulation_request(&fix, vlan->lowers.at[0], (struct featset){ 0 },
			   known_bits(device_catalog(vlan), F(SG)));
	assert_false(feature_state_equal(&vlan->features, &real));
	late = netns_add_device(vlan->netns, 1000);
	late->link = vlan->link;
	late->link.master = 0;
	late->kind = vlan->kind;
	late->features = real;
	late->has_features = late->has_link = late->has_lowers = true;
	connect_devices(&(struct devices){ &late, .len = 1 });
	assert_true(feature_state_equal(&late->features, &vlan->features));
	assert_true(featset_equal(late->withheld, vlan->withheld));
	assert_true(featset_equal(late->forced, vlan->forced));
	simulation_undo(&fix);
	assert_true(feature_state_equal(&late->features, &real));
}

static int fail_once(void *calls, UNUSED struct netns *ns, UNUSED const struct question *question,
		     struct fact *fact, struct error *err)
{
	if (!(*(int *)calls)++)
		return fail(err, STATUS_SYSTEM, "no reply");
	vec_push(&fact->hops, (struct route_answer){ .result = ROUTE_FOUND });
	return 0;
}

static void a_failure_to_read_is_reported_and_not_kept_as_an_answer(void **state)
{
	const struct netns *ns = device(state, "eth0")->netns;
	const struct flow flow = { .to = { AF_INET, { 203, 0, 113, 1 } } };
	struct provider *provider = ns->world->provider;
	struct error failure = { 0 }, err;
	int calls = 0;

	provider->answer = fail_once;
	provider->context = &calls;
	provider->failure = &failure;
	assert_int_equal(facts_route(ns, &flow)->at->result, ROUTE_NONE);
	assert_int_equal(facts_check(ns->world, &err), -1);
	assert_string_equal(err.message, "no reply");
	assert_int_equal(facts_route(ns, &flow)->at->result, ROUTE_FOUND);
	assert_int_equal(facts_route(ns, &flow)->len, 1);
	assert_int_equal(facts_check(ns->world, &err), 0);
	assert_int_equal(calls, 2);
}

static void assert_reason(void **state, const char *name, enum known feature, enum reason reason)
{
	const struct device *dev = device(state, name);

	assert_string_equal(reason_name(rules_why(dev, device_catalog(dev)->bit[feature]).reason),
			    reason_name(reason));
}

static void reasons(void **state)
{
	assert_reason(state, "eth0", K_GSO_PARTIAL, REASON_AS_REQUESTED);
	assert_reason(state, "eth1", K_USO, REASON_FIXED);
	assert_reason(state, "eth2", K_LRO, REASON_UPPER);
	assert_reason(state, "mv0", K_GRO, REASON_LOWER);
	assert_reason(state, "br0", K_GSO_ROBUST, REASON_PORTS);
	assert_reason(state, "tap0", K_TSO, REASON_OWNER);
}

/* Only the newer kernel drops USO along with the checksum. */
static void a_dry_run_follows_the_snapshots_kernel(void **state)
{
	CLEANUP(transaction_free) struct transaction tx = { 0 };
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();
	struct device *port = device(state, "b0");
	struct goal goal = { 0 };
	struct error err;

	assert_int_equal(goal_add(&goal, device_catalog(port), "tx", "off", &err), 0);
	assert_int_equal(plan_add(&tx.plan, port, &goal, false, &err), 0);
	assert_int_equal(transaction_run(&tx, &model.backend, &err), 0);
	assert_false(device_active(port) & F_TSO_FAMILY);
	assert_int_equal(!!(device_active(device(state, "br0")) & F(USO)),
			 ((struct variant *)*state)->old);
}

/* Uses @fix up, and returns its commands. */
static char *commands_of(struct fix_search fix, struct device *dev, int bit, bool on)
{
	CLEANUP(strings_free) struct strings commands = { 0 };
	AUTO_BUF(text);

	buf_puts(&text, fix_search_turn(&fix, dev, bit, on) ? "possible" : "impossible");
	shell_words_of_steps(&fix.steps, &commands);
	fix_search_free(&fix);
	vec_for_each(command, &commands)
		buf_join(&text, "; ", *command);
	return buf_take(&text);
}

static void compare_fixes(const struct world *world)
{
	vec_for_each(dev, &world->devices) {
		featset_for_each(bit, world->catalog.known) {
			const bool on = !featset_has((*dev)->features.active, bit);
			const struct featset turned_on = featset_of(on ? bit : NO_FEATURE);
			AUTO_FREE char *full = commands_of((struct fix_search){ 0 }, *dev, bit, on);
			AUTO_FREE char *focused =
				commands_of(fix_search_for(*dev, turned_on), *dev, bit, on);

			assert_string_equal(focused, full);
		}
	}
}

/* As captured, and again after each of some requests to every device. */
static void a_focus_changes_no_fix(void **state)
{
	static const known_set turned_off[] = { F(LRO), F(GRO) | F(RX_CSUM), F_CSUMS, F(SG) };
	const struct world *world = &((struct variant *)*state)->world;
	CLEANUP(simulation_undo) struct simulation simulation = { 0 };

	compare_fixes(world);
	for (size_t i = 0; i < ARRAY_SIZE(turned_off); i++) {
		vec_for_each(dev, &world->devices)
			simulation_request(&simulation, *dev, (struct featset){ 0 },
					   known_bits(&world->catalog, turned_off[i]));
		compare_fixes(world);
	}
}

static size_t steps_rehearsed(struct device *dev, int bit)
{
	CLEANUP(fix_search_free) struct fix_search fix = fix_search_for(dev, (struct featset){ 0 });

	assert_true(fix_search_turn(&fix, dev, bit, false));
	return fix.simulation.len;
}

static void a_fix_costs_no_more_among_siblings(void **state)
{
	struct device *macvlan = device(state, "mv0");
	const int gro = device_catalog(macvlan)->bit[K_GRO];
	CLEANUP(fix_search_free) struct fix_search start = { 0 };
	size_t alone;

	assert_true(fix_search_turn(&start, macvlan, gro, true));
	alone = steps_rehearsed(macvlan, gro);
	for (uint32_t i = 0; i < 100; i++) {
		struct device *sibling = netns_add_device(macvlan->netns, 1000 + i);

		sibling->kind = macvlan->kind;
		sibling->link = macvlan->link;
		sibling->features = macvlan->features;
		sibling->has_link = true;
	}
	connect_world(macvlan->netns->world);
	assert_int_equal(steps_rehearsed(macvlan, gro), alone);
}

/* A master is not recomputed for each of its ports, but is never seen out of date. */
static void a_master_follows_its_first_and_last_port(void **state)
{
	CLEANUP(simulation_undo) struct simulation simulation = { 0 };
	struct device *bridge = device(state, "br0"), *port = device(state, "b0");
	const struct featset uso = known_bits(device_catalog(bridge), F(USO));

	for (uint32_t i = 0; i < 20; i++) {
		struct device *added = netns_add_device(bridge->netns, 1000 + i);

		added->kind = port->kind;
		added->link.master = bridge->ifindex;
		added->features = port->features;
		added->has_link = true;
	}
	connect_world(bridge->netns->world);
	simulation_update(&simulation, bridge);
	for (int on = 0; on <= 1; on++) {
		vec_for_each(each, &bridge->lowers) {
			simulation_request(&simulation, *each, on ? uso : (struct featset){ 0 },
					   uso);
			assert_true(featset_equal(bridge->features.active, rules_settle(bridge)));
		}
		assert_int_equal(featset_overlap(bridge->features.active, uso), on);
	}
}

static void what_would_not_be_read_back_is_not_written(void **state)
{
	const size_t too_many = ((size_t)640 << 20) / sizeof(struct route) + 1;
	struct netns *ns = device(state, "a0")->netns;
	AUTO_FREE char *text = NULL;
	struct error err;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	vec_free(&ns->routing.routes);
	ns->routing.routes.at = xcalloc(too_many, sizeof(struct route));
	ns->routing.routes.len = too_many;
	assert_int_equal(snapshot_write(stream, ns->world, &err), -1);
	assert_int_equal(fclose(stream), 0);
	assert_int_equal(size, 0);
	assert_non_null(strstr(err.message, "the limit of 1280 MiB"));
}

#define CASE(test, variant)                                         \
	{                                                           \
#test ", " #variant, test, load, unload, &(variant) \
	}
#define CASES(test)                                                       \
	CASE(test, v6_1), CASE(test, v6_12), CASE(test, v6_1_renumbered), \
		CASE(test, v6_12_renumbered)

int main(void)
{
	static struct variant v6_1 = { FIXTURES "/linux-6.1.json", false, true };
	static struct variant v6_12 = { FIXTURES "/linux-6.12.json", false, false };
	static struct variant v6_1_renumbered = { FIXTURES "/linux-6.1.json", true, true };
	static struct variant v6_12_renumbered = { FIXTURES "/linux-6.12.json", true, false };
	const struct CMUnitTest tests[] = {
		CASES(paths),
		CASES(a_late_device_joins_the_simulation),
		CASE(a_failure_to_read_is_reported_and_not_kept_as_an_answer, v6_12),
		CASES(reasons),
		CASES(a_dry_run_follows_the_snapshots_kernel),
		CASES(a_focus_changes_no_fix),
		CASES(a_fix_costs_no_more_among_siblings),
		CASES(a_master_follows_its_first_and_last_port),
		CASE(what_would_not_be_read_back_is_not_written, v6_12),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
