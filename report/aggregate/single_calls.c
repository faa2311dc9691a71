/* Follows each call from entry to exit, for minima, maxima, percentiles and the slowest calls. */
#include "report/aggregate/walker.h"

#include <stdlib.h>

static void cost_add(struct cost *into, const struct cost *from)
{
	into->elapsed_ns += from->elapsed_ns;
	into->off_cpu_ns += from->off_cpu_ns;
	into->stall_ns += from->stall_ns;
	into->probes_ps += from->probes_ps;
}

static uint64_t note_time(struct extremes *extremes, enum time_kind kind, uint64_t raw_ns,
			  uint64_t less_ns)
{
	uint64_t ns = raw_ns > less_ns ? raw_ns - less_ns : 0;

	extremes->least_ns[kind] = ns < extremes->least_ns[kind] ? ns : extremes->least_ns[kind];
	extremes->most_ns[kind] = ns > extremes->most_ns[kind] ? ns : extremes->most_ns[kind];
	return ns;
}

struct times {
	uint64_t elapsed_ns, application_ns;
};

static inline struct times note_cost(struct extremes *extremes, const struct cost *cost, bool raw,
				     enum time_kind elapsed, enum time_kind application)
{
	uint64_t probes_ns = raw ? 0 : cost->probes_ps / 1000;

	return (struct times){
		note_time(extremes, elapsed, cost->elapsed_ns,
			  raw ? 0 : probes_ns + cost->stall_ns),
		note_time(extremes, application, cost->elapsed_ns,
			  probes_ns + cost->stall_ns + cost->off_cpu_ns),
	};
}

static bool count_in_bin(struct walker *walker, const struct facts *facts, uint64_t ns)
{
	struct bins *bins = &walker->sums.bins;
	uint32_t bucket = bucket_of(ns);
	uint64_t key = (uint64_t)facts->histogram << BUCKET_BITS | bucket;
	uint32_t number = map_get(&walker->bins, key);

	if (number) {
		bins->all.items[number - 1].count++;
		return true;
	}
	return array_append(bins->all, (struct bin){ facts->root, facts->function, bucket, 1 }) &&
	       map_number(&walker->bins, key);
}

/* A captured call is listed even inside another of its function, since it has values of its own. */
static bool list_call(struct walker *walker, const struct call *call, struct part part,
		      uint64_t raw_ns, struct times times)
{
	const struct facts *facts = &walker->facts.items[call->node];
	uint64_t start_ns = call->start_ns + walker->offset_ns;
	struct slow_call listed = { start_ns,	      start_ns + raw_ns,
				    times.elapsed_ns, times.application_ns,
				    part.who,	      facts->function,
				    part.piece };

	if (call->capture)
		listed.capture = *call->capture;
	return (!facts->watched || !call->outermost ||
		slow_calls_offer(&walker->sums.slowest, &listed, walker->query->slowest_calls)) &&
	       (!facts->is_captured || !call->capture ||
		slow_calls_offer(&walker->sums.captured, &listed, walker->query->captured_calls));
}

static bool note_call(struct walker *walker, const struct call *call)
{
	struct extremes *extremes = &walker->sums.forest.extremes.items[call->node];
	const struct facts *facts = &walker->facts.items[call->node];
	struct part part = walker->sums.roots.all.items[facts->root];
	struct cost all = call->own;
	struct times times;

	if (call->hidden || part.piece == NO_INDEX)
		return true;
	cost_add(&all, &call->callees);
	note_cost(extremes, &call->own, walker->query->raw, ELAPSED_EXCLUSIVE,
		  APPLICATION_EXCLUSIVE);
	times = note_cost(extremes, &all, walker->query->raw, ELAPSED_INCLUSIVE,
			  APPLICATION_INCLUSIVE);
	if ((facts->watched || call->capture) &&
	    !list_call(walker, call, part, all.elapsed_ns, times))
		return false;
	return !call->outermost || count_in_bin(walker, facts, times.elapsed_ns);
}

static struct facts facts_of(struct walker *walker, const struct node *node)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	const struct query *query = walker->query;
	uint32_t function = file_function(file, node->function),
		 root = walker->facts.items[node->parent].root;
	const struct trace_function *known = &walker->trace->functions.items[function];

	return (struct facts){
		.function = function,
		.root = root,
		.histogram = map_number(&walker->histograms, map_pair(root, function)),
		.inner_ps = (uint32_t)file->costs[known->source].inner_ps,
		.outer_ps = (uint32_t)file->costs[known->source].outer_ps,
		.hidden = query->just_my_code && known->is_foreign,
		.watched = query->watched && query->watched[function],
		.is_captured =
			query->captured_calls && (!query->captured || query->captured[function]),
	};
}

