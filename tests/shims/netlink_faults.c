// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * LD_PRELOAD this to make things go wrong at chosen moments, in front of the real kernel.
 * FAULTS is a list of words: KIND:N for the Nth occasion, KIND:N-M, or KIND:N- for ever after.
 *
 * send    a netlink request is not sent
 * reply   it is carried out, and its reply is lost
 * term    SIGTERM arrives before it
 * run     the shell command FAULT_COMMAND runs before it
 * pause   the same, before a FEATURES_SET
 * ask     the same, before an ethtool ioctl
 * enter   the same, before a step into a namespace or out of it
 * refuse  a FEATURES_SET is not sent
 * deaf    a FEATURES_SET is acknowledged, and does nothing
 * detach  a FEATURES_SET or an ethtool ioctl gets ENODEV, as from a card that is resetting
 * cut     a dump of features ends at once with ENODEV, as when it meets a dying device
 * alloc   an allocation fails
 * absent  the kernel does not know the ethtool family
 * old     it has the family but no messages for features, like Linux 5.6
 *
 * What comes before, or stops, one FEATURES_SET of a burst does so for the whole burst.
 *
 * Each fault that strikes adds a line with its kind to the file FAULT_LOG, and each
 * FEATURES_SET adds "write".
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/util.h"

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define NO_SUCH_COMMAND 255

struct fault {
	const char *kind;
	unsigned long occasions;
};

static bool armed, lose_reply, cut_reply;

__attribute__((constructor)) static void arm(void)
{
	unsetenv("LD_PRELOAD");
	armed = true;
}

static void record(const char *kind)
{
	const struct iovec line[] = { { (void *)kind, strlen(kind) }, { "\n", 1 } };
	const char *path = getenv("FAULT_LOG");
	const int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (fd >= 0 && (writev(fd, line, ARRAY_SIZE(line)) < 0 || close(fd)))
		abort();
}

/* Counts one more occasion for @fault. */
static bool strikes(struct fault *fault)
{
	const char *list = armed ? getenv("FAULTS") : NULL;

	if (!list)
		return false;
	fault->occasions++;
	while ((list = strstr(list, fault->kind))) {
		char *end;
		const unsigned long first = strtoul(list + strlen(fault->kind) + 1, &end, 10);
		const unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

		if (fault->occasions >= first && (!last || fault->occasions <= last)) {
			record(fault->kind);
			return true;
		}
		list = end;
	}
	return false;
}

#define STRIKES(kind)                                   \
	({                                              \
		static struct fault fault = { (kind) }; \
		strikes(&fault);                        \
	})

static int socket_option(int fd, int name)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static ssize_t failure(int errnum)
{
	errno = errnum;
	return -1;
}

static void run_command(void)
{
	/* NOLINTNEXTLINE(cert-env33-c): the test's own command */
	if (system(getenv("FAULT_COMMAND")))
		abort();
}

static bool is_detached(void)
{
	return STRIKES("detach");
}

/* Returns the error with which the request is not sent, or 0. */
static int tamper(struct nlmsghdr *message)
{
	struct genlmsghdr *header = NLMSG_DATA(message);
	char *end = (char *)message + message->nlmsg_len;

	if (message->nlmsg_type == GENL_ID_CTRL) {
		char *name = memmem(message, message->nlmsg_len, ETHTOOL_GENL_NAME,
				    sizeof(ETHTOOL_GENL_NAME));

		if (name && STRIKES("absent"))
			*name = '_';
	} else if (header->cmd == ETHTOOL_MSG_FEATURES_GET) {
		cut_reply = (message->nlmsg_flags & NLM_F_DUMP) && STRIKES("cut");
		if (STRIKES("old"))
			header->cmd = NO_SUCH_COMMAND;
	} else if (header->cmd == ETHTOOL_MSG_FEATURES_SET) {
		/* After the header comes the bitset, whose value and mask we empty. */
		struct nlattr *nest = (void *)((char *)header + GENL_HDRLEN);
		struct nlattr *wanted = (void *)((char *)nest + NLA_ALIGN(nest->nla_len));
		const bool deaf = STRIKES("deaf");

		for (struct nlattr *attr = wanted + 1; deaf && (char *)attr < end;
		     attr = (void *)((char *)attr + NLA_ALIGN(attr->nla_len)))
			if (attr->nla_type != ETHTOOL_A_BITSET_SIZE)
				memset(attr + 1, 0, attr->nla_len - sizeof(*attr));
		if (STRIKES("pause"))
			run_command();
		if (is_detached())
			return ENODEV;
		record("write");
		return STRIKES("refuse") ? ENOBUFS : 0;
	}
	return 0;
}

ssize_t sendto(int fd, const void *buf, size_t n, int flags, const struct sockaddr *addr,
	       socklen_t addr_len)
{
	static struct nlmsghdr copy[512];
	size_t left = n;
	int errnum = 0;

	if (socket_option(fd, SO_DOMAIN) != AF_NETLINK || n > sizeof(copy))
		return NEXT(sendto)(fd, buf, n, flags, addr, addr_len);
	if (STRIKES("term"))
		kill(getpid(), SIGTERM);
	if (STRIKES("run"))
		run_command();
	memcpy(copy, buf, n);
	lose_reply = STRIKES("reply");
	if (STRIKES("send"))
		return failure(ENOBUFS);
	if (socket_option(fd, SO_PROTOCOL) == NETLINK_GENERIC)
		for (struct nlmsghdr *each = copy; !errnum && NLMSG_OK(each, left);
		     each = NLMSG_NEXT(each, left))
			errnum = tamper(each);
	return errnum ? failure(errnum) : NEXT(sendto)(fd, copy, n, flags, addr, addr_len);
}

#ifdef __GLIBC__
typedef unsigned long ioctl_request;
#else
typedef int ioctl_request;
#endif

int ioctl(int fd, ioctl_request request, ...)
{
	va_list args;
	void *argument;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (request == SIOCETHTOOL && STRIKES("ask"))
		run_command();
	if (request == SIOCETHTOOL && is_detached())
		return (int)failure(ENODEV);
	return NEXT(ioctl)(fd, request, argument);
}

ssize_t recvfrom(int fd, void *buf, size_t n, int flags, struct sockaddr *addr, socklen_t *addr_len)
{
	const ssize_t len = NEXT(recvfrom)(fd, buf, n, flags, addr, addr_len);
	struct nlmsghdr *message = buf;

	if (len <= 0 || (flags & MSG_DONTWAIT))
		return len;
	if (lose_reply) {
		lose_reply = false;
		return failure(ENOBUFS);
	}
	if (!cut_reply)
		return len;
	cut_reply = false;
	while (recv(fd, NULL, 0, MSG_DONTWAIT | MSG_TRUNC) > 0)
		;
	message->nlmsg_type = NLMSG_DONE;
	message->nlmsg_len = NLMSG_LENGTH(sizeof(int));
	*(int *)NLMSG_DATA(message) = -ENODEV;
	return message->nlmsg_len;
}

int setns(int fd, int nstype)
{
	if (STRIKES("enter"))
		run_command();
	return NEXT(setns)(fd, nstype);
}

/* glibc's own names for its allocator; dlsym() would allocate. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static bool memory_runs_out(void)
{
	return STRIKES("alloc") && failure(ENOMEM);
}

void *malloc(size_t size)
{
	return memory_runs_out() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return memory_runs_out() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return memory_runs_out() ? NULL : __libc_realloc(ptr, size);
}
