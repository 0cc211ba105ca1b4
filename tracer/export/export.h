/*
 * The formats of `ftr dump`. To add one, write a file that ends in DEFINE_EXPORT, and add its name
 * to EXPORTS: its --format, its help, its completion and its refusals all follow from those two.
 */
#pragma once

#include "analysis/read/capabilities.h"
#include "output/output_file.h"
#include "view/heading.h"

/* Besides raw, which is the default. */
#define EXPORTS(X)  \
	X(perfetto) \
	X(chrome)   \
	X(folded) X(svg) X(callgrind) X(pprof) X(pstats) X(graphviz) X(mermaid) X(jsonl) X(csv)

struct export_request {
	const char *function; /* the operand; or NULL */
	uint64_t sample_time; /* nanoseconds to a unit of folded stacks; 0 if not given */
	double min_percent; /* negative if not given */
	bool all; /* prune nothing */
	bool merges_recursion;
};

/* What a format that prunes the call tree takes. FUNC stands for the operand. */
#define TREE_OPTIONS "FUNC min-percent all no-samples weight"

struct export_format {
	const char *name;
	/*
	 * Writes to the output, which is open, and compressed if need be. If it fails, no file is
	 * left.
	 */
	bool (*write)(const struct selection *selection, const struct export_request *request);
	const char *patterns[4]; /* of the names of its files, without .gz; NULL ends them */
	unsigned traits; /* enum output_trait */
	enum sample_use samples;
	unsigned needs; /* capabilities */
	const char *takes; /* the options of the request that it heeds, with blanks between */
};

/* Ends the file that has the function export_NAME. The rest are members of the struct. */
#define DEFINE_EXPORT(name, ...) \
	const struct export_format name##_export = { #name, export_##name, __VA_ARGS__ }

#define DECLARE_EXPORT(name) extern const struct export_format name##_export;
DECLARE_EXPORT(raw)
EXPORTS(DECLARE_EXPORT)
