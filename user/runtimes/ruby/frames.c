#include "runtimes/ruby/frames.h"

#include "base/random.h"
#include "base/text.h"
#include "runtimes/memory.h"
#include "runtimes/ruby/lines.h"
#include "runtimes/script.h"

/* Past this many, functions are forgotten and read anew, so that memory stays bounded. */
#define MAX_FUNCTIONS 65536

#define METHOD_OWNER    32
#define DEFINITION_NAME 32
#define BODY_WORDS      4
#define BODY_CODE       8
#define BODY_BASE_LABEL 72

struct ruby_function {
	struct script_function function;
	uint64_t body, code, code_words;
	bool is_sleep;
};

/* `Class#name`, or NULL if the entry is no longer the one that BPF saw. */
static char *read_method(struct ruby_heap *heap, const struct wire_ruby_frame *frame)
{
	uint64_t definition = memory_word(heap->pid, frame->method + RUBY_DEFINITION);

	if (ruby_internal_type(memory_word(heap->pid, frame->method)) != RUBY_METHOD_ENTRY ||
	    (uint32_t)memory_word(heap->pid, definition + RUBY_SERIAL) != frame->mark)
		return NULL;

	AUTO_FREE char *name =
		ruby_id_name(heap, memory_word(heap->pid, definition + DEFINITION_NAME));
	AUTO_FREE char *prefix =
		name ? ruby_method_prefix(heap,
					  memory_word(heap->pid, frame->method + METHOD_OWNER))
		     : NULL;

	return name ? alloc_printf("%s%s", prefix ?: "", name) : NULL;
}

/* A label such as `block in name` ends in the base label, for which the method's whole name goes.
 */
static char *name_within(const struct ruby_heap *heap, uint64_t body, const char *label,
			 const char *method)
{
	AUTO_FREE char *base =
		ruby_string(heap, memory_word(heap->pid, body + BODY_BASE_LABEL), NULL);

	if (!base || !text_ends(label, base))
		return alloc_text(label);
	return alloc_printf("%.*s%s", (int)(strlen(label) - strlen(base)), label, method);
}

static struct ruby_function read_sequence(const struct ruby_heap *heap,
					  const struct runtime_context *context,
					  const struct wire_ruby_frame *frame, const char *method)
{
	pid_t pid = heap->pid;
	uint64_t body = memory_word(pid, frame->sequence + RUBY_BODY),
		 path_object = memory_word(pid, body + RUBY_PATH);
	uint32_t stored_line = (uint32_t)memory_word(pid, body + RUBY_FIRST_LINE), label_hash = 0,
		 path_hash = 0;

	if ((memory_word(pid, path_object) & RUBY_TYPE_MASK) == RUBY_ARRAY)
		path_object = memory_word(pid, path_object + RUBY_ARRAY_ITEMS);

	AUTO_FREE char *label = ruby_string(heap, memory_word(pid, body + RUBY_LABEL), &label_hash);
	AUTO_FREE char *path = ruby_string(heap, path_object, &path_hash);

	if (!label || !path ||
	    ruby_internal_type(memory_word(pid, frame->sequence)) != RUBY_SEQUENCE ||
	    (!method && stored_line + label_hash + path_hash != frame->mark))
		return (struct ruby_function){};

	AUTO_FREE char *name = !method ? alloc_text(label)
			       : frame->flags & RUBY_IS_METHOD
				       ? alloc_text(method)
				       : name_within(heap, body, label, method);
	/* In 3.1 it is an Integer, with a tag. */
	int32_t first_line = (int32_t)stored_line / (heap->version->number == 301 ? 2 : 1);

	return (struct ruby_function){
		script_function(context, name, *path ? path : "-", (unsigned)MAX(first_line, 0)),
		body, memory_word(pid, body + BODY_CODE),
		.code_words = memory_number(pid, body + BODY_WORDS, sizeof(uint32_t))
	};
}

/* Leaves the function 0 if the objects have been freed or moved, or the process has gone. */
static struct ruby_function read_function(struct ruby_heap *heap,
					  const struct runtime_context *context,
					  const struct wire_ruby_frame *frame)
{
	AUTO_FREE char *method = frame->method ? read_method(heap, frame) : NULL;

	if (!method && (frame->method || frame->flags & RUBY_IS_IN_C))
		return (struct ruby_function){};
	if (frame->flags & RUBY_IS_IN_C)
		return (struct ruby_function){
			.function = script_function(context, method, BUILT_IN_FILE, 0),
			.is_sleep = text_list_has("Kernel#sleep,Kernel.sleep", method)
		};
	return read_sequence(heap, context, frame, method);
}

static uint32_t number_function(struct ruby_names *names, const struct instance *instance,
				const struct wire_ruby_frame *frame)
{
	uint64_t key = mix64(mix64(frame->sequence) ^ frame->method) ^ frame->mark;

	if (names->functions.count == MAX_FUNCTIONS)
		ruby_names_release(names);
	if (map_get(&names->by_frame, key))
		return map_get(&names->by_frame, key);

	struct ruby_function function = read_function(&names->heap, instance->context, frame);

	/* A forked worker that has gone ran its parent's code. */
	if (!function.function.id && instance->parent_tgid) {
		struct ruby_heap parent = names->heap;

		parent.pid = instance->parent_tgid;
		function = read_function(&parent, instance->context, frame);
	}
	names->handler = names->handler ?: memory_word(names->heap.pid, function.code);
	vec_push(&names->functions, function);
	map_set(&names->by_frame, key, (uint32_t)names->functions.count);
	return (uint32_t)names->functions.count;
}

uint32_t ruby_frame(struct ruby_names *names, const struct instance *instance,
		    const struct wire_ruby_frame *frame)
{
	uint32_t number = number_function(names, instance, frame);
	const struct ruby_function *function = &names->functions.items[number - 1];
	/* YJIT notes where a function is only when it makes a call. Until then this may be
	 * anything. */
	uint64_t word = MIN((frame->instruction - function->code) / sizeof(uint64_t),
			    function->code_words + 1);
	uint64_t key = pair_key(number, (uint32_t)word);
	uint32_t id = map_get(&names->by_instruction, key);

	if (id)
		return id;
	if (!function->function.id)
		id = runtime_label(instance->context, "[ruby]");
	else
		id = script_frame(instance->context, function->function,
				  function->body && word <= function->code_words
					  ? ruby_line(&names->heap, function->body, word)
					  : 0);
	if (function->is_sleep)
		names->sleep = id;
	map_set(&names->by_instruction, key, id);
	return id;
}

void ruby_names_release(struct ruby_names *names)
{
	map_free(&names->by_frame);
	vec_free(&names->functions);
	map_free(&names->by_instruction);
}
