/* What keeps a process, or a program that it starts, from being recorded. */
#ifndef COLLECTOR_PROTOCOL_OBSTACLE_H
#define COLLECTOR_PROTOCOL_OBSTACLE_H

enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_FILTER, /* its text names the system calls that are forbidden */
	OBSTACLE_STRICT_MODE,
	OBSTACLE_NO_CLOCK,
	OBSTACLE_NO_RUNTIME,
	OBSTACLE_MEMORY_LIMIT,
	OBSTACLE_OTHER_SESSION,
	OBSTACLE_OTHER_USER,
	OBSTACLE_OTHER_NETWORK,
	OBSTACLES
};

enum obstacle_victim {
	VICTIM_ITSELF,	     /* the process records nothing more */
	VICTIM_NEXT_PROGRAM, /* the one that the thread is about to start */
	VICTIMS
};

/*
 * Until the runtime starts, all its room for return sites counts against the limits on address
 * space and on data. So under low ones a smaller runtime is preloaded, from this place beside the
 * usual one.
 */
#define SMALL_RUNTIME_DIRECTORY "vsperf/small"
enum { SMALL_RUNTIME_BELOW_MB = 512, LEAST_LIMIT_MB = 48, LEAST_LIMIT_IF_SMALL_MB = 12 };

#endif
