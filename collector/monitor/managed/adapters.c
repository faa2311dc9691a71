/* Turns the adapters' messages into notices. Many processes with one trouble give one notice. */
#include "collector/monitor/managed/adapters.h"

#include "common/text.h"

#include <stdlib.h>

enum { MOST_DETAIL_BYTES = 100 };

const char *adapter_name(enum call_source source)
{
	return source == SOURCE_DOTNET ? ".NET" : source == SOURCE_MONO ? "Mono" : "Python";
}

static char *explain(enum adapter_state state, const char *details)
{
	static const char *const reasons[ADAPTER_STATES] = {
		[ADAPTER_TOO_LATE] = "its runtime was running before the session came; start the "
				     "program with vsperf /managed, or vsperfcmd /launch",
		[ADAPTER_OTHER_CPU] = "that needs x86-64 or aarch64",
		[ADAPTER_OTHER_PROFILER] =
			"its CORECLR_ENABLE_PROFILING names another profiler, and "
			".NET takes only one",
		[ADAPTER_REFUSED] = "its runtime would not take the adapter",
		[ADAPTER_DISPLACED] =
			"a thread set both a profile and a trace function, and Python "
			"3.11 has no third; 3.12 has room for all",
		[ADAPTER_SUBINTERPRETER] = "it made a second interpreter, and only the first is "
					   "followed",
		[ADAPTER_MISSED_METHOD] = "its runtime compiled a method without the hooks",
	};

	if (state == ADAPTER_TOO_OLD)
		return must_format("that needs Python 3.11 or later, and this is %.*s",
				   MOST_DETAIL_BYTES, details);
	if (state == ADAPTER_LACKS_FUNCTION)
		return must_format("its runtime is too old or too new, and has no %.*s",
				   MOST_DETAIL_BYTES, details);
	if (state == ADAPTER_TURNED_OFF)
		return must_format("%.*s0 turns profilers off", MOST_DETAIL_BYTES, details);
	return must_strdup(reasons[state]);
}

static void note_trouble(struct catalog *catalog, uint32_t process, const char *program,
			 const struct message_adapter *news, const char *details)
{
	struct pool *troubles = &catalog->runtimes.troubles;
	size_t known = troubles->strings.count;
	char *why = explain(news->state, details);
	char *text = must_format("%s %s code of %s was not recorded: %s",
				 news->state >= ADAPTER_DISPLACED ? "some" : "the",
				 adapter_name(news->source),
				 program ? path_base_name(program) : "a process", why);

	if (pool_add(troubles, text, strlen(text)) > known)
		recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, process, 0, "%s", text);
	free(text);
	free(why);
}

void adapters_take_news(struct catalog *catalog, uint32_t process, const char *program,
			const struct message_adapter *news, const char *details)
{
	struct runtimes *runtimes = &catalog->runtimes;

	runtimes->answered |= 1U << news->source;
	runtimes->open_offers += news->state == ADAPTER_OFFERED;
	if (news->state == ADAPTER_STARTED) {
		runtimes->traced |= 1U << news->source;
		runtimes->open_offers -= news->source == SOURCE_DOTNET && runtimes->open_offers;
	} else if (news->state > ADAPTER_STARTED) {
		note_trouble(catalog, process, program, news, details);
	}
}

static void report_runtime(struct catalog *catalog, enum call_source source)
{
	const struct runtimes *runtimes = &catalog->runtimes;
	enum session_mode mode = catalog->arena->layout.mode;

	if (mode == MODE_SAMPLE && runtimes->seen >> source & 1)
		recorder_notice(
			catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
			"samples cannot see %s's functions, only the runtime's native code; "
			"/mode:trace has them",
			adapter_name(source));
	else if (mode == MODE_COUNT && runtimes->traced >> source & 1)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"%s's functions are counted, but samples cannot see them, so they "
				"have no times; /mode:trace has both",
				adapter_name(source));
	else if ((runtimes->seen & ~runtimes->answered) >> source & 1)
		recorder_notice(
			catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
			"some %s code was not recorded: its runtime was loaded by dlmopen, or "
			"where libvsperf could not see it",
			adapter_name(source));
}

void adapters_report(struct catalog *catalog)
{
	if (!catalog->selection->takes_managed)
		return;
	for (enum call_source source = SOURCE_DOTNET; call_source_is_managed(source); source++)
		report_runtime(catalog, source);
	if (catalog->runtimes.open_offers)
		recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
				"some .NET code was not recorded: its runtime did not load the "
				"adapter, as when its configuration turns diagnostics off");
}

void adapters_print_hint(const struct catalog *catalog, FILE *out)
{
	uint32_t seen = catalog->selection->takes_managed ? 0 : catalog->runtimes.seen;

	if (seen)
		fprintf(out, "%s was loaded; to record its functions, add /managed%s\n",
			adapter_name(__builtin_ctz(seen)),
			catalog->arena->layout.mode == MODE_SAMPLE ? " in another mode" : "");
}
