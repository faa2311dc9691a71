/*
 * Answers an unwinder that looks for a stub's frames by dl_iterate_phdr, as a libgcc does that is
 * older than version 12 or was built for a glibc before 2.35. It is shown one module, which holds
 * that address alone.
 *
 * Such an unwinder passes a structure on its stack that begins with the address. Any other caller's
 * may begin with a stale address of a stub by chance, so a signal must have interrupted the thread
 * there.
 */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/arch/thunks.h"

enum { QUESTION_REACH_BYTES = 1024, HANDLER_REACH_BYTES = 1 << 18 };

/* Looks up the stack for the registers that the kernel saved. */
static bool was_interrupted_at(uintptr_t address, const uintptr_t *stack)
{
	for (const uintptr_t *word = stack + 1; word < stack + HANDLER_REACH_BYTES / sizeof(*word);
	     word++) {
		if ((uintptr_t)word % MACHINE_LEAST_PAGE_BYTES == 0 && !vsperf_is_readable(word))
			return false;
		if (vsperf_cpu_is_saved_place(word, address))
			return true;
	}
	return false;
}

int vsperf_answer_lookup(int (*visit)(struct dl_phdr_info *, size_t, void *), uintptr_t *question)
{
	uintptr_t stack = (uintptr_t)__builtin_frame_address(0), frames;
	ElfW(Phdr) segments[2] = { { .p_type = PT_LOAD, .p_memsz = 1 },
				   { .p_type = PT_GNU_EH_FRAME } };
	struct dl_phdr_info module = { .dlpi_name = "", .dlpi_phdr = segments, .dlpi_phnum = 2 };

	if ((uintptr_t)question - stack > QUESTION_REACH_BYTES ||
	    (uintptr_t)question % sizeof(*question))
		return 0;
	frames = (uintptr_t)vsperf_runtime.stub_frames(*question);
	if (!frames || !was_interrupted_at(*question, question))
		return 0;
	segments[0].p_vaddr = *question;
	segments[1].p_vaddr = frames;
	/* Without the loader's counts of modules, the unwinder leaves its cache alone. */
	return visit(&module, offsetof(struct dl_phdr_info, dlpi_adds), question);
}
