/* Sums a function's samples by the lines of its own text, and finds where that begins and ends. */
#include "report/table/annotation.h"

#include "common/program.h"

#include <stdlib.h>

/* Debug information does not say where a function ends, so its closing brace is looked for. */
enum { MOST_LINES_TO_BRACE = 40, LINES_AFTER_LAST_SAMPLE = 3, MOST_HEADING_LINES = 5 };

static int compare_lines(const void *left, const void *right)
{
	return COMPARE(((const struct annotated_line *)left)->line,
		       ((const struct annotated_line *)right)->line);
}

static void add(struct annotated_line *into, uint64_t samples, uint64_t sampled_ns)
{
	into->samples += samples;
	into->sampled_ns += sampled_ns;
}

static bool is_of(const struct profile *profile, const struct site *site, uint32_t function,
		  uint32_t piece)
{
	return site->function == function && profile->sections.items[site->section].piece == piece;
}

/* The file that defines the function, or else that of its hottest line. Equal texts are one string.
 */
static const char *choose_file(const struct profile *profile, uint32_t function, uint32_t piece)
{
	const char *path = NULL;

	array_each(site, profile->addresses.all)
		if (is_of(profile, site, function, piece) && site->source &&
		    (!path ||
		     site->source->own_file == profile->trace->functions.items[function].file))
			path = site->source->own_file;
	return path;
}

static void sum_lines(struct annotation *annotation, const struct profile *profile,
		      uint32_t function, uint32_t piece)
{
	size_t kept = 0;

	array_each(site, profile->addresses.all) {
		if (!is_of(profile, site, function, piece))
			continue;
		add(&annotation->all, site->samples, site->sampled_ns);
		if (site->source && site->source->own_file == annotation->path)
			array_push(annotation->sampled,
				   (struct annotated_line){ site->source->own_line, site->samples,
							    site->sampled_ns });
		else
			add(&annotation->elsewhere, site->samples, site->sampled_ns);
	}
	array_sort(annotation->sampled, compare_lines);
	array_each(line, annotation->sampled) {
		if (kept && annotation->sampled.items[kept - 1].line == line->line)
			add(&annotation->sampled.items[kept - 1], line->samples, line->sampled_ns);
		else
			annotation->sampled.items[kept++] = *line;
	}
	annotation->sampled.count = kept;
}

/* A function's first address often has the line of its opening brace, which follows its name. */
static uint64_t find_start(const struct source_file *source, uint64_t first)
{
	const char *text = source_file_line(source, first);

	if (!text || *text != '{')
		return first;
	for (uint64_t back = 1; back <= MOST_HEADING_LINES; back++) {
		text = source_file_line(source, first - back);
		if (text && *text != ' ')
			return first - back;
	}
	return first;
}

static uint64_t find_end(const struct source_file *source, uint64_t last_sampled)
{
	uint64_t end = last_sampled;

	for (uint64_t i = 0; i < MOST_LINES_TO_BRACE && source_file_line(source, last_sampled + i);
	     i++) {
		if (*source_file_line(source, last_sampled + i) == '}')
			return last_sampled + i;
		end = i <= LINES_AFTER_LAST_SAMPLE ? last_sampled + i : end;
	}
	return end;
}

void annotation_init(struct annotation *annotation, const struct profile *profile,
		     uint32_t function, uint32_t piece)
{
	const struct trace_function *known = &profile->trace->functions.items[function];
	uint64_t last_sampled;

	*annotation = (struct annotation){ choose_file(profile, function, piece) };
	sum_lines(annotation, profile, function, piece);
	if (!annotation->sampled.count)
		return;
	annotation->first_line = annotation->sampled.items[0].line;
	if (known->file == annotation->path && known->line && known->line < annotation->first_line)
		annotation->first_line = known->line;
	last_sampled = annotation->sampled.items[annotation->sampled.count - 1].line;
	source_file_init(&annotation->source, profile->trace, annotation->path, last_sampled);
	annotation->first_line = find_start(&annotation->source, annotation->first_line);
	annotation->last_line = find_end(&annotation->source, last_sampled);
}

void annotation_release(struct annotation *annotation)
{
	source_file_release(&annotation->source);
	free(annotation->sampled.items);
}

const struct annotated_line *annotation_at(const struct annotation *annotation, uint64_t line)
{
	return annotation->sampled.count ?
		       bsearch(&(struct annotated_line){ line }, annotation->sampled.items,
			       annotation->sampled.count, sizeof(struct annotated_line),
			       compare_lines) :
		       NULL;
}
