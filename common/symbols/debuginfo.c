/*
 * Indexes a module's DWARF. libdw finds units by .debug_aranges, which clang does not write, and
 * walks a whole unit to find the scopes of an address or the parent of an entry. Here a unit is
 * walked once, when it is first needed, and its line table is not read.
 */
#include "common/symbols/debuginfo.h"

#include "common/pool.h"
#include "common/program.h"
#include "common/symbols/demangle.h"
#include "common/symbols/statics.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REFERENCES = 16 };

struct range {
	Dwarf_Addr low, high;
	size_t owner; /* the index of a unit or of a scope */
};

struct ranges {
	ARRAY(struct range) sorted;
};

/* A namespace, type, function or inlined call. The scopes inside it follow it. */
struct scope {
	Dwarf_Die die;
	uint32_t parent;
	uint32_t end; /* the index after the last scope inside it */
};

struct unit {
	Dwarf_Die die;
	/* In the file's order, from the unit's own. There are none until they are needed. */
	ARRAY(struct scope) scopes;
	struct ranges functions;
};

struct debuginfo {
	ARRAY(struct unit) units;
	struct ranges ranges;
	struct map unit_numbers; /* from libdw's handle of a unit to its index plus 1 */
	struct map name_numbers; /* from a function's entry to its number in names */
	struct pool names;
	struct statics statics;
	bool have_statics;
};

/* Code that the linker has dropped is left at address 0. */
static void ranges_add(struct ranges *ranges, Dwarf_Die *die, size_t owner)
{
	struct range range = { .owner = owner };
	Dwarf_Addr base;

	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(die, next, &base, &range.low, &range.high)) > 0;)
		if (range.low && range.low < range.high)
			array_push(ranges->sorted, range);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->low != b->low ? COMPARE(a->low, b->low) : COMPARE(a->owner, b->owner);
}

static int compare_with_range(const void *key, const void *item)
{
	const struct range *range = item;
	Dwarf_Addr address = *(const Dwarf_Addr *)key;

	return address < range->low ? -1 : address >= range->high;
}

static const struct range *ranges_find(const struct ranges *ranges, Dwarf_Addr address)
{
	if (!ranges->sorted.count)
		return NULL;
	return bsearch(&address, ranges->sorted.items, ranges->sorted.count, sizeof(struct range),
		       compare_with_range);
}

/* libdw reads a string to its end, even past that of its section. */
static bool strings_are_closed(Elf *elf)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		const Elf_Data *data =
			name && (strstr(name, "debug_line_str") ||
				 (strstr(name, "debug_str") && !strstr(name, "_offsets"))) ?
				elf_getdata(section, NULL) :
				NULL;

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

/* Returns its index. Adding a unit moves the others. */
static size_t find_or_add_unit(struct debuginfo *info, const Dwarf_Die *die)
{
	uint32_t number = map_number(&info->unit_numbers, (uintptr_t)die->cu);

	must_succeed(number);
	if (number > info->units.count)
		array_push(info->units, (struct unit){ .die = *die });
	return number - 1;
}

struct debuginfo *debuginfo_new(Dwarf *dwarf)
{
	struct debuginfo *info = must_calloc(1, sizeof(*info));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!dwarf || !strings_are_closed(dwarf_getelf(dwarf)))
		return info;
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (die.cu)
			ranges_add(&info->ranges, &die, find_or_add_unit(info, &die));
	array_sort(info->ranges.sorted, compare_ranges);
	return info;
}

void debuginfo_free(struct debuginfo *info)
{
	if (!info)
		return;
	array_each(unit, info->units) {
		free(unit->scopes.items);
		free(unit->functions.sorted.items);
	}
	free(info->units.items);
	free(info->ranges.sorted.items);
	map_release(&info->unit_numbers);
	map_release(&info->name_numbers);
	pool_release(&info->names);
	statics_release(&info->statics);
	free(info);
}

