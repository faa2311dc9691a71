/*
 * Trees of patterns, in which a star stands for one or more characters and a backslash makes the
 * next one literal. Patterns share the nodes of their common start, so one pass over a text tries
 * all of a tree. Nodes are numbered from 1. Start from zeroes.
 */
#ifndef COMMON_QUERY_PATTERNS_H
#define COMMON_QUERY_PATTERNS_H

#include "common/array.h"
#include "common/map.h"

struct pattern_nodes {
	ARRAY(uint32_t) all;
};

struct patterns {
	ARRAY(struct pattern_node {
		uint32_t star; /* the node that a star leads to, or 0 */
		uint64_t step; /* the last at which it was reached */
	}) nodes;
	struct map edges; /* from a node and a character to a node */
	uint64_t step;

	/* The rest is the room that a match works in. */
	struct pattern_nodes reached, next;
	struct pattern_nodes stars; /* once reached, these stay so */
	ARRAY(struct pattern_leap {
		size_t to; /* where in the text the node is reached again */
		uint32_t node;
	}) leaps; /* the nearest is last */
};

uint32_t patterns_new_root(struct patterns *patterns);
void patterns_release(struct patterns *patterns);

/* Returns the node at which the pattern ends. */
uint32_t patterns_add(struct patterns *patterns, uint32_t root, const char *pattern);

/* The root of a further tree that belongs to a node. Unless adds is set, 0 if it has none. */
uint32_t patterns_sequel(struct patterns *patterns, uint32_t node, bool adds);

/*
 * Add to ends, once each, the nodes below root that size bytes of text lead to. With
 * optional_groups, text is a function's name, and patterns may leave out its template arguments.
 */
void patterns_match(struct patterns *patterns, uint32_t root, const char *text, size_t size,
		    bool optional_groups, struct pattern_nodes *ends);

#endif
