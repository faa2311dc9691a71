/* What follows from the source of a function's calls, for all that read a file. */
#ifndef LIBVSP_SOURCES_H
#define LIBVSP_SOURCES_H

#include "libvsp/vsp.h"

#include <stdbool.h>

enum { SOURCES = VSP_SOURCE_PYTHON + 1 };

static inline bool source_is_managed(uint64_t source)
{
	return source >= VSP_SOURCE_DOTNET && source <= VSP_SOURCE_PYTHON;
}

/* Its functions are machine code in a module: symbols name them, and samples see them. */
static inline bool source_is_native(uint64_t source)
{
	return source != VSP_SOURCE_TOKENS && !source_is_managed(source);
}

#endif
