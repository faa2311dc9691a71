/*
 * Makes return sites, and holds the binary probe's slow paths. The sites' code is written a block
 * at a time, before any of the block is in use.
 */
#include "collector/runtime/arch/x86_64/binary.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/triggers.h"

#include <sys/mman.h>

enum { BLOCK_BYTES = 1 << 14, PORTABLE_LOOKS = 1021, CHECKS_PER_WAIT = 8 };

#define AT(type, member, offset) _Static_assert(offsetof(struct type, member) == (offset), #member)
AT(thread, ring.head, RING_HEAD);
AT(thread, ring.limits[FORM_TIMED], RING_TIMED_LIMIT);
AT(thread, ring.limits[FORM_UNTIMED], RING_UNTIMED_LIMIT);
AT(thread, ring.first_cell_word, RING_FIRST_CELL_WORD);
AT(thread, ring.return_bits, RING_RETURN_BITS);
AT(thread, ring.mask, RING_MASK);
AT(thread, ring.lap, RING_LAP);
AT(thread, ring.epoch, RING_EPOCH);
AT(thread, ring.window_start_ticks, RING_WINDOW_START);
AT(thread, ring.stack_base, RING_STACK_BASE);
AT(unforked, cycle_window_ticks, UNFORKED_CYCLE_WINDOW);
AT(thread, counters, THREAD_COUNTERS);
AT(thread, active_triggers, THREAD_ACTIVE_TRIGGERS);
AT(unforked, counters_key, UNFORKED_COUNTERS_KEY);
AT(unforked, header, UNFORKED_HEADER);
AT(arena_header, epoch, 0);
_Static_assert(PROBE_FUNCTION_SHIFT == CELL_FUNCTION_SHIFT &&
		       PROBE_STACK_SHIFT == CELL_STACK_SHIFT - STACK_WORD_SHIFT &&
		       PROBE_STACK_MASK == STACK_WINDOW_BYTES - 8 &&
		       PROBE_ENTER == CELL_ENTER << CELL_FUNCTION_BITS &&
		       PROBE_TAIL == CELL_TAIL << CELL_FUNCTION_BITS &&
		       PROBE_RETURN == HIDDEN_RETURN && PROBE_PRETEND == FIRST_FUNCTION - 1,
	       "cells");

/* Offset 0 means none, so the first site is not used. */
static uint32_t used_bytes = SITE_BYTES, written_bytes;
/* No more sites can be made, so calls that need one are only counted, with no pause. */
static bool is_exhausted;

static uint32_t hash_of(const void *site)
{
	return (uint32_t)site_at((uintptr_t)site)->return_address;
}

static _Atomic uintptr_t first_entries[LOOKUP_FIRST_ENTRIES];
struct lookup vsperf_site_table = LOOKUP(first_entries, vsperf_sites, hash_of);

/*
 * Some probe comes here at the end of each window, so a busy one soon finds that it is excluded.
 * Under the portable clock they all do, and so only a few of those look.
 */
void vsperf_binary_slow(uint64_t cell, uintptr_t stack)
{
	uint32_t id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS);
	enum probe_path path = current_path();
	struct pause pause;

	if (path == PATH_NONE)
		return;
	if (vsperf_runtime.arena.functions[id].wish &&
	    (path != PATH_PORTABLE || vsperf_thread.ring.head % PORTABLE_LOOKS < 2) &&
	    vsperf_pause(&pause)) {
		vsperf_runtime.remove_excluded(id);
		vsperf_resume(&pause, 0, 0);
	}
	probe((enum cell_kind)(cell >> CELL_KIND_SHIFT), id, stack, path);
}

/*
 * A counter comes here every 65,536 calls. Only the monitor can find that it costs too much, and no
 * full ring holds the thread back while the monitor is behind, so now and then the thread waits.
 */
