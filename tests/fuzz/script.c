/* Plays the programs' part. Any text is a script: a line that means nothing is passed over. */
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/protocol/samples.h"
#include "tests/fuzz/stage.h"

#include <ctype.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 13, WAIT_BITS = 36 };

struct play;

struct line {
	void (*run)(struct play *play, const struct line *line);
	uint64_t values[MAX_ARGUMENTS];
	bool is_relative[MAX_ARGUMENTS];
	size_t count;
	const char *text;
};

/* A thread's own end of its ring. */
struct actor {
	uint64_t *cells;
	uint32_t shift;
	uint64_t head, window_ticks, sync_ticks, stack_base, cpu_ns;
};

struct play {
	struct os os;
	struct session session;
	struct session_options options;
	struct actor actors[STAGE_THREADS];
	uint32_t current;
	ARRAY(struct line) lines;
	int64_t commands_left;
	int64_t calls_left; /* for bursts */
};

static uint64_t argument(const struct line *line, size_t index)
{
	return line->values[index] + (line->is_relative[index] ? stage_ticks : 0);
}

static void run_line(struct play *play, const struct line *line)
{
	if (play->commands_left-- > 0)
		line->run(play, line);
}

static void step(struct play *play, const struct line *line)
{
	(void)line;
	session_step(&play->session);
}

/* Like a thread, it lets the monitor run when the ring is full. If that is no help, it overruns. */
static void put(struct play *play, const uint64_t *cells, size_t count)
{
	struct thread_slot *slot = &play->os.arena.threads[play->current];
	struct actor *actor = &play->actors[play->current];
	uint64_t size = UINT64_C(1) << actor->shift;

	if (!actor->cells)
		return;
	if ((actor->head + count) / size != actor->head / size)
		step(play, NULL);
	for (size_t i = 0; i < count; i++, actor->head++)
		actor->cells[actor->head % size] = cell_field(cells[i], 0, CELL_LAP_SHIFT) |
						   cell_lap(actor->head, actor->shift);
	slot->head = actor->head;
}

static void put_short(struct play *play, uint64_t type, uint64_t value)
{
	put(play, &(uint64_t){ cell_message(cell_field(type, 0, CELL_TYPE_BITS), value) }, 1);
}

static void put_body(struct play *play, uint64_t type, const void *body, size_t size)
{
	uint64_t cells[2 + MESSAGE_MAX_BYTES / CELL_BODY_BYTES] = { cell_message(
		cell_field(type, 0, CELL_TYPE_BITS), size) };

	for (size_t i = 0; i < size; i++)
		cells[1 + i / CELL_BODY_BYTES] |= (uint64_t)((const uint8_t *)body)[i]
						  << i % CELL_BODY_BYTES * 8;
	put(play, cells, 1 + body_cells(size));
}

static void put_probe(struct play *play, enum cell_kind kind, uint64_t id, uint64_t address,
		      uint64_t ticks)
{
	struct actor *actor = &play->actors[play->current];
	uint64_t cell = cell_probe(kind, (uint32_t)cell_field(id, 0, CELL_FUNCTION_BITS));

	stage_ticks += cell_field(ticks, 0, CELL_TICKS_BITS);
	if (address - actor->stack_base >= STACK_WINDOW_BYTES) {
		actor->stack_base = address & -(uint64_t)STACK_WINDOW_BYTES;
		put_short(play, MESSAGE_STACK_BASE, actor->stack_base >> STACK_WORD_SHIFT);
	}
	cell |= (address - actor->stack_base) >> STACK_WORD_SHIFT << CELL_STACK_SHIFT |
		cell_field(stage_ticks - actor->window_ticks, 0, CELL_TICKS_BITS);
	put(play, &cell, 1);
}

#define PROBE(name, kind)                                                                       \
	static void name(struct play *play, const struct line *line)                            \
	{                                                                                       \
		put_probe(play, kind, argument(line, 0), argument(line, 1), argument(line, 2)); \
	}

PROBE(enter_probe, CELL_ENTER)
PROBE(exit_probe, CELL_EXIT)
PROBE(tail_probe, CELL_TAIL)

static void burst(struct play *play, const struct line *line)
{
	for (uint64_t i = 0; i < argument(line, 3) && play->calls_left-- > 0; i++) {
		put_probe(play, CELL_ENTER, argument(line, 0), argument(line, 1),
			  argument(line, 2));
		put_probe(play, CELL_EXIT, argument(line, 4), argument(line, 1), argument(line, 2));
	}
}

