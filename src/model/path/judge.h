/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The verdicts of many default packets, in time linear in the number of devices. */
#pragma once

#include "model/path/descent.h"

struct path_judge;

struct path_summary {
	enum verdict verdict;
	enum verdict_cause cause;
	struct xmit_check trouble; /* where it first goes wrong; none if the verdict is whole */
	bool guessed;		   /* it rests on the number of a release that was not measured */
	bool advertised;	   /* or on a card's hidden mask that was not read */
};

/* The world may not change while the judge lives. */
struct path_judge *path_judge_new(void);
/* What path_follow() would say. */
struct path_summary path_judge(struct path_judge *judge, struct device *dev, gso_set types);
void path_judge_free(struct path_judge *judge);
