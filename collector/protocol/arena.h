/*
 * The memory that a session's processes share with its monitor.
 *
 * Any process can be killed at any instruction, and can scribble here by accident. So nothing is
 * locked for good, and each side keeps its own copy of the layout and checks the indexes it reads.
 * Slots are claimed by whoever needs one and freed only by the monitor.
 *
 * An access to an _Atomic member is sequentially consistent unless it says otherwise, and a plain
 * member is published by one. docs/ordering.md says by which.
 *
 * The monitor maps all of it. A program maps only what it uses, so a table's entry must be reached
 * before it is read. The runtime runs these functions too, so they allocate nothing.
 */
#ifndef COLLECTOR_PROTOCOL_ARENA_H
#define COLLECTOR_PROTOCOL_ARENA_H

#include "collector/protocol/cells.h"
#include "collector/protocol/measures.h"
#include "collector/protocol/obstacle.h"
#include "collector/protocol/questions.h"
#include "collector/protocol/trigger.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
	/* Raise this with any change to this directory's layouts or messages. */
	PROTOCOL_VERSION = 7,
	SMALL_RING_SHIFT = 11,
	NAME_MAX_CHARACTERS = 31,
	NAME_MAX_BYTES = 4 * NAME_MAX_CHARACTERS + 4,
	KERNEL_NAME_BYTES = 16,
	SESSION_NAME_MAX_BYTES = 64,
	CACHE_LINE_BYTES = 64,
	/* Only a full queue delays a connection, and until then it is not known whose that is. */
	CONNECT_TIMEOUT_S = 1,
	/* The unit of blocks. Under a kernel with larger pages, several share one. */
	BLOCK_PAGE_BYTES = 4096,
	/* A thread's first block of counters is a page, and each further one twice the last. */
	COUNTER_BLOCKS = CELL_FUNCTION_BITS - 8,
	SAMPLE_BLOCK = COUNTER_BLOCKS,
	THREAD_BLOCKS,
};

enum session_mode { MODE_TRACE, MODE_COUNT, MODE_SAMPLE };

/* What the monitor wants of a function's probe. */
enum probe_wish { WISH_PROBE, WISH_NOTHING, WISH_COUNTER };

/* Positions only ever grow, and none is 0, so that a zeroed cell is neither filled nor vacant. */
#define SMALL_RING_START (UINT64_C(1) << SMALL_RING_SHIFT)
#define LARGE_RING_START(shift) ((UINT64_C(1) << 56) + (UINT64_C(1) << (shift)))

/* Whether collection is on for the run, a process or a thread, and its name. */
struct control {
	/* From the top: the slot's generation 30, named 1, stopped 1, Suspend/Resume 32. */
	_Atomic uint64_t word;
	_Atomic uint32_t starters; /* the open activations that have started it, and will stop it */
	_Atomic uint32_t name_ready; /* the generation plus 1, once name is complete */
	char name[NAME_MAX_BYTES];
};

enum control_action { CONTROL_START, CONTROL_STOP, CONTROL_SUSPEND, CONTROL_RESUME };
enum control_result { CONTROL_GONE, CONTROL_UNCHANGED, CONTROL_TURNED_ON, CONTROL_TURNED_OFF };

/* A control as it was found. Controls are numbered: the run's, then processes', then threads'. */
struct control_handle {
	uint32_t number, generation;
};

enum slot_state {
	SLOT_FREE,
	SLOT_CLAIMED,  /* being filled in */
	SLOT_RESERVED, /* for a child about to be forked, or a thread that has run no probe yet */
	SLOT_LIVE,
};

struct process_slot {
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t state;
	_Atomic uint32_t pid;
	_Atomic uint32_t watched;	 /* futex: the monitor knows this process */
	_Atomic uint32_t lock;		 /* held while a thread slot is being found or made */
	_Atomic uint32_t awaits_stack;	 /* its parent sends MESSAGE_FORK */
	_Atomic uint32_t begins_off;	 /* a bit for each level that a trigger here starts */
	_Atomic int64_t clock_offset_ns; /* of its CLOCK_MONOTONIC from the monitor's */
	_Atomic uint64_t own_code_bytes; /* what the runtime has generated */
	_Atomic uint32_t awaits_patches; /* its code runs, and is for the monitor to patch */
	_Atomic uint32_t code_editors;	 /* threads that are changing its code or its stubs */
	struct control control;
};

