/* Sizes the arena to fit the process's limits. It is sparse: only pages in use cost memory. */
#include "collector/monitor/os/shared_memory.h"

#include "common/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SMALLEST_LARGE_SHIFT = 13, MOST_HALVINGS = 14 };

static uint32_t halved(uint32_t value, int halvings, uint32_t least)
{
	return value >> halvings > least ? value >> halvings : least;
}

static uint32_t lowered(uint32_t shift, int by, uint32_t least)
{
	return (int)shift - by > (int)least ? shift - (uint32_t)by : least;
}

static void choose_layout(struct arena_layout *layout, int halvings)
{
	layout->processes = halved(1 << 13, halvings, 8);
	layout->threads = halved(1 << 14, halvings, 4);
	layout->functions = halved(1 << CELL_FUNCTION_BITS, halvings, 1 << 10);
	layout->large_rings = halved(1 << 7, halvings, 1);
	layout->large_shift = lowered(18, halvings > 7 ? halvings - 7 : 0, SMALLEST_LARGE_SHIFT);
	layout->plan_bytes = halved(1 << 27, halvings, 1 << 12);
	layout->block_pages = layout->has_samples ? halved(1 << 20, halvings, 1 << 4) : 0;
	layout->log_shift = lowered(14, halvings, 9);
	layout->bucket_shift = lowered(16, halvings, 9);
}

/* The arena counts as a file, and takes address space that the monitor needs for much else. */
static uint64_t most_bytes(void)
{
	struct rlimit file = { RLIM_INFINITY, 0 }, space = file;

	getrlimit(RLIMIT_FSIZE, &file);
	getrlimit(RLIMIT_AS, &space);
	return file.rlim_cur < space.rlim_cur / 8 ? file.rlim_cur : space.rlim_cur / 8;
}

int arena_create(struct arena *arena, const struct session_clock *clock)
{
	int fd = memfd_create(ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	uint64_t size = UINT64_MAX, window_ticks = (uint64_t)(CPU_WINDOW_NS / clock->tick_ns);
	void *base = MAP_FAILED;

	arena->layout.portable_clock = (uint32_t)clock->portable;
	arena->layout.window_ticks =
		window_ticks >> CELL_TICKS_BITS ? 1 << CELL_TICKS_BITS : window_ticks;
	for (int halvings = 0; halvings <= MOST_HALVINGS && size > most_bytes(); halvings++) {
		choose_layout(&arena->layout, halvings);
		size = vsperf_arena_offset(&arena->layout, ARENA_PARTS);
	}
	/* The seals keep a process from shrinking it under the others. */
	if (fd >= 0 && !ftruncate(fd, (off_t)size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED) {
		say("cannot make %ju kB of shared memory: %m; check ulimit -f and ulimit -v",
		    (uintmax_t)size / 1000);
		return -1;
	}
	madvise(base, size, MADV_DONTDUMP);
	vsperf_arena_place(arena, base);
	arena->header->log_head = arena->header->log_tail = UINT64_C(1) << arena->layout.log_shift;
	arena->header->epoch = clock->origin_ns;
	arena->header->questions.last_ticket = (uint32_t)(clock->origin_ns * 0x9e3779b1);
	vsperf_lifeline_take(&arena->header->monitor_alive);
	return fd;
}

void arena_shed(int fd, const struct arena *arena)
{
	uint64_t start = vsperf_arena_offset(&arena->layout, PART_LARGE_RINGS);

	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
		  (off_t)(vsperf_arena_offset(&arena->layout, ARENA_PARTS) - start));
}
