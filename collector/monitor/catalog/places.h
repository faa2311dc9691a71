/*
 * What is known of each address that a sample or a counter has met: its function, the functions
 * inlined there, and how to unwind from it. An address is looked up once.
 */
#ifndef COLLECTOR_MONITOR_CATALOG_PLACES_H
#define COLLECTOR_MONITOR_CATALOG_PLACES_H

#include "collector/monitor/catalog/catalog.h"

#include <elfutils/libdw.h>

struct place {
	uint32_t module;
	uint64_t address;  /* at link time */
	uint64_t start;	   /* of the function or part that holds it; 0 if nothing describes that */
	Dwarf_Frame *rule; /* NULL if no unwind table covers it */
	uint32_t function; /* the file's id, or 0 if it is not shown */
	uint32_t first_inlined, inlined_count;
	bool is_part;
	bool is_runtime;
	bool is_start_up;  /* where a program begins, or in the C library */
	bool is_outermost; /* no frame lies beyond it, though no unwind table says so */
	bool is_frameless; /* in a linker's stub that no unwind table covers */
	bool was_sampled;
};

/* The functions that stand for what has no name. */
enum stand_in {
	STAND_IN_KERNEL,
	STAND_IN_UNKNOWN,
	STAND_IN_TRUNCATED,
	STAND_IN_WAITING,
	STAND_IN_NO_SAMPLE,
	STAND_INS
};

/* Start from zeroes, and the catalog. */
struct places {
	struct catalog *catalog;
	bool only_unwinds; /* no function is defined for a place */
	ARRAY(struct place *) all;
	struct map by_address;
	ARRAY(uint32_t) inlined;    /* the file's ids; each place's are outermost first */
	struct map inlined_by_name; /* by the name's address */
	ARRAY(struct unwind_tables {
		Dwarf_CFI *eh_frame;
		Dwarf_CFI *debug_frame; /* the symbols own it */
		bool are_open;
	}) tables;			     /* by module */
	ARRAY(const struct place *) sampled; /* those that wait for their source lines */
	uint32_t stand_ins[STAND_INS];
};

/* Before the catalog is released. */
void places_release(struct places *places);

/* The module is one of the catalog's. The place lives as long as places does. */
struct place *places_find(struct places *places, uint32_t module, uint64_t address);

/* The file's id. */
uint32_t places_stand_in(struct places *places, enum stand_in which);

/* A sample has been written with this place as its address. */
void places_note_sampled(struct places *places, struct place *place);
/* Add its source line to the file, if these symbols of its module have one. */
void place_put_line(struct places *places, const struct place *place, struct symbols *symbols);
/* Add those places' source lines to the file. Like catalog_locate, this is slow. */
void places_locate(struct places *places);

#endif
