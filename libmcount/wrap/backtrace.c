/* backtrace, without the frames that return stubs add. */
#include <execinfo.h>

#include "session/session.h"
#include "site/stub.h"
#include "system/kernel.h"
#include "wrap/loader.h"
#include "wrap/next.h"

#define FRAMES_ON_STACK 130

EXPORT int backtrace(void **buffer, int size)
{
	if (size <= 0)
		return 0;

	/*
	 * There must be room for this function's own frame, and for a stub below each of the
	 * others.
	 */
	int room = size < INT32_MAX / 2 ? 2 * size + 2 : INT32_MAX;
	size_t bytes = (size_t)room * sizeof(void *);
	void *few[FRAMES_ON_STACK];
	void **mapped = room > FRAMES_ON_STACK ? kernel_allocate(bytes) : NULL;
	void **frames = mapped ?: few;
	int found =
		NEXT(backtrace)(frames, mapped || room < FRAMES_ON_STACK ? room : FRAMES_ON_STACK);
	int kept = 0;

	for (int i = 1; i < found && kept < size; i++)
		if (!stub_site((uintptr_t)frames[i]) && frames[i] != after_proxy_return)
			buffer[kept++] = frames[i];
	if (mapped)
		kernel_free(mapped, bytes);
	return kept;
}
