#include "system/code_pages.h"

#include "system/kernel.h"

static bool refused;

/*
 * The code is written elsewhere and moved into place, so it is never writable and executable at
 * once, and threads that race here replace it with the same bytes.
 */
bool code_install(uint8_t *pages, size_t size, size_t piece,
		  void (*write)(uint8_t *code, uintptr_t address))
{
	uint8_t *code = refused ? NULL : kernel_allocate(size);

	if (!code)
		return false;
	for (size_t offset = 0; offset < size; offset += piece)
		write(code + offset, (uintptr_t)pages + offset);
	refused = SYSCALL(SYS_mprotect, code, size, PROT_READ | PROT_EXEC) != 0;
	if (!refused && !kernel_failed(SYSCALL(SYS_mremap, code, size, size,
					       MREMAP_MAYMOVE | MREMAP_FIXED, pages)))
		return true;
	kernel_free(code, size);
	return false;
}
