/* Finds a binary's leaps, chooses the instructions that each one's patch displaces, and plans it.
 */
#include "collector/instrument/leaps.h"

#include "common/program.h"
#include "common/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct step {
	uint64_t address;
	uint8_t size;
	bool flows_on, is_movable;
	bool takes_label; /* the address of a place within its stretch */
};

struct search {
	const struct binary *binary;
	struct symbols *symbols;
	struct survey *survey; /* NULL if they are only to be counted */
	size_t found;
	struct stretch stretch;
	ARRAY(struct step) steps;
	struct routine gap; /* what is known of the stretch's code that is in no routine */
};

/* An entry of the unwind table, or all that lies between two. */
static struct stretch stretch_around(const struct binary *binary, const struct section *section,
				     uint64_t address)
{
	uint64_t start = section->address, end = start + section->size;
	const struct unwind_range *ranges = binary->ranges.items;
	size_t after = 0;

	for (size_t high = binary->ranges.count; after < high;) {
		size_t middle = after + (high - after) / 2;

		if (ranges[middle].address <= address)
			after = middle + 1;
		else
			high = middle;
	}
	if (after < binary->ranges.count && ranges[after].address > address)
		end = MIN(end, ranges[after].address);
	if (after && ranges[after - 1].address >= start && ranges[after - 1].address <= address) {
		const struct unwind_range *range = &ranges[after - 1];

		start = range->address;
		if (address - start < range->size)
			end = start + MIN(end - start, range->size);
		else
			start += range->size;
	}
	return (struct stretch){ section->bytes + (start - section->address), start, end - start };
}

static bool is_label(struct stretch stretch, uint64_t address)
{
	return address - stretch.address - 1 < stretch.size - 1;
}

/* Decoding starts afresh at a symbol, in case data lies before it. */
static void read_steps(struct search *search)
{
	const struct stretch stretch = search->stretch;
	bool is_gap = !unwind_find(search->binary, stretch.address);
	struct trail trail = { 0 };

	search->steps.count = 0;
	for (uint64_t at = 0; at < stretch.size;) {
		struct step step = { stretch.address + at, 1 };
		struct instruction it;
		bool decodes = arch_decode_next(&trail, stretch.code + at, stretch.size - at,
						step.address, &it);
		size_t count;

		for (int i = 1; decodes && is_gap && i < it.size; i++)
			decodes = !symbols_at(search->symbols, step.address + i, &count);
		if (decodes)
			step = (struct step){
				step.address,
				it.size,
				.flows_on = it.flow == FLOW_NEXT,
				.is_movable = it.mobility == MOVES_ALWAYS && !it.is_landing_pad,
				.takes_label = is_label(stretch, it.reference == REFERENCE_ADDRESS ?
									 it.target :
									 it.constant),
			};
		array_push(search->steps, step);
		at += step.size;
	}
}

static int marks_at(const struct survey *survey, uint64_t address)
{
	return survey->marks[address - survey->binary->code_start];
}

/*
 * Assembly often has neither a size nor unwind information, so the survey has not read it. What
 * lies between its neighbours is scanned as a routine, from just beyond the survey's list.
 */
static const struct routine *routine_of_gap(struct search *search, size_t index)
{
	struct survey *survey = search->survey;
	const struct step *steps = search->steps.items;
	size_t first = index, last = index, tail_calls = survey->tail_calls.count;
	struct routine *gap;
	bool is_reached = false;

	if (steps[index].address - search->gap.address < search->gap.size)
		return &search->gap;
	while (first && !survey_find(survey, steps[first - 1].address))
		first--;
	while (last + 1 < search->steps.count && !survey_find(survey, steps[last + 1].address))
		last++;
	for (size_t i = first; i <= index; i++)
		is_reached |= marks_at(survey, steps[i].address) & ~MARK_IN_TABLE;
	must_succeed(array_reserve(survey->routines, survey->routines.count + 1));
	gap = &survey->routines.items[survey->routines.count];
	*gap = (struct routine){
		.address = steps[first].address,
		.size = steps[last].address + steps[last].size - steps[first].address,
		.code = search->stretch.code + (steps[first].address - search->stretch.address),
		.skipped = is_reached ? SKIP_NO_UNWIND : SKIP_DATA,
	};
	scan_routine(survey, gap);
	survey->tail_calls.count = tail_calls;
	search->gap = *gap;
	return &search->gap;
}

