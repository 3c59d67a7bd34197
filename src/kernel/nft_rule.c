// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/nft_rule.h"

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nf_tables_compat.h>
#include <linux/netfilter/xt_addrtype.h>
#include <linux/netfilter/xt_connmark.h>
#include <linux/netfilter/xt_iprange.h>
#include <linux/netfilter/xt_mark.h>
#include <linux/netfilter/xt_multiport.h>
#include <linux/netfilter/xt_tcpudp.h>
#include <sys/param.h>

#include "model/net/route.h"

#define REGISTERS_SIZE (NFT_REG_SIZE * NFT_REG_MAX)
/* Beyond the kernel's registers, for the matches and targets of iptables. */
#define SCRATCH REGISTERS_SIZE
/* More than any expression that we read has. */
#define ATTRS_MAX 12
/* NFT_META_BRI_BROUTE, which Debian 12's headers lack. */
#define META_BROUTE 35

struct parser {
	struct ruleset *rules;
	uint32_t table;
	struct rule_ops *ops;
	size_t used; /* the operations up to the last that has an effect */
	const struct nlattr *attrs[ATTRS_MAX];
};

static void emit(struct parser *p, struct rule_op op)
{
	vec_push(p->ops, op);
	if (op.code >= OP_SET)
		p->used = p->ops->len;
}

static void emit_maybe(struct parser *p)
{
	emit(p, (struct rule_op){ .code = OP_MAYBE });
}

static void emit_steer(struct parser *p, enum steered_by by)
{
	emit(p, (struct rule_op){ OP_STEER, .key = (uint8_t)by });
}

static void emit_load(struct parser *p, enum rule_key key, uint8_t reg, uint32_t offset,
		      uint32_t len)
{
	emit(p, (struct rule_op){ OP_LOAD, (uint8_t)(offset > UINT8_MAX ? KEY_UNKNOWN : key), reg,
				  .len = (uint8_t)MIN(len, REGISTERS_SIZE),
				  .offset = (uint8_t)offset });
}

static uint32_t number(const struct parser *p, int type)
{
	return nft_u32(p->attrs[type]);
}

/* nft_parse_register() */
static uint8_t reg(const struct parser *p, int type)
{
	const uint32_t n = number(p, type);

	return (n >= NFT_REG32_00 ? (n - NFT_REG32_00) * NFT_REG32_SIZE
				  : (n - NFT_REG_1) * NFT_REG_SIZE) %
	       REGISTERS_SIZE;
}

static rule_bytes bytes_of(const void *bytes, size_t len)
{
	rule_bytes out = { .len = len <= sizeof(out.bytes) ? (uint8_t)len : 0 };

	memcpy(out.bytes, bytes, out.len);
	return out;
}

rule_bytes nft_value_parse(const struct nlattr *data)
{
	const struct nlattr *attrs[NFTA_DATA_MAX + 1];

	attr_parse_nest(data, attrs);
	return bytes_of(attr_data(attrs[NFTA_DATA_VALUE]), attr_len(attrs[NFTA_DATA_VALUE]));
}

struct rule_op nft_verdict_parse(struct ruleset *rules, uint32_t table, const struct nlattr *data)
{
	const struct nlattr *outer[NFTA_DATA_MAX + 1], *attrs[NFTA_VERDICT_MAX + 1];
	const char *chain;
	int32_t code;

	attr_parse_nest(data, outer);
	attr_parse_nest(outer[NFTA_DATA_VERDICT], attrs);
	code = (int32_t)nft_u32(attrs[NFTA_VERDICT_CODE]);
	chain = attr_string(attrs[NFTA_VERDICT_CHAIN]);
	if (chain && (code == NFT_JUMP || code == NFT_GOTO))
		return (struct rule_op){ code == NFT_JUMP ? OP_JUMP : OP_GOTO,
					 .target = ruleset_chain(rules, table, chain) };
	if (code == NF_ACCEPT || code == NFT_RETURN)
		return (struct rule_op){ .code = code == NF_ACCEPT ? OP_ACCEPT : OP_RETURN };
	/* A filter's drop hides no later rule from us. */
	return (struct rule_op){ .code = attrs[NFTA_VERDICT_CODE] ? OP_MAYBE : 0 };
}

