// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"

#define LIST_PATH "/proc/thread-self/net/netlink"

/* The columns of netlink_native_seq_show() that we use. */
enum column {
	COLUMN_PROTOCOL = 1,
	COLUMN_PORT = 2,
	COLUMN_GROUPS = 3,
	COLUMN_INODE = 9,
	COLUMN_COUNT
};

/* The heading has no numbers, and so gives no inode. */
static void add_line(struct socket_list *list, char *line)
{
	uint64_t values[COLUMN_COUNT];

	line += strcspn(line, " ");
	for (enum column column = COLUMN_PROTOCOL; column < COLUMN_COUNT; column++)
		values[column] = strtoull(line, &line, column == COLUMN_GROUPS ? 16 : 10);
	if (!values[COLUMN_INODE] || values[COLUMN_PROTOCOL] >= MAX_LINKS)
		return;
	list->protocols |= BIT(values[COLUMN_PROTOCOL]);
	if (values[COLUMN_PROTOCOL] == NETLINK_ROUTE)
		vec_push(list, (struct listed_socket){ (uint32_t)values[COLUMN_PORT],
						       (uint32_t)values[COLUMN_GROUPS],
						       values[COLUMN_INODE] });
}

static int read_here(void *list, struct error *err)
{
	FILE *stream = fopen(LIST_PATH, "re");
	char line[256];

	if (!stream)
		return fail_errno(err, errno, "cannot read " LIST_PATH);
	while (fgets(line, sizeof(line), stream))
		add_line(list, line);
	if (ferror(stream) | fclose(stream))
		return fail(err, STATUS_SYSTEM, "cannot read " LIST_PATH);
	return 0;
}

int socket_list_read(struct host *host, const struct netns *ns, struct socket_list *list,
		     struct error *err)
{
	return host_visit(host, ns, read_here, list, err);
}

/* The kernel has a socket of its own for each protocol that it speaks. */
uint32_t procfs_protocols(struct host *host)
{
	CLEANUP(socket_list_free) struct socket_list list = { 0 };
	struct error ignored;

	if (!host->protocols && !read_here(&list, &ignored))
		host->protocols = list.protocols;
	return host->protocols;
}

bool modules_would_load_none(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s", name);

	return !access(path, F_OK) ||
	       (access("/proc/modules", F_OK) && !access("/proc/self", F_OK));
}

struct sysctl {
	const char *name;
	unsigned long value;
};

static int read_sysctl(void *context, UNUSED struct error *err)
{
	struct sysctl *sysctl = context;
	AUTO_FREE char *path = xasprintf("/proc/sys/net/%s", sysctl->name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0)
		sysctl->value = strtoul(text, NULL, 10);
	return 0;
}

unsigned long procfs_sysctl(struct host *host, const struct netns *ns, const char *name)
{
	struct sysctl sysctl = { name, 0 };
	struct error ignored;

	host_visit(host, ns, read_sysctl, &sysctl, &ignored);
	return sysctl.value;
}

#define VALUE_SIZE (3 * HW_ADDRESS_MAX + 1)

static bool read_value(int root, const struct device *dev, const char *attribute,
		       char value[VALUE_SIZE])
{
	AUTO_FREE char *path = xasprintf("class/net/%s/%s", dev->name, attribute);
	AUTO_CLOSE int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
	const ssize_t len = fd < 0 ? -1 : read(fd, value, VALUE_SIZE - 1);

	if (len <= 0)
		return false;
	value[len] = '\0';
	value[strcspn(value, "\n")] = '\0';
	return true;
}

/* A sysfs shows the namespace that mounted it, which need not be the device's. */
static bool shows(int root, const struct device *dev)
{
	char value[VALUE_SIZE], own[VALUE_SIZE];

	return read_value(root, dev, "ifindex", value) &&
	       strtoul(value, NULL, 10) == dev->ifindex &&
	       read_value(root, dev, "address", value) &&
	       streq(value, hw_address_format(&dev->link.address, own));
}

/* One that is attached nowhere, and goes with its descriptor. */
static int mount_here(void *root, UNUSED struct error *err)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC);

	if (context >= 0 && !syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		*(int *)root =
			(int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	return 0;
}

/* Negative if there is none to be had. */
static int open_sysfs(struct host *host, const struct device *dev)
{
	int root = open("/sys", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct error ignored;

	if (!shows(root, dev)) {
		descriptors_close(&root);
		host_visit(host, dev->netns, mount_here, &root, &ignored);
	}
	return root;
}

bool sysfs_read_number(struct host *host, const struct device *dev, const char *attribute,
		       unsigned long *number)
{
	AUTO_CLOSE int root = open_sysfs(host, dev);
	char value[VALUE_SIZE];

	if (!read_value(root, dev, attribute, value))
		return false;
	*number = strtoul(value, NULL, 0);
	return true;
}

unsigned long sysfs_sum_tx_queues(struct host *host, const struct device *dev,
				  const char *attribute)
{
	AUTO_CLOSE int root = open_sysfs(host, dev);
	unsigned long sum = 0;

	for (unsigned int queue = 0;; queue++) {
		AUTO_FREE char *path = xasprintf("queues/tx-%u/%s", queue, attribute);
		char value[VALUE_SIZE];

		if (!read_value(root, dev, path, value))
			return sum;
		sum += strtoul(value, NULL, 10);
	}
}
