// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/nftables.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "kernel/nft_rule.h"
#include "kernel/procfs.h"

/* A request about a table, a chain or a set, and what has come of it so far. */
struct reading {
	struct host *host;
	struct netns *ns;
	struct ruleset *rules;
	uint32_t table, index;
	uint32_t seq;
	struct netlink_request request;
	struct rule_ops ops;
	struct VEC(struct set_element) elements;
	uint32_t set_flags, key_len;
	bool has_fields;
	int errnum;
};

static struct nlmsghdr *start(struct reading *r, uint8_t type, uint16_t flags)
{
	return netlink_start(&r->request, NFNL_SUBSYS_NFTABLES << 8 | type, flags,
			     sizeof(struct nfgenmsg));
}

/* In each request, the table's name is attribute 1. */
static struct nlmsghdr *start_about(struct reading *r, uint8_t type, uint16_t flags,
				    uint16_t name_type, const char *name)
{
	const struct rule_table *table = &r->rules->tables.at[r->table];
	struct nlmsghdr *message = start(r, type, flags);

	((struct nfgenmsg *)mnl_nlmsg_get_payload(message))->nfgen_family = table->family;
	mnl_attr_put_strz(message, NFTA_TABLE_NAME, table->name);
	mnl_attr_put_strz(message, name_type, name);
	return message;
}

static bool talk(struct reading *r, struct nlmsghdr *message, netlink_handler *handler)
{
	struct error err;
	struct nl *nl = host_socket(r->host, r->ns, SOCKET_NETFILTER, &err);

	if (nl && !netlink_talk(nl, message, handler, r, &err))
		return true;
	r->errnum = err.errnum;
	return false;
}

/* Whether @message is the first of a dump, which starts again if it is interrupted. */
static bool starts_dump(struct reading *r, const struct nlmsghdr *message)
{
	const bool is_first = message->nlmsg_seq != r->seq;

	r->seq = message->nlmsg_seq;
	return is_first;
}

static uint8_t family_of(const struct nlmsghdr *message)
{
	const struct nfgenmsg *header = attr_message_header(message, sizeof(*header));

	return header ? header->nfgen_family : NFPROTO_UNSPEC;
}

static void on_table(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NFTA_TABLE_MAX + 1];
	struct rule_table table = { .family = family_of(message) };
	struct reading *r = context;

	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	attr_copy_string(attrs[NFTA_TABLE_NAME], table.name, sizeof(table.name));
	r->ns->routing.has_netfilter = true;
	if (!(nft_u32(attrs[NFTA_TABLE_FLAGS]) & NFT_TABLE_F_DORMANT) &&
	    table.family != NFPROTO_ARP)
		vec_push(&r->rules->tables, table);
}

/* The tables of legacy iptables appear in these files once they are used. */
static int find_legacy_tables(void *context, UNUSED struct error *err)
{
	static const char *const lists[] = { "/proc/thread-self/net/ip_tables_names",
					     "/proc/thread-self/net/ip6_tables_names" };
	struct routing *routing = context;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		AUTO_CLOSE int fd = open(lists[i], O_RDONLY | O_CLOEXEC);
		char names[128] = { 0 };

		routing->netfilter_unread |= fd < 0 && errno == EACCES;
		routing->has_netfilter |= fd >= 0 && read(fd, names, sizeof(names) - 1) > 0;
		routing->ruleset.has_legacy |= strstr(names, "nat\n") || strstr(names, "mangle\n");
	}
	return 0;
}

void nftables_collect_tables(struct host *host, struct netns *ns)
{
	struct reading r = { host, ns, .rules = &ns->routing.ruleset };
	struct error err;

	host_visit(host, ns, find_legacy_tables, &ns->routing, &err);
	if ((procfs_protocols(host) & BIT(NETLINK_NETFILTER)) &&
	    modules_would_load_none("nf_tables") &&
	    !talk(&r, start(&r, NFT_MSG_GETTABLE, NLM_F_DUMP), on_table))
		ns->routing.netfilter_unread |= r.errnum == EPERM;
}

