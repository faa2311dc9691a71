/*
 * Writes the instructions that an aarch64 stub stands in for. The image may lie beyond a branch's
 * reach of some of its module, so every address is made with an adrp.
 */
#include "collector/instrument/arch/aarch64/emit.h"
#include "collector/instrument/arch/leap.h"

static void emit_page(struct image *image, int to, uint64_t address, uint32_t fixup)
{
	image_add_fixup(image, fixup);
	emit(image,
	     a64_with_adr_distance(A64_ADRP | (uint32_t)to,
				   address / ADRP_PAGE_BYTES - here(image) / ADRP_PAGE_BYTES));
}

static void emit_address(struct image *image, int to, uint64_t address, uint32_t fixup)
{
	emit_page(image, to, address, fixup);
	emit_with(image, A64_ADD | (uint32_t)(address % ADRP_PAGE_BYTES) << 10, to, to, 0);
}

static void emit_slot_load(struct image *image, int to, uint64_t slot)
{
	emit_address(image, to, slot, 0);
	emit_with(image, A64_LDR, to, to, 0);
}

static void emit_jump(struct image *image, uint64_t target, int scratch)
{
	emit_address(image, scratch, target, FIXUP_JUMP);
	emit_with(image, A64_RET, 0, scratch, 0);
}

/*
 * A way back to the patch is always near, and needs no register. Only a pair's stub may be far from
 * its function, whose first instruction may have set x16. Nothing is passed in x17 to a direct
 * call.
 */
void arch_write_jump(struct image *image, uint64_t target)
{
	uint32_t last = a64_load(image->code.items + here(image) - WORD_BYTES_A64);

	emit_jump(image, target, has_register(register_uses(last).written, X16) ? X17 : X16);
}

void arch_write_slot_jump(struct image *image, uint64_t slot)
{
	emit_slot_load(image, X16, slot);
	emit_with(image, A64_BR, 0, X16, 0);
}

void write_checked_jump(struct image *image, const uint8_t *code, uint64_t slot, uint32_t stub)
{
	const int pointer = base_of(a64_load(code)), spare = pointer == X16 ? X17 : X16;
	uint32_t to_other;

	image->origin = ORIGIN_OURS;
	emit_push(image, X16, X17);
	emit_slot_load(image, spare, slot);
	emit_with(image, 0xca000000, spare, spare, pointer);	    /* eor */
	to_other = emit_blank(image, 0xb5000000 | (uint32_t)spare); /* cbnz */
	emit_pop(image, X16, X17);
	arch_write_stub_jump(image, stub);
	arch_link(image, to_other, here(image));
	image->origin += ORIGIN_PUSH;
	emit_pop(image, X16, X17);
	emit_with(image, A64_BR, 0, pointer, 0);
}

void write_unsigning(struct image *image, const uint8_t *code)
{
	emit(image, a64_load(code) | A64_AUTHENTICATES);
}

/* The same load, through a register. A prefetch is left out. */
static void emit_literal_load(struct image *image, uint32_t word, uint64_t address)
{
	static const uint32_t general[] = { 0xb9400000, A64_LDR, 0xb9800000 };
	static const uint32_t vector[] = { 0xbd400000, 0xfd400000, 0x3dc00000 };
	const uint32_t size = word >> 30;
	const int to = target_of(word);

	if (size < 3 && a64_field(word, 26, 1)) {
		emit_push(image, X16, X17);
		emit_address(image, X16, address, 0);
		emit_with(image, vector[size], to, X16, 0);
		emit_pop(image, X16, X17);
	} else if (size < 3 && to != ZERO) {
		emit_address(image, to, address, 0);
		emit_with(image, general[size], to, to, 0);
	}
}

/* A moved call must return into the function itself, where an unwinder can find its way. */
static void emit_moved_branch(struct image *image, uint32_t word, uint64_t address,
			      const struct instruction *branch, uint32_t *link)
{
	uint32_t to_next = 0;

	if (branch->flow == FLOW_CALL)
		emit_address(image, LINK, address + WORD_BYTES_A64, 0);
	if (branch->flow == FLOW_BRANCH) {
		emit_branch(image, word & ~(((1U << conditional_bits(word)) - 1) << 5),
			    here(image) + 2 * WORD_BYTES_A64);
		to_next = emit_blank(image, A64_B);
	}
	if (!branch->reference)
		emit_with(image, A64_BR, 0, base_of(word), 0);
	else if (link)
		*link = emit_blank(image, A64_B);
	else
		emit_jump(image, branch->target, X16);
	if (to_next)
		arch_link(image, to_next, here(image));
}

size_t arch_write_moved(struct image *image, const uint8_t *code, size_t size, uint64_t address,
			uint32_t *link)
{
	struct instruction instruction;
	uint32_t word;

	if (!arch_decode(code, size, address, &instruction))
		return 0;
	word = a64_load(code);
	if (instruction.reference == REFERENCE_CODE || instruction.flow == FLOW_CALL)
		emit_moved_branch(image, word, address, &instruction, link);
	else if (is_literal_load(word))
		emit_literal_load(image, word, instruction.target);
	else if (is_adrp(word))
		emit_page(image, target_of(word), instruction.target, 0);
	else if (!is_adr(word))
		emit(image, word);
	else if (target_of(word) != ZERO)
		emit_address(image, target_of(word), instruction.target, 0);
	return WORD_BYTES_A64;
}

/*
 * The instruction runs with the true address in x30, which is then put back unless it has written
 * there. A load from the frame record has its result put right instead.
 */
void arch_write_true_read(struct image *image, const uint8_t *code, size_t size)
{
	uint32_t word = size < WORD_BYTES_A64 ? A64_NOP : a64_load(code);
	const struct register_uses uses = register_uses(word);
	const bool is_load = word != A64_XPACLRI && !has_register(uses.read, LINK);

	if (is_load)
		emit(image, word);
	image->origin += ORIGIN_OURS;
	emit_push(image, X16, LINK);
	if (is_load) {
		emit_with(image, A64_MOV, LINK, 0, target_of(word));
		word = A64_MOV | LINK << 16 | (uint32_t)target_of(word);
	}
	emit_visit(image, IMAGE_TRUE_RETURN_ADDRESS, 0);
	emit_with(image, A64_LDR, X16, SP, 0);
	emit(image, word);
	if (word == A64_XPACLRI || has_register(uses.written, LINK))
		emit_with(image, A64_ADD | MACHINE_PUSH_BYTES << 10, SP, SP, 0);
	else
		emit_pop(image, ZERO, LINK);
}

/* The routine finds the register that a jump goes by on the stack, or else x0. */
void arch_write_leap_probe(struct image *image, const struct leap *leap, const uint8_t *code,
			   size_t size)
{
	const bool jumps = leap->kind <= LEAP_RETURN && size >= WORD_BYTES_A64;
	const int by = jumps ? base_of(a64_load(code)) : 0;

	image->origin += ORIGIN_OURS;
	emit_push(image, X16, by == ZERO ? LINK : by);
	emit_visit(image, IMAGE_LEAP, leap->kind);
	emit_pop(image, X16, ZERO);
	image->origin -= ORIGIN_OURS;
}
