if HAVE_CMOCKA
check_PROGRAMS += tests/unit/backoff tests/unit/snapshots

tests_unit_backoff_CFLAGS = $(UNIT_CFLAGS)
tests_unit_backoff_LDADD = $(UNIT_LIBS)
tests_unit_snapshots_CFLAGS = $(UNIT_CFLAGS)
tests_unit_snapshots_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/bisect
tests_unit_bisect_CFLAGS = $(UNIT_CFLAGS)
tests_unit_bisect_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/known_faults
tests_unit_known_faults_CFLAGS = $(UNIT_CFLAGS)
tests_unit_known_faults_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/path
tests_unit_path_CFLAGS = $(UNIT_CFLAGS)
tests_unit_path_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/transaction tests/unit/regressions
tests_unit_transaction_CFLAGS = $(UNIT_CFLAGS)
tests_unit_transaction_LDFLAGS = -Wl,--wrap=calloc,--wrap=reallocarray
tests_unit_transaction_LDADD = $(UNIT_LIBS)
tests_unit_regressions_CFLAGS = $(UNIT_CFLAGS)
tests_unit_regressions_LDFLAGS = -Wl,--wrap=recvfrom,--wrap=mnl_socket_get_fd
tests_unit_regressions_LDADD = $(UNIT_LIBS)

check_PROGRAMS += tests/unit/site
tests_unit_site_CFLAGS = $(UNIT_CFLAGS)
tests_unit_site_LDADD = $(UNIT_LIBS)

if HAVE_JANSSON
check_PROGRAMS += tests/unit/text
tests_unit_text_CFLAGS = $(UNIT_CFLAGS) $(JANSSON_CFLAGS)
tests_unit_text_LDADD = $(UNIT_LIBS) $(JANSSON_LIBS)
endif
endif

EXTRA_DIST += tests/unit/unit.h
