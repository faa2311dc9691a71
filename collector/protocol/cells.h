/*
 * What a thread writes to its ring, and the monitor reads.
 *
 * A cell is 64 bits. Its top two are 1, 2 or 3, by the lap of the ring that it was written in, so
 * one store both fills a cell and shows that it is filled. Then, from the top:
 *
 *   probe    kind 2, function 22, stack address 19 (in words above the base), ticks 19
 *   message  kind 2, type 6, argument 54
 *
 * Ticks count from the end of the last MESSAGE_SYNC, or from a MESSAGE_READING after it.
 * A message with a body gives its size as the argument. The body follows, seven bytes to a cell,
 * and is stored before the first cell is.
 *
 * Once it has read a cell, the monitor makes it vacant: it stores the position that the cell will
 * next stand for. That is what a probe expects to replace. Nothing else relies on it.
 */
#ifndef COLLECTOR_PROTOCOL_CELLS_H
#define COLLECTOR_PROTOCOL_CELLS_H

#include <stdbool.h>
#include <stdint.h>

enum {
	CELL_TICKS_BITS = 19,
	CELL_STACK_SHIFT = 19,
	CELL_STACK_BITS = 19,
	CELL_FUNCTION_SHIFT = 38,
	CELL_FUNCTION_BITS = 22,
	CELL_TYPE_SHIFT = 54,
	CELL_TYPE_BITS = 6,
	CELL_KIND_SHIFT = 60,
	CELL_LAP_SHIFT = 62,
	CELL_BODY_BYTES = 7,
	READING_BITS = 27,
	/* A thread reads its CPU clock at the first probe after this long. */
	CPU_WINDOW_NS = 150000,
	STACK_WORD_SHIFT = 3,
	STACK_WINDOW_BYTES = 1 << (CELL_STACK_BITS + STACK_WORD_SHIFT),
};

/* A managed method makes no tail call, so it uses that kind for an old call that goes on. */
enum cell_kind { CELL_EXIT, CELL_ENTER, CELL_MESSAGE, CELL_TAIL, CELL_RESUME = CELL_TAIL };

/* As libvsp numbers them. SOURCE_PAIR, which it lacks, is a caller and a counted function. */
enum call_source {
	SOURCE_HOOKS = 1,
	SOURCE_TOKENS,
	SOURCE_BINARY,
	SOURCE_DOTNET,
	SOURCE_MONO,
	SOURCE_PYTHON,
	SOURCE_PAIR,
	CALL_SOURCES
};

/* It is a language's runtime, which an adapter listens to. */
static inline bool call_source_is_managed(enum call_source source)
{
	return source >= SOURCE_DOTNET && source <= SOURCE_PYTHON;
}

/* Its functions are machine code in a module, and their probes can be taken away. */
static inline bool call_source_is_native(enum call_source source)
{
	return source != SOURCE_TOKENS && !call_source_is_managed(source);
}

/* Its calls have frames on the machine's stack, whose addresses its probes give. */
static inline bool call_source_has_addresses(enum call_source source)
{
	return call_source_is_native(source) || source == SOURCE_DOTNET;
}

/* Function ids that tell of something other than a call. */
enum hidden_probe {
	HIDDEN_STALL_END = 1, /* the runtime has given control back */
	HIDDEN_ANCHOR,	      /* control may come back to this address: setjmp, getcontext, vfork */
	HIDDEN_JUMP,	      /* it does so now */
	HIDDEN_CATCH,	      /* an exception lands at this address */
	HIDDEN_SWITCH,	      /* the context of the last MESSAGE_LOAD_CONTEXT goes on */
	HIDDEN_SWITCH_NEW,    /* the same, for one that has not run before */
	HIDDEN_RETURN,	      /* a binary probe's exit, which names its frame by address alone */
	HIDDEN_LEAP,	      /* code loads the stack pointer, and goes on at this address */
	HIDDEN_LEAP_BACK,     /* the same, to a place that was saved before, as by setjmp */
	FIRST_FUNCTION = 16,
};

enum message_type {
	/* No body. The argument is an address in words, or a number. */
	MESSAGE_STACK_BASE,
	MESSAGE_SAVE_CONTEXT,
	MESSAGE_LOAD_CONTEXT,
	MESSAGE_FIBER_LOW,
	MESSAGE_LARGE_RING,
	MESSAGE_THREAD_END,
	MESSAGE_READING, /* CPU nanoseconds above ticks, each since the last MESSAGE_SYNC ended */

	/* With a body. */
	MESSAGE_SYNC,
	MESSAGE_STACK,
	MESSAGE_SIGNAL_STACK,
	MESSAGE_MARK,
	MESSAGE_TOKEN_NAME,
	MESSAGE_TOKEN_LINE,
	MESSAGE_CALIBRATION,
	MESSAGE_FORK,

	/* The thread waits for the monitor's answer. */
	MESSAGE_MODULE,
	MESSAGE_PLAN, /* for a module's id; the answer is an offset into the plans, or 0 */
	MESSAGE_SPAWNED,
	MESSAGE_LEAVING,

	/* No body: a MESSAGE_READING, when the thread has not blocked since the last. */
	MESSAGE_PREEMPTED_READING,

	/* These have a body. But for mappings of stubs and spare sites, they are for samples. */
	MESSAGE_WAITS,	 /* the ticks from which the thread waits for the monitor */
	MESSAGE_HARVEST, /* a mark that is to be set once all counters have been read */
	MESSAGE_MAPPING,
	MESSAGE_SITE, /* a range from a return site to the address that it returns to */

