/* The arguments and the result of one call, as text. They are the program's data, not yet cleaned.
 */
#ifndef REPORT_AGGREGATE_CAPTURE_H
#define REPORT_AGGREGATE_CAPTURE_H

#include <stdbool.h>

struct escape;

/* Either may be NULL. Start from zeroes. */
struct capture {
	char *arguments; /* as in: sql="SELECT 1", limit=10 */
	char *result;
};

/* Take an escape of arguments or of a result, in place of an earlier one. False for lack of memory.
 */
bool capture_take(struct capture *capture, struct escape *escape);

/* False for lack of memory. Release the copy either way. */
bool capture_copy(struct capture *copy, const struct capture *capture);

/* Move over what from has, and into lacks. */
void capture_complete(struct capture *into, struct capture *from);
void capture_release(struct capture *capture);

#endif
