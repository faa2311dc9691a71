/* The runs as wholes: whether they are sound and alike, and which of their functions are the same.
 */
#include "common/text.h"
#include "common/units.h"
#include "libvsp/properties.h"
#include "report/compare/unlike.h"
#include "report/gate/gate.h"
#include "report/table/warnings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define each_run(run, gate)                           \
	for (int side = 0; side < GATE_SIDES; side++) \
		array_each(run, (gate)->runs[side])

char *run_title(const struct gate_run *run)
{
	const struct trace *trace = run->trace;

	if (trace->files.count == 1)
		return must_strdup(trace->files.items[0].path);
	return must_format("%s and %s more", trace->files.items[0].path,
			   figure_count(trace->files.count - 1).text);
}

/* The path of the one program whose functions were recorded, or NULL. Its name may have changed. */
static const char *only_program(const struct trace *trace)
{
	const char *found = NULL;
	struct map paths = { 0 };
	bool is_alone = true;

	/* Equal texts are one string in a trace. */
	array_each(function, trace->functions)
		must_succeed(map_number(&paths, (uintptr_t)function->module_path));
	array_each(process, trace->processes) {
		if (!*process->path || !map_get(&paths, (uintptr_t)process->path))
			continue;
		is_alone &= !found || found == process->path;
		found = process->path;
	}
	map_release(&paths);
	return is_alone ? found : NULL;
}

static uint32_t key_of(struct pool *keys, char *text)
{
	uint32_t key = pool_add(keys, text, strlen(text));

	must_succeed(key);
	free(text);
	return key;
}

/* Notes in shared the names that stand for several functions. */
static void number_by_name(struct gate_run *run, bool has_one_program, struct pool *keys,
			   struct map *shared)
{
	const char *program = has_one_program ? only_program(run->trace) : NULL;
	struct map seen = { 0 };

	run->keys = must_calloc(run->trace->functions.count, sizeof(*run->keys));
	for (size_t i = 0; i < run->trace->functions.count; i++) {
		const struct trace_function *function = &run->trace->functions.items[i];
		const char *module = function->module_path == program ?
					     "/" :
					     path_base_name(function->module_path);

		run->keys[i] = key_of(keys, must_format("%.*s/%s", (int)module_name_bytes(module),
							module, function->name));
		must_succeed(
			map_number(map_get(&seen, run->keys[i]) ? shared : &seen, run->keys[i]));
	}
	map_release(&seen);
}

void runs_number_functions(struct gate *gate)
{
	bool has_one_program = true;
	struct pool keys = { 0 };
	struct map shared = { 0 };

	each_run(run, gate) has_one_program &= only_program(run->trace) != NULL;
	each_run(run, gate) number_by_name(run, has_one_program, &keys, &shared);
	each_run(run, gate) for (size_t i = 0; i < run->trace->functions.count;
				 i++) if (map_get(&shared, run->keys[i])) run->keys[i] =
		key_of(&keys, must_format("//%u %s", run->keys[i],
					  path_base_name(run->trace->functions.items[i].file)));
	pool_release(&keys);
	map_release(&shared);
}

void runs_check_alike(const struct gate *gate)
{
	const struct trace *first = gate->runs[CHECKED].items[0].trace;
	static char *problem;

	each_run(run, gate)
	{
		problem = describe_unlikeness(run->trace, first);
		if (problem)
			die("%s, so their figures cannot be compared; record both in the same way",
			    problem);
		if (run->trace->recordings != first->recordings)
			die("the sum of %zu recordings cannot be compared with that of %zu; if "
			    "each "
			    "file is a run of its own, add /median",
			    first->recordings, run->trace->recordings);
	}
}

static bool is_allowed(const struct allowed_endings *allowed, const struct trace_process *process)
{
	switch (process->ending) {
	case VSP_ENDING_EXITED:
		return !process->code || (process->code < COUNT_OF(allowed->statuses) &&
					  allowed->statuses[process->code]);
	case VSP_ENDING_KILLED:
		return process->code < NSIG && allowed->signals[process->code];
	case VSP_ENDING_RUNNING:
		return allowed->running;
	default:
		return allowed->unknown;
	}
}

/* A script's helpers fail as a matter of course, so only the program and those with calls count. */
static bool *find_counted(const struct trace *trace)
{
	bool *counted = must(processes_with_calls(trace));

	array_each(file, trace->files)
		if (file->processes)
			counted[file->first_process] = true;
	return counted;
}

static void fail_file(struct check *check, const struct trace *trace, uint32_t file,
		      const char *text, const char *remedy)
{
	check_fail(check, must_format("%s: %s%s", trace->files.items[file].path, text, remedy));
}

static void check_endings(const struct budget *budget, const struct trace *trace,
			  struct check *check)
{
	bool *counted = find_counted(trace);

	for (size_t i = 0; i < trace->processes.count; i++) {
		const struct trace_process *process = &trace->processes.items[i];
		char *ending, *text;

		if (!counted[i] || is_allowed(&budget->endings, process))
			continue;
		ending = describe_ending(process);
		text = must_format("%s (pid %" PRIu64 ") %s",
				   member_at(trace, MEMBER_PROCESS, i).label, process->pid, ending);
		fail_file(check, trace, process->file, text, "; AllowEndings can permit that");
		free(text);
		free(ending);
	}
	free(counted);
}

void runs_check_sound(const struct gate *gate, struct check *check)
{
	each_run(run, gate)
	{
		const struct trace *trace = run->trace;

		for (size_t i = 0; i < run->faults.count && i < MAX_FAULTS_KEPT; i++) {
			char *text = describe_fault(&run->faults.first[i].error);

			fail_file(check, trace, run->faults.first[i].file, text, "");
			free(text);
		}
		if (run->faults.count)
			continue;
		check_endings(gate->budget, trace, check);
		array_each(property, trace->properties)
			if (!strcmp(property->key, PROPERTY_CUT) && !gate->budget->allows_loss)
				fail_file(check, trace, property->file,
					  "vsptool cut has kept only a part of the run",
					  "; AllowLoss can permit that");
		array_each(notice, trace->notices)
			if (notice->kind == VSP_NOTICE_LOSS && !gate->budget->allows_loss)
				fail_file(check, trace, notice->file, notice->text,
					  "; AllowLoss can permit that");
	}
}
