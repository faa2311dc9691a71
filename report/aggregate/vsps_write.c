/*
 * Writes a .vsps. Ids are indexes plus 1, and all is in a fixed order, so one trace gives one file.
 */
#include "report/aggregate/vsps_write.h"
#include "common/symbols/debugfile.h"
#include "common/text.h"
#include "libvsp/properties.h"
#include "libvsp/vsps.h"
#include "report/aggregate/aggregate.h"
#include "report/trace/meters.h"

#include <stdlib.h>

enum { MAX_TEXT_BYTES = 1 << 20 };

struct output {
	const struct trace *trace;
	struct vsp_writer *writer;
	struct vsp_error *error; /* after a failure, nothing more is written */
};

#define PUT(output, TYPE, member, ...) \
	put(output, &(struct vsp_record){ .type = VSP_RECORD_##TYPE, .as.member = { __VA_ARGS__ } })
#define PUT_SUM(output, TYPE, member, ...) \
	put_sum(output, RECORD_##TYPE, &(union vsps_record){ .member = { __VA_ARGS__ } })

static void put(struct output *output, const struct vsp_record *record)
{
	if (!output->error->status)
		vsp_writer_record(output->writer, record, output->error);
}

static void put_sum(struct output *output, uint64_t type, const union vsps_record *fields)
{
	struct vsp_record record = vsps_record_as(type, fields);

	put(output, &record);
}

static struct vsp_text text(const char *string)
{
	size_t size = string ? strlen(string) : 0;

	return (struct vsp_text){ string, size < MAX_TEXT_BYTES ? size : MAX_TEXT_BYTES };
}

static bool is_first_of_its_key(const struct trace *trace, const struct trace_property *property)
{
	const struct trace_property *first = trace->properties.items;

	while (strcmp(first->key, property->key) != 0)
		first++;
	return first == property;
}

/*
 * The first file speaks for all, but not of a measure that another lacks, nor of a part of the run
 * that another has left out.
 */
static bool is_kept(const struct trace *trace, const struct trace_property *property)
{
	if (!strcmp(property->key, PROPERTY_CUT) || !strcmp(property->key, PROPERTY_DROPPED))
		return !property->file || is_first_of_its_key(trace, property);
	if (property->file)
		return !strcmp(property->key, PROPERTY_SAMPLER);
	if (!strcmp(property->key, PROPERTY_ALLOCS))
		return trace->recorded & RECORDS_ALLOCS;
	if (!strcmp(property->key, PROPERTY_LOCKS))
		return trace->recorded & RECORDS_LOCKS;
	return strcmp(property->key, PROPERTY_COUNTER) != 0 ||
	       counter_named(trace, property->value) != NO_INDEX;
}

static void put_run(struct output *output)
{
	const struct trace *trace = output->trace;
	const struct trace_file *file = trace->files.items;

	array_each(property, trace->properties)
		if (is_kept(trace, property))
			PUT(output, PROPERTY, property, text(property->key), text(property->value));
	for (size_t i = 1; i < trace->files.count; i++) {
		char id[2 * sizeof(file->header.session_id) + 1];

		text_from_bytes(id, file[i].header.session_id, sizeof(id) / 2);
		PUT(output, PROPERTY, property, text(PROPERTY_SESSION), text(id));
	}
	PUT(output, CLOCK, clock, .realtime_ns = file->start_realtime_ns);
	for (uint64_t i = 0; i < SOURCES; i++)
		if (file->costs[i].inner_ps || file->costs[i].outer_ps)
			PUT(output, CALIBRATION, calibration, 0, i, file->costs[i].inner_ps,
			    file->costs[i].outer_ps, file->costs[i].error_ps);
	if (*file->name)
		PUT(output, NAME, name, .text = text(file->name));
	array_each(notice, trace->notices)
		PUT(output, NOTICE, notice, .kind = notice->kind, .text = text(notice->text));
}

static void put_members(struct output *output)
{
	const struct trace *trace = output->trace;

	for (uint64_t id = 1; id <= trace->processes.count; id++) {
		const struct trace_process *process = &trace->processes.items[id - 1];

		PUT(output, PROCESS, process, id, process->begin_ns, process->pid,
		    (uint32_t)(process->parent + 1), text(process->path), text(process->command));
		PUT(output, PROCESS_END, process_end, id, process->end_ns, process->ending,
		    process->code, process->cpu_ns, process->peak_bytes);
		if (*process->name)
			PUT(output, NAME, name, .process = id, .text = text(process->name));
	}
	for (uint64_t id = 1; id <= trace->threads.count; id++) {
		const struct trace_thread *thread = &trace->threads.items[id - 1];

		PUT(output, THREAD, thread, id, thread->begin_ns, thread->process + 1, thread->tid,
		    text(thread->kernel_name));
		PUT(output, THREAD_END, thread_end, id, thread->end_ns, thread->unwound);
		if (*thread->name)
			PUT(output, NAME, name, .thread = id, .text = text(thread->name));
	}
	array_each(mark, trace->marks)
		PUT(output, MARK, mark, mark->time_ns, mark->marker, text(mark->text),
		    (uint32_t)(mark->thread + 1), mark->origin, mark->external);
}

static enum vsp_function_state state_of(const struct trace_function *function)
{
	if (function->is_inlined)
		return VSP_FUNCTION_INLINED;
	if (function->is_sampled)
		return VSP_FUNCTION_SAMPLED;
	if (function->removed_ns)
		return function->is_partial ? VSP_FUNCTION_UNPROBED : VSP_FUNCTION_COUNTED;
	return function->skipped ? VSP_FUNCTION_SKIPPED : VSP_FUNCTION_PROBED;
}

static void put_code(struct output *output)
{
	const struct trace *trace = output->trace;

	for (uint64_t id = 1; id <= trace->modules.count; id++) {
		const struct trace_module *module = &trace->modules.items[id - 1];
		char bytes[MAX_BUILD_ID_BYTES];
		size_t size = 0;

		for (const char *at = module->build_id; *at && size < sizeof(bytes); at += 2)
			bytes[size++] = (char)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
		PUT(output, MODULE, module, id, text(module->path), { bytes, size }, module->source,
		    module->functions, module->selected);
	}
	/* Index 0 stands for what is not defined, and so does id 0. */
	for (uint64_t id = 1; id < trace->functions.count; id++) {
		const struct trace_function *function = &trace->functions.items[id];

		PUT(output, FUNCTION, function, .id = id,
		    .module = (uint32_t)(function->module + 1), .address = function->link_address,
		    .source = function->source, .name = text(function->name),
		    .file = text(function->file), .line = function->line,
		    .state = state_of(function), .state_ns = function->removed_ns);
	}
	for (uint64_t id = 1; id < trace->subjects.count; id++) {
		const struct trace_subject *subject = &trace->subjects.items[id];

		PUT(output, SUBJECT, subject, id, subject->kind, text(subject->name),
		    text(subject->file), subject->line);
	}
	array_each(alias, trace->aliases)
		PUT(output, ALIAS, alias, alias->function, text(alias->name));
	array_each(line, trace->lines)
		PUT(output, LINE, line, line->function,
		    trace->functions.items[line->function].link_address + (uint64_t)line->offset,
		    text(line->file), line->line, text(line->inlined), text(line->own_file),
		    line->own_line);
}

static void put_tallies(struct output *output, const struct tallies *tallies, uint32_t node)
{
	for (size_t i = tallies_from(tallies, node);
	     i < tallies->all.count && tallies->all.items[i].node == node; i++) {
		const struct tally *tally = &tallies->all.items[i];

		if (tally->kind == ESCAPE_MEASURES)
			PUT_SUM(output, TALLY, tally, tally->kind, .count = tally->count,
				.ns = tally->amount, .measure = tally->measure,
				.subject = tally->subject);
		else
			PUT_SUM(output, TALLY, tally, tally->kind, tally->function, tally->other,
				tally->offset, tally->count, tally->ns);
	}
}

static void put_node(struct output *output, const struct tree *forest, uint32_t index,
		     uint64_t level)
{
	const struct node *node = &forest->nodes.items[index];
	const struct extremes *extremes = node_extremes(forest, node);
	struct absence absence = node_absence(forest, node);
	union vsps_record fields = { .node = { level, node->function, node->calls, node->elapsed_ns,
					       absence.off_cpu_ns, absence.stall_ns,
					       node->probes_ps, node->error_ps,
					       extremes_are_known(extremes) } };

	for (int kind = 0; fields.node.whole && kind < TIME_KINDS; kind++) {
		fields.node.least_ns[kind] = extremes->least_ns[kind];
		fields.node.range_ns[kind] = extremes->most_ns[kind] - extremes->least_ns[kind];
	}
	put_sum(output, RECORD_NODE, &fields);
}

static int compare_parts(struct part a, struct part b)
{
	return a.piece != b.piece ? COMPARE(a.piece, b.piece) : COMPARE(a.who, b.who);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct sums *sums = context;
	const struct node *a = &sums->forest.nodes.items[*(const uint32_t *)left];
	const struct node *b = &sums->forest.nodes.items[*(const uint32_t *)right];

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->parent ? COMPARE(a->function, b->function) :
			   compare_parts(sums->roots.all.items[a->function],
					 sums->roots.all.items[b->function]);
}

/* The caller frees it; NULL for lack of memory. */
static struct kin *link_nodes(struct sums *sums)
{
	size_t count = sums->forest.nodes.count;
	uint32_t *order = calloc(count, sizeof(*order));
	struct kin *kin;

	if (!order)
		return NULL;
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	array_sort_with(order + 1, count - 1, sizeof(*order), compare_nodes, sums);
	kin = tree_link(&sums->forest, order);
	free(order);
	return kin;
}

static void put_root(struct output *output, const struct sums *sums, uint32_t key)
{
	struct part part = sums->roots.all.items[key];

	PUT_SUM(output, ROOT, root, part.who + 1, part.piece);
	for (const struct bin *bin = bins_from(&sums->bins, key, 0);
	     bin && bin < sums->bins.all.items + sums->bins.all.count && bin->owner == key; bin++)
		PUT_SUM(output, BIN, bin, bin->function, bin->bucket, bin->count);
}

static void put_forest(struct output *output, const struct sums *sums, const struct kin *kin)
{
	const struct node *nodes = sums->forest.nodes.items;
	uint64_t level = 0;

	for (uint32_t at = kin[0].first_child; at;) {
		if (level)
			put_node(output, &sums->forest, at, level);
		else
			put_root(output, sums, nodes[at].function);
		put_tallies(output, &sums->forest.tallies, at);
		if (kin[at].first_child) {
			at = kin[at].first_child;
			level++;
			continue;
		}
		for (; level && !kin[at].next_sibling; level--)
			at = nodes[at].parent;
		at = kin[at].next_sibling;
	}
}

static int compare_threads(const void *left, const void *right)
{
	return compare_parts(((const struct thread_total *)left)->part,
			     ((const struct thread_total *)right)->part);
}

static uint64_t mark_number(const struct trace *trace, const struct trace_mark *mark)
{
	return mark ? (uint64_t)(mark - trace->marks.items) + 1 : 0;
}

static void put_sums(struct output *output, const struct query *query, const struct slice *slice,
		     struct sums *sums)
{
	struct kin *kin;
	PUT_SUM(output, QUERY, query, query->raw, query->just_my_code, query->cut.by_mark,
		query->cut.scope, text(query->cut.start_mark), text(query->cut.end_mark),
		query->cut.start_ns, query->cut.end_ns, slice->wall_ns, slice->count,
		slice->left_open, slice->overlaps);
	array_each(phase, slice->phases)
		PUT_SUM(output, PIECE, piece, mark_number(output->trace, phase->from),
			mark_number(output->trace, phase->to), phase->count, phase->wall_ns);
	array_sort(sums->threads, compare_threads);
	array_each(thread, sums->threads) {
		const struct totals *totals = &thread->totals;

		PUT_SUM(output, TOTAL, total, thread->part.who + 1, thread->part.piece,
			thread->lane + 1, totals->calls, totals->elapsed_ns, totals->application_ns,
			totals->overhead_ns, totals->uncertainty_ns, totals->stall_ns,
			totals->top_function == NO_INDEX ? 0 : totals->top_function,
			totals->samples, totals->sampled_ns, totals->ready_ns);
	}
	bins_tidy(&sums->bins);
	kin = link_nodes(sums);
	if (kin)
		put_forest(output, sums, kin);
	else
		no_memory(output->error);
	free(kin);
}

static void put_query(struct output *output, const struct query *like, struct cut cut,
		      struct progress progress, struct faults *faults, struct fault *failure)
{
	struct query query = { .cut = cut,
			       .just_my_code = like->just_my_code,
			       .raw = like->raw,
			       .single_calls = true,
			       .workers = like->workers };
	struct aggregate aggregate;

	if (output->error->status)
		return;
	if (!aggregate_init(&aggregate, output->trace, &query, progress, failure)) {
		failure->file = NO_INDEX;
		put_sums(output, &query, &aggregate.slice, &aggregate.sums);
	}
	if (aggregate.faults.count > faults->count)
		*faults = aggregate.faults;
	aggregate_release(&aggregate);
}

enum vsp_status vsps_write(int fd, const struct trace *trace, const struct query *query,
			   struct cuts others, struct progress progress, struct faults *faults,
			   struct fault *failure)
{
	struct output output = { .trace = trace, .error = &failure->error };
	struct vsp_header header = trace->files.items[0].header;
	struct cut cut = query->cut;

	*failure = (struct fault){ .file = NO_INDEX };
	*faults = (struct faults){ 0 };
	header.version = 0;
	header.content = CONTENT_VSPS;
	header.origin_ns -= trace->files.items[0].offset_ns;
	if (vsp_writer_new(&output.writer, fd, &header, output.error))
		return output.error->status;
	put_run(&output);
	put_members(&output);
	put_code(&output);
	if (trace->marks.count)
		put_query(&output, query, (struct cut){ 0 }, progress, faults, failure);
	put_query(&output, query, (struct cut){ .by_mark = true }, progress, faults, failure);
	/* The slice is written whole, and also in its pieces, which its summary shows. */
	cut.by_mark = false;
	if (cut_is_partial(&cut) || cut.scope)
		put_query(&output, query, cut, progress, faults, failure);
	cut.by_mark = true;
	if ((cut_is_partial(&cut) || cut.scope) && (trace->marks.count || query->cut.by_mark))
		put_query(&output, query, cut, progress, faults, failure);
	cut.by_mark = false;
	for (size_t i = 0; i < others.count; i++) {
		bool is_new =
			cut_is_partial(&others.items[i]) && !cuts_are_equal(&others.items[i], &cut);

		for (size_t earlier = 0; is_new && earlier < i; earlier++)
			is_new = !cuts_are_equal(&others.items[i], &others.items[earlier]);
		if (is_new)
			put_query(&output, query, others.items[i], progress, faults, failure);
	}
	if (faults->count)
		PUT(&output, PROPERTY, property, text(PROPERTY_DAMAGE),
		    text(faults->first[0].error.message));
	if (!output.error->status)
		vsp_writer_finish(output.writer, trace->end_ns, output.error);
	vsp_writer_free(output.writer);
	return output.error->status;
}
