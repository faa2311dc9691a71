/*
 * The keys of a file's property records, for the monitor and the reports. They are a part of the
 * format (docs/format.md), so none may change. A key may occur more than once in a file.
 */
#ifndef LIBVSP_PROPERTIES_H
#define LIBVSP_PROPERTIES_H

/* What made the recording, where, and of what. */
#define PROPERTY_RECORDER "recorder"
#define PROPERTY_HOST "host"
#define PROPERTY_MACHINE "machine"
#define PROPERTY_CLOCK "clock"
#define PROPERTY_COMMAND "command"
#define PROPERTY_ATTACH "attach" /* the pid of a process that was running already */

/* "count" or "sample", whose times come from samples. A trace has none. */
#define PROPERTY_MODE "mode"
/* Where samples came from, "perf" or "timer", and the CPU nanoseconds asked for between them. */
#define PROPERTY_SAMPLER "sampler"
#define PROPERTY_INTERVAL "interval"

/* The options that chose what was recorded. */
#define PROPERTY_INCLUDE "include"
#define PROPERTY_EXCLUDE "exclude"
#define PROPERTY_TRIGGER "trigger"
#define PROPERTY_MAX_OVERHEAD "maxoverhead"
#define PROPERTY_EXCLUDE_SMALL_FUNCS "excludesmallfuncs"
#define PROPERTY_MANAGED "managed"
#define PROPERTY_LIBCALLS "libcalls" /* the path of a module whose library calls had probes */
#define PROPERTY_VSINSTR "vsinstr"   /* an option that vsinstr left in a module */

/* The measures that were asked for. A recording without one does not know them. */
#define PROPERTY_ALLOCS "allocs"
#define PROPERTY_LOCKS "locks"
#define PROPERTY_COUNTER "counter" /* a counter's name */
#define PROPERTY_CAPTURE "capture" /* a FuncSpec whose arguments and results are there */

/* The bytes that /maxsize allowed, and why recording stopped early: "maxsize" or "disk". */
#define PROPERTY_MAX_SIZE "maxsize"
#define PROPERTY_STOPPED "stopped"

/* What a flight recorder says of a snapshot. */
#define PROPERTY_KEEP "keep"	      /* the window's limits, in words */
#define PROPERTY_SNAPSHOT "snapshot"  /* its number, or "last" for the one at the session's end */
#define PROPERTY_CAUSE "cause"	      /* why it was written, in words */
#define PROPERTY_DROPPED "dropped"    /* nanoseconds of the session before its time 0, if any */
#define PROPERTY_SLOW_CALL "slowcall" /* the function whose call lies between these two marks: */
#define MARK_SLOW_CALL_BEGINS "slow call begins"
#define MARK_SLOW_CALL_ENDS "slow call ends"

/* What a file that was made from others says of them. */
#define PROPERTY_CUT "cut"	   /* the options of vsptool cut */
#define PROPERTY_DAMAGE "damage"   /* the first thing that its source had lost */
#define PROPERTY_SESSION "session" /* the id of a recording that it holds, beside its header's */

#endif
