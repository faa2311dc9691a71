/* Makes a binary load the runtime by itself. Its code and data stay exactly where they are. */
#ifndef COLLECTOR_INSTRUMENT_REWRITE_H
#define COLLECTOR_INSTRUMENT_REWRITE_H

#include <libelf.h>
#include <stdio.h>

/* Returns NULL, or why the file cannot be rewritten. With out NULL it only checks. */
const char *rewrite_binary(Elf *elf, const char *runtime, const char *note, FILE *out);

#endif
