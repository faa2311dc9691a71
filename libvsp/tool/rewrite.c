/*
 * Rewrites a file. All records are written first, so that a copy can stand in for one that events
 * before it need.
 */
#include "common/program.h"
#include "libvsp/tool/rewriter.h"

#include <stdlib.h>
#include <string.h>

/* Keys of docs/format.md. vsptool uses only the public header, as any other client must. */
#define PROPERTY_CUT "cut"
#define PROPERTY_DAMAGE "damage"

/* For each chunk, whether a span touches it, or one that cannot be read without it. */
static bool *find_needed(const struct rewriter *rewriter)
{
	const struct contents *contents = rewriter->contents;
	bool *needed = must_calloc(contents->chunks.count, sizeof(*needed));
	bool *awaited = must_calloc(contents->threads.count, sizeof(*awaited));

	for (size_t i = contents->chunks.count; i--;) {
		const struct vsp_chunk *chunk = &contents->chunks.items[i];
		const struct known_thread *thread;
		const struct span *span;

		if (chunk->type != VSP_CHUNK_EVENTS)
			continue;
		thread = contents_thread(contents, chunk->thread);
		span = spans_after(rewriter_spans(rewriter, thread), chunk->start_ns);
		needed[i] = awaited[thread - contents->threads.items] ||
			    (span && span->start_ns <= chunk->end_ns);
		awaited[thread - contents->threads.items] = needed[i] && !chunk->key;
	}
	free(awaited);
	return needed;
}

static void copy_unknown(struct rewriter *rewriter, const struct vsp_chunk *chunk)
{
	struct vsp_error fault;

	if (!(chunk->flags & VSP_CHUNK_SAFE_TO_COPY))
		rewriter->outcome->left_chunks++;
	else if (!vsp_decoder_load(rewriter->decoder, chunk, &fault))
		vsp_writer_copy(rewriter->writer, rewriter->decoder, rewriter->error);
	else if (vsp_status_is_damage(fault.status))
		rewriter->outcome->lost_chunks++;
	else
		*rewriter->error = fault;
}

static void copy_chunks(struct rewriter *rewriter)
{
	const struct contents *contents = rewriter->contents;
	const struct progress *progress = &rewriter->plan->progress;
	bool *needed = find_needed(rewriter);

	for (size_t i = 0; !rewriter->error->status && i < contents->chunks.count; i++) {
		const struct vsp_chunk *chunk = &contents->chunks.items[i];

		if (chunk->type == VSP_CHUNK_EVENTS)
			rewrite_events(rewriter, chunk, needed[i]);
		else if (chunk->type < VSP_CHUNK_RECORDS || chunk->type > VSP_CHUNK_END)
			copy_unknown(rewriter, chunk);
		if (progress->report)
			progress->report(progress->context, chunk->offset, contents->bytes);
	}
	free(needed);
}

static struct vsp_text text_of(const char *string)
{
	return (struct vsp_text){ string, strlen(string) };
}

static void put_notice(struct rewriter *rewriter, enum vsp_notice_kind kind, const char *text)
{
	rewriter_put(rewriter,
		     &(struct vsp_record){ VSP_RECORD_NOTICE,
					   .as.notice = { .kind = kind, .text = text_of(text) } });
}

static void put_property(struct rewriter *rewriter, const char *key, const char *value)
{
	rewriter_put(rewriter,
		     &(struct vsp_record){ VSP_RECORD_PROPERTY,
					   .as.property = { text_of(key), text_of(value) } });
}

static void put_cut(struct rewriter *rewriter, const char *options)
{
	char *notice =
		must_format("this file holds only a part of its run: it was cut with %s", options);

	put_property(rewriter, PROPERTY_CUT, options);
	put_notice(rewriter, VSP_NOTICE_WARNING, notice);
	free(notice);
}

/* The first loss is a property, by which reports know that the file is incomplete. */
static void put_loss(void *context, const char *text)
{
	struct rewriter *rewriter = context;

	if (rewriter->losses++)
		put_notice(rewriter, VSP_NOTICE_LOSS, text);
	else
		put_property(rewriter, PROPERTY_DAMAGE, text);
}

static void write_all(struct rewriter *rewriter)
{
	const struct contents *contents = rewriter->contents;
	struct vsp_error *error = rewriter->error;

	vsp_writer_set(rewriter->writer, VSP_WRITER_THOROUGH, rewriter->plan->thorough);
	vsp_scan(contents->reader, NULL, rewrite_record, NULL, rewriter, error);
	copy_chunks(rewriter);
	if (rewriter->plan->cut)
		put_cut(rewriter, rewriter->plan->cut);
	losses_tell(contents, rewriter->outcome, put_loss, rewriter);
	/* With one of its sums missing, all those above it would be wrong. */
	if (!error->status && rewriter->losses && vsp_reader_header(contents->reader)->content)
		*error = (struct vsp_error){
			VSP_CORRUPT, .message =
					     "this .vsps is damaged or unfinished; write it again "
					     "with vsperfreport /summaryfile"
		};
	if (!error->status)
		vsp_writer_finish(rewriter->writer, contents->end_ns, error);
}

enum vsp_status rewrite(const struct contents *contents, const struct rewrite_plan *plan, int fd,
			struct rewrite_outcome *outcome, struct vsp_error *error)
{
	struct rewriter rewriter = { contents, plan, outcome, error };
	struct vsp_header header = *vsp_reader_header(contents->reader);

	header.version = 0;
	*outcome = (struct rewrite_outcome){ 0 };
	*error = (struct vsp_error){ 0 };
	if (!vsp_decoder_new(&rewriter.decoder, contents->reader, error) &&
	    !vsp_writer_new(&rewriter.writer, fd, &header, error))
		write_all(&rewriter);

	array_each(track, rewriter.tracks) {
		free(track->stack.items);
		free(track->end);
	}
	for (int kind = 0; kind < ID_KINDS; kind++)
		map_release(&rewriter.ids[kind]);
	free(rewriter.tracks.items);
	free(rewriter.taken.items);
	free(rewriter.made.items);
	escape_numbers_release(&rewriter.escape);
	vsp_writer_free(rewriter.writer);
	vsp_decoder_free(rewriter.decoder);
	return error->status;
}
