/*
 * Makes views with no descriptor. The runtime keeps one page from the start of each part, its seed.
 * mremap gives a second mapping of a shared page, and can lengthen that; cutting off the front then
 * leaves a view from further on.
 */
#include "collector/runtime/core/views.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
	FIRST_TABLE_BYTES = 1 << 15,
	/* Under a limit on address space, no more is borrowed on the way to a view. */
	STRIDE_BYTES = 1 << 18,
};

struct thread_view {
	void *start;
	uint64_t place, bytes; /* in the arena */
	uint32_t tid;	       /* of its thread, as this process knows it */
	uint32_t slot, generation;
};

/* A table's or the header's. Those of threads outlast their session. */
struct table_view {
	struct mapping mapping;
	enum arena_part part;
	uint32_t session, process; /* the process's slot there, once that session is over */
};

static struct {
	uint8_t *whole; /* the arena, where views cannot be made */
	long seeds[ARENA_PARTS];
	GROWING(struct thread_view) of_threads; /* under the lock */
	GROWING(struct table_view) of_tables;	/* likewise */
} views;

static uint64_t start_of(enum arena_part part)
{
	return vsperf_arena_offset(&vsperf_runtime.arena.layout, part);
}

/* A copy of a locked mapping would be locked too, and would be filled in all the way. */
static long copy_seed(long seed)
{
	system_call(SYS_munlock, seed, machine_page_bytes());
	return system_call(SYS_mremap, seed, 0, machine_page_bytes(), MREMAP_MAYMOVE);
}

static long lengthen(long page, uint64_t bytes)
{
	long longer = system_call(SYS_mremap, page, machine_page_bytes(), bytes, MREMAP_MAYMOVE);

	if (longer < 0)
		system_call(SYS_munmap, page, machine_page_bytes());
	return longer;
}

static uint64_t stride_for(uint64_t distance)
{
	struct rlimit limit = { 0 };

	if (distance > STRIDE_BYTES)
		system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
	return limit.rlim_cur == RLIM_INFINITY ? distance : STRIDE_BYTES;
}

void *vsperf_view_open(enum arena_part part, uint64_t offset, size_t bytes)
{
	uint64_t place = start_of(part) + offset, within = place - page_start(place);
	uint64_t distance = page_start(place) - page_start(start_of(part)), stride;
	long page;

	if (views.whole)
		return views.whole + place;
	page = copy_seed(views.seeds[part]);
	for (stride = stride_for(distance); page > 0 && distance; distance -= stride) {
		stride = distance < stride ? distance : stride;
		page = lengthen(page, stride + machine_page_bytes());
		if (page > 0) {
			system_call(SYS_munmap, page, stride);
			page += (long)stride;
		}
	}
	if (page > 0)
		page = lengthen(page, page_end(within + bytes));
	return page > 0 ? (uint8_t *)page + within : NULL;
}

void vsperf_view_close(const void *view, size_t bytes)
{
	uintptr_t start = page_start((uintptr_t)view);

	if (view && !views.whole)
		system_call(SYS_munmap, start, page_end((uintptr_t)view + bytes) - start);
}

/* The kernel has the last word, since the program may have written over the slot. */
static bool has_ended(const struct thread_view *view)
{
	const struct thread_slot *slot = &vsperf_runtime.arena.threads[view->slot];

	return (control_generation(&slot->control) != view->generation ||
		vsperf_lifeline_broken(&slot->alive)) &&
	       system_call(SYS_tgkill, system_call(SYS_getpid), view->tid, 0) == -ESRCH;
}

/* Close the views of ended threads, but for one of this place, which is returned. */
static struct thread_view *reclaim(uint64_t place, size_t bytes)
{
	struct thread_view *all = views.of_threads.items, *same = NULL;

	for (uint32_t i = 0; i < views.of_threads.count;) {
		if (all[i].place == place && all[i].bytes == bytes) {
			same = &all[i++];
		} else if (has_ended(&all[i])) {
			vsperf_view_close(all[i].start, all[i].bytes);
			all[i] = all[--views.of_threads.count];
		} else {
			i++;
		}
	}
	return same;
}

void *vsperf_view_for_thread(enum arena_part part, uint64_t offset, size_t bytes)
{
	struct thread_view wanted = {
		NULL,
		start_of(part) + offset,
		bytes,
		(uint32_t)system_call(SYS_gettid),
		vsperf_thread.index,
		thread_control(&vsperf_runtime.arena, vsperf_thread.index).generation
	};
	struct thread_view *same;

	vsperf_lock(&vsperf_unforked.views_lock);
	same = reclaim(wanted.place, bytes);
	if (same) {
		wanted.start = same->start;
		*same = wanted;
	} else if (growing_reserve(views.of_threads) &&
		   (wanted.start = vsperf_view_open(part, offset, bytes))) {
		views.of_threads.items[views.of_threads.count] = wanted;
		views.of_threads.count++;
	}
	vsperf_unlock(&vsperf_unforked.views_lock);
	return wanted.start;
}

void *vsperf_view_block(uint32_t block)
{
	int64_t offset = vsperf_block_take(&vsperf_runtime.arena, vsperf_thread.slot, block);

	return offset < 0 ? NULL :
			    vsperf_view_for_thread(PART_BLOCKS, (uint64_t)offset,
						   vsperf_block_bytes(block));
}

