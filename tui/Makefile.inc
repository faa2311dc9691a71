if BROWSER
bin_PROGRAMS += vsperftui
endif

vsperftui_SOURCES = \
	tui/actions/dispatch.c \
	tui/actions/dispatch.h \
	tui/browser/browser.c \
	tui/browser/browser.h \
	tui/screen/canvas.c \
	tui/screen/canvas.h \
	tui/actions/report_command.c \
	tui/actions/report_command.h \
	tui/widgets/call_times.c \
	tui/widgets/call_times.h \
	tui/browser/dialog.c \
	tui/browser/dialog.h \
	tui/actions/export.c \
	tui/widgets/fields.c \
	tui/widgets/fields.h \
	tui/browser/display.c \
	tui/browser/display.h \
	tui/screen/keys.c \
	tui/screen/keys.h \
	tui/widgets/lanes.c \
	tui/widgets/lanes.h \
	tui/widgets/scroller.c \
	tui/widgets/scroller.h \
	tui/model/rowset.h \
	tui/model/match.c \
	tui/model/match.h \
	tui/widgets/outline.c \
	tui/widgets/outline.h \
	tui/model/cached_profile.c \
	tui/model/cached_profile.h \
	tui/widgets/flat_table.c \
	tui/widgets/flat_table.h \
	tui/widgets/page_buffer.c \
	tui/widgets/page_buffer.h \
	tui/actions/slicing.c \
	tui/actions/slicing.h \
	tui/actions/slowest.c \
	tui/model/subject.h \
	tui/screen/terminal.c \
	tui/screen/terminal.h \
	tui/views/callers.c \
	tui/views/flame.c \
	tui/views/flat_view.c \
	tui/views/summary.c \
	tui/views/threads.c \
	tui/views/time.c \
	tui/views/tree.c \
	tui/vsperftui.c
vsperftui_CPPFLAGS = $(AM_CPPFLAGS) $(NCURSES_CFLAGS)
vsperftui_LDADD = $(report_libraries) $(NCURSES_LIBS)
