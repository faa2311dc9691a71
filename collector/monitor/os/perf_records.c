/* Turns the kernel's records into observations. Their layouts are in perf_event_open(2). */
#include "collector/monitor/os/perf_records.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* A sample begins with this, and every other record ends with it. */
struct record_id {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct mapping_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint8_t build_id_bytes, reserved[3], build_id[20];
	uint32_t protection, flags;
	char path[];
};

static uint64_t register_mask(void)
{
	uint64_t mask = 0;

	for (int i = 0; i < MACHINE_REGISTERS; i++)
		mask |= UINT64_C(1) << machine_perf_register(i);
	return mask;
}

void perf_records_choose(struct perf_event_attr *attributes, uint32_t stack_bytes,
			 bool follows_tasks)
{
	attributes->sample_type =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attributes->sample_regs_user = register_mask();
	attributes->sample_stack_user = stack_bytes;
	attributes->sample_id_all = 1;
	attributes->context_switch = attributes->task = follows_tasks;
	attributes->comm = attributes->comm_exec = follows_tasks;
	attributes->mmap = attributes->mmap2 = follows_tasks;
}

/* Older headers have no name for this flag. */
void perf_records_choose_build_ids(struct perf_event_attr *attributes, bool are_wanted)
{
	char *place = (char *)attributes + offsetof(struct perf_event_attr, read_format) +
		      sizeof(attributes->read_format);
	struct {
		uint64_t earlier : 34, build_id : 1, later : 29;
	} flags;

	memcpy(&flags, place, sizeof(flags));
	flags.build_id = are_wanted;
	memcpy(place, &flags, sizeof(flags));
}

static struct observation *observe(enum observation_kind kind, const struct record_id *id,
				   size_t more, size_t *bytes)
{
	struct observation *seen;

	*bytes = sizeof(*seen) + more;
	seen = must(malloc(*bytes));
	*seen = (struct observation){
		.time = id->time_ns, .kind = kind, .pid = id->pid, .tid = id->tid
	};
	return seen;
}

/* After the id: the registers' kind and values, the room for the stack, its bytes, and how many are
 * real. */
static struct observation *read_sample(const struct perf_event_header *record, size_t *bytes)
{
	const struct record_id *id = (const struct record_id *)(record + 1);
	const uint64_t *words = (const uint64_t *)(id + 1), mask = register_mask();
	const uint64_t *room = words + 1 + (words[0] ? MACHINE_REGISTERS : 0);
	size_t size = *room ? room[1 + *room / sizeof(*room)] : 0;
	struct observation *seen = observe(OBSERVED_SAMPLE, id, sizeof(*seen->as) + size, bytes);
	struct stack_copy *stack = &seen->as->stack;

	seen->in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	*stack = (struct stack_copy){ .bytes = memcpy(seen->as + 1, room + 1, size), .size = size };
	for (int i = 0; words[0] == PERF_SAMPLE_REGS_ABI_64 && i < MACHINE_REGISTERS; i++) {
		stack->registers[i] =
			words[1 + __builtin_popcountll(
					  mask & ((UINT64_C(1) << machine_perf_register(i)) - 1))];
		stack->known |= UINT64_C(1) << i;
	}
	return seen;
}

static struct observation *read_mapping(const struct perf_event_header *record,
					const struct record_id *id, size_t *bytes)
{
	struct observation *seen =
		observe(OBSERVED_MAPPING, id, sizeof(*seen->as) + record->size, bytes);
	const struct mapping_record *copy =
		memcpy(seen->as + 1, record + 1, record->size - sizeof(*record));

	seen->as->mapping = (struct code_mapping){ copy->start,
						   copy->size,
						   copy->offset,
						   copy->path,
						   record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID ?
							   copy->build_id_bytes :
							   0,
						   copy->build_id };
	return seen;
}

/* It may be another thread that gives the name. */
static struct observation *read_name(const struct perf_event_header *record,
				     const struct record_id *id, size_t *bytes)
{
	const uint32_t *ids = (const uint32_t *)(record + 1);
	const char *name = (const char *)(ids + 2);
	struct observation *seen = observe(
		record->misc & PERF_RECORD_MISC_COMM_EXEC ? OBSERVED_EXEC : OBSERVED_NAME,
		&(struct record_id){ ids[0], ids[1], id->time_ns }, strlen(name) + 1, bytes);

	seen->name = memcpy(seen + 1, name, strlen(name) + 1);
	return seen;
}

static struct observation *read_task(const struct perf_event_header *record,
				     const struct record_id *id, size_t *bytes)
{
	const struct task_record *task = (const struct task_record *)(record + 1);
	struct observation *seen =
		observe(record->type == PERF_RECORD_FORK ? OBSERVED_START : OBSERVED_END,
			&(struct record_id){ task->pid, task->tid, id->time_ns }, 0, bytes);

	seen->parent_pid = task->parent_pid;
	seen->parent_tid = task->parent_tid;
	return seen;
}

struct observation *perf_record_read(const struct perf_event_header *record, size_t *bytes)
{
	const struct record_id *id =
		(const struct record_id *)((const char *)record + record->size) - 1;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return read_sample(record, bytes);
	case PERF_RECORD_SWITCH:
		if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
			return observe(OBSERVED_RUNNING, id, 0, bytes);
		return observe(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
				       OBSERVED_PREEMPTED :
				       OBSERVED_BLOCKED,
			       id, 0, bytes);
	case PERF_RECORD_MMAP2:
		return read_mapping(record, id, bytes);
	case PERF_RECORD_COMM:
		return read_name(record, id, bytes);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return read_task(record, id, bytes);
	default:
		return NULL;
	}
}
