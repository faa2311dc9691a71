/* What one process has said of its tokens, and the functions that it has made of them. */
#ifndef COLLECTOR_MONITOR_CATALOG_TOKENS_H
#define COLLECTOR_MONITOR_CATALOG_TOKENS_H

#include "collector/monitor/catalog/catalog.h"

struct token {
	char *name; /* NULL until it is named */
	uint64_t file, line;
	uint32_t module;    /* the file's id for it, if it has been used as a module */
	uint32_t first_use; /* as a function: an index plus 1 into uses */
	bool is_file;
};

struct token_use {
	uint64_t function, module;
	uint32_t file_id; /* 0 when it must be looked at again */
	uint32_t next;
};

/* Start from zeroes. */
struct tokens {
	ARRAY(struct token) tokens;
	ARRAY(struct token_use) uses;
	struct map by_value, by_id; /* to an index plus 1 */
};

void tokens_copy(struct tokens *to, const struct tokens *from);
void tokens_release(struct tokens *tokens);
void tokens_name(struct tokens *tokens, struct catalog *catalog, uint64_t value, const char *name);
void tokens_line(struct tokens *tokens, struct catalog *catalog, const struct message_token *line);

/* Whether tokens_function has an answer ready for the runtime's id. */
bool tokens_know(const struct tokens *tokens, uint32_t id);

/* The file's id, or FUNCTION_EXCLUDED. */
uint32_t tokens_function(struct tokens *tokens, struct catalog *catalog, uint32_t id,
			 const struct function_entry *entry);

#endif
