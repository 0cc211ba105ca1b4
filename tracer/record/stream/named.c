#include "record/stream/named.h"

#include <xxhash.h>

#include "base/text.h"
#include "record/core/notes.h"

void named_take(struct stream *stream, struct ftr_event event)
{
	uint32_t site = actions_synthetic_site(&stream->recording->actions, event.position);

	if (!site) {
		stream->recording->overwritten++;
		return;
	}
	stream->shadow.time = event.time;
	if (event.tag == FTR_TAG_SYNTHETIC_ENTER)
		interleaver_enter(&stream->interleaver, &stream->shadow, site);
	else
		interleaver_leave(&stream->interleaver, &stream->shadow, site);
}

void named_take_late(struct stream *stream, uint32_t index)
{
	uint32_t site = actions_synthetic_site(&stream->recording->actions, index);

	if (site) {
		shadow_emit(&stream->shadow, site, 0);
		shadow_emit(&stream->shadow, 0, EVENT_INFERRED);
	}
}

void named_warn(struct recording *recording, const char *text)
{
	uint64_t hash = XXH3_64bits(text, strlen(text)) | 1;

	for (size_t i = 0; i < COUNT_OF(recording->warnings) && recording->warnings[i] != hash;
	     i++) {
		if (recording->warnings[i])
			continue;

		AUTO_FREE char *printable = text_printable(text);

		recording->warnings[i] = hash;
		note(recording, "%s", printable);
		return;
	}
}
