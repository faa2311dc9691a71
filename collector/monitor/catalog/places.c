/* Looks addresses up in their modules' symbols, unwind tables and debug information. */
#include "collector/monitor/catalog/places.h"

#include "collector/monitor/catalog/functions.h"
#include "common/symbols/source.h"
#include "common/text.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>

enum { ADDRESS_BITS = 40, MOST_INLINED = 64, LOADER_ENTRY_BYTES = 128 };

void places_release(struct places *places)
{
	array_each(place, places->all) {
		free((*place)->rule);
		free(*place);
	}
	array_each(tables, places->tables)
		dwarf_cfi_end(tables->eh_frame);
	free(places->all.items);
	free(places->tables.items);
	free(places->inlined.items);
	free(places->sampled.items);
	map_release(&places->by_address);
	map_release(&places->inlined_by_name);
}

/* The section whose name ends so, or with NULL, the one that holds address. */
static Elf_Scn *find_section(Elf *elf, const char *ending, uint64_t address, GElf_Shdr *header,
			     const char **name)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		*name = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) :
							NULL;
		if (*name && (ending ? strstr(*name, ending) != NULL :
				       header->sh_flags & SHF_EXECINSTR &&
					       address - header->sh_addr < header->sh_size))
			return section;
	}
	return NULL;
}

/* Go has only a .debug_frame. */
static Dwarf_Frame *find_rule(struct places *places, const struct place *place,
			      struct symbols *symbols)
{
	Elf *elf = symbols_elf(symbols);
	struct unwind_tables *tables;
	Dwarf_Frame *rule = NULL;
	GElf_Shdr header;
	const char *name;

	while (places->tables.count < place->module)
		array_push(places->tables, (struct unwind_tables){ 0 });
	tables = &places->tables.items[place->module - 1];
	if (!tables->are_open)
		*tables = (struct unwind_tables){ dwarf_getcfi_elf(elf),
						  find_section(elf, "debug_frame", 0, &header,
							       &name) ?
							  dwarf_getcfi(symbols_own_dwarf(symbols)) :
							  NULL,
						  true };
	if (!dwarf_cfi_addrframe(tables->eh_frame, place->address, &rule) ||
	    !dwarf_cfi_addrframe(tables->debug_frame, place->address, &rule))
		return rule;
	return NULL;
}

/* Where the entry of .eh_frame that covers address begins, by the index that linkers make of them.
 */
