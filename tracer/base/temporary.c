#include "base/temporary.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

char *temporary_template(const char *purpose)
{
	const char *directory = getenv("TMPDIR");

	return text_format("%s/ftr-%s-XXXXXX", directory && *directory ? directory : P_tmpdir,
			   purpose);
}

char *temporary_create(const char *purpose)
{
	char *path = temporary_template(purpose);
	int fd = mkstemp(path);

	if (fd >= 0 && !close(fd))
		return path;
	log_message("cannot create %s: %m", path);
	free(path);
	return NULL;
}
