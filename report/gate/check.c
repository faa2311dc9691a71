/* Adds findings to a check, sums them up, and frees them. */
#include "report/gate/check.h"

#include "common/program.h"

#include <math.h>
#include <stdlib.h>

struct finding *check_fail(struct check *check, char *text)
{
	struct finding *finding = must(array_add(check->findings));

	*finding = (struct finding){ .excess = INFINITY };
	finding->text = text;
	return finding;
}

enum outcome check_outcome(const struct check *check)
{
	array_each(finding, check->findings)
		if (!finding->is_doubt)
			return OUTCOME_FAILED;
	return check->findings.count ? OUTCOME_NOISY : OUTCOME_PASSED;
}

void check_release(struct check *check)
{
	array_each(finding, check->findings) {
		array_each(caller, finding->callers)
			free(*caller);
		free(finding->callers.items);
		free(finding->text);
	}
	free(check->findings.items);
	free(check->title);
	free(check->closest);
}
