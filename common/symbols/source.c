/* Finds the source lines and the inlined functions of an address. */
#include "common/symbols/source.h"

#include "common/program.h"
#include "common/symbols/debuginfo.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* A unit's line table, in order of address. */
struct rows {
	Dwarf_Die unit;
	Dwarf_Lines *lines;
	size_t count;
};

static bool rows_init(struct rows *rows, const struct debuginfo *info, Dwarf_Addr address)
{
	return debuginfo_unit(info, address, &rows->unit) &&
	       !dwarf_getsrclines(&rows->unit, &rows->lines, &rows->count);
}

static size_t count_below(const struct rows *rows, Dwarf_Addr address)
{
	size_t low = 0;

	for (size_t high = rows->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr at = 0;

		dwarf_lineaddr(dwarf_onesrcline(rows->lines, middle), &at);
		if (at < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_code(Dwarf_Line *row)
{
	bool ends = false;

	return !dwarf_lineendsequence(row, &ends) && !ends;
}

/* The first row for the address: later ones belong to what was inlined at the function's start. */
static Dwarf_Line *first_row(const struct rows *rows, Dwarf_Addr address)
{
	for (size_t i = count_below(rows, address); i < rows->count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows->lines, i);
		Dwarf_Addr at;

		if (dwarf_lineaddr(row, &at) || at != address)
			break;
		if (is_code(row))
			return row;
	}
	return NULL;
}

/* Of several rows for one address, only the last has any instructions. */
static Dwarf_Line *holding_row(const struct rows *rows, Dwarf_Addr address)
{
	size_t count = count_below(rows, address + 1);
	Dwarf_Line *row = count ? dwarf_onesrcline(rows->lines, count - 1) : NULL;

	return row && is_code(row) ? row : NULL;
}

static char *whole_path(Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (path[0] == '/' || !directory || directory[0] != '/')
		return must_strdup(path);
	return must_format("%s/%s", directory, path);
}

static char *row_source(struct rows *rows, Dwarf_Line *row, uint64_t *line)
{
	const char *path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int number;

	if (!path || dwarf_lineno(row, &number))
		return NULL;
	*line = (uint64_t)number;
	return whole_path(&rows->unit, path);
}

/* Where two attributes of an entry point. The file may be one of another unit's, as after LTO. */
static char *entry_source(Dwarf_Die *die, unsigned file_name, unsigned line_name, uint64_t *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;
	const char *path;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &number) ||
	    dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	path = dwarf_filesrc(files, file, NULL, NULL);
	if (!path)
		return NULL;
	*line = number;
	return whole_path(&unit, path);
}

static char *call_source(Dwarf_Die *call, uint64_t *line)
{
	return entry_source(call, DW_AT_call_file, DW_AT_call_line, line);
}

/*
 * The first row is the line that opens the function's body, unless the compiler has written only
 * those of what is inlined there. The declaration then says where the function is, or where there
 * is none, the inlined call.
 */
char *symbols_source(struct symbols *symbols, uint64_t address, uint64_t *line)
{
	struct debuginfo *info = symbols_debuginfo(symbols);
	Dwarf_Die function, calls[DEBUGINFO_MAX_DEPTH];
	uint64_t own_line = 0, call_line = 0;
	char *first, *own, *call;
	struct rows rows;
	bool is_own;

	if (!rows_init(&rows, info, address))
		return NULL;
	first = row_source(&rows, first_row(&rows, address), line);
	if (!debuginfo_function(info, address, &function))
		return first;
	call = debuginfo_inlined(info, address, calls) ? call_source(calls, &call_line) : NULL;
	own = entry_source(&function, DW_AT_decl_file, DW_AT_decl_line, &own_line);
	is_own = first && *line && (!own || !strcmp(first, own)) &&
		 (!call || (!strcmp(first, call) && own_line <= *line && *line <= call_line));
	if (is_own || (!own && !call)) {
		free(own);
		free(call);
		return first;
	}
	*line = own ? own_line : call_line;
	free(first);
	free(own ? call : NULL);
	return own ? own : call;
}

size_t symbols_inlined(struct symbols *symbols, uint64_t address, const char **names, size_t most)
{
	struct debuginfo *info = symbols_debuginfo(symbols);
	Dwarf_Die calls[DEBUGINFO_MAX_DEPTH];
	size_t count = debuginfo_inlined(info, address, calls);

	if (count > most)
		count = most;
	for (size_t i = 0; i < count; i++)
		names[i] = debuginfo_name(info, &calls[i]);
	return count;
}

bool symbols_place(struct symbols *symbols, uint64_t address, struct source_place *place)
{
	struct debuginfo *info = symbols_debuginfo(symbols);
	Dwarf_Die calls[DEBUGINFO_MAX_DEPTH];
	struct rows rows;
	size_t count;

	*place = (struct source_place){ 0 };
	if (rows_init(&rows, info, address))
		place->file = row_source(&rows, holding_row(&rows, address), &place->line);
	if (!place->line) {
		source_place_release(place);
		return false;
	}
	count = debuginfo_inlined(info, address, calls);
	if (count)
		place->own_file = call_source(calls, &place->own_line);
	if (place->own_file)
		place->inlined = debuginfo_name(info, &calls[count - 1]);
	return true;
}

void source_place_release(struct source_place *place)
{
	free(place->file);
	free(place->own_file);
	*place = (struct source_place){ 0 };
}
