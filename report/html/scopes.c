/*
 * A scope is one phase of one choice of threads. Each is analysed for itself, so the page never
 * adds figures up. One profile gives all phases of a choice, and only one is kept at a time.
 */
#include "report/html/sheet.h"

#include "report/profile/locks.h"
#include "report/profile/rows.h"
#include "report/table/warnings.h"

/* Rows of a call tree. The other lists of a scope have half as many. */
enum { ROWS_OF_WHOLE = 12000, ROWS_OF_ALL_OTHERS = 24000, MOST_GROWN_ROWS = 200000 };

/* The scopes that one profile gives. */
struct batch {
	struct sheet *sheet;
	uint32_t choice;
	const uint32_t *pieces;
	size_t count, first_phase; /* the page's number for the first piece */
	size_t rows;
};

static void begin_block(const struct batch *batch, const char *kind, size_t index)
{
	char attribute[96];

	snprintf(attribute, sizeof(attribute), "id=\"%s-%zu-%u\"", kind, batch->first_phase + index,
		 (unsigned)batch->choice);
	json_begin_block(&batch->sheet->json, attribute);
}

static void write_totals(struct sheet *sheet, uint32_t piece)
{
	const struct profile *profile = sheet->profile;
	const struct totals *totals = profile_whole(profile, piece);
	struct json *json = &sheet->json;

	json_open(json, "totals", '[');
	array_each(weight, sheet->weights)
		json_number(json, NULL, profile_weight(profile, piece, *weight));
	json_close(json, ']');
	json_figure(json, "calls", totals->calls, !(profile->unknown & UNKNOWN_CALLS));
	json_figure(json, "samples", totals->samples, !(profile->unknown & UNKNOWN_SAMPLES));
	json_number(json, "blocked", totals_blocked_ns(totals));
	json_figure(json, "ready", totals->ready_ns, !(profile->unknown & UNKNOWN_READY));
}

static void write_tables(const struct batch *batch)
{
	struct sheet *sheet = batch->sheet;
	const struct profile *profile = sheet->profile;
	size_t half = batch->rows / 2;
	struct locks locks;

	must_succeed(locks_init(&locks, profile, true));
	for (size_t i = 0; i < batch->count; i++) {
		uint32_t piece = batch->pieces[i];

		begin_block(batch, "scope", i);
		write_totals(sheet, piece);
		rows_write(sheet, "tree",
			   (struct row_source){ profile, &profile->tree, piece, batch->rows });
		rows_write(sheet, "functions",
			   (struct row_source){ profile, &profile->functions, piece, half });
		rows_write(sheet, "edges",
			   (struct row_source){ profile, &profile->edges, piece, half });
		sites_write(sheet, profile, piece, half / 2);
		locks_write(sheet, profile, &locks, piece);
		json_end_block(&sheet->json);
	}
	locks_release(&locks);
}

/* Measures are many and fall in few functions, so their trees get less room than those of times. */
static void write_bottom_up(const struct batch *batch, size_t place)
{
	struct sheet *sheet = batch->sheet;
	const struct profile *profile = sheet->profile;
	unsigned weight = sheet->weights.items[place];
	size_t rows = batch->rows / (weight < WEIGHT_METERS ? 2 : 8);
	size_t callers = rows * (profile->query.cut.by_mark ? profile->slice.pieces : 1);
	struct bottom_up tree;
	char kind[32];

	snprintf(kind, sizeof(kind), "bottomup%zu", place);
	callers = callers < MOST_GROWN_ROWS ? callers : MOST_GROWN_ROWS;
	must_succeed(bottom_up_init(
		&tree, profile,
		(struct bottom_up_plan){ weight,
					 .most_rows = profile->functions.all.count + callers }));
	for (size_t i = 0; i < batch->count; i++) {
		begin_block(batch, kind, i);
		rows_write(sheet, "tree",
			   (struct row_source){ &tree.view, &tree.view.tree, batch->pieces[i], rows,
						NULL, &tree, weight });
		json_flag(&sheet->json, "isCut", tree.is_cut);
		json_end_block(&sheet->json);
	}
	bottom_up_release(&tree);
}

/* This comes last, since it changes the profile's tree. */
static void write_folded(const struct batch *batch)
{
	struct profile *profile = batch->sheet->profile;

	must_succeed(rows_fold_recursion(profile));
	for (size_t i = 0; i < batch->count; i++) {
		begin_block(batch, "folded", i);
		rows_write(batch->sheet, "tree",
			   (struct row_source){ profile, &profile->tree, batch->pieces[i],
						batch->rows / 2 });
		json_end_block(&batch->sheet->json);
	}
}

/* False if a .vsps does not hold the scopes apart. */
static bool analyse(const struct batch *batch)
{
	struct sheet *sheet = batch->sheet;
	const struct thread_choice *choice = &sheet->choices.items[batch->choice];
	struct query query = sheet->plan->overview->query;
	enum vsp_status status;
	struct fault failure;

	query.phases = query.tree_threshold = 0;
	query.skips_path_extremes = true;
	query.cut.by_mark = batch->first_phase;
	query.owners_by_label = query.grouping == GROUP_BY_NAME;
	query.single_calls = query.modules_and_callers = true;
	query.folds_recursion = false;
	if (batch->choice)
		query.threads = (struct filter){ (const char *const *)choice->filter.items,
						 choice->filter.count };
	profile_free(sheet->profile);
	status = profile_new(&sheet->profile, sheet->trace, &query, progress_begin("reading"),
			     &failure);
	progress_end();
	if (status == VSP_UNSUPPORTED && sheet->trace->has_vsps &&
	    (batch->choice || batch->first_phase)) {
		sheet_omit(sheet,
			   "Some phases or threads have no figures, since a .vsps holds them "
			   "merged. Export the .vsp for those.");
		return false;
	}
	if (status)
		trace_fail(sheet->trace, &failure);
	return true;
}

static void write_batch(struct batch batch)
{
	if (!batch.count || !analyse(&batch))
		return;
	write_tables(&batch);
	for (size_t i = 0; i < batch.sheet->weights.count; i++)
		write_bottom_up(&batch, i);
	write_folded(&batch);
}

void scopes_write(struct sheet *sheet)
{
	static const uint32_t only_piece;
	size_t scopes = sheet->choices.count * (sheet->phases.count + 1);
	size_t rows = ROWS_OF_ALL_OTHERS / (scopes > 2 ? scopes - 1 : 2);

	for (uint32_t choice = 0; choice < sheet->choices.count; choice++) {
		write_batch((struct batch){ sheet, choice, &only_piece, 1, 0,
					    choice ? rows : ROWS_OF_WHOLE });
		write_batch((struct batch){ sheet, choice, sheet->phases.items, sheet->phases.count,
					    1, rows });
	}
}
