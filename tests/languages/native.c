/* Native code from every toolchain, with and without its symbols. */
#include "support/report.h"

SCRATCH_SUITE(native);

static void build(const char *compiler)
{
	must(fmt("%s -O2 -fno-builtin -Wl,--build-id $SOURCES/native.c -o native", compiler));
}

static void assert_named(const char *arguments)
{
	static const char *const functions[] = { "outer", "rarely", "cloned", "call_library" };
	json_t *report = report_json(arguments);

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		assert_time_near(amount_of(report, functions[i], "total"), 0.15, 0.03);
	assert_stacks(report_folded(arguments), "outer|rarely|cloned", 100,
		      "^[^;]+;([^[]|\\[[^t]).*;main;(outer|rarely|cloned)(;|$)");
}

Test(native, any_linker_and_library)
{
	static const char *const compilers[] = {
		"gcc",
		"gcc -no-pie",
		"gcc -static",
		"gcc -static-pie",
		"gcc -fuse-ld=lld",
		"gcc -fuse-ld=mold",
		"gcc -fuse-ld=lld -no-pie",
		"gcc -fcf-protection -Wl,-z,ibtplt,-z,now",
		"clang",
		"musl-gcc",
		"musl-gcc -static",
		"gcc -fno-asynchronous-unwind-tables -fno-omit-frame-pointer",
		"gcc -g -fno-asynchronous-unwind-tables",
	};

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		build(compilers[i]);
		must(fmt("ebprof record --node '%s' ./native", compilers[i]));
		assert_named("--no-inline");
		if (strstr(compilers[i], "static") || strstr(compilers[i], "-fno-async"))
			continue;
		/* A stub is one instruction, on which as few as one sample in a hundred may fall.
		 */
		must("ebprof record --cpu-only -F 9999 ./native");
		assert_stacks(report_folded(""), "call_library;([^;]*@plt|native\\+|\\[native)",
			      100, ";call_library;[a-z_]+@plt(;|$)");
	}
}

/* LD_BIND_NOT makes every call take the path that only the first one usually does. */
Test(native, the_way_to_the_dynamic_linker_is_named)
{
	static const char *const compilers[] = {
		"gcc",
		"gcc -fuse-ld=lld",
		"gcc -fuse-ld=mold",
		"gcc -fcf-protection -Wl,-z,ibtplt",
	};

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		build(compilers[i]);
		must("ebprof record --cpu-only -F 9999 env LD_BIND_NOT=1 ./native");

		const char *folded = report_folded("");

		cr_assert_gt(weight_matching(folded, ";call_library;(_dl_|ld-linux)"), 0);
		assert_lacks(folded, ";call_library;native+");
	}
}

Test(native, pieces_belong_to_their_function)
{
	build("gcc");
	must("nm native | grep -q 'rarely.cold' && nm native | grep -qE 'cloned\\.(isra|constprop)' && ebprof record ./native");
	assert_named("");
	assert_lacks(report_folded(""), ".cold");
}

Test(native, inlined_calls_and_lines)
{
	static const char *const compilers[] = { "gcc -g", "gcc -gdwarf-4 -gz", "clang -g" };

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		build(compilers[i]);
		must("ebprof record ./native && rm native");
		assert_stacks(report_folded(""), ";outer", 95, FROM_MAIN "outer;inlined;burn;");
		assert_stacks(
			report_folded("-l"), ";outer", 95,
			";outer \\(native.c:12\\);inlined \\(native.c:7\\);burn \\(work.h:[0-9]+\\);");
		assert_time_near(amount_of(report_json("--no-inline"), "outer", "self"), 0.15,
				 0.03);
	}
}

static void strip_native(void)
{
	build("gcc -g");
	must("objcopy --only-keep-debug native native.debug && strip native");
}

Test(native, a_debug_link)
{
	strip_native();
	must("objcopy --add-gnu-debuglink=native.debug native && ebprof record ./native");
	assert_named("");
	assert_has(report_folded(""), "outer;inlined");
	must("gcc -g -O1 $SOURCES/native.c -o native.debug && ebprof record ./native");
	assert_lacks(report_folded(""), "outer");
}

