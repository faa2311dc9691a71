/*
 * A flame graph as one SVG file, with its roots at the top. Each frame is a viewport of its own,
 * which clips its name, so the picture is right even where scripts do not run.
 */
#include "common/units.h"
#include "common/xml.h"
#include "report/export/exporters.h"
#include "report/table/columns.h"

#include <stdlib.h>
#include <string.h>

enum {
	TOP_PIXELS = 58,
	ROW_PIXELS = 18,
	/* Browsers slow down beyond these. What is left out stays in the width of its caller. */
	MAX_FRAMES = 20000,
	MAX_LEVELS = 1000,
};

static const char script[] =
#include "flamegraph_script.h"
	;

static const char style[] = "\n"
			    ":root { background: #fff; font: 12px sans-serif }\n"
			    ".frame { cursor: pointer }\n"
			    ".frame rect { stroke: #fff }\n"
			    ".frame:hover rect { stroke: #000 }\n"
			    ".match rect { fill: #e87bf0 }\n"
			    ".above { opacity: 0.5 }\n"
			    ".hidden { display: none }\n"
			    "#heading { font-size: 15px; font-weight: bold }\n"
			    "#reset { cursor: pointer; color: #0645ad }\n"
			    "#bar { text-align: right; padding: 5px 8px }\n"
			    "#bar * { margin-left: 12px }\n";

struct graph {
	xmlTextWriter *writer;
	const struct profile *profile;
	unsigned weight;
	uint64_t *weights; /* by row, with all below it */
	uint64_t total, least;
	uint32_t levels;
};

static void weigh(struct graph *graph)
{
	const struct rows *tree = &graph->profile->tree;
	uint64_t *from = must_calloc(tree->all.count + 1, sizeof(*from));

	graph->weights = must_calloc(tree->all.count, sizeof(*graph->weights));
	for (size_t i = tree->all.count; i--;) {
		from[i] = from[i + 1] +
			  row_own_weight(graph->profile, &tree->all.items[i], graph->weight);
		graph->weights[i] = from[i] - from[i + 1 + tree->all.items[i].descendants];
	}
	graph->total = from[0];
	free(from);
}

static bool is_drawn(const struct graph *graph, size_t index)
{
	return graph->weights[index] >= graph->least &&
	       graph->profile->tree.all.items[index].level < MAX_LEVELS;
}

static void choose_least(struct graph *graph)
{
	const struct rows *tree = &graph->profile->tree;

	for (graph->least = 1;; graph->least += graph->least / 2 + 1) {
		size_t frames = 0;

		graph->levels = 1;
		for (size_t i = 0; i < tree->all.count; i++) {
			frames += is_drawn(graph, i);
			if (is_drawn(graph, i) && tree->all.items[i].level + 2 > graph->levels)
				graph->levels = tree->all.items[i].level + 2;
		}
		if (frames <= MAX_FRAMES || graph->least > graph->total / 2)
			return;
	}
}

static PRINTF(3, 4) void put_attribute(const struct graph *graph, const char *name,
				       const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	value = must_vformat(format, args);
	va_end(args);
	xml_plain(graph->writer, name, value);
	free(value);
}

static double percent_of(const struct graph *graph, uint64_t weight)
{
	return graph->total ? 100.0 * (double)weight / (double)graph->total : 100;
}

static void put_element(const struct graph *graph, const char *element, const char *text)
{
	xml_begin(graph->writer, element);
	xml_content(graph->writer, text);
	xml_end(graph->writer);
}

static void begin_text(const struct graph *graph, uint64_t x, uint64_t y)
{
	xml_begin(graph->writer, "text");
	xml_number(graph->writer, "x", x);
	xml_number(graph->writer, "y", y);
}

/* One name has one colour, in every graph. */
static void put_colour(const struct graph *graph, const char *name, bool is_function)
{
	uint64_t hash = 0;

	for (; *name; name++)
		hash = map_hash(hash << 8 | (uint8_t)*name);
	if (is_function)
		put_attribute(graph, "fill", "#%02x%02x%02x", 245 + (unsigned)(hash % 11),
			      150 + (unsigned)(hash / 11 % 75), 80 + (unsigned)(hash / 825 % 50));
	else
		xml_plain(graph->writer, "fill", "#d5dbe3");
}

static char *label_of(const struct profile *profile, const struct row *row)
{
	char *name = frame_name(profile, row);
	const char *distinction =
		row->function == NO_INDEX ?
			NULL :
			profile->trace->functions.items[row->function].distinction;
	char *label = distinction ? must_format("%s (%s)", name, distinction) :
				    must_format("%s%s", name,
						row_is_inlined(profile, row) ? INLINED_NOTE : "");

	free(name);
	return label;
}

static char *describe_row(const struct row *row)
{
	if (row->unknown & UNKNOWN_CALLS)
		return must_format(", in %s %s", figure_count(row->samples[INCLUSIVE]).text,
				   plural(row->samples[INCLUSIVE], "sample", "samples"));
	return must_format(", in %s%s %s", row->is_partial ? "at least " : "",
			   figure_count(row->calls).text, plural(row->calls, "call", "calls"));
}

static char *describe_weight(const struct graph *graph, uint64_t weight)
{
	uint32_t meter = graph->weight - WEIGHT_METERS;

	if (graph->weight < WEIGHT_CALLS)
		return must_strdup(figure_time(weight).text);
	if (graph->weight == WEIGHT_CALLS)
		return must_format("%s calls", figure_count(weight).text);
	if (meter_unit(meter) != UNIT_COUNT)
		return must_strdup(meter_figure(meter, weight).text);
	return must_format("%s %s", figure_count(weight).text,
			   meter_title(graph->profile->trace, meter));
}

