/* FuncSpecs, and the names that they are matched against. */
#include "common/program.h"
#include "common/query/funcspec_set.h"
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
		{ "next", "next<int>(int) const [clone .resume]", true },
		{ "next [clone .resume]", "next(int) [clone .resume]", true },
		{ "next(int) [clone .resume]", "next(int) [clone .resume]", true },
		{ "next [clone .resume]", "next(int) [clone .destroy]", false },
		{ "*::Box*", "next(ns::Box const&) [clone .resume]", false },
		{ "total", "total.arch_x86_64_v3", true },
		{ "total.avx2", "total.avx2", true },
		{ "total.avx2", "total.default", false },
		{ "nested", "nested.12", true },
		{ "main", "main.spin", false },
		{ "is_operator", "is_operator(int)", true },
		{ "is_operator", "is_operator<int>(int)", true },
		{ "drop", "drop::<Box<dyn Fn() -> u8>>", true },
		{ "app::Shelf::next", "<app::Shelf<u8> as core::Iterator>::next", true },
		{ "<app::Shelf as *>::next", "<app::Shelf<u8> as core::Iterator>::next", true },
		{ "core::*", "<app::Shelf<u8> as core::Iterator>::next", false },
	};

	check(examples, COUNT_OF(examples), funcspec_matches_function);
}

