# Each tests/unit/NAME.c is a cmocka program; each tests/ns/*.bats runs in its own sandbox.
UNIT_CFLAGS = -std=gnu11 $(CMOCKA_CFLAGS) -DFIXTURES='"$(abs_srcdir)/tests/fixtures"'
UNIT_LIBS = $(CORE_LIBS) $(CMOCKA_LIBS)
RUN_TESTS = BUILD='$(abs_builddir)' $(srcdir)/tests/run

# "vm" boots four Debian kernels, which tests/run fetches.
SUITES = unit ns

include tests/shims/local.mk
include tests/unit/local.mk
include tests/fuzz/local.mk

test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

check-local: $(check_PROGRAMS)
	$(RUN_TESTS) $(SUITES)

# against-ethtool asks for it.
EXTRA_PROGRAMS += tests/bench/bare-netlink
CLEANFILES += tests/bench/bare-netlink$(EXEEXT)
tests_bench_bare_netlink_SOURCES = tests/bench/bare_netlink.c
tests_bench_bare_netlink_LDADD = $(MNL_LIBS)

bench: all
	BUILD='$(abs_builddir)' $(srcdir)/tests/bench/against-ethtool
	BUILD='$(abs_builddir)' $(srcdir)/tests/bench/growth
	BUILD='$(abs_builddir)' $(srcdir)/tests/bench/doctor
	BUILD='$(abs_builddir)' $(srcdir)/tests/bench/services
	BUILD='$(abs_builddir)' $(srcdir)/tests/bench/bisect

.PHONY: bench test-programs

EXTRA_DIST += tests/bench tests/compat tests/fixtures tests/golden tests/harness tests/lib tests/ns \
	tests/expected-skips tests/run tests/sandbox tests/vm

# The differential test at length: "make check-stacks SEED=5000 STACKS=20000 VM_STACKS=2000".
SEED = 1000
STACKS = 5000
VM_STACKS = 1000
COMPARE_STACKS = python3 -B -u tests/harness/trials.py stacks --seed $(SEED) --count

check-stacks: all
	cd $(srcdir) && PATH='$(abs_builddir)':$$PATH tests/sandbox $(COMPARE_STACKS) $(STACKS)
	cd $(srcdir) && for kernel in 5.10 6.1 6.12 7.3; do \
		VM_MEM=1024 VM_TIMEOUT=86400 VM_SHARE='$(abs_builddir)' tests/vm/vmrun $$kernel \
			'export GSOCTL_VM=1 GSOCTL_SANDBOX=$$(readlink /proc/self/ns/net); \
			modprobe -a fou fou6; \
			PATH="$(abs_builddir):$$PATH" $(COMPARE_STACKS) $(VM_STACKS)' || exit; \
	done

# The same for "path --follow": "make check-hosts SEED=5000 HOSTS=20000 VM_HOSTS=2000".
HOSTS = 5000
VM_HOSTS = 500
COMPARE_HOSTS = python3 -B -u tests/harness/trials.py hosts --seed $(SEED) --count

check-hosts: all
	cd $(srcdir) && PATH='$(abs_builddir)':$$PATH tests/sandbox $(COMPARE_HOSTS) $(HOSTS)
	cd $(srcdir) && for kernel in 5.10 6.1 6.12 7.3; do \
		VM_MEM=1024 VM_TIMEOUT=86400 VM_SHARE='$(abs_builddir)' tests/vm/vmrun $$kernel \
			'export GSOCTL_VM=1 GSOCTL_SANDBOX=$$(readlink /proc/self/ns/net); \
			PATH="$(abs_builddir):$$PATH" $(COMPARE_HOSTS) $(VM_HOSTS)' || exit; \
	done

.PHONY: check-stacks check-hosts
