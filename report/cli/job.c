/* Reads the options that several kinds of job share, and refuses any that could have no effect. */
#include "report/cli/job.h"

#include <stdlib.h>
#include <string.h>

const struct given_option *job_option(const struct job *job, int id)
{
	return options_find(&job->arguments, id);
}

const struct given_option *job_option_for(const struct job *job, int id, bool applies,
					  const char *needed)
{
	const struct given_option *option = job_option(job, id);

	if (option && !applies)
		die("/%s goes with %s", option->spec->name, needed);
	return option;
}

uint64_t option_count(const struct given_option *option)
{
	return option ? option_number(option, strlen(option->value), INT32_MAX) : 0;
}

void job_check_files(const struct job *job, const char *output)
{
	bool one_place = job->destination.kind != TO_PREFIX;
	bool has_text = job->summary || job->marks || job_prints_rows(job);

	if (job->xml && one_place && has_extension(output, "csv"))
		die("/xml cannot be written to %s; end the name in .xml", output);
	if (one_place && job->tables && has_extension(output, "vsps"))
		die("tables cannot be written to %s; a .vsps is made by /summaryfile", output);
	if (one_place && job->summary_file &&
	    (job->tables || has_extension(output, "csv") || has_extension(output, "xml")))
		die("a .vsps needs a file of its own; give /output a directory, a prefix, or a "
		    "name that ends in .vsps");
	if (one_place &&
	    (job->exclude_file ? job->tables || job->summary_file ||
					 (has_text && job->destination.kind == TO_STANDARD_OUTPUT) :
				 has_extension(output, "exclude")))
		die("a .exclude is made by /excludefile, and needs a file of its own");
	if (job->tables & (job->tables - 1) && one_place && !job->xml)
		die("several CSV tables cannot share one file; give /output a directory or a "
		    "prefix");
	if (job->destination.kind == TO_STANDARD_OUTPUT && has_text &&
	    (job->tables || job->summary_file))
		die("text and a table cannot share standard output; give /output a directory or a "
		    "prefix");
	if (output && job->destination.kind != TO_STANDARD_OUTPUT && !job->tables &&
	    !job->summary_file && !job->exclude_file)
		die("/output is for tables; text goes to standard output, which the shell can "
		    "redirect");
}

void job_read_destination(struct job *job, const char *output)
{
	destination_init(&job->destination, output, job->arguments.words.items[0]);
	job->xml = job_option(job, OPTION_XML) ||
		   (job->destination.kind != TO_PREFIX && has_extension(output, "xml"));
}

void job_read_encoding(struct job *job)
{
	static const char *const dialects[] = { "plain", "ide", NULL };

	job_option_for(job, OPTION_XML, job->tables, "/summary or /calltrace");
	job->dialect = option_choice(job_option_for(job, OPTION_CSV, job->tables && !job->xml,
						    "tables that are written as CSV"),
				     dialects);
	job->utf16 =
		job_option_for(job, OPTION_UTF16, !job->xml, "CSV and text; XML is always UTF-8");
}

void job_release(struct job *job)
{
	free(job->baselines.items);
	destination_release(&job->destination);
	request_release(&job->request);
	arguments_release(&job->arguments);
}
