/* Sorts a walker's nodes into classes, and keeps their extremes, histograms and slowest calls. */
#include "report/aggregate/walker.h"

#include <stdlib.h>
#include <string.h>

/* A function gets a table once its bins would have taken about as much memory. */
enum { CALLS_BEFORE_TABLE = 24 };

static size_t slow_lists(const struct walker *walker)
{
	return walker->query->lists_each_function ? walker->trace->functions.count : 1;
}

bool classes_init(struct walker *walker)
{
	struct call_classes *classes = &walker->classes;
	size_t functions = walker->trace->functions.count;

	memset(classes->full_counts, 0xff, sizeof(classes->full_counts));
	classes->open_functions = calloc(functions, sizeof(*classes->open_functions));
	classes->open_modules = calloc(functions + 1, sizeof(*classes->open_modules));
	classes->slowest = calloc(slow_lists(walker), sizeof(*classes->slowest));
	return classes->open_functions && classes->open_modules && classes->slowest;
}

void classes_release(struct walker *walker)
{
	struct call_classes *classes = &walker->classes;

	array_each(callee, classes->callees)
		free(callee->counts);
	for (size_t i = 0; classes->slowest && i < slow_lists(walker); i++)
		slow_calls_release(&classes->slowest[i]);
	free(classes->all.items);
	free(classes->callees.items);
	map_release(&classes->callee_numbers);
	map_release(&classes->module_numbers);
	map_release(&classes->shared);
	free(classes->enclosing.items);
	free(classes->open_functions);
	free(classes->open_modules);
	free(classes->slowest);
	free(classes->records.items);
	*classes = (struct call_classes){ 0 };
}

/* NO_INDEX for lack of memory. */
static uint32_t find_callee(struct walker *walker, uint32_t function)
{
	struct call_classes *classes = &walker->classes;
	const struct query *query = walker->query;
	const struct trace_function *known = &walker->trace->functions.items[function];
	uint32_t root = walker->sums.forest.nodes.items[walker->root].function;
	uint32_t number = map_number(&classes->callee_numbers, map_pair(root, function));
	struct callee callee;

	if (number <= classes->callees.count)
		return number - 1;
	callee = (struct callee){
		function,
		root,
		map_number(&classes->module_numbers, (uintptr_t)known->module_path),
		.is_hidden = query->just_my_code && known->is_foreign,
		.is_watched =
			query->lists_each_function || (query->watched && query->watched[function]),
		.is_captured =
			query->captured_calls && (!query->captured || query->captured[function]),
	};
	return callee.module && array_append(classes->callees, callee) ? number - 1 : NO_INDEX;
}

static bool has_rows(const struct walker *walker, const struct callee *callee)
{
	return !callee->is_hidden && !walker->trace->functions.items[callee->function].is_inlined;
}

static uint32_t innermost_caller(const struct call_classes *classes)
{
	return classes->enclosing.count ?
		       classes->enclosing.items[classes->enclosing.count - 1].caller :
		       NO_INDEX;
}

/* Each call is taken in and given up at most once, so this costs no more than the events do. */
static bool follow_stack(struct walker *walker)
{
	struct call_classes *classes = &walker->classes;
	struct call *calls = walker->stack.all.items;
	size_t same = walker->stack.all.count;

	if (!array_reserve(classes->enclosing, same))
		return false;
	while (same && !calls[same - 1].is_followed)
		same--;
	while (classes->enclosing.count > same) {
		const struct callee *callee =
			&classes->callees.items[classes->enclosing.items[--classes->enclosing.count]
							.callee];

		classes->open_functions[callee->function]--;
		classes->open_modules[callee->module] -= has_rows(walker, callee);
	}
	for (; same < walker->stack.all.count; same++) {
		uint32_t index = classes->all.items[calls[same].class].callee;
		const struct callee *callee = &classes->callees.items[index];
		bool shows = has_rows(walker, callee);

		classes->open_functions[callee->function]++;
		classes->open_modules[callee->module] += shows;
		classes->enclosing.items[same] =
			(struct enclosing){ index,
					    shows ? callee->function : innermost_caller(classes) };
		classes->enclosing.count++;
		calls[same].is_followed = true;
	}
	return true;
}

