/*
 * A .vsp or a .vsps, through everything that reads one. The input may also be in the text form,
 * whose changes keep more of a file's structure, and so reach further into the analysis.
 */
#include "libvsp/tool/info.h"
#include "libvsp/tool/rewrite.h"
#include "report/aggregate/activity.h"
#include "report/aggregate/vsps_write.h"
#include "report/compare/compare.h"
#include "report/formats/formats.h"
#include "report/table/warnings.h"
#include "report/text/print.h"
#include "report/text/summary.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COLUMNS = 7 };

static const char *const processes[] = { "worker", "100" }, *const threads[] = { "io", "11,10" };

/* Each input gets one of these. */
static const struct query queries[] = {
	{ .workers = 1 },
	{ .workers = 2, .by_thread = true, .grouping = GROUP_NONE },
	{ .workers = 1, .raw = true, .grouping = GROUP_BY_LABEL },
	{ .workers = 1, .just_my_code = true, .owners_by_label = true },
	{ .workers = 1, .cut = { .by_mark = true } },
	{ .workers = 1, .cut = { .by_mark = true, .scope = SCOPE_THREAD } },
	{ .workers = 1, .cut = { "1", "2" } },
	{ .workers = 1, .cut = { "*", "*#2", .scope = SCOPE_PROCESS } },
	{ .workers = 1, .cut = { .start_ns = 150, .end_ns = 1450 } },
	{ .workers = 1, .processes = { processes, COUNT_OF(processes) } },
	{ .workers = 1, .threads = { threads, COUNT_OF(threads) }, .cut = { .end_mark = "*" } },
};

static bool is_text(const uint8_t *data, size_t size)
{
	return size && *data < 0x80;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return (is_text(data, size) ? mutate_lines : mutate_in_place)(data, size, capacity, seed);
}

static void ignore_fault(void *context, const struct vsp_error *fault)
{
	fputs(fault->message, context);
}

static void ignore_loss(void *context, const char *text)
{
	fputs(text, context);
}

static void check_rewrite(const struct contents *contents, const struct rewrite_plan *plan)
{
	struct rewrite_outcome outcome = { 0 };
	int fd = memory_file(NULL, 0);
	struct vsp_error error;
	enum vsp_status status = rewrite(contents, plan, fd, &outcome, &error);
	struct vsp_text file = memory_file_take(fd);

	/* Only a trace can be mended. */
	if (status && status != VSP_UNSUPPORTED && !vsp_reader_header(contents->reader)->content)
		finding("rewriting failed: %s", error.message);
	if (!status) {
		require_valid(file, "rewrite");
		losses_tell(contents, &outcome, ignore_loss, nowhere());
	}
	free(outcome.stretches.items);
	free((void *)file.data);
}

static void cut(const struct contents *contents, const struct query *query)
{
	const struct choices choices = {
		.cut = query->cut,
		.processes = { (const char **)query->processes.items, query->processes.count },
		.threads = { (const char **)query->threads.items, query->threads.count },
	};
	struct keeping keeping;
	char *missing = keeping_init(&keeping, contents, &choices);

	if (!missing)
		check_rewrite(contents, &(struct rewrite_plan){ &keeping, "cut" });
	keeping_release(&keeping);
	free(missing);
}

static void use_container(const struct vsp_reader *reader, const struct query *query)
{
	bool narrows = cut_is_partial(&query->cut) || query->processes.count;
	struct contents contents;
	struct vsp_error error;

	vsp_validate(reader, ignore_fault, nowhere(), &error);
	vsp_dump(reader, nowhere(), &error);
	if (!contents_init(&contents, reader, &error)) {
		info_print(&contents);
		if (narrows && !vsp_reader_header(reader)->content)
			cut(&contents, query);
		else
			check_rewrite(&contents, &(struct rewrite_plan){ .thorough = query->raw });
	}
	contents_release(&contents);
}

static char *command_for(uint32_t timeline)
{
	return must_format("vsperfreport %u.vsp", timeline);
}

static void write_summary(const struct trace *trace, struct query query, struct page *page)
{
	struct profile *profile = NULL;
	struct fault failure;

	query = summary_query(query);
	if (!profile_new(&profile, trace, &query, (struct progress){ 0 }, &failure))
		summary_write(page, profile);
	profile_free(profile);
}

