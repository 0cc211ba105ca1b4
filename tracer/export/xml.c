#include "export/xml.h"

#include <inttypes.h>

#include "output/output.h"

void out_xml(const char *text, size_t limit)
{
	for (size_t length; *text && limit--; text += length) {
		uint32_t code = 0;

		length = text_decode(text, &code) ?: 1;
		if (code == '<' || code == '>' || code == '&')
			out_format("&#%" PRIu32 ";", code);
		else if (code == 0xfffe || code == 0xffff)
			out_format("\\u%" PRIx32, code);
		else
			out_bytes(text, length);
	}
}
