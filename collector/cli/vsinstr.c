/* vsinstr: lists a binary's functions, and prepares it to be recorded when it is run directly. */
#include "collector/cli/attributes.h"
#include "collector/instrument/rewrite.h"
#include "collector/instrument/survey.h"
#include "collector/monitor/os/launch.h"
#include "collector/selection/note.h"
#include "collector/selection/trigger_options.h"
#include "common/outfile.h"
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_OUTPUTPATH = OPTION_AFTER_SELECTION, OPTION_DUMPFUNCS, OPTION_VERBOSE };

static const struct option_spec options[] = {
	OPTION_HEADING("What to do"),
	{ "outputpath", OPTION_OUTPUTPATH, ":directory",
	  "write there, and leave the file as it is" },
	{ "dumpfuncs", OPTION_DUMPFUNCS, "", "list the functions, and change nothing" },
	{ "verbose", OPTION_VERBOSE, "", "with /dumpfuncs, say which are probed, and why not" },
	{ "nowarn", OPTION_IGNORED, "", NULL },
	{ "u", OPTION_REFUSED, "", OPTION_USE_ICONV },
	{ "logfile", OPTION_REFUSED, "",
	  "messages go to standard error; redirect that with 2>file" },
	{ "coverage", OPTION_REFUSED, "", "compile with --coverage and use gcov" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsinstr file... [options]",
	.description =
		"Makes a program or a shared library join vsperfcmd's session by itself, with\n"
		"binary probes. The original is kept as file.orig. With no session, the file\n"
		"runs as before.",
	.tables = { options, selection_options, trigger_options },
};

struct job {
	struct arguments arguments;
	struct selection selection;
	const char *path;
	char *real_path, *original_path, *target, *runtime;
	struct symbols *symbols;
	mode_t mode;
	bool from_original; /* the file has been instrumented before */
	uint64_t functions, selected, skipped;
	bool lists_functions, is_verbose;
};

static struct symbols *open_binary(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct symbols *symbols;
	struct stat info;

	if (fd < 0 || fstat(fd, &info))
		die("%s: %m", path);
	symbols = S_ISREG(info.st_mode) ? symbols_open(fd, path) : NULL;
	if (!symbols)
		die("%s: this is not an ELF program or shared library", path);
	return symbols;
}

static bool is_instrumented(struct symbols *symbols)
{
	char *text = vsinstr_note_read(symbols_elf(symbols));
	bool found = text;

	free(text);
	return found;
}

static bool same_build(struct symbols *a, struct symbols *b)
{
	const uint8_t *a_id, *b_id;
	size_t size = symbols_build_id(a, &a_id);

	return size == symbols_build_id(b, &b_id) && (!size || !memcmp(a_id, b_id, size));
}

/* To change a selection, start again from the original. */
static void open_original(struct job *job)
{
	struct symbols *instrumented = job->symbols;

	if (access(job->original_path, F_OK))
		die("%s is instrumented already, and %s is missing; build it again", job->path,
		    job->original_path);
	job->symbols = open_binary(job->original_path);
	if (is_instrumented(job->symbols) || !same_build(job->symbols, instrumented))
		die("%s is instrumented already, and %s is not its original; build it again",
		    job->path, job->original_path);
	job->from_original = true;
	symbols_close(instrumented);
}

static void list_function(const struct job *job, const char *name, bool selected,
			  const char *skipped)
{
	char *clean = must(text_clean(name, TEXT_TERMINAL));

	if (!job->is_verbose)
		puts(clean);
	else if (selected && skipped)
		printf("skipped   %s  (%s)\n", clean, skipped);
	else
		printf("%-9s %s\n", selected ? "probed" : "excluded", clean);
	free(clean);
}

static void take_function(struct job *job, const struct routine *routine, bool has_hooks)
{
	const char *skipped = has_hooks ? NULL : skip_reason(routine->skipped);
	struct names names;
	bool selected;

	names_init(&names, job->symbols, job->real_path, routine->address);
	selected = selection_takes(&job->selection, (struct selected_module){ job->real_path },
				   &names) &&
		   (has_hooks || !job->selection.choices.no_small_functions ||
		    !routine_is_small(routine));
	if (selection_triggers(&job->selection, (struct selected_module){ job->real_path },
			       &names) &&
	    skipped)
		say("warning: " TRIGGER_SKIPPED, names.shown.items[0], skipped);
	job->functions++;
	job->selected += selected;
	job->skipped += selected && skipped;
	if (job->lists_functions)
		list_function(job, names.shown.items[0], selected, skipped);
	names_release(&names);
}

static void suggest(struct job *job, const struct routine *routine)
{
	struct names names;

	names_init(&names, job->symbols, job->real_path, routine->address);
	selection_suggest(&job->selection, names.shown.items[0]);
	names_release(&names);
}

static void survey_functions(struct job *job)
{
	bool has_hooks = symbols_imports(job->symbols, "__cyg_profile_func_enter");
	struct binary binary;
	struct survey survey;
	const char *refusal = binary_init(&binary, job->symbols);

	if (refusal)
		die("%s cannot be probed: %s", job->path, refusal);
	survey_init(&survey, &binary, job->symbols);
	job->functions = job->selected = job->skipped = 0;
	job->lists_functions = options_find(&job->arguments, OPTION_DUMPFUNCS);
	job->is_verbose = options_find(&job->arguments, OPTION_VERBOSE);
	array_each(routine, survey.routines)
		if (routine->is_function)
			take_function(job, routine, has_hooks);
	if (selection_has_unmatched(&job->selection))
		array_each(routine, survey.routines)
			if (routine->is_function)
				suggest(job, routine);
	survey_release(&survey);
	binary_release(&binary);
}

static void write_copy(const struct job *job, const char *path, enum likeness likeness)
{
	FILE *out = outfile_open(path);
	char *note = vsinstr_note_write(&job->selection);
	size_t size;
	const char *bytes = elf_rawfile(symbols_elf(job->symbols), &size);

	if (likeness == LIKE_BACKUP)
		fwrite(bytes, 1, size, out);
	else
		rewrite_binary(symbols_elf(job->symbols), job->runtime, note, out);
	fflush(out);
	attributes_copy(job->real_path, fileno(out), path, likeness);
	outfile_commit();
	free(note);
}

static void instrument(struct job *job)
{
	const char *directory = options_value(&job->arguments, OPTION_OUTPUTPATH);
	const char *refusal;

	job->target = directory ? must_format("%s/%s", directory, path_base_name(job->path)) :
				  must_strdup(job->real_path);
	job->runtime = launch_runtime_path();
	refusal = rewrite_binary(symbols_elf(job->symbols), job->runtime, "", NULL);
	if (refusal)
		die("%s cannot be instrumented: %s", job->path, refusal);
	if (job->mode & (S_ISUID | S_ISGID))
		die("%s is set-uid or set-gid, so it would never join a session; instrument a copy",
		    job->path);
	if (!directory && file_has_capabilities(job->real_path))
		die("%s has capabilities, so it would join no session but root's; instrument a "
		    "copy without them, by /outputpath",
		    job->path);
	if (directory && mkdir(directory, 0777) && errno != EEXIST)
		die("cannot make the directory %s: %m", directory);
	if (directory)
		outfile_check_apart(job->target, job->path);
	else if (!job->from_original)
		write_copy(job, job->original_path, LIKE_BACKUP);
	write_copy(job, job->target, directory ? LIKE_COPY : LIKE_REPLACEMENT);
	say("%s: %s of %s functions are selected; %s of those cannot be probed safely",
	    directory ? job->target : job->path, figure_count(job->selected).text,
	    figure_count(job->functions).text, figure_count(job->skipped).text);
	free(job->runtime);
	free(job->target);
}

static void take_file(struct job *job, const char *path)
{
	struct stat info;

	job->path = path;
	job->real_path = realpath(path, NULL);
	if (!job->real_path || stat(path, &info))
		die("%s: %m", path);
	job->original_path = must_format("%s.orig", job->real_path);
	job->mode = info.st_mode & 07777;
	job->symbols = open_binary(job->real_path);
	job->from_original = false;
	if (options_find(&job->arguments, OPTION_DUMPFUNCS)) {
		survey_functions(job);
	} else {
		if (is_instrumented(job->symbols))
			open_original(job);
		survey_functions(job);
		instrument(job);
	}
	symbols_close(job->symbols);
	free(job->original_path);
	free(job->real_path);
}

int main(int argc, char **argv)
{
	static struct job job;

	program_init("vsinstr", EXIT_COULD_NOT);
	options_parse(&job.arguments, &command, argc, argv);
	if (!job.arguments.words.count)
		die("no file given; usage: %s", command.usage);
	selection_read(&job.selection, &job.arguments);
	triggers_read(&job.selection, &job.arguments);
	array_each(path, job.arguments.words)
		take_file(&job, *path);
	array_each(rule, job.selection.rules) {
		char *warning = rule->matched ? NULL : selection_warning(rule);

		if (warning)
			say("warning: %s", warning);
		free(warning);
	}
	selection_release(&job.selection);
	arguments_release(&job.arguments);
	return program_finish(EXIT_DONE);
}
