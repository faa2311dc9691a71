/* Finds the reads in a function, and room around each for a jump. All of them are patched, or none.
 */
#include "collector/instrument/readers.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

struct step {
	uint64_t address;
	const uint8_t *code;
	struct instruction instruction;
	bool reads;
};

/* The steps that one patch displaces. */
struct window {
	size_t first, end;
	uint8_t size;
};

struct reader {
	struct planner *planner;
	const struct binary *binary;
	const struct unwind_range *range;
	ARRAY(struct step) steps;
	ARRAY(struct window) windows;
	struct map targets; /* the addresses that branches lead to */
	bool has_unknown_targets;
};

bool searches_by_caller(const char *name)
{
	static const char *const names[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };

	for (size_t i = 0; name && i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* A cold part lies apart from its function, and may jump back into it. */
static void note_targets_of_part(struct reader *reader, const struct unwind_range *part)
{
	struct instruction instruction;

	for (uint64_t at = 0;
	     at < part->size && binary_decode(reader->binary, part->address + at, &instruction);
	     at += instruction.size)
		if (instruction.reference == REFERENCE_CODE)
			must_succeed(map_put(&reader->targets, instruction.target, 1));
}

static void note_targets(struct reader *reader, const struct instruction *instruction,
			 const struct cfa_row *row)
{
	const struct unwind_range *part;

	if (instruction->reference == REFERENCE_CODE || instruction->reference == REFERENCE_ADDRESS)
		must_succeed(map_put(&reader->targets, instruction->target, 1));
	if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_BRANCH)
		return;
	/* With its frame down, a jump through a register is a tail call, unless it is a switch's.
	 */
	if (!instruction->reference)
		reader->has_unknown_targets |=
			!cfa_is_at_call(row) || !instruction->jump_register ||
			(reader->steps.count &&
			 reader->steps.items[reader->steps.count - 1].instruction.sum_register ==
				 instruction->jump_register);
	part = instruction->reference == REFERENCE_CODE ?
		       unwind_find(reader->binary, instruction->target) :
		       NULL;
	if (part && part != reader->range)
		note_targets_of_part(reader, part);
}

/* A function that changes the word, or switches stacks, means to return by it, and needs the site.
 */
static bool find_reads(struct reader *reader)
{
	const struct unwind_range *range = reader->range;
	const struct cfa_row *row = &reader->binary->rows.items[range->first_row];
	const struct cfa_row *last_row = row + range->rows - 1;
	struct trail trail = { 0 };

	for (struct step step = { range->address }; step.address - range->address < range->size;
	     step.address += step.instruction.size) {
		step.code =
			binary_decode_next(reader->binary, &trail, step.address, &step.instruction);
		if (!step.code)
			return false;
		while (row < last_row && row[1].address <= step.address)
			row++;
		step.reads = arch_touches_return_address(&step.instruction, row->reg, row->offset);
		if ((step.reads && !arch_only_reads_word(step.code, step.instruction.size)) ||
		    (step.instruction.shifts_stack && row->reg == arch.stack_register))
			return false;
		note_targets(reader, &step.instruction, row);
		array_push(reader->steps, step);
	}
	return true;
}

/* Whether a step and the one after it can be displaced together. */
static bool can_join(const struct reader *reader, size_t index)
{
	const struct step *step = &reader->steps.items[index];

	if (index + 1 >= reader->steps.count || reader->has_unknown_targets ||
	    step->instruction.flow != FLOW_NEXT || map_get(&reader->targets, step[1].address))
		return false;
	for (int i = 0; i < 2; i++)
		if (step[i].instruction.mobility == MOVES_NEVER ||
		    step[i].instruction.is_landing_pad ||
		    map_get(&reader->planner->linked, step[i].address) ||
		    map_get(&reader->planner->slot_uses, step[i].address))
			return false;
	return true;
}

static bool find_windows(struct reader *reader)
{
	const struct step *steps = reader->steps.items;

	for (size_t i = 0, taken = 0; i < reader->steps.count; i++) {
		struct window window = { i, i + 1, steps[i].instruction.size };

		if (!steps[i].reads || i < taken)
			continue;
		while (window.size < arch.patch_bytes && can_join(reader, window.end - 1))
			window.size += steps[window.end++].instruction.size;
		while (window.size < arch.patch_bytes && window.first > taken &&
		       can_join(reader, window.first - 1))
			window.size += steps[--window.first].instruction.size;
		if (window.size < arch.patch_bytes)
			return false;
		array_push(reader->windows, window);
		taken = window.end;
	}
	return true;
}

static void write_window(const struct reader *reader, const struct window *window)
{
	struct planner *planner = reader->planner;
	const struct step *first = &reader->steps.items[window->first];
	const struct patch patch = { first->address, planner_begin_stub(planner, first->address),
				     planner_last_id(planner), PATCH_READ, window->size };

	for (const struct step *step = first; step < reader->steps.items + window->end; step++) {
		planner->image.origin = step->address - first->address;
		if (step->reads)
			arch_write_true_read(&planner->image, step->code, step->instruction.size);
		else
			arch_write_moved(&planner->image, step->code, step->instruction.size,
					 step->address, NULL);
	}
	planner->image.origin = window->size;
	arch_write_jump(&planner->image, first->address + window->size);
	planner_add_patch(planner, patch, first->code);
}

static bool plan_reader(struct planner *planner, const struct binary *binary,
			const struct unwind_range *range)
{
	struct reader reader = { planner, binary, range };
	bool fits = range && find_reads(&reader) && find_windows(&reader);

	for (size_t i = 0; fits && i < reader.windows.count; i++)
		write_window(&reader, &reader.windows.items[i]);
	free(reader.steps.items);
	free(reader.windows.items);
	map_release(&reader.targets);
	return fits;
}

void readers_plan(struct planner *planner, const struct survey *survey)
{
	array_each(routine, survey->routines)
		if (routine->skipped == SKIP_SEES_CALLER)
			plan_reader(planner, survey->binary, routine->unwind);
}

/* dl_iterate_phdr lists the modules of its caller's namespace. */
static bool is_loader_function(const char *name)
{
	return searches_by_caller(name) || !strcmp(name, "dl_iterate_phdr");
}

struct loader_plan {
	struct planner *planner;
	const struct binary *binary;
	const char *failed;
};

static void plan_loader_function(void *context, const char *name, uint64_t address)
{
	struct loader_plan *plan = context;

	if (!plan_reader(plan->planner, plan->binary, unwind_find(plan->binary, address)))
		plan->failed = name;
}

const char *readers_plan_loader(struct planner *planner, const struct binary *binary)
{
	struct loader_plan plan = { planner, binary };

	binary_each_export(binary, is_loader_function, plan_loader_function, &plan);
	return plan.failed;
}
