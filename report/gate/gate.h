/* Checks runs against a budget. Whatever cannot be shown to hold fails. Errors end the program. */
#ifndef GATE_GATE_H
#define GATE_GATE_H

#include "report/gate/budget.h"
#include "report/gate/check.h"
#include "report/gate/jury.h"
#include "report/gate/runs.h"

/* What a check that is too noisy to tell counts as, for the exit status and a CI server. */
enum noise_policy { NOISE_IS_UNDECIDED, NOISE_PASSES, NOISE_FAILS };

/* The caller fills in the budget, the query and the runs' traces, and may choose the rest. */
struct gate {
	const struct budget *budget;
	struct query query; /* its slice and filters hold for a rule that has none */
	struct gate_runs runs[GATE_SIDES];
	ARRAY(struct check) checks; /* of the runs themselves, and then of each rule */
	struct jury jury;
	enum noise_policy noise;
};

void gate_judge(struct gate *gate);
/* Closes the traces too. */
void gate_release(struct gate *gate);
size_t gate_count(const struct gate *gate, enum outcome outcome);
/* The checks that have failed for certain. */
size_t gate_failures(const struct gate *gate);
/* Of all the checks together, by the policy on noise. */
enum outcome gate_outcome(const struct gate *gate);

#endif
