/* Each allocation, read and write of the analysis fails in its turn. */
#include "common/program.h"
#include "libvsp/vsp.h"
#include "report/aggregate/activity.h"
#include "report/aggregate/vsps_write.h"
#include "report/compare/compare.h"
#include "report/profile/bottom_up.h"
#include "report/profile/chart.h"
#include "report/profile/hot_path.h"
#include "report/profile/locks.h"
#include "report/profile/metered.h"
#include "report/profile/process_tree.h"
#include "report/profile/steps.h"
#include "report/profile/thread_chunks.h"
#include "tests/support/sample_trace.h"
#include "tests/support/trials.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static struct file summary;

static void note_totals(const struct totals *totals)
{
	NOTE(totals->calls, totals->elapsed_ns, totals->application_ns, totals->overhead_ns,
	     totals->uncertainty_ns, totals->stall_ns, totals->top_function);
}

static void note_rows(const struct rows *rows)
{
	array_each(row, rows->all) {
		NOTE(row->function, row->other, row->section, row->level, row->descendants,
		     row->calls, row->outermost_calls, row->overhead_ns[INCLUSIVE],
		     row->overhead_ns[EXCLUSIVE]);
		for (int kind = 0; kind < TIME_KINDS; kind++)
			NOTE(row->time_ns[kind], rows->extremes ? row_least_ns(rows, row, kind) : 0,
			     rows->extremes ? row_most_ns(rows, row, kind) : 0);
	}
}

static void note_groups(const struct group_table *table)
{
	array_each(group, table->groups.all)
		note_text(group->label);
	array_each(row, table->rows) {
		NOTE(row->group, row->piece, row->members, row->begin_ns, row->end_ns);
		note_totals(&row->totals);
	}
	array_each(row, table->members)
		note_totals(&row->totals);
}

static void note_trace(const struct trace *trace)
{
	NOTE(trace->faults.count, trace->chunks.count, trace->end_ns);
	array_each(function, trace->functions) {
		NOTE(function->address, function->line, function->is_foreign);
		note_text(function->name);
		note_text(function->file);
		note_text(function->module_path);
	}
	array_each(module, trace->modules)
		note_text(module->build_id);
	array_each(process, trace->processes)
		note_text(process->path);
	array_each(thread, trace->threads)
		note_text(thread->name);
	array_each(mark, trace->marks)
		note_text(mark->text);
	array_each(notice, trace->notices)
		note_text(notice->text);
	array_each(property, trace->properties)
		note_text(property->value);
}

static void note_calls(const struct slow_calls *calls)
{
	array_each(call, calls->all) {
		NOTE(call->start_ns, call->elapsed_ns, call->thread, call->function);
		note_text(call->capture.arguments ? call->capture.arguments : "");
		note_text(call->capture.result ? call->capture.result : "");
	}
}

static void note_profile(const struct profile *profile)
{
	NOTE(profile->faults.count, profile->slice.wall_ns, profile->slice.count);
	note_totals(&profile->totals);
	array_each(phase, profile->slice.phases)
		NOTE(phase->count, phase->wall_ns, phase->piece);
	for (size_t i = 0; profile->pieces && i < profile->slice.pieces; i++)
		note_totals(&profile->pieces[i]);
	note_groups(&profile->processes);
	note_groups(&profile->threads);
	note_rows(&profile->tree);
	note_rows(&profile->functions);
	note_rows(&profile->modules);
	note_rows(&profile->edges);
	array_each(link, profile->links)
		NOTE(link->kind, link->root, link->shown, link->row);
	array_each(bin, profile->bins.all)
		NOTE(bin->owner, bin->function, bin->bucket, bin->count);
	note_calls(&profile->slowest);
	note_calls(&profile->captured);
	array_each(reading, profile->readings)
		NOTE(*reading);
}