struct thread_slot {
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t state;
	_Atomic uint32_t tid, process;
	_Atomic uint32_t abandoned; /* the monitor no longer reads this ring */
	pthread_mutex_t alive;	    /* robust, held by the thread: the kernel marks its end */
	_Atomic uint64_t begin_ticks;
	char kernel_name[KERNEL_NAME_BYTES];
	struct control control;
	_Alignas(CACHE_LINE_BYTES) _Atomic uint64_t tail; /* the monitor has read up to here */
	_Atomic uint64_t head;				  /* the thread has written at least this */
	_Atomic uint32_t waiting;			  /* futex: the thread waits for the tail */
	_Atomic uint32_t answer;
	_Atomic uint32_t timer; /* the id of its timer for samples, plus 1 */
	/* Where each block is, in pages plus 1. The slot keeps them for its next thread. */
	_Atomic uint32_t blocks[THREAD_BLOCKS];
	_Atomic uint32_t blocks_in_use; /* a bit for each that this thread has taken */
	_Alignas(CACHE_LINE_BYTES) struct activation
		activations[MAX_TRIGGERS]; /* for the thread alone */
};

/*
 * Gives an id to a place in a module, to two tokens, or to a unit's method. For SOURCE_PAIR, the
 * place is in the caller, and the function's id is the high half of module. Only its wish changes
 * once it is in a chain.
 */
struct function_entry {
	uint64_t address, module;
	uint32_t next;
	uint32_t frame_bytes; /* an estimate */
	uint16_t source;
	_Atomic uint8_t wish; /* an enum probe_wish */
	bool is_observed;     /* its stub also takes values or allocations, and so must stay */
	uint32_t triggers;
};

enum { FRAME_MAX_BYTES = 1 << 20 };

/* A change of a control from on to off or back: lap 2, off 1, control 20, low bits of the ticks 41.
 */
enum { LOG_TICKS_BITS = 41, LOG_CONTROL_BITS = 20, LOG_OFF_SHIFT = 61 };

/* What was not recorded, and is only counted. */
enum omission {
	OMITTED_MARKS_RESERVED,
	OMITTED_MARKS_OFF,
	OMITTED_LOST_THREADS,
	OMITTED_LOST_PROCESSES,
	OMITTED_LOST_CALLS,
	OMITTED_LOST_PROBES,
	OMITTED_SAMPLES,
	OMITTED_TIMERS,
	OMITTED_COUNTERS,
	OMITTED_JUMPS,
	OMITTED_LOCKS, /* of memory: mlockall has failed */
	OMITTED_LOST_METHODS,
	OMISSIONS
};

struct arena_header {
	/* Changes when threads must look at their controls again. No two sessions share a value. */
	_Alignas(CACHE_LINE_BYTES) _Atomic uint64_t epoch;
	/* A futex, which is 1 while the monitor sleeps. */
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t doorbell;
	_Atomic uint32_t processes_used, threads_used, functions_used, block_pages_used;
	_Atomic uint64_t log_head, log_tail;
	_Atomic uint64_t omissions[OMISSIONS];
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t closed;
	pthread_mutex_t monitor_alive;
	struct control run;
	struct trigger triggers[MAX_TRIGGERS];
	_Atomic uint32_t hooks_have_triggers;
	_Atomic uint32_t has_counters; /* so marks and changes of controls wait for the monitor */
	_Atomic uint32_t is_dormant;   /* futex: probes are out, so the run must not be turned on */
	_Atomic uint32_t is_wanted;    /* a thread waits for them to be put back */
	struct questions questions;
};

