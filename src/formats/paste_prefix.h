/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

/* Removes, in place, what a log or a remote shell has put before each line of ethtool's. */
void paste_prefix_strip(char *text);
