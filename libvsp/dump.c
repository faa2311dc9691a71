/* Writes a file in its text form, which is printable ASCII, whatever the file holds. */
#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/reader.h"
#include "libvsp/record.h"
#include "libvsp/text.h"

#include <inttypes.h>

static void put_hex(FILE *out, const char *label, const void *data, size_t size)
{
	if (size)
		fputs(label, out);
	for (size_t i = 0; i < size; i++)
		fprintf(out, "%02x", ((const uint8_t *)data)[i]);
}

static void put_quoted(FILE *out, struct vsp_text text)
{
	putc('"', out);
	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = (uint8_t)text.data[i];

		if (byte == '"' || byte == '\\')
			fprintf(out, "\\%c", byte);
		else if (byte < ' ' || byte > '~')
			fprintf(out, "\\x%02x", byte);
		else
			putc(byte, out);
	}
	putc('"', out);
}

static void put_frames(FILE *out, const char *lead, struct escape list)
{
	for (uint32_t function; escape_next_frame(&list, &function); lead = ",")
		fprintf(out, "%s%u", lead, function);
}

static void put_number(FILE *out, const struct field *field, uint64_t value)
{
	for (uint64_t i = 0; field->words && field->words[i]; i++) {
		if (i == value) {
			fputs(field->words[i], out);
			return;
		}
	}
	if (field->kind == FIELD_SIGNED)
		fprintf(out, "%" PRId64, (int64_t)value);
	else
		fprintf(out, field->kind == FIELD_ADDRESS ? "0x%" PRIx64 : "%" PRIu64, value);
}

static void put_record(FILE *out, const struct vsp_record *record)
{
	const struct record_layout *layout = record_layout(record->type);

	fputs(layout->name, out);
	if (layout == record_layout(0))
		fprintf(out, " type=%" PRIu64, record->type);
	for (const struct field *field = layout->fields; field->name; field++) {
		struct vsp_text text = { 0 };

		if (field_is_text(field))
			text = field_text(record, field);
		if (field_is_text(field) ? !text.size : !field_number(record, field))
			continue;
		fprintf(out, " %s=", field->name);
		if (field->kind == FIELD_TEXT)
			put_quoted(out, text);
		else if (field->kind == FIELD_BYTES)
			put_hex(out, "", text.data, text.size);
		else if (field->kind == FIELD_FRAMES)
			put_frames(out, "", escape_of_frames(text));
		else
			put_number(out, field, field_number(record, field));
	}
	put_hex(out, " extra=", record->extra.data, record->extra.size);
	putc('\n', out);
}

/* Only the shortest varints come back as they were from the readable form. */
static bool is_shortest(const struct vsp_event *event)
{
	const uint8_t *bytes = (const uint8_t *)event->as.data;

	for (size_t i = 1; i < event->size; i++)
		if (!bytes[i] && bytes[i - 1] >= 0x80)
			return false;
	return true;
}

static bool fits_on_a_line(struct escape escape)
{
	struct vsp_text text;
	size_t texts = 0;

	while (escape.kind == ESCAPE_ARGUMENTS && escape_next_text(&escape, &text))
		texts++;
	return texts <= MAX_SPELLED_TEXTS;
}

static void put_measures(FILE *out, struct escape escape)
{
	struct measured measured;

	for (char lead = ' '; escape_next_measure(&escape, &measured); lead = ',') {
		putc(lead, out);
		put_number(out, &(struct field){ .words = measure_words }, measured.measure);
		fprintf(out, ":%u:%" PRIu64 ":%" PRIu64, measured.subject, measured.count,
			measured.amount);
	}
}

static void put_escape(FILE *out, struct escape escape)
{
	struct counted_calls calls;
	struct vsp_text text;

	fputs(escape_words[escape.kind - ESCAPE_SAMPLE], out);
	switch (escape.kind) {
	case ESCAPE_SAMPLE:
		fprintf(out, " %" PRIu64 " %u %" PRId64, escape.ns, escape.function, escape.offset);
		put_frames(out, " ", escape);
		break;
	case ESCAPE_CALLS:
		for (char lead = ' '; escape_next_calls(&escape, &calls); lead = ',')
			fprintf(out, "%c%u>%u:%" PRIu64, lead, calls.caller, calls.function,
				calls.count);
		break;
	case ESCAPE_READY:
		fprintf(out, " %" PRIu64, escape.ns);
		break;
	case ESCAPE_MEASURES:
		put_measures(out, escape);
		break;
	default:
		while (escape_next_text(&escape, &text)) {
			putc(' ', out);
			put_quoted(out, text);
		}
	}
	putc('\n', out);
}

