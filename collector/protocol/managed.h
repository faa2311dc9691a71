/*
 * What an adapter asks the monitor about a managed runtime's code. A unit is an assembly or a
 * Python file. The monitor names and chooses each method once in a session, and puts its answer in
 * the table of functions: under the unit's number and the method's key, with WISH_NOTHING unless it
 * is to have probes.
 */
#ifndef COLLECTOR_PROTOCOL_MANAGED_H
#define COLLECTOR_PROTOCOL_MANAGED_H

#include <stdint.h>

enum adapter_state {
	ADAPTER_WAITS,	 /* for the runtime to start, which it need not do */
	ADAPTER_OFFERED, /* to a runtime that is about to start, and should take it */
	ADAPTER_STARTED,
	/* The rest say why calls are missing. */
	ADAPTER_TOO_LATE,
	ADAPTER_TOO_OLD,	/* the details are the runtime's version */
	ADAPTER_LACKS_FUNCTION, /* the function's name */
	ADAPTER_OTHER_CPU,
	ADAPTER_OTHER_PROFILER,
	ADAPTER_TURNED_OFF, /* the variable that did it */
	ADAPTER_REFUSED,
	ADAPTER_DISPLACED,
	ADAPTER_SUBINTERPRETER,
	ADAPTER_MISSED_METHOD,
	ADAPTER_STATES
};

/* Followed by any details. */
struct message_adapter {
	uint32_t source, state;
};

enum unit_flag {
	UNIT_MAPPED = 1,     /* the image's sections lie at their addresses */
	UNIT_AT_SECTION = 2, /* the address is that of the first section, and not of the image */
	UNIT_STANDARD = 4, /* it is in the standard library's directory, or has one of its names */
	UNIT_MAIN = 8,	   /* Python runs it as the program, and the name is its package's */
};

enum { UNIT_NAME_BYTES = 256 };

/*
 * Followed by its path. The answer is its number, or 0 if none of its methods can be chosen.
 * UNIT_IS_FOREIGN is added to that of one that only the user's options have brought in.
 */
struct message_unit {
	uint64_t address; /* of an assembly's image, or 0 */
	uint32_t source, flags;
	char name[UNIT_NAME_BYTES]; /* a Python module's */
};

enum { UNIT_IS_FOREIGN = 1 << 18, UNIT_ANSWER_BITS = 19 };

/* The keys in unit 0, which stands for the runtime itself. */
enum runtime_work { WORK_COLLECTION = 1, WORK_COMPILATION };

/* Followed by its name, unless the monitor can read that from the assembly. */
struct message_method {
	uint64_t key; /* a metadata token, or a hash of the name and the line */
	uint32_t source, unit;
	uint32_t line, is_resumable;
};

#endif
