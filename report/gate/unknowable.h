/* Finds the limits of a rule whose figures a run cannot give, and fails them with the reason. */
#ifndef REPORT_GATE_UNKNOWABLE_H
#define REPORT_GATE_UNKNOWABLE_H

#include "report/gate/evidence.h"

/* Once the run's figures are taken. */
void evidence_find_unknowable(struct evidence *evidence, const struct inspection *inspection,
			      const struct choice *choice);

#endif
