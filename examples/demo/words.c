/* Finds the commonest word of a sentence: a small program with a call tree worth a look. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_WORDS 32

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t split(char *text, char **words)
{
	size_t count = 0;

	for (char *word = strtok(text, " "); word && count < MAX_WORDS; word = strtok(NULL, " "))
		words[count++] = word;
	return count;
}

static void sort(char **words, size_t count)
{
	qsort(words, count, sizeof(*words), compare_words);
}

static size_t run_length(char **words, size_t count)
{
	size_t length = 1;

	while (length < count && !compare_words(words, words + length))
		length++;
	return length;
}

static const char *commonest(char **words, size_t count)
{
	const char *best = "";

	sort(words, count);
	for (size_t at = 0, most = 0, length; at < count; at += length) {
		length = run_length(words + at, count - at);
		if (length > most) {
			most = length;
			best = words[at];
		}
	}
	return best;
}

int main(void)
{
	char text[] = "to trace or not to guess", *words[MAX_WORDS];
	size_t count = split(text, words);

	printf("the commonest word is \"%s\"\n", commonest(words, count));
	return 0;
}
