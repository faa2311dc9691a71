/* Opens the files as long work, and goes to the first place. */
#include "tui/actions/opening.h"

#include "report/cli/function_option.h"
#include "report/table/warnings.h"
#include "tui/actions/slowest.h"
#include "tui/widgets/long_work.h"

#include <string.h>

struct opening {
	struct trace_source source;
	struct trace *trace;
};

static enum vsp_status run_opening(void *context, struct progress progress, struct fault *failure)
{
	struct opening *job = context;

	job->source.progress = progress;
	return trace_open(&job->trace, &job->source, failure);
}

static void discard_opening(void *job)
{
	trace_close(((struct opening *)job)->trace);
}

static bool open_request(const struct request *request, struct trace **trace)
{
	static const struct work_kind kind = { sizeof(struct opening), run_opening,
					       discard_opening };
	struct opening job = { request->source };
	struct fault failure;

	if (long_work_run("Opening", &kind, &job, &failure) == VSP_END)
		return false;
	*trace = job.trace;
	request_check(request, job.trace, &failure);
	return true;
}

bool opening_open_files(struct browser *browser, struct filter baselines)
{
	browser->baseline_source = browser->request->source;
	browser->baseline_source.paths = baselines;
	return open_request(browser->request, &browser->trace) &&
	       (!baselines.count ||
		open_request(&(struct request){ browser->baseline_source }, &browser->baseline));
}

static bool show_slowest(struct browser *browser, const struct given_option *slowest)
{
	const struct trace *trace = browser->trace;

	if (trace_unknown(trace) & UNKNOWN_SINGLE_CALLS)
		die("/slowest: %s", describe_unknown(trace, NULL, UNKNOWN_SINGLE_CALLS));
	if (trace->has_vsps)
		die("/slowest needs single calls, and a .vsps holds only sums; use the .vsp");
	return slowest_show_of(browser, match_functions(trace, slowest));
}

bool opening_show(struct browser *browser, const struct view *view,
		  const struct given_option *slowest)
{
	browser->place.view = view;
	if (!browser->baseline && !slowest)
		browser->place.query = request_opening_query(browser->request, browser->trace);
	if (slowest ? show_slowest(browser, slowest) : browser_show(browser, browser->place))
		return true;
	if (strcmp(browser->message, CANCELLED_MESSAGE) != 0)
		die("%s", browser->message);
	return false;
}
