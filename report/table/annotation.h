/*
 * A function's own source, with the samples of each line. Inlined code counts at the line of the
 * function that calls it. Lack of memory ends the program.
 */
#ifndef REPORT_TABLE_ANNOTATION_H
#define REPORT_TABLE_ANNOTATION_H

#include "report/profile/profile.h"
#include "report/table/source_file.h"

struct annotated_line {
	uint64_t line, samples, sampled_ns;
};

struct annotation {
	const char *path; /* NULL if no sample has a line */
	struct source_file source;
	ARRAY(struct annotated_line) sampled; /* by line */
	struct annotated_line all;	      /* the function's own samples, wherever they fell */
	struct annotated_line elsewhere;      /* those with no line, or one in another file */
	uint64_t first_line, last_line;	      /* of the function, as far as that can be told */
};

/* Over all of the profile's processes, in one piece. */
void annotation_init(struct annotation *annotation, const struct profile *profile,
		     uint32_t function, uint32_t piece);
void annotation_release(struct annotation *annotation);

/* NULL if no sample fell there. */
const struct annotated_line *annotation_at(const struct annotation *annotation, uint64_t line);

#endif
