/* Keeps what a view prints in memory instead, with what its lines are about. */
#pragma once

#include "base/bytes.h"

struct transcript_mark {
	size_t offset; /* in the text: somewhere within the line */
	uint32_t function; /* that the line leads to; or 0 */
	uint64_t heat; /* its cost, to compare with other lines' */
	bool is_titles; /* of the columns of the lines below it */
};

struct transcript {
	byte_buffer text; /* terminated at the end */
	VECTOR(struct transcript_mark) marks; /* in order */
};

/* Between these, all output goes to the transcript. The text has styles if color is true. */
void transcript_begin(struct transcript *transcript, bool color);
void transcript_end(void);
void transcript_deinit(struct transcript *transcript);

/* For views: describes the line that is being printed. Does nothing outside a transcript. */
void transcript_mark(uint32_t function, uint64_t heat);
void transcript_mark_titles(void);
