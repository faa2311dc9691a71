noinst_LTLIBRARIES += libreport.la
bin_PROGRAMS += vsperfreport

libreport_la_SOURCES = \
	report/analysis/calls.c \
	report/analysis/gather.c \
	report/analysis/gather.h \
	report/analysis/groups.c \
	report/analysis/groups.h \
	report/analysis/loader.c \
	report/analysis/loader.h \
	report/analysis/profile.c \
	report/analysis/profile.h \
	report/analysis/rows.c \
	report/analysis/rows.h \
	report/analysis/slice.c \
	report/analysis/slice.h \
	report/analysis/trace.c \
	report/analysis/trace.h \
	report/analysis/tree.c \
	report/analysis/tree.h \
	report/analysis/walker.c \
	report/analysis/walker.h \
	report/output/csv.c \
	report/output/formats.h \
	report/output/page.c \
	report/output/page.h \
	report/output/summary.c \
	report/output/summary.h \
	report/output/summary_tables.c \
	report/output/tables.c \
	report/output/tables.h \
	report/output/warnings.c \
	report/output/warnings.h \
	report/output/xml.c
libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS)
libreport_la_LIBADD = $(LIBXML_LIBS)

vsperfreport_SOURCES = report/destination.c report/destination.h report/vsperfreport.c
vsperfreport_LDADD = libreport.la libvsp-internal.la libcommon.la
