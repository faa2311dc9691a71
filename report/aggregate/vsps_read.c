/* Reads the records of a .vsps. Any that does not fit those before it makes the file unsound. */
#include "report/aggregate/vsps.h"

#include "libvsp/vsps.h"
#include "report/aggregate/rollup.h"
#include "report/trace/loader.h"

#include <stdlib.h>

void stored_view_free(struct stored_view *view)
{
	if (!view)
		return;
	free(view->pieces.items);
	sums_release(&view->sums);
	free(view);
}

static void take_view(struct loader *loader, const struct vsps_query *record)
{
	struct stored_view *view = calloc(1, sizeof(*view));

	if (!view || !sums_init(&view->sums, true) || !array_append(loader->file->views, view)) {
		stored_view_free(view);
		loader->failed = true;
		return;
	}
	view->query = (struct query){
		.cut = { record->start_mark.size ? loader_keep(loader, record->start_mark) : NULL,
			 record->end_mark.size ? loader_keep(loader, record->end_mark) : NULL,
			 record->start_ns, record->end_ns, (enum mark_scope)record->scope,
			 record->by_mark },
		.raw = record->raw,
		.just_my_code = record->just_my_code,
	};
	view->slice = (struct slice){ .wall_ns = record->wall_ns,
				      .count = record->spans,
				      .left_open = record->left_open,
				      .overlaps = record->overlaps };
	loader->is_unsound |=
		record->scope > SCOPE_THREAD || (record->left_open && !record->end_mark.size);
	loader->path.count = 0;
}

static uint32_t thread_of(struct loader *loader, uint64_t id)
{
	uint32_t number = map_get(&loader->thread_of_id, id);

	loader->is_unsound |= !number;
	return number - 1;
}

static struct part part_of(struct loader *loader, const struct stored_view *view, uint64_t thread,
			   uint64_t piece)
{
	loader->is_unsound |= piece >= (view->query.cut.by_mark ? view->pieces.count : 1);
	return (struct part){ thread_of(loader, thread), (uint32_t)piece };
}

static bool take_root(struct loader *loader, struct stored_view *view,
		      const struct vsps_root *record)
{
	uint32_t root =
		sums_root(&view->sums, part_of(loader, view, record->thread, record->piece));

	loader->path.count = 0;
	return root && array_append(loader->path, root);
}

static bool take_node(struct loader *loader, struct tree *forest, const struct vsps_node *record)
{
	uint32_t index;
	struct node *node;

	if (!record->level || record->level > loader->path.count) {
		loader->is_unsound = true;
		return true;
	}
	index = tree_child(forest, loader->path.items[record->level - 1],
			   (uint32_t)record->function);
	if (!index)
		return false;
	node = &forest->nodes.items[index];
	node->calls = record->calls;
	node->elapsed_ns = record->elapsed_ns;
	node->off_cpu_ns = record->off_cpu_ns;
	node->stall_ns = record->stall_ns;
	node->probes_ps = record->probes_ps;
	node->error_ps = record->error_ps;
	for (int kind = 0; record->whole && kind < TIME_KINDS; kind++) {
		forest->extremes.items[index].least_ns[kind] = record->least_ns[kind];
		forest->extremes.items[index].most_ns[kind] =
			record->least_ns[kind] + record->range_ns[kind];
	}
	loader->path.count = record->level;
	return array_append(loader->path, index);
}

static bool take_bin(struct loader *loader, struct sums *sums, const struct vsps_bin *record)
{
	struct bin bin = { .function = (uint32_t)record->function,
			   .bucket = (uint32_t)record->bucket,
			   .count = record->count };

	loader->is_unsound |= !loader->path.count || record->bucket >= BUCKETS;
	if (loader->is_unsound)
		return true;
	bin.owner = sums->forest.nodes.items[loader->path.items[0]].function;
	return array_append(sums->bins.all, bin);
}

static bool take_total(struct loader *loader, struct stored_view *view,
		       const struct vsps_total *record)
{
	struct thread_total total = {
		part_of(loader, view, record->thread, record->piece),
		thread_of(loader, record->root_thread),
		{ record->calls, record->elapsed_ns, record->application_ns, record->overhead_ns,
		  record->uncertainty_ns, record->stall_ns, (uint32_t)record->top_function },
	};

	return array_append(view->sums.threads, total);
}

static bool take_in_view(struct loader *loader, struct stored_view *view, uint64_t type,
			 const union vsps_record *as)
{
	switch (type) {
	case RECORD_PIECE:
		return array_append(view->pieces,
				    (struct stored_piece){ as->piece.from, as->piece.to,
							   as->piece.count, as->piece.wall_ns });
	case RECORD_ROOT:
		return take_root(loader, view, &as->root);
	case RECORD_NODE:
		return take_node(loader, &view->sums.forest, &as->node);
	case RECORD_BIN:
		return take_bin(loader, &view->sums, &as->bin);
	default:
		return take_total(loader, view, &as->total);
	}
}

void stored_take(struct loader *loader, const struct vsp_record *record)
{
	const union vsps_record as = vsps_record_of(record);
	const struct trace_file *file = loader->file;

	if (!file->is_vsps || record->type < RECORD_QUERY || record->type >= RECORD_TYPE_END ||
	    loader->failed || loader->is_unsound)
		return;
	if (record->type == RECORD_QUERY)
		take_view(loader, &as.query);
	else if (!file->views.count)
		loader->is_unsound = true;
	else
		loader->failed |= !take_in_view(loader, file->views.items[file->views.count - 1],
						record->type, &as);
}
