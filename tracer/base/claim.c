#include "base/claim.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/text.h"

/* Returns a socket, or -1 if the path has no folder. */
static int open_socket(const char *path, uid_t user, struct sockaddr_un *address)
{
	const char *name = text_basename(path);
	AUTO_FREE char *folder = text_format("%.*s.", (int)(name - path), path);
	struct stat status;

	if (stat(folder, &status))
		return -1;
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
		 "ftr-trace-%ju-%ju-%ju-%" PRIx64, (uintmax_t)user, (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino, (uint64_t)XXH3_64bits(name, strlen(name)));
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

bool claim_path(const char *path, int *claim)
{
	struct sockaddr_un address;

	*claim = open_socket(path, geteuid(), &address);
	if (*claim < 0)
		return true;
	if (bind(*claim, (struct sockaddr *)&address, sizeof(address)))
		return errno != EADDRINUSE;
	listen(*claim, 0);
	return true;
}

bool path_is_claimed(const char *path, uid_t user)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct sockaddr_un address;
	const int probe = open_socket(real ?: path, user, &address);

	if (probe < 0)
		return false;

	/* Nobody accepts, so the queue is full after the first time. */
	const bool is_claimed =
		!connect(probe, (struct sockaddr *)&address, sizeof(address)) || errno == EAGAIN;

	close(probe);
	return is_claimed;
}
