// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a snapshot.  What the reader accepts goes through the model and one command. */
#include <sys/mman.h>
#include <unistd.h>

#include "cli/run.h"
#include "fuzz.h"

#define FROM "--from", "/proc/self/fd/100"
#define FROM_FD 100

extern const struct command cmd_show, cmd_gso, cmd_path, cmd_set, cmd_explain, cmd_save, cmd_doctor;

static const struct table_entry commands[] = {
	{ "", .command = &cmd_show },	 { "", .command = &cmd_gso },
	{ "", .command = &cmd_path },	 { "", .command = &cmd_set },
	{ "", .command = &cmd_explain }, { "", .command = &cmd_save },
	{ "", .command = &cmd_doctor },	 { 0 },
};

static const char *const *const command_lines[] = {
	WORDS("gsoctl", FROM, "show"),
	WORDS("gsoctl", FROM, "-A", "-j", "show"),
	WORDS("gsoctl", FROM, "gso"),
	WORDS("gsoctl", FROM, "-j", "gso", "kind:tunnel"),
	WORDS("gsoctl", FROM, "path", "vx0"),
	WORDS("gsoctl", FROM, "-j", "path", "--to", "192.0.2.7", "--ingress", "mv0"),
	WORDS("gsoctl", FROM, "path", "--to", "2001:db8::7"),
	WORDS("gsoctl", FROM, "path", "--follow", "--to", "192.0.2.7", "--segs", "max"),
	WORDS("gsoctl", FROM, "-j", "path", "--follow", "--to", "192.0.2.7", "--ingress", "b0",
	      "--type", "TCPV4", "--vlan", "5"),
	WORDS("gsoctl", FROM, "-n", "pod", "path", "--to", "10.244.1.5"),
	WORDS("gsoctl", FROM, "explain", "all"),
	WORDS("gsoctl", FROM, "save"),
	WORDS("gsoctl", FROM, "set", "--dry-run", "mv0", "gro-list", "on", "lro", "on"),
	WORDS("gsoctl", FROM, "-j", "set", "--dry-run", "all", "uso", "off", "--stack"),
	WORDS("gsoctl", FROM, "set", "--dry-run", "all", "sg", "off", "--skip-unsupported"),
};

static const char *const *const doctor_lines[] = {
	WORDS("gsoctl", FROM, "doctor"),
	WORDS("gsoctl", FROM, "-A", "-j", "doctor"),
};

static void run_command(const uint8_t *data, size_t size, const char *const *words)
{
	const int fd = memfd_create("snapshot", 0);
	int status;

	require(write(fd, data, size) == (ssize_t)size && dup2(fd, FROM_FD) == FROM_FD);
	close(fd);
	status = run_command_line(commands, (char **)words);
	require(status != STATUS_NOT_RESTORED && status != STATUS_SYSTEM);
}

static void require_round_trip(const struct world *world)
{
	AUTO_FREE char *first = snapshot_text(world), *second = NULL;
	CLEANUP(input_close) struct input input = input_of(first, strlen(first));
	CLEANUP(world_free) struct world copy = { 0 };
	struct error err;

	require(!snapshot_read(&input, &copy, &err));
	second = snapshot_text(&copy);
	require(streq(first, second));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_close) struct input input = input_of(data, size);
	CLEANUP(world_free) struct world world = { 0 };
	const uint32_t choice = hash_of(data, size);
	struct error err;

	if (snapshot_read(&input, &world, &err)) {
		require_usage_error(&err);
		return 0;
	}
	exercise_model(&world, choice);
	if (choice % 8 == 0)
		require_round_trip(&world);
	if (choice % 4 == 1)
		run_command(data, size, command_lines[choice / 4 % ARRAY_SIZE(command_lines)]);
	if (choice % 4 == 2)
		run_command(data, size, doctor_lines[choice / 4 % ARRAY_SIZE(doctor_lines)]);
	return 0;
}