static void put_event(FILE *out, const struct vsp_event *event)
{
	struct escape escape;

	if (event->kind == VSP_EVENT_ESCAPE && escape_parse(&escape, event) && escape.kind &&
	    is_shortest(event) && fits_on_a_line(escape)) {
		fprintf(out, "%" PRIu64 " ", event->time_ns);
		put_escape(out, escape);
		return;
	}
	fprintf(out, "%" PRIu64 " %s", event->time_ns, event_words[event->kind]);
	if (event->kind == VSP_EVENT_ESCAPE)
		put_hex(out, " ", event->as.data, event->size);
	else if (event->kind != VSP_EVENT_EXIT && event->kind != VSP_EVENT_LEAVE)
		fprintf(out, " %" PRIu64, event->as.value);
	putc('\n', out);
}

static void put_foreign(FILE *out, const struct vsp_decoder *decoder)
{
	const struct frame *frame = decoder_frame(decoder);
	struct vsp_text payload = decoder_payload(decoder);

	fprintf(out, "chunk type=%u flags=%u", frame->type, frame->flags);
	put_hex(out, " summary=", frame->summary, frame->summary_bytes);
	put_hex(out, " payload=", payload.data, payload.size);
	putc('\n', out);
}

static enum vsp_status put_chunk(FILE *out, struct vsp_decoder *decoder,
				 const struct vsp_chunk *chunk, struct vsp_error *error)
{
	enum vsp_status status = vsp_decoder_load(decoder, chunk, error);
	const struct vsp_event *events;
	struct vsp_record record;
	size_t count;

	if (status)
		return status;
	switch (chunk->type) {
	case VSP_CHUNK_RECORDS:
		while (!(status = vsp_decoder_record(decoder, &record, error)))
			put_record(out, &record);
		break;
	case VSP_CHUNK_EVENTS:
		fprintf(out, "events thread=%u\n", chunk->thread);
		while (!(status = vsp_decoder_events(decoder, &events, &count, error)))
			for (size_t i = 0; i < count; i++)
				put_event(out, &events[i]);
		break;
	case VSP_CHUNK_END:
		fprintf(out, "end time=%" PRIu64 "\n", chunk->end_ns);
		break;
	case VSP_CHUNK_RECORDS_COPY:
	case VSP_CHUNK_INDEX:
		break;
	default:
		put_foreign(out, decoder);
	}
	return status == VSP_END ? VSP_OK : status;
}

static void put_header(FILE *out, const struct vsp_header *header)
{
	fprintf(out, "vsp version=%u", header->version);
	if (header->content)
		fprintf(out, " content=%u", header->content);
	put_hex(out, " session=", header->session_id, sizeof(header->session_id));
	put_hex(out, " boot=", header->boot_id, sizeof(header->boot_id));
	fprintf(out, " origin=%" PRIu64 "\n", header->origin_ns);
}

enum vsp_status vsp_dump(const struct vsp_reader *reader, FILE *text, struct vsp_error *error)
{
	struct vsp_reader walk = reader_rewound(reader);
	struct vsp_error fault, first = { 0 };
	struct vsp_decoder *decoder;
	enum vsp_status status = vsp_decoder_new(&decoder, reader, &fault);

	put_header(text, vsp_reader_header(reader));
	while (!status) {
		struct vsp_chunk chunk;

		status = vsp_reader_next(&walk, &chunk, &fault);
		if (!status)
			status = put_chunk(text, decoder, &chunk, &fault);
		if (vsp_status_is_damage(status)) {
			fprintf(text, "# offset %" PRIu64 ": %s\n", fault.offset, fault.message);
			if (!first.status)
				first = fault;
			status = VSP_OK;
		}
		if (ferror(text))
			status = fail_errno(&fault, 0);
	}
	vsp_decoder_free(decoder);
	if (status == VSP_END)
		fault = first;
	if (error)
		*error = fault;
	return fault.status;
}
