/* Connects to the monitor, checks that it is this user's, and takes what it sends. */
#include "collector/runtime/core/connection.h"

#include <errno.h>
#include <fcntl.h>

enum { JOIN_TIMEOUT_S = 30 };

static bool connect_to_monitor(long fd, const char *session)
{
	struct sockaddr_un address;
	uint32_t uid = (uint32_t)system_call(SYS_geteuid);
	socklen_t length = vsperf_session_address(&address, uid, session);
	struct timeval to_connect = { .tv_sec = CONNECT_TIMEOUT_S };
	struct timeval to_join = { .tv_sec = JOIN_TIMEOUT_S };
	struct ucred peer = { .uid = ~uid };
	socklen_t peer_bytes = sizeof(peer);

	system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &to_connect, sizeof(to_connect));
	return length && !system_call(SYS_connect, fd, &address, length) &&
	       !system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) &&
	       peer.uid == uid &&
	       !system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &to_join, sizeof(to_join));
}

static int ask(long fd, enum request_type type, struct join_reply *reply)
{
	struct request_head request = { PROTOCOL_VERSION, type };
	union {
		struct cmsghdr header;
		int words[CMSG_SPACE(sizeof(int)) / sizeof(int)];
	} control = { 0 };
	struct iovec data = { reply, sizeof(*reply) };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	long size;

	if (system_call(SYS_sendto, fd, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -1;
	do
		size = system_call(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC);
	while (size == -EINTR);
	if (size != sizeof(*reply) || control.header.cmsg_type != SCM_RIGHTS)
		return -1;
	return control.words[CMSG_LEN(0) / sizeof(int)];
}

int vsperf_request(const char *session, enum request_type type, struct join_reply *reply)
{
	long fd = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	int received;

	if (fd < 0)
		return -1;
	received = connect_to_monitor(fd, session) ? ask(fd, type, reply) : -1;
	system_call(SYS_close, fd);
	/* The limit on descriptors may have room for only one at a time. */
	if (received < 0 && reply->arena_path[0] && reply->pid == system_call(SYS_getpid))
		received = (int)system_call(SYS_openat, AT_FDCWD, reply->arena_path,
					    O_RDWR | O_CLOEXEC);
	return received < 0 ? -1 : received;
}
