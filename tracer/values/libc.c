#include "values/libc.h"

#include <fcntl.h>
#include <string.h>

#include "values/libc_table.h"
#include "values/libc_types.h"

#define MAX_PARAMETERS 8

static bool row_names(const char *row, const char *name)
{
	size_t length = strlen(name);
	const char *end = strchr(row, '(');

	for (const char *at = row; length && (at = strstr(at + 1, name)) && at < end;)
		if (at[-1] == ' ' && (at[length] == ' ' || at[length] == '('))
			return true;
	return false;
}

static void relate_parameters(struct signature *signature, const enum libc_role *roles)
{
	static const uint64_t creating_flags[] = { O_CREAT, O_TMPFILE };
	const struct value *length = NULL, *factor = NULL;

	for (size_t i = signature->parameters.count; i--;) {
		struct value *value = &signature->parameters.items[i].value;

		if (roles[i] == ROLE_LENGTH)
			length = value;
		if (roles[i] == ROLE_FACTOR)
			factor = value;
		if (roles[i] == ROLE_CREATION_MODE)
			signature->last_needs = creating_flags;
		if (roles[i] == ROLE_BUFFER || roles[i] == ROLE_LIMITED) {
			value->length = length;
			value->factor = factor;
			value->is_buffer = roles[i] == ROLE_BUFFER;
		}
	}
}

static void read_row(const char *row, struct signature *signature)
{
	enum libc_role roles[MAX_PARAMETERS] = { 0 };
	const char *at = strchr(row, '(') + 1;

	signature->result.type = &libc_type_named(row, strcspn(row, " "))->type;
	for (size_t length; (length = strcspn(at, " .)")); at += length + (at[length] == ' ')) {
		const struct libc_type *known = libc_type_named(at, length);

		roles[signature->parameters.count] = known->role;
		vector_push(&signature->parameters,
			    (struct parameter){ .value.type = &known->type });
	}
	signature->is_variadic = *at == '.';
	relate_parameters(signature, roles);
	signature_lay_out(signature, STANDARD_DIALECT);
}

void find_libc_signature(const char *name, struct signature *signature)
{
	for (const char *const *row = libc_table; *row && !signature->is_known; row++)
		if (row_names(*row, name))
			read_row(*row, signature);
}
