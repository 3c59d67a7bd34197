dnl The trace helper needs libbpf, a clang that targets BPF, and bpftool to embed the object.
AC_ARG_ENABLE([trace],
	[AS_HELP_STRING([--disable-trace], [leave out "gsoctl trace", which needs clang and libbpf])])
AC_ARG_VAR([CLANG], [the compiler for BPF])
AC_ARG_VAR([BPFTOOL], [the bpftool program])

trace_lacks=
AS_IF([test "$enable_trace" != no], [
	PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [], [trace_lacks="$trace_lacks libbpf"])
	AC_CHECK_PROGS([CLANG], [clang])
	AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin:/sbin])

	dnl For the BPF target, clang does not look where Debian keeps <asm/types.h>.
	BPF_CFLAGS="-target bpf -O2 -g -ffreestanding"
	multiarch=$($CC -print-multiarch 2>/dev/null)
	AS_IF([test -n "$multiarch"], [BPF_CFLAGS="$BPF_CFLAGS -idirafter /usr/include/$multiarch"])

	AC_MSG_CHECKING([whether clang compiles for BPF])
	AS_IF([echo '@%:@include <linux/bpf.h>' |
	       ${CLANG:-false} $BPF_CFLAGS -x c -c -o conftest.o - 2>&AS_MESSAGE_LOG_FD],
		[AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); trace_lacks="$trace_lacks clang"])
	AS_IF([${BPFTOOL:-false} version >&AS_MESSAGE_LOG_FD 2>&1], [],
		[trace_lacks="$trace_lacks bpftool"])
])
AS_IF([test -n "$trace_lacks"], [
	AS_IF([test "$enable_trace" = yes], [AC_MSG_ERROR([gsoctl trace needs:$trace_lacks])])
	AC_MSG_WARN([gsoctl trace will not be built; it needs:$trace_lacks])
	enable_trace=no
])
AC_SUBST([BPF_CFLAGS])
AM_CONDITIONAL([ENABLE_TRACE], [test "$enable_trace" != no])
