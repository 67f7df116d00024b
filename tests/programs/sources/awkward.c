/* Functions whose calls a probe at the entry would count wrongly. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

volatile int sink;

/* The compiler inlines the test into callers here, and leaves the rest as split.part.0. */
int split(int value);
int split(int value)
{
	if (__builtin_expect(value != 0, 1))
		return value;
	printf("%d %d\n", sink, sink);
	printf("%d %d\n", sink, sink);
	printf("%d %d\n", sink, sink);
	return 0;
}

static void *outlive_main(void *unused)
{
	int (*volatile whole)(int) = split;
	const char *volatile text = "text";

	usleep(100000);
	for (int i = 0; i < 100; i++)
		sink += split(sink + 1) + whole(1) + (int)(strlen(text) + strlen(text)) +
			getppid() - getppid();
	return unused;
}

int main(void)
{
	pthread_t thread;

	split(sink);
	pthread_create(&thread, NULL, outlive_main, NULL);
	pthread_exit(NULL);
}
