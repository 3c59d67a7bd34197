if ENABLE_TRAFFIC
pkglibexec_PROGRAMS += gsoctl-traffic
endif
gsoctl_traffic_CPPFLAGS = $(AM_CPPFLAGS) $(LIBNL_CFLAGS)
gsoctl_traffic_LDADD = $(CORE_LIBS) $(LIBNL_LIBS) -lpthread
gsoctl_traffic_SOURCES = \
	src/helpers/traffic/bench/bench.c \
	src/helpers/traffic/bench/local.c \
	src/helpers/traffic/bench/local.h \
	src/helpers/traffic/bench/pasta.c \
	src/helpers/traffic/bench/pasta.h \
	src/helpers/traffic/bench/remote.c \
	src/helpers/traffic/bench/remote.h \
	src/helpers/traffic/bench/results.c \
	src/helpers/traffic/bench/results.h \
	src/helpers/traffic/bench/scenarios.c \
	src/helpers/traffic/bench/scenarios.h \
	src/helpers/traffic/capture.c \
	src/helpers/traffic/capture.h \
	src/helpers/traffic/client.c \
	src/helpers/traffic/client.h \
	src/helpers/traffic/connection.c \
	src/helpers/traffic/connection.h \
	src/helpers/traffic/lab.c \
	src/helpers/traffic/lab.h \
	src/helpers/traffic/main.c \
	src/helpers/traffic/main.h \
	src/helpers/traffic/probe.c \
	src/helpers/traffic/selftest.c \
	src/helpers/traffic/server.c \
	src/helpers/traffic/server.h \
	src/helpers/traffic/sink.c \
	src/helpers/traffic/sink_test.c \
	src/helpers/traffic/udp.c \
	src/helpers/traffic/udp.h \
	src/helpers/traffic/wire.c \
	src/helpers/traffic/wire.h
