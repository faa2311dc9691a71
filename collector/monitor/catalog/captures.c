/*
 * Turns a captured call's registers and strings into text. The runtime copies them as they are, and
 * only here are they given names and types.
 */
#include "collector/monitor/catalog/captures.h"

#include <stdlib.h>

/* With no types, nothing says how many arguments there are. */
#define UNTYPED "pppp=p"

/* Its index among a message's words, or -1. */
static int word_of(const struct value *value)
{
	if (value->place == IN_INTEGER_REGISTER && value->index < INTEGER_ARGUMENTS)
		return (int)value->index;
	if (value->place == IN_STACK && value->index < STACK_ARGUMENTS)
		return INTEGER_ARGUMENTS + (int)value->index;
	return -1;
}

static uint32_t what_to_copy(const struct signature *signature)
{
	uint32_t what = 0, stack_words = 0;

	array_each(value, signature->parameters) {
		int word = word_of(value);

		if (word >= 0 && value->kind == VALUE_STRING)
			what |= 1U << word;
		if (word >= INTEGER_ARGUMENTS && value->index >= stack_words)
			stack_words = value->index + 1;
	}
	if (signature->has_result)
		what |= CAPTURE_RESULT |
			(signature->result.kind == VALUE_STRING ? CAPTURE_STRING_RESULT : 0);
	return what | stack_words << CAPTURE_STACK_SHIFT;
}

bool captures_plan(struct catalog *catalog, uint32_t id, const struct function_entry *entry,
		   uint32_t *what)
{
	const struct module *module = catalog_module_numbered(catalog, entry->module);
	const struct capture_rule *rule;
	struct signature signature;
	struct names names;

	if (!catalog->selection->captures.all.count)
		return false;
	module_names(module, entry->address, &names);
	rule = capture_rules_match(&catalog->selection->captures, module->path, &names);
	if (rule && (rule->types || !signature_read(&signature, module->symbols, entry->address)))
		signature_by_position(&signature, rule->types ? rule->types : UNTYPED);
	names_release(&names);
	if (!rule)
		return false;
	array_push(catalog->signatures, signature);
	must_succeed(map_put(&catalog->signature_numbers, id, (uint32_t)catalog->signatures.count));
	*what = what_to_copy(&signature);
	return true;
}

static char *quote(const uint8_t *bytes, size_t size, bool is_cut)
{
	static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
	char *text = NULL;
	FILE *out = must_open_text(&text);

	fputc('"', out);
	for (const uint8_t *at = bytes; at < bytes + size; at++) {
		const char *special = *at ? strchr(specials, *at) : NULL;

		if (special)
			fprintf(out, "\\%c", letters[special - specials]);
		else if (*at < ' ' || *at == 0x7f)
			fprintf(out, "\\%03o", *at);
		else
			fputc(*at, out);
	}
	fputs(is_cut ? "\"..." : "\"", out);
	fclose(out);
	return text;
}

/* The string with this index among those that follow a message, or NULL if it was not read. */
static char *string_at(struct cursor strings, int index)
{
	const uint8_t *head, *bytes = NULL;
	uint32_t length = 0;

	for (int i = 0; i <= index; i++) {
		if (!cursor_take(&strings, sizeof(uint16_t), &head))
			return NULL;
		length = (uint32_t)load_le(head, sizeof(uint16_t));
		if (length != STRING_UNREADABLE &&
		    !cursor_take(&strings, length % STRING_IS_CUT, &bytes))
			return NULL;
	}
	return length == STRING_UNREADABLE ?
		       NULL :
		       quote(bytes, length % STRING_IS_CUT, length & STRING_IS_CUT);
}

static void put_text(struct escape *escape, const char *text)
{
	size_t size = strlen(text);

	escape_add(escape, size);
	must_succeed(array_reserve(escape->bytes, escape->bytes.count + size));
	memcpy(escape->bytes.items + escape->bytes.count, text, size);
	escape->bytes.count += size;
}

/* copied has a bit for each word whose string was asked for. */
static void put_value(struct escape *escape, struct value value,
		      const struct message_values *values, struct cursor strings, uint32_t copied)
{
	int word = word_of(&value);
	bool is_float = value.place == IN_FLOAT_REGISTER && value.index < FLOAT_ARGUMENTS;
	char *text = word >= 0 && value.kind == VALUE_STRING ?
			     string_at(strings, __builtin_popcount(copied & ((1U << word) - 1))) :
			     NULL;

	value.place = word >= 0 || is_float ? value.place : IN_NOWHERE;
	if (!text)
		text = value_describe(&value, is_float ? values->floats[value.index] :
					      word < 0 ? 0 :
							 values->words[word]);
	put_text(escape, text);
	free(text);
}

void captures_put_arguments(struct escape *escape, const struct signature *signature,
			    const struct message_values *values, struct cursor strings)
{
	uint32_t copied = what_to_copy(signature);

	escape_begin(escape, ESCAPE_ARGUMENTS);
	array_each(value, signature->parameters) {
		put_text(escape, value->name);
		put_value(escape, *value, values, strings, copied);
	}
}

void captures_put_result(struct escape *escape, const struct signature *signature,
			 const struct message_values *values, struct cursor strings)
{
	escape_begin(escape, ESCAPE_RESULT);
	put_value(escape, signature->result, values, strings, 1);
}

void captures_warn(struct catalog *catalog)
{
	array_each(rule, catalog->selection->captures.all)
		if (!rule->matched)
			recorder_notice(
				catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"/capture:%s matches no function that has a binary probe; one "
				"that is inlined, excluded, managed or compiled with hooks has "
				"none, and a system library's needs /libcalls or /module",
				rule->text);
}
