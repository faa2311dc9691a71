/* Checks runs against a budget. Whatever cannot be shown to hold fails. Errors end the program. */
#ifndef GATE_GATE_H
#define GATE_GATE_H

#include "report/gate/budget.h"
#include "report/profile/profile.h"
#include "report/text/page.h"

enum { CHECKED, BASELINE, GATE_SIDES };

struct gate_run {
	struct trace *trace;
	struct faults faults; /* the most that any query has met */
	bool is_read;	      /* some query has read all of its events */
	uint32_t *keys;	      /* by function; the same in every run for the same function */
};

/* All texts here hold users' text, not yet cleaned. */
struct finding {
	char *text;
	ARRAY(char *) callers;
	double excess; /* over its limit, as a ratio; the worst come first */
};

struct check {
	char *title;
	long line;			/* in the budget, or 0 */
	ARRAY(struct finding) findings; /* none if it has passed */
	char *closest;			/* the figure that came nearest to its limit, or NULL */
	double closeness;
};

/* The caller fills in the budget, the query and the runs' traces. */
struct gate {
	const struct budget *budget;
	struct query query; /* its slice and filters hold for a rule that has none */
	ARRAY(struct gate_run) runs[GATE_SIDES];
	ARRAY(struct check) checks; /* of the runs themselves, and then of each rule */
};

void gate_judge(struct gate *gate);
/* Closes the traces too. */
void gate_release(struct gate *gate);
size_t gate_failures(const struct gate *gate);

/* Takes over text. */
struct finding *check_fail(struct check *check, char *text);

/* runs.c */
void runs_number_functions(struct gate *gate);
void runs_check_alike(const struct gate *gate);
/* What is wrong with each run itself. It follows the rules, whose queries find the damage. */
void runs_check_sound(const struct gate *gate, struct check *check);
/* "app.vsp", or "a.vsp and 3 more". The caller frees it. */
char *run_title(const struct gate_run *run);

/* verdict.c */
void verdict_text(struct page *page, const struct gate *gate);
void verdict_junit(FILE *out, const struct gate *gate);
void verdict_markdown(FILE *out, const struct gate *gate);

#endif
