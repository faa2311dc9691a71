/*
 * Makes functions and modules of a process's tokens. A token's first name holds for its earlier
 * calls too. A different name after that means that the value has been reused, as a freed address
 * is, and begins a new function.
 */
#include "collector/monitor/catalog/tokens.h"

#include <inttypes.h>
#include <stdlib.h>

void tokens_copy(struct tokens *to, const struct tokens *from)
{
	array_each(token, from->tokens) {
		struct token copy = *token;

		copy.name = token->name ? must_strdup(token->name) : NULL;
		array_push(to->tokens, copy);
	}
	array_each(use, from->uses)
		array_push(to->uses, *use);
	must_succeed(map_copy(&to->by_value, &from->by_value) &&
		     map_copy(&to->by_id, &from->by_id));
}

void tokens_release(struct tokens *tokens)
{
	array_each(token, tokens->tokens)
		free(token->name);
	free(tokens->tokens.items);
	free(tokens->uses.items);
	map_release(&tokens->by_value);
	map_release(&tokens->by_id);
	*tokens = (struct tokens){ 0 };
}

/* The pointer is valid until the next call for a value that is new. */
static struct token *find(struct tokens *tokens, uint64_t value)
{
	uint32_t number = map_get(&tokens->by_value, value);

	if (!number) {
		array_push(tokens->tokens, (struct token){ 0 });
		number = (uint32_t)tokens->tokens.count;
		must_succeed(map_put(&tokens->by_value, value, number));
	}
	return &tokens->tokens.items[number - 1];
}

static char *name_of(struct tokens *tokens, uint64_t value)
{
	const char *name = find(tokens, value)->name;

	return name ? must_strdup(name) : must_format("token 0x%" PRIx64, value);
}

static void put_module(struct tokens *tokens, struct catalog *catalog, uint64_t value)
{
	char *name = name_of(tokens, value);

	recorder_put(catalog->recorder, MODULE, module, .id = find(tokens, value)->module,
		     .path = text_of(name), .source = VSP_SOURCE_TOKENS);
	free(name);
}

static void put_function(struct tokens *tokens, struct catalog *catalog,
			 const struct token_use *use)
{
	struct token function = *find(tokens, use->function);
	char *name = name_of(tokens, use->function);
	char *file = function.file ? name_of(tokens, function.file) : NULL;

	if (use->module && !find(tokens, use->module)->module) {
		find(tokens, use->module)->module =
			recorder_new_id(catalog->recorder, VSP_RECORD_MODULE);
		put_module(tokens, catalog, use->module);
	}
	recorder_put(catalog->recorder, FUNCTION, function, .id = use->file_id,
		     .module = use->module ? find(tokens, use->module)->module : 0,
		     .address = use->function, .source = VSP_SOURCE_TOKENS, .name = text_of(name),
		     .file = text_of(file), .line = function.line);
	free(name);
	free(file);
}

static bool is_defined(const struct token_use *use)
{
	return use->file_id && use->file_id != FUNCTION_EXCLUDED;
}

static void revise_uses(struct tokens *tokens, struct catalog *catalog, uint64_t value, bool afresh)
{
	for (uint32_t number = find(tokens, value)->first_use; number;) {
		struct token_use *use = &tokens->uses.items[number - 1];

		if (is_defined(use) && !afresh)
			put_function(tokens, catalog, use);
		else
			use->file_id = 0;
		number = use->next;
	}
}

void tokens_name(struct tokens *tokens, struct catalog *catalog, uint64_t value, const char *name)
{
	struct token *token = find(tokens, value);
	bool reused = token->name, is_file = token->is_file;

	if (reused && !strcmp(token->name, name))
		return;
	free(token->name);
	token->name = must_strdup(name);
	if (reused)
		token->module = 0;
	else if (token->module)
		put_module(tokens, catalog, value);
	revise_uses(tokens, catalog, value, reused);
	array_each(use, tokens->uses) {
		if (!is_file || reused)
			break;
		if (is_defined(use) && find(tokens, use->function)->file == value)
			put_function(tokens, catalog, use);
	}
}

void tokens_line(struct tokens *tokens, struct catalog *catalog, const struct message_token *line)
{
	struct token *token;

	find(tokens, line->file)->is_file = true;
	token = find(tokens, line->token);
	if (token->file == line->file && token->line == line->line)
		return;
	token->file = line->file;
	token->line = line->line;
	revise_uses(tokens, catalog, line->token, false);
}

bool tokens_know(const struct tokens *tokens, uint32_t id)
{
	uint32_t number = map_get(&tokens->by_id, id);

	return number && tokens->uses.items[number - 1].file_id;
}

static void define(struct tokens *tokens, struct catalog *catalog, struct token_use *use)
{
	char *name = name_of(tokens, use->function), *module = name_of(tokens, use->module);

	use->file_id = FUNCTION_EXCLUDED;
	catalog->functions++;
	if (selection_takes(catalog->selection, (struct selected_module){ module },
			    &(struct names){ .shown = { &name, 1, 1 } })) {
		use->file_id = recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION);
		catalog->selected++;
		put_function(tokens, catalog, use);
	}
	free(name);
	free(module);
}

uint32_t tokens_function(struct tokens *tokens, struct catalog *catalog, uint32_t id,
			 const struct function_entry *entry)
{
	uint32_t number = map_get(&tokens->by_id, id);
	struct token_use *use;

	if (!number) {
		struct token *token = find(tokens, entry->address);

		array_push(tokens->uses, (struct token_use){ entry->address, entry->module, 0,
							     token->first_use });
		number = token->first_use = (uint32_t)tokens->uses.count;
		must_succeed(map_put(&tokens->by_id, id, number));
		catalog->has_tokens = true;
	}
	use = &tokens->uses.items[number - 1];
	if (!use->file_id)
		define(tokens, catalog, use);
	return use->file_id;
}
