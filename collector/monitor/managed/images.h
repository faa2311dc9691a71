/* Reads an assembly that a process has loaded, and its source lines. */
#ifndef COLLECTOR_MONITOR_MANAGED_IMAGES_H
#define COLLECTOR_MONITOR_MANAGED_IMAGES_H

#include "collector/assemblies/assembly.h"
#include "collector/monitor/os/os.h"
#include "collector/protocol/managed.h"

/* NULL if it can be read neither from the process's memory nor from its file. */
struct assembly *image_read_loaded(const struct os *os, uint32_t tid,
				   const struct message_unit *unit, const char *path);
/* As assembly_load_lines. */
char *image_load_lines(const struct os *os, uint32_t tid, struct assembly *assembly,
		       const char *path);

#endif
