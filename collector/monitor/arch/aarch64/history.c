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
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define SVC 0xd4000001U

/* A line of /proc/TID/syscall. */
enum { LINE_NUMBER, LINE_ARGUMENTS, LINE_SP = LINE_ARGUMENTS + 6, LINE_PC, LINE_FIELDS };
enum { LINE_BYTES = 256, PATH_BYTES = 64, STATUS_BYTES = 1 << 14 };
enum { FEW_LOOKS = 3, MOST_LOOKS = 100, LOOK_US = 40, PREEMPTIONS_TO_A_BLOCK = 4 };

uint32_t instruction_at(uint32_t tid, uint64_t address)
{
	uint32_t instruction = 0;

	process_vm_readv((pid_t)tid, &(struct iovec){ &instruction, sizeof(instruction) }, 1,
			 &(struct iovec){ (void *)address, sizeof(instruction) }, 1, 0);
	return instruction;
}

/* The text is empty if it cannot be read. */
static void read_text(uint32_t tid, const char *name, char *text, size_t capacity)
{
	char path[PATH_BYTES];
	ssize_t size = 0;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/%s", tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		size = read(fd, text, capacity - 1);
		close(fd);
	}
	text[size > 0 ? size : 0] = 0;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static bool blocks_often(uint32_t tid)
{
	char status[STATUS_BYTES];

	read_text(tid, "status", status, sizeof(status));
	return number_after(status, "\nvoluntary_ctxt_switches:") >
	       number_after(status, "\nnonvoluntary_ctxt_switches:") / PREEMPTIONS_TO_A_BLOCK;
}

/* A thread that runs may be within a call, or on its way into one, so it is given time to block. */
static void read_line(uint32_t tid, char line[LINE_BYTES])
{
	for (int looks = 1;; looks++) {
		read_text(tid, "syscall", line, LINE_BYTES);
		if (*line != 'r' || looks == MOST_LOOKS ||
		    (looks == FEW_LOOKS && !blocks_often(tid)))
			return;
		usleep(LOOK_US);
	}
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
