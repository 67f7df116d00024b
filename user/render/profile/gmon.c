/*
 * gmon.out, for GNU gprof. Each function's time goes into one bin at its start. Those that gprof
 * would not find in the program get addresses beyond its end: there they count towards the total
 * but in no row, until the list of symbols that goes with the file names them.
 */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/text.h"
#include "profile/graph_builder.h"
#include "render/common/remarks.h"
#include "render/profile/formats.h"

enum {
	TAG_HISTOGRAM,
	TAG_ARC,
};

/* Other widths lose or double samples. */
#define BIN_BYTES    2
#define MADE_UP_BASE (UINT64_C(1) << 40)
#define MADE_UP_BINS 4 /* for each function */
#define UNIT_BYTES   15
/* gprof reads a symbol into a buffer of about a thousand. */
#define MAX_SYMBOL_BYTES 900
/* A large count is written as many records, so these two bound the size of the file. */
#define MAX_SAMPLES   (1U << 26)
#define MAX_ARC_COUNT (UINT64_C(1) << 36)

/* That with most time in its own code, or NULL. */
static const struct origin *main_program(const struct profile *profile)
{
	CLEANUP(intern_free) struct intern keys = {};
	VEC(uint64_t) sums = {};
	const struct origin *best = NULL;
	uint64_t most = 0;

	vec_each (function, &profile->functions) {
		uint64_t *sum = intern_row(&keys, &sums, (uintptr_t)function->origin.path,
					   (uintptr_t)function->origin.build_id);

		*sum += function->self + 1;
		if (function->origin.kind == MODULE_PROGRAM && *sum > most) {
			most = *sum;
			best = &function->origin;
		}
	}
	vec_free(&sums);
	return best;
}

/*
 * gprof passes over a local symbol with a dot or a dollar in it, and would charge its time to the
 * one before.
 */
static bool is_in_reach(const struct function *function, const struct origin *program)
{
	const struct origin *origin = &function->origin;

	return program && origin->path == program->path && origin->build_id == program->build_id &&
	       origin->size_bytes >= BIN_BYTES + origin->start % BIN_BYTES &&
	       !text_ends(function->symbol, "@plt") &&
	       !(*function->file && strpbrk(function->symbol, ".$"));
}

/* By vertex; cycles have none. The byte before an odd start shares a bin with it. */
static uint64_t *place_functions(const struct profile *profile)
{
	const struct origin *program = main_program(profile);
	uint64_t *addresses = alloc_zeroed(profile->functions.count + 1, sizeof(*addresses));

	for (size_t i = 0; i <= profile->functions.count; i++) {
		const struct function *function =
			i < profile->functions.count ? &profile->functions.items[i] : NULL;

		addresses[i] = function && is_in_reach(function, program)
				       ? function->origin.start + function->origin.start % BIN_BYTES
				       : MADE_UP_BASE + i * MADE_UP_BINS * BIN_BYTES;
	}
	return addresses;
}

/* What 1 in a bin stands for: a sample, unless there are too many. */
static uint64_t bin_weight(const struct profile *profile)
{
	double least = 0;

	vec_each (function, &profile->functions)
		least += (double)function->self / MAX_SAMPLES;
	return least <= (double)profile->sample_weight
		       ? profile->sample_weight
		       : MAX(profile_column_unit(profile).weight, (uint64_t)least);
}

/* A bin holds 16 bits, but records of the same range add up. Empties the counts. */
static void put_histogram(struct buffer *out, const struct profile *profile, uint64_t weight,
			  uint64_t low, uint64_t *counts, size_t bins)
{
	char unit[UNIT_BYTES + 1] = {};

	strncpy(unit, profile_column_unit(profile).name, UNIT_BYTES);
	unit[UNIT_BYTES] = *unit;
	for (bool has_more = true; has_more;) {
		vec_push(out, TAG_HISTOGRAM);
		buffer_put_fixed(out, low, 8);
		buffer_put_fixed(out, low + bins * BIN_BYTES, 8);
		buffer_put_fixed(out, bins, 4);
		buffer_put_fixed(out, whole_units(profile_column_unit(profile).weight, weight), 4);
		buffer_put(out, unit, sizeof(unit));
		has_more = false;
		for (size_t i = 0; i < bins; i++) {
			buffer_put_fixed(out, MIN(counts[i], UINT16_MAX), 2);
			counts[i] -= MIN(counts[i], UINT16_MAX);
			has_more |= counts[i] != 0;
		}
	}
}

