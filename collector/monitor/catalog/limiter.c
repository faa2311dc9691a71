/*
 * Chooses the probes to remove. Nothing is removed while the run as a whole is within its limit, so
 * a short burst is kept.
 */
#include "collector/monitor/catalog/limiter.h"

#include "collector/monitor/catalog/functions.h"

#include <stdlib.h>

enum {
	STUDIED_WINDOW = 5,	/* one in so many */
	PERIOD_NS = 2000000,	/* of overhead, from one decision to the next */
	ALLOWANCE_NS = 5000000, /* of overhead beyond the limit, so a short run is whole */
	LEAST_STUDIED_CALLS = 16,
};

/* A probe that is seldom run costs more than the calibrated one, and early debts must be repaid. */
#define AIM 0.45
/* The counters' part of the limit, and what one costs as a share of a probe. */
#define COUNTERS_AIM 0.3
#define COUNTER_COST 0.05
/* While probes take most of the time, little is known of the rest, so it goes in steps. */
#define MOST_REMOVED_AT_ONCE 0.75
#define LEAST_OWN_SHARE 0.1

bool limiter_window(struct limiter *limiter, uint64_t cpu_ns)
{
	limiter->cpu_ns += cpu_ns;
	return limiter->share > 0 && ++limiter->windows % STUDIED_WINDOW == 0;
}

static struct function_load *load_of(struct limiter *limiter, uint32_t function)
{
	struct function_load *load;

	while (limiter->loads.count <= function)
		array_push(limiter->loads, (struct function_load){ 0 });
	load = &limiter->loads.items[function];
	if (!load->calls && !load->own_ns)
		array_push(limiter->studied, function);
	return load;
}

void limiter_note_time(struct limiter *limiter, uint32_t function, uint64_t ns)
{
	if (function && ns)
		load_of(limiter, function)->own_ns += ns;
}

void limiter_note_call(struct limiter *limiter, uint32_t function, uint32_t id)
{
	struct function_load *load = load_of(limiter, function);

	load->calls++;
	load->id = id;
}

static double studied_cost_ns(const struct limiter *limiter, const struct function_load *load)
{
	return (double)load->calls * limiter->cost_ns[limiter->catalog->ids.sources[load->id]];
}

/* A function's rate of calls, over the time of each call. The highest is removed first. */
static double urgency(const struct function_load *load)
{
	return (double)load->calls * (double)load->calls / (double)(load->own_ns + 1);
}

static int most_urgent_first(const void *left, const void *right, void *loads)
{
	const struct function_load *all = loads;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = COMPARE(urgency(&all[b]), urgency(&all[a]));

	return order ? order : COMPARE(a, b);
}

static bool can_remove(const struct limiter *limiter, const struct function_load *load)
{
	double cost_ns = studied_cost_ns(limiter, load);

	/* A function whose own work pays for its probes is no part of the problem. */
	return !load->wish && load->calls >= LEAST_STUDIED_CALLS &&
	       cost_ns > ((double)load->own_ns - cost_ns) * limiter->share * AIM &&
	       call_source_is_native(limiter->catalog->ids.sources[load->id]) &&
	       !limiter->catalog->arena->functions[load->id].triggers &&
	       !limiter->catalog->arena->functions[load->id].is_observed &&
	       !deadline_of(&limiter->catalog->recorder->deadlines,
			    (uint32_t)(load - limiter->loads.items));
}

static void set_wish(struct limiter *limiter, uint32_t function, enum probe_wish wish)
{
	limiter->loads.items[function].wish = wish;
	catalog_note_removed(limiter->catalog, function, wish);
	if (wish == WISH_COUNTER) {
		limiter->catalog->arena->header->has_counters = 1;
		array_push(limiter->counters, function);
	}
}

/* Mark functions whose studied calls cost this much. Returns whether there were any. */
static bool choose(struct limiter *limiter, double excess_ns)
{
	bool any = false;

	array_sort_with(limiter->studied.items, limiter->studied.count, sizeof(uint32_t),
			most_urgent_first, limiter->loads.items);
	array_each(function, limiter->studied) {
		struct function_load *load = &limiter->loads.items[*function];

		if (excess_ns <= 0 || !can_remove(limiter, load))
			continue;
		excess_ns -= studied_cost_ns(limiter, load);
		any = true;
		set_wish(limiter, *function,
			 limiter->catalog->arena->layout.has_samples &&
					 limiter->catalog->ids.sources[load->id] == SOURCE_BINARY ?
				 WISH_COUNTER :
				 WISH_NOTHING);
	}
	return any;
}

/* A counter cannot tell a call of a part from its function's going on into it. */
static enum probe_wish wish_for(struct limiter *limiter, uint32_t file_id)
{
	uint32_t function = file_id & ~FUNCTION_PART;

	if (function >= limiter->loads.count)
		return WISH_PROBE;
	if (function != file_id && limiter->loads.items[function].wish == WISH_COUNTER)
		set_wish(limiter, function, WISH_NOTHING);
	return limiter->loads.items[function].wish;
}

