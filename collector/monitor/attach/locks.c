/*
 * Looks for the C library, the loader and the allocator among a thread's frames, and for held locks
 * among the loader's variables.
 */
#include "collector/monitor/attach/locks.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_LOADER_DATA_BYTES = 1 << 20 };

static bool is_in_libc(const struct target *target, const struct place *place)
{
	return place && (module_is_foundation(target_module(target, place->module)) ||
			 *target_module(target, place->module)->path == '[');
}

static bool takes_no_lock(const struct target *target, const struct place *place)
{
	static const char *const names[] = {
		"select",     "pselect",     "poll",	    "ppoll",
		"epoll_wait", "epoll_pwait", "sigprocmask", "pthread_sigmask",
		"sigsuspend", "pause",	     "nanosleep",   "clock_nanosleep",
		"sleep",      "usleep",	     "read",	    "accept",
		"accept4",    "waitpid",     "kill",	    "raise"
	};
	struct module *module = target_module(target, place->module);

	for (size_t i = 0; module->symbols && i < COUNT_OF(names); i++) {
		const struct symbol *symbol =
			exports_find(&module->exports, module->symbols, names[i]);

		if (symbol && symbol->address == place->start)
			return true;
	}
	return false;
}

static bool has_signal(const struct unwound *unwound, size_t first, size_t end)
{
	while (first < end && !unwound->extents.items[first].was_interrupted)
		first++;
	return first < end;
}

/*
 * Returns the first frame past those of the C library from this one on, or 0 if they may hold a
 * lock. They may be a signal's, and what that has interrupted: PostgreSQL forks its helpers in a
 * handler.
 */
static size_t pass_library(const struct target *target, const struct unwound *unwound, size_t first,
			   bool is_idle)
{
	size_t end = first + 1;

	while (is_in_libc(target, unwound->frames.items[end]))
		end++;
	if (!first)
		return is_idle && !has_signal(unwound, 1, end) ? end : 0;
	return unwound->extents.items[first + 1].was_interrupted &&
			       (end == first + 1 ||
				takes_no_lock(target, unwound->frames.items[end - 1])) ?
		       end :
		       0;
}

size_t frames_of_start_up(const struct target *target, const struct unwound *unwound)
{
	size_t end = unwound->frames.count;

	while (end && unwound->frames.items[end - 1] &&
	       (unwound->frames.items[end - 1]->is_start_up ||
		is_in_libc(target, unwound->frames.items[end - 1])))
		end--;
	return unwound->frames.count - end;
}

static bool is_harmless(const struct allocators *allocators, const struct place *place,
			bool was_interrupted)
{
	/* Code that is not known may be an old stub. */
	return !place || place->is_runtime ? !was_interrupted :
					     !allocators_hold(allocators, place, was_interrupted);
}

bool frames_hold_no_lock(const struct allocators *allocators, const struct unwound *unwound,
			 bool is_idle)
{
	const struct target *target = allocators->target;
	size_t end = unwound->frames.count - frames_of_start_up(target, unwound);

	array_each(place, unwound->frames)
		if (*place && module_is_loader(target_module(target, (*place)->module)))
			return false;
	if (!end || has_signal(unwound, end, unwound->frames.count))
		return false;
	for (size_t i = 0; i < end;) {
		const struct place *place = unwound->frames.items[i];

		if (is_in_libc(target, place))
			i = pass_library(target, unwound, i, is_idle);
		else
			i = is_harmless(allocators, place,
					unwound->extents.items[i].was_interrupted) ?
				    i + 1 :
				    0;
		if (!i)
			return false;
	}
	return true;
}

/* Taking a mutex changes four of its fields. Every other byte stays as it was made. */
static bool is_held_recursive_lock(const uint8_t *bytes)
{
	static const pthread_mutex_t unheld = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	pthread_mutex_t mutex;

	memcpy(&mutex, bytes, sizeof(mutex));
	if ((mutex.__data.__lock != 1 && mutex.__data.__lock != 2) || mutex.__data.__owner <= 0 ||
	    !mutex.__data.__count || mutex.__data.__nusers != 1)
		return false;
	mutex.__data.__lock = mutex.__data.__owner = 0;
	mutex.__data.__count = mutex.__data.__nusers = 0;
	return !memcmp(mutex.__size, unheld.__size, sizeof(mutex));
}

/* Where the data ends that the loader has made read-only, or 0. */
static uint64_t relro_end(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_RELRO)
			return segment.p_vaddr + segment.p_memsz;
	return 0;
}

/*
 * Its locks are among its variables, at places that differ from one version to the next. None is
 * in its read-only data, where the family and model of some CPUs read like a held lock.
 */
static bool holds_lock(const struct target *target, Elf *elf, uint64_t bias)
{
	const uint64_t first = relro_end(elf);
	GElf_Phdr segment;
	bool is_held = false;

	for (int i = 0; !is_held && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t start = (segment.p_vaddr > first ? segment.p_vaddr : first) &
				 -(uint64_t) _Alignof(pthread_mutex_t);
		uint64_t end = segment.p_vaddr + segment.p_memsz;
		uint8_t *bytes;
		size_t size;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_W) || end <= start ||
		    end - start > MOST_LOADER_DATA_BYTES)
			continue;
		bytes = must(malloc(end - start));
		size = remote_read(target->tid, bias + start, bytes, end - start);
		for (size_t at = 0; at + sizeof(pthread_mutex_t) <= size;
		     at += _Alignof(pthread_mutex_t))
			is_held |= is_held_recursive_lock(bytes + at);
		free(bytes);
	}
	return is_held;
}

bool loader_is_busy(const struct target *target)
{
	const struct message_mapping *loader = target_find(target, module_is_loader);
	const struct module *module = target_readable_module(target, loader);

	return module && holds_lock(target, symbols_elf(module->symbols), loader->bias);
}