/* row is NULL for the frame that holds all others. */
static void put_frame(const struct graph *graph, const struct row *row, uint64_t start,
		      uint64_t weight)
{
	char *name = row ? label_of(graph->profile, row) : must_strdup("all");
	bool is_function = row && row->function != NO_INDEX;
	char *amount = describe_weight(graph, weight);
	uint64_t level = row ? row->level + 1 : 0;
	char *own = is_function ? describe_row(row) : NULL;
	char *title = must_format("%s: %s, %.2f%%%s", name, amount, percent_of(graph, weight),
				  own ? own : "");

	xml_begin(graph->writer, "svg");
	xml_plain(graph->writer, "class", "frame");
	put_attribute(graph, "x", "%.4f%%", start ? percent_of(graph, start) : 0);
	put_attribute(graph, "width", "%.4f%%", percent_of(graph, weight));
	xml_number(graph->writer, "y", TOP_PIXELS + level * ROW_PIXELS);
	xml_number(graph->writer, "height", ROW_PIXELS);
	xml_number(graph->writer, "data-start", start);
	xml_number(graph->writer, "data-weight", weight);
	xml_number(graph->writer, "data-level", level);
	put_element(graph, "title", title);
	xml_begin(graph->writer, "rect");
	xml_plain(graph->writer, "width", "100%");
	xml_plain(graph->writer, "height", "100%");
	put_colour(graph, name, is_function);
	xml_end(graph->writer);
	begin_text(graph, 4, 13);
	xml_content(graph->writer, name);
	xml_end(graph->writer);
	xml_end(graph->writer);
	free(title);
	free(own);
	free(amount);
	free(name);
}

static void put_frames(const struct graph *graph)
{
	const struct rows *tree = &graph->profile->tree;
	uint64_t starts[MAX_LEVELS + 1] = { 0 }; /* of the next frame at each level */

	put_frame(graph, NULL, 0, graph->total);
	for (size_t i = 0; i < tree->all.count; i++) {
		const struct row *row = &tree->all.items[i];

		if (!is_drawn(graph, i))
			continue;
		put_frame(graph, row, starts[row->level], graph->weights[i]);
		starts[row->level + 1] = starts[row->level];
		starts[row->level] += graph->weights[i];
	}
}

static void put_span(const struct graph *graph, const char *id, const char *text)
{
	xml_begin(graph->writer, "span");
	xml_plain(graph->writer, "id", id);
	if (*text)
		xml_plain(graph->writer, "class", "hidden");
	xml_content(graph->writer, text);
	xml_end(graph->writer);
}

static void put_bar(const struct graph *graph)
{
	xml_begin(graph->writer, "foreignObject");
	xml_plain(graph->writer, "width", "100%");
	xml_number(graph->writer, "height", TOP_PIXELS / 2 + 4);
	xml_begin(graph->writer, "div");
	xml_plain(graph->writer, "xmlns", "http://www.w3.org/1999/xhtml");
	xml_plain(graph->writer, "id", "bar");
	put_span(graph, "reset", "Zoom out");
	put_span(graph, "found", "");
	xml_begin(graph->writer, "input");
	xml_plain(graph->writer, "id", "query");
	xml_plain(graph->writer, "placeholder", "Search (/)");
	xml_end(graph->writer);
	xml_end(graph->writer);
	xml_end(graph->writer);
}

static void put_heading(const struct graph *graph)
{
	static const char *const words[] = { "elapsed time", "time on the CPU", "calls" };
	const struct profile *profile = graph->profile;
	char *heading =
		must_format("%s%s: %s%s%s", profile->trace->files.items[0].path,
			    profile->trace->files.count > 1 ? " and more" : "",
			    graph->weight < WEIGHT_METERS ?
				    words[graph->weight] :
				    meter_title(profile->trace, graph->weight - WEIGHT_METERS),
			    cut_is_partial(&profile->query.cut) ? ", in a slice" : "",
			    profile->faults.count ? " (incomplete)" : "");

	put_element(graph, "title", heading);
	put_element(graph, "style", style);
	begin_text(graph, 8, 21);
	xml_plain(graph->writer, "id", "heading");
	xml_content(graph->writer, heading);
	xml_end(graph->writer);
	begin_text(graph, 8, TOP_PIXELS - 10);
	xml_plain(graph->writer, "id", "details");
	xml_content(graph->writer, "Click a frame to zoom in.");
	xml_end(graph->writer);
	put_bar(graph);
	free(heading);
}

static void write_flamegraph(FILE *out, const struct profile *profile, unsigned weight)
{
	struct graph graph = { xml_open(out, "svg"), profile, weight };

	weigh(&graph);
	choose_least(&graph);
	xml_plain(graph.writer, "xmlns", "http://www.w3.org/2000/svg");
	xml_plain(graph.writer, "width", "100%");
	xml_number(graph.writer, "height", TOP_PIXELS + ((uint64_t)graph.levels + 1) * ROW_PIXELS);
	put_heading(&graph);
	put_frames(&graph);
	put_element(&graph, "script", script);
	xml_close(graph.writer);
	free(graph.weights);
}

const struct exporter flamegraph_exporter = {
	.word = "flamegraph",
	.extension = "svg",
	.write = write_flamegraph,
	.has_stacks = true,
};
