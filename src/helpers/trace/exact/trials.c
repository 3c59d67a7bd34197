// SPDX-License-Identifier: GPL-2.0-or-later
/* The trials of --exact.  Those that send do so over loopback, and nowhere else. */
#include <bpf/btf.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <linux/udp.h>
#include <netinet/ip6.h>
#include <sched.h>
#include <sys/socket.h>

/* After the C library's headers, whose definitions it then leaves alone. */
#include <linux/if.h>

#include "base/descriptors.h"
#include "helpers/trace/exact/exact.h"
#include "kernel/collect.h"
#include "kernel/procfs.h"
#include "model/packet/packet.h"

#define BIG_TCP_SIZE 500000
#define DISCARD_PORT 9
#define STREAM_CHUNK (1 << 20)
#define STREAM_ROUNDS 64

/* The throwaway namespace, and the quirks of the real one. */
struct scratch {
	struct world world;
	struct host host;
	struct quirks *quirks;
};

static void scratch_close(struct scratch *scratch)
{
	host_close(&scratch->host);
	world_free(&scratch->world);
}

static void learn(struct scratch *scratch, enum quirk quirk, bool present)
{
	quirks_learn(scratch->quirks, quirk, present, QUIRK_PROBED);
}

/* A send that ends in any other way teaches nothing. */
static void learn_from_errno(struct scratch *scratch, enum quirk quirk, int errnum, int if_present,
			     int if_absent)
{
	if (errnum == if_present || errnum == if_absent)
		learn(scratch, quirk, errnum == if_present);
}

static struct nlmsghdr *start_link(struct netlink_request *request, uint16_t flags,
				   const char *name)
{
	struct nlmsghdr *message =
		netlink_start(request, RTM_NEWLINK, NLM_F_ACK | flags, sizeof(struct ifinfomsg));

	mnl_attr_put_strz(message, IFLA_IFNAME, name);
	return message;
}

static bool ask(struct scratch *scratch, struct nlmsghdr *message)
{
	struct error ignored;
	struct nl *nl = host_socket(&scratch->host, scratch->world.namespaces.at[0], SOCKET_ROUTE,
				    &ignored);

	return nl && !netlink_talk(nl, message, NULL, NULL, &ignored);
}

/* Also brings it up. */
static bool set_link(struct scratch *scratch, const char *name, uint16_t attr, uint32_t value)
{
	struct netlink_request request;
	struct nlmsghdr *message = start_link(&request, 0, name);
	struct ifinfomsg *header = mnl_nlmsg_get_payload(message);

	header->ifi_flags = header->ifi_change = IFF_UP;
	mnl_attr_put_u32(message, attr, value);
	return ask(scratch, message);
}

static struct device *read_device(struct scratch *scratch, const char *name)
{
	struct device *dev = NULL;
	struct error ignored;

	if (collect_name(&scratch->host, scratch->world.namespaces.at[0], name, &dev, &ignored) ||
	    !dev || collect_link(&scratch->host, dev, &ignored))
		return NULL;
	return dev;
}

/* The device is called after its kind.  @id is for a tunnel, whose first attribute that is. */
static struct device *add_device(struct scratch *scratch, const char *kind, uint32_t id)
{
	struct netlink_request request;
	struct nlmsghdr *message = start_link(&request, NLM_F_CREATE, kind);
	struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO);

	mnl_attr_put_strz(message, IFLA_INFO_KIND, kind);
	if (id) {
		struct nlattr *data = mnl_attr_nest_start(message, IFLA_INFO_DATA);

		mnl_attr_put_u32(message, IFLA_VXLAN_ID, id);
		mnl_attr_nest_end(message, data);
	}
	mnl_attr_nest_end(message, info);
	return modules_would_load_none(kind) && ask(scratch, message) ? read_device(scratch, kind)
								      : NULL;
}

