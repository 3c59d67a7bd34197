// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/site.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/manager_files.h"

#define UDEV_DATA "/run/udev/data"
#define TEXT_MAX_MIB 1
#define PROGRAM_MAX_MIB 256
#define BLANKS " \t\r"

/* Of two files of one name, udev and netplan read the one under the earlier of these. */
static const char *const prefixes[] = { "/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib" };

struct reader {
	struct site *site;
	char *root;		    /* empty for this machine */
	char *target;		    /* where the export goes, without symbolic links; or NULL */
	struct strings directories; /* of .link files */
	struct timespec netplan_changed;
};

/* What is known of a .link file while it is read. */
struct draft {
	struct link_file file;
	struct buf text;
	bool netplan_needs_it;
};

static const char *name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(name_of(*(char *const *)a), name_of(*(char *const *)b));
}

/* Adds the files of @directory that match @pattern, but for the names that @paths has. */
static int list_files(const char *directory, const char *pattern, struct strings *paths,
		      struct error *err)
{
	const size_t earlier = paths->len;
	DIR *stream = opendir(directory);

	if (!stream)
		return errno == ENOENT ? 0 : fail_errno(err, errno, "cannot read %s", directory);
	for (const struct dirent *entry; (entry = readdir(stream));) {
		char *path;

		if (fnmatch(pattern, entry->d_name, FNM_PERIOD))
			continue;
		path = xasprintf("%s/%s", directory, entry->d_name);
		if (earlier && bsearch(&path, paths->at, earlier, sizeof(path), by_name))
			free(path);
		else
			vec_push(paths, path);
	}
	closedir(stream);
	vec_sort(paths, by_name);
	return 0;
}

static char *trim(char *text)
{
	size_t len = strlen(text += strspn(text, BLANKS));

	while (len && strchr(BLANKS, text[len - 1]))
		text[--len] = '\0';
	return text;
}

/* The next line of *@rest that is no comment, joined to those that a backslash continues. */
static char *next_line(char **rest, struct buf *line)
{
	buf_clear(line);
	while (*rest) {
		const char *part = trim(strsep(rest, "\n"));

		if (*part == '#' || *part == ';' || (!*part && !line->len))
			continue;
		buf_puts(line, part);
		if (line->data[line->len - 1] != '\\')
			break;
		line->data[line->len - 1] = ' ';
	}
	return line->len ? line->data : NULL;
}

static void terms_free(struct terms *terms)
{
	vec_for_each(term, terms)
		free(term->value);
	vec_free(terms);
}

