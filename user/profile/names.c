#include "profile/names.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"

char *name_symbol(const struct catalog_function *function, const struct catalog_module *module)
{
	const char *module_name = path_name(module->path);

	if (*function->name)
		return alloc_text(function->name);
	if (function->size_bytes)
		return alloc_printf("%s+0x%" PRIx64, module_name, function->start);
	return *module_name == '[' ? alloc_text(module_name) : alloc_printf("[%s]", module_name);
}

/* The path of a Java source file begins with its package. */
static bool is_of_jdk(const struct catalog_module *module)
{
	static const char *const packages[] = { "java/", "javax/", "jdk/", "sun/", "com/sun/" };

	if (module->kind == MODULE_GENERATED)
		return text_equal(module->path, "[jvm]");
	if (module->kind != MODULE_INTERPRETED)
		return text_list_has("java,libjli.so,libjava.so,libnio.so,libnet.so,libzip.so,"
				     "libjimage.so,libverify.so,libmanagement.so,libjsvml.so",
				     path_name(module->path));
	for (size_t i = 0; i < ARRAY_SIZE(packages); i++)
		if (text_starts(module->path, packages[i]))
			return text_ends(module->path, ".java") ||
			       text_ends(module->path, ".class");
	return false;
}

bool module_is_runtime(const struct catalog_module *module)
{
	/* By name, since a package manager may have put them anywhere. */
	static const char *const runtimes[] = {
		"ld-linux",    "ld-musl",      "libc.so",    "libm.so",   "libpthread.so",
		"libgcc_s.so", "libstdc++.so", "libc++.so",  "libjvm.so", "libpython3",
		"python3",     "libruby",      "libnode.so", "libphp",    "libjemalloc",
		"libtcmalloc", "libmimalloc",
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (text_starts(path_name(module->path), runtimes[i]))
			return true;
	if (module->kind == MODULE_PROGRAM &&
	    !fnmatch("@(node|nodejs|ruby|php|php-fpm|php-cgi)*([0-9.])", path_name(module->path),
		     FNM_EXTMATCH))
		return true;
	return module->kind == MODULE_KERNEL || module->kind == MODULE_VDSO || is_of_jdk(module);
}

/* Where a language keeps its standard library, and where its package manager puts the rest. */
static bool is_of_library(const struct catalog_module *module)
{
	static const char *const starts[] = { "<frozen ", "<internal:", "<built-in>", "node:" };
	static const char *const folders[] = {
		"/lib/python3",       "/lib64/python3",  "/site-packages/", "/dist-packages/",
		"/lib/ruby/",         "/gems/",          "/usr/share/ruby", "/node_modules/",
		"/usr/share/nodejs/", "/usr/share/php/", "/lib/php/",
	};

	/* A package manager may have put the runtime's own dependencies anywhere. */
	if (!fnmatch(
		    "lib@(uv|z|zstd|ssl|crypto|nghttp2|cares|brotli*|icu*|pcre2-8|yaml*|gmp|ffi).so*",
		    path_name(module->path), FNM_EXTMATCH))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (text_starts(module->path, starts[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strstr(module->path, folders[i]))
			return true;
	return module->kind == MODULE_INTERPRETED && strstr(module->path, "/vendor/");
}

bool module_is_system(const struct catalog_module *module)
{
	if (module->kind == MODULE_PROGRAM)
		return module_is_runtime(module);
	return is_of_library(module) || path_is_system(module->path) || module_is_runtime(module);
}

bool module_is_dependency(const struct catalog_module *module)
{
	static const char *const folders[] = {
		"/site-packages/", "/dist-packages/", "/gems/",
		"/node_modules/",  "/vendor/",        "/vendor_ruby/"
	};

	if (strstr(module->path, "/rubygems") || strstr(module->path, "/gems/bundler-"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strstr(module->path, folders[i]))
			return true;
	return module->kind != MODULE_GENERATED && module->kind != MODULE_UNKNOWN &&
	       *module->path != '[' && !module_is_system(module);
}

/* A Go function's name begins with the path of its package. A dependency's file has its version. */
static bool is_of_go_library(const char *name, const char *file)
{
	static const char standard[] =
		"archive,bufio,bytes,cmp,compress,container,context,crypto,database,debug,embed,encoding,"
		"errors,expvar,flag,fmt,go,hash,html,image,index,internal,io,iter,log,maps,math,mime,net,os,"
		"path,plugin,reflect,regexp,runtime,slices,sort,strconv,strings,structs,sync,syscall,testing,"
		"text,time,type,unicode,unique,unsafe,vendor,weak";
	size_t length = strcspn(name, "./:");
	AUTO_FREE char *first = alloc_printf("%.*s", (int)length, name);
	const char *dot = name[length] == '.' ? name + length : NULL;
	/* As in go.uber.org/zap, and not in go/ast or time.Now. */
	bool is_domain = dot && dot[strcspn(dot, "/[(")] == '/';

	if (text_equal(first, "main"))
		return false;
	return !name[length] || (!is_domain && text_list_has(standard, first)) ||
	       strstr(file, "@v") || strstr(file, "/vendor/");
}

bool source_is_go(const char *file)
{
	return text_ends(file, ".go") || text_equal(file, "<autogenerated>") ||
	       (text_ends(file, ".s") && strchr(file, '/'));
}

bool function_is_system(const struct catalog_module *module, const char *name, const char *file)
{
	if (text_equal(name, "[GC]"))
		return false;
	if (module->kind != MODULE_KERNEL && source_is_go(file) && is_of_go_library(name, file))
		return true;
	return module_is_system(module);
}

const char *cause_process(const struct catalog *catalog, const struct record_cause *cause)
{
	const char *name = catalog_thread(catalog, cause->thread)->process_name;

	return *name ? name : "[unknown]";
}
