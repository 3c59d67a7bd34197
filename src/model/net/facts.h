/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the model can ask about a machine; provider.h says where the answers come from.  No
 * question fails.  If the kernel cannot be read, the answer is empty, and facts_check() tells why.
 * An answer stays valid for as long as the world does.
 *
 * A question about a device can add devices and namespaces to the world, though no device to a
 * namespace that is complete.  It leaves the features and limits of the others as they are, so it
 * may be asked during a simulation.  The lists of a device change as follows:
 *  - Its lowers are final after TOPIC_STACK or, for a tunnel, TOPIC_UNDERLAYS.
 *  - Its uppers have all that take frames from it after facts_uppers().  A master or a tunnel may
 *    still be appended, so a loop that asks for other devices must go by index.
 */
#pragma once

#include "model/net/world.h"

void facts_of_device(const struct device *dev, topic_set topics);
void facts_of_netns(const struct netns *ns, topic_set topics);
void facts_of_addresses(const struct netns *ns, uint8_t family);
/* Adds to the ruleset, which may move its chains and sets.  Only an element has a @key. */
void facts_of_ruleset(const struct netns *ns, enum ruleset_part part, uint32_t index,
		      const rule_bytes *key);
/* With TOPIC_DEVICE.  NULL if there is no such device. */
struct device *facts_device(const struct netns *ns, uint32_t ifindex);

/* At least one, since having no route is an answer too. */
const struct route_answers *facts_route(const struct netns *ns, const struct flow *flow);
/* The keys that @flow lacks, and on which a rule that could apply to it matches. */
uint32_t facts_open_keys(const struct netns *ns, const struct flow *flow);
/* With those keys filled in, one flow for each other answer that a rule leads to. */
const struct flows *facts_other_flows(const struct netns *ns, const struct flow *flow);
const struct fact *facts_neighbour(const struct device *dev, const struct address *address);
const struct fact *facts_port(const struct device *bridge, const struct hw_address *mac,
			      uint16_t vid);
/* The addresses and ports that conntrack gives @flow; none if it is not tracked, or in a snapshot.
 */
const struct flow *facts_connection(const struct netns *ns, const struct flow *flow);
/*
 * The rows of the IPVS service that has the destination, protocol and port of @flow.  Without a
 * port, at least one row of every service, which may lack its server.
 */
const struct services *facts_services(const struct netns *ns, const struct flow *flow);
/* @mac may be NULL. */
const struct fact *facts_uppers(const struct device *lower, const struct hw_address *mac);

/* What the kernel would answer, as far as the tables of @ns tell.  @hops starts empty. */
void route_search(const struct netns *ns, const struct flow *flow, struct route_answers *hops);
/* On device @ifindex or, for 0, on any. */
bool netns_has_address(const struct netns *ns, const struct address *address, uint32_t ifindex);
/* The source that a sender gets for packets to @to by way of @hop. */
struct address netns_pick_source(const struct netns *ns, const struct route_answer *hop,
				 const struct address *to);

/* Fails if an answer since the last call was empty because the kernel could not be read. */
int facts_check(const struct world *world, struct error *err);
