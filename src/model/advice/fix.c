// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/fix.h"

#include <sys/param.h>

#include "base/log.h"

/* On the wire, 64 KiB in segments of 512 bytes take no more. */
#define FULL_BURST 73728

/* What GRO may give up, so that its packets get through. */
enum concession {
	FORGO_LISTS = BIT(0), /* few devices take a fraglist */
	FORGO_BIG = BIT(1),   /* nor can each one's limit be raised beyond 64 KiB */
};

static bool turn(struct fix_search *fix, struct device *dev, enum known feature, bool on)
{
	const int bit = device_catalog(dev)->bit[feature];

	return bit == NO_FEATURE ? !on : fix_search_turn(fix, dev, bit, on);
}

/*
 * The owner of a tap overwrites its requests.  One that is off may have been turned off, or may
 * be more than the owner accepts; nothing tells the two apart.
 */
static known_set in_owners_hands(const struct device *dev)
{
	const known_set grants = dev->kind->owner_grants;
	const struct feature_state *real = dev->is_simulated ? &dev->real_features : &dev->features;

	/* set_offload() grants nothing else without the checksum. */
	return known_of(device_catalog(dev), real->wanted) & grants ? grants & ~F(CSUM) : grants;
}

/* The first device whose owner would have to agree to @fix, or NULL. */
static const struct device *owned_device(const struct fix_search *fix)
{
	vec_for_each(step, &fix->steps)
		if (known_of(device_catalog(step->dev), featset_of(step->bit)) &
		    in_owners_hands(step->dev))
			return step->dev;
	return NULL;
}

/*
 * One place that merges is enough, so the other may stay as somebody has set it.  If neither does,
 * both are mended: the card saves more, and the tunnel works with any card.
 */
static bool needs_gro(const struct way *way, const struct gro_point *point)
{
	if (point->role == GRO_UNWRAPS)
		return way->branches.trouble.strike.fault &&
		       way->branches.trouble.packet.skipped_cells;
	if (point->role != GRO_PASSES)
		return point->role == GRO_DECIDES;
	return (way->branches.verdicts & BIT(VERDICT_UNMERGED)) &&
	       (point->ending == END_GRO_OFF || point->ending == END_GRO_MODES_OFF ||
		point->ending == END_GRO_OVER_LIMIT);
}

static void mend_gro(struct fix_search *fix, const struct way *way, bool avoid_lists)
{
	vec_for_each(point, &way->merges) {
		if (!needs_gro(way, point))
			continue;
		turn(fix, point->dev, K_GRO, true);
		if (avoid_lists)
			turn(fix, point->dev, K_GRO_LIST, false);
		if (!packet_is_tcp(&way->packet) && !point->is_for_socket &&
		    !(device_active(point->dev) & F_GRO_MODES))
			turn(fix, point->dev, K_GRO_FORWARDING, true);
	}
}

/* @merging is @way with the flags mended. */
static void mend_gro_limits(struct fix_search *fix, const struct way *way,
			    const struct way *merging)
{
	vec_for_each(point, &merging->merges) {
		const struct gro_point *before = gro_point_at(&way->merges, point->dev);

		if (point->ending == END_GRO_OVER_LIMIT && before && needs_gro(way, before))
			fix_search_set_limit(fix, point->dev, point->limit, LEGACY_MAX_SIZE);
	}
}

/* Whether there was a limit to lower. */
static bool forgo_big(struct fix_search *fix, const struct way *way)
{
	bool any = false;

	vec_for_each(point, &way->merges) {
		if ((point->role == GRO_PASSES && !needs_gro(way, point)) ||
		    point->ending == END_GRO_SEALED ||
		    !(limits_big(&point->dev->link) & BIT(point->limit)))
			continue;
		fix_search_set_limit(fix, point->dev, point->limit, LEGACY_MAX_SIZE);
		any = true;
	}
	return any;
}

static bool mend_features(struct fix_search *fix, const struct xmit_check *check)
{
	for (known_set off = check->off; off; off &= off - 1)
		if (!turn(fix, check->dev, __builtin_ctzll(off), true))
			return false;
	return true;
}

