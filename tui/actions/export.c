/*
 * Exports a table in a child process, with vsperfreport's own code. A failure or a cancellation
 * ends only the child, which then leaves no part of a file behind.
 */
#include "tui/actions/export.h"

#include "common/outfile.h"
#include "report/cli/destination.h"
#include "report/formats/formats.h"
#include "tui/browser/dialog.h"
#include "tui/screen/terminal.h"
#include "tui/widgets/long_work.h"
#include "tui/widgets/progress_bar.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 30, MESSAGE_BYTES = 2048 };

static int table_of(const struct browser *browser)
{
	int table = browser_view(browser)->table;

	return table == TABLE_DIFF && !browser->profile->changes.before ? TABLE_FUNCTION : table;
}

static _Noreturn void write_file(const struct browser *browser, const struct profile *profile,
				 const char *path)
{
	int table = table_of(browser);
	unsigned chosen = table == ALL_TABLES ? tables_of_summary(profile->trace) : 1U << table;
	FILE *out = outfile_open(path);

	if (table == TABLE_THREAD)
		chosen |= 1U << TABLE_PROCESS;
	if (has_extension(path, "xml"))
		xml_write(out, profile, chosen);
	else
		csv_write(out, profile, &tables[table == ALL_TABLES ? TABLE_FUNCTION : table],
			  CSV_PLAIN);
	outfile_commit();
	_exit(EXIT_DONE);
}

/* Collects what the child says. Returns whether it was left to finish. */
static bool follow(pid_t child, int fd, char message[MESSAGE_BYTES])
{
	struct progress progress = progress_in_footer("Writing");
	struct pollfd readable = { fd, POLLIN };
	ssize_t got = 1;

	for (size_t size = 0; got > 0;) {
		if (poll(&readable, 1, POLL_MS) > 0) {
			got = read(fd, message + size, MESSAGE_BYTES - 1 - size);
			size += got > 0 ? (size_t)got : 0;
		} else if (!progress.report(progress.context, 0, 0)) {
			kill(child, SIGTERM);
			return false;
		}
	}
	return true;
}

static void write_in_child(struct browser *browser, const struct profile *profile, const char *path)
{
	char message[MESSAGE_BYTES] = "";
	int ends[2], status = -1;
	bool finished;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC)) {
		browser_say(browser, STYLE_WARNING, "Cannot write %s: %m", path);
		return;
	}
	child = fork();
	if (!child) {
		terminal_disown();
		dup2(ends[1], STDERR_FILENO);
		write_file(browser, profile, path);
	}
	if (child < 0)
		snprintf(message, sizeof(message), ": cannot start a process: %m");
	close(ends[1]);
	finished = child < 0 || follow(child, ends[0], message);
	if (child > 0)
		waitpid(child, &status, 0);
	close(ends[0]);
	message[strcspn(message, "\n")] = 0;
	if (!status)
		browser_say(browser, STYLE_PLAIN, "Wrote %s", path);
	else if (!finished)
		browser_say(browser, STYLE_PLAIN, CANCELLED_MESSAGE);
	else if (strstr(message, ": "))
		browser_say(browser, STYLE_WARNING, "%s", strstr(message, ": ") + 2);
	else
		browser_say(browser, STYLE_WARNING, "Cannot write %s", path);
}

/* The summary's own profile has only sums, and its tables need all that vsperfreport works out. */
static void export_to(struct browser *browser, const char *path)
{
	struct query query = browser->place.query;
	struct profile *profile;
	struct fault failure;

	if (table_of(browser) != ALL_TABLES) {
		write_in_child(browser, browser->profile, path);
		return;
	}
	query.single_calls = query.modules_and_callers = true;
	if (browser_finished(
		    browser,
		    long_work_profile("Reading", &profile, browser->trace, query, &failure),
		    &failure))
		write_in_child(browser, profile, path);
	profile_free(profile);
}

static const char *usual_path(struct browser *browser)
{
	int table = table_of(browser);
	struct destination destination;
	const char *text;
	char *path;

	destination_init(&destination, NULL, browser->trace->files.items[0].path);
	path = table == ALL_TABLES ? destination_path(&destination, "Summary", "xml") :
				     destination_path(&destination, tables[table].name, "csv");
	text = browser_text(browser, "%s", path);
	destination_release(&destination);
	free(path);
	return text;
}

void export_ask(struct browser *browser)
{
	const char *path =
		dialog_ask(browser, "Export to .csv or .xml: ", usual_path(browser), NULL);
	const char *home = getenv("HOME");

	if (!path || !*path)
		return;
	if (home && !strncmp(path, "~/", 2))
		path = browser_text(browser, "%s%s", home, path + 1);
	if (!has_extension(path, "csv") && !has_extension(path, "xml"))
		browser_say(browser, STYLE_WARNING, "The name must end in .csv or .xml.");
	else if (access(path, F_OK) ||
		 dialog_confirm(browser, browser_text(browser, "Replace %s?", path)))
		export_to(browser, path);
}
