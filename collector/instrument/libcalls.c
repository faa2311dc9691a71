/*
 * Finds the linker's stubs that /libcalls probes. A stub's first instruction jumps through its
 * import's slot, and can be moved like any other.
 */
#include "collector/instrument/libcalls.h"

#include "common/program.h"

#include <fnmatch.h>

bool libcall_is_left_alone(const char *name)
{
	static const char *const patterns[] = {
		"dl*",
		"*setjmp",
		"*longjmp*",
		"*context",
		"vfork",
		"clone",
		"syscall",
		"backtrace",
		"_Unwind_*",
		"unw_*",
		"_U*_*local*",
		"__cxa_*",
		"__tls_get_addr",
		"*mcount",
		"__fentry__",
		"__libc_start_main",
		"*_fcontext",
		"__*san_*",
		"__sanitizer_*",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

const char *linker_stub_read(const struct binary *binary, uint64_t address, struct routine *stub)
{
	const struct section *section = binary_section(binary, address);
	struct instruction instruction;
	uint64_t at;

	if (!section || !section->is_stubs)
		return NULL;
	at = address - section->address;
	*stub = (struct routine){ .address = address, .code = section->bytes + at };
	while (arch_decode(stub->code + stub->size, section->size - at - stub->size,
			   address + stub->size, &instruction)) {
		stub->patch_offset = (uint8_t)stub->size;
		stub->patch_size = instruction.size;
		stub->size += instruction.size;
		if (instruction.flow == FLOW_JUMP && instruction.reference == REFERENCE_SLOT)
			return binary_import(binary, instruction.target);
		if (!instruction.is_landing_pad || stub->patch_offset)
			break;
	}
	return NULL;
}

void libcalls_each(const struct survey *survey,
		   void (*visit)(void *context, const struct routine *stub, const char *name),
		   void *context)
{
	array_each(address, survey->used_stubs) {
		struct routine stub;
		const char *name = linker_stub_read(survey->binary, *address, &stub);

		if (name && !libcall_is_left_alone(name))
			visit(context, &stub, name);
	}
}