TEST(a_module_answers_to_its_name_with_or_without_endings)
{
	static const struct example examples[] = {
		{ "f", "/lib/libz.so.1", true },	 { "libz!f", "/lib/libz.so.1", true },
		{ "libz.so!f", "/lib/libz.so.1", true }, { "libz.so.1!f", "/lib/libz.so.1", true },
		{ "lib*!f", "/lib/libz.so.1", true },	 { "/lib/*!f", "/lib/libz.so.1", true },
		{ "lib!f", "/lib/libz.so.1", false },	 { "cooperator!f", "/bin/other", false },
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
		{ "__isoc23_strtol@GLIBC_2.38", "strtol" },
		{ "parse.constprop.3", "parse" },
		{ "main._omp_fn.0", "main._omp_fn.0" },
		{ "_Z3maxIiET_S0_S0_", "max<int>(int, int)" },
		{ "_Znot mangled", "_Znot mangled" },
		{ "main.coldStart", "main.coldStart" },
		{ "_ZN19_$LT$a..cold..B$GT$1f17h0123456789abcdefE", "<a::cold::B>::f" },
		{ "_Z3sumi.arch_x86-64-v3.1", "sum(int) [clone .arch_x86-64-v3.1]" },
		/* The coroutines B::m(long) const and next(int), from gcc 12 and gcc 16. */
		{ "_ZN1B1mEPZNKS_1mElE16_ZNK1B1mEl.Frame.actor.cold",
		  "B::m(long) const [clone .actor]" },
		{ "_ZN1B1mEPNS_16_ZNK1B1mEl.FrameE.destroy", "B::m(long) const [clone .destroy]" },
		{ "_Z4nextP14_Z4nexti.Frame.actor", "next(int) [clone .actor]" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		char *name = symbol_display_name(pairs[i][0]);

		assert_string_equal(name, pairs[i][1]);
		free(name);
	}
}

static void expect_shown(const char *symbol, const char *shown)
{
	char *name = symbol_display_name(symbol);

	assert_string_equal(name, shown);
	free(name);
}

/* The symbols are those of new compilers, and the names follow from the declarations. */
TEST(constraints_are_left_out_of_names)
{
	/* template <Small T> Small auto ret(T, T *, T *) */
	expect_shown("_Z3retITk5SmalliEDk5SmallT_PS0_S1_", "ret<int>(int, int*, int*)");
	/* template <class T> requires T::a::v void amb(T *, T *, vector<T> &, vector<T> &) */
	expect_shown("_Z3ambI1HQsrNT_1aE1vEvPS1_S2_RSt6vectorIS1_SaIS1_EES6_",
		     "amb<H>(H*, H*, std::vector<H, std::allocator<H> >&, "
		     "std::vector<H, std::allocator<H> >&)");
	/* friend int fr(Box, Box *) requires Small<T>; int self(this Box &, Box *) */
	expect_shown("_ZN3BoxIlEF2frES0_PS0_Q5SmallIT_E", "Box<long>::fr(Box<long>, Box<long>*)");
	expect_shown("_ZNH3BoxIlE4selfERS0_PS0_", "Box<long>::self(Box<long>&, Box<long>*)");
	/* Parameters that refer to types which first occur in a requires expression. */
	expect_shown(
		"_ZSt12construct_atIiJRiEQaant20is_unbounded_array_vIT_ErqXgsnwcvPvLi0E_S1_pisp"
		"clsr3stdE7declvalIT0_EEEEEPS1_S4_DpOS3_",
		"std::construct_at<int, int&>(int*, int&)");
	expect_shown(
		"_ZZN3BoxIlE3addIiEEDaT_S2_RKlRSt6vectorIS2_SaIS2_EEENKUlS2_T0_E_clIiiEEDaS2_S9_"
		"Q5SmallIDtfL0p0_EE",
		"Box<long>::add<int>(int, int, long const&, std::vector<int, std::allocator<int> "
		">&)::{lambda(auto:1, auto:2)#1}::operator()<int, int>(int, int) const");
}

static char *repeated(const char *start, const char *piece, size_t count, const char *end)
{
	char *text = NULL;
	FILE *out = must_open_text(&text);

	for (fputs(start, out); count--;)
		fputs(piece, out);
	fputs(end, out);
	fclose(out);
	return text;
}

TEST(long_names_are_demangled_and_endless_ones_stay_as_they_are)
{
	char *symbol = repeated("_Z3rowIJi", "20column_of_the_orders", 500, "EEvv");
	char *shown = repeated("row<int", ", column_of_the_orders", 500, ">()");
	static const char *const pieces[] = { "P", "Z", "1aI", "IXng", "ITt" };

	expect_shown(symbol, shown);
	free(symbol);
	free(shown);
	for (size_t i = 0; i < COUNT_OF(pieces); i++) {
		symbol = repeated("_Z1f", pieces[i], 100000, "i");
		expect_shown(symbol, symbol);
		free(symbol);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): the model, for a few characters */
static bool model_matches(const char *pattern, const char *text)
{
	if (!*pattern || !*text)
		return !*pattern && !*text;
	if (*pattern == '*')
		return model_matches(pattern + 1, text + 1) || model_matches(pattern, text + 1);
	return *pattern == *text && model_matches(pattern + 1, text + 1);
}

/* Number 0 and up give every text of these letters, the shortest first. */
static void spell(char *text, size_t number, const char *letters)
{
	for (number++; number; number = (number - 1) / strlen(letters))
		*text++ = letters[(number - 1) % strlen(letters)];
	*text = 0;
}

TEST(a_set_matches_what_each_of_its_specs_would)
{
	enum { SPECS = 363, NAMES = 126 };
	struct funcspec_set set = { 0 };
	char patterns[SPECS][8], name[8];

	for (uint32_t i = 0; i < SPECS; i++) {
		spell(patterns[i], i, "ab*");
		funcspec_set_add(&set, &(struct funcspec){ .function = patterns[i] }, 2 * i);
		funcspec_set_add(&set, &(struct funcspec){ NULL, patterns[i], "*" }, 2 * i + 1);
	}
	for (size_t i = 0; i < NAMES; i++) {
		int found[SPECS][2] = { 0 };
		const struct funcspec_matches *matches;

		spell(name, i, "ab");
		matches = funcspec_set_match(&set, name, name);
		array_each(match, matches->all)
			found[match->id / 2][match->id % 2]++;
		for (size_t spec = 0; spec < SPECS; spec++)
			for (int side = 0; side < 2; side++)
				assert_int_equal(found[spec][side],
						 model_matches(patterns[spec], name));
	}
	funcspec_set_release(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spec_matches_the_whole_name_without_parameters),
		cmocka_unit_test(a_module_answers_to_its_name_with_or_without_endings),
		cmocka_unit_test(malformed_specs_are_refused),
		cmocka_unit_test(a_spec_made_for_a_name_keeps_the_place_of_spaces_at_its_ends),
		cmocka_unit_test(symbols_are_shown_demangled_and_without_clone_suffixes),
		cmocka_unit_test(constraints_are_left_out_of_names),
		cmocka_unit_test(long_names_are_demangled_and_endless_ones_stay_as_they_are),
		cmocka_unit_test(a_set_matches_what_each_of_its_specs_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
