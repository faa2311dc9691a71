/*
 * Exports the Trace Event JSON that Perfetto and Chrome read, streamed. A call is one event,
 * written as it ends: that takes half the room of a begin and an end event, which Chrome also pairs
 * wrongly when threads interleave.
 *
 * A viewer works out the nesting from ts and dur, in floating point, and goes by the file's order
 * where those are equal. So calls that end at one time are written outermost first, and each is
 * shortened by a hair if a rounding error could carry its end past its caller's, or past the start
 * of the next call. A call of no length is a hair long: speedscope would never close it.
 */
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/export/exporters.h"
#include "report/profile/process_tree.h"
#include "report/profile/steps.h"
#include "report/table/warnings.h"

#include <inttypes.h>
#include <stdlib.h>

/* About 200 MB of JSON, which is as much as a browser's tab takes with ease. */
enum { VIEWABLE_CALLS = 2000000 };

/* Above any that the kernel gives. */
enum { FIRST_SPARE_ID = 1 << 23 };

/* Above the spare ones: the chain as a process with a track for each level, and each process's
 * life. */
enum { CHAIN_ID = 1 << 25, FIRST_LIFE_ID = 1 << 26 };

struct open_call {
	uint64_t start_ns;
	bool is_resumed;
	char *arguments; /* as JSON, or NULL */
};

struct ended_call {
	struct open_call call;
	uint32_t function;
	bool is_left;
	char *result; /* likewise */
};

/* What one thread does at one time. */
struct instant {
	uint32_t thread;
	uint64_t time_ns;
	ARRAY(struct ended_call) ended; /* innermost first */
	bool has_start;
};

struct open_calls {
	ARRAY(struct open_call) all;
};

struct chrome {
	FILE *out;
	const struct trace *trace;
	char **names;		 /* by function, as JSON; NULL until it is needed */
	uint64_t *ids[2];	 /* by process and by thread; 0 until it is described */
	struct open_calls *open; /* by thread */
	struct map taken[2];
	struct instant now;
	bool has_events;
};

static char *quote(const char *text)
{
	char *clean = must(text_clean(text, TEXT_LINE));
	ARRAY(char) quoted = { 0 };

	array_push(quoted, '"');
	for (const char *at = clean; *at; at++) {
		if (*at == '"' || *at == '\\')
			array_push(quoted, '\\');
		array_push(quoted, *at);
	}
	array_push(quoted, '"');
	array_push(quoted, 0);
	free(clean);
	return quoted.items;
}

static void put_time(FILE *out, const char *key, uint64_t ns)
{
	fprintf(out, ",\"%s\":%" PRIu64 ".%03u", key, ns / 1000, (unsigned)(ns % 1000));
}

static void begin_event(struct chrome *chrome, char phase, uint64_t pid, uint64_t tid,
			uint64_t time_ns)
{
	fprintf(chrome->out, "%s{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64,
		chrome->has_events ? ",\n" : "", phase, pid, tid);
	put_time(chrome->out, "ts", time_ns);
	chrome->has_events = true;
}

/*
 * Ids are reused, and differ in meaning between hosts, so all but the first to have one get a
 * spare.
 */
static uint64_t describe(struct chrome *chrome, enum member_kind kind, uint32_t index, uint64_t pid)
{
	struct member member = member_at(chrome->trace, kind, index);
	uint64_t *id = &chrome->ids[kind][index];
	char *name;

	if (*id)
		return *id;
	*id = member.id && member.id < FIRST_SPARE_ID && !map_get(&chrome->taken[kind], member.id) ?
		      member.id :
		      (uint64_t)FIRST_SPARE_ID + index;
	must_succeed(map_number(&chrome->taken[kind], *id));
	name = quote(member.label);
	begin_event(chrome, 'M', kind == MEMBER_PROCESS ? *id : pid,
		    kind == MEMBER_PROCESS ? 0 : *id, 0);
	fprintf(chrome->out, ",\"cat\":\"__metadata\",\"name\":\"%s_name\",\"args\":{\"name\":%s}}",
		kind == MEMBER_PROCESS ? "process" : "thread", name);
	free(name);
	return *id;
}

static void put_mark(struct chrome *chrome, const struct trace_mark *mark)
{
	char *title =
		*mark->text ? must_strdup(mark->text) : must_format("mark %" PRId64, mark->marker);
	char *name = quote(title);

	fprintf(chrome->out,
		",\"s\":\"g\",\"cat\":\"mark\",\"name\":%s,\"args\":{\"id\":%" PRId64 "}}", name,
		mark->marker);
	free(name);
	free(title);
}

