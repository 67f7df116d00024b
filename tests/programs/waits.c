/* waits SECONDS: each thread spends that long in one kind of wait, in a function named for it. */
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "work.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int sockets[2], polled[2], piped[2];
static double seconds;

static DISTINCT void nap(void)
{
	usleep((useconds_t)(seconds * 1e6));
	NO_TAIL_CALL();
}

static DISTINCT void take_lock(void)
{
	pthread_mutex_lock(&mutex);
	NO_TAIL_CALL();
}

static DISTINCT void await_socket(void)
{
	if (read(sockets[0], &(char){ 0 }, 1) != 1)
		abort();
}

static DISTINCT void await_event(void)
{
	poll(&(struct pollfd){ .fd = polled[0], .events = POLLIN }, 1, -1);
	NO_TAIL_CALL();
}

static DISTINCT void await_pipe(void)
{
	if (read(piped[0], &(char){ 0 }, 1) != 1)
		abort();
}

static const struct job {
	const char *name;
	void (*wait)(void);
} jobs[] = {
	{ "sleep", nap },        { "lock", take_lock },   { "network", await_socket },
	{ "poll", await_event }, { "other", await_pipe },
};

#define JOBS (sizeof(jobs) / sizeof(jobs[0]))

static void *run(void *context)
{
	const struct job *job = context;

	pthread_setname_np(pthread_self(), job->name);
	job->wait();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[JOBS];

	seconds = number_argument(argc, argv, 1, 1);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) || pipe(polled) || pipe(piped))
		return 1;
	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < JOBS; i++)
		pthread_create(&threads[i], NULL, run, (void *)&jobs[i]);
	pthread_join(threads[0], NULL);
	pthread_mutex_unlock(&mutex);
	if (write(sockets[1], "", 1) + write(polled[1], "", 1) + write(piped[1], "", 1) != 3)
		return 1;
	for (size_t i = 1; i < JOBS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