static void parse_immediate(struct parser *p)
{
	const struct nlattr *data = p->attrs[NFTA_IMMEDIATE_DATA];
	const rule_bytes value = nft_value_parse(data);

	if (number(p, NFTA_IMMEDIATE_DREG) == NFT_REG_VERDICT)
		emit(p, nft_verdict_parse(p->rules, p->table, data));
	else
		emit(p, (struct rule_op){ OP_LOAD, KEY_CONSTANT, reg(p, NFTA_IMMEDIATE_DREG),
					  .len = value.len, .a = value });
}

static void emit_rewrite(struct parser *p, uint32_t fields)
{
	if (fields)
		emit(p, (struct rule_op){ OP_SET, KEY_FIELDS, .target = fields });
}

/* What routing rules can read from byte @first up to @end of a header, be it IPv4's or IPv6's. */
static uint32_t fields_of_ip(uint32_t first, uint32_t end)
{
	return (first < 2 ? BIT(FLOW_TOS) : 0) | (first < 4 && end > 2 ? BIT(FLOW_LABEL) : 0) |
	       (end > 10 ? BIT(FLOW_SOURCE) : 0);
}

static void parse_payload(struct parser *p)
{
	const uint32_t base = number(p, NFTA_PAYLOAD_BASE), len = number(p, NFTA_PAYLOAD_LEN);
	const uint32_t offset = number(p, NFTA_PAYLOAD_OFFSET);
	const bool is_link = base == NFT_PAYLOAD_LL_HEADER;
	const bool is_network = base == NFT_PAYLOAD_NETWORK_HEADER;

	if (p->attrs[NFTA_PAYLOAD_DREG])
		emit_load(p,
			  is_network				 ? KEY_NETWORK_HEADER
			  : base == NFT_PAYLOAD_TRANSPORT_HEADER ? KEY_TRANSPORT_HEADER
								 : KEY_UNKNOWN,
			  reg(p, NFTA_PAYLOAD_DREG), offset, len);
	/* The destination is first in a frame, and starts at 16 or later in an IP header. */
	else if (is_link ? offset < 6 : is_network && offset >= 16)
		emit_steer(p, STEER_REWRITE);
	else if (is_network)
		emit_rewrite(p, fields_of_ip(offset, offset + len));
	else if (base == NFT_PAYLOAD_TRANSPORT_HEADER && offset < 4)
		emit_rewrite(p, (offset < 2 ? BIT(FLOW_SOURCE_PORT) : 0) |
					(offset + len > 2 ? BIT(FLOW_PORT) : 0));
}

static void parse_meta(struct parser *p)
{
	static const struct {
		uint8_t key, len;
	} loads[] = {
		[NFT_META_PROTOCOL] = { KEY_ETHERTYPE, 2 },
		[NFT_META_MARK] = { KEY_MARK, 4 },
		[NFT_META_IIF] = { KEY_IN_INDEX, 4 },
		[NFT_META_OIF] = { KEY_OUT_INDEX, 4 },
		[NFT_META_IIFNAME] = { KEY_IN_NAME, DEVICE_NAME_SIZE },
		[NFT_META_OIFNAME] = { KEY_OUT_NAME, DEVICE_NAME_SIZE },
		[NFT_META_NFPROTO] = { KEY_FAMILY, 1 },
		[NFT_META_L4PROTO] = { KEY_PROTOCOL, 1 },
	};
	const uint32_t key = number(p, NFTA_META_KEY);

	if (!p->attrs[NFTA_META_DREG]) {
		if (key == NFT_META_MARK)
			emit(p,
			     (struct rule_op){ OP_SET, KEY_MARK, .reg = reg(p, NFTA_META_SREG) });
		else if (key == NFT_META_PKTTYPE || key == META_BROUTE)
			emit_steer(p, STEER_REWRITE);
	} else if (key < ARRAY_SIZE(loads) && loads[key].len) {
		emit_load(p, loads[key].key, reg(p, NFTA_META_DREG), 0, loads[key].len);
	} else {
		emit_maybe(p);
		emit_load(p, KEY_UNKNOWN, reg(p, NFTA_META_DREG), 0, NFT_REG_SIZE);
	}
}

