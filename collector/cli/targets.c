/* Looks pids and names up in /proc. */
#include "collector/cli/targets.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
	const char *name;
	struct ids *pids;
};

/* A server may be started by a link to its program, or give itself another name. */
static bool take_if_named(void *context, uint32_t pid)
{
	const struct search *search = context;
	char *path = procfs_executable(procfs_live_thread(pid)), *name = procfs_name(pid);
	bool is_named = !strcmp(name, search->name) ||
			(strlen(name) == KEPT_NAME_BYTES && text_begins(search->name, name)) ||
			(path && !strcmp(strchr(search->name, '/') ? path : path_base_name(path),
					 search->name));

	if (is_named && pid != (uint32_t)getpid() && procfs_live_thread(pid))
		array_push(search->pids->all, pid);
	free(path);
	free(name);
	return false;
}

static void add_by_number(struct ids *pids, const char *number)
{
	unsigned long id = strtoul(number, NULL, 10);
	uint32_t pid = id && id <= INT32_MAX ? procfs_status_number((uint32_t)id, "Tgid", 0) : 0;

	if (!pid || !procfs_live_thread(pid))
		die("there is no process %s", number);
	if (pid != id)
		die("%s is a thread of process %u; write /attach:%u", number, pid, pid);
	if (pid == (uint32_t)getpid())
		die("process %s is %s itself", number, program_name());
	array_push(pids->all, pid);
}

static void add_target(struct ids *pids, const char *word)
{
	size_t before = pids->all.count;

	if (!word[strspn(word, "0123456789")]) {
		add_by_number(pids, word);
		return;
	}
	procfs_each_number(take_if_named, &(struct search){ word, pids }, "/proc");
	if (pids->all.count == before)
		die("no process is named %s; ps -e lists the names and pids", word);
}

static int oldest_first(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	uint64_t a_time = procfs_start_time(a), b_time = procfs_start_time(b);

	return a_time != b_time ? COMPARE(a_time, b_time) : COMPARE(a, b);
}

/* pidof parts pids by spaces, and pgrep by lines. A name may hold a space. */
void targets_read(struct ids *pids, const struct arguments *arguments, int id)
{
	array_each(option, arguments->options) {
		size_t before = pids->all.count;
		const char *separators;
		char *list, *rest;

		if (option->spec->id != id)
			continue;
		list = must_strdup(option->value);
		separators = list[strspn(list, "0123456789,; \n")] ? ",;" : ",; \n";
		for (char *word = strtok_r(list, separators, &rest); word;
		     word = strtok_r(NULL, separators, &rest))
			add_target(pids, word + strspn(word, " "));
		free(list);
		if (pids->all.count == before)
			option_reject(option, "expected a pid or a name");
	}
	array_sort(pids->all, oldest_first);
}
