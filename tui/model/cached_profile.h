/*
 * A profile with the trace and query that it came from, so that it is worked out again only when
 * those change.
 */
#ifndef TUI_MODEL_CACHED_PROFILE_H
#define TUI_MODEL_CACHED_PROFILE_H

#include "report/profile/profile.h"

/* Views that need the same kind share one profile. */
enum profile_kind {
	PROFILE_SUMMARY, /* sums alone, which are the quickest */
	PROFILE_ROWS,	 /* with single calls and flat rows, and compared if there is a baseline */
	PROFILE_FLAT,	 /* the same without the call tree, which may be far larger than the rest */
	PROFILE_GROUPS,	 /* of all processes and threads, whatever the filter */
	PROFILE_KINDS
};

static inline bool profile_kind_has_rows(enum profile_kind kind)
{
	return kind == PROFILE_ROWS || kind == PROFILE_FLAT;
}

/* What a profile is made from. Texts and lists are told apart by address. */
struct profile_spec {
	const struct trace *trace; /* NULL for no profile */
	struct query query;
};

struct cached_profile {
	struct profile_spec now, before;
	struct profile *profile, *earlier; /* made from now and from before */
	char *problem;			   /* why earlier could not be made, or NULL */
};

/* Whether they agree in all that the user can change from within the browser. */
bool queries_agree(const struct query *a, const struct query *b);

/* The specs for a kind of profile, with nothing worked out yet. before may have no trace. */
struct cached_profile cached_profile_wanted(enum profile_kind kind, struct profile_spec now,
					    struct profile_spec before);
bool cached_profile_is(const struct cached_profile *cached, const struct cached_profile *wanted);

/* Work out wanted's profiles. It may take over old->earlier. On failure old is as it was. */
enum vsp_status cached_profile_run(struct cached_profile *wanted, struct cached_profile *old,
				   struct progress progress, struct fault *failure);
void cached_profile_release(struct cached_profile *cached);

#endif
