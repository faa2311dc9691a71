/* The times of single calls, for the minima and maxima. */
#include "report/analysis/walker.h"

static void cost_add(struct cost *into, const struct cost *from)
{
	into->elapsed_ns += from->elapsed_ns;
	into->off_cpu_ns += from->off_cpu_ns;
	into->overhead_ps += from->overhead_ps;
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

static void note_call(struct tree *tree, const struct call *call, bool raw)
{
	struct extremes *extremes = &tree->extremes.items[call->node];
	struct cost all = call->own;
	uint64_t own_ns = raw ? 0 : call->own.overhead_ps / 1000, all_ns;

	cost_add(&all, &call->callees);
	all_ns = raw ? 0 : all.overhead_ps / 1000;
	note_time(extremes, ELAPSED_INCLUSIVE, all.elapsed_ns, all_ns);
	note_time(extremes, APPLICATION_INCLUSIVE, all.elapsed_ns, all_ns + all.off_cpu_ns);
	note_time(extremes, ELAPSED_EXCLUSIVE, call->own.elapsed_ns, own_ns);
	note_time(extremes, APPLICATION_EXCLUSIVE, call->own.elapsed_ns,
		  own_ns + call->own.off_cpu_ns);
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

		call->own.overhead_ps = cost->inner_ps;
		if (call != walker->stack.all.items)
			call[-1].own.overhead_ps += cost->outer_ps;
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
