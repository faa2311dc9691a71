/*
 * Tells a leap from the ordinary code that also sets the stack pointer: an epilogue, the end of a
 * variable-length array, or a switch between fibers, which saves the old pointer first. Taking one
 * of those for a leap would cost a probe, but not change the program.
 */
#include "collector/instrument/arch/leap.h"

#include "collector/instrument/arch/x86_64/zydis.h"

#include <string.h>

enum { RAX, RCX, RBX = 3, RSP = 4, RBP = 5, REGISTERS = 16, OTHER = REGISTERS, WORD = 8 };
enum { EXECVE = 59, PRCTL = 157, SECCOMP = 317, EXECVEAT = 322, UNKNOWN_NUMBER = -1 };
enum { PROLOGUE_BYTES = 64, MOST_BEFORE_BYTES = 256, MOST_AFTER = 32 };

/* Where a register's value has come from. */
enum origin {
	FROM_UNKNOWN,
	FROM_FRAME,  /* it points into the function's own frame */
	FROM_SPILL,  /* it was stored there */
	FROM_BUFFER, /* it was stored anywhere else */
	FROM_TABLE,  /* as a switch statement's target is */
	FROM_NEW_STACK,
};

struct course {
	enum origin origins[REGISTERS + 1];
	int64_t offsets[REGISTERS + 1]; /* on the new stack */
	bool has_saved;			/* the old stack pointer */
	/* After the load. Offsets count from the pointer that was loaded. */
	enum origin stack_origin;
	bool is_from_rcx, is_by_lea, has_written;
	int64_t stack, written;
};

uint64_t arch_next_possible_leap(struct stretch stretch, uint64_t from)
{
	for (uint64_t at = from; at + 1 < stretch.size; at++) {
		uint32_t bytes;
		uint8_t rm;

		if (stretch.code[at] == 0x0f && stretch.code[at + 1] == 0x05)
			return at;
		if (at + sizeof(bytes) > stretch.size)
			continue;
		memcpy(&bytes, stretch.code + at, sizeof(bytes));
		/* REX.W, then mov or lea with rsp in the reg field, or mov with it in the other. */
		if ((bytes & 0x38f9fc) != 0x208948 && (bytes & 0xc7fff9) != 0xc48948)
			continue;
		rm = bytes >> 16 & 7;
		if (stretch.code[at + 1] == 0x8d ? bytes & 1 || (rm != RSP && rm != RBP) :
						   (bytes & 0xf8ff00) != 0xe08900 || rm == RSP)
			return at;
	}
	return stretch.size;
}

static int number_or_other(ZydisRegister part)
{
	int number = zydis_register_number(part);

	return number < 0 ? OTHER : number;
}

static int register_in(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_or_other(operand->reg.value) :
							      OTHER;
}

static int base_in(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? number_or_other(operand->mem.base) :
							    OTHER;
}

static enum origin origin_of(const struct course *course, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return course->origins[register_in(operand)];
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return course->origins[base_in(operand)];
	if (operand->mem.index && operand->mem.scale > 1)
		return FROM_TABLE;
	return course->origins[base_in(operand)] == FROM_FRAME ? FROM_SPILL : FROM_BUFFER;
}

static bool is_move(const struct full_instruction *full)
{
	return full->decoded.mnemonic == ZYDIS_MNEMONIC_MOV ||
	       full->decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
	       full->decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
}

/* Arithmetic leaves an origin as it is, since a saved pointer is often mixed with a secret. */
static void follow_value(struct course *course, const struct full_instruction *full)
{
	int to = register_in(&full->operands[0]);

	if (to == OTHER || to == RSP)
		return;
	if (is_move(full))
		course->origins[to] = origin_of(course, &full->operands[1]);
	else if (full->decoded.mnemonic == ZYDIS_MNEMONIC_POP)
		course->origins[to] = FROM_SPILL;
	else if (full->decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
		 origin_of(course, &full->operands[1]) == FROM_TABLE)
		course->origins[to] = FROM_TABLE;
}

static bool decode_at(struct stretch stretch, uint64_t at, struct full_instruction *full)
{
	*full = (struct full_instruction){ 0 };
	return at < stretch.size &&
	       zydis_decode_operands(stretch.code + at, stretch.size - at, full);
}

/* clang reaches a frame that it has both aligned and grown through rbx. */
static void follow_run(struct course *course, struct stretch stretch, uint64_t run, uint64_t at)
{
	static const uint8_t rsp_to_rbx[] = { 0x48, 0x89, 0xe3 };
	struct full_instruction full;

	course->origins[RSP] = course->origins[RBP] = FROM_FRAME;
	if (memmem(stretch.code, at < PROLOGUE_BYTES ? at : PROLOGUE_BYTES, rsp_to_rbx,
		   sizeof(rsp_to_rbx)))
		course->origins[RBX] = FROM_FRAME;
	for (; run < at && decode_at(stretch, run, &full); run += full.decoded.length) {
		int to = register_in(&full.operands[0]);
		int from = full.decoded.mnemonic == ZYDIS_MNEMONIC_LEA ?
				   base_in(&full.operands[1]) :
				   register_in(&full.operands[1]);

		course->has_saved |= is_move(&full) && from == RSP && to != RSP && to != RBP &&
				     at - run < MOST_BEFORE_BYTES;
		follow_value(course, &full);
	}
}

