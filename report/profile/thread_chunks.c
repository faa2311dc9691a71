/* Bisects the trace's chunks, which are in order of thread and then of time, and scans them. */
#include "report/profile/thread_chunks.h"

#include "report/trace/chunks.h"

enum chunk_key { BY_THREAD, BY_START, BY_END };

/* The first whose key is at least value. */
static const struct vsp_chunk *bisect(struct thread_chunks chunks, enum chunk_key key,
				      uint64_t value)
{
	while (chunks.first < chunks.end) {
		const struct vsp_chunk *middle = chunks.first + (chunks.end - chunks.first) / 2;
		uint64_t time_ns =
			(key == BY_END ? middle->end_ns : middle->start_ns) + chunks.offset_ns;

		if ((key == BY_THREAD ? middle->thread : time_ns) < value)
			chunks.first = middle + 1;
		else
			chunks.end = middle;
	}
	return chunks.first;
}

struct thread_chunks thread_chunks(const struct trace *trace, uint32_t thread)
{
	struct thread_chunks chunks = {
		trace->chunks.items, trace->chunks.items + trace->chunks.count,
		trace->files.items[trace->threads.items[thread].file].offset_ns
	};

	chunks.first = bisect(chunks, BY_THREAD, thread);
	chunks.end = bisect(chunks, BY_THREAD, (uint64_t)thread + 1);
	return chunks;
}

struct thread_chunks thread_chunks_between(struct thread_chunks all, uint64_t start_ns,
					   uint64_t end_ns)
{
	all.first = bisect(all, BY_END, start_ns);
	all.end = bisect(all, BY_START, end_ns);
	return all;
}

static enum vsp_status scan(struct entry_search *search, const struct trace_file *file,
			    struct vsp_decoder *decoder, const struct vsp_chunk *chunk,
			    struct vsp_error *error)
{
	enum vsp_status status = vsp_decoder_load(decoder, chunk, error);
	const struct vsp_event *event;
	size_t count;

	while (!status && !(status = vsp_decoder_events(decoder, &event, &count, error))) {
		for (; count--; event++) {
			uint64_t time_ns = event->time_ns + file->offset_ns;

			if ((event->kind != VSP_EVENT_ENTER && event->kind != VSP_EVENT_RESUME) ||
			    !search->wanted[file_function(file, event->as.value)] ||
			    time_ns < search->start_ns || time_ns >= search->end_ns)
				continue;
			search->function = file_function(file, event->as.value);
			search->time_ns = time_ns;
			if (!search->backwards)
				return VSP_OK;
		}
	}
	return status == VSP_END || vsp_status_is_damage(status) ? VSP_OK : status;
}

enum vsp_status entry_search_run(struct entry_search *search, const struct trace *trace,
				 struct progress progress, struct fault *failure)
{
	struct thread_chunks chunks = thread_chunks_between(thread_chunks(trace, search->thread),
							    search->start_ns, search->end_ns);
	size_t count = (size_t)(chunks.end - chunks.first);
	const struct trace_file *file;
	struct chunk_reader reader = { 0 };
	enum vsp_status status;

	search->function = NO_INDEX;
	failure->file = trace->threads.items[search->thread].file;
	file = &trace->files.items[failure->file];
	status = count ? chunk_reader_open(&reader, file, &failure->error) : VSP_OK;
	for (size_t i = 0; !status && search->function == NO_INDEX && i < count; i++) {
		status = scan(search, file, reader.decoder,
			      chunks.first + (search->backwards ? count - 1 - i : i),
			      &failure->error);
		if (!status && progress.report && !progress.report(progress.context, i + 1, count))
			status = failure->error.status = VSP_END;
	}
	chunk_reader_close(&reader);
	return status;
}