/* NULL stands for both samples together. */
static enum vsp_status open_trace(struct trace **trace, const struct file *file,
				  struct vsp_error *error)
{
	static const char *paths[2], *both[] = { whole.path, other.path };
	struct trace_source source = { .paths = { both, COUNT_OF(both) } };
	struct fault failure = { 0 };
	enum vsp_status status;

	if (file) {
		paths[file == &other] = file->path;
		source.paths = (struct filter){ &paths[file == &other], 1 };
	}
	status = trace_open(trace, &source, &failure);
	*error = failure.error;
	return status;
}

static enum vsp_status open_job(struct vsp_error *error)
{
	struct trace *trace = NULL;
	enum vsp_status status = open_trace(&trace, input, error);

	if (!status)
		note_trace(trace);
	trace_close(trace);
	return status;
}

TEST(opening_a_trace)
{
	try_each_once(open_job, &whole);
	try_all(open_job, &damaged);
	try_each_once(open_job, &summary);
	try_each_once(open_job, NULL);
}

static struct query query;

/* The trace is opened undisturbed, since that has a test of its own. */
static struct trace *trace_of(const struct file *file)
{
	struct trace *trace;
	struct vsp_error error;
	bool armed = fault.armed;

	fault.armed = false;
	assert_int_equal(open_trace(&trace, file, &error), VSP_OK);
	fault.armed = armed;
	return trace;
}

static struct profile *profile_of(const struct trace *trace)
{
	struct profile *profile;
	struct fault failure;
	bool armed = fault.armed;

	fault.armed = false;
	assert_int_equal(profile_new(&profile, trace, &query, (struct progress){ 0 }, &failure),
			 VSP_OK);
	fault.armed = armed;
	return profile;
}

static enum vsp_status profile_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = NULL;
	struct fault failure = { 0 };
	enum vsp_status status =
		profile_new(&profile, trace, &query, (struct progress){ 0 }, &failure);

	if (!status)
		note_profile(profile);
	if (!status && input != &damaged && !cut_is_partial(&query.cut) && !query.just_my_code)
		assert_int_equal(profile->totals.calls, input ? CALLS : 2 * CALLS);
	profile_free(profile);
	trace_close(trace);
	*error = failure.error;
	return status;
}

static const bool watched[2 * FUNCTIONS] = { false, true, true, true, true };
static const char *const workers[] = { "work*" };
static const struct query everything = { .single_calls = true,
					 .modules_and_callers = true,
					 .workers = 1 };

TEST(profiling)
{
	const struct query queries[] = {
		{ .phases = 2, .workers = 1 },
		{ .cut = { "1", "2" }, .threads = { workers, 1 }, .by_thread = true, .workers = 1 },
		{ .cut = { .by_mark = true, .scope = SCOPE_THREAD },
		  .single_calls = true,
		  .workers = 1 },
		{ .cut = { .start_ns = 10000, .end_ns = 60000 },
		  .just_my_code = true,
		  .workers = 1 },
		{ .single_calls = true, .watched = watched, .slowest_calls = 3, .workers = 3 },
		{ .single_calls = true, .captured_calls = 2, .workers = 1 },
		{ .single_calls = true,
		  .modules_and_callers = true,
		  .skips_path_extremes = true,
		  .tree_threshold = 500,
		  .workers = 1 },
		{ .single_calls = true, .folds_recursion = true, .workers = 1 },
		everything,
	};

	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		query = queries[i];
		try_each_once(profile_job, &whole);
	}
	try_all(profile_job, &damaged);
	try_each_once(profile_job, NULL);
}

/* No reads are left to fail: a .vsps is read as it is opened. */
TEST(profiling_a_summary_file)
{
	input = &summary;
	for (int variant = 0; variant < 3; variant++) {
		query = everything;
		query.cut.by_mark = variant == 1;
		query.phases = variant == 2 ? 2 : 0;
		assert_true(fail_each_call(profile_job, ALLOCATION, ONCE) > 0);
	}
}

