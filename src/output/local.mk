libgsoctl_a_SOURCES += \
	src/output/bisect.c \
	src/output/bisect.h \
	src/output/decode.c \
	src/output/decode.h \
	src/output/device.c \
	src/output/device.h \
	src/output/doctor.c \
	src/output/doctor.h \
	src/output/finding.c \
	src/output/finding.h \
	src/output/fix.c \
	src/output/fix.h \
	src/output/formats.c \
	src/output/metrics.c \
	src/output/metrics.h \
	src/output/note.c \
	src/output/outcome.c \
	src/output/outcome.h \
	src/output/path.c \
	src/output/path.h \
	src/output/probe.c \
	src/output/probe.h \
	src/output/reason.c \
	src/output/reason.h \
	src/output/result.c \
	src/output/result.h \
	src/output/shell_words.c \
	src/output/shell_words.h \
	src/output/sign.c \
	src/output/sign.h \
	src/output/table.c \
	src/output/table.h \
	src/output/trace.c \
	src/output/trace.h \
	src/output/warnings.c \
	src/output/warnings.h

