libgsoctl_a_SOURCES += \
	src/model/doctor/coverage.c \
	src/model/doctor/coverage.h \
	src/model/doctor/diagnosis.c \
	src/model/doctor/diagnosis.h \
	src/model/doctor/prescription.c \
	src/model/doctor/prescription.h \
	src/model/doctor/problem.c \
	src/model/doctor/problem.h \
	src/model/doctor/remedy.c \
	src/model/doctor/remedy.h \
	src/model/doctor/traffic.c \
	src/model/doctor/traffic.h \
	src/model/doctor/ways_out.c \
	src/model/doctor/ways_out.h
