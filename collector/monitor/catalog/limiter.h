/*
 * /maxoverhead: keeps the probes' cost to a share of the program's own CPU time, by having those of
 * the functions that are called most and do least removed.
 *
 * All calls and all CPU time are counted. Which functions make the calls is learnt by studying
 * some of the threads' windows, which are read the slow way for that.
 */
#ifndef COLLECTOR_MONITOR_CATALOG_LIMITER_H
#define COLLECTOR_MONITOR_CATALOG_LIMITER_H

#include "collector/monitor/catalog/catalog.h"

/* What the studied windows show of one function. */
struct function_load {
	uint64_t calls, own_ns; /* in this period */
	uint32_t id;		/* one of the runtime's for it */
	uint64_t counted;	/* calls that its counter has seen in the counters' period */
	enum probe_wish wish;
};

/* Start from zeroes, which is no limit, and the catalog. */
struct limiter {
	struct catalog *catalog;
	double share; /* of the program's own time */
	double cost_ns[CALL_SOURCES];
	double debt_ns; /* overhead beyond that share, over the whole run */
	uint64_t windows;
	bool has_warned;

	/* A removed probe leaves a counter, for as long as the counters' own share allows. */
	ARRAY(uint32_t) counters; /* the file's ids of those functions */
	uint64_t sampled_cpu_ns;  /* in the counters' period */
	double counters_debt_ns;

	/* This period's. */
	uint64_t cpu_ns, calls_before;
	ARRAY(struct function_load) loads; /* by the file's id */
	ARRAY(uint32_t) studied;	   /* the ids that have any */
};

/* A thread's window has ended, having taken this much CPU time. Whether to study its next. */
bool limiter_window(struct limiter *limiter, uint64_t cpu_ns);

/* function is the file's id, or 0 for one that is not shown. */
void limiter_note_time(struct limiter *limiter, uint32_t function, uint64_t ns);
void limiter_note_call(struct limiter *limiter, uint32_t function, uint32_t id);

/* What a function's counter, and a sample of any thread, have shown. */
void limiter_note_counted(struct limiter *limiter, uint32_t function, uint64_t calls);
void limiter_note_sample(struct limiter *limiter, uint64_t cpu_ns);
/* Just after all counters have been read: remove the busiest, if they cost too much. */
void limiter_decide_counters(struct limiter *limiter);

/*
 * Between passes: remove probes, if that is due. Returns whether any were hooks. Those fall silent
 * at once, so their open frames must be dropped.
 */
bool limiter_decide(struct limiter *limiter);
void limiter_release(struct limiter *limiter);

#endif
