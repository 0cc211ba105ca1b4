#include "filter/condition.h"

#include <ctype.h>
#include <math.h>
#include <sys/param.h>

#include "base/text.h"

/* In the order of enum comparison, which has the longer of two that begin alike first. */
static const char *const operators[] = { "==", "!=", "<=", ">=", "<", ">", "&" };

size_t condition_length(const char *text)
{
	const char *at = text;

	for (char quote = 0; *at && (quote || (*at != ',' && *at != ';')); at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
	}
	return (size_t)(at - text);
}

/* Cuts the text at its operator, and returns what follows that; or NULL. */
static char *split(char *text, enum comparison *comparison)
{
	for (char *at = text; *at; at += text_starts_with(at, "->") ? 2 : 1) {
		for (size_t i = 0; i < COUNT_OF(operators); i++) {
			if (!text_starts_with(at, operators[i]))
				continue;
			*comparison = (enum comparison)i;
			*at = '\0';
			return at + strlen(operators[i]);
		}
	}
	return NULL;
}

static const char *check_constant(const struct condition *condition)
{
	const char *text = condition->constant_text;
	const struct recorded_value *constant = &condition->constant;
	const bool is_bitwise = condition->comparison == COMPARISON_SHARES_BITS;

	if (constant->type == VALUE_UNKNOWN || constant->is_cut ||
	    (constant->type == VALUE_OTHER && (strpbrk(text, " =<>") || *text == '"' ||
					       *text == '\'' || isdigit((unsigned char)*text))))
		return "compare with one number, \"string\", 'c' or NAME; join conditions as in if:arg1>0,if:arg2==3";
	if (constant->type == VALUE_OTHER && condition->comparison > COMPARISON_UNEQUAL &&
	    !is_bitwise)
		return "a name has no order, so give its number";
	return is_bitwise && (constant->type == VALUE_STRING || constant->type == VALUE_FLOAT) ?
		       "& needs an integer, or the name of a flag" :
		       NULL;
}

bool condition_init(struct condition *condition, const char *option, const char *text)
{
	AUTO_FREE char *copy = text_copy(text);

	*condition = (struct condition){ 0 };

	char *right = split(copy, &condition->comparison);

	if (!right)
		return fail(
			"bad condition '%s' for --%s: it needs one of == != < <= > >= &, as in if:arg1==3; a shell takes < > and & unless they are quoted",
			text, option);
	right = condition->constant_text = text_copy(text_trim(right));
	condition->constant = value_from_text(cursor_over(right, strlen(right)));

	const char *problem = check_constant(condition);

	if (problem)
		return fail("bad condition '%s' for --%s: %s", text, option, problem);
	if (condition->constant.type == VALUE_CHAR && !condition->constant.is_number)
		condition->constant.type = VALUE_STRING;
	if (condition->constant.type == VALUE_STRING || condition->constant.type == VALUE_CHAR)
		value_put_unquoted(&condition->string, &condition->constant);
	condition->spec = value_spec_create(option, text_trim(copy));
	if (!condition->spec)
		return false;
	value_spec_make_operand(condition->spec, condition->constant.type == VALUE_STRING);
	condition->name = value_spec_name(condition->spec);
	return true;
}

void condition_deinit(struct condition *condition)
{
	value_spec_destroy(condition->spec);
	free(condition->constant_text);
	vector_deinit(&condition->string);
}

#define UNORDERED 2

/* A string that was cut is greater than its beginning, and cannot be ordered beyond that. */
static int compare_string(const struct recorded_value *value, const byte_buffer *wanted)
{
	AUTO_FREE byte_buffer unescaped = { 0 };
	struct cursor bytes = value_within_quotes(value);

	if (memchr(bytes.at, '\\', cursor_left(&bytes))) {
		value_put_unquoted(&unescaped, value);
		bytes = cursor_over(unescaped.items, unescaped.count);
	}

	const size_t length = cursor_left(&bytes), common = MIN(length, wanted->count);
	const int order = common ? memcmp(bytes.at, wanted->items, common) : 0;

	if (order || !value->is_cut)
		return COMPARE(order, 0) ?: COMPARE(length, wanted->count);
	return length >= wanted->count ? 1 : UNORDERED;
}

/* A variant of a Rust enum has its name whatever it holds, as in Err("late") or Frame {width = 2}.
 */
static bool has_name(struct cursor text, struct cursor name)
{
	const size_t length = cursor_left(&name);

	return cursor_left(&text) >= length && !memcmp(text.at, name.at, length) &&
	       (cursor_left(&text) == length || text.at[length] == '(' ||
		(cursor_left(&text) > length + 1 && !memcmp(text.at + length, " {", 2)));
}

static int compare(const struct recorded_value *value, const struct condition *condition)
{
	const struct recorded_value *constant = &condition->constant;
	const bool is_quoted = value->type == VALUE_STRING || value->type == VALUE_CHAR;

	if (is_quoted && (constant->type == VALUE_STRING || constant->type == VALUE_CHAR))
		return compare_string(value, &condition->string);
	if (!value->is_number || !constant->is_number)
		return has_name(value->text, constant->text) ? 0 : UNORDERED;
	if (value->type != VALUE_FLOAT && constant->type != VALUE_FLOAT)
		return COMPARE(value->integer, constant->integer);
	return isunordered(value->real, constant->real) ? UNORDERED :
							  COMPARE(value->real, constant->real);
}

/* Whether the flags, as in A|B, include one of the others. */
static bool has_flag(struct cursor text, const char *others)
{
	AUTO_FREE char *flags =
		text_format("|%.*s|", (int)cursor_left(&text), (const char *)text.at);

	for (const char *flag = others; *flag; flag += strcspn(flag, "|"), flag += *flag == '|') {
		AUTO_FREE char *wanted = text_format("|%.*s|", (int)strcspn(flag, "|"), flag);

		if (strstr(flags, wanted))
			return true;
	}
	return false;
}

static bool order_fits(int order, const struct condition *condition)
{
	switch (condition->comparison) {
	case COMPARISON_EQUAL:
		return order == 0;
	case COMPARISON_AT_MOST:
		return order <= 0;
	case COMPARISON_AT_LEAST:
		return order == 0 || order == 1;
	case COMPARISON_LESS:
		return order < 0;
	case COMPARISON_GREATER:
		return order == 1;
	default:
		return order != 0;
	}
}

static bool holds(const struct condition *condition, const struct cursor *items, int position)
{
	const bool is_bitwise = condition->comparison == COMPARISON_SHARES_BITS;
	int64_t number;

	if (condition->constant.type == VALUE_INTEGER && !is_bitwise &&
	    value_is_small_integer(items, position, &number))
		return order_fits(COMPARE(number, condition->constant.integer), condition);

	const struct recorded_value value = value_at(*items, position);

	if (value.type == VALUE_UNKNOWN)
		return false;
	if (!is_bitwise)
		return order_fits(compare(&value, condition), condition);
	return condition->constant.is_number ?
		       value.is_number && value.integer & condition->constant.integer :
		       has_flag(value.text, condition->constant_text);
}

bool conditions_hold(const condition_list *conditions, bool of_result, char *const *names,
		     const struct cursor *items)
{
	vector_each(condition, conditions)
		if (names_result(condition->name) == of_result &&
		    !holds(condition, items, value_position(names, condition->name)))
			return false;
	return true;
}

bool conditions_test_result(const condition_list *conditions)
{
	vector_each(condition, conditions)
		if (value_spec_is_result(condition->spec))
			return true;
	return false;
}
