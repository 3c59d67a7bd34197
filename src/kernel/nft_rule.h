/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the expressions of a rule of nftables, or of iptables-nft, into the model's operations. */
#pragma once

#include "kernel/netlink.h"
#include "model/net/ruleset.h"

/* Appends to @ops, unless the rule does nothing that counts.  @rules gains the names in it. */
void nft_rule_parse(struct ruleset *rules, uint32_t table, const struct nlattr *expressions,
		    struct rule_ops *ops);
/* The verdict in a nest of NFTA_DATA_*, as an operation.  Its code is 0 if there is none. */
struct rule_op nft_verdict_parse(struct ruleset *rules, uint32_t table, const struct nlattr *data);
/* The value in such a nest; empty if it has none, or a longer one than fits. */
rule_bytes nft_value_parse(const struct nlattr *data);

static inline uint32_t nft_u32(const struct nlattr *attr)
{
	return ntohl(attr_u32(attr));
}
