/*
 * Counts the calls that reach a function at its entry, and not through a stub of their own: those
 * through pointers, and from other modules. The return address tells the caller.
 *
 * After a tail call it would tell the caller's caller. So a function whose tail calls cannot all be
 * given stubs is called from a return site of its own, and whatever finds that site as its return
 * address was tail-called by that function. A direct call needs no site, since the monitor knows
 * where it leads.
 */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/counters.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/triggers.h"

/* In a pair's return address: its caller has been unloaded, and another may come to that place. */
#define STALE ((uintptr_t)1 << 63)

/* In the table, only a stale one changes. */
struct pair {
	_Atomic uintptr_t return_address; /* publishes the id that a stale one is given */
	uint32_t what; /* as the stub pushes it: the function's id, and PROBE_TAIL if it needs a
			  site */
	uint32_t id;
	uintptr_t site; /* to return to instead, or 0 */
	bool is_tail_call;
};

#define AT(member, offset) _Static_assert(offsetof(struct pair, member) == (offset), #member)
AT(return_address, PAIR_RETURN_ADDRESS);
AT(what, PAIR_WHAT);
AT(id, PAIR_ID);
AT(site, PAIR_SITE);
AT(is_tail_call, PAIR_IS_TAIL_CALL);

enum { BATCH_PAIRS = 1024 };

static uint32_t hash(uintptr_t return_address, uint32_t what)
{
	return (uint32_t)return_address + 4 * what;
}

static uint32_t hash_of(const void *item)
{
	const struct pair *pair = item;

	return hash(pair->return_address, pair->what);
}

static const struct pair no_pair;
static _Atomic uintptr_t first_entries[LOOKUP_FIRST_ENTRIES];
struct lookup vsperf_pair_table = LOOKUP(first_entries, &no_pair, hash_of);

static struct pair *find(uintptr_t return_address, uint32_t what)
{
	uint32_t at = hash(return_address, what);
	struct pair *pair;

	do
		pair = lookup_next(&vsperf_pair_table, &at);
	while (pair && (pair->return_address != return_address || pair->what != what));
	return pair;
}

/* Where the next pair to be added to the table goes, or NULL. */
static struct pair *next_pair(void)
{
	static GROWING(struct { struct pair *pairs; }) batches;
	uint32_t count = vsperf_pair_table.count;

	if (count / BATCH_PAIRS == batches.count) {
		struct pair *batch = growing_reserve(batches) ?
					     vsperf_memory_new(BATCH_PAIRS * sizeof(*batch)) :
					     NULL;

		if (!batch)
			return NULL;
		batches.items[batches.count++].pairs = batch;
	}
	return vsperf_lookup_reserve(&vsperf_pair_table) ?
		       &batches.items[count / BATCH_PAIRS].pairs[count % BATCH_PAIRS] :
		       NULL;
}

void vsperf_pairs_forget(void)
{
	for (uint32_t i = 0; vsperf_pair_table.count && i <= vsperf_pair_table.mask / 4; i++)
		vsperf_pair_table.entries[i] = 0;
	vsperf_pair_table.count = 0;
}

static uint32_t function_of(uint32_t what)
{
	return (uint32_t)cell_field(what, 0, CELL_FUNCTION_BITS);
}

static uint32_t give_id(uintptr_t return_address, uint32_t function)
{
	const struct arena *arena = &vsperf_runtime.arena;
	const struct site *site = site_at(return_address);
	struct function_entry key = { .source = SOURCE_PAIR,
				      .triggers = arena->functions[function].triggers };
	uint32_t module = 0, id;
	uintptr_t bias = 0;

	if (site) {
		key.address = arena->functions[site->id].address;
		module = (uint32_t)arena->functions[site->id].module;
	} else if (vsperf_runtime.find_module(return_address - 1, &module, &bias) && module) {
		key.address = return_address - 1 - bias;
	}
	key.module = (uint64_t)function << 32 | module;
	id = vsperf_function_add(arena, &key);
	vsperf_counters_need(id + 1);
	return id;
}

static const struct pair *revive(struct pair *pair, uintptr_t return_address)
{
	uint32_t id = give_id(return_address, function_of(pair->what));

	if (!id)
		return NULL;
	pair->id = id;
	pair->return_address = return_address;
	return pair;
}

void vsperf_arch_forget_callers(uintptr_t start, uintptr_t end)
{
	vsperf_lock(&vsperf_unforked.site_lock);
	for (uint32_t at = 0; vsperf_pair_table.count && at <= vsperf_pair_table.mask;) {
		struct pair *pair = lookup_next(&vsperf_pair_table, &at);

		if (pair && pair->return_address > start && pair->return_address <= end)
			pair->return_address |= STALE;
	}
	vsperf_unlock(&vsperf_unforked.site_lock);
}

/* site is the one to use if it needs one, or 0 for a new one. */
static const struct pair *add(uintptr_t return_address, uint32_t what, uintptr_t site)
{
	const struct pair *known = find(return_address, what);
	struct pair *stale = find(return_address | STALE, what), *pair;

	if (stale)
		return revive(stale, return_address);
	if (known || !(pair = next_pair()))
		return known;
	*pair = (struct pair){ return_address, what, give_id(return_address, function_of(what)),
			       site, site };
	if (!pair->id)
		return NULL;
	if ((what & PROBE_TAIL) == PROBE_TAIL && !site) {
		site = vsperf_site_add(return_address, function_of(what));
		pair->site = site ? site + MACHINE_SITE_CALL_BYTES : 0;
	}
	vsperf_lookup_add(&vsperf_pair_table, pair);
	return pair;
}

/* A chain of tail calls shares the sites of plain calls from its start, so there are few of them.
 */
static const struct pair *obtain(uintptr_t return_address, uint32_t what)
{
	const struct site *site =
		(what & PROBE_TAIL) == PROBE_TAIL ? site_at(return_address) : NULL;
	const struct pair *pair = find(return_address, what);
	struct pause pause;

	if (pair || !vsperf_pause(&pause))
		return pair;
	vsperf_lock(&vsperf_unforked.site_lock);
	pair = add(site ? site->return_address : return_address, what, 0);
	if (site && pair)
		pair = pair->site ? add(return_address, what, pair->site) : NULL;
	vsperf_unlock(&vsperf_unforked.site_lock);
	if (!pair)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	vsperf_resume(&pause, 0, 0);
	return pair;
}

bool vsperf_count_slow(uint32_t what, const uintptr_t *return_word)
{
	uint64_t sum;

	return !vsperf_notice_end(stub_of_entry(return_word)) && obtain(*return_word, what) &&
	       (__builtin_add_overflow(vsperf_thread.counters, vsperf_unforked.counters_key,
				       &sum) ||
		vsperf_counters_renew());
}

/* The call goes through the ring, so that it is counted on the right side of what it triggers. */
bool vsperf_count_trigger(uint32_t what, uintptr_t *return_word)
{
	enum probe_path path = current_path();
	const struct pair *pair =
		vsperf_notice_end(stub_of_entry(return_word)) || path == PATH_NONE ?
			NULL :
			obtain(*return_word, what);

	if (!pair || !pair->site)
		return false;
	*return_word = pair->site;
	vsperf_triggers_call(cell_probe(pair->is_tail_call ? CELL_TAIL : CELL_ENTER, pair->id),
			     (uintptr_t)return_word, 0, path);
	return !pair->is_tail_call;
}
