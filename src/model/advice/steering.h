/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a verdict is worth if something may send the packet another way than its route. */
#pragma once

#include "model/advice/path.h"

/* The note on what may steer the packet before its verdict is settled, or NULL. */
const struct note *steering_find(const struct way *way);
/* Whether anything may, before or after. */
bool steering_is_possible(const struct way *way);
/* Whether there are rules on the way that could not be read. */
bool steering_is_unread(const struct way *way);
/* Makes the verdict unknown where steering_find() finds something.  The routed way stays. */
void steering_judge(struct path *path);
