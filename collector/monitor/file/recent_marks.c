/*
 * Keeps the marks' times in an array. They come a thread at a time, so they are sorted when they
 * are next asked for.
 */
#include "collector/monitor/file/recent_marks.h"

#include "common/program.h"

#include <string.h>

void recent_marks_add(struct recent_marks *marks, uint64_t time_ns)
{
	if (!marks->is_wanted)
		return;
	array_push(marks->times_ns, time_ns);
	marks->is_sorted = false;
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static size_t count_up_to(struct recent_marks *marks, uint64_t time_ns)
{
	size_t low = 0;

	if (!marks->is_sorted)
		array_sort(marks->times_ns, compare_times);
	marks->is_sorted = true;
	for (size_t high = marks->times_ns.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (marks->times_ns.items[middle] <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

uint64_t recent_marks_before(struct recent_marks *marks, uint64_t time_ns)
{
	size_t count = count_up_to(marks, time_ns);

	return count ? marks->times_ns.items[count - 1] : 0;
}

void recent_marks_trim(struct recent_marks *marks, uint64_t time_ns)
{
	size_t dropped = count_up_to(marks, time_ns);

	if (dropped-- < 2)
		return;
	marks->times_ns.count -= dropped;
	memmove(marks->times_ns.items, marks->times_ns.items + dropped,
		marks->times_ns.count * sizeof(uint64_t));
}
