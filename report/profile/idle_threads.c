/*
 * Finds idle threads by their totals, and then their rows. Without a level for threads, the tree
 * has merged them, so their rows are known as the places where threads begin, in which nearly all
 * time is waiting, and whose time the idle threads account for.
 */
#include "report/profile/idle_threads.h"

#include "report/profile/rows.h"

#include <stdlib.h>

/* The threads of one section. */
struct account {
	uint64_t threads, cpu_ns;
	uint64_t idle_threads, idle_ns, idle_cpu_ns, shortest_idle_ns;
	uint64_t longest_ns; /* of any thread */
	struct idle_line line;
};

struct finder {
	struct idle_threads *idle;
	const struct profile *profile;
	struct account *accounts; /* by section */
	ARRAY(uint32_t) queue;
	struct map groups; /* under /bythread, from a group and a piece to its row plus 1 */
};

/* Overhead is subtracted from threads and from rows apart, so their times differ a little. */
static bool is_about_within(uint64_t ns, uint64_t most_ns)
{
	return ns - ns / IDLE_PARTS <= most_ns;
}

static int least_busy_first(const void *left, const void *right, void *members)
{
	const struct member_row *a = (const struct member_row *)members + *(const uint32_t *)left;
	const struct member_row *b = (const struct member_row *)members + *(const uint32_t *)right;

	if (a->piece != b->piece)
		return COMPARE(a->piece, b->piece);
	return a->totals.application_ns != b->totals.application_ns ?
		       COMPARE(a->totals.application_ns, b->totals.application_ns) :
		       COMPARE(a, b);
}

/*
 * The queue has the threads that mostly wait, least busy first. Returns how many of those from
 * first are idle. A pool is not cut in two if each of its threads, and all together, do little.
 */
static size_t count_idle(const struct finder *finder, size_t first)
{
	const struct member_row *members = finder->profile->threads.members.items;
	uint32_t piece = members[finder->queue.items[first]].piece;
	uint64_t whole_ns = profile_whole(finder->profile, piece)->application_ns, sum_ns = 0;
	size_t count = 0, fewer = 0;

	for (; whole_ns && first + count < finder->queue.count; count++) {
		const struct member_row *member = &members[finder->queue.items[first + count]];

		if (member->piece != piece || member->totals.application_ns > whole_ns / IDLE_PARTS)
			break;
		sum_ns += member->totals.application_ns;
		fewer += sum_ns <= whole_ns / IDLE_PARTS;
	}
	return sum_ns <= whole_ns / IDLE_POOL_PARTS ? count : fewer;
}

/* Threads that do the work are never idle, however little work there is. */
static bool find_members(struct finder *finder)
{
	const struct profile *profile = finder->profile;
	const struct member_row *members = profile->threads.members.items;
	uint32_t piece = NO_INDEX;
	size_t end = 0;

	for (uint32_t i = 0; i < profile->threads.members.count; i++)
		if (time_is_idle(members[i].totals.elapsed_ns, members[i].totals.application_ns) &&
		    !array_append(finder->queue, i))
			return false;
	array_sort_with(finder->queue.items, finder->queue.count, sizeof(uint32_t),
			least_busy_first, (void *)members);
	for (size_t i = 0; i < finder->queue.count; i++) {
		if (members[finder->queue.items[i]].piece != piece)
			end = i + count_idle(finder, i);
		piece = members[finder->queue.items[i]].piece;
		finder->idle->members[finder->queue.items[i]] = i < end;
	}
	return true;
}

static void add_thread(struct account *account, const struct totals *totals, bool is_idle)
{
	account->threads++;
	account->cpu_ns += totals->application_ns;
	if (totals->elapsed_ns > account->longest_ns)
		account->longest_ns = totals->elapsed_ns;
	if (!is_idle)
		return;
	if (!account->idle_threads++ || totals->elapsed_ns < account->shortest_idle_ns)
		account->shortest_idle_ns = totals->elapsed_ns;
	account->idle_ns += totals->elapsed_ns;
	account->idle_cpu_ns += totals->application_ns;
}

