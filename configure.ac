AC_PREREQ([2.69])
AC_INIT([gsoctl], [0.3.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([MNL], [libmnl])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([timer_create], [rt])
PKG_CHECK_MODULES([YAJL], [yajl >= 2])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
# Only for tests: it judges our JSON writer, and mutates snapshots for the fuzzer.
PKG_CHECK_MODULES([JANSSON], [jansson], [have_jansson=yes], [have_jansson=no])
AM_CONDITIONAL([HAVE_JANSSON], [test "$have_jansson" = yes])
AC_CHECK_HEADER([linux/ethtool_netlink.h], [],
	[AC_MSG_ERROR([the headers of Linux 5.7 or later are needed])])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat compiler warnings in src/ as errors])])
WARN_CFLAGS="-Wall -Wextra -Wconversion -Wno-sign-conversion -Wshadow -Wformat=2 -Wundef -Wvla"
WARN_CFLAGS="$WARN_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

m4_include([m4/static.m4])
m4_include([m4/hardening.m4])
m4_include([m4/traffic.m4])
m4_include([m4/trace.m4])
m4_include([m4/directories.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
