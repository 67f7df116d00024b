#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <sys/stat.h>

#include "base/random.h"
#include "profile/names.h"
#include "support/shell.h"
#include "symbols/binary.h"
#include "symbols/kallsyms.h"

SCRATCH_SUITE(symbols);

static const char *name_at(const struct symtab *table, uint64_t address)
{
	const struct symbol *symbol = symtab_find(table, address);

	return symbol ? symtab_text(table, symbol->name) : "";
}

Test(symbols, sizes_are_respected_and_the_plainest_alias_wins)
{
	CLEANUP(symtab_free) struct symtab table = {};

	symtab_add(&table, "__libc_malloc", 0, 100, 50, BINDING_GLOBAL);
	symtab_add(&table, "malloc@@GLIBC_2.2.5", 0, 100, 50, BINDING_WEAK);
	symtab_add(&table, "inner", 0, 110, 10, BINDING_LOCAL);
	symtab_add(&table, "label", 0, 130, 0, BINDING_GLOBAL);
	symtab_seal(&table);
	cr_assert_str_empty(name_at(&table, 99));
	cr_assert_str_eq(name_at(&table, 100), "malloc");
	cr_assert_str_eq(name_at(&table, 119), "inner");
	cr_assert_str_eq(name_at(&table, 149), "malloc");
	cr_assert_str_empty(name_at(&table, 150));
}

Test(symbols, the_kernels)
{
	CLEANUP(symtab_free) struct symtab table = {}, hidden = {};

	must("printf '1000 T _stext\\n1000 t first\\n10f0 T __pfx_next\\n1100 T next\\n1200 T _etext\\n1300 D data\\n9000 t mod\\t[nvme]\\n' >kallsyms");
	must("sed 's/^..../0000/' kallsyms >hidden");
	kallsyms_load(&table, "kallsyms");
	kallsyms_load(&hidden, "hidden");
	cr_assert_str_eq(name_at(&table, 0x1000), "first");
	cr_assert_str_eq(name_at(&table, 0x11ff), "next");
	cr_assert_str_empty(name_at(&table, 0x1300));
	cr_assert_str_eq(name_at(&table, 0x9010), "mod");
	cr_assert_eq(hidden.symbols.count, 0);
}

Test(symbols, a_mangled_bomb_is_left_mangled)
{
	const char *symbol = "_Z1fI1AIiiE";

	/* Each argument is a pair of the one before. */
	for (int i = 1; i < 36; i++)
		symbol = fmt("%sS0_IS%c_S%c_E", symbol, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i],
			     "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
	symbol = fmt("%sEvv", symbol);
	cr_assert_str_eq(keep(name_demangled("_Z1fI1AIiiES0_IS1_S1_EEvv")),
			 "void f<A<int, int>, A<A<int, int>, A<int, int> > >()");
	cr_assert_str_eq(keep(name_demangled(symbol)), symbol);
}

Test(symbols, a_scrambled_elf_file_is_survived)
{
	uint64_t seed = 7;
	struct stat status;
	int opened = 0;

	__lsan_disable(); /* libelf 0.188 leaks the bytes of some malformed sections */
	must("cp \"$(which shares)\" scrambled");

	AUTO_CLOSE int fd = open("scrambled", O_RDWR);

	cr_assert(fd >= 0 && !fstat(fd, &status));
	for (int round = 0; round < 3000; round++) {
		off_t at = (off_t)(random_next(&seed) % (uint64_t)(status.st_size - 4)) & ~3;
		uint32_t before, after = (uint32_t)(random_next(&seed) >> random_next(&seed) % 64);
		struct error err;

		cr_assert(pread(fd, &before, 4, at) == 4 && pwrite(fd, &after, 4, at) == 4);

		CLEANUP(binary_cleanup) struct binary *binary = binary_open(fd, &err);

		for (uint64_t address = 0x1000; binary && address < 0x1300; address += 32) {
			binary_function_at(binary, address);
			free(binary_frame_at(binary, address));
		}
		opened += binary != NULL;
		cr_assert_eq(pwrite(fd, &before, 4, at), 4);
	}
	assert_between(opened, 2500, 3000);
}
