/*
 * Merges the locks and counters of a trace's files, and loads the charges. Subjects with one kind,
 * name, file and line are one, in whichever process or file they are.
 */
#include "report/trace/subjects.h"

#include "libvsp/escape_fields.h"
#include "libvsp/properties.h"
#include "report/trace/meters.h"

#include <string.h>

/* Each row that has a measure has room for every counter. */
enum { MOST_COUNTERS = 32 };

void subjects_take(struct loader *loader, const struct vsp_subject *record)
{
	struct loaded_subject loaded = { { loader_keep(loader, record->name),
					   loader_keep(loader, record->file), record->kind,
					   record->line, NO_INDEX },
					 (uint32_t)record->id };
	uint32_t number = array_reserve(loader->subjects, loader->subjects.count + 1) ?
				  map_number(&loader->subject_of_id, record->id) :
				  0;

	loader->failed |= !number;
	if (!number)
		return;
	loader->subjects.count += number > loader->subjects.count;
	loader->subjects.items[number - 1] = loaded;
}

void subjects_take_charge(struct loader *loader, const struct vsp_charge *record, uint32_t thread)
{
	struct trace *trace = loader->trace;
	struct escape frames = escape_of_frames(record->frames);
	struct trace_charge charge = { record->time_ns,
				       record->count,
				       record->amount,
				       trace->charge_frames.count,
				       thread,
				       (uint32_t)record->measure,
				       (uint32_t)record->subject };

	if (loader->failed || loader->file->is_vsps || !measure_is_known(record->measure))
		return;
	for (uint32_t function; escape_next_frame(&frames, &function); charge.depth++)
		loader->failed |= !array_append(trace->charge_frames, function);
	loader->failed |= !array_append(trace->charges, charge);
}

static bool has_stand_in(struct trace *trace)
{
	return trace->subjects.count ||
	       array_append(trace->subjects,
			    (struct trace_subject){ "(name lost)", "", .meter = NO_INDEX });
}

/* Equal texts are one string in a trace, so a key can be made of their addresses. */
static bool add_subject(struct loader *loader, const struct loaded_subject *loaded)
{
	const struct trace_subject *subject = &loaded->subject;
	const uint64_t key[] = { (uintptr_t)subject->name, (uintptr_t)subject->file, subject->kind,
				 subject->line };
	uint32_t number = pool_add(&loader->subject_keys, (const char *)key, sizeof(key));
	struct trace *trace = loader->trace;

	return number && has_stand_in(trace) &&
	       (number < trace->subjects.count || array_append(trace->subjects, *subject)) &&
	       map_put(&loader->file->subject_of_id, loaded->id, number);
}

void subjects_end_file(struct loader *loader)
{
	loader->file->charges = loader->trace->charges.count - loader->file->first_charge;
	array_each(loaded, loader->subjects)
		loader->failed = loader->failed || (loaded->id && !add_subject(loader, loaded));
}

/* How many files have the property. A value of NULL is any. */
static size_t files_with(const struct trace *trace, const char *key, const char *value)
{
	uint32_t last = NO_INDEX;
	size_t count = 0;

	array_each(property, trace->properties) {
		if (property->file == last || (value && property->value != value) ||
		    strcmp(property->key, key) != 0)
			continue;
		last = property->file;
		count++;
	}
	return count;
}

static bool find_counters(struct trace *trace)
{
	size_t named = 0;

	array_each(property, trace->properties) {
		if (property->file || strcmp(property->key, PROPERTY_COUNTER) != 0 ||
		    named++ >= MOST_COUNTERS)
			continue;
		if (counter_named(trace, property->value) == NO_INDEX &&
		    files_with(trace, PROPERTY_COUNTER, property->value) == trace->files.count &&
		    !array_append(trace->counters, property->value))
			return false;
	}
	array_each(subject, trace->subjects)
		if (subject->kind == VSP_SUBJECT_COUNTER)
			subject->meter = counter_named(trace, subject->name);
	return true;
}

void subjects_finish(struct loader *loader)
{
	struct trace *trace = loader->trace;

	loader->failed |= !find_counters(trace);
	if (files_with(trace, PROPERTY_ALLOCS, NULL) == trace->files.count)
		trace->recorded |= RECORDS_ALLOCS;
	if (files_with(trace, PROPERTY_LOCKS, NULL) == trace->files.count)
		trace->recorded |= RECORDS_LOCKS;
	if (trace->counters.count)
		trace->recorded |= RECORDS_COUNTERS;
	if (files_with(trace, PROPERTY_CAPTURE, NULL))
		trace->recorded |= RECORDS_CAPTURES;
	array_each(process, trace->processes)
		if (process->cpu_ns || process->peak_bytes)
			trace->recorded |= RECORDS_USAGE;
	loader->failed |= trace->recorded & RECORDS_MEASURES && !has_stand_in(trace);
}