Test(native, a_debug_file_by_build_id_where_the_target_sees_it)
{
	strip_native();
	must("id=$(readelf -n native | awk '/Build ID/ { print $3 }'); to=upper/debug/.build-id/$(echo $id | cut -c1-2); mkdir -p $to; mv native.debug $to/${id#??}.debug");
	must("ebprof record unshare -m sh -c 'mount -t overlay overlay -o lowerdir=upper:/usr/lib /usr/lib && ./native'");
	assert_named("");
}

Test(native, mini_debug_info)
{
	strip_native();
	must("objcopy --strip-debug native.debug mini && xz mini && objcopy --add-section .gnu_debugdata=mini.xz native && ebprof record ./native");
	assert_named("");
}

Test(native, symbols_given_afterwards_only_where_build_ids_match)
{
	strip_native();
	must("mkdir -p right/deep wrong && mv native.debug right/deep/any && ebprof record ./native && mv native right/ && gcc -g -O1 $SOURCES/native.c -o wrong/native");
	assert_lacks(report_folded(""), "outer");
	assert_named("--symbols right");
	assert_has(report_folded("--symbols right -l"), "inlined (native.c:7)");
	assert_lacks(report_folded("--symbols wrong"), "outer");
	assert_has(must("ebprof report --symbols wrong").err, "no names were added");
	assert_fails("ebprof report --symbols absent", 1, "No such file");
}

Test(native, debuginfod_only_when_asked)
{
	strip_native();
	must("to=served/buildid/$(readelf -n native | awk '/Build ID/ { print $3 }'); mkdir -p $to; mv native.debug $to/debuginfo");
	setenv("DEBUGINFOD_URLS", fmt("file://%s/served", (char *)keep(getcwd(NULL, 0))), 1);
	setenv("DEBUGINFOD_CACHE_PATH", "cache", 1);
	must("ebprof record ./native");
	assert_lacks(report_folded(""), "outer");
	assert_named("--debuginfod");
	assert_fails("DEBUGINFOD_URLS= ebprof report --debuginfod", 2, "DEBUGINFOD_URLS");
}

Test(native, another_library_at_the_same_address)
{
	must("for name in first other; do gcc -O2 -shared -fPIC -DPLUGIN=$name $SOURCES/plugins.c -o $name.so; done; gcc -O2 $SOURCES/plugins.c -o host");
	must("ebprof record ./host ./first.so ./other.so ./first.so");
	assert_time_near(amount_of(report_json(""), "first", "total"), 0.4, 0.04);
	assert_time_near(amount_of(report_json(""), "other", "total"), 0.2, 0.03);
}

Test(native, any_path)
{
	const char *path = "\"$(printf './a b\\n;\\\\012 (deleted)')/native\"";

	build("gcc");
	must(fmt("mkdir \"$(dirname %s)\" && mv native %s && ebprof record %s", path, path, path));
	assert_named("");
}

Test(native, a_malformed_file_costs_only_its_own_names)
{
	build("gcc");
	/* The loader needs no section headers. This points them past the end. */
	must("printf '\\377\\377\\377\\177' | dd of=native bs=1 seek=40 conv=notrunc");
	must("ebprof record sh -c './native; shares 0.2'");
	assert_has(must("ebprof report").out, "no names for the code in");
	assert_time_near(amount_of(report_json(""), "checksum", "total"), 0.2, 0.03);
}

Test(native, rust_in_both_manglings)
{
	static const char *const flags[] = { "", "-C symbol-mangling-version=v0" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		must(fmt("/usr/bin/rustc -O %s $SOURCES/work.rs && ebprof record ./work",
			 flags[i]));
		assert_stacks(report_folded(""), "decode", 100,
			      "^work;_start;.*;work::main;work::queue::decode");
		assert_stacks(report_folded("--group package"), "", 80,
			      "^work;work;(std;|core;)+work$");
	}
}