static void put_histograms(struct buffer *out, const struct profile *profile,
			   const uint64_t *addresses)
{
	size_t bins = (profile->functions.count + 1) * MADE_UP_BINS;
	AUTO_FREE uint64_t *made_up = alloc_zeroed(bins, sizeof(*made_up));
	uint64_t weight = bin_weight(profile);

	for (size_t i = 0; i < profile->functions.count; i++) {
		uint64_t self = profile->functions.items[i].self,
			 count = self ? whole_units(self, weight) : 0;

		if (addresses[i] >= MADE_UP_BASE)
			made_up[i * MADE_UP_BINS] = count;
		else if (count)
			put_histogram(out, profile, weight, addresses[i], &count, 1);
	}
	put_histogram(out, profile, weight, MADE_UP_BASE, made_up, bins);
}

void render_gmon(FILE *out, const struct profile *profile, const struct render_options *options)
{
	CLEANUP(graph_cleanup) struct graph *graph = graph_new(profile);
	AUTO_FREE uint64_t *addresses = place_functions(profile);
	struct buffer bytes = {};

	(void)options;
	buffer_put(&bytes, (char[20]){ "gmon\1" }, 20);
	put_histograms(&bytes, profile, addresses);
	vec_each (arc, &graph->arcs) {
		for (uint64_t left = MIN(arc_count(graph, profile, arc), MAX_ARC_COUNT); left;
		     left -= MIN(left, UINT32_MAX)) {
			vec_push(&bytes, TAG_ARC);
			buffer_put_fixed(&bytes, addresses[arc->caller], 8);
			buffer_put_fixed(&bytes, addresses[arc->callee], 8);
			buffer_put_fixed(&bytes, MIN(left, UINT32_MAX), 4);
		}
	}
	fwrite(bytes.items, 1, bytes.count, out);
	vec_free(&bytes);
}

/*
 * A name ends at its first space, so C++ goes mangled. The last symbol gets nothing, so there is a
 * spare.
 */
void render_gmon_symbols(FILE *out, const struct profile *profile,
			 const struct render_options *options)
{
	AUTO_FREE uint64_t *addresses = place_functions(profile);
	size_t count = profile->functions.count;

	(void)options;
	for (size_t i = 0; i < count; i++) {
		const struct function *function = &profile->functions.items[i];

		fprintf(out, "%016" PRIx64 " T ", addresses[i]);
		for (size_t at = 0; at < MAX_SYMBOL_BYTES && function->symbol[at]; at++)
			fputc(function->symbol[at] == ' ' ? '_' : function->symbol[at], out);
		fputs(function->kind == FUNCTION_KERNEL ? "_[k]\n" : "\n", out);
	}
	fprintf(out, "%016" PRIx64 " T [no_caller]\n%016" PRIx64 " T [end]\n", addresses[count],
		addresses[count] + (uint64_t)MADE_UP_BINS * BIN_BYTES);
}

void advise_on_gmon(struct remarks *remarks, const struct profile *profile, const char *path)
{
	const struct origin *program = main_program(profile);
	AUTO_FREE char *file = shell_quoted(path ?: "gmon.out"),
		       *binary = shell_quoted(program ? program->path : "/bin/true");
	double beyond = 0, passed_over = 0, total = (double)MAX(profile_total(profile), 1);
	bool has_symbols = false;

	vec_each (function, &profile->functions) {
		if (is_in_reach(function, program))
			has_symbols = true;
		else
			*(program && function->origin.path == program->path ? &passed_over
									    : &beyond) +=
				(double)function->self;
	}
	vec_push(remarks, alloc_printf("what gprof shows as calls are samples%s",
				       profile->calls.count
					       ? ", except for the functions that --calls counted"
					       : ", so its ms/call means nothing"));
	/* gprof refuses a stripped program. */
	if (!has_symbols && path) {
		vec_push(remarks, alloc_printf("next: gprof -S %s" GMON_SYMBOLS_SUFFIX " %s %s",
					       file, binary, file));
		return;
	}
	if (program)
		vec_push(remarks, alloc_printf("next: gprof %s %s", binary, file));
	if (program && *program->build_id)
		vec_push(
			remarks,
			alloc_printf(
				"gprof cannot check that the program is the one recorded, whose build ID is %s",
				program->build_id));
	if (beyond + passed_over > 0)
		vec_push(
			remarks,
			alloc_printf(
				"left out of its rows, though not of its total: %.1f%% in libraries, other programs and the kernel, and %.1f%% in functions that are stripped or have names such as f.isra.0",
				100 * beyond / total, 100 * passed_over / total));
	vec_push(
		remarks,
		path ? alloc_printf("to include everything: gprof -S %s" GMON_SYMBOLS_SUFFIX
				    " %s %s",
				    file, binary, file)
		     : alloc_text(
			       "with -o FILE, a list of symbols is written too, with which gprof -S includes everything"));
}
