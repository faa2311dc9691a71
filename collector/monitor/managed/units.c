/* Numbers the units, and decides whether anything in one can be chosen. */
#include "collector/monitor/managed/units.h"

#include "collector/monitor/managed/images.h"
#include "collector/monitor/managed/origins.h"
#include "common/text.h"

#include <stdlib.h>

enum { FIRST_METHOD_TOKEN = 0x06000001 };

void units_release(struct units *units)
{
	array_each(unit, units->all) {
		free(unit->path);
		free(unit->name);
		assembly_free(unit->assembly);
		map_release(&unit->functions);
	}
	free(units->all.items);
	pool_release(&units->keys);
	pool_release(&units->names);
}

/* /module names a Python module by its file, its own name or that of a package around it. */
static bool is_named(const struct selection *selection, const char *path, const char *name)
{
	char *part = must_strdup(name ? name : path_base_name(path)), *dot;
	bool found = selection_names_module(selection, path);

	do {
		found |= selection_names_module(selection, part);
		dot = strrchr(part, '.');
		if (dot)
			*dot = 0;
	} while (dot);
	free(part);
	return found;
}

/* An assembly in which nothing is chosen keeps its precompiled code. */
static bool has_wanted_method(struct selection *selection, const struct unit *unit)
{
	const struct selected_module module = { unit->path };
	bool found = false;
	struct method method;

	for (uint32_t token = FIRST_METHOD_TOKEN;
	     !found && assembly_method(unit->assembly, token, &method); token++) {
		const struct names names = { .shown = { &method.name, 1, 1 } };

		found = selection_brings_in(selection, module, &names) ||
			selection_triggers(selection, module, &names);
		free(method.name);
	}
	return found;
}

static void load_lines(struct catalog *catalog, uint32_t tid, const struct unit *unit)
{
	char *why = image_load_lines(catalog->os, tid, unit->assembly, unit->path);

	if (why)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"source lines of %s are missing: %s", unit->path, why);
	free(why);
}

/* Whether it gets a number. */
static bool open_assembly(struct catalog *catalog, uint32_t tid, struct unit *unit)
{
	if (!unit->assembly && !unit->is_left_out)
		recorder_notice(
			catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
			"the methods of %s were not recorded: it could be read neither from "
			"the process nor from a file",
			unit->path);
	if (!unit->assembly ||
	    (unit->is_left_out && !has_wanted_method(catalog->selection, unit))) {
		assembly_free(unit->assembly);
		unit->assembly = NULL;
		return false;
	}
	load_lines(catalog, tid, unit);
	return true;
}

/* An assembly may be rebuilt while a session lasts. */
static uint32_t number_unit(struct units *units, const struct unit *unit)
{
	char *key = NULL;
	FILE *out = must_open_text(&key);
	uint32_t number;

	for (int i = 0; unit->assembly && i < ASSEMBLY_ID_BYTES; i++)
		fprintf(out, "%02x", assembly_id(unit->assembly)[i]);
	fprintf(out, " %d %d %s %s", unit->source, unit->is_left_out, unit->name ? unit->name : "",
		unit->path);
	fclose(out);
	number = pool_add(&units->keys, key, strlen(key));
	free(key);
	must_succeed(number);
	return number;
}

uint32_t units_meet(struct units *units, struct asker asker, const struct message_unit *message,
		    const char *path)
{
	struct catalog *catalog = units->catalog;
	bool is_python = message->source == SOURCE_PYTHON;
	bool is_foreign = is_python ? python_file_is_foreign(message, path) :
				      assembly_is_foreign(path, asker.command);
	struct unit unit = { message->source, must_strdup(path),
			     is_python ? python_module_name(message, path) : NULL };
	uint32_t number = 0;

	unit.is_left_out = is_foreign && !is_named(catalog->selection, path, unit.name);
	if (!unit.is_left_out || selection_may_bring_in(catalog->selection, path)) {
		if (!is_python)
			unit.assembly = image_read_loaded(catalog->os, asker.tid, message, path);
		number = number_unit(units, &unit);
	}
	if (number <= units->all.count) {
		free(unit.path);
		free(unit.name);
		assembly_free(unit.assembly);
		return number ? units->all.items[number - 1].answer : 0;
	}
	if (number == UNIT_IS_FOREIGN)
		recorder_notice(catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
				"%s and all later assemblies and Python files were not recorded: a "
				"session can have %d",
				path, UNIT_IS_FOREIGN - 1);
	if (number < UNIT_IS_FOREIGN && (is_python || open_assembly(catalog, asker.tid, &unit)))
		unit.answer = number | (is_foreign ? UNIT_IS_FOREIGN : 0);
	array_push(units->all, unit);
	return unit.answer;
}

void units_suggest(struct units *units)
{
	for (size_t i = 0;
	     selection_has_unmatched(units->catalog->selection) && i < units->names.strings.count;
	     i++)
		selection_suggest(units->catalog->selection, units->names.strings.items[i]);
}
