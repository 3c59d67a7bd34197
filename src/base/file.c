// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"

int file_read(const char *path, size_t max_mib, struct buf *out, struct error *err)
{
	const size_t most = out->len + (max_mib << 20);
	FILE *stream = fopen(path, "re");
	char chunk[BUFSIZ];
	int errnum;

	if (!stream)
		return errno == ENOENT ? 0 : fail_errno(err, errno, "cannot read %s", path);
	while (!feof(stream) && !ferror(stream) && out->len <= most)
		buf_add(out, chunk, fread(chunk, 1, sizeof(chunk), stream));
	errnum = ferror(stream) ? errno : 0;
	fclose(stream);
	if (out->len > most)
		return fail(err, STATUS_USAGE, "%s: larger than the limit of %zu MiB", path,
			    max_mib);
	return errnum ? fail_errno(err, errnum, "cannot read %s", path) : 0;
}

/* The draft and the backup end in other letters than the file, so that its readers ignore them. */
struct step {
	char *path;
	char *draft;  /* the new contents; empty for a removal */
	char *backup; /* a second link to the old file, if there is one */
	bool removes, done;
};

static int fill(int fd, const char *text, mode_t mode)
{
	for (size_t left = strlen(text); left;) {
		const ssize_t written = write(fd, text, left);

		if (written < 0)
			return -1;
		text += written;
		left -= (size_t)written;
	}
	return fchmod(fd, mode) ?: fsync(fd);
}

static int write_draft(struct step *step, const char *text, mode_t mode, struct error *err)
{
	char *draft = xasprintf("%s.XXXXXX", step->path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0) {
		error_set_errno(err, errno, "cannot write %s", step->path);
		free(draft);
		return -1;
	}
	step->draft = draft;
	if (text && fill(fd, text, mode))
		return fail_errno(err, errno, "cannot write %s", step->path);
	return 0;
}

static int prepare(struct step *step, const char *text, mode_t mode, bool undoable,
		   struct error *err)
{
	struct stat old;
	const bool exists = !lstat(step->path, &old);
	char *backup;

	if (exists && !S_ISREG(old.st_mode))
		return fail(err, STATUS_USAGE, "%s is not a regular file, so it is not replaced",
			    step->path);
	if (write_draft(step, text, mode, err))
		return -1;
	if (!exists || !undoable)
		return 0;
	backup = xasprintf("%s~", step->draft);
	if (link(step->path, backup)) {
		error_set_errno(err, errno, "cannot write %s", step->path);
		free(backup);
		return -1;
	}
	step->backup = backup;
	return 0;
}

static int commit(struct step *step, struct error *err)
{
	if (step->removes ? unlink(step->path) : rename(step->draft, step->path))
		return fail_errno(err, errno, "cannot %s %s", step->removes ? "remove" : "write",
				  step->path);
	step->done = true;
	return 0;
}

static void finish(struct step *step, bool undo, struct error *err)
{
	if (step->draft && (step->removes || !step->done))
		unlink(step->draft);
	if (undo && step->done) {
		if (step->backup ? rename(step->backup, step->path) : unlink(step->path))
			error_prefix(err, "%s could not be put back", step->path);
	} else if (step->backup) {
		unlink(step->backup);
	}
	free(step->path);
	free(step->draft);
	free(step->backup);
}

/* A single rename needs no undoing, which spares most callers a file system with hard links. */
int replace_files(const char *directory, const struct replacement *changes, size_t count,
		  mode_t mode, struct error *err)
{
	AUTO_CLOSE int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const bool undoable = count > 1;
	AUTO_FREE struct step *steps = NULL;
	sigset_t all, before;
	int result = 0;

	if (!count)
		return 0;
	if (fd < 0)
		return fail_errno(err, errno, "cannot write %s/%s", directory, changes->name);
	steps = xcalloc(count, sizeof(*steps));
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	for (size_t i = 0; i < count && !result; i++) {
		steps[i].path = xasprintf("%s/%s", directory, changes[i].name);
		steps[i].removes = !changes[i].text;
		result = prepare(&steps[i], changes[i].text, mode, undoable, err);
	}
	for (size_t i = 0; i < count && !result; i++)
		result = commit(&steps[i], err);
	/* Some file systems cannot sync a directory, and say EINVAL. */
	if (!result && fsync(fd) && errno != EINVAL)
		result = fail_errno(err, errno, "cannot write to %s", directory);
	for (size_t i = count; i--;)
		finish(&steps[i], result && undoable, err);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

int replace_file(const char *path, const char *text, struct error *err)
{
	const char *slash = strrchr(path, '/');
	const struct replacement change = { slash ? slash + 1 : path, text };
	AUTO_FREE char *directory = slash ? xstrndup(path, (size_t)(slash - path) ?: 1) : NULL;

	return replace_files(directory ?: ".", &change, 1, 0644, err);
}
