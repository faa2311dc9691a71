if BROWSER
bin_PROGRAMS += vsperftui
endif

vsperftui_SOURCES = \
	tui/actions.c \
	tui/actions.h \
	tui/browser.c \
	tui/browser.h \
	tui/canvas.c \
	tui/canvas.h \
	tui/commands.c \
	tui/commands.h \
	tui/detail.c \
	tui/detail.h \
	tui/dialog.c \
	tui/dialog.h \
	tui/export.c \
	tui/fields.c \
	tui/fields.h \
	tui/frame.c \
	tui/frame.h \
	tui/keys.c \
	tui/keys.h \
	tui/lanes.c \
	tui/lanes.h \
	tui/list.c \
	tui/list.h \
	tui/listing.h \
	tui/match.c \
	tui/match.h \
	tui/outline.c \
	tui/outline.h \
	tui/profiles.c \
	tui/profiles.h \
	tui/roster.c \
	tui/roster.h \
	tui/sheet.c \
	tui/sheet.h \
	tui/slices.c \
	tui/slices.h \
	tui/slowest.c \
	tui/subject.h \
	tui/terminal.c \
	tui/terminal.h \
	tui/view_callers.c \
	tui/view_flame.c \
	tui/view_rows.c \
	tui/view_summary.c \
	tui/view_threads.c \
	tui/view_time.c \
	tui/view_tree.c \
	tui/vsperftui.c
vsperftui_CPPFLAGS = $(AM_CPPFLAGS) $(NCURSES_CFLAGS)
vsperftui_LDADD = $(report_libraries) $(NCURSES_LIBS)
