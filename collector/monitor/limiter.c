/* Nothing is removed while the run as a whole is within its limit, so a short burst is kept. */
#include "collector/monitor/session.h"

#include <stdlib.h>

enum {
	SAMPLED_WINDOW = 5,	/* one in so many */
	PERIOD_NS = 2000000,	/* of overhead, from one decision to the next */
	ALLOWANCE_NS = 5000000, /* of overhead beyond the limit, so a short run is whole */
	LEAST_SAMPLED_CALLS = 16,
};

/* A probe that is seldom run costs more than the calibrated one, and early debts must be repaid. */
#define AIM 0.7
/* While probes take most of the time, little is known of the rest, so it goes in steps. */
#define MOST_REMOVED_AT_ONCE 0.75
#define LEAST_OWN_SHARE 0.1

bool limiter_window(struct limiter *limiter, uint64_t cpu_ns)
{
	limiter->cpu_ns += cpu_ns;
	return limiter->share > 0 && ++limiter->windows % SAMPLED_WINDOW == 0;
}

static struct function_sample *sample_of(struct limiter *limiter, uint32_t function)
{
	struct function_sample *sample;

	while (limiter->samples.count <= function)
		array_push(limiter->samples, (struct function_sample){ 0 });
	sample = &limiter->samples.items[function];
	if (!sample->calls && !sample->own_ns)
		array_push(limiter->sampled, function);
	return sample;
}

void limiter_note_time(struct limiter *limiter, uint32_t function, uint64_t ns)
{
	if (function && ns)
		sample_of(limiter, function)->own_ns += ns;
}

void limiter_note_call(struct limiter *limiter, uint32_t function, uint32_t id)
{
	struct function_sample *sample = sample_of(limiter, function);

	sample->calls++;
	sample->id = id;
}

static double sampled_cost_ns(const struct session *session, const struct function_sample *sample)
{
	return (double)sample->calls *
	       session->limiter.cost_ns[session->catalog.sources[sample->id]];
}

/* Its rate of calls, over the time of each. That time holds one call's overhead, so it is not 0. */
static double urgency(const struct function_sample *sample)
{
	return (double)sample->calls * (double)sample->calls / (double)(sample->own_ns + 1);
}

static int most_urgent_first(const void *left, const void *right, void *samples)
{
	const struct function_sample *all = samples;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = COMPARE(urgency(&all[b]), urgency(&all[a]));

	return order ? order : COMPARE(a, b);
}

static bool can_remove(const struct session *session, const struct function_sample *sample)
{
	double cost_ns = sampled_cost_ns(session, sample);

	/* A function whose own work pays for its probes is no part of the problem. */
	return !sample->is_removed && sample->calls >= LEAST_SAMPLED_CALLS &&
	       cost_ns > ((double)sample->own_ns - cost_ns) * session->limiter.share * AIM &&
	       session->catalog.sources[sample->id] != SOURCE_TOKENS &&
	       !session->arena.functions[sample->id].triggers;
}

/* Mark functions whose sampled calls cost this much. Returns whether there were any. */
static bool choose(struct session *session, double excess_ns)
{
	struct limiter *limiter = &session->limiter;
	bool any = false;

	qsort_r(limiter->sampled.items, limiter->sampled.count, sizeof(uint32_t), most_urgent_first,
		limiter->samples.items);
	array_each(function, limiter->sampled) {
		struct function_sample *sample = &limiter->samples.items[*function];

		if (excess_ns <= 0 || !can_remove(session, sample))
			continue;
		excess_ns -= sampled_cost_ns(session, sample);
		any = sample->is_removed = true;
		catalog_note_removed(&session->catalog, *function, clock_now_ns(&session->clock));
	}
	return any;
}

static bool is_removed(const struct limiter *limiter, uint32_t file_id)
{
	file_id &= ~FUNCTION_PART;
	return file_id < limiter->samples.count && limiter->samples.items[file_id].is_removed;
}

