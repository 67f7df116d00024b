/* --focus, --ignore and --group, on the recordings among the samples and on forged ones. */
#include <jansson.h>

#include "base/demangle.h"
#include "profile/packages.h"
#include "unit/forge.h"

SCRATCH_SUITE(focus);

#define CAUSES "$SAMPLES/format-1-causes.data"

static const char *stacks_with(const char *options)
{
	return must(fmt("ebprof report run --format folded %s | sort | paste -sd' '", options)).out;
}

Test(focus, whole_stacks_stay_or_go)
{
	struct forge forge = forge_begin("run");

	forge_samples(&forge, "main;parse;checksum", 7);
	forge_samples(&forge, "main;_ZN5Queue3popEv.cold;checksum", 2);
	forge_samples(&forge, "main;reparse", 1);
	forge_end(&forge);
	cr_assert_str_eq(stacks_with("--focus parse"),
			 "demo;main;parse;checksum 7 demo;main;reparse 1");
	cr_assert_str_eq(stacks_with("--focus parse --ignore '^check'"), "demo;main;reparse 1");
	cr_assert_str_eq(stacks_with("--ignore '^parse$' --ignore 'Queue::pop\\(\\)$'"),
			 "demo;main;reparse 1");
	cr_assert_str_eq(stacks_with("--focus '^Queue::pop$'"),
			 stacks_with("--focus 'Queue::pop()'"));
	cr_assert_str_eq(stacks_with("--focus Queue:: --group module"), "demo;demo 2");
	assert_has(must("ebprof report run --focus Queue").out, "Samples: 2 kept");
	assert_has(must("ebprof report run --focus Queue").out, "leave have 20.0% of the CPU time");
	assert_has(must("ebprof report run --focus absent").out, "No stack is left");
	assert_has(must("ebprof report run --focus '[disk]'").err, "for the label, write");
	assert_fails("ebprof report run --focus 'pop('", 2, "Put a backslash");
	assert_fails("ebprof report run --ignore ''", 2, "it is empty");
	assert_fails("ebprof report run -l --group module", 2, "give only one");
}

