/*
 * Lets libgcc unwind from a signal that arrives in a stub, as when a function's first instruction
 * faults. Stubs belong to no module, so its look-up is answered with a table made for that one
 * address. The table "returns" to the original instruction, whose own unwind rules then apply.
 */
#include "collector/runtime/arch/binary.h"

enum { DEFINE_CFA = 0x0c, VALUE_EXPRESSION = 0x16, CONSTANT = 0x0e, OMIT = 0xff };

/* An .eh_frame_hdr without a search table, then a CIE, an FDE and the terminator. */
struct __attribute__((packed, aligned(8))) table {
	uint8_t head[4];
	uintptr_t frames;
	uint32_t padding;
	uint32_t common_bytes, common_id;
	uint8_t common[8];
	uint32_t entry_bytes, entry_common;
	uintptr_t start, size;
	uint8_t rules[8];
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
		/* The offset is in two bytes of LEB128. */
		.rules = { DEFINE_CFA, MACHINE_STACK_REGISTER, (uint8_t)(pushed_bytes | 0x80),
			   (uint8_t)(pushed_bytes >> 7), VALUE_EXPRESSION, MACHINE_SPARE_COLUMN,
			   1 + sizeof(uintptr_t), CONSTANT },
		/* An unwinder looks one byte before a return address. */
		.return_address = origin + 1,
	};
	return &table;
}
