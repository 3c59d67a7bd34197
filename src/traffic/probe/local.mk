gsoctl_traffic_SOURCES += \
	src/traffic/probe/probe.c \
	src/traffic/probe/probe.h
