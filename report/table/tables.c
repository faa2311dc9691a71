/*
 * Lists every table with its columns. Users' parsers rely on the headings, their order and the
 * attribute names.
 */
#include "report/table/tables.h"

#include "common/program.h"
#include "report/profile/bottom_up.h"
#include "report/table/warnings.h"

/* clang-format off */
#define COLUMN(heading, attribute, quantity) { heading, attribute, QUANTITY_##quantity, 0 }

#define EACH_TIME(X) \
	X("Elapsed Inclusive Time", "InclusiveElapsedTime", ELAPSED_INCLUSIVE), \
	X("Elapsed Exclusive Time", "ExclusiveElapsedTime", ELAPSED_EXCLUSIVE), \
	X("Application Inclusive Time", "InclusiveApplicationTime", APPLICATION_INCLUSIVE), \
	X("Application Exclusive Time", "ExclusiveApplicationTime", APPLICATION_EXCLUSIVE)
#define TOTAL(heading, attribute, kind) { heading, attribute, QUANTITY_TIME, kind }
#define SHARE(heading, attribute, kind) { heading " %", attribute "Percent", QUANTITY_SHARE, kind }
#define PER_CALL(heading, attribute, kind) \
	{ "Min " heading, "Min" attribute, QUANTITY_LEAST, kind }, \
	{ "Avg " heading, "Avg" attribute, QUANTITY_AVERAGE, kind }, \
	{ "Max " heading, "Max" attribute, QUANTITY_MOST, kind }

#define TIMES_AND_CALLS \
	EACH_TIME(TOTAL), \
	EACH_TIME(SHARE), \
	{ "Time Inclusive Probe Overhead", "InclusiveProbeOverhead", QUANTITY_OVERHEAD, INCLUSIVE }, \
	{ "Time Exclusive Probe Overhead", "ExclusiveProbeOverhead", QUANTITY_OVERHEAD, EXCLUSIVE }, \
	EACH_TIME(PER_CALL), \
	COLUMN("Number of Calls", "NumCalls", CALLS)

#define NAME COLUMN("Function Name", "FunctionName", FUNCTION_NAME)
#define ADDRESS COLUMN("Function Address", "FunctionAddress", ADDRESS)
#define SOURCE \
	COLUMN("Source File", "SourceFile", SOURCE_FILE), \
	COLUMN("Function Line Number", "LineNumber", LINE)
#define MODULE \
	COLUMN("Module Name", "ModuleName", MODULE_NAME), \
	COLUMN("Module Path", "ModulePath", MODULE_PATH)
#define PROCESS \
	COLUMN("Process Name", "ProcessName", PROCESS_NAME), \
	COLUMN("Process ID", "PID", PID)

#define PARTIAL COLUMN(NULL, "Partial", PARTIAL)

#define TEXT(heading, attribute, index) { heading, attribute, QUANTITY_TEXT, index }
#define SPREAD(attribute, kind) \
	{ NULL, "MinMember" attribute, QUANTITY_MEMBER_LEAST, kind }, \
	{ NULL, "AvgMember" attribute, QUANTITY_MEMBER_MEAN, kind }, \
	{ NULL, "MaxMember" attribute, QUANTITY_MEMBER_MOST, kind }

#define SAMPLES(heading, attribute, kind) { heading " Samples", attribute "Samples", QUANTITY_SAMPLES, kind }
#define SAMPLE_SHARE(heading, attribute, kind) \
	{ heading " Samples %", attribute "SamplesPercent", QUANTITY_SAMPLE_SHARE, kind }
#define SAMPLED \
	SAMPLES("Inclusive", "Incl", INCLUSIVE), SAMPLES("Exclusive", "Excl", EXCLUSIVE), \
	SAMPLE_SHARE("Inclusive", "Incl", INCLUSIVE), SAMPLE_SHARE("Exclusive", "Excl", EXCLUSIVE), \
	COLUMN("Ready Exclusive Time", "ExclusiveReadyTime", READY)

