/* Changes the counters' key, and finds threads their blocks. */
#include "collector/runtime/core/counters.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/core/views.h"

#include <sys/mman.h>

/* Above any address, so that a word made for an earlier key gives no carry. */
#define KEY_STEP (UINT64_C(1) << 48)

/* All under the lock. */
static struct {
	GROWING(_Atomic uint64_t *) copies;
	uint32_t block; /* the one that is large enough */
	uint64_t last_key;
	void *nowhere; /* a block of that size that nobody reads */
} counters;

/* The copies first: a word for the new key must never meet an old one. */
static void change_key(void)
{
	counters.last_key -= KEY_STEP;
	for (uint32_t i = 0; i < counters.copies.count; i++)
		*counters.copies.items[i] = counters.last_key;
	vsperf_unforked.counters_key = counters.last_key;
}

void vsperf_counters_need(uint64_t count)
{
	uint32_t block = 0;

	while (block < COUNTER_BLOCKS - 1 && vsperf_block_bytes(block) < count * sizeof(uint64_t))
		block++;
	vsperf_lock(&vsperf_unforked.counters_lock);
	if (block > counters.block) {
		counters.block = block;
		counters.nowhere = NULL;
		change_key();
	}
	vsperf_unlock(&vsperf_unforked.counters_lock);
}

bool vsperf_counters_add_key(_Atomic uint64_t *copy)
{
	bool fits;

	system_call(SYS_madvise, page_start((uintptr_t)copy), machine_page_bytes(),
		    MADV_WIPEONFORK);
	vsperf_lock(&vsperf_unforked.counters_lock);
	fits = growing_reserve(counters.copies);
	if (fits) {
		*copy = vsperf_unforked.counters_key;
		counters.copies.items[counters.copies.count] = copy;
		counters.copies.count++;
	}
	vsperf_unlock(&vsperf_unforked.counters_lock);
	return fits;
}

void vsperf_counters_drop_key(const _Atomic uint64_t *copy)
{
	vsperf_lock(&vsperf_unforked.counters_lock);
	for (uint32_t i = 0; i < counters.copies.count; i++) {
		if (counters.copies.items[i] == copy) {
			counters.copies.items[i] = counters.copies.items[counters.copies.count - 1];
			counters.copies.count--;
		}
	}
	vsperf_unlock(&vsperf_unforked.counters_lock);
}

void vsperf_counters_spoil_keys(void)
{
	vsperf_lock(&vsperf_unforked.counters_lock);
	for (uint32_t i = 0; i < counters.copies.count; i++)
		*counters.copies.items[i] = 0;
	vsperf_unlock(&vsperf_unforked.counters_lock);
}

void vsperf_counters_restore_key(_Atomic uint64_t *copy)
{
	vsperf_lock(&vsperf_unforked.counters_lock);
	*copy = vsperf_unforked.counters_key;
	vsperf_unlock(&vsperf_unforked.counters_lock);
}

/* Half the keys are left for the changes within a session, and in its children. */
bool vsperf_counters_retire(void)
{
	vsperf_lock(&vsperf_unforked.counters_lock);
	while (counters.copies.count)
		*counters.copies.items[--counters.copies.count] = 0;
	if (counters.last_key && (int64_t)counters.last_key < 0)
		change_key();
	vsperf_unlock(&vsperf_unforked.counters_lock);
	return (int64_t)counters.last_key <= 0;
}

/* A thread that cannot be recorded still needs somewhere to count, or it would be very slow. */
static uintptr_t nowhere(void)
{
	if (!counters.nowhere)
		counters.nowhere = vsperf_memory_new(vsperf_block_bytes(counters.block));
	return (uintptr_t)counters.nowhere;
}

/*
 * In a new child, the thread that forked still has a word that leads to its parent's block. The key
 * is a new one there, so that word does not fit it.
 */
static bool set_word(bool is_recorded)
{
	uintptr_t block = 0;

	vsperf_lock(&vsperf_unforked.counters_lock);
	if (!vsperf_unforked.counters_key)
		change_key();
	if (is_recorded)
		block = (uintptr_t)vsperf_view_block(counters.block);
	if (is_recorded && !block)
		vsperf_runtime.arena.header->omissions[OMITTED_COUNTERS]++;
	if (!block)
		block = nowhere();
	if (block)
		vsperf_thread.counters = block - vsperf_unforked.counters_key;
	vsperf_unlock(&vsperf_unforked.counters_lock);
	return block;
}

bool vsperf_counters_renew(void)
{
	struct pause pause;
	bool renewed;

	if (vsperf_pause(&pause)) {
		renewed = set_word(true);
		vsperf_resume(&pause, 0, 0);
		return renewed;
	}
	if (vsperf_thread.paused || (vsperf_runtime.path != PATH_NONE && !vsperf_thread.lost))
		return false;
	vsperf_block_signals(&pause);
	renewed = set_word(false);
	vsperf_unblock_signals(&pause);
	return renewed;
}