/* RULE_HOOK_COUNT for one that has no bearing on a packet's way. */
static enum rule_hook hook_of(uint8_t family, uint32_t number)
{
	if (family == NFPROTO_NETDEV)
		return number == NF_NETDEV_INGRESS ? AT_INGRESS : AT_EGRESS;
	if (family == NFPROTO_BRIDGE)
		return number == NF_INET_PRE_ROUTING ? AT_BRIDGE : RULE_HOOK_COUNT;
	return number < NF_INET_NUMHOOKS ? AT_PREROUTING + number : AT_INGRESS;
}

static void parse_devices(const struct nlattr *one, const struct nlattr *list,
			  struct strings *devices)
{
	if (!list && attr_string(one))
		vec_push(devices, xstrndup(attr_string(one), DEVICE_NAME_SIZE));
	for (const struct nlattr *each = NULL; (each = attr_next(list, each));) {
		/* Newer kernels also take a prefix. */
		if (mnl_attr_get_type(each) != NFTA_DEVICE_NAME || !attr_string(each)) {
			strings_free(devices);
			return;
		}
		vec_push(devices, xstrndup(attr_string(each), DEVICE_NAME_SIZE));
	}
}

static void add_base(struct reading *r, const struct nlattr *const *attrs)
{
	const char *type = attr_string(attrs[NFTA_CHAIN_TYPE]) ?: "";
	const struct nlattr *hook[NFTA_HOOK_MAX + 1];
	const size_t known = r->rules->chains.len;
	struct base_chain base = { .type = streq(type, "nat")	  ? CHAIN_NAT
					   : streq(type, "route") ? CHAIN_ROUTE
								  : CHAIN_FILTER };

	attr_parse_nest(attrs[NFTA_CHAIN_HOOK], hook);
	base.hook = (uint8_t)hook_of(r->rules->tables.at[r->table].family,
				     nft_u32(hook[NFTA_HOOK_HOOKNUM]));
	base.priority = (int32_t)nft_u32(hook[NFTA_HOOK_PRIORITY]);
	r->rules->translates_sources |= base.type == CHAIN_NAT && base.hook == AT_POSTROUTING;
	if (base.hook == RULE_HOOK_COUNT ||
	    !ruleset_base_matters(&base, routing_marks_read(&r->ns->routing)))
		return;
	base.chain = ruleset_chain(r->rules, r->table, attr_string(attrs[NFTA_CHAIN_NAME]) ?: "");
	if (base.chain < known)
		return;
	parse_devices(hook[NFTA_HOOK_DEV], hook[NFTA_HOOK_DEVS], &base.devices);
	vec_push(&r->rules->bases, base);
}

static void on_chain(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NFTA_CHAIN_MAX + 1];
	struct reading *r = context;

	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	for (r->table = 0; attrs[NFTA_CHAIN_HOOK] && r->table < r->rules->tables.len; r->table++) {
		const struct rule_table *table = &r->rules->tables.at[r->table];

		if (table->family == family_of(message) &&
		    streq(table->name, attr_string(attrs[NFTA_CHAIN_TABLE]) ?: ""))
			add_base(r, attrs);
	}
}

static int compare_bases(const void *left, const void *right)
{
	const struct base_chain *a = left, *b = right;
	const int32_t at_a = a->type == CHAIN_NAT ? RULESET_DNAT_PRIORITY : a->priority;
	const int32_t at_b = b->type == CHAIN_NAT ? RULESET_DNAT_PRIORITY : b->priority;

	if (at_a != at_b)
		return at_a < at_b ? -1 : 1;
	if (a->priority != b->priority)
		return a->priority < b->priority ? -1 : 1;
	/* Of two with one priority, the later goes first. */
	return (a->chain < b->chain) - (a->chain > b->chain);
}

static void on_flowtable(UNUSED const struct nlmsghdr *message, void *context)
{
	struct reading *r = context;

	r->rules->has_flowtable = true;
}

/* The kernel cannot list the base chains alone. */
static bool read_bases(struct reading *r)
{
	r->rules->is_read = true;
	r->rules->is_big_endian = r->rules->tables.len && htonl(1) == 1;
	if (r->rules->tables.len && !talk(r, start(r, NFT_MSG_GETCHAIN, NLM_F_DUMP), on_chain))
		return false;
	vec_sort(&r->rules->bases, compare_bases);
	if (r->rules->tables.len)
		talk(r, start(r, NFT_MSG_GETFLOWTABLE, NLM_F_DUMP), on_flowtable);
	return true;
}

