/*
 * Builds each table of ids again from the entries that still matter, since a map cannot lose a key.
 */
#include "collector/monitor/tasks/pruning.h"

enum {
	FREE_ENTRIES = 4096,
	/* A parent may announce a child after that has ended, but not by so much. */
	REMEMBERED_MS = 10000,
};

static bool is_live_thread(const struct tasks *tasks, const struct map_entry *entry)
{
	const struct thread *thread = tasks->threads[entry->value - 1];

	return thread && thread->record.tid == entry->key;
}

static bool is_live_process(const struct tasks *tasks, const struct map_entry *entry)
{
	const struct process *process = tasks->processes[entry->value - 1];

	return process && process->record.pid == entry->key;
}

/* One that the session has given up on may still run, and must not be found anew. */
static bool is_worth_remembering(const struct tasks *tasks, const struct map_entry *entry)
{
	uint32_t pid = (uint32_t)entry->key;

	return (tasks->pass_ns / NS_PER_MS + INT32_MAX + REMEMBERED_MS - entry->value) % INT32_MAX <
		       2 * (uint64_t)REMEMBERED_MS ||
	       tasks->recording->os->thread_exists(pid, pid);
}

static void prune(const struct tasks *tasks, struct map *map,
		  bool (*matters)(const struct tasks *tasks, const struct map_entry *entry))
{
	struct map kept = { 0 };

	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value && matters(tasks, &map->entries[i]))
			must_succeed(map_put(&kept, map->entries[i].key, map->entries[i].value));
	map_release(map);
	*map = kept;
}

void tasks_prune(struct tasks *tasks)
{
	if (tasks->by_tid.count > 2 * (size_t)tasks->thread_slots + FREE_ENTRIES)
		prune(tasks, &tasks->by_tid, is_live_thread);
	if (tasks->by_pid.count > 2 * (size_t)tasks->process_slots + FREE_ENTRIES) {
		prune(tasks, &tasks->by_pid, is_live_process);
		prune(tasks, &tasks->ended_pids, is_worth_remembering);
	}
}
