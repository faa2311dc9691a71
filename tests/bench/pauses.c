/*
 * To be attached to, with ten thousand other functions linked in. Each byte of input is answered by
 * a number: "g" by the longest gap in its clock readings since the last, in seconds, and "w" by the
 * CPU time of a loop of calls. Its argument is how many threads it has; with one, that one watches.
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { READINGS = 2000, TURNS = 3000000 };

#define CALLED static __attribute__((noinline, used))

static _Atomic double longest;

static inline __attribute__((always_inline)) double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

CALLED unsigned mix(unsigned value)
{
	return (value ^ value >> 7) * 2654435761U;
}

CALLED unsigned mix_twice(unsigned value)
{
	return mix(mix(value) + 1) + 2;
}

CALLED void watch_a_while(void)
{
	static double last;

	for (int i = 0; i < READINGS; i++) {
		double now = seconds(CLOCK_MONOTONIC);

		if (last > 0 && now - last > longest)
			longest = now - last;
		last = now;
	}
}

CALLED void *watches(void *unused)
{
	for (;;)
		watch_a_while();
	return unused;
}

CALLED void *idles(void *unused)
{
	pause();
	return unused;
}

CALLED double work(void)
{
	double start = seconds(CLOCK_THREAD_CPUTIME_ID);
	volatile unsigned value = 0;

	for (int i = 0; i < TURNS; i++)
		value = mix_twice(value);
	return seconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

int main(int argc, char **argv)
{
	long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t thread;
	char request;

	for (int i = 1; i < threads; i++)
		pthread_create(&thread, NULL, i == 1 ? watches : idles, NULL);
	for (;;) {
		while (threads == 1 && !poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0))
			watch_a_while();
		if (read(STDIN_FILENO, &request, 1) != 1)
			return 0;
		printf("%.9f\n", request == 'w' ? work() : atomic_exchange(&longest, 0));
		fflush(stdout);
	}
}
