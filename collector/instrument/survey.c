/* Finds the routines, has them scanned, and judges each by what the whole binary does. */
#include "collector/instrument/survey.h"

#include "collector/instrument/cache.h"
#include "collector/instrument/leaps.h"
#include "common/program.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { START_FUNCTIONS = 4 };

const char *skip_reason(enum skip skip)
{
	static const char *const texts[SKIP_REASONS] = {
		[SKIP_DATA] = "it holds data, or instructions that cannot be decoded",
		[SKIP_NO_UNWIND] = "it has no unwind information",
		[SKIP_ODD_ENTRY] = "it is not entered by an ordinary call",
		[SKIP_SEES_CALLER] = "it depends on its return address",
		[SKIP_SANITIZER] = "it belongs to a sanitizer",
		[SKIP_SHORT] = "it is too short",
		[SKIP_UNMOVABLE] = "its first instructions cannot be moved",
		[SKIP_LOOPS] = "it loops back to its first instruction",
		[SKIP_BRANCHED_INTO] = "a branch or a pointer leads into its first bytes",
		[SKIP_COMPUTED_JUMPS] = "it jumps to addresses that it computes",
		[SKIP_DOUBTFUL] =
			"with no symbol, it cannot be told from a part of another function",
	};

	return texts[skip];
}

static int marks_at(const struct survey *survey, uint64_t address)
{
	return survey->marks[address - survey->binary->code_start] & ~MARK_IN_TABLE;
}

static void find_used_stubs(struct survey *survey)
{
	array_each(section, survey->binary->sections)
		for (uint64_t at = 0; section->is_stubs && section->is_code && at < section->size;
		     at += arch.linker_stub_alignment)
			if (marks_at(survey, section->address + at) &
			    (MARK_CALLED | MARK_JUMPED_TO))
				array_push(survey->used_stubs, section->address + at);
}

static int compare_with_routine(const void *key, const void *item)
{
	const struct routine *routine = item;
	uint64_t address = *(const uint64_t *)key;

	return address < routine->address ? -1 : address - routine->address >= routine->size;
}

struct routine *survey_find(const struct survey *survey, uint64_t address)
{
	return bsearch(&address, survey->routines.items, survey->routines.count,
		       sizeof(struct routine), compare_with_routine);
}

static void add_routine(struct survey *survey, struct routine routine)
{
	const struct section *section = binary_section(survey->binary, routine.address);

	if (!section || !section->is_code || section->is_stubs ||
	    routine.size > section->size - (routine.address - section->address))
		return;
	survey_mark(survey, routine.address, MARK_START);
	routine.code = section->bytes + (routine.address - section->address);
	if (routine.size)
		array_push(survey->routines, routine);
}

static int compare_routines(const void *left, const void *right)
{
	return COMPARE(((const struct routine *)left)->address,
		       ((const struct routine *)right)->address);
}

static void find_routines(struct survey *survey, struct symbols *symbols)
{
	size_t total, count;
	const struct symbol *all = symbols_all(symbols, &total);

	array_each(range, survey->binary->ranges)
		add_routine(survey,
			    (struct routine){ .address = range->address,
					      .size = range->size,
					      .symbol = symbols_at(symbols, range->address, &count),
					      .unwind = range });
	for (size_t i = 0; i < total; i++) {
		uint64_t address = all[i].address;

		if (address >= survey->binary->code_start && address < survey->binary->code_end &&
		    !(marks_at(survey, address) & MARK_START))
			add_routine(survey, (struct routine){ .address = address,
							      .size = all[i].size,
							      .symbol = &all[i] });
	}
	array_sort(survey->routines, compare_routines);
}

/* Any word of data may be the address of code. */
static void scan_data(struct survey *survey)
{
	array_each(address, survey->binary->relocated)
		survey_mark(survey, *address, MARK_POINTED_AT);
	array_each(section, survey->binary->sections) {
		for (uint64_t at = -section->address % 8, word;
		     !section->is_code && at + 8 <= section->size; at += 8) {
			memcpy(&word, section->bytes + at, sizeof(word));
			survey_mark(survey, word, MARK_POINTED_AT);
		}
	}
}

/* A function that jumps to one that looks at its return address passes its own on. */
static void spread_sees_caller(struct survey *survey)
{
	array_each(routine, survey->routines)
		routine->sees_caller |=
			survey->has_pointer_to_loader && routine->may_tail_call_pointer;
	for (bool changed = true; changed;) {
		changed = false;
		array_each(call, survey->tail_calls) {
			struct routine *from = &survey->routines.items[call->from];

			if (!from->sees_caller && survey_find(survey, call->to)->sees_caller)
				changed = from->sees_caller = true;
		}
	}
}

/*
 * Code that no author would call a function: a few instructions that clang has drawn out of several
 * functions, a stand-in for one atomic instruction, or what every program gets from the start
 * files.
 */
static bool is_compilers_own(const struct symbol *symbol)
{
	static const char *const starts[] = { "OUTLINED_FUNCTION_", "__aarch64_",
					      "init_have_lse_atomics", "call_weak_fn" };
	static const char *const sizeless[] = { "frame_dummy", "register_tm_clones",
						"deregister_tm_clones", "__do_global_dtors_aux" };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_begins(symbol->name, starts[i]))
			return true;
	for (size_t i = 0; !symbol->size && i < COUNT_OF(sizeless); i++)
		if (!strcmp(symbol->name, sizeless[i]))
			return true;
	return false;
}

