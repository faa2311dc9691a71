/* Lets the runtime tell whether a module's patched pages differ from the file in nothing else. */
#ifndef COLLECTOR_INSTRUMENT_PAGES_H
#define COLLECTOR_INSTRUMENT_PAGES_H

#include "collector/protocol/plan.h"

#include <libelf.h>

/* The plan's code_sum. */
uint64_t pages_sum(const struct plan *plan, Elf *elf);

#endif
