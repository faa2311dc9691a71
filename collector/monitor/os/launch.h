/* Starting a program in a session. The child is held back until the session knows its pid. */
#ifndef COLLECTOR_MONITOR_OS_LAUNCH_H
#define COLLECTOR_MONITOR_OS_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

struct launch {
	char *path, *real_path, *command;
	pid_t pid;
	int channel;
};

/* Find the program as a shell would. Returns 0, or after a message 126 or 127. */
int launch_find(struct launch *launch, char *const *words);

/* Fork. If the caller ends without launch_go, so does the child. */
void launch_hold(struct launch *launch, char *const *words);

/* Let the child exec, in that session, with the runtime or not. Returns 0, or 126 or 127. */
int launch_go(struct launch *launch, const char *session, bool preloads);
void launch_release(struct launch *launch);

/* Where libvsperf is. The caller frees it. */
char *launch_runtime_path(void);

#endif
