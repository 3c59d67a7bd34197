// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/faults/symptom.h"

#define TRANSMIT_WORKAROUNDS             \
	{                                \
		{ "tso", F_TSO_FAMILY }, \
		{                        \
			"tx", F_CSUMS    \
		}                        \
	}
#define STALL_CAUSES \
	"a link that is paused or down, power saving (EEE, ASPM), lost interrupts and firmware stall a queue too"

const struct symptom_row symptom_rows[SYMPTOM_COUNT] = {
	[SYMPTOM_TX_HANG] = {
		.name = "tx-hang",
		.title = "transmit hangs",
		.lines = { "Detected Hardware Unit Hang", "Detected Tx Unit Hang",
			   "tx_timeout: VSI_", "TX timeout detected", "transmit timed out, resetting",
			   "TX timeout on queue: ", "Tx timeout", "tx hang",
			   "Reset adapter unexpectedly" },
		.meaning = "the card's transmitter hung, and left packets unsent in its queue",
		.workarounds = TRANSMIT_WORKAROUNDS,
		.other_causes = STALL_CAUSES,
	},
	[SYMPTOM_WATCHDOG] = {
		.name = "watchdog",
		.title = "watchdog timeouts",
		.lines = { "NETDEV WATCHDOG: " },
		.meaning = "the card's transmitter hung: a queue stood still until the kernel's watchdog fired",
		.workarounds = TRANSMIT_WORKAROUNDS,
		.other_causes = STALL_CAUSES,
	},
	[SYMPTOM_BAD_OFFLOAD] = {
		.name = "bad-offload",
		.title = "bad offloads",
		.lines = { "caps=(" },
		.meaning = "the kernel had to split or checksum a super-packet that was in no state for it",
		.workarounds = { { "lro", F(LRO) }, { "gro", F(GRO) } },
		.place = WORKAROUND_AT_RECEIVER,
		.other_causes = "a guest, a firewall rule or a BPF program can leave a packet in that state too",
	},
	[SYMPTOM_CHECKSUM_FAILURE] = {
		.name = "hw-csum-failure",
		.title = "checksum failures",
		.lines = { "hw csum failure" },
		.meaning = "a received packet was sound, but the checksum kept with it was wrong",
		.workarounds = { { "rx", F(RX_CSUM) } },
		.place = WORKAROUND_AT_CARDS,
		.other_causes = "code that changes a packet and not that checksum does the same",
	},
	[SYMPTOM_SUSPECT_GRO] = {
		.name = "suspect-gro",
		.title = "suspect GRO",
		.lines = { "Driver has suspect GRO implementation" },
		.meaning = "TCP got a segment longer than it had offered to take, as when a card merges packets and does not tell their size",
		.workarounds = { { "lro", F(LRO) }, { "rx-gro-hw", F(GRO_HW) }, { "gro", F(GRO) } },
		.place = WORKAROUND_AT_CARDS,
		.other_causes = "a sender with a larger MTU does the same, so compare the MTUs of the device, its ports and its peers",
	},
	[SYMPTOM_LRO_FORWARDED] = {
		.name = "lro-forwarded",
		.title = "LRO under forwarding",
		.lines = { "received packets cannot be forwarded while LRO is enabled" },
		.meaning = "LRO is on at or below a device that forwards, so the packets that it merges are dropped",
		.workarounds = { { "lro", F(LRO) } },
		.place = WORKAROUND_AT_CARDS,
	},
	[SYMPTOM_LRO_STUCK] = {
		.name = "lro-stuck",
		.title = "LRO that stays on",
		.lines = { "failed to disable LRO!", "failed to disable 0x" },
		.meaning = "the kernel could not turn LRO off, so any packet that the card merges is dropped if it has to be forwarded",
		.workarounds = { { "lro", F(LRO) } },
		.place = WORKAROUND_AT_CARDS,
		.other_causes = "if the driver refuses that too, it takes an option of its module, or a setting of the hypervisor",
	},
	[SYMPTOM_SPLIT_CRASH] = {
		.name = "split-crash",
		.title = "crashes while splitting",
		.lines = { "skb_segment", "gso_segment" },
		.meaning = "the kernel crashed while it split a super-packet; reports of that point to GRO, list GRO or UDP forwarding on the device that received it",
		.workarounds = { { "rx-gro-list", F(GRO_LIST) },
			      { "rx-udp-gro-forwarding", F(GRO_FORWARDING) },
			      { "gro", F(GRO) } },
		.place = WORKAROUND_AT_RECEIVER,
		.other_causes = "the fault is the kernel's, so a newer one may not have it",
	},
	[SYMPTOM_BAD_GSO] = {
		.name = "virtio-bad-gso",
		.title = "virtio's bad gso",
		.lines = { "bad gso", "zero gso size" },
		.meaning = "virtio dropped a super-packet from the host, because it refused its header",
		.workarounds = { { "rx-gro-hw", F(GRO_HW) } },
		.other_causes = "some kernels refuse sound headers, and a newer one cures that",
	},
	[SYMPTOM_TX_TIMEOUTS] = {
		.name = "tx-timeouts",
		.title = "transmit timeouts",
		.meaning = "the card's transmitter hung: a queue stood still until the kernel's watchdog fired",
		.workarounds = TRANSMIT_WORKAROUNDS,
		.other_causes = STALL_CAUSES,
	},
	[SYMPTOM_CHECKSUM_ERRORS] = {
		.name = "checksum-errors",
		.title = "checksum errors",
		.meaning = "packets arrive with wrong checksums, as when an offload of their sender spoils them",
		.other_causes = "a faulty link, switch or NAT on the way spoils packets too",
	},
	[SYMPTOM_BAD_MERGE] = {
		.name = "bad-merge",
		.title = "bnxt's bad merges",
		.lines = { "TPA end agg_buf " },
		.meaning = "the card and its driver disagree on the parts of a merged packet, so its data may be corrupt",
		.workarounds = { { "rx-gro-hw", F(GRO_HW) }, { "lro", F(LRO) } },
		.other_causes = "the fault is the driver's or the firmware's, so a newer one may not have it",
	},
	[SYMPTOM_TUNNEL_CHECKSUM] = {
		.name = "tunnel-checksum",
		.title = "bad checksums of tunnels",
		.lines = { "UDP: bad checksum. From " },
		.meaning = "a packet for the port of a vxlan or a geneve had a wrong checksum, as when an offload of its sender spoils it",
		.workarounds = { { "tx", F_CSUMS } },
		.place = WORKAROUND_AT_SENDER,
		.other_causes = "a faulty link or NAT spoils packets too, and one from a stranger means nothing",
	},
};
