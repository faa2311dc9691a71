/* vsptool: the commands that work on the container itself. */
#include "common/outfile.h"
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "libvsp/tool/check.h"
#include "libvsp/tool/info.h"
#include "libvsp/tool/names.h"
#include "libvsp/tool/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_OUTPUT = OPTION_AFTER_CUT, OPTION_XML };

/* The memory that rewriting was measured to take for each record. */
enum { REWRITING_BYTES = 100 };

#define BIT(option) (1U << (option))
#define CUTTING (BIT(OPTION_SYMBOLPATH) - 1)
#define COMMANDS "info, validate, recover, cut, pack, dump or assemble"

static const struct option_spec options[] = {
	OPTION_HEADING("Output"),
	{ "output", OPTION_OUTPUT, ":file", "where to write; - is standard output" },
	{ "xml", OPTION_XML, "", "validate writes XML" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsptool command file [options]",
	.description =
		"Works on the .vsp container. A file of - is standard input.\n\n"
		"  info      say what a file holds, and where its bytes go\n"
		"  validate  list the faults of one or more files; exit 1 if there are any\n"
		"  recover   make a valid name.recovered.vsp of a damaged file; say what is lost\n"
		"  cut       keep a slice by marks, time, process or thread, as name.cut.vsp\n"
		"  pack      compress harder and add names from /symbolpath, as name.packed.vsp\n"
		"  dump      print it in the text form\n"
		"  assemble  make name.vsp from the text form",
	.tables = { options, cut_options },
};

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	struct arguments arguments;
	struct choices choices;
	const char *path, *output;
	char *target, *message;
	FILE *text;
	struct vsp_reader *reader;
	struct contents contents;
	struct keeping keeping;
	struct namer namer;
	struct rewrite_outcome outcome;
} tool;

static void open_reader(void)
{
	struct vsp_error error;

	if (input_open(&tool.reader, tool.path, &error))
		die("%s: %s", tool.path, error.message);
}

static void read_contents(void)
{
	struct vsp_error error;

	open_reader();
	if (contents_init(&tool.contents, tool.reader, &error))
		die("%s: %s", tool.path, error.message);
}

static int run_info(void)
{
	read_contents();
	info_print(&tool.contents);
	if (!tool.contents.faults)
		return EXIT_DONE;
	say("%s: %s", tool.path, tool.contents.first_fault.message);
	return EXIT_INCOMPLETE;
}

static int run_validate(void)
{
	struct filter paths = { (const char *const *)tool.arguments.words.items + 1,
				tool.arguments.words.count - 1 };
	const char *output = tool.output ? tool.output : "-";
	int code;

	for (size_t i = 0; i < paths.count; i++)
		outfile_check_apart(output, paths.items[i]);
	code = check_files(paths, outfile_open(output), options_find(&tool.arguments, OPTION_XML));
	outfile_commit();
	return code;
}

static int run_dump(void)
{
	const char *output = tool.output ? tool.output : "-";
	struct vsp_error error;
	FILE *text;

	outfile_check_apart(output, tool.path);
	open_reader();
	text = outfile_open(output);
	vsp_dump(tool.reader, text, &error);
	if (ferror(text))
		die("cannot write %s: %s", outfile_path(), error.message);
	if (error.status && !vsp_status_is_damage(error.status))
		die("%s: %s", tool.path, error.message);
	if (error.status)
		say("%s: %s", tool.path, error.message);
	outfile_commit();
	return error.status ? EXIT_INCOMPLETE : EXIT_DONE;
}

/* Without /output, the file is named after the input, and goes in the current directory. */
static int open_target(const char *suffix)
{
	const char *name = path_base_name(tool.path), *dot = strrchr(name, '.');
	int fd;

	if (!tool.output && !strcmp(tool.path, "-"))
		die("name the file to write with /output:");
	tool.target = tool.output ? must_strdup(tool.output) :
				    must_format("%.*s%s", (int)(dot ? dot - name : INT32_MAX), name,
						suffix);
	outfile_check_apart(tool.target, tool.path);
	fd = fileno(outfile_open(tool.target));
	if (isatty(fd))
		die("a .vsp is binary; name a file to write with /output:");
	return fd;
}