static void mend_limits(struct fix_search *fix, const struct xmit_check *check)
{
	struct device *dev = check->dev;
	const bool are_twins = dev->link.gso_max_size == dev->link.gso_ipv4_max_size;
	struct xmit_limits raised;
	enum limit limit;

	if (!(check->obstacles & (O(OVER_SEGS) | O_SIZE)))
		return;
	raised = xmit_limits_raised(dev, &check->packet);
	limit = xmit_size_limit(dev, &check->packet);
	if (check->obstacles & O(OVER_SEGS))
		fix_search_set_limit(fix, dev, LIMIT_GSO_MAX_SEGS, raised.segs);
	if (!(check->obstacles & O_SIZE))
		return;
	fix_search_set_limit(fix, dev, limit, raised.size);
	/* gso_max_size stands for its twin too, as long as it is within 64 KiB. */
	if (are_twins && raised.size <= LEGACY_MAX_SIZE)
		fix_search_set_limit(fix, dev, limit_for_ipv4(&dev->link, limit), raised.size);
}

/* Features go bottom up, because what is missing above often follows from what is missing below. */
static void mend_hops(struct fix_search *fix, const struct way *way)
{
	for (size_t i = way->hops.len; i-- && mend_features(fix, &way->hops.at[i].check);)
		;
	vec_for_each(hop, &way->hops)
		mend_limits(fix, &hop->check);
}

static void change_qdiscs(const struct xmit_check *mended, struct path_fix *fix)
{
	const uint64_t length = qdisc_wire_length(mended->dev, &mended->packet).most;
	CLEANUP(hash_free) struct hash listed = { .key_size = sizeof(void *) };
	struct qdisc_list culprits = { 0 };

	qdisc_rule_on(mended->dev, &mended->packet, true, &culprits);
	if (culprits.len)
		vec_for_each(earlier, &fix->qdiscs)
			hash_add(&listed, &earlier->qdisc);
	vec_for_each(qdisc, &culprits) {
		if (hash_add_new(&listed, qdisc))
			vec_push(&fix->qdiscs,
				 (struct qdisc_fix){
					 mended->dev, *qdisc,
					 (uint32_t)MAX(length + length / 8, FULL_BURST) });
	}
	vec_free(&culprits);
}

/* If a fault would now drop the sender's longest packets, the review has it build shorter ones. */
static bool is_mended(const struct way *way)
{
	return branches_verdict(&way->branches) == VERDICT_WHOLE ||
	       way->branches.trouble.ending == END_GRO_NEEDS_SOCKET ||
	       (way->query.segs == SEGS_MOST && way->branches.trouble.obstacles == O(FAULT_DROPS));
}

/* @concessions is a set of enum concession. */
static bool try_fix(const struct way *way, unsigned int concessions, struct path_fix *fix)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };

	if ((concessions & FORGO_BIG) && !forgo_big(&search, way))
		return false;
	log_debug(DEBUG_MODEL, "trying a fix");
	mend_gro(&search, way, concessions & FORGO_LISTS);
	/* Whether a limit hinders GRO depends on the mode that it is in by now. */
	if (way->merges.len) {
		AUTO_WAY(merging, &way->query, &way->sizes, WALK_MENDED);

		mend_gro_limits(&search, way, &merging);
	}
	/* A send that is refused shows nothing of the way beyond, so that takes a second look. */
	for (int look = 0; look < 2; look++) {
		AUTO_WAY(merged, &way->query, &way->sizes, WALK_MENDED);

		mend_hops(&search, &merged);
	}

	AUTO_WAY(mended, &way->query, &way->sizes, WALK_MENDED);
	fix->hindrance = owned_device(&search);
	if (branches_verdict(&mended.branches) == VERDICT_SPLIT)
		fix->hindrance = mended.branches.trouble.dev;
	if (!is_mended(&mended) || fix->hindrance)
		return false;
	vec_for_each(hop, &mended.hops)
		change_qdiscs(&hop->check, fix);
	fix->steps = fix_search_take_steps(&search);
	return true;
}

static struct path_fix spare(const struct way *way)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };
	const struct fault *spoiler = way->hops.len ? NULL : way->branches.trouble.strike.fault;
	struct path_fix fix = { 0 };

	if (spoiler)
		spoiler->spare(&search, way, NULL);
	if (search.steps.len)
		fix.spares_from = spoiler;
	vec_for_each(hop, &way->hops) {
		const struct fault *fault = hop->check.strike.fault;
		const size_t before = search.steps.len;

		if (fault && fault->spare)
			fault->spare(&search, way, hop);
		if (search.steps.len > before)
			fix.spares_from = fault;
	}
	fix.steps = fix_search_take_steps(&search);
	return fix;
}

