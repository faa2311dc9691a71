/* Sends a captured call's values. The kernel reads those in memory, so no pointer can fault. */
#include "collector/runtime/core/values.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/probe.h"

#include <sys/uio.h>

/* Returns how many bytes there were. The kernel stops only between the parts. */
static size_t read_memory(void *to, uintptr_t from, size_t bytes)
{
	size_t first = page_end(from + 1) - from < bytes ? page_end(from + 1) - from : bytes;
	const struct iovec own = { to, bytes };
	const struct iovec parts[] = { { (void *)from, first },
				       { (void *)(from + first), bytes - first } };
	long got = system_call(SYS_process_vm_readv, system_call(SYS_gettid), &own, 1, parts, 2, 0);

	return got > 0 ? (size_t)got : 0;
}

/* Not inlined: the text must be off the stack when the pause ends, which goes deepest. */
static __attribute__((noinline)) void add_string(struct body *body, uintptr_t address)
{
	char text[STRING_MAX_BYTES + 1];
	size_t got = address ? read_memory(text, address, sizeof(text)) : 0, length = 0;
	uint16_t head = STRING_UNREADABLE;

	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): the kernel has filled it. */
	while (length < got && length < STRING_MAX_BYTES && text[length])
		length++;
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch) */
	if (got && length < got && !text[length])
		head = (uint16_t)length;
	else if (got)
		head = (uint16_t)(length | STRING_IS_CUT);
	vsperf_body_add(body, &head, sizeof(head));
	vsperf_body_add(body, text, length);
}

void vsperf_values_send(enum message_type type, struct message_values *values, uint32_t what,
			const uint64_t *stack)
{
	size_t stack_words = what >> CAPTURE_STACK_SHIFT & STACK_ARGUMENTS;
	struct pause pause;
	struct body body;

	if (!vsperf_pause(&pause))
		return;
	values->ticks = pause.begin_ticks;
	if (stack_words)
		read_memory(values->words + INTEGER_ARGUMENTS, (uintptr_t)stack,
			    stack_words * sizeof(*stack));
	if (vsperf_body_begin(&body, MESSAGE_MAX_BYTES)) {
		vsperf_body_add(&body, values, sizeof(*values));
		for (int i = 0, strings = 0; i < CAPTURE_STACK_SHIFT && strings < MOST_STRINGS;
		     i++) {
			if (what >> i & 1)
				add_string(&body, values->words[i]);
			strings += (int)(what >> i & 1);
		}
		vsperf_body_send(&body, type);
	}
	vsperf_resume(&pause, 0, 0);
}
