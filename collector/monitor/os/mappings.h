/* What a process has mapped, and the files behind that. Each takes the id of any live thread. */
#ifndef COLLECTOR_MONITOR_OS_MAPPINGS_H
#define COLLECTOR_MONITOR_OS_MAPPINGS_H

#include "collector/monitor/os/observation.h"
#include "collector/protocol/cells.h"

/*
 * The path of a module's file, or NULL. *fd is that file if it can be opened, or -1. own_path is
 * what the process calls it, for one whose mappings may not be read. It may be NULL.
 */
char *mappings_find_module(uint32_t tid, const struct message_module *module, const char *own_path,
			   int *fd);

/* Open the file of a mapping, which the process may no longer have. Strips " (deleted)" from path.
 */
int mappings_open(uint32_t tid, uint64_t start, uint64_t size, char *path);

/* Open a regular file by the path that the process has for it. -1 if there is none. */
int mappings_open_path(uint32_t tid, const char *path);

/* Call visit for each mapping, until it returns true. A path is empty if there is none. */
void mappings_each(uint32_t tid,
		   bool (*visit)(void *context, const struct code_mapping *mapping, bool is_code),
		   void *context);

#endif
