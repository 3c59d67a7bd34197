// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/snapshot_fields.h"

#include "model/net/world.h"

#define MEMBER(owner, member) \
	.offset = offsetof(struct owner, member), .size = sizeof(((struct owner *)NULL)->member)
#define ELEMENTS(owner, member) \
	.offset = offsetof(struct owner, member), .size = sizeof(*((struct owner *)NULL)->member.at)

static const struct field encap_fields[] = {
	{ "present", FIELD_BOOL, MEMBER(route_encap, present) },
	{ "remote", FIELD_ADDRESS, MEMBER(route_encap, remote) },
	{ "checksum", FIELD_BOOL, MEMBER(route_encap, checksum) },
	{ "lacks_ttl", FIELD_BOOL, MEMBER(route_encap, lacks_ttl) },
	{ 0 },
};

static const struct field answer_fields[] = {
	{ "result", FIELD_NUMBER, MEMBER(route_answer, result), .max = ROUTE_IPSEC },
	{ "ifindex", FIELD_NUMBER, MEMBER(route_answer, ifindex) },
	{ "mtu", FIELD_NUMBER, MEMBER(route_answer, mtu) },
	{ "ipsec_unread", FIELD_BOOL, MEMBER(route_answer, ipsec_unread) },
	{ "local", FIELD_BOOL, MEMBER(route_answer, local) },
	{ "group", FIELD_BOOL, MEMBER(route_answer, group) },
	{ "gateway", FIELD_ADDRESS, MEMBER(route_answer, gateway) },
	{ "source", FIELD_ADDRESS, MEMBER(route_answer, source) },
	{ "encap", FIELD_OBJECT, MEMBER(route_answer, encap), encap_fields },
	{ "open_keys", FIELD_NUMBER, MEMBER(route_answer, open_keys),
	  .max = BIT(FLOW_KEY_COUNT) - 1 },
	{ 0 },
};

static const struct field tunnel_fields[] = {
	{ "local", FIELD_ADDRESS, MEMBER(tunnel, local) },
	{ "remote", FIELD_ADDRESS, MEMBER(tunnel, remote) },
	{ "metadata", FIELD_BOOL, MEMBER(tunnel, metadata) },
	{ "route", FIELD_OBJECT, MEMBER(tunnel, route), answer_fields },
	{ "port", FIELD_NUMBER, MEMBER(tunnel, port) },
	{ "mark", FIELD_NUMBER, MEMBER(tunnel, mark) },
	{ "if_id", FIELD_NUMBER, MEMBER(tunnel, if_id) },
	{ "checksum", FIELD_BOOL, MEMBER(tunnel, checksum) },
	{ "key", FIELD_BOOL, MEMBER(tunnel, key) },
	{ "sequence", FIELD_BOOL, MEMBER(tunnel, sequence) },
	{ "encap_limit", FIELD_BOOL, MEMBER(tunnel, encap_limit) },
	{ "sets_df", FIELD_BOOL, MEMBER(tunnel, sets_df) },
	{ "inherits_df", FIELD_BOOL, MEMBER(tunnel, inherits_df) },
	{ "fou", FIELD_BOOL, MEMBER(tunnel, fou) },
	{ "gue", FIELD_BOOL, MEMBER(tunnel, gue) },
	{ "encap_checksum", FIELD_BOOL, MEMBER(tunnel, encap_checksum) },
	{ "remote_checksum", FIELD_BOOL, MEMBER(tunnel, remote_checksum) },
	{ "id", FIELD_NUMBER, MEMBER(tunnel, id) },
	{ "takes_zero_checksum", FIELD_BOOL, MEMBER(tunnel, takes_zero_checksum) },
	{ "is_plain", FIELD_BOOL, MEMBER(tunnel, is_plain) },
	{ 0 },
};

static const struct field ip_fields[] = {
	{ "forwards_ipv4", FIELD_BOOL, MEMBER(ip_settings, forwards_ipv4) },
	{ "forwards_ipv6", FIELD_BOOL, MEMBER(ip_settings, forwards_ipv6) },
	{ "proxies_arp", FIELD_BOOL, MEMBER(ip_settings, proxies_arp) },
	{ "accepts_own_sources", FIELD_BOOL, MEMBER(ip_settings, accepts_own_sources) },
	{ "arp_ignore", FIELD_NUMBER, MEMBER(ip_settings, arp_ignore) },
	{ "skips_ipv4_policies", FIELD_BOOL, MEMBER(ip_settings, skips_ipsec[0]) },
	{ "skips_ipv6_policies", FIELD_BOOL, MEMBER(ip_settings, skips_ipsec[1]) },
	{ "filters_bridged_ipv4", FIELD_BOOL, MEMBER(ip_settings, filters_bridged[0]) },
	{ "filters_bridged_ipv6", FIELD_BOOL, MEMBER(ip_settings, filters_bridged[1]) },
	{ "ipv6_mtu", FIELD_NUMBER, MEMBER(ip_settings, ipv6_mtu) },
	{ "proxies_ndp", FIELD_BOOL, MEMBER(ip_settings, proxies_ndp) },
	{ "rp_filter", FIELD_NUMBER, MEMBER(ip_settings, rp_filter) },
	{ 0 },
};

