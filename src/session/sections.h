/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loading a policy for a command, and finding the namespace and the devices of each section. */
#pragma once

#include "model/policy/policy.h"
#include "session/session.h"

/* policy_load(), with the warnings that go with it. */
int sections_load(struct session *session, const char *const *paths, size_t count,
		  struct policy *policy, struct error *err);
/* Fails if no file was @named, and the installed policy sets nothing. */
int sections_require(const struct policy *policy, size_t named, struct error *err);
/*
 * selector_pick() for @section.  One that the save command wrote follows its device to a new name,
 * and picks nothing if that has gone, so that the others are still restored.  Unless @quiet, both
 * get a warning.
 */
int section_pick(struct session *session, const struct section *section, struct netns *only,
		 bool optional, bool quiet, struct selection *selection, struct error *err);
/* Whether section_pick() has done without a device that is not optional. */
bool sections_lack_device(const struct session *session);
/* The namespace that @section names.  STATUS_NOT_FOUND also says that another has its name now. */
struct netns *section_netns(struct session *session, const struct section *section,
			    struct error *err);
/* Whether @section is about one container, and so does not mind if that has ended. */
bool section_is_of_container(const struct section *section);
/*
 * Makes each process id mean the namespace that it means now, for as long as we run.  A section
 * whose process has gone already is emptied.
 */
int sections_pin(struct session *session, struct policy *policy, struct error *err);
/* Says that @section is left out, after section_netns() has failed with @err. */
void section_warn_missing(struct session *session, const struct section *section,
			  const struct error *err);
