/* Builds the tree of processes. A parent comes before its children, so nothing here recurses. */
#include "report/profile/process_tree.h"

#include <stdlib.h>
#include <string.h>

/* Node 0 stands above all others. */
struct family_node {
	struct process_row row;
	uint32_t parent;
	uint32_t place; /* among the rows; or while they are laid out, among its parent's */
	uint64_t begin_ns;
	uint64_t end_ns; /* of the last of it and all below it, since a child may outlive its parent
			  */
};

struct family {
	struct family_node *nodes;
	uint32_t *order; /* of all nodes but 0, as last sorted */
	size_t count;
	bool is_folded;
};

static bool is_shown(const struct profile *profile, uint32_t index)
{
	const struct trace_process *process = &profile->trace->processes.items[index];
	const struct span *span;

	if (profile->processes.groups.of_member[index] == NO_INDEX)
		return false;
	if (!cut_is_partial(&profile->query.cut) || profile->slice.scope == SCOPE_THREAD)
		return true;
	span = spans_after(slice_spans(&profile->slice,
				       profile->slice.scope == SCOPE_PROCESS ?
					       index :
					       profile->trace->files.items[process->file].timeline),
			   process->begin_ns);
	return span && span->start_ns <= process->end_ns;
}

/* A process that is not shown hands its children to its parent. node_of is by process. */
static void gather(struct family *family, const struct profile *profile, uint32_t *node_of)
{
	family->count = 1;
	family->nodes[0].row.is_on_chain = true;
	for (uint32_t i = 0; i < profile->trace->processes.count; i++) {
		const struct trace_process *process = &profile->trace->processes.items[i];

		node_of[i] = process->parent == NO_INDEX ? 0 : node_of[process->parent];
		if (!is_shown(profile, i))
			continue;
		family->nodes[family->count] = (struct family_node){
			{ i, 1, .wall_ns = process->end_ns - process->begin_ns,
			  .cpu_ns = process->cpu_ns, .peak_bytes = process->peak_bytes },
			node_of[i],
			.begin_ns = process->begin_ns,
			.end_ns = process->end_ns
		};
		node_of[i] = (uint32_t)family->count++;
	}
	for (struct family_node *node = family->nodes + family->count; --node > family->nodes;)
		if (node->end_ns > family->nodes[node->parent].end_ns)
			family->nodes[node->parent].end_ns = node->end_ns;
}

static int by_end(const void *left, const void *right, void *context)
{
	const struct family *family = context;
	const struct family_node *a = &family->nodes[*(const uint32_t *)left];
	const struct family_node *b = &family->nodes[*(const uint32_t *)right];

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(a, b);
}

static int by_place(const void *left, const void *right, void *context)
{
	const struct family *family = context;
	const struct family_node *a = &family->nodes[*(const uint32_t *)left];
	const struct family_node *b = &family->nodes[*(const uint32_t *)right];
	int order = family->is_folded ? COMPARE(b->row.family_cpu_ns, a->row.family_cpu_ns) : 0;

	if (!order)
		order = COMPARE(a->begin_ns, b->begin_ns);
	return order ? order : COMPARE(a, b);
}

static void sort_nodes(struct family *family, int (*compare)(const void *, const void *, void *))
{
	for (uint32_t i = 1; i < family->count; i++)
		family->order[i - 1] = i;
	array_sort_with(family->order, family->count - 1, sizeof(*family->order), compare, family);
}

