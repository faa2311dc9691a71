/* The library functions by which a program confines itself, or gets around the C library. */
#ifndef COLLECTOR_RUNTIME_LINKING_CONFINING_H
#define COLLECTOR_RUNTIME_LINKING_CONFINING_H

#include "collector/runtime/arch/arch.h"

extern __attribute__((visibility("hidden"))) const struct import vsperf_confining_imports[];

#endif