void vsperf_views_unlock(void)
{
	vsperf_lock(&vsperf_unforked.views_lock);
	for (uint32_t i = 0; i < views.of_threads.count; i++)
		system_call(SYS_munlock, views.of_threads.items[i].start,
			    views.of_threads.items[i].bytes);
	vsperf_unlock(&vsperf_unforked.views_lock);
}

/* One that is not noted, for lack of memory, only stays mapped. */
static void note_table(enum arena_part part, const void *view, size_t bytes)
{
	if (growing_reserve(views.of_tables))
		views.of_tables.items[views.of_tables.count++] = (struct table_view){
			{ (uintptr_t)view, bytes }, part, vsperf_runtime.sessions
		};
}

/* Other threads may hold pointers into the shorter view, so that stays. Both show the same pages.
 */
static void grow_locked(enum arena_part table, uint32_t count)
{
	struct arena *arena = &vsperf_runtime.arena;
	size_t entry_bytes = table == TABLE_PROCESSES ? sizeof(*arena->processes) :
			     table == TABLE_THREADS   ? sizeof(*arena->threads) :
							sizeof(*arena->functions);
	size_t bytes = FIRST_TABLE_BYTES, most = start_of(table + 1) - start_of(table);
	void *view;

	while (bytes < count * entry_bytes)
		bytes *= 2;
	bytes = bytes < most ? bytes : most;
	view = count > arena->reached[table] ? vsperf_view_open(table, 0, bytes) : NULL;
	if (!view)
		return;
	note_table(table, view, bytes);
	if (table == TABLE_PROCESSES)
		arena->processes = view;
	else if (table == TABLE_THREADS)
		arena->threads = view;
	else
		arena->functions = view;
	arena->reached[table] = (uint32_t)(bytes / entry_bytes);
}

/* A look-up of a function may come here with no pause. */
static void grow(enum arena_part table, uint32_t count)
{
	bool was_paused = vsperf_thread.paused;
	struct pause pause;

	if (!was_paused)
		vsperf_block_signals(&pause);
	vsperf_lock(&vsperf_unforked.views_lock);
	grow_locked(table, count);
	vsperf_unlock(&vsperf_unforked.views_lock);
	if (!was_paused)
		vsperf_unblock_signals(&pause);
}

static long map(int fd, uint64_t place, uint64_t bytes)
{
	long start =
		system_call(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, place);

	if (start > 0)
		system_call(SYS_madvise, start, bytes, MADV_DONTDUMP);
	return start;
}

/* Emulators, such as valgrind, cannot copy a mapping. */
static bool sow(int fd)
{
	long copy;

	for (enum arena_part part = TABLE_PROCESSES; part < ARENA_PARTS; part++)
		if ((views.seeds[part] =
			     map(fd, page_start(start_of(part)), machine_page_bytes())) < 0)
			return false;
	copy = copy_seed(views.seeds[TABLE_PROCESSES]);
	return copy > 0 && !system_call(SYS_munmap, copy, machine_page_bytes());
}

bool vsperf_views_init(int fd)
{
	struct arena *arena = &vsperf_runtime.arena;
	long base;

	arena->grow = sow(fd) ? grow : NULL;
	base = map(fd, 0, start_of(arena->grow ? TABLE_PROCESSES : ARENA_PARTS));
	if (base < 0)
		return false;
	views.whole = arena->grow ? NULL : (uint8_t *)base;
	note_table(PART_HEADER, (void *)base, start_of(TABLE_PROCESSES));
	vsperf_arena_place(arena, (void *)base);
	return arena_reach(arena, TABLE_PROCESSES, vsperf_runtime.process + 1) >
		       vsperf_runtime.process &&
	       arena_reach(arena, TABLE_FUNCTIONS, FIRST_FUNCTION) == FIRST_FUNCTION;
}

/* The list of a thread's robust mutexes leads through its lifeline. */
static bool holds_lifeline(const struct table_view *view)
{
	const struct thread_slot *slots = (const struct thread_slot *)view->mapping.start;

	for (size_t i = 0; view->part == TABLE_THREADS && i < view->mapping.size / sizeof(*slots);
	     i++)
		if (slots[i].process == view->process &&
		    slots[i].alive.__data.__lock & FUTEX_TID_MASK)
			return true;
	return false;
}

void vsperf_views_release(void)
{
	struct table_view *tables = views.of_tables.items;

	for (uint32_t i = views.of_tables.count; i--;) {
		if (tables[i].session == vsperf_runtime.sessions)
			tables[i].process = vsperf_runtime.process;
		if (holds_lifeline(&tables[i]))
			continue;
		vsperf_view_close((void *)tables[i].mapping.start, tables[i].mapping.size);
		tables[i] = tables[--views.of_tables.count];
	}
	for (uint32_t i = 0; i < views.of_threads.count; i++)
		vsperf_view_close(views.of_threads.items[i].start, views.of_threads.items[i].bytes);
	views.of_threads.count = 0;
	for (enum arena_part part = TABLE_PROCESSES; part < ARENA_PARTS; part++) {
		if (views.seeds[part] > 0)
			vsperf_view_close((void *)views.seeds[part], machine_page_bytes());
		views.seeds[part] = 0;
		if (part < PART_PLANS)
			vsperf_runtime.arena.reached[part] = 0;
	}
	vsperf_runtime.arena.header = NULL;
}
