if HAVE_CMOCKA
check_PROGRAMS += tests/unit/backoff tests/unit/snapshots tests/unit/text

tests_unit_backoff_CFLAGS = $(UNIT_CFLAGS)
tests_unit_backoff_LDADD = $(UNIT_LIBS)
tests_unit_snapshots_CFLAGS = $(UNIT_CFLAGS)
tests_unit_snapshots_LDADD = $(UNIT_LIBS)
tests_unit_text_CFLAGS = $(UNIT_CFLAGS)
tests_unit_text_LDADD = $(UNIT_LIBS)
endif

EXTRA_DIST += tests/unit/unit.h