Test(native, clangs_pieces_and_unique_names_belong_to_their_function)
{
	build("clang -fbasic-block-sections=all -funique-internal-linkage-names -fuse-ld=lld");
	must("nm native | grep -q 'rarely.__part.' && nm native | grep -q 'outer.*__uniq.' && ebprof record ./native");
	assert_stacks(report_folded(""), "outer|rarely", 100,
		      FROM_MAIN "(outer(\\(double\\))?|rarely)(;|$)");
}

Test(native, folded_functions_go_by_all_their_names)
{
	static const char *const compilers[] = {
		"gcc",
		"gcc -g -fno-ipa-icf -ffunction-sections -fuse-ld=lld -Wl,--icf=all",
		"g++ -x c++ -fno-ipa-icf -ffunction-sections -fuse-ld=mold -Wl,--icf=all",
	};

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		must(fmt("%s -O2 $SOURCES/twins.c -o twins && ebprof record --calls second ./twins",
			 compilers[i]));
		assert_stacks(report_folded(""), "first|second|third", 100,
			      FROM_MAIN "([a-z()]+( \\| |;|$)){3}");
		assert_stacks(report_folded(""), "first|second|third", 100, "second");
		cr_assert_eq(number_at(report_json(""), "functions.0.calls"), 1);
		must("for name in first second third; do ebprof report -p$name || exit; done");
	}
}

Test(native, the_c_librarys_synonyms_are_one_function)
{
	must("ebprof record perl -e 'for (1..300000) { my $text = \"x\" x 2000; undef $text }'");
	assert_stacks(report_folded("--no-inline"), "free|malloc|;_dl_", 100, "^[^|]*$");
}

Test(native, names_of_any_length)
{
	static const struct {
		int columns;
		const char *pattern;
	} cases[] = {
		{ 70, "void table::scan<table::column<1000000>, .*<1000069> >\\(\\)(;|$)" },
		{ 500, "void table::scan<table::column<1000000>, .*<1000499> >\\(\\)(;|$)" },
		{ 3000, "table::scan<...> #[0-9a-f]{8}(;|$)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		must(fmt(
			"g++ -O2 -DCOLUMNS=%d $SOURCES/templates.cc -o long && ebprof record ./long",
			cases[i].columns));
		assert_stacks(report_folded(""), "scan", 100, cases[i].pattern);
	}
}

/*
 * The recorder is stopped, so that reports of mappings overflow their ring and none follows. The
 * rate is one at which the samples do not overflow theirs.
 */
static void record_churn(const char *stay_s)
{
	struct job target = start(fmt("./churn ./first.so ./second.so ./long.so %s", stay_s));
	struct job recorder = start_recorder(fmt("-F 199 --cpu-only -p %d", target.pid));

	must(fmt("kill -STOP %d; touch gate", recorder.pid));
	await("test -e done");
	if (text_equal(stay_s, "0"))
		finish(target);
	must(fmt("rm gate done; kill -CONT %d; sleep 0.5; kill -INT %d; true", recorder.pid,
		 recorder.pid));

	struct result result = finish(recorder);
	json_t *report = report_json("");

	cr_assert_eq(result.status, 0);
	assert_has(result.err, "of new processes or mappings");
	assert_has(must("ebprof report").out, "of new processes or mappings");
	cr_assert_geq(number_at(report, "samples.truncated"), 80);
	/* Each of the two truly runs for a little of the rest. */
	cr_assert_lt(amount_of(report, "brief", "total"), number_at(report, "total") - 0.45);
}

Test(native, lost_reports_of_mappings_are_counted_and_give_no_wrong_name)
{
	must("gcc -O2 $SOURCES/churn.c -o churn && for pair in first=brief second=brief long=lasts; do "
	     "gcc -O2 -shared -fPIC -DPLUGIN=${pair#*=} $SOURCES/churn.c -o ${pair%=*}.so; done");
	record_churn("0");
	record_churn("200");
	/* What has not changed keeps its names while the process is there to show it. */
	assert_stacks(report_folded(""), "dlopen", 95, FROM_MAIN);
}