/* Returns its index plus 1, or 0 for lack of memory. */
static uint32_t add_class(struct walker *walker, uint32_t callee, bool is_outermost)
{
	struct call_classes *classes = &walker->classes;
	uint32_t function = classes->callees.items[callee].function;
	const struct probe_cost *cost =
		&walker->trace->files.items[walker->file]
			 .costs[walker->trace->functions.items[function].source];
	struct class_record record = { .is_outermost = is_outermost };
	struct call_class class = { .counts = classes->full_counts, .callee = callee };

	if (!walker->query->raw) {
		class.inner_ps = (uint32_t)cost->inner_ps;
		class.outer_ps = (uint32_t)cost->outer_ps;
	}
	extremes_init(&record.extremes);
	return array_append(classes->records, record) && array_append(classes->all, class) ?
		       (uint32_t)classes->all.count :
		       0;
}

bool classes_assign(struct walker *walker)
{
	struct call_classes *classes = &walker->classes;
	const struct query *query = walker->query;
	struct node *node = &walker->sums.forest.nodes.items[walker->node];
	uint32_t function =
		file_function(&walker->trace->files.items[walker->file], node->function);
	uint32_t callee = find_callee(walker, function);
	bool is_outermost, enters_module;
	uint64_t key;

	if (callee == NO_INDEX || !follow_stack(walker))
		return false;
	is_outermost = !classes->open_functions[function];
	if (!query->skips_path_extremes || classes->all.count < query->few_paths)
		return (node->class = add_class(walker, callee, is_outermost));
	walker->sums.shares_extremes = true;
	enters_module = !classes->open_modules[classes->callees.items[callee].module];
	key = map_pair(callee, innermost_caller(classes) << 2 | is_outermost << 1 | enters_module);
	node->class = map_get(&classes->shared, key);
	if (node->class)
		return true;
	node->class = add_class(walker, callee, is_outermost);
	return node->class && map_put(&classes->shared, key, node->class);
}

static void note_time(struct extremes *extremes, enum time_kind kind, uint64_t ns)
{
	extremes->least_ns[kind] = ns < extremes->least_ns[kind] ? ns : extremes->least_ns[kind];
	extremes->most_ns[kind] = ns > extremes->most_ns[kind] ? ns : extremes->most_ns[kind];
}

static uint64_t elapsed_of(const struct cost *cost, bool raw)
{
	return time_less(cost->elapsed_ns, raw ? 0 : cost->probes_ps / 1000 + cost->stall_ns);
}

static uint64_t application_of(const struct cost *cost)
{
	return time_less(cost->elapsed_ns,
			 cost->probes_ps / 1000 + cost->stall_ns + cost->off_cpu_ns);
}

static struct range range_of(uint64_t least_ns, uint64_t most_ns)
{
	int64_t least_ps;

	most_ns = most_ns < TABLED_NS ? most_ns : TABLED_NS - 1;
	if (least_ns > most_ns)
		return (struct range){ 0 };
	least_ps = least_ns ? (int64_t)least_ns * 1000 - 999 : INT32_MIN;
	return (struct range){ least_ps, (uint64_t)((int64_t)most_ns * 1000 - least_ps + 1) };
}

/* A plain call has one time of both kinds, and of other calls' the elapsed is the longer. */
static struct range range_within(const struct extremes *extremes, enum time_kind elapsed,
				 enum time_kind application)
{
	return range_of(extremes->least_ns[elapsed], extremes->most_ns[application]);
}

static bool count_call(struct walker *walker, struct callee *callee, uint64_t ns)
{
	struct bin bin = { callee->root, callee->function, bucket_of(ns), 1 };

	if (ns >= TABLED_NS || callee->binned < CALLS_BEFORE_TABLE) {
		callee->binned += ns < TABLED_NS;
		return bins_append(&walker->sums.bins, bin);
	}
	if (!callee->counts)
		callee->counts = calloc(TABLED_BUCKETS, sizeof(*callee->counts));
	if (!callee->counts)
		return false;
	if (callee->counts[bin.bucket]++ != FULL)
		return true;
	bin.count += FULL;
	return bins_append(&walker->sums.bins, bin);
}

