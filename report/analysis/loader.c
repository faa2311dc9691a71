/* Turns records into a trace's tables. */
#include "report/analysis/loader.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_COST_PS = 1000000000,
	/* A probe overlaps the work around it, so in real code it costs this much more or less. */
	OVERLAP_PERCENT = 40,
};

#define ADDRESS_BITS 48

static const char *keep(struct loader *loader, struct vsp_text text)
{
	uint32_t number = pool_add(&loader->trace->strings, text.data, text.size);

	loader->failed |= !number;
	return pool_get(&loader->trace->strings, number);
}

/* The index for id, which is count if id is new, or NO_INDEX for lack of memory. */
static uint32_t place(struct loader *loader, struct map *map, uint64_t id, size_t count, bool room)
{
	uint32_t number = map_get(map, id);

	if (number)
		return number - 1;
	if (room && map_put(map, id, (uint32_t)count + 1))
		return (uint32_t)count;
	loader->failed = true;
	return NO_INDEX;
}

#define PLACE(loader, map, id, array) \
	place(loader, map, id, (array).count, array_reserve(array, (array).count + 1))

static uint32_t process_index(struct loader *loader, uint64_t id)
{
	struct trace *trace = loader->trace;
	uint32_t index = PLACE(loader, &loader->processes, id, trace->processes);

	if (index == trace->processes.count)
		trace->processes.items[trace->processes.count++] =
			(struct trace_process){ .path = "", .command = "", .name = "" };
	return index;
}

uint32_t loader_thread(struct loader *loader, uint64_t id)
{
	struct trace *trace = loader->trace;
	uint32_t index = PLACE(loader, &loader->threads, id, trace->threads);

	if (index == trace->threads.count)
		trace->threads.items[trace->threads.count++] =
			(struct trace_thread){ .kernel_name = "", .name = "", .process = NO_INDEX };
	return index;
}

static uint32_t module_index(struct loader *loader, uint64_t id)
{
	struct trace *trace = loader->trace;
	uint32_t index = id ? PLACE(loader, &loader->modules, id, trace->modules) : NO_INDEX;

	if (index == trace->modules.count)
		trace->modules.items[trace->modules.count++] = (struct trace_module){ .path = "" };
	return index;
}

static void take_process(struct loader *loader, const struct vsp_record *record)
{
	const struct vsp_process *begin = &record->as.process;
	const struct vsp_process_end *end = &record->as.process_end;
	bool ends = record->type == VSP_RECORD_PROCESS_END;
	uint32_t index = process_index(loader, ends ? end->process : begin->id);
	struct trace_process *process;

	if (index == NO_INDEX)
		return;
	process = &loader->trace->processes.items[index];
	if (ends) {
		process->end_ns = end->time_ns;
		process->ending = end->ending;
		process->code = end->code;
	} else {
		process->pid = begin->pid;
		process->begin_ns = begin->time_ns;
		process->path = keep(loader, begin->path);
		process->command = keep(loader, begin->command);
	}
}

static void take_thread(struct loader *loader, const struct vsp_record *record)
{
	const struct vsp_thread *begin = &record->as.thread;
	const struct vsp_thread_end *end = &record->as.thread_end;
	bool ends = record->type == VSP_RECORD_THREAD_END;
	uint32_t index = loader_thread(loader, ends ? end->thread : begin->id);
	struct trace_thread *thread;

	if (index == NO_INDEX)
		return;
	thread = &loader->trace->threads.items[index];
	if (ends) {
		thread->end_ns = end->time_ns;
		thread->unwound = end->unwound;
	} else {
		thread->process = process_index(loader, begin->process);
		thread->tid = begin->tid;
		thread->begin_ns = begin->time_ns;
		thread->kernel_name = keep(loader, begin->kernel_name);
	}
}

static void take_module(struct loader *loader, const struct vsp_module *module)
{
	uint32_t index = module_index(loader, module->id);

	if (index != NO_INDEX)
		loader->trace->modules.items[index] =
			(struct trace_module){ keep(loader, module->path), module->source,
					       module->functions, module->selected, 0 };
}

