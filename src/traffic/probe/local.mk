gsoctl_traffic_SOURCES += \
	src/traffic/probe/capture.c \
	src/traffic/probe/capture.h \
	src/traffic/probe/outcome.c \
	src/traffic/probe/outcome.h \
	src/traffic/probe/probe.c \
	src/traffic/probe/probe.h \
	src/traffic/probe/report.c \
	src/traffic/probe/report.h
