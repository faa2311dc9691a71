/* FuncSpecs, and the names that they are matched against. */
#include "common/query/funcspec.h"
#include "common/program.h"
#include "common/symbols/symbols.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

struct example {
	const char *spec, *subject;
	bool matches;
};

static void check(const struct example *examples, size_t count,
		  bool (*matches)(const struct funcspec *, const char *))
{
	for (const struct example *example = examples; example < examples + count; example++) {
		struct funcspec spec;

		assert_null(funcspec_init(&spec, example->spec, strlen(example->spec)));
		if (matches(&spec, example->subject) != example->matches)
			fail_msg("%s against %s", example->spec, example->subject);
		funcspec_release(&spec);
	}
}

TEST(a_spec_matches_the_whole_name_without_parameters)
{
	static const struct example examples[] = {
		{ "main", "main", true },
		{ "Main", "main", false },
		{ "mai", "main", false },
		{ "Fib", "MyNS::Fib(int)", false },
		{ " MyNS::Fib ", "MyNS::Fib(int)", true },
		{ "MyNS::*", "MyNS::A::b(void (*)(int)) const &", true },
		{ "main*", "main", false },
		{ "*", "f", true },
		{ "*a*b", "xaab", true },
		{ "*a*b", "xab", false },
		{ "Box::get", "Box<std::pair<int, int> >::get<long>() const", true },
		{ "Box<int>::get", "Box<int>::get<long>()", true },
		{ "Box<int>::get", "Box<long>::get()", false },
		{ "Box<*>::get", "Box<long>::get()", true },
		{ "name", "name[abi:cxx11](int)", true },
		{ "A::operator\\*", "A::operator*(int)", true },
		{ "A::operator\\*", "A::operator+(int)", false },
		{ "A::operator\\!", "A::operator!() const", true },
		{ "A::operator!=", "A::operator!=(A const&)", true },
		{ "A::operator()", "A::operator()(int)", true },
		{ "operator<", "operator< <int>(A<int>, A<int>)", true },
		{ "operator<", "operator<<(A&, int)", false },
		{ "(anonymous namespace)::f", "(anonymous namespace)::f()", true },
	};

	check(examples, COUNT_OF(examples), funcspec_matches_function);
}

TEST(a_module_answers_to_its_name_with_or_without_endings)
{
	static const struct example examples[] = {
		{ "f", "/lib/libz.so.1", true },	 { "libz!f", "/lib/libz.so.1", true },
		{ "libz.so!f", "/lib/libz.so.1", true }, { "libz.so.1!f", "/lib/libz.so.1", true },
		{ "lib*!f", "/lib/libz.so.1", true },	 { "/lib/*!f", "/lib/libz.so.1", true },
		{ "lib!f", "/lib/libz.so.1", false },
	};

	check(examples, COUNT_OF(examples), funcspec_matches_module);
}

TEST(malformed_specs_are_refused)
{
	static const char *const texts[] = { "", "!f", "app!", "f\\" };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct funcspec spec;

		assert_non_null(funcspec_init(&spec, texts[i], strlen(texts[i])));
		funcspec_release(&spec);
	}
}

TEST(a_spec_made_for_a_name_keeps_the_place_of_spaces_at_its_ends)
{
	char *text = funcspec_for_function("app", " main chunk ");

	assert_string_equal(text, "app!*main chunk*");
	free(text);
}

TEST(symbols_are_shown_demangled_and_without_clone_suffixes)
{
	static const char *const pairs[][2] = {
		{ "f", "f" },
		{ "_ZN4MyNS3FibEi", "MyNS::Fib(int)" },
		{ "_ZN4MyNS3FibEi.part.0.cold", "MyNS::Fib(int)" },
		{ "parse.isra.0", "parse" },
		{ "parse.constprop.3", "parse" },
		{ "main._omp_fn.0", "main._omp_fn.0" },
		{ "_Z3maxIiET_S0_S0_", "max<int>(int, int)" },
		{ "_Znot mangled", "_Znot mangled" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		char *name = symbol_display_name(pairs[i][0]);

		assert_string_equal(name, pairs[i][1]);
		free(name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spec_matches_the_whole_name_without_parameters),
		cmocka_unit_test(a_module_answers_to_its_name_with_or_without_endings),
		cmocka_unit_test(malformed_specs_are_refused),
		cmocka_unit_test(a_spec_made_for_a_name_keeps_the_place_of_spaces_at_its_ends),
		cmocka_unit_test(symbols_are_shown_demangled_and_without_clone_suffixes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
