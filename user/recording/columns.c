#include "recording/columns.h"

#include "recording/codec.h"

#define MAX_GROUPS  128
#define MAX_NUMBERS 32
/* A type with fewer records in a chunk is left in group 0, and a chunk with fewer is not split. */
#define MIN_GROUPED 16
#define LONG_BYTES  256

/* A group's columns are in this order, with one for each number that its records begin with. */
enum {
	STEPS,
	RESTS,
	NUMBERS,
	MAX_COLUMNS = NUMBERS + MAX_NUMBERS,
};

struct shape {
	uint64_t numbers;
	uint64_t stepped;  /* a bit for each number that is stored as a step from the one before */
	uint64_t has_list; /* the rest is a list of IDs */
	uint64_t highest;  /* of those so far */
};

struct group_out {
	struct shape shape;
	struct buffer columns[MAX_COLUMNS];
};

struct group_in {
	struct shape shape;
	struct cursor columns[MAX_COLUMNS];
	uint64_t last[MAX_NUMBERS];
};

struct row {
	uint64_t type, step;
	struct cursor fields;
};

static bool read_row(struct cursor *in, struct row *row)
{
	row->type = cursor_varint(in);
	row->step = cursor_varint(in);
	row->fields = cursor_slice(in, cursor_varint(in));
	return !in->failed;
}

static void put_counted(struct buffer *out, const void *bytes, size_t size)
{
	buffer_put_varint(out, size);
	buffer_put(out, bytes, size);
}

static struct group_out *new_group(enum record_type type)
{
	const struct layout *layout = record_layout(type);
	struct group_out *group = alloc_zeroed(1, sizeof(*group));

	while (type && layout->fields[group->shape.numbers].kind == FIELD_NUMBER)
		group->shape.numbers++;
	group->shape.has_list = type == RECORD_STACK;
	return group;
}

static void choose_groups(struct group_out **groups, const struct buffer *records)
{
	struct cursor in = cursor_over(records->items, records->count);
	size_t counts[RECORD_TYPE_LIMIT] = {};

	for (struct row row; read_row(&in, &row);) {
		if (row.type >= RECORD_TYPE_LIMIT || ++counts[row.type] != MIN_GROUPED)
			continue;
		groups[0] = groups[0] ?: new_group(RECORD_UNKNOWN);
		groups[row.type] = groups[row.type] ?: new_group((enum record_type)row.type);
	}
}

/* A stack's new frames are numbered in order, so the ID above the highest is stored as 0. */
static void pack_list(struct shape *shape, struct cursor *in, struct buffer *out)
{
	uint64_t count = cursor_varint(in);

	buffer_put_varint(out, count);
	for (; count && !in->failed; count--) {
		uint64_t id = cursor_varint(in), next = shape->highest + 1;

		buffer_put_varint(out, id == next ? 0 : id + (id < next));
		shape->highest = MAX(shape->highest, id);
	}
}

static void unpack_list(struct shape *shape, struct cursor *in, struct buffer *out)
{
	uint64_t count = cursor_varint(in);

	buffer_put_varint(out, count);
	for (; count && !in->failed; count--) {
		uint64_t stored = cursor_varint(in), next = shape->highest + 1;
		uint64_t id = stored ? stored - (stored <= next) : next;

		buffer_put_varint(out, id);
		shape->highest = MAX(shape->highest, id);
	}
}

/* If it fails, what it has added to the columns is never read. */
static bool add_row(struct group_out *group, struct row row)
{
	buffer_put_varint(&group->columns[STEPS], row.step);
	for (size_t i = 0; i < group->shape.numbers; i++)
		buffer_put_varint(&group->columns[NUMBERS + i], cursor_varint(&row.fields));
	if (group->shape.has_list)
		pack_list(&group->shape, &row.fields, &group->columns[RESTS]);
	else
		put_counted(&group->columns[RESTS], row.fields.at, cursor_left(&row.fields));
	return !row.fields.failed && !(group->shape.has_list && cursor_left(&row.fields));
}

/* Turns its numbers into steps if that makes it a tenth shorter, and returns whether it did. */
static bool try_steps(struct buffer *column)
{
	struct cursor in = cursor_over(column->items, column->count);
	struct buffer steps = {};

	for (uint64_t last = 0, number; cursor_left(&in); last = number) {
		number = cursor_varint(&in);
		buffer_put_varint(&steps, zigzag_encode(number - last));
	}

	bool is_shorter = 10 * steps.count < 9 * column->count;

	vec_free(is_shorter ? column : &steps);
	if (is_shorter)
		*column = steps;
	return is_shorter;
}

/* Frees the column. */
static void put_column(struct columns *out, struct buffer *column)
{
	put_counted(&out->bytes, column->items, column->count);
	if (column->count >= LONG_BYTES)
		vec_push(&out->ends, out->bytes.count);
	vec_free(column);
}

