/*
 * Writes a record for each lock and counter. A lock is named by its variable, or else by the
 * function that first used it.
 */
#include "collector/monitor/measures/subjects.h"

#include "collector/monitor/catalog/functions.h"
#include "common/symbols/source.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_WRAPPERS = 8 };

struct place_in_module {
	const struct module *module; /* may be NULL */
	uint64_t address;
	bool is_variable;
};

void subjects_release(struct subjects *subjects)
{
	map_release(&subjects->by_place);
	free(subjects->unlocated.items);
}

static struct place_in_module place_of(const struct catalog *catalog, uint64_t identity)
{
	return (struct place_in_module){
		catalog_module_numbered(catalog, identity >> (IDENTITY_ADDRESS_BITS + 1)),
		cell_field(identity, 1, IDENTITY_ADDRESS_BITS), identity & 1
	};
}

/* Such a function uses every lock of the program, and so would give them all one name. */
static bool is_wrapper(const char *name)
{
	static const char *const signs[] = { "lock", "mutex", "guard", "thread_", "sem_", "cond_" };
	char *bare = function_name_bare(name);
	bool found = text_begins(bare, "std::");

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		const char *at = strcasestr(bare, signs[i]);

		found |= at && !(at > bare && (at[-1] == 'b' || at[-1] == 'B' || at[-1] == 'c'));
	}
	free(bare);
	return found;
}

/* The function that holds a return address, or NULL. The caller frees it. */
static char *user_at(struct place_in_module place)
{
	const struct symbol *symbol =
		place.module && place.module->symbols && !module_is_runtime(place.module) ?
			symbols_holding(place.module->symbols, place.address - 1) :
			NULL;

	return symbol ? symbol_display_name(symbol->name) : NULL;
}

/* The identity of the innermost open function that is no wrapper, or else the one that is given. */
static uint64_t identity_by_stack(const struct catalog *catalog, const struct stack *stack,
				  uint64_t identity)
{
	const struct frame *frame = stack_top(stack);

	for (int i = 0; frame->id && i < MOST_WRAPPERS; i++, frame--) {
		const struct native *native = catalog_native(catalog, frame->function);

		if (native && !is_wrapper(native->name))
			return lock_identity((uint32_t)native->module, native->address + 1, false);
	}
	return identity;
}

static void put_lock(struct catalog *catalog, const struct lock_place *lock, bool locates)
{
	static const char *const kinds[LOCK_KINDS] = { "mutex", "rwlock", "semaphore",
						       "condition" };
	struct place_in_module place = place_of(catalog, lock->identity);
	bool reads = locates && place.module && place.module->symbols;
	char *user = place.is_variable ? NULL : user_at(place);
	char *name = reads && place.is_variable ?
			     symbols_variable(place.module->symbols, place.address) :
			     NULL;
	struct source_place source = { 0 };

	if (user && reads && module_has_sources(place.module))
		symbols_place(place.module->symbols, place.address - 1, &source);
	if (!name && user)
		name = must_format("%s first used in %s", kinds[lock->kind], user);
	else if (!name && place.module)
		name = must_format("%s %s %s+0x%" PRIx64, kinds[lock->kind],
				   place.is_variable ? "at" : "first used at",
				   path_base_name(place.module->path), place.address);
	recorder_put(catalog->recorder, SUBJECT, subject, lock->id, lock->kind,
		     text_of(name ? name : kinds[lock->kind]),
		     text_of(source.own_file ? source.own_file : source.file),
		     source.own_file ? source.own_line : source.line);
	source_place_release(&source);
	free(name);
	free(user);
}

uint32_t subjects_lock(struct subjects *subjects, enum lock_kind kind, uint64_t identity,
		       const struct stack *stack)
{
	struct catalog *catalog = subjects->catalog;
	char *user = identity & 1 ? NULL : user_at(place_of(catalog, identity));
	struct lock_place lock = { 0, kind, identity };

	if (!(identity & 1) && (!user || is_wrapper(user)))
		lock.identity = identity_by_stack(catalog, stack, identity);
	free(user);
	lock.id = map_get(&subjects->by_place, lock.identity * LOCK_KINDS + kind);
	if (lock.id)
		return lock.id;
	lock.id = recorder_new_id(catalog->recorder, VSP_RECORD_SUBJECT);
	must_succeed(map_put(&subjects->by_place, lock.identity * LOCK_KINDS + kind, lock.id));
	put_lock(catalog, &lock, false);
	array_push(subjects->unlocated, lock);
	return lock.id;
}

uint32_t subjects_counter(struct subjects *subjects, const char *name)
{
	struct recorder *recorder = subjects->catalog->recorder;
	uint32_t id = recorder_new_id(recorder, VSP_RECORD_SUBJECT);

	recorder_put(recorder, SUBJECT, subject, id, VSP_SUBJECT_COUNTER, text_of(name));
	return id;
}

void subjects_locate(struct subjects *subjects)
{
	array_each(lock, subjects->unlocated)
		put_lock(subjects->catalog, lock, true);
	subjects->unlocated.count = 0;
}
