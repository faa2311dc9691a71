/* The system calls that a process's seccomp filters must allow, for it to be recorded. */
#ifndef COLLECTOR_PROTOCOL_NEEDED_CALLS_H
#define COLLECTOR_PROTOCOL_NEEDED_CALLS_H

#include <stdint.h>
#include <sys/syscall.h>

enum need { TO_RECORD, TO_JOIN, FOR_A_TIMER, TO_ATTACH };

#define NEEDED(name, need)              \
	{                               \
		SYS_##name, need, #name \
	}

/* The runtime can do without its other calls. */
static const struct {
	uint16_t number;
	enum need need;
	char name[16];
} needed_calls[] = {
	NEEDED(futex, TO_RECORD),
	NEEDED(rt_sigprocmask, TO_RECORD),
	NEEDED(clock_gettime, TO_RECORD),
	NEEDED(getpid, TO_RECORD),
	NEEDED(gettid, TO_RECORD),
	NEEDED(mmap, TO_RECORD),
	NEEDED(mremap, TO_RECORD),
	NEEDED(mprotect, TO_RECORD),
	NEEDED(munmap, TO_RECORD),
	NEEDED(madvise, TO_RECORD),
	NEEDED(socket, TO_JOIN),
	NEEDED(connect, TO_JOIN),
	NEEDED(getsockopt, TO_JOIN),
	NEEDED(setsockopt, TO_JOIN),
	NEEDED(sendto, TO_JOIN),
	NEEDED(recvmsg, TO_JOIN),
	NEEDED(close, TO_JOIN),
	NEEDED(geteuid, TO_JOIN),
	NEEDED(rt_sigreturn, FOR_A_TIMER),
	/* By a borrowed thread, which also needs all of the above, and by dlopen in it. */
	NEEDED(ppoll, TO_ATTACH),
	NEEDED(openat, TO_ATTACH),
	NEEDED(read, TO_ATTACH),
	NEEDED(pread64, TO_ATTACH),
	NEEDED(fstat, TO_ATTACH),
	NEEDED(newfstatat, TO_ATTACH),
	NEEDED(brk, TO_ATTACH),
	NEEDED(getrandom, TO_ATTACH),
};

enum { NEEDED_CALLS = sizeof(needed_calls) / sizeof(*needed_calls) };

#endif
