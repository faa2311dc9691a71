/* Reads where control will land from aarch64's registers, as a leap or a context holds them. */
#include "collector/runtime/arch/binary.h"

/* What vsperf_leap_entry has on the stack, and then what its stub has. */
struct leap_frame {
	long flags, x8, x3, x4, x1, x2;
	const uint32_t *next;
	long x0, x17, x30, x16;
	uintptr_t operand; /* where a jump leads, or else x0 */
};

__attribute__((visibility("hidden"))) void vsperf_take_leap(const struct leap_frame *frame);

void vsperf_take_leap(const struct leap_frame *frame)
{
	enum leap_kind kind = frame->next[-1];

	if (kind == LEAP_INTO_KERNEL)
		vsperf_on_system_call(frame->x8, (long[]){ frame->x0, frame->x1, frame->x2,
							   frame->x3, frame->x4 });
	else
		vsperf_on_leap(kind,
			       kind == LEAP_TO_BUFFER ? frame->operand : (uintptr_t)(frame + 1),
			       machine_plain_address(frame->operand));
}

struct destination vsperf_cpu_context_place(const ucontext_t *context)
{
	return (struct destination){ context->uc_mcontext.sp,
				     context->uc_mcontext.regs[MACHINE_RETURN_REGISTER] };
}

/* The record of the vector registers follows the pc. */
bool vsperf_cpu_is_saved_place(const uintptr_t *word, uintptr_t address)
{
	enum {
		DISTANCE = (offsetof(mcontext_t, __reserved) - offsetof(mcontext_t, pc)) /
			   sizeof(*word)
	};

	return *word == A64_VECTOR_RECORD_HEAD && word[-DISTANCE] == address;
}
