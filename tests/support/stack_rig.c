/* A real recorder and real time lines around the stacks under test. */
#include "tests/support/stack_rig.h"

#include "collector/monitor/stacks/fibers.h"
#include "collector/monitor/stacks/frames.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t no_ticks(void)
{
	return 0;
}

/* The tests give every thread's probes in order of time already. */
static void catch_up(void *owner, uint64_t ticks)
{
	(void)owner;
	(void)ticks;
}

uint32_t rig_id(int source, char function)
{
	return FIRST_FUNCTION + source * (RIG_FUNCTIONS + 1) + function - 'a';
}

uint64_t rig_stack(int thread)
{
	return UINT64_C(0x7f0000100000) + ((uint64_t)thread << 28);
}

static void define_function(struct rig *rig, char letter)
{
	uint32_t id = recorder_new_id(&rig->recorder, VSP_RECORD_FUNCTION);

	recorder_put(&rig->recorder, FUNCTION, function, .id = id, .name = { &letter, 1 });
	for (int source = SOURCE_HOOKS; source < CALL_SOURCES; source++)
		rig->ids.sources[rig_id(source, letter)] = (uint8_t)source;
	for (int source = SOURCE_DOTNET; call_source_is_managed(source); source++)
		rig->ids.method_ids[rig_id(source, letter)] = id;
	rig->ids.sources[rig_id(RIG_PART, letter)] = SOURCE_BINARY;
	rig->ids.hook_ids[rig_id(SOURCE_HOOKS, letter)] = id;
	rig->ids.binary_ids[rig_id(SOURCE_BINARY, letter)] = id;
	rig->ids.binary_ids[rig_id(RIG_PART, letter)] = id | FUNCTION_PART;
}

static void start_thread(struct rig *rig, int index)
{
	uint32_t id = recorder_new_id(&rig->recorder, VSP_RECORD_THREAD);
	struct thread_stacks *stacks = &rig->threads[index];

	recorder_put(&rig->recorder, THREAD, thread, .id = id, .process = 1, .tid = id);
	timeline_init(&rig->timelines[index], &rig->recorder, id, 0);
	stacks_init(stacks, (struct stack_context){ &rig->ids, &rig->fibers, &rig->timelines[index],
						    catch_up });
	stacks->own.high = rig_stack(index);
	stacks->own.low = stacks->own.high - RIG_STACK_BYTES;
	stacks->is_timed = true;
	stacks_turn(stacks, true, 0);
}

struct rig *rig_new(void)
{
	struct rig *rig = must_calloc(1, sizeof(*rig));

	rig->clock = (struct session_clock){ .ticks = no_ticks,
					     .name = "rig",
					     .scale = UINT64_C(1) << CLOCK_SCALE_BITS,
					     .step_ns = 1,
					     .tick_ns = 1 };
	rig->fd = memfd_create("rig", 0);
	recorder_init(&rig->recorder, dup(rig->fd), &rig->clock);
	function_ids_init(&rig->ids, rig->entries);
	recorder_put(&rig->recorder, PROCESS, process, .id = 1, .pid = 1);
	for (int i = 0; i < RIG_FUNCTIONS; i++)
		define_function(rig, (char)('a' + i));
	for (int i = 0; i < RIG_THREADS; i++)
		start_thread(rig, i);
	return rig;
}

uint64_t rig_stack_base(uint64_t address)
{
	return address & -(uint64_t)STACK_WINDOW_BYTES;
}

uint64_t rig_cell(struct rig *rig, enum cell_kind kind, uint32_t id, uint64_t address)
{
	return cell_probe(kind, id) | ++rig->now_ns |
	       (address - rig_stack_base(address)) >> STACK_WORD_SHIFT << CELL_STACK_SHIFT;
}

