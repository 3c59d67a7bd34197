libgsoctl_a_SOURCES += \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/complete.c \
	src/cli/expect.c \
	src/cli/expect.h \
	src/cli/packet_options.c \
	src/cli/packet_options.h \
	src/cli/run.c \
	src/cli/run.h \
	src/cli/settings.c \
	src/cli/settings.h \
	src/cli/source.c \
	src/cli/source.h
