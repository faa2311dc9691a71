/* One pass over a routine's instructions. */
#include "collector/instrument/survey.h"

#include "collector/instrument/libcalls.h"
#include "collector/shared/plan.h"
#include "common/program.h"

#include <string.h>

enum { REGISTER_RSP = 4, REGISTER_RBP = 5, MAX_TABLES = 256, ENDBR_BYTES = 4 };

struct scan {
	struct survey *survey;
	struct routine *routine;
	const struct cfa_row *row, *last_row;
	uint64_t tables[MAX_TABLES]; /* data that it takes the address of */
	size_t table_count;
	bool jumps_indirectly, takes_own_label;
};

static bool is_inside(const struct routine *routine, uint64_t address)
{
	return address - routine->address < routine->size;
}

/* These functions decide where to search by their return address, which a probe changes. */
static bool is_caller_slot(const struct binary *binary, uint64_t address)
{
	static const char *const names[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };
	const char *name = binary_import(binary, address);

	for (size_t i = 0; name && i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* Whether address is a linker's stub for one of those imports. */
static bool leads_to_caller_slot(const struct survey *survey, uint64_t address)
{
	const struct section *section = binary_section(survey->binary, address);
	ZydisDecodedInstruction instruction;

	while (section && section->is_stubs &&
	       survey_decode(survey, section->bytes + (address - section->address),
			     section->size - (address - section->address), &instruction)) {
		if (instruction.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
			return is_rip_relative(&instruction) &&
			       is_caller_slot(survey->binary,
					      relative_target(&instruction, address));
		address += instruction.length;
	}
	return false;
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
		/* Code that begins within a frame is a cold part, and the jump is its function's.
		 */
		routine->joins_another |= !other->unwind || other->unwind->begins_as_call;
	} else {
		survey_mark(survey, target, MARK_JUMPED_TO);
	}
	if (other)
		array_push(
			survey->tail_calls,
			(struct tail_call){ (size_t)(routine - survey->routines.items), target });
	else
		routine->sees_caller |= leads_to_caller_slot(survey, target);
}

static void take_address(struct scan *scan, uint64_t address)
{
	survey_mark(scan->survey, address, MARK_POINTED_AT);
	scan->survey->has_pointer_to_loader |=
		scan->survey->binary->is_fixed && leads_to_caller_slot(scan->survey, address);
	if (is_inside(scan->routine, address))
		scan->takes_own_label |= address != scan->routine->address;
	else if (scan->table_count < MAX_TABLES)
		scan->tables[scan->table_count++] = address;
	else
		scan->takes_own_label = true;
}

/* The base register of a memory operand that has no index, or -1. */
static int plain_base(const ZydisDecodedInstruction *instruction)
{
	const ZydisDecodedInstructionRaw *raw = &instruction->raw;

	if (!(instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM) || raw->modrm.mod == 3 ||
	    raw->rex.B || instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return -1;
	if (raw->modrm.rm != REGISTER_RSP)
		return raw->modrm.rm == REGISTER_RBP && !raw->modrm.mod ? -1 : raw->modrm.rm;
	return raw->sib.index == REGISTER_RSP && !raw->rex.X && raw->sib.base == REGISTER_RSP ?
		       REGISTER_RSP :
		       -1;
}

static bool touches_return_address(const struct cfa_row *row,
				   const ZydisDecodedInstruction *instruction)
{
	int base = plain_base(instruction);
	int64_t offset = instruction->raw.disp.value;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_POP)
		return row->reg == CFA_RSP && row->offset == 8;
	/* "lock or $0, (%rsp)" is a memory fence. */
	if (base < 0 || instruction->mnemonic == ZYDIS_MNEMONIC_NOP ||
	    instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return false;
	/* A function that realigns its stack keeps a copy above its frame pointer. */
	if (row->reg != CFA_RSP && row->reg != CFA_RBP)
		return base == REGISTER_RBP && offset == 8;
	return base == (row->reg == CFA_RSP ? REGISTER_RSP : REGISTER_RBP) &&
	       offset + 8 == row->offset;
}

static void note_frame(struct routine *routine, const ZydisDecodedInstruction *instruction)
{
	const ZydisDecodedInstructionRaw *raw = &instruction->raw;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_SUB && raw->imm[0].size &&
	    raw->modrm.mod == 3 && raw->modrm.rm == REGISTER_RSP && !raw->rex.B &&
	    raw->imm[0].value.s > routine->frame_bytes)
		routine->frame_bytes = (uint32_t)raw->imm[0].value.s;
}

static void note_direct_import(struct survey *survey, uint64_t slot)
{
	const char *name = binary_import(survey->binary, slot);

	survey->direct_imports += name && !libcall_is_left_alone(name);
}

static void take_instruction(struct scan *scan, const ZydisDecodedInstruction *instruction,
			     uint64_t address)
{
	const struct binary *binary = scan->survey->binary;
	struct routine *routine = scan->routine;
	bool is_jump = instruction->mnemonic == ZYDIS_MNEMONIC_JMP;

	routine->calls_out |= instruction->mnemonic == ZYDIS_MNEMONIC_CALL ||
			      (is_jump && !is_relative_branch(instruction));
	if (is_relative_branch(instruction)) {
		take_branch(scan, relative_target(instruction, address),
			    instruction->mnemonic == ZYDIS_MNEMONIC_CALL);
		return;
	}
	if (is_rip_relative(instruction) &&
	    (is_jump || instruction->mnemonic == ZYDIS_MNEMONIC_CALL))
		note_direct_import(scan->survey, relative_target(instruction, address));
	if (is_rip_relative(instruction) && is_jump)
		routine->sees_caller |=
			is_caller_slot(binary, relative_target(instruction, address));
	else if (is_rip_relative(instruction) && instruction->mnemonic == ZYDIS_MNEMONIC_LEA)
		take_address(scan, relative_target(instruction, address));
	else if (is_rip_relative(instruction))
		survey_mark(scan->survey, relative_target(instruction, address), MARK_LOOPED_TO);
	if (binary->is_fixed && instruction->raw.imm[0].size >= 32)
		take_address(scan, instruction->raw.imm[0].value.u);
	if (is_rip_relative(instruction) && instruction->mnemonic == ZYDIS_MNEMONIC_MOV)
		scan->survey->has_pointer_to_loader |=
			is_caller_slot(binary, relative_target(instruction, address));
	scan->jumps_indirectly |= is_jump && !is_rip_relative(instruction);

	while (scan->row && scan->row < scan->last_row && scan->row[1].address <= address)
		scan->row++;
	routine->sees_caller |= scan->row && touches_return_address(scan->row, instruction);
	routine->may_tail_call_pointer |=
		is_jump && scan->row && scan->row->reg == CFA_RSP && scan->row->offset == 8;
	note_frame(routine, instruction);
}

/* Any data may be a table of offsets from its own start. Only the first bytes are of concern. */
static void follow_table(struct scan *scan, uint64_t table)
{
	const struct binary *binary = scan->survey->binary;
	const struct section *section = binary_section(binary, table);

	for (uint64_t at = section ? table - section->address : 0;
	     section && at + sizeof(int32_t) <= section->size; at += sizeof(int32_t)) {
		int32_t offset;
		uint64_t target;

		memcpy(&offset, section->bytes + at, sizeof(offset));
		target = table + (uint64_t)offset;
		if (target < binary->code_start || target >= binary->code_end)
			return;
		if (target - scan->routine->address < ENDBR_BYTES + PATCH_MAX_BYTES)
			survey_mark(scan->survey, target, MARK_LOOPED_TO);
	}
}

void scan_routine(struct survey *survey, struct routine *routine)
{
	struct scan scan;
	ZydisDecodedInstruction instruction;

	scan.survey = survey;
	scan.routine = routine;
	scan.table_count = 0;
	scan.jumps_indirectly = scan.takes_own_label = false;
	scan.row = routine->unwind ? &survey->binary->rows.items[routine->unwind->first_row] : NULL;
	scan.last_row = scan.row ? scan.row + routine->unwind->rows - 1 : NULL;
	for (uint64_t at = 0; at < routine->size;) {
		if (survey_decode(survey, routine->code + at, routine->size - at, &instruction)) {
			take_instruction(&scan, &instruction, routine->address + at);
			at += instruction.length;
		} else {
			routine->skipped = SKIP_DATA;
			at++;
		}
	}
	for (size_t i = 0; scan.jumps_indirectly && i < scan.table_count; i++)
		follow_table(&scan, scan.tables[i]);
	routine->has_computed_labels = scan.jumps_indirectly && scan.takes_own_label;
}
