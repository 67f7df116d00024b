#include "fleet/messages.h"

#include "base/text.h"

#define MARK             "@ebprof "
#define MAX_HEADER_BYTES 40

static const char *const words[WORD_COUNT] = {
	"shell", "send",      "hello", "ready", "data", "recorded",
	"done",  "arguments", "go",    "stop",  "ping",
};

void message_put(struct buffer *out, enum word word, const void *bytes, size_t size)
{
	AUTO_FREE char *header = alloc_printf(MARK "%s %zu\n", words[word], size);

	buffer_put(out, header, strlen(header));
	buffer_put(out, bytes, size);
}

ssize_t inbox_fill(struct inbox *inbox, int fd)
{
	struct buffer *bytes = &inbox->bytes;

	vec_reserve(bytes, bytes->count + MAX_MESSAGE_BYTES);
	bytes->count -= inbox->used;
	memmove(bytes->items, bytes->items + inbox->used, bytes->count);
	inbox->used = 0;

	ssize_t got = read(fd, bytes->items + bytes->count, MAX_MESSAGE_BYTES);

	bytes->count += (size_t)MAX(got, 0);
	return got;
}

static bool parse_header(const uint8_t *start, const uint8_t *end, struct message *message)
{
	AUTO_FREE char *line = alloc_printf("%.*s", (int)(end - start), start);
	char *rest = line + strlen(MARK);
	const char *word = strsep(&rest, " ");
	uint64_t size;

	if (!rest || !text_to_u64(rest, &size) || size > MAX_MESSAGE_BYTES)
		return false;
	for (*message = (struct message){ 0, end + 1, size }; message->word < WORD_COUNT;
	     message->word++)
		if (text_equal(word, words[message->word]))
			return true;
	return false;
}

bool inbox_next(struct inbox *inbox, struct message *message)
{
	const uint8_t *bytes = inbox->bytes.items;

	for (size_t count = inbox->bytes.count; count - inbox->used > strlen(MARK); inbox->used++) {
		size_t left = count - inbox->used;
		const uint8_t *start = bytes + inbox->used;

		if (memcmp(start, MARK, strlen(MARK)) != 0)
			continue;

		const uint8_t *end = memchr(start, '\n', MIN(left, MAX_HEADER_BYTES));

		if (!end && left < MAX_HEADER_BYTES)
			return false;
		if (!end || !parse_header(start, end, message))
			continue;
		if (message->size > (size_t)(bytes + count - message->bytes))
			return false;
		inbox->used = (size_t)(message->bytes - bytes) + message->size;
		return true;
	}
	return false;
}

void inbox_release(struct inbox *inbox)
{
	vec_free(&inbox->bytes);
}