#define EACH_ALLOCATION_METER(X) \
	X("Allocations", "Allocations", METER_ALLOCATIONS), \
	X("Allocated Bytes", "AllocatedBytes", METER_BYTES), \
	X("Peak Blocks", "PeakBlocks", METER_PEAK_BLOCKS), \
	X("Peak Bytes", "PeakBytes", METER_PEAK_BYTES), \
	X("Leaked Blocks", "LeakedBlocks", METER_LEAKED_BLOCKS), \
	X("Leaked Bytes", "LeakedBytes", METER_LEAKED_BYTES)
#define EACH_METER(X) \
	EACH_ALLOCATION_METER(X), \
	X("Lock Waits", "LockWaits", METER_LOCK_WAITS), \
	X("Lock Wait Time", "LockWaitTime", METER_LOCK_WAIT_NS), \
	X("Lock Holds", "LockHolds", METER_HOLDS), \
	X("Lock Held Time", "LockHeldTime", METER_HELD_NS), \
	X("Idle Waits", "IdleWaits", METER_IDLE_WAITS), \
	X("Idle Wait Time", "IdleWaitTime", METER_IDLE_NS)
#define OWN_METER(heading, attribute, meter) \
	{ heading, attribute, QUANTITY_METER, METER_KIND(meter, EXCLUSIVE) }
#define METER(heading, attribute, meter) \
	{ "Inclusive " heading, "Inclusive" attribute, QUANTITY_METER, METER_KIND(meter, INCLUSIVE) }, \
	OWN_METER("Exclusive " heading, "Exclusive" attribute, meter)
#define CAPTURED \
	{ "Arguments", "Arguments", QUANTITY_ARGUMENTS, 1 }, { "Result", "Result", QUANTITY_RESULT, 2 }

static const struct column appended_columns[] = { SAMPLED, { 0 } };
static const struct column appended_module_columns[] = { SAMPLED, EACH_METER(METER), { 0 } };
static const struct column appended_function_columns[] = {
	SAMPLED, COLUMN("Aliases", "Aliases", ALIASES), EACH_METER(METER), { 0 }
};
static const struct column appended_tree_columns[] = {
	SAMPLED, COLUMN("Inlined", "Inlined", INLINED), EACH_METER(METER), { 0 }
};
static const struct column appended_group_columns[] = {
	COLUMN("Samples", "Samples", GROUP_SAMPLES), COLUMN("Ready Time", "ReadyTime", GROUP_READY), { 0 }
};

static const struct column appended_process_columns[] = {
	COLUMN("Samples", "Samples", GROUP_SAMPLES), COLUMN("Ready Time", "ReadyTime", GROUP_READY),
	COLUMN("CPU Time", "CpuTime", GROUP_CPU), COLUMN("Peak Memory", "PeakMemory", GROUP_PEAK), { 0 }
};
static const struct column appended_call_trace_columns[] = { CAPTURED, { 0 } };

#define SITE \
	COLUMN("Exclusive Samples", "ExclSamples", SITE_SAMPLES), \
	COLUMN("Exclusive Samples %", "ExclSamplesPercent", SITE_SHARE), \
	COLUMN("Sampled Time", "SampledTime", SITE_TIME), \
	COLUMN("Source File", "SourceFile", SITE_FILE), \
	COLUMN("Source Line Begin", "SourceLineBegin", SITE_LINE), \
	COLUMN("Source Line End", "SourceLineEnd", SITE_LINE), \
	COLUMN("Inlined Function", "InlinedFunction", SITE_INLINED), \
	COLUMN("Function Line Number", "LineNumber", LINE), ADDRESS, MODULE, PROCESS

static const struct column line_columns[] = { NAME, SITE, { 0 } };
static const struct column address_columns[] = {
	NAME, COLUMN("Instruction Address", "InstructionAddress", SITE_ADDRESS), SITE, { 0 }
};

static const struct column function_columns[] = {
	NAME, TIMES_AND_CALLS, SOURCE, ADDRESS, MODULE, PROCESS, PARTIAL,
	{ NULL, "P50InclusiveElapsedTime", QUANTITY_PERCENTILE, 50 },
	{ NULL, "P90InclusiveElapsedTime", QUANTITY_PERCENTILE, 90 },
	{ NULL, "P99InclusiveElapsedTime", QUANTITY_PERCENTILE, 99 },
	{ 0 }
};

