/* Totals from the chunk headers and the records. Events are not decoded. */
#include "libvsp/tool/info.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

enum { PART_RECORDS, PART_EVENTS, PART_INDEX, PART_OTHER, PARTS };

struct totals {
	uint64_t chunks[PARTS], bytes[PARTS];
	uint64_t processes, threads, modules, functions, marks;
	uint64_t events, calls, end_ns, file_bytes;
	bool finished;
};

static void raise_to(uint64_t *most, uint64_t value)
{
	if (value > *most)
		*most = value;
}

static char *shown(struct vsp_text text)
{
	char *copy = must(strndup(text.size ? text.data : "", text.size));
	char *clean = must(text_clean(copy, TEXT_TERMINAL));

	free(copy);
	return clean;
}

static void count_record(struct totals *totals, const struct vsp_record *record)
{
	if (record->type == VSP_RECORD_PROCESS) {
		raise_to(&totals->processes, record->as.process.id);
	} else if (record->type == VSP_RECORD_THREAD) {
		raise_to(&totals->threads, record->as.thread.id);
	} else if (record->type == VSP_RECORD_MODULE) {
		raise_to(&totals->modules, record->as.module.id);
	} else if (record->type == VSP_RECORD_FUNCTION) {
		raise_to(&totals->functions, record->as.function.id);
	} else if (record->type == VSP_RECORD_MARK) {
		totals->marks++;
	} else if (record->type == VSP_RECORD_PROPERTY) {
		char *key = shown(record->as.property.key);
		char *value = shown(record->as.property.value);

		printf("%-11s %s\n", key, value);
		free(key);
		free(value);
	}
}

static enum vsp_status count_chunk(struct totals *totals, struct vsp_decoder *decoder,
				   const struct vsp_chunk *chunk, struct vsp_error *error)
{
	int part = chunk->type && chunk->type <= VSP_CHUNK_END ? PART_INDEX : PART_OTHER;
	enum vsp_status status = VSP_OK;
	struct vsp_record record;

	if (chunk->type == VSP_CHUNK_EVENTS) {
		part = PART_EVENTS;
		totals->events += chunk->count;
		totals->calls += chunk->calls;
	} else if (chunk->type == VSP_CHUNK_RECORDS) {
		part = PART_RECORDS;
		status = vsp_decoder_load(decoder, chunk, error);
		while (!status && !(status = vsp_decoder_record(decoder, &record, error)))
			count_record(totals, &record);
	}
	totals->finished |= chunk->type == VSP_CHUNK_END;
	totals->chunks[part]++;
	totals->bytes[part] += chunk->size;
	totals->file_bytes = chunk->offset + chunk->size;
	raise_to(&totals->end_ns, chunk->end_ns);
	return status == VSP_END ? VSP_OK : status;
}

static void print_id(const char *label, const uint8_t id[16])
{
	printf("%-11s ", label);
	for (int i = 0; i < 16; i++)
		printf("%02x", id[i]);
	putchar('\n');
}

static void print_totals(const struct totals *totals, bool whole, bool is_summary)
{
	static const char *const parts[PARTS] = { "records", "events", "index", "other" };

	printf("state       %s\n", !totals->finished ? "unfinished" :
				   whole	     ? "finished" :
						       "damaged");
	printf("duration    %s\n", figure_time(totals->end_ns).text);
	printf("processes   %s\n", figure_count(totals->processes).text);
	printf("threads     %s\n", figure_count(totals->threads).text);
	printf("modules     %s\n", figure_count(totals->modules).text);
	printf("functions   %s\n", figure_count(totals->functions).text);
	printf("marks       %s\n", figure_count(totals->marks).text);
	if (!is_summary) {
		printf("events      %s\n", figure_count(totals->events).text);
		printf("calls       %s\n", figure_count(totals->calls).text);
	}
	printf("size        %s", figure_bytes(totals->file_bytes).text);
	if (totals->calls)
		printf(", %.2f bytes a call", (double)totals->file_bytes / (double)totals->calls);
	putchar('\n');
	for (int part = 0; part < PARTS; part++)
		if (totals->chunks[part])
			printf("  %-9s %s in %s %s\n", parts[part],
			       figure_bytes(totals->bytes[part]).text,
			       figure_count(totals->chunks[part]).text,
			       plural(totals->chunks[part], "chunk", "chunks"));
}

void info_print(struct vsp_reader *reader, struct vsp_error *error)
{
	const struct vsp_header *header = vsp_reader_header(reader);
	struct totals totals = { 0 };
	struct vsp_decoder *decoder;
	struct vsp_error fault;
	enum vsp_status status;

	*error = (struct vsp_error){ 0 };
	if (vsp_decoder_new(&decoder, reader, error))
		return;
	printf("format      version %u%s\n", header->version, header->content ? ", a summary" : "");
	print_id("session", header->session_id);
	print_id("boot", header->boot_id);
	do {
		struct vsp_chunk chunk;

		status = vsp_reader_next(reader, &chunk, &fault);
		if (!status)
			status = count_chunk(&totals, decoder, &chunk, &fault);
		if (status > VSP_END && (!error->status || !vsp_status_is_damage(status)))
			*error = fault;
	} while (!status || vsp_status_is_damage(status));
	vsp_decoder_free(decoder);
	print_totals(&totals, !error->status, header->content);
}
