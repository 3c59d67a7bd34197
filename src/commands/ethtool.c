// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * -k and -K, for scripts that were written for ethtool.  They print what it does, byte for byte,
 * and keep its habits, partial successes included.  They also fail as it does, with its statuses
 * and the lines that scripts look for, and so they report their own errors.
 */
#include "commands/ethtool.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/run.h"
#include "cli/source.h"
#include "formats/json_write.h"
#include "kernel/ethtool.h"
#include "model/features/feature.h"
#include "session/session.h"

/* An ordinary user's PATH often lacks the directories that ethtool is installed in. */
#define SYSTEM_PATH "/usr/sbin:/sbin"
/* What we run may be another copy of gsoctl, or a script that calls us.  This ends the circle. */
#define TRIED_VARIABLE "GSOCTL_ETHTOOLS_TRIED"

enum ethtool_status {
	ETHTOOL_FAILED = 1,
	ETHTOOL_SET_REFUSED = 92,
};

/* Flags of ethtool's that scripts pass to every verb. */
static const struct cli_option opt_statistics = {
	.name = "include-statistics",
	.letter = 'I',
	.help = "ignored: features have no statistics",
};
static const struct cli_option opt_debug_mask = {
	.name = "debug",
	.value = "MASK",
	.kind = WORD_OTHER,
	.help = "ignored: GSOCTL_DEBUG=all shows the requests",
};
static const struct cli_option opt_disable_netlink = {
	.name = "disable-netlink",
	.help = "ignored: gsoctl always uses netlink",
};

#define ETHTOOL_OPTIONS &opt_netns, &opt_statistics, &opt_debug_mask, &opt_disable_netlink

static command_fn run_show, run_set;

