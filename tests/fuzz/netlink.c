// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The input is a run of netlink messages, with which a pretended kernel answers every request.
 * So each parser in src/kernel sees them, and the model sees whatever those make of them.
 * The linker's --wrap puts the pretence in place; nothing reaches the real kernel.
 */
#include <errno.h>
#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/param.h>

#include "fuzz.h"
#include "kernel/fetch.h"
#include "kernel/filters.h"
#include "kernel/kinds.h"
#include "kernel/qdisc.h"
#include "kernel/route.h"
#include "kernel/translations.h"
#include "kernel/watch.h"
#include "model/advice/path.h"
#include "model/net/facts.h"

#define QUESTIONS_MAX 64
#define INPUT_BYTES_MAX 16384
#define MESSAGES_MAX 16

static struct {
	const uint8_t *data;
	size_t size;
	size_t starts[MESSAGES_MAX], count;
	size_t turn;
	uint32_t seq;
	bool answered, one_reply;
} kernel;

int __wrap_netlink_open(struct nl *nl, UNUSED int protocol, UNUSED struct error *err)
{
	*nl = (struct nl){ .socket = (struct mnl_socket *)&kernel };
	return 0;
}

void __wrap_netlink_close(struct nl *nl)
{
	nl->socket = NULL;
}

int __wrap_netlink_subscribe(UNUSED struct nl *nl, UNUSED uint32_t group, UNUSED struct error *err)
{
	return 0;
}

int __wrap_mnl_socket_get_fd(UNUSED const struct mnl_socket *socket)
{
	return -1;
}

/* Every namespace that a link leads to turns out to be our own. */
void __wrap_netns_list(struct netns_places *places, UNUSED struct strings *denied)
{
	vec_push(places,
		 (struct netns_place){ .name = xstrdup("other"), .path = xstrdup("other") });
}