/*
 * A function has an id for each of its clones. A binary probe still sees the return of a call that
 * it saw begin, but hooks fall silent at once, so their open frames must go too.
 */
static void tell_runtime(struct session *session)
{
	struct catalog *catalog = &session->catalog;
	uint32_t end = at_most(FIRST_FUNCTION + session->arena.header->functions_used,
			       session->arena.layout.functions);
	bool any_hooks = false;

	for (uint32_t id = FIRST_FUNCTION; id < end; id++) {
		bool has_hooks = is_removed(&session->limiter, catalog->hook_ids[id]);

		if (has_hooks)
			catalog->hook_ids[id] = FUNCTION_EXCLUDED;
		if (has_hooks || (is_removed(&session->limiter, catalog->binary_ids[id]) &&
				  !session->arena.functions[id].triggers))
			session->arena.excluded[id] = 1;
		any_hooks |= has_hooks;
	}
	if (any_hooks && !session->limiter.has_warned)
		recorder_notice(&session->recorder, VSP_NOTICE_WARNING, 0, 0,
				"hooks cannot be taken out, only silenced, so /maxoverhead may be "
				"exceeded and their callers' times too long; a build without "
				"-finstrument-functions has no such cost");
	session->limiter.has_warned |= any_hooks;
	for (uint32_t i = 0; any_hooks && i < session->process_slots; i++)
		if (session->processes[i])
			stacks_forget_excluded(&session->catalog, session->processes[i]);
}

/* What the period's samples add up to. */
struct sampled {
	uint64_t calls;
	double cost_ns, kept_cost_ns; /* the second without functions that are on their way out */
};

static struct sampled add_samples(const struct session *session)
{
	struct sampled sum = { 0 };

	array_each(function, session->limiter.sampled) {
		const struct function_sample *sample = &session->limiter.samples.items[*function];

		sum.calls += sample->calls;
		sum.cost_ns += sampled_cost_ns(session, sample);
		sum.kept_cost_ns += sample->is_removed ? 0 : sampled_cost_ns(session, sample);
	}
	return sum;
}

static void begin_period(struct limiter *limiter, uint64_t calls)
{
	array_each(function, limiter->sampled)
		limiter->samples.items[*function].calls = limiter->samples.items[*function].own_ns =
			0;
	limiter->sampled.count = limiter->cpu_ns = 0;
	limiter->calls_before = calls;
}

void limiter_decide(struct session *session)
{
	struct limiter *limiter = &session->limiter;
	const struct sampled sum = add_samples(session);
	double scale = sum.calls ? (double)(session->recorder.calls - limiter->calls_before) /
					   (double)sum.calls :
				   0;
	double overhead_ns = sum.cost_ns * scale, own_ns = (double)limiter->cpu_ns - overhead_ns;
	double excess_ns;

	if (overhead_ns < PERIOD_NS)
		return;
	if (own_ns < (double)limiter->cpu_ns * LEAST_OWN_SHARE)
		own_ns = (double)limiter->cpu_ns * LEAST_OWN_SHARE;
	limiter->debt_ns += overhead_ns - own_ns * limiter->share;
	excess_ns = sum.kept_cost_ns - own_ns * limiter->share * AIM / scale;
	if (excess_ns > sum.kept_cost_ns * MOST_REMOVED_AT_ONCE)
		excess_ns = sum.kept_cost_ns * MOST_REMOVED_AT_ONCE;
	/* A clone that had not yet run when its function was removed still has its probe. */
	if ((limiter->debt_ns > ALLOWANCE_NS && choose(session, excess_ns)) ||
	    sum.kept_cost_ns < sum.cost_ns)
		tell_runtime(session);
	begin_period(limiter, session->recorder.calls);
}

void limiter_release(struct limiter *limiter)
{
	free(limiter->samples.items);
	free(limiter->sampled.items);
}
