#include "base/privacy.h"

#include <stdbool.h>

static bool is_public = true; /* everyone may read every source */
static bool has_group = true; /* the group may read every source that is not public */
static gid_t group;

void privacy_note_source(const struct stat *source)
{
	if (source->st_mode & S_IROTH && source->st_mode & S_IRGRP)
		return;
	has_group &= source->st_mode & S_IRGRP && (is_public || group == source->st_gid);
	group = source->st_gid;
	is_public = false;
}

void privacy_set_mode(int fd, mode_t mode)
{
	struct stat output;

	if (!is_public)
		mode &= has_group && !fstat(fd, &output) && output.st_gid == group ?
				S_IRWXU | S_IRWXG :
				S_IRWXU;
	fchmod(fd, mode);
}
