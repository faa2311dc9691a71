/*
 * The code by which a thread finishes a transfer that a monitor's stop has cut short. The stack
 * holds what has been moved, two arguments, and the address and the stack pointer to go back to.
 * It keeps the flags, as a system call does, but spoils x16 and x17.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_AARCH64_FINISHER_H
#define COLLECTOR_RUNTIME_ARCH_AARCH64_FINISHER_H

#define FINISHER_BODY                                                      \
	"svc #0; bic x0, x0, x0, asr #63; ldr x17, [sp]; add x0, x0, x17;" \
	"ldp x1, x2, [sp, #8]; ldp x17, x16, [sp, #24]; mov sp, x16;"
#define FINISHER_END "ret x17;"

#endif