static const struct column call_tree_columns[] = {
	COLUMN("Level", "Level", LEVEL), NAME, TIMES_AND_CALLS,
	SOURCE, MODULE, ADDRESS, PROCESS, PARTIAL,
	{ 0 }
};

const struct column ide_call_tree_columns[] = {
	COLUMN("Level", "", LEVEL), NAME, COLUMN("Number of Calls", "", CALLS),
	SHARE("Elapsed Inclusive Time", "", ELAPSED_INCLUSIVE),
	SHARE("Elapsed Exclusive Time", "", ELAPSED_EXCLUSIVE),
	{ "Avg Elapsed Inclusive Time", "", QUANTITY_AVERAGE, ELAPSED_INCLUSIVE },
	{ "Avg Elapsed Exclusive Time", "", QUANTITY_AVERAGE, ELAPSED_EXCLUSIVE },
	COLUMN("Module Name", "", MODULE_NAME),
	{ 0 }
};

static const struct column caller_callee_columns[] = {
	TEXT("Type", "Type", 0), NAME, TIMES_AND_CALLS, SOURCE, MODULE, ADDRESS,
	TEXT("Root Function Name", "RootFunctionName", 1), PROCESS, PARTIAL,
	{ 0 }
};

static const struct column module_columns[] = {
	COLUMN("Module Name", "ModuleName", MODULE_NAME), TIMES_AND_CALLS,
	COLUMN("Module Path", "ModulePath", MODULE_PATH), PROCESS,
	{ 0 }
};

static const struct column group_columns[] = {
	COLUMN("Unique ID", "UniqueID", UNIQUE_ID), COLUMN("ID", "ID", ID), COLUMN("Name", "Name", LABEL),
	COLUMN("Begin Time", "BeginTime", BEGIN), COLUMN("End Time", "EndTime", END),
	COLUMN("Members", "Members", MEMBERS),
	{ "Number of Calls", "NumCalls", QUANTITY_GROUP_TOTAL, SPREAD_CALLS },
	{ "Elapsed Time", "ElapsedTime", QUANTITY_GROUP_TOTAL, SPREAD_ELAPSED },
	{ "Application Time", "ApplicationTime", QUANTITY_GROUP_TOTAL, SPREAD_APPLICATION },
	COLUMN(NULL, "MemberIDs", MEMBER_IDS),
	SPREAD("NumCalls", SPREAD_CALLS),
	SPREAD("ElapsedTime", SPREAD_ELAPSED),
	SPREAD("ApplicationTime", SPREAD_APPLICATION),
	{ 0 }
};

#define MARK COLUMN("Mark ID", "MarkID", MARKER), COLUMN("Mark Name", "MarkName", MARK_TEXT)

static const struct column mark_columns[] = {
	MARK, COLUMN("Timestamp", "Timestamp", TIMESTAMP),
	COLUMN("External Timestamp", "ExternalTimestamp", EXTERNAL),
	COLUMN("Process ID", "PID", PID), COLUMN("Thread ID", "TID", TID),
	{ 0 }
};

static const struct column header_columns[] = {
	TEXT("Name", "Name", 0), TEXT("Value", "Value", 1), TEXT("File", "File", 2), { 0 }
};

static const struct column call_trace_columns[] = {
	TEXT("Type", "Type", 0), COLUMN("Timestamp", "Timestamp", TIMESTAMP), COLUMN("Level", "Level", LEVEL),
	NAME, COLUMN("Module Name", "ModuleName", MODULE_NAME), ADDRESS, MARK, PROCESS,
	COLUMN("Thread Name", "ThreadName", THREAD_NAME), COLUMN("Thread ID", "TID", TID),
	{ 0 }
};

#define COMPARED(heading, attribute, quantity, kind) \
	{ "Baseline " heading, "Baseline" attribute, quantity, kind, SIDE_BEFORE }, \
	{ heading, attribute, quantity, kind, SIDE_NOW }, \
	{ "Delta " heading, "Delta" attribute, quantity, kind, SIDE_CHANGE }
#define COMPARED_TIME(heading, attribute, kind) COMPARED(heading, attribute, QUANTITY_TIME, kind)

