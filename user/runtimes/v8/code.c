#include "runtimes/v8/code.h"

#include "base/clock.h"

#define CODE_ALIGNMENT 32U
#define MAX_CODE_BYTES (2U << 20)
#define MAX_INLINED    1024
#define KIND_MASK      15
/* Until the map of headers is known, each word that may be one costs a read. */
#define MAX_TRIED_MAPS 256
/* Code without a header is WebAssembly's, or a copy of the builtins, and stays where it is. */
#define BARREN_MS 1000

#define HEADER_CODE    8 /* the object that describes it */
#define WRAPPED_SHARED 8
#define BYTES_AT       16

struct inlining {
	v8_position position;
	int32_t literal;
};

static bool is_header(struct v8_code_cache *cache, const struct v8_heap *heap, uint64_t map,
		      size_t *tries)
{
	if (!cache->map && v8_is_object(map) && !(map >> 48) && ++*tries <= MAX_TRIED_MAPS &&
	    v8_type_in(heap, map) == heap->build->of[V8_TYPE_INSTRUCTIONS]) {
		/* A map's own map is the one that is its own. */
		uint64_t meta_map = v8_word(heap, map, 0);

		cache->map =
			v8_is_object(meta_map) && v8_word(heap, meta_map, 0) == meta_map ? map : 0;
	}
	return cache->map && map == cache->map;
}

/* Where the nearest code begins that is not above the address; 0 if there is none. */
static uint64_t find_start(struct v8_code_cache *cache, const struct v8_heap *heap,
			   uint64_t address)
{
	uint64_t header_bytes = heap->build->of[V8_HEADER_BYTES], page = 1;
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
	size_t tries = 0;

	for (uint64_t start = address - address % CODE_ALIGNMENT; address - start < MAX_CODE_BYTES;
	     start -= CODE_ALIGNMENT) {
		uint64_t header = start - header_bytes;

		if (page != header - header % PAGE_BYTES) {
			page = header - header % PAGE_BYTES;
			if (!process_read(heap->pid, page, words, sizeof(words)))
				return 0;
		}
		if (is_header(cache, heap, words[header % PAGE_BYTES / sizeof(uint64_t)], &tries))
			return start;
	}
	return 0;
}

static void read_optimized(struct v8_code *code, struct v8_functions *functions, uint64_t data)
{
	const struct v8_heap *heap = &functions->heap;
	const uint16_t *of = heap->build->of;
	uint64_t shared = v8_item(heap, data, of[V8_DEOPT_SHARED]),
		 literals = v8_item(heap, data, of[V8_DEOPT_LITERALS]);
	struct buffer bytes = {};

	code->function =
		v8_function_at(functions, shared)
			?: v8_function_at(functions, v8_word(heap, shared, WRAPPED_SHARED));
	v8_append_bytes(heap, v8_item(heap, data, of[V8_DEOPT_INLININGS]), BYTES_AT, &bytes);
	for (size_t i = 0; i < MIN(bytes.count / sizeof(struct inlining), MAX_INLINED); i++) {
		const struct inlining *call = (const struct inlining *)bytes.items + i;

		vec_push(&code->inlined,
			 { call->position,
			   call->literal < 0
				   ? code->function
				   : v8_function_at(functions, v8_item(heap, literals,
								       (uint64_t)call->literal)) });
		/* It was being moved, so the code is to be read again. */
		if (!vec_last(&code->inlined)->function)
			code->header[0] = 0;
	}
	vec_free(&bytes);
}

static bool read_header(const struct v8_heap *heap, uint64_t start, uint64_t words[V8_HEADER_WORDS])
{
	return process_read(heap->pid, start - heap->build->of[V8_HEADER_BYTES], words,
			    V8_HEADER_WORDS * sizeof(*words));
}

