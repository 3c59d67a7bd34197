libgsoctl_a_SOURCES += \
	src/commands/bisect.c \
	src/commands/change.c \
	src/commands/check.c \
	src/commands/decode.c \
	src/commands/diff.c \
	src/commands/doctor.c \
	src/commands/ethtool.c \
	src/commands/ethtool.h \
	src/commands/explain.c \
	src/commands/export.c \
	src/commands/get.c \
	src/commands/gso.c \
	src/commands/measure.c \
	src/commands/measure.h \
	src/commands/monitor.c \
	src/commands/path.c \
	src/commands/save.c \
	src/commands/show.c \
	src/commands/snapshot.c
