#include "runtimes/php/frames.h"

#include "base/intern.h"
#include "base/random.h"
#include "base/text.h"
#include "bpf/runtimes/php.h"
#include "runtimes/memory.h"

#define MAX_FUNCTIONS 65536

typedef char php_text[WIRE_MAX_PHP_TEXT_BYTES + 1];

/* Opcache's memory is shared, and a page of it that this process has never touched is not mapped.
 */
static bool read_late(pid_t pid, uint64_t string, php_text text)
{
	uint64_t length = memory_word(pid, string + PHP_STRING_LENGTH),
		 size = MIN(length, WIRE_MAX_PHP_TEXT_BYTES);

	text[size] = '\0';
	return size && process_read(pid, string + PHP_STRING_DATA + length - size, text, size);
}

static struct script_function define(const struct instance *instance,
				     const struct wire_php_frame *frame, php_text texts[PHP_TEXTS])
{
	const char *name = *texts[PHP_NAME] ? texts[PHP_NAME] : "{main}";
	/* From 8.4 on, a closure's name says where it is. */
	bool has_class = *texts[PHP_CLASS] && *texts[PHP_NAME] && !text_starts(name, "{closure:");
	AUTO_FREE char *whole = alloc_printf("%s%s%s", has_class ? texts[PHP_CLASS] : "",
					     has_class ? "::" : "", name);

	return script_function(instance->context, whole,
			       *texts[PHP_FILE] ? texts[PHP_FILE] : BUILT_IN_FILE,
			       frame->first_line);
}

static uint32_t name_frame(struct php_names *names, const struct instance *instance,
			   const struct wire_php_frame *frame, struct cursor *sent)
{
	php_text texts[PHP_TEXTS];
	uint64_t hash = frame->first_line;
	bool is_whole = true;

	for (size_t i = 0; i < PHP_TEXTS; i++) {
		size_t size = MIN(frame->sizes[i], WIRE_MAX_PHP_TEXT_BYTES);
		const char *bytes = cursor_bytes(sent, php_padded(size));

		texts[i][0] = '\0';
		if (bytes && size)
			*(char *)mempcpy(texts[i], bytes, size) = '\0';
		else if (frame->strings[i])
			is_whole &= read_late(instance->tgid, frame->strings[i], texts[i]);
		hash = is_whole ? mix64(hash ^ hash_bytes(texts[i], strlen(texts[i]))) : 0;
	}
	if (!is_whole)
		return runtime_label(instance->context, "[php]");
	if (names->functions.count == MAX_FUNCTIONS)
		php_names_release(names);

	size_t number = map_get(&names->by_hash, hash);

	if (!number || number > names->functions.count) {
		vec_push(&names->functions, define(instance, frame, texts));
		number = names->functions.count;
		map_set(&names->by_hash, hash, (uint32_t)number);
	}
	return script_frame(instance->context, names->functions.items[number - 1], frame->line);
}

bool php_read_frames(struct php_names *names, const struct instance *instance, struct cursor *sent,
		     struct script_stack *script)
{
	size_t delegating = 0;

	for (const struct wire_php_frame *frame; (frame = cursor_bytes(sent, sizeof(*frame)));) {
		if (frame->flags & PHP_IS_INTERNAL && !frame->strings[PHP_NAME] && !frame->handler)
			return true;

		struct script_frame named = { name_frame(names, instance, frame, sent),
					      frame->flags & PHP_IS_ENTRY, frame->handler };

		delegating = frame->flags & PHP_IS_DELEGATING ? delegating + 1 : 0;
		vec_push(&script->frames, named);

		struct script_frame *place = vec_last(&script->frames);

		for (size_t i = 1; i < delegating; i++, place--)
			place[0] = place[-1];
		*place = named;
	}
	return false;
}

void php_names_release(struct php_names *names)
{
	map_free(&names->by_hash);
	vec_free(&names->functions);
}
