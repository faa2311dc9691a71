/*
 * Keeps what decoding a binary has shown, so that later sessions plan it at once. An entry is named
 * by the build id, and is used only if the binary's contents and symbols, and our own rules, are
 * what they were. The cache is never needed: any trouble with it is a miss.
 */
#ifndef COLLECTOR_INSTRUMENT_CACHE_H
#define COLLECTOR_INSTRUMENT_CACHE_H

#include "collector/instrument/survey.h"

/* Fill in the verdicts of a survey that has found its routines. False leaves it as it was. */
bool cache_load(struct survey *survey, struct symbols *symbols);
void cache_store(const struct survey *survey, struct symbols *symbols);

#endif