void rig_take(struct rig *rig, int thread, uint64_t cell, uint64_t stack_base)
{
	struct thread_stacks *stacks = &rig->threads[thread];
	enum cell_kind kind = cell_field(cell, CELL_KIND_SHIFT, 2);
	struct probe probe = {
		.ticks = cell_field(cell, 0, CELL_TICKS_BITS),
		.address = stack_base + (cell_field(cell, CELL_STACK_SHIFT, CELL_STACK_BITS)
					 << STACK_WORD_SHIFT),
		.id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS),
	};
	enum call_source source = rig->ids.sources[probe.id];

	probe.time_ns = probe.ticks;
	probe.function = source == SOURCE_BINARY ?
				 rig->ids.binary_ids[probe.id] :
				 (probe.id - FIRST_FUNCTION) % (RIG_FUNCTIONS + 1) + 1;
	if (!source)
		assert_true(frames_hidden(stacks, &probe));
	else if (source == SOURCE_BINARY)
		assert_true(frames_enter_binary(stacks, &probe, kind == CELL_TAIL));
	else if (call_source_is_managed(source) && kind == CELL_EXIT)
		frames_exit_method(stacks, &probe);
	else if (call_source_is_managed(source))
		assert_true(frames_enter_method(
			stacks, &probe,
			kind == CELL_RESUME || rig->ids.method_ids[probe.id] & METHOD_RESUMES));
	else if (kind == CELL_EXIT)
		(source == SOURCE_HOOKS ? frames_exit_hook : frames_exit_token)(stacks, &probe);
	else
		assert_true((source == SOURCE_HOOKS ? frames_enter_hook :
						      frames_enter_token)(stacks, &probe));
}

void rig_probe(struct rig *rig, int thread, enum cell_kind kind, uint32_t id, uint64_t address)
{
	rig_take(rig, thread, rig_cell(rig, kind, id, address), rig_stack_base(address));
}

const char *rig_frames(const struct rig *rig, int thread)
{
	static char text[1 << 12];
	char *at = text;

	array_each(frame, rig->threads[thread].current->frames)
		if (frame->function && at < text + sizeof(text) - 1)
			*at++ = (char)('a' + frame->function - 1);
	*at = 0;
	return text;
}

static void fail_on(void *context, const struct vsp_error *fault)
{
	(void)context;
	fail_msg("the file is not valid: %s", fault->message);
}

static void write_events(FILE *out, struct vsp_decoder *decoder, bool with_times)
{
	const struct vsp_event *events;

	for (size_t count; !vsp_decoder_events(decoder, &events, &count, NULL);) {
		for (const struct vsp_event *event = events; event < events + count; event++) {
			const char signs[] = { ')', (char)('a' + event->as.value - 1), ']',
					       (char)('A' + event->as.value - 1) };

			if (event->kind <= VSP_EVENT_RESUME)
				fputc(signs[event->kind], out);
			if (event->kind <= VSP_EVENT_RESUME && with_times)
				fprintf(out, "%ju", (uintmax_t)event->time_ns);
		}
	}
}

static char *read_events(int fd, uint32_t thread, bool with_times)
{
	struct vsp_decoder *decoder;
	struct vsp_reader *reader;
	struct vsp_chunk chunk;
	char *text = NULL;
	FILE *out = must_open_text(&text);

	lseek(fd, 0, SEEK_SET);
	assert_int_equal(vsp_reader_open_fd(&reader, fd, NULL), VSP_OK);
	assert_int_equal(vsp_validate(reader, fail_on, NULL, NULL), VSP_OK);
	assert_int_equal(vsp_decoder_new(&decoder, reader, NULL), VSP_OK);
	while (!vsp_reader_next(reader, &chunk, NULL))
		if (chunk.thread == thread && !vsp_decoder_load(decoder, &chunk, NULL))
			write_events(out, decoder, with_times);
	vsp_decoder_free(decoder);
	vsp_reader_close(reader);
	fclose(out);
	return text;
}

char *rig_finish(struct rig *rig, int thread, bool with_times)
{
	char *text;

	for (int i = 0; i < RIG_THREADS; i++) {
		stacks_turn(&rig->threads[i], false, rig->now_ns);
		fibers_thread_ends(&rig->threads[i]);
		timeline_restart(&rig->timelines[i], (struct cpu_reading){ 0 });
		timeline_release(&rig->timelines[i]);
		stacks_release(&rig->threads[i]);
	}
	recorder_finish(&rig->recorder);
	assert_int_equal(rig->recorder.failure.status, VSP_OK);
	text = read_events(rig->fd, (uint32_t)thread + 1, with_times);
	close(rig->fd);
	fibers_release(&rig->fibers);
	function_ids_release(&rig->ids);
	recorder_release(&rig->recorder);
	free(rig);
	return text;
}
