/* Answers a query from a .vsps, with the very numbers that its trace would give, or not at all. */
#include "report/aggregate/vsps_query.h"

#include "report/trace/vsps_sums.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)VSPS_BUCKETS == BUCKETS && (int)VSPS_TIME_KINDS == TIME_KINDS,
	       "as the format has them");

#define USE_THE_TRACE "; report on the .vsp instead"

/* With no marks, the whole run is its only piece, and is stored once. */
static const struct vsps_sums *find_sums(const struct trace *trace, uint32_t file, struct cut cut)
{
	array_each(held, trace->files.items[file].sums) {
		struct cut has = (*held)->query.cut;

		has.by_mark &= cut.by_mark || trace->marks.count;
		if (cuts_are_equal(&has, &cut))
			return *held;
	}
	return NULL;
}

static enum vsp_status refuse_cut(const struct trace *trace, uint32_t file, const struct cut *cut,
				  struct vsp_error *error)
{
	const char *option = cut->start_mark ? "/startmark" :
			     cut->end_mark   ? "/endmark" :
			     cut->start_ns   ? "/starttime or /msfilter" :
			     cut->end_ns     ? "/endtime or /msfilter" :
			     cut->scope	     ? "/markscope" :
					       "/bymark";

	if (trace->files.count > 1)
		return refuse(
			error,
			"%s cannot be used when a .vsps is one of several files" USE_THE_TRACE,
			option);
	array_each(held, trace->files.items[file].sums) {
		const struct cut *has = &(*held)->query.cut;

		if (cut_has_marks(has) &&
		    cuts_are_equal(&(struct cut){ has->start_mark, has->end_mark },
				   &(struct cut){ cut->start_mark, cut->end_mark }))
			option = has->scope != cut->scope ? "/markscope" :
							    "/starttime, /endtime or /msfilter";
		if (cut_has_marks(has))
			return refuse(error,
				      "this .vsps does not hold that slice for %s, only the one "
				      "that it was written with, from %.40s to %.40s" USE_THE_TRACE,
				      option, has->start_mark ? has->start_mark : "the start",
				      has->end_mark ? has->end_mark : "the end");
	}
	return refuse(error,
		      "this .vsps does not hold that slice for %s, only one named when it is "
		      "written" USE_THE_TRACE,
		      option);
}

static enum vsp_status check_query(const struct query *query, const struct vsps_sums *held,
				   const uint32_t *lanes, struct vsp_error *error)
{
	if (query->watched)
		return refuse(
			error,
			"/slowest needs single calls, which a .vsps does not hold" USE_THE_TRACE);
	if (query->captured_calls)
		return refuse(
			error,
			"/capture needs single calls, which a .vsps does not hold" USE_THE_TRACE);
	if (query->raw != held->query.raw)
		return refuse(error, "this .vsps was written %s /raw, and must be read so",
			      query->raw ? "without" : "with");
	if (query->just_my_code != held->query.just_my_code)
		return refuse(error, "this .vsps was written %s /justmycode, and must be read so",
			      query->just_my_code ? "without" : "with");
	array_each(thread, held->threads) {
		uint32_t lane = lanes[thread->thread], other = lanes[thread->lane];

		if (lane != other)
			return refuse(
				error,
				"%s needs calls apart that a .vsps holds merged" USE_THE_TRACE,
				lane == NO_INDEX || other == NO_INDEX ?
					(query->threads.count ? "/thread" : "/process") :
				query->grouping == GROUP_NONE ? "/groupby:none" :
								"/bythread without /groupby:exe");
	}
	return VSP_OK;
}

static const struct trace_mark *mark_numbered(const struct trace *trace, uint64_t number)
{
	return number - 1 < trace->marks.count ? &trace->marks.items[number - 1] : NULL;
}