static const struct field port_fields[] = {
	{ "hairpin", FIELD_BOOL, MEMBER(port, hairpin) },
	{ "isolated", FIELD_BOOL, MEMBER(port, isolated) },
	{ "no_learning", FIELD_BOOL, MEMBER(port, no_learning) },
	{ "no_flood", FIELD_BOOL, MEMBER(port, no_flood) },
	{ "no_broadcast", FIELD_BOOL, MEMBER(port, no_broadcast) },
	{ "no_multicast", FIELD_BOOL, MEMBER(port, no_multicast) },
	{ "proxies_arp", FIELD_BOOL, MEMBER(port, proxies_arp) },
	{ "maps_vlans", FIELD_BOOL, MEMBER(port, maps_vlans) },
	{ 0 },
};

static const struct field masks_fields[] = {
	{ "known", FIELD_BOOL, MEMBER(masks, known) },
	{ "vlan", FIELD_FEATURES, MEMBER(masks, vlan) },
	{ "encapsulated", FIELD_FEATURES, MEMBER(masks, encapsulated) },
	{ "gso_partial", FIELD_FEATURES, MEMBER(masks, gso_partial) },
	{ "mpls", FIELD_FEATURES, MEMBER(masks, mpls) },
	{ 0 },
};

static const struct field tunnel_port_fields[] = {
	{ "port", FIELD_NUMBER, MEMBER(tunnel_port, port), .required = true },
	{ 0 },
};

static const struct field port_table_fields[] = {
	{ "known", FIELD_BOOL, MEMBER(port_table, known) },
	{ "ports", FIELD_LIST, ELEMENTS(port_table, ports), tunnel_port_fields },
	{ 0 },
};

static const struct field bucket_fields[] = {
	{ "rate", FIELD_NUMBER, MEMBER(bucket, rate) },
	{ "ticks", FIELD_NUMBER, MEMBER(bucket, ticks) },
	{ "overhead", FIELD_NUMBER, MEMBER(bucket, overhead) },
	{ 0 },
};

static const struct field netem_fields[] = {
	{ "corrupt", FIELD_NUMBER, MEMBER(netem, corrupt) },
	{ "loss", FIELD_NUMBER, MEMBER(netem, loss) },
	{ "duplicate", FIELD_NUMBER, MEMBER(netem, duplicate) },
	{ "delay", FIELD_NUMBER, MEMBER(netem, delay) },
	{ "jitter", FIELD_NUMBER, MEMBER(netem, jitter) },
	{ 0 },
};

static const struct field qdisc_fields[] = {
	{ "kind", FIELD_TEXT, MEMBER(qdisc, kind), .required = true },
	{ "handle", FIELD_NUMBER, MEMBER(qdisc, handle) },
	{ "parent", FIELD_NUMBER, MEMBER(qdisc, parent) },
	{ "usual_class", FIELD_NUMBER, MEMBER(qdisc, usual_class) },
	{ "has_filters", FIELD_BOOL, MEMBER(qdisc, has_filters) },
	{ "intricate", FIELD_BOOL, MEMBER(qdisc, intricate) },
	{ "limit", FIELD_NUMBER, MEMBER(qdisc, limit) },
	{ "splits", FIELD_BOOL, MEMBER(qdisc, splits) },
	{ "bucket", FIELD_OBJECT, MEMBER(qdisc, bucket), bucket_fields },
	{ "peak", FIELD_OBJECT, MEMBER(qdisc, peak), bucket_fields },
	{ "netem", FIELD_OBJECT, MEMBER(qdisc, netem), netem_fields },
	{ "in_software", FIELD_BOOL, MEMBER(qdisc, in_software) },
	{ "max_sdu", FIELD_NUMBER, MEMBER(qdisc, max_sdu) },
	{ 0 },
};

static const struct field filter_fields[] = {
	{ "egress", FIELD_BOOL, MEMBER(tc_filter, egress) },
	{ "protocol", FIELD_NUMBER, MEMBER(tc_filter, protocol), .required = true },
	{ "effect", FIELD_NUMBER, MEMBER(tc_filter, effect), .max = FILTER_REDIRECTS },
	{ "target", FIELD_NUMBER, MEMBER(tc_filter, target) },
	{ "marks", FIELD_BOOL, MEMBER(tc_filter, marks) },
	{ 0 },
};