	/* The thread waits for the answer to these too. */
	MESSAGE_LAUNCHING,
	MESSAGE_OBSTACLE,
	MESSAGE_WRITE_CODE,
	MESSAGE_ADAPTER, /* managed.h has these three */
	MESSAGE_UNIT,
	MESSAGE_METHOD,

	/* measures.h has the rest. Only the last two have a body. */
	MESSAGE_OPERAND,
	MESSAGE_ALLOCATED,
	MESSAGE_FREED,
	MESSAGE_WAIT_BEGINS,
	MESSAGE_WAIT_ENDS,
	MESSAGE_RELEASED,
	MESSAGE_COUNTED,
	MESSAGE_SHORT_WINDOW,
	MESSAGE_ARGUMENTS,
	MESSAGE_RESULT,
	MESSAGE_TYPES,
};

enum {
	MARK_MAX_CHARACTERS = 255,
	TOKEN_MAX_CHARACTERS = 1023,
	BUILD_ID_MAX_BYTES = 64,
	MESSAGE_MAX_BYTES = 4160,
};

enum { OFF_RUN = 1, OFF_PROCESS = 2, OFF_THREAD = 4, SYNC_PREEMPTED = 8 };

/* Ends each visit to the runtime's slow path. The thread's CPU time is read at both ends. */
struct message_sync {
	uint64_t begin_ticks, end_ticks;
	uint64_t begin_cpu_ns;
	uint64_t end_cpu_ns; /* 0 unless the thread had to wait */
	uint64_t stack_base;
	uint64_t off; /* OFF_ bits, under any of which probes carry no time; and SYNC_PREEMPTED */
};

struct message_range {
	uint64_t low, high;
};

/* Followed by the text. */
struct message_mark {
	uint64_t ticks;
	int64_t marker, external;
	uint64_t has_external;
};

/* MESSAGE_TOKEN_NAME has the token alone, followed by the text. */
struct message_token {
	uint64_t token, file, line;
};

/* Per call, in 1024ths of a tick. */
struct message_calibration {
	uint64_t source, inner, outer, spread;
};

struct message_fork {
	uint32_t slot, generation;
};

/* Followed by its path, as the process knows it. The answer is the module's id. */
struct message_module {
	uint64_t address;
	uint32_t build_id_bytes;
	uint32_t is_program; /* even if the kernel has started a loader or an emulator for it */
	uint8_t build_id[BUILD_ID_MAX_BYTES];
	uint64_t first_mapping_bytes; /* a guess */
	uint64_t bytes;		      /* of all its segments, or 0 */
};

enum mapping_kind {
	MAPPING_MODULE,
	MAPPING_VDSO,
	MAPPING_STUBS,
	MAPPING_SITES,
	MAPPING_SPARE_SITES, /* for the monitor to give to calls that were open before their probes
			      */
};

/* Where code lies. bias is that of the module, which is the one served for stubs. */
struct message_mapping {
	uint64_t start, size, bias;
	uint32_t module, kind;
};

enum { LEAVING_BY_EXEC = -1, EXEC_FAILED = -2 };

/* MESSAGE_SPAWNED: pid was started at or after ticks. MESSAGE_LEAVING: it exits, or calls exec. */
struct message_process {
	uint64_t ticks;
	uint32_t pid;
	int32_t exit_code; /* or one of those */
};

/*
 * A program is about to be started by this thread, or a vfork child of it, which sees itself as
 * this user. Followed by the program's name. The answer is an enum obstacle.
 */
struct message_launching {
	uint32_t tid, uid;
};

/* The process may not write code. The answer is 1 if the monitor has copied these bytes for it. */
struct message_write {
	uint64_t to, from, size;
};

/* Followed by any details. */
struct message_obstacle {
	uint32_t obstacle, victim;
};

static inline uint64_t cell_field(uint64_t cell, int shift, int bits)
{
	return cell >> shift & ((UINT64_C(1) << bits) - 1);
}

static inline uint64_t cell_probe(enum cell_kind kind, uint32_t function)
{
	return (uint64_t)kind << CELL_KIND_SHIFT | (uint64_t)function << CELL_FUNCTION_SHIFT;
}

static inline uint64_t cell_message(enum message_type type, uint64_t argument)
{
	return (uint64_t)CELL_MESSAGE << CELL_KIND_SHIFT | (uint64_t)type << CELL_TYPE_SHIFT |
	       cell_field(argument, 0, CELL_TYPE_SHIFT);
}

static inline uint64_t cell_lap(uint64_t position, uint32_t ring_shift)
{
	return (1 + (position >> ring_shift) % 3) << CELL_LAP_SHIFT;
}

static inline int cell_is_filled(uint64_t cell, uint64_t lap)
{
	return !((cell ^ lap) >> CELL_LAP_SHIFT);
}

/* Ready count cells, which do not wrap, for the positions from this one on. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the atomic store writes to them. */
static inline void cells_vacate(uint64_t *cells, uint64_t position, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		__atomic_store_n(&cells[i], position + i, __ATOMIC_RELAXED);
}

static inline uint64_t body_cells(uint64_t bytes)
{
	return (bytes + CELL_BODY_BYTES - 1) / CELL_BODY_BYTES;
}

#endif
