// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <strings.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/run.h"
#include "cli/source.h"
#include "formats/kernel_log.h"
#include "formats/mask.h"
#include "output/decode.h"
#include "session/session.h"

static const struct cli_option opt_features = {
	.name = "features",
	.value = "MASK",
	.help = "a feature mask, such as the first number of caps=(0x...)",
};

static const struct cli_option opt_kernel = {
	.name = "kernel",
	.value = "RELEASE",
	.help = "the kernel that wrote the numbers, unless the log names it",
};

static command_fn run;

const struct command cmd_decode = {
	.run = run,
	.name = "decode",
	.usage = "[NUMBER | FILE]",
	.summary = "Name the bits of a gso_type or a feature mask, or read a kernel warning",
	.details =
		"With no number it reads kernel log text from FILE or stdin, and answers as lines\n"
		"come. Bits move between kernels: it decodes for the release that the log names,\n"
		"else for --kernel, else for --from, else for the running one.",
	.examples = WORDS("decode 393216", "decode 393216 --features 0x00000e401d4c69",
			  "decode kern.log", "decode 5 --kernel 3.13"),
	.options = OPTIONS(&opt_features, &opt_kernel, &opt_netns, &opt_from),
	.max_operands = 1,
	.first_operand = WORD_FILE,
};

static bool parse_mask(const char *text, struct featset *mask)
{
	uint64_t number;

	/* Without its 0x, a mask that the kernel has padded with zeroes would pass for decimal. */
	if ((text[0] != '0' || !text[1]) && word_parse_number(text, &number)) {
		*mask = (struct featset){ { (uint32_t)number, (uint32_t)(number >> 32) } };
		return true;
	}
	text = strncasecmp(text, "0x", 2) ? NULL : mask_parse(text, mask);
	return text && !*text;
}

static int read_numbers(const char *type, const char *mask, struct reports *reports,
			struct error *err)
{
	struct report report = { REPORT_NUMBERS, .logged.count = 1, .gso_type.known = type,
				 .features.known = mask };
	uint64_t number = 0;

	if (type && (!word_parse_number(type, &number) || number > UINT32_MAX))
		return fail(err, STATUS_USAGE,
			    "'%s' is not a gso_type: a 32-bit number, decimal or 0x...", type);
	if (mask && !parse_mask(mask, &report.features.bits))
		return fail(err, STATUS_USAGE,
			    "'%s' is not a feature mask: a number, decimal or 0x...", mask);
	report.gso_type.value = (uint32_t)number;
	vec_push(reports, report);
	return 0;
}

/* A number is never a file, and a bare word that names none is taken for a mistyped number. */
static bool is_file(const char *word)
{
	uint64_t number;

	return !word_parse_number(word, &number) && (strpbrk(word, "./") || !access(word, F_OK));
}

struct decoder {
	const struct output *output;
	struct origin_finder finder;
	bool continued;
};

static void write_reports(struct decoder *decoder, const struct reports *reports)
{
	CLEANUP(decodeds_free) struct decodeds decoded = { 0 };

	vec_for_each(report, reports)
		vec_push(&decoded, decoded_new(&decoder->finder, report));
	decode_write(decoder->output, &decoded, decoder->continued);
	decoder->continued = true;
}

static int on_reports(const struct reports *reports, void *decoder, struct error *err)
{
	write_reports(decoder, reports);
	return run_flush_stdout(err);
}

/* JSON is one document, which has to wait for the end. */
static int read_log(const char *path, struct decoder *decoder, struct reports *reports,
		    struct error *err)
{
	const struct report_listener listener = { on_reports, decoder };
	CLEANUP(input_close) struct input input = { stdin, .name = "stdin" };

	if (path && input_open(&input, path, err))
		return -1;
	return kernel_log_read(&input, reports,
			       output_is_for_programs(decoder->output) ? NULL : &listener, err);
}

static int read_reports(const struct invocation *inv, struct decoder *decoder,
			struct reports *reports, struct error *err)
{
	const char *word = invocation_operand(inv, 0, NULL), *mask = opt_value(inv, &opt_features);
	const char *snapshot = opt_value(inv, &opt_from);
	const bool names_file = word && is_file(word), names_stdin = word && streq(word, "-");

	if (mask && (names_file || names_stdin))
		return fail(err, STATUS_USAGE,
			    "--features goes with a number or alone; a log has its own masks");
	if (names_file)
		return read_log(word, decoder, reports, err);
	if (mask || (word && !names_stdin))
		return read_numbers(word, mask, reports, err);
	if (snapshot && streq(snapshot, "-"))
		return fail(err, STATUS_USAGE,
			    "the log and the snapshot cannot both come from stdin");
	if (output_is_text(&inv->output) && isatty(STDIN_FILENO))
		log_line("paste the kernel's warning, then press Ctrl-D");
	return read_log(NULL, decoder, reports, err);
}

static int read_release(const struct invocation *inv, const char **release, struct error *err)
{
	const char *given = opt_value(inv, &opt_kernel);
	size_t major;

	if (!given)
		return 0;
	*release = skip_prefix(given, "v") ?: given;
	major = strspn(*release, "0123456789");
	if (major && (*release)[major] == '.' && isdigit((uint8_t)(*release)[major + 1]) &&
	    strlen(*release) < RELEASE_SIZE)
		return 0;
	return fail(err, STATUS_USAGE,
		    "'%.80s' is not a kernel release, such as 4.4 or what 'uname -r' prints",
		    given);
}

static int run(const struct invocation *inv, struct error *err)
{
	struct reports reports = { 0 };
	AUTO_SESSION(session);
	struct decoder decoder = { &inv->output, .finder.world = &session.world };
	int result;

	if (read_release(inv, &decoder.finder.given, err))
		return -1;
	if (source_open(&session, inv, err))
		return -1;
	if (session_refuse_pasted(&session, "how its kernel numbers the features", err))
		return -1;
	result = read_reports(inv, &decoder, &reports, err);
	if (!result)
		write_reports(&decoder, &reports);
	vec_free(&reports);
	return result;
}
