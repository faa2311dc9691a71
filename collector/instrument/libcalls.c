/* A stub's first instruction jumps through its import's slot, and can be moved like any other. */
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

static const char *read_stub(const struct survey *survey, const struct section *section,
			     uint64_t at, struct routine *stub)
{
	ZydisDecodedInstruction instruction;

	*stub = (struct routine){ .address = section->address + at, .code = section->bytes + at };
	while (survey_decode(survey, stub->code + stub->size, section->size - at - stub->size,
			     &instruction)) {
		stub->patch_offset = (uint8_t)stub->size;
		stub->patch_size = instruction.length;
		stub->size += instruction.length;
		if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP && is_rip_relative(&instruction))
			return binary_import(
				survey->binary,
				relative_target(&instruction, stub->address + stub->patch_offset));
		if (instruction.mnemonic != ZYDIS_MNEMONIC_ENDBR64 || stub->patch_offset)
			break;
	}
	return NULL;
}

void libcalls_each(const struct survey *survey,
		   void (*visit)(void *context, const struct routine *stub, const char *name),
		   void *context)
{
	array_each(address, survey->used_stubs) {
		const struct section *section = binary_section(survey->binary, *address);
		struct routine stub;
		const char *name =
			section ? read_stub(survey, section, *address - section->address, &stub) :
				  NULL;

		if (name && !libcall_is_left_alone(name))
			visit(context, &stub, name);
	}
}
