/* Turns records into a trace's tables. */
#include "report/trace/records.h"

#include "common/symbols/debugfile.h"
#include "common/text.h"
#include "report/trace/aliases.h"
#include "report/trace/identities.h"
#include "report/trace/late_names.h"
#include "report/trace/lines.h"
#include "report/trace/subjects.h"
#include "report/trace/vsps_sums.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_COST_PS = 1000000000,
	/* A probe overlaps the work around it, so in real code it costs this much more or less. */
	OVERLAP_PERCENT = 40,
};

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
	uint32_t index = PLACE(loader, &loader->process_of_id, id, trace->processes);

	if (index == trace->processes.count)
		trace->processes.items[trace->processes.count++] =
			(struct trace_process){ .path = "",
						.command = "",
						.name = "",
						.file = loader->index,
						.parent = NO_INDEX };
	return index;
}

uint32_t records_thread(struct loader *loader, uint64_t id)
{
	struct trace *trace = loader->trace;
	uint32_t index = PLACE(loader, &loader->thread_of_id, id, trace->threads);

	if (index == trace->threads.count)
		trace->threads.items[trace->threads.count++] = (struct trace_thread){
			.kernel_name = "", .name = "", .process = NO_INDEX, .file = loader->index
		};
	return index;
}

static uint32_t module_index(struct loader *loader, uint64_t id)
{
	uint32_t index = id ? PLACE(loader, &loader->module_of_id, id, loader->modules) : NO_INDEX;

	if (index == loader->modules.count)
		loader->modules.items[loader->modules.count++] =
			(struct trace_module){ .path = loader_keep(loader, (struct vsp_text){ 0 }),
					       .build_id = "" };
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
		process->cpu_ns = end->cpu_ns;
		process->peak_bytes = end->peak_bytes;
	} else {
		uint32_t parent = begin->parent ?
					  map_get(&loader->process_of_id, begin->parent) - 1 :
					  NO_INDEX;

		process->parent = parent < index ? parent : NO_INDEX;
		process->pid = begin->pid;
		process->begin_ns = begin->time_ns;
		process->path = loader_keep(loader, begin->path);
		process->command = loader_keep(loader, begin->command);
	}
}

static void take_thread(struct loader *loader, const struct vsp_record *record)
{
	const struct vsp_thread *begin = &record->as.thread;
	const struct vsp_thread_end *end = &record->as.thread_end;
	bool ends = record->type == VSP_RECORD_THREAD_END;
	uint32_t index = records_thread(loader, ends ? end->thread : begin->id);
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
		thread->kernel_name = loader_keep(loader, begin->kernel_name);
	}
}

static void take_module(struct loader *loader, const struct vsp_module *module)
{
	uint32_t index = module_index(loader, module->id);
	char hex[2 * MAX_BUILD_ID_BYTES + 1];
	size_t size = module->build_id.size <= MAX_BUILD_ID_BYTES ? module->build_id.size : 0;

	text_from_bytes(hex, (const uint8_t *)module->build_id.data, size);
	if (index != NO_INDEX)
		loader->modules.items[index] = (struct trace_module){
			.path = loader_keep(loader, module->path),
			.build_id = loader_keep(loader, (struct vsp_text){ hex, 2 * size }),
			.source = module->source,
			.functions = module->functions,
			.selected = module->selected,
		};
}

static void take_function(struct loader *loader, const struct vsp_function *function)
{
	uint32_t index = PLACE(loader, &loader->function_of_id, function->id, loader->functions);
	bool is_removed =
		function->state == VSP_FUNCTION_UNPROBED || function->state == VSP_FUNCTION_COUNTED;

	if (index == NO_INDEX)
		return;
	loader->functions.count += index == loader->functions.count;
	loader->functions.items[index].id = (uint32_t)function->id;
	loader->functions.items[index].function = (struct trace_function){
		.name = loader_keep(loader, function->name),
		.file = loader_keep(loader, function->file),
		.line = function->line,
		.link_address = function->address,
		.module = module_index(loader, function->module),
		.source = function->source < SOURCES ? (uint32_t)function->source : VSP_SOURCE_NONE,
		.removed_ns = is_removed ? function->state_ns + !function->state_ns : 0,
		.skipped = function->state == VSP_FUNCTION_SKIPPED,
		.is_partial = function->state == VSP_FUNCTION_UNPROBED,
		.is_sampled = function->state == VSP_FUNCTION_SAMPLED,
		.is_inlined = function->state == VSP_FUNCTION_INLINED,
	};
}