static void take_function(struct loader *loader, const struct vsp_function *function)
{
	struct trace *trace = loader->trace;
	uint32_t index = PLACE(loader, &trace->function_of_id, function->id, trace->functions);

	if (index == NO_INDEX)
		return;
	trace->functions.count += index == trace->functions.count;
	trace->functions.items[index] = (struct trace_function){
		.name = keep(loader, function->name),
		.file = keep(loader, function->file),
		.line = function->line,
		.address = function->address,
		.module = module_index(loader, function->module),
		.source = function->source < SOURCES ? (uint32_t)function->source : VSP_SOURCE_NONE,
		.id = (uint32_t)function->id,
		.skipped = function->state == VSP_FUNCTION_SKIPPED,
	};
}

/* The first name stands. */
static void take_name(struct loader *loader, const struct vsp_name *name)
{
	struct trace *trace = loader->trace;
	const char **text = &trace->name;
	uint32_t index = 0;

	if (name->thread && (index = loader_thread(loader, name->thread)) != NO_INDEX)
		text = &trace->threads.items[index].name;
	else if (name->process && (index = process_index(loader, name->process)) != NO_INDEX)
		text = &trace->processes.items[index].name;
	if (!**text)
		*text = keep(loader, name->text);
}

static void take_mark(struct loader *loader, const struct vsp_mark *mark)
{
	struct trace_mark kept = { keep(loader, mark->text), mark->time_ns,
				   loader->trace->marks.count, mark->marker,
				   (uint32_t)mark->origin };

	loader->failed |= !array_append(loader->trace->marks, kept);
}

void loader_take(struct loader *loader, const struct vsp_record *record)
{
	struct trace *trace = loader->trace;

	switch (record->type) {
	case VSP_RECORD_PROPERTY:
		loader->failed |= !array_append(
			trace->properties,
			(struct trace_property){ keep(loader, record->as.property.key),
						 keep(loader, record->as.property.value) });
		break;
	case VSP_RECORD_CLOCK:
		if (!trace->start_realtime_ns &&
		    record->as.clock.realtime_ns > record->as.clock.time_ns)
			trace->start_realtime_ns =
				record->as.clock.realtime_ns - record->as.clock.time_ns;
		break;
	case VSP_RECORD_CALIBRATION:
		loader->failed |= !array_append(loader->calibrations, record->as.calibration);
		break;
	case VSP_RECORD_PROCESS:
	case VSP_RECORD_PROCESS_END:
		take_process(loader, record);
		break;
	case VSP_RECORD_THREAD:
	case VSP_RECORD_THREAD_END:
		take_thread(loader, record);
		break;
	case VSP_RECORD_MODULE:
		take_module(loader, &record->as.module);
		break;
	case VSP_RECORD_FUNCTION:
		take_function(loader, &record->as.function);
		break;
	case VSP_RECORD_MARK:
		take_mark(loader, &record->as.mark);
		break;
	case VSP_RECORD_NAME:
		take_name(loader, &record->as.name);
		break;
	case VSP_RECORD_NOTICE:
		loader->failed |= !array_append(
			trace->notices, (struct trace_notice){ keep(loader, record->as.notice.text),
							       record->as.notice.kind });
		break;
	default:
		break;
	}
}

static int compare_identities(const struct trace_function *a, const struct trace_function *b)
{
	int order = strcmp(a->module_path, b->module_path);

	if (!order)
		order = strcmp(a->name, b->name);
	if (!order)
		order = strcmp(a->file, b->file);
	if (!order)
		order = COMPARE(a->source, b->source);
	return order || a->source != VSP_SOURCE_TOKENS ? order : COMPARE(a->line, b->line);
}

static int compare_functions(const void *left, const void *right)
{
	const struct trace_function *a = left, *b = right;
	int order = compare_identities(a, b);

	if (!order)
		order = COMPARE(a->module, b->module);
	if (!order)
		order = COMPARE(a->address, b->address);
	return order ? order : COMPARE(a->id, b->id);
}

/*
 * Ids with one module path, name and file are one function, wherever it was loaded or however it
 * was rebuilt. Only those at different addresses of one build, as static functions can be, are not.
 */
