// SPDX-License-Identifier: GPL-2.0-or-later
/* Namespaces, then devices, then addresses and routes, all made with libnl. */
#include "helpers/traffic/lab.h"

#include <errno.h>
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <netlink/route/addr.h>
#include <netlink/route/link/macvlan.h>
#include <netlink/route/link/veth.h>
#include <netlink/route/link/vxlan.h>
#include <netlink/route/neighbour.h>
#include <netlink/route/route.h>
#include <sched.h>
#include <unistd.h>

/* After the C library's headers, whose definitions they then leave alone. */
#include <linux/fou.h>
#include <linux/if_team.h>
#include <linux/if_tunnel.h>

#include "base/clock.h"

enum {
	FOU_PORT = 5555,
	VXLAN_PORT = 4789,
	KERNEL_WAIT_MS = 10000,
	POLL_US = 1000,
};

static void put_link(struct rtnl_link **link)
{
	rtnl_link_put(*link);
}

static void put_address(struct nl_addr **address)
{
	nl_addr_put(*address);
}

#define AUTO_LINK CLEANUP(put_link)
#define AUTO_ADDRESS CLEANUP(put_address)

/* Turns a libnl result into 0, or into -1 and "cannot @action @name". */
static int libnl_result(int result, const char *action, const char *name, struct error *err)
{
	switch (-result) {
	case NLE_PERM:
	case NLE_NOACCESS:
		return fail_errno(err, EPERM, "cannot %s %s", action, name);
	case NLE_NODEV:
		return fail_errno(err, ENODEV, "cannot %s %s", action, name);
	default:
		if (result >= 0)
			return 0;
		return fail(err, STATUS_SYSTEM, "cannot %s %s: %s", action, name,
			    nl_geterror(result));
	}
}

/* Returns @object, which one of libnl's constructors made. */
static NEVER_NULL void *allocated(void *object)
{
	if (!object)
		fatal_out_of_memory();
	return object;
}

static struct nl_addr *libnl_address(const struct endpoint *endpoint)
{
	if (endpoint->sa.sa_family == AF_INET)
		return allocated(
			nl_addr_build(AF_INET, &endpoint->in.sin_addr, sizeof(struct in_addr)));
	return allocated(
		nl_addr_build(AF_INET6, &endpoint->in6.sin6_addr, sizeof(struct in6_addr)));
}

static struct rtnl_link *new_link(const char *name)
{
	struct rtnl_link *link = allocated(rtnl_link_alloc());

	rtnl_link_set_name(link, name);
	return link;
}

static int set_up(struct nl_sock *rtnl, const char *name, bool up, struct error *err)
{
	AUTO_LINK struct rtnl_link *link = new_link(name);

	(up ? rtnl_link_set_flags : rtnl_link_unset_flags)(link, IFF_UP);
	return libnl_result(rtnl_link_add(rtnl, link, 0), up ? "set up" : "take down", name, err);
}

/* Namespaces */

static int write_file(const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	/* Containers mount /proc/sys read-only. */
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return fail_errno(err, errno == EROFS ? EPERM : errno, "cannot write %s", path);
	return 0;
}

int lab_gain_privilege(struct error *err)
{
	AUTO_FREE char *uid_map = xasprintf("0 %u 1", geteuid());
	AUTO_FREE char *gid_map = xasprintf("0 %u 1", getegid());

	/* CAP_SYS_ADMIN makes a namespace, but using it takes CAP_NET_ADMIN. */
	if (!unshare(CLONE_NEWNET)) {
		AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

		if (!udp_set_option(fd, SOL_SOCKET, SO_DEBUG, 1))
			return 0;
	}
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET))
		return fail(
			err, STATUS_DENIED,
			"cannot create a network namespace: %s; that takes root, or a system that allows user namespaces",
			strerror(errno));
	if (write_file("/proc/self/setgroups", "deny", err) ||
	    write_file("/proc/self/uid_map", uid_map, err) ||
	    write_file("/proc/self/gid_map", gid_map, err))
		return fail_prefix(err, "cannot use a user namespace");
	return 0;
}

