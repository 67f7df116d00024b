#include "profile/translate.h"

#include "base/text.h"
#include "profile/names.h"

/* The source file by which functions of one name in one module are told apart. */
struct home {
	const char *file;
	bool is_whole; /* it is that of the function itself, not of a piece */
	bool is_ambiguous;
};

struct translation {
	struct builder *builder;
	const struct catalog *catalog;
	struct intern symbols, home_keys;
	const char **bases; /* each function's symbol without the suffix of a piece */
	VEC(struct home) homes;
	uint32_t *by_function, *by_frame,
		*by_location; /* the profile's function plus one, or 0 if not yet known */
};

static struct home *home_of(struct translation *translation, uint32_t module, const char *base)
{
	return intern_row(&translation->home_keys, &translation->homes, module, (uintptr_t)base);
}

static const char *base_of(struct translation *translation, const struct catalog_module *module,
			   const char *symbol)
{
	bool is_compiled = module->kind != MODULE_GENERATED && module->kind != MODULE_INTERPRETED;
	size_t length = is_compiled ? symbol_base_length(symbol) : strlen(symbol);

	return intern_get(&translation->symbols,
			  intern_add(&translation->symbols, symbol, length, NULL));
}

static void find_homes(struct translation *translation)
{
	const struct catalog *catalog = translation->catalog;

	for (size_t i = 0; i < catalog->functions.count; i++) {
		const struct catalog_function *function = &catalog->functions.items[i];
		const char *base = translation->bases[i] = base_of(
			translation, &catalog->modules.items[function->module], function->name);
		struct home *home = home_of(translation, function->module, base);
		bool is_whole = text_equal(base, function->name);

		if (!home->file || is_whole > home->is_whole)
			*home = (struct home){ function->file, is_whole, false };
		else if (is_whole == home->is_whole)
			home->is_ambiguous |= home->file != function->file;
	}
}

struct translation *translation_new(struct builder *builder, const struct catalog *catalog)
{
	struct translation *translation = alloc_zeroed(1, sizeof(*translation));

	translation->builder = builder;
	translation->catalog = catalog;
	translation->bases = alloc_zeroed(catalog->functions.count, sizeof(*translation->bases));
	translation->by_function = alloc_zeroed(catalog->functions.count, sizeof(uint32_t));
	translation->by_frame = alloc_zeroed(
		builder->options->by_address ? catalog->frames.count : 0, sizeof(uint32_t));
	translation->by_location = alloc_zeroed(catalog->locations.count, sizeof(uint32_t));
	find_homes(translation);
	return translation;
}

uint32_t translation_depth(const struct translation *translation, uint32_t frame)
{
	const struct profile_options *options = translation->builder->options;

	return options->no_inline || options->as_summary
		       ? 1
		       : MAX(translation->catalog->frames.items[frame].location_count, 1);
}

/*
 * A piece is always a local symbol, even of a global function; an inlined call is no symbol at all.
 */
static const char *file_of(struct translation *translation, const struct catalog_function *function,
			   bool is_inlined, bool is_piece)
{
	const struct home *home = home_of(translation, function->module, function->name);

	if (!home->file || home->is_ambiguous)
		return function->file;
	return is_inlined || (is_piece && !*home->file) ? home->file : function->file;
}

static struct origin origin_of(struct builder *builder, const struct catalog_function *function,
			       const struct catalog_module *module, bool is_whole)
{
	return (struct origin){ builder_text(builder, module->path),
				builder_text(builder, module->build_id), function->start,
				is_whole && *function->name ? function->size_bytes : 0,
				module->kind };
}

static uint32_t describe(struct translation *translation, const struct catalog_frame *frame,
			 const struct catalog_location *location, uint32_t level)
{
	struct builder *builder = translation->builder;
	struct catalog_function recorded = translation->catalog->functions.items[frame->function];
	bool is_inlined = level && location;
	const struct catalog_module *module = &translation->catalog->modules.items[recorded.module];
	const char *full_name = is_inlined ? location->name : recorded.name;
	bool is_interpreted = module->kind == MODULE_INTERPRETED,
	     is_in_file = module->kind == MODULE_PROGRAM || module->kind == MODULE_LIBRARY,
	     by_line = builder->options->by_line && location && location->line;

	recorded.name = base_of(translation, module, full_name);
	recorded.file = is_inlined ? "" : recorded.file;

	AUTO_FREE char *symbol = name_symbol(&recorded, module);
	AUTO_FREE char *plain =
		builder->options->no_demangle ? alloc_text(symbol) : name_demangled(symbol);
	AUTO_FREE char *lined = by_line ? alloc_printf("%s (%s:%u)", plain,
						       path_name(location->file), location->line)
					: NULL;
	struct function function = {
		.name = builder_text(builder, lined ?: plain),
		.title = builder_text(builder, plain),
		.origin = origin_of(builder, &recorded, module,
				    !is_inlined && text_equal(full_name, recorded.name)),
		.symbol = builder_text(builder, symbol),
		.module = builder_text(builder, path_name(module->path)),
		.file = builder_text(
			builder, is_interpreted ? module->path
						: file_of(translation, &recorded, is_inlined,
							  !text_equal(full_name, recorded.name))),
		.source = builder_text(builder, location ? location->file : ""),
		.line = by_line          ? location->line
			: is_interpreted ? (unsigned)recorded.start
					 : 0,
		.kind = module->kind == MODULE_KERNEL ? FUNCTION_KERNEL : FUNCTION_USER,
		.is_system = function_is_system(module, full_name,
						is_inlined ? location->file : recorded.file),
		.is_unnamed = is_in_file && !*full_name,
	};

	if (builder->options->by_address && is_in_file)
		function.code = (struct code_address){ recorded.start + frame->offset,
						       recorded.start, recorded.size_bytes, level };
	return builder_function(builder, function);
}

uint32_t translation_function(struct translation *translation, uint32_t index, uint32_t level)
{
	const struct catalog *catalog = translation->catalog;
	const struct catalog_frame *frame = &catalog->frames.items[index];
	const struct catalog_location *location =
		frame->location_count ? &catalog->locations.items[frame->first_location + level]
				      : NULL;
	bool is_by_location = location && (level || translation->builder->options->by_line);
	uint32_t *known = is_by_location ? &translation->by_location[frame->first_location + level]
			  : translation->builder->options->by_address
				  ? &translation->by_frame[index]
				  : &translation->by_function[frame->function];

	*known = *known ?: describe(translation, frame, location, level) + 1;
	return *known - 1;
}

bool translation_continues(const struct translation *translation, uint32_t frame, uint32_t caller)
{
	const struct catalog *catalog = translation->catalog;
	uint32_t inner = catalog->frames.items[frame].function,
		 outer = catalog->frames.items[caller].function;

	return inner != outer && translation->bases[inner] == translation->bases[outer] &&
	       catalog->functions.items[inner].module == catalog->functions.items[outer].module &&
	       strstr(catalog->functions.items[inner].name, ".part.");
}

void translation_free(struct translation *translation)
{
	if (!translation)
		return;
	intern_free(&translation->symbols);
	intern_free(&translation->home_keys);
	vec_free(&translation->homes);
	free(translation->bases);
	free(translation->by_function);
	free(translation->by_frame);
	free(translation->by_location);
	free(translation);
}
