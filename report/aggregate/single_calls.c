/* Follows each call from entry to exit, for minima, maxima, percentiles and the slowest calls. */
#include "report/aggregate/walker.h"

#include <stdlib.h>

static const struct callee *callee_of(const struct walker *walker, const struct call *call)
{
	return &walker->classes.callees.items[walker->classes.all.items[call->class].callee];
}

/* Count a plain call that ends, unless it sets a record or its count is full. */
static inline bool count_plainly(const struct call_class *class, const struct call *call,
				 uint64_t own_ps, uint64_t all_ps)
{
	uint16_t *count;
	uint32_t all_ns;

	if (!range_has(class->own, own_ps) || !range_has(class->all, all_ps))
		return false;
	all_ns = ((int32_t)all_ps < 0 ? 0 : (uint32_t)all_ps + 999) / 1000;
	if (__builtin_expect(all_ns >= class->slow_ns, 0) &&
	    (all_ns > class->slow_ns || call->start_ns <= class->tie_ns))
		return false;
	count = &class->counts[bucket_of(all_ns)];
	if (*count == FULL)
		return false;
	++*count;
	return true;
}

/*
 * The stack is not empty, and its lowest call is never plain. A call above its top was plain or has
 * been wiped, so an entry need only fill in what a plain call uses.
 */
const struct vsp_event *calls_take_plain(struct walker *walker, const struct vsp_event *event,
					 const struct vsp_event *end)
{
	struct node *nodes = walker->sums.forest.nodes.items, *node = &nodes[walker->node];
	struct call *call = &walker->stack.all.items[walker->stack.all.count - 1];
	const struct call *last = &walker->stack.all.items[walker->deepest - 1];
	const struct call_class *classes = walker->classes.all.items;
	uint32_t none = 0, *guess = &none;
	uint64_t time_ns = walker->time_ns;

	for (; event < end; event++) {
		uint64_t passed_ns = event->time_ns - time_ns;
		struct node *next;

		if (event->kind == VSP_EVENT_EXIT) {
			uint64_t own_ps = call->own.probes_ps;
			uint64_t all_ps = own_ps + call->callees.probes_ps;

			if (!call->is_plain ||
			    !count_plainly(&classes[call->class], call,
					   (call->own.elapsed_ns + passed_ns) * 1000 - own_ps,
					   (event->time_ns - call->start_ns) * 1000 - all_ps))
				break;
			(--call)->callees.probes_ps += all_ps;
			next = &nodes[node->parent];
			guess = &node->next[AFTER_EXIT];
		} else if (event->kind == VSP_EVENT_ENTER) {
			const struct call_class *class;

			if (nodes[*guess].function != event->as.value)
				*guess = tree_find(&walker->sums.forest, (uint32_t)(node - nodes),
						   (uint32_t)event->as.value);
			next = &nodes[*guess];
			if (!next->class || call == last)
				break;
			class = &classes[next->class - 1];
			call->own.elapsed_ns += passed_ns;
			call->own.probes_ps += class->outer_ps;
			call++;
			call->own.elapsed_ns = call->callees.probes_ps = 0;
			call->own.probes_ps = class->inner_ps;
			call->start_ns = event->time_ns;
			call->node = *guess;
			call->class = next->class - 1;
			call->is_followed = false;
			next->calls++;
			guess = &next->next[AFTER_ENTRY];
		} else {
			break;
		}
		node->elapsed_ns += passed_ns;
		time_ns = event->time_ns;
		node = next;
	}
	walker->time_ns = time_ns;
	walker->node = (uint32_t)(node - nodes);
	walker->stack.all.count = (size_t)(call - walker->stack.all.items) + 1;
	return event;
}

bool calls_open(struct walker *walker, bool counted, bool has_probes)
{
	const struct node *node = &walker->sums.forest.nodes.items[walker->node];
	bool has_caller = walker->stack.all.count;
	const struct call_class *class;
	struct call *call;

	if ((!node->class && !classes_assign(walker)) || !(call = array_add(walker->stack.all)))
		return false;
	if (walker->stack.all.count > walker->deepest)
		walker->deepest = walker->stack.all.count;
	class = &walker->classes.all.items[node->class - 1];
	*call = (struct call){ .own.probes_ps = has_probes ? class->inner_ps : 0,
			       .start_ns = walker->time_ns,
			       .node = walker->node,
			       .class = node->class - 1,
			       .whole = counted,
			       .is_plain = counted && has_caller };
	if (has_probes && has_caller)
		call[-1].own.probes_ps += class->outer_ps;
	return true;
}

bool calls_take_values(struct walker *walker, struct escape *escape)
{
	struct call *call;

	if (!walker->stack.all.count)
		return true;
	call = &walker->stack.all.items[walker->stack.all.count - 1];
	if (!callee_of(walker, call)->is_watched && !callee_of(walker, call)->is_captured)
		return true;
	call->is_plain = false;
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

/* Take the innermost call off the stack, with all of its cost so far. */
static struct call pop(struct walker *walker)
{
	struct call *top = &walker->stack.all.items[--walker->stack.all.count], call = *top;

	*top = (struct call){ .whole = true, .is_plain = true };
	walker->cut_calls -= walker->cut_calls > walker->stack.all.count;
	call.callees.elapsed_ns = walker->time_ns - call.start_ns - call.own.elapsed_ns;
	if (walker->stack.all.count) {
		struct call *caller = top - 1;

		cost_add(callee_of(walker, &call)->is_hidden ? &caller->own : &caller->callees,
			 &call.own);
		cost_add(&caller->callees, &call.callees);
		caller->is_plain &=
			!cost_has_absence(&call.own) && !cost_has_absence(&call.callees);
	}
	return call;
}

bool calls_close(struct walker *walker, bool ended)
{
	struct call call = pop(walker);
	bool ok = false;

	call.whole &= ended;
	if (walker->stack.all.count >= walker->inherited) {
		ok = !call.whole || classes_note_call(walker, &call);
	} else {
		walker->inherited--;
		if (array_append(walker->batch->closed.all, call))
			return true;
	}
	drop_values(&call);
	return ok;
}

void calls_cut(struct walker *walker)
{
	for (; walker->cut_calls < walker->stack.all.count; walker->cut_calls++) {
		struct call *call = &walker->stack.all.items[walker->cut_calls];

		call->whole = call->is_plain = false;
	}
}

void calls_forget(struct walker *walker)
{
	while (walker->stack.all.count) {
		struct call call = pop(walker);

		drop_values(&call);
	}
}

bool calls_end_batch(struct walker *walker)
{
	struct calls *open = &walker->batch->open;
	size_t depth = walker->stack.all.count;

	if (!array_reserve(open->all, depth))
		return false;
	for (open->all.count = depth; depth--;)
		open->all.items[depth] = pop(walker);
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
			if (call->whole && !classes_note_call(batch->walker, call))
				return false;
		}
		for (size_t i = 0; i < depth && i < batch->open.all.count; i++)
			extend(&batch->open.all.items[i], before ? &before[i] : NULL);
	}
	return true;
}
