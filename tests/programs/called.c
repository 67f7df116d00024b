/*
 * called [hot|fork]: makes a known number of calls, with enough work in each to be sampled.
 *   leaf 400 (300 from often, 100 from seldom); nested 100 and 400 from itself;
 *   ping 300 and pong 300, in a cycle that is entered 100 times; the C library's getppid 100.
 * With `hot`, it then calls tiny 20 million times. With `fork`, three children do it all as well.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static volatile long sink;

static DISTINCT void leaf(void)
{
	steps(300000);
	getpid();
	NO_TAIL_CALL();
}

static DISTINCT void often(void)
{
	for (int i = 0; i < 3; i++)
		leaf();
	NO_TAIL_CALL();
}

static DISTINCT void seldom(void)
{
	leaf();
	NO_TAIL_CALL();
}

static DISTINCT void nested(int depth)
{
	steps(30000);
	if (depth)
		nested(depth - 1);
	NO_TAIL_CALL();
}

static void pong(int left);

static DISTINCT void ping(int left)
{
	steps(30000);
	pong(left);
	NO_TAIL_CALL();
}

static DISTINCT void pong(int left)
{
	steps(30000);
	if (left)
		ping(left - 1);
	NO_TAIL_CALL();
}

static DISTINCT void tiny(void)
{
	sink++;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	for (int i = 0; strcmp(mode, "fork") == 0 && i < 3 && fork(); i++)
		wait(NULL);
	for (int i = 0; i < 100; i++) {
		often();
		seldom();
		nested(4);
		ping(2);
		sink += getppid();
	}
	for (int i = 0; strcmp(mode, "hot") == 0 && i < 20000000; i++)
		tiny();
	return 0;
}
