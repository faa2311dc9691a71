/*
 * Names and opens the file to record into. It is locked, so that a second session cannot move it
 * aside.
 */
#include "collector/monitor/file/output.h"

#include "common/outfile.h"
#include "common/program.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Returns the last character of the escape. */
static const char *expand_variable(FILE *out, const char *pattern, const char *at)
{
	const char *close = at[1] == '{' ? strchr(at, '}') : NULL, *value;
	char *name;

	if (!close)
		die("/output:%s: write %%q{VARIABLE}", pattern);
	name = must(strndup(at + 2, close - at - 2));
	value = getenv(name);
	if (!value)
		die("/output:%s: the variable %s is not set", pattern, name);
	fputs(value, out);
	free(name);
	return close;
}

static char *expand(const char *pattern, uint32_t pid)
{
	struct utsname system = { 0 };
	char *path = NULL;
	FILE *out = must_open_text(&path);

	uname(&system);
	for (const char *at = pattern; *at; at++) {
		if (*at != '%' || *++at == '%')
			putc(*at, out);
		else if (*at == 'p')
			fprintf(out, "%u", pid);
		else if (*at == 'h')
			fputs(system.nodename, out);
		else if (*at == 'q')
			at = expand_variable(out, pattern, at);
		else
			die("/output:%s: only %%p, %%h, %%q{VARIABLE} and %%%% are known", pattern);
	}
	fclose(out);
	return path;
}

static char *choose_path(const char *pattern, const char *program, uint32_t pid)
{
	char *path = pattern ? expand(pattern, pid) : must_strdup(""), *inside;
	size_t length = strlen(path);
	bool ends_in_slash = length && path[length - 1] == '/';
	struct stat info;

	if (!strcmp(path, "-"))
		die("a trace cannot go to standard output, which is the program's; name a file");
	if (length && !ends_in_slash && (stat(path, &info) || !S_ISDIR(info.st_mode)))
		return path;
	if (!program)
		die("name the file to record into with /output:name.vsp");
	if (ends_in_slash && mkdir(path, 0777) && errno != EEXIST)
		die("cannot make the directory %s: %m", path);
	inside = must_format("%s%s%s.vsp", path, length && !ends_in_slash ? "/" : "",
			     path_base_name(program));
	free(path);
	return inside;
}

static _Noreturn void die_in_use(const char *path)
{
	die("%s is being recorded by another session; choose another name with /output:, "
	    "in which %%p stands for the pid",
	    path);
}

static void move_aside(struct output *output)
{
	int fd = open(output->real_path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		die_in_use(output->path);
	output->old_path = must_format("%s.old", output->real_path);
	if (rename(output->real_path, output->old_path))
		die("cannot move the earlier %s aside: %m", output->path);
	if (fd >= 0)
		close(fd);
}

void output_open(struct output *output, const char *pattern, const char *program, uint32_t pid)
{
	struct stat info;
	bool exists;

	*output = (struct output){ .path = choose_path(pattern, program, pid) };
	if (program)
		outfile_check_apart(output->path, program);
	exists = !stat(output->path, &info);
	if (exists && !S_ISREG(info.st_mode)) {
		output->fd = open(output->path, O_WRONLY | O_CLOEXEC);
	} else {
		output->real_path = exists ? realpath(output->path, NULL) : NULL;
		if (!output->real_path)
			output->real_path = must_strdup(output->path);
		if (exists)
			move_aside(output);
		output->fd = open(output->real_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
		if (output->fd >= 0 && flock(output->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
			die_in_use(output->path);
	}
	if (output->fd < 0) {
		int error = errno;

		if (output->old_path)
			output_undo(output);
		die("cannot write %s: %s", output->path, strerror(error));
	}
}

void output_undo(const struct output *output)
{
	if (output->old_path)
		rename(output->old_path, output->real_path);
	else if (output->real_path)
		unlink(output->real_path);
}

void output_release(struct output *output)
{
	free(output->path);
	free(output->real_path);
	free(output->old_path);
}
