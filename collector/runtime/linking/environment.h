/*
 * Keeps the session's variables in the environment of each program that this process starts. What
 * had to be added is noted in one more variable, and the new program's runtime takes it all out
 * again before the program can see it.
 */
#ifndef COLLECTOR_RUNTIME_LINKING_ENVIRONMENT_H
#define COLLECTOR_RUNTIME_LINKING_ENVIRONMENT_H

#include "collector/runtime/core/runtime.h"

/* Where the loader finds a runtime that was handed over as a descriptor. */
#define RUNTIME_BY_DESCRIPTOR "/proc/self/fd/"

struct environment_edit {
	bool adds_session;
	bool drops_runtime;  /* the one that it preloads now */
	const char *runtime; /* to be preloaded unless one is, or NULL */
};

/* Memory for an environment, which grows with need. Start from zeroes. */
struct environment_buffer {
	void *start;
	size_t bytes;
};

#pragma GCC visibility push(hidden)

/* Once, before the program runs. */
void vsperf_environment_read(void);
/* In place of that, a monitor that attaches has named its session. */
void vsperf_environment_adopt(const char *name);
bool vsperf_was_loaded_by_monitor(void);
/* NULL for the default session. */
const char *vsperf_session_name(void);
/* The runtime's path if this process had it preloaded, or else NULL. */
const char *vsperf_preloaded_runtime(void);
/* Where the small one would be, which may be this one. */
const char *vsperf_small_runtime(void);

/* An environment may be NULL. */
bool vsperf_environment_preloads(char *const *environment);
bool vsperf_environment_has_other_session(char *const *environment);
/* The environment itself if it needs no change, or there is no memory for one. */
char *const *vsperf_environment_edit(char *const *environment, struct environment_edit edit,
				     struct environment_buffer *buffer);

#pragma GCC visibility pop

#endif
