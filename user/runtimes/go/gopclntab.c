#include "runtimes/go/gopclntab.h"

#include "base/cursor.h"

#define MAGIC_1_18     0xfffffff0
#define MAGIC_1_20     0xfffffff1
#define MAX_NAME_BYTES 4096
#define WRITES_SP      2 /* among a function's flags */

static struct cursor cursor_at(const struct gopclntab *table, uint64_t offset)
{
	struct cursor cursor = cursor_over(table->bytes, table->size);

	cursor_bytes(&cursor, offset);
	return cursor;
}

static const char *name_at(const struct gopclntab *table, uint64_t offset)
{
	struct cursor rest = cursor_at(table, offset);
	struct cursor name = cursor_slice(&rest, MIN(cursor_left(&rest), MAX_NAME_BYTES));

	return cursor_text(&name);
}

void gopclntab_load(struct gopclntab *table, const void *bytes, size_t size, uint64_t text_start)
{
	*table = (struct gopclntab){ .bytes = bytes, .size = size };

	struct cursor header = cursor_over(bytes, size);
	uint64_t magic = cursor_fixed(&header, 4),
		 instruction_bytes = cursor_fixed(&header, 3) >> 16,
		 word_bytes = cursor_fixed(&header, 1);
	enum {
		COUNT,
		FILES,
		TEXT,
		NAMES,
		UNITS,
		FILE_NAMES,
		STEPS,
		FUNCTIONS,
		FIELDS
	};
	uint64_t field[FIELDS];

	for (size_t i = 0; i < FIELDS; i++)
		field[i] = cursor_fixed(&header, 8);
	text_start = field[TEXT] ?: text_start;
	/* Addresses that wrapped around would leave the functions out of order. */
	if (header.failed || (magic != MAGIC_1_18 && magic != MAGIC_1_20) || word_bytes != 8 ||
	    !text_start || text_start > UINT64_MAX - UINT32_MAX)
		return;

	table->instruction_bytes = instruction_bytes;
	table->steps = field[STEPS];
	table->units = field[UNITS];
	table->file_names = field[FILE_NAMES];

	/* Pairs of a start and the place of a description, and then the end of the last. */
	struct cursor index = cursor_at(table, field[FUNCTIONS]);
	uint64_t start = cursor_fixed(&index, 4);

	for (uint64_t i = 0; i < field[COUNT]; i++) {
		struct cursor about = cursor_at(table, field[FUNCTIONS] + cursor_fixed(&index, 4));
		uint64_t end = cursor_fixed(&index, 4), own_start = cursor_fixed(&about, 4),
			 name = cursor_fixed(&about, 4);

		cursor_bytes(&about,
			     8); /* the size of its arguments, and where it handles defers */

		uint64_t frame_sizes = cursor_fixed(&about, 4);
		bool is_sound =
			!index.failed && !about.failed && own_start == start && end >= start;
		uint64_t files = cursor_fixed(&about, 4);

		cursor_bytes(&about, 8); /* its lines, and how many other tables it has */

		uint64_t unit = cursor_fixed(&about, 4);

		cursor_bytes(&about,
			     magic == MAGIC_1_18 ? 1 : 5); /* its first line, and its kind */

		uint64_t flags = cursor_fixed(&about, 1);

		if (!is_sound) {
			vec_free(&table->functions);
			return;
		}
		vec_push(&table->functions,
			 { text_start + start, end - start, name_at(table, field[NAMES] + name),
			   frame_sizes ? field[STEPS] + frame_sizes : 0, (uint32_t)files,
			   (uint32_t)unit, flags & WRITES_SP });
		start = end;
	}
}

const struct go_function *gopclntab_find(const struct gopclntab *table, uint64_t address)
{
	const struct go_function *function = vec_floor(&table->functions, address);

	return function && address - function->start < function->size_bytes ? function : NULL;
}

/* A table is pairs of a zigzag-coded change of value and the length of code that it holds for. */
static int64_t value_at(const struct gopclntab *table, uint64_t offset, uint64_t start,
			uint64_t address)
{
	struct cursor steps = cursor_at(table, offset);
	uint64_t end = start, value = UINT64_MAX;

	for (;;) {
		uint64_t change = cursor_varint(&steps), length = cursor_varint(&steps);

		if (steps.failed || !length || (!change && end != start))
			return -1;
		value += zigzag_decode(change);
		end += length * table->instruction_bytes;
		if (address < end)
			return (int64_t)value;
	}
}

const char *gopclntab_file(const struct gopclntab *table, const struct go_function *function)
{
	int64_t number =
		function->files ? value_at(table, table->steps + function->files, 0, 0) : -1;
	struct cursor entry = cursor_at(table, table->units + (function->unit + (uint64_t)number) *
								      sizeof(uint32_t));
	uint64_t name = cursor_fixed(&entry, sizeof(uint32_t));

	return number < 0 || entry.failed ? "" : name_at(table, table->file_names + name);
}

int64_t gopclntab_frame_bytes(const struct gopclntab *table, const struct go_function *function,
			      uint64_t address)
{
	return function->frame_sizes
		       ? value_at(table, function->frame_sizes, function->start, address)
		       : -1;
}
