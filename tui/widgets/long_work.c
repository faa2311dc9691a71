/* Runs one job at a time on a thread, and lets go of it on Esc. */
#include "tui/widgets/long_work.h"

#include "common/program.h"
#include "tui/widgets/progress_bar.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLL_NS = 10000000, SECOND_NS = 1000000000 };
enum stage { RUNNING, FINISHED, CANCELLED };

static struct {
	const struct work_kind *kind;
	void *job; /* NULL if there is no thread to join */
	pthread_t thread;
	_Atomic enum stage stage;
	_Atomic uint64_t done, total;
	enum vsp_status status;
	struct fault failure;
} work;

static bool note_progress(void *unused, uint64_t done, uint64_t total)
{
	(void)unused;
	work.done = done;
	work.total = total;
	return work.stage == RUNNING;
}

static void *work_main(void *unused)
{
	work.status = work.kind->run(work.job, (struct progress){ note_progress }, &work.failure);
	if (atomic_exchange(&work.stage, FINISHED) == CANCELLED)
		work.kind->discard(work.job);
	return unused;
}

/* False if the user has cancelled first. */
static bool join(struct progress progress, bool shows_share)
{
	for (;;) {
		struct timespec until;

		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec += (until.tv_nsec + POLL_NS) / SECOND_NS;
		until.tv_nsec = (until.tv_nsec + POLL_NS) % SECOND_NS;
		if (!pthread_timedjoin_np(work.thread, NULL, &until))
			return true;
		if (!progress.report(progress.context, work.done, shows_share ? work.total : 0))
			return false;
	}
}

static void forget_job(void)
{
	free(work.job);
	work.job = NULL;
}

enum vsp_status long_work_run(const char *doing, const struct work_kind *kind, void *job,
			      struct fault *failure)
{
	struct progress progress = progress_in_footer(doing);

	if (work.job && !join(progress, false))
		return VSP_END;
	forget_job();
	work.kind = kind;
	work.job = memcpy(must_calloc(1, kind->bytes), job, kind->bytes);
	work.stage = RUNNING;
	work.done = work.total = 0;
	if (pthread_create(&work.thread, NULL, work_main, NULL)) {
		forget_job();
		return kind->run(job, progress, failure);
	}
	if (!join(progress, true)) {
		if (atomic_exchange(&work.stage, CANCELLED) == FINISHED)
			kind->discard(work.job);
		return VSP_END;
	}
	memcpy(job, work.job, kind->bytes);
	forget_job();
	*failure = work.failure;
	return work.status;
}

bool long_work_lingers(void)
{
	if (work.job && !pthread_tryjoin_np(work.thread, NULL))
		forget_job();
	return work.job;
}

struct profiling {
	const struct trace *trace;
	struct query query;
	struct profile *profile;
};

static enum vsp_status run_profiling(void *context, struct progress progress, struct fault *failure)
{
	struct profiling *job = context;

	return profile_new(&job->profile, job->trace, &job->query, progress, failure);
}

static void discard_profiling(void *job)
{
	profile_free(((struct profiling *)job)->profile);
}

enum vsp_status long_work_profile(const char *doing, struct profile **out,
				  const struct trace *trace, struct query query,
				  struct fault *failure)
{
	static const struct work_kind kind = { sizeof(struct profiling), run_profiling,
					       discard_profiling };
	struct profiling job = { trace, query };
	enum vsp_status status = long_work_run(doing, &kind, &job, failure);

	*out = job.profile;
	return status;
}
