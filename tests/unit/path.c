// SPDX-License-Identifier: GPL-2.0-or-later
/* The path model on stacks that no test kernel offers: unusual NICs, huge ones and forged ones. */
#include <linux/if.h>
#include <linux/if_arp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "model/advice/path.h"
#include "model/features/connect.h"
#include "model/kinds/kinds.h"
#include "output/fix.h"
#include "output/reason.h"

/* After ours: both define fail(). */
#undef fail
#include <cmocka.h>

#define OFFLOADS (F(SG) | F(SG_LIST) | F(CSUM) | F_SOFTWARE_TYPES | F_TUNNEL_TYPES | F(GRO))

static struct world *world;

static int make_world(UNUSED void **state)
{
	world = xcalloc(1, sizeof(*world));
	snprintf(world->release, sizeof(world->release), "6.12.0");
	world->catalog.count = KNOWN_COUNT;
	for (int known = 0; known < KNOWN_COUNT; known++)
		snprintf(world->catalog.name[known], FEATURE_NAME_SIZE, "%s", known_name(known));
	catalog_index(&world->catalog);
	world_add_netns(world, NULL)->complete = true;
	return 0;
}

static int free_world(UNUSED void **state)
{
	world_free(world);
	free(world);
	return 0;
}

static void offer(struct device *dev, known_set offered, known_set on)
{
	dev->features.hw = known_bits(&world->catalog, offered);
	dev->features.wanted = dev->features.active = known_bits(&world->catalog, on);
}

static struct device *add(const char *kind, const struct device *lower, const struct device *master)
{
	struct device *dev =
		netns_add_device(world->namespaces.at[0], (uint32_t)world->devices.len + 1);

	dev->link = (struct link){
		.type = ARPHRD_ETHER,
		.flags = IFF_UP | IFF_LOWER_UP,
		.mtu = 1500,
		.lower = lower ? lower->ifindex : 0,
		.master = master ? master->ifindex : 0,
		.gso_max_segs = 65535,
		.gso_max_size = 65536,
	};
	snprintf(dev->name, sizeof(dev->name), "d%u", dev->ifindex);
	snprintf(dev->link.kind, sizeof(dev->link.kind), "%s", kind);
	dev->kind = kind_find(kind);
	dev->has_link = dev->has_features = true;
	offer(dev, OFFLOADS | F_GRO_MODES, OFFLOADS);
	return dev;
}

/* A path, as a user reads it. */
struct told {
	enum verdict verdict;
	enum verdict_cause cause;
	struct device *split_at;
	char *reason;
	struct strings fix, caveats;
	struct path path;
};

static struct told follow(struct path_query query)
{
	AUTO_BUF(reason);
	struct path path;

	connect_world(world);
	path = path_follow(&query);
	reason_of_path(&reason, &path);
	return (struct told){ path.verdict,
			      path.cause,
			      path.split_at,
			      buf_take(&reason),
			      path_fix_commands(&path.fix),
			      note_caveats(&path.way.notes),
			      path };
}

static void told_free(struct told *told)
{
	free(told->reason);
	strings_free(&told->fix);
	strings_free(&told->caveats);
	path_free(&told->path);
}

#define FOLLOW(name, ...) \
	CLEANUP(told_free) struct told name = follow((struct path_query){ __VA_ARGS__ })

static void the_checksum_must_suit_the_outer_header(UNUSED void **state)
{
	const known_set ipv4_only = (OFFLOADS & ~F(CSUM) & ~F(USO)) | F(CSUM_IPV4);
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL), *tunnel = add("ip6gre", nic, NULL);

	offer(nic, ipv4_only | F(CSUM_IPV6), ipv4_only);
	FOLLOW(plain, .dev = nic, .types = BIT(GSO_TCPV4));
	FOLLOW(wrapped, .dev = tunnel, .types = BIT(GSO_TCPV4));

	assert_int_equal(plain.verdict, VERDICT_WHOLE);
	assert_ptr_equal(wrapped.split_at, nic);
	assert_int_equal(wrapped.fix.len, 1);
	assert_string_equal(wrapped.fix.at[0], "gsoctl set d1 tx-checksum-ipv6 on");
}

static void each_family_has_its_own_size_limit(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	nic->link.gso_ipv4_max_size = 2000;
	FOLLOW(ipv4, .dev = nic);
	FOLLOW(ipv6, .dev = nic, .ipv6 = true);

	assert_int_equal(ipv6.verdict, VERDICT_WHOLE);
	assert_int_equal(ipv4.fix.len, 1);
	assert_string_equal(ipv4.fix.at[0], "gsoctl set d1 gso_ipv4_max_size 65536");
}

