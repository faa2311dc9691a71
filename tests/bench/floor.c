/*
 * Prints the nanoseconds that two ordered readings of the clock take: the least that a timed call
 * can cost. An ordered reading waits for the instructions before it.
 */
#include <stdio.h>
#include <time.h>

enum { PAIRS = 5000000 };

static double now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void)
{
	double start = now_ns();

	for (int i = 0; i < 2 * PAIRS; i++) {
#ifdef __x86_64__
		__builtin_ia32_lfence();
		__builtin_ia32_rdtsc();
#else
		now_ns();
#endif
	}
	printf("%f\n", (now_ns() - start) / PAIRS);
	return 0;
}
