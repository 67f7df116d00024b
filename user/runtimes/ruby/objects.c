#include "runtimes/ruby/objects.h"

#include "base/text.h"
#include "runtimes/memory.h"

#define MAX_STRING_BYTES 4096
#define MAX_DATA_BYTES   (1U << 20)
#define MAX_VARIABLES    256
#define VM_BYTES         1024 /* as far as the shapes may lie */

#define TYPE_CLASS  0x02
#define TYPE_MODULE 0x03
#define TYPE_STRING 0x05

#define ARRAY_LENGTH  16
#define ARRAY_POINTER 32

/* The table of symbols is an array of arrays, with a string and a symbol for each serial number. */
#define SYMBOL_ARRAYS_AT 16
#define IDS_IN_AN_ARRAY  512
#define ID_SCOPE_BITS    4

/* In 3.1, a class's variables are a hash table, whose entries are in order of arrival. */
#define CLASS_EXTENSION     24
#define EXTENSION_VARIABLES 8
#define TABLE_ENTRY_COUNT   40
#define TABLE_ENTRIES       48

struct table_entry {
	uint64_t hash, key, value;
};

/* In 3.2 they are an array, and the class's shape and those before it say which is which. */
#define CLASS_VARIABLES 32
#define NO_SHAPE        UINT32_MAX

struct shape {
	uint64_t edges, name;
	uint32_t variable_count, capacity;
	uint8_t type, pool;
	uint32_t parent;
};

static uint64_t type_of(const struct ruby_heap *heap, uint64_t object)
{
	return memory_word(heap->pid, object) & RUBY_TYPE_MASK;
}

char *ruby_string(const struct ruby_heap *heap, uint64_t string, uint32_t *hash)
{
	__u64 words[RUBY_OBJECT_WORDS];
	struct buffer bytes = {};

	if (!process_read(heap->pid, string, words, sizeof(words)) ||
	    (words[0] & RUBY_TYPE_MASK) != TYPE_STRING)
		return NULL;

	struct ruby_text text = ruby_text_of(&heap->version->layout, string, words);

	if (!memory_append(&bytes, heap->pid, text.address, text.size_bytes, MAX_STRING_BYTES)) {
		vec_free(&bytes);
		return NULL;
	}
	if (hash)
		*hash = memory_hash_text(bytes.items, bytes.count);
	vec_push(&bytes, 0);
	return (char *)bytes.items;
}

static uint64_t array_item(const struct ruby_heap *heap, uint64_t array, uint64_t index)
{
	uint64_t flags = memory_word(heap->pid, array), items = array + RUBY_ARRAY_ITEMS;

	if ((flags & RUBY_TYPE_MASK) != RUBY_ARRAY)
		return 0;
	if (!(flags & RUBY_EMBED_FLAG)) {
		if (index >= memory_word(heap->pid, array + ARRAY_LENGTH))
			return 0;
		items = memory_word(heap->pid, array + ARRAY_POINTER);
	}
	return memory_word(heap->pid, items + index * sizeof(uint64_t));
}

static char *name_in(const struct ruby_heap *heap, uint64_t arrays, uint64_t id)
{
	uint64_t serial = id > heap->version->last_operator ? id >> ID_SCOPE_BITS : id;
	uint64_t array = array_item(heap, arrays, serial / IDS_IN_AN_ARRAY);

	return ruby_string(heap, array_item(heap, array, serial % IDS_IN_AN_ARRAY * 2), NULL);
}

/* Its own symbol may have been stripped. It begins with the last serial number, and knows `+`. */
static uint64_t find_symbols(const struct ruby_heap *heap)
{
	struct buffer data = {};
	uint64_t found = 0;

	memory_append(&data, heap->pid, heap->data.start, heap->data.size_bytes, MAX_DATA_BYTES);
	for (size_t at = 0; !found && at + SYMBOL_ARRAYS_AT + sizeof(uint64_t) <= data.count;
	     at += sizeof(uint64_t)) {
		const uint64_t *words = (const void *)(data.items + at);
		uint64_t arrays = words[SYMBOL_ARRAYS_AT / sizeof(uint64_t)];
		bool may_be =
			words[0] > IDS_IN_AN_ARRAY && words[0] <= UINT32_MAX && arrays > PAGE_BYTES;
		AUTO_FREE char *plus = may_be ? name_in(heap, arrays, '+') : NULL;

		if (plus && text_equal(plus, "+"))
			found = heap->data.start + at + SYMBOL_ARRAYS_AT;
	}
	vec_free(&data);
	return found;
}

char *ruby_id_name(struct ruby_heap *heap, uint64_t id)
{
	heap->symbols = heap->symbols ?: find_symbols(heap);
	return name_in(heap, memory_word(heap->pid, heap->symbols), id);
}

static bool is_id_of(struct ruby_heap *heap, uint64_t id, const char *name)
{
	AUTO_FREE char *own = ruby_id_name(heap, id);

	return own && text_equal(own, name);
}

static uint64_t variable_in_table(struct ruby_heap *heap, uint64_t class, const char *name)
{
	pid_t pid = heap->pid;
	uint64_t table =
		memory_word(pid, memory_word(pid, class + CLASS_EXTENSION) + EXTENSION_VARIABLES);
	uint64_t count = memory_word(pid, table + TABLE_ENTRY_COUNT),
		 entries = memory_word(pid, table + TABLE_ENTRIES);
	struct table_entry entry;

	for (uint64_t i = 0; i < MIN(count, MAX_VARIABLES) &&
			     process_read(pid, entries + i * sizeof(entry), &entry, sizeof(entry));
	     i++)
		if (entry.hash != UINT64_MAX && is_id_of(heap, entry.key, name))
			return entry.value;
	return 0;
}

/* The pointer to them is followed by one to the root, which is the first. */
static uint64_t find_shapes(const struct ruby_heap *heap)
{
	uint64_t words[VM_BYTES / sizeof(uint64_t)];
	struct shape root;

	if (!process_read(heap->pid, heap->vm, words, sizeof(words)))
		return 0;
	for (size_t i = 0; i + 1 < ARRAY_SIZE(words); i++)
		if (words[i] && words[i] == words[i + 1] &&
		    process_read(heap->pid, words[i], &root, sizeof(root)) && !root.name &&
		    root.parent == NO_SHAPE)
			return heap->vm + i * sizeof(uint64_t);
	return 0;
}

static uint64_t variable_by_shape(struct ruby_heap *heap, uint64_t class, const char *name)
{
	struct shape shape = { .parent = (uint32_t)(memory_word(heap->pid, class) >> 32) };

	heap->shapes = heap->shapes ?: find_shapes(heap);

	uint64_t shapes = memory_word(heap->pid, heap->shapes);

	for (int i = 0;
	     i < MAX_VARIABLES && shape.parent != NO_SHAPE &&
	     process_read(heap->pid, shapes + shape.parent * sizeof(shape), &shape, sizeof(shape));
	     i++)
		if (shape.name && is_id_of(heap, shape.name, name))
			return memory_word(heap->pid,
					   memory_word(heap->pid, class + CLASS_VARIABLES) +
						   (shape.variable_count - 1) * sizeof(uint64_t));
	return 0;
}

static uint64_t class_member(struct ruby_heap *heap, uint64_t class, uint8_t offset,
			     const char *variable)
{
	if (offset)
		return memory_word(heap->pid, class + offset);
	return (heap->version->number == 301 ? variable_in_table : variable_by_shape)(heap, class,
										      variable);
}

static bool is_class(const struct ruby_heap *heap, uint64_t object)
{
	uint64_t type = type_of(heap, object);

	return type == TYPE_CLASS || type == TYPE_MODULE;
}

char *ruby_method_prefix(struct ruby_heap *heap, uint64_t class)
{
	const struct ruby_version *version = heap->version;
	bool is_singleton = type_of(heap, class) == TYPE_CLASS &&
			    memory_word(heap->pid, class) & version->singleton_flag;

	if (is_singleton)
		class = class_member(heap, class, version->class_attached, "__attached__");
	if (!is_class(heap, class))
		return NULL;

	AUTO_FREE char *path = ruby_string(
		heap, class_member(heap, class, version->class_path, "__classpath__"), NULL);

	/* A class within an anonymous one has an address for a name, which differs in every run. */
	return path && *path != '#' ? alloc_printf("%s%c", path, is_singleton ? '.' : '#') : NULL;
}
