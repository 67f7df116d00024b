#include "host/user.h"

#include <errno.h>
#include <grp.h>

#include "base/text.h"
#include "base/vec.h"

#ifdef EBPROF_STATIC

const struct passwd *user_find(const char *name)
{
	AUTO_FCLOSE FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *user = NULL;
	uint64_t uid;

	while (file && (user = fgetpwent(file)))
		if (text_equal(user->pw_name, name) ||
		    (text_to_u64(name, &uid) && uid == user->pw_uid))
			break;
	return user;
}

static int take_groups(const struct passwd *user)
{
	AUTO_FCLOSE FILE *file = fopen("/etc/group", "re");
	VEC(gid_t) groups = {};

	vec_push(&groups, user->pw_gid);
	for (const struct group *group; file && (group = fgetgrent(file));)
		for (char **member = group->gr_mem; *member; member++)
			if (text_equal(*member, user->pw_name))
				vec_push(&groups, group->gr_gid);

	AUTO_FREE gid_t *list = groups.items;

	return setgroups(groups.count, list);
}

#else

const struct passwd *user_find(const char *name)
{
	const struct passwd *user = getpwnam(name);
	uint64_t uid;

	return !user && text_to_u64(name, &uid) && uid <= UINT32_MAX ? getpwuid((uid_t)uid) : user;
}

static int take_groups(const struct passwd *user)
{
	return initgroups(user->pw_name, user->pw_gid);
}

#endif

int user_become(const struct passwd *user)
{
	if (take_groups(user) || setgid(user->pw_gid) || setuid(user->pw_uid) ||
	    setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	    setenv("LOGNAME", user->pw_name, 1))
		return errno;
	return 0;
}
