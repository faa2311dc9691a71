/*
 * Starts and stops curses, and restores the terminal even after a fatal signal. The signals for
 * which curses redraws are taken only while a key is awaited, and so never on a worker's thread.
 */
#include "tui/screen/terminal.h"

#include "common/array.h"
#include "tui/screen/colours.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, REST_OF_CHARACTER_MS = 500 };

/* xterm's, which others share: report presses, in the form that has no limit on the column. */
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1000l"

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT,
				     SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,
				     SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS };

static struct {
	SCREEN *screen;
	struct termios modes;
	char leaving[256]; /* what endwin would write, which a signal handler cannot call */
	size_t leaving_bytes;
	struct sigaction earlier[COUNT_OF(fatal_signals)];
	sigset_t mask;	  /* as the program was started */
	sigset_t waiting; /* while it waits for a key */
	volatile sig_atomic_t is_ours;
	bool wants_mouse;
	volatile sig_atomic_t has_mouse;
	void (*suspend)(int number); /* curses' handler */
} terminal;

/* Also for signal handlers. */
static void set_mouse(bool on)
{
	const char *text = on ? MOUSE_ON : MOUSE_OFF;

	if (on == terminal.has_mouse)
		return;
	terminal.has_mouse = true;
	while (write(STDOUT_FILENO, text, strlen(text)) < 0 && errno == EINTR)
		;
	terminal.has_mouse = on;
}

/* The next wait for a key takes the mouse again. */
static void suspend(int number)
{
	set_mouse(false);
	terminal.suspend(number);
}

/* curses would read only the form that TERM names, which may end at column 223. */
static void prepare_mouse(void)
{
	struct sigaction action;

	keyok(KEY_MOUSE, false);
	if (sigaction(SIGTSTP, NULL, &action) || action.sa_handler == SIG_IGN ||
	    action.sa_handler == SIG_DFL)
		return;
	terminal.suspend = action.sa_handler;
	action.sa_handler = suspend;
	sigaction(SIGTSTP, &action, NULL);
}

bool terminal_take_mouse(bool takes)
{
	bool had = terminal.wants_mouse;

	terminal.wants_mouse = takes && tigetstr("kmous");
	return had;
}

static void restore_handlers(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.earlier[i], NULL);
}

static void leave_and_end(int number)
{
	if (terminal.is_ours && tcgetpgrp(STDIN_FILENO) == getpgrp()) {
		set_mouse(false);
		if (write(STDOUT_FILENO, terminal.leaving, terminal.leaving_bytes) >= 0)
			tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
	}
	restore_handlers();
	raise(number);
}

static void prepare_leaving(void)
{
	static const char *const capabilities[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
		const char *text = tigetstr(capabilities[i]);
		/* What follows a $ is a delay, for curses itself. */
		size_t bytes = text && (intptr_t)text != -1 ? strcspn(text, "$") : 0;

		if (bytes && bytes < sizeof(terminal.leaving) - terminal.leaving_bytes) {
			memcpy(terminal.leaving + terminal.leaving_bytes, text, bytes);
			terminal.leaving_bytes += bytes;
		}
	}
}

/* Terminals send these when keypad mode is off, as after a suspension, or whatever TERM says. */
static void define_usual_keys(void)
{
	static const struct {
		const char *bytes;
		int code;
	} keys[] = { { "\033[A", KEY_UP },   { "\033[B", KEY_DOWN }, { "\033[C", KEY_RIGHT },
		     { "\033[D", KEY_LEFT }, { "\033[H", KEY_HOME }, { "\033[F", KEY_END },
		     { "\033OH", KEY_HOME }, { "\033OF", KEY_END },  { "\033[1~", KEY_HOME },
		     { "\033[4~", KEY_END } };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (!key_defined(keys[i].bytes))
			define_key(keys[i].bytes, keys[i].code);
}

int terminal_take_input(void)
{
	int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), keys = open("/dev/tty", O_RDWR);

	if (keys > STDIN_FILENO) {
		dup2(keys, STDIN_FILENO);
		close(keys);
	}
	return input;
}

