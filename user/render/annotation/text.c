#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "render/annotation/formats.h"
#include "render/common/notes.h"
#include "render/common/paragraph.h"

/* A longer listing keeps only the rows near one that has this much of the function. */
#define MAX_WHOLE_ROWS 50
#define NOTABLE_SHARE  0.01
#define CONTEXT_ROWS   3
#define TEXT_WIDTH     44

struct listing {
	FILE *out;
	uint64_t whole; /* the function's weight */
	bool is_full, is_abridged;
	bool is_in_gap;
};

/* `spent` is that of the first row, and the rows are `stride` bytes apart. */
struct rows {
	const struct spent *spent;
	size_t count, stride;
};

#define ROWS(vec) ((struct rows){ &(vec)->items->spent, (vec)->count, sizeof(*(vec)->items) })

static uint64_t total_at(struct rows rows, size_t index)
{
	return ((const struct spent *)((const char *)rows.spent + index * rows.stride))->total;
}

/* Where the weight is spread thinly, the heaviest rows are notable. */
static double notable_weight(const struct listing *listing, struct rows rows)
{
	uint64_t most = 0;

	if (listing->is_full || rows.count <= MAX_WHOLE_ROWS)
		return 0;
	for (size_t i = 0; i < rows.count; i++)
		most = MAX(most, total_at(rows, i));
	return MIN(NOTABLE_SHARE * (double)listing->whole, (double)most);
}

static void print_share(const struct listing *listing, uint64_t weight)
{
	if (weight)
		fprintf(listing->out, " %6.2f", 100 * (double)weight / (double)listing->whole);
	else
		fprintf(listing->out, " %6s", "");
}

/* Prints the row's shares if it is to be shown, and otherwise perhaps the mark of a gap. */
static bool begin_row(struct listing *listing, struct rows rows, size_t index, double notable,
		      struct spent spent)
{
	bool is_shown = false;

	for (size_t i = index - MIN(index, CONTEXT_ROWS);
	     i <= index + CONTEXT_ROWS && i < rows.count; i++)
		is_shown |= (double)total_at(rows, i) >= notable;
	if (!is_shown && (!listing->is_in_gap || !index))
		fprintf(listing->out, "%23s\n", "...");
	listing->is_in_gap = !is_shown;
	listing->is_abridged |= !is_shown;
	if (is_shown) {
		print_share(listing, spent.self);
		print_share(listing, spent.total);
	}
	return is_shown;
}

static void print_file(struct listing *listing, const struct annotated_file *file)
{
	struct rows rows = ROWS(&file->lines);
	double notable = notable_weight(listing, rows);

	fprintf(listing->out, "\n %6s %6s %8s  %s", "self%", "total%", "line",
		file->found ?: file->path);
	if (file->proof)
		fprintf(listing->out, " (%s)", file->proof);
	fputc('\n', listing->out);
	vec_each (line, &file->lines)
		if (begin_row(listing, rows, (size_t)(line - file->lines.items), notable,
			      line->spent))
			fprintf(listing->out, " %8" PRIu64 "%s%s\n", line->number,
				line->text && *line->text ? "  " : "", line->text ?: "");
}

static void print_block(struct listing *listing, const struct code_block *block)
{
	struct rows rows = ROWS(&block->instructions);
	double notable = notable_weight(listing, rows);
	const struct instruction *before = NULL;

	fprintf(listing->out, "\n %6s %6s %8s  %s%s\n", "self%", "total%", "address",
		block->is_inlined ? "inlined in " : "", block->name);
	vec_each (instruction, &block->instructions) {
		if (!begin_row(listing, rows, (size_t)(instruction - block->instructions.items),
			       notable, instruction->spent)) {
			before = NULL;
			continue;
		}
		fprintf(listing->out, " %8" PRIx64 "  ", instruction->address);
		if (instruction->line && !(before && before->line == instruction->line))
			fprintf(listing->out, "%-*s  %s:%u\n", TEXT_WIDTH, instruction->text,
				path_name(instruction->file), instruction->line);
		else
			fprintf(listing->out, "%s\n", instruction->text);
		before = instruction;
	}
}

static struct quantity amount_text(const struct profile *profile, uint64_t weight)
{
	return profile_unit(profile) == IN_NANOSECONDS
		       ? duration_text(weight)
		       : value_text((double)weight,
				    profile_unit(profile) == IN_BYTES ? "bytes" : "");
}

static void print_function(struct listing *listing, const struct profile *profile,
			   const struct annotation *annotation)
{
	FILE *out = listing->out;

	listing->whole = annotation->spent.total;
	fprintf(out, "%s (%s)\n%s with its calls, which is %.1f%% of the %s; %s in its own code",
		annotation->function->title, annotation->function->module,
		amount_text(profile, listing->whole).text,
		100 * (double)listing->whole / (double)profile_total(profile),
		profile_subject(profile), amount_text(profile, annotation->spent.self).text);
	if (profile->view == VIEW_CPU)
		fprintf(out, ". The shares below are of %" PRIu64 " sample%s",
			profile_count(profile, listing->whole),
			plural(profile_count(profile, listing->whole)));
	fputs(".\n", out);
	vec_each (note, &annotation->notes)
		print_paragraph(out, "", 0, *note);
	vec_each (file, &annotation->files)
		if (file->lines.count)
			print_file(listing, file);
	vec_each (block, &annotation->blocks)
		if (block->instructions.count)
			print_block(listing, block);
}

void annotation_text(FILE *out, const struct annotations *annotations, bool is_full)
{
	CLEANUP(notes_release) struct notes notes = notes_on_profile(annotations->profile);
	struct listing listing = { out, .is_full = is_full };

	vec_each (note, &notes.list)
		print_paragraph(out, "", 0, *note);
	vec_each (annotation, &annotations->list) {
		if (notes.list.count || annotation != annotations->list.items)
			fputc('\n', out);
		print_function(&listing, annotations->profile, annotation);
	}
	if (annotations->match_count > annotations->list.count)
		fprintf(out,
			"\n%zu lighter functions have that name too; give one's name with its parameters.\n",
			annotations->match_count - annotations->list.count);
	if (listing.is_abridged)
		fputs("\nRows that are far from any weight are left out; --full prints them all.\n",
		      out);
}
