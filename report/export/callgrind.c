/*
 * Exports Valgrind's profile format. Each name is given once, with a number that stands for it
 * after that.
 */
#include "common/program.h"
#include "common/text.h"
#include "libvsp/properties.h"
#include "report/export/exporters.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OBJECT, SOURCE, FUNCTION, NAME_KINDS };

#define UNCOUNTED_PAIRS \
	"the format needs a count for each pair, so one that was not counted shows 1 call"

struct callgrind {
	FILE *out;
	const struct profile *profile;
	struct map numbers[NAME_KINDS];
	struct map
		first_lines;  /* by section and function: an index of the profile's lines, plus 1 */
	uint32_t *next_lines; /* by index: likewise, the same function's next */
};

static void put_line(FILE *out, const char *text)
{
	char *clean = must(text_clean(*text ? text : "???", TEXT_LINE));

	fprintf(out, " %s\n", clean);
	free(clean);
}

/* Equal texts are one string in a trace. */
static void put_name(struct callgrind *callgrind, const char *key, int kind, const char *name)
{
	struct map *numbers = &callgrind->numbers[kind];
	size_t known = numbers->count;
	uint32_t number = map_number(numbers, (uintptr_t)name);

	must_succeed(number);
	fprintf(callgrind->out, "%s=(%u)", key, number);
	if (number > known)
		put_line(callgrind->out, name);
	else
		putc('\n', callgrind->out);
}

static void put_costs(FILE *out, uint64_t line, uint64_t elapsed_ns, uint64_t cpu_ns)
{
	fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", line, elapsed_ns, cpu_ns);
}

static void chain_lines(struct callgrind *callgrind)
{
	const struct sites *lines = &callgrind->profile->lines;

	callgrind->next_lines = must_calloc(lines->all.count, sizeof(uint32_t));
	for (uint32_t i = (uint32_t)lines->all.count; i--;) {
		uint64_t key = map_pair(lines->all.items[i].section, lines->all.items[i].function);

		callgrind->next_lines[i] = map_get(&callgrind->first_lines, key);
		must_succeed(map_put(&callgrind->first_lines, key, i + 1));
	}
}

/* A function's own time goes to the lines that were sampled, and the rest to its first. */
static void put_own_costs(struct callgrind *callgrind, const struct row *row)
{
	const struct site *lines = callgrind->profile->lines.all.items;
	const struct trace_function *function =
		&callgrind->profile->trace->functions.items[row->function];
	uint32_t first = map_get(&callgrind->first_lines, map_pair(row->section, row->function));
	uint64_t cpu_ns = row->time_ns[APPLICATION_EXCLUSIVE], whole_ns = 0, given_ns = 0;
	const char *file = function->file;

	for (uint32_t at = first; at; at = callgrind->next_lines[at - 1])
		whole_ns += lines[at - 1].sampled_ns;
	for (uint32_t at = first; at; at = callgrind->next_lines[at - 1]) {
		const struct trace_line *source = lines[at - 1].source;
		uint64_t ns = sampled_part_ns(cpu_ns, lines[at - 1].sampled_ns, whole_ns);

		if (!source)
			continue;
		if (source->file != file)
			put_name(callgrind, "fi", SOURCE, file = source->file);
		put_costs(callgrind->out, source->line, ns, ns);
		given_ns += ns;
	}
	if (file != function->file)
		put_name(callgrind, "fe", SOURCE, function->file);
	put_costs(callgrind->out, function->line, row->time_ns[ELAPSED_EXCLUSIVE] - given_ns,
		  cpu_ns - given_ns);
}

static void put_link(struct callgrind *callgrind, const struct link *link)
{
	const struct profile *profile = callgrind->profile;
	const struct trace_function *root = &profile->trace->functions.items[link->root];
	const struct trace_function *shown = &profile->trace->functions.items[link->shown];
	bool is_root = link->kind == LINK_ROOT;
	const struct row *row =
		&(is_root ? &profile->functions : &profile->edges)->all.items[link->row];

	if (is_root)
		putc('\n', callgrind->out);
	put_name(callgrind, is_root ? "ob" : "cob", OBJECT, shown->module_path);
	put_name(callgrind, is_root ? "fl" : "cfl", SOURCE, shown->file);
	put_name(callgrind, is_root ? "fn" : "cfn", FUNCTION, shown->name);
	if (is_root) {
		put_own_costs(callgrind, row);
		return;
	}
	/*
	 * A frame that a slice begins within has no call, nor has a pair that only samples saw, but
	 * readers take its time for the caller's own then.
	 */
	fprintf(callgrind->out, "calls=%" PRIu64 " %" PRIu64 "\n", row->calls + !row->calls,
		shown->line);
	put_costs(callgrind->out, root->line, row->time_ns[ELAPSED_INCLUSIVE],
		  row->time_ns[APPLICATION_INCLUSIVE]);
}

static bool has_uncounted_pairs(const struct profile *profile)
{
	array_each(edge, profile->edges.all)
		if (edge->unknown & UNKNOWN_CALLS)
			return true;
	return false;
}

static void warn_of_uncounted(const struct profile *profile)
{
	if (has_uncounted_pairs(profile))
		say("warning: " UNCOUNTED_PAIRS);
}

static void write_callgrind(FILE *out, const struct profile *profile, unsigned weight)
{
	struct callgrind callgrind = { out, profile };

	(void)weight;
	fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd:", out);
	put_line(out, trace_property(profile->trace, 0, PROPERTY_COMMAND));
	if (has_uncounted_pairs(profile))
		fputs("desc: Calls: " UNCOUNTED_PAIRS "\n", out);
	fprintf(out,
		"positions: line\n"
		"event: Elapsed : Elapsed time (ns)\n"
		"event: CPU : Application time (ns)\n"
		"events: Elapsed CPU\n"
		"summary: %" PRIu64 " %" PRIu64 "\n",
		profile->totals.elapsed_ns, profile->totals.application_ns);
	chain_lines(&callgrind);
	array_each(link, profile->links)
		if (link->kind != LINK_CALLER)
			put_link(&callgrind, link);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		map_release(&callgrind.numbers[kind]);
	map_release(&callgrind.first_lines);
	free(callgrind.next_lines);
}

const struct exporter callgrind_exporter = {
	.word = "callgrind",
	.extension = "callgrind",
	.write = write_callgrind,
	.warn = warn_of_uncounted,
	.needs_callers = true,
};
