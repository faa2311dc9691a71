/* Puts the sample trace through libvsp's writer. */
#include "tests/support/sample_trace.h"

#include "tests/unit/unit.h"

#include <unistd.h>

/* Goes on after a failure, as a caller may, and keeps the first. */
struct sample {
	struct vsp_writer *writer;
	struct vsp_error *first, latest;
	uint64_t time_ns;
};

static void check(struct sample *sample, enum vsp_status status)
{
	if (status && !sample->first->status)
		*sample->first = sample->latest;
}

#define TEXT(literal) ((struct vsp_text){ literal, sizeof(literal) - 1 })
#define PUT(sample, kind, member, ...)                                                        \
	check(sample, vsp_writer_record((sample)->writer,                                     \
					&(struct vsp_record){ .type = VSP_RECORD_##kind,      \
							      .as.member = { __VA_ARGS__ } }, \
					&(sample)->latest))

static void put_event(struct sample *sample, uint32_t thread, enum vsp_event_kind kind,
		      uint64_t value)
{
	struct vsp_event event = { sample->time_ns += 50 + sample->time_ns % 97, { value }, kind };

	check(sample, vsp_writer_events(sample->writer, thread, &event, 1, &sample->latest));
}

static void put_escape(struct sample *sample, uint32_t thread, struct vsp_text bytes)
{
	struct vsp_event event = {
		sample->time_ns, { .data = bytes.data }, VSP_EVENT_ESCAPE, (uint32_t)bytes.size
	};

	check(sample, vsp_writer_events(sample->writer, thread, &event, 1, &sample->latest));
}

/* An argument; an allocation, a wait for the lock and a hold of it; and a result. */
static void put_measures(struct sample *sample, uint32_t thread)
{
	put_escape(sample, thread,
		   TEXT("\5\1n\1"
			"7"));
	put_escape(sample, thread, TEXT("\4\1\0\1\100\4\1\1\11\5\1\1\11"));
	put_escape(sample, thread,
		   TEXT("\6\1"
			"0"));
}

static void put_definitions(struct sample *sample, uint64_t variant)
{
	static const char names[] = "abcdefghijklmnopqrstuvwxyz";

	PUT(sample, PROPERTY, property, TEXT("command"), TEXT("./server"));
	PUT(sample, PROPERTY, property, TEXT("allocs"));
	PUT(sample, PROPERTY, property, TEXT("locks"));
	PUT(sample, PROPERTY, property, TEXT("capture"));
	PUT(sample, SUBJECT, subject, 1, VSP_SUBJECT_MUTEX, TEXT("lock"));
	PUT(sample, CALIBRATION, calibration, 0, VSP_SOURCE_BINARY, 4000, 6000, 2000);
	PUT(sample, MODULE, module, 1, TEXT("/opt/server"), TEXT("\1\2\3\4"), VSP_SOURCE_BINARY);
	PUT(sample, MODULE, module, 2, TEXT("/usr/lib/libz.so"), TEXT(""), VSP_SOURCE_BINARY);
	for (uint64_t id = 1; id <= FUNCTIONS; id++)
		PUT(sample, FUNCTION, function, id, 1 + (id % 5 == 0), 16 * id, VSP_SOURCE_BINARY,
		    { names + id + variant, 3 }, TEXT(""), TEXT("server.c"), id);
	PUT(sample, ALIAS, alias, 2, TEXT("twin"));
	for (uint64_t id = 1; id <= THREADS; id++) {
		if (id <= 2)
			PUT(sample, PROCESS, process, id, 0, 10 * id, id - 1, TEXT("/opt/server"));
		PUT(sample, THREAD, thread, id, 0, 1 + (id > 1), 100 + id, TEXT("server"));
		if (id > 1)
			PUT(sample, NAME, name, 0, id, TEXT("worker"));
	}
	PUT(sample, NOTICE, notice, 0, VSP_NOTICE_WARNING, 1, 1, TEXT("a warning"));
	PUT(sample, CHARGE, charge, 0, 1, VSP_MEASURE_LEAKED, 0, 1, 64, TEXT("\1\2"));
}

static void put_chunk(struct sample *sample, uint32_t thread, uint64_t chunk)
{
	for (uint64_t call = 0; call < CALLS_PER_CHUNK; call++) {
		for (uint64_t level = 0; level < DEPTH; level++)
			put_event(sample, thread, VSP_EVENT_ENTER,
				  2 + (call % 3 + level * (1 + chunk % 2)) % (FUNCTIONS - 1));
		put_event(sample, thread, VSP_EVENT_OFF_CPU, 10);
		if (!call)
			put_measures(sample, thread);
		for (uint64_t level = 0; level < DEPTH; level++)
			put_event(sample, thread, VSP_EVENT_EXIT, 0);
	}
	PUT(sample, MARK, mark, sample->time_ns - 1000, 1 + (int64_t)(chunk % 2), TEXT("phase"),
	    thread);
	check(sample, vsp_writer_flush(sample->writer, thread, &sample->latest));
}

enum vsp_status sample_trace_write(int fd, uint8_t variant, struct vsp_error *error)
{
	struct sample sample = { .first = error };

	if (vsp_writer_new(&sample.writer, fd,
			   &(struct vsp_header){ .session_id = { 1 + variant } }, error))
		return error->status;
	put_definitions(&sample, variant);
	for (uint32_t thread = 1; thread <= THREADS; thread++)
		put_event(&sample, thread, VSP_EVENT_ENTER, 1);
	for (uint32_t i = 0; i < CHUNKS * THREADS; i++)
		put_chunk(&sample, 1 + i % THREADS, i / THREADS);
	for (uint32_t thread = 1; thread <= THREADS; thread++) {
		put_event(&sample, thread, VSP_EVENT_EXIT, 0);
		PUT(&sample, THREAD_END, thread_end, thread, sample.time_ns);
	}
	for (uint64_t id = 1; id <= 2; id++)
		PUT(&sample, PROCESS_END, process_end, id, sample.time_ns, VSP_ENDING_EXITED);
	if (!vsp_writer_finish(sample.writer, 0, &sample.latest))
		assert_int_equal(error->status, VSP_OK);
	else
		check(&sample, sample.latest.status);
	vsp_writer_free(sample.writer);
	return error->status;
}

void sample_trace_damage(int fd, const char *whole_path)
{
	struct vsp_reader *reader;
	struct vsp_chunk chunk;
	int lists = 0;

	assert_int_equal(vsp_reader_open(&reader, whole_path, NULL), VSP_OK);
	while (!vsp_reader_next(reader, &chunk, NULL)) {
		if ((chunk.type == VSP_CHUNK_EVENTS && chunk.ordinal == 1 && chunk.thread > 1) ||
		    (chunk.type == VSP_CHUNK_RECORDS && ++lists == 3))
			assert_int_equal(pwrite(fd, "damage", 6,
						(off_t)(chunk.offset +
							(chunk.thread == 2 ? 0 : chunk.size - 6))),
					 6);
		if (chunk.type == VSP_CHUNK_END)
			assert_int_equal(ftruncate(fd, (off_t)chunk.offset + 5), 0);
	}
	vsp_reader_close(reader);
}
