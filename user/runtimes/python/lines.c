#include "runtimes/python/lines.h"

/* In 3.9, pairs of a distance in bytes and the change of line there. */
static unsigned line_from_steps(struct cursor table, unsigned line, uint64_t instruction)
{
	for (uint64_t start = 0; cursor_left(&table);) {
		start += cursor_fixed(&table, 1);
		if (instruction * PYTHON_INSTRUCTION_BYTES < start)
			break;
		line += (unsigned)(int8_t)cursor_fixed(&table, 1);
	}
	return line;
}

/* In 3.10, pairs of a length in bytes and a change of line. */
static unsigned line_from_pairs(struct cursor table, unsigned line, uint64_t instruction)
{
	for (uint64_t end = 0; cursor_left(&table);) {
		end += cursor_fixed(&table, 1);

		int8_t change = (int8_t)cursor_fixed(&table, 1);

		line += change == INT8_MIN ? 0 : (unsigned)change;
		if (instruction * PYTHON_INSTRUCTION_BYTES < end)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, lowest first, with the sign in the lowest bit of all. */
static unsigned read_change(struct cursor *table)
{
	uint64_t value = 0, byte = 0x40;

	for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_fixed(table, 1);
		value |= (byte & 0x3f) << shift;
	}
	return (unsigned)(value & 1 ? -(value >> 1) : value >> 1);
}

/*
 * From 3.11, entries whose first byte, the only one with its top bit set, holds a form and a
 * length.
 */
static unsigned line_from_entries(struct cursor table, unsigned line, uint64_t instruction)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS,
		LONG,
		NO_LINE
	};

	for (uint64_t end = 0; cursor_left(&table);) {
		uint64_t head = cursor_fixed(&table, 1), form = head >> 3 & 0xf;

		if (!(head & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG)
			line += read_change(&table);
		else if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += (unsigned)form - SAME_LINE;
		end += (head & 7) + 1;
		if (instruction < end)
			return form == NO_LINE ? 0 : line;
	}
	return 0;
}

unsigned python_line(unsigned minor, struct cursor table, unsigned first_line, uint64_t instruction)
{
	if (minor == 9)
		return line_from_steps(table, first_line, instruction);
	return (minor == 10 ? line_from_pairs : line_from_entries)(table, first_line, instruction);
}