static int create_node(struct lab *lab, enum node node, struct error *err)
{
	int netns =
		unshare(CLONE_NEWNET) ? -1 : open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	struct nl_sock *rtnl;

	if (netns < 0)
		return fail_errno(err, errno, "cannot create a network namespace");
	rtnl = allocated(nl_socket_alloc());
	lab->nodes[node].netns = netns;
	lab->nodes[node].rtnl = rtnl;
	if (libnl_result(nl_connect(rtnl, NETLINK_ROUTE), "open", "rtnetlink", err))
		return -1;
	return set_up(rtnl, "lo", true, err);
}

int lab_enter(struct lab *lab, enum node node, struct error *err)
{
	if (!lab->nodes[node].rtnl)
		return create_node(lab, node, err);
	if (setns(lab->nodes[node].netns, CLONE_NEWNET))
		return fail_errno(err, errno, "cannot enter a network namespace");
	return 0;
}

struct lab_device lab_device(const struct lab *lab, const char *name)
{
	vec_for_each(device, &lab->devices)
		if (streq(device->name, name))
			return *device;
	abort();
}

int lab_sysctl(struct lab *lab, enum node node, const char *name, const char *value,
	       struct error *err)
{
	AUTO_FREE char *path = xasprintf("/proc/sys/net/%s", name);

	return lab_enter(lab, node, err) ? -1 : write_file(path, value, err);
}

void lab_free(struct lab *lab)
{
	for (enum node node = 0; node < NODES; node++) {
		if (lab->nodes[node].rtnl) {
			nl_socket_free(lab->nodes[node].rtnl);
			close(lab->nodes[node].netns);
		}
	}
	vec_free(&lab->devices);
	*lab = (struct lab){ 0 };
}

/* Devices */

static struct nl_msg *new_request(uint8_t command, uint8_t version)
{
	struct nl_msg *msg = allocated(nlmsg_alloc());

	if (!genlmsg_put(msg, NL_AUTO_PORT, NL_AUTO_SEQ, 0, 0, 0, command, version))
		fatal_out_of_memory();
	return msg;
}

/* Frees @msg.  Each family here is named after its module. */
static int send_request(const char *family, struct nl_msg *msg, struct error *err)
{
	struct nl_sock *sock = allocated(nl_socket_alloc());
	const int id = genl_connect(sock) ?: genl_ctrl_resolve(sock, family);
	int result = id;

	nlmsg_hdr(msg)->nlmsg_type = (uint16_t)id;
	if (id < 0)
		nlmsg_free(msg);
	else
		result = nl_send_sync(sock, msg);
	nl_socket_free(sock);
	if (id == -NLE_OBJ_NOTFOUND)
		return fail(err, STATUS_NOT_FOUND,
			    "this kernel has no %s support, or its module is not loaded", family);
	/* team_nl_cmd_options_set() acts, then returns ESRCH if nobody hears its notification. */
	if (result == -NLE_OBJ_NOTFOUND && streq(family, TEAM_GENL_NAME))
		return 0;
	if (result == -NLE_PERM)
		return fail(err, STATUS_DENIED, "setting up %s takes real root", family);
	return libnl_result(result, "set up", family, err);
}

static int listen_for_fou(uint8_t protocol, struct error *err)
{
	struct nl_msg *msg = new_request(FOU_CMD_ADD, FOU_GENL_VERSION);

	if (nla_put_u16(msg, FOU_ATTR_PORT, htons(FOU_PORT)) ||
	    nla_put_u8(msg, FOU_ATTR_AF, AF_INET) || nla_put_u8(msg, FOU_ATTR_IPPROTO, protocol) ||
	    nla_put_u8(msg, FOU_ATTR_TYPE, FOU_ENCAP_DIRECT))
		fatal_out_of_memory();
	return send_request(FOU_GENL_NAME, msg, err);
}

