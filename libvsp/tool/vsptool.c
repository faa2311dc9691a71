/* vsptool: the commands that work on the container itself. */
#include "common/options.h"
#include "common/outfile.h"
#include "common/program.h"
#include "common/text.h"
#include "libvsp/tool/info.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { OPTION_OUTPUT };

static const struct option_spec options[] = {
	{ "output", OPTION_OUTPUT, ":file", "where dump and assemble write; - is standard output" },
	{ 0 },
};

static const struct command command = {
	.usage = "vsptool info|validate|dump|assemble file [options]",
	.description =
		"Works on the .vsp container.\n\n"
		"  info      say what a file holds\n"
		"  validate  check it against every rule of the format; exit 1 on a fault\n"
		"  dump      print it in the text form\n"
		"  assemble  make a .vsp from the text form; by default, name.txt gives name.vsp",
	.tables = { options },
};

static struct vsp_reader *open_trace(const char *path)
{
	struct vsp_reader *reader;
	struct vsp_error error;

	if (vsp_reader_open(&reader, path, &error))
		die("%s: %s", path, error.message);
	return reader;
}

static int conclude(const char *path, const struct vsp_error *error)
{
	if (!error->status)
		return EXIT_DONE;
	say("%s: %s", path, error->message);
	return vsp_status_is_damage(error->status) ? EXIT_INCOMPLETE : EXIT_COULD_NOT;
}

static int run_info(const char *path, const char *output)
{
	struct vsp_reader *reader = open_trace(path);
	struct vsp_error error;

	(void)output;
	info_print(reader, &error);
	vsp_reader_close(reader);
	return conclude(path, &error);
}

struct faults {
	char *shown_path;
	uint64_t count;
};

static void print_fault(void *context, const struct vsp_error *fault)
{
	struct faults *faults = context;

	faults->count++;
	printf("%s: offset %" PRIu64 ": %s [%s]\n", faults->shown_path, fault->offset,
	       fault->message, fault->rule);
}

static int run_validate(const char *path, const char *output)
{
	struct faults faults = { must(text_clean(path, TEXT_TERMINAL)), 0 };
	struct vsp_reader *reader;
	struct vsp_error error;
	enum vsp_status status = vsp_reader_open(&reader, path, &error);

	(void)output;
	if (vsp_status_is_damage(status))
		print_fault(&faults, &error);
	else if (status || vsp_validate(reader, print_fault, &faults, &error))
		die("%s: %s", path, error.message);
	if (!faults.count)
		printf("%s: valid\n", faults.shown_path);
	vsp_reader_close(reader);
	free(faults.shown_path);
	return faults.count ? EXIT_CHECK_FAILED : EXIT_DONE;
}

static int run_dump(const char *path, const char *output)
{
	struct vsp_reader *reader = open_trace(path);
	FILE *text = outfile_open(output ? output : "-");
	struct vsp_error error;
	int code;

	vsp_dump(reader, text, &error);
	vsp_reader_close(reader);
	if (ferror(text))
		die("cannot write %s: %s", output ? output : "to standard output", error.message);
	code = conclude(path, &error);
	if (code != EXIT_COULD_NOT)
		outfile_commit();
	return code;
}

static int run_assemble(const char *path, const char *output)
{
	FILE *text = strcmp(path, "-") ? fopen(path, "re") : stdin;
	const char *name = path_base_name(path), *dot = strrchr(name, '.');
	char *target = output ? must_strdup(output) :
				must_format("%.*s.vsp", (int)(dot ? dot - name : INT32_MAX), name);
	struct vsp_error error;
	int fd;

	if (!text)
		die("%s: %m", path);
	if (text == stdin && !output)
		die("name the file to write with /output:");
	outfile_check_apart(target, path);
	fd = fileno(outfile_open(target));
	if (isatty(fd))
		die("a .vsp is binary; name a file to write with /output:");
	if (vsp_assemble(text, fd, &error)) {
		if (error.status == VSP_IO_ERROR && !ferror(text))
			die("cannot write %s: %s", target, error.message);
		die("%s:%" PRIu64 ": %s", path, error.offset, error.message);
	}
	outfile_commit();
	fclose(text);
	free(target);
	return EXIT_DONE;
}

static const struct action {
	const char *name;
	int (*run)(const char *path, const char *output);
	bool writes;
} actions[] = {
	{ "info", run_info, false },
	{ "validate", run_validate, false },
	{ "dump", run_dump, true },
	{ "assemble", run_assemble, true },
};

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(actions); i++)
		if (!strcasecmp(name, actions[i].name))
			return &actions[i];
	die("unknown command '%s'; use info, validate, dump or assemble", name);
}

int main(int argc, char **argv)
{
	const struct action *action;
	struct arguments arguments;
	const char *output;
	int code;

	program_init("vsptool", EXIT_COULD_NOT);
	options_parse(&arguments, &command, argc, argv);
	if (!arguments.words.count)
		die("no command given; usage: %s", command.usage);
	action = find_action(arguments.words.items[0]);
	if (arguments.words.count != 2)
		die("%s takes one file; usage: %s", action->name, command.usage);
	output = options_value(&arguments, OPTION_OUTPUT);
	if (output && !action->writes)
		die("%s prints to standard output and takes no /output", action->name);
	if (output)
		outfile_check_apart(output, arguments.words.items[1]);
	code = action->run(arguments.words.items[1], output);
	arguments_release(&arguments);
	return program_finish(code);
}
