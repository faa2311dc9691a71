/* Opens perf events, and moves their records from the kernel's buffers to a queue. */
#include "collector/monitor/os/perf.h"

#include "collector/monitor/os/loop.h"
#include "collector/monitor/os/perf_records.h"
#include "common/program.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

enum {
	/* Buffers are locked memory, of which a user may have little. */
	LARGEST_BUFFER_BYTES = 4 << 20,
	SMALLEST_BUFFER_BYTES = 128 << 10,
	/* A sample takes all its room in the buffer, however little stack there is. */
	SAMPLES_IN_BUFFER = 32,
	MOST_STACK_BYTES = 65024,
	MOST_QUEUED_BYTES = 256 << 20,
	FIRST_SWEEP_EVENTS = 256,
};

/* Samples with only registers; with stacks too; and all else that threads do. */
enum perf_detail { DETAIL_PLACES, DETAIL_STACKS, DETAIL_ALL };

struct buffer_of_cpu {
	int cpu, fd; /* of an event that counts nothing, and only owns the buffer */
	struct perf_event_mmap_page *page;
};

struct perf {
	struct perf_event_attr attributes;
	ARRAY(struct buffer_of_cpu) buffers;
	ARRAY(int) events;
	size_t buffer_bytes, page_bytes, next_sweep;
	int stop;
	pthread_t reader;

	pthread_mutex_t lock; /* for the rest, and the buffers' tails */
	struct observations queue;
	uint64_t queued_bytes, order;
	_Atomic uint64_t lost; /* a forked copy reads it, in which the lock may be held for good */
	uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static int open_event(struct perf_event_attr *attributes, uint32_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void unmap_buffers(struct perf *perf)
{
	array_each(buffer, perf->buffers) {
		munmap(buffer->page, perf->page_bytes + perf->buffer_bytes);
		close(buffer->fd);
	}
	perf->buffers.count = 0;
}

static bool map_buffers(struct perf *perf)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attributes),
					      .config = PERF_COUNT_SW_DUMMY,
					      .disabled = 1,
					      .exclude_kernel = 1,
					      .use_clockid = 1,
					      .clockid = CLOCK_MONOTONIC,
					      .watermark = 1,
					      .wakeup_watermark =
						      (uint32_t)perf->buffer_bytes / 4 };

	for (int cpu = 0, cpus = get_nprocs_conf(); cpu < cpus; cpu++) {
		int fd = open_event(&attributes, 0, cpu), error;
		void *page = fd < 0 ? MAP_FAILED :
				      mmap(NULL, perf->page_bytes + perf->buffer_bytes,
					   PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (page != MAP_FAILED) {
			array_push(perf->buffers, (struct buffer_of_cpu){ cpu, fd, page });
		} else if (errno != ENODEV) {
			error = errno;
			close(fd);
			unmap_buffers(perf);
			errno = error;
			return false;
		}
	}
	return true;
}

static void take_record(struct perf *perf, const struct perf_event_header *record)
{
	size_t bytes = 0;
	struct observation *seen = NULL;

	if (record->type == PERF_RECORD_LOST)
		perf->lost += ((const uint64_t *)(record + 1))[1];
	else if (record->type == PERF_RECORD_SAMPLE && perf->queued_bytes > MOST_QUEUED_BYTES)
		perf->lost++;
	else
		seen = perf_record_read(record, &bytes);
	if (!seen)
		return;
	seen->order = perf->order++;
	perf->queued_bytes += bytes;
	array_push(perf->queue.all, seen);
}

