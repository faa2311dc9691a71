/* libvsp through its public header: what is written comes back, and what is wrong is refused. */
#include "libvsp/vsp.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FUNCTIONS = 20000 };

struct file {
	int fd;
	struct vsp_writer *writer;
	uint8_t *bytes;
	size_t size;
};

static uint64_t draw(uint64_t *seed, uint64_t end)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed >> 24) % end;
}

static enum vsp_status put(struct file *file, struct vsp_record record, struct vsp_error *error)
{
	return vsp_writer_record(file->writer, &record, error);
}

#define RECORD(TYPE, member, ...) \
	((struct vsp_record){ .type = VSP_RECORD_##TYPE, .as.member = { __VA_ARGS__ } })

static void file_begin(struct file *file, uint64_t functions, uint32_t step_ns)
{
	*file = (struct file){ .fd = memfd_create("test", 0) };
	assert_int_equal(vsp_writer_new(&file->writer, file->fd, &(struct vsp_header){ 0 }, NULL),
			 0);
	vsp_writer_set(file->writer, VSP_WRITER_TIME_STEP_NS, step_ns);
	assert_int_equal(put(file, RECORD(PROCESS, process, .id = 1), NULL), 0);
	assert_int_equal(put(file, RECORD(THREAD, thread, .id = 1, .process = 1), NULL), 0);
	for (uint64_t id = 1; id <= functions; id++)
		assert_int_equal(put(file, RECORD(FUNCTION, function, .id = id), NULL), 0);
}

static void file_finish(struct file *file)
{
	assert_int_equal(vsp_writer_finish(file->writer, 0, NULL), 0);
	file->size = (size_t)lseek(file->fd, 0, SEEK_END);
	file->bytes = malloc(file->size);
	assert_int_equal(pread(file->fd, file->bytes, file->size, 0), file->size);
}

static void file_release(struct file *file)
{
	vsp_writer_free(file->writer);
	free(file->bytes);
	close(file->fd);
}

static void count_fault(void *count, const struct vsp_error *fault)
{
	assert_non_null(fault->rule);
	++*(int *)count;
}

static int faults_in(const uint8_t *bytes, size_t size)
{
	struct vsp_reader *reader;
	int count = 0;

	if (vsp_reader_open_memory(&reader, bytes, size, NULL))
		return 1;
	assert_int_equal(vsp_validate(reader, count_fault, &count, NULL), VSP_OK);
	vsp_reader_close(reader);
	return count;
}

static struct vsp_event *random_events(uint64_t seed, size_t count, uint64_t step_ns)
{
	struct vsp_event *events = calloc(count, sizeof(*events));
	uint64_t time_ns = 0, depth = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t scale =
			draw(&seed, 1000) ? 1 + draw(&seed, 200) : 1 + draw(&seed, 1U << 28);
		uint64_t delta_ns = draw(&seed, scale) * step_ns, choice = draw(&seed, 100);
		struct vsp_event *event = &events[i];

		event->time_ns = time_ns += delta_ns;
		if (depth + 2 > count - i || (depth && choice < 48)) {
			event->kind = !depth ? VSP_EVENT_STALL :
				      choice ? VSP_EVENT_EXIT :
					       VSP_EVENT_LEAVE;
			depth -= depth > 0;
		} else if (choice < 97) {
			event->kind = choice == 96 ? VSP_EVENT_RESUME : VSP_EVENT_ENTER;
			event->as.value = 1 + draw(&seed, choice % 4 ? 150 : FUNCTIONS);
			depth++;
		} else {
			event->kind = choice == 99 ? VSP_EVENT_STALL : VSP_EVENT_OFF_CPU;
			event->as.value = draw(&seed, delta_ns + 1);
		}
	}
	return events;
}

/* Returns the number of event chunks that are not keys. */
static size_t expect_events(const struct file *file, const struct vsp_event *expected, size_t total)
{
	const struct vsp_event *events;
	struct vsp_decoder *decoder;
	struct vsp_reader *reader;
	struct vsp_chunk chunk;
	size_t seen = 0, count, dependent = 0;

	assert_int_equal(faults_in(file->bytes, file->size), 0);
	assert_int_equal(vsp_reader_open_memory(&reader, file->bytes, file->size, NULL), 0);
	assert_int_equal(vsp_decoder_new(&decoder, reader, NULL), 0);
	while (!vsp_reader_next(reader, &chunk, NULL)) {
		assert_int_equal(vsp_decoder_load(decoder, &chunk, NULL), 0);
		dependent += chunk.type == VSP_CHUNK_EVENTS && !chunk.key;
		for (; !vsp_decoder_events(decoder, &events, &count, NULL); seen += count) {
			assert_true(seen + count <= total);
			assert_memory_equal(events, expected + seen, count * sizeof(*events));
		}
	}
	assert_int_equal(seen, total);
	vsp_decoder_free(decoder);
	vsp_reader_close(reader);
	return dependent;
}

TEST(random_events_come_back_whatever_the_step_and_the_batches)
{
	static const uint32_t steps[][2] = { { 1, 1 }, { 10, 10 }, { 10, 7 }, { 1000, 1000 } };

	for (uint64_t seed = 0; seed < 8; seed++) {
		size_t total = 300000;
		struct vsp_event *events = random_events(seed, total, steps[seed % 4][1]);
		uint64_t batches = seed;
		struct file file;

		file_begin(&file, FUNCTIONS, steps[seed % 4][0]);
		vsp_writer_set(file.writer, VSP_WRITER_HURRY, seed / 4);
		for (size_t done = 0, count; done < total; done += count) {
			count = 1 + draw(&batches, total - done < 9000 ? total - done : 9000);
			assert_int_equal(
				vsp_writer_events(file.writer, 1, events + done, count, NULL), 0);
		}
		file_finish(&file);
		expect_events(&file, events, total);
		file_release(&file);
		free(events);
	}
}

TEST(a_deep_stack_is_not_repeated_in_every_chunk)
{
	const size_t depth = 500000;
	struct vsp_event *events = calloc(2 * depth, sizeof(*events));
	struct file file;

	for (size_t i = 0; i < 2 * depth; i++)
		events[i] = (struct vsp_event){ i, { i < depth }, i < depth };
	file_begin(&file, 1, 1);
	assert_int_equal(vsp_writer_events(file.writer, 1, events, 2 * depth, NULL), 0);
	file_finish(&file);
	assert_true(expect_events(&file, events, 2 * depth) >= 5);
	file_release(&file);
	free(events);
}

TEST(every_cut_and_every_flipped_byte_is_noticed)
{
	struct vsp_event *events = random_events(1, 600, 1);
	struct file file;

	for (int i = 0; i < 600; i++)
		if (events[i].kind == VSP_EVENT_ENTER || events[i].kind == VSP_EVENT_RESUME)
			events[i].as.value = 1 + events[i].as.value % 3;
	file_begin(&file, 3, 1);
	assert_int_equal(vsp_writer_events(file.writer, 1, events, 600, NULL), 0);
	file_finish(&file);
	assert_int_equal(faults_in(file.bytes, file.size), 0);
	for (size_t i = 0; i < file.size; i++) {
		assert_int_equal(faults_in(file.bytes, i), 1);
		file.bytes[i] ^= 1 << i % 8;
		assert_in_range(faults_in(file.bytes, file.size), 1, 2);
		file.bytes[i] ^= 1 << i % 8;
	}
	file_release(&file);
	free(events);
}

static void expect_refusal(struct file *file, struct vsp_event bad, const char *rule)
{
	struct vsp_event events[] = { { 10, { 1 }, VSP_EVENT_ENTER }, bad };
	struct vsp_error error;

	assert_int_not_equal(vsp_writer_events(file->writer, 1, events, 2, &error), VSP_OK);
	assert_string_equal(error.rule, rule);
	assert_int_equal(vsp_writer_events(file->writer, 1, &(struct vsp_event){ 10 }, 1, NULL), 0);
}

TEST(the_writer_refuses_what_breaks_a_rule_and_stays_usable)
{
	struct vsp_error error;
	struct file file;

	file_begin(&file, 1, 1);
	expect_refusal(&file, (struct vsp_event){ 9, { 1 }, VSP_EVENT_ENTER }, "time-order");
	expect_refusal(&file, (struct vsp_event){ 10, { 2 }, VSP_EVENT_ENTER }, "id-defined");
	expect_refusal(&file, (struct vsp_event){ 10, { 0 }, VSP_EVENT_ENTER }, "id-defined");
	expect_refusal(&file, (struct vsp_event){ 12, { 3 }, VSP_EVENT_STALL }, "amount");
	expect_refusal(&file, (struct vsp_event){ 10, { 0 }, 99 }, "event");
	expect_refusal(&file, (struct vsp_event){ UINT64_MAX, { 0 }, VSP_EVENT_EXIT }, "limit");
	assert_int_equal(vsp_writer_events(file.writer, 1, &(struct vsp_event){ 10 }, 1, &error),
			 VSP_CORRUPT);
	assert_string_equal(error.rule, "balance");
	assert_int_equal(put(&file, RECORD(FUNCTION, function, .id = 3), &error), VSP_CORRUPT);
	assert_string_equal(error.rule, "id-order");
	assert_int_equal(put(&file, RECORD(MARK, mark, .thread = 2), &error), VSP_CORRUPT);
	assert_string_equal(error.rule, "id-defined");
	assert_int_equal(put(&file, RECORD(THREAD_END, thread_end, 1, 9), &error), VSP_CORRUPT);
	assert_string_equal(error.rule, "time-order");
	assert_int_equal(put(&file, RECORD(THREAD_END, thread_end, 1, 10), NULL), VSP_OK);
	assert_int_equal(vsp_writer_events(file.writer, 1, NULL, 0, &error), VSP_CORRUPT);
	assert_string_equal(error.rule, "thread-life");
	file_finish(&file);
	assert_int_equal(faults_in(file.bytes, file.size), 0);
	file_release(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_events_come_back_whatever_the_step_and_the_batches),
		cmocka_unit_test(a_deep_stack_is_not_repeated_in_every_chunk),
		cmocka_unit_test(every_cut_and_every_flipped_byte_is_noticed),
		cmocka_unit_test(the_writer_refuses_what_breaks_a_rule_and_stays_usable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
