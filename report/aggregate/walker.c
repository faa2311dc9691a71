/*
 * Walks a thread's events through its call tree, adding time and calls to the nodes.
 *
 * The path from the current node to its root is the thread's stack. At the edge of a span, the same
 * path is made under the root for what follows; time outside the slice has a root of its own, which
 * is dropped later. So only that step knows about slices.
 */
#include "report/aggregate/walker.h"

#include <stdlib.h>

enum {
	FREE_NODES = 3 << 19,
	NODES_PER_BYTE = 4,
	FREE_STEPS = 1 << 24,
	STEPS_PER_BYTE = 64,
	CROSSINGS = 1 << 14,
	NODES_PER_CHARGE = 1024,
};

/* Up to this time, the length of any call fits a signed number of picoseconds. */
#define PLAIN_TIME_NS (UINT64_C(1) << 53)

struct allowance allowance_for(const struct trace_file *file)
{
	return (struct allowance){ FREE_NODES + NODES_PER_BYTE * (int64_t)file->bytes,
				   FREE_STEPS + STEPS_PER_BYTE * (int64_t)file->bytes };
}

static bool charge(_Atomic int64_t *left, size_t count)
{
	return atomic_fetch_sub(left, (int64_t)count) >= (int64_t)count;
}

enum vsp_status walker_explain_failure(const struct walker *walker, struct vsp_error *error)
{
	if (walker->allowance->nodes < 0)
		return refuse(error, "the call tree is over the limit for a file of this size; "
				     "choose fewer marks, or one thread");
	if (walker->allowance->steps < 0)
		return refuse(error, "its stacks are so deep, and so often cut by marks or damage, "
				     "that they are over the limit for a file of this size; choose "
				     "fewer marks, or one thread");
	return no_memory(error);
}

enum vsp_status walker_init(struct walker *walker, const struct trace *trace,
			    const struct query *query, const struct slice *slice, uint32_t file,
			    struct allowance *allowance, struct vsp_error *error)
{
	*walker = (struct walker){ trace,
				   query,
				   slice,
				   file,
				   .allowance = allowance,
				   .offset_ns = trace->files.items[file].offset_ns };
	if (!sums_init(&walker->sums, false) || (query->single_calls && !classes_init(walker)))
		return no_memory(error);
	return chunk_reader_open(&walker->reader, &trace->files.items[file], error);
}

void walker_release(struct walker *walker)
{
	chunk_reader_close(&walker->reader);
	sums_release(&walker->sums);
	free(walker->path.items);
	free(walker->crossings);
	free(walker->wait.items);
	calls_release(&walker->stack);
	classes_release(walker);
	*walker = (struct walker){ 0 };
}

/* Move to the root for walker->time_ns, with no frame open. */
static bool choose_root(struct walker *walker)
{
	uint32_t piece = spans_piece_at(walker->spans, walker->time_ns + walker->offset_ns,
					&walker->edge_ns);

	walker->edge_ns -= walker->offset_ns;
	walker->node = walker->root = sums_root(
		&walker->sums,
		(struct part){ piece == NO_INDEX ? NO_INDEX : walker->batch->chunks->thread,
			       piece });
	return walker->node;
}

bool walker_descend(struct walker *walker, uint32_t function_id)
{
	walker->node = tree_child(&walker->sums.forest, walker->node, function_id);
	if (walker->sums.forest.nodes.count < walker->charged_nodes + NODES_PER_CHARGE)
		return walker->node;
	walker->charged_nodes += NODES_PER_CHARGE;
	return charge(&walker->allowance->nodes, NODES_PER_CHARGE) && walker->node;
}

/* Make the path that leads to from again, below the root at which the walker stands. */
static bool repeat_path(struct walker *walker, uint32_t from)
{
	const struct node *nodes = walker->sums.forest.nodes.items;
	bool ok;

	walker->path.count = 0;
	for (uint32_t at = from; nodes[at].parent; at = nodes[at].parent) {
		if (!array_append(walker->path, nodes[at].function))
			return false;
	}
	ok = charge(&walker->allowance->steps, walker->path.count);
	while (ok && walker->path.count)
		ok = walker_descend(walker, walker->path.items[--walker->path.count]);
	return ok;
}

static bool is_in_slice(const struct walker *walker)
{
	return walker->sums.roots.all.items[walker->sums.forest.nodes.items[walker->root].function]
		       .piece != NO_INDEX;
}

/*
 * A thread that waits crosses many edges with one stack, so recent crossings are remembered. Calls
 * stay whole from one phase to the next, unless phases have rows of their own.
 */
