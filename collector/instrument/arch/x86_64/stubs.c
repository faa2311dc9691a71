/*
 * Writes x86-64 stubs. A head hands the probe its cell's kind and id, and the address of the body:
 *
 *	push $id; push %rax; lea body(%rip), %rax; jmp *probe(%rip)
 *
 * A counter needs nothing of the runtime unless the addition gives no carry:
 *
 *	push %rax; mov %fs:counters, %rax; add key(%rip), %rax; jnc renew; incq 8*id(%rax); pop %rax
 */
#include "collector/machine/x86_64/stubs.h"
#include "collector/instrument/arch/arch.h"
#include "collector/instrument/arch/leap.h"
#include "collector/instrument/arch/x86_64/relay.h"
#include "collector/instrument/arch/x86_64/zydis.h"
#include "collector/protocol/cells.h"
#include "collector/protocol/plan.h"

#include <string.h>

enum { STUB_ALIGNMENT = 16, INT3 = 0xcc, RETURN_ADDRESS_BYTES = 20 };

enum { RSP = 4, RDI = 7, BELOW_RED_ZONE_BYTES = BELOW_RED_ZONE_WORDS * 8 };

#define EMIT(image, ...) \
	image_add(image, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

static void emit_word(struct image *image, uint64_t value)
{
	image_add(image, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

/* The distance to an address in the module, from an instruction that goes on for more bytes. */
static void emit_distance(struct image *image, uint64_t target, size_t more)
{
	image_add_fixup(image, 0);
	emit_word(image, target - (image->code.count + sizeof(uint32_t) + more));
}

/* A distance for arch_link to fill in. Returns its end. */
static uint32_t emit_blank(struct image *image)
{
	emit_word(image, 0);
	return (uint32_t)image->code.count;
}

void arch_link(struct image *image, uint32_t link, uint32_t stub)
{
	memcpy(image->code.items + link - sizeof(uint32_t), &(uint32_t){ stub - link },
	       sizeof(uint32_t));
}

/* The distance to one of the words at the image's start, or before it. */
static void emit_image_word(struct image *image, int word)
{
	emit_word(image,
		  (uint64_t)word * sizeof(uint64_t) - (image->code.count + sizeof(uint32_t)));
}

/* A short jump back to an offset in this stub. */
static void emit_back(struct image *image, uint8_t opcode, uint32_t to)
{
	EMIT(image, opcode, (uint8_t)(to - (image->code.count + 2)));
}

/* Have the short jump that ends at from lead here. */
static void land_here(struct image *image, uint32_t from)
{
	image->code.items[from - 1] = (uint8_t)(image->code.count - from);
}

void arch_write_jump(struct image *image, uint64_t target)
{
	EMIT(image, 0xe9);
	emit_distance(image, target, 0);
}

void arch_write_slot_jump(struct image *image, uint64_t slot)
{
	EMIT(image, 0xff, 0x25);
	emit_distance(image, slot, 0);
}

void arch_write_stub_jump(struct image *image, uint32_t stub)
{
	EMIT(image, 0xe9);
	arch_link(image, emit_blank(image), stub);
}

void arch_write_landing_pad(struct image *image)
{
	EMIT(image, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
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
	arch_write_landing_pad(image); /* for a relay, after RETURN_ADDRESS_BYTES */
}

void stubs_write_relayed(struct image *image, uint64_t entry, uint64_t relay)
{
	uint32_t to_unrelayed, to_call;

	EMIT(image, 0x80, 0x3d); /* cmpb $0xe9, entry(%rip); jne unrelayed */
	emit_distance(image, entry, 1);
	EMIT(image, 0xe9, 0x75, 0);
	to_unrelayed = (uint32_t)image->code.count;
	EMIT(image, 0x50); /* push %rax; lea call(%rip), %rax; mov %rax, -8(%rsp); pop %rax */
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x48, 0x8d, 0x05);
	to_call = emit_blank(image);
	EMIT(image, 0x48, 0x89, 0x44, 0x24, 0xf8, 0x58);
	image->origin -= ORIGIN_PUSH;
	arch_write_jump(image, relay);
	land_here(image, to_unrelayed);
	arch_link(image, to_call, (uint32_t)image->code.count + RETURN_ADDRESS_BYTES);
}

static void emit_moved(struct image *image, const ZydisDecodedInstruction *instruction,
		       const uint8_t *code, uint64_t address, uint32_t *link)
{
	bool is_call = instruction->mnemonic == ZYDIS_MNEMONIC_CALL;
	uint64_t target = relative_target(instruction, address);
	size_t head =
		is_rip_relative(instruction) ? instruction->raw.disp.offset : instruction->length;
	size_t start;

	if (is_call)
		emit_return_address(image, address + instruction->length);
	if (is_relative_branch(instruction) || link) {
		if (is_call || instruction->mnemonic == ZYDIS_MNEMONIC_JMP)
			EMIT(image, 0xe9);
		else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV)
			EMIT(image, code[0], 0x8d, code[2]); /* lea, into the same register */
		else
			EMIT(image, 0x0f, 0x80 | (instruction->opcode & 0x0f));
		if (link)
			*link = emit_blank(image);
		else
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

size_t arch_write_moved(struct image *image, const uint8_t *code, size_t size, uint64_t address,
			uint32_t *link)
{
	ZydisDecodedInstruction instruction;

	if (!zydis_decode(code, size, &instruction))
		return 0;
	emit_moved(image, &instruction, code, address, link);
	return instruction.length;
}

/*
 * A copy of the word is made below the red zone, and the instruction gets (%rsp) as its operand.
 * Nothing else here changes a register or the flags.
 */
void arch_write_true_read(struct image *image, const uint8_t *code, size_t size)
{
	enum { BELOW = BELOW_RED_ZONE_WORDS * sizeof(uint64_t), WITH_SIB = 4, REG_FIELD = 0x38 };
	ZydisDecodedInstruction read;
	size_t after;

	if (!zydis_decode(code, size, &read))
		return;
	image->origin += ORIGIN_OURS;
	EMIT(image, 0x48, 0x8d, 0xa4, 0x24); /* lea -BELOW(%rsp), %rsp */
	emit_word(image, -(uint64_t)BELOW);
	image->origin += ORIGIN_BELOW_RED_ZONE;
	EMIT(image, 0x48, 0x89, 0x04, 0x24); /* mov %rax, (%rsp); mov the word, %rax */
	if (read.raw.modrm.rm == WITH_SIB)
		EMIT(image, 0x48, 0x8b, 0x84, 0x24);
	else
		EMIT(image, 0x48, 0x8b, 0x85);
	emit_word(image,
		  (uint64_t)read.raw.disp.value + (read.raw.modrm.rm == WITH_SIB ? BELOW : 0));
	EMIT(image, 0x48, 0x87, 0x04, 0x24, 0xff, 0x15); /* xchg %rax, (%rsp); call *true(%rip) */
	emit_image_word(image, IMAGE_TRUE_RETURN_ADDRESS);

	after = read.length - read.raw.imm[0].size / 8;
	image_add(image, code, read.raw.modrm.offset);
	EMIT(image, (code[read.raw.modrm.offset] & REG_FIELD) | WITH_SIB, 0x24);
	image_add(image, code + after, read.length - after);
	EMIT(image, 0x48, 0x8d, 0xa4, 0x24); /* lea BELOW(%rsp), %rsp */
	emit_word(image, BELOW);
}

/* lea offset(%rsp), into a register below r8. */
static void emit_stack_address(struct image *image, int to, int64_t offset)
{
	EMIT(image, 0x48, 0x8d, (uint8_t)(0x84 | to << 3), 0x24);
	emit_word(image, (uint64_t)offset);
}

/* The same instruction, but into rdi, which also stands in for the rsp that has been moved. */
static void emit_load_into_rdi(struct image *image, const ZydisDecodedInstruction *load,
			       const uint8_t *code, uint64_t address)
{
	uint8_t copy[ZYDIS_MAX_INSTRUCTION_LENGTH];

	memcpy(copy, code, load->length);
	copy[load->raw.modrm.offset] |= load->opcode == 0x89 ? RDI : RDI << 3;
	if (load->attributes & ZYDIS_ATTRIB_HAS_SIB && load->raw.sib.base == RSP &&
	    !load->raw.rex.B) {
		emit_stack_address(image, RDI, BELOW_RED_ZONE_BYTES);
		copy[load->raw.sib.offset] |= RDI;
	}
	emit_moved(image, load, copy, address, NULL);
}

void arch_write_leap_probe(struct image *image, const struct leap *leap, const uint8_t *code,
			   size_t size)
{
	const uint8_t origin = image->origin;
	ZydisDecodedInstruction load;

	if (leap->kind != LEAP_INTO_KERNEL && !zydis_decode(code, size, &load))
		return;
	image->origin += ORIGIN_OURS;
	emit_stack_address(image, RSP, -BELOW_RED_ZONE_BYTES);
	image->origin += ORIGIN_BELOW_RED_ZONE;
	EMIT(image, 0x48, 0x89, 0x3c, 0x24); /* mov %rdi, (%rsp) */
	if (leap->kind == LEAP_ANCHOR)
		emit_stack_address(image, RDI, BELOW_RED_ZONE_BYTES);
	else if (leap->kind != LEAP_TO_BUFFER && leap->kind != LEAP_INTO_KERNEL)
		emit_load_into_rdi(image, &load, code, leap->address);
	EMIT(image, 0xff, 0x15); /* call *leap(%rip); nopl offset and kind(%rax); restore rdi */
	emit_image_word(image, IMAGE_LEAP);
	EMIT(image, 0x0f, 0x1f, 0x80);
	emit_word(image, (uint64_t)leap->offset << 8 | leap->kind);
	EMIT(image, 0x48, 0x8b, 0x3c, 0x24);
	emit_stack_address(image, RSP, BELOW_RED_ZONE_BYTES);
	image->origin = origin;
}

void arch_begin_image(struct image *image)
{
	image_add(image, (uint64_t[IMAGE_WORDS]){ 0 }, sizeof(uint64_t[IMAGE_WORDS]));
}

struct stub_places arch_begin_stub(struct image *image, uint32_t id)
{
	while (image->code.count % STUB_ALIGNMENT)
		EMIT(image, INT3);
	return (struct stub_places){ .start = (uint32_t)image->code.count, .id = id };
}

/* The routine finds the word on the stack, and goes on at what is written next. */
static void write_visit(struct image *image, struct stub_places *stub, enum image_word routine,
			uint32_t word)
{
	if (stub->to_body)
		arch_link(image, stub->to_body, (uint32_t)image->code.count);
	image->origin = ORIGIN_OURS;
	EMIT(image, 0x68);
	emit_word(image, word);
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x50);
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x48, 0x8d, 0x05);
	stub->to_body = emit_blank(image);
	EMIT(image, 0xff, 0x25);
	emit_image_word(image, routine);
}

void arch_write_head(struct image *image, struct stub_places *stub, enum stub_head head)
{
	write_visit(image, stub,
		    stub->cache		      ? IMAGE_CACHING_PROBE :
		    head & HEAD_WITH_TRIGGERS ? IMAGE_TRIGGER_PROBE :
						IMAGE_PROBE,
		    (head & HEAD_WITH_SITE ? CELL_TAIL : CELL_ENTER) << CELL_FUNCTION_BITS |
			    stub->id);
}

/* What follows is called through a pointer. */
void arch_write_allocator(struct image *image, struct stub_places *stub, uint32_t role)
{
	write_visit(image, stub, IMAGE_ALLOCATOR, role);
	arch_link(image, stub->to_body, (uint32_t)image->code.count);
	stub->to_body = 0;
	image->origin = ORIGIN_OURS;
	arch_write_landing_pad(image);
}

void arch_write_capture(struct image *image, struct stub_places *stub, uint32_t what)
{
	write_visit(image, stub, IMAGE_CAPTURE, what);
}

void arch_write_counter(struct image *image, struct stub_places *stub, bool may_be_removed)
{
	stub->counter = (uint32_t)image->code.count;
	/* A sample lands after the instruction that took the time: here, the program's own call. */
	image->origin = stub->counter == stub->start ? 0 : ORIGIN_OURS;
	EMIT(image, 0x50);
	image->origin = ORIGIN_OURS + ORIGIN_PUSH;
	EMIT(image, 0x64, 0x48, 0x8b, 0x04, 0x25);
	image_add_fixup(image, FIXUP_COUNTERS);
	emit_word(image, 0);
	EMIT(image, 0x48, 0x03, 0x05);
	emit_image_word(image, -1);
	EMIT(image, 0x73, 0);
	stub->to_renew = (uint32_t)image->code.count;
	EMIT(image, 0x48, 0xff, 0x80);
	emit_word(image, stub->id * sizeof(uint64_t));
	if (may_be_removed) {
		EMIT(image, 0x66, 0x83, 0xb8); /* cmpw $0, 8*id(%rax); je check */
		emit_word(image, stub->id * sizeof(uint64_t));
		EMIT(image, 0, 0x74, 0);
		stub->to_check = (uint32_t)image->code.count;
	}
	EMIT(image, 0x58);
}

/* The cache's index counts down from the counters' key, from 1. */
void arch_write_cached_counter(struct image *image, struct stub_places *stub, uint32_t cache,
			       bool may_be_removed)
{
	stub->cache = cache;
	image->origin = ORIGIN_OURS;
	EMIT(image, 0x50);
	image->origin += ORIGIN_PUSH;
	EMIT(image, 0x48, 0x69, 0x44, 0x24,
	     0x08); /* imul $1 << bits, 8(%rsp), %rax; xor cache(%rip), %rax */
	emit_word(image, 1 << CACHE_ID_BITS);
	EMIT(image, 0x48, 0x33, 0x05);
	emit_image_word(image, -1 - (int)cache);
	EMIT(image, 0x74,
	     0); /* jz head: a new fiber's return address of 0 matches an empty cache */
	stub->to_head[2] = (uint32_t)image->code.count;
	EMIT(image, 0x48, 0x3d); /* cmp $1 << bits, %rax; jae head */
	emit_word(image, 1 << CACHE_ID_BITS);
	EMIT(image, 0x73, 0);
	stub->to_head[0] = (uint32_t)image->code.count;
	EMIT(image, 0xc1, 0xe0, 3, 0x64, 0x48, 0x03, 0x04,
	     0x25); /* shl $3, %eax; add %fs:counters, %rax */
	image_add_fixup(image, FIXUP_COUNTERS);
	emit_word(image, 0);
	EMIT(image, 0x48, 0x03, 0x05); /* add key(%rip), %rax; jnc head; incq (%rax); pop %rax */
	emit_image_word(image, -1);
	EMIT(image, 0x73, 0);
	stub->to_head[1] = (uint32_t)image->code.count;
	if (may_be_removed) {
		EMIT(image, 0x66, 0x83, 0x38, 0, 0x74, 0); /* cmpw $0, (%rax); je head */
		stub->to_head[3] = (uint32_t)image->code.count;
	}
	EMIT(image, 0x48, 0xff, 0x00, 0x58);
}

static void end_cached_stub(struct image *image, struct stub_places stub)
{
	for (size_t i = 0; i < sizeof(stub.to_head) / sizeof(*stub.to_head); i++)
		if (stub.to_head[i])
			land_here(image, stub.to_head[i]);
	image->origin = ORIGIN_OURS + ORIGIN_PUSH;
	EMIT(image, 0x58);
	arch_write_head(image, &stub, HEAD_PLAIN);
	emit_image_word(image, -1 - (int)stub.cache);
	arch_link(image, stub.to_body, (uint32_t)image->code.count);
	image->origin = ORIGIN_OURS;
	emit_back(image, 0xeb, stub.body);
}

void arch_end_stub(struct image *image, const struct stub_places *stub)
{
	if (stub->cache)
		end_cached_stub(image, *stub);
	if (stub->to_body)
		arch_link(image, stub->to_body, stub->body);
	if (stub->to_renew) {
		land_here(image, stub->to_renew);
		image->origin = ORIGIN_OURS + ORIGIN_PUSH;
		EMIT(image, 0x58);
		image->origin = ORIGIN_OURS;
		EMIT(image, 0xff, 0x15); /* call *renew(%rip); jnz counter; jmp body */
		emit_image_word(image, IMAGE_RENEW_COUNTERS);
		emit_back(image, 0x75, stub->counter);
		emit_back(image, 0xeb, stub->body);
	}
	if (stub->to_check) {
		land_here(image, stub->to_check);
		image->origin = ORIGIN_OURS + ORIGIN_PUSH;
		EMIT(image, 0xb8); /* mov $id, %eax; call *check(%rip); jmp to the counter's pop */
		emit_word(image, stub->id);
		EMIT(image, 0xff, 0x15);
		emit_image_word(image, IMAGE_CHECK_COUNTER);
		emit_back(image, 0xeb, stub->to_check);
	}
}
