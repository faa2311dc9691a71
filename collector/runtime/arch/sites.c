/*
 * Makes return sites. Their code is written a block at a time, before any of the block is in use.
 * Stacks may hold them for ever, so they outlast their session, and later ones use them again.
 */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/probe.h"

enum {
	BLOCK_BYTES = MACHINE_PAGE_BYTES > 1 << 14 ? MACHINE_PAGE_BYTES : 1 << 14,
	CALIBRATION_SITES = 8
};

/* The part of a block that is still free, as offsets. */
struct free_sites {
	void (*routine)(void); /* where they lead */
	uint32_t next, end;
};

static struct free_sites for_tracing = { vsperf_binary_return },
			 for_counting = { vsperf_count_return },
			 for_the_monitor = { vsperf_binary_return };
/* By whether the result is a string. */
static struct free_sites for_capturing[2] = { { vsperf_capture_return },
					      { vsperf_capture_string_return } };
static uint32_t written_bytes;
/* No more sites can be made, so calls that need one are only counted, with no pause. */
static bool is_exhausted;

static uint32_t hash_of(const void *site)
{
	return (uint32_t)site_at((uintptr_t)site)->return_address;
}

static _Atomic uintptr_t first_entries[LOOKUP_FIRST_ENTRIES], first_reusable[LOOKUP_FIRST_ENTRIES];
struct lookup vsperf_site_table = LOOKUP(first_entries, vsperf_sites, hash_of);
static struct lookup reusable = LOOKUP(first_reusable, vsperf_sites, hash_of);

static _Atomic uintptr_t first_capturing[2][LOOKUP_FIRST_ENTRIES];
static struct lookup capturing[2] = { LOOKUP(first_capturing[0], vsperf_sites, hash_of),
				      LOOKUP(first_capturing[1], vsperf_sites, hash_of) };

/* Offset 0 means none, so the first site is not used. */
static bool write_block(struct free_sites *sites)
{
	if (written_bytes == SITE_AREA_BYTES || !vsperf_site_area_open(written_bytes, BLOCK_BYTES))
		return false;
	for (uint32_t at = 0; at < BLOCK_BYTES; at += SITE_BYTES)
		vsperf_cpu_write_site(vsperf_sites + written_bytes + at, sites->routine);
	vsperf_note_own_code(BLOCK_BYTES);
	if (!vsperf_site_area_seal(written_bytes, BLOCK_BYTES))
		return false;
	*sites = (struct free_sites){ sites->routine, written_bytes ? written_bytes : SITE_BYTES,
				      written_bytes + BLOCK_BYTES };
	written_bytes += BLOCK_BYTES;
	return true;
}

/* One that leads to this address, and names no function. */
static uintptr_t find(const struct lookup *table, uintptr_t return_address)
{
	uint32_t hash = (uint32_t)return_address;
	uintptr_t site;

	do
		site = (uintptr_t)lookup_next(table, &hash);
	while (site && (site_at(site)->return_address != return_address || site_at(site)->id));
	return site;
}

static uintptr_t take(struct free_sites *sites)
{
	if (sites->next == sites->end && !write_block(sites))
		return 0;
	sites->next += SITE_BYTES;
	return (uintptr_t)vsperf_sites + sites->next - SITE_BYTES;
}

/* A trace's samples stop at the first site, so only other modes need to know where each leads. */
uintptr_t vsperf_site_add(uintptr_t return_address, uint32_t id)
{
	uintptr_t site = id && reusable.count ? find(&reusable, return_address) : 0;

	if (!site)
		site = take(id ? &for_counting : &for_tracing);
	if (!site)
		return 0;
	site_at(site)->return_address = return_address;
	site_at(site)->id = id;
	if (vsperf_runtime.arena.layout.mode != MODE_TRACE)
		vsperf_ring_send(
			MESSAGE_SITE,
			&(struct message_range){ site + MACHINE_SITE_CALL_BYTES, return_address },
			sizeof(struct message_range));
	return site;
}

static uintptr_t find_or_add(uintptr_t return_address)
{
	uintptr_t site = find(&vsperf_site_table, return_address);

	if (site)
		return site;
	site = vsperf_lookup_reserve(&vsperf_site_table) ? vsperf_site_add(return_address, 0) : 0;
	if (site)
		vsperf_lookup_add(&vsperf_site_table, (void *)site);
	is_exhausted = !site;
	return site;
}

uintptr_t vsperf_site_make(uintptr_t return_address, uintptr_t stub)
{
	bool calibrating = vsperf_thread.paused;
	struct pause pause;
	uintptr_t site;

	if (vsperf_notice_end(stub))
		return 0;
	if (is_exhausted && !calibrating && current_path() != PATH_NONE)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	if (is_exhausted || (!calibrating && !vsperf_pause(&pause)))
		return 0;
	vsperf_lock(&vsperf_unforked.site_lock);
	site = find_or_add(return_address);
	vsperf_unlock(&vsperf_unforked.site_lock);
	if (!site)
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_CALLS]++;
	if (!calibrating)
		vsperf_resume(&pause, 0, 0);
	return site;
}

uintptr_t vsperf_capturing_site(uintptr_t return_address, bool is_string)
{
	struct lookup *table = &capturing[is_string];
	uintptr_t site = find(table, return_address);
	struct pause pause;

	if (site || !vsperf_pause(&pause))
		return site;
	vsperf_lock(&vsperf_unforked.site_lock);
	site = find(table, return_address);
	if (!site && vsperf_lookup_reserve(table) && (site = take(&for_capturing[is_string]))) {
		site_at(site)->return_address = return_address;
		site_at(site)->captures_string = is_string;
		vsperf_lookup_add(table, (void *)site);
	}
	vsperf_unlock(&vsperf_unforked.site_lock);
	vsperf_resume(&pause, 0, 0);
	return site;
}

/*
 * The monitor fills its block from the start. A new block may take its help, which calibration
 * cannot ask for, so that finds sites ready.
 */
void vsperf_arch_offer_sites(void)
{
	const uintptr_t area = (uintptr_t)vsperf_sites;
	struct free_sites *sites = &for_the_monitor;
	struct message_mapping offer = { .kind = MAPPING_SPARE_SITES };

	vsperf_lock(&vsperf_unforked.site_lock);
	if (!sites->end || site_at(area + sites->end - BLOCK_BYTES / 2)->return_address)
		write_block(sites);
	if (for_tracing.end - for_tracing.next < CALIBRATION_SITES * SITE_BYTES)
		write_block(&for_tracing);
	offer.start = area + sites->next;
	offer.size = sites->end - sites->next;
	vsperf_unlock(&vsperf_unforked.site_lock);
	vsperf_ring_send(MESSAGE_MAPPING, &offer, sizeof(offer));
}

void vsperf_arch_forget_session(void)
{
	vsperf_pairs_forget();
	is_exhausted = false;
	for (uint32_t offset = 0; for_counting.end && offset < written_bytes;
	     offset += SITE_BYTES) {
		struct site *site = site_at((uintptr_t)vsperf_sites + offset);

		if (site->id && !site->is_for_reuse && vsperf_lookup_reserve(&reusable)) {
			site->is_for_reuse = true;
			vsperf_lookup_add(&reusable, vsperf_sites + offset);
		}
		site->id = 0;
	}
}
