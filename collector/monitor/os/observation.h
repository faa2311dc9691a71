/* One thing that a sampler has seen a thread do, whichever sampler that was. */
#ifndef COLLECTOR_MONITOR_OS_OBSERVATION_H
#define COLLECTOR_MONITOR_OS_OBSERVATION_H

#include "collector/machine/machine.h"
#include "common/array.h"

enum observation_kind {
	OBSERVED_SAMPLE,
	OBSERVED_RUNNING,   /* it has been given a core */
	OBSERVED_PREEMPTED, /* it has lost it, and could go on */
	OBSERVED_BLOCKED,
	OBSERVED_START, /* of a thread, or of a process if pid and tid are equal */
	OBSERVED_END,
	OBSERVED_EXEC,
	OBSERVED_NAME,
	OBSERVED_MAPPING, /* of code */
};

/* A thread's registers, by DWARF's numbers, and the bytes from its stack pointer up. */
struct stack_copy {
	uint64_t registers[MACHINE_REGISTERS];
	uint64_t known; /* a bit for each register */
	const uint8_t *bytes;
	size_t size;
};

struct code_mapping {
	uint64_t start, size, offset;
	const char *path;
	size_t build_id_bytes; /* 0 if the kernel did not say */
	const uint8_t *build_id;
};

/* One block of memory, with whatever its pointers lead to after it. */
struct observation {
	uint64_t time;	/* CLOCK_MONOTONIC's nanoseconds at first, and then the session's ticks */
	uint64_t order; /* decides between equal times */
	enum observation_kind kind;
	uint32_t pid, tid;
	uint32_t parent_pid, parent_tid; /* for a start */
	uint32_t counter; /* for a sample of one of /counter's events, its index plus 1 */
	bool in_kernel;
	bool was_preempted; /* as in a timer's sample */
	uint64_t cpu_ns;    /* the same; 0 from perf events */
	const char *name;   /* for a name or an exec */
	union {
		struct stack_copy stack;
		struct code_mapping mapping;
	} as[];
};

struct observations {
	ARRAY(struct observation *) all;
};

#endif
