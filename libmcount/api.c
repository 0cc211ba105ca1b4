/* The runtime's side of <ftr.h>. Programs built with any earlier header must keep working. */
#include "api.h"

#define FTR_DISABLE
#include <ftr.h>
#include <ftr/synthetic.h>

#include "region.h"
#include "session/polled_exit.h"
#include "session/process.h"
#include "session/session.h"
#include "session/toggle.h"
#include "site/stub.h"
#include "synthetic.h"

static size_t serve(int request, const char *text, size_t number)
{
	if (!ftr_synthetic_active())
		return 0;

	/*
	 * Calls below this address have ended. A function that has jumped here has not ended, and
	 * will return through a stub.
	 */
	uintptr_t stack = (uintptr_t)__builtin_dwarf_cfa();

	if (stub_site((uintptr_t)__builtin_return_address(0)))
		stack -= sizeof(uintptr_t);
	polled_exit_check(stack - sizeof(uintptr_t));
	switch (request) {
	case FTR_REQUEST_ON:
	case FTR_REQUEST_OFF:
		toggle_set_tracing(request == FTR_REQUEST_ON);
		return 0;
	case FTR_REQUEST_SNAPSHOT:
		process_notify(&(struct notice){ .kind = FTR_NOTICE_SNAPSHOT });
		return 0;
	case FTR_REQUEST_MARK:
		mark_record(text ?: "", ftr_position(stack));
		return 0;
	case FTR_REQUEST_REGION_BEGIN:
		return region_begin(text, ftr_position(stack));
	case FTR_REQUEST_REGION_END:
		region_end(number, ftr_position(stack));
		return 0;
	default:
		return 0;
	}
}

EXPORT size_t ftr_request(int request, const char *text, size_t number)
	__attribute__((alias("serve")));

void api_probe(void)
{
	static size_t (*volatile entry)(int, const char *, size_t) = serve;

	/* An unknown request does only the work that all requests have in common. */
	entry(0, NULL, 0);
	region_probe_begin();
	entry(0, NULL, 0);
	synthetic_probe_event(FTR_TAG_PROBE + 1);
}

/*
 * <ftr.h> finds the runtime by calling this with a key. In a static program libc calls it too, so
 * it must also do its usual job.
 */
EXPORT size_t __argz_count(const char *strings, size_t size);
EXPORT __attribute__((weak)) size_t __argz_count(const char *strings, size_t size)
{
	size_t count = 0;

	if (!size && (uintptr_t)strings == FTR_KEY_)
		return (uintptr_t)serve;
	for (size_t i = 0; i < size; i++)
		count += !strings[i];
	return count;
}
