/* Cleaning and measuring text, and writing numbers. */
#include "common/text.h"
#include "common/units.h"
#include "tests/unit/unit.h"

#include <locale.h>
#include <stdlib.h>

static void expect_clean(const char *text, enum text_target target, const char *expected)
{
	char *clean = text_clean(text, target);

	assert_string_equal(clean, expected);
	free(clean);
}

TEST(what_a_terminal_would_obey_is_spelled_out)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	expect_clean("é日\n\033[m\xc2\x9b", TEXT_TERMINAL, "é日\\x0a\\x1b[m\\xc2\\x9b");
	setlocale(LC_CTYPE, "C");
	expect_clean("é", TEXT_TERMINAL, "\\xc3\\xa9");
	expect_clean("é\t\n\x01", TEXT_DOCUMENT, "é\t\n\\x01");
}

TEST(invalid_utf8_is_spelled_out)
{
	expect_clean("\xc0\xaf|\xe0\x80\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe6\x97", TEXT_DOCUMENT,
		     "\\xc0\\xaf|\\xe0\\x80\\xaf|\\xed\\xa0\\x80|\\xf4\\x90\\x80\\x80|\\xe6\\x97");
}

TEST(wide_characters_take_two_columns_and_are_never_split)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_int_equal(text_width("a日本"), 5);
	assert_int_equal(text_head_bytes("a日本", 4), 4);
	assert_int_equal(text_tail_bytes("a日本", 3), 3);
}

TEST(figures_have_three_digits_and_change_unit_as_they_round)
{
	assert_string_equal(figure_time(999).text, "999 ns");
	assert_string_equal(figure_time(1000).text, "1.00 us");
	assert_string_equal(figure_time(9996).text, "10.0 us");
	assert_string_equal(figure_time(999600).text, "1.00 ms");
	assert_string_equal(figure_time(UINT64_C(7200000000000)).text, "7200 s");
	assert_string_equal(figure_count(999).text, "999");
	assert_string_equal(figure_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_a_terminal_would_obey_is_spelled_out),
		cmocka_unit_test(invalid_utf8_is_spelled_out),
		cmocka_unit_test(wide_characters_take_two_columns_and_are_never_split),
		cmocka_unit_test(figures_have_three_digits_and_change_unit_as_they_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
