libgsoctl_a_SOURCES += \
	src/session/destination.c \
	src/session/destination.h \
	src/session/sections.c \
	src/session/sections.h \
	src/session/session.c \
	src/session/session.h \
	src/session/survey.c \
	src/session/survey.h \
	src/session/suspects.c \
	src/session/suspects.h
