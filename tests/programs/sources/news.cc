// Each function named keep_* leaves 1 MB a round behind, and drop_* nothing. An operator new throws
// in each round, which would abort the program if its return address had been changed.
#include <cstdio>
#include <cstring>
#include <new>
#include <string>
#include <unistd.h>
#include <vector>

struct Plain {
	char bytes[50000];
};

struct alignas(64) Aligned {
	char bytes[49984];
};

static void *volatile last;
static volatile size_t too_much = 1ULL << 60;

#define EACH_BLOCK(name, statement)                                                                \
	extern "C" __attribute__((noinline)) void name()                                           \
	{                                                                                          \
		for (volatile int i = 0; i < 20; i = i + 1)                                        \
			statement;                                                                 \
	}

EACH_BLOCK(keep_object, last = new Plain)
EACH_BLOCK(keep_array, last = new char[50000])
EACH_BLOCK(keep_aligned, last = new Aligned)
EACH_BLOCK(keep_nothrow, last = new (std::nothrow) Plain)
EACH_BLOCK(drop_vector, last = std::vector<char>(50000).data())
EACH_BLOCK(drop_array, delete[] static_cast<char *>(last = new char[50000]))

int main()
{
	int thrown = 0;

	for (int round = 0; round < 10; round++) {
		keep_object();
		keep_array();
		keep_aligned();
		keep_nothrow();
		drop_vector();
		drop_array();
		try {
			last = new char[too_much];
		} catch (const std::bad_alloc &) {
			thrown++;
		}
		usleep(60000);
	}
	std::printf("%d\n", thrown);
}