static bool writes(const struct full_instruction *full, int number)
{
	for (int i = 0; i < full->decoded.operand_count; i++)
		if (register_in(&full->operands[i]) == number &&
		    full->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			return true;
	return false;
}

static void take_from_new_stack(struct course *course, int to, int64_t offset)
{
	if (to == OTHER)
		return;
	course->origins[to] = FROM_NEW_STACK;
	course->offsets[to] = offset;
}

static void write_to_new_stack(struct course *course, int64_t offset)
{
	course->has_written = true;
	course->written = offset;
}

/* An instruction after the load. False if the stack pointer can no longer be told. */
static bool follow_new_stack(struct course *course, const struct full_instruction *full)
{
	const ZydisDecodedOperand *first = &full->operands[0], *second = &full->operands[1];
	ZydisMnemonic mnemonic = full->decoded.mnemonic;
	int to = register_in(first);

	follow_value(course, full);
	if (mnemonic == ZYDIS_MNEMONIC_POP && to != RSP) {
		take_from_new_stack(course, to, course->stack);
		course->stack += WORD;
	} else if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		write_to_new_stack(course, course->stack -= WORD);
	} else if (to == RSP && second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
		   (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)) {
		course->stack +=
			mnemonic == ZYDIS_MNEMONIC_ADD ? second->imm.value.s : -second->imm.value.s;
	} else if (to == RSP && mnemonic == ZYDIS_MNEMONIC_LEA && base_in(second) == RSP &&
		   !second->mem.index) {
		course->stack += second->mem.disp.value;
	} else if (writes(full, RSP)) {
		return false;
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV && base_in(second) == RSP) {
		take_from_new_stack(course, to, course->stack + second->mem.disp.value);
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV && base_in(first) == RSP) {
		write_to_new_stack(course, course->stack + first->mem.disp.value);
	}
	return course->stack > INT16_MIN && course->stack < INT16_MAX;
}

/* Without CET, gcc's unwinder ends in mov %rcx, %rsp and ret. */
static bool judge_return(const struct course *course, struct leap *leap)
{
	leap->offset = (int32_t)course->stack + WORD;
	leap->kind =
		course->has_written && course->written == course->stack ? LEAP_BACK : LEAP_RETURN;
	return leap->kind == LEAP_BACK || course->stack_origin == FROM_BUFFER ||
	       (course->is_from_rcx && !course->stack);
}

static bool judge_jump(const struct course *course, const ZydisDecodedOperand *target,
		       struct leap *leap)
{
	enum origin origin = origin_of(course, target);

	leap->offset = (int32_t)course->stack;
	leap->kind = origin == FROM_NEW_STACK &&
				     course->offsets[register_in(target)] == course->stack - WORD ?
			     LEAP_RETURN :
			     LEAP_BACK;
	return course->stack_origin == FROM_BUFFER || leap->kind == LEAP_RETURN ||
	       (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE && origin != FROM_TABLE &&
		!course->stack && !course->is_by_lea && course->stack_origin != FROM_FRAME);
}

static bool judge_ending(struct course *course, struct stretch stretch, uint64_t at,
			 struct leap *leap)
{
	struct full_instruction full;

	for (int i = 0; i < MOST_AFTER && decode_at(stretch, at, &full); i++) {
		if (full.decoded.mnemonic == ZYDIS_MNEMONIC_RET)
			return judge_return(course, leap);
		if (full.decoded.mnemonic == ZYDIS_MNEMONIC_JMP)
			return judge_jump(course, &full.operands[0], leap);
		if ((is_relative_branch(&full.decoded) && course->stack_origin != FROM_BUFFER) ||
		    full.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
		    !follow_new_stack(course, &full))
			return false;
		at += full.decoded.length;
	}
	return false;
}

static bool judge_system_call(struct stretch stretch, uint64_t run, uint64_t at, struct leap *leap)
{
	struct full_instruction full;
	int64_t number = UNKNOWN_NUMBER;

	for (; run < at && decode_at(stretch, run, &full); run += full.decoded.length)
		if (writes(&full, RAX) || full.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
			number = is_move(&full) && full.operands[1].type ==
							   ZYDIS_OPERAND_TYPE_IMMEDIATE ?
					 full.operands[1].imm.value.s :
					 UNKNOWN_NUMBER;
	leap->kind = LEAP_INTO_KERNEL;
	leap->is_any_call = number == UNKNOWN_NUMBER;
	return leap->is_any_call || number == PRCTL || number == SECCOMP || number == EXECVE ||
	       number == EXECVEAT;
}

bool arch_find_leap(struct stretch stretch, uint64_t run, uint64_t at, struct leap *leap)
{
	struct full_instruction load;
	const ZydisDecodedOperand *to = &load.operands[0], *from = &load.operands[1];
	struct course course = { 0 };

	*leap = (struct leap){ .address = stretch.address + at, .kind = LEAP_ANCHOR };
	if (!decode_at(stretch, at, &load))
		return false;
	if (load.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
		return judge_system_call(stretch, run, at, leap);
	if (!is_move(&load) || to->size != 64 || load.decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		return false;
	if (register_in(to) != RSP)
		return register_in(from) == RSP && to->type == ZYDIS_OPERAND_TYPE_MEMORY;
	if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || register_in(from) == RSP ||
	    (base_in(from) == RSP && from->mem.index))
		return false;
	follow_run(&course, stretch, run, at);
	course.stack_origin = origin_of(&course, from);
	if (course.stack_origin == FROM_TABLE)
		course.stack_origin = FROM_BUFFER;
	course.is_from_rcx = register_in(from) == RCX;
	course.is_by_lea = load.decoded.mnemonic == ZYDIS_MNEMONIC_LEA;
	return !course.has_saved && judge_ending(&course, stretch, at + load.decoded.length, leap);
}
