/*
 * Gives a hidden probe to the jumps that no import shows (arch/leap.h), so that the monitor can
 * close the frames that they pass over. A patch is held to the same proof as a function's entry:
 * no branch, table or pointer may lead into its bytes.
 */
#ifndef COLLECTOR_INSTRUMENT_LEAPS_H
#define COLLECTOR_INSTRUMENT_LEAPS_H

#include "collector/instrument/planner.h"

/* This takes a small part of a survey's time. If it is false, a survey finds none. */
bool leaps_are_present(const struct binary *binary, struct symbols *symbols);

/* The last step of a survey. */
void leaps_survey(struct survey *survey, struct symbols *symbols);

/* Before any entry is planned, since a leap may be among the instructions that one displaces. */
void leaps_announce(struct planner *planner, const struct survey *survey);

struct missed_leaps {
	uint64_t count;
	uint64_t first; /* its address */
};

/* After the patches that have probes. Only compiler hooks need the anchors. */
struct missed_leaps leaps_plan(struct planner *planner, const struct survey *survey,
			       bool with_anchors);

#endif
