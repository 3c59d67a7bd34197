// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A mailer breaks a line at any space, and a terminal at any column.  So a line may end anywhere
 * within a mark, and a number at the end of a line counts only if what must follow it does.
 */
#include "formats/kernel_log_marks.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "formats/mask.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define AFTER_VALUE " ,;)"
#define MASK_DIGITS 16 /* that %pNF prints */
#define LOOK_AHEAD 256
#define WARNING_FUNCTION "skb_warn_bad_offload"

struct cursor {
	const char *text;  /* all of it */
	const char *start; /* of the mark */
	const char *at;
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* What follows the nonempty @literal at @at, or NULL.  A space in it is optional white space. */
static const char *match(const char *at, const char *literal)
{
	do {
		for (int i = 0; i < 32 && is_one_of(*at, *literal == ' ' ? " \t\n" : "\n"); i++)
			at++;
		if (*literal != ' ' && *at++ != *literal)
			return NULL;
	} while (*++literal);
	return at;
}

static bool take(struct cursor *cursor, const char *literal)
{
	const char *rest = match(cursor->at, literal);

	cursor->at = rest ?: cursor->at;
	return rest;
}

/* Appends to @word the characters of @set at @at, as far as they fit.  Returns their end. */
static const char *gather(const char *at, const char *set, char word[MASK_TEXT_SIZE])
{
	size_t len = strlen(word);

	while (len < MASK_TEXT_SIZE - 1 && is_one_of(*at, set))
		word[len++] = *at++;
	word[len] = '\0';
	return at;
}

/* A number in @base, and the literal @next that the kernel prints after it. */
static bool take_number(struct cursor *cursor, int base, const char *next,
			struct logged_number *number)
{
	const bool negative = take(cursor, "-"), hex = take(cursor, "0x") || base == 16;
	const char *digits = hex ? HEX_DIGITS : DIGITS;
	char word[MASK_TEXT_SIZE] = "";
	const char *end = gather(cursor->at, digits, word);
	unsigned long long value;

