// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * nft_do_chain(), with three truth values.  After a rule that may match, the packet goes on as if
 * it had not, and a mark that the rule sets is known only where it agrees with the old one.
 */
#include "model/net/ruleset_run.h"

#include <linux/if_ether.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/rtnetlink.h>
#include <sys/param.h>

#include "model/net/facts.h"

/* Operations and elements.  Chains that call one another can take exponential time. */
#define SPENT_MAX (1 << 22)
/* No offset and length of an operation reach beyond it. */
#define BYTES_MAX 512
#define WORD sizeof(uint32_t)
/* Clear in the numbers of IPIP and of IPv6 in IP.  TCP has one of them, and UDP the other. */
#define PORTLESS_BITS 0x12

enum truth {
	NO,
	MAYBE,
	YES
};

/* How a packet may leave a chain or a rule. */
enum exit {
	EXIT_GOES_ON = BIT(0), /* to the next rule */
	EXIT_RETURNS = BIT(1),
	EXIT_ENDS = BIT(2), /* it is done with the base chain */
};

struct bytes {
	uint8_t value[BYTES_MAX]; /* 0 in the bits that are not known */
	uint8_t known[BYTES_MAX];
};

/* A packet in one chain. */
struct frame {
	struct rule_run *run;
	const struct ruleset *rules;
	uint32_t chain;
	unsigned int depth;
	bool is_nat;
	bool is_sure;  /* that the packet gets to this operation */
	uint16_t port; /* that the rules so far want, if the flow has none */
	struct bytes *regs;
	bool continues[BYTES_MAX / WORD]; /* the register has more of the field before it */
	int port_at;			  /* the register with the destination port, or -1 */
};

static void put(struct bytes *to, size_t at, const void *bytes, size_t len)
{
	memcpy(to->value + at, bytes, len);
	memset(to->known + at, UINT8_MAX, len);
}

static void put_byte(struct bytes *to, size_t at, uint8_t value, uint8_t known)
{
	to->value[at] = value & known;
	to->known[at] = known;
}

static void put_be16(struct bytes *to, size_t at, uint16_t value)
{
	put(to, at, &(uint16_t){ htons(value) }, sizeof(value));
}

static size_t shift_of(const struct frame *f, size_t byte)
{
	return 8 * (f->rules->is_big_endian ? WORD - 1 - byte : byte);
}

static void put_word(const struct frame *f, struct bytes *to, uint32_t value, uint32_t known)
{
	for (size_t i = 0; i < WORD; i++)
		put_byte(to, i, (uint8_t)(value >> shift_of(f, i)),
			 (uint8_t)(known >> shift_of(f, i)));
}

static void put_protocol(const struct rule_run *run, struct bytes *to, size_t at)
{
	const uint8_t protocol = run->flow.protocol;

	put_byte(to, at, protocol, protocol ? UINT8_MAX : run->lacks_ports ? PORTLESS_BITS : 0);
}

static void put_network_header(const struct rule_run *run, struct bytes *to)
{
	const size_t len = address_len(&run->flow.to);
	const bool ipv6 = run->flow.to.family == AF_INET6;
	const size_t source_at = ipv6 ? 8 : 12;

	put_protocol(run, to, ipv6 ? 6 : 9);
	if (!address_is_any(&run->flow.from))
		put(to, source_at, run->flow.from.bytes, len);
	if (!address_is_any(&run->flow.to))
		put(to, source_at + len, run->flow.to.bytes, len);
}

static void put_destination_type(const struct frame *f, struct bytes *to, enum rule_key key)
{
	const bool as_bit = key == KEY_DESTINATION_TYPE_BIT || key == KEY_DEVICE_TYPE_BIT;
	const struct rule_run *run = f->run;
	const struct device *vrf = run->in ? device_vrf(run->in) : NULL;
	const struct flow flow = { .to = run->flow.to };
	const struct route_answer *hop = facts_route(run->netns, &flow)->at;
	const uint32_t type = address_is_multicast(&flow.to)		 ? RTN_MULTICAST
			      : hop->group || address_is_group(&flow.to) ? RTN_BROADCAST
			      : hop->local				 ? RTN_LOCAL
									 : RTN_UNICAST;
	uint32_t known = UINT32_MAX;

	/* What is not local is not so on any device.  IPv6 may call it unreachable by that one. */
	if (key >= KEY_DEVICE_TYPE && type != RTN_UNICAST)
		return;
	if (key >= KEY_DEVICE_TYPE && flow.to.family == AF_INET6)
		known = as_bit ? BIT(RTN_LOCAL) : RTN_UNICAST & RTN_UNREACHABLE;
	if (!vrf && !address_is_any(&flow.to) && hop->result != ROUTE_BY_RULES)
		put_word(f, to, as_bit ? BIT(type) : type, known);
}

