/* A session's start, its loop and its end. */
#include "collector/monitor/session/session.h"

#include "collector/monitor/attach/dormancy.h"
#include "collector/monitor/catalog/fetch.h"
#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/pass/controls.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/sampling/sampler.h"
#include "collector/monitor/session/outcome.h"
#include "collector/monitor/tasks/audit.h"
#include "collector/monitor/tasks/measured.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/monitor/tasks/pruning.h"
#include "collector/monitor/tasks/threads.h"

#define BUSY_NS (NS_PER_MS / 2)
#define IDLE_NS (20 * NS_PER_MS)
/* A wait is seen, and so gets its own stack, if it lasts about this long. */
#define LOOK_NS (4 * NS_PER_MS)
#define COUNTERS_NS (20 * NS_PER_MS)
#define FLUSH_NS (500 * NS_PER_MS)
#define CLOCK_NS (10 * NS_PER_S)

/* A report warns when it compares runs that differ in these. */
static void record_options(struct recorder *recorder, const struct session_options *options)
{
	array_each(rule, options->selection.rules)
		recorder_property(recorder, rule_role_key(rule->role), rule->text);
	if (options->selection.choices.no_small_functions)
		recorder_property(recorder, PROPERTY_EXCLUDE_SMALL_FUNCS, "");
	if (options->selection.takes_managed)
		recorder_property(recorder, PROPERTY_MANAGED, "");
	if (options->max_overhead > 0) {
		char percent[32];

		snprintf(percent, sizeof(percent), "%g", options->max_overhead * 100);
		recorder_property(recorder, PROPERTY_MAX_OVERHEAD, percent);
	}
}

static void record_sampling(struct recording *recording)
{
	char interval[16];

	if (recording->mode != MODE_TRACE)
		recorder_property(&recording->recorder, PROPERTY_MODE,
				  recording->mode == MODE_COUNT ? "count" : "sample");
	if (!recording->interval_ns)
		return;
	snprintf(interval, sizeof(interval), "%u", recording->interval_ns);
	recorder_property(&recording->recorder, PROPERTY_SAMPLER,
			  recording->os->perf ? "perf" : "timer");
	recorder_property(&recording->recorder, PROPERTY_INTERVAL, interval);
}

static void locate(struct recording *recording)
{
	catalog_locate(&recording->catalog);
	places_locate(&recording->places);
	subjects_locate(&recording->measures.subjects);
	charges_flush(&recording->measures.charges);
}

static void complete_snapshot(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i])
			measured_report(tasks->processes[i], true);
	locate(tasks->recording);
	outcome_record(tasks);
}

void session_init(struct session *session, struct os *os, struct session_options *options,
		  const char *name, const char *path, int fd)
{
	struct recording *recording = &session->recording;
	struct tasks *tasks = &session->tasks;

	*session = (struct session){
		.options = options,
		.name = name,
		.path = path,
		.recording = { .os = os,
			       .arena = &os->arena,
			       .clock = &os->clock,
			       .mode = options->mode,
			       .interval_ns = os->arena.layout.has_samples ?
						      options->sampling.interval_ns :
						      0 },
		.clock_due_ns = CLOCK_NS,
		.automark_due_ns = options->automark_ns,
	};
	os->arena.layout.selective = selection_has_lists(&options->selection) ||
				     options->max_overhead > 0 || options->mode == MODE_SAMPLE;
	os->arena.layout.mode = options->mode;
	os->arena.layout.managed = options->selection.takes_managed && options->mode != MODE_SAMPLE;
	os->arena.layout.has_triggers = options->selection.triggers;
	os->arena.header->has_counters = options->mode == MODE_COUNT;
	if (options->flight.keep_bytes)
		recorder_init_keeping(&recording->recorder, fd, &os->clock,
				      options->flight.keep_bytes);
	else
		recorder_init(&recording->recorder, fd, &os->clock);
	recorder_set_bound(&recording->recorder, options->max_bytes, options->spares_disk);
	record_options(&recording->recorder, options);
	record_sampling(recording);
	recorder_flush(&recording->recorder, 0);
	recording->places.catalog = &recording->catalog;
	catalog_init(&recording->catalog, &recording->recorder, &options->selection, os);
	recording->units.catalog = &recording->catalog;
	measures_init(&recording->measures, &recording->catalog, &os->arena.layout,
		      &options->measures);
	recording->limiter =
		(struct limiter){ .catalog = &recording->catalog, .share = options->max_overhead };
	tasks_init(tasks, recording);
	attacher_init(&session->attacher, tasks);
	if (options->flight.keep_bytes)
		session->flight = flight_new(&options->flight, tasks, path, complete_snapshot);
	tasks->probes_all = options->probes_all;
	catalog_publish_triggers(&recording->catalog, 0, &tasks->begins_off);
	if (options->begins_off || tasks->begins_off >> LEVEL_GLOBAL & 1)
		controls_change(tasks, (struct control_handle){ 0 }, CONTROL_STOP);
}

bool session_launch(struct session *session, uint32_t pid, const char *path, const char *command,
		    bool *preloads)
{
	struct process *process = process_launch(&session->tasks, pid, path, command);

	if (process)
		sampler_follow(process, true);
	*preloads = recording_needs_runtime(&session->recording);
	return process;
}

void session_mark(struct session *session, enum vsp_mark_origin origin, int64_t marker,
		  const char *text)
{
	recorder_put(&session->recording.recorder, MARK, mark,
		     .time_ns = session->recording.arena->header->has_counters ?
					tasks_harvest(&session->tasks) :
					clock_now_ns(session->recording.clock),
		     .marker = marker, .text = text_of(text), .origin = origin);
}

