/* Words a call's figures. One whose ends have not both been read has none. */
#include "tui/widgets/call_facts.h"

#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>

/* Locks and values share a line, unless the trace has both. */
size_t call_facts_lines(const struct trace *trace)
{
	return 3 + (trace->recorded & RECORDS_LOCKS && trace->recorded & RECORDS_CAPTURES);
}

static bool is_measured(const struct chart_call *call)
{
	return call->has_start && call->has_end && !call->is_skimmed;
}

static char *describe_times(const struct trace *trace, const struct chart_call *call)
{
	bool is_traced = trace->mode == RECORDED_TRACE;
	const char *lead = !is_traced	 ? "Samples show it for" :
			   call->is_part ? "This part took" :
					   "Took";
	char *below =
		is_traced && call->calls_below ?
			must_format(", with %s %s below", figure_count(call->calls_below).text,
				    plural(call->calls_below, "call", "calls")) :
			must_strdup("");
	char *text = must_format("%s %s, %s on the CPU, from %s ms%s", lead,
				 figure_time(call->elapsed_ns).text,
				 figure_time(call->application_ns).text,
				 figure_timestamp(call->start_ns).text, below);

	free(below);
	return text;
}

static char *describe_locks(const struct trace *trace, const struct chart_call *call)
{
	const char *name = call->lock ? trace->subjects.items[call->lock].name : "a lock";

	if (!call->lock_wait_ns || !is_measured(call))
		return must_strdup("");
	if (call->lock_wait_ns == call->longest_wait_ns)
		return must_format("Waited %s for %s", figure_time(call->lock_wait_ns).text, name);
	return must_format("Waited %s for locks, longest for %s",
			   figure_time(call->lock_wait_ns).text, name);
}

void call_facts_draw(struct canvas *canvas, const struct trace *trace,
		     const struct chart_call *call, const char *where)
{
	const struct capture *capture = &call->capture;
	char *times = describe_times(trace, call), *locks = describe_locks(trace, call);
	char *more = must_format("%s%s%s%s%s", capture->arguments ? "(" : "",
				 capture->arguments ? capture->arguments : "",
				 capture->arguments ? ") " : "", capture->result ? "= " : "",
				 capture->result ? capture->result : "");
	struct page *page = &canvas->page;

	page_function(page, STYLE_STRONG, canvas->width / 2,
		      trace->functions.items[call->function].name);
	page->owed_spaces = 2;
	page_left(page, STYLE_FAINT, canvas_room(canvas), where);
	page_end_line(page);
	page_left(page, STYLE_PLAIN, canvas->width,
		  is_measured(call) ?
			  times :
		  call->is_skimmed ?
			  "It may be several calls. Enter zooms to the one at the cursor." :
			  "It goes beyond what was read. Enter zooms to it, and i measures it.");
	page_end_line(page);
	if (*locks) {
		page_left(page, STYLE_PLAIN, canvas->width, locks);
		page_end_line(page);
	}
	if (trace->mode == RECORDED_TRACE)
		page_left(page, STYLE_PLAIN, canvas->width, more);
	else
		page_left(page, STYLE_FAINT, canvas->width,
			  "These are sampled stacks, not single calls; /mode:trace has those.");
	page_end_line(page);
	free(more);
	free(locks);
	free(times);
}

void call_facts_write(struct page *page, const struct trace *trace, const struct chart_call *call,
		      const char *where)
{
	const struct trace_function *function = &trace->functions.items[call->function];
	char *times = describe_times(trace, call), *locks = describe_locks(trace, call);

	page->text_width = page->width;
	page_end_line(page);
	page_paragraph(page, STYLE_STRONG, "", "%s", function->name);
	page_end_line(page);
	if (*function->file)
		page_paragraph(page, STYLE_PLAIN, "Source    ", "%s:%" PRIu64, function->file,
			       function->line);
	page_paragraph(page, STYLE_PLAIN, "Where     ", "%s", where);
	page_paragraph(page, STYLE_PLAIN, "Time      ", "%s",
		       is_measured(call) ? times : "unknown, since the file lacks one of its ends");
	if (*locks)
		page_paragraph(page, STYLE_PLAIN, "Locks     ", "%s", locks);
	if (call->capture.arguments)
		page_paragraph(page, STYLE_PLAIN, "Arguments ", "%s", call->capture.arguments);
	if (call->capture.result)
		page_paragraph(page, STYLE_PLAIN, "Result    ", "%s", call->capture.result);
	free(locks);
	free(times);
}