static void on_rule(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NFTA_RULE_MAX + 1];
	struct reading *r = context;

	if (starts_dump(r, message))
		r->ops.len = 0;
	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	nft_rule_parse(r->rules, r->table, attrs[NFTA_RULE_EXPRESSIONS], &r->ops);
}

static bool read_chain(struct reading *r)
{
	struct rule_chain *chain = &r->rules->chains.at[r->index];
	bool is_read;

	chain->is_loaded = true;
	r->table = chain->table;
	is_read = talk(r, start_about(r, NFT_MSG_GETRULE, NLM_F_DUMP, NFTA_RULE_CHAIN, chain->name),
		       on_rule);
	r->rules->chains.at[r->index].ops = r->ops;
	return is_read;
}

static void on_set(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NFTA_SET_MAX + 1];
	struct reading *r = context;

	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	r->set_flags = nft_u32(attrs[NFTA_SET_FLAGS]);
	r->key_len = nft_u32(attrs[NFTA_SET_KEY_LEN]);
}

/* Until pair_bounds(), the element that ends an interval has only @last. */
static void parse_element(struct reading *r, const struct nlattr *nest)
{
	const struct nlattr *attrs[NFTA_SET_ELEM_MAX + 1];
	struct set_element element;
	struct rule_op verdict;

	attr_parse_nest(nest, attrs);
	verdict = nft_verdict_parse(r->rules, r->table, attrs[NFTA_SET_ELEM_DATA]);
	element = (struct set_element){ nft_value_parse(attrs[NFTA_SET_ELEM_KEY]),
					nft_value_parse(attrs[NFTA_SET_ELEM_KEY_END]
								?: attrs[NFTA_SET_ELEM_KEY]),
					verdict.code, verdict.target };
	r->has_fields |= attrs[NFTA_SET_ELEM_KEY_END] != NULL;
	if (nft_u32(attrs[NFTA_SET_ELEM_FLAGS]) & NFT_SET_ELEM_INTERVAL_END)
		element.first = (rule_bytes){ 0 };
	vec_push(&r->elements, element);
}

static void on_elements(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[NFTA_SET_ELEM_LIST_MAX + 1], *each = NULL;
	struct reading *r = context;

	if (starts_dump(r, message))
		r->elements.len = 0;
	attr_parse_message(message, sizeof(struct nfgenmsg), attrs);
	while ((each = attr_next(attrs[NFTA_SET_ELEM_LIST_ELEMENTS], each)))
		parse_element(r, each);
}

/* By key, an end before a start.  The element that catches all other keys comes last. */
static int compare_elements(const void *left, const void *right)
{
	const struct set_element *a = left, *b = right;

	if (a->last.len != b->last.len)
		return b->last.len - a->last.len;
	return memcmp(a->last.bytes, b->last.bytes, a->last.len) ?: a->first.len - b->first.len;
}

/* An interval of one field is two elements: its first key, and the first key beyond it. */
static void pair_bounds(struct reading *r)
{
	vec_for_each(element, &r->elements) {
		const struct set_element *next = element + 1;
		size_t i = element->first.len;

		if (!i)
			continue;
		if (element == vec_last(&r->elements) || next->last.len != i) {
			memset(element->last.bytes, UINT8_MAX, i);
			continue;
		}
		element->last = next->last;
		while (i-- && !element->last.bytes[i]--)
			continue;
	}
	vec_keep_if(element, &r->elements, element->first.len || !element->last.len);
}

static struct nlmsghdr *start_about_set(struct reading *r, uint8_t type, uint16_t flags)
{
	return start_about(r, type, flags, NFTA_SET_NAME, r->rules->sets.at[r->index].name);
}

static bool describe_set(struct reading *r)
{
	struct rule_set *set = &r->rules->sets.at[r->index];

	r->table = set->table;
	if (!talk(r, start_about_set(r, NFT_MSG_GETSET, 0), on_set))
		return false;
	set->is_unknown = (r->set_flags & NFT_SET_EVAL) || r->key_len > HW_ADDRESS_MAX;
	if (!(r->set_flags & (NFT_SET_INTERVAL | NFT_SET_ANONYMOUS)) && !set->is_unknown)
		set->key_len = (uint8_t)r->key_len;
	return true;
}

