/* Another process's memory. Each takes the id of a live thread, and the permission that ptrace
 * does. */
#ifndef COLLECTOR_MONITOR_OS_REMOTE_H
#define COLLECTOR_MONITOR_OS_REMOTE_H

#include "collector/protocol/cells.h"

#include <stddef.h>

/* Returns how many bytes there were. */
size_t remote_read(uint32_t tid, uint64_t address, void *bytes, size_t size);
/* 0 if there is none. */
uint64_t remote_word(uint32_t tid, uint64_t address);

/* For writing, to code too. -1 with errno set. The descriptor is of no use after an exec. */
int remote_open(uint32_t tid);
bool remote_write(int memory, uint64_t address, const void *bytes, size_t size);
/* From one place in the process to another. */
bool remote_copy(uint32_t tid, struct message_write write);

/* Where the return site that holds this address keeps its return address, or 0 if none does. */
uint64_t remote_site_word(uint32_t tid, uint64_t address);
/* And that return address. */
uint64_t remote_site_return(uint32_t tid, uint64_t address);

#endif
