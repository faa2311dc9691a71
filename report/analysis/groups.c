/* Grouping by name. */
#include "report/analysis/groups.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

struct member {
	const char *name, *fallback;
	uint64_t id;
};

static struct member process_member(const struct trace *trace, size_t index)
{
	const struct trace_process *process = &trace->processes.items[index];

	return (struct member){ process->name, path_base_name(process->path), process->pid };
}

static struct member thread_member(const struct trace *trace, size_t index)
{
	const struct trace_thread *thread = &trace->threads.items[index];

	return (struct member){ thread->name, thread->kernel_name, thread->tid };
}

static bool build(struct groups *groups, const struct trace *trace, enum grouping grouping,
		  struct member (*member_at)(const struct trace *, size_t), size_t count)
{
	struct pool labels = { 0 };
	struct map by_label = { 0 };
	bool ok;

	groups->of_member = calloc(count + 1, sizeof(*groups->of_member));
	ok = groups->of_member && array_reserve(groups->all, count);
	for (size_t i = 0; ok && i < count; i++) {
		struct member member = member_at(trace, i);
		const char *label = *member.name ? member.name : member.fallback;
		uint32_t key = 0, number = 0;

		if (*member.name || grouping == GROUP_BY_LABEL) {
			key = pool_add(&labels, label, strlen(label));
			number = map_get(&by_label, key);
			ok = key;
		}
		if (!number) {
			groups->all.items[groups->all.count++] =
				(struct group){ *label ? label : "unknown",
						member.id,
						0,
						{ .top_function = NO_INDEX } };
			number = (uint32_t)groups->all.count;
			ok = ok && (!key || map_put(&by_label, key, number));
		}
		groups->of_member[i] = number - 1;
		groups->all.items[number - 1].members++;
	}
	pool_release(&labels);
	map_release(&by_label);
	return ok;
}

bool groups_of_processes(struct groups *groups, const struct trace *trace, enum grouping grouping)
{
	return build(groups, trace, grouping, process_member, trace->processes.count);
}

bool groups_of_threads(struct groups *groups, const struct trace *trace, enum grouping grouping)
{
	return build(groups, trace, grouping, thread_member, trace->threads.count);
}

void groups_release(struct groups *groups)
{
	free(groups->all.items);
	free(groups->of_member);
}
