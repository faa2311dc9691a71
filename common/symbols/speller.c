/*
 * Reads and copies the characters of a mangled name. Its later parts refer to earlier ones by
 * number, even to those that are left out, so each such substitution is written out in full.
 */
#include "common/symbols/speller.h"

#include "common/program.h"
#include "common/symbols/demangle.h"
#include "common/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { MAX_COPIED_BYTES = 16 * MAX_SHOWN_NAME_BYTES };

void spell_fail(struct speller *s)
{
	s->failed = true;
	s->at = "";
}

static bool may_copy(struct speller *s, size_t size)
{
	s->copied_bytes += size;
	if (s->copied_bytes > MAX_COPIED_BYTES)
		spell_fail(s);
	return size && !s->failed;
}

void spell_put_bytes(struct speller *s, const char *bytes, size_t size)
{
	if (!may_copy(s, size))
		return;
	must_succeed(array_reserve(s->out, s->out.count + size));
	memcpy(s->out.items + s->out.count, bytes, size);
	s->out.count += size;
}

void spell_put(struct speller *s, const char *text)
{
	spell_put_bytes(s, text, strlen(text));
}

void spell_copy(struct speller *s, size_t size)
{
	const char *from = s->at;

	if (strnlen(from, size) < size) {
		spell_fail(s);
		return;
	}
	s->at += size;
	spell_put_bytes(s, from, size);
}

void spell_copy_all(struct speller *s, const char *characters)
{
	spell_copy(s, strspn(s->at, characters));
}

bool spell_sees(const struct speller *s, const char *characters)
{
	return *s->at && strchr(characters, *s->at);
}

bool spell_sees_pair(const struct speller *s, const char *pairs)
{
	return s->at[0] && s->at[0] != ' ' && s->at[1] && s->at[1] != ' ' &&
	       memmem(pairs, strlen(pairs), s->at, 2);
}

bool spell_skip(struct speller *s, const char *word)
{
	bool found = text_begins(s->at, word);

	s->at += found ? strlen(word) : 0;
	return found;
}

bool spell_take(struct speller *s, const char *word)
{
	bool found = spell_skip(s, word);

	if (found)
		spell_put(s, word);
	return found;
}

void spell_expect(struct speller *s, const char *word)
{
	if (!spell_take(s, word))
		spell_fail(s);
}

void spell_list(struct speller *s, void (*read_item)(struct speller *s), const char *end)
{
	while (!s->failed && !spell_take(s, end))
		read_item(s);
}

void spell_descend(struct speller *s, void (*read)(struct speller *s))
{
	if (s->depth >= MAX_DEPTH || !*s->at) {
		spell_fail(s);
		return;
	}
	s->depth++;
	read(s);
	s->depth--;
}

void spell_leave_out(struct speller *s, void (*read)(struct speller *s))
{
	size_t start = s->out.count;

	spell_descend(s, read);
	s->out.count = start;
}

struct span spell_since(const struct speller *s, size_t start)
{
	return (struct span){ start, s->out.count - start };
}

struct span spell_keep(struct speller *s, struct span copied)
{
	struct span kept = { s->kept.count, copied.size };

	if (!may_copy(s, copied.size))
		return (struct span){ 0 };
	must_succeed(array_reserve(s->kept, kept.at + kept.size));
	memcpy(s->kept.items + kept.at, s->out.items + copied.at, kept.size);
	s->kept.count += kept.size;
	return kept;
}

void spell_add_prefix(struct speller *s, size_t start)
{
	struct span prefix = spell_keep(s, spell_since(s, start));

	array_push(s->candidates, (struct candidate){ .prefix = prefix });
}

void spell_add_type(struct speller *s, size_t start)
{
	struct span type = spell_keep(s, spell_since(s, start));

	array_push(s->candidates, (struct candidate){ type, type });
}

const struct candidate *spell_peek_substitution(const struct speller *s, const char **end)
{
	const char *at = s->at + 1;
	size_t index = 0;

	if (*s->at != 'S')
		return NULL;
	for (; (isdigit((uint8_t)*at) || isupper((uint8_t)*at)) && index < s->candidates.count;
	     at++)
		index = index * 36 + (size_t)(*at <= '9' ? *at - '0' : *at - 'A' + 10);
	index += at > s->at + 1;
	*end = at + 1;
	return !s->failed && *at == '_' && index < s->candidates.count ?
		       &s->candidates.items[index] :
		       NULL;
}

char spell_peek_substituted(const struct speller *s)
{
	const char *end;
	const struct candidate *candidate = spell_peek_substitution(s, &end);

	return (char)(candidate && candidate->prefix.size ? s->kept.items[candidate->prefix.at] :
							    0);
}

void spell_substitution(struct speller *s, bool as_prefix)
{
	const char *end;
	const struct candidate *candidate = spell_peek_substitution(s, &end);
	struct span span;
	bool nests;

	if (!candidate && spell_sees_pair(s, "St Sa Sb Ss Si So Sd")) {
		spell_copy(s, 2);
		return;
	}
	if (!candidate) {
		spell_fail(s);
		return;
	}
	s->at = end;
	nests = !as_prefix && !candidate->type.size;
	span = as_prefix || nests ? candidate->prefix : candidate->type;
	spell_put(s, nests ? "N" : "");
	spell_put_bytes(s, s->kept.items + span.at, span.size);
	spell_put(s, nests ? "E" : "");
}
