/* Names an address in a module's data: by its symbol, and then by members and elements. */
#include "common/program.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/dies.h"
#include "common/symbols/signature.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 64 };

/* The part of a variable that has been named so far. */
struct path {
	char *text;
	Dwarf_Die type;
	uint64_t offset; /* of the address, within this part */
};

static void append(struct path *path, char *step)
{
	char *before = path->text;

	path->text = must_format("%s%s", before, step);
	free(before);
	free(step);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static bool is_lock(struct debuginfo *info, Dwarf_Die type)
{
	static const char *const in_c[] = { "pthread_mutex_t",
					    "pthread_rwlock_t",
					    "pthread_cond_t",
					    "sem_t",
					    "mtx_t",
					    "cnd_t",
					    NULL };
	static const char *const in_std[] = {
		"mutex",	"recursive_mutex",    "timed_mutex",	    "recursive_timed_mutex",
		"shared_mutex", "shared_timed_mutex", "condition_variable", NULL
	};

	for (int i = 0; i < MAX_TYPE_LINKS; i++) {
		if (is_among(die_name(&type), in_c))
			return true;
		if (!type_unwrap(&type))
			break;
	}
	return is_among(die_name(&type), in_std) &&
	       text_begins(debuginfo_name(info, &type), "std::");
}

static bool enter_array(struct path *path)
{
	uint64_t lengths[MAX_DIMENSIONS], strides[MAX_DIMENSIONS], bytes;
	size_t count = array_lengths(&path->type, lengths);

	if (!count || !die_type(&path->type, &path->type) || !type_bytes(&path->type, &bytes))
		return false;
	for (size_t i = count; i--;) {
		strides[i] = bytes;
		if (!bytes || __builtin_mul_overflow(bytes, lengths[i], &bytes))
			return false;
	}
	for (size_t i = 0; i < count; i++) {
		append(path, must_format("[%" PRIu64 "]", path->offset / strides[i]));
		path->offset %= strides[i];
	}
	return true;
}

struct candidate {
	Dwarf_Die field, type;
	uint64_t start, bytes;
	bool is_lock;
};

/* Fields overlap in a union, in a base's padding, and where a base or a member is empty. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (a->start != b->start)
		return a->start > b->start;
	return a->is_lock != b->is_lock ? a->is_lock : a->bytes > b->bytes;
}

static bool enter_record(struct debuginfo *info, struct path *path)
{
	/* The one member of std::array, in libstdc++ and in libc++. */
	static const char *const unspoken[] = { "", "_M_elems", "__elems_", NULL };
	struct candidate best = { 0 };

	for (Dwarf_Die field = die_first_child(&path->type); field.addr; die_advance(&field)) {
		struct candidate next = { field };

		if (!die_is_field(&field) || !die_type(&field, &next.type) ||
		    !field_offset(&field, &next.start) || next.start > path->offset)
			continue;
		/* A class that is only declared, or an open array, reaches up to the next field. */
		if (!type_bytes(&next.type, &next.bytes) || (!next.bytes && !die_next(&field).addr))
			next.bytes = UINT64_MAX;
		if (path->offset - next.start >= next.bytes)
			continue;
		next.is_lock = is_lock(info, next.type);
		if (!best.bytes || is_better(&next, &best))
			best = next;
	}
	if (!best.bytes)
		return false;
	if (!is_among(die_name(&best.field), unspoken))
		append(path, must_format(".%s", die_name(&best.field)));
	path->type = best.type;
	path->offset -= best.start;
	return true;
}

static void descend(struct debuginfo *info, struct path *path)
{
	for (int i = 0; i < MAX_NESTING; i++) {
		/* A wait on a condition variable is on a word in the middle of it. */
		if (is_lock(info, path->type)) {
			path->offset = 0;
			return;
		}
		type_peel(&path->type);
		if (dwarf_tag(&path->type) == DW_TAG_array_type ?
			    !enter_array(path) :
			    !type_is_record(&path->type) || !enter_record(info, path))
			return;
	}
}

/* Compilers number the static variables of functions, as in "lock.0". */
static char *display_name(const char *symbol)
{
	char *plain = must(strndup(symbol, symbol_plain_bytes(symbol))), *dot, *name;

	while ((dot = strrchr(plain, '.')) && dot > plain && dot[1] &&
	       !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = 0;
	name = symbol_display_name(plain);
	free(plain);
	return name;
}

char *symbols_variable(struct symbols *symbols, uint64_t address)
{
	const struct symbol *object = symbols_object(symbols, address);
	struct debuginfo *info;
	Dwarf_Die variable;
	struct path path;

	if (!object)
		return NULL;
	info = symbols_debuginfo(symbols);
	path = (struct path){ display_name(object->name), .offset = address - object->address };
	if (debuginfo_variable(info, object->address, &variable) && die_type(&variable, &path.type))
		descend(info, &path);
	if (path.offset)
		append(&path, must_format("+0x%" PRIx64, path.offset));
	return path.text;
}
