/* A baseline that cannot answer does not hold the browser up: the rows are then shown alone. */
#include "tui/model/cached_profile.h"

#include "report/table/warnings.h"
#include "report/text/summary.h"

#include <stdlib.h>

static bool filters_agree(struct filter a, struct filter b)
{
	return a.count == b.count && (!a.count || a.items == b.items);
}

bool queries_agree(const struct query *a, const struct query *b)
{
	return a->cut.start_mark == b->cut.start_mark && a->cut.end_mark == b->cut.end_mark &&
	       a->cut.start_ns == b->cut.start_ns && a->cut.end_ns == b->cut.end_ns &&
	       a->cut.scope == b->cut.scope && filters_agree(a->processes, b->processes) &&
	       filters_agree(a->threads, b->threads) && a->grouping == b->grouping &&
	       a->by_thread == b->by_thread && a->just_my_code == b->just_my_code;
}

static bool questions_agree(const struct question *a, const struct question *b)
{
	return a->trace == b->trace && (!a->trace || queries_agree(&a->query, &b->query));
}

struct answer answer_wanted(enum need need, struct question now, struct question before)
{
	if (need == NEED_SUMMARY) {
		now.query = summary_query(now.query);
	} else if (need == NEED_GROUPS) {
		now.query.processes = now.query.threads = (struct filter){ 0 };
		now.query.cut.by_mark = now.query.by_thread = false;
	} else {
		now.query.single_calls = now.query.modules_and_callers =
			before.query.modules_and_callers = true;
		if (before.trace)
			now.query.grouping = before.query.grouping = GROUP_BY_LABEL;
	}
	return (struct answer){ now, need == NEED_ROWS ? before : (struct question){ 0 } };
}

bool answer_is(const struct answer *answer, const struct answer *wanted)
{
	return questions_agree(&answer->now, &wanted->now) &&
	       questions_agree(&answer->before, &wanted->before);
}

static enum vsp_status run_earlier(struct answer *wanted, struct answer *old,
				   struct progress progress)
{
	const struct question *before = &wanted->before;
	enum vsp_status status;
	struct fault failure;

	if (old->earlier && questions_agree(&old->before, before)) {
		wanted->earlier = old->earlier;
		old->earlier = NULL;
		return VSP_OK;
	}
	wanted->problem = describe_missing(before->trace, &before->query);
	if (wanted->problem)
		return VSP_OK;
	status = profile_new(&wanted->earlier, before->trace, &before->query, progress, &failure);
	if (status && status != VSP_END)
		wanted->problem = must_strdup(failure.error.message);
	return status == VSP_END ? status : VSP_OK;
}

enum vsp_status answer_run(struct answer *wanted, struct answer *old, struct progress progress,
			   struct fault *failure)
{
	enum vsp_status status = profile_new(&wanted->profile, wanted->now.trace,
					     &wanted->now.query, progress, failure);

	if (!status && wanted->before.trace)
		status = run_earlier(wanted, old, progress);
	if (status)
		answer_release(wanted);
	else if (wanted->earlier)
		must_succeed(profile_compare(wanted->profile, wanted->earlier));
	return status;
}

void answer_release(struct answer *answer)
{
	profile_free(answer->profile);
	profile_free(answer->earlier);
	free(answer->problem);
	*answer = (struct answer){ 0 };
}
