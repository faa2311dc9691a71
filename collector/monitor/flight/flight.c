/* Queues the causes of snapshots within their limits, and has them written in turn. */
#include "collector/monitor/flight/state.h"
#include "collector/monitor/pass/pass.h"

#include <stdlib.h>

enum { MOST_QUEUED = 16, MOST_NEWS = 10 };

/* A window with counts begins at a harvest, and those are half a second apart. */
#define HARVEST_SLACK_NS NS_PER_S

struct flight *flight_new(const struct flight_options *options, struct tasks *tasks,
			  const char *path, void (*complete)(struct tasks *tasks))
{
	struct flight *flight = must_calloc(1, sizeof(*flight));
	char *keep = describe_keep(options);

	flight->options = *options;
	flight->tasks = tasks;
	flight->recorder = &tasks->recording->recorder;
	flight->complete = complete;
	snapshot_names_init(&flight->names, path, flight->recorder->fd);
	causes_init(flight);
	recorder_property(flight->recorder, PROPERTY_KEEP, keep);
	free(keep);
	return flight;
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	funcspec_set_release(&flight->slow_specs);
	snapshot_names_release(&flight->names);
	array_each(cause, flight->queue)
		free(cause->text);
	array_each(line, flight->news)
		free(*line);
	free(flight->queue.items);
	free(flight->news.items);
	free(flight->ending);
	free(flight->answer);
	free(flight);
}

bool flight_admits(struct flight *flight, enum cause_kind kind)
{
	uint64_t now_ns = clock_now_ns(flight->recorder->clock);

	if (flight->automatic >= flight->options.most_automatic) {
		flight->too_many++;
		return false;
	}
	if (now_ns < flight->due_ns[kind] || flight->queue.count >= MOST_QUEUED) {
		flight->too_soon++;
		return false;
	}
	flight->automatic++;
	flight->due_ns[kind] = now_ns + flight->options.gap_ns;
	return true;
}

void flight_queue(struct flight *flight, struct cause cause)
{
	if (!cause.time_ns)
		cause.time_ns = flight_present_ns(flight);
	array_push(flight->queue, cause);
}

/* All who ask before a snapshot is begun share it. */
uint64_t flight_ask(struct flight *flight)
{
	for (size_t i = flight->scribe.pid != 0; i < flight->queue.count; i++)
		if (flight->queue.items[i].kind == CAUSE_COMMAND)
			return flight->asked;
	flight_queue(flight,
		     (struct cause){ CAUSE_COMMAND, must_strdup("vsperfcmd asked for it") });
	return ++flight->asked;
}

const char *flight_answer(const struct flight *flight, uint64_t ticket, bool *succeeded)
{
	*succeeded = flight->answer_is_success;
	return flight->answered >= ticket ? flight->answer : NULL;
}

static void add_news(struct flight *flight, char *line)
{
	if (flight->news.count == MOST_NEWS) {
		free(flight->news.items[0]);
		memmove(flight->news.items, flight->news.items + 1,
			--flight->news.count * sizeof(char *));
	}
	array_push(flight->news, line);
}

static void conclude(struct flight *flight, const struct snapshot_result *result)
{
	struct cause cause = flight->queue.items[0];
	char *line = describe_result(flight, &cause, result);

	if (*result->problem) {
		flight->failed++;
	} else {
		flight->written++;
		flight->names.last_number = result->number;
	}
	if (cause.kind == CAUSE_COMMAND) {
		flight->answered++;
		flight->answer_is_success = !*result->problem;
		free(flight->answer);
		flight->answer = must_strdup(line);
	}
	say("%s", line);
	add_news(flight, line);
	free(cause.text);
	memmove(flight->queue.items, flight->queue.items + 1,
		--flight->queue.count * sizeof(cause));
}

static void note_harvest(struct flight *flight)
{
	if (flight->tasks->recording->mode != MODE_COUNT || !flight->tasks->live_processes ||
	    flight->tasks->harvest_ns == flight->harvest_ns)
		return;
	flight->harvest_ns = flight->tasks->harvest_ns;
	window_note_harvest(flight->recorder->window, flight->harvest_ns);
}

static void advance(struct flight *flight, bool waits)
{
	struct snapshot_result result;

	if (flight->scribe.pid && scribe_collect(&flight->scribe, waits, &result))
		conclude(flight, &result);
	if (flight->scribe.pid || !flight->queue.count)
		return;
	/* The counters go on changing under the forked copy, so they are read before it is made. */
	if (flight->tasks->recording->arena->header->has_counters && flight->tasks->live_processes)
		tasks_harvest(flight->tasks);
	if (!scribe_start(flight, &flight->queue.items[0], &result))
		conclude(flight, &result);
}

/* A cause that waits for its turn keeps its own stretch from ageing. */
static void drop_old(struct flight *flight)
{
	size_t waiting = flight->scribe.pid != 0;
	uint64_t time_ns = waiting < flight->queue.count ? flight->queue.items[waiting].time_ns :
							   flight_present_ns(flight);
	uint64_t keep_ns = flight->options.keep_ns +
			   (flight->tasks->recording->mode == MODE_COUNT ? HARVEST_SLACK_NS : 0);

	if (flight->options.keep_ns && time_ns > keep_ns)
		window_drop_before(flight->recorder->window, time_ns - keep_ns);
}

void flight_step(struct flight *flight)
{
	note_harvest(flight);
	causes_find_hangs(flight);
	advance(flight, false);
	drop_old(flight);
}

void flight_expect_end(struct flight *flight)
{
	flight->options.is_standing = false;
}

void flight_drain(struct flight *flight)
{
	while (flight->queue.count)
		advance(flight, true);
}

void flight_finish(struct flight *flight)
{
	struct recorder *recorder = flight->recorder;
	struct cause cause = { CAUSE_END, flight->ending ? flight->ending : "recording stopped",
			       flight_present_ns(flight) };

	causes_warn_of_unmatched(flight);
	if (!recorder->failure.status)
		flight->kept_ns =
			snapshot_write(flight, &cause, "last", recorder->fd, &recorder->failure);
}

uint64_t flight_kept_ns(const struct flight *flight)
{
	return flight->kept_ns;
}
