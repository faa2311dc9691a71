/*
 * Prints how often each function of a trace was called.
 *
 *     cc count_calls.c $(pkg-config --cflags --libs vsp) -o count_calls
 *     ./count_calls app.vsp
 */
#include <inttypes.h>
#include <stdlib.h>
#include <vsp.h>

struct tally {
	struct vsp_decoder *decoder;
	struct vsp_error error;
	uint64_t *calls; /* by function id */
	size_t ids;
	int faults;
};

static void note_fault(void *context, const struct vsp_error *fault)
{
	struct tally *tally = context;

	fprintf(stderr, "offset %" PRIu64 ": %s\n", fault->offset, fault->message);
	tally->faults++;
}

static enum vsp_status count(struct tally *tally, uint64_t function)
{
	if (function >= tally->ids) {
		uint64_t *calls = realloc(tally->calls, 2 * function * sizeof(*calls));

		if (!calls) {
			snprintf(tally->error.message, sizeof(tally->error.message),
				 "out of memory");
			return VSP_NO_MEMORY;
		}
		for (tally->calls = calls; tally->ids < 2 * function;)
			calls[tally->ids++] = 0;
	}
	tally->calls[function]++;
	return VSP_OK;
}

static enum vsp_status take_chunk(void *context, const struct vsp_chunk *chunk)
{
	struct tally *tally = context;
	const struct vsp_event *events;
	enum vsp_status status;
	size_t size;

	if (chunk->type != VSP_CHUNK_EVENTS)
		return VSP_OK;
	status = vsp_decoder_load(tally->decoder, chunk, &tally->error);
	while (!status &&
	       !(status = vsp_decoder_events(tally->decoder, &events, &size, &tally->error)))
		for (size_t i = 0; !status && i < size; i++)
			if (events[i].kind == VSP_EVENT_ENTER)
				status = count(tally, events[i].as.value);
	if (vsp_status_is_damage(status))
		note_fault(tally, &tally->error);
	return status == VSP_END || vsp_status_is_damage(status) ? VSP_OK : status;
}

/* Records come after all chunks. A function can have several, as when its source line is added. */
static enum vsp_status take_record(void *context, const struct vsp_record *record)
{
	const struct vsp_function *function = &record->as.function;
	struct tally *tally = context;

	if (record->type == VSP_RECORD_FUNCTION && function->id < tally->ids &&
	    tally->calls[function->id]) {
		printf("%12" PRIu64 " %.*s\n", tally->calls[function->id], (int)function->name.size,
		       function->name.size ? function->name.data : "");
		tally->calls[function->id] = 0;
	}
	return VSP_OK;
}

int main(int argc, char **argv)
{
	struct tally tally = { 0 };
	struct vsp_reader *reader;
	enum vsp_status status;

	if (argc != 2) {
		fputs("usage: count_calls file.vsp\n", stderr);
		return 2;
	}
	status = vsp_reader_open(&reader, argv[1], &tally.error);
	if (!status)
		status = vsp_decoder_new(&tally.decoder, reader, &tally.error);
	if (!status)
		status =
			vsp_scan(reader, take_chunk, take_record, note_fault, &tally, &tally.error);
	if (status)
		fprintf(stderr, "%s: %s\n", argv[1], tally.error.message);
	vsp_decoder_free(tally.decoder);
	vsp_reader_close(reader);
	free(tally.calls);
	return status ? 2 : tally.faults ? 3 : 0;
}
