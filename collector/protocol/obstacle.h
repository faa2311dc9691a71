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
	VICTIM_SHELL,	     /* the same, by system or popen, which do not tell its pid */
	VICTIMS
};

/* The loader needs this much address space and data for a moment, to load the runtime. */
enum { LEAST_MEMORY_LIMIT_MB = 48 };

#endif
