/* Each allocation, read and write of libvsp fails in its turn. */
#include "tests/support/sample_trace.h"
#include "tests/support/trials.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

static struct file text_form;

static enum vsp_status write_job(struct vsp_error *error)
{
	return note_written(sample_trace_write(emptied(&scratch), 0, error));
}

TEST(writing)
{
	try_all(write_job, NULL);
}

static enum vsp_status read_chunk(struct vsp_decoder *decoder, const struct vsp_chunk *chunk,
				  struct vsp_error *error)
{
	enum vsp_status status = vsp_decoder_load(decoder, chunk, error);
	const struct vsp_event *events;
	struct vsp_record record;
	size_t count;

	while (!status && chunk->type == VSP_CHUNK_RECORDS &&
	       !(status = vsp_decoder_record(decoder, &record, error)))
		NOTE(record.type);
	while (!status && chunk->type == VSP_CHUNK_EVENTS &&
	       !(status = vsp_decoder_events(decoder, &events, &count, error)))
		for (size_t i = 0; i < count; i++)
			NOTE(events[i].kind, events[i].time_ns);
	return status == VSP_END ? VSP_OK : status;
}

static enum vsp_status read_job(struct vsp_error *error)
{
	struct vsp_reader *reader = NULL;
	struct vsp_decoder *decoder = NULL;
	struct vsp_chunk chunk;
	enum vsp_status status = vsp_reader_open(&reader, input->path, error);

	if (!status)
		status = vsp_decoder_new(&decoder, reader, error);
	while (!status || vsp_status_is_damage(status)) {
		status = vsp_reader_next(reader, &chunk, error);
		if (!status)
			status = read_chunk(decoder, &chunk, error);
		NOTE(status);
	}
	vsp_decoder_free(decoder);
	vsp_reader_close(reader);
	return status == VSP_END ? VSP_OK : status;
}

TEST(reading)
{
	try_each_once(read_job, &whole);
	try_all(read_job, &damaged);
}

static enum vsp_status note_chunk(void *unused, const struct vsp_chunk *chunk)
{
	(void)unused;
	NOTE(chunk->type, chunk->offset, chunk->count);
	return VSP_OK;
}

static enum vsp_status note_record(void *unused, const struct vsp_record *record)
{
	(void)unused;
	NOTE(record->type, record->type == VSP_RECORD_MARK ? record->as.mark.time_ns : 0);
	return VSP_OK;
}

static enum vsp_status scan_job(struct vsp_error *error)
{
	struct vsp_reader *reader;
	enum vsp_status status = vsp_reader_open(&reader, input->path, error);

	if (!status)
		status = vsp_scan(reader, note_chunk, note_record, note_fault, NULL, error);
	vsp_reader_close(reader);
	return status;
}

TEST(scanning)
{
	try_each_once(scan_job, &whole);
	try_all(scan_job, &damaged);
}

static enum vsp_status pipe_job(struct vsp_error *error)
{
	struct vsp_reader *reader;
	enum vsp_status status;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_true(splice(whole.fd, &(off64_t){ 0 }, ends[1], NULL, INT32_MAX, 0) > 0);
	close(ends[1]);
	status = vsp_reader_open_fd(&reader, ends[0], error);
	close(ends[0]);
	if (!status)
		status = vsp_scan(reader, note_chunk, note_record, note_fault, NULL, error);
	vsp_reader_close(reader);
	return status;
}

TEST(reading_from_a_pipe)
{
	try_all(pipe_job, NULL);
}

TEST(validating)
{
	try_each_once(validate_job, &whole);
	try_all(validate_job, &damaged);
}

static enum vsp_status dump_job(struct vsp_error *error)
{
	return dump_to(NULL, input, error);
}

TEST(dumping)
{
	try_each_once(dump_job, &whole);
	try_all(dump_job, &damaged);
}

static enum vsp_status assemble_job(struct vsp_error *error)
{
	FILE *text = stream_open(&text_form, "r");
	enum vsp_status status;

	lseek(text_form.fd, 0, SEEK_SET);
	status = vsp_assemble(text, emptied(&scratch), error);
	fclose(text);
	return note_written(status);
}

TEST(assembling)
{
	try_all(assemble_job, NULL);
}

static int make_files(void **state)
{
	(void)state;
	file_init(&text_form);
	trials_init();
	assert_int_equal(dump_to(&text_form, &whole, NULL), VSP_OK);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(writing),    cmocka_unit_test(reading),
		cmocka_unit_test(scanning),   cmocka_unit_test(reading_from_a_pipe),
		cmocka_unit_test(validating), cmocka_unit_test(dumping),
		cmocka_unit_test(assembling),
	};

	return cmocka_run_group_tests(tests, make_files, NULL);
}
