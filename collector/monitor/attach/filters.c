/* Asks the kernel for each thread's filters, and judges them as the runtime does those that it
 * sees. */
#include "collector/monitor/attach/filters.h"

#include "collector/monitor/attach/halt.h"
#include "collector/protocol/needed_calls.h"
#include "collector/runtime/core/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/ptrace.h>

#define TRY_SAMPLING "/mode:sample puts nothing into the process"

/* The different ones among all threads'. */
struct filters {
	ARRAY(struct sock_fprog) all;
};

/* Takes over the filter. */
static void keep_if_new(struct filters *filters, struct sock_fprog filter)
{
	array_each(known, filters->all) {
		if (known->len == filter.len &&
		    !memcmp(known->filter, filter.filter, filter.len * sizeof(*filter.filter))) {
			free(filter.filter);
			return;
		}
	}
	array_push(filters->all, filter);
}

/* Returns 0, or an errno. */
static int read_stopped(uint32_t tid, struct filters *filters)
{
	for (long index = 0;; index++) {
		struct sock_filter *steps = must_calloc(BPF_MAXINSNS, sizeof(*steps));
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, steps);
		int error = errno;

		if (length <= 0) {
			free(steps);
			return error == ENOENT && index ? 0 : error;
		}
		keep_if_new(filters, (struct sock_fprog){ (unsigned short)length, steps });
	}
}

static bool read_thread(struct target *target, uint32_t tid, struct filters *filters)
{
	uint32_t mode = procfs_status_number(tid, "Seccomp", 0);
	struct halt halt = { 0 };
	int error, unread = 0;

	if (mode == SECCOMP_MODE_STRICT)
		return target_fail(target, "it is in seccomp's strict mode, which allows none of "
					   "the system calls that recording needs; " TRY_SAMPLING);
	if (!thread_has_own_filter(tid))
		return true;
	error = halt_thread(&halt, target, tid);
	if (!error)
		unread = read_stopped(tid, filters);
	halt_end(&halt, target);
	if (error && error != ESRCH)
		return target_fail_to_trace(target, error);
	return !unread || unread == ESRCH ||
	       target_fail(target, "it has a seccomp filter, which might kill it for a call of "
				   "vsperf's, and which only root outside any container may read; "
				   "run vsperf so, or use /mode:sample");
}

static bool check_needs(struct target *target, const struct attach_request *request)
{
	char *names = NULL;
	FILE *out = must_open_text(&names);
	bool lacks = false;

	for (size_t i = 0; i < NEEDED_CALLS; i++) {
		if (!request_forbids(request, needed_calls[i].number))
			continue;
		fprintf(out, "%s%s", lacks ? " " : "", needed_calls[i].name);
		lacks = true;
	}
	fclose(out);
	if (lacks)
		target_fail(target,
			    "its seccomp filter forbids calls that recording needs; under systemd, "
			    "add SystemCallFilter=%s to its unit. " TRY_SAMPLING,
			    names);
	free(names);
	return !lacks;
}

bool filters_read(struct target *target, struct attach_request *request)
{
	struct filters filters = { 0 };
	struct ids threads = { 0 };
	bool are_read = true;

	procfs_list_threads(target->pid, &threads);
	array_each(tid, threads.all) {
		uint32_t count = procfs_status_number(*tid, "Seccomp_filters", 0);

		request->filters = count > request->filters ? count : request->filters;
		are_read = are_read && read_thread(target, *tid, &filters);
	}
	array_each(filter, filters.all) {
		vsperf_filter_judge(filter, request->forbidden);
		free(filter->filter);
	}
	free(filters.all.items);
	free(threads.all.items);
	target->may_forbid_restart = !are_read || request_forbids(request, SYS_restart_syscall);
	return are_read && check_needs(target, request);
}