/* A function has one of the runtime's ids for each of its clones. Returns whether any has hooks. */
static bool tell_runtime(struct limiter *limiter)
{
	struct catalog *catalog = limiter->catalog;
	uint32_t end = arena_functions_used(catalog->arena);
	bool any_hooks = false;

	for (uint32_t id = FIRST_FUNCTION; id < end; id++) {
		bool has_hooks = wish_for(limiter, catalog->ids.hook_ids[id]);
		enum probe_wish wish =
			has_hooks ? WISH_NOTHING : wish_for(limiter, catalog->ids.binary_ids[id]);

		if (has_hooks)
			catalog->ids.hook_ids[id] = FUNCTION_EXCLUDED;
		if (wish && (has_hooks || !catalog->arena->functions[id].triggers))
			catalog->arena->functions[id].wish = (uint8_t)wish;
		any_hooks |= has_hooks;
	}
	if (any_hooks && !limiter->has_warned)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"hooks cannot be taken out, only silenced, so /maxoverhead may be "
				"exceeded and their callers' times too long; a build without "
				"-finstrument-functions has no such cost");
	limiter->has_warned |= any_hooks;
	return any_hooks;
}

/* What the period's loads add up to. */
struct studied {
	uint64_t calls;
	double cost_ns;
	double kept_cost_ns; /* without the functions that are on their way out */
};

static struct studied add_loads(const struct limiter *limiter)
{
	struct studied sum = { 0 };

	array_each(function, limiter->studied) {
		const struct function_load *load = &limiter->loads.items[*function];

		sum.calls += load->calls;
		sum.cost_ns += studied_cost_ns(limiter, load);
		sum.kept_cost_ns += load->wish ? 0 : studied_cost_ns(limiter, load);
	}
	return sum;
}

static void begin_period(struct limiter *limiter, uint64_t calls)
{
	array_each(function, limiter->studied)
		limiter->loads.items[*function].calls = limiter->loads.items[*function].own_ns = 0;
	limiter->studied.count = limiter->cpu_ns = 0;
	limiter->calls_before = calls;
}

bool limiter_decide(struct limiter *limiter)
{
	const struct studied sum = add_loads(limiter);
	double scale = sum.calls ?
			       (double)(limiter->catalog->recorder->calls - limiter->calls_before) /
				       (double)sum.calls :
			       0;
	double overhead_ns = sum.cost_ns * scale, own_ns = (double)limiter->cpu_ns - overhead_ns;
	double excess_ns;
	bool any_hooks = false;

	if (overhead_ns < PERIOD_NS)
		return false;
	if (own_ns < (double)limiter->cpu_ns * LEAST_OWN_SHARE)
		own_ns = (double)limiter->cpu_ns * LEAST_OWN_SHARE;
	limiter->debt_ns += overhead_ns - own_ns * limiter->share;
	excess_ns = sum.kept_cost_ns - own_ns * limiter->share * AIM / scale;
	if (excess_ns > sum.kept_cost_ns * MOST_REMOVED_AT_ONCE)
		excess_ns = sum.kept_cost_ns * MOST_REMOVED_AT_ONCE;
	/* A clone that had not yet run when its function was removed still has its probe. */
	if ((limiter->debt_ns > ALLOWANCE_NS && choose(limiter, excess_ns)) ||
	    sum.kept_cost_ns < sum.cost_ns)
		any_hooks = tell_runtime(limiter);
	begin_period(limiter, limiter->catalog->recorder->calls);
	return any_hooks;
}

void limiter_note_counted(struct limiter *limiter, uint32_t function, uint64_t calls)
{
	if (function < limiter->loads.count)
		limiter->loads.items[function].counted += calls;
}

void limiter_note_sample(struct limiter *limiter, uint64_t cpu_ns)
{
	limiter->sampled_cpu_ns += cpu_ns;
}

static int busiest_first(const void *left, const void *right, void *loads)
{
	const struct function_load *all = loads;

	return COMPARE(all[*(const uint32_t *)right].counted, all[*(const uint32_t *)left].counted);
}

static double counter_cost_ns(const struct limiter *limiter, uint32_t function)
{
	const struct function_load *load = &limiter->loads.items[function];

	return load->wish == WISH_COUNTER ?
		       (double)load->counted * limiter->cost_ns[SOURCE_BINARY] * COUNTER_COST :
		       0;
}

void limiter_decide_counters(struct limiter *limiter)
{
	double excess_ns = -(double)limiter->sampled_cpu_ns * limiter->share * COUNTERS_AIM;

	if (!limiter->counters.count || !limiter->sampled_cpu_ns)
		return;
	array_each(function, limiter->counters)
		excess_ns += counter_cost_ns(limiter, *function);
	limiter->counters_debt_ns += excess_ns;
	array_sort_with(limiter->counters.items, limiter->counters.count, sizeof(uint32_t),
			busiest_first, limiter->loads.items);
	array_each(function, limiter->counters) {
		double cost_ns = counter_cost_ns(limiter, *function);

		if (limiter->counters_debt_ns > PERIOD_NS && excess_ns > 0 && cost_ns > 0) {
			excess_ns -= cost_ns;
			set_wish(limiter, *function, WISH_NOTHING);
		}
		limiter->loads.items[*function].counted = 0;
	}
	limiter->sampled_cpu_ns = 0;
	tell_runtime(limiter);
}

void limiter_release(struct limiter *limiter)
{
	free(limiter->loads.items);
	free(limiter->counters.items);
	free(limiter->studied.items);
}
