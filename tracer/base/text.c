#include "base/text.h"

#include <stdio.h>

#include "base/bytes.h"

char *text_copy(const char *text)
{
	return must(strdup(text));
}

char *text_vformat(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}

char *text_hex(const uint8_t *bytes, size_t size)
{
	char *text = NEW_ARRAY(char, 2 * size + 1);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

size_t text_length(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += !is_continuation_byte(*text);
	return count;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && !strcmp(text + length - wanted, suffix);
}

char *text_trim(char *text)
{
	size_t length = strlen(text += strspn(text, " \t"));

	while (length && strchr(" \t", text[length - 1]))
		text[--length] = '\0';
	return text;
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t text_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	uint32_t code = *code_point = bytes[0];

	if (code < 0x80)
		return 1;
	if (code < 0xc0 || code >= 0xf8)
		return 0;

	size_t length = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;

	code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if (!is_continuation_byte(bytes[i]))
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	*code_point = code;
	return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ?
		       0 :
		       length;
}

bool text_acts_on_terminal(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0x061c || code == 0x200e ||
	       code == 0x200f;
}

static char *finish(byte_buffer *buffer)
{
	vector_push(buffer, '\0');
	return (char *)buffer->items;
}

char *text_printable(const char *text)
{
	byte_buffer result = { 0 };
	size_t plain = 0;

	while (text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	if (!text[plain])
		return text_copy(text);
	vector_reserve(&result, strlen(text) + 1);
	while (*text) {
		uint32_t code;
		size_t length = text_decode(text, &code);
		char escape[5];

		if (length && !text_acts_on_terminal(code)) {
			put_bytes(&result, text, length);
			text += length;
			continue;
		}
		if (*text == '\n' || *text == '\t')
			snprintf(escape, sizeof(escape), "\\%c", *text == '\n' ? 'n' : 't');
		else
			snprintf(escape, sizeof(escape), "\\x%02x", (uint8_t)*text);
		put_bytes(&result, escape, strlen(escape));
		text++;
	}
	return finish(&result);
}

char *text_list(char *const *items, size_t count, size_t max_named)
{
	byte_buffer list = { 0 };

	for (size_t i = 0; i < count && i < max_named; i++) {
		put_bytes(&list, ", ", i ? 2 : 0);
		put_bytes(&list, items[i], strlen(items[i]));
	}

	AUTO_FREE char *named = finish(&list);

	return count > max_named ? text_format("%s and %zu more", named, count - max_named) :
				   text_copy(named);
}

static void put_shell_word(byte_buffer *command, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";

	if (*word && !word[strspn(word, plain)]) {
		put_bytes(command, word, strlen(word));
		return;
	}
	vector_push(command, '\'');
	for (; *word; word++)
		put_bytes(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
	vector_push(command, '\'');
}

char *text_command(char *const *words)
{
	byte_buffer command = { 0 };

	for (; words && *words; words++) {
		if (command.count)
			vector_push(&command, ' ');
		put_shell_word(&command, *words);
	}
	return finish(&command);
}

char **words_split(const char *text, size_t size)
{
	VECTOR(char *) words = { 0 };

	for (size_t at = 0; at < size; at += strlen(vector_last(&words)) + 1)
		vector_push(&words, must(strndup(text + at, size - at)));
	vector_push(&words, NULL);
	return words.items;
}

char **words_copy(char *const *words)
{
	VECTOR(char *) copy = { 0 };

	for (; words && *words; words++)
		vector_push(&copy, text_copy(*words));
	vector_push(&copy, NULL);
	return copy.items;
}

void words_add(char ***words, const char *word)
{
	size_t count = 0;

	while ((*words)[count])
		count++;
	*words = must(reallocarray(*words, count + 2, sizeof(**words)));
	(*words)[count] = text_copy(word);
	(*words)[count + 1] = NULL;
}

bool words_contain(char *const *words, const char *word)
{
	while (*words && strcmp(*words, word) != 0)
		words++;
	return *words;
}

void words_destroy(char **words)
{
	for (char **word = words; word && *word; word++)
		free(*word);
	free(words);
}

void text_append(char **text, const char *format, ...)
{
	AUTO_FORMATTED(more, format);
	AUTO_FREE char *before = *text;

	*text = text_format("%s%s", before ?: "", more);
}
