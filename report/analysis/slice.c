/* Finds marks, and pairs them into spans. */
#include "report/analysis/slice.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Steps through the marks in order, saying which ones a spec picks. */
struct picker {
	const char *text;
	size_t size;
	uint64_t id, nth, seen;
	bool by_id, literal;
};

static bool glob_matches(const char *pattern, size_t size, const char *text)
{
	const char *end = pattern + size, *after_star = NULL, *retry = NULL;

	while (*text) {
		if (pattern < end && *pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (pattern < end && *pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	while (pattern < end && *pattern == '*')
		pattern++;
	return pattern == end;
}

static bool has_text(const struct trace *trace, const char *text)
{
	array_each(mark, trace->marks)
		if (!strcmp(mark->text, text))
			return true;
	return false;
}

static struct picker picker_for(const struct trace *trace, const char *spec)
{
	struct picker picker = { .literal = spec && !strncmp(spec, "text=", 5) };
	const char *hash;

	if (!spec)
		return picker;
	picker.text = spec + (picker.literal ? 5 : 0);
	picker.size = strlen(picker.text);
	hash = strrchr(picker.text, '#');
	/* A mark may itself be called "request #7". */
	if (hash && hash[1] && !hash[1 + strspn(hash + 1, DIGITS)] &&
	    !has_text(trace, picker.text)) {
		picker.nth = strtoull(hash + 1, NULL, 10);
		picker.nth = picker.nth ? picker.nth : UINT64_MAX;
		picker.size = hash - picker.text;
	}
	picker.by_id = !picker.literal && picker.size && strspn(picker.text, DIGITS) == picker.size;
	picker.id = strtoull(picker.text, NULL, 10);
	return picker;
}

static bool picks(struct picker *picker, const struct trace_mark *mark)
{
	bool matches;

	if (!picker->text)
		return false;
	if (picker->by_id)
		matches = mark->marker >= 0 && (uint64_t)mark->marker == picker->id;
	else if (picker->literal)
		matches = !strncmp(mark->text, picker->text, picker->size) &&
			  !mark->text[picker->size];
	else
		matches = glob_matches(picker->text, picker->size, mark->text);
	return matches && (++picker->seen == picker->nth || !picker->nth);
}

size_t marks_picked(const struct trace *trace, const char *spec)
{
	struct picker picker = picker_for(trace, spec);
	size_t count = 0;

	array_each(mark, trace->marks)
		count += picks(&picker, mark);
	return count;
}

/* Spans of one piece that touch become one, so that a call across the seam is seen whole. */
static bool add_span(struct slice *slice, struct span span)
{
	if (span.start_ns == span.end_ns)
		return true;
	if (slice->spans.count) {
		struct span *last = &slice->spans.items[slice->spans.count - 1];

		if (last->end_ns == span.start_ns && last->piece == span.piece) {
			last->end_ns = span.end_ns;
			return true;
		}
	}
	return array_append(slice->spans, span);
}

static uint64_t length_ns(const struct trace *trace, struct span span)
{
	return (span.end_ns == END_OF_TIME ? trace->end_ns : span.end_ns) - span.start_ns;
}

static bool close_span(struct slice *slice, const struct trace *trace, struct span span)
{
	slice->count++;
	slice->wall_ns += length_ns(trace, span);
	return add_span(slice, span);
}

bool slice_between_marks(struct slice *slice, const struct trace *trace, const char *start,
			 const char *end)
{
	struct picker starts = picker_for(trace, start), ends = picker_for(trace, end);
	uint64_t start_ns = 0;
	bool open = !start;

	slice->pieces = 1;
	array_each(mark, trace->marks) {
		bool opens = picks(&starts, mark), closes = picks(&ends, mark);

		if (open && closes) {
			if (!close_span(slice, trace, (struct span){ start_ns, mark->time_ns, 0 }))
				return false;
			open = false;
		}
		if (!open && opens) {
			start_ns = mark->time_ns;
			open = true;
		}
	}
	slice->left_open = open && end;
	return !open || close_span(slice, trace, (struct span){ start_ns, END_OF_TIME, 0 });
}

struct cutter {
	const struct trace *trace;
	struct slice *slice;
	struct slice cut; /* its spans' pieces are indexes of phases at first */
	struct map texts, markers, kinds, phases;
	bool failed;
};

static uint32_t number_of(struct cutter *cutter, struct map *map, uint64_t key)
{
	uint32_t number = map_get(map, key);

	if (!number) {
		number = (uint32_t)map->count + 1;
		cutter->failed |= !map_put(map, key, number);
	}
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

static void add_stretch(struct cutter *cutter, const struct trace_mark *from,
			const struct trace_mark *to)
{
	const struct slice *whole = cutter->slice;
	struct span stretch = { from ? from->time_ns : 0, to ? to->time_ns : END_OF_TIME, 0 };
	const struct span *span = slice_span_after(whole, stretch.start_ns);
	struct phase *phase;

	if (!span || span->start_ns > stretch.start_ns)
		return;
	stretch.piece = number_of(cutter, &cutter->phases,
				  map_pair(kind_of(cutter, from), kind_of(cutter, to))) -
			1;
	cutter->failed |= !array_reserve(cutter->cut.phases, (size_t)stretch.piece + 1);
	if (cutter->failed)
		return;
	phase = &cutter->cut.phases.items[stretch.piece];
	if (stretch.piece == cutter->cut.phases.count) {
		*phase = (struct phase){ .from = from, .to = to };
		cutter->cut.phases.count++;
	}
	phase->count++;
	phase->wall_ns += length_ns(cutter->trace, stretch);
	cutter->failed |= !add_span(&cutter->cut, stretch);
}

static void give_pieces(struct slice *slice, uint32_t most)
{
	for (slice->pieces = 1; slice->pieces <= most; slice->pieces++) {
		struct phase *longest = NULL;

		array_each(phase, slice->phases)
			if (!phase->piece && (!longest || phase->wall_ns > longest->wall_ns))
				longest = phase;
		if (!longest)
			break;
		longest->piece = slice->pieces;
	}
}

bool slice_cut_into_phases(struct slice *slice, const struct trace *trace, uint32_t most)
{
	struct cutter cutter = { .trace = trace, .slice = slice };
	const struct trace_mark *from = NULL;

	if (!trace->marks.count)
		return true;
	array_each(mark, trace->marks) {
		add_stretch(&cutter, from, mark);
		from = mark;
	}
	add_stretch(&cutter, from, NULL);

	slice->phases.items = cutter.cut.phases.items;
	slice->phases.count = cutter.cut.phases.count;
	give_pieces(slice, most);
	slice->spans.count = 0;
	array_each(span, cutter.cut.spans) {
		span->piece = slice->phases.items[span->piece].piece;
		cutter.failed |= !add_span(slice, *span);
	}
	free(cutter.cut.spans.items);
	map_release(&cutter.texts);
	map_release(&cutter.markers);
	map_release(&cutter.kinds);
	map_release(&cutter.phases);
	return !cutter.failed;
}

const struct span *slice_span_after(const struct slice *slice, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = slice->spans.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (slice->spans.items[middle].end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < slice->spans.count ? &slice->spans.items[low] : NULL;
}

void slice_release(struct slice *slice)
{
	free(slice->spans.items);
	free(slice->phases.items);
}
