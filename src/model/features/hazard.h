/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A row of the table of faults (see faults/fault.h) that is set up at one device. */
#pragma once

struct device;
struct fault;

enum risk {
	RISK_CERTAIN,
	RISK_POSSIBLE, /* it depends on what we cannot see, such as a card's firmware */
	RISK_SHAPED,   /* a qdisc splits the packets in time, but no change to that is checked */
};

struct hazard {
	const struct fault *fault;
	struct device *dev; /* see faults_suspect() */
	struct device *at;  /* the other device that it takes, or else @dev */
	enum risk risk;
};