static void synchronise(struct play *play, const struct line *line)
{
	struct actor *actor = &play->actors[play->current];
	struct message_sync sync = { .begin_ticks = stage_ticks,
				     .begin_cpu_ns = actor->cpu_ns += argument(line, 0),
				     .stack_base = actor->stack_base,
				     .off = argument(line, 2) };

	stage_ticks += cell_field(argument(line, 1), 0, WAIT_BITS);
	actor->window_ticks = actor->sync_ticks = sync.end_ticks = stage_ticks;
	put_body(play, MESSAGE_SYNC, &sync, sizeof(sync));
}

static void reading(struct play *play, const struct line *line)
{
	struct actor *actor = &play->actors[play->current];

	actor->window_ticks = stage_ticks;
	put_short(play, MESSAGE_READING,
		  argument(line, 0) << READING_BITS |
			  cell_field(stage_ticks - actor->sync_ticks, 0, READING_BITS));
}

static void short_message(struct play *play, const struct line *line)
{
	put_short(play, argument(line, 0), argument(line, 1));
}

static void message(struct play *play, const struct line *line)
{
	uint64_t body[MESSAGE_MAX_BYTES / sizeof(uint64_t)];
	size_t words = line->count ? line->count - 1 : 0;
	size_t text_bytes = strnlen(line->text, sizeof(body) - words * sizeof(uint64_t));

	for (size_t i = 0; i < words; i++)
		body[i] = argument(line, i + 1);
	memcpy(body + words, line->text, text_bytes);
	put_body(play, argument(line, 0), body, words * sizeof(uint64_t) + text_bytes);
}

static void grow(struct play *play, const struct line *line)
{
	struct arena *arena = &play->os.arena;
	struct actor *actor = &play->actors[play->current];

	put_short(play, MESSAGE_LARGE_RING, argument(line, 0));
	arena->large_owners[0] = play->current + 1;
	actor->cells = arena->large_rings;
	actor->shift = arena->layout.large_shift;
	actor->head = LARGE_RING_START(actor->shift);
}

static void raw_cell(struct play *play, const struct line *line)
{
	put(play, &(uint64_t){ argument(line, 0) }, 1);
}

static void poke(struct play *play, const struct line *line)
{
	const struct arena *arena = &play->os.arena;
	const struct actor *actor = &play->actors[play->current];
	const struct {
		void *start;
		size_t bytes;
	} parts[] = {
		{ arena->header, sizeof(*arena->header) },
		{ arena->processes, STAGE_PROCESSES * sizeof(*arena->processes) },
		{ &arena->threads[play->current], offsetof(struct thread_slot, activations) },
		{ arena->functions, STAGE_FUNCTIONS * sizeof(*arena->functions) },
		{ arena->log, sizeof(uint64_t) << arena->layout.log_shift },
		{ actor->cells, sizeof(uint64_t) << actor->shift },
		{ vsperf_block_at(arena, &arena->threads[play->current], SAMPLE_BLOCK),
		  sizeof(struct sample_buffer) },
	};
	size_t which = argument(line, 0) % COUNT_OF(parts);
	uint32_t *words = parts[which].start;

	if (words)
		words[argument(line, 1) % (parts[which].bytes / sizeof(*words))] =
			(uint32_t)argument(line, 2);
}

static void *take_block(struct play *play, uint64_t block)
{
	const struct arena *arena = &play->os.arena;
	int64_t offset = vsperf_block_take(arena, &arena->threads[play->current], (uint32_t)block);

	return offset < 0 ? NULL : arena->blocks + offset;
}

static void add_to_counter(struct play *play, const struct line *line)
{
	uint64_t *counters = take_block(play, argument(line, 2) % COUNTER_BLOCKS);

	if (counters)
		counters[argument(line, 0) % STAGE_FUNCTIONS] += argument(line, 1);
}

static void place_block(struct play *play, const struct line *line)
{
	struct thread_slot *slot = &play->os.arena.threads[play->current];

	slot->blocks[argument(line, 0) % THREAD_BLOCKS] = (uint32_t)argument(line, 1);
	slot->blocks_in_use |= 1U << argument(line, 0) % THREAD_BLOCKS;
}

static void timer_sample(struct play *play, const struct line *line)
{
	enum { FIRST_WORD = 5 };
	struct sample_buffer *buffer = take_block(play, SAMPLE_BLOCK);
	struct timer_sample sample = {
		.stack_words = line->count > FIRST_WORD ? line->count - FIRST_WORD : 0,
		.ticks = stage_ticks - argument(line, 1),
		.cpu_ns = play->actors[play->current].cpu_ns += argument(line, 0),
		.was_preempted = argument(line, 0) % 2
	};
	uint64_t words[SAMPLE_HEAD_WORDS + MAX_ARGUMENTS];

	sample.registers[MACHINE_PC_REGISTER] = argument(line, 2);
	sample.registers[MACHINE_STACK_REGISTER] = argument(line, 3);
	sample.registers[MACHINE_FRAME_REGISTER] = argument(line, 4);
	memcpy(words, &sample, sizeof(sample));
	for (size_t i = 0; i < sample.stack_words; i++)
		words[SAMPLE_HEAD_WORDS + i] = argument(line, FIRST_WORD + i);
	for (size_t i = 0; buffer && i < SAMPLE_HEAD_WORDS + sample.stack_words; i++)
		buffer->words[buffer->head++ % SAMPLE_BUFFER_WORDS] = words[i];
}