static void empty_buffer(struct perf *perf, struct perf_event_mmap_page *page)
{
	const uint8_t *data = (const uint8_t *)page + perf->page_bytes;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	for (uint64_t at = page->data_tail; at < head;) {
		size_t offset = at % perf->buffer_bytes, rest = perf->buffer_bytes - offset;
		const struct perf_event_header *record =
			(const struct perf_event_header *)(data + offset);
		size_t size = record->size;

		if (size > rest) {
			memcpy(mempcpy(perf->unwrapped, record, rest), data, size - rest);
			record = (const struct perf_event_header *)perf->unwrapped;
		}
		take_record(perf, record);
		at += size;
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static void empty_buffers(struct perf *perf)
{
	array_each(buffer, perf->buffers)
		empty_buffer(perf, buffer->page);
}

static void *keep_emptying(void *context)
{
	struct perf *perf = context;
	struct pollfd *waits = must_calloc(perf->buffers.count + 1, sizeof(*waits));

	waits[0] = (struct pollfd){ perf->stop, POLLIN };
	for (size_t i = 0; i < perf->buffers.count; i++)
		waits[i + 1] = (struct pollfd){ perf->buffers.items[i].fd, POLLIN };
	while (poll(waits, perf->buffers.count + 1, -1) < 0 || !waits[0].revents) {
		pthread_mutex_lock(&perf->lock);
		empty_buffers(perf);
		pthread_mutex_unlock(&perf->lock);
	}
	free(waits);
	return NULL;
}

static bool is_allowed(const struct perf *perf)
{
	struct perf_event_attr attributes = perf->attributes;
	int fd;

	attributes.disabled = 1;
	fd = open_event(&attributes, 0, perf->buffers.items->cpu);
	return fd >= 0 && !close(fd);
}

static struct perf_event_attr attributes_for(struct perf_event event)
{
	return (struct perf_event_attr){ .type = event.type,
					 .size = sizeof(struct perf_event_attr),
					 .config = event.config,
					 .sample_period = event.period,
					 .inherit = 1,
					 .exclude_hv = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

int perf_try(struct perf_event event)
{
	struct perf_event_attr attributes = attributes_for(event);
	int fd;

	attributes.disabled = attributes.exclude_kernel = 1;
	fd = open_event(&attributes, 0, -1);
	return fd < 0 ? errno : close(fd);
}

/* Most systems let a user sample only user space, and build ids came with Linux 5.12. */
static bool choose_event(struct perf *perf, struct perf_event event, enum perf_detail detail)
{
	size_t stack_bytes =
		detail == DETAIL_PLACES ? sizeof(uint64_t) : perf->buffer_bytes / SAMPLES_IN_BUFFER;

	perf->attributes = attributes_for(event);
	perf_records_choose(&perf->attributes,
			    stack_bytes < MOST_STACK_BYTES ? (uint32_t)stack_bytes :
							     MOST_STACK_BYTES,
			    detail == DETAIL_ALL);
	for (int choice = 0; choice < 4; choice++) {
		perf->attributes.exclude_kernel = choice & 1;
		perf_records_choose_build_ids(&perf->attributes,
					      choice < 2 && detail == DETAIL_ALL);
		if (is_allowed(perf))
			return true;
	}
	return false;
}

static struct perf *open_with(struct perf_event event, enum perf_detail detail)
{
	struct perf *perf = must_calloc(1, sizeof(*perf));
	int error;

	perf->page_bytes = (size_t)getpagesize();
	perf->buffer_bytes = detail == DETAIL_PLACES ? SMALLEST_BUFFER_BYTES : LARGEST_BUFFER_BYTES;
	while (!map_buffers(perf) && perf->buffer_bytes > SMALLEST_BUFFER_BYTES)
		perf->buffer_bytes /= 2;
	if (perf->buffers.count && choose_event(perf, event, detail)) {
		perf->stop = eventfd(0, EFD_CLOEXEC);
		pthread_mutex_init(&perf->lock, NULL);
		perf->reader = helper_start(keep_emptying, perf);
		return perf;
	}
	error = errno;
	unmap_buffers(perf);
	free(perf->buffers.items);
	free(perf);
	errno = error;
	return NULL;
}

struct perf *perf_open(uint64_t interval_ns)
{
	return open_with(
		(struct perf_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, interval_ns },
		DETAIL_ALL);
}

struct perf *perf_open_counter(struct perf_event event, bool copies_stacks)
{
	return open_with(event, copies_stacks ? DETAIL_STACKS : DETAIL_PLACES);
}

void perf_stop(struct perf *perf)
{
	array_each(event, perf->events)
		close(*event);
	perf->events.count = 0;
}

void perf_close(struct perf *perf)
{
	if (!perf)
		return;
	eventfd_write(perf->stop, 1);
	pthread_join(perf->reader, NULL);
	close(perf->stop);
	perf_stop(perf);
	unmap_buffers(perf);
	array_each(seen, perf->queue.all)
		free(*seen);
	free(perf->queue.all.items);
	free(perf->events.items);
	free(perf->buffers.items);
	free(perf);
}

bool perf_samples_kernel(const struct perf *perf)
{
	return !perf->attributes.exclude_kernel;
}

/* An event hangs up once its thread, and all that have inherited it, have ended. */
static void close_finished(struct perf *perf)
{
	size_t kept = 0;

	array_each(event, perf->events) {
		if (poll(&(struct pollfd){ *event }, 1, 0) > 0)
			close(*event);
		else
			perf->events.items[kept++] = *event;
	}
	perf->events.count = kept;
	perf->next_sweep = 2 * kept + FIRST_SWEEP_EVENTS;
}

bool perf_follow(struct perf *perf, uint32_t tid, bool from_exec)
{
	struct perf_event_attr attributes = perf->attributes;

	if (perf->events.count >= perf->next_sweep)
		close_finished(perf);
	attributes.disabled = 1;
	attributes.enable_on_exec = from_exec;
	array_each(buffer, perf->buffers) {
		int fd = open_event(&attributes, tid, buffer->cpu);

		if (fd < 0)
			return false;
		array_push(perf->events, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) ||
		    (!from_exec && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0)))
			return false;
	}
	return true;
}

void perf_take(struct perf *perf, uint64_t until_ns, struct observations *out)
{
	size_t kept = 0;

	pthread_mutex_lock(&perf->lock);
	empty_buffers(perf);
	array_each(seen, perf->queue.all) {
		if ((*seen)->time <= until_ns)
			array_push(out->all, *seen);
		else
			perf->queue.all.items[kept++] = *seen;
	}
	perf->queue.all.count = kept;
	perf->queued_bytes = 0;
	pthread_mutex_unlock(&perf->lock);
}

uint64_t perf_lost(struct perf *perf)
{
	return perf->lost;
}