Test(focus, a_name_can_be_given_bare)
{
	static const char *const cases[][2] = {
		{ "int geo::sum<int>(std::vector<int, std::allocator<int> > const&)", "geo::sum" },
		{ "void std::sort<int*, main::{lambda(int, int)#1}>(int*, int*)", "std::sort" },
		{ "(anonymous namespace)::Queue<2>::pop() const",
		  "(anonymous namespace)::Queue::pop" },
		{ "bool Key::operator<(Key const&) const", "Key::operator<" },
		{ "Less::operator()(int)", "Less::operator()" },
		{ "name[abi:cxx11]()", "name" },
		{ "main.(*T).Sum[go.shape.[]int]", "main.(*T).Sum" },
		{ "block in Service#handle", "block in Service#handle" },
		{ "<module>", "<module>" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		cr_expect_str_eq(keep(name_bare(cases[i][0])), cases[i][1]);
}

static double total_with(const char *options)
{
	json_auto_t *report =
		json_loads(must(fmt("ebprof report %s --format json %s",
				    strstr(options, "alloc") || strstr(options, "leaks")
					    ? "$SAMPLES/format-1-heap.data"
					    : CAUSES,
				    options))
				   .out,
			   0, NULL);

	return json_number_value(json_object_get(report, "total"));
}

Test(focus, the_two_parts_make_the_whole_in_every_view)
{
	static const char *const patterns[] = { "^hold_long$", "'\\[(lock|file|peer)'",
						"'futex.*_\\[k]'" };
	size_t split = 0;

	for (const struct view *view = views; view->name; view++) {
		double whole = total_with(fmt("--view %s", view->name));

		for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
			double part = total_with(
				fmt("--view %s --focus %s --only-mine", view->name, patterns[i]));

			assert_near(part + total_with(fmt("--view %s --ignore %s --group package",
							  view->name, patterns[i])),
				    whole, 1e-6);
			split += part > 0 && part < whole;
		}
	}
	cr_assert_geq(split, 8);
}

Test(focus, every_format_has_only_what_is_left)
{
	for (const struct format *format = profile_formats; format->name; format++) {
		const char *command =
			fmt("ebprof report " CAUSES " --view wall --format %s", format->name);

		cr_assert_lt(strtol(must(fmt("%s --focus '^hold_long$' | wc -c", command)).out,
				    NULL, 10),
			     strtol(must(fmt("%s | wc -c", command)).out, NULL, 10), "%s",
			     format->name);
	}
}

Test(focus, only_the_cpu_view_counts_samples)
{
	const char *waits = must("ebprof report " CAUSES " --view wait").out;

	assert_has(waits, "\nWaits with stacks: ");
	assert_lacks(waits, "Samples:");
	assert_lacks(waits, "arcs are samples");
}

Test(focus, each_package_is_known_by_its_path_or_its_symbols)
{
	/* The package, the module, and for native code the symbol and the source file. */
	static const char *const cases[][4] = {
		{ "rack", "/var/lib/gems/3.1.0/gems/rack-2.2.4/lib/rack/utils.rb" },
		{ "aws-sdk-s3", "/app/vendor/bundle/ruby/3.3.0/gems/aws-sdk-s3-1.2.0/lib/a.rb" },
		{ "rails", "/app/vendor/ruby/3.3.0/bundler/gems/rails-ab0123456789/lib/a.rb" },
		{ "nokogiri", "/g/gems/nokogiri-1.16.0-x86_64-linux/lib/nokogiri/3.3/nokogiri.so",
		  "f", "" },
		{ "pg", "/var/lib/gems/3.1.0/extensions/x86_64-linux/3.1.0/pg-1.5.4/pg_ext.so", "f",
		  "" },
		{ "rdoc", "/usr/lib/ruby/3.1.0/rdoc/markup.rb" },
		{ "ripper", "/usr/lib/x86_64-linux-gnu/ruby/3.1.0/ripper.so", "f", "" },
		{ "rubygems", "/usr/lib/ruby/vendor_ruby/rubygems.rb" },
		{ "numpy", "/venv/lib/python3.12/site-packages/numpy.libs/libopenblas.so", "f",
		  "" },
		{ "six", "/usr/lib/python3/dist-packages/six.py" },
		{ "json", "/usr/lib64/python3.9/json/decoder.py" },
		{ "ssl", "/usr/lib/python3.11/lib-dynload/_ssl.cpython-311-x86_64-linux-gnu.so",
		  "f", "" },
		{ "importlib", "<frozen importlib._bootstrap>" },
		{ "ms", "/app/node_modules/debug/node_modules/ms/index.js" },
		{ "@babel/core",
		  "file:///app/node_modules/.pnpm/@babel+core@7/node_modules/@babel/core/lib/a.mjs" },
		{ "node", "node:internal/fs/utils" },
		{ "symfony/console", "/app/vendor/symfony/console/Command/Command.php" },
		{ "composer", "/app/vendor/composer/ClassLoader.php" },
		{ "org.apache.kafka.clients", "org/apache/kafka/clients/NetworkClient.java" },
		{ "java.lang.invoke", "java/lang/invoke/LambdaForm$MH" },
		{ "/srv/shop/models/", "/srv/shop/models/order.rb" },
		{ "./", "work.py" },
		{ "erb", "/usr/lib/ruby/gems/3.1.0/specifications/default/erb-2.2.3.gemspec" },
		{ "github.com/IBM/sarama", "/a", "github.com/IBM/sarama/x.F",
		  "/go/pkg/mod/github.com/!i!b!m/sarama@v1.4.0/x/f.go" },
		{ "go.uber.org/zap", "/a", "go.uber.org/zap/zapcore.F",
		  "go.uber.org/zap@v1.27.0/zapcore/f.go" },
		{ "net/http", "/a", "net/http.(*conn).serve",
		  "/usr/lib/go/src/net/http/server.go" },
		{ "slices", "/a", "slices.Sort[go.shape.[]a/b.T]", "slices/sort.go" },
		{ "runtime", "/a", "memeqbody", "internal/bytealg/equal_amd64.s" },
		{ "serde_json", "/a", "f",
		  "/c/registry/src/index-6f17d22bba15001f/serde-json-1.0.1/src/de.rs" },
		{ "alloc", "/a", "f", "/rustc/0123abc/library/alloc/src/vec/mod.rs" },
		{ "tokio", "/a", "_ZN5tokio7runtime4task4poll17h0123456789abcdefE", "" },
		{ "core", "/a",
		  "_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE", "" },
		{ "libz.so.1", "/usr/lib/libz.so.1", "_ZN5Queue3popEv", "queue.cc" },
	};
	CLEANUP(packages_cleanup) struct packages *packages = packages_new();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *const *row = cases[i];
		const struct function function = {
			.symbol = row[2] ?: "f",
			.module = path_name(row[1]),
			.file = "",
			.source = row[3] ?: "",
			.origin = { row[1], .kind = row[2] ? MODULE_LIBRARY : MODULE_INTERPRETED }
		};

		cr_expect_str_eq(package_of(packages, &function), row[0]);
	}
}
