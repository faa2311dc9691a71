/* The header table: how each file was recorded. */
#include "common/program.h"
#include "common/text.h"
#include "libvsp/properties.h"
#include "report/table/tables.h"
#include "report/table/warnings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct header {
	const struct trace *trace;
	const struct trace_file *file;
	struct sink sink;
};

static PRINTF(3, 4) void put(const struct header *header, const char *name, const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	value = must_vformat(format, args);
	va_end(args);
	if (*value)
		header->sink.take(header->sink.context,
				  &(struct line){ .texts = { name, value, header->file->path } });
	free(value);
}

static void put_properties(const struct header *header, uint32_t index)
{
	static const char *const names[][2] = {
		{ PROPERTY_COMMAND, "Command" },
		{ PROPERTY_ATTACH, "Attached To" },
		{ PROPERTY_HOST, "Host" },
		{ PROPERTY_MACHINE, "Machine" },
		{ PROPERTY_RECORDER, "Recorder" },
		{ PROPERTY_CLOCK, "Clock" },
		{ PROPERTY_MODE, "Mode" },
		{ PROPERTY_SAMPLER, "Sampler" },
		{ PROPERTY_INTERVAL, "Sample Interval" },
		{ PROPERTY_INCLUDE, "Include" },
		{ PROPERTY_EXCLUDE, "Exclude" },
		{ PROPERTY_TRIGGER, "Trigger" },
		{ PROPERTY_MAX_OVERHEAD, "Max Overhead %" },
		{ PROPERTY_LIBCALLS, "Library Calls" },
		{ PROPERTY_MAX_SIZE, "Max Size" },
		{ PROPERTY_STOPPED, "Stopped By" },
		{ PROPERTY_KEEP, "Keep" },
		{ PROPERTY_SNAPSHOT, "Snapshot" },
		{ PROPERTY_CAUSE, "Snapshot Cause" },
		{ PROPERTY_DROPPED, "Dropped Time" },
		{ PROPERTY_SLOW_CALL, "Slow Call" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		array_each(property, header->trace->properties)
			if (property->file == index && !strcmp(property->key, names[i][0]))
				put(header, names[i][1], "%s", property->value);
}

static void put_times(const struct header *header)
{
	const struct trace_file *file = header->file;
	time_t start = (time_t)(file->start_realtime_ns / 1000000000);
	struct tm parts;
	char date[64];

	if (start && gmtime_r(&start, &parts) &&
	    strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", &parts))
		put(header, "Start Time", "%s", date);
	put(header, "Begin Time", "%" PRIu64, file->offset_ns);
	put(header, "Duration", "%" PRIu64, file->duration_ns);
}

static void put_costs(const struct header *header)
{
	static const char *const names[SOURCES] = { NULL,
						    "Hook Overhead",
						    "Token Overhead",
						    "Binary Probe Overhead",
						    ".NET Probe Overhead",
						    "Mono Probe Overhead",
						    "Python Probe Overhead" };

	for (int i = VSP_SOURCE_HOOKS; i < SOURCES; i++) {
		uint64_t ps = header->file->costs[i].inner_ps + header->file->costs[i].outer_ps;

		if (ps)
			put(header, names[i], "%" PRIu64 ".%03u", ps / 1000, (unsigned)(ps % 1000));
	}
}

void header_each_line(const struct profile *profile, struct sink sink)
{
	const struct trace *trace = profile->trace;

	for (uint32_t i = 0; i < trace->files.count; i++) {
		const struct trace_file *file = &trace->files.items[i];
		const struct header header = { trace, file, sink };

		put(&header, "Run Name", "%s", file->name);
		put_properties(&header, i);
		put_times(&header);
		if (file->processes) {
			char *ending =
				describe_ending(&trace->processes.items[file->first_process]);

			put(&header, "Ending", "%s", ending);
			free(ending);
		}
		put(&header, "Processes", "%" PRIu32, file->processes);
		put(&header, "Threads", "%" PRIu32, file->threads);
		put_costs(&header);
		put(&header, "Format Version", "%" PRIu32, file->header.version);
	}
	array_each(function, trace->functions)
		if (function->removed_ns)
			put(&(struct header){ trace, trace->files.items, sink },
			    function->is_partial ? "Partial Function" : "Counted Function", "%s!%s",
			    path_base_name(function->module_path), function->name);
}
