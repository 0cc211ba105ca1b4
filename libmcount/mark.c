#include "mark.h"

#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "system/bytes.h"

void mark_record(const char *text, uint32_t position)
{
	if (toggle_is_off())
		return;

	size_t length = text_length_within(text, FTR_MAX_MARK_LENGTH);
	uint32_t fillers = (uint32_t)ftr_payload_slots(length);
	struct ftr_event *event = thread_reserve(1 + fillers);

	if (!event) {
		session_count_loss(FTR_LOSS_NO_CHUNK);
		return;
	}
	for (uint32_t i = 1; i <= fillers; i++)
		__atomic_store_n(&event[i].tag, FTR_TAG_FILLER, __ATOMIC_RELAXED);
	for (size_t i = 0; i < length; i++)
		((char *)(event + 1))[ftr_payload_place(i)] = text[i];
	thread_fill(event, FTR_TAG_MARK + (uint32_t)length, position);
}
