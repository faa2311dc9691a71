/* Reaches processes that are in other pid, time, network or user namespaces than the monitor. */
#ifndef COLLECTOR_MONITOR_OS_NAMESPACES_H
#define COLLECTOR_MONITOR_OS_NAMESPACES_H

#include "collector/protocol/arena.h"

/* What tells one namespace of a kind, such as "net", from another. 0 if it is not known. */
uint64_t namespace_of(uint32_t tid, const char *kind);

/* Answer whatever questions are waiting; see questions.h. */
void namespaces_answer(struct questions *questions);

/* How far a process's CLOCK_MONOTONIC is ahead of the monitor's. False if that is not known. */
bool namespace_clock_offset(uint32_t pid, int64_t *offset_ns);

/* A Unix socket of this type in the thread's network namespace, or -1. */
int namespace_socket(uint32_t tid, int type);
/* Listen on a bound socket so that those who connect see this user. That takes CAP_SETUID. */
bool listen_as_user(int fd, uint32_t uid);

#endif
