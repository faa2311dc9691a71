/* Answers a query from a .vsps, with the very numbers that its trace would give, or not at all. */
#include "report/aggregate/vsps.h"

#include <stdlib.h>
#include <string.h>

#define USE_THE_TRACE "; report on the .vsp instead"

/* With no marks, the whole run is its only piece, and is stored once. */
static const struct stored_view *find_view(const struct trace *trace, uint32_t file, struct cut cut)
{
	array_each(view, trace->files.items[file].views) {
		struct cut has = (*view)->query.cut;

		has.by_mark &= cut.by_mark || trace->marks.count;
		if (cuts_are_equal(&has, &cut))
			return *view;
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
	array_each(view, trace->files.items[file].views) {
		const struct cut *has = &(*view)->query.cut;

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

static enum vsp_status check_query(const struct query *query, const struct stored_view *view,
				   const uint32_t *lanes, struct vsp_error *error)
{
	if (query->watched)
		return refuse(
			error,
			"/slowest needs single calls, which a .vsps does not hold" USE_THE_TRACE);
	if (query->raw != view->query.raw)
		return refuse(error, "this .vsps was written %s /raw, and must be read so",
			      query->raw ? "without" : "with");
	if (query->just_my_code != view->query.just_my_code)
		return refuse(error, "this .vsps was written %s /justmycode, and must be read so",
			      query->just_my_code ? "without" : "with");
	array_each(thread, view->sums.threads) {
		uint32_t lane = lanes[thread->part.who], other = lanes[thread->lane];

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

static bool take_slice(struct profile *profile, const struct stored_view *view, bool with_phases)
{
	struct slice *slice = &profile->slice;

	slice->wall_ns = view->slice.wall_ns;
	slice->count = view->slice.count;
	slice->left_open = view->slice.left_open;
	slice->overlaps = view->slice.overlaps;
	slice->phases.count = 0;
	slice->pieces = with_phases && view->pieces.count ? (uint32_t)view->pieces.count : 1;
	for (uint32_t i = 0; with_phases && i < view->pieces.count; i++) {
		const struct stored_piece *piece = &view->pieces.items[i];

		if (!array_append(slice->phases,
				  (struct phase){ mark_numbered(profile->trace, piece->from),
						  mark_numbered(profile->trace, piece->to),
						  piece->count, piece->wall_ns, i }))
			return false;
	}
	if (!profile->query.cut.by_mark)
		slice_rank_phases(slice, profile->query.phases);
	if (!profile->query.cut.by_mark && slice->phases.count > profile->query.phases)
		slice->pieces++;
	return true;
}

/* A copy with the trace's functions in place of the file's ids, and the slice's pieces. */
static bool translate(struct sums *copy, const struct sums *stored, const struct trace_file *file,
		      const struct slice *slice)
{
	const struct tree *forest = &stored->forest;
	uint32_t *targets = calloc(forest->nodes.count + stored->roots.all.count, sizeof(*targets));
	uint32_t *keys = targets + forest->nodes.count;
	bool ok = targets;

	for (size_t i = 1; ok && i < forest->nodes.count; i++) {
		const struct node *node = &forest->nodes.items[i];

		if (node->parent) {
			ok = (targets[i] = tree_child(&copy->forest, targets[node->parent],
						      file_function(file, node->function)));
			if (ok)
				tree_add_node(&copy->forest, targets[i], forest, i);
		} else {
			struct part part = stored->roots.all.items[node->function];

			part.piece =
				slice->phases.count ? slice->phases.items[part.piece].piece : 0;
			part.piece = part.piece == NO_INDEX ? slice->pieces - 1 : part.piece;
			ok = (targets[i] = sums_root(copy, part));
			keys[node->function] = copy->forest.nodes.items[targets[i]].function;
		}
	}
	ok = ok && (!copy->forest.has_extremes || bins_add(&copy->bins, &stored->bins, keys));
	array_each(bin, copy->bins.all)
		bin->function = file_function(file, bin->function);
	free(targets);
	return ok;
}

static bool add_threads(struct sums *sums, const struct sums *stored, const struct trace_file *file,
			const uint32_t *lanes)
{
	array_each(thread, stored->threads) {
		struct thread_total total = *thread;

		total.lane = lanes[total.part.who];
		total.totals.top_function = total.totals.top_function ?
						    file_function(file, total.totals.top_function) :
						    NO_INDEX;
		if (total.lane != NO_INDEX && !array_append(sums->threads, total))
			return false;
	}
	return true;
}

enum vsp_status stored_answer(struct profile *profile, uint32_t file,
			      const uint32_t *lane_of_thread, struct sums *sums,
			      struct vsp_error *error)
{
	const struct trace *trace = profile->trace;
	const struct query *query = &profile->query;
	const struct stored_view *view = find_view(trace, file, query->cut), *trees = NULL;
	bool is_alone = trace->files.count == 1, ok;
	struct cut by_mark = query->cut;
	struct sums copy;

	if (!view || (!is_alone && (cut_is_partial(&query->cut) || query->cut.by_mark)))
		return refuse_cut(trace, file, &query->cut, error);
	if (check_query(query, view, lane_of_thread, error))
		return error->status;
	by_mark.by_mark = true;
	if (is_alone && query->phases && !query->single_calls && trace->marks.count)
		trees = find_view(trace, file, by_mark);
	ok = sums_init(&copy, query->single_calls) &&
	     (!is_alone ||
	      take_slice(profile, trees ? trees : view, trees || query->cut.by_mark)) &&
	     translate(&copy, trees ? &trees->sums : &view->sums, &trace->files.items[file],
		       &profile->slice) &&
	     sums_move_trees(sums, &copy, lane_of_thread) &&
	     add_threads(sums, &view->sums, &trace->files.items[file], lane_of_thread);
	sums_release(&copy);
	return ok ? VSP_OK : no_memory(error);
}
