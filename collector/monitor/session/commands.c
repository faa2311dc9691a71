/* Carries out vsperfcmd's requests, and words the replies. */
#include "collector/monitor/session/commands.h"

#include "collector/monitor/attach/dormancy.h"
#include "collector/monitor/pass/controls.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/slots.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { STATUS_THREADS = 200 };

static enum reply_code change_control(struct session *session, const struct request *request,
				      FILE *out)
{
	uint32_t type = request->head.type, id = (uint32_t)request->number;
	struct control_handle handle = { 0 };
	bool found = type == REQUEST_GLOBAL;

	if (type == REQUEST_PROCESS)
		found = vsperf_control_of_process(session->recording.arena, id, &handle);
	if (type == REQUEST_THREAD)
		found = vsperf_control_of_thread(session->recording.arena, 0, id, &handle);
	if (type == REQUEST_GLOBAL && request->on)
		dormancy_wake(&session->attacher);
	/* The look-up may have reserved a slot. */
	tasks_pass(&session->tasks);
	if (found &&
	    controls_change(&session->tasks, handle, request->on ? CONTROL_START : CONTROL_STOP))
		return REPLY_DONE;
	fprintf(out, "the session has no %s %u; /status lists those that it has\n",
		type == REQUEST_PROCESS ? "process" : "thread", id);
	return REPLY_FAILED;
}

static void print_control(FILE *out, const struct control *control, const char *label)
{
	uint64_t word = control->word;
	char name[NAME_MAX_BYTES], *clean;

	control_read_name(control, name);
	clean = must(text_clean(name[0] ? name : label, TEXT_DOCUMENT));
	fprintf(out, "%-3s  Start/Stop %d  Suspend/Resume %d%s%s\n",
		control_word_is_off(word) ? "off" : "on", !(word >> CONTROL_STOPPED_SHIFT & 1),
		(int32_t)word, clean[0] ? "  " : "", clean);
	free(clean);
}

static void print_bounds(const struct session *session, FILE *out)
{
	const struct recorder *recorder = &session->recording.recorder;

	if (session->flight)
		flight_print_status(session->flight, out);
	if (recorder->bound.size_bytes)
		fprintf(out, "Size              %s of at most %s\n",
			figure_bytes(recorder->writer ? writer_written_bytes(recorder->writer) :
							recorder->file_bytes)
				.text,
			figure_bytes(recorder->bound.size_bytes).text);
	if (recorder->bound.cause)
		fprintf(out, "Stopped           %s\n",
			recorder->bound.cause == BOUND_BY_SIZE ? "at /maxsize" :
								 "before the disk was full");
}

static void print_status(const struct session *session, FILE *out)
{
	const struct arena *arena = session->recording.arena;
	uint32_t shown = 0;

	fprintf(out, "Session           %s (monitor pid %d)%s\n", session->name, getpid(),
		session->recording.has_stopped ? ", detached" : "");
	fprintf(out, "Output            %s\n", session->path);
	if (session->recording.recorder.failure.status)
		fprintf(out, "Failed            %s\n", session->recording.recorder.failure.message);
	fprintf(out, "Running for       %s\n",
		figure_time(clock_now_ns(session->recording.clock)).text);
	fprintf(out, "Calls             %s\n",
		figure_count(session->recording.recorder.calls +
			     session->recording.recorder.counted_calls)
			.text);
	if (session->recording.interval_ns)
		fprintf(out, "Samples           %s\n",
			figure_count(session->recording.recorder.samples).text);
	print_bounds(session, out);
	fprintf(out, "Global            ");
	print_control(out, &arena->header->run, "");
	for (uint32_t i = 0; i < session->tasks.process_slots && shown < STATUS_THREADS; i++) {
		const struct process *process = session->tasks.processes[i];

		if (!process || !process->record.id)
			continue;
		fprintf(out, "Process %-9" PRIu64 " ", process->record.pid);
		print_control(out, &arena->processes[i].control,
			      process->path ? path_base_name(process->path) : "");
		for (const struct thread *thread = process->threads;
		     thread && shown++ < STATUS_THREADS; thread = thread->next) {
			fprintf(out, "  Thread %-8" PRIu64 " ", thread->record.tid);
			print_control(out, &arena->threads[thread->slot].control,
				      thread->kernel_name);
		}
	}
	if (shown >= STATUS_THREADS)
		fprintf(out, "(only the first %d threads are listed)\n", STATUS_THREADS);
}

static enum reply_code begin_shutdown(const struct session *session, FILE *out)
{
	char *names = processes_describe(&session->tasks);

	if (session->flight)
		flight_expect_end(session->flight);
	fputs(!*names && session_is_awaited(session) ? "the end of /duration" : names, out);
	free(names);
	return REPLY_WAITING;
}

static enum reply_code launch(struct session *session, const struct request *request, FILE *out)
{
	bool preloads;

	if (!session_launch(session, (uint32_t)request->number, request->text, request->command,
			    &preloads)) {
		fputs("the session has no room for another process\n", out);
		return REPLY_FAILED;
	}
	fputs(preloads ? "" : LAUNCH_PLAINLY, out);
	return REPLY_DONE;
}

static enum reply_code attach(struct session *session, const char *list, FILE *out)
{
	struct ids pids = { 0 };
	bool is_attached;
	char *end;

	for (uint32_t pid; (pid = (uint32_t)strtoul(list, &end, 10)); list = end)
		array_push(pids.all, pid);
	is_attached = attach_all(&session->attacher, &pids, out);
	free(pids.all.items);
	if (!is_attached)
		fputs("the session stays open; vsperfcmd /shutdown ends it\n", out);
	return is_attached ? REPLY_DONE : REPLY_FAILED;
}

static enum reply_code steer(struct session *session, const struct request *request, FILE *out)
{
	switch (request->head.type) {
	case REQUEST_GLOBAL:
	case REQUEST_PROCESS:
	case REQUEST_THREAD:
		return change_control(session, request, out);
	case REQUEST_MARK:
		session_mark(session, VSP_MARK_COMMAND, (int64_t)request->number, request->text);
		return REPLY_DONE;
	case REQUEST_AUTOMARK:
		session->options->automark_ns = request->number * NS_PER_MS;
		session->automark_due_ns =
			clock_now_ns(session->recording.clock) + session->options->automark_ns;
		return REPLY_DONE;
	case REQUEST_LAUNCH:
		return launch(session, request, out);
	case REQUEST_ATTACH:
		return attach(session, request->text, out);
	case REQUEST_DURATION:
		session_end_after(session, request->number);
		return REPLY_DONE;
	default:
		fputs("the session does not know this request\n", out);
		return REPLY_FAILED;
	}
}

enum reply_code command_run(struct session *session, const struct request *request, FILE *out)
{
	tasks_pass(&session->tasks);
	switch (request->head.type) {
	case REQUEST_SHUTDOWN:
		return begin_shutdown(session, out);
	case REQUEST_STATUS:
		print_status(session, out);
		return REPLY_DONE;
	case REQUEST_SNAPSHOT:
		if (session->flight && !session->closed)
			return REPLY_WAITING;
		fputs(session->flight ? "the session has closed its file\n" :
					"the session writes all that it records to its file; for "
					"snapshots, start it with /keep\n",
		      out);
		return REPLY_FAILED;
	case REQUEST_DETACH:
		session_detach(session);
		return REPLY_DONE;
	default:
		if (!session->recording.has_stopped)
			return steer(session, request, out);
		fputs("the session has stopped collecting; end it with /shutdown\n", out);
		return REPLY_FAILED;
	}
}