/* Samples see no call begin or end, so there it says nothing that one is clipped. */
static const char *arguments_of(const struct trace *trace, const struct ended_call *ended)
{
	if (trace->functions.items[ended->function].is_inlined)
		return ",\"args\":{\"inlined\":true}";
	return trace->mode == RECORDED_TRACE && (ended->call.is_resumed || ended->is_left) ?
		       ",\"args\":{\"clipped\":true}" :
		       "";
}

static void put_values(FILE *out, const struct ended_call *ended)
{
	const char *arguments = ended->call.arguments, *result = ended->result;

	fputs(",\"args\":{", out);
	if (arguments)
		fprintf(out, "\"arguments\":%s%s", arguments, result ? "," : "");
	if (result)
		fprintf(out, "\"result\":%s", result);
	fputs(ended->call.is_resumed || ended->is_left ? ",\"clipped\":true}" : "}", out);
}

/* A hair is the last of 15 digits of the end, which is more than a sum of doubles is out by. */
static void put_length(FILE *out, uint64_t ns, uint64_t end_ns, uint64_t hairs)
{
	uint64_t hairs_per_ns = 10, length;
	int decimals = 4;

	if (ns && !hairs) {
		put_time(out, "dur", ns);
		return;
	}
	for (; end_ns < UINT64_C(100000000000000) / hairs_per_ns && decimals < 12; decimals++)
		hairs_per_ns *= 10;
	length = ns * hairs_per_ns > hairs ? ns * hairs_per_ns - hairs : 1;
	fprintf(out, ",\"dur\":%" PRIu64 ".%0*" PRIu64, length / (1000 * hairs_per_ns), decimals,
		length % (1000 * hairs_per_ns));
}

static void put_call(struct chrome *chrome, const struct ended_call *ended, uint64_t hairs)
{
	const struct trace *trace = chrome->trace;
	const struct instant *now = &chrome->now;
	char **name = &chrome->names[ended->function];

	if (!*name)
		*name = quote(trace->functions.items[ended->function].name);
	begin_event(chrome, 'X',
		    chrome->ids[MEMBER_PROCESS][trace->threads.items[now->thread].process],
		    chrome->ids[MEMBER_THREAD][now->thread], ended->call.start_ns);
	put_length(chrome->out, now->time_ns - ended->call.start_ns, now->time_ns, hairs);
	fprintf(chrome->out, ",\"cat\":\"%s\",\"name\":%s",
		trace->mode == RECORDED_TRACE ? "call" : "sample", *name);
	if (ended->call.arguments || ended->result)
		put_values(chrome->out, ended);
	else
		fputs(arguments_of(trace, ended), chrome->out);
	putc('}', chrome->out);
}

static void end_instant(struct chrome *chrome)
{
	struct instant *now = &chrome->now;
	const struct ended_call *caller = NULL;
	uint64_t hairs = now->has_start;

	while (now->ended.count) {
		const struct ended_call *ended = &now->ended.items[--now->ended.count];

		hairs += caller && caller->call.start_ns != ended->call.start_ns;
		put_call(chrome, ended, hairs);
		free(ended->call.arguments);
		free(ended->result);
		caller = ended;
	}
	now->has_start = false;
}

static void take_call(struct chrome *chrome, const struct step *step)
{
	struct open_calls *open = &chrome->open[step->thread];
	struct instant *now = &chrome->now;

	if (step->thread != now->thread || step->time_ns != now->time_ns)
		end_instant(chrome);
	now->thread = step->thread;
	now->time_ns = step->time_ns;
	if (step->kind == STEP_ENTER || step->kind == STEP_RESUME) {
		array_push(open->all,
			   (struct open_call){ step->time_ns, step->kind == STEP_RESUME,
					       step->arguments ? quote(step->arguments) : NULL });
		now->has_start = true;
		return;
	}
	array_push(now->ended, (struct ended_call){ open->all.items[--open->all.count],
						    step->function, step->kind == STEP_LEAVE,
						    step->result ? quote(step->result) : NULL });
	if (!open->all.count)
		array_release(open->all);
}

static bool put_step(void *context, const struct step *step)
{
	struct chrome *chrome = context;
	uint64_t pid = 0, tid = 0;

	if (step->thread != NO_INDEX) {
		pid = describe(chrome, MEMBER_PROCESS,
			       chrome->trace->threads.items[step->thread].process, 0);
		tid = describe(chrome, MEMBER_THREAD, step->thread, pid);
	}
	if (step->mark) {
		begin_event(chrome, 'I', pid, tid, step->time_ns);
		put_mark(chrome, step->mark);
	} else {
		take_call(chrome, step);
	}
	return !ferror(chrome->out);
}

