/*
 * A call tree that folds, sorts, filters and searches. Nodes are a rowset's indexes. Moving costs
 * only the path to the cursor and its siblings, and anything else one pass over compact arrays.
 */
#ifndef TUI_WIDGETS_OUTLINE_H
#define TUI_WIDGETS_OUTLINE_H

#include "common/map.h"
#include "report/profile/idle_threads.h"
#include "tui/model/focus.h"
#include "tui/widgets/fields.h"

struct outline {
	struct rowset rowset;
	const struct fields *fields; /* NULL for the rowset's own order */
	uint32_t root;		     /* stands above all nodes, and is their number */
	uint32_t *parents;
	uint32_t *functions;	     /* NO_INDEX for a group; an earlier profile's follow ours */
	uint32_t *firsts, *children; /* a node's begin at children[firsts[node + 1]] */
	uint32_t *ranks;	     /* among siblings, once those are sorted */
	uint32_t *lines;	     /* that a node and all below it take up, if it is shown */
	uint64_t *paths;	     /* hashes, as in struct focus */
	uint8_t *flags;
	bool is_filtered;
	const char *filter, *search;	 /* as last applied */
	const struct idle_threads *idle; /* whose rows are hidden, or NULL */
};

/* folds keeps, by path, which nodes were open. It may be NULL. */
void outline_init(struct outline *outline, struct rowset rowset, const struct fields *fields,
		  const struct map *folds);
void outline_release(struct outline *outline, struct map *folds);

/* The fields' order has changed. */
void outline_resort(struct outline *outline);

/* Keep what matches, with all above and below it. Patterns are told apart by address. */
void outline_filter(struct outline *outline, const char *pattern);

/* Hide the rows of idle threads, or for NULL show them. A filter must be applied again. */
void outline_fold_idle(struct outline *outline, const struct idle_threads *idle);

/* As rowset_weight, without what is hidden for being idle. */
uint64_t outline_weight(const struct outline *outline, uint32_t node, unsigned weight);

const uint32_t *outline_children(struct outline *outline, uint32_t node, size_t *count);
bool outline_is_leaf(const struct outline *outline, uint32_t node);
bool outline_is_open(const struct outline *outline, uint32_t node);
void outline_set_open(struct outline *outline, uint32_t node, bool open);
void outline_set_all_open(struct outline *outline, bool open);
/* Open all of a node's ancestors. */
void outline_reveal(struct outline *outline, uint32_t node);

/* Among the nodes that are shown. After the last comes the root. */
size_t outline_count_lines(const struct outline *outline);
uint32_t outline_at(struct outline *outline, size_t line);
uint32_t outline_after(struct outline *outline, uint32_t node);
size_t outline_line_of(struct outline *outline, uint32_t node);

/* These return the root if there is none. */
uint32_t outline_hot_path(struct outline *outline, uint32_t node, unsigned weight);
/* The same, and it opens each branch on the way that is as hot. */
uint32_t outline_open_hot_path(struct outline *outline, uint32_t node, unsigned weight);
uint32_t outline_seek(const struct outline *outline, const struct focus *focus);
/* In the order shown, folded or not, wrapping round. A direction of 0 begins at node. */
uint32_t outline_find(struct outline *outline, const char *pattern, uint32_t node, int direction);

/* The weight below the outermost functions that match. */
uint64_t outline_found_weight(struct outline *outline, const char *pattern, unsigned weight);

#endif
