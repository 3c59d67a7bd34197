// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When each device first saw the flow does not tell the order, since the trace may start while
 * packets are under way.  So the order is that of the one packet that was seen most widely.
 */
#include "model/advice/way_order.h"

static bool is_same_stop(struct stop a, struct stop b)
{
	return !tally_compare_devices(&a.device, &b.device) && a.direction == b.direction;
}

/* Where @journey passed @stop for the last time, counting from 1; 0 if it never did. */
static uint32_t last_visit(const struct journey *journey, struct stop stop)
{
	uint32_t position = journey->len;

	while (position && !is_same_stop(journey->stops[position - 1], stop))
		position--;
	return position;
}

static uint32_t count_stops(const struct journey *journey)
{
	uint32_t stops = 0;

	for (uint32_t i = 0; i < journey->len; i++)
		stops += last_visit(journey, journey->stops[i]) == i + 1;
	return stops;
}

/*
 * Packets may share a mark, as one that is sent again does with a segment of the original.  The
 * last of them counts, so a journey that ran out of room is of no use.
 */
void way_offer(struct tally *tally, const struct journey *journey)
{
	uint32_t offered, known;

	if (journey->len >= JOURNEY_STOPS)
		return;
	offered = count_stops(journey);
	known = count_stops(&tally->way);
	if (offered > known || (offered == known && journey->len < tally->way.len))
		tally->way = *journey;
}

/* The counts of one device and direction, which are neighbours in a tally. */
struct stage {
	struct count *first, *last;
	uint64_t rank;
};

static struct stop stop_of(const struct count *count)
{
	return (struct stop){ count->device, count->direction };
}

static int compare_stages(const void *left, const void *right)
{
	const struct stage *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return (a->first > b->first) - (a->first < b->first);
}

void way_number_steps(struct tally *tally)
{
	struct VEC(struct stage) stages = { 0 };
	uint32_t step = 0;

	vec_for_each(count, &tally->counts) {
		/* Any time is greater than any position, so what is off that way comes after it. */
		const uint64_t rank = last_visit(&tally->way, stop_of(count)) ?: count->first_seen;
		struct stage *stage;

		if (!stages.len || !is_same_stop(stop_of(count - 1), stop_of(count)))
			vec_push(&stages, (struct stage){ count, .rank = UINT64_MAX });
		stage = vec_last(&stages);
		stage->last = count;
		if (rank && rank < stage->rank)
			stage->rank = rank;
	}
	vec_sort(&stages, compare_stages);
	vec_for_each(stage, &stages) {
		step++;
		for (struct count *count = stage->first; count <= stage->last; count++)
			count->step = step;
	}
	vec_free(&stages);
}
