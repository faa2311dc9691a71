/*
 * Writes a temporary file beside the target and renames it. The temporary file is removed on exit
 * and on the signals that end a program in ordinary use. Devices and pipes are written directly.
 */
#include "common/outfile.h"

#include "common/program.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
	FILE *stream;
	const char *shown;
	char *target;
	char *volatile temporary;
} output;

static void discard(void)
{
	if (output.temporary)
		unlink(output.temporary);
}

static void discard_and_end(int number)
{
	discard();
	raise(number);
}

static void install_clean_up(void)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action = { .sa_handler = discard_and_end, .sa_flags = SA_RESETHAND }, old;
	static bool installed;

	if (installed)
		return;
	installed = true;
	atexit(discard);
	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (!sigaction(endings[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(endings[i], &action, NULL);
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static FILE *open_temporary(const char *path, const struct stat *existing)
{
	char *name;
	int fd;

	/* Follow a symbolic link, so that the link stays and its target is replaced. */
	output.target = existing ? realpath(path, NULL) : must_strdup(path);
	if (!output.target || (existing && access(path, W_OK)))
		return NULL;
	name = must_format("%.*s.vsperf-XXXXXX",
			   (int)(path_base_name(output.target) - output.target), output.target);
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		free(name);
		return NULL;
	}
	output.temporary = name;
	fchmod(fd, existing ? existing->st_mode & 0777 : default_mode());
	return fdopen(fd, "w");
}

FILE *outfile_open(const char *path)
{
	struct stat info;
	bool exists = !stat(path, &info);

	install_clean_up();
	output.shown = path;
	if (!strcmp(path, "-")) {
		output.shown = "to standard output";
		output.stream = stdout;
	} else if (exists && !S_ISREG(info.st_mode)) {
		output.stream = fopen(path, "we");
	} else {
		output.stream = open_temporary(path, exists ? &info : NULL);
	}
	if (!output.stream)
		die("cannot write %s: %m", path);
	return output.stream;
}

const char *outfile_path(void)
{
	return output.shown;
}

void outfile_commit(void)
{
	char *temporary = output.temporary;

	if (fflush(output.stream) || ferror(output.stream) ||
	    (output.stream != stdout && fclose(output.stream)) ||
	    (temporary && rename(temporary, output.target)))
		die("cannot write %s: %m", output.shown);
	output.temporary = NULL;
	free(temporary);
	free(output.target);
	output.target = NULL;
}

static bool identify(const char *path, int standard_fd, struct stat *info)
{
	return !(strcmp(path, "-") ? stat(path, info) : fstat(standard_fd, info));
}

void outfile_check_apart(const char *output_path, const char *input)
{
	struct stat a, b;

	if (identify(output_path, STDOUT_FILENO, &a) && identify(input, STDIN_FILENO, &b) &&
	    S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino)
		die("%s is the input; name another output with /output:",
		    strcmp(output_path, "-") ? output_path : "standard output");
}
