/* `ftr report`: its heading and its table, in any format. */
#pragma once

#include "view/report_rows.h"

void print_report(const struct report *report);
