/* Reads where control will land from x86-64's registers, as a leap or a context holds them. */
#include "collector/machine/x86_64/stubs.h"
#include "collector/runtime/arch/binary.h"

/* What vsperf_leap_entry has on the stack. */
struct leap_frame {
	long r8, r10, rsi, rdx, rax, flags;
	const uint8_t *nop;
};

__attribute__((visibility("hidden"))) void vsperf_take_leap(uintptr_t loaded,
							    const struct leap_frame *frame);

void vsperf_take_leap(uintptr_t loaded, const struct leap_frame *frame)
{
	int32_t offset_and_kind = (int32_t)load_word(frame->nop + 3);
	enum leap_kind kind = (uint8_t)offset_and_kind;
	uintptr_t landing = (loaded + (uintptr_t)(offset_and_kind >> 8)) & -sizeof(uintptr_t);

	if (kind == LEAP_INTO_KERNEL)
		vsperf_on_system_call(frame->rax, (long[]){ (long)loaded, frame->rsi, frame->rdx,
							    frame->r10, frame->r8 });
	else
		vsperf_on_leap(kind, landing,
			       kind == LEAP_RETURN ? ((const uintptr_t *)landing)[-1] : 0);
}

struct destination vsperf_cpu_context_place(const ucontext_t *context)
{
	uintptr_t stack = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];

	return (struct destination){ stack, *(const uintptr_t *)stack };
}

bool vsperf_cpu_is_saved_place(const uintptr_t *word, uintptr_t address)
{
	enum { DISTANCE = REG_CSGSFS - REG_RIP, USER_CODE_SEGMENT = 0x33 };

	return word[-DISTANCE] == address && (uint16_t)*word == USER_CODE_SEGMENT;
}
