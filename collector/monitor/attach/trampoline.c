/*
 * Puts the trampoline into spare room in a module's code, since a hardened process can be given no
 * new code.
 */
#include "collector/monitor/attach/trampoline.h"

/* Room at the end of a module's code, up to the end of the page, which nothing uses. */
static uint64_t find_room(const struct module *module, const struct message_mapping *mapping)
{
	Elf *elf = module->symbols ? symbols_elf(module->symbols) : NULL;
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t end = mapping->bias + segment.p_vaddr + segment.p_memsz;

		end += -end % cpu_facts().instruction_alignment;
		if (segment.p_type == PT_LOAD && segment.p_flags == (PF_R | PF_X) &&
		    end - mapping->start < mapping->size &&
		    -end % machine_page_bytes() >= cpu_facts().trampoline_bytes)
			return end;
	}
	return 0;
}

/* A module without patches is best, since the runtime checks those pages. */
uint64_t trampoline_place(const struct target *target)
{
	const struct cpu_facts facts = cpu_facts();

	for (int takes_any = 0; takes_any < 2; takes_any++) {
		for (size_t i = target->process->space.mappings.count; i--;) {
			const struct message_mapping *mapping =
				&target->process->space.mappings.items[i];
			const struct module *module = target_module(target, mapping->module);
			uint64_t room =
				mapping->kind == MAPPING_MODULE && *module->path == '/' &&
						(takes_any ||
						 (!module->plan && module_is_foundation(module))) ?
					find_room(module, mapping) :
					0;

			if (room && remote_write(target->memory, room, facts.trampoline,
						 facts.trampoline_bytes))
				return room;
		}
	}
	return 0;
}
