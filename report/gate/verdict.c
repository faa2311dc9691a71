/* Writes a gate's checks as text, as JUnit XML and as Markdown, in the same sentences. */
#include "report/gate/verdict.h"
#include "common/text.h"
#include "common/units.h"
#include "common/xml.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FINDINGS = 10 };

static const char *const labels[] = {
	[OUTCOME_PASSED] = "pass",
	[OUTCOME_NOISY] = "NOISY",
	[OUTCOME_FAILED] = "FAIL",
};

/* What a noisy check is in JUnit XML. */
static const char *const noise_elements[] = {
	[NOISE_IS_UNDECIDED] = "error",
	[NOISE_PASSES] = "skipped",
	[NOISE_FAILS] = "failure",
};

static char *describe_side(const struct gate *gate, int side)
{
	size_t runs = gate->runs[side].all.count;
	const struct gate_run *first = gate->runs[side].all.items;
	char *title = run_title(first), *text;

	if (runs > 1)
		text = must_format("%s%zu runs",
				   gate->jury.method == BY_MEDIANS ? "the median of " : "", runs);
	else
		text = must_format("%s%s", first->trace->files.count > 1 ? "the sum of " : "",
				   title);
	free(title);
	return text;
}

static char *describe_gate(const struct gate *gate)
{
	char *checked = describe_side(gate, CHECKED);
	char *baseline = gate->runs[BASELINE].all.count ? describe_side(gate, BASELINE) : NULL;
	char manner[64] = "", *text;

	if (gate->jury.method != BY_MEDIANS)
		snprintf(manner, sizeof(manner), "%s, with %g%% confidence",
			 gate->jury.method == BY_PAIRS ? " in pairs" : "", gate->jury.confidence);
	text = must_format("%s, on %s%s%s%s", gate->budget->path, checked,
			   baseline ? ", against " : "", baseline ? baseline : "", manner);
	free(checked);
	free(baseline);
	return text;
}

static char *describe_outcome(const struct gate *gate)
{
	size_t failures = gate_failures(gate), noisy = gate_count(gate, OUTCOME_NOISY);

	if (noisy && failures)
		return must_format("%zu of %zu checks failed, and %zu %s too noisy to tell",
				   failures, gate->checks.count, noisy, plural(noisy, "is", "are"));
	if (noisy)
		return must_format("%zu of %zu checks %s too noisy to tell", noisy,
				   gate->checks.count, plural(noisy, "is", "are"));
	return failures ? must_format("%zu of %zu checks failed", failures, gate->checks.count) :
			  must_format("All %zu checks passed", gate->checks.count);
}

static char *describe_check(const struct check *check)
{
	return check->line ? must_format("%s (line %ld)", check->title, check->line) :
			     must_strdup(check->title);
}

static void each_line(const struct check *check,
		      void (*put)(void *context, int indent, const char *text), void *context)
{
	for (size_t i = 0; i < check->findings.count && i < MAX_FINDINGS; i++) {
		put(context, 0, check->findings.items[i].text);
		array_each(caller, check->findings.items[i].callers)
			put(context, 2, *caller);
	}
	if (check->findings.count > MAX_FINDINGS) {
		char *rest = must_format("and %s more",
					 figure_count(check->findings.count - MAX_FINDINGS).text);

		put(context, 0, rest);
		free(rest);
	}
}

/* In a log, a line that is not wrapped can be searched for. */
static void put_on_page(void *context, int indent, const char *text)
{
	struct page *page = context;

	page_paragraph(page, STYLE_PLAIN, indent ? "        " : "      ", "%s", text);
}

void verdict_text(struct page *page, const struct gate *gate)
{
	char *heading = describe_gate(gate), *outcome = describe_outcome(gate);
	bool has_passed = gate_count(gate, OUTCOME_PASSED) == gate->checks.count;

	page->text_width = page->width;
	page_paragraph(page, STYLE_STRONG, "", "%s", heading);
	page_end_line(page);
	array_each(check, gate->checks) {
		char *title = describe_check(check);

		page_left(page, check->findings.count ? STYLE_WARNING : STYLE_BUSY, 6,
			  labels[check_outcome(check)]);
		page_hanging(page, STYLE_STRONG, 6, title);
		each_line(check, put_on_page, page);
		if (!check->findings.count && check->closest)
			page_paragraph(page, STYLE_FAINT, "      ", "%s", check->closest);
		free(title);
	}
	page_end_line(page);
	page_paragraph(page, has_passed ? STYLE_BUSY : STYLE_WARNING, "", "%s", outcome);
	free(heading);
	free(outcome);
}

static void put_on_stream(void *out, int indent, const char *text)
{
	char *clean = must(text_clean(text, TEXT_LINE));

	fprintf(out, "%*s%s\n", indent, "", clean);
	free(clean);
}