/* Without teamd, a team has no mode and transmits nothing. */
static int set_team_mode(int ifindex, struct error *err)
{
	struct nl_msg *msg = new_request(TEAM_CMD_OPTIONS_SET, TEAM_GENL_VERSION);
	struct nlattr *list, *item;

	if (nla_put_u32(msg, TEAM_ATTR_TEAM_IFINDEX, ifindex))
		fatal_out_of_memory();
	list = allocated(nla_nest_start(msg, TEAM_ATTR_LIST_OPTION));
	item = allocated(nla_nest_start(msg, TEAM_ATTR_ITEM_OPTION));
	if (nla_put_string(msg, TEAM_ATTR_OPTION_NAME, "mode") ||
	    nla_put_u8(msg, TEAM_ATTR_OPTION_TYPE, NLA_STRING) ||
	    nla_put_string(msg, TEAM_ATTR_OPTION_DATA, "roundrobin"))
		fatal_out_of_memory();
	nla_nest_end(msg, item);
	nla_nest_end(msg, list);
	return send_request(TEAM_GENL_NAME, msg, err);
}

struct fou_tunnel {
	const char *kind;
	uint8_t protocol;
	/* The types of its attributes. */
	int local, remote, encap_type, encap_port;
};

static const struct fou_tunnel fou_tunnels[] = {
	{ "gre", IPPROTO_GRE, IFLA_GRE_LOCAL, IFLA_GRE_REMOTE, IFLA_GRE_ENCAP_TYPE,
	  IFLA_GRE_ENCAP_DPORT },
	{ "ipip", IPPROTO_IPIP, IFLA_IPTUN_LOCAL, IFLA_IPTUN_REMOTE, IFLA_IPTUN_ENCAP_TYPE,
	  IFLA_IPTUN_ENCAP_DPORT },
	{ "sit", IPPROTO_IPV6, IFLA_IPTUN_LOCAL, IFLA_IPTUN_REMOTE, IFLA_IPTUN_ENCAP_TYPE,
	  IFLA_IPTUN_ENCAP_DPORT },
};

static const struct fou_tunnel *find_fou_tunnel(const char *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(fou_tunnels); i++)
		if (streq(fou_tunnels[i].kind, kind))
			return &fou_tunnels[i];
	return NULL;
}

static struct rtnl_link *get_link(struct lab *lab, enum node node, const char *name,
				  struct error *err)
{
	struct rtnl_link *link = NULL;

	libnl_result(rtnl_link_get_kernel(lab->nodes[node].rtnl, 0, name, &link), "read", name,
		     err);
	return link;
}

int lab_adopt_link(struct lab *lab, enum node node, const char *name, struct error *err)
{
	AUTO_LINK struct rtnl_link *link = get_link(lab, node, name, err);

	if (!link)
		return -1;
	vec_push(&lab->devices, (struct lab_device){ name, node, rtnl_link_get_ifindex(link) });
	return 0;
}

int lab_count_packets(struct lab *lab, const char *name, bool received, uint64_t *packets,
		      struct error *err)
{
	AUTO_LINK struct rtnl_link *link = get_link(lab, lab_device(lab, name).node, name, err);

	if (!link)
		return -1;
	*packets = rtnl_link_get_stat(link, received ? RTNL_LINK_RX_PACKETS : RTNL_LINK_TX_PACKETS);
	return 0;
}

