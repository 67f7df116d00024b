/* jit SCRIPT: generates a loop, has the shell script write its map ($1 PID, $2 address), and runs
 * it. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../work.h"

static const char loop[] = "\x55\x48\x89\xe5"     /* push %rbp; mov %rsp, %rbp */
			   "\x48\xff\xcf\x75\xfb" /* 1: dec %rdi; jnz 1b */
			   "\x5d\xc3";            /* pop %rbp; ret */

int main(int argc, char **argv)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char command[256];

	memcpy(code, loop, sizeof(loop));
	for (int i = 1; i < argc; i++) {
		snprintf(command, sizeof(command), "sh %s %d %lx", argv[i], getpid(),
			 (unsigned long)code);
		if (system(command))
			return 1;
		for (double end = thread_cpu_s() + 0.5; thread_cpu_s() < end;)
			((void (*)(long))code)(1000000);
	}
	return 0;
}
