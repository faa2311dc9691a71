/* In each scope, pairs marks into spans, clips those to the window, and cuts them at every mark. */
#include "report/trace/slice.h"

#include "common/query/pairing.h"
#include "report/trace/marks.h"

#include <stdlib.h>

struct scoped_mark {
	const struct trace_mark *mark;
	uint32_t scope;
};

struct cutter {
	const struct trace *trace;
	const struct cut *cut;
	struct slice *slice;
	struct pairing fresh_pairing;
	struct map texts, markers, kinds, phases;
	bool failed;

	/* The scope being cut. */
	const struct scoped_mark *marks, *marks_end;
	uint64_t begin_ns, end_ns;
	size_t first_span;
	ARRAY(struct span) paired;
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static uint64_t length_ns(const struct cutter *cutter, struct span span)
{
	uint64_t start_ns = later(span.start_ns, cutter->begin_ns);

	return later(earlier(span.end_ns, cutter->end_ns), start_ns) - start_ns;
}

/* Spans that touch become one, so that a call across the seam is seen whole. */
static void add_span(struct cutter *cutter, struct span span)
{
	struct slice *slice = cutter->slice;

	if (span.start_ns < span.end_ns &&
	    (slice->spans.count == cutter->first_span ||
	     !span_extend(&slice->spans.items[slice->spans.count - 1], span)))
		cutter->failed |= !array_append(slice->spans, span);
}

static void count_span(struct cutter *cutter, struct span span)
{
	cutter->slice->count++;
	cutter->slice->wall_ns += length_ns(cutter, span);
	cutter->failed |= !array_append(cutter->paired, span);
}

static void pair_marks(struct cutter *cutter)
{
	struct pairing pairing = cutter->fresh_pairing;
	const struct cut *cut = cutter->cut;
	struct slice *slice = cutter->slice;
	struct span span;

	cutter->paired.count = 0;
	for (const struct scoped_mark *at = cutter->marks; at < cutter->marks_end; at++) {
		struct paired_mark mark = { at->mark->time_ns, at->mark->marker, at->mark->text,
					    at->mark->thread };

		if (pairing_take(&pairing, &mark, &span))
			count_span(cutter, span);
	}
	if (pairing_finish(&pairing, &span))
		count_span(cutter, span);
	slice->overlaps |= pairing.overlaps;
	slice->left_open |= pairing.left_open;
	slice->unmarked += !pairing.met_start && cut->start_mark && cut->scope == SCOPE_GLOBAL;
}

static uint32_t number_of(struct cutter *cutter, struct map *map, uint64_t key)
{
	uint32_t number = map_number(map, key);

	cutter->failed |= !number;
	return number;
}

/* Equal texts are one string in a trace, so their addresses can be compared. */
static uint32_t kind_of(struct cutter *cutter, const struct trace_mark *mark)
{
	if (!mark)
		return 0;
	return number_of(cutter, &cutter->kinds,
			 map_pair(number_of(cutter, &cutter->texts, (uintptr_t)mark->text),
				  number_of(cutter, &cutter->markers, (uint64_t)mark->marker)));
}

static void add_to_phase(struct cutter *cutter, const struct trace_mark *from,
			 const struct trace_mark *to, struct span span)
{
	struct slice *slice = cutter->slice;
	uint32_t number = number_of(cutter, &cutter->phases,
				    map_pair(kind_of(cutter, from), kind_of(cutter, to)));

	if (number > slice->phases.count)
		cutter->failed |= !array_append(slice->phases,
						(struct phase){ from, to, .piece = number - 1 });
	if (cutter->failed)
		return;
	span.piece = number - 1;
	slice->phases.items[span.piece].count++;
	slice->phases.items[span.piece].wall_ns += length_ns(cutter, span);
	add_span(cutter, span);
}

/* Spans begin and end only at marks or with the window, so a stretch meets at most one. */
static void cut_at_marks(struct cutter *cutter)
{
	const struct span *span = cutter->paired.items, *end = span + cutter->paired.count;
	const struct trace_mark *from = NULL;

	for (const struct scoped_mark *at = cutter->marks; at <= cutter->marks_end; at++) {
		const struct trace_mark *to = at < cutter->marks_end ? at->mark : NULL;
		uint64_t start_ns = from ? from->time_ns : 0,
			 end_ns = to ? to->time_ns : END_OF_TIME;

		while (span < end && span->end_ns <= start_ns)
			span++;
		if (span < end && (span->start_ns < end_ns || span->start_ns <= start_ns))
			add_to_phase(cutter, from, to,
				     (struct span){ later(start_ns, span->start_ns),
						    earlier(end_ns, span->end_ns) });
		from = to;
	}
}

static void find_life(struct cutter *cutter, uint32_t scope)
{
	const struct trace *trace = cutter->trace;

	if (cutter->cut->scope == SCOPE_GLOBAL) {
		cutter->end_ns = trace->timeline_ends.items[scope];
	} else if (cutter->cut->scope == SCOPE_PROCESS) {
		cutter->begin_ns = trace->processes.items[scope].begin_ns;
		cutter->end_ns = trace->processes.items[scope].end_ns;
	} else {
		cutter->begin_ns = trace->threads.items[scope].begin_ns;
		cutter->end_ns = trace->threads.items[scope].end_ns;
	}
}

static void cut_scope(struct cutter *cutter, uint32_t scope, bool into_phases)
{
	cutter->first_span = cutter->slice->first_span[scope] = cutter->slice->spans.count;
	find_life(cutter, scope);
	pair_marks(cutter);
	if (into_phases && cutter->paired.count)
		cut_at_marks(cutter);
	for (size_t i = 0; !into_phases && i < cutter->paired.count; i++)
		add_span(cutter, cutter->paired.items[i]);
}

static int compare_scoped(const void *left, const void *right)
{
	const struct scoped_mark *a = left, *b = right;

	return a->scope != b->scope ? COMPARE(a->scope, b->scope) : COMPARE(a->mark, b->mark);
}

static void cut_scopes(struct cutter *cutter, struct scoped_mark *marks, size_t scopes,
		       bool into_phases)
{
	const struct trace *trace = cutter->trace;

	for (size_t i = 0; i < trace->marks.count; i++)
		marks[i] = (struct scoped_mark){ &trace->marks.items[i],
						 scope_of_mark(trace, cutter->cut->scope,
							       &trace->marks.items[i]) };
	array_sort_items(marks, trace->marks.count, sizeof(*marks), compare_scoped);
	cutter->marks_end = marks;
	for (uint32_t scope = 0; scope < scopes; scope++) {
		cutter->marks = cutter->marks_end;
		while (cutter->marks_end < marks + trace->marks.count &&
		       cutter->marks_end->scope == scope)
			cutter->marks_end++;
		cut_scope(cutter, scope, into_phases);
	}
	cutter->slice->first_span[scopes] = cutter->slice->spans.count;
}

uint32_t slice_rank_phases(struct slice *slice, uint32_t most)
{
	uint32_t piece = 0;

	if (slice->phases.count <= most)
		return (uint32_t)slice->phases.count;
	array_each(phase, slice->phases)
		phase->piece = NO_INDEX;
	for (; piece < most; piece++) {
		struct phase *longest = NULL;

		array_each(phase, slice->phases)
			if (phase->piece == NO_INDEX &&
			    (!longest || phase->wall_ns > longest->wall_ns))
				longest = phase;
		if (longest)
			longest->piece = piece;
	}
	return piece;
}

static void keep_longest_phases(struct slice *slice, size_t scopes, uint32_t most)
{
	uint32_t shared = slice_rank_phases(slice, most);
	size_t kept = 0;

	for (size_t scope = 0; scope < scopes; scope++) {
		size_t first = kept;

		for (size_t i = slice->first_span[scope]; i < slice->first_span[scope + 1]; i++) {
			struct span span = slice->spans.items[i];

			span.piece = slice->phases.items[span.piece].piece;
			span.piece = span.piece == NO_INDEX ? shared : span.piece;
			if (kept == first || !span_extend(&slice->spans.items[kept - 1], span))
				slice->spans.items[kept++] = span;
		}
		slice->first_span[scope] = first;
	}
	slice->first_span[scopes] = slice->spans.count = kept;
	slice->pieces = shared + 1;
}

bool slice_init(struct slice *slice, const struct trace *trace, const struct cut *cut,
		uint32_t phases)
{
	struct cutter cutter = { trace, cut, slice,
				 pairing_new(cut, picker_for(trace, cut->start_mark),
					     picker_for(trace, cut->end_mark)) };
	struct scoped_mark *marks = calloc(trace->marks.count + 1, sizeof(*marks));
	bool into_phases = cut->by_mark || (phases && trace->marks.count);
	size_t scopes = scope_count(trace, cut->scope);

	*slice = (struct slice){ .first_span = calloc(scopes + 1, sizeof(size_t)),
				 .scope = cut->scope };
	if (marks && slice->first_span && array_reserve(slice->spans, 1))
		cut_scopes(&cutter, marks, scopes, into_phases);
	else
		cutter.failed = true;
	slice->pieces = slice->phases.count ? (uint32_t)slice->phases.count : 1;
	if (!cutter.failed && !cut->by_mark && slice->phases.count > phases)
		keep_longest_phases(slice, scopes, phases);

	free(marks);
	free(cutter.paired.items);
	map_release(&cutter.texts);
	map_release(&cutter.markers);
	map_release(&cutter.kinds);
	map_release(&cutter.phases);
	return !cutter.failed;
}

void slice_release(struct slice *slice)
{
	free(slice->spans.items);
	free(slice->first_span);
	free(slice->phases.items);
}

struct spans slice_spans(const struct slice *slice, uint32_t scope)
{
	return (struct spans){ slice->spans.items + slice->first_span[scope],
			       slice->spans.items + slice->first_span[scope + 1] };
}

struct spans slice_spans_of_thread(const struct slice *slice, const struct trace *trace,
				   uint32_t thread)
{
	return slice_spans(slice, scope_of_thread(trace, slice->scope, thread));
}