	if (*end == '\n' && !(*word && match(end, next))) {
		end = gather(end + 1, digits, word);
		if (!match(end, next))
			return false;
	}
	value = strtoull(word, NULL, hex ? 16 : 10);
	if (!*word || value > UINT32_MAX || !(is_one_of(*end, AFTER_VALUE) || match(end, next)))
		return false;
	*number = (struct logged_number){ true, (uint32_t)(negative ? -value : value) };
	cursor->at = end;
	return take(cursor, next);
}

static bool take_state(struct cursor *cursor, struct logged_number *state)
{
	const bool broken = *cursor->at == '\n';
	const char *digit = cursor->at + broken;

	if (!isdigit((uint8_t)*digit) || (broken && !is_one_of(digit[1], " \n")))
		return false;
	*state = (struct logged_number){ true, (uint32_t)(*digit - '0') };
	cursor->at = digit + 1;
	return true;
}

static bool take_mask(struct cursor *cursor, struct logged_mask *mask)
{
	char word[MASK_TEXT_SIZE] = "";
	const char *end;

	/* Some kernels print the prefix twice. */
	take(cursor, "0x");
	take(cursor, "0x");
	end = gather(cursor->at, HEX_DIGITS "ABCDEF", word);
	if (strlen(word) < MASK_DIGITS && *end == '\n') {
		end = gather(end + 1, HEX_DIGITS, word);
		if (strlen(word) != MASK_DIGITS || !is_one_of(*end, AFTER_VALUE "\n"))
			return false;
	}
	if (strlen(word) < MASK_DIGITS && !is_one_of(*end, AFTER_VALUE))
		return false;
	if (isxdigit((uint8_t)*end) || !mask_parse(word, &mask->bits))
		return false;
	cursor->at = end;
	mask->known = true;
	return true;
}

static void set_name(char name[REPORT_NAME_SIZE], const char *start, const char *end)
{
	snprintf(name, REPORT_NAME_SIZE, "%.*s", (int)MIN(end - start, REPORT_NAME_SIZE), start);
}

/* The start of the word that ends at @end, after whatever a log puts before a message. */
static const char *word_before(const struct cursor *cursor, const char *end)
{
	const char *start = end;

	while (start > cursor->text && end - start < REPORT_NAME_SIZE &&
	       !strchr(" \t\n]>;\"'`=", start[-1]))
		start--;
	return start;
}

/* The kernel puts "NAME: " before a message.  The name may be empty.  False in prose. */
static bool read_sender(const struct cursor *cursor, char name[REPORT_NAME_SIZE])
{
	const char *end = cursor->start, *start;

	while (end > cursor->text && cursor->start - end < 8 && isspace((uint8_t)end[-1]))
		end--;
	if (end == cursor->text || *--end != ':')
		return false;
	start = word_before(cursor, end);
	/* "eth0 (unregistering)" has a name; "(unnamed net_device) (uninitialized)" has none. */
	if (*start == '(' && start > cursor->text) {
		end = start - 1;
		start = word_before(cursor, end);
	}
	if (start < end && end[-1] != ')' && !skip_prefix(start, "kernel:"))
		set_name(name, start, end);
	return !streq(name, "Subject") && !streq(name, "Re");
}

/* Each of these reads on from the text that its mark starts with.  False if it is no mark. */

static bool read_lengths(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;
	struct logged_number headroom;

	if (take_number(cursor, 10, " data_len=", &facts->len))
		return take_number(cursor, 10, " headroom=", &facts->part_len);
	return take(cursor, " headroom=") && take_number(cursor, 10, " headlen=", &headroom) &&
	       take_number(cursor, 10, " tailroom=", &facts->part_len);
}

static bool read_gso(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	if (take_number(cursor, 10, " type=", &facts->gso_size))
		take_number(cursor, 10, " segs=", &facts->gso_type);
	facts->cut = !facts->gso_type.known;
	return true;
}

static bool read_state(struct cursor *cursor, struct mark *mark)
{
	mark->facts.cut = !take_state(cursor, &mark->facts.ip_summed);
	return true;
}

static bool read_device(struct cursor *cursor, struct mark *mark)
{
	const char *name = cursor->at;

	while (cursor->at - name < REPORT_NAME_SIZE && !strchr(" \n", *cursor->at))
		cursor->at++;
	set_name(mark->facts.device, name, cursor->at);
	if (!take(cursor, " feat="))
		return false;
	mark->facts.cut = !take_mask(cursor, &mark->facts.features);
	return true;
}

static bool take_one_line_packet(struct cursor *cursor, struct report *facts)
{
	const struct {
		const char *key;
		struct logged_number *number;
	} fields[] = {
		{ " len=", &facts->len },
		{ " data_len=", &facts->part_len },
		{ " gso_size=", &facts->gso_size },
		{ " gso_type=", &facts->gso_type },
		{ " ip_summed=", NULL },
	};
	bool at_value = false;

	/* People leave out the fields that they take for noise. */
	for (size_t i = 0; fields[i].number; i++) {
		if (!at_value && !take(cursor, fields[i].key))
			continue;
		facts->one_line = true;
		at_value = take_number(cursor, 10, fields[i + 1].key, fields[i].number);
	}
	return at_value ? take_state(cursor, &facts->ip_summed) : !facts->one_line;
}

static bool read_caps(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;
	struct logged_mask of_socket;

	if (!match(cursor->at, "0") && !is_one_of(*cursor->at, "\n"))
		return false;
	read_sender(cursor, facts->device);
	facts->has_caps = true;
	facts->cut = !(take_mask(cursor, &facts->features) && take(cursor, ", ") &&
		       take_mask(cursor, &of_socket) && take(cursor, ")") &&
		       take_one_line_packet(cursor, facts));
	return true;
}

static const char *find_ahead(const char *at, const char *literal)
{
	return memmem(at, strnlen(at, LOOK_AHEAD), literal, strlen(literal));
}

/* It takes three numbers, since "4.1" may be what is left of 4.19. */
static bool is_release(const char *at)
{
	for (int part = 0; part < 3; part++) {
		const size_t len = strspn(at, DIGITS);

		if (!len || (part < 2 && at[len] != '.'))
			return false;
		at += len + 1;
	}
	return true;
}

/* Many builds leave their directory in the heading: "/build/linux-4.4.0/net/core/dev.c:2456". */
static void read_build_directory(const char *at, const char *limit, char release[RELEASE_SIZE])
{
	const char *end = find_ahead(at, "/net/core/dev.c"), *start = end;

	if (!end || end > limit)
		return;
	while (start > at && is_one_of(start[-1], DIGITS "."))
		start--;
	if (start > at && start[-1] == '-' && is_release(start))
		snprintf(release, RELEASE_SIZE, "%.*s", (int)(end - start), start);
}

static bool read_heading(struct cursor *cursor, struct mark *mark)
{
	const char *plus = find_ahead(cursor->at, "+0x");
	char offset[MASK_TEXT_SIZE] = "";
	bool ours = false;

	/* The function may be on the next line, but not in a later message. */
	if (!plus || memchr(cursor->at, '[', plus - cursor->at) ||
	    memchr(cursor->at, '=', plus - cursor->at))
		return false;
	for (const char *at = cursor->at; at < plus && !ours; at++)
		ours = match(at, WARNING_FUNCTION);
	if (ours)
		read_build_directory(cursor->at, plus, mark->facts.release);
	cursor->at = gather(plus, "+/x" HEX_DIGITS, offset);
	if (ours)
		mark->facts.heading = take(cursor, "()") ? HEADING_BRACKETS : HEADING_BARE;
	else
		mark->kind = MARK_OTHER_WARNING;
	return true;
}

static const char *end_of_release(const char *start)
{
	const char *end = start;

	while (end - start < RELEASE_SIZE && (isalnum((uint8_t)*end) || is_one_of(*end, "._+-~")))
		end++;
	return end;
}

static bool read_release(struct cursor *cursor, struct mark *mark)
{
	const char *end = end_of_release(cursor->at);
	int rest_len = 0;

	/* The kernel's build number follows it. */
	if (*end == '\n' && skip_prefix(end_of_release(end + 1), " #"))
		rest_len = (int)(end_of_release(end + 1) - (end + 1));
	snprintf(mark->facts.release, RELEASE_SIZE, "%.*s%.*s", (int)(end - cursor->at), cursor->at,
		 rest_len, end + 1);
	return is_release(mark->facts.release);
}

static bool is_before_build_number(const char *at)
{
	return at[-1] == ' ' && isdigit((uint8_t)*at) && skip_prefix(end_of_release(at), " #");
}

/* "swapper/1 Not tainted 6.1.0 #1", or "... Tainted: G    W   6.1.0 #1".  People cut the taint. */
static bool read_task(struct cursor *cursor, struct mark *mark)
{
	const char *limit = cursor->at + strnlen(cursor->at, 64);

	while (!take(cursor, "Not tainted ") && !take(cursor, "Tainted: ") &&
	       !is_before_build_number(cursor->at))
		if (cursor->at++ >= limit)
			return false;
	/* The flags are letters, to which RHEL adds dashes. */
	for (int i = 0; i < 96 && (isalpha((uint8_t)*cursor->at) || is_one_of(*cursor->at, "- \n"));
	     i++)
		cursor->at++;
	return read_release(cursor, mark);
}

static bool is_part_of_warning(const char *function)
{
	static const char *const prefixes[] = {
		"__dump_stack",	  "dump_",
		"show_stack",	  "unwind_",
		"walk_stack",	  "__warn",
		"warn_slowpath",  "report_bug",
		"handle_bug",	  "bug_handler",
		"exc_invalid_op", "asm_exc_invalid_op",
		"fixup_bug",	  "do_trap",
		"do_error_trap",  "do_invalid_op",
		"invalid_op",	  "skb_csum_hwoffload_help",
		"panic",	  "check_panic_on_warn",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (skip_prefix(function, prefixes[i]))
			return true;
	return false;
}

static bool read_frame(struct cursor *cursor, struct mark *mark)
{
	char function[REPORT_NAME_SIZE], offset[MASK_TEXT_SIZE] = "";
	const char *start = cursor->start;

	while (start > cursor->text && cursor->start - start < LOOK_AHEAD &&
	       (isalnum((uint8_t)start[-1]) || is_one_of(start[-1], "_.")))
		start--;
	/* Without a suffix such as ".isra.0". */
	set_name(function, start, start + strcspn(start, ".+"));
	cursor->at = gather(cursor->at, HEX_DIGITS, offset);
	if (!*function || !take(cursor, "/0x") || is_part_of_warning(function))
		return false;
	/* "? " marks an address that only happens to be on the stack. */
	if (start - cursor->text >= 2 && start[-2] == '?')
		return false;
	if (streq(function, WARNING_FUNCTION))
		mark->facts.frames = FRAME_WARNING;
	else if (streq(function, "skb_checksum_help"))
		mark->facts.frames = FRAME_CHECKSUM_HELP;
	else if (streq(function, "__skb_gso_segment"))
		mark->facts.frames = FRAME_SEGMENT;
	else
		memcpy(mark->facts.caller, function, sizeof(function));
	memcpy(mark->last_caller, mark->facts.caller, sizeof(function));
	return true;
}

static bool read_set_features(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	read_sender(cursor, facts->device);
	facts->cut = !(take_number(cursor, 10, "); wanted ", &facts->error) &&
		       take_mask(cursor, &facts->wanted) && take(cursor, ", left ") &&
		       take_mask(cursor, &facts->features));
	return true;
}

static bool read_bad_gso(struct cursor *cursor, struct mark *mark)
{
	/* The kernels that go on to the flags print the type in hexadecimal. */
	const char *flags = find_ahead(cursor->at, "flags");
	const int base = flags && flags - cursor->at < 24 ? 16 : 10;
	struct report *facts = &mark->facts;
	char size[MASK_TEXT_SIZE] = "";

	read_sender(cursor, facts->device);
	if (take_number(cursor, base, ", size: ", &facts->gso_type))
		cursor->at = gather(cursor->at, DIGITS, size);
	facts->gso_size = (struct logged_number){ *size, (uint32_t)strtoul(size, NULL, 10) };
	facts->cut = !*size;
	return true;
}

/* Older kernels have one message for a wrong type, and another for a wrong size. */
static bool read_bad_gso_type(struct cursor *cursor, struct mark *mark)
{
	mark->facts.cut = !take_number(cursor, 10, ".", &mark->facts.gso_type);
	return read_sender(cursor, mark->facts.device);
}

static bool read_zero_gso_size(struct cursor *cursor, struct mark *mark)
{
	mark->facts.gso_size.known = true;
	return read_sender(cursor, mark->facts.device);
}

static bool read_bare_message(struct cursor *cursor, struct mark *mark)
{
	return read_sender(cursor, mark->facts.device);
}

/* A new message of one line takes a row here, and a reader if it has numbers. */
static const struct {
	const char *start;
	enum mark_kind kind;
	enum report_kind of;
	bool (*read)(struct cursor *cursor, struct mark *mark);
} readers[] = {
	{ "skb len=", MARK_LENGTHS, REPORT_BAD_OFFLOAD, read_lengths },
	{ "gso(size=", MARK_GSO, REPORT_BAD_OFFLOAD, read_gso },
	{ "ip_summed=", MARK_STATE, REPORT_BAD_OFFLOAD, read_state },
	{ "dev name=", MARK_DEVICE, REPORT_BAD_OFFLOAD, read_device },
	{ "caps=(", MARK_CAPS, REPORT_BAD_OFFLOAD, read_caps },
	{ "WARNING: ", MARK_HEADING, REPORT_BAD_OFFLOAD, read_heading },
	{ "Comm: ", MARK_TASK, REPORT_BAD_OFFLOAD, read_task },
	{ "+0x", MARK_TRACE, REPORT_BAD_OFFLOAD, read_frame },
	{ "set_features() failed (", MARK_MESSAGE, REPORT_SET_FEATURES, read_set_features },
	{ "bad gso: type: ", MARK_MESSAGE, REPORT_BAD_GSO, read_bad_gso },
	{ "bad gso type ", MARK_MESSAGE, REPORT_BAD_GSO, read_bad_gso_type },
	{ "zero gso size", MARK_MESSAGE, REPORT_BAD_GSO, read_zero_gso_size },
	{ "hw csum failure", MARK_MESSAGE, REPORT_CHECKSUM_FAILURE, read_bare_message },
	{ "Linux version ", MARK_BOOT, REPORT_BAD_OFFLOAD, read_release },
};

static void add_mark(struct marks *marks, const struct mark *mark)
{
	struct mark *run = marks->len ? vec_last(marks) : NULL;

	if (mark->kind != MARK_TRACE || !run || run->kind != MARK_TRACE) {
		vec_push(marks, *mark);
		return;
	}
	run->facts.frames |= mark->facts.frames;
	if (!*run->facts.caller)
		memcpy(run->facts.caller, mark->last_caller, REPORT_NAME_SIZE);
	if (*mark->last_caller)
		memcpy(run->last_caller, mark->last_caller, REPORT_NAME_SIZE);
}

/* Tries the readers in the set @candidates.  Returns where to go on. */
static const char *read_mark(const char *text, const char *start, uint32_t candidates,
			     struct marks *marks)
{
	for (; candidates; candidates &= candidates - 1) {
		const int i = __builtin_ctz(candidates);
		struct cursor cursor = { text, start, match(start, readers[i].start) };
		struct mark mark;

		if (!cursor.at)
			continue;
		mark = (struct mark){ .kind = readers[i].kind, .facts.kind = readers[i].of };
		if (readers[i].read(&cursor, &mark)) {
			add_mark(marks, &mark);
			return cursor.at;
		}
	}
	return start + 1;
}

size_t kernel_log_find_marks(const char *text, size_t from, size_t until, struct marks *marks)
{
	/* The readers by their first character and their second, which rules out most places. */
	uint32_t first[256] = { 0 }, second[256] = { ['\n'] = UINT32_MAX };
	const char *at = text + from;

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		first[(uint8_t)readers[i].start[0]] |= BIT(i);
		second[(uint8_t)readers[i].start[1]] |= BIT(i);
	}
	while (at < text + until) {
		const uint32_t candidates = first[(uint8_t)at[0]] & second[(uint8_t)at[1]];

		at = candidates ? read_mark(text, at, candidates, marks) : at + 1;
	}
	return at - text;
}