static bool learn_new_nodes(struct walker *walker)
{
	const struct tree *forest = &walker->sums.forest;

	if (!array_reserve(walker->facts, forest->nodes.count))
		return false;
	for (; walker->facts.count < forest->nodes.count; walker->facts.count++) {
		const struct node *node = &forest->nodes.items[walker->facts.count];
		struct facts *facts = &walker->facts.items[walker->facts.count];

		*facts = node->parent ? facts_of(walker, node) :
					(struct facts){ .root = node->function };
		if (node->parent && !facts->histogram)
			return false;
	}
	return true;
}

bool calls_open(struct walker *walker, bool counted, bool has_probes)
{
	const struct facts *facts;
	struct call *call;

	if ((walker->node >= walker->facts.count && !learn_new_nodes(walker)) ||
	    !(call = array_add(walker->stack.all)))
		return false;
	facts = &walker->facts.items[walker->node];
	*call = (struct call){ .own.probes_ps = has_probes ? facts->inner_ps : 0,
			       .start_ns = walker->time_ns,
			       .function = facts->function,
			       .whole = counted,
			       .outermost = !walker->open_calls[facts->function]++,
			       .hidden = facts->hidden };
	if (has_probes && call != walker->stack.all.items)
		call[-1].own.probes_ps += facts->outer_ps;
	return true;
}

bool calls_take_values(struct walker *walker, struct escape *escape)
{
	const struct facts *facts;
	struct call *call;

	if (!walker->stack.all.count)
		return true;
	if (walker->node >= walker->facts.count && !learn_new_nodes(walker))
		return false;
	facts = &walker->facts.items[walker->node];
	call = &walker->stack.all.items[walker->stack.all.count - 1];
	if (!facts->watched && !facts->is_captured)
		return true;
	if (!call->capture)
		call->capture = calloc(1, sizeof(*call->capture));
	return call->capture && capture_take(call->capture, escape);
}

static void drop_values(struct call *call)
{
	if (!call->capture)
		return;
	capture_release(call->capture);
	free(call->capture);
	call->capture = NULL;
}

void calls_release(struct calls *calls)
{
	array_each(call, calls->all)
		drop_values(call);
	array_release(calls->all);
}

static void pass_up(struct call *call)
{
	cost_add(call->hidden ? &call[-1].own : &call[-1].callees, &call->own);
	cost_add(&call[-1].callees, &call->callees);
}

bool calls_close(struct walker *walker, bool ended)
{
	struct call *call = &walker->stack.all.items[--walker->stack.all.count];
	bool ok = false;

	walker->cut_calls -= walker->cut_calls > walker->stack.all.count;
	call->node = walker->node;
	call->whole &= ended;
	walker->open_calls[call->function]--;
	if (walker->stack.all.count)
		pass_up(call);
	if (walker->stack.all.count >= walker->inherited) {
		ok = !call->whole || note_call(walker, call);
	} else {
		walker->inherited--;
		if (array_append(walker->batch->closed.all, *call))
			return true;
	}
	drop_values(call);
	return ok;
}

void calls_forget(struct walker *walker)
{
	array_each(call, walker->stack.all) {
		walker->open_calls[call->function] = 0;
		drop_values(call);
	}
	walker->stack.all.count = walker->cut_calls = 0;
}

bool calls_end_batch(struct walker *walker)
{
	struct calls *open = &walker->batch->open;
	size_t depth = walker->stack.all.count;

	if (!array_reserve(open->all, depth))
		return false;
	for (open->all.count = depth; depth--;) {
		if (depth)
			pass_up(&walker->stack.all.items[depth]);
		open->all.items[depth] = walker->stack.all.items[depth];
		walker->stack.all.items[depth].capture = NULL;
	}
	return true;
}

/* Add the part of a call that came before this batch, which is not known if before is NULL. */
static void extend(struct call *call, struct call *before)
{
	call->whole &= before && before->whole;
	if (before) {
		cost_add(&call->own, &before->own);
		cost_add(&call->callees, &before->callees);
		call->start_ns = before->start_ns;
	}
	if (before && before->capture) {
		if (call->capture)
			capture_complete(before->capture, call->capture);
		drop_values(call);
		call->capture = before->capture;
		before->capture = NULL;
	}
}

bool calls_join(struct batch *batches, size_t count)
{
	for (struct batch *batch = batches; batch < batches + count; batch++) {
		size_t depth = batch->chunks[0].depth;
		struct call *before = NULL;

		if (batch > batches && batch->continues && !batch[-1].damaged &&
		    batch[-1].open.all.count == depth)
			before = batch[-1].open.all.items;
		array_each(call, batch->closed.all) {
			depth--;
			extend(call, before ? &before[depth] : NULL);
			if (call->whole && !note_call(batch->walker, call))
				return false;
		}
		for (size_t i = 0; i < depth && i < batch->open.all.count; i++)
			extend(&batch->open.all.items[i], before ? &before[i] : NULL);
	}
	return true;
}
