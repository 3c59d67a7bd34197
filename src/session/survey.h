/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking beyond the selected namespaces, for the commands that are about a whole host. */
#pragma once

#include "session/session.h"

/*
 * Opens every namespace that can be found, and lists its devices.  Without -A, it marks as
 * unrelated those that no links join to the selected one.  A snapshot has all that already.
 */
int survey_namespaces(struct session *session, struct error *err);
/* The same, for a command whose result is not about those that it cannot enter. */
int survey_quietly(struct session *session, struct error *err);
/* Once their routes are collected: coverage_mark(), and a warning for each that is left out. */
void survey_conclude(struct session *session);