#define CHANGE \
	TEXT("Status", "Status", 0), COMPARED("Number of Calls", "NumCalls", QUANTITY_CALLS, 0), \
	EACH_TIME(COMPARED_TIME)
#define MODULE_NAME COLUMN("Module Name", "ModuleName", MODULE_NAME)
#define PROCESS_NAME COLUMN("Process Name", "ProcessName", PROCESS_NAME)

static const struct column diff_columns[] = { NAME, CHANGE, MODULE_NAME, PROCESS_NAME, PARTIAL, { 0 } };
static const struct column module_diff_columns[] = { MODULE_NAME, CHANGE, PROCESS_NAME, { 0 } };
static const struct column tree_diff_columns[] = {
	COLUMN("Level", "Level", LEVEL), NAME, CHANGE, MODULE_NAME, PROCESS_NAME, PARTIAL, { 0 }
};

#define COMPARED_METER(heading, attribute, meter) \
	COMPARED("Inclusive " heading, "Inclusive" attribute, QUANTITY_METER, METER_KIND(meter, INCLUSIVE)), \
	COMPARED("Exclusive " heading, "Exclusive" attribute, QUANTITY_METER, METER_KIND(meter, EXCLUSIVE))
#define COUNTER_NAME COLUMN("Counter Name", "CounterName", COUNTER_NAME)
#define CALL_PATH COLUMN("Call Path", "CallPath", CALL_PATH)

static const struct column appended_diff_columns[] = {
	EACH_METER(COMPARED_METER), COUNTER_NAME, COMPARED_METER("Events", "Events", METER_COUNTERS), { 0 }
};

static const struct column lock_columns[] = {
	COLUMN("Lock Name", "LockName", SUBJECT_NAME), COLUMN("Lock Kind", "LockKind", SUBJECT_KIND),
	TEXT("Type", "Type", 0), COLUMN("Count", "Count", COUNT), COLUMN("Wait Time", "WaitTime", DURATION),
	NAME, CALL_PATH, COLUMN("Lock Source File", "LockSourceFile", SUBJECT_FILE),
	COLUMN("Lock Line Number", "LockLineNumber", SUBJECT_LINE), SOURCE, ADDRESS, MODULE, PROCESS,
	{ 0 }
};

static const struct column allocation_columns[] = {
	NAME, CALL_PATH, EACH_ALLOCATION_METER(OWN_METER), SOURCE, ADDRESS, MODULE, PROCESS, { 0 }
};

static const struct column counter_columns[] = {
	COUNTER_NAME, NAME, METER("Events", "Events", METER_COUNTERS),
	{ "Inclusive Events %", "InclusiveEventsPercent", QUANTITY_METER_SHARE, METER_KIND(METER_COUNTERS, INCLUSIVE) },
	{ "Exclusive Events %", "ExclusiveEventsPercent", QUANTITY_METER_SHARE, METER_KIND(METER_COUNTERS, EXCLUSIVE) },
	COLUMN("Number of Calls", "NumCalls", CALLS), SOURCE, ADDRESS, MODULE, PROCESS,
	{ 0 }
};

static const struct column capture_columns[] = {
	NAME, CAPTURED, COLUMN("Timestamp", "Timestamp", TIMESTAMP),
	{ "Elapsed Time", "ElapsedTime", QUANTITY_DURATION, 0 },
	{ "Application Time", "ApplicationTime", QUANTITY_DURATION, 1 },
	MODULE_NAME, ADDRESS, PROCESS,
	COLUMN("Thread Name", "ThreadName", THREAD_NAME), COLUMN("Thread ID", "TID", TID),
	{ 0 }
};

