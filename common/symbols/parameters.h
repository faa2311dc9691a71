/* A function's parameters in the order of its source, and where its DWARF says that they lie. */
#ifndef COMMON_SYMBOLS_PARAMETERS_H
#define COMMON_SYMBOLS_PARAMETERS_H

#include "common/symbols/convention.h"

enum sighting {
	SEEN_NOWHERE,  /* it has no location, or a constant one, or one that is not understood */
	SEEN_IN_SLOT,  /* in an argument's register or stack word, at the entry */
	SEEN_DERIVED,  /* at the entry, as the result of a sum on an argument's register */
	SEEN_IN_FRAME, /* in a stack frame, which the prologue may have yet to build or fill */
};

struct parameter {
	Dwarf_Die die;
	bool has_location;
	bool is_tracked; /* it has a list of locations, and not one for the whole function */
	enum sighting sighting;
	struct slot seen;     /* for SEEN_IN_SLOT and SEEN_DERIVED */
	struct slot expected; /* by the calling convention; the caller fills this in */
};

struct parameters {
	ARRAY(struct parameter) all;
};

/* LLVM's locations may begin only at body, which is past instructions that change no argument. */
struct entry {
	uint64_t address, body;
};

/* False if there are too many. The caller frees all.items in either case. */
bool parameters_read(struct parameters *parameters, Dwarf_Die *function, struct entry entry,
		     const struct convention *convention);

#endif
