/* Puts a page together: the files of page/, which the build has made into strings, and its data. */
#include "report/html/sheet.h"

#include "html_page.h"
#include "report/compare/unlike.h"
#include "report/table/warnings.h"

#include <stdlib.h>
#include <string.h>

/* A measure that is 0 throughout is not worth a place in every row. */
static void choose_weights(struct sheet *sheet)
{
	const struct html_plan *plan = sheet->plan;
	const struct profile *before = plan->compared ? plan->compared->changes.before : NULL;

	array_push(sheet->weights, WEIGHT_CPU);
	array_push(sheet->weights, WEIGHT_ELAPSED);
	for (uint32_t meter = 0; meter < meter_count(sheet->trace); meter++) {
		uint32_t like = before ? meter_like(sheet->trace, meter, before->trace) : NO_INDEX;

		if (meter_is_known(sheet->trace, meter) &&
		    (plan->weight == WEIGHT_METERS + meter ||
		     profile_reading(plan->overview, NO_INDEX, meter) ||
		     (like != NO_INDEX && profile_reading(before, NO_INDEX, like))))
			array_push(sheet->weights, WEIGHT_METERS + meter);
	}
}

static const char *weight_word(const struct trace *trace, unsigned weight)
{
	if (weight >= WEIGHT_METERS)
		return meter_word(trace, weight - WEIGHT_METERS);
	return weight == WEIGHT_CPU ? "cpu" : "elapsed";
}

static void write_weights(struct sheet *sheet)
{
	static const char *const units[] = {
		[UNIT_COUNT] = "count", [UNIT_BYTES] = "bytes", [UNIT_NS] = "ns"
	};
	struct json *json = &sheet->json;

	json_text(json, "weight", weight_word(sheet->trace, sheet->plan->weight));
	json_open(json, "weights", '[');
	array_each(weight, sheet->weights) {
		bool is_meter = *weight >= WEIGHT_METERS;
		uint32_t meter = *weight - WEIGHT_METERS;

		json_open(json, NULL, '{');
		json_text(json, "word", weight_word(sheet->trace, *weight));
		json_text(json, "title",
			  is_meter		? meter_title(sheet->trace, meter) :
			  *weight == WEIGHT_CPU ? "CPU time" :
						  "elapsed time");
		json_text(json, "unit", units[is_meter ? meter_unit(meter) : UNIT_NS]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_texts(struct json *json, const char *key, char *const *texts, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_text(json, NULL, texts[i]);
	json_close(json, ']');
}

static void write_warnings(struct sheet *sheet)
{
	const struct profile *compared = sheet->plan->compared;
	struct warnings warnings, earlier = { 0 };

	warnings_init(&warnings, sheet->plan->overview);
	if (compared) {
		const struct trace *baseline = compared->changes.before->trace;
		char *unlikeness = describe_unlikeness(baseline, sheet->trace);

		if (unlikeness)
			array_push(warnings.lines,
				   must_format("%s, so their figures differ for that reason too",
					       unlikeness));
		free(unlikeness);
		warnings_init(&earlier, compared->changes.before);
	}
	array_each(line, earlier.lines)
		array_push(warnings.lines, must_format("in the baseline, %s", *line));
	write_texts(&sheet->json, "warnings", warnings.lines.items, warnings.lines.count);
	warnings_release(&warnings);
	warnings_release(&earlier);
}

static const char *describe_roughness(const struct trace *trace)
{
	if (trace->mode != RECORDED_TRACE)
		return "rests on fewer than 9 samples, so it is rough";
	return trace->has_samples ? "is less than the uncertainty in its probes' cost, or rests on "
				    "fewer than 9 samples" :
				    "is less than the uncertainty in its probes' cost";
}

static void write_facts(struct sheet *sheet)
{
	const struct gate *gate = sheet->plan->gate;
	const struct trace *trace = sheet->trace;
	struct json *json = &sheet->json;

	json_own_text(json, "title", trace_title(trace));
	json_flag(json, "folds", sheet->plan->overview->query.folds_recursion);
	json_flag(json, "hasSamples", trace->has_samples);
	json_flag(json, "hasLocks", trace->recorded & RECORDS_LOCKS);
	json_text(json, "roughness", describe_roughness(trace));
	if (gate && gate->runs[CHECKED].all.count > 1)
		sheet_omit(sheet,
			   "The verdict is on %zu runs. All other views show only the first of "
			   "them, and of any baselines.",
			   gate->runs[CHECKED].all.count);
	if (trace->recorded & RECORDS_CAPTURES)
		sheet_omit(sheet, "Captured arguments and results are never put in a page. "
				  "vsperfreport /capture prints them.");
}

/* The names, the source and the omissions come last, since the rest adds to them. */
static void write_data(struct sheet *sheet)
{
	struct json *json = &sheet->json;

	choose_weights(sheet);
	json_begin_block(json, REPORT_PART);
	write_facts(sheet);
	write_weights(sheet);
	write_warnings(sheet);
	printed_write(sheet);
	choices_write(sheet);
	timeline_write(sheet);
	processes_write(sheet);
	if (sheet->plan->compared)
		changes_write(sheet);
	json_end_block(json);

	scopes_write(sheet);

	json_begin_block(json, REPORT_PART);
	sheet_write_frames(sheet);
	sources_write(sheet);
	write_texts(json, "omissions", sheet->omissions.items, sheet->omissions.count);
	json_end_block(json);
}

/* Copy the skeleton up to a line that stands for something else. Returns what follows that. */
static const char *copy_up_to(FILE *out, const char *skeleton, const char *line)
{
	const char *found = strstr(skeleton, line);

	fwrite(skeleton, 1, (size_t)(found - skeleton), out);
	return found + strlen(line);
}

void html_write(FILE *out, const struct html_plan *plan)
{
	/* It stays reachable, so that a failure leaks nothing. */
	static struct sheet sheet;
	const char *rest = copy_up_to(out, html_skeleton, "@STYLE@\n");

	sheet = (struct sheet){ { out }, plan, plan->overview->trace };
	sheet.wanted = must_calloc(sheet.trace->functions.count, sizeof(*sheet.wanted));
	fputs(html_style, out);
	rest = copy_up_to(out, rest, "@DATA@\n");
	write_data(&sheet);
	rest = copy_up_to(out, rest, "@SCRIPT@\n");
	fputs(html_script, out);
	fputs(rest, out);
	sheet_release(&sheet);
}
