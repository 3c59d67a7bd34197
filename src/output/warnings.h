/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wording of a session's warnings. */
#pragma once

#include "output/result.h"
#include "session/session.h"

#define UNDERLAY_UNKNOWN_TEXT "its underlay is not known, so nothing below it is included"

/* More complaints than this are noise on a terminal; -j has them all. */
#define COMPLAINTS_SHOWN 20

/* Of a struct session: "warnings" and "left_out", where it has any. */
extern const struct column warnings_columns[];
/* Of a struct left_out. */
extern const struct column warnings_left_out_columns[];

/* A listener for struct warnings, which prints on stderr. */
void warnings_print(const struct warning *warning, size_t earlier);
/* Those that warnings_print() does not hear of, because they follow the result. */
void warnings_print_about_fixes(const struct session *session, const struct output *output);
