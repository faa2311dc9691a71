/* Writes the locks of a scope, and the tree of processes. */
#include "report/html/sheet.h"

#include "report/profile/locks.h"
#include "report/profile/process_tree.h"

#include <stdlib.h>

enum {
	MOST_LOCKS = 20,
	MOST_USES = 5, /* of a lock's waiters, and again of its holders */
	MOST_PATH_FRAMES = 8,
	MOST_PROCESS_ROWS = 2000,
	MOST_COMMAND_BYTES = 200,
};

static void write_use(struct sheet *sheet, const struct profile *profile,
		      const struct lock_use *use)
{
	const struct row *rows = profile->tree.all.items, *row = use->row;
	struct json *json = &sheet->json;

	json_open(json, NULL, '{');
	json_flag(json, "holds", use->measure == VSP_MEASURE_LOCK_HELD);
	json_number(json, "count", use->count);
	json_number(json, "ns", use->ns);
	json_number(json, "depth", row->level);
	json_open(json, "path", '[');
	for (int i = 0; i < MOST_PATH_FRAMES && row->level; i++) {
		json_number(json, NULL,
			    sheet_function(sheet, &sheet->trace->functions.items[row->function]));
		row = &rows[profile->parents[row - rows]];
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_lock(struct sheet *sheet, const struct profile *profile, const struct lock *lock)
{
	struct json *json = &sheet->json;

	json_open(json, NULL, '{');
	json_text(json, "name", lock->subject->name);
	json_text(json, "kind", subject_kind(lock->subject));
	json_flag(json, "isIdle", lock->is_idle);
	json_number(json, "waits", lock->waits);
	json_number(json, "ns", lock->wait_ns);
	json_begin_listing(json, "uses", lock->waiters + lock->holders);
	for (size_t i = 0; i < lock->waiters + lock->holders; i++)
		if ((i < lock->waiters ? i : i - lock->waiters) < MOST_USES)
			write_use(sheet, profile, &lock->uses[i]);
	json_end_listing(json);
	json_close(json, '}');
}

void locks_write(struct sheet *sheet, const struct profile *profile, const struct locks *locks,
		 uint32_t piece)
{
	size_t all = 0, written = 0;

	array_each(lock, locks->all)
		all += lock->piece == piece;
	json_begin_listing(&sheet->json, "locks", all);
	array_each(lock, locks->all)
		if (lock->piece == piece && written++ < MOST_LOCKS)
			write_lock(sheet, profile, lock);
	json_end_listing(&sheet->json);
}

static void write_process(struct sheet *sheet, const struct process_row *row)
{
	struct json *json = &sheet->json;

	json_open(json, NULL, '{');
	json_text(json, "name", member_at(sheet->trace, MEMBER_PROCESS, row->process).label);
	json_cut_text(json, "command",
		      row->members > 1 ? "" : sheet->trace->processes.items[row->process].command,
		      MOST_COMMAND_BYTES);
	json_number(json, "level", row->level);
	json_number(json, "members", row->members);
	json_number(json, "wall", row->wall_ns);
	json_figure(json, "cpu", row->cpu_ns, row->cpu_ns);
	json_figure(json, "familyCpu", row->family_cpu_ns, row->family_cpu_ns);
	json_figure(json, "peak", row->peak_bytes, row->peak_bytes);
	json_figure(json, "chain", row->chain_ns, row->is_on_chain);
	json_close(json, '}');
}

void processes_write(struct sheet *sheet)
{
	struct candidates busiest = { 0 };
	struct process_tree tree;

	if (!trace_has_process_tree(sheet->trace))
		return;
	must_succeed(process_tree_init(&tree, sheet->plan->overview, true));
	for (uint32_t i = 0; i < tree.rows.count; i++)
		array_push(busiest.all,
			   (struct candidate){ (double)tree.rows.items[i].family_cpu_ns, i });
	candidates_keep(&busiest, MOST_PROCESS_ROWS);
	json_begin_listing(&sheet->json, "processes", tree.rows.count);
	array_each(kept, busiest.all)
		write_process(sheet, &tree.rows.items[kept->index]);
	json_end_listing(&sheet->json);
	free(busiest.all.items);
	process_tree_release(&tree);
}
