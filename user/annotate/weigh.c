#include "annotate/weigh.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "base/text.h"

#define MAX_BLOCKS 10

/* What each member adds to. */
enum part {
	PART_WHOLE,
	PART_LINE,
	PART_BLOCK,
	PART_ADDRESS,
	PART_COUNT,
};

struct sum {
	const struct member *member; /* the first */
	enum part part;
	struct spent spent;
	uint32_t open;      /* how many of its calls the walk is within */
	uint32_t last_leaf; /* the node whose own weight was last added */
};

struct weighing {
	struct subject *subject;
	struct intern keys;
	VEC(struct sum) sums;
	uint32_t (*by_member)[PART_COUNT];
	struct map members; /* a function to its member, plus one */
};

static void make_sums(struct weighing *weighing, uint32_t index)
{
	const struct member *member = &weighing->subject->members.items[index];
	const uint64_t keys[PART_COUNT][2] = {
		[PART_LINE] = { (uintptr_t)intern_text(weighing->subject->texts, member->file),
				member->line },
		[PART_BLOCK] = { member->code.start },
		[PART_ADDRESS] = { member->code.start, member->code.address },
	};

	map_set(&weighing->members, member->function, index + 1);
	for (enum part part = PART_WHOLE; part < PART_COUNT; part++) {
		struct sum *sum = intern_row(&weighing->keys, &weighing->sums, part, keys[part][0],
					     keys[part][1]);

		/* A function that has inlined itself is still that block's own. */
		if (!sum->member || member->code.level < sum->member->code.level)
			*sum = (struct sum){ member, .part = part };
		weighing->by_member[index][part] = (uint32_t)(sum - weighing->sums.items);
	}
}

/* NULL unless the node is of the subject. */
static struct sum *sum_at(const struct weighing *weighing, uint32_t node, enum part part)
{
	uint32_t number =
		map_get(&weighing->members, weighing->subject->profile->nodes.items[node].function);

	return number ? &weighing->sums.items[weighing->by_member[number - 1][part]] : NULL;
}

/* An instruction belongs to each function that it was inlined into. */
static void add_self(const struct weighing *weighing, uint32_t leaf, enum part part)
{
	const struct profile *profile = weighing->subject->profile;

	for (uint32_t node = leaf; node; node = node_function(profile, node)->code.level
							? profile->nodes.items[node].parent
							: 0) {
		struct sum *sum = sum_at(weighing, node, part);

		if (!sum || sum->last_leaf == leaf)
			continue;
		sum->last_leaf = leaf;
		sum->spent.self += profile->nodes.items[leaf].self;
	}
}

/* A stack that recurses counts once in each sum. */
static void add_stacks(const struct weighing *weighing)
{
	const struct profile *profile = weighing->subject->profile;

	for (struct tree_walk walk = {}; profile_walk(profile, &walk);) {
		const struct node *node = &profile->nodes.items[walk.node];

		for (enum part part = PART_WHOLE; part < PART_COUNT; part++) {
			struct sum *sum = sum_at(weighing, walk.node, part);

			if (!walk.leaving && node->self)
				add_self(weighing, walk.node, part);
			if (sum && walk.leaving)
				sum->open--;
			else if (sum && !sum->open++)
				sum->spent.total += node->total;
		}
	}
}

static void list_line(struct annotation *annotation, const struct sum *sum)
{
	struct annotated_file *file = NULL;

	vec_each (known, &annotation->files)
		file = text_equal(known->path, sum->member->file) ? known : file;
	if (!file) {
		vec_push(&annotation->files, { .path = sum->member->file });
		file = vec_last(&annotation->files);
	}
	vec_push(&file->lines, { sum->member->line, NULL, sum->spent });
}

static void list_block(struct subject *subject, const struct sum *sum)
{
	const struct function *function = subject->annotation->function;
	struct code_address code = sum->member->code;
	AUTO_FREE char *symbol = name_demangled(
		subject->binary ? binary_function_at(subject->binary, code.start).name : "");
	const char *name = *symbol      ? intern_printable(subject->texts, symbol)
			   : code.level ? intern_printf(subject->texts, "%s+0x%" PRIx64,
							function->module, code.start)
					: function->title;

	vec_push(&subject->annotation->blocks,
		 { name, code.start, code.size_bytes, code.level, .spent = sum->spent });
}

static void list_address(struct annotation *annotation, const struct sum *sum)
{
	const struct member *member = sum->member;

	vec_each (block, &annotation->blocks)
		if (block->start == member->code.start)
			vec_push(&block->instructions, { member->code.address, 1, "", member->file,
							 member->line, sum->spent });
}

static int by_falling_total(const void *a, const void *b)
{
	return COMPARE(((const struct code_block *)b)->spent.total,
		       ((const struct code_block *)a)->spent.total);
}

static void list_sums(const struct weighing *weighing)
{
	struct subject *subject = weighing->subject;
	struct annotation *annotation = subject->annotation;

	vec_each (sum, &weighing->sums) {
		if (sum->part == PART_WHOLE)
			annotation->spent = sum->spent;
		else if (sum->part == PART_LINE && sum->member->line)
			list_line(annotation, sum);
		else if (sum->part == PART_BLOCK && sum->member->code.address)
			list_block(subject, sum);
	}
	vec_sort(&annotation->blocks, by_falling_total);
	if (annotation->blocks.count > MAX_BLOCKS && subject->code_fd >= 0)
		subject_note(
			subject,
			"Its code is in %zu places. The lines count them all, and the instructions are those of the heaviest %d.",
			annotation->blocks.count, MAX_BLOCKS);
	annotation->blocks.count = MIN(annotation->blocks.count, MAX_BLOCKS);
	vec_each (sum, &weighing->sums)
		if (sum->part == PART_ADDRESS)
			list_address(annotation, sum);
	vec_each (file, &annotation->files)
		vec_sort(&file->lines, vec_compare_keys);
	vec_each (block, &annotation->blocks)
		vec_sort(&block->instructions, vec_compare_keys);
}

void subject_weigh(struct subject *subject)
{
	struct weighing weighing = { subject,
				     .by_member = alloc_zeroed(subject->members.count,
							       sizeof(*weighing.by_member)) };

	for (uint32_t i = 0; i < subject->members.count; i++)
		make_sums(&weighing, i);
	add_stacks(&weighing);
	list_sums(&weighing);
	intern_free(&weighing.keys);
	vec_free(&weighing.sums);
	map_free(&weighing.members);
	free(weighing.by_member);
}