static void reason_and_fix_name_the_same_limit(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	nic->link.gso_ipv4_max_size = 65536;
	nic->link.tso_max_size = 524280;
	FOLLOW(path, .dev = nic, .types = BIT(GSO_TCPV4), .segs = 60, .size = 1400);

	assert_non_null(strstr(path.reason, "gso_ipv4_max_size 65536"));
	assert_int_equal(path.fix.len, 1);
	assert_string_equal(path.fix.at[0], "gsoctl set d1 gso_ipv4_max_size 524280");
	assert_int_equal(path.caveats.len, 0);
}

static void set_release(const char *release)
{
	snprintf(world->release, sizeof(world->release), "%s", release);
}

static void allow_big_tcp(struct device *dev, uint32_t size)
{
	dev->link.tso_max_size = 524280;
	dev->link.gso_max_size = dev->link.gso_ipv4_max_size = size;
}

static bool has_note(const struct told *path, const char *text)
{
	vec_for_each(caveat, &path->caveats)
		if (strstr(*caveat, text))
			return true;
	return false;
}

#define BIG_TCP(type) .types = BIT(type), .size = 1300, .segs = 100

/* This packet would get through, but TCP builds whatever the raised limit allows. */
static void no_fix_lets_big_tcp_into_a_tunnel_that_loses_it(UNUSED void **state)
{
	struct device *veth = add("veth", NULL, NULL), *vxlan = add("vxlan", veth, NULL);

	allow_big_tcp(veth, 524280);
	allow_big_tcp(vxlan, 65536);
	FOLLOW(old, .dev = vxlan, .types = BIT(GSO_TCPV4), .size = 1308, .segs = 50);
	set_release("7.3.0");
	FOLLOW(new, .dev = vxlan, .types = BIT(GSO_TCPV4), .size = 1308, .segs = 50);

	assert_int_equal(old.verdict, VERDICT_SPLIT);
	assert_int_equal(old.fix.len, 0);
	assert_int_equal(new.fix.len, 1);
}

static void a_raised_tunnel_below_a_bridge_is_lowered(UNUSED void **state)
{
	struct device *veth = add("veth", NULL, NULL), *bridge = add("bridge", NULL, NULL);

	allow_big_tcp(veth, 65536);
	allow_big_tcp(bridge, 200000);
	allow_big_tcp(add("vxlan", veth, bridge), 200000);
	set_release("6.18.15");
	FOLLOW(big, .dev = bridge, BIG_TCP(GSO_TCPV6));
	FOLLOW(small, .dev = bridge, .types = BIT(GSO_TCPV6), .segs = 2);
	FOLLOW(usual, .dev = bridge, .types = BIT(GSO_TCPV6));
	bridge->link.gso_max_segs = 10;
	FOLLOW(pieces, .dev = bridge, BIG_TCP(GSO_TCPV6));

	assert_int_equal(big.verdict, VERDICT_FAILS);
	assert_int_equal(big.fix.len, 1);
	assert_string_equal(big.fix.at[0],
			    "gsoctl set d3 gso_max_size 65486 gso_ipv4_max_size 65486");
	assert_false(has_note(&big, "guess"));
	assert_int_equal(usual.verdict, VERDICT_FAILS);
	assert_int_equal(small.verdict, VERDICT_WHOLE);
	assert_true(has_note(&small, "can lose"));
	assert_int_equal(pieces.verdict, VERDICT_SPLIT);
	assert_int_equal(pieces.fix.len, 0);
}

static void a_nic_may_or_may_not_mend_an_overflowed_length(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL), *vxlan = add("vxlan", nic, NULL);

	allow_big_tcp(nic, 200000);
	allow_big_tcp(vxlan, 200000);
	FOLLOW(path, .dev = vxlan, BIG_TCP(GSO_TCPV4));

	assert_int_equal(path.verdict, VERDICT_UNKNOWN);
	assert_non_null(strstr(path.reason, "can be lost"));
	assert_int_equal(path.fix.len, 1);
}