/* libnl 3.7 has no setters for FOU, so the attributes are appended to its request. */
static int create_fou_tunnel(struct nl_sock *rtnl, struct rtnl_link *link,
			     const struct link_spec *spec, const struct fou_tunnel *tunnel)
{
	struct nlattr *info, *data;
	struct nl_msg *msg;
	int result = rtnl_link_build_add_request(link, NLM_F_CREATE | NLM_F_EXCL, &msg);

	if (result < 0)
		return result;
	info = allocated(nla_nest_start(msg, IFLA_LINKINFO));
	if (nla_put_string(msg, IFLA_INFO_KIND, tunnel->kind))
		fatal_out_of_memory();
	data = allocated(nla_nest_start(msg, IFLA_INFO_DATA));
	if (nla_put_u32(msg, tunnel->local, spec->local.in.sin_addr.s_addr) ||
	    nla_put_u32(msg, tunnel->remote, spec->remote.in.sin_addr.s_addr) ||
	    nla_put_u16(msg, tunnel->encap_type, TUNNEL_ENCAP_FOU) ||
	    nla_put_u16(msg, tunnel->encap_port, htons(FOU_PORT)))
		fatal_out_of_memory();
	nla_nest_end(msg, data);
	nla_nest_end(msg, info);
	return nl_send_sync(rtnl, msg);
}

static void describe(struct rtnl_link *link, const struct link_spec *spec)
{
	rtnl_link_set_name(link, spec->name);
	if (spec->mtu)
		rtnl_link_set_mtu(link, spec->mtu);
}

static int create_veth(struct lab *lab, const struct link_spec *spec)
{
	struct rtnl_link *link = allocated(rtnl_link_veth_alloc());
	struct rtnl_link *peer = rtnl_link_veth_get_peer(link);
	int result;

	describe(link, spec);
	describe(peer, &(struct link_spec){ .name = spec->peer, .mtu = spec->mtu });
	rtnl_link_set_ns_fd(peer, lab->nodes[spec->peer_node].netns);
	result = rtnl_link_add(lab->nodes[spec->node].rtnl, link, NLM_F_CREATE | NLM_F_EXCL);
	rtnl_link_put(peer);
	rtnl_link_veth_release(link);
	return result;
}

static int create_other(struct lab *lab, const struct link_spec *spec)
{
	const struct fou_tunnel *tunnel = find_fou_tunnel(spec->kind);
	struct nl_sock *rtnl = lab->nodes[spec->node].rtnl;
	AUTO_LINK struct rtnl_link *link = allocated(rtnl_link_alloc());

	describe(link, spec);
	if (tunnel)
		return create_fou_tunnel(rtnl, link, spec, tunnel);
	if (rtnl_link_set_type(link, spec->kind))
		fatal_out_of_memory();
	if (streq(spec->kind, "macvlan")) {
		rtnl_link_set_link(link, lab_device(lab, spec->lower).ifindex);
		rtnl_link_macvlan_set_mode(link, MACVLAN_MODE_BRIDGE);
	} else if (streq(spec->kind, "vxlan")) {
		AUTO_ADDRESS struct nl_addr *local = libnl_address(&spec->local);
		AUTO_ADDRESS struct nl_addr *remote = libnl_address(&spec->remote);

		rtnl_link_vxlan_set_id(link, 1);
		rtnl_link_vxlan_set_port(link, VXLAN_PORT);
		rtnl_link_vxlan_set_local(link, local);
		rtnl_link_vxlan_set_group(link, remote);
	}
	return rtnl_link_add(rtnl, link, NLM_F_CREATE | NLM_F_EXCL);
}

static int add_port(struct lab *lab, const struct link_spec *spec, struct error *err)
{
	const int master = lab_device(lab, spec->name).ifindex;
	struct nl_sock *rtnl = lab->nodes[spec->node].rtnl;
	AUTO_LINK struct rtnl_link *port = new_link(spec->lower);

	if (streq(spec->kind, "team") && set_team_mode(master, err))
		return -1;
	if (set_up(rtnl, spec->lower, false, err))
		return -1;
	rtnl_link_set_master(port, master);
	return libnl_result(rtnl_link_add(rtnl, port, 0), "make a port of", spec->lower, err);
}

