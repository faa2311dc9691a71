/* The session's start, its loop and its end. */
#include "collector/monitor/server.h"
#include "common/units.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUSY_NS (NS_PER_MS / 2)
#define IDLE_NS (20 * NS_PER_MS)
#define FLUSH_NS (500 * NS_PER_MS)
#define CLOCK_NS (10 * NS_PER_S)

static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

bool session_open(struct session *session, struct session_options *options, const char *name,
		  int listener, const char *path, int fd)
{
	*session = (struct session){ .options = options, .name = name, .path = path };
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	allow_many_descriptors();
	clock_init(&session->clock);
	session->arena_fd = arena_create(&session->arena, &session->clock);
	if (session->arena_fd < 0)
		return false;
	session->arena.layout.selective =
		selection_has_lists(&options->selection) || options->max_overhead > 0;
	session->limiter.share = options->max_overhead;
	recorder_init(&session->recorder, fd, &session->clock);
	array_each(rule, options->selection.rules)
		recorder_property(&session->recorder, rule_role_key(rule->role), rule->text);
	if (options->selection.choices.no_small_functions)
		recorder_property(&session->recorder, "excludesmallfuncs", "");
	if (options->max_overhead > 0) {
		char percent[32];

		snprintf(percent, sizeof(percent), "%g", options->max_overhead * 100);
		recorder_property(&session->recorder, "maxoverhead", percent);
	}
	recorder_flush(&session->recorder, 0);

	session->processes = must_calloc(session->arena.layout.processes, sizeof(struct process *));
	session->threads = must_calloc(session->arena.layout.threads, sizeof(struct thread *));
	session->log_position = session->arena.header->log_tail;
	session->clock_due_ns = CLOCK_NS;
	session->automark_due_ns = options->automark_ns;
	catalog_init(&session->catalog, &session->recorder, &options->selection, &session->arena);
	server_open(session, listener);
	catalog_publish_triggers(&session->catalog, 0, &session->begins_off);
	if (options->begins_off || session->begins_off >> LEVEL_GLOBAL & 1)
		controls_change(session, (struct gate_handle){ 0 }, GATE_STOP);
	return true;
}

void session_pass(struct session *session)
{
	uint64_t now_ticks = session->clock.ticks(), log_end;

	if (session->detached)
		return;
	/* A slot is made before a change to it is logged, and a change before anyone acts on it. */
	log_end = controls_log_end(session);
	processes_discover(session);
	threads_discover(session);
	controls_apply_log(session, log_end);
	threads_drain(session, now_ticks);
	processes_reap(session);
	controls_note_name(session, &session->arena.header->run, &session->gate, 0, 0);
}

void session_mark(struct session *session, enum vsp_mark_origin origin, int64_t marker,
		  const char *text)
{
	recorder_put(&session->recorder, MARK, mark, .time_ns = clock_now_ns(&session->clock),
		     .marker = marker, .text = text_of(text), .origin = origin);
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
		recorder_clock(&session->recorder);
		session->clock_due_ns = now_ns + CLOCK_NS;
	}
	limiter_decide(session);
	threads_tend(session, now_ns, flush);
	if (flush && !session->live_processes)
		catalog_locate(&session->catalog);
	if (flush) {
		recorder_flush(&session->recorder, 0);
		session->flush_due_ns = now_ns + FLUSH_NS;
	}
}

void session_step(struct session *session)
{
	_Atomic uint32_t *doorbell = &session->arena.header->doorbell;
	uint64_t now_ns = clock_now_ns(&session->clock),
		 sleep_ns = session->busy ? BUSY_NS : IDLE_NS;

	if (session->options->automark_ns && !session->detached &&
	    session->automark_due_ns < now_ns + sleep_ns)
		sleep_ns =
			session->automark_due_ns > now_ns ? session->automark_due_ns - now_ns : 0;
	vsperf_futex_wait(doorbell, 1, (uint32_t)(sleep_ns / 1000));
	/* Set before the work, so that a ring during it is not missed. */
	*doorbell = 1;
	session->busy = false;
	server_serve(session);
	session_pass(session);
	if (!session->detached)
		keep_schedule(session, clock_now_ns(&session->clock));
	if (session->recorder.failure.status)
		session_detach(session);
}

void session_detach(struct session *session)
{
	if (session->detached)
		return;
	session_pass(session);
	session->arena.header->closed = 1;
	session->arena.header->epoch++;
	session_pass(session);
	session->detached = true;
	for (uint32_t i = 0; i < session->process_slots; i++)
		if (session->processes[i])
			process_end(session, session->processes[i]);
	recorder_flush(&session->recorder, 0);
}

