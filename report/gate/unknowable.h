/* Finds the limits of a rule whose figures a run cannot give, and fails them with the reason. */
#ifndef REPORT_GATE_UNKNOWABLE_H
#define REPORT_GATE_UNKNOWABLE_H

#include "report/gate/evidence.h"

/* Once the run's figures are taken. subjects has each function's subject, or NO_INDEX. */
void evidence_find_unknowable(struct evidence *evidence, int side, size_t run,
			      const struct profile *profile, const uint32_t *subjects);

#endif
