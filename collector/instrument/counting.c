/* Decides which branches get a stub of their own, and has the planner write those and the entries.
 */
#include "collector/instrument/counting.h"

#include "collector/instrument/calls.h"
#include "common/program.h"

#include <stdlib.h>

struct pair {
	uint32_t to, id, stub;
};

struct counting {
	struct planner *planner;
	const struct routine *routines;
	const struct counted *counted;
	struct counting_session session;
	struct calls calls;
	ARRAY(struct pair) pairs;
	struct map pair_numbers; /* from the two routines to an index plus 1 */
};

/* It is among the first instructions of a counted function, which run in stubs only. */
static bool is_moved(const struct counting *counting, const struct branch *branch)
{
	const struct routine *from = &counting->routines[branch->from];

	return counting->counted[branch->from].id &&
	       branch->address < from->address + from->patch_offset + from->patch_size;
}

static bool leads_to_counter(const struct counting *counting, const struct branch *branch)
{
	return branch->is_entry && counting->counted[branch->to].id;
}

static bool can_be_pointed(const struct counting *counting, const struct branch *branch)
{
	return branch->reaches_far || is_moved(counting, branch);
}

static void find_loose(struct counting *counting, size_t routines)
{
	for (size_t i = 0; i < routines; i++)
		counting->calls.is_loose[i] |= counting->counted[i].has_triggers;
	array_each(branch, counting->calls.branches)
		if (!branch->is_call && leads_to_counter(counting, branch) &&
		    !can_be_pointed(counting, branch))
			counting->calls.is_loose[branch->from] = true;
	calls_spread_looseness(&counting->calls);
}

/* A direct call needs none, since its return address tells as much as a site would. */
static bool needs_site(const struct counting *counting, const struct branch *branch)
{
	return counting->counted[branch->to].has_triggers ||
	       (counting->calls.is_loose[branch->to] && !branch->is_call);
}

static void note_loose_call(const struct counting *counting, const struct branch *branch)
{
	uint64_t last_byte = branch->address + branch->size - 1;

	must_succeed(map_put(counting->session.loose_calls, last_byte,
			     (uint32_t)(counting->routines[branch->to].address - last_byte)));
}

/* Its pair's index plus 1, or 0 if the branch is to stay as it is. */
static uint32_t number_pair(struct counting *counting, const struct branch *branch)
{
	uint64_t key = map_pair(branch->from, branch->to);
	uint32_t id;

	if (!leads_to_counter(counting, branch) || !can_be_pointed(counting, branch) ||
	    needs_site(counting, branch))
		return 0;
	if (map_get(&counting->pair_numbers, key))
		return map_get(&counting->pair_numbers, key);
	id = counting->session.give_pair_id(counting->session.context,
					    counting->routines[branch->from].address,
					    counting->counted[branch->to].id);
	if (!id)
		return 0;
	array_push(counting->pairs, (struct pair){ branch->to, id });
	must_succeed(map_put(&counting->pair_numbers, key, (uint32_t)counting->pairs.count));
	return (uint32_t)counting->pairs.count;
}

static uint32_t stub_for(const struct counting *counting, uint64_t branch)
{
	return counting->pairs.items[map_get(&counting->planner->linked, branch) - 1].stub;
}

static void write_stubs(struct counting *counting, size_t routines)
{
	struct planner *planner = counting->planner;

	array_each(pair, counting->pairs)
		pair->stub = planner_add_counter(planner, &counting->routines[pair->to], pair->id);
	for (size_t i = 0; i < routines; i++) {
		const struct counted *counted = &counting->counted[i];

		if (counted->id && counting->calls.is_loose[i])
			planner_add(planner, &counting->routines[i], counted->id,
				    counted->has_triggers ? HEAD_WITH_SITE_AND_TRIGGERS :
							    HEAD_WITH_SITE,
				    false);
		else if (counted->id)
			planner_add_cached(planner, &counting->routines[i], counted->id);
	}
	array_each(link, planner->links)
		arch_link(&planner->image, link->link, stub_for(counting, link->address));
	array_each(branch, counting->calls.branches) {
		const struct routine *from = &counting->routines[branch->from];

		if (map_get(&planner->linked, branch->address) && !is_moved(counting, branch))
			planner_add_patch(
				planner,
				(struct patch){ .address = branch->address,
						.stub = stub_for(counting, branch->address),
						.kind = PATCH_BRANCH,
						.size = branch->size },
				from->code + (branch->address - from->address));
	}
}

void counting_plan(struct planner *planner, const struct survey *survey,
		   const struct counted *counted, struct counting_session session)
{
	struct counting counting = { planner, survey->routines.items, counted, session };

	planner->relays_calls = !planner->checks_counters;
	calls_init(&counting.calls, survey, session.may_be_counted, session.context);
	find_loose(&counting, survey->routines.count);
	array_each(branch, counting.calls.branches) {
		uint32_t number = number_pair(&counting, branch);

		must_succeed(!number || map_put(&planner->linked, branch->address, number));
		if (number && counting.calls.is_loose[branch->to])
			note_loose_call(&counting, branch);
	}
	write_stubs(&counting, survey->routines.count);
	calls_release(&counting.calls);
	map_release(&counting.pair_numbers);
	free(counting.pairs.items);
}
