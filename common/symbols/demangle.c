/* Turns the linker's names into those that reports show. */
#include "common/symbols/demangle.h"

#include "common/array.h"
#include "common/program.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

size_t symbol_plain_bytes(const char *name)
{
	static const char *const clones[] = { ".cold",	    ".part.",	   ".isra.", ".constprop.",
					      ".lto_priv.", ".localalias", ".llvm.", ".__uniq." };
	size_t size = strcspn(name, "@");

	for (size_t i = 0; i < COUNT_OF(clones); i++) {
		const char *suffix = strstr(name, clones[i]);

		if (suffix && suffix > name && (size_t)(suffix - name) < size)
			size = suffix - name;
	}
	return size;
}

/* A mangled name refers back to its own parts, so a short one can stand for gigabytes. */
struct demangling {
	ARRAY(char) text;
	jmp_buf too_long;
};

static void add_demangled(const char *part, size_t size, void *context)
{
	struct demangling *demangling = context;

	if (size > MAX_SHOWN_NAME_BYTES - demangling->text.count)
		longjmp(demangling->too_long, 1);
	must_succeed(array_reserve(demangling->text, demangling->text.count + size + 1));
	*(char *)mempcpy(demangling->text.items + demangling->text.count, part, size) = 0;
	demangling->text.count += size;
}

/* Rust comes first, since its older names are C++ names too. */
static bool demangle(struct demangling *demangling, const char *name)
{
	const int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;

	if (setjmp(demangling->too_long))
		return false;
	if (rust_demangle_callback(name, options, add_demangled, demangling))
		return true;
	demangling->text.count = 0;
	return cplus_demangle_v3_callback(name, options, add_demangled, demangling);
}

char *symbol_display_name(const char *name)
{
	char *plain = must(strndup(name, symbol_plain_bytes(name)));
	struct demangling demangling = { 0 };

	/* Without the prefix test, a C function named f or i would come out as a type. */
	if (plain[0] == '_' && (plain[1] == 'Z' || plain[1] == 'R') &&
	    demangle(&demangling, plain) && demangling.text.count) {
		free(plain);
		return demangling.text.items;
	}
	free(demangling.text.items);
	return plain;
}

bool symbol_name_is_address(const char *name, uint64_t address)
{
	const char *plus = strrchr(name, '+');
	char suffix[24];

	snprintf(suffix, sizeof(suffix), "+0x%" PRIx64, address);
	return plus && !strcmp(plus, suffix);
}
