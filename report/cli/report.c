/* Does what every kind of job needs: analysing with progress, warning once, and writing output. */
#include "report/cli/report.h"

#include "common/outfile.h"
#include "common/text.h"
#include "common/utf16.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void report_release(struct report *report)
{
	if (report->text && report->text != stdout)
		fclose(report->text);
	profile_free(report->profile);
	profile_free(report->before);
	trace_close(report->trace);
	trace_close(report->baseline);
	job_release(&report->job);
}

void report_analyse(struct report *report, struct profile **profile, const struct trace *trace,
		    const struct query *query)
{
	enum vsp_status status;
	struct fault failure;

	profile_free(*profile);
	status = profile_new(profile, trace, query, progress_begin("reading"), &failure);
	progress_end();
	if (status)
		trace_fail(trace, &failure);
	report->is_incomplete |= (*profile)->faults.count > 0;
}

void report_warn(struct report *report, const struct trace *trace, struct warnings *warnings)
{
	const char *path = trace->files.count == 1 ? trace->files.items[0].path : "";

	array_each(line, warnings->lines)
		if (!report->has_warned)
			say("%s%swarning: %s", path, *path ? ": " : "", *line);
	report->has_warned = trace == report->trace;
	warnings_release(warnings);
}

void report_warn_of_profile(struct report *report, const struct profile *profile)
{
	struct warnings warnings;

	warnings_init(&warnings, profile);
	report_warn(report, profile->trace, &warnings);
}

struct page *report_next_page(struct report *report, struct page *page)
{
	if (!report->text)
		report->text = report->job.utf16 ? utf16_open(stdout) : stdout;
	page_init(page, report->text);
	if (report->has_text)
		page_end_line(page);
	report->has_text = true;
	return page;
}

FILE *report_open_path(const struct report *report, const char *path)
{
	const struct arguments *arguments = &report->job.arguments;

	array_each(input, arguments->words)
		outfile_check_apart(path, *input);
	array_each(option, arguments->options)
		if (option->spec->id == OPTION_BASELINE || option->spec->id == OPTION_BUDGET ||
		    option->spec->id == OPTION_SLICES)
			outfile_check_apart(path, option->value);
	return outfile_open(path);
}

FILE *report_open_file(const struct report *report, const char *name, const char *extension)
{
	static char *path;

	free(path);
	path = destination_path(&report->job.destination, name, extension);
	return report_open_path(report, path);
}

void report_commit_file(const struct report *report, FILE *out)
{
	int write_error = errno; /* for the message, if a write has failed */
	/* A script that reads the path needs its letters as they are, whatever the locale. */
	enum text_target target = isatty(STDOUT_FILENO) ? TEXT_TERMINAL : TEXT_LINE;
	char *shown = out == stdout ? NULL : must(text_clean(outfile_path(), target));

	errno = write_error;
	outfile_commit();
	if (shown)
		fprintf(report->text ? report->text : stdout, "%s\n", shown);
	free(shown);
}

void report_write_tables(const struct report *report, const char *name, unsigned chosen)
{
	const struct job *job = &report->job;
	FILE *file = report_open_file(report, name, job->xml ? "xml" : "csv"),
	     *out = job->utf16 ? utf16_open(file) : file;

	if (job->dialect == CSV_IDE && !job->utf16)
		fputs("\xef\xbb\xbf", out);
	if (job->xml)
		xml_write(out, report->profile, chosen);
	else
		csv_write(out, report->profile, &tables[__builtin_ctz(chosen)], job->dialect);
	if (out != file)
		fclose(out);
	report_commit_file(report, file);
}

void report_need_known(const struct trace *trace, const char *option, unsigned unknown)
{
	if (trace_unknown(trace) & unknown)
		die("%s: %s: %s", trace->files.items[0].path, option,
		    describe_unknown(trace, NULL, unknown));
}

void report_need_recorded(const struct trace *trace, const char *option, unsigned needs)
{
	if (!(trace->recorded & needs))
		die("%s: %s: %s", trace->files.items[0].path, option,
		    describe_unrecorded(trace, needs));
}

uint32_t report_need_meter(const struct trace *trace, const char *option, const char *word)
{
	uint32_t meter = meter_named(trace, word);

	if (meter != NO_INDEX)
		report_need_recorded(trace, option, meter_needs(meter));
	return meter;
}

void report_need_path_calls(const struct trace *trace, const char *option)
{
	if (trace->mode != RECORDED_TRACE)
		die("%s: %s needs the calls of each path, which only /mode:trace records",
		    trace->files.items[0].path, option);
}

/* All files whose threads overlap in time are read at once. */
void report_need_events(const struct report *report, const char *option)
{
	struct rlimit limit;

	array_each(file, report->trace->files)
		if (file->is_vsps)
			die("%s: %s needs the events, which a .vsps does not hold; report on the "
			    ".vsp instead",
			    file->path, option);
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

unsigned report_need_weight(const struct trace *trace, const struct given_option *option)
{
	static const char *const weights[] = { "elapsed", "cpu", "calls", NULL };
	uint32_t meter;

	for (unsigned i = 0; weights[i]; i++)
		if (!option || !strcasecmp(option->value, weights[i]))
			return i;
	meter = report_need_meter(trace, "/weight", option->value);
	if (meter == NO_INDEX)
		option_reject(option, "there is no such choice; the measures are " METER_WORDS
				      ", and each counter that was recorded");
	return WEIGHT_METERS + meter;
}