static void put_group(struct columns *out, size_t type, struct group_out *group)
{
	struct shape *shape = &group->shape;

	for (size_t i = 0; i < shape->numbers; i++)
		shape->stepped |= (uint64_t)try_steps(&group->columns[NUMBERS + i]) << i;
	buffer_put_varint(&out->bytes, type);
	buffer_put_varint(&out->bytes, shape->numbers);
	buffer_put_varint(&out->bytes, shape->stepped);
	buffer_put_varint(&out->bytes, shape->has_list);
	for (size_t i = 0; i < NUMBERS + shape->numbers; i++)
		put_column(out, &group->columns[i]);
}

void columns_from_records(struct columns *out, const struct buffer *records)
{
	struct group_out *groups[RECORD_TYPE_LIMIT] = {};
	struct cursor rest = cursor_over(records->items, records->count), ahead = rest;
	struct buffer types = {};

	choose_groups(groups, records);
	for (struct row row; groups[0] && read_row(&ahead, &row); rest = ahead) {
		if (!add_row(groups[row.type < RECORD_TYPE_LIMIT ? row.type : 0] ?: groups[0], row))
			break;
		buffer_put_varint(&types, row.type);
	}
	put_column(out, &types);
	put_counted(&out->bytes, rest.at, cursor_left(&rest));
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		AUTO_FREE struct group_out *group = groups[type];

		if (group)
			put_group(out, type, group);
	}
}

void columns_of_whole_records(struct columns *out, const struct buffer *records)
{
	put_counted(&out->bytes, NULL, 0);
	put_counted(&out->bytes, records->items, records->count);
}

/* `places` gets the index in `groups` of each type's. Those with none have group 0, the first. */
static bool read_groups(struct cursor *in, struct group_in *groups, uint8_t *places)
{
	for (uint8_t count = 0; cursor_left(in) && count < MAX_GROUPS; count++) {
		uint64_t type = cursor_varint(in);
		struct group_in *group = &groups[count];

		*group = (struct group_in){ .shape.numbers = cursor_varint(in) };
		group->shape.stepped = cursor_varint(in);
		group->shape.has_list = cursor_varint(in);
		if (type >= MAX_GROUPS || !type != !count || group->shape.numbers > MAX_NUMBERS)
			return false;
		places[type] = count;
		for (size_t i = 0; i < NUMBERS + group->shape.numbers; i++)
			group->columns[i] = cursor_slice(in, cursor_varint(in));
	}
	return !in->failed && !cursor_left(in);
}

static bool take_fields(struct group_in *group, struct buffer *fields)
{
	struct shape *shape = &group->shape;
	struct cursor *rests = &group->columns[RESTS];

	fields->count = 0;
	for (size_t i = 0; i < shape->numbers; i++) {
		uint64_t number = cursor_varint(&group->columns[NUMBERS + i]);

		if (group->columns[NUMBERS + i].failed)
			return false;
		if (shape->stepped >> i & 1)
			number = group->last[i] += zigzag_decode(number);
		buffer_put_varint(fields, number);
	}
	if (shape->has_list) {
		unpack_list(shape, rests, fields);
	} else {
		struct cursor rest = cursor_slice(rests, cursor_varint(rests));

		buffer_put(fields, rest.at, cursor_left(&rest));
	}
	return !rests->failed;
}

bool columns_to_records(const struct buffer *columns, struct buffer *records)
{
	struct cursor in = cursor_over(columns->items, columns->count);
	struct cursor types = cursor_slice(&in, cursor_varint(&in));
	struct cursor rest = cursor_slice(&in, cursor_varint(&in));
	AUTO_FREE struct group_in *groups = alloc_resized(NULL, MAX_GROUPS, sizeof(*groups));
	uint8_t places[MAX_GROUPS] = {};
	struct buffer fields = {};

	groups[0] = (struct group_in){};
	records->count = 0;

	bool is_sound = read_groups(&in, groups, places);

	while (is_sound && cursor_left(&types)) {
		uint64_t type = cursor_varint(&types);
		struct group_in *group = &groups[type < MAX_GROUPS ? places[type] : 0];

		buffer_put_varint(records, type);
		buffer_put_varint(records, cursor_varint(&group->columns[STEPS]));
		is_sound = take_fields(group, &fields) && !group->columns[STEPS].failed &&
			   !types.failed;
		put_counted(records, fields.items, fields.count);
	}
	buffer_put(records, rest.at, cursor_left(&rest));
	vec_free(&fields);
	return is_sound;
}

void columns_release(struct columns *columns)
{
	vec_free(&columns->bytes);
	vec_free(&columns->ends);
}
