/* Makes a system call, unless it is forbidden. */
#include "collector/machine/machine.h"

#include <errno.h>

struct guard vsperf_guard;

long vsperf_guarded_call(long number, long a, long b, long c, long d, long e, long f)
{
	long result;

	vsperf_guard.busy++;
	result = call_is_forbidden(number) ? -EPERM : machine_call(number, a, b, c, d, e, f);
	vsperf_guard.busy--;
	return result;
}
