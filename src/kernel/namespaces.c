// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/namespaces.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/escape.h"

#define NAMED_DIRECTORY "/run/netns"

static bool is_pid(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* Takes over @fd.  The type of file system is checked first: an ioctl could mean anything. */
static int identify(int fd, const char *name, ino_t *inode, struct error *err)
{
	struct statfs filesystem;
	struct stat status;

	if (fstatfs(fd, &filesystem) || filesystem.f_type != NSFS_MAGIC ||
	    ioctl(fd, NS_GET_NSTYPE) != CLONE_NEWNET || fstat(fd, &status)) {
		close(fd);
		return fail(err, STATUS_NOT_FOUND, "'%s' is not a network namespace", name);
	}
	*inode = status.st_ino;
	return fd;
}

static int open_path(const char *path, const char *name, ino_t *inode, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0)
		return identify(fd, name, inode, err);
	if (errno == ENOENT || errno == ENOTDIR || errno == ESRCH || errno == ENAMETOOLONG)
		return fail(err, STATUS_NOT_FOUND, "no network namespace is called '%.200s'", name);
	return fail_errno(err, errno, "cannot open the network namespace '%s'", name);
}

int netns_open(const char *name, ino_t *inode, struct error *err)
{
	AUTO_FREE char *named = xasprintf(NAMED_DIRECTORY "/%s", name);
	AUTO_FREE char *process = xasprintf("/proc/%s/ns/net", name);

	if (strchr(name, '/'))
		return open_path(name, name, inode, err);
	if (access(named, F_OK))
		unescape(named);
	return open_path(is_pid(name) && access(named, F_OK) ? process : named, name, inode, err);
}

int netns_open_place(const struct netns_place *place, struct error *err)
{
	ino_t inode;
	int fd = open_path(place->path, place->name, &inode, err);

	if (fd < 0 || inode == place->inode)
		return fd;
	close(fd);
	return fail(err, STATUS_NOT_FOUND, "the network namespace '%s' is gone", place->name);
}

int netns_open_own(int socket_fd, ino_t *inode, struct error *err)
{
	int fd = ioctl(socket_fd, SIOCGSKNS);

	if (fd >= 0)
		return identify(fd, OWN_NETNS_PATH, inode, err);
	return open_path(OWN_NETNS_PATH, OWN_NETNS_PATH, inode, err);
}

static void add_place(struct netns_places *places, const char *name, char *path)
{
	struct stat status;
	bool wanted = !stat(path, &status);

	vec_for_each(place, places)
		wanted = wanted && place->inode != status.st_ino;
	if (wanted)
		vec_push(places, (struct netns_place){ xstrdup(name), path, status.st_ino });
	else
		free(path);
}

static void scan(struct netns_places *places, const char *directory, bool processes)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, NULL, versionsort);

	if (count < 0 && errno == ENOMEM)
		out_of_memory();
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (processes ? is_pid(name) : !streq(name, ".") && !streq(name, ".."))
			add_place(
				places, name,
				xasprintf("%s/%s%s", directory, name, processes ? "/ns/net" : ""));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

void netns_list(struct netns_places *places)
{
	scan(places, NAMED_DIRECTORY, false);
	scan(places, "/proc", true);
}

void netns_places_free(struct netns_places *places)
{
	vec_for_each(place, places) {
		free(place->name);
		free(place->path);
	}
	vec_free(places);
}
