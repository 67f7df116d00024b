#include "unit/forge.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/load.h"
#include "recording/chunk.h"

#define PERIOD_NS (NS_PER_S / FORGED_RATE_HZ)

struct forge forge_begin(const char *path)
{
	struct error err;
	struct forge forge = { .writer = writer_new(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600),
						    path, &err) };

	cr_assert(forge.writer);
	writer_put(forge.writer,
		   &(struct record){ RECORD_START, .start = { "forge", "node", "demo",
							      .rate_hz = FORGED_RATE_HZ } });
	writer_put(forge.writer, &(struct record){ RECORD_MODULE, .module = { 1, MODULE_PROGRAM,
									      "/opt/demo", "" } });
	writer_put(forge.writer,
		   &(struct record){ RECORD_THREAD,
				     .thread = { 1, 7, 7, 0, "demo", "demo", "", NO_WORKLOAD } });
	return forge;
}

uint64_t forge_stack(struct forge *forge, const char *stack)
{
	VEC(uint64_t) frames = {};
	char *rest = fmt("%s", stack);
	bool added;

	for (const char *name; (name = strsep(&rest, ";"));) {
		uint64_t id = intern_add(&forge->names, name, strlen(name), &added);

		vec_push(&frames, id);
		if (!added)
			continue;
		writer_put(forge->writer,
			   &(struct record){ RECORD_FUNCTION,
					     .function = { id, 1, name, "", id * 16, 16 } });
		writer_put(forge->writer,
			   &(struct record){ RECORD_FRAME, .frame = { id, .function = id } });
	}
	writer_put(forge->writer,
		   &(struct record){
			   RECORD_STACK,
			   .stack = { forge->last_stack + 1, 0, { frames.items, frames.count } } });
	forge->last_stack += frames.count;
	vec_free(&frames);
	return forge->last_stack;
}

void forge_samples(struct forge *forge, const char *stack, int count)
{
	uint64_t id = forge_stack(forge, stack);

	for (int i = 0; i < count; i++, forge->samples++, forge->time_ns += PERIOD_NS)
		writer_put(forge->writer, &(struct record){ RECORD_SAMPLE, forge->time_ns,
							    .sample = { .thread = 1,
									.stack = id,
									.weight_ns = PERIOD_NS } });
}

void forge_end(struct forge *forge)
{
	struct error err;

	writer_put(forge->writer, &(struct record){ RECORD_PROGRESS, forge->time_ns,
						    .progress.samples_kept = forge->samples });
	writer_put(forge->writer,
		   &(struct record){ RECORD_END, forge->time_ns, .end = { "done" } });
	cr_assert_eq(writer_finish(forge->writer, &err), 0);
	writer_free(forge->writer);
	intern_free(&forge->names);
}

size_t forge_chunks(const char *path, const struct buffer *records, const int *types,
		    uint32_t count)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct buffer file = {};

	buffer_put(&file, FILE_MAGIC, FILE_MAGIC_BYTES);
	for (uint32_t i = 0; i < count; i++)
		chunk_pack(&file, (enum chunk_type)types[i], i, records);
	cr_assert_eq(write_all(fd, keep(file.items), file.count), 0);
	return file.count;
}

struct profile *load(const char *path, const struct profile_options *options)
{
	struct error err = {};
	struct profile *profile =
		profile_load(&path, 1, options ?: &(struct profile_options){}, &err);

	cr_assert(profile, "%s", err.message);
	return profile;
}

const char *rendered(render_function *render, const struct profile *profile,
		     const struct render_options *options)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	render(out, profile, options ?: &(struct render_options){ .brief = true });
	fclose(out);
	return keep(text);
}
