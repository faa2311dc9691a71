/*
 * Writes the heads and counters of aarch64 stubs. machine/aarch64/stubs.h shows a head. A counter
 * needs nothing of the runtime unless the sum of the thread's word and the key gives no carry.
 */
#include "collector/instrument/arch/aarch64/emit.h"
#include "collector/protocol/cells.h"

#define B_IF_ZERO 0x54000000U
#define B_IF_NOT_ZERO 0x54000001U
#define B_IF_NO_CARRY 0x54000003U

enum { STUB_ALIGNMENT = 16, VISIT_BYTES = 20 };

void arch_link(struct image *image, uint32_t link, uint32_t stub)
{
	uint8_t *code = image->code.items + link - WORD_BYTES_A64;
	const uint32_t word = a64_load(code), distance = stub - (link - WORD_BYTES_A64);

	a64_store(code, is_long_branch(word) ?
				a64_branch(word, distance) :
				word | a64_field(distance, 2, conditional_bits(word)) << 5);
}

void arch_write_stub_jump(struct image *image, uint32_t stub)
{
	emit_branch(image, A64_B, stub);
}

/* Stubs lie in pages that BTI does not guard. */
void arch_write_landing_pad(struct image *image)
{
	(void)image;
}

static void emit_image_start(struct image *image, int to)
{
	emit(image, a64_with_adr_distance(A64_ADRP | (uint32_t)to,
					  -(uint64_t)(here(image) / ADRP_PAGE_BYTES)));
}

void emit_visit(struct image *image, enum image_word routine, uint32_t what)
{
	emit_push(image, X17, LINK);
	emit(image, a64_with_adr_distance(A64_ADR | X17, VISIT_BYTES));
	emit_image_start(image, X16);
	emit_with(image, A64_LDR | routine << 10, X16, X16, 0);
	emit_with(image, A64_BR, 0, X16, 0);
	emit(image, what);
	image->origin -= ORIGIN_PUSH;
}

void arch_begin_image(struct image *image)
{
	image_add(image, (uint64_t[IMAGE_WORDS]){ 0 }, sizeof(uint64_t[IMAGE_WORDS]));
}

struct stub_places arch_begin_stub(struct image *image, uint32_t id)
{
	while (here(image) % STUB_ALIGNMENT)
		emit(image, 0);
	return (struct stub_places){ .start = here(image), .id = id };
}

static void write_visit(struct image *image, struct stub_places *stub, enum image_word routine,
			uint32_t what)
{
	image->origin = ORIGIN_OURS;
	if (!stub->has_head)
		emit(image, A64_NOP);
	stub->has_head = true;
	emit_visit(image, routine, what);
}

void arch_write_head(struct image *image, struct stub_places *stub, enum stub_head head)
{
	write_visit(image, stub, head & HEAD_WITH_TRIGGERS ? IMAGE_TRIGGER_PROBE : IMAGE_PROBE,
		    (head & HEAD_WITH_SITE ? CELL_TAIL : CELL_ENTER) << CELL_FUNCTION_BITS |
			    stub->id);
}

void arch_write_allocator(struct image *image, struct stub_places *stub, uint32_t role)
{
	write_visit(image, stub, IMAGE_ALLOCATOR, role);
}

void arch_write_capture(struct image *image, struct stub_places *stub, uint32_t what)
{
	write_visit(image, stub, IMAGE_CAPTURE, what);
}

/* A signal handler that counts in between fails the store, so no call is lost. */
static void emit_increment(struct image *image, uint32_t id)
{
	uint32_t again;

	emit(image, 0x52800000 | a64_field(id, 0, 16) << 5 | X17); /* movz w17, low */
	emit(image, 0x72a00000 | id >> 16 << 5 | X17);		   /* movk w17, high, lsl #16 */
	emit_with(image, 0x8b000c00, X15, X15, X17);		   /* add x15, x15, x17, lsl #3 */
	again = here(image);
	emit_with(image, 0xc85f7c00, X17, X15, 0); /* ldxr x17, [x15] */
	emit_with(image, A64_ADD | 1 << 10, X17, X17, 0);
	emit_with(image, 0xc8007c00, X17, X15, X16); /* stxr w16, x17, [x15] */
	emit_branch(image, 0x35000000 | X16, again); /* cbnz w16 */
}

void arch_write_counter(struct image *image, struct stub_places *stub, bool may_be_removed)
{
	if (stub->has_head)
		stub->to_body = emit_blank(image, A64_B);
	stub->counter = here(image);
	/* A sample lands after the instruction that took the time: here, the program's own call. */
	image->origin = stub->has_head ? ORIGIN_OURS : 0;
	emit_push(image, X15, X17);
	image->origin = ORIGIN_OURS + ORIGIN_PUSH;
	emit_image_start(image, X16);
	emit_with(image, A64_LDR | IMAGE_COUNTERS_OFFSET << 10, X15, X16, 0);
	emit(image, 0xd53bd040 | X17);		     /* mrs x17, tpidr_el0 */
	emit_with(image, 0xf8606800, X15, X17, X15); /* ldr x15, [x17, x15] */
	emit_with(image, 0xf85f8000, X17, X16, 0);   /* ldur x17, [x16, #-8] */
	emit_with(image, 0xab000000, X15, X15, X17); /* adds x15, x15, x17 */
	stub->to_renew = emit_blank(image, B_IF_NO_CARRY);
	emit_increment(image, stub->id);
	if (may_be_removed)
		emit_with(image, 0xf2403c00, ZERO, X17, 0); /* tst x17, #0xffff */
	emit_pop(image, X15, X17);
	if (may_be_removed)
		stub->to_check = emit_blank(image, B_IF_ZERO);
}

/* The probe looks every caller up, and sees by itself when the session is over. */
void arch_write_cached_counter(struct image *image, struct stub_places *stub, uint32_t cache,
			       bool may_be_removed)
{
	(void)cache;
	(void)may_be_removed;
	arch_write_head(image, stub, HEAD_PLAIN);
}

void arch_end_stub(struct image *image, const struct stub_places *stub)
{
	if (stub->to_body)
		arch_link(image, stub->to_body, stub->body);
	if (stub->to_renew) {
		arch_link(image, stub->to_renew, here(image));
		image->origin = ORIGIN_OURS + ORIGIN_PUSH;
		emit_pop(image, X15, X17);
		emit_visit(image, IMAGE_RENEW_COUNTERS, 0);
		emit_branch(image, B_IF_NOT_ZERO, stub->counter);
		emit_branch(image, A64_B, stub->body);
	}
	if (stub->to_check) {
		arch_link(image, stub->to_check, here(image));
		emit_visit(image, IMAGE_CHECK_COUNTER, stub->id);
		emit_branch(image, A64_B, stub->body);
	}
}
