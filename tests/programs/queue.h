/* What the lab's broker and consumer share. Both take their settings from the environment. */
#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "work.h"

#define BATCH_BYTES 16384
#define REPLY_BYTES 64

/* The first byte on a connection says what it is for. */
enum service {
	SERVICE_PUSH = 'p',   /* batches come as they are due */
	SERVICE_POLL = 'l',   /* each byte sent asks for one, and is answered when one is due */
	SERVICE_LOOKUP = 'k', /* each byte sent gets a reply */
};

INLINE double setting(const char *name, double otherwise)
{
	const char *text = getenv(name);

	return text ? strtod(text, NULL) : otherwise;
}

INLINE void pause_s(double seconds)
{
	if (seconds > 0)
		usleep((useconds_t)(seconds * 1e6));
}

INLINE struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)port),
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

INLINE int without_delay(int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return fd;
}

INLINE void begin_thread(void *(*run)(void *), long argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)argument))
		exit(1);
}
