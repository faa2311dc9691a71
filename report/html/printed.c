/*
 * Takes down the text summary and a budget's verdict as vsperfreport prints them, with their
 * styles, and with the function that each line is about.
 */
#include "report/html/sheet.h"

#include "common/text.h"
#include "report/gate/verdict.h"
#include "report/text/summary.h"
#include "report/text/summary_hints.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { SUMMARY_COLUMNS = 120, MOST_RUN_BYTES = 4000, MOST_NAME_TRIALS = 16 };

struct recorder {
	struct page page; /* first, so that the device finds the rest */
	struct sheet *sheet;
	bool is_in_line;
	uint32_t function; /* that the line names, or NO_INDEX */

	/* For a verdict, whose lines have no subject: the functions, by what it calls them. */
	struct pool names;
	struct map function_of_name; /* from 1 */
};

static uint32_t number_name(struct recorder *recorder, const char *text, size_t size)
{
	uint32_t number = pool_add(&recorder->names, text, size);

	must_succeed(number);
	return number;
}

static void learn_name(struct recorder *recorder, char *name, uint32_t function)
{
	char *clean = must(text_clean(name, TEXT_TERMINAL));
	uint32_t number = number_name(recorder, clean, strlen(clean));

	if (!map_get(&recorder->function_of_name, number))
		must_succeed(map_put(&recorder->function_of_name, number, function + 1));
	free(clean);
	free(name);
}

/* A verdict tells functions of one name apart by their module and their file. */
static void learn_names(struct recorder *recorder)
{
	array_each(row, recorder->sheet->plan->overview->functions.all) {
		const struct trace_function *known =
			&recorder->sheet->trace->functions.items[row->function];

		learn_name(recorder, must_strdup(known->name), row->function);
		learn_name(recorder,
			   must_format("%s in %s%s%s", known->name,
				       path_base_name(known->module_path), *known->file ? ", " : "",
				       path_base_name(known->file)),
			   row->function);
	}
}

static uint32_t function_named(struct recorder *recorder, const char *text, size_t size)
{
	return map_get(&recorder->function_of_name, number_name(recorder, text, size)) - 1;
}

/* A finding begins with its function, and a line about one of its callers ends with that. */
static uint32_t function_in(struct recorder *recorder, const char *text)
{
	const char *caller = strstr(text, " from ");
	uint32_t function = NO_INDEX;
	int trials = 0;

	for (const char *at = text; *at && function == NO_INDEX && trials < MOST_NAME_TRIALS;
	     at++) {
		if (text_begins(at, ": ") || text_begins(at, " (or ")) {
			function = function_named(recorder, text, (size_t)(at - text));
			trials++;
		}
	}
	if (function != NO_INDEX || !caller)
		return function;
	caller += strlen(" from ");
	return function_named(recorder, caller, strlen(caller));
}

static void begin_line(struct recorder *recorder)
{
	if (recorder->is_in_line)
		return;
	json_open(&recorder->sheet->json, NULL, '{');
	json_open(&recorder->sheet->json, "runs", '[');
	recorder->is_in_line = true;
	recorder->function = NO_INDEX;
}

static void put_run(struct page *page, enum style style, const char *clean, size_t bytes)
{
	struct recorder *recorder = (struct recorder *)page;
	struct json *json = &recorder->sheet->json;
	char *text = must_format("%*s%.*s", (int)page->owed_spaces, "", (int)bytes, clean);

	begin_line(recorder);
	json_open(json, NULL, '[');
	json_number(json, NULL, style);
	json_cut_text(json, NULL, text, MOST_RUN_BYTES);
	json_close(json, ']');
	if (recorder->function_of_name.count && recorder->function == NO_INDEX)
		recorder->function = function_in(recorder, text + page->owed_spaces);
	free(text);
}

static void end_line(struct page *page)
{
	struct recorder *recorder = (struct recorder *)page;
	struct sheet *sheet = recorder->sheet;
	const struct trace_function *functions = sheet->trace->functions.items;
	uint32_t function;

	begin_line(recorder);
	function = page->subject ? page->subject->function : recorder->function;
	json_close(&sheet->json, ']');
	if (function == NO_INDEX || functions[function].is_inlined) {
		json_signed(&sheet->json, "frame", -1);
	} else {
		json_number(&sheet->json, "frame", sheet_function(sheet, &functions[function]));
		sheet->wanted[function] = true;
	}
	json_close(&sheet->json, '}');
	recorder->is_in_line = false;
}

static const struct page_device device = { put_run, end_line };

static void write_verdict(struct sheet *sheet)
{
	static const char *const outcomes[] = {
		[OUTCOME_PASSED] = "passed", [OUTCOME_NOISY] = "noisy", [OUTCOME_FAILED] = "failed"
	};
	struct recorder recorder = { .sheet = sheet };

	learn_names(&recorder);
	page_init_device(&recorder.page, &device, ANY_WIDTH);
	json_open(&sheet->json, "verdict", '{');
	json_text(&sheet->json, "outcome", outcomes[gate_outcome(sheet->plan->gate)]);
	json_open(&sheet->json, "lines", '[');
	verdict_text(&recorder.page, sheet->plan->gate);
	json_close(&sheet->json, ']');
	json_close(&sheet->json, '}');
	pool_release(&recorder.names);
	map_release(&recorder.function_of_name);
}

/* Text is laid out for the locale, and a page is UTF-8 whatever the locale of the job that made it.
 */
void printed_write(struct sheet *sheet)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before;
	struct recorder recorder = { .sheet = sheet };

	must_succeed(utf8 || errno != ENOMEM);
	before = uselocale(utf8);
	page_init_device(&recorder.page, &device, SUMMARY_COLUMNS);
	json_open(&sheet->json, "summary", '[');
	summary_write(&recorder.page, sheet->plan->overview);
	json_close(&sheet->json, ']');
	json_open(&sheet->json, "advice", '[');
	summary_advice(&recorder.page, sheet->plan->overview);
	json_close(&sheet->json, ']');
	if (sheet->plan->gate)
		write_verdict(sheet);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}