int __wrap_netns_open_place(UNUSED const struct netns_place *place, UNUSED struct error *err)
{
	return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int __wrap_netns_open_own(UNUSED int socket, UNUSED ino_t *inode, struct error *err)
{
	return __wrap_netns_open_place(NULL, err);
}

ssize_t __wrap_mnl_socket_sendto(UNUSED const struct mnl_socket *socket, const void *bytes,
				 size_t len)
{
	const struct nlmsghdr *request = bytes;

	require(len == request->nlmsg_len && len <= sizeof(struct netlink_request));
	kernel.seq = request->nlmsg_seq;
	kernel.one_reply = !(request->nlmsg_flags & (NLM_F_DUMP | NLM_F_ACK));
	kernel.answered = false;
	return (ssize_t)len;
}

/* A request that takes only one reply gets each message in turn. */
static size_t answer(char *buffer)
{
	const size_t first = kernel.one_reply && kernel.count ? kernel.turn++ % kernel.count : 0;
	const size_t skipped = kernel.starts[first];

	memcpy(buffer, kernel.data + skipped, kernel.size - skipped);
	for (size_t i = first; i < kernel.count; i++)
		memcpy(buffer + kernel.starts[i] - skipped + offsetof(struct nlmsghdr, nlmsg_seq),
		       &kernel.seq, sizeof(kernel.seq));
	return kernel.size - skipped;
}

ssize_t __wrap_recvfrom(UNUSED int fd, void *buffer, size_t size, int flags,
			UNUSED struct sockaddr *sender, UNUSED socklen_t *sender_size)
{
	const struct nlmsghdr done = { sizeof(done), NLMSG_DONE, .nlmsg_seq = kernel.seq };
	size_t len = sizeof(done);

	ASAN_UNPOISON_MEMORY_REGION(buffer, size);
	if (kernel.answered && (flags & MSG_DONTWAIT)) {
		kernel.answered = false;
		errno = EAGAIN;
		return -1;
	}
	if (kernel.answered)
		memcpy(buffer, &done, len);
	else
		len = answer(buffer);
	kernel.answered = true;
	/* So that reading past the datagram is caught, although the buffer goes on. */
	ASAN_POISON_MEMORY_REGION((char *)buffer + len, size - len);
	return (ssize_t)len;
}

static void load(const uint8_t *data, size_t size)
{
	kernel = (__typeof__(kernel)){ .data = data, .size = MIN(size, INPUT_BYTES_MAX) };
	for (size_t at = 0; at + NLMSG_HDRLEN <= kernel.size && kernel.count < MESSAGES_MAX;) {
		uint32_t len;

		memcpy(&len, data + at, sizeof(len));
		kernel.starts[kernel.count++] = at;
		at += NLMSG_ALIGN(MAX((size_t)len, NLMSG_HDRLEN));
	}
}

/* The kernel gives the same messages for every request, so the way may never end. */
static int answer_question(void *host, struct netns *ns, const struct question *question,
			   struct fact *fact, struct error *err)
{
	if (ns->world->provider->facts.count > QUESTIONS_MAX)
		return fail(err, STATUS_SYSTEM, "too many questions");
	return fetch_answer(host, ns, question, fact, err);
}

static void follow(struct host *host, struct path_query query)
{
	static struct error failure;
	struct error err;
	struct path path;

	host->world->provider->answer = answer_question;
	host->world->provider->context = host;
	host->world->provider->failure = &failure;
	query.netns = host->world->namespaces.at[0];
	path = path_follow(&query);
	path_free(&path);
	facts_check(host->world, &err);
}

static void collect(uint32_t choice)
{
	static const char *const kinds[] = { "team", "wireguard", "openvswitch", "vxlan", NULL };
	CLEANUP(world_free) struct world world = { 0 };
	CLEANUP(host_close) struct host host = { 0 };
	const struct path_query query = { .flow.to.family = AF_INET, .heeds_rules = true };
	struct error err;
	struct netns *ns;
	struct device *dev;
	AUTO_DEVICES(devices);

	if (host_open(&host, &world, &err))
		world.catalog = sample_world()->catalog;
	ns = world.namespaces.at[0];
	collect_name(&host, ns, "eth0", &dev, &err);
	if (choice & BIT(0))
		route_collect_defaults(&host, ns, &err);
	follow(&host, query);
	if (choice & BIT(1))
		collect_all(&host, ns, &err);
	dev = netns_add_device(ns, 2);
	memcpy(dev->link.qdisc, "mq", sizeof("mq"));
	qdisc_collect(&host, dev, &err);
	vec_push(&dev->filter_parents, (struct filter_parent){ .egress = choice & BIT(2) });
	filters_collect(&host, dev, &err);
	conntrack_ask(&host, ns, &query.flow, &(struct flow){ 0 });
	for (const char *const *kind = kinds; *kind; kind++)
		link_parser_find(*kind)->collect(&host, dev, &err);
	vec_for_each(each, &ns->devices)
		vec_push(&devices, *each);
	if (!fetch_related(&host, &devices,
			   TOPIC_UNDERLAYS | TOPIC_MASTERS | TOPIC_PEER | TOPIC_TABLES, &err) &&
	    choice % 3 == 0) {
		world.live = false;
		world.provider->answer = NULL;
		exercise_model(&world, choice);
	}
	free(snapshot_text(&world));
}

static void on_event(const struct event *event, UNUSED void *context)
{
	require(event->type >= EVENT_RESYNC || strlen(event->dev->name) < DEVICE_NAME_SIZE);
}

static void monitor(void)
{
	struct watch watch = { 0 };
	struct error err;

	kernel.turn = 0;
	if (!watch_open(&watch, NULL, TOPIC_DEFAULT_ROUTES, true, on_event, NULL, &err)) {
		kernel.answered = kernel.one_reply = false;
		watch_read(&watch, &err);
	}
	watch_close(&watch, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	load(data, size);
	collect(hash_of(data, size));
	monitor();
	return 0;
}
