/* The pieces that aarch64 stubs are made of. The image lies at the start of a page. */
#ifndef COLLECTOR_INSTRUMENT_ARCH_AARCH64_EMIT_H
#define COLLECTOR_INSTRUMENT_ARCH_AARCH64_EMIT_H

#include "collector/instrument/arch/aarch64/forms.h"
#include "collector/instrument/arch/arch.h"
#include "collector/protocol/plan.h"

static inline uint32_t here(const struct image *image)
{
	return (uint32_t)image->code.count;
}

static inline void emit(struct image *image, uint32_t word)
{
	image_add(image, &word, sizeof(word));
}

/* An instruction with its target, base and second registers. */
static inline void emit_with(struct image *image, uint32_t opcode, int target, int base, int second)
{
	emit(image, opcode | (uint32_t)(target | base << 5 | second << 16));
}

static inline void emit_push(struct image *image, int first, int second)
{
	emit_with(image, 0xa9bf0000 | (uint32_t)second << 10, first, SP, 0);
	image->origin += ORIGIN_PUSH;
}

static inline void emit_pop(struct image *image, int first, int second)
{
	emit_with(image, 0xa8c10000 | (uint32_t)second << 10, first, SP, 0);
	image->origin -= ORIGIN_PUSH;
}

/* A branch whose distance arch_link fills in. Returns its end. */
static inline uint32_t emit_blank(struct image *image, uint32_t branch)
{
	emit(image, branch);
	return here(image);
}

static inline void emit_branch(struct image *image, uint32_t branch, uint32_t to)
{
	arch_link(image, emit_blank(image, branch), to);
}

/* stubs.c. The routine goes on at what is written next. */
void emit_visit(struct image *image, enum image_word routine, uint32_t what);

/* moving.c, for struct arch. */
void write_unsigning(struct image *image, const uint8_t *code);
void write_checked_jump(struct image *image, const uint8_t *code, uint64_t slot, uint32_t stub);

#endif
