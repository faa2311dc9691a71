/* Finds the causes of automatic snapshots: slow calls, marks, crashes and the last program's end.
 */
#include "collector/monitor/flight/state.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

/* An overdue call is given this long to return, so that its snapshot can hold all of it. */
#define PATIENCE_NS NS_PER_S

static char *copy_text(struct vsp_text text)
{
	return must(strndup(text.size ? text.data : "", text.size));
}

static void match_function(struct flight *flight, uint64_t id, struct vsp_text name_text)
{
	const struct window *window = flight->recorder->window;
	struct vsp_record function, module = { 0 };
	const struct funcspec_matches *matches;
	char *name, *path;

	if (!flight->options.slow_rule_count ||
	    !window_find(window, VSP_RECORD_FUNCTION, id, &function) ||
	    function.as.function.state != VSP_FUNCTION_PROBED)
		return;
	window_find(window, VSP_RECORD_MODULE, function.as.function.module, &module);
	name = copy_text(name_text);
	path = copy_text(module.as.module.path);
	matches = funcspec_set_match(&flight->slow_specs, path, name);
	array_each(match, matches->all) {
		flight->has_matched[match->id] = true;
		deadlines_set(&flight->recorder->deadlines, (uint32_t)id,
			      flight->options.slow_rules[match->id].limit_ns);
	}
	free(name);
	free(path);
}

static void take_overdue(void *owner, const struct overdue_call *call)
{
	struct flight *flight = owner;
	struct vsp_record function = { 0 };
	char *name;

	if (!flight_admits(flight, CAUSE_SLOW_CALL))
		return;
	window_find(flight->recorder->window, VSP_RECORD_FUNCTION, call->function, &function);
	name = copy_text(function.as.function.name);
	flight_queue(
		flight,
		(struct cause){ CAUSE_SLOW_CALL,
				must_format("%s %s %s, over its limit of %s", name,
					    call->has_returned ? "took" : "had not returned after",
					    figure_time(call->end_ns - call->begin_ns).text,
					    figure_time(call->limit_ns).text),
				call->end_ns, *call });
	free(name);
}

static void take_mark(struct flight *flight, const struct vsp_mark *mark)
{
	bool is_picked = false;
	char *text;

	if (!flight->options.mark_count)
		return;
	text = copy_text(mark->text);
	for (size_t i = 0; i < flight->options.mark_count; i++)
		is_picked |= picker_takes(&flight->pickers[i], mark->marker, text);
	if (is_picked && flight_admits(flight, CAUSE_MARK))
		flight_queue(flight, (struct cause){ CAUSE_MARK,
						     must_format("mark %" PRId64 "%s%s%s was set",
								 mark->marker, *text ? " (" : "",
								 text, *text ? ")" : "") });
	free(text);
}

/*
 * The signals that stop a program on purpose are no crash. Where the kernel does not tell how
 * another's child has ended, a runtime that has announced neither an exit nor an exec was killed.
 */
static bool has_crashed(const struct flight *flight, const struct vsp_process_end *end)
{
	const struct tasks *tasks = flight->tasks;

	if (end->ending == VSP_ENDING_KILLED)
		return end->code != SIGTERM && end->code != SIGINT && end->code != SIGHUP &&
		       end->code != SIGPIPE;
	if (end->ending != VSP_ENDING_UNKNOWN || tasks->recording->mode == MODE_SAMPLE)
		return false;
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && tasks->processes[i]->record.id == end->process)
			return !tasks->processes[i]->in_exec && !tasks->processes[i]->stepped_aside;
	return false;
}

static char *describe_end(const struct flight *flight, const struct vsp_process_end *end)
{
	struct vsp_record process = { 0 };
	char *path, *text = NULL;
	FILE *out = must_open_text(&text);

	window_find(flight->recorder->window, VSP_RECORD_PROCESS, end->process, &process);
	path = copy_text(process.as.process.path);
	fprintf(out, "%s (pid %" PRIu64 ") ", *path ? path_base_name(path) : "a process",
		process.as.process.pid);
	if (end->ending == VSP_ENDING_KILLED)
		fprintf(out, "was killed by signal %d (%s)", (int)end->code,
			strsignal((int)end->code));
	else if (end->ending == VSP_ENDING_EXITED)
		fprintf(out, "exited with status %d", (int)end->code);
	else
		fputs("ended in an unknown way", out);
	fclose(out);
	free(path);
	return text;
}

/* The process still counts as live. */
static void take_end(struct flight *flight, const struct vsp_process_end *end)
{
	bool is_last = flight->tasks->live_processes == 1;
	enum cause_kind kind = has_crashed(flight, end) ? CAUSE_CRASH : CAUSE_END;

	flight->ended_ns = end->time_ns;
	free(flight->ending);
	flight->ending = NULL;
	if (end->ending == VSP_ENDING_RUNNING)
		return;
	flight->ending = describe_end(flight, end);
	if ((is_last ? flight->options.is_standing : kind == CAUSE_CRASH) &&
	    flight_admits(flight, kind))
		flight_queue(flight,
			     (struct cause){ kind, must_strdup(flight->ending), end->time_ns });
}

static void take_record(void *owner, const struct vsp_record *record)
{
	if (record->type == VSP_RECORD_FUNCTION)
		match_function(owner, record->as.function.id, record->as.function.name);
	else if (record->type == VSP_RECORD_ALIAS)
		match_function(owner, record->as.alias.function, record->as.alias.name);
	else if (record->type == VSP_RECORD_MARK)
		take_mark(owner, &record->as.mark);
	else if (record->type == VSP_RECORD_PROCESS_END)
		take_end(owner, &record->as.process_end);
}

void causes_init(struct flight *flight)
{
	const struct flight_options *options = &flight->options;

	for (uint32_t i = 0; i < options->slow_rule_count; i++) {
		struct funcspec spec;

		funcspec_init(&spec, options->slow_rules[i].spec,
			      options->slow_rules[i].spec_bytes);
		funcspec_set_add(&flight->slow_specs, &spec, i);
		funcspec_release(&spec);
	}
	for (size_t i = 0; i < options->mark_count; i++)
		flight->pickers[i] = picker_new(options->marks[i], false);
	flight->recorder->observe = take_record;
	flight->recorder->observer = flight;
	if (options->slow_rule_count)
		flight->recorder->deadlines =
			(struct deadlines){ .missed = take_overdue, .owner = flight };
}

void causes_find_hangs(struct flight *flight)
{
	const struct tasks *tasks = flight->tasks;
	uint64_t half_ns = flight->options.keep_ns / 2;

	for (uint32_t i = 0; flight->options.slow_rule_count && i < tasks->thread_slots; i++)
		if (tasks->threads[i])
			deadlines_find_hangs(
				&flight->recorder->deadlines, &tasks->threads[i]->timeline.timed,
				tasks->threads[i]->timeline.thread, tasks->pass_ns,
				half_ns && half_ns < PATIENCE_NS ? half_ns : PATIENCE_NS);
}

void causes_warn_of_unmatched(struct flight *flight)
{
	for (size_t i = 0; i < flight->options.slow_rule_count; i++)
		if (!flight->has_matched[i])
			recorder_notice(flight->recorder, VSP_NOTICE_WARNING, 0, 0,
					"/snapshoton:%.*s matches no function that had a probe and "
					"was called",
					(int)flight->options.slow_rules[i].spec_bytes,
					flight->options.slow_rules[i].spec);
}
