/* What a flight recorder's snapshot says of itself. Both give nothing for another trace. */
#pragma once

#include "trace/records.h"
#include "output/json.h"

void json_snapshot(struct json *json, const struct trace_snapshot *snapshot);
