/*
 * Gives time to the functions that lost their probes. Their time was measured as the own time of
 * their host: the innermost function that still had a probe. So all of a host's own CPU time,
 * within one part, is shared among the samples that were taken in it or below it, by weight. A host
 * with no sample below it keeps what was measured.
 */
#include "report/aggregate/rollup.h"

#include <stdlib.h>

struct host {
	uint64_t own_ns, sampled_ns;
	bool has_guests;
};

struct hosts {
	ARRAY(struct host) all;
	struct map numbers; /* by part and function */
};

static struct host *host_with_guests(const struct hosts *hosts, uint32_t part, uint32_t function)
{
	uint32_t number = map_get(&hosts->numbers, map_pair(part, function));

	return number && hosts->all.items[number - 1].has_guests ? &hosts->all.items[number - 1] :
								   NULL;
}

static bool weigh_hosts(struct hosts *hosts, const struct tree *forest, const uint32_t *parts)
{
	array_each(tally, forest->tallies.all) {
		uint32_t number;

		if (tally->kind != ESCAPE_SAMPLE || !tally->other || !tally->ns)
			continue;
		number = map_number(&hosts->numbers, map_pair(parts[tally->node], tally->other));
		if (!number ||
		    (number > hosts->all.count && !array_append(hosts->all, (struct host){ 0 })))
			return false;
		hosts->all.items[number - 1].sampled_ns += tally->ns;
		hosts->all.items[number - 1].has_guests |=
			forest->nodes.items[tally->node].function != tally->other;
	}
	return true;
}

/* Each share is rounded down, so that none depends on the order of the nodes. */
static void give_out(struct rollup *rollup, const struct hosts *hosts, const uint32_t *parts)
{
	array_each(tally, rollup->forest->tallies.all) {
		const struct host *host = host_with_guests(hosts, parts[tally->node], tally->other);
		uint64_t *gained_ns = &rollup->extras[tally->node].gained_ns;

		if (tally->kind != ESCAPE_SAMPLE)
			continue;
		/* With no probe on its stack, a sample's weight is all that is known of its time.
		 */
		if (!tally->other)
			*gained_ns += tally->ns;
		else if (host && host->sampled_ns)
			*gained_ns += (uint64_t)((unsigned __int128)host->own_ns * tally->ns /
						 host->sampled_ns);
	}
}

bool rollup_share_time(struct rollup *rollup, const uint32_t *parts)
{
	const struct tree *forest = rollup->forest;
	struct hosts hosts = { 0 };
	bool ok = weigh_hosts(&hosts, forest, parts);

	for (size_t i = 1; ok && i < forest->nodes.count; i++) {
		const struct node *node = &forest->nodes.items[i];
		struct host *host =
			node->parent ? host_with_guests(&hosts, parts[i], node->function) : NULL;

		if (host) {
			host->own_ns += rollup_net_times(rollup, i).application_ns;
			rollup->extras[i].is_shared = true;
		}
	}
	if (ok)
		give_out(rollup, &hosts, parts);
	free(hosts.all.items);
	map_release(&hosts.numbers);
	return ok;
}