static void put_device(const struct frame *f, struct bytes *to, bool out, bool by_name)
{
	const struct device *dev = out ? f->run->out : f->run->in;
	char name[DEVICE_NAME_SIZE] = { 0 };

	/* Rules see a packet twice in a vrf, once on each device. */
	if (dev ? device_vrf(dev) != NULL : out || !f->run->is_local)
		return;
	if (dev)
		memcpy(name, dev->name, strnlen(dev->name, sizeof(name)));
	if (by_name)
		put(to, 0, name, sizeof(name));
	else
		put_word(f, to, dev ? dev->ifindex : 0, UINT32_MAX);
}

static void put_key(const struct frame *f, const struct rule_op *op, struct bytes *to)
{
	const uint32_t new = NF_CT_STATE_BIT(IP_CT_NEW), old = NF_CT_STATE_BIT(IP_CT_ESTABLISHED);
	struct rule_run *run = f->run;
	const bool ipv6 = run->flow.to.family == AF_INET6;

	switch (op->key) {
	case KEY_CONSTANT:
		put(to, 0, op->a.bytes, op->a.len);
		break;
	case KEY_NETWORK_HEADER:
		put_network_header(run, to);
		break;
	case KEY_TRANSPORT_HEADER:
		if (run->flow.source_port)
			put_be16(to, 0, run->flow.source_port);
		if (run->flow.port)
			put_be16(to, 2, run->flow.port);
		break;
	case KEY_FAMILY:
		put_byte(to, 0, ipv6 ? NFPROTO_IPV6 : NFPROTO_IPV4, UINT8_MAX);
		break;
	case KEY_ETHERTYPE:
		put_be16(to, 0, ipv6 ? ETH_P_IPV6 : ETH_P_IP);
		break;
	case KEY_PROTOCOL:
		put_protocol(run, to, 0);
		break;
	case KEY_MARK:
		put_word(f, to, run->mark.value, run->mark.known);
		break;
	case KEY_CT_MARK:
		put_word(f, to, run->ct_mark.value, run->ct_mark.known);
		run->has_read_ct_mark = true;
		break;
	case KEY_CT_STATE:
		/* Only a connection's first packet enters a nat chain. */
		put_word(f, to, new,
			 f->is_nat ? UINT32_MAX : ~(new | old | NF_CT_STATE_UNTRACKED_BIT));
		break;
	case KEY_IN_INDEX ... KEY_OUT_NAME:
		put_device(f, to, op->key == KEY_OUT_INDEX || op->key == KEY_OUT_NAME,
			   op->key >= KEY_IN_NAME);
		break;
	case KEY_DESTINATION_TYPE ... KEY_DEVICE_TYPE_BIT:
		put_destination_type(f, to, op->key);
		break;
	default:
		break;
	}
}

static void load(struct frame *f, const struct rule_op *op)
{
	const size_t padded = roundup(op->len, WORD);
	struct bytes whole = { 0 };

	put_key(f, op, &whole);
	for (size_t i = 0; i < padded; i++) {
		if (i < op->len)
			put_byte(f->regs, op->reg + i, whole.value[op->offset + i],
				 whole.known[op->offset + i]);
		else
			put_byte(f->regs, op->reg + i, 0, UINT8_MAX);
		f->continues[(op->reg + i) / WORD] = i >= WORD;
	}
	if (op->key == KEY_TRANSPORT_HEADER && op->offset == 2 && !f->run->flow.port)
		f->port_at = op->reg;
	else if (f->port_at == op->reg)
		f->port_at = -1;
}

static void bitwise(struct frame *f, const struct rule_op *op)
{
	for (size_t i = 0; i < op->a.len; i++) {
		const uint8_t mask = op->a.bytes[i];

		put_byte(f->regs, op->reg + i,
			 (f->regs->value[op->from + i] & mask) ^ op->b.bytes[i],
			 f->regs->known[op->from + i] | (uint8_t)~mask);
	}
}

static enum truth is_between(const struct bytes *regs, size_t at, const uint8_t *first,
			     const uint8_t *last, size_t len)
{
	const uint8_t *least = regs->value + at, *known = regs->known + at;
	const bool is_single = !memcmp(first, last, len);
	uint8_t most[HW_ADDRESS_MAX];

	for (size_t i = 0; i < len; i++) {
		if (is_single && (first[i] & known[i]) != least[i])
			return NO;
		most[i] = least[i] | (uint8_t)~known[i];
	}
	if (memcmp(most, first, len) < 0 || memcmp(least, last, len) > 0)
		return NO;
	return memcmp(least, first, len) >= 0 && memcmp(most, last, len) <= 0 ? YES : MAYBE;
}

static uint16_t port_of(const rule_bytes *bytes, int at)
{
	return (uint16_t)(bytes->bytes[at] << 8 | bytes->bytes[at + 1]);
}