static bool offer_slow_call(struct walker *walker, struct call_class *class,
			    const struct slow_call *call)
{
	const struct query *query = walker->query;
	struct slow_calls *list =
		&walker->classes.slowest[query->lists_each_function ? call->function : 0];
	bool ok = slow_calls_offer(list, call, query->slowest_calls);

	class->slow_ns = list->least_ns < TABLED_NS ? (uint32_t)list->least_ns : TABLED_NS;
	class->tie_ns = list->is_full ? time_less(list->tie_ns, walker->offset_ns) : END_OF_TIME;
	return ok;
}

bool classes_note_call(struct walker *walker, const struct call *call)
{
	struct call_classes *classes = &walker->classes;
	const struct query *query = walker->query;
	struct call_class *class = &classes->all.items[call->class];
	struct class_record *record = &classes->records.items[call->class];
	struct callee *callee = &classes->callees.items[class->callee];
	struct extremes *extremes = &record->extremes;
	struct part part = walker->sums.roots.all.items[callee->root];
	struct cost all = call->own;
	struct slow_call listed = { call->start_ns + walker->offset_ns, .thread = part.who,
				    .function = callee->function,
				    .piece = query->cut.by_mark ? part.piece : 0 };

	if (callee->is_hidden)
		return true;
	cost_add(&all, &call->callees);
	listed.end_ns = listed.start_ns + all.elapsed_ns;
	listed.elapsed_ns = elapsed_of(&all, query->raw);
	listed.application_ns = application_of(&all);
	class->slow_ns = TABLED_NS;
	class->counts = classes->unused_counts;
	if (listed.elapsed_ns < TABLED_NS)
		classes->unused_counts[bucket_of(listed.elapsed_ns)] = 0;
	if (part.piece == NO_INDEX) {
		class->own = class->all = range_of(0, TABLED_NS);
		return true;
	}
	record->node = call->node;
	note_time(extremes, ELAPSED_EXCLUSIVE, elapsed_of(&call->own, query->raw));
	note_time(extremes, APPLICATION_EXCLUSIVE, application_of(&call->own));
	note_time(extremes, ELAPSED_INCLUSIVE, listed.elapsed_ns);
	note_time(extremes, APPLICATION_INCLUSIVE, listed.application_ns);
	class->own = range_within(extremes, ELAPSED_EXCLUSIVE, APPLICATION_EXCLUSIVE);
	class->all = range_within(extremes, ELAPSED_INCLUSIVE, APPLICATION_INCLUSIVE);

	/* A captured call is listed even inside another of its function: it has its own values. */
	if (call->capture)
		listed.capture = *call->capture;
	if (call->capture && callee->is_captured &&
	    !slow_calls_offer(&walker->sums.captured, &listed, query->captured_calls))
		return false;
	if (!record->is_outermost)
		return true;
	if (!count_call(walker, callee, listed.elapsed_ns))
		return false;
	class->counts = callee->counts ? callee->counts : classes->full_counts;
	return !callee->is_watched || offer_slow_call(walker, class, &listed);
}

bool classes_finish(struct walker *walker)
{
	struct call_classes *classes = &walker->classes;
	bool ok = true;

	array_each(callee, classes->callees)
		for (uint32_t i = 0; ok && callee->counts && i < TABLED_BUCKETS; i++)
			ok = !callee->counts[i] ||
			     array_append(walker->sums.bins.all,
					  (struct bin){ callee->root, callee->function, i,
							callee->counts[i] });
	for (size_t i = 0; ok && classes->slowest && i < slow_lists(walker); i++) {
		slow_calls_trim(&classes->slowest[i], walker->query->slowest_calls);
		ok = slow_calls_move(&walker->sums.slowest, &classes->slowest[i]);
	}
	return ok;
}
