/* Looks through the threads' events for the entry of a function whose name matches. */
#include "tui/actions/call_search.h"

#include "report/profile/thread_chunks.h"
#include "tui/model/match.h"
#include "tui/widgets/progress_bar.h"

#include <stdlib.h>

/* From the cursor to the end of its thread, through the other threads, and back to the cursor. */
static enum vsp_status search_threads(const struct browser *browser, struct entry_search *search,
				      const struct chart_call *call, int direction,
				      struct fault *failure)
{
	const struct chart_cursor *cursor = &browser->place.chart.cursor;
	bool is_on_match = call && call->has_start && search->wanted[call->function];
	uint64_t from_ns = is_on_match && direction <= 0 ? call->start_ns : cursor->time_ns;
	bool *shown = must(members_shown(browser->trace, MEMBER_THREAD, &browser->place.query));
	struct progress progress = progress_in_footer("Searching");
	size_t count = browser->trace->threads.count;
	enum vsp_status status = VSP_OK;

	for (size_t i = 0; !status && search->function == NO_INDEX && i <= count; i++) {
		search->thread =
			(uint32_t)((cursor->thread + (direction < 0 ? count - i : i)) % count);
		search->start_ns = i || direction < 0 ? 0 : from_ns + (uint64_t)direction;
		search->end_ns = i || direction >= 0 ? UINT64_MAX : from_ns;
		if (shown[search->thread])
			status = entry_search_run(search, browser->trace, progress, failure);
	}
	free(shown);
	return status;
}

/* While the pattern is being typed, its matches are only lit, since a search may read much. */
bool call_search(struct browser *browser, struct chart_bounds bounds,
		 const struct chart_call *selected, int direction)
{
	const struct trace *trace = browser->trace;
	struct chart_place *place = &browser->place.chart;
	bool *wanted = must_calloc(trace->functions.count, sizeof(*wanted)), any = false;
	struct entry_search search = { wanted, .backwards = direction < 0, .function = NO_INDEX };
	struct fault failure;

	for (size_t i = 0; i < trace->functions.count; i++)
		any |= wanted[i] = !(browser->place.query.just_my_code &&
				     trace->functions.items[i].is_foreign) &&
				   match_function(browser->search, &trace->functions.items[i]);
	if (any && !browser->is_asking &&
	    browser_finished(browser,
			     search_threads(browser, &search, selected, direction, &failure),
			     &failure) &&
	    (any = search.function != NO_INDEX)) {
		chart_go_to(&place->cursor, bounds, search.time_ns);
		place->cursor.thread = search.thread;
		place->seeks_call = true;
		place->call_end_ns = UINT64_MAX;
		browser->place.focus.function = search.function;
	}
	free(wanted);
	return any;
}
