/* Shows progress on one line of the terminal, which is written over and at last erased. */
#include "common/progress.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
	const char *verb;
	time_t started;
	unsigned percent; /* plus 1; 0 while none is shown */
} shown;

static bool show(void *unused, uint64_t done, uint64_t total)
{
	unsigned percent = total ? (unsigned)(100.0 * (double)done / (double)total) : 0;

	(void)unused;
	if (percent + 1 != shown.percent && time(NULL) > shown.started + 1) {
		fprintf(stderr, "\r%s: %3u%%", shown.verb, percent);
		shown.percent = percent + 1;
	}
	return true;
}

struct progress progress_begin(const char *verb)
{
	shown.verb = verb;
	shown.started = time(NULL);
	return (struct progress){ isatty(STDERR_FILENO) ? show : NULL };
}

void progress_end(void)
{
	if (shown.percent)
		fprintf(stderr, "\r%*s\r", (int)(strlen(shown.verb) + strlen(": 100%")), "");
	shown.percent = 0;
}
