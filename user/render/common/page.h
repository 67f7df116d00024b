/*
 * A page is its data as JSON, with the scripts and styles of user/web/ that draw it. A tree has
 * millions of numbers, so those are packed: as LEB128, compressed, in base64. packed.js reads them.
 */
#pragma once

#include "base/buffer.h"
#include "render/common/json_values.h"

/* Each consumes what it is given. The buffer holds numbers from buffer_put_varint. */
json_t *page_packed_numbers(struct buffer *numbers);
json_t *page_packed_json(json_t *value);

/* A tree of calls, whose nodes are numbered from 1 in the order in which they are entered. */
struct page_tree {
	struct buffer functions;
	struct buffer climbs; /* how many nodes were left before each */
	uint32_t count, left;
};

/* Begin with a zeroed tree, whose root has been entered. Returns the node's number. */
uint32_t page_tree_enter(struct page_tree *tree, uint32_t function);
void page_tree_leave(struct page_tree *tree);

/* Consumes the tree, and the list of its functions. */
json_t *page_tree_json(struct page_tree *tree, json_t *functions);

/* Consumes the data. The scripts end with a NULL. */
void print_page(FILE *out, const char *title, json_t *data, bool has_flame_graph,
		const char *const *scripts);
