/* Reads and sets an aarch64 thread's registers, and lays out a signal frame as the kernel does. */
#include "collector/monitor/arch/aarch64/state.h"
#include "collector/runtime/arch/aarch64/finisher.h"
#include "collector/runtime/arch/binary.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#ifndef HWCAP_PACA
#define HWCAP_PACA (1 << 30)
#endif

/* The kernel's headers have these, but clash with the C library's, or are too old. */
enum { SET_OF_STREAMING = 0x40b, SET_OF_MATRIX = 0x40c, SET_OF_SHADOW_STACK = 0x410 };

/* How ptrace begins the scalable vectors, and the matrix. */
struct vector_head {
	uint32_t size, most_size;
	uint16_t vector_bytes, most_vector_bytes;
	uint16_t flags, reserved;
};

enum {
	VECTORS_ARE_SCALABLE = 1, /* among those flags; else a struct user_fpsimd_struct follows */
	VECTOR_REGISTERS = 32,
	PREDICATE_REGISTERS = 17, /* with the first-fault register */
	NO_SUCH_STACK_FLAGS = 0xff,
	BRANCH_TYPE = 3 << 10, /* in PSTATE: the next instruction must be a landing pad */
	/* glibc's descriptor ends at the thread pointer. None is smaller than this. */
	DESCRIPTOR_BYTES = 0x700,
};

/* The function is in x19, the parking in x20, errno in x21 and x22, and the frame in x23. */
__asm__(".pushsection .rodata; .globl trampoline_start, trampoline_finish, trampoline_end;"
	".hidden trampoline_start, trampoline_finish, trampoline_end; .p2align 2;"
	"trampoline_start:"
	"	blr x19; mov x19, x0; str w21, [x22];"
	"	ldrb w1, [x20]; add w1, w1, #1; strb w1, [x20];"
	"	mov x0, #0; mov x1, #0; add x2, x20, #8; mov x3, #0;"
	"	mov x8, #73; svc #0;"		    /* ppoll */
	"	mov sp, x23; mov x8, #139; svc #0;" /* rt_sigreturn */
	"trampoline_finish:" FINISHER_BODY FINISHER_END "trampoline_end: .popsection");

static bool has_scalable_vectors(void)
{
	return getauxval(AT_HWCAP) & HWCAP_SVE;
}

struct cpu_facts cpu_facts(void)
{
	return (struct cpu_facts){
		.trampoline = trampoline_start,
		.trampoline_bytes = (uintptr_t)trampoline_end - (uintptr_t)trampoline_start,
		.finisher_offset = (uintptr_t)trampoline_finish - (uintptr_t)trampoline_start,
		.finisher_spoils_registers = true,
		.instruction_alignment = WORD_BYTES_A64,
		.state_bytes = sizeof(struct user_regs_struct),
		.vector_set = has_scalable_vectors() ? NT_ARM_SVE : NT_FPREGSET,
		.red_zone_bytes = MACHINE_STOPPED_CALL_DEPTH,
		.site_bytes = SITE_BYTES,
		.site_return_offset = MACHINE_SITE_CALL_BYTES,
	};
}

static bool read_set(uint32_t tid, int set, void *bytes, size_t size)
{
	return !ptrace(PTRACE_GETREGSET, tid, set, &(struct iovec){ bytes, size });
}

void cpu_complete(struct cpu_state *state, uint32_t tid)
{
	read_set(tid, NT_ARM_TLS, &state->words[THREAD_POINTER], sizeof(uint64_t));
	history_recover(state, tid);
}

uint64_t cpu_register(const struct cpu_state *state, int number)
{
	return state->words[number];
}

uint64_t cpu_thread_descriptor(const struct cpu_state *state)
{
	return state->words[THREAD_POINTER] - DESCRIPTOR_BYTES;
}

uint64_t cpu_next_address(const struct cpu_state *state)
{
	return state->words[PC];
}

void cpu_move(struct cpu_state *state, uint64_t address)
{
	state->words[PC] = address;
	state->words[PSTATE] &= ~(uint64_t)BRANCH_TYPE;
	if (state->words[PHASE] == PHASE_BEFORE)
		state->words[PHASE] = PHASE_BEFORE_BY_HAND;
}

void cpu_set_link(struct cpu_state *state, uint64_t address)
{
	state->words[LINK] = address;
}

/* Ordinary code may not run in streaming mode, and a forged frame fails with a shadow stack. */
bool cpu_can_call(uint32_t tid)
{
	struct vector_head streaming = { 0 }, matrix = { 0 };
	uint64_t shadow_features = 0;

	read_set(tid, SET_OF_STREAMING, &streaming, sizeof(streaming));
	read_set(tid, SET_OF_MATRIX, &matrix, sizeof(matrix));
	read_set(tid, SET_OF_SHADOW_STACK, &shadow_features, sizeof(shadow_features));
	return !(streaming.flags & VECTORS_ARE_SCALABLE) && matrix.size <= sizeof(matrix) &&
	       !shadow_features;
}

static size_t round_to_16(size_t bytes)
{
	return (bytes + 15) & -(size_t)16;
}

