/*
 * Runs a program's main again and again, so that a long run has the profile of a short one. It is
 * linked with --wrap=main, and takes two arguments before the program's own: a manner and a count.
 *
 *	straight  one run after another
 *	pair      the same in each of two threads
 *	paced     after each run, wait until the monitor, which is the parent, has caught up
 *	stepped   warm up, wait for steps.c, and raise SIGUSR1 around each run
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	WARMING_RUNS = 30,
	POLL_US = 2000,
	MONITOR_SLEEP_US = 25000, /* more than the monitor's longest sleep */
};

int real_main(int argc, char **argv) __asm__("__real_main");
int wrap_main(int argc, char **argv) __asm__("__wrap_main");

struct job {
	int argc;
	char **argv;
	long count;
};

static void run(const struct job *job)
{
	if (real_main(job->argc, job->argv))
		exit(1);
}

static void *run_straight(void *argument)
{
	const struct job *job = argument;

	for (long i = 0; i < job->count; i++)
		run(job);
	return NULL;
}

static void run_pair(struct job *job)
{
	pthread_t other;

	if (pthread_create(&other, NULL, run_straight, job))
		exit(1);
	run_straight(job);
	pthread_join(other, NULL);
}

static bool status_has(pid_t pid, const char *line)
{
	char path[64], text[4096];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	file = fopen(path, "r");
	if (!file)
		exit(1);
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);
	return strstr(text, line);
}

static void run_paced(const struct job *job)
{
	for (long i = 0; i < job->count; i++) {
		run(job);
		usleep(MONITOR_SLEEP_US);
		while (!status_has(getppid(), "State:\tS"))
			usleep(POLL_US);
	}
}

static void run_stepped(const struct job *job)
{
	printf("%d\n", getpid());
	fflush(stdout);
	for (int i = 0; i < WARMING_RUNS; i++)
		run(job);
	while (status_has(getpid(), "TracerPid:\t0\n"))
		usleep(POLL_US);
	for (long i = 0; i < job->count; i++) {
		raise(SIGUSR1);
		run(job);
	}
	raise(SIGUSR1);
	raise(SIGUSR2);
}

int wrap_main(int argc, char **argv)
{
	struct timespec now;
	struct job job;

	if (argc < 3)
		return 2;
	job = (struct job){ argc - 2, argv + 2, strtol(argv[2], NULL, 10) };
	if (!strcmp(argv[1], "pair"))
		run_pair(&job);
	else if (!strcmp(argv[1], "paced"))
		run_paced(&job);
	else if (!strcmp(argv[1], "stepped"))
		run_stepped(&job);
	else
		run_straight(&job);
	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("ended at %ld.%09ld\n", now.tv_sec, now.tv_nsec);
	return 0;
}
