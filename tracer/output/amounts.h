/* The sums of a profile, which are times unless --weight has put a value in their place. */
#pragma once

#include "base/units.h"
#include "output/json.h"

/* For the rest of the process. */
void amounts_set_unit(enum unit unit);
enum unit amounts_unit(void);

/* As duration_write and duration_text. */
void amount_write(char *to, uint64_t amount);
struct short_text amount_text(uint64_t amount);

/* These adapt what is written for times: "Self time" to "Self size", "self_ns" to "self_weight". */
struct short_text amount_title(const char *title);
struct short_text amount_key(const char *key);

void json_amount(struct json *json, const char *key, uint64_t amount);