/* The first name stands. */
static void take_name(struct loader *loader, const struct vsp_name *name)
{
	struct trace *trace = loader->trace;
	const char **text = &loader->file->name;
	uint32_t index = 0;

	if (name->thread && (index = records_thread(loader, name->thread)) != NO_INDEX)
		text = &trace->threads.items[index].name;
	else if (name->process && (index = process_index(loader, name->process)) != NO_INDEX)
		text = &trace->processes.items[index].name;
	if (!**text)
		*text = loader_keep(loader, name->text);
}

static void take_mark(struct loader *loader, const struct vsp_mark *mark)
{
	struct trace_mark kept = {
		.text = loader_keep(loader, mark->text),
		.time_ns = mark->time_ns,
		.sequence = loader->trace->marks.count,
		.marker = mark->marker,
		.external = mark->external,
		.origin = (uint32_t)mark->origin,
		.file = loader->index,
		.thread = mark->thread ? records_thread(loader, mark->thread) : NO_INDEX,
	};

	if (mark->time_ns > loader->file->duration_ns)
		loader->file->duration_ns = mark->time_ns;
	loader->failed |= !array_append(loader->trace->marks, kept);
}

void records_take(struct loader *loader, const struct vsp_record *record)
{
	struct trace *trace = loader->trace;

	switch (record->type) {
	case VSP_RECORD_PROPERTY:
		loader->failed |= !array_append(
			trace->properties,
			(struct trace_property){ loader_keep(loader, record->as.property.key),
						 loader_keep(loader, record->as.property.value),
						 loader->index });
		break;
	case VSP_RECORD_CLOCK:
		if (!loader->file->start_realtime_ns &&
		    record->as.clock.realtime_ns > record->as.clock.time_ns)
			loader->file->start_realtime_ns =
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
	case VSP_RECORD_ALIAS:
		aliases_take(loader, record->as.alias.function, record->as.alias.name);
		break;
	case VSP_RECORD_LINE:
		lines_take(loader, &record->as.line);
		break;
	case VSP_RECORD_SUBJECT:
		subjects_take(loader, &record->as.subject);
		break;
	case VSP_RECORD_CHARGE:
		subjects_take_charge(loader, &record->as.charge,
				     records_thread(loader, record->as.charge.thread));
		break;
	case VSP_RECORD_MARK:
		take_mark(loader, &record->as.mark);
		break;
	case VSP_RECORD_NAME:
		take_name(loader, &record->as.name);
		break;
	case VSP_RECORD_NOTICE:
		loader->failed |= !array_append(
			trace->notices,
			(struct trace_notice){ loader_keep(loader, record->as.notice.text),
					       record->as.notice.kind, loader->index });
		break;
	default:
		vsps_sums_take(loader, record);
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
			loader->file->costs[median->source] = cost;
	}
}

void records_end_file(struct loader *loader)
{
	struct trace *trace = loader->trace;
	struct trace_file *file = loader->file;

	for (size_t i = file->first_thread; i < trace->threads.count; i++)
		if (trace->threads.items[i].process == NO_INDEX)
			trace->threads.items[i].process = process_index(loader, 0);
	file->processes = (uint32_t)trace->processes.count - file->first_process;
	file->threads = (uint32_t)trace->threads.count - file->first_thread;
	file->properties = trace->properties.count - file->first_property;
	file->chunks = trace->chunks.count - file->first_chunk;
	if (!loader->failed)
		late_names_apply(loader);
	if (!loader->failed)
		identities_add(loader);
	aliases_end_file(loader);
	lines_end_file(loader);
	subjects_end_file(loader);
	settle_costs(loader);
	loader_forget_file(loader);
}
