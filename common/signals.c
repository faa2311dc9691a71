/* The table of signals' names. */
#include "common/signals.h"

#include <signal.h>
#include <stddef.h>

#define NAMED(signal) [signal] = #signal

const char *signal_name(int number)
{
	static const char *const names[NSIG] = {
		NAMED(SIGHUP),	  NAMED(SIGINT),   NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
		NAMED(SIGABRT),	  NAMED(SIGBUS),   NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
		NAMED(SIGSEGV),	  NAMED(SIGUSR2),  NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
		NAMED(SIGCHLD),	  NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP), NAMED(SIGTTIN),
		NAMED(SIGTTOU),	  NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM),
		NAMED(SIGPROF),	  NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),  NAMED(SIGSYS),
#ifdef SIGSTKFLT
		NAMED(SIGSTKFLT),
#endif
	};

	return number >= 0 && number < NSIG ? names[number] : NULL;
}