static void write_fixed_vectors(uint8_t *record, const uint8_t *vectors, size_t stride,
				const uint8_t *status_and_control)
{
	struct fpsimd_context fixed = { { FPSIMD_MAGIC, sizeof(fixed) } };

	memcpy(&fixed.fpsr, status_and_control, sizeof(fixed.fpsr));
	memcpy(&fixed.fpcr, status_and_control + sizeof(fixed.fpsr), sizeof(fixed.fpcr));
	for (size_t i = 0; i < VECTOR_REGISTERS; i++)
		memcpy(&fixed.vregs[i], vectors + i * stride, sizeof(*fixed.vregs));
	memcpy(record, &fixed, sizeof(fixed));
}

/* The room is zeroes, which end the records. False if they do not fit. */
static bool write_records(uint8_t *room, size_t room_bytes, const uint8_t *vectors, size_t size)
{
	struct sve_context scalable = { { SVE_MAGIC } };
	struct vector_head head = { 0 };
	size_t bytes;

	if (size < sizeof(struct user_fpsimd_struct) + (has_scalable_vectors() ? sizeof(head) : 0))
		return false;
	if (has_scalable_vectors()) {
		memcpy(&head, vectors, sizeof(head));
		vectors += sizeof(head);
	}
	if (!(head.flags & VECTORS_ARE_SCALABLE)) {
		write_fixed_vectors(room, vectors, sizeof(__uint128_t),
				    vectors + offsetof(struct user_fpsimd_struct, fpsr));
		return true;
	}
	bytes = (size_t)head.vector_bytes * VECTOR_REGISTERS +
		(size_t)head.vector_bytes / 8 * PREDICATE_REGISTERS;
	scalable.head.size = (uint32_t)round_to_16(sizeof(scalable) + bytes);
	scalable.vl = head.vector_bytes;
	if (head.size > size ||
	    sizeof(struct fpsimd_context) + scalable.head.size + sizeof(scalable.head) > room_bytes)
		return false;
	write_fixed_vectors(room, vectors, head.vector_bytes, vectors + round_to_16(bytes));
	room += sizeof(struct fpsimd_context);
	memcpy(room, &scalable, sizeof(scalable));
	memcpy(room + sizeof(scalable), vectors, bytes);
	return true;
}

/* The kernel fails to set such a signal stack, and so leaves the thread's as it is. */
size_t cpu_write_frame(uint8_t *frame, size_t capacity, uint64_t address,
		       const struct cpu_state *state, const uint8_t *vectors, size_t vector_bytes,
		       uint64_t signal_mask)
{
	ucontext_t context = { .uc_stack.ss_flags = NO_SUCH_STACK_FLAGS };
	mcontext_t *registers = &context.uc_mcontext;

	(void)address;
	if (capacity < sizeof(siginfo_t) + sizeof(context) ||
	    !write_records(registers->__reserved, sizeof(registers->__reserved), vectors,
			   vector_bytes))
		return 0;
	memcpy(registers->regs, state->words, sizeof(registers->regs));
	registers->sp = state->words[SP];
	registers->pc = state->words[PC];
	registers->pstate = state->words[PSTATE];
	memcpy(&context.uc_sigmask, &signal_mask, sizeof(signal_mask));
	memset(frame, 0, sizeof(siginfo_t));
	memcpy(frame + sizeof(siginfo_t), &context, sizeof(context));
	return sizeof(siginfo_t) + sizeof(context);
}

void cpu_begin_call(struct cpu_state *state, const struct cpu_call *call)
{
	cpu_move(state, call->trampoline);
	state->words[SP] = call->stack & -UINT64_C(16);
	memcpy(&state->words[X0], call->arguments, sizeof(call->arguments));
	state->words[X19] = call->function;
	state->words[X20] = call->parking;
	state->words[X21] = (uint32_t)call->errno_value;
	state->words[X22] = call->errno_address;
	state->words[X23] = call->frame;
}

uint64_t cpu_call_result(const struct cpu_state *state)
{
	return state->words[X19];
}

/* bl, or blr with or without authentication. */
bool cpu_follows_call(const uint8_t bytes[CPU_CALL_BYTES])
{
	uint32_t last = a64_load(bytes + CPU_CALL_BYTES - WORD_BYTES_A64);

	return (last & 0xfc000000) == A64_BL || (last & 0xfefff000) == A64_BLR;
}

/* paciaz, paciasp, pacibz or pacibsp; or any other way of signing x30. */
bool cpu_signs_return_address(const uint8_t *code, size_t size)
{
	if (!(getauxval(AT_HWCAP) & HWCAP_PACA))
		return false;
	for (size_t at = 0; at + WORD_BYTES_A64 <= size; at += WORD_BYTES_A64)
		if ((a64_load(code + at) & 0xffffff9f) == 0xd503231f ||
		    (a64_load(code + at) & 0xffff001f) == 0xdac1001e)
			return true;
	return false;
}

uint64_t cpu_site_word(const uint8_t code[CPU_SITE_CODE_BYTES], uint64_t site)
{
	return memcmp(code, &(uint64_t){ SITE_FIRST_WORDS }, sizeof(uint64_t)) ?
		       0 :
		       site + a64_load(code + SITE_DISTANCE_OFFSET);
}
