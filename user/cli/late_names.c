#include "cli/late_names.h"

#include <errno.h>
#include <fts.h>

#include "base/log.h"
#include "base/spawn.h"
#include "runtimes/runtimes.h"
#include "symbols/binary.h"
#include "symbols/sections.h"
#include "symbols/source.h"

static struct late_file *file_for(struct late_names *names, const char *build_id)
{
	uint32_t id = intern_add(&names->ids, build_id, strlen(build_id), NULL);

	vec_extend(&names->files, id);
	return &names->files.items[id - 1];
}

/* A stripped binary has the build ID of its debug file, so keep whichever says more. */
static void consider(struct late_names *names, const char *path)
{
	AUTO_CLOSE int fd = open_regular(NULL, path);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	struct build_id id = build_id_of(elf);
	GElf_Shdr header;
	int worth = *id.hex ? 2 * has_dwarf(elf) + !!section_named(elf, ".symtab", &header) : 0;
	struct late_file *file = worth ? file_for(names, id.hex) : NULL;

	if (file && worth > file->worth) {
		free(file->path);
		*file = (struct late_file){ alloc_text(path), worth };
	}
	elf_end(elf);
}

int late_names_index(struct late_names *names, struct error *err)
{
	elf_version(EV_CURRENT);
	vec_each (folder, &names->folders) {
		FTS *tree = access(*folder, R_OK) ? NULL
						  : fts_open((char *[]){ (char *)*folder, NULL },
							     FTS_LOGICAL, NULL);

		if (!tree)
			return fail(err, errno, "cannot read --symbols %s: %m", *folder);
		for (const FTSENT *entry; (entry = fts_read(tree));)
			if (entry->fts_info == FTS_F)
				consider(names, entry->fts_path);
		fts_close(tree);
	}
	return 0;
}

static void ask_debuginfod(struct late_names *names, const char *build_id)
{
	bool is_hex = !build_id[strspn(build_id, "0123456789abcdef")];
	AUTO_FREE char *path = is_hex ? program_output((char *[]){ "debuginfod-find", "debuginfo",
								   (char *)build_id, NULL })
				      : NULL;

	if (path) {
		consider(names, path);
	} else if (is_hex && errno == ENOENT) {
		log_warning(
			"--debuginfod needs the program debuginfod-find; install the package debuginfod");
		names->uses_debuginfod = false;
	}
}

static void name_frames(struct catalog *catalog, uint32_t module, const struct binary *binary,
			struct source *source)
{
	struct place places[MAX_INLINE_DEPTH];

	for (uint32_t i = 1; i < catalog->frames.count; i++) {
		struct catalog_frame frame = catalog->frames.items[i];
		struct catalog_function function = catalog->functions.items[frame.function];

		if (function.module != module)
			continue;

		uint64_t address = function.start + frame.offset;
		struct function_info info = binary_function_at(binary, address);
		AUTO_FREE char *folded = binary_folded_name(binary, info.start);
		size_t count = source && !frame.location_count && !folded
				       ? source_places(source, address, places)
				       : 0;

		info.name = folded ?: info.name;
		if (!*function.name && *info.name)
			catalog_move_frame(catalog, i,
					   (struct catalog_function){ module, info.name, info.file,
								      info.start,
								      info.size_bytes });
		for (size_t depth = 0; depth < count; depth++)
			catalog_add_location(catalog, i,
					     &(struct record_place){ 0, depth, places[depth].name,
								     places[depth].file,
								     places[depth].line });
	}
}

static bool name_module(struct catalog *catalog, uint32_t module, const char *path)
{
	AUTO_CLOSE int fd = open_regular(NULL, path);
	struct error err = { .message = "it cannot be opened" };
	CLEANUP(binary_cleanup)
	struct binary *binary =
		fd < 0 ? NULL
		       : binary_open(fd, &(struct debug_search){ open_regular, NULL, path },
				     &runtimes_inspector, &err);

	if (!binary) {
		log_warning("no names from %s: %s", path, err.message);
		return false;
	}

	struct dwarf_files files = binary_take_dwarf(binary);
	CLEANUP(source_cleanup) struct source *source = source_open(files.fd, files.shared_fd);

	name_frames(catalog, module, binary, source);
	return true;
}

void late_names_apply(void *context, struct catalog *catalog)
{
	struct late_names *names = context;

	for (uint32_t i = 1; i < catalog->modules.count; i++) {
		const char *build_id = catalog->modules.items[i].build_id;

		if (*build_id && !file_for(names, build_id)->path && names->uses_debuginfod)
			ask_debuginfod(names, build_id);
		if (*build_id && file_for(names, build_id)->path)
			names->has_named |=
				name_module(catalog, i, file_for(names, build_id)->path);
	}
}

void late_names_release(struct late_names *names)
{
	vec_each (file, &names->files)
		free(file->path);
	vec_free(&names->files);
	vec_free(&names->folders);
	intern_free(&names->ids);
}
