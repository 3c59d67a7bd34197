/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spelling the commands that we suggest, so that they can be pasted into any POSIX shell. */
#pragma once

#include "base/alloc.h"
#include "model/features/fix.h"

/* Appends a space and a selector, namespace or setting. */
void shell_words_add(struct buf *out, const char *word);
/* Starts a command: "gsoctl [-n NETNS] VERB". */
void shell_words_start_in(struct buf *out, const char *verb, const struct netns *ns);
/* The same, followed by the device. */
void shell_words_start(struct buf *out, const char *verb, const struct device *dev);
/* The command that turns @features of @dev on or off. */
void shell_words_turn(struct buf *out, const struct device *dev, known_set features, bool on);
/* Appends the steps as commands, each of which succeeds if they are run in order. */
void shell_words_of_steps(const struct fix_steps *steps, struct strings *commands);