static known_set turn(struct scratch *scratch, struct device *dev, known_set features, bool on)
{
	const struct featset mask =
		featset_and(known_bits(&scratch->world.catalog, features), dev->features.hw);
	struct error ignored;
	struct nl *nl = host_socket(&scratch->host, dev->netns, SOCKET_ETHTOOL, &ignored);

	if (nl)
		ethtool_set(nl, &scratch->host.ethtool, dev->ifindex, NULL,
			    on ? mask : (struct featset){ 0 }, mask, &ignored);
	read_device(scratch, dev->name);
	return device_active(dev);
}

/* Returns the errno, or 0. */
static int send_segments(int fd, const void *to, socklen_t to_size, int size, int count)
{
	static const uint8_t zeroes[UINT16_MAX];

	if (setsockopt(fd, IPPROTO_UDP, UDP_SEGMENT, &size, sizeof(size)))
		return errno;
	return sendto(fd, zeroes, (size_t)size * count, 0, to, to_size) < 0 ? errno : 0;
}

static int send_ipv4(int size, int count)
{
	const struct sockaddr_in to = { AF_INET, htons(DISCARD_PORT),
					.sin_addr = { htonl(INADDR_LOOPBACK) } };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return send_segments(fd, &to, sizeof(to), size, count);
}

