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
	libvsp/bytes.c \
	libvsp/bytes.h \
	libvsp/codes.h \
	libvsp/decoder.c \
	libvsp/dump.c \
	libvsp/encoder.c \
	libvsp/encoder.h \
	libvsp/error.c \
	libvsp/error.h \
	libvsp/format.c \
	libvsp/format.h \
	libvsp/reader.c \
	libvsp/reader.h \
	libvsp/record.c \
	libvsp/record.h \
	libvsp/rules.c \
	libvsp/rules.h \
	libvsp/run.h \
	libvsp/summary.h \
	libvsp/text.h \
	libvsp/validate.c \
	libvsp/writer.c \
	libvsp/writer.h
libvsp_internal_la_CPPFLAGS = $(AM_CPPFLAGS) $(CODEC_CFLAGS)
libvsp_internal_la_LIBADD = $(CODEC_LIBS)

libvsp_la_SOURCES =
libvsp_la_LIBADD = libvsp-internal.la
libvsp_la_LDFLAGS = -shared -version-info 0:0:0

vsptool_SOURCES = libvsp/tool/info.c libvsp/tool/info.h libvsp/tool/vsptool.c
vsptool_LDADD = libvsp-internal.la libcommon.la
