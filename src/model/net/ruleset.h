/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * As much of a namespace's nftables as tells whether a rule may steer a packet.  A rule is a row of
 * operations on registers, as in the kernel, but of few kinds: whatever else it tests is OP_MAYBE,
 * and a rule that only counts, logs, drops or translates the source is left out.
 *
 * On a live machine, a chain or a set is a bare name until a packet reaches it; see facts.h.
 * Plain data; a snapshot stores it, with the numbers of every enum here.
 */
#pragma once

#include "base/alloc.h"
#include "base/hash.h"
#include "model/net/address.h"

#define RULESET_NAME_SIZE 256
/* Of chains that lead to one another.  The kernel allows 16. */
#define RULESET_DEPTH_MAX 32
/* All chains that translate destinations run at this one, whatever their own. */
#define RULESET_DNAT_PRIORITY (-100)

/* What a rule, a filter or a program may do to a packet's way. */
enum steered_by {
	STEER_DNAT,
	STEER_REDIRECT, /* to a socket of this host, as tproxy does too */
	STEER_FORWARD,	/* straight to a device */
	STEER_REWRITE,	/* of the destination in a header */
	STEER_MARK,	/* which a routing rule reads */
	STEER_TANGLE,	/* there are too many ways through the chains to try */
	STEER_TC,
	STEER_TC_MARK,
	STEER_PROGRAM,
	STEER_IPVS,
	STEER_HEADER, /* a rewritten field that a routing rule reads */
	STEER_SOURCE, /* a translated one, likewise */
};

/* What a rule can load. */
enum rule_key {
	KEY_UNKNOWN,
	KEY_CONSTANT,
	KEY_NETWORK_HEADER,
	KEY_TRANSPORT_HEADER,
	KEY_FAMILY,
	KEY_ETHERTYPE,
	KEY_PROTOCOL,
	KEY_MARK,
	KEY_CT_MARK,
	KEY_CT_STATE,
	KEY_IN_INDEX,
	KEY_OUT_INDEX,
	KEY_IN_NAME,
	KEY_OUT_NAME,
	KEY_DESTINATION_TYPE,	  /* RTN_* */
	KEY_DESTINATION_TYPE_BIT, /* BIT() of that */
	KEY_DEVICE_TYPE,	  /* the same two, if only one device's addresses count */
	KEY_DEVICE_TYPE_BIT,
	KEY_FIELDS, /* only for OP_SET: @target has a BIT() for each flow_key that it rewrites */
	KEY_COUNT
};

enum rule_code {
	OP_LOAD,    /* @key, from @offset on; a constant is @a */
	OP_BITWISE, /* (@from & @a) ^ @b */
	/* If one of these does not match, the rule ends. */
	OP_RANGE,  /* from @a to @b */
	OP_LOOKUP, /* in set @target, whose element may have a verdict */
	OP_MAYBE,
	/* What the rule does. */
	OP_SET,	  /* the mark @key, except for the bits of @target */
	OP_STEER, /* @key is an enum steered_by */
	OP_ACCEPT,
	OP_RETURN,
	OP_JUMP, /* to chain @target */
	OP_GOTO,
	OP_COUNT
};

/* A register's worth of bytes, which a snapshot writes as it does a link address. */
typedef struct hw_address rule_bytes;

struct rule_op {
	uint8_t code; /* enum rule_code */
	uint8_t key;
	uint8_t reg, from; /* as offsets in bytes */
	uint8_t len, offset;
	bool inverted;
	bool is_last; /* of its rule */
	uint32_t target;
	rule_bytes a, b;
};

struct rule_ops VEC(struct rule_op);

enum rule_hook {
	AT_INGRESS,
	AT_BRIDGE, /* its prerouting */
	AT_PREROUTING,
	AT_INPUT,
	AT_FORWARD,
	AT_OUTPUT,
	AT_POSTROUTING,
	AT_EGRESS,
	RULE_HOOK_COUNT
};

enum chain_type {
	CHAIN_FILTER,
	CHAIN_NAT,
	CHAIN_ROUTE,
};

struct rule_table {
	char name[RULESET_NAME_SIZE];
	uint8_t family; /* NFPROTO_* */
};

struct rule_chain {
	char name[RULESET_NAME_SIZE];
	uint32_t table;
	bool is_loaded;
	struct rule_ops ops;
};

struct base_chain {
	uint32_t chain;
	uint8_t hook;		/* enum rule_hook */
	uint8_t type;		/* enum chain_type */
	struct strings devices; /* at the hooks of a device; none if it may be any */
	int32_t priority;	/* only from the kernel */
};

/* Each field of a key lies from that of @first to that of @last.  Without those, any key does. */
struct set_element {
	rule_bytes first, last;
	uint8_t verdict; /* OP_ACCEPT or one after it, or OP_MAYBE for any other; 0 in a set */
	uint32_t target;
};

struct rule_set {
	char name[RULESET_NAME_SIZE];
	uint32_t table;
	bool is_loaded;	 /* with all its elements, and not just those that were asked for */
	uint8_t key_len; /* 0 unless the kernel can be asked for a single one */
	bool is_unknown; /* packets add to it, or its keys are too long */
	struct VEC(struct set_element) elements;
};

struct ruleset {
	bool is_read;
	bool has_gaps;		 /* a part could not be, as when it is replaced meanwhile */
	bool has_legacy;	 /* iptables-legacy has a nat or a mangle table */
	bool translates_sources; /* there is a chain for that */
	bool has_flowtable;
	bool is_big_endian; /* as are marks and ifindexes in its rules */
	struct VEC(struct rule_table) tables;
	struct VEC(struct base_chain) bases; /* in the order in which a packet meets them */
	struct VEC(struct rule_chain) chains;
	struct VEC(struct rule_set) sets;
	struct hash *places; /* of the chains and sets, by name; NULL until there is one */
};

/* What can be fetched.  All but the first are of the chain or the set with a given index. */
enum ruleset_part {
	RULESET_BASES = 1,
	RULESET_CHAIN,
	RULESET_SET_KIND,
	RULESET_SET,
	RULESET_ELEMENT,
};

/* Each of these returns an index, and adds the name if it is new. */
uint32_t ruleset_chain(struct ruleset *rules, uint32_t table, const char *name);
uint32_t ruleset_set(struct ruleset *rules, uint32_t table, const char *name);
/* NULL if a snapshot names a chain or a table that it lacks. */
const struct rule_table *ruleset_table_of(const struct ruleset *rules, uint32_t chain);
/* Whether a packet's way can depend on @base.  @marks_route if routing rules read marks. */
bool ruleset_base_matters(const struct base_chain *base, bool marks_route);
/*
 * Forgets each chain and set, among all that are loaded, on which no packet's way can depend.
 * That depends on these bits of its mark, and on the @fields that are as for KEY_FIELDS.
 */
void ruleset_prune(struct ruleset *rules, uint32_t marks, uint32_t fields);
void ruleset_free(struct ruleset *rules);
