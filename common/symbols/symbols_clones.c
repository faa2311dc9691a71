/* Finds the function that a compiler's clone or cold part, such as f.isra.0, was made from. */
#include "common/program.h"
#include "common/symbols/symbols_state.h"

#include <string.h>

static int compare_plain_names(const struct relative *a, const struct relative *b)
{
	if (a->plain_bytes != b->plain_bytes)
		return COMPARE(a->plain_bytes, b->plain_bytes);
	return memcmp(a->symbol->name, b->symbol->name, a->plain_bytes);
}

static int compare_relatives(const void *left, const void *right)
{
	const struct relative *a = left, *b = right;
	int order = compare_plain_names(a, b);

	return order ? order : COMPARE(a->symbol, b->symbol);
}

/* The functions whose names differ only in their suffixes, in order of address. */
struct family {
	const struct relative *members;
	size_t count;
};

static struct family family_of(struct symbols *symbols, const struct relative *member)
{
	size_t low = 0, end;

	if (!symbols->relatives.count) {
		array_each(symbol, symbols->functions)
			array_push(symbols->relatives,
				   (struct relative){ symbol, symbol_plain_bytes(symbol->name) });
		array_sort(symbols->relatives, compare_relatives);
	}
	for (size_t high = symbols->relatives.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_plain_names(&symbols->relatives.items[middle], member) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (end = low; end < symbols->relatives.count &&
			!compare_plain_names(&symbols->relatives.items[end], member);)
		end++;
	return (struct family){ symbols->relatives.items + low, end - low };
}

/* The function that part's source file means by the first size bytes of part's name, or NULL. */
static const struct symbol *find_stem(const struct symbols *symbols, struct family family,
				      const struct symbol *part, size_t size)
{
	const struct symbol *elsewhere = NULL;
	size_t others = 0;

	for (size_t i = 0; i < family.count; i++) {
		const struct symbol *other = family.members[i].symbol;

		if (strncmp(other->name, part->name, size) != 0 || other->name[size])
			continue;
		if (other->unit == part->unit)
			return other;
		/* A hidden function becomes local when linked, and loses its source file. */
		if (!other->unit || other->unit == symbols->units) {
			elsewhere = other;
			others++;
		}
	}
	return others == 1 ? elsewhere : NULL;
}

static const struct symbol *first_clone(struct family family, const struct symbol *clone)
{
	for (size_t i = 0; i < family.count; i++) {
		const struct symbol *other = family.members[i].symbol;

		if (other->unit == clone->unit && !symbol_is_cold(other->name))
			return other;
	}
	return clone;
}

const struct symbol *symbols_origin(struct symbols *symbols, const struct symbol *symbol)
{
	size_t size = symbol_plain_bytes(symbol->name);
	const char *cold = strstr(symbol->name + size, ".cold");
	const struct symbol *stem;
	struct family family;

	if (symbol->name[size] != '.')
		return symbol;
	family = family_of(symbols, &(struct relative){ symbol, size });
	stem = cold ? find_stem(symbols, family, symbol, (size_t)(cold - symbol->name)) : NULL;
	if (stem)
		symbol = stem;
	/* Link-time optimisation gives these suffixes to different functions of one name. */
	if (!symbol->name[size] || !strncmp(symbol->name + size, ".lto_priv.", 10) ||
	    !strncmp(symbol->name + size, ".llvm.", 6))
		return symbol;
	stem = find_stem(symbols, family, symbol, size);
	return stem ? stem : first_clone(family, symbol);
}
