ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(MACHINE_CPPFLAGS)
BASE_CFLAGS = -std=gnu11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_CFLAGS) $(COVERAGE_CFLAGS)

pkgconfigdir = $(libdir)/pkgconfig

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
pkgconfig_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md bootstrap.sh docs fixtures/corpus fixtures/programs fixtures/released \
	fixtures/rings fixtures/traces

dist_man_MANS = docs/man/libvsp.3
dist_doc_DATA = docs/format.md docs/examples/count_calls.c
dist_pkgdata_DATA = docs/vsperf-budget.xsd docs/vsperf-report.xsd docs/vsptool-validation.xsd

# What holds an installation path is made here, since make can be given another prefix.
replace_if_changed = { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
fill_in_pc = rpath='-Wl,-rpath,$${libdir}'; case '$(libdir)' in /lib* | /usr/lib*) rpath= ;; esac; \
	sed -e 's|[@]includedir@|$(includedir)|; s|[@]libdir@|$(libdir)|; s|[@]VERSION@|$(VERSION)|' \
	-e "s|[@]rpath@|$$rpath|"

include common/Makefile.inc
include libvsp/Makefile.inc
include collector/Makefile.inc
include report/Makefile.inc
include tui/Makefile.inc
include fixtures/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc
