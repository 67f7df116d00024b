#include "render/common/page.h"

#include <resolv.h>
#include <zlib.h>

#include "base/embed.h"
#include "render/common/xml.h"

#define JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(9))
/* zlib's default takes five times as long on a tree, for a tenth less. */
#define COMPRESSION_LEVEL 4

EMBED_TEXT(page_css, "user/web/page.css");
EMBED_TEXT(common_js, "user/web/common.js");
EMBED_TEXT(packed_js, "user/web/packed.js");
EMBED_TEXT(address_js, "user/web/address.js");
EMBED_TEXT(tree_js, "user/web/tree.js");
EMBED_TEXT(search_js, "user/web/search.js");
EMBED_TEXT(paint_js, "user/web/paint.js");
EMBED_TEXT(flame_js, "user/web/flame.js");

static json_t *packed(const void *bytes, size_t size)
{
	uLongf packed_size = compressBound(size);
	AUTO_FREE uint8_t *compressed = alloc_resized(NULL, packed_size, 1);

	if (compress2(compressed, &packed_size, bytes, size, COMPRESSION_LEVEL) != Z_OK)
		alloc_exhausted();

	size_t room = (packed_size + 2) / 3 * 4 + 1;
	AUTO_FREE char *text = alloc_resized(NULL, room, 1);

	b64_ntop(compressed, packed_size, text, room);
	return json_string_nocheck(text);
}

json_t *page_packed_numbers(struct buffer *numbers)
{
	json_t *text = packed(numbers->items, numbers->count);

	vec_free(numbers);
	return text;
}

json_t *page_packed_json(json_t *value)
{
	AUTO_FREE char *text = json_dumps(value, JSON_FLAGS);

	if (!text)
		alloc_exhausted();
	json_decref(value);
	return packed(text, strlen(text));
}

uint32_t page_tree_enter(struct page_tree *tree, uint32_t function)
{
	buffer_put_varint(&tree->functions, function);
	buffer_put_varint(&tree->climbs, tree->left);
	tree->left = 0;
	return ++tree->count;
}

void page_tree_leave(struct page_tree *tree)
{
	tree->left++;
}

json_t *page_tree_json(struct page_tree *tree, json_t *functions)
{
	return json_pack("{so so so so}", "size", count_json(tree->count + 1ULL), "functions",
			 page_packed_json(functions), "nodes",
			 page_packed_numbers(&tree->functions), "climbs",
			 page_packed_numbers(&tree->climbs));
}

/* With no < in it, no name can end the element that holds the data. */
static int print_escaped(const char *bytes, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(bytes[i], out);
	}
	return 0;
}

void print_page(FILE *out, const char *title, json_t *data, bool has_flame_graph,
		const char *const *scripts)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n<link rel=\"icon\" href=\"data:,\">\n<title>",
	      out);
	xml_print_text(out, title);
	fprintf(out,
		"</title>\n<style>\n%s</style>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n<script id=\"data\" type=\"application/json\">",
		page_css);
	json_dump_callback(data, print_escaped, out, JSON_FLAGS);
	json_decref(data);
	fprintf(out, "</script>\n<script type=\"module\">\n%s", common_js);
	if (has_flame_graph)
		fprintf(out, "%s%s%s%s%s%s", packed_js, address_js, tree_js, search_js, paint_js,
			flame_js);
	while (*scripts)
		fputs(*scripts++, out);
	fputs("</script>\n</body>\n</html>\n", out);
}