/* With no names, gcc's four are known by what the first two import. */
static void find_start_files(struct survey *survey)
{
	struct routine *all = survey->routines.items;

	for (size_t i = 0; i + START_FUNCTIONS <= survey->routines.count; i++)
		if (all[i].uses_clone_table && all[i + 1].uses_clone_table)
			for (size_t j = i; j < i + START_FUNCTIONS; j++)
				all[j].is_from_start_files = !all[j].symbol;
}

/* The cold part of a frameless function looks like a function, but for how it is reached. */
static bool is_function(const struct survey *survey, const struct routine *routine)
{
	int marks = marks_at(survey, routine->address);

	/* Nothing calls the place where a program begins. */
	if (routine->address == survey->binary->entry && routine->unwind &&
	    (!routine->unwind->begins_as_call || routine->unwind->is_outermost))
		return false;
	if (routine->symbol)
		return !symbol_is_cold(routine->symbol->name) && !is_compilers_own(routine->symbol);
	return routine->unwind && routine->unwind->begins_as_call &&
	       (marks & MARK_CALLED || (marks & MARK_POINTED_AT && !routine->joins_another &&
					routine->address % arch.function_alignment == 0));
}

/* What may well be a function is reported as one that was skipped. */
static bool is_doubtful(const struct survey *survey, const struct routine *routine)
{
	return !routine->is_function && !routine->symbol && routine->unwind &&
	       !routine->unwind->is_outermost && routine->unwind->begins_as_call &&
	       !routine->joins_another &&
	       marks_at(survey, routine->address) & (MARK_POINTED_AT | MARK_JUMPED_TO);
}

/* The jump may reach into the padding after a function that does not run on into it. */
static enum skip measure_patch(const struct survey *survey, struct routine *routine,
			       size_t *instructions)
{
	const struct section *section = binary_section(survey->binary, routine->address);
	size_t available = section->size - (routine->address - section->address), at = 0;
	struct instruction instruction;
	bool flows_on = true;

	for (*instructions = 0; at < (size_t)routine->patch_offset + arch.patch_bytes;
	     at += instruction.size) {
		if (!arch_decode(routine->code + at, available - at, routine->address + at,
				 &instruction))
			return SKIP_SHORT;
		if (!at && instruction.is_landing_pad) {
			routine->patch_offset = instruction.size;
			routine->is_signed = instruction.signs;
		} else if (at >= routine->size) {
			if (flows_on || !instruction.is_padding)
				return SKIP_SHORT;
		} else {
			if (instruction.mobility <
			    (at + instruction.size >=
					     (size_t)routine->patch_offset + arch.patch_bytes ?
				     MOVES_IF_LAST :
				     MOVES_ALWAYS))
				return SKIP_UNMOVABLE;
			flows_on = instruction.flow != FLOW_END && instruction.flow != FLOW_JUMP;
			++*instructions;
		}
	}
	routine->patch_size = (uint8_t)(at - routine->patch_offset);
	return SKIP_NOT;
}

static enum skip check_entries(const struct survey *survey, const struct routine *routine)
{
	uint64_t patch = routine->address + routine->patch_offset;

	if ((marks_at(survey, routine->address) | marks_at(survey, patch)) & MARK_LOOPED_TO)
		return SKIP_LOOPS;
	for (uint64_t at = patch + arch.instruction_alignment; at < patch + arch.patch_bytes; at++)
		if (marks_at(survey, at))
			return at < routine->address + routine->size ? SKIP_BRANCHED_INTO :
								       SKIP_SHORT;
	return SKIP_NOT;
}

/* A sanitizer's own code runs in tasks that share another thread's thread-local storage. */
static bool is_sanitizer(const struct routine *routine)
{
	static const char *const marks[] = { "__sanitizer", "__asan", "__lsan",
					     "__tsan",	    "__msan", "__intercept" };

	for (size_t i = 0; routine->symbol && i < COUNT_OF(marks); i++)
		if (strstr(routine->symbol->name, marks[i]))
			return true;
	return false;
}

static enum skip judge(const struct survey *survey, struct routine *routine)
{
	enum skip reason;
	size_t instructions;

	if (!routine->unwind)
		return SKIP_NO_UNWIND;
	if (!routine->unwind->begins_as_call)
		return SKIP_ODD_ENTRY;
	if (routine->sees_caller)
		return SKIP_SEES_CALLER;
	if (is_sanitizer(routine))
		return SKIP_SANITIZER;
	reason = measure_patch(survey, routine, &instructions);
	if (!reason)
		reason = check_entries(survey, routine);
	if (!reason && routine->has_computed_labels && instructions > 1)
		reason = SKIP_COMPUTED_JUMPS;
	return reason;
}

void survey_init(struct survey *survey, const struct binary *binary, struct symbols *symbols)
{
	*survey = (struct survey){ .binary = binary,
				   .marks = must_calloc(binary->code_end - binary->code_start, 1) };
	find_routines(survey, symbols);
	if (cache_load(survey, symbols))
		return;
	scan_data(survey);
	array_each(routine, survey->routines)
		scan_routine(survey, routine);
	spread_sees_caller(survey);
	find_start_files(survey);
	array_each(routine, survey->routines) {
		routine->is_function =
			!routine->is_from_start_files && is_function(survey, routine);
		if (!routine->is_from_start_files && is_doubtful(survey, routine)) {
			routine->is_function = true;
			routine->skipped = SKIP_DOUBTFUL;
		}
		if (!routine->skipped)
			routine->skipped = judge(survey, routine);
	}
	find_used_stubs(survey);
	leaps_survey(survey, symbols);
	cache_store(survey, symbols);
}

void survey_release(struct survey *survey)
{
	free(survey->routines.items);
	free(survey->tail_calls.items);
	free(survey->used_stubs.items);
	free(survey->leaps.items);
	free(survey->marks);
}
