/* Which processes and threads a report shows, and which of them it shows as one group. */
#ifndef REPORT_TRACE_GROUPS_H
#define REPORT_TRACE_GROUPS_H

#include "report/trace/trace.h"

/* A process or a thread. */
struct member {
	const char *label; /* its NameProfile name, or else its executable's or its kernel name */
	uint64_t id, begin_ns, end_ns;
	bool is_named;
};

enum member_kind { MEMBER_PROCESS, MEMBER_THREAD };

struct member member_at(const struct trace *trace, enum member_kind kind, size_t index);
size_t member_count(const struct trace *trace, enum member_kind kind);

/* Whether one item of a filter is this member's id, or matches its label. */
bool member_matches(const struct trace *trace, enum member_kind kind, size_t index,
		    const char *item);

/*
 * For each member, whether it passes the query's filters. The caller frees it; NULL for lack of
 * memory.
 */
bool *members_shown(const struct trace *trace, enum member_kind kind, const struct query *query);

/* For each process, whether any calls were recorded in it. It is freed and fails likewise. */
bool *processes_with_calls(const struct trace *trace);

struct group {
	const char *label;
	uint64_t id;	/* the pid or tid of its first member */
	uint32_t first; /* that member's index */
	uint32_t members;
};

/* Start from zeroes. */
struct groups {
	ARRAY(struct group) all; /* in order of first member */
	uint32_t *of_member;	 /* by index; NO_INDEX for one that is not shown */
};

/* False for lack of memory. */
bool groups_init(struct groups *groups, const struct trace *trace, enum member_kind kind,
		 enum grouping grouping, const bool *shown);
void groups_release(struct groups *groups);

#endif
