/* The event loop, on epoll. Every callback runs in the monitor's one working thread. */
#include "collector/monitor/os/loop.h"

#include "collector/monitor/os/clock.h"
#include "collector/monitor/os/namespaces.h"
#include "collector/monitor/os/procfs.h"
#include "common/program.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum {
	EVENTS_PER_SERVING = 64,
	/* Kept for connections and files, however many processes there are. */
	SPARE_DESCRIPTORS = 32,
	LOOKS_PER_POLL = 128,
};

#define POLL_NS (10 * NS_PER_MS)

static void add_to(int epoll, int fd, uint32_t events, void *data)
{
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events, { data } }))
		die("cannot wait on a descriptor: %m");
}

void loop_watch(struct loop *loop, struct watch *watch)
{
	add_to(loop->watched, watch->fd, EPOLLIN, watch);
}

static bool can_spare(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) || (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

bool loop_watch_process(struct loop *loop, struct watch *watch, uint32_t pid)
{
	struct polled polled = { watch, pid };

	watch->fd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (watch->fd >= 0 && can_spare(watch->fd)) {
		loop_watch(loop, watch);
		return true;
	}
	if (watch->fd >= 0)
		close(watch->fd);
	watch->fd = -1;
	polled.start_time = procfs_start_time(pid);
	if (polled.start_time)
		array_push(loop->polled, polled);
	return polled.start_time;
}

/* Serving one takes it off the list. */
static void poll_processes(struct loop *loop)
{
	uint64_t now_ns = loop->polled.count ? system_clock_ns(CLOCK_MONOTONIC) : 0;

	if (now_ns < loop->poll_due_ns)
		return;
	loop->poll_due_ns = now_ns + POLL_NS;
	for (size_t left = loop->polled.count < LOOKS_PER_POLL ? loop->polled.count :
								 LOOKS_PER_POLL;
	     left && loop->polled.count; left--) {
		struct polled polled = loop->polled.items[loop->next_polled++ % loop->polled.count];

		if (procfs_start_time(polled.pid) != polled.start_time)
			polled.watch->ready(polled.watch->owner);
	}
}

void loop_unwatch(struct loop *loop, struct watch *watch)
{
	for (size_t i = 0; watch->fd < 0 && i < loop->polled.count; i++)
		if (loop->polled.items[i].watch == watch)
			loop->polled.items[i] = loop->polled.items[--loop->polled.count];
	if (watch->fd < 0)
		return;
	epoll_ctl(loop->watched, EPOLL_CTL_DEL, watch->fd, NULL);
	close(watch->fd);
	watch->fd = -1;
}

static void *help(void *context)
{
	struct loop *loop = context;
	struct epoll_event event;

	while (epoll_wait(loop->outer, &event, 1, -1) != 1 || event.data.ptr) {
		loop->has_work = true;
		vsperf_ring_doorbell(loop->arena);
	}
	return NULL;
}

pthread_t helper_start(void *(*function)(void *), void *context)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&thread, NULL, function, context);
	if (errno)
		die("cannot start a thread: %m");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

void loop_init(struct loop *loop, const struct arena *arena)
{
	*loop = (struct loop){ .arena = arena,
			       .watched = epoll_create1(EPOLL_CLOEXEC),
			       .outer = epoll_create1(EPOLL_CLOEXEC),
			       .stop = eventfd(0, EFD_CLOEXEC) };
	add_to(loop->outer, loop->watched, EPOLLIN | EPOLLET, loop);
	add_to(loop->outer, loop->stop, EPOLLIN, NULL);
	loop->helper = helper_start(help, loop);
}

void loop_release(struct loop *loop)
{
	eventfd_write(loop->stop, 1);
	pthread_join(loop->helper, NULL);
	close(loop->stop);
	close(loop->outer);
	close(loop->watched);
	free(loop->polled.items);
}

void loop_wait(struct loop *loop, uint32_t timeout_us)
{
	_Atomic uint32_t *doorbell = &loop->arena->header->doorbell;
	struct epoll_event event;

	vsperf_futex_wait(doorbell, 1, timeout_us);
	/* Set before the work, so that a ring during it is not missed. It acquires earlier rings.
	 */
	atomic_exchange(doorbell, 1);
	namespaces_answer(&loop->arena->header->questions);
	poll_processes(loop);
	if (!atomic_exchange(&loop->has_work, false))
		return;
	/* One at a time, because serving one may free another. */
	for (int i = 0; i < EVENTS_PER_SERVING; i++) {
		const struct watch *watch;

		if (epoll_wait(loop->watched, &event, 1, 0) != 1)
			return;
		watch = event.data.ptr;
		watch->ready(watch->owner);
	}
	loop->has_work = true;
	vsperf_ring_doorbell(loop->arena);
}
