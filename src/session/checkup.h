/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collecting what a diagnosis takes. */
#pragma once

#include "model/advice/diagnosis.h"
#include "session/session.h"

/* The devices and routes of the selected namespaces, and of all that are connected to them. */
int checkup_collect(struct session *session, struct error *err);
/* diagnosis_make(), with whatever facts that takes.  @diagnosis is replaced. */
int checkup_diagnose(struct session *session, const struct traffic *traffic,
		     const struct intent *intent, struct diagnosis *diagnosis, struct error *err);