/* Loopback's checksum offload is fixed, but __ip6_append_data() uses none behind an option. */
static void try_checksum(struct scratch *scratch)
{
	const struct sockaddr_in6 to = { AF_INET6, htons(DISCARD_PORT),
					 .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	const uint8_t padding[8] = { 0, 0, IP6OPT_PADN, 4 };
	AUTO_CLOSE int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (!setsockopt(fd, IPPROTO_IPV6, IPV6_DSTOPTS, padding, sizeof(padding)))
		learn_from_errno(scratch, QUIRK_SEND_NEEDS_CHECKSUM,
				 send_segments(fd, &to, sizeof(to), 100, 2), EIO, 0);
}

/* Over loopback each call does all its work at once, so nothing here waits. */
static void try_jumbo_header(struct scratch *scratch)
{
	const struct sockaddr_in6 to = { AF_INET6, htons(DISCARD_PORT),
					 .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	const int flags = SOCK_CLOEXEC | SOCK_NONBLOCK, room = 8 * STREAM_CHUNK;
	AUTO_CLOSE int capture = socket(AF_PACKET, SOCK_DGRAM | flags, htons(ETH_P_IPV6));
	AUTO_CLOSE int listener = socket(AF_INET6, SOCK_STREAM | flags, 0);
	AUTO_CLOSE int client = socket(AF_INET6, SOCK_STREAM | flags, 0);
	AUTO_FREE uint8_t *chunk = xcalloc(STREAM_CHUNK, 1);
	AUTO_CLOSE int server = -1;
	struct ip6_hdr header;
	ssize_t len;

	setsockopt(capture, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room));
	if (bind(listener, (const void *)&to, sizeof(to)) || listen(listener, 1) ||
	    (connect(client, (const void *)&to, sizeof(to)) && errno != EINPROGRESS))
		return;
	server = accept4(listener, NULL, NULL, flags);
	for (int round = 0; server >= 0 && round < STREAM_ROUNDS; round++) {
		send(client, chunk, STREAM_CHUNK, MSG_NOSIGNAL);
		recv(server, chunk, STREAM_CHUNK, 0);
		while ((len = recv(capture, &header, sizeof(header), MSG_TRUNC)) > 0) {
			if (len > IPV6_HEADER + IP_PACKET_MAX) {
				learn(scratch, QUIRK_JUMBO_HEADER,
				      header.ip6_nxt == IPPROTO_HOPOPTS);
				return;
			}
		}
	}
}

static void try_sends(struct scratch *scratch)
{
	const uint32_t ethernet_mtu = 1500, jumbo_mtu = 65536;

	if (!set_link(scratch, "lo", IFLA_MTU, ethernet_mtu))
		return;
	learn_from_errno(scratch, QUIRK_SEND_TAKES_128, send_ipv4(8, UDP_SEGMENTS_MAX), 0, EINVAL);
	learn_from_errno(scratch, QUIRK_OVER_MTU_IS_EMSGSIZE, send_ipv4((int)ethernet_mtu, 2),
			 EMSGSIZE, EINVAL);
	try_checksum(scratch);
	if (set_link(scratch, "lo", IFLA_MTU, jumbo_mtu) &&
	    set_link(scratch, "lo", IFLA_GSO_MAX_SIZE, BIG_TCP_SIZE))
		try_jumbo_header(scratch);
}

static void try_bridge(struct scratch *scratch, struct device *port)
{
	struct device *bridge = add_device(scratch, "bridge", 0);

	if (bridge && set_link(scratch, port->name, IFLA_MASTER, bridge->ifindex) &&
	    (turn(scratch, port, F(NOCACHE_COPY), true) & F(NOCACHE_COPY)))
		learn(scratch, QUIRK_MASTERS_KEEP_NOCACHE,
		      turn(scratch, bridge, F(NOCACHE_COPY), true) & F(NOCACHE_COPY));
}

static void try_devices(struct scratch *scratch)
{
	struct device *veth = add_device(scratch, "veth", 0),
		      *vxlan = add_device(scratch, "vxlan", 1);

	if (vxlan)
		learn(scratch, QUIRK_BIG_UDP_TUNNELS, vxlan->link.tso_max_size > LEGACY_MAX_SIZE);
	if (!veth)
		return;
	/* When rx-gro began to mean something on a veth, it went off by default. */
	learn(scratch, QUIRK_VETH_DOES_GRO, !(device_active(veth) & F(GRO)));
	learn(scratch, QUIRK_USO_IS_SOFTWARE_TYPE, device_offered(veth) & F(USO));
	try_bridge(scratch, veth);
	if (device_active(veth) & F(USO))
		learn(scratch, QUIRK_USO_NEEDS_CHECKSUM,
		      !(turn(scratch, veth, F_CSUMS, false) & F(USO)));
}

static int run_trials(struct quirks *quirks, struct error *err)
{
	CLEANUP(scratch_close) struct scratch scratch = { .quirks = quirks };

	if (host_open(&scratch.host, &scratch.world, err))
		return -1;
	try_sends(&scratch);
	try_devices(&scratch);
	return 0;
}

static bool has_member(const struct btf *btf, const char *structure, const char *member)
{
	const int id = btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (streq(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return true;
	return false;
}

/* These two take a guest or a second machine to try, but each came with a name of its own. */
static void look_at_types(struct quirks *quirks)
{
	struct btf *btf = btf__load_vmlinux_btf();

	if (!btf)
		return;
	quirks_learn(quirks, QUIRK_TCP_LIST_GRO,
		     btf__find_by_name_kind(btf, "tcp_gro_lookup", BTF_KIND_FUNC) > 0,
		     QUIRK_OBSERVED);
	quirks_learn(quirks, QUIRK_QUEUE_COUNTS_SEGS, has_member(btf, "qdisc_skb_cb", "pkt_segs"),
		     QUIRK_OBSERVED);
	btf__free(btf);
}

int trials_run(struct host *host, struct error *err)
{
	const int home = host_netns_fd(host, host->world->namespaces.at[0], err);
	int result;

	if (home < 0)
		return -1;
	look_at_types(&host->world->quirks);
	/* CAP_BPF alone makes no namespace.  The notes then say what is still a guess. */
	if (unshare(CLONE_NEWNET))
		return errno == EPERM ? 0
				      : fail_errno(err, errno, "cannot make a network namespace");
	result = run_trials(&host->world->quirks, err);
	if (setns(home, CLONE_NEWNET))
		return fail_errno(err, errno, "cannot return from the throwaway namespace");
	return result;
}