static bool open_accounts(struct finder *finder)
{
	const struct profile *profile = finder->profile;
	struct map sections = { 0 };
	bool ok = true;

	for (uint32_t i = 0; ok && i < profile->sections.count; i++)
		ok = map_put(&sections,
			     map_pair(profile->sections.items[i].owner,
				      profile->sections.items[i].piece),
			     i + 1);
	for (size_t i = 0; ok && i < profile->threads.members.count; i++) {
		const struct member_row *member = &profile->threads.members.items[i];
		uint32_t process = profile->trace->threads.items[member->member].process;
		uint32_t number = map_get(
			&sections, map_pair(profile->owners.of_member[process], member->piece));

		if (number)
			add_thread(&finder->accounts[number - 1], &member->totals,
				   finder->idle->members[i]);
	}
	for (uint32_t i = 0; ok && profile->query.by_thread && i < profile->threads.rows.count; i++)
		ok = map_put(&finder->groups,
			     map_pair(profile->threads.rows.items[i].group,
				      profile->threads.rows.items[i].piece),
			     i + 1);
	map_release(&sections);
	return ok;
}

static bool is_idle_group(const struct finder *finder, const struct row *row)
{
	const struct profile *profile = finder->profile;
	uint32_t number =
		map_get(&finder->groups, map_pair(row->other, row_section(profile, row)->piece));

	return number &&
	       idle_threads_has_group(finder->idle, &profile->threads.rows.items[number - 1]);
}

/* However many threads are idle, the slack is less than one more, or than much of the work. */
static bool is_idle_row(const struct finder *finder, const struct account *account,
			const struct row *row)
{
	const uint64_t *ns = row->time_ns, *sum_ns = account->line.sum.time_ns;
	uint64_t slack_ns = account->idle_ns / IDLE_PARTS;

	if (!row->level)
		return account->idle_threads == account->threads;
	if (finder->profile->query.by_thread)
		return is_idle_group(finder, row);
	if (slack_ns > account->shortest_idle_ns / 2)
		slack_ns = account->shortest_idle_ns / 2;
	return time_is_idle(ns[ELAPSED_INCLUSIVE], ns[APPLICATION_INCLUSIVE]) &&
	       is_about_within(account->shortest_idle_ns, ns[ELAPSED_INCLUSIVE]) &&
	       sum_ns[ELAPSED_INCLUSIVE] + ns[ELAPSED_INCLUSIVE] <= account->idle_ns + slack_ns &&
	       sum_ns[APPLICATION_INCLUSIVE] + ns[APPLICATION_INCLUSIVE] <=
		       account->idle_cpu_ns + account->cpu_ns / IDLE_PARTS;
}

/* Threads begin below their process, below the system's frames, and below any that they share. */
static bool may_start_threads(const struct profile *profile, const struct account *account,
			      const struct row *row)
{
	if (!row->level || profile->query.by_thread)
		return !row->level;
	return profile->trace->functions.items[row->function].is_foreign ||
	       !is_about_within(row->time_ns[ELAPSED_INCLUSIVE], account->longest_ns);
}

static void add_to_line(struct idle_line *line, const struct row *row)
{
	line->sum.function = NO_INDEX;
	line->sum.section = row->section;
	line->sum.unknown |= row->unknown | UNKNOWN_SINGLE_CALLS | UNKNOWN_AVERAGES;
	line->sum.calls += row->calls;
	row_add_inclusive(&line->sum, row);
}

static void add_line(struct idle_line *into, const struct idle_line *line)
{
	bool is_first = !into->sum.time_ns[ELAPSED_INCLUSIVE];

	into->threads =
		line->threads && (into->threads || is_first) ? into->threads + line->threads : 0;
	into->blocked_ns += line->blocked_ns;
	add_to_line(into, &line->sum);
}

/* Level by level, so that a thread's first function is met before a wait within a busy thread. */
static bool find_rows(struct finder *finder, uint32_t section)
{
	const struct row *rows = finder->profile->tree.all.items;
	struct account *account = &finder->accounts[section];
	bool ok;

	finder->queue.count = 0;
	ok = array_append(finder->queue, finder->profile->sections.items[section].root);
	for (size_t i = 0; ok && i < finder->queue.count; i++) {
		uint32_t index = finder->queue.items[i];
		const struct row *row = &rows[index];

		if (is_idle_row(finder, account, row)) {
			add_to_line(&account->line, row);
			for (uint32_t below = 0; below <= row->descendants; below++)
				account->line.blocked_ns += row_blocked_ns(row + below);
			ok = array_append(finder->idle->rows, index);
		} else if (may_start_threads(finder->profile, account, row)) {
			for (uint32_t child = index + 1; ok && child <= index + row->descendants;
			     child += rows[child].descendants + 1)
				ok = array_append(finder->queue, child);
		}
	}
	return ok;
}

