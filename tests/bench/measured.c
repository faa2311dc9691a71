/* Does one thing so many times: "allocate", "lock", or "call", with a string and a number. */
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) long called(const char *text, long number);

long called(const char *text, long number)
{
	__asm__ volatile("nop; nop; nop; nop" : : "r"(text) : "memory");
	return number + 1;
}

static void *nothing(void *unused)
{
	return unused;
}

int main(int argc, char **argv)
{
	long times = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;

	/* glibc takes no real lock until a process has had a second thread. */
	if (!times || pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL))
		return 2;
	for (long i = 0; i < times; i++) {
		if (*argv[1] == 'a') {
			void *volatile block = malloc(40);

			free(block);
		} else if (*argv[1] == 'l') {
			pthread_mutex_lock(&mutex);
			pthread_mutex_unlock(&mutex);
		} else {
			called(argv[1], i);
		}
	}
	return 0;
}