/* Each field that the registers of @op hold is compared by itself. */
static enum truth compare(struct frame *f, const struct rule_op *op, const rule_bytes *first,
			  const rule_bytes *last)
{
	const int port_at = f->port_at - op->reg;
	enum truth truth = YES;

	for (size_t at = 0, end; truth && at < first->len; at = end) {
		for (end = at + WORD; end < first->len && f->continues[(op->reg + end) / WORD];)
			end += WORD;
		end = MIN(end, first->len);
		truth = MIN(truth, is_between(f->regs, op->reg + at, first->bytes + at,
					      last->bytes + at, end - at));
	}
	if (truth && !op->inverted && port_at >= 0 && port_at + 1 < first->len)
		f->port = port_of(first, port_at) ?: port_of(last, port_at);
	return truth;
}

static void set_mark(struct frame *f, const struct rule_op *op)
{
	struct partial_mark *mark = op->key == KEY_MARK ? &f->run->mark : &f->run->ct_mark;
	struct partial_mark new = { 0 };

	for (size_t i = 0; i < WORD; i++) {
		new.value |= (uint32_t)f->regs->value[op->reg + i] << shift_of(f, i);
		new.known |= (uint32_t)f->regs->known[op->reg + i] << shift_of(f, i);
	}
	new.value = (new.value & ~op->target) | (mark->value & op->target);
	new.known = (new.known & ~op->target) | (mark->known & op->target);
	if (!f->is_sure || op->key != KEY_MARK) {
		new.known &= mark->known & ~(new.value ^ mark->value);
		new.value &= new.known;
	}
	if (op->key == KEY_MARK && (new.value != mark->value || new.known != mark->known)) {
		f->run->marked_in = f->chain + 1;
		f->run->marked_port = f->port;
	}
	*mark = new;
}

static void rewrite(const struct frame *f, uint32_t fields)
{
	struct rule_run *run = f->run;

	run->rewritten |= fields;
	run->rewritten_in = f->chain + 1;
	run->rewritten_port = f->port;
	if (fields & BIT(FLOW_SOURCE))
		run->flow.from = (struct address){ 0 };
	if (fields & BIT(FLOW_SOURCE_PORT))
		run->flow.source_port = 0;
	if (fields & BIT(FLOW_PORT))
		run->flow.port = 0;
}

static bool is_for_own_address(const struct rule_run *run)
{
	if (!run->is_plain_input || !run->in)
		return false;
	facts_of_addresses(run->netns, run->flow.to.family);
	return netns_has_address(run->netns, &run->flow.to, run->in->ifindex);
}

static unsigned int steer(const struct frame *f, enum steered_by by)
{
	/* It only gets to another socket, as in a pod with a proxy. */
	if (by == STEER_REDIRECT && is_for_own_address(f->run))
		return f->is_nat ? EXIT_ENDS : EXIT_ENDS | EXIT_GOES_ON;
	if (!f->run->steered_in) {
		f->run->steered_in = f->chain + 1;
		f->run->by = by;
		f->run->port = f->port;
	}
	return EXIT_ENDS;
}

static unsigned int run_chain(struct frame f, uint32_t chain);

static unsigned int take_verdict(const struct frame *f, uint8_t verdict, uint32_t target)
{
	unsigned int exits;

	if (verdict < OP_JUMP)
		return verdict == OP_ACCEPT   ? EXIT_ENDS
		       : verdict == OP_RETURN ? EXIT_RETURNS
					      : EXIT_GOES_ON;
	exits = run_chain(*f, target);
	if (verdict == OP_JUMP && (exits & EXIT_RETURNS))
		return (exits & EXIT_ENDS) | EXIT_GOES_ON;
	return exits;
}

static void fetch_elements(const struct frame *f, const struct rule_op *op)
{
	rule_bytes key = { 0 };
	bool is_known;

	facts_of_ruleset(f->run->netns, RULESET_SET_KIND, op->target, NULL);
	key.len = f->rules->sets.at[op->target].key_len;
	is_known = key.len;
	for (size_t i = 0; i < key.len; i++) {
		key.bytes[i] = f->regs->value[op->reg + i];
		is_known &= f->regs->known[op->reg + i] == UINT8_MAX;
	}
	if (is_known)
		facts_of_ruleset(f->run->netns, RULESET_ELEMENT, op->target, &key);
	else
		facts_of_ruleset(f->run->netns, RULESET_SET, op->target, NULL);
}

/* Whether the set has the key.  @exits gains those of the verdicts that it may have for it. */
static enum truth look_up(struct frame *f, const struct rule_op *op, unsigned int *exits)
{
	struct match {
		uint8_t verdict;
		uint16_t port;
		uint32_t target;
	};
	struct VEC(struct match) matches = { 0 };
	const bool was_sure = f->is_sure;
	enum truth found = NO;

