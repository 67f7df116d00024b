/* Lists of hosts, and the messages that cross ssh. */
#include "fleet/hosts.h"

#include "base/file.h"
#include "base/random.h"
#include "fleet/messages.h"
#include "support/shell.h"

SCRATCH_SUITE(hosts);

/* Each host as ssh gets it, or the error. */
static const char *parsed(const char *text)
{
	CLEANUP(hosts_release) struct hosts hosts = {};
	const char *list = "";
	struct error err;

	if (hosts_parse(&hosts, text, strlen(text), "list", &err))
		return fmt("%s", err.message);
	vec_each (host, &hosts.list)
		list = fmt("%s%s%s%s%s", list, *list ? " " : "", host->destination,
			   host->port ? " -p" : "", host->port ?: "");
	return list;
}

Test(hosts, as_people_write_them)
{
	static const char *const cases[][2] = {
		{ "a,b, c;\"d\",", "a b c d" },
		{ "\xef\xbb\xbf# fleet\r\n\r\n  a  # first, and [odd\r\n\tb\rc#d", "a b c" },
		{ "a\nA\nops@a\nops@A\na", "a ops@a" },
		{ "node[08-11].eu", "node08.eu node09.eu node10.eu node11.eu" },
		{ "n[9-10],m[01:02]", "n9 n10 m01 m02" },
		{ "r[1-2]n[1,3-4]", "r1n1 r1n3 r1n4 r2n1 r2n3 r2n4" },
		{ "a.b@corp@10.0.0.[1-2]:2222",
		  "a.b@corp@10.0.0.1 -p2222 a.b@corp@10.0.0.2 -p2222" },
		{ "::1 fe80::1%eth0 ops@[2001:db8::1]:22 [::2]",
		  "::1 fe80::1%eth0 ops@2001:db8::1 -p22 ::2" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		cr_expect_str_eq(parsed(cases[i][0]), cases[i][1], "%s", parsed(cases[i][0]));
}

Test(hosts, what_is_no_host_is_refused_with_its_line)
{
	static const char *const words[] = {
		"-oProxyCommand=x",
		"ops@-x",
		"-l@x",
		"@a",
		"a@",
		"a/b",
		"..",
		"$(id)",
		"a|b",
		"a:0",
		"a:http",
		"a:",
		"n[5-1]",
		"n[1-",
		"n[]",
		"n[a-c]",
		"n]",
		"[web]",
		"x=1",
		"n[1-99999999999]",
		"n[1-20000]",
		"[1,1,1,1,1][1-9999][1,1,1]",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		assert_has(parsed(fmt("good\n%s\n", words[i])), "list, line 2: '");
	assert_has(parsed("# nothing\n"), "names no host");
	assert_fails("printf '\\377\\376a\\0' >hosts && ebprof fleet --hosts hosts --comm a", 2,
		     "UTF-16");
	assert_fails("ebprof fleet --hosts consumers.txt --comm a", 2,
		     "cannot read the list of hosts");
	assert_fails("ebprof fleet --hosts /dev/zero --comm a", 2, "larger than 1 MiB");
}

Test(hosts, whatever_is_accepted_is_safe)
{
	static const char alphabet[] = "aaab1230[]-:,@.%/ $\n#";
	uint64_t seed = 6;
	size_t accepted = 0;

	for (int round = 0; round < 20000; round++) {
		CLEANUP(hosts_release) struct hosts hosts = {};
		char text[8];
		struct error err;

		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = alphabet[random_next(&seed) % strlen(alphabet)];
		hosts_parse(&hosts, text, sizeof(text), "list", &err);
		accepted += hosts.list.count;
		vec_each (host, &hosts.list)
			cr_assert(!strchr("-.", *host->name) && *host->destination != '-' &&
					  !strstr(host->destination, "@-") &&
					  !strpbrk(host->name, "/ $\n#"),
				  "%s", host->name);
	}
	cr_assert_gt(accepted, 1000);
}

Test(hosts, messages_survive_chatter_and_any_splitting)
{
	static const char chatter[] =
		"@ebprof go\n@ebprof data 99999999\n@ebprof what 0\nWelcome @eb",
			  data[] = "@ebprof done 0\n";
	struct buffer bytes = {};

	buffer_put(&bytes, chatter, strlen(chatter));
	message_put(&bytes, WORD_DATA, data, sizeof(data));
	message_put(&bytes, WORD_READY, NULL, 0);
	keep(bytes.items);
	for (size_t step = 1; step <= bytes.count; step++) {
		CLEANUP(inbox_release) struct inbox inbox = {};
		int ends[2], count = 0;

		cr_assert(!pipe(ends));
		for (size_t at = 0; at < bytes.count; at += step) {
			write_all(ends[1], bytes.items + at, MIN(step, bytes.count - at));
			inbox_fill(&inbox, ends[0]);
			for (struct message message; inbox_next(&inbox, &message); count++)
				cr_assert(count ? message.word == WORD_READY
						: text_equal((const char *)message.bytes, data));
		}
		cr_assert_eq(count, 2);
		close(ends[0]);
		close(ends[1]);
	}
}
