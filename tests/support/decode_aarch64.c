/* Reads aarch64 instructions as lines of an address and a word, and prints what the decoder finds.
 */
#include "collector/instrument/arch/aarch64/forms.h"
#include "collector/instrument/arch/arch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	char line[64], *end;

	while (fgets(line, sizeof(line), stdin)) {
		const uint64_t address = strtoull(line, &end, 16);
		const uint32_t word = (uint32_t)strtoul(end, NULL, 16);
		const struct register_uses uses = register_uses(word);
		struct instruction it = { 0 };
		bool decodes = arch_decode((const uint8_t *)&word, sizeof(word), address, &it);

		printf("%d %d %" PRIx64 " %x %x %x\n", decodes, it.flow,
		       it.reference ? it.target : 0, uses.read, uses.written, it.frame_bytes);
	}
	return 0;
}