static int run_assemble(void)
{
	struct vsp_error error;

	tool.text = strcmp(tool.path, "-") ? fopen(tool.path, "re") : stdin;
	if (!tool.text)
		die("%s: %m", tool.path);
	if (vsp_assemble(tool.text, open_target(".vsp"), &error)) {
		if (error.status == VSP_IO_ERROR && !ferror(tool.text))
			die("cannot write %s: %s", outfile_path(), error.message);
		die("%s:%" PRIu64 ": %s", tool.path, error.offset, error.message);
	}
	outfile_commit();
	fclose(tool.text);
	return EXIT_DONE;
}

static void say_loss(void *unused, const char *text)
{
	(void)unused;
	say("%s: %s", tool.path, text);
}

/* The file gets its name last, so that a failure leaves none. */
static int commit_rewrite(int code)
{
	char *name = must(text_clean(tool.target, TEXT_TERMINAL));
	struct stat info;

	outfile_commit();
	if (strcmp(tool.target, "-") != 0 && !stat(tool.target, &info) && S_ISREG(info.st_mode)) {
		printf("%s: ", name);
		if (!vsp_reader_header(tool.reader)->content && contents_has_calls(&tool.contents))
			printf("%s %s in ", figure_count(tool.outcome.calls).text,
			       plural(tool.outcome.calls, "call", "calls"));
		printf("%s, from %s\n", figure_bytes((uint64_t)info.st_size).text,
		       figure_bytes(tool.contents.bytes).text);
	}
	free(name);
	return code;
}

static int write_rewrite(struct rewrite_plan *plan, const char *suffix, uint64_t faults)
{
	struct vsp_error error;
	size_t losses;

	if (contents_check_room(&tool.contents, REWRITING_BYTES, &error))
		die("%s: %s", tool.path, error.message);
	plan->progress = progress_begin("writing");
	rewrite(&tool.contents, plan, open_target(suffix), &tool.outcome, &error);
	progress_end();
	if (error.status)
		die("cannot write %s from %s: %s", outfile_path(), tool.path, error.message);
	losses = losses_tell(&tool.contents, &tool.outcome, say_loss, NULL);
	if (faults && !losses)
		say("%s: it is damaged, but no calls, marks or names were lost", tool.path);
	if (tool.outcome.left_chunks)
		say("%s: left out %s %s of unknown type, not marked safe to copy", tool.path,
		    figure_count(tool.outcome.left_chunks).text,
		    plural(tool.outcome.left_chunks, "chunk", "chunks"));
	return faults || losses ? EXIT_INCOMPLETE : EXIT_DONE;
}

static void read_trace(const char *verb)
{
	read_contents();
	if (vsp_reader_header(tool.reader)->content)
		die("%s: a .vsps holds sums, not events, and cannot be %s; write another with "
		    "vsperfreport /summaryfile",
		    tool.path, verb);
}

static int run_recover(void)
{
	read_trace("recovered");
	return commit_rewrite(write_rewrite(&(struct rewrite_plan){ 0 }, ".recovered.vsp",
					    check_aloud(tool.reader, tool.path)));
}

static char *describe_cut(void)
{
	char *text = must_strdup("");

	array_each(option, tool.arguments.options) {
		char *before = text;

		if (!(BIT(option->spec->id) & CUTTING))
			continue;
		text = must_format("%.4000s%s/%s:%.200s", before, *before ? " " : "",
				   option->spec->name, option->value);
		free(before);
	}
	return text;
}

