/*
 * Lets libgcc unwind from a signal that arrives in a stub, as when a function's first instruction
 * faults. Stubs belong to no module, so its look-up is answered with a table made for that one
 * address. The table "returns" to the original instruction, whose own unwind rules then apply.
 */
#include "collector/runtime/arch/binary.h"

enum {
	DEFINE_CFA = 0x0c,
	VALUE_EXPRESSION = 0x16,
	CONSTANT = 0x0e,
	REGISTER_PLUS = 0x70,
	OMIT = 0xff
};

/*
 * libgcc knows a frame by its callee's CFA. Where a call pushes nothing, a function without a frame
 * would have its caller's, so the table gives one that no other can have.
 */
enum { SKEW_BYTES = MACHINE_STACKS_RETURN_ADDRESS ? 0 : 2 };

#define IN_TWO_BYTES(number) (uint8_t)((number) | 0x80), (uint8_t)((number) >> 7)

/* An .eh_frame_hdr without a search table, then a CIE, an FDE and the terminator. */
struct __attribute__((packed, aligned(8))) table {
	uint8_t head[4];
	uintptr_t frames;
	uint32_t padding;
	uint32_t common_bytes, common_id;
	uint8_t common[8];
	uint32_t entry_bytes, entry_common;
	uintptr_t start, size;
	uint8_t rules[16];
	uintptr_t return_address;
	uint32_t terminator;
};

static __thread struct table table __attribute__((tls_model("initial-exec")));

#define AT(member) offsetof(struct table, member)

void *vsperf_arch_stub_frames(uintptr_t address, uint32_t pushed_bytes, uintptr_t origin)
{
	table = (struct table){
		.head = { 1, 0, OMIT, OMIT },
		.frames = (uintptr_t)&table + AT(common_bytes),
		.common_bytes = AT(entry_bytes) - AT(common_id),
		/* Version 1, no augmentation, factors 1 and -8. */
		.common = { 1, 0, 1, 0x78, MACHINE_SPARE_COLUMN },
		.entry_bytes = AT(terminator) - AT(entry_common),
		.entry_common = AT(entry_common) - AT(common_bytes),
		.start = address,
		.size = 1,
		/* Two no-ops, the CFA, the stack pointer, and the start of the return address's
		   rule. */
		.rules = { 0, 0, DEFINE_CFA, MACHINE_STACK_REGISTER,
			   IN_TWO_BYTES(pushed_bytes + SKEW_BYTES), VALUE_EXPRESSION,
			   MACHINE_STACK_REGISTER, 3, REGISTER_PLUS + MACHINE_STACK_REGISTER,
			   IN_TWO_BYTES(pushed_bytes), VALUE_EXPRESSION, MACHINE_SPARE_COLUMN,
			   1 + sizeof(uintptr_t), CONSTANT },
		/* An unwinder looks one byte before a return address. */
		.return_address = origin + 1,
	};
	return &table;
}
