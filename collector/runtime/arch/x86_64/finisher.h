/*
 * The code by which a thread finishes a transfer that a monitor's stop has cut short. The stack
 * holds what has been moved, two arguments, and the address and the stack pointer to go back to.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_X86_64_FINISHER_H
#define COLLECTOR_RUNTIME_ARCH_X86_64_FINISHER_H

#define FINISHER_BODY                                                            \
	"syscall; test %rax, %rax; jns 1f; xor %eax, %eax; 1: add (%rsp), %rax;" \
	"mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %rcx; mov 32(%rsp), %rsp;"
#define FINISHER_END "notrack jmp *%rcx;"

#endif
