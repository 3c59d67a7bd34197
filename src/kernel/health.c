// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/health.h"

#include <fcntl.h>
#include <sys/klog.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "kernel/procfs.h"

#define SYSLOG_ACTION_READ_ALL 3
/* The largest buffer that distributions configure. */
#define LOG_MAX (1 << 20)

static void read_table(const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t len = 0;
	ssize_t got;

	while (fd >= 0 && (got = read(fd, text + len, size - 1 - len)) > 0)
		len += got;
	text[len] = '\0';
}

/* In snmp, each protocol has a line of names and then one of values. */
static uint64_t snmp_value(const char *table, const char *protocol, const char *name)
{
	const char *names = strstr(table, protocol);
	const char *value = names ? strstr(names + 1, protocol) : NULL;
	const char *column = value ? strstr(names, name) : NULL;

	if (!column || column > value)
		return 0;
	for (const char *at = names; value && at <= column; at++)
		if (*at == ' ')
			value = strchr(value + 1, ' ');
	return value ? strtoull(value, NULL, 10) : 0;
}

static uint64_t snmp6_value(const char *table, const char *name)
{
	const char *line = strstr(table, name);

	return line ? strtoull(line + strlen(name), NULL, 10) : 0;
}

static int read_counters(void *context, UNUSED struct error *err)
{
	char ipv4[8192], ipv6[16384];
	struct netns *ns = context;

	read_table("/proc/thread-self/net/snmp", ipv4, sizeof(ipv4));
	read_table("/proc/thread-self/net/snmp6", ipv6, sizeof(ipv6));
	/* TCP counts both families as one. */
	ns->tcp.bad = snmp_value(ipv4, "\nTcp:", " InCsumErrors");
	if (ns->tcp.bad)
		ns->tcp.received = snmp_value(ipv4, "\nTcp:", " InSegs");
	ns->udp.bad = snmp_value(ipv4, "\nUdp:", " InCsumErrors") +
		      snmp6_value(ipv6, "\nUdp6InCsumErrors");
	if (ns->udp.bad)
		ns->udp.received = snmp_value(ipv4, "\nUdp:", " InDatagrams") +
				   snmp_value(ipv4, "\nUdp:", " NoPorts") +
				   snmp_value(ipv4, "\nUdp:", " InErrors") +
				   snmp6_value(ipv6, "\nUdp6InDatagrams") +
				   snmp6_value(ipv6, "\nUdp6NoPorts") +
				   snmp6_value(ipv6, "\nUdp6InErrors");
	/* No other namespace has the settings that are about the whole machine. */
	ns->is_initial = !access("/proc/sys/net/core/netdev_max_backlog", F_OK);
	return 0;
}

void health_collect(struct host *host, struct netns *ns)
{
	struct error ignored;

	host_visit(host, ns, read_counters, ns, &ignored);
	vec_for_each(dev, &ns->devices)
		if ((*dev)->kind->is_nic && !(*dev)->gone)
			(*dev)->tx_timeouts =
				(uint32_t)sysfs_sum_tx_queues(host, *dev, "tx_timeout");
}

/* It takes one call, where /dev/kmsg takes one for each line, and it never waits. */
char *health_read_log(size_t *len)
{
	char *text = xreallocarray(NULL, LOG_MAX, 1);
	const int got = klogctl(SYSLOG_ACTION_READ_ALL, text, LOG_MAX);

	if (got < 0) {
		free(text);
		return NULL;
	}
	*len = got;
	return text;
}
