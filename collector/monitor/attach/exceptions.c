/*
 * Looks in a thread's registers and frames for a pointer to an exception, which the code that is to
 * pass the exception on must hold.
 */
#include "collector/monitor/attach/exceptions.h"

#include "common/symbols/dwarffile.h"

#include <ctype.h>

enum { EXCEPTION_ALIGNMENT = 16, LEAST_CLASS_LETTERS = 4 };

/* Every language's begins so. */
struct exception_head {
	unsigned char class[8]; /* its vendor and language, as in GNUCC++, in either byte order */
	uint64_t clean_up;
};

static bool can_catch(const struct target *target, const struct unwound *unwound)
{
	uint32_t last = 0;

	array_each(place, unwound->frames) {
		const struct module *module;

		if (!*place || (*place)->module == last)
			continue;
		last = (*place)->module;
		module = target_module(target, last);
		if (!module_is_foundation(module) && module->symbols &&
		    elf_has_section(symbols_elf(module->symbols), ".gcc_except_table"))
			return true;
	}
	return false;
}

static bool is_exception(const struct target *target, uint64_t address)
{
	struct exception_head head;
	int letters = 0;

	if (address % EXCEPTION_ALIGNMENT || address < MACHINE_LEAST_PAGE_BYTES ||
	    (int64_t)address < 0 ||
	    remote_read(target->tid, address, &head, sizeof(head)) != sizeof(head))
		return false;
	for (size_t i = 0; i < sizeof(head.class); i++)
		letters += isupper(head.class[i]) != 0;
	return letters >= LEAST_CLASS_LETTERS && space_find(&target->process->space, head.clean_up);
}

bool exception_may_be_under_way(const struct target *target, const struct thread_view *view)
{
	const struct stack_copy *stack = &view->stack;
	const uint64_t low = stack->registers[MACHINE_STACK_REGISTER];
	uint64_t end = 0, word;

	if (!can_catch(target, &view->unwound))
		return false;
	for (int i = 0; i < MACHINE_REGISTERS; i++)
		if (is_exception(target, stack->registers[i]))
			return true;
	array_each(extent, view->unwound.extents)
		end = extent->high > low + end ? extent->high - low : end;
	for (size_t at = -low % sizeof(word); at < end && at + sizeof(word) <= stack->size;
	     at += sizeof(word)) {
		memcpy(&word, stack->bytes + at, sizeof(word));
		if (word - low >= stack->size && is_exception(target, word))
			return true;
	}
	return false;
}
