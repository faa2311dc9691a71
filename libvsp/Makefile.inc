# The programs carry their own copy of the library, so they run from the build tree and from any
# prefix. Only the shared one is installed: in an archive, its private names could clash.
noinst_LTLIBRARIES += libvsp-internal.la
lib_LTLIBRARIES += libvsp.la
include_HEADERS += libvsp/vsp.h
bin_PROGRAMS += vsptool

libvsp_internal_la_SOURCES = \
	libvsp/assemble.c \
	libvsp/block.c \
	libvsp/block.h \
	libvsp/bounded.h \
	libvsp/bytes.c \
	libvsp/bytes.h \
	libvsp/codes.h \
	libvsp/decoder.c \
	libvsp/dump.c \
	libvsp/encoder.c \
	libvsp/encoder.h \
	libvsp/error.c \
	libvsp/error.h \
	libvsp/escape_fields.c \
	libvsp/escape_fields.h \
	libvsp/escapes.h \
	libvsp/format.c \
	libvsp/format.h \
	libvsp/properties.h \
	libvsp/sources.h \
	libvsp/reader.c \
	libvsp/reader.h \
	libvsp/record.c \
	libvsp/record.h \
	libvsp/rules.c \
	libvsp/rules.h \
	libvsp/run.h \
	libvsp/scan.c \
	libvsp/sealed.h \
	libvsp/source.c \
	libvsp/spool.c \
	libvsp/text.h \
	libvsp/validate.c \
	libvsp/vsps.h \
	libvsp/writer.c \
	libvsp/writer.h
libvsp_internal_la_CPPFLAGS = $(AM_CPPFLAGS) $(CODEC_CFLAGS)
libvsp_internal_la_LIBADD = $(CODEC_LIBS)

libvsp_la_SOURCES =
libvsp_la_LIBADD = libvsp-internal.la
libvsp_la_LDFLAGS = -shared -version-info 0:0:0 -Wl,--version-script=$(srcdir)/libvsp/libvsp.map
EXTRA_libvsp_la_DEPENDENCIES = libvsp/libvsp.map
pkgconfig_DATA += vsp.pc
CLEANFILES += vsp.pc
EXTRA_DIST += libvsp/libvsp.map libvsp/vsp.pc.in

vsp.pc: libvsp/vsp.pc.in FORCE
	@$(fill_in_pc) $(srcdir)/libvsp/vsp.pc.in >$@.new && $(replace_if_changed)

noinst_LTLIBRARIES += libvsptool.la
libvsptool_la_SOURCES = \
	libvsp/tool/check.c \
	libvsp/tool/check.h \
	libvsp/tool/contents.c \
	libvsp/tool/contents.h \
	libvsp/tool/escape_numbers.c \
	libvsp/tool/escape_numbers.h \
	libvsp/tool/info.c \
	libvsp/tool/info.h \
	libvsp/tool/losses.c \
	libvsp/tool/names.c \
	libvsp/tool/names.h \
	libvsp/tool/rewrite.c \
	libvsp/tool/rewrite.h \
	libvsp/tool/rewrite_events.c \
	libvsp/tool/rewrite_records.c \
	libvsp/tool/rewriter.h \
	libvsp/tool/spans.c \
	libvsp/tool/spans.h
libvsptool_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS)

vsptool_libraries = libvsptool.la libmarkup.la libsymbols.la libvsp-internal.la libcommon.la
vsptool_SOURCES = libvsp/tool/vsptool.c
vsptool_LDADD = $(vsptool_libraries)