const struct command cmd_ethtool_show = {
	.run = run_show,
	.name = "-k",
	.aliases = WORDS("--show-features", "--show-offload"),
	.usage = "DEVICE|'*'",
	.summary = "List features exactly as ethtool -k does",
	.details = "The output and the exit status are ethtool's. Options go before -k.",
	.examples = WORDS("-k eth0", "--json -k '*'"),
	.options = OPTIONS(ETHTOOL_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_DEVICE,
	.verbatim = true,
};

const struct command cmd_ethtool_set = {
	.run = run_set,
	.name = "-K",
	.aliases = WORDS("--features", "--offload"),
	.usage = "DEVICE FEATURE on|off...",
	.summary = "Change features exactly as ethtool -K does",
	.details =
		"The output, the exit status and the result are ethtool's: it exits 0 if any one\n"
		"feature ends as requested. 'gsoctl set' is all or nothing. Options go before -K.",
	.examples = WORDS("-K eth0 gro off tso off", "-n blue -K eth0 rx-udp-gro-forwarding on"),
	.options = OPTIONS(ETHTOOL_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_DEVICE,
	.later_operands = WORD_SETTING,
	.verbatim = true,
};

/* Prints one escaped line on stderr, with no prefix.  Returns ETHTOOL_FAILED. */
static int PRINTF(1, 2) complain(const char *format, ...)
{
	AUTO_BUF(line);
	va_list args;

	va_start(args, format);
	buf_vprintf(&line, format, args);
	va_end(args);
	/* Under 2>&1, ethtool's lines come in order on a terminal, and stderr first in a pipe. */
	if (isatty(STDOUT_FILENO))
		fflush(stdout);
	text_fputs(buf_str(&line), stderr);
	fputc('\n', stderr);
	return ETHTOOL_FAILED;
}

/* @reason is the kernel's extended ack, or NULL. */
static void netlink_error(const char *reason, int errnum)
{
	if (reason)
		complain("netlink error: %s", reason);
	complain("netlink error: %s", strerror(errnum));
}

static void report_failure(const struct error *err)
{
	if (err->errnum)
		netlink_error(err->errnum == EPERM ? NULL : err->reason, err->errnum);
	else
		complain("netlink error: %s", err->message);
}

/* Prints the help if that is all that the command line asks for. */
static bool print_help(const struct invocation *inv)
{
	const char *word = invocation_operand(inv, 0, "");

	if (inv->operands.len != 1 || !streq(word, "--help"))
		return false;
	help_print_command(inv->entry->command);
	return true;
}

/* The first operand, or NULL after a complaint about it or about the flags before it. */
static const char *device_named(const struct invocation *inv)
{
	const struct command *command = inv->entry->command;
	const char *name = invocation_operand(inv, 0, NULL);
	char *end;

	/* ethtool takes for a mask whatever strtoul() does, such as -1. */
	(void)!strtoul(opt_value(inv, &opt_debug_mask) ?: "0", &end, 0);
	if (*end)
		complain("gsoctl: bad command line argument(s); --debug takes a number");
	else if (!name)
		complain("gsoctl: bad command line argument(s); usage: gsoctl %s %s", command->name,
			 command->usage);
	else if (strlen(name) >= ALT_NAME_SIZE)
		complain("device name '%s' longer than %d characters", name, ALT_NAME_SIZE - 1);
	else
		return name;
	return NULL;
}

static struct nl *open_socket(struct session *session, const struct invocation *inv,
			      struct error *err)
{
	struct netns *ns =
		source_open(session, inv, err) ? NULL : session_netns(session, NULL, err);

	return ns ? host_socket(&session->host, ns, SOCKET_ETHTOOL, err) : NULL;
}

/* One line of the text, or one member of the JSON object. */
struct listing_row {
	const char *name;
	struct featset members;
	bool is_group, indented;
};

struct listing {
	struct VEC(struct listing_row) rows;
	bool json;
	bool many;	  /* for '*', which is laid out a little differently */
	bool to_terminal; /* names are escaped there, and only there */
	bool quiet;
	struct hash printed; /* by ifindex */
	/* Most devices of a large host are alike, so the last one's text is kept. */
	struct feature_state state;
	struct buf body;
};

static void add_features(struct listing *listing, const struct catalog *catalog,
			 struct featset features, bool indented)
{
	featset_for_each(bit, features)
		vec_push(&listing->rows, (struct listing_row){ .name = catalog->name[bit],
							       .members = featset_of(bit),
							       .indented = indented });
}

/* First the labels, each standing for its one feature or heading several, then the rest. */
static void begin_listing(struct listing *listing, const struct catalog *catalog)
{
	struct featset rest = catalog->named;

	for (const struct feature_label *label = feature_labels; label->label; label++) {
		struct listing_row row = { .name = label->label,
					   .members = feature_label_members(catalog, label) };
		int first = featset_next(row.members, 0);

		if (first == NO_FEATURE)
			continue;
		row.is_group = featset_next(row.members, first + 1) != NO_FEATURE;
		vec_push(&listing->rows, row);
		if (row.is_group)
			add_features(listing, catalog, row.members, true);
		rest = featset_without(rest, row.members);
	}
	add_features(listing, catalog, rest, false);
	if (listing->json)
		fputs(listing->many ? "[ \n" : "[ ", stdout);
}

static void render_text(struct buf *out, const struct listing_row *row,
			const struct feature_state *state)
{
	bool active = featset_overlap(state->active, row->members);

	buf_puts(out, row->indented ? "\t" : "");
	buf_puts(out, row->name);
	buf_puts(out, active ? ": on" : ": off");
	if (!row->is_group && !featset_overlap(state->hw, row->members))
		buf_puts(out, " [fixed]");
	else if (!row->is_group && featset_overlap(state->wanted, row->members) != active)
		buf_puts(out, active ? " [requested off]" : " [requested on]");
	buf_puts(out, "\n");
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void render_json(struct buf *out, const struct listing_row *row,
			const struct feature_state *state)
{
	bool fixed = !featset_overlap(state->hw, row->members);
	bool wanted = featset_overlap(state->wanted, row->members);

	buf_puts(out, ",\n        \"");
	buf_puts(out, row->name);
	buf_puts(out, "\": {\n            \"active\": ");
	buf_puts(out, json_bool(featset_overlap(state->active, row->members)));
	buf_puts(out, ",\n            \"fixed\": ");
	buf_puts(out, row->is_group ? "null" : json_bool(fixed));
	buf_puts(out, ",\n            \"requested\": ");
	buf_puts(out, row->is_group ? "null" : json_bool(wanted));
	buf_puts(out, "\n        }");
}

/* Devices are printed as they arrive, and an interrupted dump brings some a second time. */
static void print_device(const struct features_report *device, void *context)
{
	struct listing *listing = context;
	const bool is_first = !listing->printed.count;

	if (listing->quiet || hash_find(&listing->printed, &device->ifindex))
		return;
	hash_add(&listing->printed, &device->ifindex);
	if (is_first || !feature_state_equal(&listing->state, &device->state)) {
		listing->state = device->state;
		buf_clear(&listing->body);
		vec_for_each(row, &listing->rows)
			(listing->json ? render_json : render_text)(&listing->body, row,
								    &device->state);
		if (listing->json)
			buf_puts(&listing->body, "\n    }");
	}

	if (listing->json) {
		fputs(is_first ? "{\n        \"ifname\": " : "\n,{\n        \"ifname\": ", stdout);
		jw_string(&(struct jw){ .stream = stdout }, NULL, device->name);
	} else {
		fputs(listing->many ? "\nFeatures for " : "Features for ", stdout);
		if (listing->to_terminal)
			text_fputs(device->name, stdout);
		else
			fputs(device->name, stdout);
		fputs(":\n", stdout);
	}
	fwrite(listing->body.data, 1, listing->body.len, stdout);
}

static int run_show(const struct invocation *inv, struct error *err)
{
	struct listing listing = { .json = output_is_for_programs(&inv->output),
				   .to_terminal = isatty(STDOUT_FILENO),
				   .quiet = !inv->output.format,
				   .printed.key_size = sizeof(uint32_t) };
	AUTO_SESSION(session);
	const char *name;
	struct nl *nl;
	int result;

	if (print_help(inv))
		return STATUS_OK;
	name = device_named(inv);
	if (!name)
		return ETHTOOL_FAILED;
	if (inv->operands.len > 1)
		return complain("gsoctl: unexpected parameter '%s'", inv->operands.at[1]);
	nl = open_socket(&session, inv, err);
	if (!nl)
		return -1;

	listing.many = streq(name, "*");
	begin_listing(&listing, &session.world.catalog);
	result = ethtool_get(nl, &session.host.ethtool, 0, listing.many ? NULL : name, print_device,
			     &listing, err);
	if (listing.json)
		fputs(listing.printed.count ? " ]\n" : "]\n", stdout);
	vec_free(&listing.rows);
	buf_free(&listing.body);
	hash_free(&listing.printed);
	if (!result)
		return STATUS_OK;
	report_failure(err);
	return ETHTOOL_FAILED;
}

struct request {
	struct featset value, mask;
};

/* Lists what is @unmet and what changed, unless exactly what was asked happened. */
static void print_changes(const struct catalog *catalog, struct featset asked, struct featset unmet,
			  struct featset before, struct featset after)
{
	const struct featset changed = featset_xor(before, after);
	const struct featset side_effects = featset_without(changed, asked);

	if (!featset_any(unmet) && !featset_any(side_effects))
		return;
	puts("Actual changes:");
	featset_for_each(bit, featset_or(unmet, changed)) {
		bool active = featset_has(after, bit);

		printf("%s: %s", catalog->name[bit], on_off(active));
		if (featset_has(unmet, bit))
			printf(" [requested %s]", on_off(!active));
		puts(featset_has(side_effects, bit) ? " [not requested]" : "");
	}
}

/* Finds where the pairs end: at the last word, or at a "--", after which all is ignored. */
static int check_pairs(const struct invocation *inv, size_t *end)
{
	for (*end = 1; !streq(invocation_operand(inv, *end, "--"), "--"); *end += 2) {
		const char *value = invocation_operand(inv, *end + 1, "");

		if (!streq(value, "on") && !streq(value, "off"))
			return complain("gsoctl (-K): flag '%s' is not followed by 'on' or 'off'",
					inv->operands.at[*end]);
	}
	return 0;
}

/* Spelling is exact, and our own short names do not count: the script must work with both. */
static bool find_members(const struct catalog *catalog, const char *word, struct featset *members)
{
	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (streq(word, label->short_name) || streq(word, label->label)) {
			*members = feature_label_members(catalog, label);
			return true;
		}
	for (int bit = 0; bit < catalog->count; bit++)
		if (streq(word, catalog->name[bit])) {
			*members = featset_of(bit);
			return true;
		}
	return false;
}

/* Where two words disagree, "on" wins, in whichever order.  A bad name empties the request. */
static bool build_request(const struct catalog *catalog, const struct invocation *inv, size_t end,
			  struct request *request)
{
	struct request sum = { 0 };

	*request = sum;
	for (size_t i = 1; i < end; i += 2) {
		struct featset members;

		if (!find_members(catalog, inv->operands.at[i], &members))
			return false;
		sum.mask = featset_or(sum.mask, members);
		if (streq(inv->operands.at[i + 1], "on"))
			sum.value = featset_or(sum.value, members);
	}
	*request = sum;
	return true;
}

static void keep_report(const struct features_report *report, void *copy)
{
	*(struct features_report *)copy = *report;
}

static int change(struct nl *nl, const struct ethtool_family *family, const char *name,
		  const struct request *request, struct features_report *before,
		  struct features_report *after, struct error *err)
{
	if (ethtool_get(nl, family, 0, name, keep_report, before, err)) {
		struct error refusal;

		/* A missing privilege outranks a missing device.  An empty request tests it. */
		if (ethtool_set(nl, family, 0, name, request->value, (struct featset){ 0 },
				&refusal))
			*err = refusal;
		return -1;
	}
	if (ethtool_set(nl, family, before->ifindex, NULL, request->value, request->mask, err))
		return -1;
	return ethtool_get(nl, family, before->ifindex, NULL, keep_report, after, err);
}

static int run_set(const struct invocation *inv, struct error *err)
{
	struct features_report before = { 0 }, after = { 0 };
	struct request request;
	struct featset unmet;
	AUTO_SESSION(session);
	const char *name;
	struct nl *nl;
	bool known;
	size_t end;

	if (print_help(inv))
		return STATUS_OK;
	if (output_is_for_programs(&inv->output))
		return complain(
			"gsoctl: bad command line argument(s); -K has no JSON, but 'gsoctl set' does");
	name = device_named(inv);
	if (name && streq(name, "*"))
		return complain("subcommand does not support wildcard dump");
	if (!name || check_pairs(inv, &end))
		return ETHTOOL_FAILED;
	nl = open_socket(&session, inv, err);
	if (!nl)
		return -1;

	/* Even an empty request is sent: the device and the privilege are judged before a name. */
	known = build_request(&session.world.catalog, inv, end, &request);
	if (change(nl, &session.host.ethtool, name, &request, &before, &after, err)) {
		report_failure(err);
		return ETHTOOL_SET_REFUSED;
	}
	if (!known) {
		netlink_error("bit name not found", EOPNOTSUPP);
		return ETHTOOL_SET_REFUSED;
	}
	unmet = featset_and(featset_xor(request.value, after.state.active), request.mask);
	if (inv->output.format)
		print_changes(&session.world.catalog, request.mask, unmet, before.state.active,
			      after.state.active);
	if (featset_equal(unmet, request.mask))
		return complain("Could not change any device features");
	return STATUS_OK;
}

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
		return SHELL_CANNOT_RUN;
	}
	log_line(
		"this ethtool is gsoctl, which does only -k and -K; the rest needs the real ethtool, and there is none in PATH, /usr/sbin or /sbin");
	return SHELL_NOT_FOUND;
}
