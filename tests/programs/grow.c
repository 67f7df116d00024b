/* grow LIBRARY FILE: loads the library, fills 10 MiB itself, and reads 20 MiB of the file. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "work.h"

#define MIB (1L << 20)

static DISTINCT void fill_table(void)
{
	volatile char *table = malloc(10 * MIB);

	for (long i = 0; i < 10 * MIB; i += 4096)
		table[i] = 1;
}

static DISTINCT void read_model(const char *path)
{
	volatile char *model =
		mmap(NULL, 20 * MIB, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);

	for (long i = 0; i < 20 * MIB; i += 4096)
		(void)model[i];
}

int main(int argc, char **argv)
{
	if (argc < 3 || !dlopen(argv[1], RTLD_NOW))
		return 1;
	fill_table();
	read_model(argv[2]);
	return 0;
}
