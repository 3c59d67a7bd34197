# Each tests/unit/NAME.c is a cmocka program; each tests/ns/*.bats runs in its own sandbox.
UNIT_CFLAGS = -std=gnu11 $(CMOCKA_CFLAGS) -DFIXTURES='"$(abs_srcdir)/tests/fixtures"'
UNIT_LIBS = $(CORE_LIBS) $(CMOCKA_LIBS)
RUN_TESTS = BUILD='$(abs_builddir)' $(srcdir)/tests/run

include tests/unit/local.mk

check-local: $(check_PROGRAMS)
	$(RUN_TESTS) unit ns

# Boots two Debian kernels; "./dev test" fetches what that needs.
check-vm: all $(check_PROGRAMS)
	$(RUN_TESTS) vm

.PHONY: check-vm

EXTRA_DIST += tests/lib tests/ns tests/run tests/sandbox tests/vm
