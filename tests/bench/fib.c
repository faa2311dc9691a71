/* Nothing but calls: fib N [threads]. Built with -fno-optimize-sibling-calls, so that all are made.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 8 };

static long argument;

/* NOLINTNEXTLINE(misc-no-recursion) */
static __attribute__((noinline)) long fib(long n)
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *work(void *result)
{
	*(long *)result = fib(argument);
	return NULL;
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 1, results[MOST_THREADS];
	pthread_t threads[MOST_THREADS];

	if (argc < 2 || count < 1 || count > MOST_THREADS)
		return 2;
	argument = strtol(argv[1], NULL, 10);
	for (long i = 1; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, &results[i]))
			return 1;
	work(results);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", results[0]);
	return 0;
}
