AC_PREREQ([2.69])
AC_INIT([vsperf], [0.2.0])
AC_CONFIG_SRCDIR([libvsp/vsp.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects -Wall -Werror tar-ustar dist-xz no-dist-gzip])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AS
AM_PROG_AR
LT_INIT
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing; ./bootstrap.sh build-deps installs it])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; ./bootstrap.sh build-deps installs it])])

AS_CASE([$host_os], [linux*], [], [AC_MSG_ERROR([vsperf needs Linux])])
dnl The host's name cannot tell: musl-gcc runs on a system that has glibc.
AC_CHECK_DECL([__GLIBC__], [have_glibc=yes], [have_glibc=no], [#include <limits.h>])
AC_CHECK_SIZEOF([void *])
AS_IF([test "$ac_cv_sizeof_void_p" != 8], [AC_MSG_ERROR([vsperf needs a 64-bit CPU])])

AS_CASE(["$prefix$exec_prefix$libdir"], [*" "*],
	[AC_MSG_ERROR([libtool cannot install under a path that holds a space; choose another prefix])])

AC_ARG_WITH([isal],
	[AS_HELP_STRING([--without-isal], [compress with zlib, which is slower, even if ISA-L is there])],
	[], [with_isal=check])
AC_ARG_ENABLE([collector],
	[AS_HELP_STRING([--disable-collector], [build only what reads files, which needs no Zydis])],
	[], [enable_collector=$have_glibc])
AS_IF([test "$have_glibc" = no], [
	AS_IF([test "$enable_collector" != no], [AC_MSG_ERROR([the collector needs glibc, whose loader and jumps it follows;
without --enable-collector, the programs that read files are built])])
	dnl musl gives a thread 128 kB of stack unless the program asks for more. A name can need 2 MB.
	AC_SUBST([STACK_LDFLAGS], [-Wl,-z,stack-size=8388608])
])
AM_CONDITIONAL([COLLECTOR], [test "$enable_collector" != no])
AC_ARG_ENABLE([browser],
	[AS_HELP_STRING([--disable-browser], [leave out vsperftui, which needs ncurses])],
	[], [enable_browser=yes])
AM_CONDITIONAL([BROWSER], [test "$enable_browser" != no])
AC_ARG_ENABLE([portable],
	[AS_HELP_STRING([--enable-portable], [use no machine-specific code, as on a CPU other than x86-64 and aarch64])])
AC_ARG_ENABLE([coverage], [AS_HELP_STRING([--enable-coverage], [build for make coverage])])
AS_IF([test "$enable_coverage" = yes], [COVERAGE_CFLAGS="--coverage -fprofile-abs-path"])
AC_SUBST([COVERAGE_CFLAGS])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan, for the tests])])
AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [build the fuzz targets, with clang and the sanitizers])])