static bool read_code(struct v8_code *code, struct v8_functions *functions, uint64_t address)
{
	struct v8_heap *heap = &functions->heap;
	const uint16_t *of = heap->build->of;
	uint64_t object = code->start - of[V8_HEADER_BYTES] + V8_TAG;

	code->read_ns = code->checked_ns = monotonic_ns();
	if (!read_header(heap, code->start, code->header))
		return false;
	if (of[V8_CODE_START])
		object = v8_word(heap, object, HEADER_CODE);
	code->size_bytes = (uint32_t)v8_field(heap, object, V8_CODE_SIZE);
	if (!v8_is(heap, object, V8_TYPE_CODE) || address - code->start >= code->size_bytes ||
	    code->size_bytes > MAX_CODE_BYTES ||
	    (of[V8_CODE_START] && v8_field(heap, object, V8_CODE_START) != code->start))
		return false;

	uint64_t kind = v8_field(heap, object, V8_CODE_FLAGS) & KIND_MASK;
	uint64_t data = v8_field(heap, object, V8_CODE_DATA),
		 table = v8_field(heap, object, V8_CODE_POSITIONS);

	if (kind == of[V8_KIND_REGEXP]) {
		code->kind = CODE_REGEXP;
	} else if (kind == of[V8_KIND_BASELINE]) {
		code->kind = CODE_BASELINE;
		code->bytecode = data;
		code->positions = v8_positions_of_baseline(heap, data, table);
	} else if (kind > of[V8_KIND_BASELINE]) {
		code->kind = CODE_OPTIMIZED;
		code->positions = v8_positions_read(heap, table);
		read_optimized(code, functions, data);
	}
	return true;
}

static size_t bytes_held(const struct v8_code *code)
{
	return sizeof(*code) + code->positions.count * sizeof(*code->positions.items);
}

void v8_code_forget(struct v8_code_cache *cache, struct v8_code *code)
{
	cache->size_bytes -= bytes_held(code);
	vec_free(&code->positions);
	vec_free(&code->inlined);
	memmove(code, code + 1, (size_t)(vec_last(&cache->all) - code) * sizeof(*code));
	cache->all.count--;
}

static struct v8_code *insert(struct v8_code_cache *cache, struct v8_code code)
{
	for (struct v8_code *old;
	     (old = vec_floor(&cache->all, code.start + code.size_bytes - 1)) &&
	     old->start + old->size_bytes > code.start;)
		v8_code_forget(cache, old);

	size_t rank = vec_rank_of(cache->all.items, cache->all.count, sizeof(code), code.start);
	struct v8_code *place = vec_reserve(&cache->all, cache->all.count + 1) + rank;

	memmove(place + 1, place, (cache->all.count++ - rank) * sizeof(code));
	*place = code;
	cache->size_bytes += bytes_held(&code);
	return place;
}

/* What cannot be read any more, as when the process has gone, has not been replaced either. */
static bool is_still_there(struct v8_code *code, const struct v8_heap *heap, uint64_t time_ns)
{
	uint64_t header[V8_HEADER_WORDS];

	if (code->checked_ns >= time_ns)
		return true;
	code->checked_ns = monotonic_ns();
	return !read_header(heap, code->start, header) ||
	       memcmp(header, code->header, sizeof(header)) == 0;
}

struct v8_code *v8_code_find(struct v8_code_cache *cache, struct v8_functions *functions,
			     uint64_t address, uint64_t time_ns)
{
	struct v8_code *known = vec_floor(&cache->all, address);
	uint32_t time_ms = (uint32_t)(time_ns / NS_PER_MS) | 1;
	uint32_t barren_ms = map_get(&cache->barren, address / PAGE_BYTES);

	if (known && address - known->start < known->size_bytes) {
		if (is_still_there(known, &functions->heap, time_ns))
			return known;
		v8_code_forget(cache, known);
	}
	if (barren_ms && time_ms - barren_ms < BARREN_MS)
		return NULL;

	struct v8_code code = { .start = find_start(cache, &functions->heap, address) };

	if (!code.start) {
		cache->size_bytes += barren_ms ? 0 : sizeof(uint64_t[2]);
		map_set(&cache->barren, address / PAGE_BYTES, time_ms);
	}
	return code.start && read_code(&code, functions, address) ? insert(cache, code) : NULL;
}

void v8_code_cache_release(struct v8_code_cache *cache)
{
	while (cache->all.count)
		v8_code_forget(cache, vec_last(&cache->all));
	vec_free(&cache->all);
	map_free(&cache->barren);
	cache->size_bytes = 0;
}