static void parse_ct(struct parser *p)
{
	const uint32_t key = number(p, NFTA_CT_KEY);

	if (!p->attrs[NFTA_CT_DREG]) {
		if (key == NFT_CT_MARK)
			emit(p,
			     (struct rule_op){ OP_SET, KEY_CT_MARK, .reg = reg(p, NFTA_CT_SREG) });
	} else if (key == NFT_CT_STATE) {
		emit_load(p, KEY_CT_STATE, reg(p, NFTA_CT_DREG), 0, NFT_REG32_SIZE);
	} else {
		/* The rule ends for a packet that is not tracked. */
		emit_maybe(p);
		emit_load(p, key == NFT_CT_MARK ? KEY_CT_MARK : KEY_UNKNOWN, reg(p, NFTA_CT_DREG),
			  0, key == NFT_CT_MARK ? NFT_REG32_SIZE : NFT_REG_SIZE);
	}
}

static void parse_fib(struct parser *p)
{
	const uint32_t result = number(p, NFTA_FIB_RESULT);
	const uint32_t flags = number(p, NFTA_FIB_FLAGS),
		       of_device = NFTA_FIB_F_IIF | NFTA_FIB_F_OIF;
	const bool is_type =
		result == NFT_FIB_RESULT_ADDRTYPE && (flags & ~of_device) == NFTA_FIB_F_DADDR;
	const enum rule_key key = flags & of_device ? KEY_DEVICE_TYPE : KEY_DESTINATION_TYPE;

	emit_load(p, is_type ? key : KEY_UNKNOWN, reg(p, NFTA_FIB_DREG), 0,
		  result == NFT_FIB_RESULT_OIFNAME ? DEVICE_NAME_SIZE : NFT_REG32_SIZE);
}

static void parse_bitwise(struct parser *p)
{
	const struct rule_op op = { OP_BITWISE, .reg = reg(p, NFTA_BITWISE_DREG),
				    .from = reg(p, NFTA_BITWISE_SREG),
				    .a = nft_value_parse(p->attrs[NFTA_BITWISE_MASK]),
				    .b = nft_value_parse(p->attrs[NFTA_BITWISE_XOR]) };

	/* A shift has no mask, nor has an operation on two registers. */
	if (op.a.len)
		emit(p, op);
	else
		emit_load(p, KEY_UNKNOWN, op.reg, 0, number(p, NFTA_BITWISE_LEN));
}

static void parse_cmp(struct parser *p)
{
	const rule_bytes value = nft_value_parse(p->attrs[NFTA_CMP_DATA]);
	const uint32_t how = number(p, NFTA_CMP_OP);
	struct rule_op op = { OP_RANGE, .reg = reg(p, NFTA_CMP_SREG), .a = value, .b = value };

	op.inverted = how == NFT_CMP_NEQ || how == NFT_CMP_LT || how == NFT_CMP_GT;
	if (how == NFT_CMP_LTE || how == NFT_CMP_GT)
		memset(op.a.bytes, 0, value.len);
	if (how == NFT_CMP_GTE || how == NFT_CMP_LT)
		memset(op.b.bytes, UINT8_MAX, value.len);
	emit(p, op);
}

static void parse_range(struct parser *p)
{
	emit(p, (struct rule_op){ OP_RANGE, .reg = reg(p, NFTA_RANGE_SREG),
				  .inverted = number(p, NFTA_RANGE_OP) == NFT_RANGE_NEQ,
				  .a = nft_value_parse(p->attrs[NFTA_RANGE_FROM_DATA]),
				  .b = nft_value_parse(p->attrs[NFTA_RANGE_TO_DATA]) });
}