static char *details_of(const struct check *check)
{
	char *text = NULL;
	FILE *out = must_open_text(&text);

	each_line(check, put_on_stream, out);
	fclose(out);
	return text;
}

/* Servers follow a case by its name, so that has no line number unless another has the same. */
static void put_case(xmlTextWriter *writer, const struct gate *gate, const struct check *check)
{
	char *details = details_of(check), *numbered = NULL;

	for (const struct check *other = gate->checks.items; !numbered && other < check; other++)
		numbered = strcmp(other->title, check->title) ? NULL : describe_check(check);
	xml_begin(writer, "testcase");
	xml_text(writer, "name", numbered ? numbered : check->title);
	xml_text(writer, "classname", path_base_name(gate->budget->path));
	xml_text(writer, "file", gate->budget->path);
	if (check->line)
		xml_number(writer, "line", (uint64_t)check->line);
	if (check->findings.count) {
		bool is_noisy = check_outcome(check) == OUTCOME_NOISY;

		xml_begin(writer, is_noisy ? noise_elements[gate->noise] : "failure");
		xml_text(writer, "message", check->findings.items[0].text);
		if (!is_noisy || gate->noise != NOISE_PASSES)
			xml_plain(writer, "type", is_noisy ? "noise" : "budget");
		xml_content(writer, details);
		xml_end(writer);
	} else if (check->closest) {
		xml_begin(writer, "system-out");
		xml_content(writer, check->closest);
		xml_end(writer);
	}
	xml_end(writer);
	free(details);
	free(numbered);
}

static void put_totals(xmlTextWriter *writer, const struct gate *gate, const char *name)
{
	size_t noisy = gate_count(gate, OUTCOME_NOISY);

	xml_text(writer, "name", name);
	xml_number(writer, "tests", gate->checks.count);
	xml_number(writer, "failures",
		   gate_failures(gate) + (gate->noise == NOISE_FAILS ? noisy : 0));
	xml_number(writer, "errors", gate->noise == NOISE_IS_UNDECIDED ? noisy : 0);
	if (gate->noise == NOISE_PASSES)
		xml_number(writer, "skipped", noisy);
}

void verdict_junit(FILE *out, const struct gate *gate)
{
	xmlTextWriter *writer = xml_open(out, "testsuites");

	put_totals(writer, gate, "vsperf");
	xml_begin(writer, "testsuite");
	put_totals(writer, gate, gate->budget->path);
	array_each(check, gate->checks)
		put_case(writer, gate, check);
	xml_close(writer);
}

/* More backticks than the text has in a row. */
static void put_fence(FILE *out, const char *text, size_t least)
{
	for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
		least = strspn(at, "`") < least ? least : strspn(at, "`") + 1;
	while (least--)
		putc('`', out);
}

/* As code, in which nothing is markup, a link or a mention. A bar would end a table's cell. */
static void put_code(FILE *out, const char *text, bool in_cell)
{
	char *clean = must(text_clean(text, TEXT_LINE));

	put_fence(out, clean, 1);
	putc(' ', out);
	for (const char *at = clean; *at; at++) {
		if (in_cell && (*at == '|' || (*at == '\\' && at[1] == '|')))
			fputs(*at == '|' ? "\\|" : "\\x5c", out);
		else
			putc(*at, out);
	}
	putc(' ', out);
	put_fence(out, clean, 1);
	free(clean);
}

static void put_failure(FILE *out, const struct check *check)
{
	char *title = describe_check(check), *details = details_of(check);

	fputs("\n### ", out);
	put_code(out, title, false);
	fputs("\n\n", out);
	put_fence(out, details, 3);
	fprintf(out, "\n%s", details);
	put_fence(out, details, 3);
	putc('\n', out);
	free(title);
	free(details);
}

void verdict_markdown(FILE *out, const struct gate *gate)
{
	char *heading = describe_gate(gate), *outcome = describe_outcome(gate);

	fprintf(out, "## Performance budget: %s\n\n", outcome);
	put_code(out, heading, false);
	fputs("\n\n| result | check | figure |\n|---|---|---|\n", out);
	array_each(check, gate->checks) {
		const char *figure =
			check->findings.count ? check->findings.items[0].text : check->closest;

		fprintf(out, check->findings.count ? "| **%s** | " : "| %s | ",
			labels[check_outcome(check)]);
		if (check->line)
			put_code(out, check->title, true);
		else
			fputs(check->title, out);
		fputs(" | ", out);
		if (figure)
			put_code(out, figure, true);
		fputs(" |\n", out);
	}
	array_each(check, gate->checks)
		if (check->findings.count)
			put_failure(out, check);
	free(heading);
	free(outcome);
}
