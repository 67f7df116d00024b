/*
 * pprof's gzipped protocol buffer. Messages that follow one another are read as one, so each part
 * is packed as a profile of its own and nothing is held.
 */
#include <zlib.h>

#include "base/buffer.h"
#include "pprof.pb-c.h"
#include "render/profile/formats.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define MEMORY_LEVEL     8

struct encoding {
	const struct profile *profile;
	FILE *out;
	z_stream stream;
	struct buffer packed;
	struct intern texts, mappings, functions;
};

static void compress_packed(struct encoding *encoding, size_t size, int flush)
{
	uint8_t block[16384];

	encoding->stream.next_in = encoding->packed.items;
	encoding->stream.avail_in = (unsigned)size;
	do {
		encoding->stream.next_out = block;
		encoding->stream.avail_out = sizeof(block);
		deflate(&encoding->stream, flush);
		fwrite(block, 1, sizeof(block) - encoding->stream.avail_out, encoding->out);
	} while (!encoding->stream.avail_out);
}

static void put(struct encoding *encoding, const Pprof__Profile *part)
{
	vec_reserve(&encoding->packed, pprof__profile__get_packed_size(part) + 1);
	compress_packed(encoding, pprof__profile__pack(part, encoding->packed.items), Z_NO_FLUSH);
}

/* A message of that type with those fields, and a repeated field with one item. */
#define MESSAGE(type, descriptor, ...)                                                             \
	(&(Pprof__##type){ PROTOBUF_C_MESSAGE_INIT(&pprof__##descriptor##__descriptor),            \
			   __VA_ARGS__ })
#define ONE(field, item)                                                                           \
	.n_##field = 1, .field = (typeof(item)[])                                                  \
	{                                                                                          \
		item                                                                               \
	}

static int64_t text_index(struct encoding *encoding, const char *text)
{
	bool is_new;
	uint32_t id = intern_add(&encoding->texts, text, strlen(text), &is_new);

	if (is_new)
		put(encoding, MESSAGE(Profile, profile, ONE(texts, (char *)text)));
	return id - 1;
}

static uint64_t mapping_id(struct encoding *encoding, const struct origin *origin)
{
	const int64_t key[] = { text_index(encoding, origin->path),
				text_index(encoding, origin->build_id) };
	bool is_new = false;
	uint32_t id =
		*origin->path ? intern_add(&encoding->mappings, key, sizeof(key), &is_new) : 0;
	Pprof__Mapping *mapping =
		MESSAGE(Mapping, mapping, id, key[0], key[1], true, true, true, true);

	if (is_new)
		put(encoding, MESSAGE(Profile, profile, ONE(mappings, mapping)));
	return id;
}

static uint64_t function_id(struct encoding *encoding, const struct function *function)
{
	const int64_t key[] = {
		text_index(encoding, function->title), text_index(encoding, function->symbol),
		text_index(encoding, *function->source ? function->source : function->file)
	};
	bool is_new;
	uint32_t id = intern_add(&encoding->functions, key, sizeof(key), &is_new);
	Pprof__Function *message = MESSAGE(Function, function, id, key[0], key[1], key[2]);

	if (is_new)
		put(encoding, MESSAGE(Profile, profile, ONE(functions, message)));
	return id;
}

/*
 * Each of the profile's functions is one line of source. pprof takes the first mapping for the
 * program.
 */
static void put_locations(struct encoding *encoding)
{
	const struct profile *profile = encoding->profile;
	const struct function *heaviest = NULL;

	vec_each (function, &profile->functions)
		if (function->origin.kind == MODULE_PROGRAM &&
		    (!heaviest || function->total > heaviest->total))
			heaviest = function;
	if (heaviest)
		mapping_id(encoding, &heaviest->origin);
	vec_each (function, &profile->functions) {
		Pprof__Line *line =
			MESSAGE(Line, line, function_id(encoding, function), function->line);
		Pprof__Location *location = MESSAGE(
			Location, location, (uint64_t)(function - profile->functions.items) + 1,
			mapping_id(encoding, &function->origin), ONE(lines, line));

		put(encoding, MESSAGE(Profile, profile, ONE(locations, location)));
	}
}

