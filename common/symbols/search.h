/*
 * Names and source lines for functions whose module was stripped when it was recorded, from a file
 * with the same build id in the places that the user names, or from their debuginfod servers.
 */
#ifndef COMMON_SYMBOLS_SEARCH_H
#define COMMON_SYMBOLS_SEARCH_H

#include "common/pool.h"
#include "common/query/cut.h"
#include "common/symbols/servers.h"

/* What was found for one build id. */
struct symbol_file {
	char *path;
	struct symbols *symbols; /* NULL if nothing was found */
	bool was_asked;		 /* of the servers */
};

/* Start from zeroes, but for places. */
struct symbol_search {
	struct filter places; /* files and directories */
	struct servers servers;
	struct pool build_ids;
	ARRAY(struct symbol_file) files; /* in the order of build_ids */
};

/* What a file of symbols knows of a function that was recorded with no source file. */
struct found_function {
	char *name;		 /* NULL if the recorded name stands */
	const char *linker_name; /* set with name; it lives as long as the search */
	ARRAY(char *) aliases;	 /* likewise */
	char *file;		 /* NULL if it is unknown */
	uint64_t address;	 /* for a compiler's clone that gets a name, that of its origin */
	uint64_t line;
};

/*
 * Each build id, in hexadecimal, is looked for once. The result is valid until the next call, and
 * is NULL if there is none. The servers are asked only if fetches is set.
 */
const struct symbol_file *symbol_search_find(struct symbol_search *search, const char *build_id,
					     const char *module_path, bool fetches);
void symbol_search_release(struct symbol_search *search);

/* name and address are as recorded. A function that had no probe gets no file or line. */
void found_function_init(struct found_function *found, const struct symbol_file *file,
			 const char *name, uint64_t address, bool was_probed);
void found_function_release(struct found_function *found);

#endif
