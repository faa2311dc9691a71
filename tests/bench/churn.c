/* Starts short threads and processes, one after another, until it is ended. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS_A_PROCESS = 10 };

static __attribute__((noinline)) void *brief(void *argument)
{
	__asm__ volatile("nop; nop; nop; nop; nop" ::: "memory");
	return argument;
}

int main(void)
{
	for (;;) {
		pthread_t thread;
		pid_t child;

		for (int i = 0; i < THREADS_A_PROCESS; i++)
			if (pthread_create(&thread, NULL, brief, NULL) ||
			    pthread_join(thread, NULL))
				return 1;
		child = fork();
		if (!child)
			_exit(brief(NULL) != NULL);
		if (child < 0 || waitpid(child, NULL, 0) != child)
			return 1;
	}
}