static int run_cut(void)
{
	const struct choices *choices = &tool.choices;

	if (choices->cut.scope && !cut_has_marks(&choices->cut))
		die("/markscope says how marks are paired; add /startmark or /endmark");
	if (!cut_is_partial(&choices->cut) && !choices->processes.count && !choices->threads.count)
		die("say what to keep, with /startmark, /endmark, /starttime, /endtime, /process "
		    "or /thread");
	read_trace("cut");
	tool.message = keeping_init(&tool.keeping, &tool.contents, choices);
	if (tool.message)
		die("%s: %s", tool.path, tool.message);
	if (tool.keeping.left_open)
		say("%s: warning: no end mark %s follows the last start mark, so the slice goes on "
		    "to the end of the run",
		    tool.path, choices->cut.end_mark);
	tool.message = describe_cut();
	return commit_rewrite(write_rewrite(&(struct rewrite_plan){ &tool.keeping, tool.message },
					    ".cut.vsp", tool.contents.faults));
}

static int run_pack(void)
{
	struct namer *namer = &tool.namer;
	struct rewrite_plan plan = {
		.thorough = true, .amend = namer_amend, .add = namer_add_alias, .context = namer
	};
	int code;

	namer->search.places =
		(struct filter){ (const char *const *)tool.choices.symbol_paths.items,
				 tool.choices.symbol_paths.count };
	array_each(place, tool.choices.symbol_paths)
		if (access(*place, R_OK))
			say("warning: /symbolpath: cannot read %s: %m", *place);
	read_contents();
	code = write_rewrite(
		&plan, vsp_reader_header(tool.reader)->content ? ".packed.vsps" : ".packed.vsp",
		tool.contents.faults);
	if (namer->search.servers.problem)
		say("warning: " SERVERS_FAILED, namer->search.servers.problem);
	if (namer->named)
		say("named %s %s", figure_count(namer->named).text,
		    plural(namer->named, "function", "functions"));
	if (namer->unnamed)
		say("%s %s known only by address; /symbolpath takes the debug files, which must "
		    "have the build ids that vsperfreport /debugsympath gives",
		    figure_count(namer->unnamed).text,
		    plural(namer->unnamed, "function is", "functions are"));
	return commit_rewrite(code);
}

static const struct action {
	const char *name;
	int (*run)(void);
	unsigned options;
} actions[] = {
	{ "info", run_info, 0 },
	{ "validate", run_validate, BIT(OPTION_OUTPUT) | BIT(OPTION_XML) },
	{ "recover", run_recover, BIT(OPTION_OUTPUT) },
	{ "cut", run_cut, BIT(OPTION_OUTPUT) | CUTTING },
	{ "pack", run_pack, BIT(OPTION_OUTPUT) | BIT(OPTION_SYMBOLPATH) },
	{ "dump", run_dump, BIT(OPTION_OUTPUT) },
	{ "assemble", run_assemble, BIT(OPTION_OUTPUT) },
};

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (!strcasecmp(name, actions[i].name))
			return &actions[i];
	die("unknown command '%s'; use " COMMANDS, name);
}

int main(int argc, char **argv)
{
	const struct arguments *arguments = &tool.arguments;
	const struct action *action;
	int code;

	program_init("vsptool", EXIT_COULD_NOT);
	options_parse(&tool.arguments, &command, argc, argv);
	if (!arguments->words.count)
		die("no command given; use " COMMANDS);
	action = find_action(arguments->words.items[0]);
	if (arguments->words.count < 2 ||
	    (arguments->words.count > 2 && action->run != run_validate))
		die("%s takes %s; usage: %s", action->name,
		    action->run == run_validate ? "one or more files" : "one file", command.usage);
	array_each(option, arguments->options)
		if (!(action->options & BIT(option->spec->id)))
			die("%s takes no /%s", action->name, option->spec->name);
	choices_init(&tool.choices, arguments);
	tool.path = arguments->words.items[1];
	tool.output = options_value(arguments, OPTION_OUTPUT);
	code = action->run();

	free(tool.outcome.stretches.items);
	namer_release(&tool.namer);
	keeping_release(&tool.keeping);
	contents_release(&tool.contents);
	vsp_reader_close(tool.reader);
	free(tool.target);
	free(tool.message);
	choices_release(&tool.choices);
	arguments_release(&tool.arguments);
	return program_finish(code);
}
