/* Puts files from one boot of one host on one time line, and moves their times onto it. */
#include "report/trace/timelines.h"

#include <string.h>

#define MAX_ORIGIN_NS (UINT64_C(1) << 59)

static bool knows_its_boot(const struct trace_file *file)
{
	static const uint8_t none[sizeof(file->header.boot_id)];

	return memcmp(file->header.boot_id, none, sizeof(none)) != 0 &&
	       file->header.origin_ns < MAX_ORIGIN_NS;
}

/*
 * A time line begins with its earliest file. Until the offsets are known, timeline_ends holds each
 * time line's origin.
 */
static void find_timelines(struct loader *loader)
{
	struct trace *trace = loader->trace;
	struct pool boots = { 0 };

	for (size_t i = 0; !loader->failed && i < trace->files.count; i++) {
		struct trace_file *file = &trace->files.items[i];
		uint64_t origin_ns = file->header.origin_ns;
		uint32_t number = knows_its_boot(file) ?
					  pool_add(&boots, (const char *)file->header.boot_id,
						   sizeof(file->header.boot_id)) :
					  pool_add(&boots, (const char *)&i, sizeof(i));

		loader->failed |= !number || (number > trace->timeline_ends.count &&
					      !array_append(trace->timeline_ends, origin_ns));
		file->timeline = number - 1;
		if (!loader->failed && origin_ns < trace->timeline_ends.items[file->timeline])
			trace->timeline_ends.items[file->timeline] = origin_ns;
	}
	pool_release(&boots);
	if (loader->failed)
		return;
	array_each(file, trace->files)
		file->offset_ns =
			file->header.origin_ns - trace->timeline_ends.items[file->timeline];
	array_each(end_ns, trace->timeline_ends)
		*end_ns = 0;
	array_each(file, trace->files) {
		uint64_t end_ns = file->offset_ns + file->duration_ns;

		if (end_ns > trace->timeline_ends.items[file->timeline])
			trace->timeline_ends.items[file->timeline] = end_ns;
		if (end_ns > trace->end_ns)
			trace->end_ns = end_ns;
	}
}

/* What has no recorded end lasts as long as its file. */
static void place_life(const struct trace_file *file, uint64_t *begin_ns, uint64_t *end_ns)
{
	*begin_ns += file->offset_ns;
	*end_ns = (*end_ns ? *end_ns : file->duration_ns) + file->offset_ns;
	if (*end_ns < *begin_ns)
		*end_ns = *begin_ns;
}

static int compare_marks(const void *left, const void *right)
{
	const struct trace_mark *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) :
					  COMPARE(a->sequence, b->sequence);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct vsp_chunk *a = left, *b = right;

	return a->thread != b->thread ? COMPARE(a->thread, b->thread) :
					COMPARE(a->offset, b->offset);
}

void timelines_arrange(struct loader *loader)
{
	struct trace *trace = loader->trace;

	find_timelines(loader);
	if (loader->failed)
		return;
	array_each(process, trace->processes)
		place_life(&trace->files.items[process->file], &process->begin_ns,
			   &process->end_ns);
	array_each(thread, trace->threads)
		place_life(&trace->files.items[thread->file], &thread->begin_ns, &thread->end_ns);
	array_each(mark, trace->marks)
		mark->time_ns += trace->files.items[mark->file].offset_ns;
	array_sort(trace->marks, compare_marks);
	array_sort(trace->chunks, compare_chunks);
}
