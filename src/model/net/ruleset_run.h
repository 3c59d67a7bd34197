/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes a packet of which only some bits are known through every rule that it may match. */
#pragma once

#include "model/net/world.h"

struct partial_mark {
	uint32_t value; /* 0 in the bits that are not known */
	uint32_t known;
};

struct rule_run {
	/* The packet.  What its flow lacks may be anything. */
	const struct netns *netns;
	struct flow flow;
	const struct device *in, *out; /* NULL if there is none, or if it is not known */
	bool is_local;		       /* it has come in by no device */
	bool lacks_ports;	       /* its protocol is neither TCP nor UDP */
	bool skips_nat;
	bool is_plain_input; /* @in has handed it to the IP layer, and it is no tunnel's */
	struct partial_mark mark;
	struct partial_mark ct_mark; /* rules only widen it, to all that they may set it to */

	/* What has come of it.  Chains are counted from 1, so that 0 is none. */
	uint32_t steered_in, marked_in, rewritten_in;
	uint32_t rewritten; /* as for KEY_FIELDS; @flow has lost those */
	enum steered_by by;
	uint16_t port, marked_port,
		rewritten_port; /* that those rules want, if the flow has none */
	bool has_read_ct_mark;
	size_t spent;
};

/* Through the base chains of @hook.  It stops at the first rule that may steer the packet. */
void ruleset_run(struct rule_run *run, enum rule_hook hook);