/* False if @value is more than a list of terms. */
static bool read_terms(struct terms *terms, enum term_type type, char *value)
{
	if (strpbrk(value, type == TERM_NAME ? "!\"'\\" : "!\"'\\*?["))
		return false;
	if (!*value)
		terms_free(terms);
	for (char *rest, *word = strtok_r(value, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		struct term term = { .type = strpbrk(word, "*?[") ? TERM_GLOB : type };

		if (type == TERM_MAC && !hw_address_parse(word, &term.mac))
			return false;
		term.value = xstrdup(word);
		vec_push(terms, term);
	}
	return true;
}

static void read_condition(struct link_file *file, const char *key, char *value)
{
	static const struct {
		const char *key;
		enum term_family family;
		enum term_type type;
	} known[] = {
		{ "OriginalName", FAMILY_NAME, TERM_NAME },
		{ "MACAddress", FAMILY_MAC, TERM_MAC },
		{ "PermanentMACAddress", FAMILY_MAC, TERM_MAC },
		{ "Driver", FAMILY_DRIVER, TERM_DRIVER },
		{ "Kind", FAMILY_KIND, TERM_KIND },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		struct terms *terms = &file->match[known[i].family];

		if (!streq(key, known[i].key))
			continue;
		if (read_terms(terms, known[i].type, value))
			return;
		terms_free(terms);
	}
	file->has_other_conditions = true;
}

static void read_setting(struct draft *draft, const char *key, const char *value)
{
	if (streq(key, "Name")) {
		free(draft->file.gives);
		draft->file.gives = *value ? xstrdup(value) : NULL;
	}
	/* These are the other reasons of write_link_file() in netplan's networkd.c. */
	draft->netplan_needs_it |= streq(key, "Name") || streq(key, "MTUBytes") ||
				   (streq(key, "WakeOnLan") && !streq(value, "off"));
}

static int read_part(struct draft *draft, const char *path, bool *is_empty, struct error *err)
{
	bool in_match = true;
	AUTO_BUF(text);
	AUTO_BUF(joined);
	char *rest;

	if (file_read(path, TEXT_MAX_MIB, &text, err))
		return -1;
	/* A file is masked by an empty one, or by a link to /dev/null. */
	*is_empty = !text.len;
	rest = text.data;
	if (skip_prefix(buf_str(&text), "\xef\xbb\xbf"))
		rest += 3;
	for (char *line; (line = next_line(&rest, &joined));) {
		char *value = line;

		if (*line == '[')
			in_match = streq(line, "[Match]");
		if (!in_match)
			buf_printf(&draft->text, "%s\n", line);
		line = trim(strsep(&value, "="));
		if (value && in_match)
			read_condition(&draft->file, line, trim(value));
		else if (value)
			read_setting(draft, line, trim(value));
	}
	return 0;
}

static int read_with_drop_ins(const struct reader *reader, struct draft *draft, struct error *err)
{
	AUTO_STRINGS(drop_ins);
	bool is_empty;

	if (read_part(draft, draft->file.path, &is_empty, err))
		return -1;
	if (is_empty)
		return 0;
	vec_for_each(directory, &reader->directories) {
		AUTO_FREE char *path = xasprintf("%s/%s.d", *directory, name_of(draft->file.path));

		if (list_files(path, "*.conf", &drop_ins, err))
			return -1;
	}
	vec_for_each(path, &drop_ins)
		if (read_part(draft, *path, &is_empty, err))
			return -1;
	return 0;
}

static bool exists(const char *root, const char *before, const char *id, const char *after)
{
	AUTO_FREE char *path = xasprintf("%s%s%s%s", root, before, id, after);

	return !access(path, F_OK);
}

static bool is_after(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/*
 * Only "ethernets" and "wifis" get .link files.  The latter show by a file for wpa_supplicant, or
 * by the name of an access point in NetworkManager's.
 */
static void find_netplan_id(const struct reader *reader, struct link_file *file)
{
	const char *root = reader->root, *rest = skip_prefix(name_of(file->path), "10-netplan-");
	AUTO_FREE char *id = rest ? xstrndup(rest, strlen(rest) - strlen(".link")) : NULL;
	struct stat status;

	if (!id || stat(file->path, &status) || exists(root, "/run/netplan/wpa-", id, ".conf"))
		return;
	if (!exists(root, "/run/systemd/network/10-netplan-", id, ".network") &&
	    !exists(root, "/run/NetworkManager/system-connections/netplan-", id, ".nmconnection"))
		return;
	file->netplan_id = xstrdup(id);
	file->is_outdated = is_after(reader->netplan_changed, status.st_mtim);
}

static int find_netplan_change(struct reader *reader, struct error *err)
{
	AUTO_STRINGS(paths);
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		AUTO_FREE char *directory = xasprintf("%s%s/netplan", reader->root, prefixes[i]);

		if (list_files(directory, "*.yaml", &paths, err))
			return -1;
	}
	vec_for_each(path, &paths)
		if (!manager_files_owns(MANAGER_NETPLAN, name_of(*path)) && !stat(*path, &status) &&
		    is_after(status.st_mtim, reader->netplan_changed))
			reader->netplan_changed = status.st_mtim;
	return 0;
}

static void link_file_free(struct link_file *file)
{
	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		terms_free(&file->match[family]);
	free(file->path);
	free(file->gives);
	free(file->netplan_id);
	vec_free(&file->devices);
}

static void draft_free(struct draft *draft)
{
	link_file_free(&draft->file);
	buf_free(&draft->text);
}

static int read_link_file(const struct reader *reader, const char *path, struct error *err)
{
	CLEANUP(draft_free) struct draft draft = { .file.path = xstrdup(path) };
	const char *inside = skip_prefix(path, reader->root) ?: path;
	struct link_file *file = &draft.file;
	struct site *site = reader->site;
	bool any_name = false, restricts;

	if (read_with_drop_ins(reader, &draft, err))
		return -1;
	vec_for_each(term, &file->match[FAMILY_NAME])
		any_name |= streq(term->value, "*");
	if (any_name)
		terms_free(&file->match[FAMILY_NAME]);
	restricts = file->has_other_conditions;
	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		restricts |= file->match[family].len > 0;
	/* udev ignores a file with an empty [Match]. */
	if (!restricts && !any_name)
		return 0;
	file->is_packaged = skip_prefix(inside, "/usr/lib/") || skip_prefix(inside, "/lib/");
	file->is_later = strcmp(name_of(path), LINK_PREFIX) > 0;
	if (file->is_later && !restricts) {
		site->default_path = xstrdup(inside);
		buf_puts(&site->default_text, buf_str(&draft.text));
		return 0;
	}
	if (draft.netplan_needs_it)
		find_netplan_id(reader, file);
	vec_push(&site->files, *file);
	*file = (struct link_file){ 0 };
	return 0;
}

static int read_link_files(const struct reader *reader, struct error *err)
{
	AUTO_STRINGS(paths);

	vec_for_each(directory, &reader->directories)
		if (list_files(*directory, "*.link", &paths, err))
			return -1;
	vec_for_each(path, &paths)
		if (!reader->site->default_path &&
		    !manager_files_owns(MANAGER_LINK, name_of(*path)) &&
		    read_link_file(reader, *path, err))
			return -1;
	return 0;
}

/* Two exports number their files alike, so that each would hide some of the other's. */
static int refuse_second_export(const struct reader *reader, struct error *err)
{
	vec_for_each(directory, &reader->directories) {
		AUTO_STRINGS(paths);
		AUTO_FREE char *real = realpath(*directory, NULL);

		if (!real || streq(real, reader->target))
			continue;
		if (list_files(real, LINK_PATTERN, &paths, err))
			return -1;
		if (paths.len)
			return fail(
				err, STATUS_USAGE,
				"%s has an export already; write this one there, or remove its %s",
				real, LINK_PATTERN);
	}
	return 0;
}

static const char *find_udev(const char *root)
{
	if (exists(root, "/usr/bin/", "udevadm", ""))
		return "/usr/bin/udevadm";
	return exists(root, "/bin/", "udevadm", "") ? "/bin/udevadm" : NULL;
}

/*
 * The table of udev's parser has each key as "Section.Key".  Unlike the number of the release, that
 * shows what a distribution has backported, and needs no program of an image to be run.
 */
static int read_keys(const struct reader *reader, struct error *err)
{
	const char *udev = find_udev(reader->root);
	AUTO_FREE char *path = udev ? xasprintf("%s%s", reader->root, udev) : NULL;
	AUTO_BUF(program);

	if (!path)
		return fail(
			err, STATUS_USAGE,
			"udev is not installed here, and .link files must keep the names that it gives; export on the machine itself, or into its image");
	if (file_read(path, PROGRAM_MAX_MIB, &program, err))
		return -1;
	for (size_t at = 0; at < program.len; at += strlen(program.data + at) + 1) {
		const char *text = program.data + at;
		const char *key = skip_prefix(text, "Link.") ?: skip_prefix(text, "Match.");

		if (key && isupper((unsigned char)*key))
			vec_push(&reader->site->keys, xstrdup(key));
	}
	return 0;
}

/* The tree in which @target is the directory @leaf under one of the prefixes, or NULL. */
static char *root_of(const char *target, const char *leaf)
{
	for (size_t i = 0; target && i < ARRAY_SIZE(prefixes); i++) {
		AUTO_FREE char *end = xasprintf("%s/%s", prefixes[i], leaf);
		const size_t len = strlen(target), cut = strlen(end);

		if (len >= cut && streq(target + len - cut, end))
			return xstrndup(target, len - cut);
	}
	return NULL;
}

static void reader_free(struct reader *reader)
{
	free(reader->root);
	free(reader->target);
	strings_free(&reader->directories);
}

int site_read(struct site *site, enum manager manager, const char *directory, struct error *err)
{
	CLEANUP(reader_free) struct reader reader = { .site = site };
	const bool link = manager == MANAGER_LINK;
	AUTO_FREE char *root = NULL;
	bool in_place;

	if (manager == MANAGER_NMCLI)
		return 0;
	if (directory && !(reader.target = realpath(directory, NULL)))
		return fail_errno(err, errno, "cannot write to %s", directory);
	root = root_of(reader.target, link ? "systemd/network" : "netplan");
	in_place = root && (!link || find_udev(root));
	reader.root = xstrdup(in_place ? root : "");
	/* The files beside ours will be installed with them. */
	if (link && reader.target && !in_place)
		vec_push(&reader.directories, xstrdup(reader.target));
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		vec_push(&reader.directories,
			 xasprintf("%s%s/systemd/network", reader.root, prefixes[i]));
	site->knows_devices = !*reader.root && !access(UDEV_DATA, X_OK);
	if (link ? read_keys(&reader, err) : find_netplan_change(&reader, err))
		return -1;
	if (link && in_place && refuse_second_export(&reader, err))
		return -1;
	return read_link_files(&reader, err);
}

static int compare_to_file(const void *path, const void *file)
{
	return strcmp(name_of(path), name_of(((const struct link_file *)file)->path));
}

void site_read_devices(struct site *site, const struct devices *devices)
{
	vec_for_each(dev, devices) {
		AUTO_FREE char *path = xasprintf(UDEV_DATA "/n%u", (*dev)->ifindex);
		struct error ignored;
		AUTO_BUF(data);

		if (file_read(path, TEXT_MAX_MIB, &data, &ignored))
			continue;
		for (char *rest = data.data; rest;) {
			const char *applied =
				skip_prefix(strsep(&rest, "\n"), "E:ID_NET_LINK_FILE=/");
			struct link_file *file = NULL;

			if (applied && site->files.len)
				file = bsearch(applied - 1, site->files.at, site->files.len,
					       sizeof(*file), compare_to_file);
			if (file)
				vec_push(&file->devices, *dev);
		}
	}
}

void site_free(struct site *site)
{
	vec_for_each(file, &site->files)
		link_file_free(file);
	vec_free(&site->files);
	free(site->default_path);
	buf_free(&site->default_text);
	strings_free(&site->keys);
}
