/* Puts the text summary together: its heading, the warnings, the tables, and what to try next. */
#include "report/text/summary.h"

#include "report/table/warnings.h"
#include "report/text/print.h"
#include "report/text/summary_heading.h"
#include "report/text/summary_hints.h"
#include "report/text/summary_tables.h"
#include "report/trace/snapshot.h"

enum {
	SUMMARY_THRESHOLD = 50, /* no hot path goes below this share, in hundredths of a percent */
	SUMMARY_PHASES = 12,	/* unless /bymark asks for all */
};

static void put_warnings(struct page *page, const struct profile *profile)
{
	struct warnings warnings;

	warnings_init(&warnings, profile);
	if (warnings.lines.count) {
		page_end_line(page);
		page_paragraph(page, STYLE_STRONG, "", "Warnings");
	}
	array_each(line, warnings.lines)
		page_paragraph(page, STYLE_WARNING, "  ! ", "%s", *line);
	warnings_release(&warnings);
}

/* With one unnamed thread in each process, the table of threads would repeat that of processes. */
static bool threads_add_something(const struct profile *profile)
{
	array_each(thread, profile->trace->threads)
		if (*thread->name)
			return true;
	return active_members(&profile->threads) > active_members(&profile->processes);
}

struct query summary_query(struct query query)
{
	query.owners_by_label = true;
	query.tree_threshold = SUMMARY_THRESHOLD;
	query.phases = query.cut.by_mark ? UINT32_MAX : SUMMARY_PHASES;
	query.cut.by_mark = false;
	return query;
}

void summary_write(struct page *page, const struct profile *profile)
{
	struct summary summary = { page, profile };
	bool leads_with_processes;

	summary_advice(page, profile);
	leads_with_processes = summary_heading(page, profile) || !profile->tree.all.count;
	put_warnings(page, profile);
	summary_measures(&summary);
	if (leads_with_processes && shows_process_tree(profile))
		print_process_digest(page, profile);
	if (!profile->tree.all.count)
		return;
	must_succeed(idle_threads_init(&summary.idle, profile));
	summary_hot_path(&summary);
	summary_functions(&summary, false);
	if (profile->trace->mode == RECORDED_TRACE) {
		summary_functions(&summary, true);
	} else {
		summary_hot_lines(&summary);
		summary_waits(&summary);
	}
	if (!leads_with_processes && shows_process_tree(profile))
		print_process_digest(page, profile);
	summary_groups(&summary, &profile->processes, "Processes");
	if (threads_add_something(profile))
		summary_groups(&summary, &profile->threads, "Threads");
	if (!cut_is_slow_call(&profile->query.cut) || profile->slice.phases.count > 1)
		summary_phases(&summary);
	figures_explain_uncertain(page, profile->trace);
	summary_hints(page, profile);
	idle_threads_release(&summary.idle);
}
