/*
 * Turns options into a query and opens its files, and turns a query back into options. A mark or a
 * filter that finds nothing is an error, so that no report is empty by accident.
 */
#include "report/cli/request.h"

#include "common/symbols/servers.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/columns.h"
#include "report/table/warnings.h"
#include "report/text/summary.h"
#include "report/trace/marks.h"
#include "report/trace/snapshot.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_MAPPED_BYTES = 256 << 10, LEAST_CACHED_CALLS = 30000000, MAX_JOBS = 256 };

const struct option_spec request_options[] = {
	OPTION_HEADING("A part of the run"),
	{ "bymark", OPTION_BYMARK, "", "cut at every mark, and sum the phases between like marks" },
	{ "slowcall", OPTION_SLOWCALL, "",
	  "only the call that /snapshoton caught, on which a snapshot's summary opens" },
	{ "wholewindow", OPTION_WHOLEWINDOW, "", "open on all of such a snapshot instead" },
	OPTION_HEADING("How calls are shown"),
	{ "justmycode", OPTION_JUSTMYCODE, "",
	  "count system modules and the standard library as their callers" },
	{ "justmycode", OPTION_JUSTMYCODE, ":0,0", NULL },
	{ "groupby", OPTION_GROUPBY, ":{name|exe|none}",
	  "name, the default, merges processes and threads that NameProfile names alike; exe also "
	  "merges the unnamed of one program; none keeps all apart" },
	{ "bythread", OPTION_BYTHREAD, "", "make thread groups a level of the call tree" },
	{ "foldrecursion", OPTION_FOLDRECURSION, "",
	  "in trees, count a call of a function that is already on the stack in that function's "
	  "row" },
	{ "showidle", OPTION_SHOWIDLE, "",
	  "in the summary and the trees, do not fold the idle threads into one line" },
	{ "raw", OPTION_RAW, "", "leave the probes' overhead in the times" },
	OPTION_HEADING("Names for stripped programs"),
	{ "debugsympath", OPTION_DEBUGSYMPATH, "", "say what /symbolpath has found" },
	{ 0 },
};

static uint32_t workers_wanted(void)
{
	const char *value = getenv("VSPERF_JOBS");
	unsigned long jobs = value ? strtoul(value, NULL, 10) : 0;

	return jobs < MAX_JOBS ? (uint32_t)jobs : MAX_JOBS;
}

static struct caching caching_wanted(void)
{
	const char *value = getenv("VSPERF_CACHE_CALLS");
	uint64_t calls = value && *value ? strtoull(value, NULL, 10) : LEAST_CACHED_CALLS;

	/* A call is two events. */
	return (struct caching){ calls < UINT64_MAX / 2 ? 2 * calls : 0,
				 summary_query((struct query){ .phases = 0 }).phases };
}

/* Visual Studio can keep levels of system code above and below the program's own. */
static bool read_just_my_code(const struct given_option *option)
{
	if (option && option->value && option->value[strspn(option->value, "0,")])
		die("/justmycode:%s is not supported here: a bare /justmycode hides every level of "
		    "system code, and without it /callers:'FuncSpec' shows one level above and "
		    "below",
		    option->value);
	return option;
}

static void read_snapshot_choice(struct request *request, const struct arguments *arguments)
{
	struct cut *cut = &request->query.cut;

	request->wants_slow_call = options_find(arguments, OPTION_SLOWCALL);
	request->wants_whole_window = options_find(arguments, OPTION_WHOLEWINDOW);
	if (!request->wants_slow_call)
		return;
	if (request->wants_whole_window || cut_is_partial(cut) || cut->scope)
		die("/slowcall chooses a slice itself, so it cannot be used with /wholewindow, "
		    "marks or times");
	*cut = slow_call_cut();
}

void request_init(struct request *request, const struct arguments *arguments)
{
	const struct choices *choices = &request->choices;
	struct cut *cut = &request->query.cut;

	*request = (struct request){ .explains_symbols =
					     options_find(arguments, OPTION_DEBUGSYMPATH) };
#ifdef M_MMAP_THRESHOLD
	/* By itself glibc raises this, and then keeps the old copies of large arrays that grow. */
	mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED_BYTES);
#endif
	choices_init(&request->choices, arguments);
	request->source = (struct trace_source){
		{ (const char *const *)arguments->words.items, arguments->words.count },
		{ (const char *const *)choices->symbol_paths.items, choices->symbol_paths.count },
	};
	request->query = (struct query){
		.cut = choices->cut,
		.processes = { choices->processes.items, choices->processes.count },
		.threads = { choices->threads.items, choices->threads.count },
		.grouping = option_choice(options_find(arguments, OPTION_GROUPBY), grouping_words),
		.by_thread = options_find(arguments, OPTION_BYTHREAD),
		.just_my_code = read_just_my_code(options_find(arguments, OPTION_JUSTMYCODE)),
		.raw = options_find(arguments, OPTION_RAW),
		.folds_recursion = options_find(arguments, OPTION_FOLDRECURSION),
		.shows_idle = options_find(arguments, OPTION_SHOWIDLE),
		.caching = caching_wanted(),
		.workers = workers_wanted(),
	};
	read_snapshot_choice(request, arguments);
	cut->by_mark = options_find(arguments, OPTION_BYMARK);
	if (cut->scope && !cut_has_marks(cut) && !cut->by_mark)
		die("/markscope says how marks are paired; add /startmark, /endmark or /bymark");
}

void request_release(struct request *request)
{
	choices_release(&request->choices);
}

