/* Tells which of a stack's frames are of functions with probes, and swaps their return addresses.
 */
#include "collector/monitor/attach/open_calls.h"

#include "collector/instrument/arch/arch.h"
#include "collector/monitor/attach/exceptions.h"
#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/tasks/threads.h"
#include "common/symbols/dwarffile.h"

#include <stdlib.h>

enum { MOST_SITE_BYTES = 1 << 16, STUDIED_BYTES = 256, MOST_JUMPS = 4 };

static struct target *target_of(const struct open_calls *calls)
{
	return calls->patches->target;
}

static struct catalog *catalog_of(const struct open_calls *calls)
{
	return target_of(calls)->attacher->places.catalog;
}

static uint32_t spare_sites(const struct open_calls *calls)
{
	const struct message_range spare = target_of(calls)->process->space.spare_sites;

	return spare.high - spare.low <= MOST_SITE_BYTES ?
		       (uint32_t)(spare.high - spare.low) / cpu_facts().site_bytes :
		       0;
}

/* Earlier stops, perhaps of earlier sessions, have filled them from the start. */
static void read_spare_sites(struct open_calls *calls)
{
	const struct target *target = target_of(calls);
	const size_t stride = cpu_facts().site_bytes / sizeof(uint64_t), count = spare_sites(calls);
	uint64_t *words = must_calloc(count * stride + 1, sizeof(*words));

	calls->site_words = remote_site_word(target->tid, target->process->space.spare_sites.low);
	if (!calls->site_words ||
	    !remote_read(target->tid, calls->site_words, words, count * stride * sizeof(*words)))
		calls->site_words = 0;
	for (; calls->sites_used < count && words[calls->sites_used * stride]; calls->sites_used++)
		must_succeed(map_put(&calls->sites, words[calls->sites_used * stride],
				     calls->sites_used + 1));
	free(words);
}

/* What to put in the place of a return address, or 0 if there are no more sites. */
static uint64_t site_for(struct open_calls *calls, uint64_t return_address)
{
	const struct target *target = target_of(calls);
	const struct cpu_facts facts = cpu_facts();
	uint64_t number;

	if (!calls->site_words)
		read_spare_sites(calls);
	number = map_get(&calls->sites, return_address);
	if (!number && calls->site_words && calls->sites_used < spare_sites(calls) &&
	    remote_write(target->memory,
			 calls->site_words + (uint64_t)calls->sites_used * facts.site_bytes,
			 &return_address, sizeof(return_address))) {
		number = ++calls->sites_used;
		must_succeed(map_put(&calls->sites, return_address, calls->sites_used));
	}
	return number ? target->process->space.spare_sites.low + (number - 1) * facts.site_bytes +
				facts.site_return_offset :
			0;
}

/* A site that is there already may be one for counting, which would not tell of the return. */
static void watch_return(struct open_calls *calls, struct tracee *tracee,
			 const struct frame_extent *extent, uint64_t return_address)
{
	const struct target *target = target_of(calls);
	uint8_t before[CPU_CALL_BYTES];
	uint64_t site;

	if (remote_read(target->tid, return_address - sizeof(before), before, sizeof(before)) !=
		    sizeof(before) ||
	    !cpu_follows_call(before))
		return;
	site = site_for(calls, return_address);
	if (site && extent->return_slot) {
		remote_write(target->memory, extent->return_slot, &site, sizeof(site));
	} else if (site && extent->returns_by_link) {
		cpu_set_link(&tracee->registers, site);
		tracee_set_registers(tracee, &tracee->registers);
	}
}

/* A cold part has no probe of its own. */
static uint32_t find_probed(const struct open_calls *calls, const struct place *place,
			    const struct frame_extent *extent, uint64_t bias)
{
	const struct catalog *catalog = catalog_of(calls);
	struct symbols *symbols = catalog_module_numbered(catalog, place->module)->symbols;
	const struct patch *patch = patches_entry(calls->patches, bias + place->start);
	const struct symbol *symbol = patch ? NULL : symbols_holding(symbols, place->address);

	if (patch && extent->was_interrupted &&
	    (extent->is_in_stub ? extent->is_in_probe : extent->address <= bias + patch->address))
		return 0;
	if (symbol && strstr(symbol->name, ".cold"))
		patch = patches_entry(calls->patches,
				      bias + symbols_origin(symbols, symbol)->address);
	return patch && !catalog->arena->functions[patch->id].wish ? patch->id : 0;
}

/* From an address on, the first call or return in the function: FLOW_NEXT if it is not in sight. */
static enum flow next_turn(uint32_t tid, uint64_t *address)
{
	uint8_t code[STUDIED_BYTES];
	struct instruction step = { .flow = FLOW_JUMP,
				    .reference = REFERENCE_CODE,
				    .target = *address };

	for (int jumps = 0;
	     jumps < MOST_JUMPS && step.flow == FLOW_JUMP && step.reference == REFERENCE_CODE;
	     jumps++) {
		size_t size = remote_read(tid, *address = step.target, code, sizeof(code)), at = 0;

		do {
			if (!arch_decode(code + at, size - at, *address, &step))
				return FLOW_NEXT;
			at += step.size;
			*address += step.size;
		} while (step.flow == FLOW_NEXT || step.flow == FLOW_BRANCH);
	}
	return step.flow;
}

/* A function's first call is of its entry hook, and its last of its exit hook. */
static bool is_between_hooks(uint32_t tid, uint64_t start, uint64_t address)
{
	return !(next_turn(tid, &start) == FLOW_CALL && address <= start) &&
	       next_turn(tid, &address) != FLOW_END;
}

