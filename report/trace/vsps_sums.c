/* Reads the records of a .vsps. Any that does not fit those before it makes the file unsound. */
#include "report/trace/vsps_sums.h"

#include "libvsp/escapes.h"
#include "report/trace/loader.h"
#include "report/trace/meters.h"

#include <stdlib.h>

void vsps_sums_free(struct vsps_sums *sums)
{
	if (!sums)
		return;
	free(sums->pieces.items);
	free(sums->trees.items);
	free(sums->nodes.items);
	free(sums->bins.items);
	free(sums->tallies.items);
	free(sums->threads.items);
	free(sums);
}

static void take_query(struct loader *loader, const struct vsps_query *record)
{
	struct vsps_sums *sums = calloc(1, sizeof(*sums));

	if (!sums || !array_append(loader->file->sums, sums)) {
		vsps_sums_free(sums);
		loader->failed = true;
		return;
	}
	sums->query = (struct query){
		.cut = { record->start_mark.size ? loader_keep(loader, record->start_mark) : NULL,
			 record->end_mark.size ? loader_keep(loader, record->end_mark) : NULL,
			 record->start_ns, record->end_ns, (enum mark_scope)record->scope,
			 record->by_mark },
		.raw = record->raw,
		.just_my_code = record->just_my_code,
	};
	sums->slice = (struct slice){ .wall_ns = record->wall_ns,
				      .count = record->spans,
				      .left_open = record->left_open,
				      .overlaps = record->overlaps };
	loader->is_unsound |=
		record->scope > SCOPE_THREAD || (record->left_open && !record->end_mark.size);
	loader->vsps_depth = 0;
}

static uint32_t thread_of(struct loader *loader, uint64_t id)
{
	uint32_t number = map_get(&loader->thread_of_id, id);

	loader->is_unsound |= !number;
	return number - 1;
}

static uint32_t piece_of(struct loader *loader, const struct vsps_sums *sums, uint64_t piece)
{
	loader->is_unsound |= piece >= (sums->query.cut.by_mark ? sums->pieces.count : 1);
	return (uint32_t)piece;
}

static bool take_root(struct loader *loader, struct vsps_sums *sums, const struct vsps_root *root)
{
	struct vsps_tree tree = { thread_of(loader, root->thread),
				  piece_of(loader, sums, root->piece) };

	loader->vsps_depth = 1;
	return array_append(sums->trees, tree);
}

static bool take_node(struct loader *loader, struct vsps_sums *sums, const struct vsps_node *node)
{
	loader->is_unsound |= !node->level || node->level > loader->vsps_depth;
	if (loader->is_unsound)
		return true;
	loader->vsps_depth = (size_t)node->level + 1;
	sums->trees.items[sums->trees.count - 1].nodes++;
	return array_append(sums->nodes, *node);
}

static bool take_bin(struct loader *loader, struct vsps_sums *sums, const struct vsps_bin *bin)
{
	loader->is_unsound |= !sums->trees.count || bin->bucket >= VSPS_BUCKETS;
	if (loader->is_unsound)
		return true;
	sums->trees.items[sums->trees.count - 1].bins++;
	return array_append(sums->bins, *bin);
}

/* One of a later kind is passed over. */
static bool take_tally(struct loader *loader, struct vsps_sums *sums,
		       const struct vsps_tally *tally)
{
	size_t tree = sums->trees.count - 1;

	loader->is_unsound |= !sums->trees.count;
	return loader->is_unsound || !tally->kind || tally->kind > ESCAPE_MEASURES ||
	       (tally->kind == ESCAPE_MEASURES && !measure_is_known(tally->measure)) ||
	       array_append(sums->tallies, (struct vsps_placed_tally){
						   tree, sums->trees.items[tree].nodes, *tally });
}

static bool take_total(struct loader *loader, struct vsps_sums *sums,
		       const struct vsps_total *total)
{
	struct vsps_thread thread = { thread_of(loader, total->thread),
				      thread_of(loader, total->root_thread), *total };

	thread.total.piece = piece_of(loader, sums, total->piece);
	return array_append(sums->threads, thread);
}

static bool take_in_query(struct loader *loader, struct vsps_sums *sums, uint64_t type,
			  const union vsps_record *as)
{
	switch (type) {
	case RECORD_PIECE:
		return array_append(sums->pieces, as->piece);
	case RECORD_ROOT:
		return take_root(loader, sums, &as->root);
	case RECORD_NODE:
		return take_node(loader, sums, &as->node);
	case RECORD_BIN:
		return take_bin(loader, sums, &as->bin);
	case RECORD_TALLY:
		return take_tally(loader, sums, &as->tally);
	default:
		return take_total(loader, sums, &as->total);
	}
}

void vsps_sums_take(struct loader *loader, const struct vsp_record *record)
{
	const union vsps_record as = vsps_record_of(record);
	const struct trace_file *file = loader->file;

	if (!file->is_vsps || record->type < RECORD_QUERY || record->type >= RECORD_TYPE_END ||
	    loader->failed || loader->is_unsound)
		return;
	loader->sums++;
	if (record->type == RECORD_QUERY)
		take_query(loader, &as.query);
	else if (!file->sums.count)
		loader->is_unsound = true;
	else
		loader->failed |= !take_in_query(loader, file->sums.items[file->sums.count - 1],
						 record->type, &as);
}
