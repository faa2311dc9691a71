/*
 * Writes stubs. A stub hands the probe its cell's kind and id, and the address of its body:
 *
 *	push $id; push %rax; lea body(%rip), %rax; jmp *probe(%rip)
 *	body: the displaced instructions; jmp to the rest of the function
 */
#include "collector/instrument/planner.h"

#include "collector/shared/cells.h"
#include "common/program.h"

#include <stdlib.h>
#include <string.h>

enum { STUB_ALIGNMENT = 16, INT3 = 0xcc };

#define EMIT(planner, ...) \
	emit(planner, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit(struct planner *planner, const void *bytes, size_t size)
{
	must_succeed(array_reserve(planner->image, planner->image.count + size) &&
		     array_reserve(planner->origins, planner->image.count + size));
	memset(planner->origins.items + planner->image.count, (int)planner->origin, size);
	memcpy(planner->image.items + planner->image.count, bytes, size);
	planner->image.count += size;
}

static void emit_word(struct planner *planner, uint64_t value)
{
	emit(planner, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

/* The distance to an address in the module, from an instruction that goes on for more bytes. */
static void emit_distance(struct planner *planner, uint64_t target, size_t more)
{
	array_push(planner->fixups, (uint32_t)planner->image.count);
	emit_word(planner, target - (planner->image.count + sizeof(uint32_t) + more));
}

static void emit_jump(struct planner *planner, uint64_t target)
{
	EMIT(planner, 0xe9);
	emit_distance(planner, target, 0);
}

/*
 * A moved call must return into the function itself, where an unwinder can find its way. The
 * address is pushed by a real call, which keeps the CPU's prediction of later returns right.
 */
static void emit_return_address(struct planner *planner, uint64_t address)
{
	EMIT(planner, 0xe8, 1, 0, 0, 0, INT3); /* call over one byte */
	planner->origin += ORIGIN_PUSH;
	EMIT(planner, 0x50); /* push %rax */
	planner->origin += ORIGIN_PUSH;
	EMIT(planner, 0x48, 0x8d, 0x05); /* lea address(%rip), %rax */
	emit_distance(planner, address, 0);
	EMIT(planner, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
	planner->origin -= ORIGIN_PUSH;
}

static void emit_moved(struct planner *planner, const ZydisDecodedInstruction *instruction,
		       const uint8_t *code, uint64_t address)
{
	bool is_call = instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
	uint64_t target = relative_target(instruction, address);
	size_t head =
		is_rip_relative(instruction) ? instruction->raw.disp.offset : instruction->length;
	size_t start;

	if (is_call)
		emit_return_address(planner, address + instruction->length);
	if (is_relative_branch(instruction) &&
	    (is_call || instruction->mnemonic == ZYDIS_MNEMONIC_JMP)) {
		emit_jump(planner, target);
		return;
	}
	if (is_relative_branch(instruction)) {
		EMIT(planner, 0x0f, 0x80 | (instruction->opcode & 0x0f));
		emit_distance(planner, target, 0);
		return;
	}
	start = planner->image.count;
	emit(planner, code, head);
	if (head < instruction->length) {
		size_t more = instruction->length - head - sizeof(uint32_t);

		emit_distance(planner, target, more);
		emit(planner, code + instruction->length - more, more);
	}
	/* An indirect call and an indirect jump differ in one field. */
	if (is_call)
		planner->image.items[start + instruction->raw.modrm.offset] ^= (0x2 ^ 0x4) << 3;
}

void planner_add(struct planner *planner, const struct routine *routine, uint32_t id,
		 bool has_triggers)
{
	struct patch patch = { routine->address + routine->patch_offset, 0, routine->patch_size };
	size_t at = routine->patch_offset, end = at + routine->patch_size;
	ZydisDecodedInstruction instruction;

	while (planner->image.count % STUB_ALIGNMENT)
		EMIT(planner, INT3);
	patch.stub = (uint32_t)planner->image.count;
	memcpy(patch.original, routine->code + at, patch.size);
	array_push(planner->patches, patch);

	planner->origin = 0;
	EMIT(planner, 0x68);
	emit_word(planner, CELL_ENTER << CELL_FUNCTION_BITS | id);
	planner->origin += ORIGIN_PUSH;
	EMIT(planner, 0x50);
	planner->origin += ORIGIN_PUSH;
	EMIT(planner, 0x48, 0x8d, 0x05, 6, 0, 0, 0, 0xff, 0x25);
	emit_word(planner,
		  has_triggers * sizeof(uint64_t) - (planner->image.count + sizeof(uint32_t)));
	for (; at < end && at < routine->size &&
	       survey_decode(planner->survey, routine->code + at, end - at, &instruction);
	     at += instruction.length) {
		planner->origin = at - routine->patch_offset;
		emit_moved(planner, &instruction, routine->code + at, routine->address + at);
	}
	planner->origin = at - routine->patch_offset;
	emit_jump(planner, routine->address + at);
}

void planner_init(struct planner *planner, const struct survey *survey)
{
	*planner = (struct planner){ .survey = survey };
	emit(planner, (uint64_t[2]){ 0 }, sizeof(uint64_t[2]));
}

void planner_release(struct planner *planner)
{
	free(planner->patches.items);
	free(planner->fixups.items);
	free(planner->image.items);
	free(planner->origins.items);
}

uint64_t planner_write(const struct planner *planner, struct plan *plan, uint64_t capacity)
{
	const struct plan sizes = { planner->patches.count, planner->fixups.count,
				    planner->image.count };
	uint8_t *at = (uint8_t *)plan;

	if (plan_bytes(&sizes) <= capacity && sizes.patches) {
		at = mempcpy(at, &sizes, sizeof(sizes));
		at = mempcpy(at, planner->patches.items, sizes.patches * sizeof(struct patch));
		at = mempcpy(at, planner->fixups.items, sizes.fixups * sizeof(uint32_t));
		at = mempcpy(at, planner->image.items, sizes.image_bytes);
		memcpy(at, planner->origins.items, sizes.image_bytes);
	}
	return plan_bytes(&sizes);
}
