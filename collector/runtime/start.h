/*
 * Every file with a function that programs call includes this. A static link then takes start.c
 * from the archive too, though only its constructor is wanted.
 */
#ifndef COLLECTOR_RUNTIME_START_H
#define COLLECTOR_RUNTIME_START_H

__attribute__((visibility("hidden"))) void vsperf_module_starts(void);

__attribute__((used)) static void (*const pulls_in_start)(void) = vsperf_module_starts;

#endif