static void parse_lookup(struct parser *p)
{
	const char *name = attr_string(p->attrs[NFTA_LOOKUP_SET]) ?: "";

	emit(p, (struct rule_op){ OP_LOOKUP, .reg = reg(p, NFTA_LOOKUP_SREG),
				  .inverted = number(p, NFTA_LOOKUP_FLAGS) & NFT_LOOKUP_F_INV,
				  .target = ruleset_set(p->rules, p->table, name) });
	if (!p->attrs[NFTA_LOOKUP_DREG])
		return;
	if (number(p, NFTA_LOOKUP_DREG) == NFT_REG_VERDICT)
		p->used = p->ops->len;
	else
		emit_load(p, KEY_UNKNOWN, reg(p, NFTA_LOOKUP_DREG), 0, REGISTERS_SIZE);
}

static void parse_nat(struct parser *p)
{
	if (number(p, NFTA_NAT_TYPE) == NFT_NAT_DNAT)
		emit_steer(p, STEER_DNAT);
}

static void parse_redirect(struct parser *p)
{
	emit_steer(p, STEER_REDIRECT);
}

static void parse_fwd(struct parser *p)
{
	emit_steer(p, STEER_FORWARD);
}

static rule_bytes port_bytes(uint16_t port)
{
	return bytes_of(&(uint16_t){ htons(port) }, sizeof(port));
}

static void match_ports(struct parser *p, uint8_t offset, const uint16_t *range, bool inverted)
{
	if (!range[0] && range[1] == UINT16_MAX && !inverted)
		return;
	emit_load(p, KEY_TRANSPORT_HEADER, SCRATCH, offset, sizeof(*range));
	emit(p, (struct rule_op){ OP_RANGE, .reg = SCRATCH, .inverted = inverted,
				  .a = port_bytes(range[0]), .b = port_bytes(range[1]) });
}

static void match_addresses(struct parser *p, bool of_destination, const union nf_inet_addr *first,
			    const union nf_inet_addr *last, bool inverted)
{
	const bool ipv6 = p->table < p->rules->tables.len &&
			  p->rules->tables.at[p->table].family == NFPROTO_IPV6;
	const uint32_t len = ipv6 ? sizeof(first->ip6) : sizeof(first->ip);

	emit_load(p, KEY_NETWORK_HEADER, SCRATCH, (ipv6 ? 8 : 12) + of_destination * len, len);
	emit(p, (struct rule_op){ OP_RANGE, .reg = SCRATCH, .inverted = inverted,
				  .a = bytes_of(first, len), .b = bytes_of(last, len) });
}

/* The ports become a set, whose name is one that nft cannot give. */
static void match_multiport(struct parser *p, const struct xt_multiport_v1 *info)
{
	AUTO_FREE char *name = xasprintf("multiport %zu", p->rules->sets.len);
	const uint32_t index = ruleset_set(p->rules, p->table, name);
	struct rule_set *set = &p->rules->sets.at[index];

	set->is_loaded = true;
	for (size_t i = 0; i < MIN(info->count, XT_MULTI_PORTS); i++) {
		const uint16_t first = info->ports[i];

		i += info->pflags[i] && i + 1 < XT_MULTI_PORTS;
		vec_push(&set->elements,
			 (struct set_element){ .first = port_bytes(first),
					       .last = port_bytes(info->ports[i]) });
	}
	emit_load(p, KEY_TRANSPORT_HEADER, SCRATCH, info->flags == XT_MULTIPORT_SOURCE ? 0 : 2, 2);
	emit(p, (struct rule_op){ OP_LOOKUP, .reg = SCRATCH, .inverted = info->invert,
				  .target = index });
}

/* Leaves (@key & @mask) ^ @flip in the scratch register. */
static void load_masked(struct parser *p, enum rule_key key, uint32_t mask, uint32_t flip)
{
	emit_load(p, key, SCRATCH, 0, sizeof(mask));
	emit(p, (struct rule_op){ OP_BITWISE, .reg = SCRATCH, .from = SCRATCH,
				  .a = bytes_of(&mask, sizeof(mask)),
				  .b = bytes_of(&flip, sizeof(flip)) });
}

