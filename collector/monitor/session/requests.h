/* What vsperfcmd and a monitor say to each other. */
#ifndef COLLECTOR_MONITOR_SESSION_REQUESTS_H
#define COLLECTOR_MONITOR_SESSION_REQUESTS_H

#include "collector/protocol/arena.h"

enum command_type {
	REQUEST_GLOBAL = REQUEST_FIRST_COMMAND,
	REQUEST_PROCESS,
	REQUEST_THREAD,
	REQUEST_MARK,
	REQUEST_AUTOMARK,
	REQUEST_LAUNCH,
	REQUEST_STATUS,
	REQUEST_DETACH,
	REQUEST_SHUTDOWN,
	REQUEST_SNAPSHOT,
	REQUEST_ATTACH, /* the text is a list of pids */
	REQUEST_DURATION,
};

enum { REQUEST_TEXT_BYTES = 4096, REPLY_TEXT_BYTES = 1 << 16 };

struct request {
	struct request_head head;
	uint64_t number; /* an id, a marker, milliseconds, or for a duration nanoseconds */
	uint64_t on;
	char text[REQUEST_TEXT_BYTES], command[REQUEST_TEXT_BYTES];
};

/* The reply to REQUEST_LAUNCH, if the program is to be started without the runtime. */
#define LAUNCH_PLAINLY "plainly"

/* A reply is one of these bytes, followed by lines of text. */
enum reply_code { REPLY_DONE = 'D', REPLY_FAILED = 'F', REPLY_WAITING = 'W' };

#endif
