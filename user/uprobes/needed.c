#include "uprobes/needed.h"

#include <libgen.h>

#include "arch/arch.h"
#include "base/text.h"
#include "symbols/debug_file.h"
#include "symbols/sections.h"

#define MAX_FILES 256
#define PRELOAD   "LD_PRELOAD="
#define USUAL_FOLDERS                                                                              \
	"/usr/local/lib:/lib/" ARCH_TRIPLET ":/usr/lib/" ARCH_TRIPLET ":/lib64:/usr/lib64:/usr/lib"

static bool add_path(struct intern *paths, const char *path, int mode)
{
	AUTO_FREE char *real = access(path, mode) ? NULL : realpath(path, NULL);

	if (real && paths->members.count < MAX_FILES)
		intern_text(paths, real);
	return real;
}

static void add_first(struct intern *paths, const char *name, const char *folders,
		      const char *origin, int mode)
{
	AUTO_FREE char *copy = alloc_text(folders);
	bool is_found = strchr(name, '/');

	if (is_found)
		add_path(paths, name, mode);
	for (char *rest = copy; rest && !is_found;) {
		const char *folder = strsep(&rest, ":");
		bool is_relative =
			text_starts(folder, "$ORIGIN") || text_starts(folder, "${ORIGIN}");
		AUTO_FREE char *path =
			alloc_printf("%s%s/%s", is_relative ? origin : "",
				     is_relative ? strchrnul(folder, '/') : folder, name);

		is_found = *folder && add_path(paths, path, mode);
	}
}

static void add_libraries(struct intern *paths, Elf *elf, const char *path)
{
	AUTO_FREE char *copy = alloc_text(path);
	const char *origin = dirname(copy), *early = "", *late = "";
	GElf_Shdr header;
	Elf_Data *data = section_data(section_named(elf, ".dynamic", &header));
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
			*(entry.d_tag == DT_RPATH ? &early : &late) =
				elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "";

	AUTO_FREE char *folders = alloc_printf("%s:%s:%s:" USUAL_FOLDERS, early,
					       getenv("LD_LIBRARY_PATH") ?: "", late);

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED)
			add_first(paths, elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "?",
				  folders, origin, R_OK);
}

static void add_preloaded(struct intern *paths, const char *list)
{
	AUTO_FREE char *names = alloc_text(list);

	for (char *rest = names, *name; (name = strsep(&rest, " :"));)
		if (*name)
			add_first(paths, name, USUAL_FOLDERS, "", R_OK);
}

void needed_by_command(char *const *argv, struct intern *paths)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";

	add_preloaded(paths, getenv("LD_PRELOAD") ?: "");
	/* Any word may name the real program, as it does after env, taskset or sh -c. */
	for (; *argv; argv++) {
		AUTO_FREE char *words = alloc_text(*argv);

		add_first(paths, *argv, folders, "", X_OK);
		for (char *rest = words, *word; (word = strsep(&rest, " \t\n;&|()"));)
			if (text_starts(word, PRELOAD))
				add_preloaded(paths, word + strlen(PRELOAD));
			else if (*word)
				add_first(paths, word, folders, "", X_OK);
	}
	elf_version(EV_CURRENT);
	for (uint32_t id = 1; id <= paths->members.count; id++) {
		AUTO_CLOSE int fd = open_regular(NULL, intern_get(paths, id));
		Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);

		if (elf_kind(elf) == ELF_K_ELF)
			add_libraries(paths, elf, intern_get(paths, id));
		elf_end(elf);
	}
}
