/* Decodes every routine once more, for its branches to other routines. */
#include "collector/instrument/calls.h"

#include "collector/instrument/libcalls.h"
#include "common/program.h"

#include <stdlib.h>

struct search {
	struct calls *calls;
	const struct survey *survey;
	bool (*may_be_counted)(void *context, const char *name);
	void *context;
};

static bool import_may_be_counted(const struct search *search, const char *name)
{
	return !name || search->may_be_counted(search->context, name);
}

static void take_branch(struct search *search, const struct routine *routine, uint64_t address,
			const struct instruction *instruction)
{
	const struct routine *routines = search->survey->routines.items;
	const struct routine *to = survey_find(search->survey, instruction->target);
	bool is_call = instruction->flow == FLOW_CALL;
	struct routine stub;

	if (to)
		array_push(search->calls->branches,
			   (struct branch){ address, (uint32_t)(routine - routines),
					    (uint32_t)(to - routines), instruction->size, is_call,
					    to->address == instruction->target,
					    instruction->reaches_far });
	else if (!is_call)
		search->calls->is_loose[routine - routines] |=
			import_may_be_counted(search, linker_stub_read(search->survey->binary,
								       instruction->target, &stub));
}

/* With its frame still up, or just after adding an offset to a table's address, it is a switch. */
static bool may_leave(const struct search *search, const struct cfa_row *row,
		      const struct instruction *jump, const struct instruction *before)
{
	if (jump->reference == REFERENCE_SLOT)
		return import_may_be_counted(search,
					     binary_import(search->survey->binary, jump->target));
	return (cfa_is_at_call(row) || arch.hides_epilogues) &&
	       (!jump->jump_register || jump->jump_register != before->sum_register);
}

static void search_routine(struct search *search, const struct routine *routine)
{
	const struct cfa_row *row = &search->survey->binary->rows.items[routine->unwind->first_row];
	const struct cfa_row *last_row = row + routine->unwind->rows - 1;
	struct instruction instruction, before = { 0 };
	struct trail trail = { 0 };

	for (uint64_t at = 0;
	     at < routine->size && arch_decode_next(&trail, routine->code + at, routine->size - at,
						    routine->address + at, &instruction);
	     at += instruction.size, before = instruction) {
		while (row < last_row && row[1].address <= routine->address + at)
			row++;
		if (instruction.reference != REFERENCE_CODE) {
			if (instruction.flow == FLOW_JUMP &&
			    may_leave(search, row, &instruction, &before))
				search->calls->is_loose[routine - search->survey->routines.items] =
					true;
		} else if (instruction.flow == FLOW_CALL ||
			   instruction.target - routine->address >= routine->size) {
			take_branch(search, routine, routine->address + at, &instruction);
		}
	}
}

/* A linker's way to a function that is out of reach: it makes an address, and jumps there. */
static bool is_veneer(const struct routine *routine)
{
	enum { MOST_BYTES = 24 };
	struct instruction step = { .flow = FLOW_NEXT };

	if (routine->unwind || routine->size > MOST_BYTES)
		return false;
	for (uint64_t at = 0; step.flow == FLOW_NEXT; at += step.size)
		if (at >= routine->size || !arch_decode(routine->code + at, routine->size - at,
							routine->address + at, &step))
			return false;
	return step.flow == FLOW_JUMP && step.jump_register;
}

void calls_init(struct calls *calls, const struct survey *survey,
		bool (*may_be_counted)(void *context, const char *name), void *context)
{
	struct search search = { calls, survey, may_be_counted, context };

	*calls =
		(struct calls){ .is_loose = must_calloc(survey->routines.count + 1, sizeof(bool)) };
	/* Data among the instructions could look like a call. */
	array_each(routine, survey->routines)
		if (routine->unwind && routine->skipped != SKIP_DATA)
			search_routine(&search, routine);
		else
			calls->is_loose[routine - survey->routines.items] = is_veneer(routine);
}

void calls_release(struct calls *calls)
{
	free(calls->branches.items);
	free(calls->is_loose);
}

void calls_spread_looseness(struct calls *calls)
{
	for (bool changed = true; changed;) {
		changed = false;
		array_each(branch, calls->branches)
			if (!branch->is_call && calls->is_loose[branch->to] &&
			    !calls->is_loose[branch->from])
				changed = calls->is_loose[branch->from] = true;
	}
}
