/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Installed under the name ethtool, we do -k and -K, and the real ethtool does all the rest. */
#pragma once

#include <stdbool.h>

/* Whether we were called by that name, for something other than -k or -K. */
bool ethtool_is_meant(char **argv);
/* Becomes the real ethtool.  If it cannot, it says why and returns a shell's status for that. */
int ethtool_hand_over(char **argv);
