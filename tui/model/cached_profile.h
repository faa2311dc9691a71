/* The profiles that the views show. Each is worked out when first needed, and kept while it holds.
 */
#ifndef TUI_MODEL_CACHED_PROFILE_H
#define TUI_MODEL_CACHED_PROFILE_H

#include "report/profile/profile.h"

enum need {
	NEED_SUMMARY, /* sums alone, which are the quickest */
	NEED_ROWS,    /* with single calls and breakdowns, and compared if there is a baseline */
	NEED_GROUPS,  /* of all processes and threads, whatever the filter */
	NEEDS
};

/* What a profile is made from. Texts and lists are told apart by address. */
struct question {
	const struct trace *trace; /* NULL for none */
	struct query query;
};

struct answer {
	struct question now, before;
	struct profile *profile, *earlier;
	char *problem; /* why the baseline has no answer, or NULL */
};

bool queries_agree(const struct query *a, const struct query *b);

/* before may have no trace. */
struct answer answer_wanted(enum need need, struct question now, struct question before);
bool answer_is(const struct answer *answer, const struct answer *wanted);

/* Work out a wanted answer. It may take over old's earlier profile. On failure old is as it was. */
enum vsp_status answer_run(struct answer *wanted, struct answer *old, struct progress progress,
			   struct fault *failure);
void answer_release(struct answer *answer);

#endif