dnl VSPERF_LACKS(WHAT, APT-PACKAGES, DNF-PACKAGES, [OPTION-THAT-DOES-WITHOUT])
dnl Everything that is missing is named at once.
missing=
m4_define([VSPERF_LACKS], [missing="$missing
  $1 (apt: $2; dnf: $3)m4_ifval([$4], [; $4 does without it])"])

dnl VSPERF_LINKS(WHAT, INCLUDES, CODE, LIBRARIES, IF-NOT)
dnl Sets found to the first of the libraries with which the code links. "" stands for the C library.
m4_define([VSPERF_LINKS], [
	AC_MSG_CHECKING([for $1])
	plain_LIBS=$LIBS found=no
	for library in $4; do
		LIBS="$library $plain_LIBS"
		AC_LINK_IFELSE([AC_LANG_PROGRAM([[$2]], [[$3]])], [found=$library; break])
	done
	LIBS=$plain_LIBS
	AC_MSG_RESULT([${found:-yes}])
	AS_IF([test "$found" = no], [$5])
])

PKG_CHECK_MODULES([CODEC], [zlib], [], [VSPERF_LACKS([zlib], [zlib1g-dev], [zlib-devel])])
PKG_CHECK_MODULES([LIBXML], [libxml-2.0], [], [VSPERF_LACKS([libxml2], [libxml2-dev], [libxml2-devel])])
PKG_CHECK_MODULES([LIBDW], [libdw >= 0.171 libelf], [],
	[VSPERF_LACKS([elfutils 0.171 or later], [libdw-dev libelf-dev], [elfutils-devel elfutils-libelf-devel])])
PKG_CHECK_MODULES([ZSTD], [libzstd], [], [VSPERF_LACKS([zstd], [libzstd-dev], [libzstd-devel])])
VSPERF_LINKS([libiberty], [#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif], [return rust_demangle_callback("", DMGL_NO_RECURSE_LIMIT, 0, 0);], [-liberty],
	[VSPERF_LACKS([libiberty.a and demangle.h, from binutils 2.34 or later], [libiberty-dev], [binutils-devel])])
VSPERF_LINKS([iconv], [#include <iconv.h>], [return !iconv_open("UTF-8", "UTF-16");], ["" -liconv],
	[VSPERF_LACKS([iconv, from the C library or libiconv], [libc6-dev], [glibc-devel])])
AC_SUBST([ICONV_LIBS], [$found])
VSPERF_LINKS([fts], [#include <fts.h>], [return !fts_open(0, 0, 0);], ["" -lfts],
	[VSPERF_LACKS([fts, from the C library or musl-fts], [libc6-dev], [glibc-devel])])
AC_SUBST([FTS_LIBS], [$found])
VSPERF_LINKS([qsort_r], [], [extern char qsort_r(void); return qsort_r();], [""],
	[VSPERF_LACKS([qsort_r, from glibc or musl 1.2.3 or later], [musl-dev], [musl-devel])])
LEFT_OUT=
AS_IF([test "$enable_collector" = no], [LEFT_OUT="vsperf vsperfcmd vsinstr" MCS=no],
	[test "$host_cpu" != aarch64],
	[VSPERF_LINKS([Zydis], [#include <Zydis/Zydis.h>], [return ZydisDecoderDecodeFull(0, 0, 0, 0, 0);], [-lZydis],
		[VSPERF_LACKS([Zydis 4 or later], [libzydis-dev], [zydis-devel], [--disable-collector])])])
AS_IF([test "$enable_browser" = no], [LEFT_OUT="$LEFT_OUT vsperftui"],
	[PKG_CHECK_MODULES([NCURSES], [ncursesw], [],
		[VSPERF_LACKS([ncurses], [libncurses-dev], [ncurses-devel], [--disable-browser])])])
AC_SUBST([LEFT_OUT])
have_isal=no
AS_IF([test "$with_isal" != no], [PKG_CHECK_MODULES([ISAL], [libisal], [have_isal=yes], [:])])
AS_IF([test "$have_isal" = yes],
	[CODEC_CFLAGS="$CODEC_CFLAGS -DHAVE_ISAL $ISAL_CFLAGS" CODEC_LIBS="$CODEC_LIBS $ISAL_LIBS"],
	[test "$with_isal" = yes],
	[VSPERF_LACKS([ISA-L], [libisal-dev], [isa-l-devel], [--without-isal])])
AS_IF([test -n "$missing"],
	[AC_MSG_ERROR([these libraries are missing, with their packages:$missing
./bootstrap.sh build-deps installs them.])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_ARG_VAR([PYTHON], [a Python 3 that has pytest, for the tests and the benchmark])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])
AC_ARG_VAR([TEST_SELECTION], [the tests that make check runs, as for pytest -k; by default all])

AC_ARG_VAR([MCS], [the C sharp compiler of Mono, for the .NET assembly; "no" leaves that out])
AC_CHECK_PROGS([MCS], [mcs], [no])
AM_CONDITIONAL([HAVE_MCS], [test "$MCS" != no])

machine=portable
test "$enable_portable" = yes || AS_CASE([$host_cpu], [x86_64 | aarch64], [machine=$host_cpu])
AS_IF([test "$machine" = portable], [MACHINE_CPPFLAGS=-DVSPERF_PORTABLE])
AM_CONDITIONAL([X86_64], [test "$machine" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$machine" = aarch64])
AM_CONDITIONAL([BINARY_PROBES], [test "$machine" != portable])
AM_CONDITIONAL([READS_AARCH64], [test "$host_cpu" = aarch64])
AC_SUBST([MACHINE_CPPFLAGS])
AC_SUBST([MACHINE], [$machine])

WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes"
WARNING_CFLAGS="$WARNING_CFLAGS -Wundef -Wpointer-arith -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl The runtime is loaded into programs that have no sanitizer library, so its checks just trap.
dnl gcc's null check of a thread-local address fires wrongly once a static link has relaxed it.
AS_IF([test "$enable_sanitizers" = yes || test "$enable_fuzzers" = yes], [
	SANITIZER_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
	RUNTIME_SANITIZER_CFLAGS="-fsanitize=undefined -fno-sanitize=null -fsanitize-undefined-trap-on-error"
])
AS_IF([test "$enable_fuzzers" = yes], [
	AS_IF([test "$enable_collector" = no], [AC_MSG_ERROR([--enable-fuzzers needs the collector])])
	AC_MSG_CHECKING([for libFuzzer])
	plain_CFLAGS=$CFLAGS CFLAGS="$CFLAGS $SANITIZER_CFLAGS -fsanitize=fuzzer"
	AC_LINK_IFELSE(
		[AC_LANG_SOURCE([[int LLVMFuzzerTestOneInput(void *data, long size) { return 0; }]])],
		[AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])
		AC_MSG_ERROR([--enable-fuzzers needs CC=clang, and libFuzzer (libclang-rt-dev)])])
	CFLAGS=$plain_CFLAGS
	SANITIZER_CFLAGS="$SANITIZER_CFLAGS -fsanitize=fuzzer-no-link -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])
AC_SUBST([SANITIZER_CFLAGS])
AC_SUBST([RUNTIME_SANITIZER_CFLAGS])

AC_SUBST([cross_compiling])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_glibc" = no], [collector="no (recording needs glibc)"],
	[test "$enable_collector" = no], [collector="no (--disable-collector)"],
	[test "$machine" != portable], [collector="yes, with binary probes and compiler hooks"],
	[collector="yes, with compiler hooks only"])
AS_IF([test "$enable_browser" = no], [browser="no (--disable-browser)"], [browser=yes])
AS_IF([test "$enable_collector" = no], [assembly=$collector],
	[test "$MCS" = no], [assembly="no (needs mcs; apt: mono-mcs; dnf: mono-core)"], [assembly=yes])
AS_IF([test "$have_isal" = yes], [codec=ISA-L], [codec="zlib, which is slower than ISA-L"])
AS_IF([test "$have_cmocka" = yes], [units=yes], [units="no (need cmocka; apt: libcmocka-dev; dnf: libcmocka-devel)"])
AC_MSG_RESULT([
$PACKAGE_STRING, built with $CC, for $prefix

  vsperf, vsperfcmd, vsinstr, libvsperf   $collector
  vsperfreport, vsptool, libvsp           yes
  vsperftui                               $browser
  .NET assembly                           $assembly
  unit tests                              $units
  compression                             $codec
])
AS_IF([test "$have_isal" = no && test "$with_isal" = check],
	[AC_MSG_WARN([ISA-L (apt: libisal-dev; dnf: isa-l-devel) is missing; with zlib, recording is slower])])
