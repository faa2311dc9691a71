/*
 * A small file, cut at every byte and flipped at every byte. Whatever is left must be noticed,
 * analysed with true parents and no call too many, and rewritten as a valid file that says the
 * same.
 */
#include "libvsp/tool/rewrite.h"
#include "report/profile/profile.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEADER_BYTES = 64, MAX_BYTES = 4096 };

static char text[] = "vsp session=0123456789abcdef0123456789abcdef\n"
		     "process id=1 pid=7 path=/app\n"
		     "thread id=1 process=1 tid=7\n"
		     "function id=1 name=a\nfunction id=2 name=b\n"
		     "events thread=1\n10 enter 1\n20 enter 2\n"
		     "function id=3 name=c\nthread id=2 process=1 tid=8\n"
		     "events thread=2\n15 enter 3\n25 enter 1\n"
		     "events thread=1\n30 enter 3\n40 exit\n45 offcpu 3\n50 exit\n"
		     "mark time=55 marker=1 thread=1\n"
		     "chunk type=77 flags=2 payload=0102\n"
		     "events thread=1\n60 enter 3\n70 exit\n80 enter 3\n90 exit\n"
		     "events thread=2\n35 exit\n65 exit\n"
		     "thread-end thread=2 time=65\n"
		     "events thread=1\n99 exit\n"
		     "end time=100\n";

enum { PATHS = 6 };

static const char *const paths[PATHS] = { "a", "ab", "abc", "ac", "c", "ca" };
static const uint64_t all_calls[PATHS] = { 1, 1, 1, 2, 1, 1 };

struct answer {
	uint64_t calls[PATHS], all_calls, elapsed_ns, faults;
};

static int file_with(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("test", 0);

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	return fd;
}

/* A function whose name is lost is a question mark, and stands for any. */
static void add_path(struct answer *answer, const char *path, uint64_t calls)
{
	bool is_true = false;

	for (int i = 0; i < PATHS; i++) {
		size_t at = 0;

		while (path[at] && paths[i][at] && (path[at] == '?' || path[at] == paths[i][at]))
			at++;
		is_true |= !path[at] && !paths[i][at];
		answer->calls[i] += strcmp(path, paths[i]) ? 0 : calls;
	}
	assert_true(is_true);
	answer->all_calls += calls;
}

static struct answer analyse(int fd)
{
	struct trace_source source = { { (const char *[]){ "-" }, 1 }, .input_fd = fd };
	struct query query = { .single_calls = true, .modules_and_callers = true, .workers = 1 };
	struct answer answer = { 0 };
	struct profile *profile;
	struct trace *trace;
	struct fault failure;
	char path[8] = "";

	lseek(fd, 0, SEEK_SET);
	assert_int_equal(trace_open(&trace, &source, &failure), VSP_OK);
	assert_int_equal(profile_new(&profile, trace, &query, (struct progress){ 0 }, &failure), 0);
	array_each(row, profile->tree.all) {
		if (!row->level)
			continue;
		assert_in_range(row->level, 1, 3);
		path[row->level - 1] =
			(char)(row->function && *trace->functions.items[row->function].name != '(' ?
				       *trace->functions.items[row->function].name :
				       '?');
		path[row->level] = 0;
		add_path(&answer, path, row->calls);
	}
	answer.elapsed_ns = profile->totals.elapsed_ns;
	answer.faults = profile->faults.count;
	profile_free(profile);
	trace_close(trace);
	return answer;
}

static void count_fault(void *count, const struct vsp_error *fault)
{
	assert_non_null(fault->rule);
	++*(int *)count;
}

static int faults_in(const struct vsp_reader *reader)
{
	int count = 0;

	assert_int_equal(vsp_validate(reader, count_fault, &count, NULL), VSP_OK);
	return count;
}

