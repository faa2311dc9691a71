/* Steps through a copied stack until it ends, or nothing more can be told. */
#include "collector/monitor/unwind/unwind.h"

#include "collector/instrument/arch/arch.h"
#include "collector/monitor/unwind/step.h"
#include "common/symbols/dwarffile.h"

#include <stdlib.h>

enum { MOST_FRAMES = 8192 };

static uint64_t *pc_of(struct frame_state *state)
{
	return &state->registers[MACHINE_PC_REGISTER];
}

/* Go on as if at the instruction that the stub stands in for. Returns whether it is one of ours. */
static bool leave_stub(struct frame_state *state, const struct message_mapping *stubs,
		       const struct catalog *catalog)
{
	const struct plan *plan = catalog_module_numbered(catalog, stubs->module)->plan_copy;
	uint64_t offset = *pc_of(state) - stubs->start;
	uint8_t origin = plan_origins(plan)[offset];

	*pc_of(state) = stubs->bias + plan_origin_address(plan, offset);
	state->registers[MACHINE_STACK_REGISTER] += origin_stack_bytes(origin);
	state->was_interrupted = true;
	return origin & ORIGIN_OURS;
}

/* Leave the frame in the program's own code. Returns UNWIND_WHOLE if the unwinding can go on. */
static enum unwind_end pass_our_code(struct unwound *unwound, struct frame_state *state,
				     const struct address_space *space,
				     const struct catalog *catalog, struct frame_extent *extent)
{
	const struct message_mapping *mapping = space_find(space, *pc_of(state));
	bool is_overhead = !unwound->frames.count && !unwound->is_thorough;
	uint64_t return_address;

	if (mapping && mapping->kind == MAPPING_MODULE)
		return UNWIND_WHOLE;
	if (mapping && mapping->kind == MAPPING_STUBS) {
		extent->is_in_stub = true;
		extent->is_in_probe = leave_stub(state, mapping, catalog);
		return extent->is_in_probe && is_overhead ? UNWIND_OVERHEAD : UNWIND_WHOLE;
	}
	return_address = space_site_return(space, *pc_of(state));
	if (is_overhead && (mapping || return_address))
		return UNWIND_OVERHEAD;
	if (!return_address) {
		unwound->stranger = unwound->stranger ? unwound->stranger : *pc_of(state);
		return mapping ? UNWIND_AT_SITE : UNWIND_WHOLE;
	}
	*pc_of(state) = return_address;
	state->was_interrupted = false;
	return UNWIND_WHOLE;
}

static struct place *place_at(uint64_t address, const struct address_space *space,
			      struct places *places)
{
	const struct message_mapping *mapping = space_find(space, address);

	return mapping && mapping->kind == MAPPING_MODULE ?
		       places_find(places, mapping->module, address - mapping->bias) :
		       NULL;
}

/*
 * A return address may lie just past its function, so the byte before it is looked up. But the one
 * that makecontext or Go leaves at the bottom of a stack is where a function begins.
 */
static bool is_bottom(struct frame_state *state, const struct address_space *space,
		      struct places *places)
{
	const struct place *before = place_at(*pc_of(state) - 1, space, places), *after;

	if (state->was_interrupted || !before || before->rule || before->is_outermost)
		return false;
	after = place_at(*pc_of(state), space, places);
	return after && after->rule;
}

/*
 * Interrupted code without a rule, such as the C library's clone, is taken to return as it was
 * called if that leads into code. After a call of its own, a link register leads back into itself.
 */
static bool returns_bare(const struct frame_state *state, const struct place *place,
			 const struct address_space *space, struct places *places)
{
	const struct place *target;
	uint64_t address;

	if ((place && place->rule) || !state->was_interrupted ||
	    !frame_bare_return(state, &address) || !space_find(space, address))
		return false;
	target = HAS_LINK_REGISTER && place ? place_at(address - 1, space, places) : NULL;
	return !target || target->rule || target->module != place->module ||
	       target->start != place->start;
}

/*
 * A thread that is seen from outside, blocked in a function with no frame, does not show where that
 * was called from. But the caller's frame record leads on, to the call that names the caller.
 */
