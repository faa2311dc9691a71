/*
 * Text keeps the terminal's own background, so that it reads on light and dark ones. The signals
 * for which curses redraws are taken only while a key is read, and so never on a worker's thread.
 */
#include "tui/screen/terminal.h"

#include "common/array.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25, SHADES = 6, TYPED_AHEAD = 256 };
enum { PAIR_WARNING = 1, PAIR_BUSY, PAIR_WAITING, PAIR_TINTS };

static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT,
				     SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,
				     SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS };

static struct {
	SCREEN *screen;
	struct termios modes;
	char leaving[256]; /* what endwin would write, which a signal handler cannot call */
	size_t leaving_bytes;
	struct sigaction earlier[COUNT_OF(fatal_signals)];
	sigset_t redrawing, mask;
	volatile sig_atomic_t is_ours;
	bool has_colours;
	int ahead[TYPED_AHEAD];
	size_t ahead_count;
} terminal;

static void restore_handlers(void)
{
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		sigaction(fatal_signals[i], &terminal.earlier[i], NULL);
}

static void leave_and_end(int number)
{
	if (terminal.is_ours && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
	    write(STDOUT_FILENO, terminal.leaving, terminal.leaving_bytes) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes);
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

static void start_colours(void)
{
	static const short shades[][SHADES] = {
		[TINT_WARM] = { 215, 221, 216, 222, 209, 223 },
		[TINT_FOUND] = { 213, 213, 213, 213, 213, 213 },
		[TINT_MORE] = { 224, 217, 217, 210, 210, 203 },
		[TINT_LESS] = { 194, 157, 157, 120, 120, 83 },
		[TINT_QUIET] = { 250, 250, 250, 250, 250, 250 },
	};
	static const short basic[] = { COLOR_YELLOW, COLOR_MAGENTA, COLOR_RED, COLOR_GREEN,
				       COLOR_WHITE };
	const char *no_colour = getenv("NO_COLOR");

	terminal.has_colours = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
			       use_default_colors() == OK &&
			       COLOR_PAIRS > PAIR_TINTS + (int)COUNT_OF(basic) * SHADES;
	if (!terminal.has_colours)
		return;
	init_pair(PAIR_WARNING, COLOR_RED, -1);
	init_pair(PAIR_BUSY, COLOR_GREEN, -1);
	init_pair(PAIR_WAITING, COLOR_CYAN, -1);
	for (int i = 0; i < (int)COUNT_OF(basic) * SHADES; i++) {
		if (COLORS == 256)
			init_pair((short)(PAIR_TINTS + i), 16, shades[i / SHADES][i % SHADES]);
		else
			init_pair((short)(PAIR_TINTS + i), COLOR_BLACK, basic[i / SHADES]);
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
	if (terminal.is_ours)
		endwin();
	terminal.is_ours = false;
}

void terminal_open(void)
{
	struct sigaction action = { .sa_handler = leave_and_end };

	tcgetattr(STDIN_FILENO, &terminal.modes);
	/* Before curses starts, which would otherwise take some of them for itself. */
	for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
		if (!sigaction(fatal_signals[i], NULL, &terminal.earlier[i]) &&
		    terminal.earlier[i].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	sigemptyset(&terminal.redrawing);
	sigaddset(&terminal.redrawing, SIGTSTP);
	sigaddset(&terminal.redrawing, SIGWINCH);
	sigprocmask(SIG_BLOCK, &terminal.redrawing, &terminal.mask);
	program_before_messages(step_aside);
	/* Shells export these, and curses would then ignore every resize. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	terminal.screen = must(newterm(NULL, stdout, stdin));
	terminal.is_ours = true;
	prepare_leaving();
	start_colours();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	define_usual_keys();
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

/* After an Esc: if it began a sequence that curses does not know, pass over the rest. */
static bool skip_sequence(void)
{
	wint_t next;
	int kind;

	nodelay(stdscr, true);
	kind = get_wch(&next);
	if (kind == OK && (next == '[' || next == 'O')) {
		while (get_wch(&next) == OK && next >= ' ' && next < '@')
			;
		return true;
	}
	if (kind == OK)
		unget_wch((wchar_t)next);
	else if (kind == KEY_CODE_YES)
		ungetch((int)next);
	return false;
}

static int read_key(bool waits)
{
	struct termios modes;
	wint_t key;
	int kind;

	terminal.is_ours = true;
	refresh();
	nodelay(stdscr, !waits);
	sigprocmask(SIG_UNBLOCK, &terminal.redrawing, NULL);
	kind = get_wch(&key);
	sigprocmask(SIG_BLOCK, &terminal.redrawing, NULL);
	if (kind == ERR && (tcgetattr(STDIN_FILENO, &modes) || tcgetpgrp(STDIN_FILENO) < 0))
		die("the terminal has gone");
	if (kind == OK && key == ESCAPE && skip_sequence())
		return NO_KEY;
	return kind == ERR ? NO_KEY : kind == KEY_CODE_YES ? -(int)key : (int)key;
}

int terminal_key(void)
{
	int key;

	if (!terminal.ahead_count)
		return read_key(true);
	key = terminal.ahead[0];
	memmove(terminal.ahead, terminal.ahead + 1, --terminal.ahead_count * sizeof(key));
	return key;
}

bool terminal_cancels(void)
{
	for (int key; (key = read_key(false));) {
		bool quits = key == 'q' && !terminal.ahead_count;

		if (key == ESCAPE)
			terminal.ahead_count = 0;
		else if (key != -KEY_RESIZE && terminal.ahead_count < TYPED_AHEAD)
			terminal.ahead[terminal.ahead_count++] = key;
		if (key == ESCAPE || quits)
			return true;
	}
	return false;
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

attr_t terminal_style(enum style style)
{
	switch (style) {
	case STYLE_STRONG:
		return A_BOLD;
	case STYLE_FAINT:
		return A_DIM;
	case STYLE_WARNING:
		return terminal.has_colours ? (attr_t)COLOR_PAIR(PAIR_WARNING) : A_BOLD;
	case STYLE_BUSY:
		return terminal.has_colours ? (attr_t)COLOR_PAIR(PAIR_BUSY) : A_NORMAL;
	case STYLE_WAITING:
		return terminal.has_colours ? (attr_t)COLOR_PAIR(PAIR_WAITING) : A_NORMAL;
	default:
		return A_NORMAL;
	}
}

attr_t terminal_tint(enum tint tint, uint32_t variety)
{
	return terminal.has_colours ?
		       COLOR_PAIR(PAIR_TINTS + (int)tint * SHADES + (int)(variety % SHADES)) :
		       0;
}

attr_t terminal_found(void)
{
	return terminal.has_colours ? terminal_tint(TINT_FOUND, 0) : A_BOLD | A_UNDERLINE;
}