static void an_unmeasured_release_errs_on_the_safe_side_and_says_so(UNUSED void **state)
{
	struct device *veth = add("veth", NULL, NULL), *vxlan = add("vxlan", veth, NULL);

	allow_big_tcp(veth, 200000);
	allow_big_tcp(vxlan, 200000);
	set_release("7.1.0");
	FOLLOW(guessed, .dev = vxlan, BIG_TCP(GSO_TCPV4));
	allow_big_tcp(add("geneve", NULL, NULL), 65536);
	FOLLOW(shown, .dev = vxlan, BIG_TCP(GSO_TCPV4));

	assert_int_equal(guessed.verdict, VERDICT_FAILS);
	assert_true(has_note(&guessed, "guess"));
	assert_int_equal(shown.verdict, VERDICT_WHOLE);
	assert_false(has_note(&shown, "guess"));
}

static void only_tcp_is_big_and_over_ipv4_only_with_its_own_limit(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	allow_big_tcp(nic, 200000);
	offer(nic, OFFLOADS | F(CSUM_SCTP), OFFLOADS | F(CSUM_SCTP));
	FOLLOW(sctp, .dev = nic, BIG_TCP(GSO_SCTP));
	nic->link.gso_ipv4_max_size = 0;
	FOLLOW(ipv4, .dev = nic, BIG_TCP(GSO_TCPV4));
	FOLLOW(ipv6, .dev = nic, BIG_TCP(GSO_TCPV6));

	assert_int_equal(sctp.verdict, VERDICT_SPLIT);
	assert_int_equal(ipv4.verdict, VERDICT_SPLIT);
	assert_int_equal(ipv4.fix.len, 0);
	assert_int_equal(ipv6.verdict, VERDICT_WHOLE);
}

/* A port without hw_enc_features: 6.18 heeds it for a team, but not for a bond. */
static void a_bond_and_a_team_differ_in_their_masks(UNUSED void **state)
{
	struct device *bond = add("bond", NULL, NULL), *team = add("team", NULL, NULL);
	struct device *over_bond = add("vxlan", bond, NULL), *over_team = add("vxlan", team, NULL);
	const struct device *ports[] = { add("tun", NULL, bond), add("tun", NULL, team) };

	for (size_t i = 0; i < ARRAY_SIZE(ports); i++)
		offer(world->devices.at[ports[i]->id], OFFLOADS & ~F_TUNNEL_TYPES,
		      OFFLOADS & ~F_TUNNEL_TYPES);
	set_release("6.18.15");
	FOLLOW(bonded, .dev = over_bond);
	FOLLOW(teamed, .dev = over_team);
	set_release("6.15.0");
	FOLLOW(guessed, .dev = over_bond);

	assert_ptr_equal(bonded.split_at, ports[0]);
	assert_int_equal(bonded.cause, CAUSE_FEATURE_OFF);
	assert_false(has_note(&bonded, "guess"));
	assert_ptr_equal(teamed.split_at, team);
	assert_int_equal(teamed.cause, CAUSE_HIDDEN_MASK);
	assert_true(has_note(&guessed, "a bond's ports limit its offloads for tunnels is a guess"));
}

static void a_limit_of_the_hardware_has_no_fix(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	nic->link.gso_max_segs = nic->link.tso_max_segs = 16;
	FOLLOW(path, .dev = nic, .segs = 17);

	assert_int_equal(path.verdict, VERDICT_SPLIT);
	assert_int_equal(path.fix.len, 0);
}

static void a_nic_without_lists_is_fixed_by_the_other_gro(UNUSED void **state)
{
	const known_set plain = OFFLOADS & ~F(GSO_LIST);
	struct device *in = add(KIND_PHYSICAL, NULL, NULL), *out = add(KIND_PHYSICAL, NULL, NULL);
	struct feature_state before;

	offer(in, plain | F_GRO_MODES, plain | F(GRO_LIST));
	offer(out, plain, plain);
	before = in->features;
	FOLLOW(path, .dev = out, .ingress = in);

	assert_ptr_equal(path.split_at, out);
	assert_int_equal(path.fix.len, 1);
	assert_string_equal(path.fix.at[0],
			    "gsoctl set d1 rx-gro-list off rx-udp-gro-forwarding on");
	assert_true(feature_state_equal(&before, &in->features));
}

static void a_long_merged_packet_needs_a_device_that_takes_chains(UNUSED void **state)
{
	const known_set plain = OFFLOADS & ~F(SG_LIST);
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	offer(nic, plain | F_GRO_MODES, plain | F(GRO_FORWARDING));
	FOLLOW(fits, .dev = nic, .ingress = nic, .segs = 17);
	FOLLOW(chained, .dev = nic, .ingress = nic, .segs = 18);

	assert_int_equal(fits.verdict, VERDICT_WHOLE);
	assert_int_equal(fits.caveats.len, 1);
	assert_int_equal(chained.verdict, VERDICT_SPLIT);
	assert_int_equal(chained.path.way.hops.at[0].check.off, F(SG_LIST));
}

