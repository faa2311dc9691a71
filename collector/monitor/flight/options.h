/* What the command line asks of the flight recorder. Its texts belong to the arguments. */
#ifndef COLLECTOR_MONITOR_FLIGHT_OPTIONS_H
#define COLLECTOR_MONITOR_FLIGHT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_SNAPSHOT_RULES = 64 };

/* One FuncSpec of a /snapshoton, which is well formed. */
struct slow_rule {
	const char *spec;
	size_t spec_bytes;
	uint64_t limit_ns;
};

struct flight_options {
	uint64_t keep_bytes; /* 0 if there is no flight recorder */
	uint64_t keep_ns;    /* 0 for as long as fits */
	uint64_t gap_ns;     /* between two automatic snapshots of one kind */
	uint64_t most_automatic;
	struct slow_rule slow_rules[MOST_SNAPSHOT_RULES];
	const char *marks[MOST_SNAPSHOT_RULES];
	size_t slow_rule_count, mark_count;
	bool is_standing; /* the session outlives its programs */
};

#endif
