/* Puts slices, filters and groups into words. */
#include "tui/model/titles.h"

#include "common/program.h"
#include "common/units.h"
#include "report/trace/snapshot.h"
#include "tui/model/mark_search.h"
#include "tui/model/rowset.h"
#include "tui/screen/glyphs.h"

#include <stdlib.h>
#include <string.h>

char *title_of_slice(const struct profile *profile)
{
	const struct cut *cut = &profile->query.cut;
	const struct trace_mark *first = mark_picked_after(profile->trace, cut->start_mark, NULL);
	char *text;
	FILE *out;

	if (cut_is_slow_call(cut))
		return must_format("slow call, %s", figure_time(profile->slice.wall_ns).text);
	out = must_open_text(&text);
	if (cut->start_mark)
		fputs(cut->start_mark, out);
	else if (cut->start_ns)
		fprintf(out, "from %s", figure_time(cut->start_ns).text);
	else
		fputs(cut_is_partial(cut) ? "start" : "whole run", out);
	if (cut->start_mark && first && *first->text && profile->slice.count == 1 &&
	    !strstr(cut->start_mark, first->text))
		fprintf(out, " \"%s\"", first->text);
	if (cut->end_mark || (cut->start_mark && !cut->end_ns))
		fprintf(out, " %s %s", glyph("→", "->"), cut->end_mark ? cut->end_mark : "end");
	else if (cut->end_ns && (cut->start_mark || !cut->start_ns))
		fprintf(out, " %s %s", glyph("→", "->"), figure_time(cut->end_ns).text);
	if (cut->scope)
		fprintf(out, " of each %s", scope_words[cut->scope]);
	if (profile->slice.count > 1 && cut_has_marks(cut))
		fprintf(out, " x%s", figure_count(profile->slice.count).text);
	fprintf(out, ", %s",
		figure_time(cut_is_partial(cut) ? profile->slice.wall_ns : profile->trace->end_ns)
			.text);
	fclose(out);
	return text;
}

static void put_filter(FILE *out, const char *lead, struct filter filter)
{
	if (filter.count)
		fprintf(out, "%s %s", lead, filter.items[0]);
	if (filter.count > 1)
		fprintf(out, " +%zu", filter.count - 1);
}

char *title_of_filters(const struct query *query, const char *pattern)
{
	char *text;
	FILE *out = must_open_text(&text);

	put_filter(out, "process", query->processes);
	put_filter(out, query->processes.count ? ", thread" : "thread", query->threads);
	fputs(query->processes.count || query->threads.count ? "" : "all threads", out);
	fputs(query->just_my_code ? ", my code" : "", out);
	fputs(query->shows_idle ? ", with idle" : "", out);
	fputs(query->folds_recursion ? ", recursion folded" : "", out);
	if (*pattern)
		fprintf(out, ", \\%s", pattern);
	fclose(out);
	return text;
}

char *title_of_mode(const struct trace *trace)
{
	bool by_perf = trace_has_sampler(trace, "perf"),
	     by_timer = trace_has_sampler(trace, "timer");

	if (!by_perf && !by_timer)
		return must_strdup(trace->has_samples ? recording_words[trace->mode] : "");
	return must_format("%s (%s%s%s)", recording_words[trace->mode], by_perf ? "perf" : "",
			   by_perf && by_timer ? ", " : "", by_timer ? "timer" : "");
}

char *title_of_absence(const struct trace *trace, uint32_t function)
{
	const struct trace_function *known = &trace->functions.items[function];

	if (trace->mode == RECORDED_TRACE && !known->is_sampled && !known->removed_ns)
		return must_format("%.60s did not run in this part of the trace.", known->name);
	return must_format("%.60s was not seen in this part of the run.", known->name);
}

char *title_of_group(const struct line *line)
{
	const struct profile *profile = line->profile;
	const struct row *row = line_own_row(line);
	bool is_thread = row->function == NO_INDEX && row->level;
	char *title = row_group_title(profile, row);
	char *phase, *both;

	if (is_thread || !profile->query.cut.by_mark)
		return title;
	phase = phase_name(&profile->slice.phases.items[line->piece], glyph("→", "->"));
	both = must_format("%s, %s", title, phase);
	free(phase);
	free(title);
	return both;
}