static const struct field remote_fields[] = {
	{ "address", FIELD_ADDRESS, MEMBER(remote, address) },
	{ "port", FIELD_NUMBER, MEMBER(remote, port) },
	{ "ifindex", FIELD_NUMBER, MEMBER(remote, ifindex) },
	{ "checksum", FIELD_BOOL, MEMBER(remote, checksum) },
	{ "has_own_id", FIELD_BOOL, MEMBER(remote, has_own_id) },
	{ "mac", FIELD_HW_ADDRESS, MEMBER(remote, mac) },
	{ "prefix", FIELD_ADDRESS, MEMBER(remote, prefix) },
	{ "prefix_len", FIELD_NUMBER, MEMBER(remote, prefix_len), .max = 128 },
	{ 0 },
};

static const struct field underlay_fields[] = {
	{ "ifindex", FIELD_NUMBER, MEMBER(underlay, ifindex) },
	{ "mtu", FIELD_NUMBER, MEMBER(underlay, mtu) },
	{ "remote", FIELD_OBJECT, MEMBER(underlay, remote), remote_fields },
	{ 0 },
};

const struct field snapshot_device_fields[] = {
	{ "name", FIELD_TEXT, MEMBER(device, name), .required = true },
	{ "alt_names", FIELD_STRINGS, MEMBER(device, alt_names) },
	{ "kind", FIELD_TEXT, MEMBER(device, link.kind), .required = true },
	{ "driver", FIELD_TEXT, MEMBER(device, driver) },
	{ "driver_version", FIELD_TEXT, MEMBER(device, versions.driver) },
	{ "firmware_version", FIELD_TEXT, MEMBER(device, versions.firmware) },
	{ "hw", FIELD_FEATURES, MEMBER(device, features.hw), .required = true },
	{ "wanted", FIELD_FEATURES, MEMBER(device, features.wanted), .required = true },
	{ "active", FIELD_FEATURES, MEMBER(device, features.active), .required = true },
	{ "type", FIELD_NUMBER, MEMBER(device, link.type) },
	{ "flags", FIELD_NUMBER, MEMBER(device, link.flags) },
	{ "mtu", FIELD_NUMBER, MEMBER(device, link.mtu) },
	{ "master", FIELD_NUMBER, MEMBER(device, link.master) },
	{ "lower", FIELD_NUMBER, MEMBER(device, link.lower) },
	{ "foreign", FIELD_BOOL, MEMBER(device, link.foreign) },
	{ "nsid", FIELD_NUMBER, MEMBER(device, link.nsid) },
	{ "address", FIELD_HW_ADDRESS, MEMBER(device, link.address) },
	{ "permanent_address", FIELD_HW_ADDRESS, MEMBER(device, link.permanent_address) },
	{ "gso_max_segs", FIELD_NUMBER, MEMBER(device, link.gso_max_segs) },
	{ "gso_max_size", FIELD_NUMBER, MEMBER(device, link.gso_max_size) },
	{ "gso_ipv4_max_size", FIELD_NUMBER, MEMBER(device, link.gso_ipv4_max_size) },
	{ "tso_max_segs", FIELD_NUMBER, MEMBER(device, link.tso_max_segs) },
	{ "tso_max_size", FIELD_NUMBER, MEMBER(device, link.tso_max_size) },
	{ "gro_max_size", FIELD_NUMBER, MEMBER(device, link.gro_max_size) },
	{ "gro_ipv4_max_size", FIELD_NUMBER, MEMBER(device, link.gro_ipv4_max_size) },
	{ "limits_gro", FIELD_BOOL, MEMBER(device, link.limits_gro) },
	{ "limits_assumed", FIELD_BOOL, MEMBER(device, link.limits_assumed) },
	{ "masks", FIELD_OBJECT, MEMBER(device, masks), masks_fields },
	{ "port_table", FIELD_OBJECT, MEMBER(device, port_table), port_table_fields },
	{ "qdiscs", FIELD_LIST, ELEMENTS(device, qdiscs), qdisc_fields },
	{ "filters", FIELD_LIST, ELEMENTS(device, filters), filter_fields },
	{ "qdisc", FIELD_TEXT, MEMBER(device, link.qdisc) },
	{ "generic_xdp", FIELD_BOOL, MEMBER(device, link.generic_xdp) },
	{ "native_xdp", FIELD_BOOL, MEMBER(device, link.native_xdp) },
	{ "promiscuous", FIELD_BOOL, MEMBER(device, link.promiscuous) },
	{ "idle_port", FIELD_BOOL, MEMBER(device, link.idle_port) },
	{ "active_port", FIELD_NUMBER, MEMBER(device, link.details.active_port) },
	{ "ports_unread", FIELD_BOOL, MEMBER(device, link.details.ports_unread) },
	{ "never_learns", FIELD_BOOL, MEMBER(device, link.never_learns) },
	{ "filters_vlans", FIELD_BOOL, MEMBER(device, link.filters_vlans) },
	{ "service_tag", FIELD_BOOL, MEMBER(device, link.service_tag) },
	{ "ip", FIELD_OBJECT, MEMBER(device, link.ip), ip_fields },
	{ "port", FIELD_OBJECT, MEMBER(device, link.port), port_fields },
	{ "vlan_id", FIELD_NUMBER, MEMBER(device, link.vlan_id) },
	{ "vrf_table", FIELD_NUMBER, MEMBER(device, link.vrf_table) },
	{ "reaches_siblings", FIELD_BOOL, MEMBER(device, link.reaches_siblings) },
	{ "filters_sources", FIELD_BOOL, MEMBER(device, link.filters_sources) },
	{ "takes_all", FIELD_BOOL, MEMBER(device, link.takes_all) },
	{ "routes_itself", FIELD_BOOL, MEMBER(device, link.routes_itself) },
	{ "drops_by_default", FIELD_BOOL, MEMBER(device, link.drops_by_default) },
	{ "is_primary", FIELD_BOOL, MEMBER(device, link.is_primary) },
	{ "nic_encrypts", FIELD_BOOL, MEMBER(device, link.nic_encrypts) },
	{ "single_writes", FIELD_BOOL, MEMBER(device, link.single_writes) },
	{ "remotes_read", FIELD_BOOL, MEMBER(device, link.details.remotes_read) },
	{ "listen_port", FIELD_NUMBER, MEMBER(device, link.details.listen_port) },
	{ "mark", FIELD_NUMBER, MEMBER(device, link.details.mark) },
	{ "datapath", FIELD_NUMBER, MEMBER(device, link.details.datapath) },
	{ "napi", FIELD_NUMBER, MEMBER(device, link.details.napi), .max = NAPI_ON },
	{ "programs", FIELD_NUMBER, MEMBER(device, link.details.programs), .max = PROGRAMS_SOME },
	{ "idle_hooks", FIELD_NUMBER, MEMBER(device, link.details.idle_hooks) },
	{ "remotes", FIELD_LIST, ELEMENTS(device, remotes), remote_fields },
	{ "underlays", FIELD_LIST, ELEMENTS(device, underlays), underlay_fields },
	{ "bus", FIELD_TEXT, MEMBER(device, bus) },
	{ "tx_timeouts", FIELD_NUMBER, MEMBER(device, tx_timeouts) },
	{ "tunnel", FIELD_OBJECT, MEMBER(device, link.tunnel), tunnel_fields },
	{ 0 },
};