static void match_masked(struct parser *p, enum rule_key key, uint32_t mask, uint32_t value,
			 bool inverted)
{
	const rule_bytes bytes = bytes_of(&value, sizeof(value));

	load_masked(p, key, mask, 0);
	emit(p, (struct rule_op){ OP_RANGE, .reg = SCRATCH, .inverted = inverted, .a = bytes,
				  .b = bytes });
}

static void parse_match(struct parser *p)
{
	const char *name = attr_string(p->attrs[NFTA_MATCH_NAME]) ?: "";
	const uint32_t revision = number(p, NFTA_MATCH_REV);
	union {
		struct xt_tcp tcp;
		struct xt_udp udp;
		struct xt_multiport_v1 ports;
		struct xt_addrtype_info_v1 type;
		struct xt_mark_mtinfo1 mark;
		struct xt_iprange_mtinfo range;
	} info;

	attr_copy(p->attrs[NFTA_MATCH_INFO], &info, sizeof(info));
	if (streq(name, "tcp") && !revision) {
		match_ports(p, 0, info.tcp.spts, info.tcp.invflags & XT_TCP_INV_SRCPT);
		match_ports(p, 2, info.tcp.dpts, info.tcp.invflags & XT_TCP_INV_DSTPT);
		if (info.tcp.option || info.tcp.flg_mask)
			emit_maybe(p);
	} else if (streq(name, "udp") && !revision) {
		match_ports(p, 0, info.udp.spts, info.udp.invflags & XT_UDP_INV_SRCPT);
		match_ports(p, 2, info.udp.dpts, info.udp.invflags & XT_UDP_INV_DSTPT);
	} else if (streq(name, "multiport") && revision == 1 &&
		   info.ports.flags != XT_MULTIPORT_EITHER) {
		match_multiport(p, &info.ports);
	} else if (streq(name, "iprange") && revision == 1) {
		if (info.range.flags & IPRANGE_SRC)
			match_addresses(p, false, &info.range.src_min, &info.range.src_max,
					info.range.flags & IPRANGE_SRC_INV);
		if (info.range.flags & IPRANGE_DST)
			match_addresses(p, true, &info.range.dst_min, &info.range.dst_max,
					info.range.flags & IPRANGE_DST_INV);
	} else if (streq(name, "addrtype") && revision == 1 && info.type.dest) {
		const bool of_device = info.type.flags &
				       (XT_ADDRTYPE_LIMIT_IFACE_IN | XT_ADDRTYPE_LIMIT_IFACE_OUT);

		match_masked(p, of_device ? KEY_DEVICE_TYPE_BIT : KEY_DESTINATION_TYPE_BIT,
			     info.type.dest, 0, !(info.type.flags & XT_ADDRTYPE_INVERT_DEST));
		if (info.type.source)
			emit_maybe(p);
	} else if (streq(name, "mark") && revision == 1) {
		match_masked(p, KEY_MARK, info.mark.mask, info.mark.mark, info.mark.invert);
	} else if (!streq(name, "comment")) {
		emit_maybe(p);
	}
}

static void set_mark(struct parser *p, enum rule_key key, enum rule_key from, uint32_t mask,
		     uint32_t flip)
{
	load_masked(p, from, mask, flip);
	emit(p, (struct rule_op){ OP_SET, (uint8_t)key, .reg = SCRATCH });
}

/* Clears some bits of one mark, and flips those that are set in a part of the other. */
static void copy_mark(struct parser *p, enum rule_key key, enum rule_key from, uint32_t cleared,
		      uint32_t copied)
{
	load_masked(p, copied & ~cleared ? KEY_UNKNOWN : from, copied, 0);
	emit(p, (struct rule_op){ OP_SET, (uint8_t)key, .reg = SCRATCH,
				  .target = ~(cleared | copied) });
}

