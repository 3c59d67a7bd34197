/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "cli/command.h"

void print_overview(const struct table_entry *table);
void print_command_help(const struct command *command);
