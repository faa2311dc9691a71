/* Prints the hottest lines, and a function's source with the samples of each line. */
#include "common/text.h"
#include "common/units.h"
#include "report/table/annotation.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	LINE_ROWS = 30,
	SAMPLES_WIDTH = 9,
	TIME_WIDTH = 10,
	SHARE_WIDTH = SAMPLE_FIGURES_WIDTH - SAMPLES_WIDTH - TIME_WIDTH,
	NUMBER_WIDTH = 7,
	GAP = 2,
	LEAST_NAME_WIDTH = 12,
	/* In a longer function, only the lines near a sample are shown. */
	WHOLE_FUNCTION_LINES = 100,
	CONTEXT_LINES = 3,
};

void print_site(struct page *page, const struct trace *trace, const struct site *site, size_t width)
{
	const struct trace_line *source = site->source;
	char *place =
		source ? must_format("%s:%" PRIu64, path_base_name(source->file), source->line) :
			 must_strdup("(no line)");
	char *clean = must(text_clean(place, TEXT_TERMINAL));
	char *name = must(text_clean(trace->functions.items[site->function].name, TEXT_TERMINAL));
	size_t most = width - LEAST_NAME_WIDTH - strlen(" in ");
	size_t used = text_width(clean) < most ? text_width(clean) : most;

	page_left(page, STYLE_PLAIN, used, place);
	page_left(page, STYLE_FAINT, 0, " in ");
	page_function(page, STYLE_PLAIN, width - used - strlen(" in "), name);
	free(name);
	free(clean);
	free(place);
}

static int hottest_first(const void *left, const void *right)
{
	const struct site *a = *(const struct site *const *)left;
	const struct site *b = *(const struct site *const *)right;

	return a->sampled_ns != b->sampled_ns ? COMPARE(b->sampled_ns, a->sampled_ns) :
						COMPARE(a, b);
}

void print_sample_headings(struct page *page)
{
	page_right(page, STYLE_FAINT, SAMPLES_WIDTH, "samples");
	page_right(page, STYLE_FAINT, TIME_WIDTH, "cpu");
	page_right(page, STYLE_FAINT, SHARE_WIDTH, "share");
}

void print_sample_figures(struct page *page, uint64_t samples, uint64_t ns, uint64_t whole_ns)
{
	page_right(page, STYLE_PLAIN, SAMPLES_WIDTH, figure_count(samples).text);
	figure_put_time(page, TIME_WIDTH, ns, sampling_error_ns(ns, samples));
	page_right(page, STYLE_PLAIN, SHARE_WIDTH, figure_share(share_of(ns, whole_ns)).text);
}

/* Returns how many are left out. */
static size_t put_lines(struct page *page, const struct profile *profile, uint32_t piece,
			const struct print_options *options)
{
	uint64_t whole_ns = profile_whole(profile, piece)->sampled_ns;
	uint64_t top = options->top	      ? options->top :
		       options->has_threshold ? UINT64_MAX :
						LINE_ROWS;
	size_t used = SAMPLE_FIGURES_WIDTH + GAP, shown = 0;
	ARRAY(const struct site *) sites = { 0 };

	array_each(site, profile->lines.all)
		if (profile->sections.items[site->section].piece == piece)
			array_push(sites, site);
	if (!sites.count)
		return 0;
	array_sort(sites, hottest_first);
	print_piece(page, profile, piece);
	print_sample_headings(page);
	page_skip(page, GAP);
	page_left(page, STYLE_FAINT, 0, "line");
	page_end_line(page);
	for (; shown < sites.count && shown < top; shown++) {
		const struct site *site = sites.items[shown];

		if (share_of(site->sampled_ns, whole_ns) < options->threshold)
			break;
		print_sample_figures(page, site->samples, site->sampled_ns, whole_ns);
		page_skip(page, GAP);
		print_site(page, profile->trace, site,
			   (page->width > PAGE_WIDTH ? page->width : PAGE_WIDTH) - used);
		page_end_line(page);
	}
	free(sites.items);
	return sites.count - shown;
}

/* The first section of each piece. */
static bool begins_piece(const struct profile *profile, const struct section *section)
{
	return section == profile->sections.items || section->piece != section[-1].piece;
}

void print_lines(struct page *page, const struct profile *profile,
		 const struct print_options *options)
{
	size_t left_out = 0;

	array_each(section, profile->sections)
		if (begins_piece(profile, section))
			left_out += put_lines(page, profile, section->piece, options);
	if (!profile->lines.all.count)
		page_paragraph(page, STYLE_PLAIN, "", "No sample fell in this part of the run.");
	if (left_out)
		page_paragraph(page, STYLE_FAINT, "",
			       "%s more %s left out; see /threshold and /top",
			       figure_count(left_out).text, plural(left_out, "row is", "rows are"));
	figures_explain_uncertain(page, profile->trace);
}

