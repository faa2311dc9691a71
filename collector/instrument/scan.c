/* Makes one pass over a routine's instructions, and notes where they lead and what they touch. */
#include "collector/instrument/survey.h"

#include "collector/instrument/libcalls.h"
#include "collector/instrument/readers.h"
#include "collector/protocol/plan.h"
#include "common/program.h"

#include <string.h>

enum { MAX_TABLES = 256 };

struct scan {
	struct survey *survey;
	struct routine *routine;
	const struct cfa_row *row, *last_row;
	struct trail trail;
	uint64_t tables[MAX_TABLES]; /* data that it takes the address of */
	size_t table_count;
	bool jumps_indirectly, takes_own_label;
};

static bool is_inside(const struct routine *routine, uint64_t address)
{
	return address - routine->address < routine->size;
}

/* Whether address is a linker's stub for one of those imports. */
static bool leads_to_loader(const struct survey *survey, uint64_t address)
{
	struct routine stub;

	return searches_by_caller(linker_stub_read(survey->binary, address, &stub));
}

static void take_branch(struct scan *scan, uint64_t target, bool is_call)
{
	struct survey *survey = scan->survey;
	struct routine *routine = scan->routine;
	const struct routine *other;

	if (is_call || is_inside(routine, target)) {
		survey_mark(survey, target, is_call ? MARK_CALLED : MARK_LOOPED_TO);
		return;
	}
	routine->calls_out = true;
	other = survey_find(survey, target);
	if (other && other->address != target) {
		survey_mark(survey, target, MARK_LOOPED_TO);
		/* Code that begins within a frame is a cold part of the function that jumps. */
		routine->joins_another |= !other->unwind || other->unwind->begins_as_call;
	} else {
		survey_mark(survey, target, MARK_JUMPED_TO);
	}
	if (other)
		array_push(
			survey->tail_calls,
			(struct tail_call){ (size_t)(routine - survey->routines.items), target });
	else
		routine->sees_caller |= leads_to_loader(survey, target);
}

static void take_address(struct scan *scan, uint64_t address)
{
	survey_mark(scan->survey, address, MARK_POINTED_AT);
	scan->survey->has_pointer_to_loader |=
		scan->survey->binary->is_fixed && leads_to_loader(scan->survey, address);
	if (is_inside(scan->routine, address))
		scan->takes_own_label |= address != scan->routine->address;
	else if (scan->table_count < MAX_TABLES)
		scan->tables[scan->table_count++] = address;
	else
		scan->takes_own_label = true;
}

static void take_reference(struct scan *scan, const struct instruction *instruction)
{
	struct survey *survey = scan->survey;
	const char *import = binary_import(survey->binary, instruction->target);

	if (instruction->reference == REFERENCE_SLOT || instruction->reference == REFERENCE_MOVE)
		survey->direct_imports += import && !libcall_is_left_alone(import);
	scan->routine->uses_clone_table |= import && strstr(import, "registerTMCloneTable");
	if (instruction->reference == REFERENCE_MOVE)
		survey->has_pointer_to_loader |= searches_by_caller(import);
	if (instruction->flow == FLOW_JUMP)
		scan->routine->sees_caller |= searches_by_caller(import);
	else if (instruction->reference == REFERENCE_ADDRESS)
		take_address(scan, instruction->target);
	else
		survey_mark(survey, instruction->target, MARK_LOOPED_TO);
}

static uint64_t table_target(struct jump_table table, const uint8_t *entry)
{
	const uint64_t sign = (uint64_t)table.is_signed << (8 * table.entry_bytes - 1);
	uint64_t distance = 0;

	memcpy(&distance, entry, table.entry_bytes);
	return table.base + (((distance ^ sign) - sign) << table.shift);
}

/* It ends at the first entry that leads out of these bounds. */
static void follow_table(struct scan *scan, struct jump_table table, uint64_t low, uint64_t high)
{
	const struct section *section = binary_section(scan->survey->binary, table.address);

	for (uint64_t at = section ? table.address - section->address : 0;
	     section && at + table.entry_bytes <= section->size; at += table.entry_bytes) {
		uint64_t target = table_target(table, section->bytes + at);

		if (target < low || target >= high)
			return;
		if (target - scan->routine->address <
		    (uint64_t)arch.landing_pad_bytes + PATCH_MAX_BYTES)
			survey_mark(scan->survey, target, MARK_LOOPED_TO);
		survey_mark(scan->survey, target, MARK_IN_TABLE);
	}
}

static void take_instruction(struct scan *scan, const struct instruction *instruction,
			     uint64_t address)
{
	struct routine *routine = scan->routine;
	bool is_jump = instruction->flow == FLOW_JUMP;

	routine->calls_out |= instruction->flow == FLOW_CALL ||
			      (is_jump && instruction->reference != REFERENCE_CODE);
	if (instruction->reads_scratch)
		routine->skipped = SKIP_ODD_ENTRY;
	if (instruction->reference == REFERENCE_CODE) {
		/* A retpoline stands in for any jump by a register, so a frame may be on top. */
		if (instruction->flow == FLOW_CALL && address == routine->address &&
		    is_inside(routine, instruction->target) && instruction->target != address)
			routine->skipped = SKIP_ODD_ENTRY;
		take_branch(scan, instruction->target, instruction->flow == FLOW_CALL);
		return;
	}
	if (instruction->reference && instruction->reference != REFERENCE_PART)
		take_reference(scan, instruction);
	if (scan->survey->binary->is_fixed && instruction->constant)
		take_address(scan, instruction->constant);
	scan->jumps_indirectly |= is_jump && !instruction->reference;
	if (instruction->frame_bytes > routine->frame_bytes)
		routine->frame_bytes = instruction->frame_bytes;
	if (!scan->row)
		return;

	while (scan->row < scan->last_row && scan->row[1].address <= address)
		scan->row++;
	routine->sees_caller |=
		arch_touches_return_address(instruction, scan->row->reg, scan->row->offset);
	routine->may_tail_call_pointer |= is_jump && cfa_is_at_call(scan->row);
	/* With a frame up, no case can lead back to the function's start. */
	if (is_jump && scan->trail.table.entry_bytes && cfa_is_at_call(scan->row))
		follow_table(scan, scan->trail.table, routine->address,
			     routine->address + routine->size);
}

void scan_routine(struct survey *survey, struct routine *routine)
{
	struct scan scan;
	struct instruction instruction;

	scan.survey = survey;
	scan.routine = routine;
	scan.trail = (struct trail){ 0 };
	scan.table_count = 0;
	scan.jumps_indirectly = scan.takes_own_label = false;
	scan.row = routine->unwind ? &survey->binary->rows.items[routine->unwind->first_row] : NULL;
	scan.last_row = scan.row ? scan.row + routine->unwind->rows - 1 : NULL;
	for (uint64_t at = 0; at < routine->size;) {
		if (arch_decode_next(&scan.trail, routine->code + at, routine->size - at,
				     routine->address + at, &instruction)) {
			take_instruction(&scan, &instruction, routine->address + at);
			at += instruction.size;
		} else {
			routine->skipped = SKIP_DATA;
			at++;
		}
	}
	/* Any data may be a table of distances from its own start. */
	for (size_t i = 0; scan.jumps_indirectly && i < scan.table_count; i++)
		follow_table(&scan,
			     (struct jump_table){ scan.tables[i], scan.tables[i], sizeof(int32_t),
						  .is_signed = true },
			     survey->binary->code_start, survey->binary->code_end);
	routine->has_computed_labels = scan.jumps_indirectly && scan.takes_own_label;
}
