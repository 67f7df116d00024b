#include "fleet/sshd.h"

#include "support/cgroup.h"

struct job add_host(const char *name, const char *traits, const char *cgroup)
{
	static int count;
	const char *address = fmt("127.77.%d.%d", getpid() % 250, ++count);

	must("test -e key || ssh-keygen -q -t ed25519 -N '' -f key");
	must(fmt("echo \"[%s]:2222 $(cat key.pub)\" >>known_hosts", address));
	must(fmt(
		"printf '%%s\\n' 'Host %s' 'HostName %s' 'Port 2222' 'User root' \"IdentityFile $PWD/key\" 'IdentitiesOnly yes' "
		"\"UserKnownHostsFile $PWD/known_hosts\" 'StrictHostKeyChecking yes' >>config",
		name, address));
	if (text_equal(traits, "down"))
		return (struct job){};

	struct job job = start(fmt("env CGROUP=%s \"$SOURCES\"/../../fleet/node %s %s %s",
				   cgroup ?: "", name, address, traits));

	await(fmt("test -s %s", job.err_path));
	assert_has(must(fmt("cat %s", job.err_path)).out, "listening");
	return job;
}

const char *tight_quota(void)
{
	const char *folder = make_cgroup("cpu");

	must(is_cgroup_v2(folder) ? fmt("echo 2000 100000 >%s/cpu.max", folder)
				  : fmt("echo 2000 >%s/cpu.cfs_quota_us", folder));
	return folder;
}

static const char *find_on(struct job host, const char *process)
{
	return fmt("pgrep --ns \"$(pgrep -P %d)\" --nslist pid -x %s", host.pid, process);
}

void signal_on(struct job host, const char *signal, const char *process)
{
	must(fmt("kill -%s $(%s)", signal, find_on(host, process)));
}

void assert_left_clean(const char *name, struct job host)
{
	await(fmt("! %s -r R,S,D,T", find_on(host, "ebprof")));
	await(fmt("test -z \"$(find %s/tmp %s/var-tmp -mindepth 1)\"", name, name));
}
