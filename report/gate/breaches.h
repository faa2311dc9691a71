/* Holds a rule's figures against its limits, and words what is found. */
#ifndef REPORT_GATE_BREACHES_H
#define REPORT_GATE_BREACHES_H

#include "report/gate/evidence.h"

/* Once all runs are added. */
void evidence_weigh(struct evidence *evidence);

#endif
