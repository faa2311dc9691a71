/*
 * Weak memory. A word remembers its last few stores, and a load may get any that C11 allows: it
 * must not go back past one that was stored or loaded before it, by happens-before, nor, if it is
 * sequentially consistent, past a store that was too. Vector clocks keep happens-before.
 *
 * All that happens here can happen in C11, but not the reverse: no load gets a later store's
 * value, and stores land in the order in which they are made.
 */
#include "tests/ordering/ordering.h"

#include <stdio.h>

enum { KEPT_STORES = 4, WORDS = 1 << 15, MOST_ACCESSES = 1024 };

struct clock {
	uint32_t of[MOST_FIBERS];
};

struct store {
	uint64_t value;
	struct clock released; /* what a thread learns by acquiring it */
	struct clock seen;     /* when each thread first stored or loaded it, or 0 */
	bool is_sequential;
};

struct word {
	const volatile void *address;
	int count;
	struct store stores[KEPT_STORES]; /* the newest first */
};

static struct clock clocks[MOST_FIBERS];
static struct {
	uintptr_t access;
	bool to_relaxed;
} weakened[MOST_ACCESSES];
static size_t weakened_count;
static bool lists_accesses;
static struct message_range watched[2];

void memory_weaken(uintptr_t access, bool to_relaxed)
{
	REQUIRE(weakened_count < MOST_ACCESSES);
	weakened[weakened_count].access = access;
	weakened[weakened_count++].to_relaxed = to_relaxed;
}

void memory_list_accesses(void)
{
	lists_accesses = true;
}

void memory_watch_stores(const uint64_t *words, size_t count)
{
	watched[watched[0].high != 0] =
		(struct message_range){ (uintptr_t)words, (uintptr_t)(words + count) };
}

void memory_fork(int fiber)
{
	clocks[fiber] = clocks[running];
}

static void list(uintptr_t access, const char *kind, int order)
{
	static uintptr_t listed[MOST_ACCESSES];
	size_t i = access % MOST_ACCESSES;

	while (listed[i] && listed[i] != access)
		i = (i + 1) % MOST_ACCESSES;
	if (!listed[i])
		dprintf(1, "%jx %s %d\n", (uintmax_t)access, kind, order);
	listed[i] = access;
}

/* Returns the order to go by. one_way is what is left of a sequentially consistent one. */
static int begin_access(const void *access, const char *kind, int order, int one_way)
{
	fiber_step();
	clocks[running].of[running]++;
	if (lists_accesses)
		list((uintptr_t)access, kind, order);
	for (size_t i = 0; i < weakened_count; i++)
		if (weakened[i].access == (uintptr_t)access)
			return weakened[i].to_relaxed ? __ATOMIC_RELAXED : one_way;
	return order;
}

/* A value that no atomic store has put there, as after a memset, begins the word afresh. */
static struct word *word_at(const volatile void *address, uint64_t value)
{
	static struct word words[WORDS];
	static uint16_t numbers[2 * WORDS], count;
	size_t i = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> 48;
	struct word *word;

	while (numbers[i] && words[numbers[i]].address != address)
		i = (i + 1) % COUNT_OF(numbers);
	if (!numbers[i])
		numbers[i] = ++count;
	REQUIRE(count < WORDS);
	word = &words[numbers[i]];
	if (!word->count || word->stores[0].value != value)
		*word = (struct word){ address, 1, { { value } } };
	return word;
}

static void merge(struct clock *into, const struct clock *from)
{
	for (int i = 0; i < MOST_FIBERS; i++)
		into->of[i] = into->of[i] > from->of[i] ? into->of[i] : from->of[i];
}

static bool is_behind(const struct store *store)
{
	for (int i = 0; i < MOST_FIBERS; i++)
		if (store->seen.of[i] && store->seen.of[i] <= clocks[running].of[i])
			return true;
	return false;
}

static bool hides_older(const struct store *store, int order)
{
	return is_behind(store) || (store->is_sequential && order == __ATOMIC_SEQ_CST);
}

