/* Copies a file's attributes. The owner comes first, since changing it clears some of the others.
 */
#include "collector/cli/attributes.h"

#include "common/program.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define CAPABILITIES "security.capability"
#define ACCESS_LIST "system.posix_acl_access"

bool file_has_capabilities(const char *path)
{
	return getxattr(path, CAPABILITIES, NULL, 0) > 0;
}

static void copy_owner(const struct stat *original, int fd, const char *path,
		       enum likeness likeness)
{
	bool has_group = !fchown(fd, (uid_t)-1, original->st_gid);

	if (!has_group && likeness != LIKE_COPY)
		say("warning: %s could not keep its group, %u: %m", path, original->st_gid);
	if (fchown(fd, original->st_uid, (gid_t)-1) && likeness != LIKE_COPY)
		say("warning: %s could not keep its owner, %u: %m", path, original->st_uid);
}

/* These vouch for the contents, or grant them privileges. */
static bool goes_with_contents(const char *name)
{
	return !strcmp(name, CAPABILITIES) || !strcmp(name, "security.ima") ||
	       !strcmp(name, "security.evm");
}

static void copy_attribute(const char *original, const char *name, int fd, const char *path)
{
	char *value = must(malloc(XATTR_SIZE_MAX));
	ssize_t size = getxattr(original, name, value, XATTR_SIZE_MAX);

	if (size < 0 || fsetxattr(fd, name, value, (size_t)size, 0))
		say("warning: %s could not keep its attribute %s: %m", path, name);
	free(value);
}

/* An ACL comes last, since it can take away the right to write the others. */
static void copy_extended(const char *original, int fd, const char *path, enum likeness likeness)
{
	char *names = must(malloc(XATTR_LIST_MAX));
	ssize_t size = listxattr(original, names, XATTR_LIST_MAX);
	bool has_access_list = false;

	if (size < 0 && errno != ENOTSUP)
		say("warning: %s could not keep its extended attributes: %m", path);
	/* The new file may have inherited one from its directory. */
	fremovexattr(fd, ACCESS_LIST);
	for (ssize_t at = 0; at < size; at += (ssize_t)strlen(names + at) + 1) {
		if (!strcmp(names + at, ACCESS_LIST))
			has_access_list = true;
		else if (likeness == LIKE_BACKUP || !goes_with_contents(names + at))
			copy_attribute(original, names + at, fd, path);
		else
			say("warning: %s does not get %s, which holds for the original alone", path,
			    strcmp(names + at, CAPABILITIES) ? names + at : "the capabilities");
	}
	if (has_access_list)
		copy_attribute(original, ACCESS_LIST, fd, path);
	free(names);
}

void attributes_copy(const char *original, int fd, const char *path, enum likeness likeness)
{
	struct stat info;

	/* The path may be a link to a device. */
	if (fstat(fd, &info) || !S_ISREG(info.st_mode))
		return;
	if (stat(original, &info))
		die("%s: %m", original);
	fchmod(fd, S_IRUSR | S_IWUSR);
	copy_owner(&info, fd, path, likeness);
	copy_extended(original, fd, path, likeness);
	if (fchmod(fd, info.st_mode & ALLPERMS))
		say("warning: %s could not keep its mode: %m", path);
	if (likeness == LIKE_BACKUP)
		futimens(fd, (struct timespec[]){ info.st_atim, info.st_mtim });
}
