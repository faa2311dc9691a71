/* The runs that a budget is checked on, and their baselines. Errors end the program. */
#ifndef REPORT_GATE_RUNS_H
#define REPORT_GATE_RUNS_H

#include "report/trace/trace.h"

enum { CHECKED, BASELINE, GATE_SIDES };

struct gate_run {
	struct trace *trace;
	struct faults faults; /* the most that any query has met */
	bool is_read;	      /* some query has read all of its events */
	uint32_t *keys;	      /* by function, from 1; the same in every run for the same function */
};

/* Of one side. There are several only under /median, /spread or /paired. */
struct gate_runs {
	ARRAY(struct gate_run) all;
};

/* End the program unless all were recorded in the same way. Of other modes it only warns. */
void runs_check_alike(const struct gate_runs runs[GATE_SIDES]);
/* Fill in each run's keys. */
void runs_number_functions(struct gate_runs runs[GATE_SIDES]);
/* Closes the traces too. */
void runs_release(struct gate_runs runs[GATE_SIDES]);

/* "app.vsp", or "a.vsp and 3 more". The caller frees it. */
char *run_title(const struct gate_run *run);

#endif