static enum vsp_status store(int fd, struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct fault failure = { 0 };
	struct faults faults;
	enum vsp_status status = vsps_write(fd, trace, &query, (struct cuts){ 0 },
					    (struct progress){ 0 }, &faults, &failure);

	if (!status)
		NOTE(faults.count);
	trace_close(trace);
	*error = failure.error;
	return status;
}

static enum vsp_status store_job(struct vsp_error *error)
{
	return note_written(store(emptied(&scratch), error));
}

TEST(writing_a_summary_file)
{
	query = (struct query){ .cut = { "1", "2" }, .workers = 1 };
	try_each_once(store_job, &damaged);
}

static bool note_step(void *unused, const struct step *step)
{
	(void)unused;
	NOTE(step->kind, step->time_ns, step->thread, step->function, step->level);
	note_text(step->arguments ? step->arguments : "");
	note_text(step->result ? step->result : "");
	return true;
}

static enum vsp_status steps_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = profile_of(trace);
	struct fault failure = { 0 };
	enum vsp_status status = steps_each(profile, note_step, NULL, &failure);

	profile_free(profile);
	trace_close(trace);
	*error = failure.error;
	return status;
}

TEST(stepping_through_events)
{
	query = (struct query){ .cut = { "1", "2" }, .workers = 1 };
	try_each_once(steps_job, &damaged);
	try_each_once(steps_job, NULL);
}

static enum vsp_status lists_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = profile_of(trace);
	struct process_tree tree = { 0 };
	struct metered_list paths = { 0 };
	struct locks locks;
	bool ok = locks_init(&locks, profile, true) &&
		  metered_list_init(&paths, profile, &profile->tree) &&
		  process_tree_init(&tree, profile, true);

	if (ok)
		NOTE(locks.uses.count, paths.values.count, tree.rows.count, tree.chain_ns);
	locks_release(&locks);
	metered_list_release(&paths);
	process_tree_release(&tree);
	profile_free(profile);
	trace_close(trace);
	return ok ? VSP_OK : no_memory(error);
}

TEST(listing_locks_paths_and_processes)
{
	input = &whole;
	query = (struct query){ .workers = 1 };
	assert_true(fail_each_call(lists_job, ALLOCATION, ONCE) > 0);
}

static enum vsp_status trees_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = profile_of(trace);
	struct idle_threads idle;
	struct bottom_up tree = { 0 };
	struct hot_path path = { 0 };
	uint64_t *blocked_ns = NULL;
	bool ok = idle_threads_init(&idle, profile) &&
		  (blocked_ns = idle_threads_blocked_ns(&idle, profile)) &&
		  hot_path_init(&path, profile, APPLICATION_INCLUSIVE) &&
		  bottom_up_init(&tree, profile,
				 (struct bottom_up_plan){ .most_rows = 1, .idle = &idle });

	for (uint32_t row = 0; ok && row < tree.view.tree.all.count; row++)
		ok = !bottom_up_can_grow(&tree, row) || bottom_up_grow(&tree, row);
	if (ok)
		NOTE(idle.rows.count, path.all.count, tree.view.tree.all.count,
		     tree.view.readings.count);
	bottom_up_release(&tree);
	free(path.all.items);
	free(blocked_ns);
	idle_threads_release(&idle);
	profile_free(profile);
	trace_close(trace);
	return ok ? VSP_OK : no_memory(error);
}

TEST(finding_idle_threads_the_hot_path_and_the_bottom_up_tree)
{
	input = &whole;
	query = (struct query){ .workers = 1 };
	assert_true(fail_each_call(trees_job, ALLOCATION, ONCE) > 0);
}

static void note_pairs(const struct pairs *pairs)
{
	array_each(pair, pairs->all)
		NOTE(pair->now ? pair->now->function : NO_INDEX,
		     pair->before ? pair->before->function : NO_INDEX, pair->descendants);
}