static uint32_t find_hooked(const struct open_calls *calls, const struct place *place,
			    const struct frame_extent *extent, uint64_t bias, bool is_innermost)
{
	struct function_entry key = { .address = place->start,
				      .module = place->module,
				      .frame_bytes = at_most((uint32_t)(extent->high - extent->low),
							     FRAME_MAX_BYTES),
				      .source = SOURCE_HOOKS };

	if (place->is_start_up || place->is_runtime ||
	    (is_innermost &&
	     !is_between_hooks(target_of(calls)->tid, bias + place->start, extent->address)))
		return 0;
	return vsperf_function_add(catalog_of(calls)->arena, &key);
}

/* is_innermost if only the runtime's frames lie within. */
static struct found_frame describe(const struct open_calls *calls, const struct place *place,
				   const struct frame_extent *extent, bool is_innermost)
{
	struct catalog *catalog = catalog_of(calls);
	struct found_frame frame = { extent->low, extent->high };
	struct function_entry entry;
	uint64_t bias, source;

	if (!place || !place->start)
		return frame;
	bias = extent->address - !extent->was_interrupted - place->address;
	source = catalog_module_numbered(catalog, place->module)->record.source;
	frame.id =
		source == VSP_SOURCE_BINARY ? find_probed(calls, place, extent, bias) :
		source == VSP_SOURCE_HOOKS ? find_hooked(calls, place, extent, bias, is_innermost) :
					     0;
	entry = catalog->arena->functions[frame.id];
	if (!frame.id || entry.source != source ||
	    (catalog->ids.sources[frame.id] && catalog->ids.sources[frame.id] != source))
		return (struct found_frame){ extent->low, extent->high };
	catalog->ids.sources[frame.id] = (uint8_t)source;
	frame.function = catalog_function(catalog, frame.id, &entry);
	return frame;
}

/* Only the process can sign an address. One signature in 128 is zero, so the code must tell. */
static bool signs_return_address(const struct open_calls *calls, uint32_t id)
{
	const struct function_entry *entry = &catalog_of(calls)->arena->functions[id];
	const struct module *module = catalog_module_numbered(catalog_of(calls), entry->module);
	const struct symbol *symbol =
		module && module->symbols ? symbols_holding(module->symbols, entry->address) : NULL;
	size_t size = 0;
	const uint8_t *code =
		symbol ? elf_code(symbols_elf(module->symbols), symbol->address, &size) : NULL;

	return code && cpu_signs_return_address(code, size < symbol->size ? size : symbol->size);
}

/* A return address is replaced only where unwind tables have led to it, and on from it. */
static void find_frames(struct open_calls *calls, struct tracee *tracee,
			const struct thread_view *view)
{
	const struct unwound *unwound = &view->unwound;
	const struct address_space *space = &target_of(calls)->process->space;
	size_t count = unwound->frames.count, sure = 0, ours = 0;
	bool takes_new_sites = !exception_may_be_under_way(target_of(calls), view);

	while (sure < count && unwound->frames.items[sure] && unwound->extents.items[sure].is_sure)
		sure++;
	while (ours < sure && unwound->frames.items[ours]->is_runtime)
		ours++;
	sure += sure == count && unwound->end == UNWIND_WHOLE;
	calls->found.all.count = 0;
	for (size_t i = count; i--;) {
		const struct frame_extent *extent = &unwound->extents.items[i];
		struct found_frame frame;
		uint64_t word, return_address;

		if (extent->high <= extent->low)
			continue;
		frame = describe(calls, unwound->frames.items[i], extent, i <= ours);
		word = machine_plain_address(extent->return_word);
		return_address = space_site_return(space, word);
		frame.had_site = return_address;
		if (frame.id && catalog_of(calls)->ids.sources[frame.id] == SOURCE_BINARY &&
		    i + 1 < sure &&
		    (frame.had_site ? target_of(calls)->process->is_held_off : takes_new_sites) &&
		    word == extent->return_word && !signs_return_address(calls, frame.id))
			watch_return(calls, tracee, extent, frame.had_site ? return_address : word);
		array_push(calls->found.all, frame);
	}
}

static bool has_calls(const struct found_frames *found)
{
	array_each(frame, found->all)
		if (frame->id)
			return true;
	return false;
}

/* A trace has only the threads that have a call open, or have run a probe. */
void open_calls_adopt(struct open_calls *calls, struct tracee *tracee,
		      const struct thread_view *view)
{
	struct process *process = target_of(calls)->process;
	const struct session_clock *clock = process->tasks->recording->clock;
	uint64_t ticks = clock->ticks();
	struct thread *thread;

	find_frames(calls, tracee, view);
	calls->partial_stacks += !thread_view_is_whole(view);
	thread = has_calls(&calls->found) ? thread_obtain(process, tracee->tid, ticks) :
					    thread_by_tid(process, tracee->tid);
	if (!thread || thread->abandoned)
		return;
	if (!thread->stacks.own.high) {
		thread->stacks.own.low = view->own_stack.low;
		thread->stacks.own.high = view->own_stack.high;
	}
	stacks_adopt(&thread->stacks, &calls->found, ticks, clock_ns(clock, ticks));
	thread_start_from_outside(thread, clock_ns(clock, ticks));
}

void open_calls_release(struct open_calls *calls)
{
	map_release(&calls->sites);
	free(calls->found.all.items);
}
