/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU time of the whole machine, which includes the interrupts that no thread is charged for.
 */
#pragma once

#include "base/error.h"

/* In seconds.  Only the difference between two readings means anything, to within some 10 ms. */
struct machine_cpu {
	double busy;
	double kernel; /* a part of @busy */
};

int machine_cpu_read(struct machine_cpu *cpu, struct error *err);
