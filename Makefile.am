AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(MNL_CFLAGS) $(YAJL_CFLAGS) \
	-DSYSCONFDIR='"$(sysconfdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=gnu11 $(WARN_CFLAGS) $(HARDEN_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed $(HARDEN_LDFLAGS)
ARFLAGS = cr

# What the programs, the unit tests and the fuzzers link.
CORE_LIBS = libgsoctl.a $(MNL_LIBS) $(STATIC_LIBS)

pkglibexec_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci/layers.py CHANGELOG.md README.md contrib/build-static dev docs
dist_man_MANS = man/gsoctl.8 man/gsoctl.conf.5 man/gsoctl-stack.7
doc_DATA = CHANGELOG.md \
	docs/bench.md docs/bisect.md docs/decode.md docs/doctor.md docs/ethtool.md docs/formats.md \
	docs/install.md docs/json.md docs/known-faults.md docs/managers.md docs/monitoring.md \
	docs/path.md docs/probe.md docs/provisioning.md docs/speed.md docs/testing.md docs/trace.md \
	docs/scripts.md docs/unsafe.md

include src/local.mk
include contrib/local.mk
include tests/local.mk
