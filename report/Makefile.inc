noinst_LTLIBRARIES += libreport.la
bin_PROGRAMS += vsperfreport

libreport_la_SOURCES = \
	report/aggregate/activity.c \
	report/aggregate/activity.h \
	report/aggregate/aggregate.c \
	report/aggregate/aggregate.h \
	report/aggregate/cache.c \
	report/aggregate/cache.h \
	report/aggregate/cache_entry.c \
	report/aggregate/cache_entry.h \
	report/aggregate/cache_key.c \
	report/aggregate/cache_key.h \
	report/aggregate/call_classes.c \
	report/aggregate/call_classes.h \
	report/aggregate/capture.c \
	report/aggregate/capture.h \
	report/aggregate/histogram.c \
	report/aggregate/histogram.h \
	report/aggregate/rollup.c \
	report/aggregate/rollup.h \
	report/aggregate/shared_time.c \
	report/aggregate/single_calls.c \
	report/aggregate/slow_calls.c \
	report/aggregate/slow_calls.h \
	report/aggregate/sums.c \
	report/aggregate/sums.h \
	report/aggregate/tallies.c \
	report/aggregate/tallies.h \
	report/aggregate/tree.c \
	report/aggregate/tree.h \
	report/aggregate/vsps_query.c \
	report/aggregate/vsps_query.h \
	report/aggregate/vsps_write.c \
	report/aggregate/vsps_write.h \
	report/aggregate/walk_escapes.c \
	report/aggregate/walk_results.c \
	report/aggregate/walker.c \
	report/aggregate/walker.h \
	report/aggregate/workers.c \
	report/aggregate/workers.h \
	report/cli/command_line.c \
	report/cli/command_line.h \
	report/cli/destination.c \
	report/cli/destination.h \
	report/cli/function_option.c \
	report/cli/function_option.h \
	report/cli/job.c \
	report/cli/job.h \
	report/cli/job_diff.c \
	report/cli/job_export.c \
	report/cli/job_gate.c \
	report/cli/job_html.c \
	report/cli/job_tables.c \
	report/cli/report.c \
	report/cli/report.h \
	report/cli/request.c \
	report/cli/request.h \
	report/cli/table_options.c \
	report/cli/table_options.h \
	report/compare/changes.c \
	report/compare/changes.h \
	report/compare/compare.c \
	report/compare/compare.h \
	report/compare/matching.c \
	report/compare/matching.h \
	report/compare/numbering.c \
	report/compare/numbering.h \
	report/compare/unlike.c \
	report/compare/unlike.h \
	report/export/callgrind.c \
	report/export/chrome.c \
	report/export/export.c \
	report/export/export.h \
	report/export/exporters.c \
	report/export/exporters.h \
	report/export/flamegraph.c \
	report/export/folded.c \
	report/export/pprof.c \
	report/formats/csv.c \
	report/formats/exclusions.c \
	report/formats/formats.h \
	report/formats/xml.c \
	report/gate/breaches.c \
	report/gate/breaches.h \
	report/gate/budget.c \
	report/gate/budget.h \
	report/gate/check.c \
	report/gate/check.h \
	report/gate/evidence.c \
	report/gate/evidence.h \
	report/gate/gate.c \
	report/gate/gate.h \
	report/gate/inspection.c \
	report/gate/inspection.h \
	report/gate/jury.c \
	report/gate/jury.h \
	report/gate/limits.c \
	report/gate/ranks.c \
	report/gate/ranks.h \
	report/gate/runs.c \
	report/gate/runs.h \
	report/gate/sentences.c \
	report/gate/sentences.h \
	report/gate/soundness.c \
	report/gate/soundness.h \
	report/gate/unknowable.c \
	report/gate/unknowable.h \
	report/gate/verdict.c \
	report/gate/verdict.h \
	report/html/choices.c \
	report/html/html.c \
	report/html/html.h \
	report/html/json.c \
	report/html/json.h \
	report/html/lists.c \
	report/html/printed.c \
	report/html/rows.c \
	report/html/scopes.c \
	report/html/sheet.c \
	report/html/sheet.h \
	report/html/sources.c \
	report/html/timeline.c \
	report/profile/bottom_up.c \
	report/profile/bottom_up.h \
	report/profile/branches.c \
	report/profile/branches.h \
	report/profile/chart.c \
	report/profile/chart.h \
	report/profile/chart_replay.c \
	report/profile/chart_replay.h \
	report/profile/flat_rows.c \
	report/profile/function_index.c \
	report/profile/function_index.h \
	report/profile/function_sets.c \
	report/profile/function_sets.h \
	report/profile/group_rows.c \
	report/profile/hot_path.c \
	report/profile/hot_path.h \
	report/profile/idle_threads.c \
	report/profile/idle_threads.h \
	report/profile/link_addresses.c \
	report/profile/link_addresses.h \
	report/profile/links.c \
	report/profile/locks.c \
	report/profile/locks.h \
	report/profile/metered.c \
	report/profile/metered.h \
	report/profile/path_walk.c \
	report/profile/path_walk.h \
	report/profile/process_tree.c \
	report/profile/process_tree.h \
	report/profile/profile.c \
	report/profile/profile.h \
	report/profile/pruned_rows.c \
	report/profile/readings.c \
	report/profile/recursion.c \
	report/profile/rows.h \
	report/profile/sites.c \
	report/profile/steps.c \
	report/profile/steps.h \
	report/profile/thread_chunks.c \
	report/profile/thread_chunks.h \
	report/profile/tree_rows.c \
	report/profile/unknown.c \
	report/profile/waits.c \
	report/profile/waits.h \
	report/profile/weights.h \
	report/profile/whole_calls.c \
	report/profile/whole_calls.h \
	report/table/annotation.c \
	report/table/annotation.h \
	report/table/columns.c \
	report/table/columns.h \
	report/table/header.c \
	report/table/lookup.c \
	report/table/lookup.h \
	report/table/measure_lines.c \
	report/table/meter_cells.c \
	report/table/missing.c \
	report/table/notes.c \
	report/table/notes.h \
	report/table/reasons.c \
	report/table/row_names.c \
	report/table/source_file.c \
	report/table/source_file.h \
	report/table/statistics.c \
	report/table/statistics.h \
	report/table/tables.c \
	report/table/tables.h \
	report/table/warnings.c \
	report/table/warnings.h \
	report/text/figures.c \
	report/text/figures.h \
	report/text/grid.c \
	report/text/grid.h \
	report/text/page.c \
	report/text/page.h \
	report/text/paths.c \
	report/text/print.h \
	report/text/print_changes.c \
	report/text/print_lists.c \
	report/text/print_locks.c \
	report/text/print_meters.c \
	report/text/print_processes.c \
	report/text/print_removed.c \
	report/text/print_rows.c \
	report/text/print_source.c \
	report/text/print_trees.c \
	report/text/row_list.c \
	report/text/row_list.h \
	report/text/summary.c \
	report/text/summary.h \
	report/text/summary_groups.c \
	report/text/summary_heading.c \
	report/text/summary_heading.h \
	report/text/summary_hints.c \
	report/text/summary_hints.h \
	report/text/summary_hot_path.c \
	report/text/summary_layout.h \
	report/text/summary_measures.c \
	report/text/summary_rows.h \
	report/text/summary_tables.c \
	report/text/summary_tables.h \
	report/trace/aliases.c \
	report/trace/aliases.h \
	report/trace/chunks.c \
	report/trace/chunks.h \
	report/trace/faults.c \
	report/trace/faults.h \
	report/trace/groups.c \
	report/trace/groups.h \
	report/trace/identities.c \
	report/trace/identities.h \
	report/trace/late_names.c \
	report/trace/late_names.h \
	report/trace/lines.c \
	report/trace/lines.h \
	report/trace/loader.c \
	report/trace/loader.h \
	report/trace/marks.c \
	report/trace/marks.h \
	report/trace/meters.c \
	report/trace/meters.h \
	report/trace/namesakes.c \
	report/trace/namesakes.h \
	report/trace/query.h \
	report/trace/records.c \
	report/trace/records.h \
	report/trace/slice.c \
	report/trace/slice.h \
	report/trace/snapshot.c \
	report/trace/snapshot.h \
	report/trace/subjects.c \
	report/trace/subjects.h \
	report/trace/timelines.c \
	report/trace/timelines.h \
	report/trace/trace.c \
	report/trace/trace.h \
	report/trace/vsps_sums.c \
	report/trace/vsps_sums.h
libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(LIBXML_CFLAGS) $(CODEC_CFLAGS)

report_libraries = libreport.la libmarkup.la libsymbols.la libvsp-internal.la libcommon.la
vsperfreport_SOURCES = report/cli/vsperfreport.c
vsperfreport_LDADD = $(report_libraries)

# Cached sums are good only for the code that made them.
BUILT_SOURCES += summing_rules.h
CLEANFILES += summing_rules.h
summing_rules.h: FORCE
	@cd $(srcdir) && find report/aggregate report/trace libvsp -name '*.[ch]' | LC_ALL=C sort | \
		xargs cat | cksum | sed 's/ .*/U/; s/^/#define SUMMING_RULES_CHECKSUM /' \
		>'$(abs_builddir)/$@.new'
	@$(replace_if_changed)

# Makes each line of a text into a C string.
as_c_strings = sed -e 's/[\\"?]/\\&/g; s/.*/"&\\n"/'

BUILT_SOURCES += flamegraph_script.h
CLEANFILES += flamegraph_script.h
EXTRA_DIST += report/export/flamegraph.js
flamegraph_script.h: report/export/flamegraph.js
	$(AM_V_GEN)$(as_c_strings) $(srcdir)/report/export/flamegraph.js >$@

# The page of /export:html. Its scripts share one scope, and are joined in this order.
page_skeleton = report/html/page/page.html
page_style = \
	report/html/page/theme.css \
	report/html/page/layout.css \
	report/html/page/pictures.css
page_script = \
	report/html/page/data.js \
	report/html/page/format.js \
	report/html/page/state.js \
	report/html/page/elements.js \
	report/html/page/table.js \
	report/html/page/flame.js \
	report/html/page/tree.js \
	report/html/page/functions.js \
	report/html/page/lines.js \
	report/html/page/timeline.js \
	report/html/page/changes.js \
	report/html/page/lists.js \
	report/html/page/summary.js \
	report/html/page/views.js \
	report/html/page/keys.js \
	report/html/page/main.js

BUILT_SOURCES += html_page.h
CLEANFILES += html_page.h
EXTRA_DIST += $(page_skeleton) $(page_style) $(page_script) report/html/page/tsconfig.json
html_page.h: $(page_skeleton) $(page_style) $(page_script)
	$(AM_V_GEN)(cd $(srcdir) && \
		echo 'static const char html_skeleton[] =' && $(as_c_strings) $(page_skeleton) && \
		echo '; static const char html_style[] =' && $(as_c_strings) $(page_style) && \
		echo '; static const char html_script[] =' && $(as_c_strings) $(page_script) && \
		echo ';') >$@.new && mv $@.new $@
