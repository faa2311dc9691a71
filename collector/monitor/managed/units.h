/*
 * The session's assemblies and Python files, and their methods. One that several processes load is
 * one unit, whose methods have the same ids in all of them.
 */
#ifndef COLLECTOR_MONITOR_MANAGED_UNITS_H
#define COLLECTOR_MONITOR_MANAGED_UNITS_H

#include "collector/assemblies/assembly.h"
#include "collector/monitor/catalog/catalog.h"
#include "collector/protocol/managed.h"

struct unit {
	enum call_source source;
	char *path;
	char *name;		   /* a Python module's, with its packages */
	struct assembly *assembly; /* NULL for Python, and if nothing in it can be chosen */
	uint32_t answer;	   /* as for MESSAGE_UNIT */
	uint32_t module;	   /* the file's id, once it has a function there */
	struct map functions;	   /* from a written method's token to the file's id */
	bool is_left_out;	   /* but for the methods that an /include names */
};

/* Start from zeroes, but for the catalog. */
struct units {
	struct catalog *catalog;
	ARRAY(struct unit) all; /* by number less 1 */
	struct pool keys;	/* numbered alike */
	struct pool names;	/* of the user's methods, while a FuncSpec has matched none */
	uint32_t runtime_modules[CALL_SOURCES];
};

/* Who asks: a thread, and its process's command line or NULL. */
struct asker {
	uint32_t tid;
	const char *command;
};

void units_release(struct units *units);

/* Returns the answer. */
uint32_t units_meet(struct units *units, struct asker asker, const struct message_unit *message,
		    const char *path);
/* Puts the answer in the table of functions. */
void units_meet_method(struct units *units, const struct message_method *message, const char *name);

/* Offer the methods' names to the FuncSpecs that have matched nothing. */
void units_suggest(struct units *units);

#endif
