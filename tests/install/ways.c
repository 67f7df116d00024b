/* However ebprof gets onto a machine, it does its main job there. */
#include "install/installed.h"
#include "support/report.h"

#define AS_NOBODY "setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME=/nonexistent "

SCRATCH_SUITE(ways);

static void assert_profiles(const char *ebprof)
{
	pid_t pid = start("shares 200").pid;

	await(fmt("grep -qx shares /proc/%d/comm", pid));
	must(fmt("%s record -p %d -F 999 -d 0.5", ebprof, pid));

	const char *report = must(fmt("%s report", ebprof)).out;

	assert_has(report, "Flat profile");
	assert_has(report, "checksum [");
	assert_has(report, "parse [");
	assert_has(report, "main [");
}

/* In place of ssh is a host that asks for a copy of ebprof, keeps the start of it, and hangs up. */
static void assert_fleet_sends_a_copy(const char *ebprof)
{
	must("mkdir mock && cat >mock/ssh <<'END' && chmod +x mock/ssh\n"
	     "#!/bin/sh\n"
	     "[ $1 != -G ] || exit\n"
	     "printf '@ebprof shell 0\\n@ebprof send 6\\nx86_64'\n"
	     "head -c 100000 >sent\n"
	     "END");
	assert_fails(
		fmt("PATH=$PWD/mock:$PATH %s fleet --hosts localhost --comm shares -d 1", ebprof),
		1, "no host could be recorded");
	must("grep -q \177ELF sent");
}

Test(ways, make_install)
{
	install();
	assert_profiles(INSTALLED "/bin/ebprof");
	assert_fleet_sends_a_copy(INSTALLED "/bin/ebprof");
}

Test(ways, make_uninstall)
{
	install();
	must("touch " INSTALLED "/bin/other");
	must(MAKE " uninstall " INSTALL_ARGUMENTS);
	cr_assert_str_eq(must("find root ! -type d -o -name '*ebprof*'").out,
			 INSTALLED "/bin/other");
}

/* It is another user's process that is recorded, with no more rights than the unit gives. */
Test(ways, systemd_unit)
{
	install();
	must("cp " INSTALLED "/lib/systemd/system/ebprof.service . && test ! -e root/etc");
	must("sed -i \"s|^ExecStart=|&$PWD/root|\" ebprof.service");
	cr_assert_str_empty(must("systemd-analyze verify --man=no ./ebprof.service").err);
	must("chmod 777 .");
	assert_profiles(fmt(
		"setpriv --reuid=nobody --regid=nogroup --clear-groups --no-new-privs --inh-caps=%1$s --ambient-caps=%1$s " INSTALLED
		"/bin/ebprof",
		must("sed -n 's/^AmbientCapabilities=//p' ebprof.service | tr 'A-Z ' a-z, | sed s/cap_/+/g")
			.out));
	assert_has(report_folded("--view wall"), "checksum");
}

Test(ways, static_binary_without_libraries)
{
	must("mkdir -p empty/proc empty/sys && cp \"$CHECKOUT/build/ebprof-static\" empty/ebprof");
	/* The mounts end with their namespace. */
	assert_profiles("unshare --mount sh -c 'mount --rbind /proc empty/proc && "
			"mount --rbind /sys empty/sys && exec chroot empty /ebprof \"$@\"' sh");
}

static void assert_depends_on_its_libraries(const char *package, const char *program)
{
	const char *depends = must(fmt("dpkg-deb -f %s Depends", package)).out;
	const char *owners =
		must(fmt("objdump -p %s | awk '$1 == \"NEEDED\" { print \"*-linux-gnu/\" $2 }' | "
			 "xargs dpkg-query -S | cut -d: -f1",
			 program))
			.out;

	assert_has(owners, "libbpf");
	assert_has(depends, "libbpf1 (>= ");
	/* Some libraries' packages state no least version. */
	each_line (owner, owners)
		cr_assert(strstr(depends, fmt("%s (>= ", owner)) ||
				  strstr(depends, fmt("%s,", owner)),
			  "no %s in %s", owner, depends);
}

Test(ways, debian_package)
{
	must("cp \"$CHECKOUT/$(" MAKE " -C \"$CHECKOUT\" deb | tail -n 1)\" e.deb");
	must("dpkg-deb -x e.deb root && dpkg-deb -e e.deb && cd root && md5sum -c ../DEBIAN/md5sums");
	assert_profiles("root/usr/bin/ebprof");
	assert_fleet_sends_a_copy("root/usr/bin/ebprof");
	assert_depends_on_its_libraries("e.deb", "root/usr/bin/ebprof");
	assert_lacks(must("readelf -S root/usr/bin/ebprof root/usr/lib/ebprof/*").out, ".symtab");
	assert_has(must("zcat root/usr/share/man/man1/ebprof.1.gz").out, ".TH EBPROF 1");
	must("cd root/usr/share && ls bash-completion/completions/ebprof zsh/vendor-completions/_ebprof");

	const char *copyright = must("cat root/usr/share/doc/ebprof/copyright").out;

	assert_has(copyright, "the ebprof authors");
	each_line (source, "glibc\nelfutils\nlibbpf\nlibiberty\njansson\nzlib\nprotobuf-c")
		assert_has(copyright, fmt("== %s ", source));
}

/* The files as they are now go into a new repository, so the checkout need not be one, or ours. */
static void clone_checkout(void)
{
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	must("unset $(git rev-parse --local-env-vars) && git init -q --bare origin && "
	     "(export GIT_DIR=\"$PWD/origin\" GIT_WORK_TREE=\"$CHECKOUT\" && cd \"$CHECKOUT\" && git add -A && "
	     "git -c user.name=test -c user.email=test@ebprof.invalid commit -qm Snapshot) && "
	     "git clone -q origin clone");
}

Test(ways, fresh_clone_without_root)
{
	clone_checkout();
	must("test ! -e clone/build && chown -R nobody clone");
	must(AS_NOBODY MAKE " -C clone -j\"$(nproc)\" CFLAGS=-O0 all deb");
	assert_profiles("clone/build/ebprof");
	cr_assert_str_eq(must("dpkg-deb -c clone/build/*.deb | cut -d' ' -f2 | sort -u").out,
			 "root/root");
}
