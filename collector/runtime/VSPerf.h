/*
 * The control API of the vsperf profiler, for C89 and C++. Link with -lvsperf.
 *
 * Every function is thread-safe and keeps errno. With no session, valid calls do nothing and say
 * so. docs/api.md has the details.
 */
#ifndef VSPERF_H
#define VSPERF_H

#include <stddef.h>
#include <stdint.h>

#ifndef PROFILERAPI
#define PROFILERAPI
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum PROFILE_CONTROL_LEVEL {
	PROFILE_GLOBALLEVEL = 1,
	PROFILE_PROCESSLEVEL = 2,
	PROFILE_THREADLEVEL = 3,
	PROFILE_RESERVED = 4
} PROFILE_CONTROL_LEVEL;

/* The values overlap: each function answers from one group. */
typedef enum PROFILE_COMMAND_STATUS {
	PROFILE_OK = 0,
	PROFILE_ERROR_NOT_YET_IMPLEMENTED = 1,
	PROFILE_ERROR_MODE_NEVER = 2,
	PROFILE_ERROR_LEVEL_NOEXIST = 3,
	PROFILE_ERROR_ID_NOEXIST = 4,

	MARK_OK = 0,
	MARK_ERROR_MODE_NEVER = 1,
	MARK_ERROR_MODE_OFF = 2,
	MARK_ERROR_MARKER_RESERVED = 3,
	MARK_TEXTTOOLONG = 4,
	MARK_ERROR_NO_SUPPORT = 5,
	MARK_ERROR_OUTOFMEMORY = 6,

	NAME_OK = 0,
	NAME_ERROR_TEXTTRUNCATED = 1,
	NAME_ERROR_REDEFINITION = 2,
	NAME_ERROR_LEVEL_NOEXIST = 3,
	NAME_ERROR_ID_NOEXIST = 4,
	NAME_ERROR_INVALID_NAME = 5,
	NAME_ERROR_OUTOFMEMORY = 6,
	NAME_ERROR_NO_SUPPORT = 7,

	TOKEN_NAME_OK = 0,
	TOKEN_NAME_MODE_NEVER = 1,
	TOKEN_NAME_ERROR_TEXTTRUNCATED = 2,
	TOKEN_NAME_ERROR_OUTOFMEMORY = 3,
	TOKEN_NAME_ERROR_NO_SUPPORT = 4,

	SOURCE_LINE_OK = 0,
	SOURCE_LINE_MODE_NEVER = 1,
	SOURCE_LINE_ERROR_OUTOFMEMORY = 2,
	SOURCE_LINE_ERROR_NO_SUPPORT = 3
} PROFILE_COMMAND_STATUS;

/* As an id: the calling process or thread. Any other id is the kernel's pid or tid. */
static const unsigned int PROFILE_CURRENTID __attribute__((__unused__)) = ~0U;

/*
 * A thread is recorded while the run, its process and itself are all started and not suspended.
 * Start and Stop do not nest; Suspend and Resume do.
 */
PROFILE_COMMAND_STATUS PROFILERAPI StartProfile(PROFILE_CONTROL_LEVEL level, unsigned int id);
PROFILE_COMMAND_STATUS PROFILERAPI StopProfile(PROFILE_CONTROL_LEVEL level, unsigned int id);
PROFILE_COMMAND_STATUS PROFILERAPI SuspendProfile(PROFILE_CONTROL_LEVEL level, unsigned int id);
PROFILE_COMMAND_STATUS PROFILERAPI ResumeProfile(PROFILE_CONTROL_LEVEL level, unsigned int id);

/* A mark cuts the data of every thread. marker is above 0; text has up to 255 characters. */
PROFILE_COMMAND_STATUS PROFILERAPI MarkProfile(long marker);
PROFILE_COMMAND_STATUS PROFILERAPI CommentMarkProfileA(long marker, const char *text);
PROFILE_COMMAND_STATUS PROFILERAPI CommentMarkProfileW(long marker, const wchar_t *text);

/* The same, with a value of the caller's that is kept beside the mark's own time. */
PROFILE_COMMAND_STATUS PROFILERAPI CommentMarkAtProfileA(int64_t timestamp, long marker,
							 const char *text);
PROFILE_COMMAND_STATUS PROFILERAPI CommentMarkAtProfileW(int64_t timestamp, long marker,
							 const wchar_t *text);

/* Reports merge processes, and threads, of one name. Up to 31 characters; the first name stands. */
PROFILE_COMMAND_STATUS PROFILERAPI NameProfileA(const char *text, PROFILE_CONTROL_LEVEL level,
						unsigned int id);
PROFILE_COMMAND_STATUS PROFILERAPI NameProfileW(const wchar_t *text, PROFILE_CONTROL_LEVEL level,
						unsigned int id);

#ifdef UNICODE
#define CommentMarkProfile CommentMarkProfileW
#define CommentMarkAtProfile CommentMarkAtProfileW
#define NameProfile NameProfileW
#else
#define CommentMarkProfile CommentMarkProfileA
#define CommentMarkAtProfile CommentMarkAtProfileA
#define NameProfile NameProfileA
#endif

#ifdef VSPERF_TOKENS
/* For interpreters. A token is any pointer-sized value that stands for a function, module or file.
 */
void PROFILERAPI EnterFunction(void *function, void *module);
void PROFILERAPI ExitFunction(void *function, void *module);
PROFILE_COMMAND_STATUS PROFILERAPI NameToken(void *token, const wchar_t *name);
PROFILE_COMMAND_STATUS PROFILERAPI SourceLine(void *function, void *file, unsigned int line);
#endif

#ifdef __cplusplus
}
#endif

#endif
