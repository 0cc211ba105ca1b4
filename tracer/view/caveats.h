/* Whatever makes a trace's figures less than the whole truth. Every output carries this one list.
 */
#pragma once

#include "output/json.h"
#include "trace/trace.h"

struct caveat {
	char *text; /* a sentence that is safe to print */
	bool is_warning; /* so an output with no place for it says it on stderr */
};

typedef VECTOR(struct caveat) caveat_list;

caveat_list caveats_of(const struct trace *trace);
void caveats_deinit(caveat_list *caveats);

#define AUTO_CAVEATS CLEANUP(caveats_deinit) caveat_list

/* As "#" lines; as the member "caveats"; and on stderr, after the name that the trace goes by. */
void print_caveats(const struct trace *trace);
void json_caveats(struct json *json, const struct trace *trace);
void log_caveats(const struct trace *trace, const char *name);
