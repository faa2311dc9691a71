/*
 * Functions that time themselves, called among many tiny ones. Prints each one's name and its
 * nanoseconds in all. Its own first and last readings of the clock fall half outside that.
 */
#include <stdio.h>
#include <time.h>

#define CALLED static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline, no_instrument_function))

enum { ROUNDS = 5000, TINY_CALLS = 100 };

static volatile long sink;

INLINED long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

INLINED long spin(long ns)
{
	long start = now_ns(), end;

	while ((end = now_ns()) - start < ns)
		;
	return end - start;
}

CALLED void tiny(void)
{
	sink++;
}

CALLED long takes_2us(void)
{
	return spin(2000);
}

CALLED long takes_5us(void)
{
	return spin(5000);
}

CALLED long takes_50us(void)
{
	return spin(50000);
}

int main(void)
{
	long ns[3] = { 0 };

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < TINY_CALLS; i++)
			tiny();
		ns[0] += takes_2us();
		ns[1] += takes_5us();
		ns[2] += takes_50us();
	}
	printf("takes_2us %ld\ntakes_5us %ld\ntakes_50us %ld\n", ns[0], ns[1], ns[2]);
	return 0;
}