static const struct column bottom_up_columns[] = {
	COLUMN("Level", "Level", LEVEL), NAME,
	TOTAL("Elapsed Exclusive Time", "ExclusiveElapsedTime", ELAPSED_EXCLUSIVE),
	TOTAL("Application Exclusive Time", "ExclusiveApplicationTime", APPLICATION_EXCLUSIVE),
	SHARE("Elapsed Exclusive Time", "ExclusiveElapsedTime", ELAPSED_EXCLUSIVE),
	SHARE("Application Exclusive Time", "ExclusiveApplicationTime", APPLICATION_EXCLUSIVE),
	COLUMN("Number of Calls", "NumCalls", CALLS), SOURCE, MODULE, ADDRESS, PROCESS, PARTIAL,
	{ 0 }
};
#define EXCLUSIVE_METER(heading, attribute, meter) OWN_METER("Exclusive " heading, "Exclusive" attribute, meter)
static const struct column appended_bottom_up_columns[] = {
	SAMPLES("Exclusive", "Excl", EXCLUSIVE), EACH_METER(EXCLUSIVE_METER), { 0 }
};

const struct column slice_column = COLUMN("Slice", "Slice", SLICE);
/* clang-format on */

static void each_row(const struct profile *profile, const struct rows *rows, struct sink sink)
{
	array_each(row, rows->all) {
		struct line line = line_of_row(profile, rows, row);

		if (!sink.take(sink.context, &line))
			return;
	}
}

static void each_function(const struct profile *profile, struct sink sink)
{
	each_row(profile, &profile->functions, sink);
}

static void each_node(const struct profile *profile, struct sink sink)
{
	each_row(profile, &profile->tree, sink);
}

static void each_bottom_up_node(const struct profile *profile, struct sink sink)
{
	struct bottom_up tree;

	must_succeed(
		bottom_up_init(&tree, profile,
			       (struct bottom_up_plan){ WEIGHT_CPU, .most_rows = BOTTOM_UP_ROWS }));
	if (tree.is_cut)
		say("warning: %s", BOTTOM_UP_IS_CUT);
	each_node(&tree.view, sink);
	bottom_up_release(&tree);
}

static void each_module(const struct profile *profile, struct sink sink)
{
	each_row(profile, &profile->modules, sink);
}

static void each_link(const struct profile *profile, struct sink sink)
{
	static const char *const types[] = { "Root", "Caller", "Callee" };

	array_each(link, profile->links) {
		const struct rows *rows =
			link->kind == LINK_ROOT ? &profile->functions : &profile->edges;
		struct line line = line_of_row(profile, rows, &rows->all.items[link->row]);
		struct trace_function shown = profile->trace->functions.items[link->shown];

		shown.address = link->address;
		line.function = &shown;
		line.texts[0] = types[link->kind];
		line.texts[1] = profile->trace->functions.items[link->root].name;
		if (!sink.take(sink.context, &line))
			return;
	}
}

static void each_site(const struct profile *profile, const struct sites *sites, struct sink sink)
{
	array_each(site, sites->all) {
		struct line line = line_of_site(profile, site);

		if (!sink.take(sink.context, &line))
			return;
	}
}

static void each_source_line(const struct profile *profile, struct sink sink)
{
	each_site(profile, &profile->lines, sink);
}

static void each_address(const struct profile *profile, struct sink sink)
{
	each_site(profile, &profile->addresses, sink);
}

static void each_pair(const struct profile *profile, const struct rows *rows,
		      const struct pairs *pairs, struct sink sink)
{
	array_each(pair, pairs->all) {
		struct line line = line_of_pair(profile, rows, pair);

		line.counter = profile->changes.counter;
		line.texts[0] = !pair->before ? "New" : !pair->now ? "Vanished" : "Both";
		if (!sink.take(sink.context, &line))
			return;
	}
}

static void each_change(const struct profile *profile, struct sink sink)
{
	each_pair(profile, &profile->functions, &profile->changes.functions, sink);
}

static void each_module_change(const struct profile *profile, struct sink sink)
{
	each_pair(profile, &profile->modules, &profile->changes.modules, sink);
}

static void each_node_change(const struct profile *profile, struct sink sink)
{
	each_pair(profile, &profile->tree, &profile->changes.tree, sink);
}

static void each_group(const struct profile *profile, const struct group_table *groups,
		       struct sink sink)
{
	array_each(row, groups->rows)
		if (!sink.take(sink.context, &(struct line){ profile, .groups = groups,
							     .group = row, .piece = row->piece }))
			return;
}

static void each_process(const struct profile *profile, struct sink sink)
{
	each_group(profile, &profile->processes, sink);
}

