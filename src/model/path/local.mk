libgsoctl_a_SOURCES += \
	src/cli/path_query.c src/cli/path_query.h \
	src/cli/path_report.c src/cli/path_report.h \
	src/kernel/qdisc.c src/kernel/qdisc.h \
	src/kernel/team.c src/kernel/team.h \
	src/kernel/xfrm.c src/kernel/xfrm.h \
	src/model/path/caveat.c \
	src/model/path/extent.c src/model/path/extent.h \
	src/model/path/finding.c src/model/path/finding.h \
	src/model/path/fix.c \
	src/model/path/gro.c src/model/path/gro.h \
	src/model/path/journey.c src/model/path/journey.h \
	src/model/path/packet.c src/model/path/packet.h \
	src/model/path/path.c src/model/path/path.h \
	src/model/path/reason.c \
	src/model/path/walk.c src/model/path/walk.h
