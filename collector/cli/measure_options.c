/*
 * Checks the measures' options against the mode and the CPU. All but the counters that are sampled
 * need a trace's stacks.
 */
#include "collector/cli/measure_options.h"

#include <stdlib.h>

static void need_trace(const struct session_options *options, const struct given_option *option)
{
	if (options->mode != MODE_TRACE)
		option_reject(
			option,
			"it needs a trace, which knows each call's stack; leave the mode out, "
			"and choose fewer functions to lower the cost");
}

static void need_binary_probes(const struct given_option *option)
{
	if (!MACHINE_HAS_BINARY_PROBES)
		option_reject(option, "it needs binary probes, which this CPU does not have");
}

static void add_counter(struct session_options *options, const struct given_option *option,
			const char *name)
{
	struct measure_options *measures = &options->measures;
	const struct counter *counter = counter_by_name(name);
	const char *refusal = counter ? counter_refusal(counter) : NULL;

	if (!counter)
		die("/counter: there is no counter named '%s'; /querycounters lists them", name);
	if (refusal)
		die("/counter: %s cannot be counted: %s; /querycounters lists those that can",
		    counter->name, refusal);
	if (counter->usage)
		need_trace(options, option);
	for (size_t i = 0; i < measures->counter_count; i++)
		if (measures->counters[i] == counter)
			return;
	if (measures->counter_count == MOST_COUNTERS)
		die("/counter: a session can have %d counters", MOST_COUNTERS);
	measures->counters[measures->counter_count++] = counter;
}

static void add_counters(struct session_options *options, const struct given_option *option)
{
	const char *at = option->value;

	do {
		char name[64];

		at += strspn(at, " ");
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(at, ", "), at);
		add_counter(options, option, name);
		at += strcspn(at, ",");
	} while (*at++);
}

void measure_options_read(struct session_options *options, const struct arguments *arguments)
{
	array_each(option, arguments->options) {
		int id = option->spec->id;

		if (id == OPTION_WITH_LOCKS || id == OPTION_WITH_ALLOCS ||
		    id == OPTION_WITH_CAPTURE)
			need_trace(options, option);
		if (id == OPTION_WITH_ALLOCS || id == OPTION_WITH_CAPTURE)
			need_binary_probes(option);
		if (id == OPTION_WITH_LOCKS || id == OPTION_WITH_ALLOCS)
			options->measures.wants |=
				id == OPTION_WITH_LOCKS ? WANTS_LOCKS : WANTS_ALLOCATIONS;
		else if (id == OPTION_WITH_CAPTURE)
			capture_rules_add(&options->selection.captures, option);
		else if (id == OPTION_WITH_COUNTER)
			add_counters(options, option);
	}
}

void measure_options_answer_query(const struct arguments *arguments)
{
	if (!options_find(arguments, OPTION_QUERYCOUNTERS))
		return;
	counters_print(stdout);
	exit(program_finish(EXIT_DONE));
}
