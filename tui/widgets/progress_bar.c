/* Draws a progress bar, at most every few milliseconds, and looks for Esc each time. */
#include "tui/widgets/progress_bar.h"

#include "report/profile/profile.h"
#include "tui/screen/input.h"
#include "tui/widgets/footer.h"

#include <string.h>
#include <time.h>

enum { QUIET_MS = 150, REDRAW_MS = 30, PROGRESS_WIDTH = 20 };

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

struct work_shown {
	const char *doing;
	uint64_t due_ms;
};

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
	struct work_shown *work = context;
	struct canvas footer;
	char percent[32];

	if (now_ms() < work->due_ms)
		return true;
	work->due_ms = now_ms() + REDRAW_MS;
	snprintf(percent, sizeof(percent), "%u%% ", (unsigned)(share_of(done, total) / 100));
	footer_begin(&footer);
	canvas_put(&footer, A_BOLD, work->doing);
	if (total) {
		page_right(&footer.page, STYLE_PLAIN, strlen(" 100% "), percent);
		page_bar(&footer.page, STYLE_BUSY, PROGRESS_WIDTH, share_of(done, total));
	}
	page_skip(&footer.page, 2);
	footer_hints(&footer, (const struct hint[]){ { ACTION_BACK, "cancel" }, { 0 } }, 0);
	return !input_cancels();
}

struct progress progress_in_footer(const char *doing)
{
	static struct work_shown work;

	work = (struct work_shown){ doing, now_ms() + QUIET_MS };
	return (struct progress){ show_progress, &work };
}