/* Returns how many labels the name makes. */
static size_t label_root(struct encoding *encoding, const char *name, Pprof__Label *labels)
{
	AUTO_FREE char *copy = alloc_text(name);
	char *rest = copy;
	size_t count = 0;

	for (size_t i = 0;
	     encoding->profile->is_by_workload && i < WORKLOAD_LABELS && strchr(rest, ' '); i++) {
		const char *value = strsep(&rest, " ");

		if (*value)
			labels[count++] = *MESSAGE(Label, label,
						   text_index(encoding, workload_label_names[i]),
						   text_index(encoding, value));
	}
	labels[count] =
		*MESSAGE(Label, label, text_index(encoding, "process"), text_index(encoding, rest));
	return count + 1;
}

static void put_samples(struct encoding *encoding)
{
	const struct profile *profile = encoding->profile;
	const struct node *nodes = profile->nodes.items;
	bool is_cpu = profile->view == VIEW_CPU;
	VEC(uint64_t) stack = {};

	for (uint32_t leaf = 1, node; leaf < profile->nodes.count; leaf++) {
		int64_t values[] = { (int64_t)profile_count(profile, nodes[leaf].self),
				     (int64_t)nodes[leaf].self };

		if (!nodes[leaf].self)
			continue;
		stack.count = 0;
		for (node = leaf; nodes[node].parent; node = nodes[node].parent)
			vec_push(&stack, nodes[node].function + 1);

		Pprof__Label labels[WORKLOAD_LABELS + 1], *pointers[WORKLOAD_LABELS + 1];
		size_t count = label_root(encoding, node_function(profile, node)->name, labels);
		Pprof__Sample *sample = MESSAGE(Sample, sample, stack.count, stack.items,
						1 + is_cpu, values + !is_cpu, count, pointers);

		for (size_t i = 0; i < count; i++)
			pointers[i] = &labels[i];

		put(encoding, MESSAGE(Profile, profile, ONE(samples, sample)));
	}
	vec_free(&stack);
}

static void put_heading(struct encoding *encoding)
{
	const struct profile *profile = encoding->profile;
	static const char *const units[] = {
		[IN_NANOSECONDS] = "nanoseconds", [IN_BYTES] = "bytes", [IN_EVENTS] = "count"
	};
	bool is_cpu = profile->view == VIEW_CPU;

	text_index(encoding, "");

	Pprof__Kind *kinds[] = {
		MESSAGE(Kind, kind, text_index(encoding, "samples"), text_index(encoding, "count")),
		MESSAGE(Kind, kind,
			text_index(encoding, profile->event ?: views[profile->view].name),
			text_index(encoding, units[profile_unit(profile)])),
	};

	put(encoding, MESSAGE(Profile, profile, .n_kinds = 1 + is_cpu, .kinds = kinds + !is_cpu,
			      .start_unix_ns = (int64_t)profile->sources.items[0].unix_time_ns,
			      .duration_ns = (int64_t)profile->duration_ns, .period_kind = kinds[1],
			      .period = is_cpu ? (int64_t)profile->sample_weight : 1));
}

void render_pprof(FILE *out, const struct profile *profile, const struct render_options *options)
{
	struct encoding encoding = { profile, .out = out };

	(void)options;
	if (deflateInit2(&encoding.stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		alloc_exhausted();
	put_heading(&encoding);
	put_locations(&encoding);
	put_samples(&encoding);
	compress_packed(&encoding, 0, Z_FINISH);
	deflateEnd(&encoding.stream);
	vec_free(&encoding.packed);
	intern_free(&encoding.texts);
	intern_free(&encoding.mappings);
	intern_free(&encoding.functions);
}
