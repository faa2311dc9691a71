/* A .vsps: the sums for a few queries, kept in place of the events. */
#ifndef REPORT_AGGREGATE_VSPS_H
#define REPORT_AGGREGATE_VSPS_H

#include "report/profile/profile.h"

struct stored_piece {
	uint64_t from, to; /* the file's marks, counted from 1 */
	uint64_t count, wall_ns;
};

struct stored_view {
	struct query query;
	struct slice slice; /* with neither spans nor phases */
	ARRAY(struct stored_piece) pieces;
	struct sums sums; /* whose functions are the file's ids */
};

void stored_view_free(struct stored_view *view);

/* answer.c. Add what a .vsps has for the profile's query to sums, or refuse, naming the option. */
enum vsp_status stored_answer(struct profile *profile, uint32_t file,
			      const uint32_t *lane_of_thread, struct sums *sums,
			      struct vsp_error *error);

/*
 * store.c. Write a .vsps to fd, for the whole run, its phases, the query's cut and the others.
 * faults gets those that were met.
 */
enum vsp_status vsps_write(int fd, const struct trace *trace, const struct query *query,
			   struct cuts others, struct progress progress, struct faults *faults,
			   struct fault *failure);

#endif
