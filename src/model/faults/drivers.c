// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The faults that we know only from reports.  A row needs the word of a maintainer, a fix in the
 * kernel, or two independent reporters.  Of those that share a symptom, the likeliest comes first.
 */
#include "model/faults/fault.h"
#include "model/net/logged.h"

#define SAYS(text) .summary = (text), .harm = "%D may have a known fault: " text
#define SHOWS(name) BIT(SYMPTOM_##name)
#define SHOWS_STALLS (SHOWS(TX_HANG) | SHOWS(WATCHDOG) | SHOWS(TX_TIMEOUTS))
#define GITHUB "https://github.com/"

const struct fault driver_faults[] = {
	{
		SAYS("some e1000e cards hang under load, and log \"Detected Hardware Unit Hang\""),
		.driver = "e1000e",
		.drivers = { "e1000e" },
		.workaround = F(TSO) | F(TSO6),
		.wider = F(TSO) | F(TSO6) | F(GSO) | F(GRO),
		.symptoms = SHOWS_STALLS,
		.references = { GITHUB "gislab-npo/gislab/issues/407",
				GITHUB "siutsin/otaru/pull/2637",
				GITHUB "lxc/incus-os/issues/849" },
	},
	{
		SAYS("on some hypervisors vmxnet3 spoils a tunnel's packets, so that ping works and TCP does not"),
		.driver = "vmxnet3",
		.drivers = { "vmxnet3" },
		.stack = STACK_UDP_TUNNEL,
		.workaround = F(GSO_UDP_TUNNEL) | F(GSO_UDP_TUNNEL_CSUM),
		.wider = F_CSUMS,
		.symptoms = SHOWS(CHECKSUM_ERRORS),
		.references = { GITHUB "projectcalico/calico/issues/4727",
				GITHUB "projectcalico/calico/issues/9433",
				GITHUB "deckhouse/deckhouse/pull/10087" },
	},
	{ 0 },
};
