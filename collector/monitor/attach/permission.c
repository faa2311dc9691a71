/* Goes through the checks of ptrace(2) in the kernel's order. No setting is ever changed. */
#include "collector/monitor/attach/permission.h"

#include "collector/monitor/os/procfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USE_SUDO "run vsperf with sudo"

static bool is_privileged(void)
{
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 },
		sets);
	return sets[0].effective >> CAP_SYS_PTRACE & 1;
}

/* NULL if the monitor's user may look into it. */
static char *explain_owner(uint32_t pid)
{
	const char *remedy = geteuid() ? USE_SUDO :
					 "vsperf lacks CAP_SYS_PTRACE, which a container gets by "
					 "--cap-add SYS_PTRACE";
	uint32_t uid = procfs_status_number(pid, "Uid", 1);
	const struct passwd *user = getpwuid(uid);
	char auxiliary[16];

	if (is_privileged())
		return NULL;
	if (uid != geteuid())
		return user ? must_format("it runs as %s; %s", user->pw_name, remedy) :
			      must_format("it runs as user %u; %s", uid, remedy);
	if (!read_small_file(auxiliary, sizeof(auxiliary), "/proc/%u/auxv", pid))
		return must_format(
			"it has changed its user or group, has capabilities, or has made "
			"itself undumpable; %s",
			remedy);
	return NULL;
}

static char *explain_yama(void)
{
	char text[16];
	long scope;

	read_small_file(text, sizeof(text), "/proc/sys/kernel/yama/ptrace_scope");
	scope = strtol(text, NULL, 10);
	if (scope >= 3)
		return must_strdup(
			"kernel.yama.ptrace_scope is 3, which forbids ptrace until the next "
			"boot; lower it in /etc/sysctl.d, or use /mode:sample");
	if (scope > 0 && !is_privileged())
		return must_format("kernel.yama.ptrace_scope is %ld; " USE_SUDO
				   ", allow ptrace with sysctl kernel.yama.ptrace_scope=0, or use "
				   "/mode:sample",
				   scope);
	return NULL;
}

char *permission_explain(uint32_t pid, int error)
{
	uint32_t tid = procfs_live_thread(pid), tracer = procfs_status_number(tid, "TracerPid", 0);
	char *why;

	if (!tid)
		return must_strdup("it has ended");
	if (procfs_status_number(tid, "Kthread", 0))
		return must_strdup("it is a thread of the kernel");
	if (error == ETIMEDOUT)
		return must_strdup("one of its threads did not stop, being held up in the kernel");
	if (error != EPERM && error != EACCES && error != ENOSYS)
		return must_format("ptrace failed: %s", strerror(error));
	if (tracer && tracer != (uint32_t)getpid())
		return must_format("process %u traces it already, as a debugger does", tracer);
	why = explain_owner(tid);
	why = why ? why : explain_yama();
	return why ? why :
		     must_strdup("ptrace is denied by a seccomp filter or a security module; a "
				 "container needs --cap-add SYS_PTRACE, SELinux needs setsebool "
				 "deny_ptrace 0, and /mode:sample needs no ptrace");
}

char *permission_explain_perf(uint32_t pid, int error)
{
	char *why = error == EACCES || error == EPERM ? explain_owner(pid) : NULL;

	return why ? why : must_format("perf events cannot follow it: %s", strerror(error));
}
