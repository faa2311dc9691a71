/* The times of single calls, for the minima and maxima. */
#include "report/analysis/walker.h"

static void cost_add(struct cost *into, const struct cost *from)
{
	into->elapsed_ns += from->elapsed_ns;
	into->off_cpu_ns += from->off_cpu_ns;
	into->stall_ns += from->stall_ns;
	into->probes_ps += from->probes_ps;
}

static void note_time(struct extremes *extremes, enum time_kind kind, uint64_t raw_ns,
		      uint64_t less_ns)
{
	uint64_t ns = raw_ns > less_ns ? raw_ns - less_ns : 0;

	if (ns < extremes->least_ns[kind])
		extremes->least_ns[kind] = ns;
	if (ns > extremes->most_ns[kind])
		extremes->most_ns[kind] = ns;
}

static void note_cost(struct extremes *extremes, const struct cost *cost, bool raw,
		      enum time_kind elapsed, enum time_kind application)
{
	uint64_t probes_ns = raw ? 0 : cost->probes_ps / 1000;

	note_time(extremes, elapsed, cost->elapsed_ns, raw ? 0 : probes_ns + cost->stall_ns);
	note_time(extremes, application, cost->elapsed_ns,
		  probes_ns + cost->stall_ns + cost->off_cpu_ns);
}

static void note_call(struct tree *tree, const struct call *call, bool raw)
{
	struct extremes *extremes = &tree->extremes.items[call->node];
	struct cost all = call->own;

	cost_add(&all, &call->callees);
	note_cost(extremes, &all, raw, ELAPSED_INCLUSIVE, APPLICATION_INCLUSIVE);
	note_cost(extremes, &call->own, raw, ELAPSED_EXCLUSIVE, APPLICATION_EXCLUSIVE);
}

bool calls_open(struct walker *walker, uint32_t function_id, bool counted)
{
	const struct trace *trace = walker->trace;
	struct call *call = array_add(walker->stack.all);

	if (!call)
		return false;
	*call = (struct call){ .whole = counted };
	if (counted) {
		const struct probe_cost *cost =
			&trace->costs[trace->functions.items[trace_function(trace, function_id)]
					      .source];

		call->own.probes_ps = cost->inner_ps;
		if (call != walker->stack.all.items)
			call[-1].own.probes_ps += cost->outer_ps;
	}
	return true;
}

static void pass_up(struct call *call)
{
	cost_add(&call[-1].callees, &call->own);
	cost_add(&call[-1].callees, &call->callees);
}

bool calls_close(struct walker *walker, bool ended)
{
	struct call *call = &walker->stack.all.items[--walker->stack.all.count];

	call->node = walker->node;
	call->whole &= ended;
	if (walker->stack.all.count)
		pass_up(call);
	if (walker->stack.all.count >= walker->inherited) {
		if (call->whole)
			note_call(&walker->tree, call, walker->raw);
		return true;
	}
	walker->inherited--;
	return array_append(walker->run->closed.all, *call);
}

bool calls_end_run(struct walker *walker)
{
	struct calls *open = &walker->run->open;
	size_t depth = walker->stack.all.count;

	if (!array_reserve(open->all, depth))
		return false;
	for (open->all.count = depth; depth--;) {
		if (depth)
			pass_up(&walker->stack.all.items[depth]);
		open->all.items[depth] = walker->stack.all.items[depth];
	}
	return true;
}

/* Add the part of a call that came before this run, which is not known if before is NULL. */
static void extend(struct call *call, const struct call *before)
{
	call->whole &= before && before->whole;
	if (before) {
		cost_add(&call->own, &before->own);
		cost_add(&call->callees, &before->callees);
	}
}

void calls_join(struct run *runs, size_t count, bool raw)
{
	for (struct run *run = runs; run < runs + count; run++) {
		size_t depth = run->chunks[0].depth;
		const struct call *before = NULL;

		if (run > runs && run->continues && !run[-1].damaged &&
		    run[-1].open.all.count == depth)
			before = run[-1].open.all.items;
		array_each(call, run->closed.all) {
			depth--;
			extend(call, before ? &before[depth] : NULL);
			if (call->whole)
				note_call(run->tree, call, raw);
		}
		for (size_t i = 0; i < depth && i < run->open.all.count; i++)
			extend(&run->open.all.items[i], before ? &before[i] : NULL);
	}
}
