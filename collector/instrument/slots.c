/* Decodes every routine once more for its uses of slots, and leads those to their stubs. */
#include "collector/instrument/slots.h"

#include "collector/instrument/pointers.h"
#include "common/program.h"

#include <stdlib.h>

struct search {
	struct slot_calls *calls;
	bool (*is_wanted)(void *context, const char *name);
	void *context;
	struct map checked; /* from a call's address to its use's index plus 1 */
	uint64_t slot;	    /* whose load is being followed */
};

/* A call that two imports reach is given to the first. */
static void take_checked_call(void *context, uint64_t address)
{
	struct search *search = context;
	struct slot_calls *calls = search->calls;
	uint32_t number = map_get(&search->checked, address);
	struct instruction call;
	const uint8_t *code = binary_decode(calls->survey->binary, address, &call);
	int unused;

	if (number) {
		calls->missed += calls->uses.items[number - 1].slot != search->slot;
	} else if (survey_find(calls->survey, address)->skipped == SKIP_DATA ||
		   !arch_can_bypass_slot(code, call.size, &unused)) {
		calls->missed++;
	} else {
		array_push(calls->uses,
			   (struct slot_use){ search->slot, address, code, call.size });
		must_succeed(map_put(&search->checked, address, (uint32_t)calls->uses.count));
	}
}

static void take_checked_use(struct search *search, const struct slot_use *use)
{
	const struct pointer_watcher watcher = { take_checked_call, search };
	int loaded = 0;

	search->slot = use->slot;
	if (use->is_load && arch_can_bypass_slot(use->code, use->size, &loaded))
		pointer_follow(search->calls->survey, use->address + use->size, loaded, &watcher);
}

static void take_use(struct search *search, const struct routine *routine, uint64_t at,
		     const struct instruction *instruction)
{
	struct slot_calls *calls = search->calls;
	const char *name = binary_import(calls->survey->binary, instruction->target);
	struct slot_use use = { instruction->target, routine->address + at, routine->code + at,
				instruction->size, instruction->reference == REFERENCE_MOVE };
	struct pointer_fate fate = { .is_called = !use.is_load, .escapes = true };
	int loaded = 0;

	if (!name || libcall_is_left_alone(name) || !search->is_wanted(search->context, name))
		return;
	if (arch.write_checked_jump) {
		take_checked_use(search, &use);
		return;
	}
	if (arch_can_bypass_slot(use.code, use.size, &loaded))
		fate = use.is_load ?
			       pointer_follow(calls->survey, use.address + use.size, loaded, NULL) :
			       (struct pointer_fate){ .is_called = true };
	/* Data among the instructions could look like a call. */
	if (fate.is_called && (fate.escapes || routine->skipped == SKIP_DATA))
		calls->missed++;
	else if (fate.is_called)
		array_push(calls->uses, use);
}

static void search_routine(struct search *search, const struct routine *routine)
{
	struct instruction instruction;
	struct trail trail = { 0 };

	for (uint64_t at = 0;
	     at < routine->size && arch_decode_next(&trail, routine->code + at, routine->size - at,
						    routine->address + at, &instruction);
	     at += instruction.size)
		if (instruction.reference == REFERENCE_SLOT ||
		    instruction.reference == REFERENCE_MOVE)
			take_use(search, routine, at, &instruction);
}

static int compare_uses(const void *left, const void *right)
{
	const struct slot_use *a = left, *b = right;

	return a->slot != b->slot ? COMPARE(a->slot, b->slot) : COMPARE(a->address, b->address);
}

/*
 * An import's stub stands in for no instruction. To an unwinder, the start of any function will do,
 * since only a return address is on the stack there too.
 */
static const struct routine *any_function(const struct survey *survey)
{
	array_each(routine, survey->routines)
		if (routine->unwind && routine->unwind->begins_as_call)
			return routine;
	return NULL;
}

void slot_calls_init(struct slot_calls *calls, struct planner *planner, const struct survey *survey,
		     bool (*is_wanted)(void *context, const char *name), void *context)
{
	struct search search = { calls, is_wanted, context };

	*calls = (struct slot_calls){ survey };
	if (!survey->direct_imports || !any_function(survey))
		return;
	array_each(routine, survey->routines)
		search_routine(&search, routine);
	map_release(&search.checked);
	array_sort(calls->uses, compare_uses);
	array_each(use, calls->uses)
		must_succeed(map_put(&planner->slot_uses, use->address, 1));
}

void slot_calls_release(struct slot_calls *calls)
{
	free(calls->uses.items);
}

struct import_stubs {
	struct patch probe; /* its stub is 0 if the import gets no probe after all */
	uint32_t landing;   /* for pointers; leads to the probe, or else to the import */
};

static struct import_stubs write_stubs(const struct slot_calls *calls, struct planner *planner,
				       uint64_t slot, libcall_visitor *visit, void *context)
{
	const struct routine *stand_in = any_function(calls->survey);
	const struct routine import = { stand_in->address, .slot = slot, .code = stand_in->code };
	struct import_stubs stubs = { 0 };
	size_t patches = planner->patches.count;

	visit(context, &import, binary_import(calls->survey->binary, slot));
	if (planner->patches.count > patches)
		stubs.probe = planner->patches.items[--planner->patches.count];
	stubs.landing = planner_begin_stub(planner, import.address);
	planner->image.origin = ORIGIN_OURS;
	arch_write_landing_pad(&planner->image);
	if (stubs.probe.stub)
		arch_write_stub_jump(&planner->image, stubs.probe.stub);
	else
		arch_write_slot_jump(&planner->image, slot);
	return stubs;
}

static uint32_t stub_for(const struct slot_calls *calls, struct planner *planner,
			 const struct slot_use *use, const struct import_stubs *stubs)
{
	uint32_t start;

	if (use->is_load || !stubs->probe.stub)
		return stubs->landing;
	if (!arch.write_checked_jump)
		return stubs->probe.stub;
	start = planner_begin_stub(planner, any_function(calls->survey)->address);
	arch.write_checked_jump(&planner->image, use->code, use->slot, stubs->probe.stub);
	return start;
}

/* A plan's first patch tells the runtime whether a module is patched, so an empty one is not first.
 */
void slot_calls_plan(const struct slot_calls *calls, struct planner *planner,
		     libcall_visitor *visit, void *context)
{
	const struct slot_use *first = calls->uses.items;
	struct map moved = { 0 }, leads_to = { 0 };
	struct import_stubs stubs = { 0 };

	array_each(link, planner->slot_links)
		must_succeed(map_put(&moved, link->address, 1));
	array_each(use, calls->uses) {
		bool is_last = use + 1 == first + calls->uses.count || use[1].slot != use->slot;
		uint32_t stub;

		if (use == first || use[-1].slot != use->slot)
			stubs = write_stubs(calls, planner, use->slot, visit, context);
		stub = stub_for(calls, planner, use, &stubs);
		if (map_get(&moved, use->address))
			must_succeed(map_put(&leads_to, use->address, stub));
		else if (stubs.probe.stub)
			planner_add_patch(planner,
					  (struct patch){ use->address, stub, stubs.probe.id,
							  PATCH_SLOT_USE, use->size },
					  use->code);
		if (is_last && stubs.probe.stub)
			array_push(planner->patches, stubs.probe);
	}
	array_each(link, planner->slot_links)
		arch_link(&planner->image, link->link, map_get(&leads_to, link->address));
	map_release(&moved);
	map_release(&leads_to);
}
