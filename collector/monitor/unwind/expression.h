/* Evaluates the DWARF expressions of unwind rules, in one frame of a copied stack. */
#ifndef COLLECTOR_MONITOR_UNWIND_EXPRESSION_H
#define COLLECTOR_MONITOR_UNWIND_EXPRESSION_H

#include "collector/monitor/unwind/step.h"

/* False if the copy does not have the word. */
bool frame_read(const struct frame_state *state, uint64_t address, uint64_t *word);
/* False if it needs a register or a word that is not known. */
bool frame_evaluate(const struct frame_state *state, uint64_t cfa, const Dwarf_Op *ops,
		    size_t count, uint64_t *result);

#endif
