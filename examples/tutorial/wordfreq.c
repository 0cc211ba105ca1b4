/* wordfreq FILE...: prints the commonest words of the files. docs/tutorial.md finds why it is slow.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 65536
#define MAX_WORD 100
#define SHOWN 3

struct entry {
	struct entry *next;
	long count;
	char word[];
};

static struct entry *buckets[BUCKETS], *commonest[SHOWN];

static unsigned hash(const char *word)
{
	unsigned sum = 0;

	for (int i = 0; i < 2 && word[i]; i++)
		sum = sum * 31 + (unsigned char)word[i];
	return sum % BUCKETS;
}

static struct entry *add_entry(struct entry **bucket, const char *word)
{
	size_t size = strlen(word) + 1;
	struct entry *entry = calloc(1, sizeof(*entry) + size);

	if (!entry)
		exit(EXIT_FAILURE);
	memcpy(entry->word, word, size);
	entry->next = *bucket;
	return *bucket = entry;
}

static struct entry *find_entry(const char *word)
{
	struct entry **bucket = &buckets[hash(word)];

	for (struct entry *entry = *bucket; entry; entry = entry->next)
		if (!strcmp(entry->word, word))
			return entry;
	return add_entry(bucket, word);
}

static int read_word(FILE *file, char word[MAX_WORD])
{
	int length = 0;

	for (int c; length < MAX_WORD - 1 && (c = getc_unlocked(file)) != EOF;) {
		if (isalnum(c) || c == '_')
			word[length++] = (char)c;
		else if (length)
			break;
	}
	word[length] = '\0';
	return length;
}

static void count_file(const char *path)
{
	FILE *file = fopen(path, "r");
	char word[MAX_WORD];

	if (!file) {
		perror(path);
		exit(EXIT_FAILURE);
	}
	while (read_word(file, word))
		find_entry(word)->count++;
	fclose(file);
}

static void print_commonest(void)
{
	for (int bucket = 0; bucket < BUCKETS; bucket++) {
		for (struct entry *entry = buckets[bucket]; entry; entry = entry->next) {
			int place = SHOWN;

			for (; place && (!commonest[place - 1] ||
					 commonest[place - 1]->count < entry->count);
			     place--)
				if (place < SHOWN)
					commonest[place] = commonest[place - 1];
			if (place < SHOWN)
				commonest[place] = entry;
		}
	}
	for (int place = 0; place < SHOWN && commonest[place]; place++)
		printf("%7ld %s\n", commonest[place]->count, commonest[place]->word);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		count_file(argv[i]);
	print_commonest();
	return 0;
}