struct arena_layout {
	uint32_t processes, threads, functions, large_rings;
	uint32_t large_shift, log_shift, bucket_shift;
	uint32_t plan_bytes, block_pages;
	uint32_t mode, has_samples;
	uint32_t timer_ns;	 /* 0 unless threads are to sample themselves, this often */
	uint32_t selective;	 /* the monitor may exclude functions */
	uint32_t managed;	 /* adapters are to listen to managed runtimes */
	uint32_t has_triggers;	 /* the session has some of its own */
	uint32_t wants;		 /* WANTS_ bits */
	uint32_t usage_counters; /* a bit for each enum usage_counter that threads are to read */
	uint32_t portable_clock; /* ticks are CLOCK_MONOTONIC's nanoseconds */
	uint64_t window_ticks;	 /* a thread reads its CPU clock this often */
};

/* In the order in which they lie. Every process maps the parts before the tables whole. */
enum arena_part {
	PART_HEADER,
	PART_LOG,
	PART_LARGE_OWNERS,
	PART_BUCKETS,
	TABLE_PROCESSES,
	TABLE_THREADS,
	TABLE_FUNCTIONS,
	PART_PLANS,
	PART_SMALL_RINGS,
	PART_LARGE_RINGS,
	PART_BLOCKS,
	ARENA_PARTS
};

/* One process's view of the arena. */
struct arena {
	struct arena_layout layout;
	/* Makes room for so many of a table's entries, if it can. NULL if all are mapped. */
	void (*grow)(enum arena_part table, uint32_t count);
	_Atomic uint32_t reached[PART_PLANS]; /* how many are mapped, if not all */
	struct arena_header *header;
	_Atomic uint64_t *log;
	_Atomic uint32_t *large_owners; /* a thread slot's index plus 1 */
	_Atomic uint32_t *buckets;
	/* Another thread may move these to a longer view, before it raises reached. */
	struct process_slot *_Atomic processes;
	struct thread_slot *_Atomic threads;
	struct function_entry *_Atomic functions;
	/* The rest is for the monitor. */
	uint8_t *plans;
	uint64_t *small_rings, *large_rings;
	uint8_t *blocks;
};

/* The first thing sent on a session's socket. REQUEST_RUNTIME asks for the runtime's own file. */
enum request_type { REQUEST_JOIN, REQUEST_RUNTIME, REQUEST_FIRST_COMMAND };

struct request_head {
	uint32_t version, type;
};

/* Comes with the arena's descriptor, which is also at this path. */
struct join_reply {
	struct arena_layout layout;
	uint32_t process, pid;
	char arena_path[40];
};

/* Returns the address's length, or 0 if name cannot be a session's. NULL is the default session. */
socklen_t vsperf_session_address(struct sockaddr_un *address, uint32_t uid, const char *name);

/* Where a part begins. For ARENA_PARTS, this is the size of them all. */
uint64_t vsperf_arena_offset(const struct arena_layout *layout, enum arena_part part);
/* Point arena's members into base, as arena->layout says. */
void vsperf_arena_place(struct arena *arena, void *base);

/* Make a robust mutex and hold it for the rest of the calling thread's life. */
void vsperf_lifeline_take(pthread_mutex_t *mutex);
bool vsperf_lifeline_broken(const pthread_mutex_t *mutex);

/* The lower of the caller's limits on address space and on data. */
uint64_t vsperf_memory_limit_mb(void);

void vsperf_futex_wait(_Atomic uint32_t *word, uint32_t value, uint32_t timeout_us);
void vsperf_futex_wake(_Atomic uint32_t *word);
void vsperf_ring_doorbell(const struct arena *arena);
void vsperf_sleep(uint32_t us);

/* The id of the function with the key's address, module and source, or 0. */
uint32_t vsperf_function_find(const struct arena *arena, const struct function_entry *key);
/* The same, but it is added if it is new. 0 if the table is full. */
uint32_t vsperf_function_add(const struct arena *arena, struct function_entry *key);

uint64_t vsperf_block_bytes(uint32_t block);
/* For the monitor. One of a slot's blocks, or NULL if it has none or the arena has been damaged. */
void *vsperf_block_at(const struct arena *arena, const struct thread_slot *slot, uint32_t block);
/* For the slot's own thread. The offset of a zeroed block in PART_BLOCKS, or -1 for lack of room.
 */