static bool can_join(const struct search *search, const struct routine *routine, size_t index)
{
	const struct step *step = &search->steps.items[index];

	return index + 1 < search->steps.count && !routine->has_computed_labels && step->flows_on &&
	       step->is_movable && step[1].is_movable &&
	       step[1].address - routine->address < routine->size &&
	       !marks_at(search->survey, step[1].address);
}

/*
 * A filter may trust a system call for its address, so it stays in its place where that can be. Its
 * probe then comes after the instructions before it.
 */
static bool choose_window_before(const struct search *search, const struct routine *routine,
				 size_t index, uint64_t floor, struct leap *leap)
{
	const struct step *steps = search->steps.items;
	size_t first = index, size = 0;

	if (leap->address == floor && floor > routine->address)
		size = routine->patch_size;
	while (size < arch.patch_bytes && first && steps[first - 1].address >= floor &&
	       steps[first - 1].flows_on && steps[first - 1].is_movable &&
	       !routine->has_computed_labels &&
	       (first == index || !marks_at(search->survey, steps[first].address)))
		size += steps[--first].size;
	leap->window_before = leap->window_size = size < arch.patch_bytes ? 0 : (uint8_t)size;
	return leap->window_size;
}

static void choose_window(const struct search *search, const struct routine *routine, size_t index,
			  struct leap *leap)
{
	const struct step *steps = search->steps.items;
	uint64_t entry = routine->address + routine->patch_offset, floor = routine->address;
	size_t first = index, last = index, size = steps[index].size;

	if (routine->is_function && !routine->skipped)
		floor = entry + routine->patch_size;
	if (routine->skipped == SKIP_DATA ||
	    (leap->kind == LEAP_INTO_KERNEL &&
	     (choose_window_before(search, routine, index, floor, leap) || leap->is_any_call)) ||
	    !steps[index].is_movable)
		return;
	if (leap->address < floor) {
		leap->window_before = (uint8_t)(leap->address - entry);
		leap->window_size = routine->patch_size;
		return;
	}
	while (size < arch.patch_bytes && can_join(search, routine, last))
		size += steps[++last].size;
	while (size < arch.patch_bytes && first && steps[first - 1].address >= floor &&
	       can_join(search, routine, first - 1))
		size += steps[--first].size;
	leap->window_before = (uint8_t)(leap->address - steps[first].address);
	leap->window_size = size < arch.patch_bytes ? 0 : (uint8_t)size;
}

static void add_leap(struct search *search, size_t index, struct leap leap)
{
	const struct routine *routine;

	search->found++;
	if (!search->survey)
		return;
	routine = survey_find(search->survey, leap.address);
	choose_window(search, routine ? routine : routine_of_gap(search, index), index, &leap);
	array_push(search->survey->leaps, leap);
}

/* __builtin_setjmp saves a label along with the stack pointer. */
static bool run_takes_label(const struct search *search, size_t run)
{
	for (; run < search->steps.count && search->steps.items[run].flows_on; run++)
		if (search->steps.items[run].takes_label)
			return true;
	return false;
}

/*
 * Thunks already tell of the C library's own switches. Another library's setcontext is how it
 * resumes a function for an exception, in which the inlined calls go on.
 */
static bool is_wanted(const struct search *search, struct leap *leap)
{
	const struct symbol *symbol = symbols_holding(search->symbols, leap->address);
	const char *name = symbol ? symbol->name + strspn(symbol->name, "_") : "";

	/* In a static program, those are the C library's and the runtime's own. */
	if (leap->is_any_call && binary_holds_runtime(search->binary->elf))
		return false;
	if (leap->kind == LEAP_BACK && strstr(name, "setcontext"))
		leap->kind = LEAP_ON;
	return strcmp(name, "setcontext") != 0 && strcmp(name, "swapcontext") != 0;
}

/* A prefix may come before the bytes that were recognised. */
static void search_stretch(struct search *search)
{
	const struct stretch stretch = search->stretch;
	uint64_t possible = arch_next_possible_leap(stretch, 0);

	read_steps(search);
	for (size_t i = 0, run = 0; i < search->steps.count; i++) {
		const struct step *steps = search->steps.items;
		uint64_t at = steps[i].address - stretch.address;
		struct leap leap;

		if (possible < at)
			possible = arch_next_possible_leap(stretch, at);
		if (possible - at < steps[i].size &&
		    arch_find_leap(stretch, steps[run].address - stretch.address, at, &leap) &&
		    (leap.kind != LEAP_ANCHOR || run_takes_label(search, run)) &&
		    is_wanted(search, &leap))
			add_leap(search, i, leap);
		if (!steps[i].flows_on)
			run = i + 1;
	}
}

