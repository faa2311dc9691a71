/* Fails a run that is damaged, has lost calls or has ended badly, unless the budget allows it. */
#include "report/gate/soundness.h"

#include "common/program.h"
#include "libvsp/properties.h"
#include "report/table/warnings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

void soundness_check(const struct gate_run *run, const struct budget *budget, struct check *check)
{
	const struct trace *trace = run->trace;

	for (size_t i = 0; i < run->faults.count && i < MAX_FAULTS_KEPT; i++) {
		char *text = describe_fault(&run->faults.first[i].error);

		fail_file(check, trace, run->faults.first[i].file, text, "");
		free(text);
	}
	if (run->faults.count)
		return;
	check_endings(budget, trace, check);
	array_each(property, trace->properties)
		if (!strcmp(property->key, PROPERTY_CUT) && !budget->allows_loss)
			fail_file(check, trace, property->file,
				  "vsptool cut has kept only a part of the run",
				  "; AllowLoss can permit that");
	array_each(property, trace->properties)
		if (!strcmp(property->key, PROPERTY_DROPPED) && !budget->allows_loss)
			fail_file(check, trace, property->file,
				  "/keep has dropped the earlier part of the run",
				  "; AllowLoss can permit that");
	array_each(notice, trace->notices)
		if (notice->kind == VSP_NOTICE_LOSS && !budget->allows_loss)
			fail_file(check, trace, notice->file, notice->text,
				  "; AllowLoss can permit that");
}