/* How many of the siblings before the one at index had ended when it began. */
static size_t ended_before(const struct family_node *nodes, const uint32_t *siblings, size_t index)
{
	size_t low = 0;

	for (size_t high = index; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (nodes[siblings[middle]].end_ns <= nodes[siblings[index]].begin_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Weighted interval scheduling: longest_ns[n] is the best that the first n siblings can do. */
static void choose_links(struct family_node *nodes, const uint32_t *siblings, size_t count,
			 uint64_t *longest_ns)
{
	longest_ns[0] = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t with_ns = longest_ns[ended_before(nodes, siblings, i)] +
				   nodes[siblings[i]].end_ns - nodes[siblings[i]].begin_ns;

		longest_ns[i + 1] = with_ns > longest_ns[i] ? with_ns : longest_ns[i];
	}
	while (count--) {
		if (longest_ns[count + 1] == longest_ns[count])
			continue;
		nodes[siblings[count]].row.is_on_chain = true;
		count = ended_before(nodes, siblings, count);
	}
}

/* How much of its parent's own life a child's family takes. */
static uint64_t overlap_ns(const struct family_node *child, const struct family_node *parent)
{
	uint64_t begin_ns = child->begin_ns > parent->begin_ns ? child->begin_ns : parent->begin_ns;
	uint64_t end_ns = parent->begin_ns + parent->row.wall_ns;

	end_ns = child->end_ns < end_ns ? child->end_ns : end_ns;
	return end_ns > begin_ns ? end_ns - begin_ns : 0;
}

static void find_chain(struct family *family, uint64_t *longest_ns)
{
	struct family_node *nodes = family->nodes;
	const uint32_t *order = family->order;

	sort_nodes(family, by_end);
	for (size_t first = 0, end = 0; first < family->count - 1; first = end) {
		while (end < family->count - 1 &&
		       nodes[order[end]].parent == nodes[order[first]].parent)
			end++;
		if (nodes[nodes[order[first]].parent].row.is_on_chain)
			choose_links(nodes, order + first, end - first, longest_ns);
	}
	for (struct family_node *node = nodes + 1; node < nodes + family->count; node++) {
		if (!node->row.is_on_chain)
			continue;
		node->row.chain_ns = node->row.wall_ns;
		nodes[node->parent].row.chain_ns -= overlap_ns(node, &nodes[node->parent]);
	}
}

static void add_totals(struct process_tree *tree, const struct family *family)
{
	uint64_t begin_ns = UINT64_MAX, end_ns = 0;

	for (const struct family_node *node = family->nodes + 1;
	     node < family->nodes + family->count; node++) {
		tree->processes++;
		tree->cpu_ns += node->row.cpu_ns;
		tree->chain_processes += node->row.is_on_chain;
		tree->chain_ns += node->row.chain_ns;
		begin_ns = node->begin_ns < begin_ns ? node->begin_ns : begin_ns;
		end_ns = node->end_ns > end_ns ? node->end_ns : end_ns;
	}
	tree->wall_ns = tree->processes ? end_ns - begin_ns : 0;
}

static void merge_row(struct process_row *into, const struct process_row *row)
{
	into->members++;
	into->wall_ns += row->wall_ns;
	into->cpu_ns += row->cpu_ns;
	into->chain_ns += row->chain_ns;
	into->is_on_chain |= row->is_on_chain;
	if (row->peak_bytes > into->peak_bytes)
		into->peak_bytes = row->peak_bytes;
}

/* Siblings with one label become one node, in place. moved_to has room for each node. */
static bool fold(struct family *family, const struct trace *trace, uint32_t *moved_to)
{
	struct pool labels = { 0 };
	struct map numbers = { 0 };
	size_t kept = 1;
	bool ok = true;

	moved_to[0] = 0;
	for (size_t i = 1; ok && i < family->count; i++) {
		struct family_node node = family->nodes[i];
		const char *label = member_at(trace, MEMBER_PROCESS, node.row.process).label;
		uint32_t text = pool_add(&labels, label, strlen(label));

		node.parent = moved_to[node.parent];
		moved_to[i] = map_number(&numbers, map_pair(node.parent, text));
		ok = text && moved_to[i];
		if (moved_to[i] == kept)
			family->nodes[kept++] = node;
		else
			merge_row(&family->nodes[moved_to[i]].row, &node.row);
	}
	family->count = kept;
	family->is_folded = true;
	pool_release(&labels);
	map_release(&numbers);
	return ok;
}

/* filled has room for each node: how many rows below it have their place. */
static bool lay_out(struct process_tree *tree, struct family *family, uint32_t *filled)
{
	struct family_node *nodes = family->nodes;

	if (!array_reserve(tree->rows, family->count))
		return false;
	for (size_t i = family->count; --i;) {
		nodes[i].row.family_cpu_ns += nodes[i].row.cpu_ns;
		nodes[nodes[i].parent].row.family_cpu_ns += nodes[i].row.family_cpu_ns;
		nodes[nodes[i].parent].row.descendants += nodes[i].row.descendants + 1;
	}
	sort_nodes(family, by_place);
	memset(filled, 0, family->count * sizeof(*filled));
	for (size_t i = 0; i < family->count - 1; i++) {
		struct family_node *node = &nodes[family->order[i]];

		node->place = filled[node->parent];
		filled[node->parent] += node->row.descendants + 1;
	}
	for (struct family_node *node = nodes + 1; node < nodes + family->count; node++) {
		if (node->parent) {
			node->place += nodes[node->parent].place + 1;
			node->row.level = nodes[node->parent].row.level + 1;
		}
		tree->rows.items[node->place] = node->row;
	}
	tree->rows.count = family->count - 1;
	return true;
}

bool process_tree_init(struct process_tree *tree, const struct profile *profile, bool folds)
{
	size_t room = profile->trace->processes.count + 1;
	struct family family = { calloc(room, sizeof(struct family_node)),
				 calloc(room, sizeof(uint32_t)) };
	uint64_t *longest_ns = calloc(room, sizeof(*longest_ns));
	uint32_t *scratch = calloc(room, sizeof(*scratch));
	bool ok = family.nodes && family.order && longest_ns && scratch;

	*tree = (struct process_tree){ 0 };
	if (ok) {
		gather(&family, profile, scratch);
		find_chain(&family, longest_ns);
		add_totals(tree, &family);
	}
	ok = ok && (!folds || fold(&family, profile->trace, scratch)) &&
	     lay_out(tree, &family, scratch);
	free(family.nodes);
	free(family.order);
	free(longest_ns);
	free(scratch);
	return ok;
}

void process_tree_release(struct process_tree *tree)
{
	array_release(tree->rows);
}
