#include "output/transcript.h"

#include "output/output.h"

static struct transcript *current;

void transcript_begin(struct transcript *transcript, bool color)
{
	*transcript = (struct transcript){ 0 };
	current = transcript;
	output.capture = &transcript->text;
	output.color = color;
}

void transcript_end(void)
{
	out_bytes("", 1);
	output_flush();
	current = NULL;
	output.capture = NULL;
}

void transcript_deinit(struct transcript *transcript)
{
	vector_deinit(&transcript->text);
	vector_deinit(&transcript->marks);
}

static void add_mark(struct transcript_mark mark)
{
	if (!current)
		return;
	mark.offset = current->text.count + output.used;
	vector_push(&current->marks, mark);
}

void transcript_mark(uint32_t function, uint64_t heat)
{
	add_mark((struct transcript_mark){ .function = function, .heat = heat });
}

void transcript_mark_titles(void)
{
	add_mark((struct transcript_mark){ .is_titles = true });
}
