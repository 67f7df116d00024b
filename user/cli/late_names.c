#include "cli/late_names.h"

#include "base/log.h"
#include "runtimes/runtimes.h"
#include "symbols/binary.h"
#include "symbols/debug_package.h"
#include "symbols/source.h"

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
		const char *path = store_symbols(&names->store, catalog->modules.items[i].build_id);

		if (path)
			names->has_named |= name_module(catalog, i, path);
	}
}

void late_names_suggest(struct profile *profile)
{
	vec_each (module, &profile->unnamed) {
		AUTO_FREE char *package = debug_package_of(module->path, module->build_id);

		module->debug_package = package ? intern_printable(&profile->texts, package) : NULL;
	}
}
