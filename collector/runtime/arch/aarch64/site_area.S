/*
 * The room for return sites, and the rules by which an unwinder gets past one.
 *
 * Unwinders see a site as two frames. libgcc needs a caller's CFA to differ from its callee's, while
 * libunwind takes the CFA for the stack pointer. So the first frame adds 1 to the stack pointer and
 * "returns" into the second area, and the second takes the 1 away and finds the real address there.
 *
 * The first frame must know which site it is. x30 tells that, perhaps with a signature, but LLVM's
 * unwinder sets the pc in its place, which libgcc cannot read. So the pc is used only if x30 is at no
 * site. The second frame returns by x17 so that LLVM's x30 is set too, and is at no site afterwards.
 */
#include "collector/machine/aarch64/assembly.inc"
#include "collector/machine/aarch64/stubs.h"
#include "collector/runtime/arch/binary.h"

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_dup 0x12
#define DW_OP_drop 0x13
#define DW_OP_and 0x1a
#define DW_OP_not 0x20
#define DW_OP_plus 0x22
#define DW_OP_bra 0x28
#define DW_OP_eq 0x29
#define DW_OP_lit0 0x30
#define DW_OP_breg0 0x70
#define DW_OP_bregx 0x92
#define DW_OP_deref_size 0x94
#define DWARF_SP 31
#define DWARF_PC 32
#define MINUS_FOUR 0x7c
#define SIGNAL_RETURN_START 0xd2801168 /* mov x8, #__NR_rt_sigreturn */
#define HALF(value) (value) & 0xff, (value) >> 8 & 0xff
#define WORD(value) HALF(value), HALF((value) >> 16)
#define LONG(value) WORD(value), WORD((value) >> 32)
#define SITE_OF DW_OP_const1s, 0x100 - SITE_BYTES, DW_OP_and

/* Four bytes into the word that has the return address. A site's x30 is at its start, or 4 after. */
.macro IN_SECOND_AREA register
	.cfi_escape DW_CFA_val_expression, \register, 49, \
		DW_OP_breg0 + 30, 0, DW_OP_const8u, LONG(0xffffffffffff), DW_OP_and, \
		DW_OP_dup, DW_OP_lit0 + SITE_BYTES - 5, DW_OP_and, DW_OP_bra, HALF(18), \
		SITE_OF, DW_OP_dup, DW_OP_deref, DW_OP_const8u, LONG(SITE_FIRST_WORDS), DW_OP_eq, \
		DW_OP_bra, HALF(7), \
		DW_OP_drop, DW_OP_bregx, DWARF_PC, 0, SITE_OF, \
		DW_OP_const4u, WORD(SITE_AREA_BYTES + 4), DW_OP_plus
.endm

#if SITE_AREA_HAS_HOLES
	/* A linker puts a section that it does not know after the others of its kind. */
	.section .sites, "aw", %nobits
#else
	.section .bss.sites, "aw", %nobits
#endif
	.p2align 16
	LABEL vsperf_sites
	.cfi_startproc
	.cfi_escape DW_CFA_val_expression, DWARF_SP, 2, DW_OP_breg0 + DWARF_SP, 1
	IN_SECOND_AREA 16
	IN_SECOND_AREA 30
	.skip SITE_AREA_BYTES
	.cfi_endproc
vsperf_site_returns:
	.cfi_startproc
	.cfi_return_column 17
	/* libgcc finds a signal's frame at the handler's CFA, so there the 1 is taken from that too. */
	.cfi_escape DW_CFA_def_cfa_expression, 21, DW_OP_breg0 + DWARF_SP, 0, \
		DW_OP_breg0 + 16, MINUS_FOUR, DW_OP_deref, DW_OP_dup, DW_OP_lit0, DW_OP_eq, \
		DW_OP_bra, HALF(8), \
		DW_OP_deref_size, 4, DW_OP_const4u, WORD(SIGNAL_RETURN_START), DW_OP_eq, \
		DW_OP_not, DW_OP_and
	.cfi_escape DW_CFA_val_expression, DWARF_SP, 5, DW_OP_breg0 + DWARF_SP, 0, \
		DW_OP_const1s, 0xfe, DW_OP_and
	.cfi_escape DW_CFA_expression, 17, 2, DW_OP_breg0 + 16, MINUS_FOUR
	.cfi_escape DW_CFA_expression, 30, 2, DW_OP_breg0 + 16, MINUS_FOUR
	.skip SITE_AREA_BYTES
	.cfi_endproc