static void merge_functions(struct loader *loader)
{
	struct trace *trace = loader->trace;
	struct trace_function *all = trace->functions.items, previous = all[0];
	size_t kept = 1, target = 0, first = 0;

	array_sort_items(all + 1, trace->functions.count - 1, sizeof(*all), compare_functions);
	for (size_t i = 1; i < trace->functions.count; i++) {
		struct trace_function function = all[i];

		trace->skipped_functions += function.skipped;

		if (i == 1 || compare_identities(&previous, &function))
			target = first = kept;
		else if (function.module != previous.module)
			target = first;
		else if (function.source != VSP_SOURCE_TOKENS &&
			 function.address != previous.address)
			target++;
		if (target == kept)
			all[kept++] = function;
		loader->failed |=
			!map_put(&trace->function_of_id, function.id, (uint32_t)target + 1);
		previous = function;
	}
	trace->functions.count = kept;
}

/* A token is no place in a file, and may be reused, so its function's index stands in for it. */
static void give_addresses(struct loader *loader)
{
	struct trace *trace = loader->trace;
	struct map ordinals = { 0 };

	array_each(module, trace->modules) {
		module->ordinal = map_get(&ordinals, (uintptr_t)module->path);
		if (!module->ordinal)
			module->ordinal = (uint32_t)ordinals.count + 1;
		loader->failed |= !map_put(&ordinals, (uintptr_t)module->path, module->ordinal);
	}
	map_release(&ordinals);
	array_each(function, trace->functions) {
		if (function->source == VSP_SOURCE_TOKENS)
			function->address = (uint64_t)(function - trace->functions.items);
		if (function->module != NO_INDEX)
			function->address +=
				(uint64_t)trace->modules.items[function->module].ordinal
				<< ADDRESS_BITS;
	}
}

static int compare_calibrations(const void *left, const void *right)
{
	const struct vsp_calibration *a = left, *b = right;

	if (a->source != b->source)
		return COMPARE(a->source, b->source);
	if (a->inner_ps + a->outer_ps != b->inner_ps + b->outer_ps)
		return COMPARE(a->inner_ps + a->outer_ps, b->inner_ps + b->outer_ps);
	return a->inner_ps != b->inner_ps ? COMPARE(a->inner_ps, b->inner_ps) :
					    COMPARE(a->error_ps, b->error_ps);
}

static uint64_t capped(uint64_t ps)
{
	return ps < MAX_COST_PS ? ps : MAX_COST_PS;
}

/* Each source takes the calibration with the median cost. */
static void settle_costs(struct loader *loader)
{
	const struct vsp_calibration *all = loader->calibrations.items;

	array_sort(loader->calibrations, compare_calibrations);
	for (size_t first = 0, end; first < loader->calibrations.count; first = end) {
		const struct vsp_calibration *median;
		struct probe_cost cost;

		for (end = first;
		     end < loader->calibrations.count && all[end].source == all[first].source;)
			end++;
		median = &all[first + (end - first - 1) / 2];
		cost = (struct probe_cost){ capped(median->inner_ps), capped(median->outer_ps), 0 };
		cost.error_ps = (cost.inner_ps + cost.outer_ps) * OVERLAP_PERCENT / 100;
		if (capped(median->error_ps) > cost.error_ps)
			cost.error_ps = capped(median->error_ps);
		if (median->source < SOURCES)
			loader->trace->costs[median->source] = cost;
	}
}

static int compare_marks(const void *left, const void *right)
{
	const struct trace_mark *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) :
					  COMPARE(a->sequence, b->sequence);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct vsp_chunk *a = left, *b = right;

	return a->thread != b->thread ? COMPARE(a->thread, b->thread) :
					COMPARE(a->offset, b->offset);
}

void loader_finish(struct loader *loader)
{
	struct trace *trace = loader->trace;

	array_each(thread, trace->threads)
		if (thread->process == NO_INDEX)
			thread->process = process_index(loader, 0);
	if (loader->failed)
		return;
	array_each(function, trace->functions)
		function->module_path = function->module == NO_INDEX ?
						"" :
						trace->modules.items[function->module].path;
	merge_functions(loader);
	give_addresses(loader);
	settle_costs(loader);
	array_sort(trace->marks, compare_marks);
	array_sort(trace->chunks, compare_chunks);
	if (trace->marks.count &&
	    trace->marks.items[trace->marks.count - 1].time_ns > trace->end_ns)
		trace->end_ns = trace->marks.items[trace->marks.count - 1].time_ns;
}

void loader_release(struct loader *loader)
{
	map_release(&loader->processes);
	map_release(&loader->threads);
	map_release(&loader->modules);
	free(loader->calibrations.items);
}