static const struct field route_fields[] = {
	{ "prefix", FIELD_ADDRESS, MEMBER(route, prefix), .required = true },
	{ "prefix_len", FIELD_NUMBER, MEMBER(route, prefix_len), .max = 128 },
	{ "table", FIELD_NUMBER, MEMBER(route, table) },
	{ "priority", FIELD_NUMBER, MEMBER(route, priority) },
	{ "learned", FIELD_BOOL, MEMBER(route, learned) },
	{ "throws", FIELD_BOOL, MEMBER(route, throws) },
	{ "unused", FIELD_BOOL, MEMBER(route, unused) },
	{ "source", FIELD_ADDRESS, MEMBER(route, source) },
	{ "source_len", FIELD_NUMBER, MEMBER(route, source_len), .max = 128 },
	{ "answer", FIELD_OBJECT, MEMBER(route, answer), answer_fields },
	{ 0 },
};

static const struct field ipsec_fields[] = {
	{ "prefix", FIELD_ADDRESS, MEMBER(ipsec_policy, prefix), .required = true },
	{ "prefix_len", FIELD_NUMBER, MEMBER(ipsec_policy, prefix_len), .max = 128 },
	{ "source", FIELD_ADDRESS, MEMBER(ipsec_policy, source) },
	{ "source_len", FIELD_NUMBER, MEMBER(ipsec_policy, source_len), .max = 128 },
	{ "direction", FIELD_NUMBER, MEMBER(ipsec_policy, direction), .max = IPSEC_FORWARD },
	{ "effect", FIELD_NUMBER, MEMBER(ipsec_policy, effect), .max = IPSEC_PASSES },
	{ "protocol", FIELD_NUMBER, MEMBER(ipsec_policy, protocol) },
	{ "port", FIELD_NUMBER, MEMBER(ipsec_policy, port) },
	{ "source_port", FIELD_NUMBER, MEMBER(ipsec_policy, source_port) },
	{ "mark", FIELD_NUMBER, MEMBER(ipsec_policy, mark) },
	{ "mark_mask", FIELD_NUMBER, MEMBER(ipsec_policy, mark_mask) },
	{ "priority", FIELD_NUMBER, MEMBER(ipsec_policy, priority) },
	{ "if_id", FIELD_NUMBER, MEMBER(ipsec_policy, if_id) },
	{ "reqid", FIELD_NUMBER, MEMBER(ipsec_policy, reqid) },
	{ "opaque", FIELD_BOOL, MEMBER(ipsec_policy, opaque) },
	{ "remote", FIELD_ADDRESS, MEMBER(ipsec_policy, remote) },
	{ "local", FIELD_ADDRESS, MEMBER(ipsec_policy, local) },
	{ 0 },
};

