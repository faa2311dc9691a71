/* What follows a function's name on a screen: that it is inlined, stands for others too, or shares
 * its name. */
#ifndef REPORT_TABLE_NOTES_H
#define REPORT_TABLE_NOTES_H

#include "report/profile/profile.h"

/*
 * How many of its aliases are worth pointing out. The many spellings that the system's libraries
 * have for one function are not.
 */
size_t function_twins(const struct trace_function *function);

/*
 * " (inlined)", " (or hot_hash)", " (2 aliases)", " (util.c)" or nothing, for a name that shares
 * room columns with it. function may be NULL. It is clean for a terminal, and the caller frees it.
 */
char *function_note(const struct trace_function *function, size_t room);

/* The same for a row's function, with " (recursive)" if calls are folded into it. row may be NULL.
 */
char *row_note(const struct trace_function *function, const struct row *row, size_t room);

/* "3 idle threads", or without the number for 0. The caller frees it. */
char *idle_threads_title(uint64_t threads);

/* Up to most of its aliases, parted by "; ", and then how many more. The caller frees it. */
char *function_aliases(const struct trace_function *function, size_t most);

#endif