	if (op->target >= f->rules->sets.len)
		return MAYBE;
	if (!f->rules->sets.at[op->target].is_loaded)
		fetch_elements(f, op);
	vec_for_each(element, &f->rules->sets.at[op->target].elements) {
		const enum truth truth = compare(f, op, &element->first, &element->last);

		f->run->spent++;
		if (truth && element->verdict)
			vec_push(&matches,
				 (struct match){ element->verdict, f->port, element->target });
		found = MAX(found, truth);
		if (found == YES && !f->rules->sets.at[op->target].is_unknown)
			break;
	}
	if (f->rules->sets.at[op->target].is_unknown)
		found = MAYBE;
	f->is_sure &= found == YES && matches.len == 1;
	/* Only now, since those chains use the same registers, and may add to the set. */
	for (size_t i = 0; i < matches.len && !f->run->steered_in; i++) {
		f->port = matches.at[i].port;
		*exits |= take_verdict(f, matches.at[i].verdict, matches.at[i].target);
	}
	f->is_sure = was_sure;
	vec_free(&matches);
	return found;
}

/* The rule that starts at @op, and is over before @end. */
static unsigned int run_rule(struct frame *f, const struct rule_op *op, const struct rule_op *end)
{
	unsigned int exits = 0;

	for (; op < end; op++) {
		enum truth truth = YES;

		switch (op->code) {
		case OP_LOAD:
			load(f, op);
			break;
		case OP_BITWISE:
			bitwise(f, op);
			break;
		case OP_RANGE:
			truth = compare(f, op, &op->a, &op->b);
			break;
		case OP_LOOKUP:
			truth = look_up(f, op, &exits);
			break;
		case OP_MAYBE:
			truth = MAYBE;
			break;
		case OP_SET:
			if (op->key == KEY_FIELDS)
				rewrite(f, op->target);
			else
				set_mark(f, op);
			break;
		case OP_STEER:
			return exits | steer(f, MIN(op->key, STEER_TANGLE));
		default:
			return exits | take_verdict(f, op->code, op->target);
		}
		truth = op->inverted ? YES - truth : truth;
		if (truth == NO)
			break;
		exits |= truth == MAYBE ? EXIT_GOES_ON : 0;
		f->is_sure &= truth == YES;
	}
	return exits ?: EXIT_GOES_ON;
}

static unsigned int run_chain(struct frame f, uint32_t chain)
{
	const uint16_t port = f.port;
	unsigned int exits = 0;
	bool is_sure = f.is_sure;
	struct rule_ops ops;

	if (chain >= f.rules->chains.len || f.depth++ > RULESET_DEPTH_MAX ||
	    f.run->spent > SPENT_MAX)
		return steer(&f, STEER_TANGLE);
	if (!f.rules->chains.at[chain].is_loaded)
		facts_of_ruleset(f.run->netns, RULESET_CHAIN, chain, NULL);
	ops = f.rules->chains.at[chain].ops;
	f.chain = chain;
	f.run->spent += ops.len + 1;
	for (size_t first = 0, i = 0; i < ops.len; i++) {
		unsigned int rule;

		if (!ops.at[i].is_last)
			continue;
		f.is_sure = is_sure;
		f.port = port;
		f.port_at = -1;
		rule = run_rule(&f, ops.at + first, ops.at + i + 1);
		exits |= rule & ~EXIT_GOES_ON;
		if (!(rule & EXIT_GOES_ON) || f.run->steered_in)
			return exits;
		is_sure &= rule == EXIT_GOES_ON;
		first = i + 1;
	}
	return exits | EXIT_RETURNS;
}

static bool is_met(const struct rule_run *run, const struct base_chain *base)
{
	const struct ruleset *rules = &run->netns->routing.ruleset;
	const struct device *dev = base->hook == AT_EGRESS ? run->out : run->in;
	const struct rule_table *table = ruleset_table_of(rules, base->chain);
	const uint8_t other_family = run->flow.to.family == AF_INET ? NFPROTO_IPV6 : NFPROTO_IPV4;

	if (!table || table->family == other_family || (run->skips_nat && base->type == CHAIN_NAT))
		return false;
	vec_for_each(name, &base->devices)
		if (!dev || streq(*name, dev->name))
			return true;
	return !base->devices.len;
}

void ruleset_run(struct rule_run *run, enum rule_hook hook)
{
	const struct ruleset *rules = &run->netns->routing.ruleset;
	struct bytes regs = { 0 };

	vec_for_each(base, &rules->bases)
		if (base->hook == hook && !run->steered_in && is_met(run, base))
			run_chain((struct frame){ run, rules, base->chain, .is_sure = true,
						  .is_nat = base->type == CHAIN_NAT,
						  .regs = &regs },
				  base->chain);
}
