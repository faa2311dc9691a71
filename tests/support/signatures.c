/*
 * signatures FILE: answers each line of standard input with a line. Numbers are hexadecimal.
 *
 *   call ADDRESS WORD...  the call of that function, as in "(a=1) = 2", or "none". The words are
 *                         its integer and its float result, and then at its entry 8 integer
 *                         registers, 8 float registers and the stack.
 *   variable ADDRESS      its name, or "none"
 */
#include "common/program.h"
#include "common/symbols/signature.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { RESULT_WORDS = 2, INTEGER_WORDS = 8, FLOAT_WORDS = 8, MOST_WORDS = 256 };

static void print_value(const struct value *value, uint64_t word)
{
	char *text = value_describe(value, word);

	printf("%s%s", value->kind == VALUE_STRING ? "string " : "", text);
	free(text);
}

static void print_call(struct symbols *symbols, uint64_t address, char *rest)
{
	static const size_t starts[] = {
		[IN_INTEGER_REGISTER] = RESULT_WORDS,
		[IN_FLOAT_REGISTER] = RESULT_WORDS + INTEGER_WORDS,
		[IN_STACK] = RESULT_WORDS + INTEGER_WORDS + FLOAT_WORDS,
	};
	uint64_t words[MOST_WORDS];
	struct signature signature;

	if (!signature_read(&signature, symbols, address)) {
		puts("none");
		return;
	}
	for (size_t i = 0; i < MOST_WORDS; i++)
		words[i] = strtoull(rest, &rest, 16);
	putchar('(');
	array_each(value, signature.parameters) {
		size_t at = starts[value->place] + value->index;

		printf("%s%s=", value == signature.parameters.items ? "" : ", ", value->name);
		print_value(value, at < MOST_WORDS ? words[at] : 0);
	}
	putchar(')');
	if (signature.has_result) {
		fputs(" = ", stdout);
		print_value(&signature.result, words[signature.result.place == IN_FLOAT_REGISTER]);
	}
	putchar('\n');
	signature_release(&signature);
}

static void print_variable(struct symbols *symbols, uint64_t address)
{
	char *name = symbols_variable(symbols, address);

	puts(name ? name : "none");
	free(name);
}

int main(int argc, char **argv)
{
	struct symbols *symbols;
	char line[MOST_WORDS * 20], *rest;

	program_init("signatures", EXIT_COULD_NOT);
	symbols = argc == 2 ? symbols_open(open(argv[1], O_RDONLY), argv[1]) : NULL;
	if (!symbols)
		die("give one ELF file");
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t address = strtoull(line + strcspn(line, " "), &rest, 16);

		if (text_begins(line, "call "))
			print_call(symbols, address, rest);
		else
			print_variable(symbols, address);
	}
	symbols_close(symbols);
	return program_finish(EXIT_DONE);
}
