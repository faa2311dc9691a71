/*
 * steps COMMAND...: counts instructions by single-stepping, on x86-64. The command, or a
 * descendant, prints its pid, raises SIGUSR1 before and after each piece of work, and at last
 * raises SIGUSR2. This prints the instructions of each piece.
 *
 * A stepped thread is thousands of times slower, so its probes would always find their window of
 * time over and take the slow path. It is therefore shown a clock that advances by one tick for
 * each instruction, and gets no signals.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
enum { RDTSC = 0x310f, RDTSCP = 0xf9010f };

/* Returns the signal that stops it next. */
static int resume(enum __ptrace_request request, pid_t pid)
{
	int status;

	if (ptrace(request, pid, NULL, NULL) || waitpid(pid, &status, __WALL) != pid)
		err(1, "cannot step process %d", pid);
	if (!WIFSTOPPED(status))
		errx(1, "process %d has ended too soon", pid);
	return WSTOPSIG(status);
}

/* Step to the next mark, which is returned. */
static int step_to_mark(pid_t pid, uint64_t *ticks)
{
	struct user_regs_struct registers;

	for (;;) {
		long code;
		int stop;

		ptrace(PTRACE_GETREGS, pid, NULL, &registers);
		code = ptrace(PTRACE_PEEKTEXT, pid, registers.rip, NULL);
		stop = resume(PTRACE_SINGLESTEP, pid);
		if (stop == SIGUSR1 || stop == SIGUSR2)
			return stop;
		if (stop != SIGTRAP)
			continue;
		++*ticks;
		if ((code & 0xffff) == RDTSC || (code & 0xffffff) == RDTSCP) {
			ptrace(PTRACE_GETREGS, pid, NULL, &registers);
			registers.rax = (uint32_t)*ticks;
			registers.rdx = *ticks >> 32;
			ptrace(PTRACE_SETREGS, pid, NULL, &registers);
		}
	}
}

/* A step is several times as quick when it does not have to wake another CPU. */
static void share_cpu(pid_t pid)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sched_setaffinity(pid, sizeof(one), &one);
}

static void count_pieces(pid_t pid)
{
	uint64_t ticks;
	int status;

	if (ptrace(PTRACE_SEIZE, pid, NULL, PTRACE_O_EXITKILL) ||
	    waitpid(pid, &status, __WALL) != pid)
		err(1, "cannot trace process %d", pid);
	for (int stop = WSTOPSIG(status); stop != SIGUSR1;)
		stop = resume(PTRACE_CONT, pid);
	share_cpu(pid);
	ticks = __builtin_ia32_rdtsc();
	for (uint64_t start = ticks; step_to_mark(pid, &ticks) == SIGUSR1; start = ticks)
		printf("%lu instructions\n", ticks - start);
	ptrace(PTRACE_DETACH, pid, NULL, NULL);
}
#else
static void count_pieces(pid_t pid)
{
	kill(pid, SIGKILL);
	errx(1, "this CPU has no binary probes");
}
#endif

int main(int argc, char **argv)
{
	int ends[2], status;
	char line[256];
	FILE *output;
	pid_t child;

	if (argc < 2 || pipe(ends))
		return 2;
	child = fork();
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(1, "cannot run %s", argv[1]);
	}
	close(ends[1]);
	output = fdopen(ends[0], "r");
	if (!output || !fgets(line, sizeof(line), output))
		errx(1, "%s has printed no pid", argv[1]);
	count_pieces((pid_t)strtol(line, NULL, 10));
	while (fgets(line, sizeof(line), output))
		;
	fclose(output);
	return waitpid(child, &status, 0) != child || status;
}