static void each_thread(const struct profile *profile, struct sink sink)
{
	each_group(profile, &profile->threads, sink);
}

struct line line_of_thread(const struct trace *trace, uint32_t thread)
{
	if (thread == NO_INDEX)
		return (struct line){ 0 };
	return (struct line){ .process = member_at(trace, MEMBER_PROCESS,
						   trace->threads.items[thread].process),
			      .thread = member_at(trace, MEMBER_THREAD, thread) };
}

static void each_mark(const struct profile *profile, struct sink sink)
{
	array_each(mark, profile->trace->marks) {
		struct line line = line_of_thread(profile->trace, mark->thread);

		line.mark = mark;
		line.time_ns = mark->time_ns;
		if (!sink.take(sink.context, &line))
			return;
	}
}

struct tracing {
	const struct profile *profile;
	struct sink sink;
};

static bool take_step(void *context, const struct step *step)
{
	static const char *const types[] = { [STEP_ENTER] = "Enter",
					     [STEP_EXIT] = "Exit",
					     [STEP_RESUME] = "Resume",
					     [STEP_LEAVE] = "Leave",
					     [STEP_MARK] = "Mark" };
	const struct tracing *tracing = context;
	const struct trace *trace = tracing->profile->trace;
	struct line line = line_of_thread(trace, step->thread);

	line.profile = tracing->profile;
	line.texts[0] = types[step->kind];
	line.texts[1] = step->arguments;
	line.texts[2] = step->result;
	line.function = step->mark ? NULL : &trace->functions.items[step->function];
	line.mark = step->mark;
	line.time_ns = step->time_ns;
	line.level = step->level;
	line.piece = step->piece;
	return tracing->sink.take(tracing->sink.context, &line);
}

static void each_step(const struct profile *profile, struct sink sink)
{
	struct fault failure;

	if (steps_each(profile, take_step, &(struct tracing){ profile, sink }, &failure))
		trace_fail(profile->trace, &failure);
}

const struct table tables[TABLES] = {
	{ "function", "FunctionSummary", "Function", function_columns, each_function, true,
	  appended_function_columns },
	{ "calltree", "CallTreeSummary", "CallTree", call_tree_columns, each_node, true,
	  appended_tree_columns },
	{ "callercallee", "CallerCalleeSummary", "CallerCallee", caller_callee_columns, each_link,
	  true, appended_columns },
	{ "module", "ModuleSummary", "Module", module_columns, each_module, true,
	  appended_module_columns },
	{ "process", "ProcessSummary", "Process", group_columns, each_process, true,
	  appended_process_columns },
	{ "thread", "ThreadSummary", "Thread", group_columns, each_thread, true,
	  appended_group_columns },
	{ "mark", "MarksSummary", "Mark", mark_columns, each_mark, false },
	{ "header", "HeaderSummary", "Header", header_columns, header_each_line, false },
	{ "line", "LineSummary", "Line", line_columns, each_source_line, true },
	{ "ip", "IPSummary", "IP", address_columns, each_address, true },
	{ "lock", "LockSummary", "Lock", lock_columns, locks_each_line, true,
	  .needs = RECORDS_LOCKS },
	{ "allocation", "AllocationSummary", "Allocation", allocation_columns,
	  allocations_each_line, true, .needs = RECORDS_ALLOCS },
	{ "counter", "CounterSummary", "Counter", counter_columns, counters_each_line, true,
	  .needs = RECORDS_COUNTERS },
	{ "capture", "CaptureSummary", "Capture", capture_columns, captures_each_line, true,
	  .needs = RECORDS_CAPTURES },
	{ "bottomup", "BottomUpSummary", "BottomUp", bottom_up_columns, each_bottom_up_node, true,
	  appended_bottom_up_columns },
	{ "calltrace", "CallTrace", "Event", call_trace_columns, each_step, true,
	  appended_call_trace_columns },
	{ "diff", "Diff", "Change", diff_columns, each_change, true, appended_diff_columns },
	{ "diff", "Diff", "Change", module_diff_columns, each_module_change, true,
	  appended_diff_columns },
	{ "diff", "Diff", "Change", tree_diff_columns, each_node_change, true,
	  appended_diff_columns },
};