void session_end_after(struct session *session, uint64_t duration_ns)
{
	session->end_due_ns = clock_now_ns(session->recording.clock) + duration_ns;
}

bool session_is_awaited(const struct session *session)
{
	return session->tasks.live_processes &&
	       (session->end_due_ns || processes_are_awaited(&session->tasks));
}

static void keep_schedule(struct session *session, uint64_t now_ns)
{
	uint64_t automark_ns = session->options->automark_ns;
	bool flush = now_ns >= session->flush_due_ns;

	if (automark_ns && now_ns >= session->automark_due_ns) {
		session_mark(session, VSP_MARK_TIMER, 0, "automark");
		session->automark_due_ns +=
			((now_ns - session->automark_due_ns) / automark_ns + 1) * automark_ns;
	}
	if (now_ns >= session->clock_due_ns) {
		recorder_clock(&session->recording.recorder);
		session->clock_due_ns = now_ns + CLOCK_NS;
	}
	if (limiter_decide(&session->recording.limiter))
		processes_forget_excluded(&session->tasks);
	if (session->recording.arena->header->has_counters &&
	    (flush ||
	     (session->recording.mode == MODE_TRACE && now_ns >= session->counters_due_ns))) {
		tasks_harvest(&session->tasks);
		limiter_decide_counters(&session->recording.limiter);
		session->counters_due_ns = now_ns + COUNTERS_NS;
	}
	threads_tend(&session->tasks, now_ns, flush);
	if (flush)
		audit_those_due(&session->tasks, now_ns);
	if (flush && !session->tasks.live_processes)
		locate(&session->recording);
	bound_tend(&session->recording.recorder.bound, session->recording.recorder.writer, now_ns);
	if (flush) {
		charges_flush(&session->recording.measures.charges);
		tasks_prune(&session->tasks);
		recorder_flush(&session->recording.recorder, 0);
		session->flush_due_ns = now_ns + FLUSH_NS;
	}
}

static uint64_t cut_short(uint64_t sleep_ns, uint64_t now_ns, uint64_t due_ns)
{
	return due_ns <= now_ns ? 0 : due_ns - now_ns < sleep_ns ? due_ns - now_ns : sleep_ns;
}

static uint64_t time_to_sleep_ns(const struct session *session)
{
	const struct recording *recording = &session->recording;
	uint64_t now_ns = clock_now_ns(recording->clock);
	uint64_t sleep_ns = recording->is_busy ? BUSY_NS :
			    recording->mode != MODE_TRACE && session->tasks.live_processes ?
						 LOOK_NS :
						 IDLE_NS;

	if (session->options->automark_ns && !recording->has_stopped)
		sleep_ns = cut_short(sleep_ns, now_ns, session->automark_due_ns);
	if (session->end_due_ns && !session->closed)
		sleep_ns = cut_short(sleep_ns, now_ns, session->end_due_ns);
	return sleep_ns;
}

void session_step(struct session *session)
{
	struct recording *recording = &session->recording;
	uint64_t sleep_ns = time_to_sleep_ns(session);

	recording->is_busy = false;
	recording->os->wait(&recording->os->loop, (uint32_t)(sleep_ns / 1000));
	tasks_pass(&session->tasks);
	if (!recording->has_stopped)
		keep_schedule(session, clock_now_ns(recording->clock));
	dormancy_tend(&session->attacher);
	if (session->flight && !session->closed)
		flight_step(session->flight);
	if (session->end_due_ns && clock_now_ns(recording->clock) >= session->end_due_ns)
		session_close(session);
	if (recording->recorder.failure.status)
		session_detach(session);
	/* A server may run on for days, and its file is not to wait for that. */
	if (recording->recorder.bound.cause && !session->closed) {
		session_close(session);
		say("%s can grow no further, so recording has stopped", session->path);
	}
}

void session_detach(struct session *session)
{
	struct recording *recording = &session->recording;

	if (recording->has_stopped)
		return;
	dormancy_take_counters_out(&session->attacher);
	tasks_pass(&session->tasks);
	recording->arena->header->closed = 1;
	recording->arena->header->epoch++;
	tasks_pass(&session->tasks);
	recording->has_stopped = true;
	processes_end_all(&session->tasks);
	if (recording->os->perf)
		perf_stop(recording->os->perf);
	measures_stop(&recording->measures);
	recorder_flush(&recording->recorder, 0);
}

bool session_close(struct session *session)
{
	struct recording *recording = &session->recording;

	if (!session->closed) {
		session_detach(session);
		session->closed = true;
		if (session->flight)
			flight_drain(session->flight);
		locate(recording);
		fetch_symbols(&recording->places);
		outcome_record(&session->tasks);
		if (session->flight)
			flight_finish(session->flight);
		recorder_finish(&recording->recorder);
	}
	return !recording->recorder.failure.status &&
	       recording->recorder.bound.cause != BOUND_BY_DISK;
}

void session_release(struct session *session)
{
	flight_free(session->flight);
	attacher_release(&session->attacher);
	tasks_release(&session->tasks);
	places_release(&session->recording.places);
	limiter_release(&session->recording.limiter);
	measures_release(&session->recording.measures);
	units_release(&session->recording.units);
	catalog_release(&session->recording.catalog);
	recorder_release(&session->recording.recorder);
}
