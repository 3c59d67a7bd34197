// SPDX-License-Identifier: GPL-2.0-or-later
/* A lease is a read lock on one byte of the namespace's file: a byte per device and feature. */
#include "change/lease.h"

#include <errno.h>
#include <fcntl.h>

static struct flock range(short type, const struct device *dev, int bit, off_t count)
{
	return (struct flock){
		.l_type = type,
		.l_whence = SEEK_SET,
		.l_start = (off_t)dev->ifindex * FEATURES_MAX + bit,
		.l_len = count,
	};
}

static bool is_leased(int fd, struct flock probe)
{
	return !fcntl(fd, F_OFD_GETLK, &probe) && probe.l_type != F_UNLCK;
}

int lease_conflict(struct host *host, const struct record *record)
{
	struct error ignored;
	const int fd = host_netns_fd(host, record->dev->netns, &ignored);

	if (is_leased(fd, range(F_WRLCK, record->dev, 0, FEATURES_MAX)))
		featset_for_each(bit, record->asked)
			if (is_leased(fd, range(F_WRLCK, record->dev, bit, 1)))
				return bit;
	return NO_FEATURE;
}

int lease_check(struct host *host, const struct plan *plan, struct error *err)
{
	bool any = false;

	vec_for_each(side, &host->namespaces)
		any |= (*side)->fd >= 0 &&
		       is_leased((*side)->fd, (struct flock){ .l_type = F_WRLCK });
	if (!any)
		return 0;
	vec_for_each(record, &plan->records) {
		const int bit = lease_conflict(host, *record);

		if (bit != NO_FEATURE)
			return fail(
				err, STATUS_REFUSED,
				"%s: %s is under another gsoctl's temporary change, which must end first",
				(*record)->name, host->world->catalog.name[bit]);
	}
	return 0;
}

int lease_take(struct host *host, const struct plan *plan, struct error *err)
{
	vec_for_each(each, &plan->records) {
		const struct record *record = *each;
		const struct featset differing =
			featset_xor(record->before.wanted, record->goal.value);

		featset_for_each(bit, featset_and(differing,
						  featset_and(record->asked, record->before.hw))) {
			struct flock lease = range(F_RDLCK, record->dev, bit, 1);

			if (fcntl(host_side(host, record->dev->netns)->fd, F_OFD_SETLK, &lease))
				return fail_errno(err, errno, "cannot reserve the features of %s",
						  record->name);
		}
	}
	return 0;
}