void vsperf_count_busy(uint32_t id)
{
	static __thread uint8_t checks __attribute__((tls_model("initial-exec")));
	bool waits = ++checks % CHECKS_PER_WAIT == 0;
	struct pause pause;

	if (current_path() == PATH_NONE ||
	    (!waits && vsperf_runtime.arena.functions[id].wish != WISH_NOTHING) ||
	    !vsperf_pause(&pause))
		return;
	if (vsperf_runtime.arena.functions[id].wish == WISH_COUNTER)
		vsperf_ring_wait();
	if (vsperf_runtime.arena.functions[id].wish == WISH_NOTHING)
		vsperf_runtime.remove_excluded(id);
	vsperf_resume(&pause, 0, 0);
}

void vsperf_binary_trigger(uint64_t cell, uintptr_t stack)
{
	enum probe_path path = current_path();

	if (path != PATH_NONE)
		vsperf_triggers_call(cell, stack, 0, path);
}

/* A site names itself, since longjmp may reach it without a return. It never moves rsp. */
static void write_site(uint32_t offset)
{
	uint8_t *site = vsperf_sites + offset;

	site[0] = 0x3e;			  /* notrack */
	store_word(site + 1, 0xe02454ff); /* call *-32(%rsp) */
	store_word(site + 5, 0x24448948); /* mov %rax, -16(%rsp) */
	store_word(site + 9, 0x058b48f0); /* mov its return address(%rip), %rax */
	store_word(site + 13, SITE_AREA_BYTES - 17);
	store_jump(site + 17, (uintptr_t)(vsperf_runtime.arena.layout.mode == MODE_COUNT ?
						  vsperf_count_return :
						  vsperf_binary_return));
}

static bool write_block(void)
{
	if (written_bytes == SITE_AREA_BYTES || !vsperf_site_area_open(written_bytes, BLOCK_BYTES))
		return false;
	for (uint32_t at = 0; at < BLOCK_BYTES; at += SITE_BYTES)
		write_site(written_bytes + at);
	vsperf_note_own_code(BLOCK_BYTES);
	if (system_call(SYS_mprotect, vsperf_sites + written_bytes, BLOCK_BYTES,
			PROT_READ | PROT_EXEC))
		return false;
	written_bytes += BLOCK_BYTES;
	return true;
}

/* A trace's samples stop at the first site, so only other modes need to know where each leads. */
uintptr_t vsperf_site_add(uintptr_t return_address, uint32_t id)
{
	uintptr_t site = (uintptr_t)vsperf_sites + used_bytes;

	if (used_bytes >= written_bytes && !write_block())
		return 0;
	used_bytes += SITE_BYTES;
	*site_at(site) = (struct site){ return_address, id };
	if (vsperf_runtime.arena.layout.mode != MODE_TRACE)
		vsperf_ring_send(MESSAGE_SITE,
				 &(struct message_range){ site + SITE_CALL_BYTES, return_address },
				 sizeof(struct message_range));
	return site;
}

static uintptr_t find_or_add(uintptr_t return_address)
{
	uint32_t hash = (uint32_t)return_address;
	uintptr_t site;

	while ((site = (uintptr_t)lookup_next(&vsperf_site_table, &hash)))
		if (site_at(site)->return_address == return_address)
			return site;
	site = vsperf_lookup_reserve(&vsperf_site_table) ? vsperf_site_add(return_address, 0) : 0;
	if (site)
		vsperf_lookup_add(&vsperf_site_table, (void *)site);
	is_exhausted = !site;
	return site;
}

uintptr_t vsperf_site_make(uintptr_t return_address)
{
	bool calibrating = vsperf_thread.paused;
	struct pause pause;
	uintptr_t site;

	if (is_exhausted && !calibrating && current_path() != PATH_NONE)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	if (is_exhausted || (!calibrating && !vsperf_pause(&pause)))
		return 0;
	vsperf_lock(&vsperf_unforked.site_lock);
	site = find_or_add(return_address);
	vsperf_unforked.site_lock = 0;
	if (!site)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	if (!calibrating)
		vsperf_resume(&pause, 0, 0);
	return site;
}
