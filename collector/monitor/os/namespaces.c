/* Finds out about namespaces from /proc, and enters one for a moment in a child. */
#include "collector/monitor/os/namespaces.h"

#include "collector/monitor/os/clock.h"
#include "collector/monitor/os/procfs.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECENT_IDS = 1024, TEXT_BYTES = 256 };

uint64_t namespace_of(uint32_t tid, const char *kind)
{
	char *path = must_format("/proc/%u/ns/%s", tid, kind);
	struct stat info = { 0 };

	stat(path, &info);
	free(path);
	return info.st_ino;
}

struct search {
	bool (*visit)(void *context, uint32_t tid);
	void *context;
};

static bool search_process(void *context, uint32_t pid)
{
	const struct search *search = context;

	return procfs_each_number(search->visit, search->context, "/proc/%u/task", pid);
}

/* Visit the system's threads until one returns true. The one that is wanted is mostly new. */
static void search_threads(bool (*visit)(void *context, uint32_t tid), void *context)
{
	char load[TEXT_BYTES];
	uint32_t last = read_small_file(load, sizeof(load), "/proc/loadavg") && strrchr(load, ' ') ?
				(uint32_t)strtoul(strrchr(load, ' '), NULL, 10) :
				0;

	for (uint32_t tid = last; tid && last - tid < RECENT_IDS; tid--)
		if (visit(context, tid))
			return;
	procfs_each_number(search_process, &(struct search){ visit, context }, "/proc");
}

static uint32_t inner_id_of(uint32_t tid)
{
	return procfs_status_number(tid, "NSpid", -1);
}

struct translation {
	uint64_t namespace;
	uint32_t inner_id, id;
};

static bool take_if_known_as(void *context, uint32_t tid)
{
	struct translation *translation = context;

	if (namespace_of(tid, "pid") == translation->namespace &&
	    inner_id_of(tid) == translation->inner_id)
		translation->id = tid;
	return translation->id;
}

static uint32_t translate(uint32_t asker, uint32_t inner_id)
{
	struct translation translation = { namespace_of(asker, "pid"), inner_id };

	if (inner_id_of(asker) == inner_id)
		return asker;
	if (translation.namespace)
		search_threads(take_if_known_as, &translation);
	return translation.id;
}

struct round {
	struct questions *questions;
	uint64_t asked[QUESTIONS];
	uint32_t open;
};

static void answer(struct round *round, uint32_t at, uint32_t id)
{
	round->questions->answers[at] = (round->asked[at] & ~(uint64_t)UINT32_MAX) | id;
	round->questions->asked[at] = round->asked[at] = 0;
	round->open--;
}

static bool answer_if_asker(void *context, uint32_t tid)
{
	struct round *round = context;
	char name[TEXT_BYTES];
	uint32_t ticket, at;

	read_small_file(name, sizeof(name), "/proc/%u/comm", tid);
	if (!text_begins(name, ASKER_NAME))
		return false;
	ticket = (uint32_t)strtoul(name + strlen(ASKER_NAME), NULL, 16);
	at = ticket % QUESTIONS;
	if (round->asked[at] && round->asked[at] >> 32 == ticket)
		answer(round, at, translate(tid, (uint32_t)round->asked[at]));
	return !round->open;
}

void namespaces_answer(struct questions *questions)
{
	struct round round;

	if (!atomic_exchange(&questions->are_waiting, 0))
		return;
	round = (struct round){ questions };
	for (uint32_t at = 0; at < QUESTIONS; at++)
		round.open += (round.asked[at] = questions->asked[at]) != 0;
	if (round.open)
		search_threads(answer_if_asker, &round);
	for (uint32_t at = 0; at < QUESTIONS; at++)
		if (round.asked[at])
			answer(&round, at, 0);
	questions->rounds++;
	vsperf_futex_wake(&questions->rounds);
}

static int64_t offset_for_children_ns(uint32_t pid)
{
	char text[TEXT_BYTES], *rest;
	int64_t seconds;

	read_small_file(text, sizeof(text), "/proc/%u/timens_offsets", pid);
	seconds = strtoll(text + strcspn(text, " "), &rest, 10);
	return seconds * (int64_t)NS_PER_S + strtoll(rest, NULL, 10);
}

/* The kernel shows only the offset that the process's children would get. */
bool namespace_clock_offset(uint32_t pid, int64_t *offset_ns)
{
	if (namespace_of(pid, "time") != namespace_of(pid, "time_for_children"))
		return false;
	*offset_ns = offset_for_children_ns(pid) - offset_for_children_ns((uint32_t)getpid());
	return true;
}

/* The user who made a user namespace has every right in it, but only once inside. */
static int make_socket_within(int network, int owner, int type, int place)
{
	int fd;

	if (setns(network, CLONE_NEWNET) &&
	    (setns(owner, CLONE_NEWUSER) || setns(network, CLONE_NEWNET)))
		return 1;
	fd = socket(AF_UNIX, type, 0);
	return fd < 0 || dup3(fd, place, O_CLOEXEC) < 0 || close(fd);
}

/* A child changes its user, since the monitor's own files in /proc would change hands. */
bool listen_as_user(int fd, uint32_t uid)
{
	long child = syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
	int status = 1;

	if (!child)
		syscall(SYS_exit, syscall(SYS_setresuid, -1, uid, -1) || listen(fd, SOMAXCONN));
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid((pid_t)child, &status, __WALL));
	return !status;
}

/* The child shares the monitor's descriptors, and puts the socket in the namespace's place. */
int namespace_socket(uint32_t tid, int type)
{
	char *path = must_format("/proc/%u/ns/net", tid);
	int fd = open(path, O_RDONLY | O_CLOEXEC), owner = ioctl(fd, NS_GET_USERNS), status = 1;
	long child = fd < 0 ? -1 : syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);

	if (!child)
		syscall(SYS_exit, make_socket_within(fd, owner, type, fd));
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid((pid_t)child, &status, __WALL));
	if (owner >= 0)
		close(owner);
	if (status && fd >= 0)
		close(fd);
	free(path);
	return status ? -1 : fd;
}
