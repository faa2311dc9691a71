/* /export. */
#include "common/text.h"
#include "common/units.h"
#include "report/cli/report.h"
#include "report/export/export.h"

#include <string.h>
#include <unistd.h>

/* About 200 MB of JSON, which is as much as a browser's tab takes with ease. */
enum { VIEWABLE_CALLS = 2000000 };
enum { FOLDED, CALLGRIND, PPROF, CHROME, FLAMEGRAPH };

static const char *const words[] = { "folded", "callgrind", "pprof", "chrome", "flamegraph", NULL };
static const char *const weights[] = { "elapsed", "cpu", "calls", NULL };

static const struct {
	const char *extension;
	void (*write)(FILE *out, const struct profile *profile, enum weight weight);
} formats[] = {
	[FOLDED] = { "folded", export_folded },
	[CALLGRIND] = { "callgrind", export_callgrind },
	[PPROF] = { "pprof", export_pprof },
	[CHROME] = { "json", export_chrome },
	[FLAMEGRAPH] = { "svg", export_flamegraph },
};

static void warn_of_size(const struct profile *profile)
{
	uint64_t calls = profile->totals.calls;
	uint64_t window_ns = (uint64_t)((unsigned __int128)profile->slice.wall_ns * VIEWABLE_CALLS /
					2 / (calls + 1));

	if (calls > VIEWABLE_CALLS)
		say("warning: %s calls are too many for a viewer; choose a slice of about %s with "
		    "/starttime and /endtime, or with /startmark and /endmark",
		    figure_count(calls).text, figure_time(window_ns).text);
}

bool run_export(struct report *report)
{
	const struct job *job = &report->job;
	const struct given_option *weighing = options_find(&job->arguments, OPTION_WEIGHT);
	int format = option_choice(options_find(&job->arguments, OPTION_EXPORT), words);
	enum weight weight = option_choice(weighing, weights);
	struct query query = job->request.query;
	FILE *out;

	if ((format == CALLGRIND || format == CHROME) &&
	    (weighing || query.by_thread || query.cut.by_mark))
		die("/%s goes with /export:folded, flamegraph or pprof", weighing ? "weight" :
									 query.by_thread ?
										    "bythread" :
										    "bymark");
	report->trace = request_open(&job->request);
	if (format == CHROME)
		report_need_events(report, "/export:chrome");
	out = report_open_file(report, NULL, formats[format].extension);
	if (format == PPROF && isatty(fileno(out)))
		die("a pprof profile is not text, and cannot go to a terminal");
	query.modules_and_callers = format == CALLGRIND;
	report_analyse(report, &report->profile, report->trace, &query);
	report_warn_of_profile(report, report->profile);
	if (format == CHROME)
		warn_of_size(report->profile);
	formats[format].write(out, report->profile, weight);
	report_commit_file(report, out);
	return false;
}
