// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/namespaces.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"

bool netns_name_is_pid(const char *name)
{
	return *name && !name[strspn(name, "0123456789")];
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

char *netns_path(const char *name)
{
	char *named;

	if (strchr(name, '/'))
		return xstrdup(name);
	named = xasprintf(NAMED_DIRECTORY "/%s", name);
	if (access(named, F_OK))
		text_unescape(named);
	if (!netns_name_is_pid(name) || !access(named, F_OK))
		return named;
	free(named);
	return xasprintf("/proc/%s/ns/net", name);
}

bool netns_name_is_fleeting(const char *name)
{
	AUTO_FREE char *path = netns_path(name);
	char target[sizeof("/proc/1")] = "";

	/* Container tools give a namespace its name with a link to a process's file. */
	if (readlink(path, target, sizeof(target) - 1) > 0 && !fnmatch("/proc/[0-9]", target, 0))
		return true;
	return !fnmatch("/proc/[0-9]*", path, 0);
}

int netns_open(const char *name, ino_t *inode, struct error *err)
{
	AUTO_FREE char *path = netns_path(name);

	return open_path(path, name, inode, err);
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

const struct netns_place *netns_find_place(const struct netns_places *places, ino_t inode)
{
	vec_for_each(place, places)
		if (place->inode == inode)
			return place;
	return NULL;
}

struct listing {
	struct netns_places *places;
	struct strings *denied;
};

static bool was_denied(void)
{
	return errno == EACCES || errno == EPERM;
}

/* After a failure to look at @name. */
static void note_denial(const struct listing *listing, const char *name)
{
	if (listing->denied && was_denied())
		vec_push(listing->denied, xstrdup(name));
}

static void add_named(const struct listing *listing, const char *name)
{
	AUTO_FREE char *path = xasprintf(NAMED_DIRECTORY "/%s", name);
	struct stat status;

	if (streq(name, ".") || streq(name, ".."))
		return;
	if (stat(path, &status))
		note_denial(listing, path);
	else if (!netns_find_place(listing->places, status.st_ino))
		vec_push(listing->places,
			 (struct netns_place){ xstrdup(name), xstrdup(path), status.st_ino });
}

static void add_process(const struct listing *listing, const char *pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%s/ns/net", pid);
	AUTO_FREE char *meant = NULL;
	struct stat status;

	if (!netns_name_is_pid(pid))
		return;
	if (stat(path, &status)) {
		note_denial(listing, pid);
		return;
	}
	if (netns_find_place(listing->places, status.st_ino))
		return;
	/* A namespace that is called like this process takes the bare number from it. */
	meant = netns_path(pid);
	vec_push(listing->places, (struct netns_place){ xstrdup(streq(meant, path) ? pid : path),
							xstrdup(path), status.st_ino });
}

static void scan(const struct listing *listing, const char *directory,
		 void (*add)(const struct listing *listing, const char *name))
{
	struct dirent **entries;
	const int count = scandir(directory, &entries, NULL, versionsort);

	if (count < 0 && errno == ENOMEM)
		fatal_out_of_memory();
	if (count < 0) {
		note_denial(listing, directory);
		return;
	}
	for (int i = 0; i < count; i++) {
		add(listing, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

void netns_list(struct netns_places *places, struct strings *denied)
{
	const struct listing listing = { places, denied };

	scan(&listing, NAMED_DIRECTORY, add_named);
	scan(&listing, "/proc", add_process);
	/* Under hidepid=invisible, or with no /proc, other users' processes are not even listed. */
	if (denied && access("/proc/1", F_OK) && errno == ENOENT)
		vec_push(denied, xstrdup("/proc"));
}

void netns_list_inhabited(struct netns_places *places)
{
	scan(&(struct listing){ places, NULL }, "/proc", add_process);
}

struct strings netns_list_names(void)
{
	DIR *directory = opendir(NAMED_DIRECTORY);
	struct strings names = { 0 };
	const struct dirent *entry;

	if (!directory)
		return names;
	while ((entry = readdir(directory)))
		if (entry->d_type == DT_REG)
			vec_push(&names, xstrdup(entry->d_name));
	closedir(directory);
	return names;
}

void netns_list_mounted(struct netns_places *places, struct strings *denied)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	struct stat status;

	if (!mounts)
		return;
	while ((mount = getmntent(mounts))) {
		if (!streq(mount->mnt_type, "nsfs"))
			continue;
		if (stat(mount->mnt_dir, &status))
			note_denial(&(struct listing){ places, denied }, mount->mnt_dir);
		else
			vec_push(places,
				 (struct netns_place){ xstrdup(mount->mnt_dir),
						       xstrdup(mount->mnt_dir), status.st_ino });
	}
	endmntent(mounts);
}

void netns_place_free(struct netns_place *place)
{
	free(place->name);
	free(place->path);
}

void netns_places_free(struct netns_places *places)
{
	vec_for_each(place, places)
		netns_place_free(place);
	vec_free(places);
}

/* Returns 0, with errno set, if there is none to be had. */
static ino_t mark_of(const char *process)
{
	AUTO_FREE char *path = xasprintf("/proc/%s/net/dev", process);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

ino_t netns_own_mark(void)
{
	return mark_of("thread-self");
}

bool netns_may_hide(const struct strings *denied, ino_t mark)
{
	vec_for_each(name, denied) {
		ino_t found;

		if (!netns_name_is_pid(*name))
			return true;
		found = mark_of(*name);
		if (found ? found == mark : was_denied())
			return true;
	}
	return false;
}

bool netns_has_only_loopback(const char *name)
{
	const int headings = 2;
	AUTO_FREE char *path = xasprintf("/proc/%s/net/dev", name);
	FILE *stream = netns_name_is_pid(name) ? fopen(path, "re") : NULL;
	int lines = 0;

	if (!stream)
		return false;
	for (int c; lines <= headings + 1 && (c = getc_unlocked(stream)) != EOF;)
		lines += c == '\n';
	fclose(stream);
	return lines == headings + 1;
}

/* The processes that hidepid=noaccess closes altogether all have mark 0, and so count once. */
static bool is_in_unseen_netns(const char *pid, struct netns_marks *marks)
{
	const ino_t mark = mark_of(pid);

	if (!mark && !was_denied())
		return false;
	vec_for_each(known, marks)
		if (*known == mark)
			return false;
	vec_push(marks, mark);
	return true;
}

void netns_keep_unseen(struct strings *denied, struct netns_marks *marks)
{
	size_t kept = 0;

	vec_for_each(name, denied) {
		if (!netns_name_is_pid(*name) || is_in_unseen_netns(*name, marks))
			denied->at[kept++] = *name;
		else
			free(*name);
	}
	denied->len = kept;
}

/* A busy server has a million sockets, and each would cost us a system call. */
#define DESCRIPTORS_SEEN_MAX 1024

/* For the namespaces that have neither a name nor a process. */
struct search {
	struct netns_places *places;
	struct hash seen; /* true for the inodes of network and mount namespaces */
	dev_t nsfs;
};

static bool is_new_namespace(struct search *search, const char *path, ino_t *inode)
{
	struct stat status;
	bool *seen;

	if (stat(path, &status) || status.st_dev != search->nsfs)
		return false;
	*inode = status.st_ino;
	seen = hash_add(&search->seen, inode);
	if (*seen)
		return false;
	return *seen = true;
}

static void add_held(struct search *search, const char *path)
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
		if (!number || hash_find(&search->seen, &(ino_t){ strtoull(number, NULL, 10) }))
			continue;
		unescape_octal(fields[4]);
		path = xasprintf("%s%s", root, fields[4]);
		add_held(search, path);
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
			add_held(search, path);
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
		add_held(search, path);
	}
}

void netns_list_held(struct netns_places *places)
{
	CLEANUP(close_directory) DIR *processes = opendir("/proc");
	struct search search = { places, .seen = { sizeof(ino_t), .value_size = sizeof(bool) } };
	char own[sizeof("4294967295")] = "";
	struct stat status;

	if (stat(OWN_NETNS_PATH, &status) || readlink("/proc/self", own, sizeof(own) - 1) < 0)
		return;
	search.nsfs = status.st_dev;
	vec_for_each(place, places)
		*(bool *)hash_add(&search.seen, &place->inode) = true;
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
	hash_free(&search.seen);
}
