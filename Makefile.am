ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(MACHINE_CPPFLAGS)
BASE_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_CFLAGS)

pkgconfigdir = $(libdir)/pkgconfig

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
CLEANFILES =
EXTRA_DIST = LICENSE README.md bootstrap.sh docs fixtures/programs fixtures/traces

dist_pkgdata_DATA = docs/vsperf-report.xsd

include common/Makefile.inc
include libvsp/Makefile.inc
include collector/Makefile.inc
include report/Makefile.inc
include tui/Makefile.inc
include fixtures/Makefile.inc
include tests/Makefile.inc
