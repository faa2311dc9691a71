/* The flight recorder's state, for the files of this folder. */
#ifndef COLLECTOR_MONITOR_FLIGHT_STATE_H
#define COLLECTOR_MONITOR_FLIGHT_STATE_H

#include "collector/monitor/flight/flight.h"
#include "collector/monitor/window/window.h"
#include "common/query/cut.h"

#include <sys/types.h>

enum cause_kind { CAUSE_COMMAND, CAUSE_SLOW_CALL, CAUSE_MARK, CAUSE_CRASH, CAUSE_END, CAUSE_KINDS };

/* Why a snapshot is written. */
struct cause {
	enum cause_kind kind;
	char *text;
	uint64_t time_ns; /* that /keep counts back from */
	struct overdue_call call;
};

/* What the writer of a snapshot tells the monitor. */
struct snapshot_result {
	uint32_t number;
	uint64_t bytes, length_ns;
	char problem[256]; /* empty if it succeeded */
};

/* The process that is writing a snapshot. */
struct scribe {
	pid_t pid; /* 0 if there is none */
	int pipe;
};

/* The numbered files lie beside the session's own. */
struct snapshot_names {
	char *stem;	  /* absolute, without the extension; NULL beside a pipe or a device */
	char *shown_stem; /* as the user gave it */
	mode_t mode;
	uint32_t last_number;
};

struct flight {
	struct flight_options options;
	struct tasks *tasks;
	struct recorder *recorder;
	void (*complete)(struct tasks *tasks);

	struct funcspec_set slow_specs;
	bool has_matched[MOST_SNAPSHOT_RULES];
	struct picker pickers[MOST_SNAPSHOT_RULES];
	uint64_t ended_ns; /* when a process last ended */
	char *ending;	   /* and how, or NULL */
	uint64_t harvest_ns;

	ARRAY(struct cause) queue; /* the first is being written, if there is a scribe */
	uint64_t due_ns[CAUSE_KINDS];
	uint64_t automatic;	     /* causes that have been admitted */
	uint64_t too_soon, too_many; /* and those that have not */
	struct scribe scribe;
	struct snapshot_names names;

	uint64_t asked, answered; /* tickets */
	char *answer;
	bool answer_is_success;
	uint64_t written, failed;
	ARRAY(char *) news; /* a line for each of the latest snapshots */
	uint64_t kept_ns;
};

/* While no program runs, the window does not age. */
static inline uint64_t flight_present_ns(const struct flight *flight)
{
	return flight->tasks->live_processes ? flight->tasks->pass_ns : flight->ended_ns;
}

/* flight.c. Whether the limits allow one more automatic snapshot, which must then be queued. */
bool flight_admits(struct flight *flight, enum cause_kind kind);
/* Takes over the cause's text. A time of 0 is the present. */
void flight_queue(struct flight *flight, struct cause cause);

/* causes.c */
void causes_init(struct flight *flight);
void causes_find_hangs(struct flight *flight);
void causes_warn_of_unmatched(struct flight *flight);

/* snapshot.c. Where a file would begin. */
uint64_t snapshot_start_ns(const struct flight *flight, uint64_t time_ns);
/* In the forked copy: close every thread's frames at the present. */
void snapshot_settle(struct flight *flight);
/* Spends the window. label is the snapshot's number, or "last". Returns its length. */
uint64_t snapshot_write(struct flight *flight, const struct cause *cause, const char *label, int fd,
			struct vsp_error *error);

/* scribe.c */
void snapshot_names_init(struct snapshot_names *names, const char *path, int fd);
void snapshot_names_release(struct snapshot_names *names);
/* False if it could not be started, which result then explains. */
bool scribe_start(struct flight *flight, const struct cause *cause, struct snapshot_result *result);
/* Whether it has ended, and filled in result. */
bool scribe_collect(struct scribe *scribe, bool waits, struct snapshot_result *result);

/* status.c. The caller frees these. */
char *describe_keep(const struct flight_options *options);
char *describe_result(const struct flight *flight, const struct cause *cause,
		      const struct snapshot_result *result);

#endif
