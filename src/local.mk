bin_PROGRAMS = gsoctl
gsoctl_SOURCES = src/main.c
gsoctl_LDADD = $(CORE_LIBS)

noinst_LIBRARIES = libgsoctl.a
libgsoctl_a_SOURCES = \
	src/base/alloc.c \
	src/base/alloc.h \
	src/base/buf.c \
	src/base/buf.h \
	src/base/clock.h \
	src/base/error.c \
	src/base/error.h \
	src/base/escape.c \
	src/base/escape.h \
	src/base/util.h \
	src/base/vec.h \
	src/base/words.c \
	src/base/words.h \
	src/cli/apply.c \
	src/cli/bench.c \
	src/cli/check.c \
	src/cli/child.c \
	src/cli/child.h \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/commands.h \
	src/cli/complete.c \
	src/cli/decode.c \
	src/cli/ethtool_set.c \
	src/cli/ethtool_show.c \
	src/cli/explain.c \
	src/cli/get.c \
	src/cli/gso.c \
	src/cli/help.c \
	src/cli/help.h \
	src/cli/helper.c \
	src/cli/helper.h \
	src/cli/monitor.c \
	src/cli/packet_options.c \
	src/cli/packet_options.h \
	src/cli/parse.c \
	src/cli/parse.h \
	src/cli/path.c \
	src/cli/probe.c \
	src/cli/run.c \
	src/cli/run.h \
	src/cli/save.c \
	src/cli/selftest.c \
	src/cli/set.c \
	src/cli/show.c \
	src/cli/sink.c \
	src/cli/snapshot.c \
	src/cli/trace.c \
	src/format/json.c \
	src/format/json.h \
	src/format/table.c \
	src/format/table.h