static bool cross_edge(struct walker *walker)
{
	uint32_t from = walker->node;
	bool was_in_slice = is_in_slice(walker);
	struct map_entry *crossing;
	uint64_t key;

	if (!walker->crossings)
		walker->crossings = calloc(CROSSINGS, sizeof(*walker->crossings));
	if (!walker->crossings || !charge(&walker->allowance->steps, 1) || !choose_root(walker))
		return false;
	if (walker->query->cut.by_mark || !was_in_slice || !is_in_slice(walker))
		calls_cut(walker);
	key = map_pair(from, walker->node);
	crossing = &walker->crossings[map_hash(key) % CROSSINGS];
	if (crossing->key != key) {
		if (!repeat_path(walker, from))
			return false;
		*crossing = (struct map_entry){ key, walker->node };
	}
	walker->node = crossing->value;
	return true;
}

static bool spend(struct walker *walker, uint64_t until_ns, uint32_t kind, uint64_t amount_ns)
{
	uint64_t elapsed_ns = until_ns - walker->time_ns;
	uint64_t stall_ns = kind == VSP_EVENT_STALL ? amount_ns : 0;

	walker->sums.forest.nodes.items[walker->node].elapsed_ns += elapsed_ns;
	walker->time_ns = until_ns;
	if (walker->stack.all.count) {
		struct call *call = &walker->stack.all.items[walker->stack.all.count - 1];

		cost_add(&call->own, &(struct cost){ elapsed_ns, amount_ns - stall_ns, stall_ns });
		call->is_plain &= !amount_ns;
	}
	return !amount_ns || tree_add_absence(&walker->sums.forest, walker->node,
					      (struct absence){ amount_ns - stall_ns, stall_ns });
}

static bool note_wait(struct walker *walker, const struct vsp_event *event, uint64_t until_ns)
{
	return event->kind != VSP_EVENT_OFF_CPU ||
	       array_append(walker->wait, (struct wait_part){ walker->node, until_ns });
}

/* A wait that straddles an edge is shared out in proportion, in a way that adds up exactly. */
static bool advance(struct walker *walker, const struct vsp_event *event)
{
	bool has_amount = event->kind == VSP_EVENT_OFF_CPU || event->kind == VSP_EVENT_STALL;
	uint64_t amount_ns = has_amount ? event->as.value : 0, given_ns = 0;
	uint64_t from_ns = walker->time_ns;

	if (event->kind == VSP_EVENT_OFF_CPU) {
		walker->wait.count = 0;
		walker->wait_end_ns = event->time_ns;
	}
	while (walker->edge_ns <= event->time_ns) {
		uint64_t due_ns =
			(uint64_t)((unsigned __int128)amount_ns * (walker->edge_ns - from_ns) /
				   (event->time_ns - from_ns));

		if (!spend(walker, walker->edge_ns, event->kind, due_ns - given_ns) ||
		    !note_wait(walker, event, due_ns) || !cross_edge(walker))
			return false;
		given_ns = due_ns;
	}
	return spend(walker, event->time_ns, event->kind, amount_ns - given_ns) &&
	       note_wait(walker, event, amount_ns);
}

/* A managed function goes on after a yield or an await through the probes that a call takes. */
static bool charge_resumption(struct walker *walker)
{
	const struct trace_file *file = &walker->trace->files.items[walker->file];
	struct node *node = &walker->sums.forest.nodes.items[walker->node];
	uint32_t source =
		walker->trace->functions.items[file_function(file, node->function)].source;

	node->resumptions += source_is_managed(source);
	return source_is_managed(source);
}

static bool take_event(struct walker *walker, const struct vsp_event *event)
{
	bool single = walker->query->single_calls, counted = event->kind == VSP_EVENT_ENTER;

	if (event->kind <= VSP_EVENT_ENTER && event->time_ns < walker->edge_ns)
		spend(walker, event->time_ns, event->kind, 0);
	else if (!advance(walker, event))
		return false;
	if (counted || event->kind == VSP_EVENT_RESUME) {
		bool has_probes;

		if (!walker_descend(walker, (uint32_t)event->as.value))
			return false;
		walker->sums.forest.nodes.items[walker->node].calls += counted;
		has_probes = counted || charge_resumption(walker);
		return !single || calls_open(walker, counted, has_probes);
	}
	if (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE) {
		if (single && !calls_close(walker, event->kind == VSP_EVENT_EXIT))
			return false;
		walker->node = walker->sums.forest.nodes.items[walker->node].parent;
	}
	return event->kind != VSP_EVENT_ESCAPE || walker_take_escape(walker, event);
}

/*
 * take_event for entries and exits on known paths, with no edge and no single calls. Programs
 * repeat themselves, so the call that came next last time is tried before the map, which misses the
 * cache.
 */
static __attribute__((noinline)) const struct vsp_event *
take_plain(struct walker *walker, const struct vsp_event *event, const struct vsp_event *end)
{
	struct node *nodes = walker->sums.forest.nodes.items, *node = &nodes[walker->node];
	uint32_t none = 0, *guess = &none;
	uint64_t time_ns = walker->time_ns;

	for (; event < end; event++) {
		struct node *next;

		if (event->kind == VSP_EVENT_EXIT) {
			next = &nodes[node->parent];
			guess = &node->next[AFTER_EXIT];
		} else if (event->kind == VSP_EVENT_ENTER) {
			if (nodes[*guess].function != event->as.value)
				*guess = tree_find(&walker->sums.forest, (uint32_t)(node - nodes),
						   (uint32_t)event->as.value);
			if (!*guess)
				break;
			next = &nodes[*guess];
			next->calls++;
			guess = &next->next[AFTER_ENTRY];
		} else {
			break;
		}
		node->elapsed_ns += event->time_ns - time_ns;
		time_ns = event->time_ns;
		node = next;
	}
	walker->time_ns = time_ns;
	walker->node = (uint32_t)(node - nodes);
	return event;
}

