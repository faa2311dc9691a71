/* Writes the functions whose probes /maxoverhead removed as options that leave them out. */
#include "common/query/funcspec.h"
#include "common/text.h"
#include "report/formats/formats.h"

#include <stdlib.h>

void exclusions_write(FILE *out, const struct trace *trace)
{
	fputs("# The functions whose probes /maxoverhead removed. Use it as: vsperf @this-file "
	      "./app\n",
	      out);
	array_each(function, trace->functions) {
		char *spec = function->removed_ns ?
				     funcspec_for_function(path_base_name(function->module_path),
							   function->name) :
				     NULL;

		if (spec)
			fprintf(out, "/exclude:'%s'\n", spec);
		free(spec);
	}
}
