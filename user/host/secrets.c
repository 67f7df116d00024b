#include "host/secrets.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"

#define MASK            "***"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"
/* A word that is this long, and changes this often between digits and letters of each case, was not
 * written by a person. */
#define MIN_RANDOM_LENGTH  16
#define MIN_RANDOM_CHANGES 0.3

struct masking {
	struct buffer out;
	const char *short_flag; /* the program's own for a password, or NULL */
	bool hides_next;        /* the next argument is a secret as a whole */
};

static const char *short_flag_of(const char *program)
{
	static const char *const flags[][2] = {
		{ "mysql", "-p" },     { "mariadb", "-p" },  { "mongo", "-p" },
		{ "sshpass", "-p" },   { "docker", "-p" },   { "redis", "-a" },
		{ "valkey", "-a" },    { "curl", "-u" },     { "ldap", "-w" },
		{ "mosquitto", "-P" }, { "ipmitool", "-P" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (text_starts(program, flags[i][0]))
			return flags[i][1];
	return NULL;
}

static bool names_secret(const char *word)
{
	static const char *const signs[] = { "pass", "pwd",     "secret", "token",     "key",
					     "cred", "auth",    "bearer", "signature", "cookie",
					     "salt", "session", "private" };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (strcasestr(word, signs[i]))
			return true;
	return false;
}

static int class_of(char character)
{
	unsigned char byte = (unsigned char)character;

	return isdigit(byte) ? 1 : islower(byte) ? 2 : isupper(byte) ? 3 : 0;
}

static bool looks_random(const char *word)
{
	size_t length = strlen(word), changes = 0;

	for (size_t i = 1; i < length; i++)
		changes += class_of(word[i - 1]) && class_of(word[i]) &&
			   class_of(word[i - 1]) != class_of(word[i]);
	return text_starts(word, "AKIA") ||
	       (length >= MIN_RANDOM_LENGTH &&
		(double)changes >= MIN_RANDOM_CHANGES * (double)length);
}

static void put(struct masking *masking, const char *text, size_t length)
{
	buffer_put(&masking->out, text, length);
}

/* Copies `kept` characters, hides what follows up to any of `ends`, and returns the rest. */
static const char *hide(struct masking *masking, const char *at, size_t kept, const char *ends)
{
	char quote[2] = { kept && strchr("\"'", at[kept - 1]) ? at[kept - 1] : '\0' };

	put(masking, at, kept);
	put(masking, MASK, strlen(MASK));
	return at + kept + strcspn(at + kept, *quote ? quote : ends);
}

/* The password of scheme://user:password@host may itself hold an @. */
static const char *hide_in_url(struct masking *masking, const char *at)
{
	const char *user = at + strlen("://"), *host = memrchr(user, '@', strcspn(user, " \t\n"));
	const char *colon = host ? memchr(user, ':', (size_t)(host - user)) : NULL;

	if (!host) {
		put(masking, at, strlen("://"));
		return user;
	}
	hide(masking, at, (size_t)((colon ? colon + 1 : user) - at), "");
	return host;
}

/* `at` follows a word that names a secret. One that begins its argument hides all the rest of it.
 */
static const char *hide_value(struct masking *masking, const char *at, const char *word,
			      bool is_first)
{
	size_t gap = strspn(at, "\"' =:");
	bool is_flag = *word == '-' || !strcasecmp(word, "bearer");

	if (!*at)
		masking->hides_next = is_flag || is_first;
	if (!at[gap] || !(strcspn(at, "=:") < gap || (is_flag && gap)))
		return at;
	return hide(masking, at, gap,
		    is_first                            ? ""
		    : strcasestr(word, "authorization") ? "\"'"
							: " \t\n&;");
}

static const char *mask_word(struct masking *masking, const char *at, bool is_first)
{
	size_t length = strspn(at, WORD_CHARACTERS);
	AUTO_FREE char *word = alloc_printf("%.*s", (int)length, at);

	if (masking->short_flag && text_starts(word, masking->short_flag)) {
		size_t kept = strlen(masking->short_flag);

		masking->hides_next = !at[kept];
		if (at[kept])
			return hide(masking, at, kept + strspn(at + kept, " \"'"),
				    is_first ? "" : " ");
	}
	masking->short_flag = short_flag_of(word) ?: masking->short_flag;
	if (looks_random(word))
		put(masking, MASK, strlen(MASK));
	else
		put(masking, word, length);
	return names_secret(word) ? hide_value(masking, at + length, word, is_first) : at + length;
}

static void mask_argument(struct masking *masking, const char *argument)
{
	bool is_secret = masking->hides_next && !text_starts(argument, "--");

	masking->hides_next = false;
	for (const char *at = is_secret ? hide(masking, argument, 0, "") : argument; *at;) {
		if (text_starts(at, "://"))
			at = hide_in_url(masking, at);
		else if (strchr(WORD_CHARACTERS, *at))
			at = mask_word(masking, at, at == argument);
		else
			put(masking, at++, 1);
	}
}

char *arguments_masked(char *const *argv)
{
	struct masking masking = {};

	for (size_t i = 0; argv[i]; i++) {
		put(&masking, " ", i != 0);
		mask_argument(&masking, argv[i]);
		masking.hides_next &= i != 0; /* a program may be called passwd */
	}
	put(&masking, "", 1);
	return (char *)masking.out.items;
}