static void put_track_name(struct chrome *chrome, uint64_t pid, uint64_t tid, const char *name)
{
	begin_event(chrome, 'M', pid, tid, 0);
	fprintf(chrome->out,
		",\"cat\":\"__metadata\",\"name\":\"%s_name\",\"args\":{\"name\":\"%s\"}}",
		tid ? "thread" : "process", name);
}

static void put_life(struct chrome *chrome, const struct process_row *row, uint64_t pid,
		     uint64_t tid, const char *category)
{
	const struct trace_process *process = &chrome->trace->processes.items[row->process];
	char *name = quote(member_at(chrome->trace, MEMBER_PROCESS, row->process).label),
	     *command = quote(process->command);

	begin_event(chrome, 'X', pid, tid, process->begin_ns);
	put_length(chrome->out, row->wall_ns, process->end_ns, 1);
	fprintf(chrome->out,
		",\"cat\":\"%s\",\"name\":%s,\"args\":{\"command\":%s,\"pid\":%" PRIu64, category,
		name, command, process->pid);
	if (process->parent != NO_INDEX)
		fprintf(chrome->out, ",\"parent\":%" PRIu64,
			chrome->trace->processes.items[process->parent].pid);
	if (row->cpu_ns)
		fprintf(chrome->out, ",\"cpu_ns\":%" PRIu64, row->cpu_ns);
	if (row->peak_bytes)
		fprintf(chrome->out, ",\"peak_bytes\":%" PRIu64, row->peak_bytes);
	fputs("}}", chrome->out);
	free(command);
	free(name);
}

static void put_processes(struct chrome *chrome, const struct profile *profile)
{
	struct process_tree tree;
	uint32_t levels = 0;

	must_succeed(process_tree_init(&tree, profile, false));
	put_track_name(chrome, CHAIN_ID, 0, "longest chain");
	array_each(row, tree.rows) {
		uint64_t pid = describe(chrome, MEMBER_PROCESS, row->process, 0);

		put_track_name(chrome, pid, FIRST_LIFE_ID + row->process, "process");
		put_life(chrome, row, pid, FIRST_LIFE_ID + row->process, "process");
		if (!row->is_on_chain)
			continue;
		if (row->level == levels)
			put_track_name(chrome, CHAIN_ID, CHAIN_ID + levels++,
				       row->level ? "its children" : "first process");
		put_life(chrome, row, CHAIN_ID, CHAIN_ID + row->level, "chain");
	}
	process_tree_release(&tree);
}

static void warn_of_size(const struct profile *profile)
{
	uint64_t calls = profile->totals.calls;
	uint64_t window_ns = (uint64_t)((unsigned __int128)profile->slice.wall_ns * VIEWABLE_CALLS /
					2 / (calls + 1));

	if (calls > VIEWABLE_CALLS && profile->trace->mode == RECORDED_TRACE)
		say("warning: %s calls are too many for a viewer; choose a slice of about %s with "
		    "/starttime and /endtime, or with /startmark and /endmark",
		    figure_count(calls).text, figure_time(window_ns).text);
}

static void write_chrome(FILE *out, const struct profile *profile, unsigned weight)
{
	const struct trace *trace = profile->trace;
	struct chrome chrome = { out,
				 trace,
				 must_calloc(trace->functions.count, sizeof(char *)),
				 { must_calloc(trace->processes.count, sizeof(uint64_t)),
				   must_calloc(trace->threads.count, sizeof(uint64_t)) },
				 must_calloc(trace->threads.count, sizeof(struct open_calls)) };
	enum vsp_status status;
	struct fault failure;

	(void)weight;
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n", out);
	if (trace_has_process_tree(trace) && !profile->query.threads.count)
		put_processes(&chrome, profile);
	status = steps_each(profile, put_step, &chrome, &failure);
	end_instant(&chrome);
	fputs("\n]}\n", out);
	free(chrome.now.ended.items);
	for (size_t i = 0; i < trace->functions.count; i++)
		free(chrome.names[i]);
	free(chrome.names);
	for (size_t i = 0; i < trace->threads.count; i++) {
		array_each(call, chrome.open[i].all)
			free(call->arguments);
		free(chrome.open[i].all.items);
	}
	free(chrome.open);
	for (int kind = MEMBER_PROCESS; kind <= MEMBER_THREAD; kind++) {
		free(chrome.ids[kind]);
		map_release(&chrome.taken[kind]);
	}
	if (status)
		trace_fail(trace, &failure);
}

const struct exporter chrome_exporter = {
	.word = "chrome",
	.extension = "json",
	.write = write_chrome,
	.warn = warn_of_size,
	.needs_events = true,
};
