/* Applies a query's filters to processes and threads, and groups them by name. */
#include "report/trace/groups.h"

#include "common/text.h"
#include "report/trace/vsps_sums.h"

#include <stdlib.h>
#include <string.h>

struct member member_at(const struct trace *trace, enum member_kind kind, size_t index)
{
	struct member member;
	const char *fallback;

	if (kind == MEMBER_PROCESS) {
		const struct trace_process *process = &trace->processes.items[index];

		member = (struct member){ process->name, process->pid, process->begin_ns,
					  process->end_ns };
		fallback = path_base_name(process->path);
	} else {
		const struct trace_thread *thread = &trace->threads.items[index];

		member = (struct member){ thread->name, thread->tid, thread->begin_ns,
					  thread->end_ns };
		fallback = thread->kernel_name;
	}
	member.is_named = *member.label;
	if (!member.is_named)
		member.label = *fallback ? fallback : "unknown";
	return member;
}

size_t member_count(const struct trace *trace, enum member_kind kind)
{
	return kind == MEMBER_PROCESS ? trace->processes.count : trace->threads.count;
}

bool member_matches(const struct trace *trace, enum member_kind kind, size_t index,
		    const char *item)
{
	struct member member = member_at(trace, kind, index);

	return filter_item_matches(
		item, member.id, member.label,
		kind == MEMBER_THREAD ?
			&trace->processes.items[trace->threads.items[index].process].pid :
			NULL);
}

static bool passes(const struct trace *trace, enum member_kind kind, size_t index,
		   struct filter filter)
{
	for (size_t i = 0; i < filter.count; i++)
		if (member_matches(trace, kind, index, filter.items[i]))
			return true;
	return !filter.count;
}

bool *members_shown(const struct trace *trace, enum member_kind kind, const struct query *query)
{
	bool *shown = calloc(member_count(trace, kind) + 1, sizeof(*shown));

	for (size_t i = 0;
	     shown && kind == MEMBER_PROCESS && !query->threads.count && i < trace->processes.count;
	     i++)
		shown[i] = passes(trace, kind, i, query->processes);
	for (size_t i = 0; shown && i < trace->threads.count; i++) {
		uint32_t process = trace->threads.items[i].process;

		shown[kind == MEMBER_PROCESS ? process : i] |=
			passes(trace, MEMBER_THREAD, i, query->threads) &&
			passes(trace, MEMBER_PROCESS, process, query->processes);
	}
	return shown;
}

bool *processes_with_calls(const struct trace *trace)
{
	bool *has_calls = calloc(trace->processes.count + 1, sizeof(*has_calls));

	if (!has_calls)
		return NULL;
	array_each(chunk, trace->chunks)
		has_calls[trace->threads.items[chunk->thread].process] = true;
	array_each(file, trace->files)
		array_each(sums, file->sums)
			array_each(thread, (*sums)->threads)
				has_calls[trace->threads.items[thread->thread].process] = true;
	return has_calls;
}

bool groups_init(struct groups *groups, const struct trace *trace, enum member_kind kind,
		 enum grouping grouping, const bool *shown)
{
	size_t count = member_count(trace, kind);
	struct pool labels = { 0 };
	struct map by_label = { 0 };
	bool ok;

	groups->of_member = calloc(count + 1, sizeof(*groups->of_member));
	ok = shown && groups->of_member && array_reserve(groups->all, count);
	for (uint32_t i = 0; ok && i < count; i++) {
		struct member member = member_at(trace, kind, i);
		uint32_t key = 0, number = 0;

		if (shown[i] && (grouping == GROUP_BY_LABEL ||
				 (grouping == GROUP_BY_NAME && member.is_named))) {
			key = pool_add(&labels, member.label, strlen(member.label));
			number = map_get(&by_label, key);
			ok = key;
		}
		if (shown[i] && !number) {
			groups->all.items[groups->all.count++] =
				(struct group){ member.label, member.id, i, 0 };
			number = (uint32_t)groups->all.count;
			ok = ok && (!key || map_put(&by_label, key, number));
		}
		groups->of_member[i] = number - 1;
		if (number)
			groups->all.items[number - 1].members++;
	}
	pool_release(&labels);
	map_release(&by_label);
	return ok;
}

void groups_release(struct groups *groups)
{
	free(groups->all.items);
	free(groups->of_member);
}
