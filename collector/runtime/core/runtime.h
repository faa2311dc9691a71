/*
 * The runtime's state: one struct for the process, and one for each thread.
 *
 * The runtime lives in someone else's program, and may be entered from a signal handler or from
 * that program's own malloc. So it never allocates, never waits for a lock of libc's that the
 * program could hold, keeps errno, and calls as little of libc as it can. Its global names all
 * begin with vsperf_, because they meet the program's in a static link.
 *
 * A probe either writes one cell and returns (probe.h), or pauses (thread.h): signals are blocked,
 * further probes in the thread are ignored, and the time is reported as overhead. A function that
 * is marked "paused" must be called between vsperf_pause and vsperf_resume.
 */
#ifndef COLLECTOR_RUNTIME_CORE_RUNTIME_H
#define COLLECTOR_RUNTIME_CORE_RUNTIME_H

#include "collector/machine/machine.h"
#include "collector/protocol/arena.h"

#include <stddef.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* The caller's stack pointer at the call. */
#define CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa())

/* Which way the probes go. */
enum probe_path {
	PATH_NONE,	/* there is no session */
	PATH_FAST,	/* they read the cycle clock */
	PATH_SELECTIVE, /* the same, but some functions may be excluded */
	PATH_PORTABLE,	/* they read CLOCK_MONOTONIC */
};

enum { LOCK_BUCKETS = 512, WAKING_BUCKETS = 256 };

/* A page that the kernel zeroes in a child, however that was made, so probes need not check. */
struct unforked {
	_Alignas(MACHINE_PAGE_BYTES) _Atomic int path;
	_Atomic uint32_t lineage;	     /* its count of forks and sessions, from 1 */
	_Atomic uint64_t cycle_window_ticks; /* 0 sends every binary probe to the slow path */
	struct arena_header *_Atomic header; /* and NULL, those while collection is off */
	_Atomic uint64_t counters_key;	     /* see counters.h */
	_Atomic uint32_t site_lock, thinning_lock, counters_lock, views_lock, cache_lock;
	_Atomic uint32_t code_lock; /* for the words in Python's code objects */
	/* For waits.c, by a lock's hash. A child has none of its parent's waiters. */
	_Alignas(CACHE_LINE_BYTES) _Atomic uint16_t waiters[LOCK_BUCKETS];
	_Atomic uint64_t wakings[WAKING_BUCKETS];
};

struct runtime {
	_Atomic int path;
	bool has_plain_methods; /* see methods.h */
	struct arena arena;

	uint32_t last_lineage;
	uint32_t sessions;	   /* how many it has joined */
	_Atomic bool is_attaching; /* the modules that it finds are running already */
	uint32_t process;	   /* its slot */
	uint32_t pid, inner_pid;   /* as the monitor knows it, and as it knows itself */
	bool is_nested;		   /* in another pid namespace than the monitor's */
	int64_t clock_offset_ns;
	uint64_t own_code_bytes;
	uint32_t begins_off; /* the levels that have been stopped for triggers to start */
	int (*clock)(clockid_t, struct timespec *); /* the vDSO's, or NULL */
	pthread_key_t thread_end;
	bool has_thread_end, has_binary_probes;

	/* Work of the layers above, which is done in a pause when it is due. */
	void (*calibrate)(void);
	void (*remove_excluded)(uint32_t id);
	bool (*find_module)(uintptr_t address, uint32_t *id, uintptr_t *bias);
	void (*follow_exec)(long number, const long arguments[5]); /* this one pauses by itself */
	void *(*stub_frames)(uintptr_t address);
	/* With no pause. Takes out the probes of a stub's module if the session is over. */
	bool (*vet_stub)(uintptr_t address);
};

/* While collection is off, probes carry no time, and only that form has a limit. */
enum cell_form { FORM_TIMED, FORM_UNTIMED, FORM_MESSAGE, CELL_FORMS };

/* Where a thread writes. A probe may be interrupted anywhere, so only a write changes these. */
struct ring {
	uint64_t head;
	uint64_t limits[CELL_FORMS]; /* within the lap; 0 sends that form to the slow path */
	uint64_t *cells;
	uint64_t mask, lap;
	uint32_t shift;
	uint32_t off; /* OFF_ bits */
	uint64_t epoch;
	uint64_t window_start_ticks;
	uint64_t stack_base;
	uint64_t sync_ticks, sync_cpu_ns; /* as the last pause ended */
	uint64_t sync_head;
	/* Made from the above, to save the binary probe a few instructions. */
	uint64_t first_cell_word; /* the address of cells, in words */
	uint64_t return_bits;	  /* of a return's cell in this lap */
};

/* The thread's clocks as it last read them, and how often it had blocked by then. */
struct reading {
	uint64_t ticks, cpu_ns, blocks;
};

struct thread {
	struct ring ring;
	uint64_t counters; /* see counters.h */
	uint32_t active_triggers;
	bool pretends; /* the runtime itself calls the probes, and has nothing in registers to keep
			*/
	struct reading reading;
	struct thread_slot *slot;
	uint32_t index; /* the slot's */
	uint64_t calibrated_head;
	uint32_t lineage;
	uint32_t session, inner_tid; /* in which, and as which thread, it took the slot */
	bool paused, lost, waited;
	struct message_fork child; /* reserved for the fork in progress; slot is its index plus 1 */
	uintptr_t vfork_stack;
	bool may_be_child; /* one that shares this memory, as posix_spawn's does */
	struct message_range stack, signal_stack;
	bool switched;		/* to another context, since the first active trigger began */
	bool changed_control;	/* in this pause, for another thread */
	uintptr_t newest_block; /* that an allocator has handed it, since its last call of one */
	bool knows_usage;
	uint32_t usage[USAGE_COUNTERS]; /* as they were last reported */
};

struct mapping {
	uintptr_t start;
	size_t size;
};

#pragma GCC visibility push(hidden)

extern struct runtime vsperf_runtime;
extern struct unforked vsperf_unforked;
extern __thread struct thread vsperf_thread __attribute__((tls_model("initial-exec")));

uint64_t vsperf_portable_ticks(void);
uint64_t vsperf_ticks(void);
uint64_t vsperf_cpu_time_ns(void);
/* How often the thread has given up its core to wait for something. */
uint64_t vsperf_blocks(void);
/* Whether the thread has been off the CPU since the last reading, and yet has not blocked. */
bool vsperf_was_preempted(struct reading *last, uint64_t ticks, uint64_t cpu_ns);
bool vsperf_is_readable(const void *address);
/* With signals blocked. */
void vsperf_lock(_Atomic uint32_t *lock);
void vsperf_unlock(_Atomic uint32_t *lock);

/* Paused. The runtime is about to map so much more code, or has unmapped some. */
void vsperf_note_own_code(int64_t bytes);

/* Tell the probes. */
void vsperf_set_probe_path(enum probe_path path);
/* Also notices that the session has ended. */
bool vsperf_in_session(void);

#pragma GCC visibility pop

#endif
