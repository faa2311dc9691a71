/* Choosing the event chunks that a slice needs, and reading them. */
#ifndef REPORT_TRACE_CHUNKS_H
#define REPORT_TRACE_CHUNKS_H

#include "report/trace/slice.h"

/* Whether chunk is the next of the same thread. */
static inline bool chunk_follows(const struct vsp_chunk *before, const struct vsp_chunk *chunk)
{
	return before->thread == chunk->thread && before->ordinal + 1 == chunk->ordinal;
}

/*
 * Of the trace's chunks from first up to end, take a key chunk and those that depend on it. Returns
 * how many of them, from first, the slice needs, and sets *next to the chunk after them all.
 */
size_t chunks_needed(const struct trace *trace, const struct slice *slice, size_t first, size_t end,
		     size_t *next);

/* A decoder for one file. Start from zeroes. */
struct chunk_reader {
	struct vsp_reader *own; /* if the trace does not keep the file open */
	struct vsp_decoder *decoder;
};

enum vsp_status chunk_reader_open(struct chunk_reader *reader, const struct trace_file *file,
				  struct vsp_error *error);
void chunk_reader_close(struct chunk_reader *reader);

#endif
