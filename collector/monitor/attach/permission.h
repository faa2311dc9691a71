/* Says why the kernel will not let the monitor at a process, and what would change that. */
#ifndef COLLECTOR_MONITOR_ATTACH_PERMISSION_H
#define COLLECTOR_MONITOR_ATTACH_PERMISSION_H

#include <stdint.h>

/* error is ptrace's, or that of perf events. The caller frees the text. */
char *permission_explain(uint32_t pid, int error);
char *permission_explain_perf(uint32_t pid, int error);

#endif