static bool take_slice(struct slice *slice, const struct workload *workload,
		       const struct vsps_sums *held, bool with_phases)
{
	const struct query *query = workload->query;

	slice->wall_ns = held->slice.wall_ns;
	slice->count = held->slice.count;
	slice->left_open = held->slice.left_open;
	slice->overlaps = held->slice.overlaps;
	slice->phases.count = 0;
	slice->pieces = with_phases && held->pieces.count ? (uint32_t)held->pieces.count : 1;
	for (uint32_t i = 0; with_phases && i < held->pieces.count; i++) {
		const struct vsps_piece *piece = &held->pieces.items[i];

		if (!array_append(slice->phases,
				  (struct phase){ mark_numbered(workload->trace, piece->from),
						  mark_numbered(workload->trace, piece->to),
						  piece->count, piece->wall_ns, i }))
			return false;
	}
	if (!query->cut.by_mark)
		slice_rank_phases(slice, query->phases);
	if (!query->cut.by_mark && slice->phases.count > query->phases)
		slice->pieces++;
	return true;
}

static bool add_node(struct tree *forest, uint32_t target, const struct vsps_node *held)
{
	struct node node = { .calls = held->calls,
			     .elapsed_ns = held->elapsed_ns,
			     .probes_ps = held->probes_ps,
			     .error_ps = held->error_ps };
	struct extremes extremes;

	node_add(&forest->nodes.items[target], &node);
	for (int kind = 0; kind < TIME_KINDS; kind++) {
		extremes.least_ns[kind] = held->least_ns[kind];
		extremes.most_ns[kind] = held->least_ns[kind] + held->range_ns[kind];
	}
	return tree_add_absence(forest, target,
				(struct absence){ held->off_cpu_ns, held->stall_ns }) &&
	       (!held->whole || tree_add_extremes(forest, target, &extremes));
}

/* Making sums of a .vsps's records, with the trace's functions in place of the file's ids. */
struct rebuild {
	struct sums *sums;
	const struct trace_file *file;
	const struct vsps_sums *held;
	const struct workload *workload;
	size_t next_node, next_bin, next_tally;
	ARRAY(uint32_t) path; /* of nodes, by level */
};

static struct tally tally_from(const struct trace_file *file, uint32_t node,
			       const struct vsps_tally *held)
{
	if (held->kind == ESCAPE_MEASURES)
		return tally_of_measure(node, (uint32_t)held->measure,
					map_get(&file->subject_of_id, held->subject), held->count,
					held->ns);
	return (struct tally){ node,
			       (enum escape_kind)held->kind,
			       .function = file_function(file, held->function),
			       .other = file_function(file, held->other),
			       .offset = held->offset,
			       .count = held->count,
			       .ns = held->ns };
}

/* Those that follow so many of a tree's nodes go to target. Calls belong to a root, and measures
 * may. */
static bool rebuild_tallies(struct rebuild *rebuild, const struct vsps_tree *tree, size_t nodes,
			    uint32_t target)
{
	for (; rebuild->next_tally < rebuild->held->tallies.count; rebuild->next_tally++) {
		const struct vsps_placed_tally *placed =
			&rebuild->held->tallies.items[rebuild->next_tally];
		const struct vsps_tally *held = &placed->tally;

		if (&rebuild->held->trees.items[placed->tree] != tree || placed->nodes != nodes)
			break;
		if ((held->kind == ESCAPE_MEASURES ?
			     rebuild->workload->trace->recorded & RECORDS_MEASURES :
			     (held->kind == ESCAPE_CALLS) == !nodes) &&
		    !tallies_add(&rebuild->sums->forest.tallies,
				 tally_from(rebuild->file, target, held)))
			return false;
	}
	return true;
}

static uint32_t rebuild_node(struct rebuild *rebuild, const struct vsps_node *node)
{
	const struct workload *workload = rebuild->workload;
	uint32_t parent = rebuild->path.items[node->level - 1];
	uint32_t function = file_function(rebuild->file, node->function);

	if (workload->query->folds_inlined && node->level > 1 &&
	    workload->trace->functions.items[function].is_inlined)
		return parent;
	return tree_child(&rebuild->sums->forest, parent, function);
}