static bool close_account(struct idle_threads *idle, struct account *account, uint32_t piece)
{
	struct idle_line *line = &account->line;

	if (!line->sum.time_ns[ELAPSED_INCLUSIVE])
		return true;
	if (is_about_within(account->idle_ns, line->sum.time_ns[ELAPSED_INCLUSIVE]))
		line->threads = account->idle_threads;
	if ((!idle->lines.count || idle->lines.items[idle->lines.count - 1].piece != piece) &&
	    !array_append(idle->lines, (struct idle_line){ .piece = piece }))
		return false;
	add_line(&idle->lines.items[idle->lines.count - 1], line);
	add_line(&idle->all, line);
	return true;
}

static int compare_indexes(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool idle_threads_init(struct idle_threads *idle, const struct profile *profile)
{
	struct finder finder = { idle, profile,
				 calloc(profile->sections.count + 1, sizeof(struct account)) };
	bool ok;

	*idle = (struct idle_threads){ calloc(profile->threads.members.count + 1, sizeof(bool)) };
	ok = idle->members && finder.accounts &&
	     (profile->query.shows_idle || (find_members(&finder) && open_accounts(&finder)));
	for (uint32_t i = 0; ok && i < profile->sections.count; i++)
		ok = !finder.accounts[i].idle_threads ||
		     (find_rows(&finder, i) &&
		      close_account(idle, &finder.accounts[i], profile->sections.items[i].piece));
	array_sort(idle->rows, compare_indexes);
	free(finder.accounts);
	free(finder.queue.items);
	map_release(&finder.groups);
	return ok;
}

bool idle_threads_are_possible(const struct profile *profile)
{
	array_each(member, profile->threads.members)
		if (time_is_idle(member->totals.elapsed_ns, member->totals.application_ns))
			return true;
	return false;
}

uint64_t idle_threads_least_left_ns(const struct totals *totals)
{
	uint64_t most_idle_cpu_ns = totals->elapsed_ns / IDLE_PARTS;

	return totals->application_ns > most_idle_cpu_ns ?
		       totals->application_ns - most_idle_cpu_ns :
		       0;
}

void idle_threads_release(struct idle_threads *idle)
{
	free(idle->members);
	free(idle->rows.items);
	free(idle->lines.items);
	*idle = (struct idle_threads){ 0 };
}

bool idle_threads_has_row(const struct idle_threads *idle, uint32_t row)
{
	return idle && idle->rows.count &&
	       bsearch(&row, idle->rows.items, idle->rows.count, sizeof(row), compare_indexes);
}

static int compare_pieces(const void *piece, const void *line)
{
	return COMPARE(*(const uint32_t *)piece, ((const struct idle_line *)line)->piece);
}

const struct idle_line *idle_threads_line(const struct idle_threads *idle, uint32_t piece)
{
	return idle && idle->lines.count ? bsearch(&piece, idle->lines.items, idle->lines.count,
						   sizeof(struct idle_line), compare_pieces) :
					   NULL;
}

bool idle_threads_has_group(const struct idle_threads *idle, const struct group_row *group)
{
	for (uint32_t i = 0; i < group->members; i++)
		if (!idle->members[group->first_member + i])
			return false;
	return true;
}

uint64_t *idle_threads_blocked_ns(const struct idle_threads *idle, const struct profile *profile)
{
	const struct row *functions = profile->functions.all.items;
	uint64_t *blocked_ns = calloc(profile->functions.all.count + 1, sizeof(*blocked_ns));
	struct map numbers = { 0 };
	bool ok = blocked_ns;

	for (uint32_t i = 0; ok && idle->rows.count && i < profile->functions.all.count; i++)
		ok = map_put(&numbers, map_pair(functions[i].section, functions[i].function),
			     i + 1);
	for (size_t i = 0; ok && i < idle->rows.count; i++) {
		const struct row *first = &profile->tree.all.items[idle->rows.items[i]];

		for (const struct row *row = first; row <= first + first->descendants; row++) {
			uint32_t number = map_get(&numbers, map_pair(row->section, row->function));

			if (number)
				blocked_ns[number - 1] += row_blocked_ns(row);
		}
	}
	map_release(&numbers);
	if (ok)
		return blocked_ns;
	free(blocked_ns);
	return NULL;
}
