/* Pairs each row of a profile with its like in an earlier one. */
#ifndef REPORT_COMPARE_COMPARE_H
#define REPORT_COMPARE_COMPARE_H

#include "report/profile/profile.h"

/*
 * Fill profile->changes, once. Both should be grouped by label, and before must outlive profile's
 * use. False for lack of memory.
 */
bool profile_compare(struct profile *profile, const struct profile *before);

#endif