static void write_views(const struct profile *profile, struct page *page)
{
	const struct print_options options = { .matches = profile->query.watched,
					       .command = command_for };
	struct warnings warnings;

	warnings_init(&warnings, profile);
	warnings_release(&warnings);
	print_groups(page, profile, &options);
	print_removed(page, profile);
	print_tree(page, profile, &options);
	print_functions(page, profile, &options);
	print_callers(page, profile, &options);
	print_slowest(page, profile, &options);
	print_lines(page, profile, &options);
}

static void write_tables(const struct profile *profile)
{
	int end = profile->trace->has_vsps ? SUMMARY_TABLES : TABLE_CALL_TRACE + 1;

	if (profile->query.raw)
		xml_write(nowhere(), profile, (1U << end) - 1);
	for (int i = 0; i < end && !profile->query.raw; i++)
		csv_write(nowhere(), profile, &tables[i],
			  profile->query.by_thread ? CSV_IDE : CSV_PLAIN);
}

static void compare_with_start(struct profile *profile)
{
	struct query query = profile->query;
	struct profile *before = NULL;
	struct fault failure;

	query.cut.end_ns = profile->trace->has_vsps ? 0 : 1200;
	if (!profile_new(&before, profile->trace, &query, (struct progress){ 0 }, &failure) &&
	    profile_compare(profile, before))
		csv_write(nowhere(), profile, &tables[TABLE_DIFF], CSV_PLAIN);
	profile_free(before);
}

static void write_details(const struct trace *trace, struct query query, struct page *page)
{
	bool *all = memset(must_calloc(trace->functions.count, 1), true, trace->functions.count);
	struct profile *profile = NULL;
	struct fault failure;

	query.modules_and_callers = query.single_calls = true;
	query.watched = trace->has_vsps ? NULL : all;
	query.slowest_calls = 3;
	if (!profile_new(&profile, trace, &query, (struct progress){ 0 }, &failure)) {
		profile->query.watched = all;
		write_views(profile, page);
		write_tables(profile);
		if (query.owners_by_label)
			compare_with_start(profile);
	}
	profile_free(profile);
	free(all);
}

static void measure_activity(const struct trace *trace)
{
	uint32_t *lanes = must_calloc(trace->threads.count, sizeof(*lanes));
	struct activity_cell cells[COLUMNS] = { 0 };
	struct fault failure;

	activity_measure(&(struct activity){ lanes, 0, trace->end_ns + COLUMNS, 1, COLUMNS, cells },
			 trace, (struct progress){ 0 }, &failure);
	free(lanes);
}

static void store(const struct trace *trace, const struct query *query)
{
	int fd = memory_file(NULL, 0);
	struct faults faults;
	struct fault failure;
	enum vsp_status status = vsps_write(fd, trace, query, (struct cuts){ 0 },
					    (struct progress){ 0 }, &faults, &failure);
	struct vsp_text file = memory_file_take(fd);

	if (!status)
		require_valid(file, "vsps_write");
	free((void *)file.data);
}

static void report(const struct trace *trace, const struct query *query)
{
	struct page page;

	page_init(&page, nowhere());
	print_marks(&page, trace);
	exclusions_write(nowhere(), trace);
	write_summary(trace, *query, &page);
	write_details(trace, *query, &page);
	if (query == queries && !trace->has_vsps)
		measure_activity(trace);
	if (!query->processes.count && !query->threads.count && !query->grouping)
		store(trace, query);
}

static void analyse(struct vsp_text file, const struct query *query)
{
	struct trace_source source = { { (const char *[]){ "-" }, 1 },
				       .input_fd = memory_file(file.data, file.size) };
	struct trace *trace = NULL;
	struct fault failure;

	lseek(source.input_fd, 0, SEEK_SET);
	if (!trace_open(&trace, &source, &failure)) {
		char *missing = describe_missing(trace, query);

		if (!missing)
			report(trace, query);
		free(missing);
	}
	trace_close(trace);
	close(source.input_fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct vsp_text file = { (const char *)data, size };
	struct vsp_reader *reader;
	const struct query *query = &queries[choice_for(data, size, COUNT_OF(queries))];

	if (is_text(data, size))
		file = assemble(data, size, NULL);
	if (file.data && !vsp_reader_open_memory(&reader, file.data, file.size, NULL)) {
		use_container(reader, query);
		vsp_reader_close(reader);
		analyse(file, query);
	}
	if (is_text(data, size))
		free((void *)file.data);
	return 0;
}