static const struct field tc_hook_fields[] = {
	{ "ifindex", FIELD_NUMBER, MEMBER(tc_hook, ifindex), .required = true },
	{ "ingress_only", FIELD_BOOL, MEMBER(tc_hook, ingress_only) },
	{ 0 },
};

static const struct field service_fields[] = {
	{ "address", FIELD_ADDRESS, MEMBER(service, address), .required = true },
	{ "protocol", FIELD_NUMBER, MEMBER(service, protocol) },
	{ "port", FIELD_NUMBER, MEMBER(service, port) },
	{ "mark", FIELD_NUMBER, MEMBER(service, mark) },
	{ "server", FIELD_ADDRESS, MEMBER(service, server) },
	{ "server_port", FIELD_NUMBER, MEMBER(service, server_port) },
	{ 0 },
};

static const struct field state_fields[] = {
	{ "remote", FIELD_ADDRESS, MEMBER(ipsec_state, remote), .required = true },
	{ "reqid", FIELD_NUMBER, MEMBER(ipsec_state, reqid) },
	{ "if_id", FIELD_NUMBER, MEMBER(ipsec_state, if_id) },
	{ "offloaded", FIELD_BOOL, MEMBER(ipsec_state, offloaded) },
	{ 0 },
};

static const struct field ports_fields[] = {
	{ "first", FIELD_NUMBER, MEMBER(port_range, first) },
	{ "last", FIELD_NUMBER, MEMBER(port_range, last) },
	{ 0 },
};

static const struct field rule_fields[] = {
	{ "priority", FIELD_NUMBER, MEMBER(policy_rule, priority) },
	{ "prefix", FIELD_ADDRESS, MEMBER(policy_rule, prefix), .required = true },
	{ "prefix_len", FIELD_NUMBER, MEMBER(policy_rule, prefix_len), .max = 128 },
	{ "source", FIELD_ADDRESS, MEMBER(policy_rule, source) },
	{ "source_len", FIELD_NUMBER, MEMBER(policy_rule, source_len), .max = 128 },
	{ "protocol", FIELD_NUMBER, MEMBER(policy_rule, protocol) },
	{ "ports", FIELD_OBJECT, MEMBER(policy_rule, ports), ports_fields },
	{ "source_ports", FIELD_OBJECT, MEMBER(policy_rule, source_ports), ports_fields },
	{ "mark", FIELD_NUMBER, MEMBER(policy_rule, mark) },
	{ "mark_mask", FIELD_NUMBER, MEMBER(policy_rule, mark_mask) },
	{ "iif", FIELD_TEXT, MEMBER(policy_rule, iif) },
	{ "oif", FIELD_TEXT, MEMBER(policy_rule, oif) },
	{ "vrf", FIELD_BOOL, MEMBER(policy_rule, vrf) },
	{ "special", FIELD_BOOL, MEMBER(policy_rule, special) },
	{ "opaque", FIELD_BOOL, MEMBER(policy_rule, opaque) },
	{ "inverted", FIELD_BOOL, MEMBER(policy_rule, inverted) },
	{ "keys", FIELD_NUMBER, MEMBER(policy_rule, keys), .max = BIT(FLOW_KEY_COUNT) - 1 },
	{ "action", FIELD_NUMBER, MEMBER(policy_rule, action) },
	{ "target", FIELD_NUMBER, MEMBER(policy_rule, target) },
	{ "shortest_prefix", FIELD_NUMBER, MEMBER(policy_rule, shortest_prefix) },
	{ 0 },
};

