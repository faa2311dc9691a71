/* Writes the checks of a gate that has been judged. A failed write shows in the stream. */
#ifndef REPORT_GATE_VERDICT_H
#define REPORT_GATE_VERDICT_H

#include "report/gate/gate.h"
#include "report/text/page.h"

void verdict_text(struct page *page, const struct gate *gate);
void verdict_junit(FILE *out, const struct gate *gate);
void verdict_markdown(FILE *out, const struct gate *gate);

#endif