bool debuginfo_unit(const struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *unit)
{
	const struct range *range = ranges_find(&info->ranges, address);

	if (range)
		*unit = info->units.items[range->owner].die;
	return range;
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_block(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static uint32_t add_scope(struct unit *unit, Dwarf_Die *die, uint32_t parent)
{
	uint32_t index = (uint32_t)unit->scopes.count;

	array_push(unit->scopes, (struct scope){ *die, parent, index + 1 });
	if (dwarf_tag(die) == DW_TAG_subprogram)
		ranges_add(&unit->functions, die, index);
	return index;
}

static void index_unit(struct unit *unit)
{
	struct level {
		Dwarf_Die die;	 /* the entry to visit next */
		uint32_t around; /* the scope that holds it */
		bool is_done;
	} path[DEBUGINFO_MAX_DEPTH];
	Dwarf_Off visited = 0;
	size_t depth = 1;

	if (unit->scopes.count)
		return;
	path[0].around = add_scope(unit, &unit->die, 0);
	path[0].is_done = dwarf_child(&unit->die, &path[0].die) != 0;
	while (depth) {
		struct level *level = &path[depth - 1];
		uint32_t around = level->around;
		Dwarf_Die die;
		int tag;

		/* A false DW_AT_sibling can lead to entries that were visited as children. */
		if (level->is_done || dwarf_dieoffset(&level->die) <= visited) {
			unit->scopes.items[around].end = (uint32_t)unit->scopes.count;
			depth--;
			continue;
		}
		die = level->die;
		visited = dwarf_dieoffset(&die);
		tag = dwarf_tag(&die);
		level->is_done = dwarf_siblingof(&die, &level->die) != 0;
		if (is_scope(tag))
			around = add_scope(unit, &die, around);
		if ((is_scope(tag) || is_block(tag)) && depth < DEBUGINFO_MAX_DEPTH &&
		    !dwarf_child(&die, &die))
			path[depth++] = (struct level){ die, around, false };
	}
	array_sort(unit->functions.sorted, compare_ranges);
}

/* The range of the function that holds address, or NULL. Sets *unit to its unit. */
static const struct range *find_function(struct debuginfo *info, Dwarf_Addr address,
					 struct unit **unit)
{
	const struct range *range = ranges_find(&info->ranges, address);

	if (!range)
		return NULL;
	*unit = &info->units.items[range->owner];
	index_unit(*unit);
	return ranges_find(&(*unit)->functions, address);
}

bool debuginfo_function(struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *function)
{
	struct unit *unit;
	const struct range *range = find_function(info, address, &unit);

	if (range)
		*function = unit->scopes.items[range->owner].die;
	return range;
}

bool debuginfo_variable(struct debuginfo *info, Dwarf_Addr address, Dwarf_Die *variable)
{
	if (!info->have_statics)
		array_each(unit, info->units)
			statics_add_unit(&info->statics, &unit->die);
	info->have_statics = true;
	return statics_find(&info->statics, address, variable);
}

size_t debuginfo_inlined(struct debuginfo *info, Dwarf_Addr address,
			 Dwarf_Die calls[DEBUGINFO_MAX_DEPTH])
{
	struct unit *unit;
	const struct range *range = find_function(info, address, &unit);
	size_t count = 0;

	if (!range)
		return 0;
	for (size_t i = range->owner + 1, end = unit->scopes.items[range->owner].end; i < end;) {
		struct scope *scope = &unit->scopes.items[i];

		if (dwarf_tag(&scope->die) == DW_TAG_inlined_subroutine &&
		    dwarf_haspc(&scope->die, address) > 0) {
			calls[count++] = scope->die;
			end = scope->end;
			i++;
		} else {
			i = scope->end;
		}
	}
	return count;
}

/* Step from a use or a definition to what it refers to. False if it refers to nothing. */
static bool follow(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!(dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
	      dwarf_attr(die, DW_AT_specification, &attribute)) ||
	    !dwarf_formref_die(&attribute, &target))
		return false;
	*die = target;
	return true;
}

static int compare_with_scope(const void *key, const void *item)
{
	Dwarf_Die die = ((const struct scope *)item)->die;
	Dwarf_Off wanted = *(const Dwarf_Off *)key, offset = dwarf_dieoffset(&die);

	return COMPARE(wanted, offset);
}

/* Step to the scope that declares die, which may be in another unit. False if there is none. */
static bool leave_scope(struct debuginfo *info, Dwarf_Die *die)
{
	const struct scope *scope;
	struct unit *unit;
	Dwarf_Off offset;
	Dwarf_Die top;
	size_t index;

	for (int i = 0; i < MAX_REFERENCES && follow(die);)
		i++;
	if (!dwarf_diecu(die, &top, NULL, NULL))
		return false;
	index = find_or_add_unit(info, &top);
	unit = &info->units.items[index];
	index_unit(unit);
	offset = dwarf_dieoffset(die);
	scope = bsearch(&offset, unit->scopes.items, unit->scopes.count, sizeof(*scope),
			compare_with_scope);
	if (!scope || !scope->parent)
		return false;
	*die = unit->scopes.items[scope->parent].die;
	return true;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
	    dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
		return dwarf_formstring(&attribute);
	return NULL;
}

static const char *own_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	if (name && *name)
		return name;
	return dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
}

/* gcc gives no linkage name to a function that other files cannot call. */
static char *qualified_name(struct debuginfo *info, Dwarf_Die die)
{
	char *name = NULL;

	for (int depth = 0; depth < DEBUGINFO_MAX_DEPTH; depth++) {
		const char *linkage =
			dwarf_tag(&die) == DW_TAG_subprogram ? linkage_name(&die) : NULL;
		char *outer = linkage ? symbol_display_name(linkage) : must_strdup(own_name(&die));
		char *inner = name;

		name = inner ? must_format("%s::%s", outer, inner) : must_strdup(outer);
		free(inner);
		free(outer);
		if (linkage || strlen(name) > MAX_SHOWN_NAME_BYTES || !leave_scope(info, &die))
			break;
	}
	return name;
}

const char *debuginfo_name(struct debuginfo *info, Dwarf_Die *call)
{
	Dwarf_Die function = *call;
	uint32_t number;

	follow(&function);
	/* Offsets would not do as keys: those of the file that dwz shares start from 0 again. */
	number = map_get(&info->name_numbers, (uintptr_t)function.addr);
	if (!number) {
		char *name = qualified_name(info, function);

		number = pool_add(&info->names, name, strlen(name));
		must_succeed(number &&
			     map_put(&info->name_numbers, (uintptr_t)function.addr, number));
		free(name);
	}
	return pool_get(&info->names, number);
}