/* The first event that is not before the next edge, or end. */
static const struct vsp_event *find_edge(const struct walker *walker, const struct vsp_event *event,
					 const struct vsp_event *end)
{
	if (end[-1].time_ns < walker->edge_ns)
		return end;
	while (event->time_ns < walker->edge_ns)
		event++;
	return event;
}

static bool take_events(struct walker *walker, const struct vsp_event *event, size_t count)
{
	const struct vsp_event *end = event + count, *edge = event;

	while (event < end) {
		if (edge <= event)
			edge = find_edge(walker, event, end);
		if (!walker->query->single_calls)
			event = take_plain(walker, event, edge);
		else if (walker->stack.all.count && end[-1].time_ns < PLAIN_TIME_NS)
			event = calls_take_plain(walker, event, edge);
		if (event < end && !take_event(walker, event++))
			return false;
	}
	return true;
}

/* Each frame takes a node, so a stack that cannot fit is refused before any of it is built. */
static bool may_hold(struct walker *walker, uint32_t depth)
{
	int64_t lacking =
		(int64_t)depth - (int64_t)walker->sums.forest.nodes.count - NODES_PER_CHARGE;

	return lacking <= walker->allowance->nodes || charge(&walker->allowance->nodes, depth);
}

static bool begin_at(struct walker *walker, const struct vsp_chunk *chunk)
{
	const uint32_t *stack = vsp_decoder_stack(walker->reader.decoder);
	bool first = chunk == walker->batch->chunks, ok;

	calls_forget(walker);
	walker->time_ns = chunk->start_ns;
	walker->wait.count = 0;
	walker->inherited = first ? chunk->depth : 0;
	ok = may_hold(walker, chunk->depth) && choose_root(walker);
	for (uint32_t i = 0; ok && i < chunk->depth; i++) {
		ok = walker_descend(walker, stack[i]) &&
		     (!walker->query->single_calls || calls_open(walker, false, false));
		if (ok && walker->query->single_calls)
			walker->stack.all.items[i].whole = first;
	}
	return ok;
}

/* The decoder trusts a chunk's own depth, so that must be the depth at which we stand. */
static bool has_depth(const struct walker *walker, uint32_t depth)
{
	const struct node *nodes = walker->sums.forest.nodes.items;
	uint32_t at = walker->node;

	for (; depth && nodes[at].parent; depth--)
		at = nodes[at].parent;
	return !depth && !nodes[at].parent;
}

static enum vsp_status walk_chunk(struct walker *walker, const struct vsp_chunk *chunk,
				  bool *in_step, struct vsp_error *error)
{
	enum vsp_status status;
	const struct vsp_event *events;
	size_t count;

	if (!charge(&walker->allowance->steps, chunk->depth))
		return walker_explain_failure(walker, error);
	*in_step =
		*in_step && chunk->start_ns == walker->time_ns && has_depth(walker, chunk->depth);
	if (!*in_step && !chunk->key) {
		*error = (struct vsp_error){ VSP_CORRUPT, chunk->offset, "key",
					     "a chunk cannot be read without the one before it" };
		return VSP_CORRUPT;
	}
	status = vsp_decoder_load(walker->reader.decoder, chunk, error);
	if (!status && !*in_step && !begin_at(walker, chunk))
		return walker_explain_failure(walker, error);
	while (!status &&
	       !(status = vsp_decoder_events(walker->reader.decoder, &events, &count, error)))
		if (!take_events(walker, events, count))
			return walker_explain_failure(walker, error);
	*in_step = status == VSP_END;
	return *in_step ? VSP_OK : status;
}

enum vsp_status walker_walk(struct walker *walker, struct batch *batch, struct vsp_error *error)
{
	bool in_step = false;

	walker->batch = batch;
	calls_forget(walker);
	batch->walker = walker;
	walker->spans = slice_spans_of_thread(walker->slice, walker->trace, batch->chunks->thread);
	for (size_t i = 0; i < batch->count; i++) {
		enum vsp_status status = walk_chunk(walker, &batch->chunks[i], &in_step, error);

		if (vsp_status_is_damage(status)) {
			faults_add(&walker->faults, walker->file, error);
			batch->damaged = true;
		} else if (status) {
			return status;
		}
	}
	if (charge(&walker->allowance->nodes, walker->stack.all.count + batch->closed.all.count) &&
	    calls_end_batch(walker))
		return VSP_OK;
	return walker_explain_failure(walker, error);
}
