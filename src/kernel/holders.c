// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/holders.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

/* A busy server has a million sockets, and each would cost us a system call. */
#define DESCRIPTORS_SEEN_MAX 1024

struct search {
	struct netns_places *places;
	void *seen; /* a tsearch() tree of the inodes of network and mount namespaces */
	dev_t nsfs;
};

static int compare_inodes(const void *left, const void *right)
{
	const ino_t a = *(const ino_t *)left, b = *(const ino_t *)right;

	return (a > b) - (a < b);
}

static bool is_seen(const struct search *search, ino_t inode)
{
	return tfind(&inode, &search->seen, compare_inodes);
}

/* Returns whether @inode is new. */
static bool see(struct search *search, ino_t inode)
{
	ino_t *key;

	if (is_seen(search, inode))
		return false;
	key = xcalloc(1, sizeof(*key));
	*key = inode;
	if (!tsearch(key, &search->seen, compare_inodes))
		fatal_out_of_memory();
	return true;
}

static bool is_new_namespace(struct search *search, const char *path, ino_t *inode)
{
	struct stat status;

	if (stat(path, &status) || status.st_dev != search->nsfs)
		return false;
	*inode = status.st_ino;
	return see(search, *inode);
}

static void add(struct search *search, const char *path)
{
	ino_t inode;

	if (is_new_namespace(search, path, &inode))
		vec_push(search->places,
			 (struct netns_place){ xstrdup(path), xstrdup(path), inode });
}

/* mountinfo writes a space, a tab, a newline and a backslash in octal. */
static void unescape_octal(char *text)
{
	for (const char *from = text; (*text = *from++); text++) {
		if (*text != '\\' || strspn(from, "01234567") < 3)
			continue;
		*text = (char)((from[0] - '0') << 6 | (from[1] - '0') << 3 | (from[2] - '0'));
		from += 3;
	}
}

/* @root is where we find the root directory of @process.  A mount's own root names the inode. */
static void add_mounts(struct search *search, const char *process, const char *root)
{
	AUTO_FREE char *mount_ns = xasprintf("/proc/%s/ns/mnt", process);
	AUTO_FREE char *table = xasprintf("/proc/%s/mountinfo", process);
	AUTO_FREE char *line = NULL;
	FILE *stream;
	ino_t inode;

	if (!is_new_namespace(search, mount_ns, &inode) || !(stream = fopen(table, "re")))
		return;
	for (size_t size = 0; getline(&line, &size, stream) > 0;) {
		char *rest = line, *fields[5] = { 0 };
		AUTO_FREE char *path = NULL;
		const char *number;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = strsep(&rest, " ");
		number = rest ? skip_prefix(fields[3], "net:[") : NULL;
		if (!number || is_seen(search, strtoull(number, NULL, 10)))
			continue;
		unescape_octal(fields[4]);
		path = xasprintf("%s%s", root, fields[4]);
		add(search, path);
	}
	fclose(stream);
}

/* The next entry that is a number, or NULL. */
static const char *next_number(DIR *directory)
{
	const struct dirent *entry;

	while (directory && (entry = readdir(directory)))
		if (netns_name_is_pid(entry->d_name))
			return entry->d_name;
	return NULL;
}

static void close_directory(DIR **directory)
{
	if (*directory)
		closedir(*directory);
}

static void add_threads(struct search *search, const char *pid)
{
	AUTO_FREE char *list = xasprintf("/proc/%s/task", pid);
	CLEANUP(close_directory) DIR *directory = opendir(list);

	for (const char *tid; (tid = next_number(directory));) {
		AUTO_FREE char *path = xasprintf("%s/%s/ns/net", list, tid);

		if (!streq(tid, pid))
			add(search, path);
	}
}

/*
 * The link comes first, because stat() can hang on a file of a dead server.  A namespace that was
 * opened by a name that has since been unmounted reads as "/".
 */
static void add_descriptors(struct search *search, const char *pid)
{
	AUTO_FREE char *list = xasprintf("/proc/%s/fd", pid);
	CLEANUP(close_directory) DIR *directory = opendir(list);
	const char *fd;

	for (int count = 0; count < DESCRIPTORS_SEEN_MAX && (fd = next_number(directory));
	     count++) {
		char target[sizeof("net:[")] = "";
		AUTO_FREE char *path = NULL;

		if (readlinkat(dirfd(directory), fd, target, sizeof(target) - 1) < 0 ||
		    (!streq(target, "net:[") && !streq(target, "/")))
			continue;
		path = xasprintf("%s/%s", list, fd);
		add(search, path);
	}
}

void holders_list(struct netns_places *places)
{
	CLEANUP(close_directory) DIR *processes = opendir("/proc");
	struct search search = { .places = places };
	char own[sizeof("4294967295")] = "";
	struct stat status;

	if (stat(OWN_NETNS_PATH, &status) || readlink("/proc/self", own, sizeof(own) - 1) < 0)
		return;
	search.nsfs = status.st_dev;
	vec_for_each(place, places)
		see(&search, place->inode);
	add_mounts(&search, own, "");
	for (const char *pid; (pid = next_number(processes));) {
		AUTO_FREE char *root = xasprintf("/proc/%s/root", pid);

		/* A name that rests on our own process would be of no use in a fix. */
		if (streq(pid, own))
			continue;
		add_mounts(&search, pid, root);
		add_threads(&search, pid);
		add_descriptors(&search, pid);
	}
	tdestroy(search.seen, free);
}
