ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) $(MACHINE_CPPFLAGS)
# A fused multiply-add rounds differently, and a file must give the same report on every CPU.
BASE_CFLAGS = -std=gnu11 -ffp-contract=off -pthread -fvisibility=hidden $(WARNING_CFLAGS)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZER_CFLAGS) $(COVERAGE_CFLAGS)
AM_LDFLAGS = $(STACK_LDFLAGS)
# Only the runtime is installed as an archive too. This spares the rest a second compilation.
AM_LIBTOOLFLAGS = --tag=disable-static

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
EXTRA_DIST = README.md bootstrap.sh fixtures/corpus fixtures/programs fixtures/released \
	fixtures/rings fixtures/traces

# What holds an installation path is made here, since make can be given another prefix.
replace_if_changed = { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
fill_in_pc = rpath='-Wl,-rpath,$${libdir}'; case '$(libdir)' in /lib* | /usr/lib*) rpath= ;; esac; \
	sed -e 's|[@]includedir@|$(includedir)|; s|[@]libdir@|$(libdir)|; s|[@]VERSION@|$(VERSION)|' \
	-e "s|[@]rpath@|$$rpath|"

FORCE:

include common/Makefile.inc
include libvsp/Makefile.inc
include collector/Makefile.inc
include collector/assemblies/Makefile.inc
include report/Makefile.inc
include tui/Makefile.inc
include fixtures/Makefile.inc
include tests/Makefile.inc
include tests/fuzz/Makefile.inc
include docs/Makefile.inc
include completion/Makefile.inc
include debian/Makefile.inc

install-data-local: install-docs install-completion

clean-local: clean-deb clean-tests

uninstall-local: uninstall-docs uninstall-completion

# Directories that other packages share are left.
uninstall-hook:
	rm -f '$(DESTDIR)$(includedir)/vsperf.h'
	rm -rf '$(DESTDIR)$(pkglibdir)/python/__pycache__'
	for directory in '$(examplesdir)' '$(docdir)' '$(pkgdatadir)' '$(pkglibdir)/small' \
		'$(pkglibdir)/python' '$(pkglibdir)'; do \
		test ! -d '$(DESTDIR)'"$$directory" || \
			rmdir --ignore-fail-on-non-empty '$(DESTDIR)'"$$directory" || exit; \
	done

# EXTRA_DIST names whole directories, in which tools and in-tree builds leave files.
dist-hook:
	chmod -R u+w '$(distdir)'
	find '$(distdir)' \( -name __pycache__ -o -name '.*_cache' -o -name '*~' \) -prune -exec rm -rf {} +
	rm -f '$(distdir)'/docs/man/*.[0-9]