static bool is_watched(const struct word *word)
{
	for (size_t i = 0; i < COUNT_OF(watched); i++)
		if ((uintptr_t)word->address - watched[i].low < watched[i].high - watched[i].low)
			return true;
	return false;
}

static uint64_t observe(struct store *store, int order)
{
	if (!store->seen.of[running])
		store->seen.of[running] = clocks[running].of[running];
	if (order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE)
		merge(&clocks[running], &store->released);
	return store->value;
}

static uint64_t load(struct word *word, int order)
{
	int oldest = 0;

	while (oldest + 1 < word->count && !hides_older(&word->stores[oldest], order))
		oldest++;
	return observe(&word->stores[oldest ? random_below((uint32_t)oldest + 1) : 0], order);
}

/* One that is a part of an exchange passes on what the store before it has released. */
static void store(struct word *word, uint64_t value, int order, bool is_exchange)
{
	struct store new = { value, .is_sequential = order == __ATOMIC_SEQ_CST };

	if (is_exchange) {
		observe(&word->stores[0], order);
		new.released = word->stores[0].released;
	} else if (word->count > 1 && is_watched(word) && !is_behind(&word->stores[0])) {
		finding("nothing orders two stores to a cell");
	}
	if (order >= __ATOMIC_RELEASE)
		merge(&new.released, &clocks[running]);
	new.seen.of[running] = clocks[running].of[running];
	word->count += word->count < KEPT_STORES;
	for (int i = word->count - 1; i; i--)
		word->stores[i] = word->stores[i - 1];
	word->stores[0] = new;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): type is one. */
#define ACCESS(type, bits, name, ...)                          \
	type __real___tsan_atomic##bits##_##name(__VA_ARGS__); \
	type __wrap___tsan_atomic##bits##_##name(__VA_ARGS__); \
	type __wrap___tsan_atomic##bits##_##name(__VA_ARGS__)
#define BEGIN(kind, one_way)                                                     \
	order = begin_access(__builtin_return_address(0), kind, order, one_way); \
	struct word *word = word_at(at, *at)

#define CHANGE(type, bits, name)                                               \
	ACCESS(type, bits, name, volatile type *at, type value, int order)     \
	{                                                                      \
		BEGIN("change", __ATOMIC_ACQ_REL);                             \
		value = __real___tsan_atomic##bits##_##name(at, value, order); \
		store(word, *at, order, true);                                 \
		return value;                                                  \
	}

#define SWAP(type, bits, name)                                                                 \
	ACCESS(int, bits, name, volatile type *at, type *expected, type value, int order,      \
	       int if_not)                                                                     \
	{                                                                                      \
		BEGIN("change", __ATOMIC_ACQ_REL);                                             \
		if_not = order == __ATOMIC_RELAXED ? order : if_not;                           \
		if (__real___tsan_atomic##bits##_##name(at, expected, value, order, if_not)) { \
			store(word, value, order, true);                                       \
			return 1;                                                              \
		}                                                                              \
		observe(&word->stores[0], if_not);                                             \
		return 0;                                                                      \
	}

#define ACCESSES(type, bits)                                                \
	ACCESS(type, bits, load, const volatile type *at, int order)        \
	{                                                                   \
		BEGIN("load", __ATOMIC_ACQUIRE);                            \
		__real___tsan_atomic##bits##_load(at, order);               \
		return (type)load(word, order);                             \
	}                                                                   \
	ACCESS(void, bits, store, volatile type *at, type value, int order) \
	{                                                                   \
		BEGIN("store", __ATOMIC_RELEASE);                           \
		__real___tsan_atomic##bits##_store(at, value, order);       \
		store(word, value, order, false);                           \
	}                                                                   \
	CHANGE(type, bits, exchange)                                        \
	CHANGE(type, bits, fetch_add)                                       \
	CHANGE(type, bits, fetch_sub)                                       \
	CHANGE(type, bits, fetch_or)                                        \
	SWAP(type, bits, compare_exchange_strong)                           \
	SWAP(type, bits, compare_exchange_weak)
/* NOLINTEND(bugprone-macro-parentheses) */

ACCESSES(uint8_t, 8)
ACCESSES(uint32_t, 32)
ACCESSES(uint64_t, 64)
