/*
 * Matches a function against any number of FuncSpecs at once. The cost follows the length of the
 * name and the specs that it resembles, not their number. Start from zeroes.
 */
#ifndef COMMON_QUERY_FUNCSPEC_SET_H
#define COMMON_QUERY_FUNCSPEC_SET_H

#include "common/query/funcspec.h"
#include "common/query/patterns.h"

struct funcspec_match {
	uint32_t id;
	bool is_by_stem; /* the spec matches only if the name's suffix is left out */
};

struct funcspec_matches {
	ARRAY(struct funcspec_match) all;
};

struct funcspec_set {
	struct patterns patterns;
	ARRAY(struct funcspec_entry {
		uint32_t id;
		uint32_t next;	   /* the number of another with the same pattern, or 0 */
		uint64_t question; /* the last that it matched */
	}) entries;
	struct map first_entries; /* from the node at which a pattern ends to an entry's number */
	char *module;		  /* the path that was last asked about */
	struct pattern_nodes module_roots; /* of the functions' patterns that hold for it */
	struct pattern_nodes ends;
	struct funcspec_matches matches;
	uint64_t questions;
	bool has_any_module; /* one of the specs names no module */
	bool has_colons;     /* one has "::", which also stands for a name's dot */
};

/* The set keeps nothing of spec, which must be well formed. */
void funcspec_set_add(struct funcspec_set *set, const struct funcspec *spec, uint32_t id);
void funcspec_set_release(struct funcspec_set *set);

/*
 * Whether any spec holds for a module. A module answers to its path, its file name, and that name
 * up to any of its dots.
 */
bool funcspec_set_covers(struct funcspec_set *set, const char *module_path);

/*
 * The specs that match a name as reports show it, such as "MyNS::Fib(int) const". Each is there
 * once, in no order. Valid until the next call on the set.
 */
const struct funcspec_matches *funcspec_set_match(struct funcspec_set *set, const char *module_path,
						  const char *name);

/* The same two questions, for one spec that is asked once. */
bool funcspec_matches_module(const struct funcspec *spec, const char *path);
bool funcspec_matches_function(const struct funcspec *spec, const char *name);

#endif
