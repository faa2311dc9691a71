/* Asks the monitor for the adapters, and remembers its answers about units. */
#include "collector/runtime/managed/adapter.h"

enum { KNOWN_UNITS = 1024, NEIGHBOURS = 8, HANDLE_SHIFT = 3, REHEARSALS = 3, TRIES = 64 };

/* Each is a handle above an answer plus 1, or 0. One that is pushed out is asked about again. */
static _Atomic uint64_t known_units[KNOWN_UNITS];

const char *vsperf_adapter_link(const struct dl_phdr_info *module, const char *const *names,
				void *table)
{
	for (void (**function)(void) = table; *names; names++, function++) {
		*function = (void (*)(void))vsperf_dynamic_find(module, *names);
		if (!*function)
			break;
	}
	return *names;
}

static uint32_t ask(enum message_type type, const void *head, size_t size, const char *text)
{
	struct pause pause;
	uint32_t answer;

	if (!methods_are_recorded() || !vsperf_pause(&pause))
		return 0;
	answer = vsperf_ring_ask_with(type, head, size, text);
	vsperf_resume(&pause, 0, 0);
	return answer;
}

void vsperf_adapter_tell(enum call_source source, struct adapter_news news)
{
	const struct message_adapter message = { source, news.state };

	ask(MESSAGE_ADAPTER, &message, sizeof(message), news.details);
}

void vsperf_adapter_tell_paused(enum call_source source, struct adapter_news news)
{
	const struct message_adapter message = { source, news.state };

	vsperf_ring_ask_with(MESSAGE_ADAPTER, &message, sizeof(message), news.details);
}

static uint64_t key_of(uintptr_t handle)
{
	return (uint64_t)handle >> HANDLE_SHIFT << (UNIT_ANSWER_BITS + 1);
}

static _Atomic uint64_t *neighbour(uintptr_t handle, int i)
{
	return &known_units[((handle * UINT64_C(0x9e3779b97f4a7c15) >> 40) + i) % KNOWN_UNITS];
}

static bool holds(uint64_t entry, uintptr_t handle)
{
	return entry && !((entry ^ key_of(handle)) >> (UNIT_ANSWER_BITS + 1));
}

bool vsperf_unit_recall(uintptr_t handle, uint32_t *answer)
{
	for (int i = 0; i < NEIGHBOURS; i++) {
		uint64_t entry = *neighbour(handle, i);

		if (holds(entry, handle)) {
			*answer = (uint32_t)(entry - key_of(handle)) - 1;
			return true;
		}
	}
	return false;
}

static void remember(uintptr_t handle, uint32_t answer)
{
	int i = NEIGHBOURS - 1;

	while (i && *neighbour(handle, i))
		i--;
	*neighbour(handle, i) = key_of(handle) + answer + 1;
}

uint32_t vsperf_unit_ask(uintptr_t handle, const struct message_unit *unit, const char *path)
{
	uint32_t answer = ask(MESSAGE_UNIT, unit, sizeof(*unit), path) % (1 << UNIT_ANSWER_BITS);

	remember(handle, answer);
	return answer;
}

void vsperf_unit_ignore(uintptr_t handle)
{
	remember(handle, 0);
}

void vsperf_unit_forget(uintptr_t handle)
{
	for (int i = 0; i < NEIGHBOURS; i++)
		if (holds(*neighbour(handle, i), handle))
			*neighbour(handle, i) = 0;
}

uint32_t vsperf_method_id(struct message_method method, const char *name)
{
	const struct arena *arena = &vsperf_runtime.arena;
	const struct function_entry key = { .address = method.key,
					    .module = method.unit %= UNIT_IS_FOREIGN,
					    .source = (uint16_t)method.source };
	uint32_t id;

	if (current_path() == PATH_NONE || !methods_are_recorded())
		return 0;
	id = vsperf_function_find(arena, &key);
	if (!id) {
		ask(MESSAGE_METHOD, &method, sizeof(method), name);
		id = vsperf_function_find(arena, &key);
	}
	if (!id && methods_are_recorded())
		arena->header->omissions[OMITTED_LOST_METHODS]++;
	return id && arena->functions[id].wish == WISH_PROBE ? id : 0;
}

uint32_t vsperf_work_id(enum call_source source, enum runtime_work work)
{
	return vsperf_method_id((struct message_method){ work, source }, NULL);
}

void vsperf_work_probe(enum cell_kind kind, uint32_t id)
{
	if (id)
		method_probe(kind, id, CALLER_STACK());
}

/* Each pause moves the ring on, so its end does not stand in the way for long. */
void vsperf_adapter_calibrate(const struct rehearsal *rehearsal)
{
	struct pause pause;

	for (int tries = 0, done = 0; done < REHEARSALS && tries < TRIES && vsperf_pause(&pause);
	     tries++) {
		uint64_t used = 0;

		if (rehearsal->make_calls)
			rehearsal->make_calls();
		if (vsperf_rehearse(rehearsal, &used))
			done++;
		else
			vsperf_ring_wait();
		vsperf_resume(&pause, 0, 0);
	}
}