static void outside_mark(struct play *play, const struct line *line)
{
	tasks_pass(&play->session.tasks);
	if (!play->session.recording.has_stopped)
		session_mark(&play->session, VSP_MARK_COMMAND, 1, line->text);
}

static void define_function(struct play *play, const struct line *line)
{
	const struct arena *arena = &play->os.arena;

	arena->functions[argument(line, 0) % STAGE_FUNCTIONS] =
		(struct function_entry){ .source = (uint16_t)argument(line, 1),
					 .address = argument(line, 2),
					 .module = argument(line, 3),
					 .frame_bytes = (uint32_t)argument(line, 4) };
	arena->header->functions_used++;
}

static void begin_process(struct play *play, const struct line *line)
{
	const struct arena *arena = &play->os.arena;
	struct process_slot *slot = &arena->processes[argument(line, 0) % STAGE_PROCESSES];

	slot->pid = (uint32_t)argument(line, 1);
	slot->state = slot->pid ? SLOT_LIVE : SLOT_RESERVED;
	slot->awaits_stack = (uint32_t)argument(line, 2);
	arena->header->processes_used = STAGE_PROCESSES;
}

static void use_thread(struct play *play, const struct line *line)
{
	play->current = argument(line, 0) % STAGE_THREADS;
}

static void begin_thread(struct play *play, const struct line *line)
{
	const struct arena *arena = &play->os.arena;
	struct thread_slot *slot;

	use_thread(play, line);
	slot = &arena->threads[play->current];
	slot->process = (uint32_t)argument(line, 1);
	slot->tid = (uint32_t)argument(line, 2);
	slot->state = argument(line, 3) ? SLOT_RESERVED : SLOT_LIVE;
	slot->begin_ticks = stage_ticks;
	slot->alive.__data.__lock = 0;
	snprintf(slot->kernel_name, sizeof(slot->kernel_name), "%s", line->text);
	arena->header->threads_used = STAGE_THREADS;
	play->actors[play->current] =
		(struct actor){ arena->small_rings + ((size_t)play->current << SMALL_RING_SHIFT),
				SMALL_RING_SHIFT, SMALL_RING_START };
}

static void end_thread(struct play *play, const struct line *line)
{
	(void)line;
	play->os.arena.threads[play->current].alive.__data.__lock = FUTEX_OWNER_DIED;
}

static void end_process(struct play *play, const struct line *line)
{
	struct process *process =
		play->session.tasks.processes[argument(line, 0) % STAGE_PROCESSES];

	if (process && process->watch.fd >= 0)
		process->watch.ready(process);
}

static void join(struct play *play, const struct line *line)
{
	tasks_pass(&play->session.tasks);
	if (!play->session.recording.has_stopped)
		process_join(&play->session.tasks, (uint32_t)argument(line, 0));
}

static void launch(struct play *play, const struct line *line)
{
	if (!play->session.recording.has_stopped)
		process_launch(&play->session.tasks, (uint32_t)argument(line, 0), "/opt/module1",
			       "");
}

static void log_control(struct play *play, const struct line *line)
{
	const struct arena *arena = &play->os.arena;
	uint64_t head = arena->header->log_head++;

	arena->log[cell_field(head, 0, (int)arena->layout.log_shift)] =
		cell_lap(head, arena->layout.log_shift) | (argument(line, 1) & 1) << LOG_OFF_SHIFT |
		cell_field(argument(line, 0), 0, LOG_CONTROL_BITS) << LOG_TICKS_BITS |
		cell_field(stage_ticks - argument(line, 2), 0, LOG_TICKS_BITS);
}

static void pass_time(struct play *play, const struct line *line)
{
	(void)play;
	stage_ticks += cell_field(argument(line, 0), 0, WAIT_BITS);
}

static void limit_overhead(struct play *play, const struct line *line)
{
	play->session.recording.limiter.share = (double)(argument(line, 0) % 1000) / 100;
}