static uint64_t find_unwind_start(Elf *elf, uint64_t address)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header = { 0 };
	const char *name;
	const Elf_Data *data =
		elf_rawdata(find_section(elf, ".eh_frame_hdr", 0, &header, &name), NULL);
	const size_t head_bytes = 3 * sizeof(int32_t), entry_bytes = 2 * sizeof(int32_t);
	uint64_t start = address;

	if (!data || !data->d_buf || data->d_size < head_bytes ||
	    memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return address;
	for (size_t low = 0, high = (data->d_size - head_bytes) / entry_bytes; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t at = header.sh_addr +
			      (uint64_t)(int32_t)load_le((const uint8_t *)data->d_buf + head_bytes +
								 middle * entry_bytes,
							 sizeof(int32_t));

		if (at <= address) {
			start = at;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return start;
}

static uint32_t inlined_function(struct places *places, const struct module *module,
				 const char *name)
{
	struct recorder *recorder = places->catalog->recorder;
	uint32_t id = map_get(&places->inlined_by_name, (uintptr_t)name);

	if (id)
		return id;
	id = recorder_new_id(recorder, VSP_RECORD_FUNCTION);
	recorder_put(recorder, FUNCTION, function, .id = id, .module = module->record.id,
		     .source = VSP_SOURCE_BINARY, .name = text_of(name),
		     .state = VSP_FUNCTION_INLINED);
	must_succeed(map_put(&places->inlined_by_name, (uintptr_t)name, id));
	return id;
}

static void add_inlined(struct places *places, struct place *place, const struct module *module)
{
	const char *names[MOST_INLINED];

	if (!module_has_sources(module))
		return;
	place->first_inlined = (uint32_t)places->inlined.count;
	place->inlined_count =
		(uint32_t)symbols_inlined(module->symbols, place->address, names, MOST_INLINED);
	for (uint32_t i = 0; i < place->inlined_count; i++) {
		uint32_t id = inlined_function(places, module, names[i]);

		array_push(places->inlined, id);
	}
}

static bool is_linker_stub(Elf *elf, uint64_t address)
{
	GElf_Shdr header;
	const char *name;

	return find_section(elf, NULL, address, &header, &name) &&
	       (text_begins(name, ".plt") || !strcmp(name, ".iplt"));
}

/* The code that a signal's handler returns to. */
static bool is_signal_return(const struct place *place)
{
	bool is_signal = false;

	return place->rule && dwarf_frame_info(place->rule, NULL, NULL, &is_signal) >= 0 &&
	       is_signal;
}

/* A static program has these of the C library's functions in its own file. */
static bool starts_threads(const struct symbol *symbol)
{
	static const char *const names[] = { "__libc_start_main",
					     "__libc_start_main_impl",
					     "__libc_start_call_main",
					     "start_thread",
					     "clone",
					     "__clone",
					     "clone3",
					     "__clone3" };

	for (size_t i = 0; symbol && i < COUNT_OF(names); i++)
		if (!strcmp(symbol->name, names[i]))
			return true;
	return false;
}

/* A static program has the runtime among its own code. */
static bool is_linked_in_runtime(const struct module *module, const struct symbol *symbol)
{
	return symbol && !map_get(&module->probed, symbol->address) &&
	       (text_begins(symbol->name, "vsperf_") ||
		text_begins(symbol->name, "__cyg_profile_func_"));
}

/* A trace shows only the functions that have had probes, so none is defined for it here. */
static void describe(struct places *places, struct place *place, const struct module *module)
{
	struct catalog *catalog = places->catalog;
	Elf *elf = module->symbols ? symbols_elf(module->symbols) : NULL;
	const struct symbol *symbol = elf ? symbols_holding(module->symbols, place->address) : NULL;
	GElf_Ehdr header;
	uint64_t entry = elf && gelf_getehdr(elf, &header) ? header.e_entry : 0;

	place->is_runtime = module_is_runtime(module) || is_linked_in_runtime(module, symbol);
	place->rule = elf ? find_rule(places, place, module->symbols) : NULL;
	if (symbol || place->rule)
		place->start = symbol ? symbol->address : find_unwind_start(elf, place->address);
	place->is_frameless = elf && !place->start && is_linker_stub(elf, place->address);
	place->is_outermost = !place->rule && module_is_loader(module) &&
			      place->address - entry < LOADER_ENTRY_BYTES;
	if (place->is_outermost)
		place->start = entry;
	place->is_start_up = module_is_libc(module) || (entry && entry == place->start) ||
			     (starts_threads(symbol) && !map_get(&module->probed, place->start));
	if (places->only_unwinds || catalog->arena->layout.mode == MODE_TRACE ||
	    place->is_runtime || !place->start || is_signal_return(place) ||
	    (!symbol && is_linker_stub(elf, place->address)) ||
	    !catalog_selects(catalog, module, place->start))
		return;
	place->function = catalog_function_at(catalog, place->module, place->start, true);
	place->is_part = place->function & FUNCTION_PART;
	place->function &= ~FUNCTION_PART;
	add_inlined(places, place, module);
}

struct place *places_find(struct places *places, uint32_t module, uint64_t address)
{
	uint64_t key = (uint64_t)module << ADDRESS_BITS ^ address;
	uint32_t number = map_get(&places->by_address, key);
	struct place *place;

	if (number)
		return places->all.items[number - 1];
	place = must_calloc(1, sizeof(*place));
	*place = (struct place){ .module = module, .address = address };
	describe(places, place, catalog_module_numbered(places->catalog, module));
	array_push(places->all, place);
	must_succeed(map_put(&places->by_address, key, (uint32_t)places->all.count));
	return place;
}

uint32_t places_stand_in(struct places *places, enum stand_in which)
{
	static const char *const names[STAND_INS] = { "[kernel]", "[unknown]", "[truncated]",
						      "[waiting]", "[no sample]" };
	struct recorder *recorder = places->catalog->recorder;

	if (!places->stand_ins[which]) {
		places->stand_ins[which] = recorder_new_id(recorder, VSP_RECORD_FUNCTION);
		recorder_put(recorder, FUNCTION, function, .id = places->stand_ins[which],
			     .name = text_of(names[which]), .state = VSP_FUNCTION_SAMPLED);
	}
	return places->stand_ins[which];
}

void places_note_sampled(struct places *places, struct place *place)
{
	if (!place->was_sampled)
		array_push(places->sampled, place);
	place->was_sampled = true;
}

void place_put_line(struct places *places, const struct place *place, struct symbols *symbols)
{
	struct source_place source;

	if (!symbols_place(symbols, place->address, &source))
		return;
	recorder_put(places->catalog->recorder, LINE, line, place->function, place->address,
		     text_of(source.file), source.line, text_of(source.inlined),
		     text_of(source.own_file), source.own_line);
	source_place_release(&source);
}

void places_locate(struct places *places)
{
	array_each(place, places->sampled) {
		const struct module *module =
			catalog_module_numbered(places->catalog, (*place)->module);

		if (module_has_sources(module))
			place_put_line(places, *place, module->symbols);
	}
	places->sampled.count = 0;
}