struct path_fix path_fix_find(const struct way *way)
{
	struct path_fix fix = spare(way);
	const unsigned int most = way->merges.len ? FORGO_LISTS | FORGO_BIG : 0;

	for (unsigned int concessions = 0; !fix.spares_from && concessions <= most; concessions++)
		if (try_fix(way, concessions, &fix))
			break;
	return fix;
}

struct path_fix path_fix_device(const struct xmit_check *check)
{
	CLEANUP(fix_search_free) struct fix_search search = { 0 };
	struct path_fix fix = { 0 };
	struct xmit_check mended;

	mend_features(&search, check);
	mend_limits(&search, check);
	mended = xmit_check_run(check->dev, &check->packet, true);
	faults_strike(&mended);
	if ((mended.obstacles & ~O(UNKNOWN_KIND)) || owned_device(&search))
		return fix;
	fix.steps = fix_search_take_steps(&search);
	change_qdiscs(&mended, &fix);
	return fix;
}

/* The device by whose limits TCP sizes the packet of @check, if it can be seen. */
static struct device *sizing_device(const struct way *way, const struct xmit_check *check)
{
	struct device *first = NULL;

	if (way->query.ingress)
		return way->query.arrives_large ? way->query.ingress->peer : NULL;
	vec_for_each(hop, &way->hops) {
		if (hop->check.packet.local)
			first = hop->check.dev;
		if (&hop->check == check)
			break;
	}
	return first;
}

struct path_fix path_fix_sender(const struct way *way, const struct xmit_check *check)
{
	const struct xmit_limits limits = xmit_limits_in_force(check->dev, &check->packet);
	CLEANUP(fix_search_free) struct fix_search search = { 0 };
	struct device *sender = sizing_device(way, check);

	if (!sender || !packet_is_tcp(&check->packet) ||
	    (check->obstacles & ~(O(OVER_SIZE) | O(OVER_SEGS))))
		return (struct path_fix){ 0 };
	if (check->obstacles & O(OVER_SEGS))
		fix_search_set_limit(&search, sender, LIMIT_GSO_MAX_SEGS, limits.segs);
	if (check->obstacles & O(OVER_SIZE))
		fix_search_set_limit(&search, sender,
				     way->query.ipv6
					     ? LIMIT_GSO_MAX_SIZE
					     : limit_for_ipv4(&sender->link, LIMIT_GSO_MAX_SIZE),
				     limits.size);
	return (struct path_fix){ .steps = fix_search_take_steps(&search) };
}

/* The kernel does not tell a default from a choice.  These drivers offer what they leave off. */
static known_set left_off_by_driver(const struct device *dev)
{
	static const struct {
		const char *driver;
		known_set features;
	} defaults[] = {
		{ "virtio_net", F(USO) },
		{ "r8169", F(SG) | F(GSO) | F(TSO) | F(TSO6) },
	};

	facts_of_device(dev, dev->kind->is_nic ? TOPIC_DRIVER : 0);
	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		if (streq(dev->driver, defaults[i].driver))
			return defaults[i].features;
	return 0;
}

bool path_fix_is_of_defaults(const struct path_fix *fix)
{
	vec_for_each(step, &fix->steps)
		if (!step->on || !(known_of(device_catalog(step->dev), featset_of(step->bit)) &
				   left_off_by_driver(step->dev)))
			return false;
	vec_for_each(change, &fix->qdiscs)
		if (!change->qdisc->splits)
			return false;
	return !path_fix_is_empty(fix);
}

void path_fix_free(struct path_fix *fix)
{
	vec_free(&fix->steps);
	vec_free(&fix->qdiscs);
}

const struct device *standby_master(const struct device *port)
{
	const struct device *master = netns_find_ifindex(port->netns, port->link.master);

	if (!master || !device_has_ports(master))
		return NULL;
	if (master->kind->ops->choose_port || master->link.vrf_table)
		return NULL;
	return master;
}

known_set standby_fixed_off(const struct xmit_check *check)
{
	return check->off & ~device_offered(check->dev);
}

const struct device *standby_able_port(const struct xmit_check *check)
{
	const struct device *master = standby_master(check->dev);

	if (!master || !standby_fixed_off(check))
		return NULL;
	vec_for_each(port, &master->lowers) {
		const struct xmit_check other = xmit_check_run(*port, &check->packet, false);

		if (!(other.obstacles & O_SPLIT & ~O(FEATURES_OFF)) && !standby_fixed_off(&other))
			return *port;
	}
	return NULL;
}
