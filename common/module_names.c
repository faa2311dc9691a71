/* Tells from a module's path whose code it is, and which other modules are versions of it. */
#include "common/text.h"

#include <string.h>

/* Python's wheels and Rust put a hash after the name, as in libgomp-a34b3233.so.1. */
static bool is_library_named(const char *file, const char *name)
{
	enum { LEAST_HASH_DIGITS = 8 };
	size_t digits;

	if (!text_begins(file, name))
		return false;
	file += strlen(name);
	while (*file == '-' && (digits = strspn(file + 1, "0123456789abcdef")) >= LEAST_HASH_DIGITS)
		file += 1 + digits;
	return !strcmp(file, ".so") || text_begins(file, ".so.");
}

static bool is_toolchain_library(const char *file)
{
	static const char *const names[] = {
		/* GCC */
		"libgcc_s",
		"libstdc++",
		"libatomic",
		"libgomp",
		"libitm",
		"libssp",
		"libquadmath",
		"libgfortran",
		"libobjc",
		"libgphobos",
		"libgdruntime",
		"libasan",
		"libhwasan",
		"liblsan",
		"libtsan",
		"libubsan",
		/* LLVM */
		"libc++",
		"libc++abi",
		"libunwind",
		"libomp",
		"libomptarget",
		/* Intel */
		"libiomp5",
		"libimf",
		"libsvml",
		"libintlc",
		"libirng",
		"libifcore",
		"libifcoremt",
		"libifport",
	};
	/* These are short enough to be a user's too, who would not give them these versions. */
	static const char *const glibc[] = {
		"libc.so.6",  "libm.so.6",	 "libmvec.so.1",   "libdl.so.2",
		"librt.so.1", "libpthread.so.0", "libresolv.so.2",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (is_library_named(file, names[i]))
			return true;
	for (size_t i = 0; i < sizeof(glibc) / sizeof(*glibc); i++)
		if (!strcmp(file, glibc[i]))
			return true;
	return text_begins(file, "libclang_rt.") || text_begins(file, "ld-linux") ||
	       (text_begins(file, "libstd-") && is_library_named(file, "libstd"));
}

bool path_is_system_module(const char *path)
{
	if (is_toolchain_library(path_base_name(path)))
		return true;
	if (text_begins(path, "/usr/"))
		path += 4;
	return text_begins(path, "/lib") || text_begins(path, "/bin/") ||
	       text_begins(path, "/sbin/");
}

size_t module_name_bytes(const char *name)
{
	const char *end = strstr(name, ".so."), *version;
	size_t size = strlen(name);

	if (!end && size > 3 && !strcmp(name + size - 3, ".so"))
		end = name + size - 3;
	if (!end)
		return size;
	version = memrchr(name, '-', (size_t)(end - name));
	/* A lone number, as in plugin-2.so, more likely tells libraries apart. */
	if (version && version + 1 + strspn(version + 1, "0123456789.") > end &&
	    memchr(version, '.', (size_t)(end - version)))
		end = version;
	return (size_t)(end - name);
}

bool modules_are_namesakes(const char *a, const char *b)
{
	size_t size = module_name_bytes(path_base_name(a));

	return size == module_name_bytes(path_base_name(b)) &&
	       !memcmp(path_base_name(a), path_base_name(b), size);
}
