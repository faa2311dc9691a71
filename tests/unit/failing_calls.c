/*
 * Each allocation, read and write of libvsp and of the analysis fails in its turn. The result must
 * be an error of that kind or else the undisturbed answer, and nothing may be left allocated or
 * open. The linker sends those calls here, by --wrap.
 */
#include "common/program.h"
#include "libvsp/vsp.h"
#include "report/analysis/activity.h"
#include "report/analysis/steps.h"
#include "report/analysis/stored.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_BLOCKS = 4096, MOST_DESCRIPTORS = 16 };
enum { THREADS = 3, FUNCTIONS = 12, CHUNKS = 5, CALLS_PER_CHUNK = 6, DEPTH = 6 };
enum { CALLS = THREADS * (1 + CHUNKS * CALLS_PER_CHUNK * DEPTH) };

enum kind { ALLOCATION, TRANSFER };

enum manner {
	ONCE,
	FOR_GOOD,    /* every later call fails too */
	INTERRUPTED, /* by a signal; this and the next are no errors */
	SHORT,
};

static struct {
	enum kind kind;
	enum manner manner;
	uint64_t turn; /* 0 lets every call through */
	_Atomic uint64_t calls;
	bool armed;
} fault;

static struct {
	pthread_mutex_t lock;
	void *blocks[MOST_BLOCKS];
	size_t count;
} live = { PTHREAD_MUTEX_INITIALIZER };

static bool is_due(enum kind kind)
{
	uint64_t number;

	if (!fault.armed || kind != fault.kind)
		return false;
	number = ++fault.calls;
	return fault.turn &&
	       (fault.manner == FOR_GOOD ? number >= fault.turn : number == fault.turn);
}

static bool allocation_fails(void)
{
	if (!is_due(ALLOCATION))
		return false;
	errno = ENOMEM;
	return true;
}

/* size is NULL for a call that can only work or fail. */
static bool transfer_fails(size_t *size)
{
	if (!is_due(TRANSFER) || (!size && fault.manner >= INTERRUPTED))
		return false;
	if (fault.manner == SHORT) {
		*size -= *size / 2;
		return false;
	}
	errno = fault.manner == INTERRUPTED ? EINTR : EIO;
	return true;
}

static void *keep(void *block)
{
	pthread_mutex_lock(&live.lock);
	if (live.count == MOST_BLOCKS)
		abort();
	if (block)
		live.blocks[live.count++] = block;
	pthread_mutex_unlock(&live.lock);
	return block;
}

static void *forget(void *block)
{
	pthread_mutex_lock(&live.lock);
	for (size_t i = live.count; i--;)
		if (live.blocks[i] == block)
			live.blocks[i] = live.blocks[--live.count];
	pthread_mutex_unlock(&live.lock);
	return block;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_realloc(forget(block), size));
}

WRAP(void *, reallocarray, void *block, size_t count, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_reallocarray(forget(block), count, size));
}

WRAP(char *, strdup, const char *text)
{
	return allocation_fails() ? NULL : keep(__real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_strndup(text, size));
}

WRAP(void, free, void *block)
{
	__real_free(forget(block));
}

/* A lack of memory need not set the stream's error flag. */
static ssize_t read_line(char **line, size_t *capacity, FILE *stream)
{
	ssize_t size;

	if (allocation_fails())
		return -1;
	forget(*line);
	size = getdelim(line, capacity, '\n', stream);
	keep(*line);
	return size;
}

WRAP(ssize_t, getline, char **line, size_t *capacity, FILE *stream)
{
	return read_line(line, capacity, stream);
}

/* What getline is when optimised. */
WRAP(ssize_t, __getdelim, char **line, size_t *capacity, int end, FILE *stream)
{
	assert_int_equal(end, '\n');
	return read_line(line, capacity, stream);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
	return allocation_fails() ? EAGAIN :
				    __real_pthread_create(thread, attributes, run, argument);
}

WRAP(int, open, const char *path, int flags, mode_t mode)
{
	return transfer_fails(NULL) ? -1 : __real_open(path, flags, mode);
}

