/*
 * A sheet is a page while it is written: what its parts share, and those parts. page/data.js says
 * what each part writes, since that is where it is read.
 */
#ifndef REPORT_HTML_SHEET_H
#define REPORT_HTML_SHEET_H

#include "common/program.h"
#include "report/html/html.h"
#include "report/html/json.h"
#include "report/profile/bottom_up.h"

/* What a row is named after: a function of either trace, or else a group of processes. */
struct sheet_frame {
	const struct trace_function *function;
	const char *title;
};

/* Threads that the page lets its reader choose. The first choice is all of them. */
struct thread_choice {
	char *title;
	ARRAY(char *) filter;
};

struct sheet_thread {
	uint64_t cpu_ns;
	uint32_t choice; /* of its own group; 0 if that is not offered */
	bool is_active, is_idle;
};

struct source_line {
	uint32_t file;
	uint64_t line;
};

struct sheet {
	struct json json;
	const struct html_plan *plan;
	const struct trace *trace;
	ARRAY(unsigned) weights; /* of enum weight */
	ARRAY(char *) omissions; /* sentences about what is left out */

	ARRAY(struct sheet_frame) frames;
	struct map frame_numbers;
	struct pool titles;
	bool *wanted; /* by function: some text leads to it, so its row is never left out */

	ARRAY(uint32_t) phases; /* of the slice; the page's phase 1 is the first */
	ARRAY(struct thread_choice) choices;
	struct sheet_thread *threads; /* by the trace's index */

	struct pool files; /* of sampled lines */
	ARRAY(struct source_line) lines;
	struct map line_numbers;

	struct profile *profile; /* the one that scopes are being written from */
};

/* The attribute of a block whose members become a part of the page's report object. */
#define REPORT_PART "class=\"report\""

/* sheet.c. These number frames from 0, as they are met. */
uint32_t sheet_function(struct sheet *sheet, const struct trace_function *function);
uint32_t sheet_owner(struct sheet *sheet, const struct profile *profile, uint32_t section);
void sheet_write_frames(struct sheet *sheet);
void sheet_omit(struct sheet *sheet, const char *format, ...) PRINTF(2, 3);
/* "a.vsp", or "a.vsp and 3 more". The caller frees it. */
char *trace_title(const struct trace *trace);
void sheet_release(struct sheet *sheet);

/* An item of some list, and how much it matters. */
struct candidate {
	double importance;
	uint32_t index;
};

struct candidates {
	ARRAY(struct candidate) all;
};

/* Keep so many of the most important, in the order of their indexes. Of equals, the first win. */
void candidates_keep(struct candidates *candidates, size_t most);

/* rows.c. Some rows of one piece of a profile, to be written as a listing. */
struct row_source {
	const struct profile *profile;
	const struct rows *rows;
	uint32_t piece;
	size_t most;
	const struct pairs *pairs;	   /* to be written in place of the rows, or NULL */
	const struct bottom_up *bottom_up; /* whose view the profile is, or NULL */
	unsigned weight;		   /* of a bottom-up tree, which has no other */
};

void rows_write(struct sheet *sheet, const char *key, struct row_source source);
/* The totals, the tree and the functions of plan->compared. */
void changes_write(struct sheet *sheet);

/* choices.c. Fills in the phases, the choices and the threads, and writes them. */
void choices_write(struct sheet *sheet);

/* scopes.c. The blocks of each phase of each choice of threads. */
void scopes_write(struct sheet *sheet);

/* sources.c. The sampled lines of a piece; and at the end, the files and the text of all those. */
void sites_write(struct sheet *sheet, const struct profile *profile, uint32_t piece, size_t most);
void sources_write(struct sheet *sheet);

/* lists.c */
struct locks;
void locks_write(struct sheet *sheet, const struct profile *profile, const struct locks *locks,
		 uint32_t piece);
void processes_write(struct sheet *sheet);

/* printed.c. The text summary, and any verdict. */
void printed_write(struct sheet *sheet);

/* timeline.c */
void timeline_write(struct sheet *sheet);

#endif
