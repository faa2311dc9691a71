/* Takes a running process out of what is left of its last session, and into a new one. */
#include "collector/runtime/attach.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/timer.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/functions.h"
#include "collector/runtime/linking/environment.h"
#include "collector/runtime/linking/scan.h"
#include "collector/runtime/linking/withdrawal.h"
#include "collector/runtime/start.h"

#include <errno.h>

static enum attach_result leave(struct attach_request *request)
{
	vsperf_sandbox_adopt(request->filters, request->forbidden);
	request->uid = (uint32_t)system_call(SYS_geteuid);
	if (!vsperf_start_late())
		return ATTACH_IS_SECOND_COPY;
	if (!vsperf_runtime.arena.header)
		return ATTACH_WAS_UNUSED;
	if (vsperf_in_session())
		return ATTACH_IS_BUSY;
	/* The slots that a later child sees are its parent's. */
	if (vsperf_unforked.lineage && vsperf_runtime.arena.layout.timer_ns)
		vsperf_timers_delete();
	vsperf_scan_withdraw();
	return vsperf_modules_retire() ? ATTACH_DONE : ATTACH_IS_STUCK;
}

static enum attach_result join(const struct attach_request *request)
{
	if (vsperf_in_session())
		return ATTACH_IS_BUSY;
	if (vsperf_runtime.arena.header) {
		vsperf_modules_release(request->keeps_stubs);
		vsperf_arch_forget_session();
		vsperf_cache_forget();
		vsperf_views_release();
	}
	vsperf_environment_adopt(request->session);
	return vsperf_join_late() ? ATTACH_DONE : ATTACH_NOT_JOINED;
}

static enum attach_result take_step(struct attach_request *request)
{
	if (request->step == ATTACH_LEAVE)
		return leave(request);
	if (request->step == ATTACH_JOIN)
		return join(request);
	vsperf_path_in_child();
	return ATTACH_DONE;
}

/* Two monitors may come at once. A child does not take its parent's pid for a lock. */
__attribute__((used)) enum attach_result vsperf_attach(struct attach_request *request)
{
	static _Atomic long holder;
	long pid = system_call(SYS_getpid);
	int saved_errno = errno;
	enum attach_result result;

	if (atomic_exchange(&holder, pid) == pid)
		return ATTACH_IS_BUSY;
	vsperf_guard.has_borrowed_thread = true;
	result = take_step(request);
	if (result == ATTACH_DONE && request->step != ATTACH_LEAVE)
		vsperf_timer_rewind();
	vsperf_guard.has_borrowed_thread = false;
	holder = 0;
	errno = saved_errno;
	return result;
}
