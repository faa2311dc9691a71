noinst_LTLIBRARIES += libreport.la
bin_PROGRAMS += vsperfreport

libreport_la_SOURCES = \
	report/analysis/activity.c \
	report/analysis/activity.h \
	report/analysis/answer.c \
	report/analysis/breakdown.c \
	report/analysis/calls.c \
	report/analysis/changes.c \
	report/analysis/changes.h \
	report/analysis/chunks.c \
	report/analysis/chunks.h \
	report/analysis/collect.c \
	report/analysis/compare.c \
	report/analysis/faults.c \
	report/analysis/gather.c \
	report/analysis/gather.h \
	report/analysis/groups.c \
	report/analysis/groups.h \
	report/analysis/histogram.c \
	report/analysis/histogram.h \
	report/analysis/identities.c \
	report/analysis/loader.c \
	report/analysis/loader.h \
	report/analysis/marks.c \
	report/analysis/marks.h \
	report/analysis/members.c \
	report/analysis/naming.c \
	report/analysis/profile.c \
	report/analysis/profile.h \
	report/analysis/query.h \
	report/analysis/rows.c \
	report/analysis/rows.h \
	report/analysis/slice.c \
	report/analysis/slice.h \
	report/analysis/steps.c \
	report/analysis/steps.h \
	report/analysis/store.c \
	report/analysis/stored.c \
	report/analysis/stored.h \
	report/analysis/sums.c \
	report/analysis/sums.h \
	report/analysis/tally.c \
	report/analysis/tally.h \
	report/analysis/trace.c \
	report/analysis/trace.h \
	report/analysis/tree.c \
	report/analysis/tree.h \
	report/analysis/view.c \
	report/analysis/view.h \
	report/analysis/walker.c \
	report/analysis/walker.h \
	report/destination.c \
	report/destination.h \
	report/output/columns.c \
	report/output/columns.h \
	report/output/csv.c \
	report/output/formats.h \
	report/output/grid.c \
	report/output/grid.h \
	report/output/header.c \
	report/output/missing.c \
	report/output/page.c \
	report/output/page.h \
	report/output/removed.c \
	report/output/summary.c \
	report/output/summary.h \
	report/output/summary_tables.c \
	report/output/tables.c \
	report/output/tables.h \
	report/output/unlike.c \
	report/output/view_changes.c \
	report/output/view_lists.c \
	report/output/view_rows.c \
	report/output/views.h \
	report/output/warnings.c \
	report/output/warnings.h \
	report/output/xml.c \
	report/request.c \
	report/request.h
libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS)

report_libraries = libreport.la libmarkup.la libsymbols.la libvsp-internal.la libcommon.la
vsperfreport_SOURCES = \
	report/export/callgrind.c \
	report/export/chrome.c \
	report/export/export.h \
	report/export/flamegraph.c \
	report/export/folded.c \
	report/export/pprof.c \
	report/gate/breaches.c \
	report/gate/budget.c \
	report/gate/budget.h \
	report/gate/evidence.c \
	report/gate/evidence.h \
	report/gate/gate.c \
	report/gate/gate.h \
	report/gate/limits.c \
	report/gate/runs.c \
	report/gate/verdict.c \
	report/job.c \
	report/job.h \
	report/run.c \
	report/run.h \
	report/run_diff.c \
	report/run_export.c \
	report/run_gate.c \
	report/run_tables.c \
	report/vsperfreport.c
vsperfreport_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS) $(CODEC_CFLAGS)
vsperfreport_LDADD = $(report_libraries)

BUILT_SOURCES += flamegraph_script.h
CLEANFILES += flamegraph_script.h
EXTRA_DIST += report/export/flamegraph.js
flamegraph_script.h: report/export/flamegraph.js
	$(AM_V_GEN)sed -e 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $(srcdir)/report/export/flamegraph.js >$@