static bool rebuild_tree(struct rebuild *rebuild, const struct vsps_tree *tree, uint32_t piece)
{
	struct tree *forest = &rebuild->sums->forest;
	uint32_t root = sums_root(rebuild->sums, (struct part){ tree->lane, piece });

	rebuild->path.count = 0;
	if (!root || !array_append(rebuild->path, root) || !rebuild_tallies(rebuild, tree, 0, root))
		return false;
	for (size_t i = 0; i < tree->nodes; i++) {
		const struct vsps_node *node = &rebuild->held->nodes.items[rebuild->next_node++];
		uint32_t target = rebuild_node(rebuild, node);

		rebuild->path.count = (size_t)node->level;
		if (!target || !array_append(rebuild->path, target) ||
		    !rebuild_tallies(rebuild, tree, i + 1, target) ||
		    !add_node(forest, target, node))
			return false;
	}
	for (size_t i = 0; forest->has_extremes && i < tree->bins; i++) {
		const struct vsps_bin *held = &rebuild->held->bins.items[rebuild->next_bin++];
		struct bin bin = { forest->nodes.items[root].function,
				   file_function(rebuild->file, held->function),
				   (uint32_t)held->bucket, held->count };

		if (!array_append(rebuild->sums->bins.all, bin))
			return false;
	}
	return true;
}

static bool rebuild_trees(struct sums *sums, const struct vsps_sums *held,
			  const struct trace_file *file, const struct slice *slice,
			  const struct workload *workload)
{
	struct rebuild rebuild = { sums, file, held, workload };
	bool ok = true;

	array_each(tree, held->trees) {
		uint32_t piece = slice->phases.count ? slice->phases.items[tree->piece].piece : 0;

		ok = ok &&
		     rebuild_tree(&rebuild, tree, piece == NO_INDEX ? slice->pieces - 1 : piece);
	}
	free(rebuild.path.items);
	return ok;
}

static bool add_threads(struct sums *sums, const struct vsps_sums *held,
			const struct trace_file *file, const uint32_t *lanes)
{
	array_each(thread, held->threads) {
		const struct vsps_total *total = &thread->total;
		struct thread_total sum = {
			{ thread->thread, (uint32_t)total->piece },
			lanes[thread->thread],
			{ total->calls, total->elapsed_ns, total->application_ns,
			  total->overhead_ns, total->uncertainty_ns, total->stall_ns,
			  total->top_function ? file_function(file, total->top_function) : NO_INDEX,
			  total->samples, total->sampled_ns, total->ready_ns },
		};

		/* A thread with no other sum has a record for the sake of its measures. */
		sum.totals.has_measures = totals_are_empty(&sum.totals);
		if (sum.lane != NO_INDEX && !array_append(sums->threads, sum))
			return false;
	}
	return true;
}

enum vsp_status vsps_query_file(const struct workload *workload, uint32_t file, struct slice *slice,
				struct sums *sums, struct vsp_error *error)
{
	const struct trace *trace = workload->trace;
	const struct query *query = workload->query;
	const uint32_t *lane_of_thread = workload->lane_of_thread;
	const struct vsps_sums *held = find_sums(trace, file, query->cut), *trees = NULL;
	bool is_alone = trace->files.count == 1, ok;
	struct cut by_mark = query->cut;
	struct sums copy;

	if (!held || (!is_alone && (cut_is_partial(&query->cut) || query->cut.by_mark)))
		return refuse_cut(trace, file, &query->cut, error);
	if (check_query(query, held, lane_of_thread, error))
		return error->status;
	by_mark.by_mark = true;
	if (is_alone && query->phases && !query->single_calls && trace->marks.count)
		trees = find_sums(trace, file, by_mark);
	ok = sums_init(&copy, query->single_calls) &&
	     (!is_alone ||
	      take_slice(slice, workload, trees ? trees : held, trees || query->cut.by_mark)) &&
	     rebuild_trees(&copy, trees ? trees : held, &trace->files.items[file], slice,
			   workload) &&
	     sums_move_trees(sums, &copy, lane_of_thread, true) &&
	     add_threads(sums, held, &trace->files.items[file], lane_of_thread);
	sums_release(&copy);
	return ok ? VSP_OK : no_memory(error);
}
