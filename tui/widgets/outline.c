/*
 * Folds, filters and searches a call tree that is held in arrays. Nodes are in pre-order, so a pass
 * downwards meets parents first, and one upwards children.
 */
#include "tui/widgets/outline.h"

#include "tui/model/match.h"

#include <stdlib.h>
#include <string.h>

enum flag {
	OPEN = 1,
	OPEN_FILTERED = 2, /* a filter has folds of its own, so that it leaves the others alone */
	KEPT = 4,
	SORTED = 8,
	FOUND = 16,
	HOLDS_FOUND = 32, /* some node below it is */
	IDLE = 64,
};

enum { FOLD_CLOSED = 1, FOLD_OPEN, HOT_PATH_FRACTION = 20 };

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return (hash ^ hash >> 29) | 1;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = mix(hash, (uint64_t)(uint8_t)*text++ << 1);
	return hash;
}

/* Groups go by label, so that the selection and the folds outlast a change of filter. */
static uint64_t path_of(const struct outline *outline, uint32_t node)
{
	uint64_t above = outline->paths[outline->parents[node]];
	struct line line;

	if (outline->functions[node] != NO_INDEX)
		return mix(above, (uint64_t)outline->functions[node] << 1);
	line = rowset_line(&outline->rowset, node);
	return mix(mix_text(above, line.name), (uint64_t)line.piece << 1);
}

static void link_nodes(struct outline *outline)
{
	uint32_t ours = (uint32_t)outline->rowset.profile->trace->functions.count, next = 0;

	for (uint32_t at = 0; at <= outline->root; at++) {
		uint32_t node = at ? at - 1 : outline->root, end = outline->root;

		if (at) {
			struct pair pair = rowset_pair(&outline->rowset, node);
			uint32_t function = (pair.now ? pair.now : pair.before)->function;

			outline->functions[node] =
				function + (pair.now || function == NO_INDEX ? 0 : ours);
			outline->paths[node] = path_of(outline, node);
			end = at + pair.descendants;
		}
		outline->firsts[at] = next;
		for (uint32_t child = at; child < end;
		     child += rowset_pair(&outline->rowset, child).descendants + 1) {
			outline->parents[child] = node;
			outline->ranks[child] = next - outline->firsts[at];
			outline->children[next++] = child;
		}
	}
	outline->firsts[outline->root + 1] = next;
}

/* The root's children come first. */
static uint32_t *children_of(const struct outline *outline, uint32_t node, size_t *count)
{
	const uint32_t *first = &outline->firsts[node == outline->root ? 0 : node + 1];

	*count = first[1] - first[0];
	return outline->children + *first;
}

static uint8_t open_flag(const struct outline *outline)
{
	return outline->is_filtered ? OPEN_FILTERED : OPEN;
}

static void count_lines(struct outline *outline)
{
	const uint8_t *flags = outline->flags, open = open_flag(outline);
	const uint32_t *parents = outline->parents;
	uint32_t *lines = outline->lines;

	memset(lines, 0, (outline->root + (size_t)1) * sizeof(*lines));
	for (uint32_t node = outline->root; node--;) {
		lines[node] = flags[node] & KEPT ? 1 + (flags[node] & open ? lines[node] : 0) : 0;
		lines[parents[node]] += lines[node];
	}
}

void outline_init(struct outline *outline, struct rowset rowset, const struct fields *fields,
		  const struct map *folds)
{
	size_t count = (size_t)rowset_count(&rowset) + 2;

	*outline = (struct outline){ rowset,
				     fields,
				     rowset_count(&rowset),
				     .parents = must_calloc(count, sizeof(uint32_t)),
				     .functions = must_calloc(count, sizeof(uint32_t)),
				     .firsts = must_calloc(count, sizeof(uint32_t)),
				     .children = must_calloc(count, sizeof(uint32_t)),
				     .ranks = must_calloc(count, sizeof(uint32_t)),
				     .lines = must_calloc(count, sizeof(uint32_t)),
				     .paths = must_calloc(count, sizeof(uint64_t)),
				     .flags = must_calloc(count, 1) };
	link_nodes(outline);
	for (uint32_t node = 0; node < outline->root; node++) {
		uint32_t parent = outline->parents[node];
		uint32_t fold = folds && !outline_is_leaf(outline, node) ?
					map_get(folds, outline->paths[node]) :
					0;
		/* At first, groups are open, and the functions that threads begin with. */
		bool open = fold ? fold == FOLD_OPEN :
				   outline->functions[node] == NO_INDEX ||
					    (outline->functions[parent] == NO_INDEX &&
					     !rowset.is_bottom_up);

		outline->flags[node] = KEPT | (open ? OPEN : 0);
	}
	outline->flags[outline->root] = KEPT | OPEN | OPEN_FILTERED;
	count_lines(outline);
}

