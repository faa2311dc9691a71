/*
 * Writes x86-64 stubs. A stub hands the probe its cell's kind and id, and the address of its body:
 *
 *	push $id; push %rax; lea body(%rip), %rax; jmp *probe(%rip)
 *	body: the displaced instructions; jmp to the rest of the function
 */
#include "collector/instrument/arch/arch.h"
#include "collector/instrument/arch/x86_64/zydis.h"
#include "collector/protocol/cells.h"
#include "collector/protocol/plan.h"

enum { STUB_ALIGNMENT = 16, INT3 = 0xcc };

#define EMIT(image, ...) \
	image_add(image, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit_word(struct image *image, uint64_t value)
{
	image_add(image, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

/* The distance to an address in the module, from an instruction that goes on for more bytes. */
static void emit_distance(struct image *image, uint64_t target, size_t more)
{
	image_add_fixup(image);
	emit_word(image, target - (image->code.count + sizeof(uint32_t) + more));
}

void arch_write_jump(struct image *image, uint64_t target)
{
	EMIT(image, 0xe9);
	emit_distance(image, target, 0);
}

/*
 * A moved call must return into the function itself, where an unwinder can find its way. The
 * address is pushed by a real call, which keeps the CPU's prediction of later returns right.
 */
static void emit_return_address(struct image *image, uint64_t address)
{
	EMIT(image, 0xe8, 1, 0, 0, 0, INT3); /* call over one byte */
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x50); /* push %rax */
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x48, 0x8d, 0x05); /* lea address(%rip), %rax */
	emit_distance(image, address, 0);
	EMIT(image, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
	image->origin -= ORIGIN_PUSH;
}

static void emit_moved(struct image *image, const ZydisDecodedInstruction *instruction,
		       const uint8_t *code, uint64_t address)
{
	bool is_call = instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
	uint64_t target = relative_target(instruction, address);
	size_t head =
		is_rip_relative(instruction) ? instruction->raw.disp.offset : instruction->length;
	size_t start;

	if (is_call)
		emit_return_address(image, address + instruction->length);
	if (is_relative_branch(instruction) &&
	    (is_call || instruction->mnemonic == ZYDIS_MNEMONIC_JMP)) {
		arch_write_jump(image, target);
		return;
	}
	if (is_relative_branch(instruction)) {
		EMIT(image, 0x0f, 0x80 | (instruction->opcode & 0x0f));
		emit_distance(image, target, 0);
		return;
	}
	start = image->code.count;
	image_add(image, code, head);
	if (head < instruction->length) {
		size_t more = instruction->length - head - sizeof(uint32_t);

		emit_distance(image, target, more);
		image_add(image, code + instruction->length - more, more);
	}
	/* An indirect call and an indirect jump differ in one field. */
	if (is_call)
		image->code.items[start + instruction->raw.modrm.offset] ^= (0x2 ^ 0x4) << 3;
}

size_t arch_write_moved(struct image *image, const uint8_t *code, size_t size, uint64_t address)
{
	ZydisDecodedInstruction instruction;

	if (!zydis_decode(code, size, &instruction))
		return 0;
	emit_moved(image, &instruction, code, address);
	return instruction.length;
}

void arch_begin_image(struct image *image)
{
	image_add(image, (uint64_t[2]){ 0 }, sizeof(uint64_t[2]));
}

uint32_t arch_write_head(struct image *image, uint32_t id, bool has_triggers)
{
	uint32_t stub;

	while (image->code.count % STUB_ALIGNMENT)
		EMIT(image, INT3);
	stub = (uint32_t)image->code.count;
	image->origin = 0;
	EMIT(image, 0x68);
	emit_word(image, CELL_ENTER << CELL_FUNCTION_BITS | id);
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x50);
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x48, 0x8d, 0x05, 6, 0, 0, 0, 0xff, 0x25);
	emit_word(image, has_triggers * sizeof(uint64_t) - (image->code.count + sizeof(uint32_t)));
	return stub;
}
