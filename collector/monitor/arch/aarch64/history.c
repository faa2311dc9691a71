/*
 * Works out whether a stopped thread is in a system call, and what that call's first argument was.
 *
 * A call's result takes the place of that argument, and ptrace cannot show the kernel's copy. /proc
 * can, but only while the thread is blocked. So it is read just before the stop, and is believed
 * if the thread then stands at the same call with the same other arguments.
 */
#include "collector/monitor/arch/aarch64/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define SVC 0xd4000001U

/* A line of /proc/TID/syscall. */
enum { LINE_NUMBER, LINE_ARGUMENTS, LINE_SP = LINE_ARGUMENTS + 6, LINE_PC, LINE_FIELDS };
enum { LINE_BYTES = 256, PATH_BYTES = 64, LOOKS = 8, LOOK_US = 40 };

uint32_t instruction_at(uint32_t tid, uint64_t address)
{
	uint32_t instruction = 0;

	process_vm_readv((pid_t)tid, &(struct iovec){ &instruction, sizeof(instruction) }, 1,
			 &(struct iovec){ (void *)address, sizeof(instruction) }, 1, 0);
	return instruction;
}

/* A thread that runs may be on its way into a call, so it is given a moment to block. */
static void read_line(uint32_t tid, char line[LINE_BYTES])
{
	char path[PATH_BYTES];
	ssize_t size = 0;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/syscall", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	for (int looks = 1; fd >= 0; looks++) {
		size = pread(fd, line, LINE_BYTES - 1, 0);
		if (size <= 0 || *line != 'r' || looks == LOOKS)
			break;
		usleep(LOOK_US);
	}
	line[size > 0 ? size : 0] = 0;
	if (fd >= 0)
		close(fd);
}

/* Outside a call, the line has fewer fields, and the stack pointer comes out as 0. */
void cpu_look_ahead(struct cpu_state *state, uint32_t tid)
{
	char line[LINE_BYTES], *at = line;
	uint64_t fields[LINE_FIELDS];

	read_line(tid, line);
	for (int i = 0; i < LINE_FIELDS; i++)
		fields[i] = strtoull(at, &at, 0);
	state->words[FIRST_ARGUMENT] = fields[LINE_ARGUMENTS];
	state->words[SEEN_SP] = fields[LINE_SP];
	state->words[SEEN_SEAL] =
		machine_call_seal(fields[LINE_PC] - WORD_BYTES_A64, fields[LINE_ARGUMENTS + 1],
				  fields[LINE_ARGUMENTS + 2]) ^
		fields[LINE_NUMBER];
}

static bool was_seen(const struct cpu_state *state, uint64_t call)
{
	const uint64_t *words = state->words;

	return words[SEEN_SP] == words[SP] &&
	       words[SEEN_SEAL] == (machine_call_seal(call, words[X1], words[X2]) ^
				    (uint64_t)call_number(state));
}

void history_recover(struct cpu_state *state, uint32_t tid)
{
	uint64_t *words = state->words;

	words[PHASE] = PHASE_ELSEWHERE;
	words[WAS_SEEN] = false;
	if (instruction_at(tid, words[PC]) == SVC) {
		words[WAS_SEEN] = was_seen(state, words[PC]);
		words[PHASE] = PHASE_BEFORE;
	} else if (instruction_at(tid, words[PC] - WORD_BYTES_A64) == SVC) {
		words[WAS_SEEN] = was_seen(state, words[PC] - WORD_BYTES_A64);
		words[PHASE] = words[WAS_SEEN] ? PHASE_RETURNED : PHASE_PAST;
	}
}
