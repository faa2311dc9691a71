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

struct callgrind {
	FILE *out;
	const struct profile *profile;
	struct map numbers[NAME_KINDS];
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

static void put_costs(FILE *out, uint64_t line, const struct row *row, bool inclusive)
{
	fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", line,
		row->time_ns[inclusive ? ELAPSED_INCLUSIVE : ELAPSED_EXCLUSIVE],
		row->time_ns[inclusive ? APPLICATION_INCLUSIVE : APPLICATION_EXCLUSIVE]);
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
	/*
	 * A frame that a slice begins within has no call, but readers take its time for the
	 * caller's own then.
	 */
	if (!is_root)
		fprintf(callgrind->out, "calls=%" PRIu64 " %" PRIu64 "\n", row->calls + !row->calls,
			shown->line);
	put_costs(callgrind->out, root->line, row, !is_root);
}

static void write_callgrind(FILE *out, const struct profile *profile, enum weight weight)
{
	struct callgrind callgrind = { out, profile };

	(void)weight;
	fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd:", out);
	put_line(out, trace_property(profile->trace, 0, PROPERTY_COMMAND));
	fprintf(out,
		"positions: line\n"
		"event: Elapsed : Elapsed time (ns)\n"
		"event: CPU : Application time (ns)\n"
		"events: Elapsed CPU\n"
		"summary: %" PRIu64 " %" PRIu64 "\n",
		profile->totals.elapsed_ns, profile->totals.application_ns);
	array_each(link, profile->links)
		if (link->kind != LINK_CALLER)
			put_link(&callgrind, link);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		map_release(&callgrind.numbers[kind]);
}

const struct exporter callgrind_exporter = {
	.word = "callgrind",
	.extension = "callgrind",
	.write = write_callgrind,
	.needs_callers = true,
};