static int recover(const struct vsp_reader *reader)
{
	struct rewrite_outcome outcome;
	int fd = memfd_create("recovered", 0);
	struct vsp_reader *again;
	struct contents contents;
	struct vsp_error error;

	assert_int_equal(contents_init(&contents, reader, &error), VSP_OK);
	assert_int_equal(rewrite(&contents, &(struct rewrite_plan){ 0 }, fd, &outcome, &error), 0);
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(vsp_reader_open_fd(&again, fd, NULL), VSP_OK);
	assert_int_equal(faults_in(again), 0);
	vsp_reader_close(again);
	free(outcome.stretches.items);
	contents_release(&contents);
	return fd;
}

static bool is_whole(const struct answer *answer)
{
	return !memcmp(answer->calls, all_calls, sizeof(all_calls)) &&
	       answer->elapsed_ns == (99 - 10) + (65 - 15);
}

/* Returns the number of calls that are left. */
static uint64_t check(const uint8_t *bytes, size_t size, int most_faults)
{
	int fd = file_with(bytes, size), recovered;
	struct answer direct, after;
	struct vsp_reader *reader;

	assert_int_equal(vsp_reader_open_memory(&reader, bytes, size, NULL), VSP_OK);
	assert_in_range(faults_in(reader), 1, most_faults);
	recovered = recover(reader);
	direct = analyse(fd);
	after = analyse(recovered);
	for (int i = 0; i < PATHS; i++)
		assert_in_range(direct.calls[i], 0, all_calls[i]);
	assert_memory_equal(&direct, &after, offsetof(struct answer, faults));
	assert_true(is_whole(&direct) || (direct.faults && after.faults));
	vsp_reader_close(reader);
	close(fd);
	close(recovered);
	return direct.all_calls;
}

static size_t make_file(uint8_t bytes[MAX_BYTES])
{
	FILE *in = fmemopen(text, strlen(text), "r");
	int fd = memfd_create("whole", 0);
	struct answer answer;
	ssize_t size;

	assert_int_equal(vsp_assemble(in, fd, NULL), VSP_OK);
	answer = analyse(fd);
	assert_true(is_whole(&answer) && !answer.faults);
	size = pread(fd, bytes, MAX_BYTES, 0);
	assert_in_range(size, HEADER_BYTES, MAX_BYTES - 1);
	fclose(in);
	close(fd);
	return (size_t)size;
}

TEST(a_longer_cut_never_has_fewer_calls)
{
	uint8_t bytes[MAX_BYTES];
	size_t size = make_file(bytes);
	struct vsp_reader *reader;
	uint64_t before = 0;

	for (size_t cut = 0; cut < HEADER_BYTES; cut++)
		assert_int_equal(vsp_reader_open_memory(&reader, bytes, cut, NULL),
				 cut ? VSP_TRUNCATED : VSP_NOT_VSP);
	for (size_t cut = HEADER_BYTES; cut < size; cut++) {
		uint64_t calls = check(bytes, cut, 1);

		assert_true(calls >= before);
		before = calls;
	}
	assert_int_equal(before, 7);
}

/* No chunk has more than two of the seven calls. A flip in the end chunk also unfinishes the file.
 */
TEST(a_flipped_byte_costs_at_most_its_own_chunk)
{
	static const uint8_t flips[] = { 0x01, 0x80, 0xff };
	uint8_t bytes[MAX_BYTES];
	size_t size = make_file(bytes);

	for (size_t at = 0; at < size; at++) {
		for (size_t i = 0; i < sizeof(flips); i++) {
			bytes[at] ^= flips[i];
			assert_in_range(check(bytes, size, at + 48 < size ? 1 : 2),
					at < HEADER_BYTES ? 7 : 5, 7);
			bytes[at] ^= flips[i];
		}
	}
}

TEST(damage_and_a_cut_together_still_give_true_parents)
{
	uint8_t bytes[MAX_BYTES];
	size_t size = make_file(bytes);

	for (size_t cut = HEADER_BYTES + 1; cut < size; cut += 23) {
		for (size_t at = HEADER_BYTES; at < cut; at += 13) {
			bytes[at] ^= 0xff;
			check(bytes, cut, 2);
			bytes[at] ^= 0xff;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_longer_cut_never_has_fewer_calls),
		cmocka_unit_test(a_flipped_byte_costs_at_most_its_own_chunk),
		cmocka_unit_test(damage_and_a_cut_together_still_give_true_parents),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
