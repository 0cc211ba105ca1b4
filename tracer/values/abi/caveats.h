/* The reasons for an unknown value that several modules give. Each text ends with a remedy. */
#pragma once

extern const char unclassified_caveat[], unused_caveat[], dropped_caveat[], foreign_caveat[],
	doubtful_result_caveat[];
