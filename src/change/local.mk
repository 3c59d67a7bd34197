libgsoctl_a_SOURCES += \
	src/change/backend.h \
	src/change/bisection.c \
	src/change/bisection.h \
	src/change/enforcer.c \
	src/change/enforcer.h \
	src/change/guarded.c \
	src/change/guarded.h \
	src/change/insist.c \
	src/change/insist.h \
	src/change/kernel_backend.c \
	src/change/lease.c \
	src/change/lease.h \
	src/change/model_backend.c \
	src/change/plan.c \
	src/change/plan.h \
	src/change/resolve.c \
	src/change/resolve.h \
	src/change/restore.c \
	src/change/restore.h \
	src/change/review.c \
	src/change/review.h \
	src/change/safety.c \
	src/change/safety.h \
	src/change/transaction.c \
	src/change/transaction.h \
	src/change/trial.c \
	src/change/trial.h
