/* Finds the names most like a FuncSpec, leaving out their parameters and template arguments. */
#include "common/query/nearest.h"

#include "common/program.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* A name is as near as its last part, so that a forgotten namespace is the first suggestion. */
static size_t distance_to(const char *wanted, const char *name)
{
	size_t best = text_distance(wanted, name);

	for (const char *part = name; *(part += strcspn(part, ":."));) {
		size_t distance = text_distance(wanted, part += strspn(part, ":."));

		if (distance < best)
			best = distance;
	}
	return best;
}

void nearest_names_offer(struct nearest_names *nearest, const struct funcspec *spec,
			 const char *name)
{
	struct nearest_name *list = nearest->best;
	char *bare = function_name_bare(name);
	size_t distance = distance_to(spec->function, bare);
	int place = 0;

	while (place < NEAREST_NAMES && list[place].name && list[place].distance <= distance)
		place = strcmp(list[place].name, bare) != 0 ? place + 1 : NEAREST_NAMES;
	if (place == NEAREST_NAMES) {
		free(bare);
		return;
	}
	free(list[NEAREST_NAMES - 1].name);
	memmove(list + place + 1, list + place, (NEAREST_NAMES - 1 - place) * sizeof(*list));
	list[place] = (struct nearest_name){ bare, distance };
}

char *nearest_names_advice(const struct nearest_names *nearest, const struct funcspec *spec)
{
	char *text = must_strdup(function_name_bytes(spec->function) <
						 function_name_suffix(spec->function) ?
					 " (leave the parameters out)" :
					 "");

	for (int i = 0; i < NEAREST_NAMES && nearest->best[i].name; i++) {
		char *longer = must_format("%s%s%s", text, i ? ", " : "; the nearest names are ",
					   nearest->best[i].name);

		free(text);
		text = longer;
	}
	return text;
}

void nearest_names_release(struct nearest_names *nearest)
{
	for (int i = 0; i < NEAREST_NAMES; i++)
		free(nearest->best[i].name);
}
