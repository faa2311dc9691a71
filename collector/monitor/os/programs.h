/* Judges a program by its file. */
#ifndef COLLECTOR_MONITOR_OS_PROGRAMS_H
#define COLLECTOR_MONITOR_OS_PROGRAMS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the program that a thread is starting by this path is sure to load a preloaded library.
 */
bool program_takes_preload(uint32_t tid, const char *path);

#endif