static void note_tallies(struct session *session)
{
	static const struct {
		enum vsp_notice_kind kind;
		const char *one, *many, *why;
	} texts[TALLIES] = {
		[TALLY_MARKS_RESERVED] = { VSP_NOTICE_MARKS_RESERVED, "mark was", "marks were",
					   "a marker must be above 0" },
		[TALLY_MARKS_OFF] = { VSP_NOTICE_MARKS_OFF, "mark was", "marks were",
				      "collection was off for the caller" },
		[TALLY_LOST_THREADS] = { VSP_NOTICE_LOSS, "thread was", "threads were",
					 "too many threads ran at once" },
		[TALLY_LOST_PROCESSES] = { VSP_NOTICE_LOSS, "process was", "processes were",
					   "too many ran at once, or in a new pid namespace" },
		[TALLY_LOST_PROBES] = { VSP_NOTICE_LOSS, "function was", "functions were",
					"the loaded code differs from the file, as under a "
					"debugger, or cannot be changed" },
		[TALLY_LOST_CALLS] = { VSP_NOTICE_LOSS, "call was", "calls were",
				       "there were too many different functions or callers" },
	};

	for (int i = 0; i < TALLIES; i++) {
		uint64_t count = session->arena.header->tallies[i];

		if (count)
			recorder_notice(&session->recorder, texts[i].kind, 0, count,
					"%s %s not recorded: %s", figure_count(count).text,
					plural(count, texts[i].one, texts[i].many), texts[i].why);
	}
	if (session->unmatched_exits)
		recorder_notice(&session->recorder, VSP_NOTICE_WARNING, 0, session->unmatched_exits,
				"%s %s matched no open call, so some parents may be wrong: a stack "
				"was switched or copied in a way that could not be followed",
				figure_count(session->unmatched_exits).text,
				plural(session->unmatched_exits, "return", "returns"));
}

static const char *why_no_calls(const struct session *session)
{
	const struct catalog *catalog = &session->catalog;

	if (session->lost_exec && !catalog->probed_modules)
		return "the program that was to make them did not join the session";
	if (!session->recorder.threads)
		return "no program joined the session; prepare it with vsinstr, or start it with "
		       "/launch";
	if (!catalog->probed_modules && !catalog->functions)
		return "no function was probed; name a system program with /module:, use vsinstr, "
		       "or compile with -finstrument-functions";
	if (catalog->functions && !catalog->selected)
		return "/include and /exclude left no function selected";
	if (!session->was_ever_on && session->options->selection.triggers)
		return "collection was never on: no function that was to start it was called";
	if (!session->was_ever_on)
		return "collection was never on; turn it on with StartProfile or vsperfcmd "
		       "/globalon";
	return "no selected function was called while collection was on";
}

char *session_outcome(const struct session *session)
{
	const struct recorder *recorder = &session->recorder;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	array_each(message, recorder->messages)
		fprintf(out, "warning: %s\n", *message);
	if (selection_has_lists(&session->options->selection))
		fprintf(out, "%s of %s functions were selected\n",
			figure_count(session->catalog.selected).text,
			figure_count(session->catalog.functions).text);
	if (session->catalog.removed)
		fprintf(out,
			"/maxoverhead removed the probes of %s %s, which vsperfreport /removed "
			"lists\n",
			figure_count(session->catalog.removed).text,
			plural(session->catalog.removed, "function", "functions"));
	if (recorder->failure.status)
		fprintf(out, "cannot write %s: %s; it holds what was recorded until then\n",
			session->path, recorder->failure.message);
	else
		fprintf(out, "recorded %s %s in %s (%s)\n", figure_count(recorder->calls).text,
			plural(recorder->calls, "call", "calls"), session->path,
			figure_bytes(session->file_bytes).text);
	fclose(out);
	return must(text);
}

bool session_close(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	struct stat info = { 0 };
	char *outcome;

	if (session->closed)
		return !recorder->failure.status;
	session_detach(session);
	session->closed = true;
	catalog_locate(&session->catalog);
	note_tallies(session);
	catalog_warn(&session->catalog);
	if (!recorder->calls)
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, 0, "no calls were recorded: %s",
				why_no_calls(session));
	recorder_finish(recorder);
	if (!fstat(recorder->fd, &info))
		session->file_bytes = (uint64_t)info.st_size;
	if (close(recorder->fd) && !recorder->failure.status) {
		recorder->failure.status = VSP_IO_ERROR;
		snprintf(recorder->failure.message, sizeof(recorder->failure.message), "%m");
	}

	outcome = session_outcome(session);
	server_finish(session, recorder->failure.status ? REPLY_FAILED : REPLY_DONE, outcome);
	free(outcome);
	return !recorder->failure.status;
}

/* The arena stays mapped, because the kernel's list of robust mutexes leads into it. */
void session_release(struct session *session)
{
	server_close(session);
	catalog_release(&session->catalog);
	limiter_release(&session->limiter);
	recorder_release(&session->recorder);
	map_release(&session->ended_pids);
	array_each(path, session->named)
		free(*path);
	free(session->named.items);
	free(session->processes);
	free(session->threads);
	close(session->arena_fd);
}
