#include "region.h"

#include <ftr/synthetic.h>

#include "api.h"
#include "session/calibrate.h"
#include "session/session.h"
#include "session/thread.h"
#include "session/toggle.h"
#include "site/action.h"
#include "site/site.h"
#include "synthetic.h"
#include "system/bytes.h"

/* The limit keeps names that are made at run time from using up the room for functions' sites. */
#define MAX_NAMES 65536
#define MAX_NAME_LENGTH 255

static struct ftr_site site_for(const char *name, size_t length)
{
	return (struct ftr_site){ .hook = bytes_hash(length, name, length),
				  .kind = FTR_SITE_SYNTHETIC,
				  .flags = FTR_SYNTHETIC_REGION };
}

static uint32_t add_site(struct ftr_site *site, const char *name, size_t length)
{
	if (__atomic_load_n(&shared->region_names, __ATOMIC_RELAXED) > MAX_NAMES)
		return 0;

	uint32_t number = session_new_id(&shared->region_names);

	if (number == MAX_NAMES + 1)
		ftr_synthetic_warn(
			"regions have over 65,536 names, and those with further names are lost; put what varies in ftr_mark()");
	return number <= MAX_NAMES ?
		       synthetic_add_site(
			       site, (struct synthetic_text[SYNTHETIC_TEXTS]){ { name, length } }) :
		       0;
}

uint32_t region_begin(const char *name, uint32_t position)
{
	/* A trigger may yet turn tracing on. */
	if (toggle_is_off() && !shared->synthetic.has_actions)
		return 0;
	name = name && *name ? name : "<unnamed>";

	size_t length = text_length_within(name, MAX_NAME_LENGTH);
	struct ftr_site site = site_for(name, length);
	uint32_t index = site_find_shared(&site) ?: add_site(&site, name, length);
	struct ftr_action action = { .flags = ftr_synthetic_actions(index) &
					      FTR_SYNTHETIC_TRIGGERS };

	action_before_entry(&action);
	if (toggle_is_off())
		return 0;
	if (!calibrate_knows(FTR_SITE_REGION))
		thread_calibrate(FTR_SITE_REGION, api_probe);
	if (!index || !synthetic_record(FTR_TAG_REGION + 2 * index, position)) {
		session_count_loss(index ? FTR_LOSS_NO_CHUNK : FTR_LOSS_NO_SITE);
		return 0;
	}
	if (action.flags)
		action_after_entry(&action);
	return index;
}

/*
 * This records even while tracing is off, so that the recorder knows which regions are still open.
 */
void region_end(size_t site, uint32_t position)
{
	if (site && site < FTR_MAX_SITES)
		synthetic_record(FTR_TAG_REGION + 2 * (uint32_t)site + 1, position);
}

void region_probe_begin(void)
{
	static const char *volatile name = "usual name";
	struct ftr_site site = site_for(name, text_length_within(name, MAX_NAME_LENGTH));

	site_find_shared(&site);
	synthetic_probe_event(FTR_TAG_PROBE);
}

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
