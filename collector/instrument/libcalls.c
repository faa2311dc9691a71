/*
 * Finds the linker's stubs that /libcalls probes. A stub jumps through its import's slot, after a
 * landing pad or, as mold's does, after loading the import's number. The first instruction that
 * refers to the slot is moved like any other.
 */
#include "collector/instrument/libcalls.h"

#include "common/program.h"

#include <fnmatch.h>

enum { MAX_LEAD_IN_BYTES = 20 };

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
	struct trail trail = { 0 };
	uint64_t at;

	if (!section || !section->is_stubs)
		return NULL;
	at = address - section->address;
	*stub = (struct routine){ .address = address, .code = section->bytes + at };
	while (arch_decode_next(&trail, stub->code + stub->size, section->size - at - stub->size,
				address + stub->size, &instruction)) {
		if (instruction.reference && !stub->patch_size) {
			stub->patch_offset = (uint8_t)stub->size;
			stub->patch_size = instruction.size;
		}
		stub->size += instruction.size;
		if (instruction.flow == FLOW_JUMP && instruction.reference == REFERENCE_SLOT)
			return binary_import(binary, instruction.target);
		if (instruction.flow != FLOW_NEXT || stub->size > MAX_LEAD_IN_BYTES)
			break;
	}
	return NULL;
}

/* As a stub does that goes on by a retpoline. */
static bool linker_stub_loads_import(const struct binary *binary, uint64_t address)
{
	struct instruction first;

	return binary_decode(binary, address, &first) && first.reference == REFERENCE_MOVE &&
	       binary_import(binary, first.target);
}

uint64_t libcalls_each(const struct survey *survey, libcall_visitor *visit, void *context)
{
	uint64_t unread = 0;

	array_each(address, survey->used_stubs) {
		struct routine stub;
		const char *name = linker_stub_read(survey->binary, *address, &stub);

		if (name && !libcall_is_left_alone(name))
			visit(context, &stub, name);
		unread += linker_stub_loads_import(survey->binary, *address);
	}
	return unread;
}