void outline_release(struct outline *outline, struct map *folds)
{
	for (uint32_t node = 0; folds && node < outline->root; node++)
		if (!outline_is_leaf(outline, node))
			must_succeed(
				map_put(folds, outline->paths[node],
					outline->flags[node] & OPEN ? FOLD_OPEN : FOLD_CLOSED));
	free(outline->parents);
	free(outline->functions);
	free(outline->firsts);
	free(outline->children);
	free(outline->ranks);
	free(outline->lines);
	free(outline->paths);
	free(outline->flags);
	*outline = (struct outline){ 0 };
}

static void clear_flags(struct outline *outline, uint8_t cleared)
{
	uint8_t *flags = outline->flags;

	for (size_t node = 0, end = outline->root; node <= end; node++)
		flags[node] &= ~cleared;
}

void outline_resort(struct outline *outline)
{
	clear_flags(outline, SORTED);
}

/* Sets FOUND and HOLDS_FOUND. Each function's name is looked at once. */
static void mark_matches(struct outline *outline, const char *pattern)
{
	const struct profile *profile = outline->rowset.profile, *before = profile->changes.before;
	const uint32_t *functions = outline->functions, *parents = outline->parents;
	uint8_t *flags = outline->flags, *known;

	if (pattern == outline->search)
		return;
	outline->search = pattern;
	known = must_calloc(
		profile->trace->functions.count + (before ? before->trace->functions.count : 0), 1);
	clear_flags(outline, FOUND | HOLDS_FOUND);
	for (uint32_t node = outline->root; node--;) {
		uint8_t unknown = 0;
		uint8_t *answer = functions[node] == NO_INDEX ? &unknown : &known[functions[node]];

		if (!*answer) {
			struct line line = rowset_line(&outline->rowset, node);

			*answer = match_line(pattern, &line) ? FOUND | 1 : 1;
		}
		flags[node] |= flags[node] & KEPT ? *answer & FOUND : 0;
		flags[parents[node]] |= flags[node] & (FOUND | HOLDS_FOUND) ? HOLDS_FOUND : 0;
	}
	free(known);
}

void outline_filter(struct outline *outline, const char *pattern)
{
	const uint32_t *parents = outline->parents, root = outline->root;
	uint8_t *flags = outline->flags;

	if (pattern == outline->filter || (!*pattern && !outline->is_filtered))
		return;
	outline->filter = pattern;
	outline->is_filtered = *pattern;
	for (uint32_t node = 0; node < root; node++)
		flags[node] = (flags[node] | (flags[node] & IDLE ? 0 : KEPT)) & ~OPEN_FILTERED;
	outline->search = NULL;
	if (*pattern)
		mark_matches(outline, pattern);
	/* FOUND is passed down, so that it comes to mean at or below a match. */
	for (uint32_t node = 0; *pattern && node < root; node++) {
		uint8_t own = flags[node] | (flags[parents[node]] & FOUND);

		own &= own & (FOUND | HOLDS_FOUND) ? 0xff : ~KEPT;
		flags[node] = own | (own & HOLDS_FOUND ? OPEN_FILTERED : 0);
	}
	outline->search = NULL;
	count_lines(outline);
}

static bool is_idle(const struct outline *outline, uint32_t node)
{
	const struct row *row = rowset_pair(&outline->rowset, node).now;

	return outline->flags[outline->parents[node]] & IDLE ||
	       (row && idle_threads_has_row(outline->idle,
					    (uint32_t)(row - outline->rowset.rows->all.items)));
}

void outline_fold_idle(struct outline *outline, const struct idle_threads *idle)
{
	if (idle == outline->idle)
		return;
	outline->idle = idle;
	outline->filter = outline->search = NULL;
	outline->is_filtered = false;
	for (uint32_t node = 0; node < outline->root; node++)
		outline->flags[node] = (outline->flags[node] & ~(KEPT | IDLE)) |
				       (is_idle(outline, node) ? IDLE : KEPT);
	count_lines(outline);
}

