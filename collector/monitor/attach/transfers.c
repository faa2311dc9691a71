/*
 * Tells whether a short write or read is the stop's doing, and sets up the system call for its
 * rest.
 */
#include "collector/monitor/attach/transfers.h"

#include "collector/monitor/attach/trampoline.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/xattr.h>

/* These go on the thread's stack, and take less of it than a signal would. */
enum { MOST_PARTS = 64, INFO_BYTES = 256 };

/* As it lies on that stack. */
struct rest {
	struct cpu_finish finish;
	struct msghdr message;
	struct iovec parts[MOST_PARTS];
};

/* One read of a datagram socket is short by nature. */
static bool is_stream(const char *link)
{
	char protocol[32] = "";

	return getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1) > 0 &&
	       (strstr(protocol, "TCP") || !strcmp(protocol, "UNIX-STREAM"));
}

static bool would_block(uint32_t tid, const struct cpu_system_call *call)
{
	char *link = must_format("/proc/%u/fd/%d", tid, (int)call->arguments[0]), info[INFO_BYTES];
	const char *flags;
	struct stat file;
	bool is_fit =
		!stat(link, &file) &&
		(call->number == SYS_recvfrom ?
			 is_stream(link) :
			 S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode));

	free(link);
	read_small_file(info, sizeof(info), "/proc/%u/fdinfo/%d", tid, (int)call->arguments[0]);
	flags = strstr(info, "flags:");
	return is_fit && flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* Returns how many parts are left of so many at this address. */
static size_t take_parts(uint32_t tid, uint64_t address, uint64_t count, struct rest *rest)
{
	size_t bytes = count <= IOV_MAX ? count * sizeof(struct iovec) : 0, left = 0;
	struct iovec *parts = must(malloc(bytes + 1));
	uint64_t done = rest->finish.done;

	count = remote_read(tid, address, parts, bytes) / sizeof(*parts);
	for (const struct iovec *part = parts; part < parts + count && left < MOST_PARTS; part++) {
		if (done < part->iov_len)
			rest->parts[left++] =
				(struct iovec){ (void *)((uintptr_t)part->iov_base + done),
						part->iov_len - done };
		done -= done < part->iov_len ? done : part->iov_len;
	}
	free(parts);
	return left;
}

/* Changes the arguments. Returns how many bytes of the rest are in use, or 0 if nothing is left. */
static size_t describe_rest(uint32_t tid, struct cpu_system_call *call, struct rest *rest,
			    uint64_t address)
{
	const uint64_t parts = address + offsetof(struct rest, parts);
	uint64_t *arguments = call->arguments;
	struct msghdr message = { 0 };

	if (call->number == SYS_write ||
	    (call->number == SYS_sendto && !(arguments[3] & MSG_DONTWAIT)) ||
	    (call->number == SYS_recvfrom &&
	     (arguments[3] & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL)) {
		arguments[1] += rest->finish.done;
		arguments[2] -= rest->finish.done;
		return (int64_t)arguments[2] > 0 ? sizeof(rest->finish) : 0;
	}
	if (call->number == SYS_writev) {
		arguments[2] = take_parts(tid, arguments[1], arguments[2], rest);
		arguments[1] = parts;
		return arguments[2] ? sizeof(*rest) : 0;
	}
	if (call->number != SYS_sendmsg || arguments[2] & MSG_DONTWAIT)
		return 0;
	remote_read(tid, arguments[1], &message, sizeof(message));
	rest->message.msg_iov = (struct iovec *)parts;
	rest->message.msg_iovlen =
		take_parts(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, rest);
	arguments[1] = address + offsetof(struct rest, message);
	return rest->message.msg_iovlen ? sizeof(*rest) : 0;
}

/* Its wrappers are too small to keep a value in a register that the finisher spoils. */
static bool is_in_libc(const struct target *target, uint64_t address)
{
	const struct module *module =
		target_readable_module(target, space_find(&target->process->space, address));

	return module && module_is_foundation(module);
}

/* Only the runtime's has unwind tables. */
static uint64_t find_finisher(const struct target *target, uint64_t back)
{
	uint64_t trampoline;

	if (cpu_facts().finisher_spoils_registers && !is_in_libc(target, back))
		return 0;
	trampoline = target->finisher ? 0 : trampoline_place(target);
	return trampoline ? trampoline + cpu_facts().finisher_offset : target->finisher;
}

void transfer_go_on(const struct target *target, struct tracee *tracee)
{
	struct cpu_system_call call = cpu_last_call(&tracee->registers);
	struct rest rest = { .finish = cpu_finish_for(&tracee->registers) };
	bool has_parts = call.number == SYS_writev || call.number == SYS_sendmsg;
	uint64_t address = (rest.finish.stack - cpu_facts().red_zone_bytes -
			    (has_parts ? sizeof(rest) : sizeof(rest.finish))) &
			   -UINT64_C(16);
	size_t bytes = call.result > 0 ? describe_rest(tracee->tid, &call, &rest, address) : 0;
	uint64_t finisher = bytes && would_block(tracee->tid, &call) ?
				    find_finisher(target, rest.finish.address) :
				    0;

	if (!finisher || !remote_write(target->memory, address, &rest, bytes))
		return;
	cpu_begin_finish(&tracee->registers, finisher, address, &call);
	tracee_set_registers(tracee, &tracee->registers);
}

void transfer_break_off(struct tracee *tracee)
{
	uint8_t code[CPU_FINISH_CODE_BYTES];
	struct cpu_finish finish;

	if (remote_read(tracee->tid, cpu_finish_start(&tracee->registers), code, sizeof(code)) ==
		    sizeof(code) &&
	    remote_read(tracee->tid, cpu_register(&tracee->registers, MACHINE_STACK_REGISTER),
			&finish, sizeof(finish)) == sizeof(finish) &&
	    cpu_end_finish(&tracee->registers, code, &finish))
		tracee_set_registers(tracee, &tracee->registers);
}