/* A sanitizer that is linked in reaches the C library's longjmp through a pointer of its own. */
static bool intercepts_longjmp(const char *name)
{
	return text_begins(name, "__") && !fnmatch("*__interceptor_*longjmp*", name, 0) &&
	       !strstr(name, "trampoline") && !strchr(name, '.');
}

static bool is_setjmp(const char *name)
{
	name += strspn(name, "_");
	return !strcmp(name, "setjmp") || !strcmp(name, "sigsetjmp");
}

/* The leap's probe goes at the entry, in place of the function's own. */
static void add_interceptor(struct search *search, uint64_t address, struct leap leap)
{
	const struct section *section = binary_section(search->binary, address);
	struct routine *routine = search->survey ? survey_find(search->survey, address) : NULL;
	struct instruction first;

	if (!binary_decode(search->binary, address, &first))
		return;
	search->stretch = stretch_around(search->binary, section, address);
	read_steps(search);
	if (search->stretch.address != address || search->steps.count <= first.is_landing_pad)
		return;
	if (routine && !routine->skipped)
		routine->skipped = SKIP_SANITIZER;
	leap.address = search->steps.items[first.is_landing_pad].address;
	add_leap(search, first.is_landing_pad, leap);
}

/* ThreadSanitizer has a setjmp too, under no name of its own. */
static void find_interceptors(struct search *search)
{
	size_t count;
	const struct symbol *all = symbols_all(search->symbols, &count);
	uint64_t last = 0;

	for (size_t i = 0; i < count; i++)
		if (all[i].address != last && intercepts_longjmp(all[i].name))
			add_interceptor(search, last = all[i].address,
					(struct leap){ .kind = LEAP_TO_BUFFER });
	for (size_t i = 0; last && i < count; i++)
		if (all[i].address != last && is_setjmp(all[i].name))
			add_interceptor(
				search, last = all[i].address,
				(struct leap){ .kind = LEAP_ANCHOR, .offset = arch.call_bytes });
}

static size_t search_binary(struct search search)
{
	array_each(section, search.binary->sections) {
		const struct stretch all = { section->bytes, section->address, section->size };

		for (uint64_t at = 0; section->is_code && !section->is_stubs &&
				      (at = arch_next_possible_leap(all, at)) < all.size;
		     at = search.stretch.address + search.stretch.size - all.address) {
			search.stretch = stretch_around(search.binary, section, all.address + at);
			search_stretch(&search);
		}
	}
	find_interceptors(&search);
	free(search.steps.items);
	return search.found;
}

bool leaps_are_present(const struct binary *binary, struct symbols *symbols)
{
	return search_binary((struct search){ binary, symbols });
}

void leaps_survey(struct survey *survey, struct symbols *symbols)
{
	search_binary((struct search){ survey->binary, symbols, survey });
}

void leaps_announce(struct planner *planner, const struct survey *survey)
{
	planner->leaps = survey->leaps.items;
	array_each(leap, survey->leaps)
		if (leap->window_size && leap->kind != LEAP_ANCHOR)
			must_succeed(map_put(&planner->leap_numbers, leap->address,
					     (uint32_t)(leap - survey->leaps.items) + 1));
}

/* Other patches may have taken some of its instructions, and a cache's entry may hold anything. */
static const uint8_t *free_window(const struct planner *planner, const struct binary *binary,
				  uint64_t start, size_t size)
{
	const struct section *section = binary_section(binary, start);

	if (!section || !section->is_code || size < arch.patch_bytes || size > PATCH_MAX_BYTES ||
	    size > section->size - (start - section->address))
		return NULL;
	for (uint64_t at = start; at < start + size; at++)
		if (map_get(&planner->linked, at) || map_get(&planner->slot_uses, at))
			return NULL;
	return section->bytes + (start - section->address);
}

struct missed_leaps leaps_plan(struct planner *planner, const struct survey *survey,
			       bool with_anchors)
{
	struct missed_leaps missed = { 0 };

	array_each(leap, survey->leaps) {
		uint64_t start = leap->address - leap->window_before;
		const uint8_t *code =
			free_window(planner, survey->binary, start, leap->window_size);

		if (map_get(&planner->moved_leaps, leap->address) ||
		    (leap->kind == LEAP_ANCHOR && !(with_anchors && code)))
			continue;
		if (code)
			planner_add_leap(planner, leap, code);
		else if (leap->kind != LEAP_INTO_KERNEL && !missed.count++)
			missed.first = leap->address;
	}
	return missed;
}
