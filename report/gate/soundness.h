/* Checks that a run can be trusted at all, whatever its figures. */
#ifndef REPORT_GATE_SOUNDNESS_H
#define REPORT_GATE_SOUNDNESS_H

#include "report/gate/budget.h"
#include "report/gate/check.h"
#include "report/gate/runs.h"

/* It must follow the rules, whose queries find the damage. */
void soundness_check(const struct gate_run *run, const struct budget *budget, struct check *check);

#endif
