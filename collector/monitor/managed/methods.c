/*
 * Names and chooses a managed method, and defines its function in the file. The starter and the
 * body of an iterator or an async method are one function there.
 */
#include "collector/monitor/managed/adapters.h"
#include "collector/monitor/managed/origins.h"
#include "collector/monitor/managed/units.h"

#include <stdlib.h>

/* What the runtime is to do at a method, and the stacks. */
struct ruling {
	uint32_t function; /* the file's id with METHOD_ bits, or FUNCTION_EXCLUDED */
	uint32_t triggers;
};

/* Takes over file. */
static uint32_t put_function(struct catalog *catalog, struct vsp_function function, char *file)
{
	function.id = recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION);
	function.file = text_of(file);
	recorder_record(catalog->recorder, &(struct vsp_record){ .type = VSP_RECORD_FUNCTION,
								 .as.function = function });
	free(file);
	return (uint32_t)function.id;
}

static uint32_t module_for(struct catalog *catalog, uint32_t *id, enum call_source source,
			   const char *path)
{
	if (!*id) {
		*id = recorder_new_id(catalog->recorder, VSP_RECORD_MODULE);
		recorder_put(catalog->recorder, MODULE, module, .id = *id, .path = text_of(path),
			     .source = source);
	}
	return *id;
}

/* No /include leaves this out, or its time would go to the functions that are named. */
static struct ruling rule_on_work(struct units *units, const struct message_method *message)
{
	struct catalog *catalog = units->catalog;
	char *name = message->key == WORK_COLLECTION ? "[garbage collection]" : "[JIT]";
	const char *runtime = adapter_name(message->source);

	if (selection_excludes(catalog->selection, runtime,
			       &(struct names){ .shown = { &name, 1, 1 } }))
		return (struct ruling){ FUNCTION_EXCLUDED };
	return (struct ruling){ put_function(
		catalog,
		(struct vsp_function){
			.module = module_for(catalog, &units->runtime_modules[message->source],
					     message->source, runtime),
			.address = message->key,
			.source = message->source,
			.name = text_of(name) },
		NULL) };
}

static uint32_t define(struct catalog *catalog, struct unit *unit, const struct method *method,
		       uint64_t line)
{
	char *file = unit->assembly ? assembly_source(unit->assembly, method->written, &line) :
				      must_strdup(unit->path);

	catalog->selected++;
	return put_function(catalog,
			    (struct vsp_function){ .module = module_for(catalog, &unit->module,
									unit->source, unit->path),
						   .address = method->written,
						   .source = unit->source,
						   .name = text_of(method->name),
						   .line = file ? line : 0 },
			    file);
}

static uint32_t bits_of(enum method_role role)
{
	static const uint32_t bits[] = {
		[METHOD_STARTER] = METHOD_SUSPENDS,
		[METHOD_ITERATOR_BODY] = METHOD_SUSPENDS | METHOD_RESUMES,
		[METHOD_ASYNC_BODY] = METHOD_SUSPENDS | METHOD_RESUMES | METHOD_CONTINUES,
	};

	return bits[role];
}

static struct ruling rule_on(struct units *units, struct unit *unit, struct method *method,
			     uint32_t line)
{
	struct catalog *catalog = units->catalog;
	const struct selected_module module = { unit->path };
	const struct names names = { .shown = { &method->name, 1, 1 } };
	uint32_t function = unit->assembly ? map_get(&unit->functions, method->written) : 0;
	bool is_taken = (unit->is_left_out ? selection_brings_in :
					     selection_takes)(catalog->selection, module, &names);

	if (!function) {
		catalog->functions += is_taken || !unit->is_left_out;
		function = is_taken ? define(catalog, unit, method, line) : FUNCTION_EXCLUDED;
		must_succeed(!unit->assembly ||
			     map_put(&unit->functions, method->written, function));
	}
	if (!unit->is_left_out && selection_has_unmatched(catalog->selection))
		must_succeed(pool_add(&units->names, method->name, strlen(method->name)));
	return (struct ruling){ function | bits_of(method->role),
				selection_triggers(catalog->selection, module, &names) };
}

static struct ruling rule_on_method(struct units *units, const struct message_method *message,
				    const char *name)
{
	struct unit *unit = &units->all.items[message->unit - 1];
	struct ruling ruling = { FUNCTION_EXCLUDED };
	struct method method = { METHOD_PLUMBING };

	if (unit->source == SOURCE_PYTHON)
		method = (struct method){ message->is_resumable ? METHOD_STARTER : METHOD_PLAIN,
					  message->line, python_function_name(unit->name, name) };
	else if (unit->assembly)
		assembly_method(unit->assembly, (uint32_t)message->key, &method);
	if (method.role != METHOD_PLUMBING)
		ruling = rule_on(units, unit, &method, message->line);
	free(method.name);
	return ruling;
}

void units_meet_method(struct units *units, const struct message_method *message, const char *name)
{
	struct catalog *catalog = units->catalog;
	struct function_entry entry = { .address = message->key,
					.module = message->unit,
					.source = (uint16_t)message->source };
	struct ruling ruling;
	uint32_t id;

	if (message->unit > units->all.count || vsperf_function_find(catalog->arena, &entry))
		return;
	ruling =
		message->unit ? rule_on_method(units, message, name) : rule_on_work(units, message);
	entry.triggers = ruling.triggers;
	entry.wish =
		ruling.function != FUNCTION_EXCLUDED || ruling.triggers ? WISH_PROBE : WISH_NOTHING;
	id = vsperf_function_add(catalog->arena, &entry);
	if (id >= FIRST_FUNCTION && !catalog->ids.sources[id]) {
		catalog->ids.sources[id] = (uint8_t)message->source;
		catalog->ids.method_ids[id] = ruling.function;
	}
}