static const struct field address_fields[] = {
	{ "address", FIELD_ADDRESS, MEMBER(own_address, address), .required = true },
	{ "prefix_len", FIELD_NUMBER, MEMBER(own_address, prefix_len), .max = 128 },
	{ "scope", FIELD_NUMBER, MEMBER(own_address, scope) },
	{ "ifindex", FIELD_NUMBER, MEMBER(own_address, ifindex) },
	{ "deprecated", FIELD_BOOL, MEMBER(own_address, deprecated) },
	{ 0 },
};

static const struct field neighbour_fields[] = {
	{ "ifindex", FIELD_NUMBER, MEMBER(neighbour, ifindex) },
	{ "address", FIELD_ADDRESS, MEMBER(neighbour, address), .required = true },
	{ "mac", FIELD_HW_ADDRESS, MEMBER(neighbour, mac), .required = true },
	{ 0 },
};

static const struct field entry_fields[] = {
	{ "bridge", FIELD_NUMBER, MEMBER(bridge_entry, bridge) },
	{ "port", FIELD_NUMBER, MEMBER(bridge_entry, port) },
	{ "mac", FIELD_HW_ADDRESS, MEMBER(bridge_entry, mac), .required = true },
	{ "vid", FIELD_NUMBER, MEMBER(bridge_entry, vid) },
	{ 0 },
};

static const struct field vlan_fields[] = {
	{ "ifindex", FIELD_NUMBER, MEMBER(vlan_range, ifindex) },
	{ "first", FIELD_NUMBER, MEMBER(vlan_range, first) },
	{ "last", FIELD_NUMBER, MEMBER(vlan_range, last) },
	{ "is_pvid", FIELD_BOOL, MEMBER(vlan_range, is_pvid) },
	{ "untagged", FIELD_BOOL, MEMBER(vlan_range, untagged) },
	{ 0 },
};

static const struct field table_fields[] = {
	{ "name", FIELD_TEXT, MEMBER(rule_table, name) },
	{ "family", FIELD_NUMBER, MEMBER(rule_table, family) },
	{ 0 },
};

static const struct field base_fields[] = {
	{ "chain", FIELD_NUMBER, MEMBER(base_chain, chain) },
	{ "hook", FIELD_NUMBER, MEMBER(base_chain, hook), .max = RULE_HOOK_COUNT - 1 },
	{ "type", FIELD_NUMBER, MEMBER(base_chain, type), .max = CHAIN_ROUTE },
	{ "devices", FIELD_STRINGS, MEMBER(base_chain, devices) },
	{ 0 },
};

static const struct field op_fields[] = {
	{ "code", FIELD_NUMBER, MEMBER(rule_op, code), .max = OP_COUNT - 1 },
	{ "key", FIELD_NUMBER, MEMBER(rule_op, key), .max = KEY_COUNT - 1 },
	{ "reg", FIELD_NUMBER, MEMBER(rule_op, reg) },
	{ "from", FIELD_NUMBER, MEMBER(rule_op, from) },
	{ "len", FIELD_NUMBER, MEMBER(rule_op, len) },
	{ "offset", FIELD_NUMBER, MEMBER(rule_op, offset) },
	{ "inverted", FIELD_BOOL, MEMBER(rule_op, inverted) },
	{ "last", FIELD_BOOL, MEMBER(rule_op, is_last) },
	{ "target", FIELD_NUMBER, MEMBER(rule_op, target) },
	{ "a", FIELD_HW_ADDRESS, MEMBER(rule_op, a) },
	{ "b", FIELD_HW_ADDRESS, MEMBER(rule_op, b) },
	{ 0 },
};

static const struct field chain_fields[] = {
	{ "name", FIELD_TEXT, MEMBER(rule_chain, name) },
	{ "table", FIELD_NUMBER, MEMBER(rule_chain, table) },
	{ "ops", FIELD_LIST, ELEMENTS(rule_chain, ops), op_fields },
	{ 0 },
};

static const struct field element_fields[] = {
	{ "first", FIELD_HW_ADDRESS, MEMBER(set_element, first) },
	{ "last", FIELD_HW_ADDRESS, MEMBER(set_element, last) },
	{ "verdict", FIELD_NUMBER, MEMBER(set_element, verdict), .max = OP_COUNT - 1 },
	{ "target", FIELD_NUMBER, MEMBER(set_element, target) },
	{ 0 },
};

static const struct field set_fields[] = {
	{ "unknown", FIELD_BOOL, MEMBER(rule_set, is_unknown) },
	{ "elements", FIELD_LIST, ELEMENTS(rule_set, elements), element_fields },
	{ 0 },
};

