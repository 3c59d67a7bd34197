libgsoctl_a_SOURCES += \
	src/formats/input.c \
	src/formats/input.h \
	src/formats/json_read.c \
	src/formats/json_read.h \
	src/formats/json_write.c \
	src/formats/json_write.h \
	src/formats/kernel_log.c \
	src/formats/kernel_log.h \
	src/formats/kernel_log_marks.c \
	src/formats/kernel_log_marks.h \
	src/formats/manager_files.c \
	src/formats/manager_files.h \
	src/formats/mask.c \
	src/formats/mask.h \
	src/formats/paste.c \
	src/formats/paste.h \
	src/formats/paste_listing.c \
	src/formats/paste_listing.h \
	src/formats/policy.c \
	src/formats/policy.h \
	src/formats/site.c \
	src/formats/site.h \
	src/formats/snapshot.h \
	src/formats/snapshot_fields.c \
	src/formats/snapshot_fields.h \
	src/formats/snapshot_read.c \
	src/formats/snapshot_write.c
