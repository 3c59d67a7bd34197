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
#include "model/faults/symptom.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define AFTER_VALUE " ,;)"
#define MASK_DIGITS 16 /* that %pNF prints */
#define LOOK_AHEAD 256
/* The messages of this many devices may take turns, and still be counted as they are read. */
#define REPEAT_REACH 16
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

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\n';
}

/* What follows the nonempty @literal at @at, or NULL.  A space in it is optional white space. */
static const char *match(const char *at, const char *literal)
{
	do {
		if (*at == *literal && *at != ' ') {
			at++;
			continue;
		}
		for (int i = 0; i < 32 && (*literal == ' ' ? is_space(*at) : *at == '\n'); i++)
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
	const size_t len = strlen(word);
	size_t more = strspn(at, set);

	more = MIN(more, MASK_TEXT_SIZE - 1 - len);
	*(char *)mempcpy(word + len, at, more) = '\0';
	return at + more;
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

struct word {
	const char *start, *end;
};

static void copy_word(char *name, size_t size, struct word word)
{
	*(char *)mempcpy(name, word.start, MIN((size_t)(word.end - word.start), size - 1)) = '\0';
}

#define set_name(name, ...) copy_word(name, sizeof(name), (struct word){ __VA_ARGS__ })

/* The last word before @at, without whatever a log puts before a message.  It may be empty. */
static struct word word_before(const struct cursor *cursor, const char *at)
{
	static const bool is_border[256] = {
		[' '] = 1, ['\t'] = 1, ['\n'] = 1, [']'] = 1, ['>'] = 1,
		[';'] = 1, ['"'] = 1,  ['\''] = 1, ['`'] = 1, ['='] = 1,
	};
	const char *end = at, *start;

	while (end > cursor->text && at - end < 8 && is_space(end[-1]))
		end--;
	for (start = end; start > cursor->text && end - start < REPORT_NAME_SIZE; start--)
		if (is_border[(uint8_t)start[-1]])
			break;
	return (struct word){ start, end };
}

static struct word take_word(struct cursor *cursor, const char *borders)
{
	const char *start = cursor->at;

	while (cursor->at - start < REPORT_NAME_SIZE && !strchr(borders, *cursor->at))
		cursor->at++;
	return (struct word){ start, cursor->at };
}

/* The words must be such as "e1000e 0000:00:1f.6", "macb e000b000.eth" or "virtio_net virtio0". */
static void read_card(const struct cursor *cursor, struct word bus, struct logged_symptom *logged)
{
	const struct word driver = word_before(cursor, bus.start);
	bool has_letter = false;

	for (const char *at = driver.start; at < driver.end; at++) {
		if (!isalnum((uint8_t)*at) && *at != '_' && *at != '-')
			return;
		has_letter |= isalpha((uint8_t)*at) && driver.end - at > 1;
	}
	/* Before 3.14, a colon follows the address. */
	set_name(logged->bus, bus.start, bus.end - (bus.end > bus.start && bus.end[-1] == ':'));
	if (has_letter && strpbrk(logged->bus, DIGITS) && bus.end[-1] != '.' &&
	    (strpbrk(logged->bus, ":.-") || skip_prefix(logged->bus, "virtio")))
		set_name(logged->driver, driver.start, driver.end);
	else
		*logged->bus = '\0';
}

/*
 * The kernel puts "DEVICE: ", "DRIVER BUS DEVICE: " or "DRIVER BUS: " before a message.  The name
 * may be empty.  False in prose.
 */
static bool read_sender(const struct cursor *cursor, struct report *facts)
{
	struct word name = word_before(cursor, cursor->start);

	if (name.start == name.end || *--name.end != ':')
		return false;
	/* "eth0 (unregistering)" has a name; "(unnamed net_device) (uninitialized)" has none. */
	if (*name.start == '(')
		name = word_before(cursor, name.start);
	if (name.start == name.end || name.end[-1] == ')' || skip_prefix(name.start, "kernel:"))
		return true;
	/* No device has a colon in its name. */
	if (memchr(name.start, ':', name.end - name.start)) {
		read_card(cursor, name, &facts->logged);
		return true;
	}
	set_name(facts->device, name.start, name.end);
	read_card(cursor, word_before(cursor, name.start), &facts->logged);
	return !streq(facts->device, "Subject") && !streq(facts->device, "Re");
}

int64_t kernel_log_find_uptime(const char *line, size_t len)
{
	const char *at = memchr(line, '[', len);
	int64_t seconds = 0, micros = 0;

	if (!at)
		return -1;
	while (*++at == ' ')
		;
	for (; isdigit((uint8_t)*at) && seconds < UINT32_MAX; at++)
		seconds = 10 * seconds + (*at - '0');
	if (*at++ != '.')
		return -1;
	for (int i = 0; i < 6; i++)
		micros = 10 * micros + (isdigit((uint8_t)*at) ? *at++ - '0' : 0);
	return *at == ']' ? seconds * 1000000 + micros : -1;
}

/* Keeps the message that the mark is in, without what the log has put before it, and its time. */
static void keep_line(const struct cursor *cursor, struct logged_symptom *logged)
{
	const size_t reach = MIN(cursor->start - cursor->text, LOOK_AHEAD);
	const char *line = memrchr(cursor->start - reach, '\n', reach), *start, *end;
	int64_t uptime;

	line = line ? line + 1 : cursor->start - reach;
	uptime = kernel_log_find_uptime(line, cursor->start - line);
	logged->uptime_us = MAX(uptime, 0);
	start = memrchr(line, ']', cursor->start - line) ?: line;
	end = memmem(start, cursor->start - start, "kernel: ", strlen("kernel: "));
	start = end ? end + strlen("kernel: ") : start + strspn(start, "]: ");
	end = start + strnlen(start, sizeof(logged->line));
	set_name(logged->line, start, memchr(start, '\n', end - start) ?: end);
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
	copy_word(mark->facts.device, REPORT_NAME_SIZE, take_word(cursor, " \n"));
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
	read_sender(cursor, facts);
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

bool kernel_log_is_release(const char *at)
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
	if (start > at && start[-1] == '-' && kernel_log_is_release(start))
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
	return kernel_log_is_release(mark->facts.release);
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
		if (*function == *prefixes[i] && skip_prefix(function, prefixes[i]))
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
	if (!*function || !take(cursor, "/0x"))
		return false;
	/* "? " marks an address that may only happen to be on the stack. */
	if (start - cursor->text >= 2 && start[-2] == '?') {
		mark->facts.frames = FRAME_STALE_WARNING;
		return streq(function, WARNING_FUNCTION);
	}
	if (is_part_of_warning(function))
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
	for (const char *const *part = symptom_rows[SYMPTOM_SPLIT_CRASH].lines; *part; part++)
		if (strstr(function, *part))
			mark->facts.frames |= FRAME_SPLITS;
	return true;
}

static bool read_set_features(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	read_sender(cursor, facts);
	facts->cut = !(take_number(cursor, 10, "); wanted ", &facts->error) &&
		       take_mask(cursor, &facts->wanted) && take(cursor, ", left ") &&
		       take_mask(cursor, &facts->features));
	return true;
}

static bool read_virtio_header(struct cursor *cursor, struct mark *mark)
{
	/* The kernels that go on to the flags print the type in hexadecimal. */
	const char *flags = find_ahead(cursor->at, "flags");
	const int base = flags && flags - cursor->at < 24 ? 16 : 10;
	struct report *facts = &mark->facts;
	char size[MASK_TEXT_SIZE] = "";

	read_sender(cursor, facts);
	if (take_number(cursor, base, ", size: ", &facts->gso_type))
		cursor->at = gather(cursor->at, DIGITS, size);
	facts->gso_size = (struct logged_number){ *size, (uint32_t)strtoul(size, NULL, 10) };
	facts->cut = !*size;
	return true;
}

/* Older kernels have one message for a wrong type, and another for a wrong size. */
static bool read_bad_gso(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	strcpy(facts->logged.driver, "virtio_net");
	if (*cursor->start == 'z')
		facts->gso_size.known = true;
	else if (take(cursor, ": type: "))
		return read_virtio_header(cursor, mark);
	else if (take(cursor, " type "))
		facts->cut = !take_number(cursor, 10, ".", &facts->gso_type);
	else
		return false;
	return read_sender(cursor, facts);
}

static bool read_bare_message(struct cursor *cursor, struct mark *mark)
{
	return read_sender(cursor, &mark->facts);
}

static bool read_hang(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	facts->is_sequel = *cursor->start == 'R';
	/* These two are so short that they must be the whole message, and a network device's. */
	if (match(cursor->start, "tx hang") || match(cursor->start, "Tx timeout"))
		return is_one_of(cursor->at[strspn(cursor->at, ". ")], "\n\"") &&
		       read_sender(cursor, facts) && *facts->device &&
		       (*cursor->start == 't' || *facts->logged.driver);
	/* People trim the sender away, which leaves these words first in their message. */
	if (!read_sender(cursor, facts)) {
		const char *before = cursor->start;

		before -= before > cursor->text && before[-1] == ' ';
		return !*facts->device && (before == cursor->text || is_one_of(before[-1], "\n];"));
	}
	/* This driver gives its own name, and no device's. */
	if (streq(facts->device, "ixgbevf")) {
		strcpy(facts->logged.driver, "ixgbevf");
		*facts->device = '\0';
	}
	return true;
}

/* It goes on with "CPU: 1: transmit queue" after a sender, or with "eth0 (r8169): transmit". */
static bool read_watchdog(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;

	if (take(cursor, "CPU: ")) {
		read_sender(cursor, facts);
		return true;
	}
	copy_word(facts->device, sizeof(facts->device), take_word(cursor, " \n:"));
	if (take(cursor, " (")) {
		copy_word(facts->logged.driver, DRIVER_NAME_SIZE, take_word(cursor, "\n)"));
		return take(cursor, "):");
	}
	return take(cursor, ": transmit");
}

/* A master names its port: "bond0: failed to disable 0x... on eth0!".  That mask is always LRO. */
static bool read_lro_stuck(struct cursor *cursor, struct mark *mark)
{
	struct report *facts = &mark->facts;
	struct logged_mask lro;

	if (cursor->at[-1] == '!')
		return read_sender(cursor, facts);
	if (!take_mask(cursor, &lro) || !take(cursor, " on "))
		return false;
	copy_word(facts->device, sizeof(facts->device), take_word(cursor, " \n!"));
	return *cursor->at == '!';
}

/* "10.0.0.1:41234 to 10.0.0.2:8472 ulen 90", for the usual ports of vxlan and geneve. */
static bool read_tunnel_port(struct cursor *cursor, UNUSED struct mark *mark)
{
	cursor->at += strspn(cursor->at, DIGITS ".:");
	if (!take(cursor, " to "))
		return false;
	cursor->at += strspn(cursor->at, DIGITS ".");
	return (take(cursor, ":4789") || take(cursor, ":8472") || take(cursor, ":6081")) &&
	       !isdigit((uint8_t)*cursor->at);
}

/* Every architecture numbers its crashes: "Oops: 0000 [#1] SMP". */
static bool read_oops_number(struct cursor *cursor, UNUSED struct mark *mark)
{
	struct logged_number number;

	return take_number(cursor, 10, "]", &number);
}

struct mark_reader {
	const char *start;
	enum mark_kind kind;
	enum report_kind of;
	bool (*read)(struct cursor *cursor, struct mark *mark); /* NULL if @start is enough */
	enum symptom symptom;
};

#define OF_BAD_OFFLOAD(start, kind, read)                                  \
	{                                                                  \
		start, kind, REPORT_BAD_OFFLOAD, read, SYMPTOM_BAD_OFFLOAD \
	}
#define OF_CRASH(start, read)                                             \
	{                                                                 \
		start, MARK_OOPS, REPORT_PLAIN, read, SYMPTOM_SPLIT_CRASH \
	}
#define OF_MESSAGE(of, read, symptom)                           \
	{                                                       \
		NULL, MARK_MESSAGE, of, read, SYMPTOM_##symptom \
	}

/* One without a start reads each of the lines in its symptom's row. */
static const struct mark_reader readers[] = {
	OF_BAD_OFFLOAD("skb len=", MARK_LENGTHS, read_lengths),
	OF_BAD_OFFLOAD("gso(size=", MARK_GSO, read_gso),
	OF_BAD_OFFLOAD("ip_summed=", MARK_STATE, read_state),
	OF_BAD_OFFLOAD("dev name=", MARK_DEVICE, read_device),
	OF_BAD_OFFLOAD(NULL, MARK_CAPS, read_caps),
	OF_BAD_OFFLOAD("WARNING: ", MARK_HEADING, read_heading),
	OF_BAD_OFFLOAD("Comm: ", MARK_TASK, read_task),
	OF_BAD_OFFLOAD("+0x", MARK_TRACE, read_frame),
	OF_BAD_OFFLOAD("Linux version ", MARK_BOOT, read_release),
	OF_CRASH("[#", read_oops_number),
	OF_CRASH("BUG at ", NULL),
	OF_CRASH("BUG: kernel NULL", NULL),
	OF_CRASH("BUG: unable to handle", NULL),
	OF_CRASH("Unable to handle kernel", NULL),
	OF_MESSAGE(REPORT_PLAIN, read_hang, TX_HANG),
	OF_MESSAGE(REPORT_PLAIN, read_watchdog, WATCHDOG),
	OF_MESSAGE(REPORT_PLAIN, read_bare_message, SUSPECT_GRO),
	OF_MESSAGE(REPORT_PLAIN, read_bare_message, LRO_FORWARDED),
	OF_MESSAGE(REPORT_PLAIN, read_lro_stuck, LRO_STUCK),
	OF_MESSAGE(REPORT_PLAIN, read_bare_message, BAD_MERGE),
	OF_MESSAGE(REPORT_PLAIN, read_tunnel_port, TUNNEL_CHECKSUM),
	OF_MESSAGE(REPORT_BAD_GSO, read_bad_gso, BAD_GSO),
	OF_MESSAGE(REPORT_CHECKSUM_FAILURE, read_bare_message, CHECKSUM_FAILURE),
	{ "set_features() failed (", MARK_MESSAGE, REPORT_SET_FEATURES, .read = read_set_features },
};

#define STARTS_MAX 64
#define PREFILTER_DEPTH 3

/* Each start with its reader, and for each of the first bytes of a text the starts that it fits. */
struct prefilter {
	size_t count;
	struct mark_reader starts[STARTS_MAX];
	uint64_t fits[PREFILTER_DEPTH][256];
};

static void prefilter_add(struct prefilter *prefilter, const struct mark_reader *reader,
			  const char *start)
{
	const uint64_t bit = UINT64_C(1) << prefilter->count;
	bool any = false;

	prefilter->starts[prefilter->count] = *reader;
	prefilter->starts[prefilter->count++].start = start;
	for (size_t i = 0; i < PREFILTER_DEPTH; i++) {
		any = any || !start[i] || start[i] == ' ';
		for (size_t c = 0; c < 256; c++)
			if (any || c == (uint8_t)start[i] || (i && c == '\n') ||
			    (i > 1 && c == (uint8_t)start[i - 1]))
				prefilter->fits[i][c] |= bit;
	}
}

static const struct prefilter *prefilter_get(void)
{
	static struct prefilter prefilter;

	if (prefilter.count)
		return &prefilter;
	for (const struct mark_reader *reader = readers; reader < readers + ARRAY_SIZE(readers);
	     reader++) {
		const char *const *line = reader->start ? (const char *[]){ reader->start, NULL }
							: symptom_rows[reader->symptom].lines;

		for (; *line && prefilter.count < STARTS_MAX; line++)
			prefilter_add(&prefilter, reader, *line);
	}
	return &prefilter;
}

static bool is_plain_message(const struct mark *mark)
{
	return mark->kind == MARK_MESSAGE && mark->facts.kind == REPORT_PLAIN;
}

/* A hang may fill a whole log, and one that runs backwards is held until its end. */
static bool count_repeat(struct marks *marks, const struct mark *mark)
{
	const struct report *facts = &mark->facts;

	for (size_t back = 1; back <= MIN(marks->len, REPEAT_REACH); back++) {
		struct mark *earlier = &marks->at[marks->len - back];
		const struct logged_symptom *logged = &earlier->facts.logged;

		if (!is_plain_message(earlier))
			break;
		if (logged->symptom == facts->logged.symptom &&
		    earlier->facts.is_sequel == facts->is_sequel &&
		    streq(earlier->facts.device, facts->device) &&
		    streq(logged->driver, facts->logged.driver) &&
		    streq(logged->bus, facts->logged.bus)) {
			report_count_in(&earlier->facts, facts);
			return true;
		}
	}
	return false;
}

static void add_mark(struct marks *marks, const struct mark *mark)
{
	struct mark *run = marks->len ? vec_last(marks) : NULL;

	if (is_plain_message(mark) && count_repeat(marks, mark))
		return;
	if (mark->kind != MARK_TRACE || !run || run->kind != MARK_TRACE) {
		vec_push(marks, *mark);
		return;
	}
	if (!run->facts.frames && mark->facts.frames)
		run->facts.logged = mark->facts.logged;
	run->facts.frames |= mark->facts.frames;
	if (!*run->facts.caller)
		memcpy(run->facts.caller, mark->last_caller, REPORT_NAME_SIZE);
	if (*mark->last_caller)
		memcpy(run->last_caller, mark->last_caller, REPORT_NAME_SIZE);
}

/* Tries the starts in the set @candidates.  Returns where to go on. */
static const char *read_mark(const struct prefilter *prefilter, const char *text, const char *start,
			     uint64_t candidates, struct marks *marks)
{
	static const struct mark blank = { .facts.logged.count = 1 };

	for (; candidates; candidates &= candidates - 1) {
		const struct mark_reader *reader = &prefilter->starts[__builtin_ctzll(candidates)];
		struct cursor cursor = { text, start, match(start, reader->start) };
		struct mark mark;

		if (!cursor.at)
			continue;
		mark = blank;
		mark.kind = reader->kind;
		mark.facts.kind = reader->of;
		mark.facts.logged.symptom = reader->symptom;
		if (reader->read && !reader->read(&cursor, &mark))
			continue;
		if (mark.kind == MARK_MESSAGE || mark.kind == MARK_CAPS ||
		    mark.kind == MARK_HEADING || mark.facts.frames)
			keep_line(&cursor, &mark.facts.logged);
		add_mark(marks, &mark);
		return cursor.at;
	}
	return start + 1;
}

size_t kernel_log_find_marks(const char *text, size_t from, size_t until, struct marks *marks)
{
	const struct prefilter *prefilter = prefilter_get();
	const char *at = text + from;

	while (at < text + until) {
		uint64_t candidates =
			prefilter->fits[0][(uint8_t)at[0]] & prefilter->fits[1][(uint8_t)at[1]];

		/* No start fits a NUL as its second byte, so there is a third. */
		if (candidates)
			candidates &= prefilter->fits[2][(uint8_t)at[2]];
		at = candidates ? read_mark(prefilter, text, at, candidates, marks) : at + 1;
	}
	return at - text;
}