static _Noreturn void request_fail(const struct request *request, const struct fault *failure)
{
	if (failure->file == NO_INDEX)
		die("%s", failure->error.message);
	die("%s: %s", request->source.paths.items[failure->file], failure->error.message);
}

static void check(const struct trace *trace, char *problem)
{
	static char *kept;

	kept = problem;
	if (kept && trace->files.count == 1)
		die("%s: %s", trace->files.items[0].path, kept);
	if (kept)
		die("%s", kept);
}

static void explain_symbols(const struct request *request, const struct trace *trace)
{
	array_each(path, request->choices.symbol_paths)
		say("looking for symbols in %s%s", *path,
		    access(*path, R_OK) ? ", which cannot be read" : "");
	array_each(module, trace->modules) {
		if (module->symbol_file)
			say("%s: found in %s", module->path, module->symbol_file);
		else if (module->lacks_names && *module->build_id)
			say("%s: found no file with symbols and the build id %s", module->path,
			    module->build_id);
		else if (module->lacks_names)
			say("%s: it has no build id to find it by", module->path);
		else if (module->source)
			say("%s: its names are in the trace", module->path);
	}
}

static void warn_of_symbols(const struct request *request, const struct trace *trace)
{
	size_t unnamed = 0;

	array_each(path, request->choices.symbol_paths)
		if (access(*path, R_OK))
			say("warning: /symbolpath: cannot read %s: %m", *path);
	array_each(module, trace->modules)
		unnamed += module->lacks_names && *module->build_id;
	if (trace->fetch_problem)
		say("warning: " SERVERS_FAILED, trace->fetch_problem);
	if (unnamed && request->choices.symbol_paths.count)
		say("warning: /symbolpath has no file with the build id of %zu stripped %s; "
		    "/debugsympath gives the ids",
		    unnamed, plural(unnamed, "module", "modules"));
}

void request_check(const struct request *request, const struct trace *trace,
		   const struct fault *failure)
{
	if (!trace)
		request_fail(request, failure);
	if (request->explains_symbols)
		explain_symbols(request, trace);
	else
		warn_of_symbols(request, trace);
	if (request->wants_slow_call && !trace_has_slow_call(trace))
		check(trace, must_strdup("there is no slow call; only a snapshot that /snapshoton "
					 "has caused marks one"));
	check(trace, describe_missing(trace, &request->query));
}

struct trace *request_open(const struct request *request)
{
	static struct trace *trace;
	struct fault failure;

	if (trace_open(&trace, &request->source, &failure) != VSP_END)
		request_check(request, trace, &failure);
	return trace;
}

struct query request_opening_query(const struct request *request, const struct trace *trace)
{
	struct query query = request->query;

	if (!request->wants_whole_window && query_opens_on_slow_call(&query, trace))
		query.cut = slow_call_cut();
	return query;
}

static void add_each(struct words *words, const char *option, struct filter values)
{
	/* Otherwise a file of such a name would be taken for an option. */
	for (size_t i = 0; i < values.count; i++)
		words_add(words, "%s%s%s", option,
			  !*option && strchr("-@", *values.items[i]) &&
					  strcmp(values.items[i], "-") != 0 ?
				  "./" :
				  "",
			  values.items[i]);
}

void words_add_query(struct words *words, const struct trace_source *source,
		     const struct query *query)
{
	static const struct cut whole;
	const struct cut *cut = &query->cut;
	const char *flags[] = { cut->by_mark ? "/bymark" : NULL,
				query->by_thread ? "/bythread" : NULL,
				query->just_my_code ? "/justmycode" : NULL,
				query->folds_recursion ? "/foldrecursion" : NULL,
				query->shows_idle ? "/showidle" : NULL,
				query->raw ? "/raw" : NULL };

	words_add(words, "vsperfreport");
	add_each(words, "", source->paths);
	add_each(words, "/symbolpath:", source->symbol_paths);
	if (cut_is_slow_call(cut)) {
		words_add(words, "/slowcall");
		cut = &whole;
	}
	add_each(words, "/startmark:", (struct filter){ &cut->start_mark, !!cut->start_mark });
	add_each(words, "/endmark:", (struct filter){ &cut->end_mark, !!cut->end_mark });
	if (cut->scope)
		words_add(words, "/markscope:%s", scope_words[cut->scope]);
	if (cut->start_ns)
		words_add(words, "/starttime:%" PRIu64 "ns", cut->start_ns);
	if (cut->end_ns)
		words_add(words, "/endtime:%" PRIu64 "ns", cut->end_ns);
	add_each(words, "/process:", query->processes);
	add_each(words, "/thread:", query->threads);
	if (query->grouping)
		words_add(words, "/groupby:%s", grouping_words[query->grouping]);
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (flags[i])
			words_add(words, "%s", flags[i]);
}

char *request_command(const struct request *request, const struct trace *trace, uint32_t timeline)
{
	const char **paths = must_calloc(trace->files.count, sizeof(*paths));
	struct trace_source source = { { paths, 0 }, request->source.symbol_paths };
	struct words words = { 0 };
	char *text;

	array_each(file, trace->files)
		if (file->timeline == timeline)
			paths[source.paths.count++] = file->path;
	words_add_query(&words, &source,
			&(struct query){ .just_my_code = request->query.just_my_code,
					 .raw = request->query.raw });
	text = words_join(words.all.items, QUOTE_TO_PRINT);
	words_release(&words);
	free(paths);
	return text;
}