static void put_source_line(struct page *page, const struct annotation *annotation, uint64_t line)
{
	const struct annotated_line *sampled = annotation_at(annotation, line);
	const char *text = source_file_line(&annotation->source, line);
	char number[CELL_MAX_BYTES];

	if (sampled)
		print_sample_figures(page, sampled->samples, sampled->sampled_ns,
				     annotation->all.sampled_ns);
	else
		page_skip(page, SAMPLE_FIGURES_WIDTH);
	cell_print(number, (struct cell){ CELL_NUMBER, line });
	page_right(page, STYLE_FAINT, NUMBER_WIDTH, number);
	page_skip(page, GAP);
	page_left(page, sampled ? STYLE_STRONG : STYLE_PLAIN, 0, text ? text : "");
	page_end_line(page);
}

/* The lines from first up to end, which have no samples. */
static void put_cold_lines(struct page *page, const struct annotation *annotation, uint64_t first,
			   uint64_t end)
{
	bool is_whole = annotation->last_line - annotation->first_line < WHOLE_FUNCTION_LINES;

	for (uint64_t line = first; line < end && source_file_line(&annotation->source, line);
	     line++) {
		if (!is_whole && line == first + CONTEXT_LINES && end - line > CONTEXT_LINES + 1) {
			page_skip(page, SAMPLE_FIGURES_WIDTH);
			page_right(page, STYLE_FAINT, NUMBER_WIDTH, "...");
			page_end_line(page);
			line = end - CONTEXT_LINES;
		}
		put_source_line(page, annotation, line);
	}
}

static void put_source(struct page *page, const struct annotation *annotation)
{
	uint64_t next = annotation->first_line;

	if (annotation->source.problem)
		page_paragraph(page, STYLE_WARNING, "! ", "%s", annotation->source.problem);
	print_sample_headings(page);
	page_right(page, STYLE_FAINT, NUMBER_WIDTH, "line");
	page_skip(page, GAP);
	page_left(page, STYLE_FAINT, 0, annotation->path);
	page_end_line(page);
	array_each(sampled, annotation->sampled) {
		put_cold_lines(page, annotation, next, sampled->line);
		put_source_line(page, annotation, sampled->line);
		next = sampled->line + 1;
	}
	put_cold_lines(page, annotation, next, annotation->last_line + 1);
	if (!annotation->elsewhere.samples)
		return;
	print_sample_figures(page, annotation->elsewhere.samples, annotation->elsewhere.sampled_ns,
			     annotation->all.sampled_ns);
	page_skip(page, NUMBER_WIDTH + GAP);
	page_left(page, STYLE_FAINT, 0, "(with no line in this file)");
	page_end_line(page);
}

static void put_function(struct page *page, const struct profile *profile, uint32_t function,
			 uint32_t piece)
{
	const struct trace_function *known = &profile->trace->functions.items[function];
	struct annotation annotation;

	annotation_init(&annotation, profile, function, piece);
	page_paragraph(page, STYLE_STRONG, "", "%s: %s %s in its own code, %s of all", known->name,
		       figure_count(annotation.all.samples).text,
		       plural(annotation.all.samples, "sample", "samples"),
		       figure_share(share_of(annotation.all.sampled_ns,
					     profile_whole(profile, piece)->sampled_ns))
			       .text);
	if (annotation.path)
		put_source(page, &annotation);
	else
		page_paragraph(page, STYLE_WARNING, "! ",
			       "its lines are unknown; build it with -g, or install its debug "
			       "file, and record again");
	annotation_release(&annotation);
}

void print_annotated(struct page *page, const struct profile *profile,
		     const struct print_options *options)
{
	/* By function: the piece in which it was last printed, plus 1. */
	uint32_t *printed = must_calloc(profile->trace->functions.count, sizeof(*printed));
	uint32_t piece = NO_INDEX;

	array_each(site, profile->lines.all) {
		uint32_t next = profile->sections.items[site->section].piece;

		if (!options->matches[site->function] || printed[site->function] == next + 1)
			continue;
		printed[site->function] = next + 1;
		if (next != piece)
			print_piece(page, profile, piece = next);
		else
			page_end_line(page);
		put_function(page, profile, site->function, piece);
	}
	if (piece == NO_INDEX)
		page_paragraph(
			page, STYLE_PLAIN, "",
			"No sample fell in such a function's own code in this part of the run.");
	figures_explain_uncertain(page, profile->trace);
	free(printed);
}
