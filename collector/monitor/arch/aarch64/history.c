/*
 * Works out whether a stopped thread is in a system call, and what that call's first argument was.
 *
 * The kernel keeps the first argument of a thread's last call, and shows it in /proc. But a thread
 * just past an svc may have come there by the return from a signal's handler, which is a call too.
 */
#include "collector/monitor/arch/aarch64/state.h"
#include "collector/monitor/arch/traits.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SVC 0xd4000001U

/* A line of /proc/TID/syscall. */
enum { LINE_NUMBER, LINE_FIRST_ARGUMENT, LINE_SP = 7, LINE_PC, LINE_FIELDS };
enum { LINE_BYTES = 256, PATH_BYTES = 64, FRAME_RECORD_BYTES = 16 };

static bool read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	return process_vm_readv((pid_t)tid, &(struct iovec){ bytes, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

uint32_t instruction_at(uint32_t tid, uint64_t address)
{
	uint32_t instruction = 0;

	return read_memory(tid, address, &instruction, sizeof(instruction)) ? instruction : 0;
}

/* False if the thread runs, or is in no call. */
static bool read_line(uint32_t tid, uint64_t fields[LINE_FIELDS])
{
	char path[PATH_BYTES], line[LINE_BYTES] = "", *at = line;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/syscall", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = read(fd, line, sizeof(line) - 1);
	close(fd);
	for (int i = 0; i < LINE_FIELDS; i++)
		fields[i] = strtoull(at, &at, 0);
	return size > 0 && fields[LINE_PC];
}

void cpu_look_ahead(struct cpu_state *state, uint32_t tid)
{
	uint64_t fields[LINE_FIELDS];

	if (!read_line(tid, fields))
		return;
	state->words[SEEN_FIRST_ARGUMENT] = fields[LINE_FIRST_ARGUMENT];
	state->words[SEEN_SP] = fields[LINE_SP];
	state->words[SEEN_PC] = fields[LINE_PC];
}

static bool was_seen(const struct cpu_state *state, uint64_t first_argument, uint64_t past_call)
{
	return state->words[SEEN_FIRST_ARGUMENT] == first_argument &&
	       state->words[SEEN_SP] == state->words[SP] && state->words[SEEN_PC] == past_call;
}

static bool set_call_number(uint32_t tid, int number)
{
	return !ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
		       &(struct iovec){ &number, sizeof(number) });
}

/* /proc shows it only with a call's number. If that stays set, the kernel restarts nothing. */
static uint64_t last_first_argument(const struct cpu_state *state, uint32_t tid)
{
	uint64_t fields[LINE_FIELDS];
	bool is_read = set_call_number(tid, (int)call_number(state)) && read_line(tid, fields);

	set_call_number(tid, -1);
	return is_read ? fields[LINE_FIRST_ARGUMENT] : MACHINE_NO_ARGUMENT;
}

/* A handler that ran on the thread's own stack has left these very registers there. */
static bool has_left_handler(const struct cpu_state *state, uint32_t tid)
{
	uint64_t context = ((state->words[SP] - FRAME_RECORD_BYTES) & -UINT64_C(16)) -
			   sizeof(ucontext_t),
		 saved[PSTATE];

	return read_memory(tid, context + offsetof(ucontext_t, uc_mcontext.regs), saved,
			   sizeof(saved)) &&
	       !memcmp(saved, state->words, sizeof(saved));
}

/* A stop fails calls on sockets, epoll sets and rings, but not on pipes or terminals. */
static bool could_be_first_argument(const struct cpu_state *state, uint32_t tid, uint64_t argument)
{
	long number = call_number(state);
	char path[PATH_BYTES];
	struct stat file;

	if (number == SYS_rt_sigtimedwait || number == SYS_io_getevents || number == SYS_semop ||
	    number == SYS_semtimedop || (int64_t)state->words[X0] > 0)
		return true;
	snprintf(path, sizeof(path), "/proc/%u/fd/%d", tid, (int)argument);
	if (stat(path, &file))
		return false;
	return S_ISSOCK(file.st_mode) ? number != SYS_epoll_pwait :
					!S_ISFIFO(file.st_mode) && !S_ISCHR(file.st_mode);
}

/* Only a call that a stop may have failed or cut short is looked into. */
static enum phase look_back(struct cpu_state *state, uint32_t tid)
{
	int64_t result = (int64_t)state->words[X0];
	uint64_t argument;

	if (!call_can_repeat(call_number(state)) || (result != -EINTR && result <= 0))
		return PHASE_PAST;
	argument = state->words[FIRST_ARGUMENT] = last_first_argument(state, tid);
	state->words[WAS_SEEN] = was_seen(state, argument, state->words[PC]);
	return argument != MACHINE_NO_ARGUMENT &&
			       (state->words[WAS_SEEN] ||
				(!has_left_handler(state, tid) &&
				 could_be_first_argument(state, tid, argument))) ?
		       PHASE_RETURNED :
		       PHASE_PAST;
}

void history_recover(struct cpu_state *state, uint32_t tid)
{
	uint64_t *words = state->words;

	words[PHASE] = PHASE_ELSEWHERE;
	words[WAS_SEEN] = false;
	if (instruction_at(tid, words[PC]) == SVC) {
		words[PHASE] = PHASE_BEFORE;
		words[WAS_SEEN] = was_seen(state, words[X0], words[PC] + WORD_BYTES_A64);
	} else if (instruction_at(tid, words[PC] - WORD_BYTES_A64) == SVC) {
		words[PHASE] = look_back(state, tid);
	}
}
