/* A page of what a view has printed. */
#pragma once

#include "output/transcript.h"
#include "tui/page.h"

/*
 * Takes over the transcript. The model gives all but the kind and the rows. Lines that start with
 * "#" are wrapped, and in prose so are the rest. The cursor starts on the hottest line.
 */
struct page *text_page_create(struct page model, struct transcript *transcript, bool is_prose);
