#include "host/secrets.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"

#define MASK            "***"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"
/*
 * A word that is this long, and changes this often between digits and letters of each case, was not
 * written by a person.
 */
#define MIN_RANDOM_LENGTH  16
#define MIN_RANDOM_CHANGES 0.3

struct masking {
	struct buffer out;
	const char *short_flag; /* the program's own for a password, or NULL */
	bool hides_next;        /* the next argument is a secret as a whole */
	const char *previous;   /* argument */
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

static bool has_any(const char *word, const char *const *parts)
{
	while (*parts && !strcasestr(word, *parts))
		parts++;
	return *parts;
}

/* Those too short to be looked for inside other words must end the word. */
static bool names_secret(const char *word)
{
	static const char *const sure[] = { "passw", "passphrase", "secret", NULL };
	static const char *const likely[] = { "pass",    "pwd",     "token",     "key",    "cred",
					      "auth",    "bearer",  "signature", "cookie", "salt",
					      "session", "private", NULL };
	static const char *const harmless[] = { "keyspace", "partition",  "routing", "timeout",
						"size",     "serializer", NULL };
	const char *last = strchr(word, 0);

	while (last > word && isalnum((unsigned char)last[-1]))
		last--;
	return has_any(word, sure) || text_list_has("pw,psk,pin,sig,otp,PW,PSK,PIN", last) ||
	       (has_any(word, likely) && !has_any(word, harmless));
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
	const char *quote = !kept                  ? NULL
			    : at[kept - 1] == '"'  ? "\""
			    : at[kept - 1] == '\'' ? "'"
						   : NULL;

	put(masking, at, kept);
	put(masking, MASK, strlen(MASK));
	return at + kept + strcspn(at + kept, quote ?: ends);
}

/*
 * Hides the password of user:password@host or user/password@host, which may itself hold an @ or a
 * space.
 */
static const char *hide_login(struct masking *masking, const char *at, bool is_url)
{
	const char *end = strchr(at, '@'),
		   *host = end ? memrchr(end, '@', strcspn(end, " \t\n")) : NULL;
	size_t user = strcspn(at, is_url ? ":@/ " : ":/@ =");

	if (host && is_url && at[user] == '@')
		user = 0; /* a token stands alone */
	else if (!host || at + user++ >= end || !strchr(is_url ? ":" : ":/", at[user - 1]) ||
		 (!is_url && memchr(at, ' ', (size_t)(end - at))))
		return at;
	hide(masking, at, user, "");
	return host;
}

/*
 * `at` follows a word that names a secret. One that begins its argument hides all the rest of it.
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
	bool is_scheme = !strcasecmp(argument, "basic") || !strcasecmp(argument, "bearer");
	/* After a switch such as --no-auth comes another flag. */
	bool is_flag = text_starts(argument, "--") && !text_ends(masking->previous, "password");
	bool is_secret = masking->hides_next && !is_flag;

	if ((text_equal(masking->previous, "--user") || text_equal(masking->previous, "-u")) &&
	    strchr(argument, ':'))
		is_secret = true;
	masking->previous = argument;
	masking->hides_next = is_secret && is_scheme;
	for (const char *at = is_secret ? hide(masking, argument, 0, "") : argument; *at;) {
		bool begins_value = at == argument || strchr("= \"'", at[-1]);
		const char *host = begins_value && isalnum((unsigned char)*at) && !strstr(at, "://")
					   ? hide_login(masking, at, false)
					   : at;

		if (host != at) {
			at = host;
		} else if (text_starts(at, "://")) {
			put(masking, at, strlen("://"));
			at = hide_login(masking, at + strlen("://"), true);
		} else if (strchr(WORD_CHARACTERS, *at)) {
			at = mask_word(masking, at, at == argument);
		} else {
			put(masking, at++, 1);
		}
	}
}

static char *join_masked(char *const *argv, bool quotes)
{
	struct masking masking = { .previous = "" };
	struct buffer line = {};

	for (size_t i = 0; argv[i]; i++) {
		masking.out.count = 0;
		mask_argument(&masking, argv[i]);
		put(&masking, "", 1);
		masking.hides_next &= i != 0; /* a program may be called passwd */

		const char *masked = (const char *)masking.out.items;
		AUTO_FREE char *word = quotes ? shell_quoted(masked) : alloc_text(masked);

		buffer_put(&line, " ", i != 0);
		buffer_put(&line, word, strlen(word));
	}
	vec_free(&masking.out);
	vec_push(&line, 0);
	return (char *)line.items;
}

char *arguments_masked(char *const *argv)
{
	return join_masked(argv, false);
}

char *arguments_for_shell(char *const *argv)
{
	return join_masked(argv, true);
}
