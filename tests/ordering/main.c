/*
 * Records a scene once for each seed, until something is found, and checks each trace.
 *
 *   ordering SCENE SEEDS [list | relaxed=ACCESS | one-way=ACCESS]...
 *
 * list prints each atomic access that is made. The others weaken one, by its address in that list.
 */
#include "tests/ordering/ordering.h"

#include "collector/monitor/pass/pass.h"
#include "collector/monitor/tasks/processes.h"
#include "tests/fuzz/stage.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct os stage;
static struct session session;

static bool is_text(struct vsp_text text, const char *wanted)
{
	return text.size == strlen(wanted) && !memcmp(text.data, wanted, text.size);
}

static enum vsp_status take_chunk(void *outcome, const struct vsp_chunk *chunk)
{
	((struct outcome *)outcome)->calls += chunk->calls;
	return VSP_OK;
}

static enum vsp_status take_record(void *context, const struct vsp_record *record)
{
	struct outcome *outcome = context;

	if (record->type == VSP_RECORD_NOTICE && record->as.notice.kind == VSP_NOTICE_LOSS)
		finding("%.*s", (int)record->as.notice.text.size, record->as.notice.text.data);
	outcome->marks +=
		record->type == VSP_RECORD_MARK && is_text(record->as.mark.text, MARK_TEXT);
	outcome->names +=
		record->type == VSP_RECORD_NAME && is_text(record->as.name.text, THREAD_NAME);
	return VSP_OK;
}

static void check(const struct scene *scene, struct vsp_text file)
{
	struct outcome found = { 0 };
	struct vsp_reader *reader;
	struct vsp_error error;

	require_valid(file, "the monitor");
	REQUIRE(!vsp_reader_open_memory(&reader, file.data, file.size, &error));
	REQUIRE(!vsp_scan(reader, take_chunk, take_record, NULL, &found, &error));
	if (scene->mode == MODE_COUNT)
		found.calls = session.recording.recorder.counted_calls;
	if (found.calls != scene->outcome.calls)
		finding("%ju calls were recorded, of %ju", (uintmax_t)found.calls,
			(uintmax_t)scene->outcome.calls);
	REQUIRE(found.marks == scene->outcome.marks);
	REQUIRE(found.names == scene->outcome.names);
	REQUIRE(session.tasks.run.off == scene->outcome.ends_off);
	REQUIRE(!session.tasks.unmatched_exits);
}

static bool has_threads(void)
{
	for (uint32_t i = 0; i < STAGE_THREADS; i++)
		if (stage.arena.threads[i].state != SLOT_FREE)
			return true;
	return false;
}

/* The monitor is told of a thread's end by nothing but its lifeline. */
static void record(const struct scene *scene, uint64_t seed)
{
	struct session_options options = { .mode = scene->mode };
	int fd = memory_file(NULL, 0);

	fibers_init(seed);
	options.sampling.interval_ns = scene->mode == MODE_COUNT ? STAGE_INTERVAL_NS : 0;
	stage_init(&stage, options.sampling.interval_ns);
	stage.clock.ticks = kernel_ticks;
	stage.arena.layout.large_shift = SMALL_RING_SHIFT + 1;
	memory_watch_stores(stage.arena.small_rings, STAGE_THREADS << SMALL_RING_SHIFT);
	memory_watch_stores(stage.arena.large_rings, 2 << SMALL_RING_SHIFT);
	stage.loop.arena = &stage.arena;
	session_init(&session, &stage, &options, "stage", "stage.vsp", dup(fd));
	kernel_join(&stage.arena, process_join(&session.tasks, PROGRAM_PID)->slot);
	fiber_start(scene->run);
	while (!fibers_have_ended() || has_threads()) {
		loop_wait(&stage.loop, 20000);
		tasks_pass(&session.tasks);
		if (scene->mode == MODE_COUNT && !fibers_have_ended())
			tasks_harvest(&session.tasks);
	}
	/* A sample that has no room is dropped, rightly. */
	stage.arena.header->omissions[OMITTED_SAMPLES] = 0;
	REQUIRE(session_close(&session));
	check(scene, memory_file_take(fd));
}

static void take_option(const char *option)
{
	const char *access = strchr(option, '=');

	if (access)
		memory_weaken(strtoull(access + 1, NULL, 16), *option == 'r');
	else
		memory_list_accesses();
}

int main(int count, char **words)
{
	const struct scene *scene = scenes;

	REQUIRE(count >= 3);
	while (scene->name && strcmp(scene->name, words[1]) != 0)
		scene++;
	REQUIRE(scene->name);
	for (int i = 3; i < count; i++)
		take_option(words[i]);
	for (uint64_t seed = 0; seed < strtoull(words[2], NULL, 10); seed++) {
		pid_t child = fork();
		int status;

		if (!child) {
			record(scene, seed);
			_exit(0);
		}
		REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
		if (status) {
			fprintf(stderr, "found with seed %ju\n", (uintmax_t)seed);
			return 1;
		}
	}
	return 0;
}