static void keep_elements(struct reading *r)
{
	vec_for_each(element, &r->elements)
		vec_push(&r->rules->sets.at[r->index].elements, *element);
	vec_free(&r->elements);
}

static bool read_set(struct reading *r)
{
	struct rule_set *set = &r->rules->sets.at[r->index];
	bool is_read = describe_set(r);

	set->is_loaded = true;
	set->elements.len = 0;
	/* Of a set that we cannot search, only a map's verdicts are of use. */
	if (is_read && (!set->is_unknown || (r->set_flags & NFT_SET_MAP)))
		is_read = talk(r, start_about_set(r, NFT_MSG_GETSETELEM, NLM_F_DUMP), on_elements);
	vec_sort(&r->elements, compare_elements);
	if ((r->set_flags & NFT_SET_INTERVAL) && !r->has_fields)
		pair_bounds(r);
	keep_elements(r);
	return is_read;
}

/* Without a @key, it asks for the element that catches all others. */
static bool ask_for_element(struct reading *r, const rule_bytes *key)
{
	struct nlmsghdr *message = start_about_set(r, NFT_MSG_GETSETELEM, 0);
	struct nlattr *list = mnl_attr_nest_start(message, NFTA_SET_ELEM_LIST_ELEMENTS);
	struct nlattr *element = mnl_attr_nest_start(message, NFTA_LIST_ELEM);

	if (key) {
		struct nlattr *data = mnl_attr_nest_start(message, NFTA_SET_ELEM_KEY);

		mnl_attr_put(message, NFTA_DATA_VALUE, key->len, key->bytes);
		mnl_attr_nest_end(message, data);
	} else {
		mnl_attr_put_u32(message, NFTA_SET_ELEM_FLAGS, htonl(NFT_SET_ELEM_CATCHALL));
	}
	mnl_attr_nest_end(message, element);
	mnl_attr_nest_end(message, list);
	return talk(r, message, on_elements);
}

static bool read_element(struct reading *r, const rule_bytes *key)
{
	r->table = r->rules->sets.at[r->index].table;
	/* A kernel that knows no catch-all element says EINVAL. */
	if (!ask_for_element(r, key) && (r->errnum != ENOENT || !ask_for_element(r, NULL)) &&
	    r->errnum != ENOENT && r->errnum != EINVAL)
		return read_set(r);
	vec_for_each(element, &r->elements)
		element->first = element->last = *key;
	keep_elements(r);
	return true;
}

static bool read_part(struct reading *r, enum ruleset_part part, const rule_bytes *key)
{
	switch (part) {
	case RULESET_BASES:
		return r->rules->is_read || read_bases(r);
	case RULESET_CHAIN:
		return read_chain(r);
	case RULESET_SET_KIND:
		return describe_set(r);
	case RULESET_SET:
		return read_set(r);
	default:
		return read_element(r, key);
	}
}

void nftables_collect(struct host *host, struct netns *ns, enum ruleset_part part, uint32_t index,
		      const rule_bytes *key)
{
	struct reading r = { host, ns, &ns->routing.ruleset, .index = index };

	if (!read_part(&r, part, key))
		ns->routing.ruleset.has_gaps = true;
}

void nftables_collect_all(struct host *host, struct netns *ns)
{
	struct ruleset *rules = &ns->routing.ruleset;
	uint32_t chain = 0, set = 0;
	/* Later chains may go by these, even if no routing rule does. */
	uint32_t fields = BIT(FLOW_SOURCE) | BIT(FLOW_SOURCE_PORT) | BIT(FLOW_PORT);

	nftables_collect(host, ns, RULESET_BASES, 0, NULL);
	/* Each that is read may name more. */
	while (chain < rules->chains.len || set < rules->sets.len) {
		for (; chain < rules->chains.len; chain++)
			if (!rules->chains.at[chain].is_loaded)
				nftables_collect(host, ns, RULESET_CHAIN, chain, NULL);
		for (; set < rules->sets.len; set++)
			if (!rules->sets.at[set].is_loaded)
				nftables_collect(host, ns, RULESET_SET, set, NULL);
	}
	vec_for_each(rule, &ns->routing.rules)
		fields |= rule->keys;
	ruleset_prune(rules, routing_marks_read(&ns->routing), fields);
}
