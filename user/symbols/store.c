#include "symbols/store.h"

#include <errno.h>
#include <fts.h>

#include "base/log.h"
#include "base/spawn.h"
#include "symbols/sections.h"
#include "symbols/source.h"

static struct stored_files *files_of(struct symbol_store *store, const char *build_id)
{
	uint32_t id = intern_add(&store->ids, build_id, strlen(build_id), NULL);

	vec_extend(&store->files, id);
	return &store->files.items[id - 1];
}

/* A stripped binary has the build ID of its debug file, so keep whichever says more. */
static void consider(struct symbol_store *store, const char *path)
{
	AUTO_CLOSE int fd = open_regular(NULL, path);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	struct build_id id = build_id_of(elf);
	struct stored_files *files = *id.hex ? files_of(store, id.hex) : NULL;
	GElf_Shdr header;
	int worth = files ? 2 * has_dwarf(elf) + !!section_named(elf, ".symtab", &header) : 0;

	if (files && worth > files->worth) {
		files->symbols = intern_text(&store->paths, path);
		files->worth = worth;
	}
	if (files && section_named(elf, ".text", &header))
		files->code = intern_text(&store->paths, path);
	elf_end(elf);
}

int store_index(struct symbol_store *store, struct error *err)
{
	elf_version(EV_CURRENT);
	vec_each (folder, &store->folders) {
		FTS *tree = access(*folder, R_OK) ? NULL
						  : fts_open((char *[]){ (char *)*folder, NULL },
							     FTS_LOGICAL, NULL);

		if (!tree)
			return fail(err, errno, "cannot read --symbols %s: %m", *folder);
		for (const FTSENT *entry; (entry = fts_read(tree));)
			if (entry->fts_info == FTS_F)
				consider(store, entry->fts_path);
		fts_close(tree);
	}
	return 0;
}

static const char *ask_debuginfod(struct symbol_store *store, const char *kind,
				  const char *build_id, const char *source)
{
	if (!store->uses_debuginfod || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
		return NULL;

	AUTO_FREE char *path = program_output((char *[]){ "debuginfod-find", (char *)kind,
							  (char *)build_id, (char *)source, NULL });

	if (!path && errno == ENOENT) {
		log_warning(
			"--debuginfod needs the program debuginfod-find; install the package debuginfod");
		store->uses_debuginfod = false;
	}
	return path ? intern_text(&store->paths, path) : NULL;
}

const char *store_symbols(struct symbol_store *store, const char *build_id)
{
	const char *fetched = files_of(store, build_id)->symbols
				      ? NULL
				      : ask_debuginfod(store, "debuginfo", build_id, NULL);

	if (fetched)
		consider(store, fetched);
	return files_of(store, build_id)->symbols;
}

const char *store_code(struct symbol_store *store, const char *build_id)
{
	const char *fetched = files_of(store, build_id)->code
				      ? NULL
				      : ask_debuginfod(store, "executable", build_id, NULL);

	if (fetched)
		consider(store, fetched);
	return files_of(store, build_id)->code;
}

const char *store_source(struct symbol_store *store, const char *build_id, const char *path)
{
	return *path == '/' ? ask_debuginfod(store, "source", build_id, path) : NULL;
}

void store_release(struct symbol_store *store)
{
	vec_free(&store->files);
	vec_free(&store->folders);
	intern_free(&store->ids);
	intern_free(&store->paths);
}
