/*
 * Merges the records and their copies by ordinal. Each of the two lists is read once, forwards, and
 * a chunk of copies only if it has a record that is wanted.
 */
#include "libvsp/error.h"
#include "libvsp/reader.h"

#include <inttypes.h>

struct list {
	struct buffer chunks; /* of struct vsp_chunk */
	size_t at;
	struct vsp_decoder *decoder;
	bool loaded;
	uint64_t ordinal; /* of the decoder's next record */
};

struct scan {
	enum vsp_status (*chunk)(void *context, const struct vsp_chunk *chunk);
	enum vsp_status (*record)(void *context, const struct vsp_record *record);
	void (*report)(void *context, const struct vsp_error *fault);
	void *context;
	struct list originals, copies;
	uint64_t next; /* the ordinal of the record that is wanted */
	struct vsp_error fault;
	bool stopped; /* by the caller, so that fault does not say why */
};

/* Report damage and go on; return any other error. */
static enum vsp_status tolerate(struct scan *scan, enum vsp_status status)
{
	if (scan->stopped || !vsp_status_is_damage(status))
		return status;
	if (scan->report)
		scan->report(scan->context, &scan->fault);
	return VSP_OK;
}

static enum vsp_status heed(struct scan *scan, enum vsp_status answer)
{
	scan->stopped = answer != VSP_OK;
	return answer;
}

static enum vsp_status take_chunk(struct scan *scan, const struct vsp_chunk *chunk)
{
	struct list *list = chunk->type == VSP_CHUNK_RECORDS ? &scan->originals : &scan->copies;

	if (chunk->type == VSP_CHUNK_RECORDS || chunk->type == VSP_CHUNK_RECORDS_COPY)
		buffer_append(&list->chunks, chunk, sizeof(*chunk));
	if (list->chunks.failed)
		return fail_memory(&scan->fault);
	return scan->chunk ? heed(scan, scan->chunk(scan->context, chunk)) : VSP_OK;
}

static enum vsp_status list_chunks(struct scan *scan, const struct vsp_reader *reader)
{
	struct vsp_reader walk = reader_rewound(reader);
	enum vsp_status status;

	do {
		struct vsp_chunk chunk;

		status = vsp_reader_next(&walk, &chunk, &scan->fault);
		status = status ? tolerate(scan, status) : take_chunk(scan, &chunk);
	} while (!status);
	return status == VSP_END && !scan->stopped ? VSP_OK : status;
}

static const struct vsp_chunk *list_chunk(const struct list *list)
{
	return list->at < list->chunks.size / sizeof(struct vsp_chunk) ?
		       (const struct vsp_chunk *)list->chunks.data + list->at :
		       NULL;
}

/* The records from the wanted one up to end are in neither list. */
static void skip_to(struct scan *scan, uint64_t end, uint64_t offset)
{
	if (scan->next >= end)
		return;
	tolerate(scan, fail_rule(&scan->fault, offset, "ordinal",
				 "%" PRIu64 " of the definitions, names and marks are lost, "
				 "and have no copy",
				 end - scan->next));
	scan->next = end;
}

/* Hand on the wanted records of the list's chunk, up to end. Steps past a chunk that is used up. */
static enum vsp_status take_records(struct scan *scan, struct list *list, uint64_t end)
{
	const struct vsp_chunk *chunk = list_chunk(list);
	enum vsp_status status = VSP_OK;
	struct vsp_record record;

	if (!list->loaded) {
		status = vsp_decoder_load(list->decoder, chunk, &scan->fault);
		list->ordinal = chunk->ordinal;
	}
	while (!status && list->ordinal < end) {
		status = vsp_decoder_record(list->decoder, &record, &scan->fault);
		if (status || list->ordinal++ < scan->next)
			continue;
		skip_to(scan, list->ordinal - 1, chunk->offset);
		scan->next++;
		status = heed(scan, scan->record(scan->context, &record));
	}
	list->loaded = !status;
	list->at += !list->loaded;
	return status == VSP_END && !scan->stopped ? VSP_OK : tolerate(scan, status);
}

static enum vsp_status restore(struct scan *scan, uint64_t end)
{
	struct list *copies = &scan->copies;
	enum vsp_status status = VSP_OK;
	const struct vsp_chunk *copy;

	while (!status && scan->next < end && (copy = list_chunk(copies)) && copy->ordinal < end) {
		if (copy->ordinal + copy->count > scan->next) {
			status = take_records(scan, copies, end);
		} else {
			copies->at++;
			copies->loaded = false;
		}
		if (copies->loaded)
			break;
	}
	return status;
}

static enum vsp_status merge(struct scan *scan)
{
	uint64_t end = 0, offset = 0;
	enum vsp_status status = VSP_OK;
	const struct vsp_chunk *chunk;

	while (!status && (chunk = list_chunk(&scan->originals))) {
		if (chunk->ordinal < scan->next)
			tolerate(scan, fail_rule(&scan->fault, chunk->offset, "ordinal",
						 "a chunk of records is out of turn"));
		status = restore(scan, chunk->ordinal);
		if (!status)
			status = take_records(scan, &scan->originals, UINT64_MAX);
		end = chunk->ordinal + chunk->count;
		offset = chunk->offset;
	}
	if (!status)
		status = restore(scan, UINT64_MAX);
	if (!status)
		skip_to(scan, end, offset);
	return status;
}

enum vsp_status vsp_scan(const struct vsp_reader *reader,
			 enum vsp_status (*chunk)(void *context, const struct vsp_chunk *chunk),
			 enum vsp_status (*record)(void *context, const struct vsp_record *record),
			 void (*report)(void *context, const struct vsp_error *fault),
			 void *context, struct vsp_error *error)
{
	struct scan scan = { chunk, record, report, context };
	enum vsp_status status = list_chunks(&scan, reader);

	if (!status && record)
		status = vsp_decoder_new(&scan.originals.decoder, reader, &scan.fault);
	if (!status && record)
		status = vsp_decoder_new(&scan.copies.decoder, reader, &scan.fault);
	if (!status && record)
		status = merge(&scan);
	vsp_decoder_free(scan.originals.decoder);
	vsp_decoder_free(scan.copies.decoder);
	buffer_release(&scan.originals.chunks);
	buffer_release(&scan.copies.chunks);
	if (status && error && !scan.stopped)
		*error = scan.fault;
	return status;
}