static enum vsp_status compare_job(struct vsp_error *error)
{
	struct trace *traces[] = { trace_of(&whole), trace_of(&other) };
	struct profile *now = profile_of(traces[0]), *before = profile_of(traces[1]);
	enum vsp_status status = profile_compare(now, before) ? VSP_OK : no_memory(error);

	if (!status) {
		note_pairs(&now->changes.tree);
		note_pairs(&now->changes.functions);
		note_pairs(&now->changes.modules);
	}
	profile_free(now);
	profile_free(before);
	trace_close(traces[0]);
	trace_close(traces[1]);
	return status;
}

TEST(comparing)
{
	query = (struct query){ .grouping = GROUP_BY_LABEL,
				.modules_and_callers = true,
				.workers = 1 };
	assert_true(fail_each_call(compare_job, ALLOCATION, ONCE) > 0);
	assert_true(fail_each_call(compare_job, ALLOCATION, FOR_GOOD) > 0);
}

static enum vsp_status activity_job(struct vsp_error *error)
{
	enum { LANES = 2, COLUMNS = 40 };
	static const uint32_t lanes[THREADS] = { 0, 1, 1 };
	struct activity_cell cells[LANES * COLUMNS] = { 0 };
	struct trace *trace = trace_of(input);
	struct activity activity = { lanes, 0, trace->end_ns, LANES, COLUMNS, cells };
	struct fault failure = { 0 };
	enum vsp_status status =
		activity_measure(&activity, trace, (struct progress){ 0 }, &failure);

	note_bytes(cells, sizeof(cells));
	trace_close(trace);
	*error = failure.error;
	return status;
}

TEST(measuring_activity)
{
	try_each_once(activity_job, &whole);
	try_all(activity_job, &damaged);
}

static enum vsp_status chart_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct chart_frame frame = { 0, trace->end_ns, trace->end_ns / 2, .columns = 40,
				     .levels = 6 };
	struct entry_search search = { watched, .end_ns = END_OF_TIME, .backwards = true };
	struct fault failure = { 0 };
	enum vsp_status status = entry_search_run(&search, trace, (struct progress){ 0 }, &failure);

	NOTE(search.function, search.time_ns);
	for (int is_of_call = 0; !status && is_of_call < 2; is_of_call++) {
		struct chart chart;

		status = (is_of_call ? chart_read_call : chart_read)(
			&chart, trace, frame, (struct progress){ 0 }, &failure);
		array_each(call, chart.calls) {
			NOTE(call->function, call->start_ns, call->elapsed_ns, call->lock_wait_ns);
			note_text(call->capture.arguments ? call->capture.arguments : "");
		}
		chart_release(&chart);
	}
	trace_close(trace);
	*error = failure.error;
	return status;
}

TEST(charting)
{
	try_each_once(chart_job, &whole);
	try_each_once(chart_job, &damaged);
}

TEST(validating_a_summary_file)
{
	try_each_once(validate_job, &summary);
}

static int make_files(void **state)
{
	struct vsp_error error = { 0 };

	(void)state;
	file_init(&summary);
	trials_init();
	input = &whole;
	assert_int_equal(store(summary.fd, &error), VSP_OK);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opening_a_trace),
		cmocka_unit_test(listing_locks_paths_and_processes),
		cmocka_unit_test(finding_idle_threads_the_hot_path_and_the_bottom_up_tree),
		cmocka_unit_test(profiling),
		cmocka_unit_test(profiling_a_summary_file),
		cmocka_unit_test(writing_a_summary_file),
		cmocka_unit_test(stepping_through_events),
		cmocka_unit_test(comparing),
		cmocka_unit_test(measuring_activity),
		cmocka_unit_test(charting),
		cmocka_unit_test(validating_a_summary_file),
	};

	return cmocka_run_group_tests(tests, make_files, NULL);
}
