/* phases: the thread "first" runs alpha for half a second, then "second" runs beta as long. */
#include <pthread.h>

#include "work.h"

static DISTINCT void *alpha(void *name)
{
	pthread_setname_np(pthread_self(), name);
	burn(0.5);
	return NULL;
}

static DISTINCT void *beta(void *name)
{
	pthread_setname_np(pthread_self(), name);
	burn(0.5);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, alpha, "first");
	pthread_join(thread, NULL);
	pthread_create(&thread, NULL, beta, "second");
	return pthread_join(thread, NULL);
}
