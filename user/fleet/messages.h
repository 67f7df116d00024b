/*
 * What the controller and a node say to each other over ssh. A message is a line "@ebprof WORD
 * LENGTH" and that many bytes. Anything between messages, such as a login script's output, is
 * skipped.
 */
#pragma once

#include "base/buffer.h"
#include "base/version.h"

/*
 * An ebprof that a node already has is used if `ebprof agent --version` prints this. The last part
 * is the protocol's.
 */
#define AGENT_VERSION EBPROF_VERSION "/1"

/* As the only argument besides --node, this asks for periods that the host already has. */
#define FETCH_FLAG "--fetch="

#define MAX_MESSAGE_BYTES 65536

/*
 * The controller says something at least this often, and a node gives up after this much silence.
 */
#define PING_S    2
#define SILENCE_S 30

enum word {
	/* From the node. */
	WORD_SHELL,    /* bootstrap.sh is running */
	WORD_SEND,     /* it names its CPU, and wants that program as bare bytes */
	WORD_HELLO,    /* the program is running */
	WORD_READY,    /* to record at once */
	WORD_DATA,     /* more of the recording */
	WORD_RECORDED, /* it can probe */
	WORD_DONE,
	/* From the controller. */
	WORD_ARGUMENTS, /* of ebprof record, each followed by a NUL */
	WORD_GO,        /* on to the next step */
	WORD_STOP,
	WORD_PING,
	WORD_COUNT,
};

struct message {
	enum word word;
	const uint8_t *bytes;
	size_t size;
};

void message_put(struct buffer *out, enum word word, const void *bytes, size_t size);

/* Bytes that have arrived. Zero it to begin, and end with inbox_release. */
struct inbox {
	struct buffer bytes;
	size_t used;
};

/* Reads once, and returns what read does. */
ssize_t inbox_fill(struct inbox *inbox, int fd);

/* Returns false until a whole message is there. It is valid until the next fill. */
bool inbox_next(struct inbox *inbox, struct message *message);

void inbox_release(struct inbox *inbox);