uint64_t outline_weight(const struct outline *outline, uint32_t node, unsigned weight)
{
	const struct row *rows = outline->rowset.rows->all.items;
	const struct row *row = rowset_pair(&outline->rowset, node).now;
	uint64_t value = rowset_weight(&outline->rowset, node, weight);

	if (outline->flags[node] & IDLE)
		return 0;
	if (!outline->idle || !row || weight >= TIME_KINDS)
		return value;
	array_each(index, outline->idle->rows)
		if (rows + *index > row && rows + *index <= row + row->descendants)
			value -= rows[*index].time_ns[weight];
	return value;
}

const uint32_t *outline_children(struct outline *outline, uint32_t node, size_t *count)
{
	uint32_t *children = children_of(outline, node, count);

	if (outline->fields && *count > 1 && !(outline->flags[node] & SORTED)) {
		fields_sort(outline->fields, &outline->rowset, children, *count);
		for (uint32_t i = 0; i < *count; i++)
			outline->ranks[children[i]] = i;
		outline->flags[node] |= SORTED;
	}
	return children;
}

bool outline_is_leaf(const struct outline *outline, uint32_t node)
{
	return outline->firsts[node + 1] == outline->firsts[node + 2];
}

bool outline_is_open(const struct outline *outline, uint32_t node)
{
	return outline->flags[node] & open_flag(outline);
}

static void set_open(struct outline *outline, uint32_t node, bool open)
{
	outline->flags[node] =
		(outline->flags[node] & ~open_flag(outline)) | (open ? open_flag(outline) : 0);
}

void outline_set_open(struct outline *outline, uint32_t node, bool open)
{
	set_open(outline, node, open);
	count_lines(outline);
}

void outline_set_all_open(struct outline *outline, bool open)
{
	for (uint32_t node = 0; node < outline->root; node++)
		set_open(outline, node, open || outline->functions[node] == NO_INDEX);
	count_lines(outline);
}

void outline_reveal(struct outline *outline, uint32_t node)
{
	bool changed = false;

	while (node != outline->root) {
		node = outline->parents[node];
		changed |= !outline_is_open(outline, node);
		set_open(outline, node, true);
	}
	if (changed)
		count_lines(outline);
}

size_t outline_count_lines(const struct outline *outline)
{
	return outline->lines[outline->root];
}

uint32_t outline_at(struct outline *outline, size_t line)
{
	uint32_t node = outline->root;

	for (bool more = line < outline_count_lines(outline); more; more = line--) {
		size_t count;
		const uint32_t *child = outline_children(outline, node, &count);

		for (; line >= outline->lines[*child]; child++)
			line -= outline->lines[*child];
		node = *child;
	}
	return node;
}

/* The next kept node in pre-order, going below only those with one of the flags. */
static uint32_t step(struct outline *outline, uint32_t node, uint8_t enters)
{
	bool descends = outline->flags[node] & enters;

	for (;; descends = false) {
		uint32_t parent;
		const uint32_t *children;
		size_t count;

		if (!descends && node == outline->root)
			return node;
		parent = descends ? node : outline->parents[node];
		children = outline_children(outline, parent, &count);
		for (size_t i = descends ? 0 : outline->ranks[node] + 1; i < count; i++)
			if (outline->flags[children[i]] & KEPT)
				return children[i];
		node = parent;
	}
}

static uint32_t step_back(struct outline *outline, uint32_t node, uint8_t enters)
{
	size_t count;

	if (node != outline->root) {
		const uint32_t *siblings =
			outline_children(outline, outline->parents[node], &count);

		if (!outline->ranks[node])
			return outline->parents[node];
		node = siblings[outline->ranks[node] - 1];
	}
	while (outline->flags[node] & enters)
		node = outline_children(outline, node, &count)[count - 1];
	return node;
}

uint32_t outline_after(struct outline *outline, uint32_t node)
{
	return step(outline, node, open_flag(outline));
}

size_t outline_line_of(struct outline *outline, uint32_t node)
{
	size_t line = 0, count;

	for (; node != outline->root; node = outline->parents[node]) {
		const uint32_t *sibling = outline_children(outline, outline->parents[node], &count);

		for (line++; *sibling != node; sibling++)
			line += outline->lines[*sibling];
	}
	return size_less(line, 1);
}