int64_t vsperf_block_take(const struct arena *arena, struct thread_slot *slot, uint32_t block);

/* Make a reserved slot the live one of pid. The child and the monitor may both do so. */
bool vsperf_process_occupy(const struct arena *arena, uint32_t index, uint32_t pid);

/* These return an index, or -1. A claimed slot is SLOT_CLAIMED. */
int vsperf_process_claim(const struct arena *arena);
int vsperf_process_find(const struct arena *arena, uint32_t pid);
int vsperf_thread_find(const struct arena *arena, uint32_t tid);
/* The slot of a thread that exists, made SLOT_RESERVED if it had none. ticks may be 0. */
int vsperf_thread_obtain(const struct arena *arena, uint32_t process, uint32_t tid, uint64_t ticks);
bool vsperf_thread_exists(uint32_t pid, uint32_t tid);

/* Look up the control of a live process or thread. likely_process is tried first. */
bool vsperf_control_of_process(const struct arena *arena, uint32_t pid,
			       struct control_handle *handle);
bool vsperf_control_of_thread(const struct arena *arena, uint32_t likely_process, uint32_t tid,
			      struct control_handle *handle);

/* *ticks is set to the time of a turn. No earlier turn has a later time than the last one. */
enum control_result vsperf_control_change(const struct arena *arena, struct control_handle handle,
					  enum control_action action, uint64_t (*now)(void),
					  uint64_t *ticks);

enum { CONTROL_STOPPED_SHIFT = 32, CONTROL_NAMED_SHIFT, CONTROL_GENERATION_SHIFT };

static inline bool control_word_is_off(uint64_t word)
{
	return (word >> CONTROL_STOPPED_SHIFT & 1) || (int32_t)word > 0;
}

static inline uint32_t control_generation(const struct control *control)
{
	return (uint32_t)(control->word >> CONTROL_GENERATION_SHIFT);
}

static inline struct control *control_at(const struct arena *arena, uint32_t number)
{
	if (!number--)
		return &arena->header->run;
	if (number < arena->layout.processes)
		return &arena->processes[number].control;
	return &arena->threads[number - arena->layout.processes].control;
}

static inline struct control_handle process_control(const struct arena *arena, uint32_t index)
{
	return (struct control_handle){ 1 + index,
					control_generation(&arena->processes[index].control) };
}

static inline struct control_handle thread_control(const struct arena *arena, uint32_t index)
{
	return (struct control_handle){ 1 + arena->layout.processes + index,
					control_generation(&arena->threads[index].control) };
}

/* How far before its reading a short window begins. */
static inline uint64_t short_window_lead_ticks(const struct arena_layout *layout)
{
	return layout->window_ticks - layout->window_ticks * SHORT_WINDOW_NS / CPU_WINDOW_NS;
}

static inline uint32_t at_most(uint32_t value, uint32_t most)
{
	return value < most ? value : most;
}

/* How many of a table's first count entries can be read. The table may have moved after this. */
static inline uint32_t arena_reach(const struct arena *arena, enum arena_part table, uint32_t count)
{
	if (!arena->grow || count <= arena->reached[table])
		return count;
	arena->grow(table, count);
	return at_most(count, arena->reached[table]);
}

/* These three say how many entries have ever been in use, and reach them. */
static inline uint32_t arena_processes_used(const struct arena *arena)
{
	return arena_reach(arena, TABLE_PROCESSES,
			   at_most(arena->header->processes_used, arena->layout.processes));
}

static inline uint32_t arena_threads_used(const struct arena *arena)
{
	return arena_reach(arena, TABLE_THREADS,
			   at_most(arena->header->threads_used, arena->layout.threads));
}

static inline uint32_t arena_functions_used(const struct arena *arena)
{
	return arena_reach(
		arena, TABLE_FUNCTIONS,
		at_most(FIRST_FUNCTION + arena->header->functions_used, arena->layout.functions));
}

#endif
