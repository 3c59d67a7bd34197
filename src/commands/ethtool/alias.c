// SPDX-License-Identifier: GPL-2.0-or-later
#include "commands/ethtool/alias.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/parse.h"
#include "commands/ethtool/verb.h"

/* An ordinary user's PATH often lacks the directories that ethtool is installed in. */
#define SYSTEM_PATH "/usr/sbin:/sbin"
/* What we run may be another copy of gsoctl, or a script that calls us.  This ends the circle. */
#define TRIED_VARIABLE "GSOCTL_ETHTOOLS_TRIED"

enum {
	CANNOT_RUN = 126,
	NOT_INSTALLED = 127,
};

static bool is_option(const char *word, const struct cli_option *option)
{
	const char *name = skip_prefix(word, "--");

	if (name)
		return streq(name, option->name);
	return option->letter && streq(word, (char[]){ '-', option->letter, '\0' });
}

/* The first word after ethtool's flags, or NULL.  Its -n, -a and -A are verbs, and ours are not. */
static const char *find_verb(char **word)
{
	for (; *word; word++) {
		if (is_option(*word, &opt_debug_mask) && word[1])
			word++;
		else if (!is_option(*word, &opt_json) && !is_option(*word, &opt_statistics) &&
			 !is_option(*word, &opt_disable_netlink))
			break;
	}
	return *word;
}

bool ethtool_is_meant(char **argv)
{
	const char *slash, *verb;

	if (!*argv)
		return false;
	slash = strrchr(*argv, '/');
	if (!streq(slash ? slash + 1 : *argv, "ethtool"))
		return false;
	verb = find_verb(argv + 1);
	return !verb || !(parse_names_command(verb, &cmd_ethtool_show) ||
			  parse_names_command(verb, &cmd_ethtool_set));
}

/* Adds the program at @path to @tried.  False if it was there already, or is no program. */
static bool is_untried(struct buf *tried, const char *path)
{
	AUTO_FREE char *identity = NULL;
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || access(path, X_OK))
		return false;
	identity = xasprintf("[%ju:%ju]", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
	if (strstr(buf_str(tried), identity))
		return false;
	buf_puts(tried, identity);
	return true;
}

int ethtool_hand_over(char **argv)
{
	AUTO_FREE char *directories = xasprintf("%s:" SYSTEM_PATH, getenv("PATH") ?: "");
	AUTO_BUF(tried);

	buf_puts(&tried, getenv(TRIED_VARIABLE) ?: "");
	is_untried(&tried, "/proc/self/exe");
	for (char *rest = directories; rest;) {
		const char *directory = strsep(&rest, ":");
		AUTO_FREE char *path = xasprintf("%s/ethtool", directory);

		if (*directory != '/' || !is_untried(&tried, path))
			continue;
		if (setenv(TRIED_VARIABLE, buf_str(&tried), true))
			fatal_out_of_memory();
		execv(path, argv);
		log_line("cannot run %s: %s", path, strerror(errno));
		return CANNOT_RUN;
	}
	log_line(
		"this ethtool is gsoctl, which does only -k and -K; the rest needs the real ethtool, and there is none in PATH, /usr/sbin or /sbin");
	return NOT_INSTALLED;
}