static void target_connmark(struct parser *p, bool may_shift)
{
	struct xt_connmark_tginfo2 info;

	attr_copy(p->attrs[NFTA_TARGET_INFO], &info, sizeof(info));
	/* The first revision has its mode where the second has the direction of a shift. */
	if (!may_shift)
		info.mode = info.shift_dir;
	emit_maybe(p);
	if (may_shift && info.shift_bits)
		set_mark(p, info.mode == XT_CONNMARK_RESTORE ? KEY_MARK : KEY_CT_MARK, KEY_UNKNOWN,
			 UINT32_MAX, 0);
	else if (info.mode == XT_CONNMARK_SET)
		set_mark(p, KEY_CT_MARK, KEY_CT_MARK, ~info.ctmask, info.ctmark);
	else if (info.mode == XT_CONNMARK_SAVE)
		copy_mark(p, KEY_CT_MARK, KEY_MARK, info.ctmask, info.nfmask);
	else
		copy_mark(p, KEY_MARK, KEY_CT_MARK, info.nfmask, info.ctmask);
}

/* Those in lower case are ebtables'. */
static void parse_target(struct parser *p)
{
	const char *name = attr_string(p->attrs[NFTA_TARGET_NAME]) ?: "";
	const uint32_t revision = number(p, NFTA_TARGET_REV);
	struct xt_mark_tginfo2 mark;

	attr_copy(p->attrs[NFTA_TARGET_INFO], &mark, sizeof(mark));
	if (streq(name, "DNAT") || streq(name, "NETMAP") || streq(name, "DNPT") ||
	    streq(name, "dnat"))
		emit_steer(p, STEER_DNAT);
	else if (streq(name, "REDIRECT") || streq(name, "TPROXY") || streq(name, "redirect"))
		emit_steer(p, STEER_REDIRECT);
	else if (streq(name, "DSCP") || streq(name, "TOS"))
		emit_rewrite(p, BIT(FLOW_TOS));
	else if (streq(name, "MARK") && revision == 2)
		set_mark(p, KEY_MARK, KEY_MARK, ~mark.mask, mark.mark);
	else if (streq(name, "CONNMARK"))
		target_connmark(p, revision > 1);
	else if (streq(name, "MARK") || streq(name, "HMARK") || streq(name, "mark"))
		set_mark(p, KEY_MARK, KEY_UNKNOWN, UINT32_MAX, 0);
}

static void parse_expression(struct parser *p, const struct nlattr *expression)
{
	static const struct {
		const char *name;
		void (*parse)(struct parser *p); /* NULL if it neither tests nor loads */
	} kinds[] = {
		{ "payload", parse_payload },
		{ "cmp", parse_cmp },
		{ "meta", parse_meta },
		{ "counter", NULL },
		{ "match", parse_match },
		{ "immediate", parse_immediate },
		{ "target", parse_target },
		{ "bitwise", parse_bitwise },
		{ "lookup", parse_lookup },
		{ "range", parse_range },
		{ "ct", parse_ct },
		{ "fib", parse_fib },
		{ "nat", parse_nat },
		{ "redir", parse_redirect },
		{ "tproxy", parse_redirect },
		{ "fwd", parse_fwd },
		{ "log", NULL },
	};
	const struct nlattr *attrs[NFTA_EXPR_MAX + 1];
	const char *name;

	attr_parse_nest(expression, attrs);
	attr_parse_nest(attrs[NFTA_EXPR_DATA], p->attrs);
	name = attr_string(attrs[NFTA_EXPR_NAME]) ?: "";
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!streq(name, kinds[i].name))
			continue;
		if (kinds[i].parse)
			kinds[i].parse(p);
		return;
	}
	emit_maybe(p);
	emit_load(p, KEY_UNKNOWN, 0, 0, REGISTERS_SIZE);
}

void nft_rule_parse(struct ruleset *rules, uint32_t table, const struct nlattr *expressions,
		    struct rule_ops *ops)
{
	struct parser p = { rules, table, ops, .used = ops->len };

	for (const struct nlattr *each = NULL; (each = attr_next(expressions, each));)
		parse_expression(&p, each);
	ops->len = p.used;
	if (ops->len)
		vec_last(ops)->is_last = true;
}