static void repeat(struct play *play, const struct line *line)
{
	size_t before = (size_t)(line - play->lines.items);
	const struct line *first = line - (argument(line, 1) < before ? argument(line, 1) : before);

	for (uint64_t i = 0; i < argument(line, 0) && play->commands_left-- > 0; i++)
		for (const struct line *again = first; again < line; again++)
			if (again->run != repeat)
				run_line(play, again);
}

static const struct {
	const char *name;
	void (*run)(struct play *play, const struct line *line);
} commands[] = {
	{ "process", begin_process }, /* slot pid awaits-stack; pid 0 only reserves the slot */
	{ "launch", launch },	      /* pid */
	{ "join", join },	      /* pid */
	{ "gone", end_process },      /* slot */
	{ "thread", begin_thread }, /* slot process-slot tid is-reserved name; it becomes current */
	{ "use", use_thread },	    /* slot */
	{ "die", end_thread },
	{ "function", define_function }, /* id source address module frame-bytes */
	{ "enter", enter_probe },	 /* id address ticks-before-it */
	{ "exit", exit_probe },
	{ "tail", tail_probe },
	{ "burst", burst },	     /* id address ticks calls id-of-the-exit */
	{ "sync", synchronise },     /* cpu-ns-since-the-last stall-ticks off-bits */
	{ "reading", reading },	     /* cpu-ns-since-the-sync */
	{ "short", short_message },  /* type argument */
	{ "message", message },	     /* type word... text */
	{ "grow", grow },	     /* the large ring's index */
	{ "cell", raw_cell },	     /* bits */
	{ "poke", poke },	     /* part index value, in words of 32 bits */
	{ "count", add_to_counter }, /* id calls block */
	{ "block", place_block },    /* block page-plus-1 */
	{ "sample", timer_sample },  /* cpu-ns age-ticks pc sp frame-pointer stack-word... */
	{ "mark", outside_mark },    /* text */
	{ "control", log_control },  /* control is-off age-ticks */
	{ "limit", limit_overhead }, /* percent */
	{ "wait", pass_time },	     /* ticks */
	{ "step", step },
	{ "repeat", repeat }, /* times lines-before-it */
};

static void read_line(struct play *play, char *text)
{
	const char *name = strsep(&text, " ");
	struct line line = { 0 };

	for (size_t i = 0; !line.run && i < COUNT_OF(commands); i++)
		if (*name == *commands[i].name && !strcmp(name, commands[i].name))
			line.run = commands[i].run;
	while (text && line.count < MAX_ARGUMENTS && (isdigit((uint8_t)*text) || *text == '@')) {
		const char *number = strsep(&text, " ");

		line.is_relative[line.count] = *number == '@';
		line.values[line.count++] = strtoull(number + (*number == '@'), NULL, 0);
	}
	line.text = text ? text : "";
	if (line.run)
		array_push(play->lines, line);
}

static void exclude(struct selection *selection, const char *spec)
{
	struct selection_rule rule = { .role = RULE_EXCLUDE, .text = must_strdup(spec) };

	funcspec_init(&rule.spec, spec, strlen(spec));
	selection_add(selection, rule);
}

struct vsp_text script_play(const char *script, size_t size, bool at_length)
{
	struct play *play = must_calloc(1, sizeof(*play));
	char *text = must(strndup(script, size));
	int fd = memory_file(NULL, 0);

	play->commands_left = at_length ? 3000 : 400;
	play->calls_left = at_length ? 40000 : 300;
	stage_is_coarse = strstr(text, "coarse\n");
	if (strstr(text, "selective\n"))
		exclude(&play->options.selection, "*7");
	if (strstr(text, "measures\n"))
		play->options.measures = (struct measure_options){
			WANTS_ALLOCATIONS | WANTS_LOCKS, { counter_by_name("page-faults") }, 1
		};
	if (strstr(text, "mode count\n"))
		play->options.mode = MODE_COUNT;
	else if (strstr(text, "mode sample\n"))
		play->options.mode = MODE_SAMPLE;
	if (play->options.mode != MODE_TRACE || strstr(text, "mode timed\n"))
		play->options.sampling.interval_ns = STAGE_INTERVAL_NS;
	for (char *rest = text; rest;)
		read_line(play, strsep(&rest, "\n"));

	stage_init(&play->os, play->options.sampling.interval_ns);
	session_init(&play->session, &play->os, &play->options, "stage", "stage.vsp", dup(fd));
	array_each(line, play->lines)
		run_line(play, line);
	if (!session_close(&play->session))
		finding("the monitor's writer failed: %s",
			play->session.recording.recorder.failure.message);
	session_release(&play->session);
	stage_release(&play->os);
	selection_release(&play->options.selection);
	free(play->lines.items);
	free(play);
	free(text);
	return memory_file_take(fd);
}
