/* Reads and sets an x86-64 thread's registers, and lays out a signal frame as the kernel does. */
#include "collector/machine/x86_64/stubs.h"
#include "collector/monitor/arch/x86_64/state.h"
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/arch/x86_64/finisher.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/user.h>

enum {
	CONTEXT_BYTES = 512, /* room for the kernel's ucontext, and for its siginfo */
	CONTEXT_HAS_ALL = 7, /* UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS */
	NO_SUCH_STACK_FLAGS = 0xff,
	SOFTWARE_BYTES_OFFSET = 464,
	FEATURES_OFFSET = 512,
	LEAST_VECTOR_BYTES = 576,
	DIRECTION_FLAG = 0x400,
};

/* The function is in rbx, the parking in r12, errno in r13 and r14, and the frame in r15. */
__asm__(".pushsection .rodata; .globl trampoline_start, trampoline_finish, trampoline_end;"
	".hidden trampoline_start, trampoline_finish, trampoline_end;"
	"trampoline_start:"
	"	call *%rbx; mov %rax, %rbx; mov %r13d, (%r14); incb (%r12);"
	"	xor %edi, %edi; xor %esi, %esi; lea 8(%r12), %rdx; xor %r10d, %r10d;"
	"	mov $271, %eax; syscall;"		 /* ppoll */
	"	mov %r15, %rsp; mov $15, %eax; syscall;" /* rt_sigreturn */
	"trampoline_finish:" FINISHER_BODY FINISHER_END "trampoline_end: .popsection");

struct cpu_facts cpu_facts(void)
{
	return (struct cpu_facts){
		.trampoline = trampoline_start,
		.trampoline_bytes = (uintptr_t)trampoline_end - (uintptr_t)trampoline_start,
		.finisher_offset = (uintptr_t)trampoline_finish - (uintptr_t)trampoline_start,
		.instruction_alignment = 1,
		.state_bytes = sizeof(struct user_regs_struct),
		.vector_set = NT_X86_XSTATE,
		.red_zone_bytes = 128,
		.site_bytes = SITE_BYTES,
		.site_return_offset = MACHINE_SITE_CALL_BYTES,
	};
}

/* The general registers leave nothing out. */
void cpu_look_ahead(struct cpu_state *state, uint32_t tid)
{
	(void)state;
	(void)tid;
}

void cpu_complete(struct cpu_state *state, uint32_t tid)
{
	(void)state;
	(void)tid;
}

uint64_t cpu_register(const struct cpu_state *state, int number)
{
	static const uint8_t places[MACHINE_REGISTERS] = { RAX, RDX, RCX, RBX, RSI, RDI,
							   RBP, RSP, R8,  R9,  R10, R11,
							   R12, R13, R14, R15, RIP };

	return state->words[places[number]];
}

uint64_t cpu_thread_descriptor(const struct cpu_state *state)
{
	return state->words[FS_BASE];
}

uint64_t cpu_next_address(const struct cpu_state *state)
{
	return state->words[RIP] - (will_restart(state) ? SYSTEM_CALL_BYTES : 0);
}

void cpu_move(struct cpu_state *state, uint64_t address)
{
	state->words[RIP] += address - cpu_next_address(state);
}

void cpu_set_link(struct cpu_state *state, uint64_t address)
{
	(void)state;
	(void)address;
}

bool cpu_can_call(uint32_t tid)
{
	(void)tid;
	return true;
}

/* ptrace gives room for every register that the CPU has; a signal frame may hold only fewer. */
static uint32_t bytes_in_use(uint64_t features)
{
	unsigned int bytes, offset, flags, other, most = LEAST_VECTOR_BYTES;

	for (uint64_t left = features & ~UINT64_C(3); left; left &= left - 1) {
		__cpuid_count(0xd, __builtin_ctzll(left), bytes, offset, flags, other);
		most = offset + bytes > most ? offset + bytes : most;
	}
	return most;
}

