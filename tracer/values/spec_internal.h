/* A parsed spec: SUBJECT[+OFFSET|PATH][/FORMAT[SIZE]][%REGISTER|%stack+N], and any cast. */
#pragma once

#include "base/memory.h"
#include "values/spec.h"
#include "values/types/place.h"

enum subject {
	SUBJECT_INTEGER,
	SUBJECT_FLOAT,
	SUBJECT_RESULT,
};

struct value_spec {
	enum subject subject;
	unsigned index; /* from 0 */
	char *cast; /* the type that the subject is taken to point to; or NULL */
	char *name;
	bool is_operand;
	bool has_offset;
	int32_t offset;
	VECTOR(char *) path;
	char format; /* or 0 */
	unsigned size; /* in bytes, or 0 */
	struct place place; /* unknown unless the spec names a place */
};