static void generic_xdp_prevents_merging(UNUSED void **state)
{
	struct device *nic = add(KIND_PHYSICAL, NULL, NULL);

	offer(nic, OFFLOADS | F_GRO_MODES, OFFLOADS | F(GRO_FORWARDING));
	nic->link.generic_xdp = true;
	FOLLOW(path, .dev = nic, .ingress = nic);

	assert_int_equal(path.verdict, VERDICT_UNMERGED);
	assert_int_equal(path.fix.len, 0);
}

static void one_doubtful_port_makes_the_verdict_unknown(UNUSED void **state)
{
	struct device *bond = add("bond", NULL, NULL), *shaped = add("veth", NULL, bond);

	add("veth", NULL, bond);
	snprintf(shaped->link.qdisc, sizeof(shaped->link.qdisc), "cake");
	FOLLOW(path, .dev = bond);

	assert_int_equal(path.verdict, VERDICT_UNKNOWN);
	assert_string_equal(path.reason, "d2: its cake qdisc may split packets");
}

static void a_cycle_is_unknown(UNUSED void **state)
{
	struct device *bridge = add("bridge", NULL, NULL);

	add("vlan", bridge, bridge);
	add("macvlan", bridge, bridge);
	FOLLOW(sent, .dev = bridge);
	FOLLOW(received, .dev = add("veth", NULL, NULL), .ingress = bridge);

	assert_int_equal(sent.verdict, VERDICT_UNKNOWN);
	assert_int_equal(received.verdict, VERDICT_UNKNOWN);
}

static void a_very_long_chain_is_unknown(UNUSED void **state)
{
	struct device *top = add("veth", NULL, NULL);

	for (int i = 0; i < 20000; i++)
		top = add("macvlan", top, NULL);
	FOLLOW(path, .dev = top);

	assert_int_equal(path.verdict, VERDICT_UNKNOWN);
}

/* 10^12 ways lead down. */
static void shared_masters_are_walked_once(UNUSED void **state)
{
	struct device *top = add("veth", NULL, NULL);

	for (int level = 0; level < 12; level++) {
		struct device *master = add("bridge", NULL, NULL);

		for (int port = 0; port < 10; port++)
			add("macvlan", top, master);
		top = master;
	}
	FOLLOW(path, .dev = top);

	assert_int_equal(path.verdict, VERDICT_WHOLE);
	assert_in_range(path.path.way.hops.len, world->devices.len, 2 * world->devices.len);
}

static void many_devices_above_a_large_bridge_share_its_verdict(UNUSED void **state)
{
	struct device *bridge = add("bridge", NULL, NULL), *port = NULL;
	CLEANUP(path_judge_free) struct path_judge judge = { 0 };

	for (int i = 0; i < 1000; i++)
		port = add("veth", NULL, bridge);
	offer(port, OFFLOADS, OFFLOADS & ~F(USO));
	for (int i = 0; i < 9000; i++)
		add("macvlan", bridge, NULL);
	connect_world(world);

	vec_for_each(upper, &bridge->uppers) {
		const struct path_summary summary = path_judge(&judge, *upper, 0);

		assert_int_equal(summary.verdict, VERDICT_MIXED);
		assert_ptr_equal(summary.trouble.dev, port);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_world, free_world)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_checksum_must_suit_the_outer_header),
		TEST(each_family_has_its_own_size_limit),
		TEST(reason_and_fix_name_the_same_limit),
		TEST(no_fix_lets_big_tcp_into_a_tunnel_that_loses_it),
		TEST(a_raised_tunnel_below_a_bridge_is_lowered),
		TEST(a_nic_may_or_may_not_mend_an_overflowed_length),
		TEST(an_unmeasured_release_errs_on_the_safe_side_and_says_so),
		TEST(only_tcp_is_big_and_over_ipv4_only_with_its_own_limit),
		TEST(a_bond_and_a_team_differ_in_their_masks),
		TEST(a_limit_of_the_hardware_has_no_fix),
		TEST(a_nic_without_lists_is_fixed_by_the_other_gro),
		TEST(a_long_merged_packet_needs_a_device_that_takes_chains),
		TEST(generic_xdp_prevents_merging),
		TEST(one_doubtful_port_makes_the_verdict_unknown),
		TEST(a_cycle_is_unknown),
		TEST(a_very_long_chain_is_unknown),
		TEST(shared_masters_are_walked_once),
		TEST(many_devices_above_a_large_bridge_share_its_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
