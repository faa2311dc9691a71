/* Checks runs against a budget. Whatever cannot be shown to hold fails. Errors end the program. */
#ifndef GATE_GATE_H
#define GATE_GATE_H

#include "report/gate/budget.h"
#include "report/gate/check.h"
#include "report/gate/runs.h"

/* The caller fills in the budget, the query and the runs' traces. */
struct gate {
	const struct budget *budget;
	struct query query; /* its slice and filters hold for a rule that has none */
	struct gate_runs runs[GATE_SIDES];
	ARRAY(struct check) checks; /* of the runs themselves, and then of each rule */
};

void gate_judge(struct gate *gate);
/* Closes the traces too. */
void gate_release(struct gate *gate);
size_t gate_failures(const struct gate *gate);

#endif
