#include "record/pipeline/frame_arguments.h"

struct begun_frame {
	struct frame_identity identity;
	byte_buffer items;
};

void frame_arguments_deinit(struct frame_arguments *arguments)
{
	vector_each(frame, &arguments->frames)
		vector_deinit(&frame->items);
	keyed_deinit(&arguments->frames);
}

byte_buffer *frame_arguments_of(struct frame_arguments *arguments, struct frame_identity frame)
{
	struct begun_frame *begun = keyed_get(&arguments->frames, frame.address);

	if (begun->identity.function != frame.function || begun->identity.toggles != frame.toggles)
		begun->items.count = 0;
	begun->identity = frame;
	return &begun->items;
}
