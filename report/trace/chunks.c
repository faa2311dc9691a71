/*
 * Picks the chunks that overlap a slice, and opens a decoder for them. A chunk's times count from
 * its file's start, and a span's from its time line's.
 */
#include "report/trace/chunks.h"

static bool touches(const struct trace *trace, const struct slice *slice,
		    const struct vsp_chunk *chunk)
{
	uint64_t offset_ns = trace->files.items[trace->threads.items[chunk->thread].file].offset_ns;
	const struct span *span = spans_after(slice_spans_of_thread(slice, trace, chunk->thread),
					      chunk->start_ns + offset_ns);

	return span && span->start_ns <= chunk->end_ns + offset_ns;
}

size_t chunks_needed(const struct trace *trace, const struct slice *slice, size_t first, size_t end,
		     size_t *next)
{
	const struct vsp_chunk *chunks = trace->chunks.items;
	size_t needed = 0, at = first;

	for (; at < end &&
	       (at == first || (!chunks[at].key && chunk_follows(&chunks[at - 1], &chunks[at])));
	     at++)
		if (touches(trace, slice, &chunks[at]))
			needed = at - first + 1;
	*next = at;
	return needed;
}

enum vsp_status chunk_reader_open(struct chunk_reader *reader, const struct trace_file *file,
				  struct vsp_error *error)
{
	enum vsp_status status =
		file->reader ? VSP_OK : vsp_reader_open(&reader->own, file->path, error);

	return status ? status :
			vsp_decoder_new(&reader->decoder, file->reader ? file->reader : reader->own,
					error);
}

void chunk_reader_close(struct chunk_reader *reader)
{
	vsp_decoder_free(reader->decoder);
	vsp_reader_close(reader->own);
	*reader = (struct chunk_reader){ 0 };
}
