/*
 * Exports folded stacks: a line for each call path, with its frames parted by semicolons, and then
 * its own weight.
 */
#include "common/program.h"
#include "report/export/exporters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* As flamegraph.pl knows an inlined frame. */
#define INLINED_SUFFIX "_[i]"

/* Readers take a last word that is a number for a second weight, and one like _[k] for a colour. */
static bool has_meaning(const char *name, const char *at)
{
	if (*at == ' ')
		return !at[1 + strspn(at + 1, "0123456789.")] || at == name;
	return *at == ';' || (*at == '_' && at[1] == '[' && at[2] && !strcmp(at + 3, "]"));
}

static void write_folded(FILE *out, const struct profile *profile, unsigned weight)
{
	ARRAY(size_t) ends = { 0 }; /* of the path, by level */
	ARRAY(char) path = { 0 };

	array_each(row, profile->tree.all) {
		char *name = frame_name(profile, row);

		ends.count = row->level;
		path.count = row->level && ends.items ? ends.items[row->level - 1] : 0;
		must_succeed(array_reserve(path, path.count + 4 * strlen(name) +
							 sizeof(";" INLINED_SUFFIX)) &&
			     path.items);
		if (row->level)
			path.items[path.count++] = ';';
		for (const char *at = name; *at; at++) {
			if (has_meaning(name, at))
				path.count +=
					(size_t)sprintf(path.items + path.count, "\\x%02x", *at);
			else
				path.items[path.count++] = *at;
		}
		if (row_is_inlined(profile, row))
			path.count += (size_t)sprintf(path.items + path.count, INLINED_SUFFIX);
		array_push(ends, path.count);
		free(name);
		if (row_own_weight(profile, row, weight) && !ferror(out)) {
			fwrite(path.items, 1, path.count, out);
			fprintf(out, " %" PRIu64 "\n", row_own_weight(profile, row, weight));
		}
	}
	free(ends.items);
	free(path.items);
}

const struct exporter folded_exporter = {
	.word = "folded",
	.extension = "folded",
	.write = write_folded,
	.has_stacks = true,
};
