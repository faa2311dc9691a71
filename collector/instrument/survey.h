/*
 * Decodes all of a binary's code, and decides for each function whether its first bytes can be
 * replaced by a jump. What cannot be shown to be safe is skipped, with the reason.
 */
#ifndef COLLECTOR_INSTRUMENT_SURVEY_H
#define COLLECTOR_INSTRUMENT_SURVEY_H

#include "collector/instrument/arch/arch.h"
#include "collector/instrument/arch/leap.h"
#include "collector/instrument/binary.h"

enum { SMALL_FUNCTION_BYTES = 128 };

/* Why a routine gets no probe. */
enum skip {
	SKIP_NOT,
	SKIP_DATA,
	SKIP_NO_UNWIND,
	SKIP_ODD_ENTRY,
	SKIP_SEES_CALLER,
	SKIP_SANITIZER,
	SKIP_SHORT,
	SKIP_UNMOVABLE,
	SKIP_LOOPS,
	SKIP_BRANCHED_INTO,
	SKIP_COMPUTED_JUMPS,
	SKIP_DOUBTFUL,
	SKIP_REASONS,
};

/* NULL for SKIP_NOT. */
const char *skip_reason(enum skip skip);

/* A function, or a piece of code that is not entered as one. */
struct routine {
	uint64_t address, size;
	uint64_t slot; /* if not 0, it has no code, and stands for the import that has this slot */
	const uint8_t *code;
	const struct symbol *symbol; /* NULL if the binary is stripped of it */
	const struct unwind_range *unwind;
	enum skip skipped;
	uint32_t frame_bytes;
	uint8_t patch_offset, patch_size; /* the whole instructions that the jump displaces */
	bool is_signed; /* the instruction before those signs the return address */
	bool is_function;
	bool may_tail_call_pointer;
	bool uses_clone_table, is_from_start_files;
	bool calls_out, sees_caller, joins_another, has_computed_labels;
};

struct survey {
	const struct binary *binary;
	bool has_pointer_to_loader;	/* some code takes the address of dlopen or its like */
	ARRAY(struct routine) routines; /* by address */
	ARRAY(uint64_t) used_stubs;	/* the linker's stubs that some instruction leads to */
	uint64_t direct_imports;	/* places that may call another module without one */
	ARRAY(struct leap) leaps;
	uint8_t *marks; /* MARK_ bits, for each byte of code */
	ARRAY(struct tail_call {
		size_t from;
		uint64_t to;
	}) tail_calls;
};

enum {
	MARK_CALLED = 1,
	MARK_JUMPED_TO = 2,
	MARK_POINTED_AT = 4,
	MARK_START = 8,
	MARK_LOOPED_TO = 16,
	MARK_IN_TABLE = 32, /* a jump table may lead there; only a patch within a function minds */
};

void survey_init(struct survey *survey, const struct binary *binary, struct symbols *symbols);
void survey_release(struct survey *survey);

/* What /excludesmallfuncs leaves out. */
static inline bool routine_is_small(const struct routine *routine)
{
	return !routine->calls_out && routine->size <= SMALL_FUNCTION_BYTES;
}

static inline void survey_mark(struct survey *survey, uint64_t address, int mark)
{
	if (address >= survey->binary->code_start && address < survey->binary->code_end)
		survey->marks[address - survey->binary->code_start] |= (uint8_t)mark;
}

/* The routine that holds address, or NULL. */
struct routine *survey_find(const struct survey *survey, uint64_t address);

/* scan.c. Notes what a routine's instructions refer to, and what they need. */
void scan_routine(struct survey *survey, struct routine *routine);

#endif
