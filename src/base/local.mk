libgsoctl_a_SOURCES += \
	src/base/alloc.c \
	src/base/alloc.h \
	src/base/child.c \
	src/base/child.h \
	src/base/clock.h \
	src/base/descriptors.c \
	src/base/descriptors.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/library.h \
	src/base/log.c \
	src/base/log.h \
	src/base/sieve.c \
	src/base/sieve.h \
	src/base/signals.c \
	src/base/signals.h \
	src/base/spool.c \
	src/base/spool.h \
	src/base/text.c \
	src/base/text.h \
	src/base/util.h
