pkglibexec_PROGRAMS += gsoctl-traffic
gsoctl_traffic_CPPFLAGS = $(AM_CPPFLAGS) $(LIBNL_CFLAGS)
gsoctl_traffic_LDADD = $(CORE_LIBS) $(LIBNL_LIBS)
gsoctl_traffic_SOURCES = \
	src/traffic/main.c \
	src/traffic/udp.c \
	src/traffic/udp.h

include src/traffic/probe/local.mk
