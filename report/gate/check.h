/* One line of a verdict: a rule, or the soundness of the runs, with what was found against it. */
#ifndef REPORT_GATE_CHECK_H
#define REPORT_GATE_CHECK_H

#include "common/array.h"

enum outcome { OUTCOME_PASSED, OUTCOME_NOISY, OUTCOME_FAILED };

/* All texts here hold users' text, not yet cleaned. */
struct finding {
	char *text;
	ARRAY(char *) callers;
	double excess; /* over its limit, as a ratio; the worst come first */
	bool is_doubt; /* the runs are too noisy to tell; such findings come last */
};

struct check {
	char *title;
	long line;			/* in the budget, or 0 */
	ARRAY(struct finding) findings; /* none if it has passed */
	char *closest;			/* the figure that came nearest to its limit, or NULL */
	double closeness;
};

/* Takes over text. */
struct finding *check_fail(struct check *check, char *text);
enum outcome check_outcome(const struct check *check);
void check_release(struct check *check);

#endif
