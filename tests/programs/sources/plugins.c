/* With -DPLUGIN=NAME, a library that works in NAME. Otherwise: loads and unloads each argument. */
#include <dlfcn.h>

#include "../work.h"

#ifdef PLUGIN
static __attribute__((constructor)) void PLUGIN(void)
{
	burn(0.2);
}
#else
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		dlclose(dlopen(argv[i], RTLD_NOW));
	return 0;
}
#endif
