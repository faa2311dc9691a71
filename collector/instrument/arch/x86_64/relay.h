/* x86-64's write_relayed, of struct arch. */
#ifndef COLLECTOR_INSTRUMENT_ARCH_X86_64_RELAY_H
#define COLLECTOR_INSTRUMENT_ARCH_X86_64_RELAY_H

#include "collector/instrument/arch/image.h"

void stubs_write_relayed(struct image *image, uint64_t entry, uint64_t relay);

#endif