void terminal_check(void)
{
	const char *type = getenv("TERM");
	int found;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("this needs a terminal; for a script or a pipe, use vsperfreport");
	if (setupterm(NULL, STDOUT_FILENO, &found) != OK || !tigetstr("cup"))
		die("cannot draw on a terminal of type \"%s\"; set TERM, or use vsperfreport",
		    type ? type : "");
	del_curterm(cur_term);
}

static void step_aside(void)
{
	if (terminal.is_ours) {
		set_mouse(false);
		endwin();
	}
	terminal.is_ours = false;
}

void terminal_open(void)
{
	struct sigaction action = { .sa_handler = leave_and_end };
	sigset_t redrawing;

	tcgetattr(STDIN_FILENO, &terminal.modes);
	/* Before curses starts, which would otherwise take some of them for itself. */
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &terminal.earlier[i]) &&
		    terminal.earlier[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	sigemptyset(&redrawing);
	sigaddset(&redrawing, SIGTSTP);
	sigaddset(&redrawing, SIGWINCH);
	sigprocmask(SIG_BLOCK, &redrawing, &terminal.mask);
	terminal.waiting = terminal.mask;
	sigdelset(&terminal.waiting, SIGTSTP);
	sigdelset(&terminal.waiting, SIGWINCH);
	program_before_messages(step_aside);
	/* Shells export these, and curses would then ignore every resize. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	terminal.screen = must(newterm(NULL, stdout, stdin));
	terminal.is_ours = true;
	prepare_leaving();
	colours_start();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	define_usual_keys();
	prepare_mouse();
	curs_set(0);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
}

void terminal_close(void)
{
	step_aside();
	if (terminal.screen)
		delscreen(terminal.screen);
	terminal.screen = NULL;
}

/*
 * curses acts on a resize only when it finds no key. ppoll alone lets the signal in, so one that
 * comes while the screen is being drawn ends the wait, and is not left until the next key.
 */
int terminal_read(bool waits, wint_t *key)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	struct termios modes;
	int kind;

	terminal.is_ours = true;
	refresh();
	set_mouse(terminal.wants_mouse);
	nodelay(stdscr, true);
	kind = get_wch(key);
	if (kind == ERR) {
		if (ppoll(&input, 1, waits ? NULL : &(struct timespec){ 0 }, &terminal.waiting) > 0)
			timeout(REST_OF_CHARACTER_MS);
		kind = get_wch(key);
	}
	if (kind == ERR && (tcgetattr(STDIN_FILENO, &modes) || tcgetpgrp(STDIN_FILENO) < 0))
		die("the terminal has gone");
	return kind;
}

void terminal_disown(void)
{
	terminal.is_ours = false;
	restore_handlers();
	signal(SIGTSTP, SIG_DFL);
	sigprocmask(SIG_SETMASK, &terminal.mask, NULL);
}

/* As system() does, this leaves the keyboard's signals to the command. It stops when that does. */
int terminal_lend(const char *command, const char *first, const char *second)
{
	static const int numbers[] = { SIGINT, SIGQUIT, SIGTSTP };
	struct sigaction saved[COUNT_OF(numbers)];
	sigset_t mask;
	int status = -1;
	pid_t child;

	step_aside();
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaction(numbers[i],
			  &(struct sigaction){ .sa_handler =
						       numbers[i] == SIGTSTP ? SIG_DFL : SIG_IGN },
			  &saved[i]);
	sigprocmask(SIG_SETMASK, &terminal.mask, &mask);
	child = fork();
	if (!child) {
		terminal_disown();
		execl("/bin/sh", "sh", "-c", command, "sh", first, second, NULL);
		_exit(127);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	sigprocmask(SIG_SETMASK, &mask, NULL);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		sigaction(numbers[i], &saved[i], NULL);
	terminal.is_ours = true;
	refresh();
	return status;
}
