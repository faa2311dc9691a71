/* Matches by tracking the set of nodes that the text so far can reach, so it never backtracks. */
#include "common/query/patterns.h"

#include "common/program.h"
#include "common/query/function_name.h"

#include <stdlib.h>
#include <string.h>

/* The label of an edge that no character takes. */
enum { SEQUEL = UINT8_MAX + 1 };

static struct pattern_node *node_at(const struct patterns *patterns, uint32_t number)
{
	return &patterns->nodes.items[number - 1];
}

uint32_t patterns_new_root(struct patterns *patterns)
{
	array_push(patterns->nodes, (struct pattern_node){ 0 });
	return (uint32_t)patterns->nodes.count;
}

void patterns_release(struct patterns *patterns)
{
	free(patterns->nodes.items);
	map_release(&patterns->edges);
	free(patterns->reached.all.items);
	free(patterns->next.all.items);
	free(patterns->stars.all.items);
	free(patterns->leaps.items);
}

static uint32_t follow(const struct patterns *patterns, uint32_t node, uint32_t label)
{
	return map_get(&patterns->edges, map_pair(node, label));
}

static uint32_t follow_or_add(struct patterns *patterns, uint32_t node, uint32_t label)
{
	uint32_t child = follow(patterns, node, label);

	if (!child) {
		child = patterns_new_root(patterns);
		must_succeed(map_put(&patterns->edges, map_pair(node, label), child));
	}
	return child;
}

uint32_t patterns_add(struct patterns *patterns, uint32_t root, const char *pattern)
{
	uint32_t node = root;

	for (; *pattern; pattern++) {
		if (*pattern != '*') {
			pattern += *pattern == '\\' && pattern[1];
			node = follow_or_add(patterns, node, (uint8_t)*pattern);
			continue;
		}
		if (!node_at(patterns, node)->star) {
			uint32_t star = patterns_new_root(patterns);

			node_at(patterns, node)->star = star;
		}
		node = node_at(patterns, node)->star;
	}
	return node;
}

uint32_t patterns_sequel(struct patterns *patterns, uint32_t node, bool adds)
{
	return adds ? follow_or_add(patterns, node, SEQUEL) : follow(patterns, node, SEQUEL);
}

/* Add a node, which may be 0, unless it has been reached at step since or later. */
static void reach(struct patterns *patterns, struct pattern_nodes *nodes, uint32_t node,
		  uint64_t since)
{
	if (!node || node_at(patterns, node)->step >= since)
		return;
	node_at(patterns, node)->step = patterns->step;
	array_push(nodes->all, node);
}

/* Let the nodes that are reached pass over the group of the text that ends at to. */
static void add_leaps(struct patterns *patterns, size_t to)
{
	size_t place = patterns->leaps.count, count = patterns->reached.all.count;

	must_succeed(array_reserve(patterns->leaps, place + count));
	while (place && patterns->leaps.items[place - 1].to < to)
		place--;
	memmove(patterns->leaps.items + place + count, patterns->leaps.items + place,
		(patterns->leaps.count - place) * sizeof(struct pattern_leap));
	patterns->leaps.count += count;
	array_each(node, patterns->reached.all)
		patterns->leaps.items[place++] = (struct pattern_leap){ to, *node };
}

static void take_character(struct patterns *patterns, uint32_t node, char character,
			   uint64_t first_step)
{
	reach(patterns, &patterns->next, follow(patterns, node, (uint8_t)character),
	      patterns->step);
	reach(patterns, &patterns->stars, node_at(patterns, node)->star, first_step);
}

static void advance(struct patterns *patterns, const char *text, size_t at, uint64_t first_step)
{
	struct pattern_nodes spare = patterns->reached;

	patterns->step++;
	patterns->next.all.count = 0;
	for (size_t i = 0, count = patterns->stars.all.count; i < count; i++)
		take_character(patterns, patterns->stars.all.items[i], text[at], first_step);
	array_each(node, patterns->reached.all)
		take_character(patterns, *node, text[at], first_step);
	while (patterns->leaps.count &&
	       patterns->leaps.items[patterns->leaps.count - 1].to == at + 1)
		reach(patterns, &patterns->next,
		      patterns->leaps.items[--patterns->leaps.count].node, patterns->step);
	patterns->reached = patterns->next;
	patterns->next = spare;
}

void patterns_match(struct patterns *patterns, uint32_t root, const char *text, size_t size,
		    bool optional_groups, struct pattern_nodes *ends)
{
	uint64_t first_step = ++patterns->step;

	patterns->reached.all.count = patterns->stars.all.count = patterns->leaps.count = 0;
	array_push(patterns->reached.all, root);
	for (size_t at = 0; at < size; at++) {
		size_t end = optional_groups && at && patterns->reached.all.count ?
				     function_name_group_end(text, size, at) :
				     0;

		if (!patterns->reached.all.count && !patterns->stars.all.count &&
		    !patterns->leaps.count)
			return;
		if (end)
			add_leaps(patterns, end);
		advance(patterns, text, at, first_step);
	}
	array_each(node, patterns->reached.all)
		array_push(ends->all, *node);
	array_each(node, patterns->stars.all)
		array_push(ends->all, *node);
}