WRAP(int, fstat, int fd, struct stat *info)
{
	return transfer_fails(NULL) ? -1 : __real_fstat(fd, info);
}

WRAP(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset)
{
	return transfer_fails(&size) ? -1 : __real_pread(fd, bytes, size, offset);
}

WRAP(ssize_t, read, int fd, void *bytes, size_t size)
{
	return transfer_fails(&size) ? -1 : __real_read(fd, bytes, size);
}

WRAP(ssize_t, write, int fd, const void *bytes, size_t size)
{
	return transfer_fails(&size) ? -1 : __real_write(fd, bytes, size);
}

WRAP(ssize_t, writev, int fd, const struct iovec *parts, int count)
{
	size_t size = parts->iov_len;

	if (transfer_fails(&size))
		return -1;
	return size < parts->iov_len ? __real_write(fd, parts->iov_base, size) :
				       __real_writev(fd, parts, count);
}

/* The answer of a job is a hash of all that it has been told. */
static uint64_t answer;

static void note_bytes(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		answer = (answer ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
}

#define NOTE(...) note_bytes((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static void note_text(const char *text)
{
	note_bytes(text, strlen(text) + 1);
}

struct file {
	int fd;
	char path[32];
};

static struct file whole, other, damaged, summary, text_form, scratch;
static const struct file *input;

static void file_init(struct file *file)
{
	file->fd = memfd_create("trace", 0);
	assert_true(file->fd >= 0);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

static int emptied(const struct file *file)
{
	assert_int_equal(ftruncate(file->fd, 0), 0);
	assert_int_equal(lseek(file->fd, 0, SEEK_SET), 0);
	return file->fd;
}

/* A stream's own system calls are out of the linker's reach. */
static ssize_t stream_write(void *file, const char *bytes, size_t size)
{
	if (transfer_fails(NULL))
		return 0;
	note_bytes(bytes, size);
	return file ? __real_write(((struct file *)file)->fd, bytes, size) : (ssize_t)size;
}

static ssize_t stream_read(void *file, char *bytes, size_t size)
{
	return transfer_fails(NULL) ? -1 : __real_read(((struct file *)file)->fd, bytes, size);
}

static FILE *stream_open(struct file *file, const char *mode)
{
	static char buffer[500];
	FILE *stream = fopencookie(
		file, mode, (cookie_io_functions_t){ .read = stream_read, .write = stream_write });

	assert_non_null(stream);
	setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
	return stream;
}

static enum vsp_status dump_to(struct file *text, const struct file *trace, struct vsp_error *error)
{
	FILE *stream = stream_open(text, "w");
	struct vsp_reader *reader = NULL;
	enum vsp_status status = vsp_reader_open(&reader, trace->path, error);

	if (!status)
		status = vsp_dump(reader, stream, error);
	vsp_reader_close(reader);
	fault.armed = false;
	fclose(stream);
	return status;
}

/* Its bytes may differ: a block is stored as it is if there is no memory to compress it. */
static enum vsp_status note_written(enum vsp_status status)
{
	fault.armed = false;
	if (!status)
		assert_int_equal(dump_to(NULL, &scratch, NULL), VSP_OK);
	return status;
}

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

static void put_definitions(struct sample *sample, uint64_t variant)
{
	static const char names[] = "abcdefghijklmnopqrstuvwxyz";

	PUT(sample, PROPERTY, property, TEXT("command"), TEXT("./server"));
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
}

static void put_chunk(struct sample *sample, uint32_t thread, uint64_t chunk)
{
	for (uint64_t call = 0; call < CALLS_PER_CHUNK; call++) {
		for (uint64_t level = 0; level < DEPTH; level++)
			put_event(sample, thread, VSP_EVENT_ENTER,
				  2 + (call % 3 + level * (1 + chunk % 2)) % (FUNCTIONS - 1));
		put_event(sample, thread, VSP_EVENT_OFF_CPU, 10);
		for (uint64_t level = 0; level < DEPTH; level++)
			put_event(sample, thread, VSP_EVENT_EXIT, 0);
	}
	PUT(sample, MARK, mark, sample->time_ns - 1000, 1 + (int64_t)(chunk % 2), TEXT("phase"),
	    thread);
	check(sample, vsp_writer_flush(sample->writer, thread, &sample->latest));
}

static enum vsp_status write_sample(int fd, uint8_t variant, struct vsp_error *error)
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

static int open_descriptors(void)
{
	int count = 0;

	/* The lowest free number is taken, and that is above those of the files. */
	for (int fd = scratch.fd; fd < scratch.fd + MOST_DESCRIPTORS; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static enum vsp_status attempt(enum vsp_status (*job)(struct vsp_error *), uint64_t turn)
{
	size_t blocks = live.count;
	int descriptors = open_descriptors();
	struct vsp_error error = { 0 };
	enum vsp_status status;

	answer = 1;
	fault.calls = 0;
	fault.turn = turn;
	fault.armed = true;
	status = job(&error);
	fault.armed = false;
	if (live.count != blocks || open_descriptors() != descriptors)
		fail_msg("kind %d, manner %d, call %" PRIu64 ": a leak", fault.kind, fault.manner,
			 turn);
	if (status && (error.status != status || !error.message[0]))
		fail_msg("kind %d, manner %d, call %" PRIu64 ": status %d is not described",
			 fault.kind, fault.manner, turn, status);
	return status;
}

/* Returns how many attempts ended in an error. */
static uint64_t fail_each_call(enum vsp_status (*job)(struct vsp_error *), enum kind kind,
			       enum manner manner)
{
	enum vsp_status right_status, refusal = kind == ALLOCATION ? VSP_NO_MEMORY : VSP_IO_ERROR;
	uint64_t right_answer, refusals = 0;

	fault.kind = kind;
	fault.manner = manner;
	right_status = attempt(job, 0);
	right_answer = answer;
	assert_true(!right_status || (input == &damaged && vsp_status_is_damage(right_status)));
	for (uint64_t turn = 1; fault.calls >= fault.turn; turn++) {
		enum vsp_status status = attempt(job, turn);

		if (status == refusal && manner < INTERRUPTED && fault.calls >= turn)
			refusals++;
		else if (status != right_status || answer != right_answer)
			fail_msg("kind %d, manner %d, call %" PRIu64 ": status %d, and %s answer",
				 kind, manner, turn, status,
				 answer == right_answer ? "the right" : "a wrong");
	}
	return refusals;
}

static void try_each_once(enum vsp_status (*job)(struct vsp_error *), const struct file *file)
{
	input = file;
	assert_true(fail_each_call(job, ALLOCATION, ONCE) > 0);
	assert_true(fail_each_call(job, TRANSFER, ONCE) > 0);
}

static void try_all(enum vsp_status (*job)(struct vsp_error *), const struct file *file)
{
	try_each_once(job, file);
	assert_true(fail_each_call(job, ALLOCATION, FOR_GOOD) > 0);
	assert_true(fail_each_call(job, TRANSFER, FOR_GOOD) > 0);
	fail_each_call(job, TRANSFER, INTERRUPTED);
	fail_each_call(job, TRANSFER, SHORT);
}

static enum vsp_status write_job(struct vsp_error *error)
{
	return note_written(write_sample(emptied(&scratch), 0, error));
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

static void note_fault(void *unused, const struct vsp_error *error)
{
	(void)unused;
	assert_ptr_equal(input, &damaged);
	NOTE(error->status, error->offset);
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
	assert_true(splice(whole.fd, &(loff_t){ 0 }, ends[1], NULL, INT32_MAX, 0) > 0);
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

static enum vsp_status validate_job(struct vsp_error *error)
{
	struct vsp_reader *reader = NULL;
	enum vsp_status status = vsp_reader_open(&reader, input->path, error);

	if (!status)
		status = vsp_validate(reader, note_fault, NULL, error);
	vsp_reader_close(reader);
	return status;
}

TEST(validating)
{
	try_each_once(validate_job, &whole);
	try_all(validate_job, &damaged);
	try_each_once(validate_job, &summary);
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

static void note_totals(const struct totals *totals)
{
	NOTE(totals->calls, totals->elapsed_ns, totals->application_ns, totals->overhead_ns,
	     totals->uncertainty_ns, totals->stall_ns, totals->top_function);
}

static void note_rows(const struct rows *rows)
{
	array_each(row, rows->all) {
		NOTE(row->function, row->other, row->section, row->level, row->descendants,
		     row->calls, row->outermost_calls, row->overhead_ns[INCLUSIVE],
		     row->overhead_ns[EXCLUSIVE]);
		for (int kind = 0; kind < TIME_KINDS; kind++)
			NOTE(row->time_ns[kind], rows->extremes ? row_least_ns(rows, row, kind) : 0,
			     rows->extremes ? row_most_ns(rows, row, kind) : 0);
	}
}

static void note_groups(const struct group_table *table)
{
	array_each(group, table->groups.all)
		note_text(group->label);
	array_each(row, table->rows) {
		NOTE(row->group, row->piece, row->members, row->begin_ns, row->end_ns);
		note_totals(&row->totals);
	}
	array_each(row, table->members)
		note_totals(&row->totals);
}

static void note_trace(const struct trace *trace)
{
	NOTE(trace->faults.count, trace->chunks.count, trace->end_ns);
	array_each(function, trace->functions) {
		NOTE(function->address, function->line, function->is_foreign);
		note_text(function->name);
		note_text(function->file);
		note_text(function->module_path);
	}
	array_each(module, trace->modules)
		note_text(module->build_id);
	array_each(process, trace->processes)
		note_text(process->path);
	array_each(thread, trace->threads)
		note_text(thread->name);
	array_each(mark, trace->marks)
		note_text(mark->text);
	array_each(notice, trace->notices)
		note_text(notice->text);
	array_each(property, trace->properties)
		note_text(property->value);
}

static void note_profile(const struct profile *profile)
{
	NOTE(profile->faults.count, profile->slice.wall_ns, profile->slice.count);
	note_totals(&profile->totals);
	array_each(phase, profile->slice.phases)
		NOTE(phase->count, phase->wall_ns, phase->piece);
	for (size_t i = 0; profile->pieces && i < profile->slice.pieces; i++)
		note_totals(&profile->pieces[i]);
	note_groups(&profile->processes);
	note_groups(&profile->threads);
	note_rows(&profile->tree);
	note_rows(&profile->functions);
	note_rows(&profile->modules);
	note_rows(&profile->edges);
	array_each(link, profile->links)
		NOTE(link->kind, link->root, link->shown, link->row);
	array_each(bin, profile->bins.all)
		NOTE(bin->owner, bin->function, bin->bucket, bin->count);
	array_each(call, profile->slowest)
		NOTE(call->start_ns, call->elapsed_ns, call->thread, call->function);
}

/* NULL stands for both samples together. */
static enum vsp_status open_trace(struct trace **trace, const struct file *file,
				  struct vsp_error *error)
{
	static const char *paths[2], *both[] = { whole.path, other.path };
	struct trace_source source = { .paths = { both, COUNT_OF(both) } };
	struct fault failure = { 0 };
	enum vsp_status status;

	if (file) {
		paths[file == &other] = file->path;
		source.paths = (struct filter){ &paths[file == &other], 1 };
	}
	status = trace_open(trace, &source, &failure);
	*error = failure.error;
	return status;
}

static enum vsp_status open_job(struct vsp_error *error)
{
	struct trace *trace = NULL;
	enum vsp_status status = open_trace(&trace, input, error);

	if (!status)
		note_trace(trace);
	trace_close(trace);
	return status;
}

TEST(opening_a_trace)
{
	try_each_once(open_job, &whole);
	try_all(open_job, &damaged);
	try_each_once(open_job, &summary);
	try_each_once(open_job, NULL);
}

static struct query query;

/* The trace is opened undisturbed, since that has a test of its own. */
static struct trace *trace_of(const struct file *file)
{
	struct trace *trace;
	struct vsp_error error;
	bool armed = fault.armed;

	fault.armed = false;
	assert_int_equal(open_trace(&trace, file, &error), VSP_OK);
	fault.armed = armed;
	return trace;
}

static struct profile *profile_of(const struct trace *trace)
{
	struct profile *profile;
	struct fault failure;
	bool armed = fault.armed;

	fault.armed = false;
	assert_int_equal(profile_run(&profile, trace, &query, (struct progress){ 0 }, &failure),
			 VSP_OK);
	fault.armed = armed;
	return profile;
}

static enum vsp_status profile_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = NULL;
	struct fault failure = { 0 };
	enum vsp_status status =
		profile_run(&profile, trace, &query, (struct progress){ 0 }, &failure);

	if (!status)
		note_profile(profile);
	if (!status && input != &damaged && !cut_is_partial(&query.cut) && !query.just_my_code)
		assert_int_equal(profile->totals.calls, input ? CALLS : 2 * CALLS);
	profile_free(profile);
	trace_close(trace);
	*error = failure.error;
	return status;
}

static const bool watched[2 * FUNCTIONS] = { false, true, true, true, true };
static const char *const workers[] = { "work*" };
static const struct query everything = { .single_calls = true, .breakdowns = true, .workers = 1 };

TEST(profiling)
{
	const struct query queries[] = {
		{ .phases = 2, .workers = 1 },
		{ .cut = { "1", "2" }, .threads = { workers, 1 }, .by_thread = true, .workers = 1 },
		{ .cut = { .by_mark = true, .scope = SCOPE_THREAD },
		  .single_calls = true,
		  .workers = 1 },
		{ .cut = { .start_ns = 10000, .end_ns = 60000 },
		  .just_my_code = true,
		  .workers = 1 },
		{ .single_calls = true, .watched = watched, .slowest_calls = 3, .workers = 3 },
		everything,
	};

	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		query = queries[i];
		try_each_once(profile_job, &whole);
	}
	try_all(profile_job, &damaged);
	try_each_once(profile_job, NULL);
}

/* No reads are left to fail: a .vsps is read as it is opened. */
TEST(profiling_a_summary_file)
{
	input = &summary;
	for (int variant = 0; variant < 3; variant++) {
		query = everything;
		query.cut.by_mark = variant == 1;
		query.phases = variant == 2 ? 2 : 0;
		assert_true(fail_each_call(profile_job, ALLOCATION, ONCE) > 0);
	}
}

static enum vsp_status store(int fd, struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct fault failure = { 0 };
	struct faults faults;
	enum vsp_status status = stored_write(fd, trace, &query, (struct cuts){ 0 },
					      (struct progress){ 0 }, &faults, &failure);

	if (!status)
		NOTE(faults.count);
	trace_close(trace);
	*error = failure.error;
	return status;
}

static enum vsp_status store_job(struct vsp_error *error)
{
	return note_written(store(emptied(&scratch), error));
}

TEST(writing_a_summary_file)
{
	query = (struct query){ .cut = { "1", "2" }, .workers = 1 };
	try_each_once(store_job, &damaged);
}

static bool note_step(void *unused, const struct step *step)
{
	(void)unused;
	NOTE(step->kind, step->time_ns, step->thread, step->function, step->level);
	return true;
}

static enum vsp_status steps_job(struct vsp_error *error)
{
	struct trace *trace = trace_of(input);
	struct profile *profile = profile_of(trace);
	struct fault failure = { 0 };
	enum vsp_status status = steps_each(profile, note_step, NULL, &failure);

	profile_free(profile);
	trace_close(trace);
	*error = failure.error;
	return status;
}

TEST(stepping_through_events)
{
	query = (struct query){ .cut = { "1", "2" }, .workers = 1 };
	try_each_once(steps_job, &damaged);
	try_each_once(steps_job, NULL);
}

static void note_pairs(const struct pairs *pairs)
{
	array_each(pair, pairs->all)
		NOTE(pair->now ? pair->now->function : NO_INDEX,
		     pair->before ? pair->before->function : NO_INDEX, pair->descendants);
}

static enum vsp_status compare_job(struct vsp_error *error)
{
	struct trace *traces[] = { trace_of(&whole), trace_of(&other) };
	struct profile *now = profile_of(traces[0]), *before = profile_of(traces[1]);
	enum vsp_status status = profile_compare(now, before) ? VSP_OK : no_memory(error);

	if (!status) {
		note_pairs(&now->changes.tree);
		note_pairs(&now->changes.functions);
		note_pairs(&now->changes.modules);
	}
	profile_free(now);
	profile_free(before);
	trace_close(traces[0]);
	trace_close(traces[1]);
	return status;
}

TEST(comparing)
{
	query = (struct query){ .grouping = GROUP_BY_LABEL, .breakdowns = true, .workers = 1 };
	assert_true(fail_each_call(compare_job, ALLOCATION, ONCE) > 0);
	assert_true(fail_each_call(compare_job, ALLOCATION, FOR_GOOD) > 0);
}

static enum vsp_status activity_job(struct vsp_error *error)
{
	enum { LANES = 2, COLUMNS = 40 };
	static const uint32_t lanes[THREADS] = { 0, 1, 1 };
	struct activity_cell cells[LANES * COLUMNS] = { 0 };
	struct trace *trace = trace_of(input);
	struct activity activity = { lanes, 0, trace->end_ns, LANES, COLUMNS, cells };
	struct fault failure = { 0 };
	enum vsp_status status =
		activity_measure(&activity, trace, (struct progress){ 0 }, &failure);

	note_bytes(cells, sizeof(cells));
	trace_close(trace);
	*error = failure.error;
	return status;
}

TEST(measuring_activity)
{
	try_each_once(activity_job, &whole);
	try_all(activity_job, &damaged);
}

/* One chunk loses its header, two others their payloads, and the file its end. */
static void damage(const struct file *file)
{
	struct vsp_reader *reader;
	struct vsp_chunk chunk;
	int lists = 0;

	assert_int_equal(vsp_reader_open(&reader, whole.path, NULL), VSP_OK);
	while (!vsp_reader_next(reader, &chunk, NULL)) {
		if ((chunk.type == VSP_CHUNK_EVENTS && chunk.ordinal == 1 && chunk.thread > 1) ||
		    (chunk.type == VSP_CHUNK_RECORDS && ++lists == 3))
			assert_int_equal(pwrite(file->fd, "damage", 6,
						(off_t)(chunk.offset +
							(chunk.thread == 2 ? 0 : chunk.size - 6))),
					 6);
		if (chunk.type == VSP_CHUNK_END)
			assert_int_equal(ftruncate(file->fd, (off_t)chunk.offset + 5), 0);
	}
	vsp_reader_close(reader);
}

static int make_files(void **state)
{
	struct file *files[] = { &whole, &other, &damaged, &summary, &text_form, &scratch, NULL };
	struct vsp_error error = { 0 };

	(void)state;
	for (struct file **file = files; *file; file++)
		file_init(*file);
	assert_int_equal(write_sample(whole.fd, 0, &error), VSP_OK);
	assert_int_equal(write_sample(other.fd, 3, &error), VSP_OK);
	assert_int_equal(write_sample(damaged.fd, 0, &error), VSP_OK);
	damage(&damaged);
	input = &whole;
	assert_int_equal(store(summary.fd, &error), VSP_OK);
	assert_int_equal(dump_to(&text_form, &whole, &error), VSP_OK);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(writing),
		cmocka_unit_test(reading),
		cmocka_unit_test(scanning),
		cmocka_unit_test(reading_from_a_pipe),
		cmocka_unit_test(validating),
		cmocka_unit_test(dumping),
		cmocka_unit_test(assembling),
		cmocka_unit_test(opening_a_trace),
		cmocka_unit_test(profiling),
		cmocka_unit_test(profiling_a_summary_file),
		cmocka_unit_test(writing_a_summary_file),
		cmocka_unit_test(stepping_through_events),
		cmocka_unit_test(comparing),
		cmocka_unit_test(measuring_activity),
	};

	return cmocka_run_group_tests(tests, make_files, NULL);
}