/* The kernel fails to set such a signal stack, and so leaves the thread's as it is. */
static void write_context(uint8_t *frame, uint64_t address, const struct cpu_state *state,
			  uint64_t signal_mask)
{
	static const uint8_t places[] = { R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
					  RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP, EFLAGS };
	ucontext_t context = { .uc_flags = CONTEXT_HAS_ALL,
			       .uc_stack.ss_flags = NO_SUCH_STACK_FLAGS };
	greg_t *registers = context.uc_mcontext.gregs;

	for (size_t i = 0; i < sizeof(places); i++)
		registers[i] = (greg_t)state->words[places[i]];
	registers[REG_CSGSFS] = (greg_t)(state->words[CS] | state->words[SS] << 48);
	registers[REG_RIP] = (greg_t)cpu_next_address(state);
	if (will_restart(state))
		registers[REG_RAX] = (greg_t)state->words[ORIG_RAX];
	context.uc_mcontext.fpregs = (fpregset_t)(address + CONTEXT_BYTES);
	memcpy(&context.uc_sigmask, &signal_mask, sizeof(signal_mask));
	memcpy(frame, &context, CONTEXT_BYTES);
}

size_t cpu_write_frame(uint8_t *frame, size_t capacity, uint64_t address,
		       const struct cpu_state *state, const uint8_t *vectors, size_t vector_bytes,
		       uint64_t signal_mask)
{
	struct _fpx_sw_bytes software = { .magic1 = FP_XSTATE_MAGIC1 };
	uint8_t *area = frame + CONTEXT_BYTES;

	if (vector_bytes < LEAST_VECTOR_BYTES)
		return 0;
	memcpy(&software.xstate_bv, vectors + FEATURES_OFFSET, sizeof(software.xstate_bv));
	software.xstate_bv |= 3;
	software.xstate_size = bytes_in_use(software.xstate_bv);
	software.extended_size = software.xstate_size + FP_XSTATE_MAGIC2_SIZE;
	if (software.xstate_size > vector_bytes ||
	    CONTEXT_BYTES + software.extended_size > capacity)
		return 0;
	write_context(frame, address, state, signal_mask);
	memcpy(area, vectors, software.xstate_size);
	memcpy(area + SOFTWARE_BYTES_OFFSET, &software, sizeof(software));
	memcpy(area + software.xstate_size, &(uint32_t){ FP_XSTATE_MAGIC2 }, FP_XSTATE_MAGIC2_SIZE);
	return CONTEXT_BYTES + software.extended_size;
}

void cpu_begin_call(struct cpu_state *state, const struct cpu_call *call)
{
	state->words[RIP] = call->trampoline;
	state->words[RSP] = call->stack & -UINT64_C(16);
	state->words[RBX] = call->function;
	state->words[RDI] = call->arguments[0];
	state->words[RSI] = call->arguments[1];
	state->words[RDX] = call->arguments[2];
	state->words[R12] = call->parking;
	state->words[R13] = (uint32_t)call->errno_value;
	state->words[R14] = call->errno_address;
	state->words[R15] = call->frame;
	state->words[RAX] = 0;
	state->words[ORIG_RAX] = UINT64_MAX;
	state->words[EFLAGS] &= ~(uint64_t)DIRECTION_FLAG;
}

uint64_t cpu_call_result(const struct cpu_state *state)
{
	return state->words[RBX];
}

/* A direct call, or an indirect one of any length. */
bool cpu_follows_call(const uint8_t bytes[CPU_CALL_BYTES])
{
	for (int at = 1; at < CPU_CALL_BYTES - 1; at++)
		if (bytes[at] == 0xff && (bytes[at + 1] & 0x38) == 0x10)
			return true;
	return bytes[CPU_CALL_BYTES - JUMP_BYTES] == 0xe8;
}

bool cpu_signs_return_address(const uint8_t *code, size_t size)
{
	(void)code;
	(void)size;
	return false;
}

uint64_t cpu_site_word(const uint8_t code[CPU_SITE_CODE_BYTES], uint64_t site)
{
	static const uint8_t start[] = SITE_START;

	return memcmp(code, start, sizeof(start)) ?
		       0 :
		       site + sizeof(start) + sizeof(uint32_t) + load_word(code + sizeof(start));
}
