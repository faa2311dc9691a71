/*
 * Tallies are the sums of escape events, by node. They are kept beside a tree and not in its nodes,
 * so a trace without them pays nothing. Whatever returns bool returns false for lack of memory.
 */
#ifndef REPORT_AGGREGATE_TALLIES_H
#define REPORT_AGGREGATE_TALLIES_H

#include "common/array.h"
#include "libvsp/escapes.h"

#include <stdint.h>

/*
 * ESCAPE_SAMPLE: count samples, which stand for ns, fell at offset in function. In a trace, other
 * is the innermost function that had a probe then, or 0.
 * ESCAPE_CALLS: other, or an unknown caller for 0, made count calls of function. node is a root.
 * ESCAPE_READY: ns of the node's time off the CPU were spent waiting for a core.
 * ESCAPE_MEASURES: the node's own count and amount of a measure of a subject, from charges too. A
 * root has those that had no frame.
 */
struct tally {
	uint32_t node;
	enum escape_kind kind;
	union {
		uint32_t function;
		uint32_t measure;
	};
	union {
		uint32_t other;
		uint32_t subject;
	};
	int64_t offset;
	uint64_t count;
	union {
		uint64_t ns;
		uint64_t amount;
	};
};

/* Start from zeroes. */
struct tallies {
	ARRAY(struct tally) all;
	size_t tidy_count; /* its count when it was last tidied */
};

static inline struct tally tally_of_measure(uint32_t node, uint32_t measure, uint32_t subject,
					    uint64_t count, uint64_t amount)
{
	return (struct tally){
		node,		ESCAPE_MEASURES, .measure = measure, .subject = subject,
		.count = count, .amount = amount
	};
}

bool tallies_add(struct tallies *tallies, struct tally tally);

/* Sort by node and then by the other fields, and make equal ones one. */
void tallies_tidy(struct tallies *tallies);

/* In tidy tallies, the index of the first that is not of an earlier node. */
size_t tallies_from(const struct tallies *tallies, uint32_t node);

#endif
