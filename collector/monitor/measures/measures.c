/* Sets a session's measures up, and says in the file which it has. */
#include "collector/monitor/measures/measures.h"

#include "collector/monitor/catalog/captures.h"
#include "common/units.h"

#include <errno.h>

static void add_counter(struct measures *measures, struct arena_layout *layout,
			const struct counter *counter)
{
	struct recorder *recorder = measures->charges.recorder;
	struct perf *perf = counter->usage ?
				    NULL :
				    perf_open_counter(counter->event, layout->mode != MODE_TRACE);

	if (!counter->usage && !perf) {
		recorder_notice(recorder, VSP_NOTICE_LOSS, 0, 0,
				"%s was not counted: perf events could not be opened: %s",
				counter->name, strerror(errno));
		return;
	}
	layout->usage_counters |= counter->usage;
	measures->samples_counters |= perf != NULL;
	recorder_property(recorder, PROPERTY_COUNTER, counter->name);
	measures->counters[measures->counter_count++] = (struct session_counter){
		counter, subjects_counter(&measures->subjects, counter->name), perf
	};
}

void measures_init(struct measures *measures, struct catalog *catalog, struct arena_layout *layout,
		   const struct measure_options *options)
{
	struct recorder *recorder = catalog->recorder;

	*measures = (struct measures){ .charges.recorder = recorder, .subjects.catalog = catalog };
	layout->wants = options->wants;
	recorder->recent_marks.is_wanted = options->wants || options->counter_count;
	if (options->wants & WANTS_ALLOCATIONS)
		recorder_property(recorder, PROPERTY_ALLOCS, "");
	if (options->wants & WANTS_LOCKS)
		recorder_property(recorder, PROPERTY_LOCKS, "");
	array_each(rule, catalog->selection->captures.all)
		recorder_property(recorder, PROPERTY_CAPTURE, rule->text);
	for (size_t i = 0; i < options->counter_count; i++)
		add_counter(measures, layout, options->counters[i]);
}

void measures_release(struct measures *measures)
{
	charges_release(&measures->charges);
	subjects_release(&measures->subjects);
	for (size_t i = 0; i < measures->counter_count; i++)
		perf_close(measures->counters[i].perf);
}

void measures_stop(struct measures *measures)
{
	for (size_t i = 0; i < measures->counter_count; i++)
		if (measures->counters[i].perf)
			perf_stop(measures->counters[i].perf);
}

static bool has_static_program(const struct catalog *catalog)
{
	array_each(module, catalog->modules)
		if (module->is_program && module->symbols &&
		    !symbols_imports(module->symbols, "__libc_start_main"))
			return true;
	return false;
}

void measures_warn(struct measures *measures)
{
	struct catalog *catalog = measures->subjects.catalog;
	uint32_t wants = catalog->arena->layout.wants;

	captures_warn(catalog);
	if (wants && has_static_program(catalog))
		recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
				"/allocs and /locks do not see into a static program");
	else if (wants & WANTS_ALLOCATIONS && !catalog->watches_allocator)
		recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
				"no allocations were recorded: no allocator could be patched");
	if (wants && catalog->recorder->bound.cause)
		recorder_notice(
			catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
			"the heap's peak, its leaks and the last holders of locks are written "
			"last, and had no room");
	for (size_t i = 0; i < measures->counter_count; i++) {
		const struct session_counter *counter = &measures->counters[i];
		uint64_t lost = counter->perf ? perf_lost(counter->perf) : 0;

		if (lost)
			recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, lost,
					"%s samples of %s were lost, since the monitor fell behind",
					figure_count(lost).text, counter->counter->name);
	}
}
