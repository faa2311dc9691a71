/* Names the frames of a stack in the same way for every exporter. */
#include "report/export/export.h"

#include "common/program.h"
#include "common/text.h"
#include "report/table/columns.h"

#include <stdlib.h>

char *frame_name(const struct profile *profile, const struct row *row)
{
	char *phase =
		!row->level && profile->query.cut.by_mark ?
			phase_name(&profile->slice.phases.items[row_section(profile, row)->piece],
				   "->") :
			NULL;
	char *name = must_format("%s%s%s", row_name(profile, row), phase ? ": " : "",
				 phase ? phase : "");
	char *clean = must(text_clean(*name ? name : "(no name)", TEXT_LINE));

	free(phase);
	free(name);
	return clean;
}
