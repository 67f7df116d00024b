/* Facts from a made-up /proc and /sys, and the masking of secrets. */
#include "host/facts.h"

#include "base/vec.h"
#include "host/secrets.h"
#include "support/shell.h"

SCRATCH_SUITE(facts);

static void add_line(void *context, const char *name, const char *value)
{
	const char **text = context;

	*text = fmt("%s%s=%s\n", *text, name, value);
}

static void put(const char *path, const char *text)
{
	must(fmt("mkdir -p \"$(dirname %s)\" && printf '%s\\n' >%s", path, text, path));
}

Test(facts, of_hardware_that_exposes_them)
{
	const char *text = "\n";

	put("proc/cpuinfo",
	    "processor\\t: 0\\nmodel\\t\\t: 85\\nmodel name\\t: Xeon\\nmicrocode\\t: 0x1\\nprocessor\\t: 1");
	for (int cpu = 0; cpu < 2; cpu++) {
		put(fmt("sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", cpu),
		    cpu ? "1000000" : "3000000");
		put(fmt("sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu),
		    cpu ? "powersave" : "performance");
		put(fmt("sys/devices/system/cpu/cpu%d/thermal_throttle/core_throttle_count", cpu),
		    "7");
	}
	put("sys/devices/system/edac/mc/mc0/ce_count", "3");
	put("sys/devices/system/cpu/vulnerabilities/mds", "Not affected");
	put("sys/devices/system/cpu/vulnerabilities/meltdown", "Mitigation: PTI");
	put("sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
	facts_of_machine(".", &(struct fact_sink){ add_line, &text });
	assert_has(text, "\ncpu.model=Xeon\n");
	assert_has(text, "\ncpu.count=2\n");
	assert_has(text, "\ncpu.clock_mhz=2000\n");
	assert_has(text, "\ncpu.governor=performance, powersave\n");
	assert_has(text, "\ncpu.thermal_throttles=14\n");
	assert_has(
		text,
		"\nmemory.corrected_errors=3\nmemory.uncorrected_errors=\nmemory.huge_pages=madvise\n");
	assert_has(text, "\nkernel.mitigations=meltdown: Mitigation: PTI\n");
}

Test(facts, the_tightest_limit_of_any_ancestor)
{
	const char *text = "\n";

	put("proc/7/cmdline", "java\\0-jar\\0a.jar\\0\\0HOME=/root");
	put("proc/7/cgroup", "0::/pod/app");
	put("sys/fs/cgroup/pod/cpu.max", "150000 100000");
	put("sys/fs/cgroup/pod/app/cpu.max", "max 100000");
	put("sys/fs/cgroup/pod/memory.max", "2147483648");
	put("sys/fs/cgroup/pod/app/memory.high", "1073741824");
	put("sys/fs/cgroup/pod/app/memory.events", "low 0\\nhigh 5\\nmax 1");
	facts_of_process(".", 7, &(struct fact_sink){ add_line, &text });
	assert_has(text, "\nprocess.arguments=java -jar a.jar\n");
	assert_has(
		text,
		"\nlimit.cpu_quota=1.5\nlimit.memory_mib=1024\nlimit.memory_hits=6\nlimit.io=none\n");
}

/* Bars part the arguments. */
static const char *masked(const char *arguments)
{
	VEC(char *) argv = {};

	for (char *rest = fmt("%s", arguments); rest;)
		vec_push(&argv, strsep(&rest, "|"));
	vec_push(&argv, NULL);
	keep(argv.items);
	return keep(arguments_masked(argv.items));
}

Test(facts, secrets_are_masked)
{
	static const char *const cases[][2] = {
		{ "app|--password|two words|-v", "app --password *** -v" },
		{ "app|--db-pass=two words|--level=3", "app --db-pass=*** --level=3" },
		{ "java|-Dssl.keyStorePassword=a;b|-Xmx4g",
		  "java -Dssl.keyStorePassword=*** -Xmx4g" },
		{ "env|API_TOKEN=abc|app", "env API_TOKEN=*** app" },
		{ "app|amqp://bob:p@ss/w@broker:5672/q", "app amqp://bob:***@broker:5672/q" },
		{ "app|https://abc@host/?id=1&api_key=xyz&b=2",
		  "app https://***@host/?id=1&api_key=***&b=2" },
		{ "sh|-c|app --token abc --secret='a b' -n 3",
		  "sh -c app --token *** --secret='***' -n 3" },
		{ "app|{\"user\": \"bob\", \"password\": \"a b\"}",
		  "app {\"user\": \"bob\", \"password\": \"***\"}" },
		{ "curl|-H|Authorization: Basic abc|-u|bob:pw",
		  "curl -H Authorization: *** -u ***" },
		{ "/usr/bin/mysql|-pabc|-h|db", "/usr/bin/mysql -p*** -h db" },
		{ "app|ghp_a1B2c3D4e5F6g7H8i9J0|9f86d081884c7d659a2feaa0", "app *** ***" },
		{ "app|--dsn|bob:abc@tcp(db:3306)/x|--db=scott/abc@orcl|pg://bob:a b@db",
		  "app --dsn bob:***@tcp(db:3306)/x --db=scott/***@orcl pg://bob:***@db" },
		{ "app|--user|bob:abc|--db-pw|abc|--pin=1|/x?sig=abc",
		  "app --user *** --db-pw *** --pin=*** /x?sig=***" },
		{ "app|--auth|Basic|abc|--password|--abc", "app --auth *** *** --password ***" },
		{ "app|--keyspace|orders|--session-timeout|3000|bob@host|--spin=3",
		  "app --keyspace orders --session-timeout 3000 bob@host --spin=3" },
		{ "app|-p|8080|/var/lib/app-2.1/data|http://broker:9092|--no-auth|--threads=8",
		  "app -p 8080 /var/lib/app-2.1/data http://broker:9092 --no-auth --threads=8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		cr_expect_str_eq(masked(cases[i][0]), cases[i][1], "%s", masked(cases[i][0]));
}