static enum step step_over_caller(struct unwound *unwound, struct frame_state *state,
				  const struct address_space *space, struct places *places)
{
	const struct message_mapping *mapping;
	const struct module *module;
	struct instruction call;
	const uint8_t *code;
	uint64_t address;
	size_t size = 0;

	if (frame_step_by_bottom(state) != STEP_TAKEN)
		return STEP_FAILED;
	address = space_site_return(space, *pc_of(state));
	address = (address ? address : *pc_of(state)) - arch.patch_bytes;
	mapping = space_find(space, address);
	if (mapping && mapping->kind != MAPPING_MODULE) {
		array_push(unwound->frames, NULL);
		return STEP_TAKEN;
	}
	module = mapping ? catalog_module_numbered(places->catalog, mapping->module) : NULL;
	code = module && module->symbols ?
		       elf_code(symbols_elf(module->symbols), address - mapping->bias, &size) :
		       NULL;
	if (!code || !arch_decode(code, size, address, &call) || call.flow != FLOW_CALL)
		return STEP_FAILED;
	array_push(unwound->frames,
		   call.reference == REFERENCE_CODE ? place_at(call.target, space, places) : NULL);
	return STEP_TAKEN;
}

/* Fills in the rest of the extent. */
static enum step step_from(struct frame_state *state, const struct place *place,
			   const struct address_space *space, struct places *places,
			   struct frame_extent *extent)
{
	enum step step = STEP_TAKEN;

	extent->is_sure = place && place->rule;
	if (place && place->is_outermost)
		return STEP_OUTERMOST;
	if (!extent->is_sure && frame_step_signal(state))
		extent->is_sure = true;
	else if (returns_bare(state, place, space, places))
		frame_step_bare(state, place && place->is_frameless);
	else
		step = frame_step(state, places->catalog, place);
	if (step != STEP_TAKEN)
		return step;
	extent->high = state->registers[MACHINE_STACK_REGISTER];
	extent->return_word = state->was_interrupted ? 0 : state->return_word;
	extent->return_slot = state->return_slot;
	extent->returns_by_link = state->came_by_link;
	return step;
}

void unwind_stack(struct unwound *unwound, const struct stack_copy *copy,
		  const struct address_space *space, struct places *places)
{
	struct frame_state state = { .copy = copy, .known = copy->known, .was_interrupted = true };
	enum step step = STEP_TAKEN;

	memcpy(state.registers, copy->registers, sizeof(state.registers));
	unwound->stranger = unwound->frames.count = unwound->extents.count = 0;
	while (step == STEP_TAKEN && unwound->frames.count < MOST_FRAMES) {
		struct frame_extent extent = { 0 };
		struct place *place;

		unwound->end = pass_our_code(unwound, &state, space, places->catalog, &extent);
		if (unwound->end != UNWIND_WHOLE || is_bottom(&state, space, places))
			return;
		place = place_at(*pc_of(&state) - !state.was_interrupted, space, places);
		if (place && place->is_runtime && !unwound->frames.count && !unwound->is_thorough) {
			unwound->end = UNWIND_OVERHEAD;
			return;
		}
		array_push(unwound->frames, place);
		extent.address = *pc_of(&state);
		extent.low = state.registers[MACHINE_STACK_REGISTER];
		extent.was_interrupted = state.was_interrupted;
		step = step_from(&state, place, space, places, &extent);
		if (unwound->is_thorough)
			array_push(unwound->extents, extent);
		else if (step == STEP_LOST_LINK)
			step = step_over_caller(unwound, &state, space, places);
		else if (extent.is_sure && !(place && place->rule))
			unwound->frames.count--; /* the way back from a handler is no function */
	}
	unwound->end = step == STEP_OUTERMOST ? UNWIND_WHOLE : UNWIND_TRUNCATED;
}

void unwind_past_sites(struct unwound *unwound, const struct stack_copy *copy,
		       struct address_space *space, struct places *places, uint32_t tid)
{
	for (;;) {
		uint64_t return_address;

		unwind_stack(unwound, copy, space, places);
		return_address = unwound->stranger ?
					 places->catalog->os->site_return(tid, unwound->stranger) :
					 0;
		if (!return_address)
			return;
		space_add_site(space, unwound->stranger, return_address);
	}
}

void unwound_release(struct unwound *unwound)
{
	free(unwound->frames.items);
	free(unwound->extents.items);
}
