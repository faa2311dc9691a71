/* Keeps a process's mappings of code in order, and finds the module and bias of a mapped file. */
#include "collector/monitor/unwind/space.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

void space_release(struct address_space *space)
{
	free(space->mappings.items);
	free(space->returns.items);
	map_release(&space->sites);
	*space = (struct address_space){ 0 };
}

void space_copy(struct address_space *to, const struct address_space *from)
{
	space_release(to);
	array_each(mapping, from->mappings)
		array_push(to->mappings, *mapping);
	array_each(address, from->returns)
		array_push(to->returns, *address);
	must_succeed(map_copy(&to->sites, &from->sites));
	to->spare_sites = from->spare_sites;
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
	size_t low = 0;

	for (size_t high = space->mappings.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings.items[middle].start + space->mappings.items[middle].size <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct message_mapping *space_find(const struct address_space *space, uint64_t address)
{
	size_t at = first_ending_after(space, address);

	return at < space->mappings.count && space->mappings.items[at].start <= address ?
		       &space->mappings.items[at] :
		       NULL;
}

static bool is_sound(const struct catalog *catalog, const struct message_mapping *mapping)
{
	const struct module *module = catalog_module_numbered(catalog, mapping->module);

	if (mapping->start + mapping->size <= mapping->start)
		return false;
	if (mapping->kind == MAPPING_STUBS)
		return module && module->plan_copy &&
		       module->plan_copy->image_bytes == mapping->size;
	return mapping->kind == MAPPING_SITES || (mapping->kind == MAPPING_MODULE && module);
}

/* What lies on either side of the new one is kept: the kernel tells of each change of protection.
 */
void space_add(struct address_space *space, struct catalog *catalog, struct message_mapping mapping)
{
	uint64_t end = mapping.start + mapping.size;
	size_t first = first_ending_after(space, mapping.start), last = first, count = 0;
	struct message_mapping pieces[3], *all;

	if (mapping.kind == MAPPING_SPARE_SITES)
		space->spare_sites = (struct message_range){ mapping.start, end };
	if (mapping.kind == MAPPING_VDSO)
		mapping = (struct message_mapping){ mapping.start, mapping.size, mapping.start,
						    catalog_vdso(catalog), MAPPING_MODULE };
	if (!is_sound(catalog, &mapping))
		return;
	must_succeed(array_reserve(space->mappings, space->mappings.count + COUNT_OF(pieces)));
	all = space->mappings.items;
	while (last < space->mappings.count && all[last].start < end)
		last++;
	if (last > first && all[first].start < mapping.start && all[first].kind == MAPPING_MODULE) {
		pieces[count] = all[first];
		pieces[count++].size = mapping.start - all[first].start;
	}
	pieces[count++] = mapping;
	if (last > first && all[last - 1].start + all[last - 1].size > end &&
	    all[last - 1].kind == MAPPING_MODULE) {
		pieces[count] = all[last - 1];
		pieces[count].size -= end - pieces[count].start;
		pieces[count++].start = end;
	}
	memmove(all + first + count, all + last, (space->mappings.count - last) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->mappings.count += count - (last - first);
}

/* Kernels before 5.12 give none, and neither does /proc. */
static void read_build_id(int fd, struct message_module *loaded)
{
	Elf *elf = fd >= 0 && elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	const void *id;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;

	if (size > 0 && size <= BUILD_ID_MAX_BYTES) {
		loaded->build_id_bytes = (uint64_t)size;
		memcpy(loaded->build_id, id, (size_t)size);
	}
	elf_end(elf);
}

/* The link-time address of an offset in the file, if a segment of code has it. */
static uint64_t link_address(const struct module *module, const struct code_mapping *mapping)
{
	Elf *elf = module->symbols ? symbols_elf(module->symbols) : NULL;
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    mapping->offset < segment.p_offset + segment.p_filesz &&
		    segment.p_offset < mapping->offset + mapping->size)
			return mapping->offset + segment.p_vaddr - segment.p_offset;
	return mapping->offset;
}

uint32_t space_add_file(struct address_space *space, struct catalog *catalog, uint32_t pid,
			const struct code_mapping *mapping)
{
	struct message_mapping found = { mapping->start, mapping->size, .kind = MAPPING_VDSO };
	struct message_module loaded = { .build_id_bytes = mapping->build_id_bytes };

	if (mapping->path[0] == '/' && mapping->path[1] != '/') {
		char *path = must_strdup(mapping->path);
		int fd = mappings_open(pid, mapping->start, mapping->size, path);

		if (mapping->build_id_bytes)
			memcpy(loaded.build_id, mapping->build_id, mapping->build_id_bytes);
		else
			read_build_id(fd, &loaded);
		found.kind = MAPPING_MODULE;
		found.module = catalog_module_file(catalog, path, fd, &loaded);
		found.bias = mapping->start -
			     link_address(catalog_module_numbered(catalog, found.module), mapping);
	} else if (strcmp(mapping->path, "[vdso]") != 0) {
		return 0;
	}
	space_add(space, catalog, found);
	return found.module;
}

void space_add_site(struct address_space *space, uint64_t site, uint64_t return_address)
{
	array_push(space->returns, return_address);
	must_succeed(map_put(&space->sites, site, (uint32_t)space->returns.count));
}

uint64_t space_site_return(const struct address_space *space, uint64_t site)
{
	uint32_t number = map_get(&space->sites, site);

	return number ? space->returns.items[number - 1] : 0;
}