static const struct field ruleset_fields[] = {
	{ "read", FIELD_BOOL, MEMBER(ruleset, is_read) },
	{ "gaps", FIELD_BOOL, MEMBER(ruleset, has_gaps) },
	{ "legacy", FIELD_BOOL, MEMBER(ruleset, has_legacy) },
	{ "translates_sources", FIELD_BOOL, MEMBER(ruleset, translates_sources) },
	{ "flowtable", FIELD_BOOL, MEMBER(ruleset, has_flowtable) },
	{ "big_endian", FIELD_BOOL, MEMBER(ruleset, is_big_endian) },
	{ "tables", FIELD_LIST, ELEMENTS(ruleset, tables), table_fields },
	{ "bases", FIELD_LIST, ELEMENTS(ruleset, bases), base_fields },
	{ "chains", FIELD_LIST, ELEMENTS(ruleset, chains), chain_fields },
	{ "sets", FIELD_LIST, ELEMENTS(ruleset, sets), set_fields },
	{ 0 },
};

static const struct field peer_fields[] = {
	{ "nsid", FIELD_NUMBER, MEMBER(peer_netns, nsid), .required = true },
	{ "namespace", FIELD_NUMBER, MEMBER(peer_netns, id), .required = true },
	{ 0 },
};

static const struct field checksums_fields[] = {
	{ "bad", FIELD_NUMBER, MEMBER(checksums, bad) },
	{ "received", FIELD_NUMBER, MEMBER(checksums, received) },
	{ 0 },
};

const struct field snapshot_netns_fields[] = {
	{ "id", FIELD_TEXT, MEMBER(netns, identity) },
	{ "process", FIELD_TEXT, MEMBER(netns, process) },
	{ "selected", FIELD_BOOL, MEMBER(netns, selected) },
	{ "unlisted", FIELD_BOOL, MEMBER(netns, unlisted) },
	{ "complete", FIELD_BOOL, MEMBER(netns, complete) },
	{ "has_tables", FIELD_BOOL, MEMBER(netns, has_tables) },
	{ "peers", FIELD_LIST, ELEMENTS(netns, peers), peer_fields },
	{ "routes", FIELD_LIST, ELEMENTS(netns, routing.routes), route_fields },
	{ "custom_rules", FIELD_BOOL, MEMBER(netns, routing.custom_rules) },
	{ "tc_hooks", FIELD_LIST, ELEMENTS(netns, routing.tc_hooks), tc_hook_fields },
	{ "ipvs", FIELD_LIST, ELEMENTS(netns, routing.services), service_fields },
	{ "ipsec_policies", FIELD_LIST, ELEMENTS(netns, routing.ipsec.policies), ipsec_fields },
	{ "ipsec_unread", FIELD_BOOL, MEMBER(netns, routing.ipsec.unread) },
	{ "ipsec_states", FIELD_LIST, ELEMENTS(netns, routing.ipsec.states), state_fields },
	{ "rules", FIELD_LIST, ELEMENTS(netns, routing.rules), rule_fields },
	{ "addresses", FIELD_LIST, ELEMENTS(netns, routing.addresses), address_fields },
	{ "ip", FIELD_OBJECT, MEMBER(netns, routing.all), ip_fields },
	{ "proxied", FIELD_LIST, ELEMENTS(netns, routing.proxied), address_fields },
	{ "has_netfilter", FIELD_BOOL, MEMBER(netns, routing.has_netfilter) },
	{ "netfilter_unread", FIELD_BOOL, MEMBER(netns, routing.netfilter_unread) },
	{ "ruleset", FIELD_OBJECT, MEMBER(netns, routing.ruleset), ruleset_fields },
	{ "neighbours", FIELD_LIST, ELEMENTS(netns, neighbours), neighbour_fields },
	{ "bridge_entries", FIELD_LIST, ELEMENTS(netns, bridge_entries), entry_fields },
	{ "vlans", FIELD_LIST, ELEMENTS(netns, vlans), vlan_fields },
	{ "initial", FIELD_BOOL, MEMBER(netns, is_initial) },
	{ "tcp_checksums", FIELD_OBJECT, MEMBER(netns, tcp), checksums_fields },
	{ "udp_checksums", FIELD_OBJECT, MEMBER(netns, udp), checksums_fields },
	{ 0 },
};

static const struct field left_out_fields[] = {
	{ "name", FIELD_TEXT, MEMBER(left_out, name), .required = true },
	{ "barrier", FIELD_NUMBER, MEMBER(left_out, barrier), .max = BARRIER_UNRECORDED },
	{ 0 },
};

static const struct field pasted_fields[] = {
	{ "excerpt", FIELD_BOOL, MEMBER(pasted, excerpt) },
	{ "guessed", FIELD_FEATURES, MEMBER(pasted, guessed) },
	{ 0 },
};