static int finish_link(struct lab *lab, enum node node, const char *name, struct error *err)
{
	return lab_adopt_link(lab, node, name, err)
		       ? -1
		       : set_up(lab->nodes[node].rtnl, name, true, err);
}

int lab_add_link(struct lab *lab, const struct link_spec *spec, struct error *err)
{
	const struct fou_tunnel *tunnel = find_fou_tunnel(spec->kind);
	int result;

	if (spec->peer && lab_enter(lab, spec->peer_node, err))
		return -1;
	if (lab_enter(lab, spec->node, err))
		return -1;
	if (tunnel && listen_for_fou(tunnel->protocol, err))
		return -1;
	result = spec->peer ? create_veth(lab, spec) : create_other(lab, spec);
	if (result == -NLE_OPNOTSUPP)
		return fail(err, STATUS_NOT_FOUND, "this kernel has no %s devices", spec->kind);
	if (libnl_result(result, "create", spec->name, err) ||
	    finish_link(lab, spec->node, spec->name, err))
		return -1;
	if (spec->peer)
		return finish_link(lab, spec->peer_node, spec->peer, err);
	return spec->lower && !streq(spec->kind, "macvlan") ? add_port(lab, spec, err) : 0;
}

/* Addresses and routes */

struct endpoint lab_address(int family, uint8_t subnet, uint8_t host, uint16_t port)
{
	const struct address ipv4 = { .family = AF_INET, .bytes = { 198, 18, subnet, host } };
	const struct address ipv6 = { .family = AF_INET6,
				      .bytes = { 0x20, 0x01, 0, 2, [7] = subnet, [15] = host } };

	return endpoint_of(family == AF_INET ? &ipv4 : &ipv6, 0, port);
}

/* Returns 1, 0 or a libnl error. */
static int has_local_route(struct nl_sock *rtnl, const struct endpoint *address)
{
	AUTO_ADDRESS struct nl_addr *wanted = libnl_address(address);
	struct nl_cache *routes;
	int result = rtnl_route_alloc_cache(rtnl, address->sa.sa_family, 0, &routes);

	if (result < 0)
		return result;
	for (struct nl_object *at = nl_cache_get_first(routes); at; at = nl_cache_get_next(at)) {
		struct rtnl_route *route = (struct rtnl_route *)at;

		if (rtnl_route_get_type(route) == RTN_LOCAL &&
		    nl_addr_cmp(rtnl_route_get_dst(route), wanted) == 0)
			result = 1;
	}
	nl_cache_free(routes);
	return result;
}

/* Even without DAD, an IPv6 address takes no packets until addrconf_dad_work() has run. */
static int await_local_route(struct nl_sock *rtnl, const struct endpoint *address)
{
	int64_t deadline = now_ms() + KERNEL_WAIT_MS;
	int result;

	while (!(result = has_local_route(rtnl, address))) {
		if (now_ms() > deadline)
			return -NLE_AGAIN;
		usleep(POLL_US);
	}
	return result;
}

int lab_add_address(struct lab *lab, const char *name, const struct endpoint *address,
		    struct error *err)
{
	struct lab_device device = lab_device(lab, name);
	struct rtnl_addr *request = allocated(rtnl_addr_alloc());
	AUTO_ADDRESS struct nl_addr *local = libnl_address(address);
	bool ipv6 = address->sa.sa_family == AF_INET6;
	int result;

	nl_addr_set_prefixlen(local, ipv6 ? 64 : 24);
	rtnl_addr_set_ifindex(request, device.ifindex);
	rtnl_addr_set_local(request, local);
	rtnl_addr_set_flags(request, IFA_F_NODAD);
	result = rtnl_addr_add(lab->nodes[device.node].rtnl, request, 0);
	rtnl_addr_put(request);
	/* Not built, or disabled by default in new namespaces. */
	if (ipv6 && (result == -NLE_OPNOTSUPP || result == -NLE_NOACCESS))
		return fail(err, STATUS_NOT_FOUND, "this kernel has no IPv6");
	if (ipv6 && !result)
		result = await_local_route(lab->nodes[device.node].rtnl, address);
	return libnl_result(result, "give an address to", name, err);
}

