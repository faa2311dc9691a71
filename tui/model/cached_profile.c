/*
 * Works out a view's profile and its baseline's. If the baseline cannot show the slice, the profile
 * is still made, without a comparison.
 */
#include "tui/model/cached_profile.h"

#include "report/compare/compare.h"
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
	       a->by_thread == b->by_thread && a->just_my_code == b->just_my_code &&
	       a->folds_inlined == b->folds_inlined && a->folds_recursion == b->folds_recursion &&
	       a->shows_idle == b->shows_idle;
}

static bool specs_agree(const struct profile_spec *a, const struct profile_spec *b)
{
	return a->trace == b->trace && (!a->trace || queries_agree(&a->query, &b->query));
}

struct cached_profile cached_profile_wanted(enum profile_kind kind, struct profile_spec now,
					    struct profile_spec before)
{
	if (kind == PROFILE_SUMMARY) {
		now.query = summary_query(now.query);
	} else if (kind == PROFILE_GROUPS) {
		now.query.processes = now.query.threads = (struct filter){ 0 };
		now.query.cut.by_mark = now.query.by_thread = false;
		now.query.folds_recursion = now.query.shows_idle = false;
		now.query.tree_threshold = NO_PATHS;
	} else {
		now.query.single_calls = now.query.modules_and_callers =
			before.query.modules_and_callers = true;
		if (before.trace)
			now.query.grouping = before.query.grouping = GROUP_BY_LABEL;
		/* As for /diff: another build inlines otherwise, and a trace has no such frames. */
		if (before.trace && before.trace != now.trace)
			now.query.folds_inlined = before.query.folds_inlined = true;
	}
	if (kind == PROFILE_FLAT) {
		now.query.folds_recursion = before.query.folds_recursion = false;
		now.query.skips_path_extremes = before.query.skips_path_extremes = true;
		now.query.tree_threshold = before.query.tree_threshold = NO_PATHS;
	}
	return (struct cached_profile){ now, profile_kind_has_rows(kind) ?
						     before :
						     (struct profile_spec){ 0 } };
}

bool cached_profile_is(const struct cached_profile *cached, const struct cached_profile *wanted)
{
	return specs_agree(&cached->now, &wanted->now) &&
	       specs_agree(&cached->before, &wanted->before);
}

static enum vsp_status run_earlier(struct cached_profile *wanted, struct cached_profile *old,
				   struct progress progress)
{
	const struct profile_spec *before = &wanted->before;
	enum vsp_status status;
	struct fault failure;

	if (old->earlier && specs_agree(&old->before, before)) {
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

enum vsp_status cached_profile_run(struct cached_profile *wanted, struct cached_profile *old,
				   struct progress progress, struct fault *failure)
{
	enum vsp_status status = profile_new(&wanted->profile, wanted->now.trace,
					     &wanted->now.query, progress, failure);

	if (!status && wanted->before.trace)
		status = run_earlier(wanted, old, progress);
	if (status)
		cached_profile_release(wanted);
	else if (wanted->earlier)
		must_succeed(profile_compare(wanted->profile, wanted->earlier));
	return status;
}

void cached_profile_release(struct cached_profile *cached)
{
	profile_free(cached->profile);
	profile_free(cached->earlier);
	free(cached->problem);
	*cached = (struct cached_profile){ 0 };
}