static const struct field symptom_fields[] = {
	{ "symptom", FIELD_NUMBER, MEMBER(logged_symptom, symptom), .max = SYMPTOM_COUNT - 1,
	  .required = true },
	{ "device", FIELD_TEXT, MEMBER(logged_symptom, device) },
	{ "driver", FIELD_TEXT, MEMBER(logged_symptom, driver) },
	{ "bus", FIELD_TEXT, MEMBER(logged_symptom, bus) },
	{ "count", FIELD_NUMBER, MEMBER(logged_symptom, count) },
	{ "line", FIELD_TEXT, MEMBER(logged_symptom, line) },
	{ 0 },
};

const struct field snapshot_world_fields[] = {
	{ "hostname", FIELD_TEXT, MEMBER(world, hostname) },
	{ "time", FIELD_TEXT, MEMBER(world, time) },
	{ "pasted", FIELD_BOOL, MEMBER(world, catalog.pasted) },
	{ "pasted_in_part", FIELD_FEATURES, MEMBER(world, catalog.in_part) },
	{ "paste", FIELD_OBJECT, MEMBER(world, pasted), pasted_fields },
	{ "left_out", FIELD_LIST, ELEMENTS(world, left_out), left_out_fields },
	{ "has_every_netns", FIELD_BOOL, MEMBER(world, has_every_netns) },
	{ "has_connected_netns", FIELD_BOOL, MEMBER(world, has_connected_netns) },
	{ "exact", FIELD_BOOL, MEMBER(world, exact) },
	{ "log_source", FIELD_NUMBER, MEMBER(world, log_source), .max = LOG_DENIED },
	{ "log", FIELD_LIST, ELEMENTS(world, symptoms), symptom_fields },
	{ 0 },
};

const struct field snapshot_quirk_fields[] = {
	{ "name", FIELD_TEXT, MEMBER(stored_quirk, name), .required = true },
	{ "holds", FIELD_BOOL, MEMBER(stored_quirk, holds) },
	{ "source", FIELD_TEXT, MEMBER(stored_quirk, source), .required = true },
	{ 0 },
};

/* docs/formats.md states it. */
#define COST_MAX_MIB 1280
/* The most that malloc() adds to a block. */
#define BLOCK_OVERHEAD 32

/* A vector may be half empty, and qsort() makes a copy of one that is sorted. */
uint64_t snapshot_cost_of_name(const char *name)
{
	return strlen(name) + BLOCK_OVERHEAD + 2 * sizeof(char *) + 3 * sizeof(struct name_entry);
}

uint64_t snapshot_cost_of_list(const struct field *field, size_t length)
{
	return length ? BLOCK_OVERHEAD + 2 * (uint64_t)length * field->size : 0;
}

/* With its places in the lists of devices, the indexes, and its neighbours' lists. */
uint64_t snapshot_cost_of_device(void)
{
	return sizeof(struct device) + 320;
}

/* With the smallest of each list and index. */
uint64_t snapshot_cost_of_netns(const struct netns *ns)
{
	return sizeof(struct netns) + 384 + (ns->name ? strlen(ns->name) : 0);
}

static uint64_t cost_of_lists(const struct field *fields, const void *owner)
{
	uint64_t cost = 0;

	for (const struct field *field = fields; field->key; field++) {
		const void *member = (const char *)owner + field->offset;
		const struct any_vec *list = member;

		if (field->type == FIELD_STRINGS) {
			vec_for_each(name, (const struct strings *)member)
				cost += snapshot_cost_of_name(*name);
		} else if (field->type == FIELD_OBJECT) {
			cost += cost_of_lists(field->members, member);
		} else if (field->type == FIELD_LIST) {
			cost += snapshot_cost_of_list(field, list->len);
			for (size_t i = 0; i < list->len; i++)
				cost += cost_of_lists(field->members, list->at + i * field->size);
		}
	}
	return cost;
}

uint64_t snapshot_cost_of_world(const struct world *world)
{
	uint64_t cost = cost_of_lists(snapshot_world_fields, world);

	vec_for_each(ns, &world->namespaces)
		cost += snapshot_cost_of_netns(*ns) + cost_of_lists(snapshot_netns_fields, *ns);
	vec_for_each(dev, &world->devices)
		cost += snapshot_cost_of_device() + cost_of_lists(snapshot_device_fields, *dev);
	return cost;
}

int snapshot_check_cost(uint64_t cost, struct error *err)
{
	if (cost <= (uint64_t)COST_MAX_MIB << 20)
		return 0;
	return fail(err, STATUS_USAGE, "the snapshot needs more than the limit of %d MiB of memory",
		    COST_MAX_MIB);
}