/* The root if there is none. */
static uint32_t hottest_child(struct outline *outline, uint32_t node, unsigned weight)
{
	size_t count;
	const uint32_t *children = children_of(outline, node, &count);
	uint32_t best = outline->root;
	uint64_t best_ns = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t ns = outline_weight(outline, children[i], weight);

		if (outline->flags[children[i]] & KEPT &&
		    (ns > best_ns || (ns && ns == best_ns && children[i] < best))) {
			best = children[i];
			best_ns = ns;
		}
	}
	return best;
}

static uint32_t hot_path_start(struct outline *outline, uint32_t node, unsigned weight)
{
	if (node == outline->root || hottest_child(outline, node, weight) == outline->root)
		return hottest_child(outline, outline->root, weight);
	return node;
}

/* The path ends where a call is a small part of the node that it began with. */
uint32_t outline_hot_path(struct outline *outline, uint32_t node, unsigned weight)
{
	uint64_t least_ns;

	node = hot_path_start(outline, node, weight);
	if (node == outline->root)
		return node;
	least_ns = outline_weight(outline, node, weight) / HOT_PATH_FRACTION;
	for (uint32_t child; (child = hottest_child(outline, node, weight)) != outline->root &&
			     outline_weight(outline, child, weight) >= least_ns;)
		node = child;
	return node;
}

uint32_t outline_open_hot_path(struct outline *outline, uint32_t node, unsigned weight)
{
	uint32_t start = hot_path_start(outline, node, weight), end;
	uint64_t least_ns;

	if (start == outline->root)
		return start;
	least_ns = outline_weight(outline, start, weight) / HOT_PATH_FRACTION;
	end = start + 1 + rowset_pair(&outline->rowset, start).descendants;
	for (uint32_t below = start + 1; below < end; below++) {
		uint64_t ns = outline_weight(outline, below, weight);

		if (ns && ns >= least_ns && outline->flags[below] & KEPT)
			set_open(outline, outline->parents[below], true);
		else
			below += rowset_pair(&outline->rowset, below).descendants;
	}
	count_lines(outline);
	return outline_hot_path(outline, start, weight);
}

/* On the same path if that is still there, and else where the function takes the most time. */
uint32_t outline_seek(const struct outline *outline, const struct focus *focus)
{
	uint32_t best = outline->root;
	uint64_t best_ns = 0;
	int best_fit = -1;

	for (uint32_t node = 0; node < outline->root; node++) {
		const struct row *row;
		int fit;

		if ((outline->paths[node] != focus->path &&
		     (focus->function == NO_INDEX ||
		      outline->functions[node] != focus->function)) ||
		    !(outline->flags[node] & KEPT) ||
		    !(row = rowset_pair(&outline->rowset, node).now))
			continue;
		fit = 8 * (outline->paths[node] == focus->path) +
		      4 * (outline->rowset.is_bottom_up &&
			   outline->functions[outline->parents[node]] == NO_INDEX) +
		      focus_affinity(focus, outline->rowset.profile, row);
		if (fit > best_fit ||
		    (fit == best_fit && row->time_ns[ELAPSED_INCLUSIVE] > best_ns)) {
			best = node;
			best_fit = fit;
			best_ns = row->time_ns[ELAPSED_INCLUSIVE];
		}
	}
	return best;
}

uint32_t outline_find(struct outline *outline, const char *pattern, uint32_t node, int direction)
{
	mark_matches(outline, pattern);
	if (!(outline->flags[outline->root] & HOLDS_FOUND))
		return outline->root;
	while (direction || !(outline->flags[node] & FOUND)) {
		node = (direction < 0 ? step_back : step)(outline, node, HOLDS_FOUND);
		if (outline->flags[node] & FOUND)
			break;
	}
	return node;
}

uint64_t outline_found_weight(struct outline *outline, const char *pattern, unsigned weight)
{
	uint64_t ns = 0;

	mark_matches(outline, pattern);
	for (uint32_t node = 0; node < outline->root; node++) {
		if (outline->flags[node] & FOUND && outline->functions[node] != NO_INDEX) {
			ns += outline_weight(outline, node, weight);
			node += rowset_pair(&outline->rowset, node).descendants;
		}
	}
	return ns;
}
