/* Works out the critical values of two rank tests, which assume nothing of the noise's shape. */
#include "report/gate/ranks.h"

#include "common/program.h"

#include <stdlib.h>

/* A chance that equals the risk is within it, however the two were rounded. */
#define SLACK (1 + 1e-9)
/* Beside the likeliest outcome's chance, one that is so small changes no sum. */
#define NEGLIGIBLE 1e-30
/* Counts up to this fit in 128 bits. */
#define MOST_ORDERS 1e38

/* The chance of heads + 1 in so many tosses of a coin, over that of heads. */
static double next_chance(uint64_t heads, uint64_t tosses)
{
	return (double)(tosses - heads) / (double)(heads + 1);
}

/* The chances are relative to the likeliest, since 2 to the -pairs may be too small for a double.
 */
uint64_t majority_of_pairs(uint64_t pairs, double risk)
{
	uint64_t middle = (pairs + 1) / 2, heads = middle;
	double chance = 1, upper_half = 1, all, tail = 0;

	while (heads < pairs && chance > NEGLIGIBLE) {
		chance *= next_chance(heads++, pairs);
		upper_half += chance;
	}
	all = 2 * upper_half - (pairs % 2 ? 0 : 1);
	while (heads >= middle && tail + chance <= risk * SLACK * all) {
		tail += chance;
		heads--;
		chance /= next_chance(heads, pairs);
	}
	return heads + 1;
}

/*
 * Of the orders that the runs and the baselines can be in, the number with k crossings on one side
 * is the coefficient of q^k in the product of (1 - q^(many + i)) / (1 - q^i), for i from 1 to few.
 * Steps on the way wrap around, but the results are exact.
 */
static uint64_t exact_majority(uint64_t few, uint64_t many, double allowed_orders)
{
	uint64_t half = few * many / 2, dissent = 0;
	unsigned __int128 *orders = must_calloc(half + 1, sizeof(*orders)), tail;

	orders[0] = 1;
	for (uint64_t i = 1; i <= few; i++) {
		for (uint64_t k = half; k >= many + i; k--)
			orders[k] -= orders[k - many - i];
		for (uint64_t k = i; k <= half; k++)
			orders[k] += orders[k - i];
	}
	for (tail = orders[0]; dissent < half && (double)tail <= allowed_orders;)
		tail += orders[++dissent];
	free(orders);
	return few * many + 1 - dissent;
}

uint64_t majority_of_crossings(uint64_t runs, uint64_t baselines, double risk)
{
	uint64_t few = runs < baselines ? runs : baselines, many = runs + baselines - few, tosses;
	double orders = 1;

	for (uint64_t i = 1; i <= few && orders < MOST_ORDERS; i++)
		orders *= (double)(many + i) / (double)i;
	if (orders < MOST_ORDERS)
		return exact_majority(few, many, orders * risk * SLACK);
	/* Among so many the count is all but normal, like that of tosses with the same variance. */
	tosses = few * many * (few + many + 1) / 3;
	return majority_of_pairs(tosses, risk) - tosses / 2 + (few * many + 1) / 2;
}
