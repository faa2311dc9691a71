/* A function's DWARF, and how far its compiler can be trusted to keep the calling convention. */
#ifndef COMMON_SYMBOLS_CALLEE_H
#define COMMON_SYMBOLS_CALLEE_H

#include "common/symbols/parameters.h"

enum language { LANGUAGE_OTHER, LANGUAGE_C, LANGUAGE_CXX };

struct callee {
	Dwarf_Die die;
	struct parameters parameters;
	enum language language;
	bool is_gcc, is_llvm;
	bool is_optimised_llvm;
	bool keeps_arguments; /* they are where the convention puts them */
	bool keeps_result;    /* likewise */
};

/* False if the DWARF describes no function that begins there. Release it in either case. */
bool callee_init(struct callee *callee, struct symbols *symbols, uint64_t address,
		 const struct convention *convention);
void callee_release(struct callee *callee);

#endif