/* The kernel starts a device's queue some time after its carrier; until then it drops. */
static struct rtnl_link *await_running(struct lab *lab, const char *name, struct error *err)
{
	int64_t deadline = now_ms() + KERNEL_WAIT_MS;
	struct rtnl_link *link;

	while ((link = get_link(lab, lab_device(lab, name).node, name, err)) &&
	       !(rtnl_link_get_flags(link) & IFF_RUNNING)) {
		rtnl_link_put(link);
		if (now_ms() > deadline) {
			error_set(err, STATUS_SYSTEM, "%s did not come up", name);
			return NULL;
		}
		usleep(POLL_US);
	}
	return link;
}

/* No address resolution: nothing waits for it, and it stays out of the packet counts. */
static int add_neighbour(struct lab *lab, const char *name, const struct endpoint *address,
			 struct rtnl_link *owner, struct error *err)
{
	struct lab_device device = lab_device(lab, name);
	AUTO_ADDRESS struct nl_addr *destination = libnl_address(address);
	struct rtnl_neigh *request;
	int result;

	if (rtnl_link_get_flags(owner) & IFF_NOARP)
		return 0;
	request = allocated(rtnl_neigh_alloc());
	rtnl_neigh_set_ifindex(request, device.ifindex);
	rtnl_neigh_set_dst(request, destination);
	rtnl_neigh_set_lladdr(request, rtnl_link_get_addr(owner));
	rtnl_neigh_set_state(request, NUD_PERMANENT);
	result =
		rtnl_neigh_add(lab->nodes[device.node].rtnl, request, NLM_F_CREATE | NLM_F_REPLACE);
	rtnl_neigh_put(request);
	return libnl_result(result, "add a neighbour of", name, err);
}

static int add_host(struct lab *lab, const char *name, struct endpoint address, const char *other,
		    struct error *err)
{
	AUTO_LINK struct rtnl_link *link = await_running(lab, name, err);

	if (!link || lab_add_address(lab, name, &address, err))
		return -1;
	return add_neighbour(lab, other, &address, link, err);
}

int lab_join(struct lab *lab, int family, uint8_t subnet, const char *first, const char *second,
	     struct error *err)
{
	if (add_host(lab, first, lab_address(family, subnet, 1, 0), second, err))
		return -1;
	return add_host(lab, second, lab_address(family, subnet, 2, 0), first, err);
}

int lab_add_route(struct lab *lab, const char *name, const struct endpoint *to,
		  const struct endpoint *via, uint32_t mtu, struct error *err)
{
	const struct endpoint anywhere = { .sa.sa_family = via->sa.sa_family };
	struct lab_device device = lab_device(lab, name);
	AUTO_ADDRESS struct nl_addr *destination = libnl_address(to ? to : &anywhere);
	AUTO_ADDRESS struct nl_addr *gateway = libnl_address(via);
	struct rtnl_route *route = allocated(rtnl_route_alloc());
	struct rtnl_nexthop *hop = allocated(rtnl_route_nh_alloc());
	int result;

	if (!to)
		nl_addr_set_prefixlen(destination, 0);
	rtnl_route_set_dst(route, destination);
	rtnl_route_nh_set_ifindex(hop, device.ifindex);
	rtnl_route_nh_set_gateway(hop, gateway);
	rtnl_route_add_nexthop(route, hop);
	if (mtu)
		rtnl_route_set_metric(route, RTAX_MTU, mtu);
	result = rtnl_route_add(lab->nodes[device.node].rtnl, route, NLM_F_EXCL);
	rtnl_route_put(route);
	return libnl_result(result, "add a route through", name, err);
}
